"""Counts the disk space that a bot or its build has filled."""

import errno
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sevenup_cli.runner.limits.memory import BLOCK, open_files
from sevenup_cli.util.files import MAX_DEPTH

_LEAST_FILE = 16 << 10
"""What even an empty file counts for, so that the limit bounds their number too."""


class Unmeasurable(Exception):
    """A folder is locked or nested too deep, so it could hide any amount."""


def exceeds(pids: Iterable[int], kept: Collection[Path], temporary: Collection[Path], limit: int) -> bool:
    """Whether these folders hold over `limit` bytes, with the files that were deleted from them but are still open.

    In a `temporary` folder, the holes of a sparse file are free. In a `kept` one they count, because its files are
    later read in full, for their checksums. Raises `Unmeasurable` if it cannot tell.
    """
    folders = [*kept, *temporary]
    if not folders:
        return False
    inside = ("/bot/", *(f"{folder}/" for folder in folders))
    sizes = {file.st_ino: file.st_blocks * BLOCK for file in open_files(pids, inside)}
    total = sum(sizes.values())
    for folder in folders:
        for file in _files_under(folder):
            size = max(file.st_size if folder in kept else file.st_blocks * BLOCK, _LEAST_FILE)
            total += size - sizes.get(file.st_ino, 0)
            sizes[file.st_ino] = size
            if total > limit:
                return True
    return total > limit


def _files_under(top: Path) -> Iterator[os.stat_result]:
    waiting = [(str(top), 0)]
    while waiting:
        folder, depth = waiting.pop()
        if depth > MAX_DEPTH:
            raise Unmeasurable
        try:
            for entry in list(os.scandir(folder)):
                with suppress(FileNotFoundError):
                    yield entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append((entry.path, depth + 1))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            if error.errno in (errno.EACCES, errno.ENAMETOOLONG, errno.ELOOP):
                raise Unmeasurable from None
            raise
