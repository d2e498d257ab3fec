"""Who the entrants of a folder of entries are, and which of them handed in each submission.

A platform's id does not last: Moodle numbers people anew in each assignment, and Canvas files a group under any of its
members. So an entrant has one name, one label, and any number of ids.
"""

import json
import os
import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sevenup_cli.bots import manifest
from sevenup_cli.errors import InputError
from sevenup_cli.games.variants import VARIANTS
from sevenup_cli.storage.older.imports import upgraded_record
from sevenup_cli.strategies.builtins import strategies_for
from sevenup_cli.submissions.downloads import Submission
from sevenup_cli.util import values
from sevenup_cli.util.files import LEDGER_FOLDER, record_file, replace_file, shown
from sevenup_cli.util.text import free_name, quote, some_of

_LONGEST_NAME = 24
Remarked = tuple[Submission, str]
"""A submission, and what its row should say about whose it is."""


@dataclass
class Entrant:
    """`ids` gives the person's or group's name that came with each `Submission.key`.

    `files` are the checksums of the entry's files as they came from the entrant, by path.
    """

    label: str
    ids: dict[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)

    def as_json(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode()


class Ledger:
    """The entrants of the entries in `out`, by name. A bot's folder that has no record counts as one with no id."""

    def __init__(self, out: Path) -> None:
        self._out = out
        records = sorted((out / LEDGER_FOLDER).glob("*.json"))
        self.entrants = {file.stem: _read_record(file, out / file.stem) for file in records}
        for folder in sorted(out.glob("*/")):
            if folder.name not in self.entrants and folder.is_dir() and manifest.has_manifest(folder):
                self.entrants[folder.name] = Entrant(manifest.submission(folder).entrant)

    def save(self, name: str) -> None:
        file = record_file(self._out / name)
        record = self.entrants[name].as_json()
        if not file.exists() or file.read_bytes() != record:
            replace_file(file, record)

    def identify(
        self, downloads: Sequence[Sequence[Submission]], owners: Mapping[str, str]
    ) -> tuple[dict[str, Remarked], list[Remarked]]:
        """Return each entrant's last submission by their name, and the submissions that could be several people's.

        No entrant is in one download twice. `owners` gives the organiser's own answers, by id.
        """
        ids = [submission.entrant for download in downloads for submission in download]
        if "" in owners and len(ids) != 1:
            raise InputError(f"--as NAME takes one submission, but here are {len(ids)}. Write --as NAME=ID for each.")
        answers = {values.named(id_ or ids[0], ids, "--as: there is no id", True): owners[id_] for id_ in owners}
        handed_in: dict[str, Remarked] = {}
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
                found[self._enrol(submission, self._free_name(submission))] = (submission, remark)
            handed_in |= found
        return handed_in, unclear

    def _recognised(self, download: Sequence[Submission], answers: Mapping[str, str]) -> dict[str, Remarked]:
        """Return those that the organiser has named, those seen before, and then those that fit only one entrant."""
        found: dict[str, Remarked] = {}
        for submission in (one for one in download if one.entrant in answers):
            name = answers[submission.entrant]
            if name != self._free_name(submission):
                name = values.named(name, self.entrants, "--as: there is no entrant", exactly=True)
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
            if any(key.startswith(f"{submission.platform}:") for key in self.entrants[name].ids):
                return not submission.platform and words == set(name.split("-"))
            own = set(re.sub(r"-\d+$", "", name).split("-"))
            return words <= own or own <= words or _is_spelt_with(words, own) or _is_spelt_with(own, words)

        return [
            name for name in self.entrants if name not in found and (self._fits(submission, name) or is_alike(name))
        ]

    def _question(self, submission: Submission, candidates: Sequence[str]) -> str:
        listed = some_of((f"{name} ({self.entrants[name].label})" for name in sorted(candidates)), 6)
        return (
            f"it is unclear who {quote(submission.who)} is: it fits {listed}. Import again with "
            f"--as {shlex.quote(f'NAME={submission.entrant}')}, where NAME is that bot, or "
            f"{self._free_name(submission)} for a new entrant."
        )

    def _enrol(self, submission: Submission, name: str) -> str:
        """Note that this entrant, who may be new, has the submission's id. Returns the name."""
        entrant = self.entrants.setdefault(name, Entrant(""))
        if not entrant.label:
            entrant.label = free_name(submission.entrant, {one.label for one in self.entrants.values()}.__contains__)
        if submission.platform or not entrant.ids or submission.key in entrant.ids:  # Anyone may email a `bot.py`.
            for other_name, other in self.entrants.items():
                if other is not entrant and other.ids.pop(submission.key, None) is not None:
                    self.save(other_name)
            entrant.ids[submission.key] = submission.who
        return name

    def _free_name(self, submission: Submission) -> str:
        taken = {name.casefold() for name in (*self.entrants, *os.listdir(self._out))}
        taken |= {builtin for variant in VARIANTS for builtin in strategies_for(variant)}
        return free_name(_hyphenated(submission.who)[:_LONGEST_NAME].rstrip("-"), taken.__contains__)


def _read_record(file: Path, folder: Path) -> Entrant:
    try:
        fields = json.loads(file.read_bytes())
        return Entrant(
            **upgraded_record(fields, lambda: manifest.submission(folder).entrant if folder.is_dir() else "")
        )
    except (ValueError, TypeError, KeyError):
        raise InputError(f"{shown(file)} is damaged. Delete it, and import again.") from None


def _hyphenated(who: str) -> str:
    """Turn a person's name into a bot's.

    `Doé, Jane` becomes `doe-jane`. A name in another script keeps its letters and their marks.
    """
    letters = re.sub("(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", who))
    letters = unicodedata.normalize("NFC", letters.casefold())
    words = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in letters).split()
    return "-".join(words) or "bot"


def _is_spelt_with(words: set[str], parts: set[str]) -> bool:
    """Whether one of the words is all the parts run together, as Canvas writes `Ann Lee` as `leeann`."""
    return any(len(word) == sum(map(len, parts)) and all(part in word for part in parts) for word in words)
