"""Finding, reading and writing files, and telling from a file's name what it is."""

import codecs
import errno
import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sevenup_cli.errors import InputError, did_you_mean
from sevenup_cli.util.text import plain, quote
from sevenup_cli.util.values import composed

ARCHIVE_ENDINGS = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz", ".7z", ".rar")
SOURCE_ENDINGS = (".py", ".js", ".mjs", ".cjs", ".java", ".c", ".cc", ".cpp", ".cxx", ".go", ".rs")


def is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVE_ENDINGS)


def is_source(name: str) -> bool:
    return name.lower().endswith(SOURCE_ENDINGS)


def without_archive_ending(name: str) -> str:
    """`ann.tar.gz` becomes `ann`."""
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


def is_litter(name: str) -> bool:
    """Whether a file or folder of this name is no bot, and no part of one."""
    # macOS keeps a file's attributes in `._NAME`, and Windows marks a download with `NAME:Zone.Identifier`.
    return name.casefold() in _NAMES or name.startswith("._") or name.endswith(":Zone.Identifier")


_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
MAX_PATH = 1024
_MOST_NAMES_COMPARED = 2000
UNDECODED = "\udc80"
NOT_UTF8 = "this is not UTF-8 text. Save the file as UTF-8."
codecs.register_error("sevenup.mark", lambda error: (UNDECODED, getattr(error, "end", 0)))


def open_text(path: Path) -> io.TextIOWrapper:
    """Open a text file for reading, or raise `InputError`.

    Bytes that do not decode become `UNDECODED`, so that the reader can name their line.
    """
    try:
        stream = path.open("rb")
    except FileNotFoundError:
        raise InputError(no_such_path(path)) from None
    except OSError as error:
        if error.errno in (errno.EMFILE, errno.ENFILE):
            raise
        raise InputError(f"cannot read {shown(path)}: {error.strerror}.") from None
    return io.TextIOWrapper(stream, _encoding(stream.peek(4)[:4]), errors="sevenup.mark")


def system_bytes(text: str) -> bytes:
    """A path or an argument as the system will get it."""
    try:
        return os.fsencode(text)
    except UnicodeEncodeError:
        raise InputError(f"this locale cannot spell {quote(text)}. Use a UTF-8 one, or set PYTHONUTF8=1.") from None


def located(text: str, base: Path) -> Path:
    """The path that `text` means. It may start with `~`, and an accent matches however it is stored."""
    if len(system_bytes(text)) > MAX_PATH:
        raise InputError(f"{quote(text, 40)} is too long for a path.")
    path = base / os.path.expanduser(text)
    if text.isascii() or os.path.exists(path):
        return path
    found = Path()
    for part in path.parts:
        found /= _stored_spelling(found, part)
    return found


def shown(path: Path) -> str:
    """A path for a message: absolute or relative, whichever is shorter, and on one line."""
    return plain(min(str(path), os.path.relpath(path), key=len))


def no_such_path(path: Path) -> str:
    """A message that says that a path is missing, and what to try."""
    if "\\" in _first_missing(path).name:
        return f"{shown(path)} does not exist. Write paths with forward slashes."
    return f"{shown(path)} does not exist. {spelling_hint(path) or 'Check the path.'}"


def spelling_hint(path: Path) -> str:
    """A question that offers the nearest spelling of a path's first missing part. It is empty if none is near."""
    missing = _first_missing(path)
    return plain(did_you_mean(missing.name, _names_in(missing.parent)[:_MOST_NAMES_COMPARED]))


def _first_missing(path: Path) -> Path:
    for part in reversed([path, *path.parents]):
        if not os.path.exists(part):
            return part
    return path


def _stored_spelling(folder: Path, name: str) -> str:
    """The name as the folder holds it, which may store an accent in another way."""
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


def _encoding(head: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero byte of each of the first two characters.
    is_zero = [byte == 0 for byte in head]
    if is_zero == [False, True, False, True]:
        return "utf-16-le"
    if is_zero == [True, False, True, False]:
        return "utf-16-be"
    return "utf-8-sig"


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
    temporary = target.with_name(f".sevenup-{os.urandom(6).hex()}.part")
    try:
        with open(temporary, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as stream:
            if target.exists():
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


def replace_file(file: Path, data: bytes, mode: int = 0o666) -> None:
    """Make `data` the whole of `file`. See `replacing`."""
    with replacing(file, mode) as stream:
        stream.write(data)
