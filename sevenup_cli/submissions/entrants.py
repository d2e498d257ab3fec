"""Who the entrants of a folder of entries are, and which of them handed in each submission.

A platform's id does not last: Moodle numbers people anew in each assignment, and Canvas files a group under any of its
members. So an entrant has one name, one label, and any number of ids.
"""

import json
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import msgspec

from sevenup_cli.bots import manifest
from sevenup_cli.errors import InputError
from sevenup_cli.games.variants import VARIANTS
from sevenup_cli.storage.older.imports import upgraded_record
from sevenup_cli.strategies.builtins import strategies_for
from sevenup_cli.submissions.downloads import Submission
from sevenup_cli.submissions.history import Received, checksums, content_of, own_files
from sevenup_cli.submissions.pseudonyms import new_pseudonym
from sevenup_cli.util import values
from sevenup_cli.util.files import LEDGER_FOLDER, record_file, replace_file, shown
from sevenup_cli.util.system import system
from sevenup_cli.util.text import file_name, free_name, quote, some_of

_LONGEST_NAME = 24
_NEW = "new"
"""As a name for `--as`, this says that a submission is from a new entrant."""
KEPT_SUBMISSIONS = Path(LEDGER_FOLDER, "submissions")
Remarked = tuple[Submission, str]
"""A submission, and what its row should say about whose it is."""


