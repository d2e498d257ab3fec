"""What earlier imports wrote into a folder, and the names that they gave."""

import fcntl
import json
import os
import re
import shutil
import tempfile
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from sevenup_cli.config.manifest import IMPORT_PROBLEM_FILE, MANIFEST_NAMES, find_manifest
from sevenup_cli.config.manifest import submission as read_bot
from sevenup_cli.config.yaml_files import load_yaml
from sevenup_cli.errors import InputError
from sevenup_cli.games.variants import VARIANTS
from sevenup_cli.strategies.builtins import strategies_for
from sevenup_cli.submissions import folders
from sevenup_cli.submissions.downloads import Submission, submissions_in
from sevenup_cli.submissions.entries import make_entry, manifest_problem
from sevenup_cli.submissions.fingerprints import FAILED_RESUBMISSION
from sevenup_cli.util import values
from sevenup_cli.util.files import is_inside, is_litter, replace_file, shown, walk
from sevenup_cli.util.text import free_name, quote, some_of

LEDGER_FOLDER = ".imported"
_LONGEST_NAME = 24


@dataclass(frozen=True)
class ImportRecord:
    """Whose an entry's folder is, and the checksums of its `files` as they came from the entrant, by path."""

    key: str
    who: str
    files: Mapping[str, str]


class Ledger:
    """The records of the entries in `out`, by name. Each is a file in a hidden folder there."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self.records: dict[str, ImportRecord] = {}
        for file in sorted((out / LEDGER_FOLDER).glob("*.json")):
            try:
                self.records[file.stem] = ImportRecord(**json.loads(file.read_bytes()))
            except (ValueError, TypeError):
                raise InputError(f"{shown(file)} is damaged. Delete it, and import again.") from None

    def add(self, name: str, record: ImportRecord) -> None:
        self.records[name] = record
        replace_file(self._out / LEDGER_FOLDER / f"{name}.json", json.dumps(asdict(record), indent=1).encode())

    def names_for(self, submissions: Sequence[Submission]) -> list[str]:
        """Each entrant's name: the one from an earlier import, or else a short one that nothing has taken."""
        by_key = {record.key: name for name, record in self.records.items()}
        if by_key.keys().isdisjoint(submission.key for submission in submissions):
            by_key |= self._under_new_ids(submissions)
        by_label = self._folders_without_records()
        taken = {name.casefold() for name in (*self.records, *os.listdir(self._out))}
        taken |= {builtin for variant in VARIANTS for builtin in strategies_for(variant)}
        names = []
        for submission in submissions:
            name = by_key.get(submission.key) or by_label.pop(submission.entrant, None)
            if name is None:
                name = free_name(_short_name(submission.who), taken.__contains__)
                taken.add(name)
            names.append(name)
        return names

    def _under_new_ids(self, submissions: Sequence[Submission]) -> dict[str, str]:
        """Moodle numbers people anew in each assignment. If no id is known but several full names are, those count."""
        earlier = [(record.who, name) for name, record in self.records.items() if record.key.startswith("moodle:")]
        today = [submission for submission in submissions if submission.platform == "moodle"]
        matched = {}
        for submission in today:
            names = [name for who, name in earlier if who == submission.who]
            namesakes = [other for other in today if other.who == submission.who]
            if len(names) == len(namesakes) == 1:
                matched[submission.key] = names[0]
        return matched if len(matched) > 1 else {}

    def _folders_without_records(self) -> dict[str, str]:
        """Their names by `entrant`, so that entries keep their names even if the records are lost."""
        names = {}
        for folder in sorted(self._out.glob("*/")):
            if folder.is_dir() and folder.name not in self.records:
                names[read_bot(folder).entrant] = folder.name
        return names


def _short_name(who: str) -> str:
    """`Doé, Jane` becomes `doe-jane`. A name in another script keeps its letters."""
    letters = "".join(char for char in unicodedata.normalize("NFKD", who) if not "\u0300" <= char <= "\u036f")
    words = re.sub(r"[\W_]+", "-", unicodedata.normalize("NFC", letters).casefold())
    return words.strip("-")[:_LONGEST_NAME].rstrip("-") or "bot"


