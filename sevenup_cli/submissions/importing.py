"""Gives each entrant a folder, and brings it up to date without losing what the organiser did to it."""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from sevenup_cli.bots.languages import MANIFEST_NAMES
from sevenup_cli.bots.manifest import IMPORT_PROBLEM_FILE, LABEL_KEYS, find_manifest, is_written_by_import
from sevenup_cli.errors import InputError
from sevenup_cli.storage.older.imports import labelled_manifests
from sevenup_cli.submissions import folders
from sevenup_cli.submissions.downloads import Submission, downloads_in, without_canvas_counter
from sevenup_cli.submissions.entrants import Entrant, Ledger
from sevenup_cli.submissions.entries import Unpacked, make_entry, manifest_problem
from sevenup_cli.submissions.fingerprints import FAILED_RESUBMISSION
from sevenup_cli.util import values
from sevenup_cli.util.files import (
    LEDGER_FOLDER,
    is_ignored_file,
    is_inside,
    locked_file,
    read_text,
    record_file,
    relative_name,
    remove,
    replace_file,
    shown,
    walk,
)
from sevenup_cli.util.text import quote, some_of
from sevenup_cli.util.yaml_files import load_yaml

Status = Literal["new", "changed", "unchanged", "failed"]
Checksums = Mapping[str, str]
"""The checksum of each file in a folder, by its path there."""
_STAGED, _RECORD = "entry", "record.json"


@dataclass
class EntryReport:
    """What became of one entry. `note` says why it failed, or what was done with it."""

    name: str
    entrant: str
    status: Status
    note: str = ""


@dataclass(frozen=True)
class Imported:
    """One row for each entry. `absent` names the earlier entries that this import did not hold, and left alone.

    `shows_labels` says that some new bot is named after its entrant's label, which is otherwise private.
    """

    rows: list[EntryReport]
    absent: list[str]
    shows_labels: bool


def import_entries(
    sources: Sequence[Path], out: Path, overwrite: Collection[str] = (), owners: Mapping[str, str] | None = None
) -> Imported:
    """Give each entrant in `sources` a folder under `out`. An entry that fails gets its row, and stops no other.

    For the entries named in `overwrite`, the entrant's files replace the organiser's edits, which are set aside.
    `owners` says whose some submissions are: it gives a name for each id, or for "" if there is only one submission.
    """
    for source in sources:
        if is_inside(out, source) or is_inside(source, out):
            raise InputError(f"{shown(source)} and --out {shown(out)} lie one inside the other. Keep them apart.")
    known_keys = {key for entrant in Ledger(out).entrants.values() for key in entrant.ids}
    with downloads_in(sources, known_keys) as downloads, _workplace(out) as scratch:
        book = Ledger(out)
        earlier = set(book.entrants)
        handed_in, unclear = book.identify(downloads, owners or {})
        overwrite = [values.named(name, handed_in, "--overwrite: there is no entry", True) for name in overwrite]
        rows = []
        for name, (submission, remark) in sorted(handed_in.items()):
            entrant = book.entrants[name]
            try:
                status, note = _import_one(submission, entrant, out / name, scratch / name, name in overwrite)
            except PermissionError:
                status = "failed"
                note = "its folder here cannot be read or changed. Check its permissions."
            remove(scratch / name)
            book.save(name)
            rows.append(EntryReport(name, entrant.label, status, "; ".join(filter(None, [remark, note]))))
    present = {name: entrant for name, entrant in book.entrants.items() if entrant.files and (out / name).is_dir()}
    _flag_identical(rows, present)
    rows += [EntryReport("?", submission.entrant, "failed", question) for submission, question in unclear]
    shows_labels = any(not one.platform for name, (one, _) in handed_in.items() if name not in earlier)
    return Imported(rows, sorted(present.keys() - handed_in.keys()), shows_labels)


def _import_one(
    submission: Submission, entrant: Entrant, folder: Path, work: Path, overwrite: bool
) -> tuple[Status, str]:
    """Import one entrant's submission.

    The entry is made in `work`, and takes the place of `folder` only once it is whole.
    """
    entry = make_entry(submission, work / _STAGED)
    if not os.path.lexists(folder):
        return _add_entry(entry, entrant, folder, work, overwrite)
    if not folder.is_dir():
        return "failed", f"{shown(folder)} is no folder. Move it away, and import again."
    return _update_entry(submission, entry, entrant, folder, work, overwrite)


