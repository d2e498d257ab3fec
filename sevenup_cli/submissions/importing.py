"""Gives each entrant a folder, and brings it up to date without losing what the organiser did to it."""

import os
import shutil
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
from sevenup_cli.submissions.entrants import KEPT_SUBMISSIONS, Entrant, Ledger
from sevenup_cli.submissions.entries import Unpacked, make_entry, manifest_problem
from sevenup_cli.submissions.fingerprints import FAILED_RESUBMISSION
from sevenup_cli.submissions.history import (
    Checksums,
    Received,
    checksums,
    content_of,
    digest_of,
    newest,
    own_files,
    why_older,
)
from sevenup_cli.util import values
from sevenup_cli.util.files import (
    LEDGER_FOLDER,
    RUN_DATABASE,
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
from sevenup_cli.util.text import free_name, quote, some_of
from sevenup_cli.util.yaml_files import load_yaml

Status = Literal["new", "changed", "unchanged", "older", "failed"]
_STAGED, _RECORD, _OLD = "entry", "record.json", "old"


@dataclass
class EntryReport:
    """What became of one entry. `note` says why it failed, or what was done with it.

    `person` is the name that a platform gave.
    """

    name: str
    entrant: str
    status: Status
    note: str = ""
    person: str = ""


@dataclass(frozen=True)
class Imported:
    """One row for each entry. `absent` names the earlier entries that this import did not hold, and left alone.

    `shows_labels` says that some new bot is named after its entrant's label, which is otherwise private.
    """

    rows: list[EntryReport]
    absent: list[str]
    shows_labels: bool


def import_entries(
    sources: Sequence[Path],
    out: Path,
    overwrite: Collection[str] = (),
    owners: Mapping[str, str] | None = None,
    real_names: bool = False,
) -> Imported:
    """Give each entrant in `sources` a folder under `out`. An entry that fails gets its row, and stops no other.

    For the entries named in `overwrite`, the submission replaces a newer one, and also the organiser's edits, which
    are set aside. With `real_names`, new entrants from a platform get no pseudonyms.
    `owners` says whose some submissions are: it gives a name for each id, or for "" if there is only one submission.
    """
    if (out / RUN_DATABASE).exists():
        raise InputError(f"--out: {shown(out)} is a run folder. Import into the folder that the league's file lists.")
    for source in sources:
        if is_inside(out, source) or is_inside(source, out):
            raise InputError(f"{shown(source)} and --out {shown(out)} lie one inside the other. Keep them apart.")
    known_keys = {key for entrant in Ledger(out).entrants.values() for key in entrant.ids}
    with downloads_in(sources, known_keys) as downloads, _workplace(out) as scratch:
        book = Ledger(out, real_names)
        earlier = set(book.entrants)
        handed_in, unclear = book.identify(downloads, owners or {})
        overwrite = [values.named(name, handed_in, "--overwrite: there is no entry", True) for name in overwrite]
        book.save_renames()
        rows = []
        for name, remarked in sorted(handed_in.items()):
            reports = [_import_one(*one, book, out / name, scratch / name, name in overwrite) for one in remarked]
            rows.append(_summed_up(reports))
    _flag_identical(rows, book)
    rows += [EntryReport("?", one.entrant, "failed", question, one.who) for one, question in unclear]
    present = {name for name, entrant in book.entrants.items() if entrant.files and (out / name).is_dir()}
    new = [one for name in handed_in.keys() - earlier for one, _ in handed_in[name][:1]]
    return Imported(rows, sorted(present - handed_in.keys()), any(not one.platform for one in new))


def _summed_up(reports: Sequence[EntryReport]) -> EntryReport:
    """Return one row for all the submissions that an import had from one entrant."""
    taken = [report for report in reports if report.status != "older"] or reports
    statuses = [report.status for report in taken]
    last = taken[-1]
    if last.status != "failed" and "new" in statuses:
        return replace(last, status="new")
    if last.status == "unchanged" and "changed" in statuses:
        return replace(last, status="changed")
    return last


def _import_one(
    submission: Submission, remark: str, book: Ledger, folder: Path, work: Path, overwrite: bool
) -> EntryReport:
    """Import one submission, and return its row. `remark` says whose it was taken to be."""
    name = folder.name
    entrant = book.entrants[name]
    if name in book.unrecorded and book.without_folder and not overwrite:
        return EntryReport(name, entrant.label, "failed", _question_on_renaming(book.without_folder, [name], folder))
    try:
        status, note = _take_in(submission, book, folder, work, overwrite)
    except PermissionError:
        status = "failed"
        note = "its folder here cannot be read or changed. Check its permissions."
    remove(work)
    book.save(name)
    if name in book.unrecorded:
        book.unrecorded.remove(name)
    renamed = f"renamed from {book.renamed[name]}" if name in book.renamed else ""
    return EntryReport(name, entrant.label, status, "; ".join(filter(None, [renamed, remark, note])), entrant.person)


def _take_in(submission: Submission, book: Ledger, folder: Path, work: Path, overwrite: bool) -> tuple[Status, str]:
    """Keep a submission, and make it the entry unless it is an older one.

    The entry is made in `work`, and takes the place of `folder` only once it is whole.
    """
    entrant = book.entrants[folder.name]
    entry = make_entry(submission, work / _STAGED)
    if reason := _add_to_history(submission, entry, entrant, folder, work, overwrite):
        return "older", f"{reason}, so the newer submission stays"
    if not os.path.lexists(folder):
        return _add_entry(entry, book, folder, work, overwrite)
    if not folder.is_dir():
        return "failed", f"{shown(folder)} is not a folder. Move it away, and import again."
    return _update_entry(submission, entry, entrant, folder, work, overwrite)


def _add_to_history(
    submission: Submission, entry: Unpacked, entrant: Entrant, folder: Path, work: Path, overwrite: bool
) -> str:
    """Add the staged submission to the entrant's history, and keep a copy of it.

    Returns why it must not take the place of `folder`, or an empty text if it may.
    """
    kept = folder.parent / KEPT_SUBMISSIONS / entrant.first_name
    if folder.is_dir() and not any(one.number for one in entrant.history):  # The folder is the only copy there is.
        entrant.history = entrant.history or [Received(":")]
        entrant.history[-1] = _with_files(entrant.history[-1], folder.resolve(), entrant, kept, work)

    time = entry.commit.time if entry.commit else submission.time()
    new = Received(submission.key, submission.serial, time, commit=entry.commit.id if entry.commit else "")
    new = _with_files(new, work / _STAGED, entrant, kept, work)
    history = entrant.own_history
    current = newest(history)
    reason = "" if overwrite else why_older(new, history, submission.is_new_assignment)
    if current and current.is_same_as(new):
        current.time = max(current.time, new.time)
    elif not reason or not any(one.is_same_as(new) for one in history):
        entrant.history.append(replace(new, was_taken=not reason))
    return "" if current and current.digest == new.digest else reason


def _with_files(received: Received, source: Path, entrant: Entrant, kept: Path, work: Path) -> Received:
    """Describe a submission by the files in `source`. Unless the entrant has sent them before, copy them to `kept`."""
    files = checksums(source)
    is_guessed = is_written_by_import(source) and own_files(files)  # Another release may guess another bot.yaml.
    digest = digest_of(own_files(files) if is_guessed else files)
    number = next((one.number for one in entrant.history if one.digest == digest), 0)
    if not number:
        on_disk = [int(path.name) for path in kept.glob("*") if path.name.isdecimal()]
        number = 1 + max([0, *on_disk, *(one.number for one in entrant.history)])
        _keep(source, kept / str(number), work)
    return replace(received, digest=digest, content=content_of(files), number=number)


def _question_on_renaming(without_folder: Sequence[str], unrecorded: Sequence[str], folder: Path) -> str:
    return (
        f"there is no folder for {some_of(without_folder)}, and no record for {some_of(unrecorded)}. If you renamed an "
        f"entry, give its file in {shown(folder.parent / LEDGER_FOLDER)} the new name too, and import again. "
        f"If you did not, add --overwrite {folder.name}."
    )


def _update_entry(
    submission: Submission, entry: Unpacked, entrant: Entrant, folder: Path, work: Path, overwrite: bool
) -> tuple[Status, str]:
    """Bring an entry's folder up to date with the staged submission, and keep the organiser's edits."""
    name = folder.name
    staged = work / _STAGED
    earlier = dict(entrant.files)
    _keep_same_manifest(folder, staged)
    incoming = checksums(staged)
    on_disk = checksums(folder)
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
    is_changed = checksums(staged) != on_disk
    if not is_changed:
        (folder / FAILED_RESUBMISSION).unlink(missing_ok=True)
        entrant.files = incoming
    elif folder.is_symlink():
        return "failed", _keep_earlier_files(folder, "its entry is a link. The organiser must put a folder there.")
    else:
        if edits:  # This is what has played, so it is kept as well as the submission.
            aside = _keep_edited(folder, entrant, work)
            if overwrite:
                notes.append(f"your edited folder is now {shown(aside)}")
        _carry_over([path for path in _ignored_files_in(folder) if (staged / path).parent.is_dir()], folder, staged)
        _commit(work, folder, entrant, incoming)
        notes = [*entry.cautions, *notes]
    if problem:
        return "failed", problem
    return "changed" if is_changed else "unchanged", "; ".join(notes)


def _keep_edited(folder: Path, entrant: Entrant, work: Path) -> Path:
    """Keep a copy of an entry with the organiser's edits beside its submission, and return where it is."""
    kept = folder.parent / KEPT_SUBMISSIONS / entrant.first_name
    name = free_name(f"{entrant.number_in_folder or 1}-edited", lambda name: (kept / name).exists())
    _keep(folder, kept / name, work)
    return kept / name


def _keep(source: Path, copy: Path, work: Path) -> None:
    """Copy a folder. The copy appears only once it is whole."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    folders.copy_paths(source, work / "copy", [Path(entry).relative_to(source) for entry in walk(source, _is_kept)])
    (work / "copy").rename(copy)


def _is_kept(entry: os.DirEntry[str]) -> bool:
    is_ordinary = entry.is_symlink() or entry.is_file() or entry.is_dir()
    return is_ordinary and entry.name != FAILED_RESUBMISSION


def _add_entry(entry: Unpacked, book: Ledger, folder: Path, work: Path, overwrite: bool) -> tuple[Status, str]:
    """Put a staged entry where there is no folder, unless the organiser has removed this very submission."""
    entrant = book.entrants[folder.name]
    staged = work / _STAGED
    incoming = checksums(staged)
    has_same_manifest = is_written_by_import(staged) or _has_same_manifest(staged, entrant)
    if entrant.files and has_same_manifest and own_files(incoming) == own_files(entrant.files) and not overwrite:
        return "unchanged", f"you removed its folder; --overwrite {folder.name} brings it back"
    if entrant.files and book.unrecorded and not overwrite:
        return "failed", _question_on_renaming([folder.name], book.unrecorded, folder)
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
        return sorted((values.composed(plain(path)), checksum) for path, checksum in own_files(files).items())

    if earlier == incoming or not earlier or plainly_named(earlier) != plainly_named(incoming):
        return False
    if is_written_by_import(staged):
        return is_written_by_import(folder) or earlier.get("bot.yaml") != on_disk.get("bot.yaml")
    return not any(path.lower() in MANIFEST_NAMES for path in _differences(earlier, incoming))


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

    They are the organiser's own, such as .git, since `import` never writes an entrant's.
    """
    entries = walk(folder, lambda entry: not folders.is_left_out(Path(entry).parent) or Path(entry).parent == folder)
    return [relative_name(entry, folder) for entry in entries if folders.is_left_out(Path(entry))]


def _commit(work: Path, folder: Path, entrant: Entrant, files: Checksums) -> None:
    """Put the staged entry in the place of `folder`. If this is interrupted, `_recover` finishes it."""
    replace_file(work / _RECORD, replace(entrant, files=files).as_json())
    if folder.exists():
        folder.rename(work / _OLD)
    _finish(work, folder)
    entrant.files = files


def _finish(work: Path, folder: Path) -> None:
    replace_file(record_file(folder), (work / _RECORD).read_bytes())
    (work / _STAGED).rename(folder)


def _recover(work: Path, folder: Path) -> None:
    """Finish an interrupted commit, if it has already changed the entry's folder or its record."""
    if not (work / _RECORD).exists() or not (work / _STAGED).exists():
        return
    record = record_file(folder)
    has_new_record = record.exists() and record.read_bytes() == (work / _RECORD).read_bytes()
    if (work / _OLD).exists() or (has_new_record and not folder.exists()):
        _finish(work, folder)


def _flag_identical(rows: Sequence[EntryReport], book: Ledger) -> None:
    """Remark on each entry that has the same bytes as any submission of another entrant."""
    twins = book.identical_submissions()
    in_folder = {name: entrant.number_in_folder for name, entrant in book.entrants.items()}
    for row in rows:
        if others := twins.get(row.name):
            described = [
                name if number == (in_folder[name] or number) else f"submission {number} of {name}"
                for name, number in others.items()
            ]
            row.note = f"identical to {some_of(described, 6)}; {row.note}".removesuffix("; ")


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
                _recover(work, out / work.name)
            remove(scratch)

        tidy()
        try:
            yield scratch
        finally:
            tidy()