Status = Literal["new", "changed", "unchanged", "failed"]
Checksums = Mapping[str, str]
"""The checksum of each file in a folder, by its path there."""


@dataclass
class EntryReport:
    """What became of one entry. `note` says why it failed, or what was done with it."""

    name: str
    entrant: str
    status: Status
    note: str = ""
    identical_to: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Imported:
    """One row for each entry. `absent` names the earlier entries that this import did not hold, and left alone.

    `shows_labels` says that some new bot is named after its entrant's label, which is otherwise private.
    """

    rows: list[EntryReport]
    absent: list[str]
    shows_labels: bool


def import_entries(sources: Sequence[Path], out: Path, overwrite: Collection[str] = ()) -> Imported:
    """Give each entrant in `sources` a folder under `out`. An entry that fails gets its row, and stops no other.

    For the entries named in `overwrite`, the entrant's files replace the organiser's edits, which are set aside.
    """
    for source in sources:
        if is_inside(out, source) or is_inside(source, out):
            raise InputError(f"{shown(source)} and --out {shown(out)} lie one inside the other. Keep them apart.")
    known_keys = {record.key for record in Ledger(out).records.values()}
    with submissions_in(sources, known_keys) as submissions, _workplace(out) as scratch:
        book = Ledger(out)
        names = book.names_for(submissions)
        newcomers = [one for name, one in zip(names, submissions, strict=True) if name not in book.records]
        overwrite = [values.named(name, names, "--overwrite: there is no entry", exactly=True) for name in overwrite]
        rows = []
        for name, submission in sorted(zip(names, submissions, strict=True), key=lambda pair: pair[0]):
            status, note = _import_one(submission, out / name, scratch / name, book, name in overwrite)
            rows.append(EntryReport(name, submission.entrant, status, note))
            folders.remove_folder(scratch / name)
    present = {name: record for name, record in book.records.items() if (out / name).is_dir()}
    _flag_identical(rows, present)
    return Imported(rows, sorted(present.keys() - set(names)), any(not one.platform for one in newcomers))


def _import_one(
    submission: Submission, folder: Path, staged: Path, book: Ledger, overwrite: bool
) -> tuple[Status, str]:
    """The entry is made in `staged`, and takes the place of `folder` only once it is whole."""
    name = folder.name
    entry = make_entry(submission, staged)
    _keep_same_manifest(folder, staged)
    incoming = _checksums(staged)
    earlier = book.records[name].files if name in book.records else {}
    record = ImportRecord(submission.key, submission.who, incoming)
    if not folder.exists():
        if incoming == earlier and not overwrite:
            return "unchanged", f"you removed its folder; --overwrite {name} brings it back"
        staged.rename(folder)
        book.add(name, record)
        return ("failed", entry.problem) if entry.problem else ("new", entry.note)

    on_disk = _checksums(folder)
    edits = _differences(earlier, on_disk) & _differences(incoming, on_disk)
    kept_edits = set() if overwrite else edits
    was_usable = not manifest_problem(folder)
    if not entry.has_files and was_usable:
        return "failed", _keep_earlier_files(folder, entry.problem)
    if clashes := _clashes(kept_edits, earlier, incoming, staged):
        clash = f"both the organiser and the entrant changed {some_of(map(quote, clashes), 6)}."
        return "failed", f"{_keep_earlier_files(folder, clash)} --overwrite {name} takes the entrant's files instead."
    _carry_over(kept_edits, folder, staged)
    problem = manifest_problem(staged)
    if problem:  # The organiser's edits have not mended it.
        problem = entry.problem or problem
    if problem and was_usable and not overwrite:
        return "failed", _keep_earlier_files(folder, problem)

    notes = [f"kept your edits to {some_of(map(quote, sorted(kept_edits)), 6)}"] if kept_edits else []
    is_changed = _checksums(staged) != on_disk
    if is_changed:
        old = _replace(folder, staged)
        if overwrite and edits:
            notes.append(f"your edited folder is now {shown(old)}")
        else:
            folders.remove_folder(old)
    (folder / FAILED_RESUBMISSION).unlink(missing_ok=True)
    book.add(name, record)
    if problem:
        return "failed", problem
    return "changed" if is_changed else "unchanged", "; ".join(notes)