def _update_entry(
    submission: Submission, entry: Unpacked, entrant: Entrant, folder: Path, work: Path, overwrite: bool
) -> tuple[Status, str]:
    """Bring an entry's folder up to date with the staged submission, and keep the organiser's edits."""
    name = folder.name
    staged = work / _STAGED
    earlier = dict(entrant.files)
    _keep_same_manifest(folder, staged)
    incoming = _checksums(staged)
    on_disk = _checksums(folder)
    was_usable = not manifest_problem(folder)
    if _has_same_manifest(staged, entrant):
        earlier |= {path: incoming[path] for path in incoming if path.lower() in MANIFEST_NAMES}
    if not entry.has_files and was_usable:
        return "failed", _keep_earlier_files(folder, entry.problem)
    if was_usable and not overwrite and _is_only_read_anew(submission, earlier, incoming, on_disk, folder, staged):
        (folder / FAILED_RESUBMISSION).unlink(missing_ok=True)
        return "unchanged", ""

    edits = _differences(earlier, on_disk) & _differences(incoming, on_disk)
    kept_edits = set() if overwrite else edits
    if clashes := _clashes(kept_edits, earlier, incoming, staged):
        clash = f"both the organiser and the entrant changed {some_of(map(quote, clashes), 6)}."
        return "failed", f"{_keep_earlier_files(folder, clash)} --overwrite {name} takes the entrant's files instead."
    _carry_over(kept_edits, folder, staged)
    problem = manifest_problem(staged)
    if problem:  # The organiser's edits have not fixed it.
        problem = entry.problem or problem
    if problem and was_usable and not overwrite:
        return "failed", _keep_earlier_files(folder, problem)

    notes = [f"kept your edits to {some_of(map(quote, sorted(kept_edits)), 6)}"] if kept_edits else []
    is_changed = _checksums(staged) != on_disk
    if not is_changed:
        (folder / FAILED_RESUBMISSION).unlink(missing_ok=True)
        entrant.files = incoming
    elif folder.is_symlink():
        return "failed", _keep_earlier_files(folder, "its entry is a link. The organiser must put a folder there.")
    else:
        if overwrite and edits:
            aside = tempfile.mkdtemp(prefix=f"{name}-replaced-", dir=folder.parent / LEDGER_FOLDER)
            folders.copy_whole(folder, Path(aside))
            notes.append(f"your edited folder is now {shown(Path(aside))}")
        _carry_over([path for path in _ignored_files_in(folder) if (staged / path).parent.is_dir()], folder, staged)
        _commit(work, folder, entrant, incoming)
        notes = [*entry.cautions, *notes]
    if problem:
        return "failed", problem
    return "changed" if is_changed else "unchanged", "; ".join(notes)


def _add_entry(entry: Unpacked, entrant: Entrant, folder: Path, work: Path, overwrite: bool) -> tuple[Status, str]:
    """Put a staged entry where there is no folder, unless the organiser has removed this very submission."""
    staged = work / _STAGED
    incoming = _checksums(staged)
    has_same_manifest = is_written_by_import(staged) or _has_same_manifest(staged, entrant)
    if entrant.files and has_same_manifest and _own_files(incoming) == _own_files(entrant.files) and not overwrite:
        return "unchanged", f"you removed its folder; --overwrite {folder.name} brings it back"
    _commit(work, folder, entrant, incoming)
    return ("failed", entry.problem) if entry.problem else ("new", entry.note)


def _keep_same_manifest(folder: Path, staged: Path) -> None:
    """Keep the entry's bot.yaml if the new one means the same.

    A bot.yaml that says what the entry's own already does is no change, even if it is worded otherwise.
    """

    def settings(file: Path) -> dict[str, object]:
        pairs = [(values.fold(key.text()), value) for key, value in load_yaml(file).pairs()]
        return {key: value.data() for key, value in pairs if key not in LABEL_KEYS}

    with suppress(InputError, FileNotFoundError):
        old = find_manifest(folder)
        new = find_manifest(staged)
        if old.name == new.name and settings(old) == settings(new):
            shutil.copyfile(old, new)


def _has_same_manifest(staged: Path, entrant: Entrant) -> bool:
    """Whether the bot.yaml is the one that came last time."""
    with suppress(InputError, OSError):
        file = find_manifest(staged)
        forms = [file.read_bytes(), *labelled_manifests(read_text(file).encode(), entrant.ids)]
        recorded = folders.Checksum.parse(entrant.files.get(file.name, ""))
        return recorded.digest in map(folders.digest, forms)
    return False


def _is_only_read_anew(
    submission: Submission, earlier: Checksums, incoming: Checksums, on_disk: Checksums, folder: Path, staged: Path
) -> bool:
    """Whether the same bytes came as last time, but this release would name them or run them in another way."""

    def plainly_named(files: Checksums) -> list[tuple[str, str]]:
        plain = without_canvas_counter if submission.platform == "canvas" else str
        return sorted((values.composed(plain(path)), checksum) for path, checksum in _own_files(files).items())

    if earlier == incoming or not earlier or plainly_named(earlier) != plainly_named(incoming):
        return False
    if is_written_by_import(staged):
        return is_written_by_import(folder) or earlier.get("bot.yaml") != on_disk.get("bot.yaml")
    return not any(path.lower() in MANIFEST_NAMES for path in _differences(earlier, incoming))


