"""Finding, reading and writing files, and telling from a file's name what it is."""

import io
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from sevenup_cli.errors import InputError, did_you_mean
from sevenup_cli.util.system import system
from sevenup_cli.util.text import plain, quote
from sevenup_cli.util.values import MEGABYTE, composed

ARCHIVE_ENDINGS = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz", ".7z", ".rar")
_MODEL_ENDINGS = (".pth.tar", ".pt.tar", ".ckpt.tar")
RUN_DATABASE, RUN_LOGS, RUN_COPIES = "results.db", "logs", "bot-copies"
"""The parts of a run folder."""
LEDGER_FOLDER = ".imported"
"""The folder beside imported entries that holds a record of each."""
PARTIAL_FILES = ".sevenup-*.part"


def is_archive(name: str) -> bool:
    """Whether a file of this name is an archive. A saved model such as `best.pth.tar` is none, whatever it holds."""
    name = name.lower()
    return name.endswith(ARCHIVE_ENDINGS) and not name.endswith(_MODEL_ENDINGS)


def without_archive_ending(name: str) -> str:
    """Drop an archive's ending. `ann.tar.gz` becomes `ann`."""
    for ending in ARCHIVE_ENDINGS:
        if name.lower().endswith(ending):
            return name[: -len(ending)]
    return name


_FROM_MACOS = ("__MACOSX", ".DS_Store", ".AppleDouble", ".Spotlight-V100", ".Trashes", ".fseventsd", "Icon\r")
_FROM_WINDOWS = ("Thumbs.db", "ehthumbs.db", "desktop.ini", "$RECYCLE.BIN", "System Volume Information")
_FROM_VERSION_CONTROL = (".git", ".hg", ".svn")
_FROM_EDITORS = (".idea", ".vscode", ".vs", ".ipynb_checkpoints")
_CACHES = ("__pycache__", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache")
_NAMES = frozenset(
    name.casefold() for name in (*_FROM_MACOS, *_FROM_WINDOWS, *_FROM_VERSION_CONTROL, *_FROM_EDITORS, *_CACHES)
)


def is_ignored_file(name: str) -> bool:
    """Whether a file or folder of this name is no bot, and no part of one."""
    # macOS keeps a file's attributes in `._NAME`, and Windows marks a download with `NAME:Zone.Identifier`.
    return name.casefold() in _NAMES or name.startswith("._") or name.endswith(":Zone.Identifier")


PROGRAM_STARTS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe")
"""How a script, a Linux program and a macOS program begin."""
MAX_PATH = 1024
MAX_DEPTH = 64
_MOST_NAMES_COMPARED = 2000


def text_lines(path: Path, longest: int) -> Iterator[str]:
    """Yield the lines of a UTF-8, UTF-16 or UTF-32 file. One of over `longest` characters comes in pieces.

    Raises `InputError` if the file cannot be read as text.
    """
    number = 1
    try:
        with path.open("rb") as stream:
            text = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]))
            while line := text.readline(longest + 1):
                yield line.lstrip("\ufeff")  # Joining files leaves their byte-order marks inside.
                number += 1
    except UnicodeDecodeError as error:
        number += error.object[: error.start].count(b"\n")
        raise InputError(f"{shown(path)}:{number}: this is not UTF-8 text. Save the file as UTF-8.") from None
    except FileNotFoundError:
        raise InputError(no_such_path(path)) from None
    except (PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise InputError(f"cannot read {shown(path)}: {error.strerror}.") from None


def read_text(path: Path) -> str:
    """Return the whole of a file of settings. Raises `InputError` if it is not text, or is over 1 MiB."""
    lines = []
    size = 0
    for line in text_lines(path, MEGABYTE):
        lines.append(line)
        size += len(line.encode())
        if size > MEGABYTE:
            raise InputError(f"{shown(path)}: the file is over 1 MiB. Keep large data in files of its own.")
    return "".join(lines)


def read_prefix_bytes(file: Path, folder: Path, most: int = MEGABYTE) -> bytes:
    """Return the first bytes of a stranger's file.

    There are none unless it is an ordinary, readable file inside `folder`.
    """
    if not (os.path.isfile(file) and os.access(file, os.R_OK)):
        return b""
    may_lead_out = file.parent != folder or file.is_symlink()  # Resolving both paths takes longer than the reading.
    if may_lead_out and not is_inside(file, folder):
        return b""
    with file.open("rb") as stream:
        return stream.read(most)


def read_prefix(file: Path, folder: Path, most: int = MEGABYTE) -> str:
    """Like `read_prefix_bytes`, as text that is good enough to search or to quote."""
    return read_prefix_bytes(file, folder, most).decode("utf-8-sig", "replace").replace("\r\n", "\n")


def is_inside(path: Path, folder: Path) -> bool:
    """Whether a path is this folder or lies in it, once links are followed."""
    try:
        return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))
    except RecursionError:  # A chain of a thousand links.
        return False


def record_file(folder: Path) -> Path:
    """Return where `sevenup import` records whose an entry is."""
    folder = Path(os.path.abspath(folder))
    return folder.parent / LEDGER_FOLDER / f"{folder.name}.json"


def is_in_imported_entry(path: Path) -> bool:
    """Whether a path is, or lies in, a bot's folder that `sevenup import` made or keeps."""
    real = Path(os.path.realpath(path))
    return LEDGER_FOLDER in real.parts or any(os.path.exists(record_file(part)) for part in (real, *real.parents))


def system_bytes(text: str) -> bytes:
    """Return a path or an argument as the system will get it."""
    try:
        return os.fsencode(text)
    except UnicodeEncodeError:
        raise InputError(f"this locale cannot spell {quote(text)}. Use a UTF-8 one, or set PYTHONUTF8=1.") from None