def _keep_same_manifest(folder: Path, staged: Path) -> None:
    """A bot.yaml that says what the entry's own already does is no change, even if it is worded otherwise."""
    with suppress(InputError, FileNotFoundError):
        old, new = find_manifest(folder), find_manifest(staged)
        if old.name == new.name and load_yaml(old).data() == load_yaml(new).data():
            shutil.copyfile(old, new)


def _keep_earlier_files(folder: Path, problem: str) -> str:
    """Leave a note, with which a run treats the entry as a broken resubmission. Returns the words for its row."""
    (folder / FAILED_RESUBMISSION).write_text(f"{problem}\n", encoding="utf-8")
    return f"{problem} Its earlier files are kept: to enter those again, delete {FAILED_RESUBMISSION} in its folder."


def _clashes(edits: set[str], earlier: Checksums, incoming: Checksums, staged: Path) -> list[str]:
    """The edited paths that the entrant has changed too, or has put something in the way of."""
    changed = _differences(earlier, incoming) - {IMPORT_PROBLEM_FILE}
    return sorted(
        path
        for path in edits
        if path in changed or (staged / path).is_dir() or any(str(parent) in incoming for parent in Path(path).parents)
    )


def _carry_over(edits: set[str], folder: Path, staged: Path) -> None:
    for path in edits:
        (staged / path).unlink(missing_ok=True)
        if os.path.lexists(folder / path):
            (staged / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(folder / path, staged / path, follow_symlinks=False)


def _replace(folder: Path, staged: Path) -> Path:
    """Put `staged` in the place of `folder`. Returns where the old folder went."""
    old = Path(tempfile.mkdtemp(prefix=f"{folder.name}-replaced-", dir=folder.parent / LEDGER_FOLDER))
    folder.rename(old)
    try:
        staged.rename(folder)
    except BaseException:
        if not folder.exists():
            old.rename(folder)
        raise
    for name in filter(is_litter, os.listdir(old)):  # The organiser's own, such as .git: an entrant's is never written.
        (old / name).rename(folder / name)
    return old


def _flag_identical(rows: Sequence[EntryReport], records: Mapping[str, ImportRecord]) -> None:
    """Entries are identical if their files hold the same bytes, whatever those are called, and bot.yaml aside."""
    contents = {}
    for name, record in records.items():
        own = [
            value for path, value in record.files.items() if path.lower() not in (*MANIFEST_NAMES, IMPORT_PROBLEM_FILE)
        ]
        contents[name] = sorted(checksum.split()[-1] for checksum in own)
    for row in rows:
        if mine := contents.get(row.name):
            row.identical_to = [name for name in sorted(contents) if name != row.name and contents[name] == mine]


def _checksums(folder: Path) -> dict[str, str]:
    entries = walk(folder, lambda entry: not is_litter(entry.name) and entry.name != FAILED_RESUBMISSION)
    files = [Path(entry) for entry in entries if not entry.is_dir(follow_symlinks=False)]
    return {os.path.relpath(file, folder): folders.checksum(file) for file in files}


def _differences(one: Checksums, other: Checksums) -> set[str]:
    return {path for path in one.keys() | other.keys() if one.get(path) != other.get(path)}


@contextmanager
def _workplace(out: Path) -> Iterator[Path]:
    """Hold `out` against other imports, and give an empty folder on the same disk."""
    hidden = out / LEDGER_FOLDER
    try:
        hidden.mkdir(parents=True, exist_ok=True)
    except (PermissionError, FileExistsError, NotADirectoryError) as error:
        raise InputError(f"cannot write to the folder {shown(out)}: {error.strerror}. Choose another --out.") from None
    with (hidden / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another import is writing to {shown(out)}. Wait for it.") from None
        scratch = hidden / "unfinished"
        folders.remove_folder(scratch)
        try:
            yield scratch
        finally:
            folders.remove_folder(scratch)