def _own_files(files: Checksums) -> dict[str, str]:
    """Return those that `import` cannot have written itself."""
    return {path: value for path, value in files.items() if path.lower() not in (*MANIFEST_NAMES, IMPORT_PROBLEM_FILE)}


def _keep_earlier_files(folder: Path, problem: str) -> str:
    """Leave a note, with which a run treats the entry as a broken resubmission. Returns the words for its row."""
    (folder / FAILED_RESUBMISSION).write_text(f"{problem}\n", encoding="utf-8")
    return f"{problem} Its earlier files are kept: to enter those again, delete {FAILED_RESUBMISSION} in its folder."


def _clashes(edits: set[str], earlier: Checksums, incoming: Checksums, staged: Path) -> list[str]:
    """Return the edited paths that the entrant has changed too, or has put something in the way of."""
    changed = _differences(earlier, incoming) - {IMPORT_PROBLEM_FILE}
    return sorted(
        path
        for path in edits
        if path in changed or (staged / path).is_dir() or any(str(parent) in incoming for parent in Path(path).parents)
    )


def _carry_over(edits: Collection[str], folder: Path, staged: Path) -> None:
    for path in edits:
        remove(staged / path)
        if os.path.lexists(folder / path):
            (staged / path).parent.mkdir(parents=True, exist_ok=True)
            if (folder / path).is_symlink() or (folder / path).is_file() or is_ignored_file(Path(path).name):
                folders.copy_whole(folder / path, staged / path)


def _ignored_files_in(folder: Path) -> list[str]:
    """List the ignored files in an entry.

    It is the organiser's own, such as .git, since an entrant's is never written.
    """
    entries = walk(folder, lambda entry: not folders.is_left_out(Path(entry).parent) or Path(entry).parent == folder)
    return [relative_name(entry, folder) for entry in entries if folders.is_left_out(Path(entry))]


def _commit(work: Path, folder: Path, entrant: Entrant, files: Checksums) -> None:
    """Put the staged entry in the place of `folder`. Once its record is in `work`, no interruption can undo that."""
    replace_file(work / _RECORD, replace(entrant, files=files).as_json())
    _finish(work, folder)
    entrant.files = files


def _finish(work: Path, folder: Path) -> None:
    """Take the steps that a committed entry still lacks."""
    if (work / _RECORD).exists() and (work / _STAGED).exists():
        if folder.exists():
            folder.rename(work / "old")
        replace_file(record_file(folder), (work / _RECORD).read_bytes())
        (work / _STAGED).rename(folder)


def _flag_identical(rows: Sequence[EntryReport], entrants: Mapping[str, Entrant]) -> None:
    """Remark on identical entries in their rows.

    Entries are identical if their files hold the same bytes, whatever those are called, and bot.yaml aside.
    """
    names_by_content = defaultdict(list)
    contents = {}
    for name, entrant in sorted(entrants.items()):
        checksums = map(folders.Checksum.parse, _own_files(entrant.files).values())
        contents[name] = tuple(sorted(checksum.digest for checksum in checksums))
        names_by_content[contents[name]].append(name)
    for row in rows:
        mine = contents.get(row.name)
        twins = [name for name in names_by_content[mine] if name != row.name] if mine else []
        if twins:
            row.note = f"identical to {', '.join(twins)}; {row.note}".removesuffix("; ")


def _checksums(folder: Path) -> dict[str, str]:
    entries = walk(folder, lambda entry: not is_ignored_file(entry.name) and entry.name != FAILED_RESUBMISSION)
    files = [Path(entry) for entry in entries if not entry.is_dir(follow_symlinks=False)]
    return {relative_name(file, folder): folders.checksum(file) for file in files}


def _differences(one: Checksums, other: Checksums) -> set[str]:
    return {path for path in one.keys() | other.keys() if one.get(path) != other.get(path)}


@contextmanager
def _workplace(out: Path) -> Iterator[Path]:
    """Hold `out` against other imports, and give an empty folder on the same disk. No entry is left half replaced."""
    hidden = out / LEDGER_FOLDER
    try:
        hidden.mkdir(parents=True, exist_ok=True)
    except (PermissionError, FileExistsError, NotADirectoryError) as error:
        raise InputError(f"cannot write to the folder {shown(out)}: {error.strerror}. Choose another --out.") from None
    with locked_file(hidden / "lock", f"another import is writing to {shown(out)}. Wait for it."):
        scratch = hidden / "unfinished"

        def tidy() -> None:
            for work in scratch.glob("*"):
                _finish(work, out / work.name)
            remove(scratch)

        tidy()
        try:
            yield scratch
        finally:
            tidy()
