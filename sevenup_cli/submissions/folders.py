"""Lists, copies and removes the files of a bot's folder."""

import errno
import hashlib
import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sevenup_cli.bots.languages import MANIFEST_NAMES
from sevenup_cli.errors import InputError, MachineError
from sevenup_cli.util.files import RUN_DATABASE, RUN_LOGS, is_ignored_file, looks_like_a_program, shown, walk
from sevenup_cli.util.system import system
from sevenup_cli.util.text import quote

MAX_BYTES = 1 << 30
MAX_FILES = 200_000
CRATE_CHECKSUMS = ".cargo-checksum.json"
TOO_LARGE = f"over 1 GiB or {MAX_FILES:,} files"


def is_in_vendored_crate(path: Path) -> bool:
    """Whether a path lies in a crate that `cargo vendor` copied.

    Cargo refuses a vendored crate of which any file is missing or changed, even an editor's settings.
    """
    return any(os.path.exists(folder / CRATE_CHECKSUMS) for folder in path.parents)


def is_left_out(path: Path) -> bool:
    """Whether this is an ignored file that a bot can do without."""
    return is_ignored_file(path.name) and not is_in_vendored_crate(path)


def contents(folder: Path, private: Collection[Path], ignores: Callable[[Path], bool] = is_left_out) -> list[Path]:
    """Return what belongs to the bot in `folder`, relative to it, parents first.

    That leaves out ignored files, the `private` paths, and any run or other bot inside it. Raises `InputError` for a
    folder that is too large.
    """
    skipped = set(map(str, private))

    def belongs(entry: os.DirEntry[str]) -> bool:
        if ignores(Path(entry)) or entry.path in skipped:
            return False
        if entry.is_symlink() or entry.is_file():
            return True
        holds = {name for name in (*MANIFEST_NAMES, RUN_DATABASE, RUN_LOGS) if os.path.exists(f"{entry.path}/{name}")}
        return entry.is_dir() and holds.isdisjoint(MANIFEST_NAMES) and not holds >= {RUN_DATABASE, RUN_LOGS}

    paths = []
    size = 0
    for entry in walk(folder, belongs):
        size += entry.stat(follow_symlinks=False).st_size
        paths.append(Path(entry.path).relative_to(folder))
        if size > MAX_BYTES or len(paths) > MAX_FILES:
            raise InputError(f"{shown(folder)} holds {TOO_LARGE}. Keep only what the bot needs.")
    return paths


def copy_paths(source: Path, target: Path, paths: Iterable[Path]) -> None:
    """Copy these paths of `source`, which come parents first, into the new folder `target`. Links stay links."""
    target.mkdir(parents=True)
    for path in paths:
        _copy_one(source / path, target / path)


def copy_whole(original: Path, copy: Path) -> None:
    """Copy a file, a link, or a folder with all that it holds. Of the permissions, only run bits are kept."""
    _copy_one(original, copy)
    if original.is_dir() and not original.is_symlink():
        for entry in walk(original):
            _copy_one(Path(entry), copy / Path(entry).relative_to(original))


def _copy_one(original: Path, copy: Path) -> None:
    if original.is_symlink():
        copy.symlink_to(os.readlink(original))
    elif original.is_dir():
        copy.mkdir(exist_ok=True)
    else:
        shutil.copyfile(original, copy)
        set_run_bit(copy, has_run_bit(original))


def has_run_bit(file: Path) -> bool:
    """Whether a file may be run. Where files have no run bit, that goes by its content."""
    return system.has_run_bit(file) if system.HAS_RUN_BITS else looks_like_a_program(file)


def set_run_bit(file: Path, executable: bool) -> None:
    """Make a file a program, or an ordinary file.

    Some drives, such as Windows shares, refuse `chmod`. That matters only if a program then cannot run.
    """
    try:
        file.chmod(0o755 if executable else 0o644)
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.EACCES, errno.EOPNOTSUPP):
            raise
        if executable and not has_run_bit(file):
            raise MachineError(
                f"the drive that holds {shown(file.parent)} refuses chmod, so {quote(file.name)} cannot be made a "
                "program. Choose a folder on another drive."
            ) from None


def chunks(file: Path) -> Iterator[bytes]:
    with file.open("rb") as stream:
        while chunk := stream.read(1 << 20):
            yield chunk


class Checksum(NamedTuple):
    """The parts of what `checksum` returns. Only a file, a program or a link has a `digest`."""

    kind: str
    digest: str

    @classmethod
    def parse(cls, text: str) -> "Checksum":
        kind, _, digest = text.partition(" ")
        return cls(kind, digest)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def checksum(path: Path) -> str:
    """Return a short text that changes if what is at `path` does: a file's bytes or run bit, or where a link leads."""
    try:
        mode = path.lstat().st_mode
        if stat.S_ISDIR(mode):
            return "folder"
        if stat.S_ISLNK(mode):
            return "link " + digest(os.fsencode(os.readlink(path)))
        if not stat.S_ISREG(mode):
            return "special"
        whole = hashlib.sha256()
        for chunk in chunks(path):
            whole.update(chunk)
    except (FileNotFoundError, NotADirectoryError):
        return "missing"
    except PermissionError:
        return "unreadable"
    kind = "program" if has_run_bit(path) else "file"
    return f"{kind} {whole.hexdigest()[:32]}"
