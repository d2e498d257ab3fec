"""The one rule for what a command writes, which is checked before it does any work.

A command replaces only an earlier output of its own kind that nobody has edited, and nothing private shares a
folder with a publication.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sevenup_cli.errors import InputError
from sevenup_cli.storage import checksums
from sevenup_cli.storage.older import pages as older_pages
from sevenup_cli.util.files import (
    LEDGER_FOLDER,
    RUN_COPIES,
    RUN_DATABASE,
    RUN_LOGS,
    clear_partial_files,
    is_in_imported_entry,
    shown,
)

_BYTES_TO_RECOGNISE = 256 << 10
EARLIER_MARKS = "marks-earlier"
"""How the name of a copy of edited marks begins."""


class Kind(NamedTuple):
    """A kind of output. `start` is a pattern that finds its marker, or the header of its format."""

    name: str
    start: bytes

    def fits(self, file: Path) -> bool:
        if not (os.path.isfile(file) and os.access(file, os.R_OK)):
            return False
        with file.open("rb") as stream:
            return re.match(self.start, stream.read(_BYTES_TO_RECOGNISE), re.DOTALL) is not None


REPORT = Kind("report", rb'.{,200}<meta name="generator" content="sevenup report">|' + older_pages.REPORT)
FEEDBACK_PAGE = Kind("feedback", rb'.{,200}<meta name="generator" content="sevenup feedback">|' + older_pages.FEEDBACK)
STANDINGS = Kind("standings", rb'\{\s*"name":.*"standings":')
JUNIT = Kind("JUnit report", rb'<\?xml[^>]*>\s*<testsuites [^>]*name="sevenup validate"')
RULES = Kind("rules", rb"# The rules and limits of a Seven Up run")
LATEST = Kind("script", rb"sevenupPublished\(")
GAMES = Kind("games", rb'\{"format":\d+,"id":|\Z')
_PAGE_WITH_CHECKSUM = Kind("page", rb'.{,200}<meta name="generator" content="sevenup ')
"""A page with this marker was written with a checksum, so it has been edited if it has none."""


def check_file(file: Path, kind: Kind | None, flag: str = "--out") -> None:
    """Refuse a file that could not be written, or that holds anything but an unedited output of this kind.

    An output of a release that wrote no checksums counts as unedited.
    """
    check_writable(file, flag)
    if not os.path.isfile(file) or not file.stat().st_size:
        return
    is_unedited = checksums.is_unedited(file) if os.access(file, os.R_OK) else None
    if is_unedited is False or (is_unedited is None and _PAGE_WITH_CHECKSUM.fits(file)):
        raise InputError(
            f"{flag}: {shown(file)} has been edited since sevenup wrote it. Move it away, or choose another place."
        )
    if not (kind and kind.fits(file)):
        what = f", and is not sevenup's {kind.name}" if kind else ""
        raise InputError(f"{flag}: {shown(file)} is there already{what}. Move it away, or choose another place.")


def check_writable(file: Path, flag: str = "--out") -> None:
    """Refuse a file that could not be written."""
    if os.path.exists(file) and not os.path.isfile(file) and not os.path.isdir(file):
        return  # A device or a pipe loses nothing.
    target = Path(os.path.realpath(file))
    if (
        os.path.isdir(target)
        or not _can_write_in(target.parent)
        or (target.exists() and not os.access(target, os.W_OK))
    ):
        raise InputError(f"{flag}: cannot write the file {shown(file)}. Name a file in a folder that you can write to.")
    clear_partial_files(target.parent)


def check_files(leader: Path, kind: Kind, others: Iterable[Path]) -> None:
    """Like `check_file`, for files that are written together. Others are ours if their `leader` is."""
    check_file(leader, kind)
    for file in others:
        is_ours = kind.fits(leader) or bool(checksums.recorded_for(file))
        check_file(file, Kind(kind.name, b"") if is_ours else None)


def check_private(path: Path, flag: str = "--out") -> None:
    """Refuse a place for something private if it lies in a published folder."""
    for spelling in (Path(os.path.realpath(path)), Path(os.path.abspath(path))):
        for folder in (spelling, *spelling.parents):
            if is_published(folder):
                raise InputError(
                    f"{flag}: {shown(folder)} is for publishing, and this output is private. Choose another folder."
                )


def check_folder(folder: Path, flag: str = "--out") -> None:
    """Refuse a folder that could not be written."""
    if not _can_write_in(folder):
        raise InputError(f"{flag}: cannot write in {shown(folder)}. Name a folder that you can write to.")


def check_private_folder(folder: Path) -> None:
    """Refuse a place for private reports that could not be written, is for publishing, or holds a run."""
    check_folder(folder)
    check_private(folder)
    if (folder / RUN_DATABASE).exists():
        raise InputError(f"--out: {shown(folder)} holds a run. Choose another folder, such as one inside it.")


def is_published(folder: Path) -> bool:
    return os.path.exists(folder / "standings.json") and REPORT.fits(folder / "index.html")


def check_public(folder: Path) -> None:
    """Refuse to publish a folder that holds anything private. Links count, since an upload may follow them."""
    waiting = [folder]
    seen = set()
    while waiting:
        path = waiting.pop()
        real = Path(os.path.realpath(path))
        is_reached_afresh = path == folder or path.is_symlink()
        if _is_private(real) or (is_reached_afresh and _is_in_private_folder(real)):
            raise InputError(
                f"--out: {shown(path)} is private, and would be published with the folder. "
                "Move it elsewhere, or name another folder."
            )
        if real not in seen and os.path.isdir(real) and os.access(real, os.R_OK | os.X_OK):
            seen.add(real)
            waiting += sorted(path.iterdir())


def _is_private(path: Path) -> bool:
    """Whether this is a part of a run, of imported entries, of feedback or of what `validate` keeps."""
    if path.name == RUN_LOGS:
        logs = (log.stem for log in path.glob("*.log"))
        return os.path.exists(path.parent / RUN_DATABASE) or any(
            GAMES.fits(path.parent / f"games/{log}.jsonl") for log in logs
        )
    if path.name == RUN_COPIES or path.name.startswith((RUN_DATABASE, EARLIER_MARKS)):
        return True
    if path.name in (LEDGER_FOLDER, "marks.csv", "stderr.log", "faults.log", "diagnosis.log"):
        return True
    return path.suffix in (".html", ".xml") and (FEEDBACK_PAGE.fits(path) or JUNIT.fits(path))


def _is_in_private_folder(path: Path) -> bool:
    return is_in_imported_entry(path) or any(map(_is_private, path.parents))


def _can_write_in(folder: Path) -> bool:
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))
    return nearest.is_dir() and os.access(nearest, os.W_OK)