def located(text: str, base: Path) -> Path:
    """Return the path that `text` means.

    It may start with `~` or have backslashes, and any form of an accent matches.
    """
    if len(system_bytes(text)) > MAX_PATH:
        raise InputError(f"{quote(text, 40)} is too long for a path.")
    path = base / os.path.expanduser(text)
    if "\\" in text and not os.path.exists(path):
        return located(text.replace("\\", "/"), base)
    if text.isascii() or os.path.exists(path):
        return path
    found = Path()
    for part in path.parts:
        found /= _stored_spelling(found, part)
    return found


def shown(path: Path) -> str:
    """Return a path for a message: absolute or relative, whichever is shorter, and on one line."""
    spellings = [path]
    with suppress(ValueError):  # On Windows, no relative path leads to another drive.
        spellings.append(Path(os.path.relpath(path)))
    return plain(min((spelling.as_posix() for spelling in spellings), key=len))


def relative_name(path: Path | os.DirEntry[str] | str, folder: Path) -> str:
    """Return a path as seen from a folder, with forward slashes on every system, for storing or hashing."""
    return os.path.relpath(path, folder).replace(os.sep, "/")


def looks_like_a_program(file: Path) -> bool:
    """Whether a file is a script or a compiled program. Unlike its run bit, this is the same on every system."""
    with file.open("rb") as stream:
        return stream.read(4).startswith(PROGRAM_STARTS)


def no_such_path(path: Path) -> str:
    """Return a message that says that a path is missing, and what to try."""
    return f"{shown(path)} does not exist. {spelling_hint(path) or 'Check the path.'}"


def spelling_hint(path: Path) -> str:
    """Return a question that offers the nearest spelling of a path's first missing part.

    It is empty if none is near.
    """
    missing = _first_missing(path)
    return plain(did_you_mean(missing.name, _names_in(missing.parent)[:_MOST_NAMES_COMPARED]))


def _first_missing(path: Path) -> Path:
    for part in reversed([path, *path.parents]):
        if not os.path.exists(part):
            return part
    return path


def _stored_spelling(folder: Path, name: str) -> str:
    """Return the name as the folder holds it, which may store an accent in another way."""
    if not os.path.exists(folder / name):
        for stored in _names_in(folder):
            if composed(stored) == composed(name):
                return stored
    return name


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


@contextmanager
def replacing(file: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Open a temporary file, which takes the place of `file` only if the block ends without an error.

    A new file gets the permissions `mode`, less the umask. An old one keeps its own, and a link is followed.
    """
    if file.exists() and not file.is_file():  # A device or a pipe, such as /dev/stdout, cannot be replaced.
        with file.open("wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(file))
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = _partial_path(target.parent)
    try:
        with open(temporary, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as stream:
            if target.exists():
                with suppress(PermissionError):  # Some drives have no permissions.
                    shutil.copymode(target, temporary)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(target)
    except OSError as error:
        if error.filename in (None, temporary, str(temporary)):
            error.filename = str(file)
        raise
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Give a folder that lasts as long as the block."""
    folder = Path(tempfile.mkdtemp(prefix="sevenup-"))
    try:
        yield folder
    finally:
        remove(folder)


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Give a folder for files that are not finished yet. It lasts as long as the block."""
    draft = _partial_path(parent)
    draft.mkdir(mode=0o700)
    try:
        yield draft
    finally:
        remove(draft)


def _partial_path(folder: Path) -> Path:
    return folder / PARTIAL_FILES.replace("*", f"{os.getpid()}-{os.urandom(6).hex()}")


def clear_partial_files(folder: Path) -> None:
    """Remove the unfinished files that a killed command left in a folder. Each names the process that made it."""
    for path in folder.glob(PARTIAL_FILES):
        import psutil

        owner = re.fullmatch(PARTIAL_FILES.replace("*", r"([0-9]{1,9})-\w+"), path.name)
        if not (owner and psutil.pid_exists(int(owner[1]))):
            with suppress(OSError):
                remove(path)


@contextmanager
def locked_file(file: Path, if_busy: str) -> Iterator[None]:
    """Hold a lock that ends with this process at the latest. Raises `InputError` with `if_busy` if another has it."""
    from filelock import FileLock, Timeout

    lock = FileLock(file, timeout=0, mode=0o600, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(if_busy) from None
    try:
        yield
    finally:
        with suppress(OSError):  # On Windows it cannot go while it is open, and `release` removes it.
            file.unlink()
        lock.release()


def replace_file(file: Path, data: bytes, mode: int = 0o666) -> None:
    """Make `data` the whole of `file`. See `replacing`."""
    with replacing(file, mode) as stream:
        stream.write(data)


def remove(path: Path) -> None:
    """Remove whatever is at `path`, without following a link, even if a bot has locked it or nested it too deep."""
    if os.path.islink(path) or not os.path.isdir(path):
        if os.path.lexists(path):
            path.unlink(missing_ok=True)
        return
    with suppress(RecursionError):
        shutil.rmtree(path, ignore_errors=True)
    if os.path.isdir(path):
        system.force_removal(path)


def walk(
    folder: Path, wanted: Callable[[os.DirEntry[str]], bool] | None = None, depth: int = 1
) -> Iterator[os.DirEntry[str]]:
    """Yield the wanted entries under a folder, in order of name, parents first. Links are not followed."""
    if depth > MAX_DEPTH:
        raise InputError(f"the bot's folders are nested more than {MAX_DEPTH} deep. Flatten them.")
    with os.scandir(folder) as scan:
        entries = sorted(scan, key=lambda entry: entry.name)
    for entry in filter(wanted, entries):
        yield entry
        if entry.is_dir(follow_symlinks=False):
            yield from walk(Path(entry), wanted, depth + 1)