@dataclass
class Entrant:
    """`ids` gives the person's or group's name that came with each `Submission.key`.

    `files` are the checksums of the entry's files as they came from the entrant, by path. `history` lists their
    submissions in the order of import. Those are kept under `first_name`, even if the entry is renamed.
    """

    label: str
    ids: dict[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    history: list[Received] = field(default_factory=list)
    first_name: str = ""

    @property
    def own_history(self) -> list[Received]:
        """The history, without the submissions whose id the organiser has since given to someone else."""
        return [one for one in self.history if not one.platform or one.key in self.ids]

    @property
    def number_in_folder(self) -> int:
        """The number of the submission that the entry's folder came from. It is 0 if that one is not kept."""
        content = content_of(self.files)
        return next((one.number for one in reversed(self.history) if one.was_taken and one.content == content), 0)

    @property
    def person(self) -> str:
        """The name in the latest download."""
        return self.ids.get(self._latest_key(), "")

    @property
    def platform_id(self) -> str:
        """The id in the latest download."""
        return self._latest_key().partition(":")[2]

    def _latest_key(self) -> str:
        downloaded = [one for one in self.own_history if one.platform]
        if not downloaded:
            return ""
        latest = downloaded[0]
        for one in downloaded:
            if one.was_taken or one.serial > latest.serial:
                latest = one
        return latest.key

    def as_json(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode()


class Ledger:
    """The entrants of the entries in `out`, by name.

    A record follows a folder that was renamed, and `renamed` gives the old name by the new one. Any other bot's folder
    that has no record is `unrecorded`, and counts as an entrant with no id. With `real_names`, a new entrant from a
    platform gets no pseudonym.
    """

    def __init__(self, out: Path, real_names: bool = False) -> None:
        self._out = out
        self._real_names = real_names
        records = sorted((out / LEDGER_FOLDER).glob("*.json"))
        self.entrants = {file.stem: _read_record(file, out / file.stem) for file in records}
        self.renamed: dict[str, str] = {}
        self.unrecorded: list[str] = []
        for folder in sorted(out.glob("*/")):
            if folder.name not in self.entrants and folder.is_dir() and manifest.has_manifest(folder):
                self.entrants[folder.name] = Entrant(manifest.submission(folder).entrant)
                self.unrecorded.append(folder.name)
        self._follow_renamed_folders()

    @property
    def without_folder(self) -> list[str]:
        """The entrants whose folder was deleted, or renamed in a way that could not be followed."""
        return [name for name, one in self.entrants.items() if one.files and not os.path.lexists(self._out / name)]

    def _follow_renamed_folders(self) -> None:
        """Pair each record that lacks its folder with the folder that holds its files, if no other pairing fits."""
        missing = {name: self.entrants[name].files for name in self.without_folder}
        pairs = []
        for new in self.unrecorded if missing else ():
            with suppress(InputError, PermissionError):
                on_disk = checksums(self._out / new).items()
                pairs += [
                    (old, new) for old, files in missing.items() if (own_files(files) or files).items() <= on_disk
                ]
        uses = Counter(name for pair in pairs for name in pair)
        for old, new in pairs:
            if uses[old] == uses[new] == 1:
                self._rename(old, new)

    def _rename(self, old: str, new: str) -> None:
        self.entrants[new] = self.entrants.pop(old)
        self.unrecorded.remove(new)
        self.renamed[new] = old

    def save_renames(self) -> None:
        """Give the record of each renamed entry its new name."""
        for new, old in self.renamed.items():
            if record_file(self._out / old).exists():
                record_file(self._out / old).replace(record_file(self._out / new))

    def identical_submissions(self) -> dict[str, dict[str, int]]:
        """Find who else has ever handed in the files that each entrant has now, under any file names.

        It gives those entrants by name, each with the number of their submission. An entry that an earlier release
        made has only its present files, which will be kept as number 1.
        """
        current = {name: content_of(entrant.files) for name, entrant in sorted(self.entrants.items())}
        owners: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for name, content in current.items():
            for earlier in self.entrants[name].own_history:
                owners[earlier.content][name] = earlier.number
            owners[content].setdefault(name, 1)
        return {
            name: {other: number for other, number in owners[content].items() if other != name}
            for name, content in current.items()
            if content
        }

    def save(self, name: str) -> None:
        self.save_renames()
        file = record_file(self._out / name)
        record = self.entrants[name].as_json()
        if not file.exists() or file.read_bytes() != record:
            replace_file(file, record)

    def identify(
        self, downloads: Sequence[Sequence[Submission]], owners: Mapping[str, str]
    ) -> tuple[dict[str, list[Remarked]], list[Remarked]]:
        """Return each entrant's submissions by their name, and the submissions that could be several people's.

        No entrant is in one download twice. `owners` gives the organiser's own answers, by id.
        """
        ids = [submission.entrant for download in downloads for submission in download]
        if "" in owners and len(ids) != 1:
            raise InputError(f"--as NAME takes one submission, but here are {len(ids)}. Write --as NAME=ID for each.")
        answers = {values.named(id_ or ids[0], ids, "--as: there is no id", True): owners[id_] for id_ in owners}
        handed_in: dict[str, list[Remarked]] = {}
        unclear = []
        for download in downloads:
            found = self._recognised(download, answers)
            taken = {submission.key for submission, _ in found.values()}
            rest = [(one, self._candidates(one, found)) for one in download if one.key not in taken]
            has_platform = any(not key.startswith(":") for entrant in self.entrants.values() for key in entrant.ids)
            for submission, candidates in rest:
                if candidates:
                    unclear.append((submission, self._question(submission, candidates)))
                    continue
                is_stray = has_platform and not submission.platform
                remark = "a new entrant: if it is not, delete its folder and use --as NAME" if is_stray else ""
                found[self._enrol(submission, self._new_name(submission))] = (submission, remark)
            for name, remarked in found.items():
                handed_in.setdefault(name, []).append(remarked)
        return handed_in, unclear

    def _recognised(self, download: Sequence[Submission], answers: Mapping[str, str]) -> dict[str, Remarked]:
        """Return those that the organiser has named, those seen before, and then those that fit only one entrant."""
        found: dict[str, Remarked] = {}
        seen = {(key, who): name for name, entrant in self.entrants.items() for key, who in entrant.ids.items()}
        for submission in (one for one in download if one.entrant in answers):
            name = answers[submission.entrant]
            if name == _NEW and name not in self.entrants:  # The command may be a repeat.
                name = seen.get((submission.key, submission.who)) or self._new_name(submission)
            elif self._gets_pseudonym(submission) or name != self._new_name(submission):
                name = values.named(name, self.entrants, "--as: there is no entrant", exactly=True)
            former_names = [old for old in self.without_folder if self._fits(submission, old)]
            if name in self.unrecorded and len(former_names) == 1:
                self._rename(former_names[0], name)
            if name in found:
                raise InputError(f"--as gives {name} two submissions. Keep one.")
            found[self._enrol(submission, name)] = (submission, "")

        seen = {(key, who): name for name, entrant in self.entrants.items() for key, who in entrant.ids.items()}
        rest = []
        for submission in (one for one in download if one.entrant not in answers):
            known = seen.get((submission.key, submission.who))
            if known and known not in found:
                found[known] = (submission, "")
            else:
                rest.append(submission)

        fitting = [(one, [name for name in self.entrants if self._fits(one, name)]) for one in rest]
        claims = Counter(names[0] for _, names in fitting if len(names) == 1)
        for submission, names in fitting:
            if len(names) == 1 and claims[names[0]] == 1 and names[0] not in found:
                way = "its id" if submission.key in self.entrants[names[0]].ids else "name"
                remark = f"{quote(submission.who)} ({submission.entrant}), matched by {way}"
                found[self._enrol(submission, names[0])] = (submission, remark)
        return found

    def _fits(self, submission: Submission, name: str) -> bool:
        """Whether the entrant has had this id, or this very name on the same platform."""
        entrant = self.entrants[name]
        if submission.key in entrant.ids or (not entrant.ids and entrant.label == submission.entrant):
            return True
        names = [who for key, who in entrant.ids.items() if key.startswith(f"{submission.platform}:")]
        return bool(submission.platform) and values.fold(submission.who) in map(values.fold, names)

    def _candidates(self, submission: Submission, found: Mapping[str, Remarked]) -> list[str]:
        """Return the entrants whose submission this may be.

        An emailed `ann.zip` may be from the Ann Lee of a download.
        """
        words = set(_hyphenated(re.sub(r"\(\d+\)$", "", submission.who)).split("-"))  # A browser saves `ann (1)`.

        def is_alike(name: str) -> bool:
            ids = self.entrants[name].ids
            if any(key.startswith(f"{submission.platform}:") for key in ids):
                return not submission.platform and words == set(name.split("-"))
            known_as = [re.sub(r"-\d+$", "", name), *(_hyphenated(ids[key]) for key in ids if not key.startswith(":"))]
            return any(_are_alike(words, set(own.split("-"))) for own in known_as)

        return [
            name for name in self.entrants if name not in found and (self._fits(submission, name) or is_alike(name))
        ]

    def _question(self, submission: Submission, candidates: Sequence[str]) -> str:
        listed = some_of((f"{name} ({self.entrants[name].label})" for name in sorted(candidates)), 6)
        return (
            f"it is unclear who {quote(submission.who)} is: it fits {listed}. Import again with "
            f"--as {system.shell_line([f'NAME={submission.entrant}'])}, where NAME is that bot, or "
            f"'{_NEW}' for a new entrant."
        )

    def _enrol(self, submission: Submission, name: str) -> str:
        """Note that this entrant, who may be new, has the submission's id. Returns the name."""
        entrant = self.entrants.setdefault(name, Entrant(""))
        entrant.first_name = entrant.first_name or name
        if not entrant.label:
            entrant.label = free_name(submission.entrant, {one.label for one in self.entrants.values()}.__contains__)
        if submission.platform or not entrant.ids or submission.key in entrant.ids:  # Anyone may email a `bot.py`.
            for other_name, other in self.entrants.items():
                if other is not entrant and other.ids.pop(submission.key, None) is not None:
                    self.save(other_name)
            entrant.ids[submission.key] = submission.who
        return name

    def _gets_pseudonym(self, submission: Submission) -> bool:
        return bool(submission.platform) and not self._real_names

    def _new_name(self, submission: Submission) -> str:
        """Return a name for a new entrant, which can be a folder's on any system."""
        first_names = [entrant.first_name for entrant in self.entrants.values()]
        taken = {name.casefold() for name in (_NEW, *self.entrants, *first_names, *os.listdir(self._out))}
        taken |= {builtin for variant in VARIANTS for builtin in strategies_for(variant)}
        if self._gets_pseudonym(submission):
            return new_pseudonym(taken.__contains__)
        wanted = _hyphenated(submission.who)[:_LONGEST_NAME].rstrip("-")
        return free_name(wanted, lambda name: name in taken or (name.isascii() and file_name(name) != name))


def _read_record(file: Path, folder: Path) -> Entrant:
    try:
        fields = json.loads(file.read_bytes())
        fields = upgraded_record(fields, lambda: manifest.submission(folder).entrant if folder.is_dir() else "")
        entrant = msgspec.convert(fields | {"label": str(fields["label"])}, Entrant)
    except (ValueError, TypeError, KeyError, AttributeError, msgspec.ValidationError):
        raise InputError(f"{shown(file)} is damaged. Delete it, and import again.") from None
    entrant.first_name = entrant.first_name or folder.name
    return entrant


def _hyphenated(who: str) -> str:
    """Turn a person's name into a bot's.

    `Doé, Jane` becomes `doe-jane`. A name in another script keeps its letters and their marks.
    """
    letters = re.sub("(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", who))
    letters = unicodedata.normalize("NFC", letters.casefold())
    words = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in letters).split()
    return "-".join(words) or "bot"


def _are_alike(words: set[str], others: set[str]) -> bool:
    """Whether two names, given as their words, may be one person's."""
    return words <= others or others <= words or _is_spelt_with(words, others) or _is_spelt_with(others, words)


def _is_spelt_with(words: set[str], parts: set[str]) -> bool:
    """Whether one of the words is all the parts run together, as Canvas writes `Ann Lee` as `leeann`."""
    return any(len(word) == sum(map(len, parts)) and all(part in word for part in parts) for word in words)
