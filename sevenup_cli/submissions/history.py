"""What each entrant has handed in so far, and whether a submission is newer than all of that.

docs/reference/importing.md gives the rules for users.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sevenup_cli.bots.languages import MANIFEST_NAMES
from sevenup_cli.bots.manifest import IMPORT_PROBLEM_FILE
from sevenup_cli.submissions import folders
from sevenup_cli.submissions.fingerprints import FAILED_RESUBMISSION
from sevenup_cli.util.files import is_ignored_file, walk

Checksums = Mapping[str, str]
"""The checksum of each file in a folder, by its path there."""
_DAY = 24 * 60 * 60
"""Two clocks may differ by this much, since a zip does not give its time zone."""
_ZIP_PRECISION = 2
"""A zip gives times in steps of this many seconds."""


@dataclass
class Received:
    """One submission, as it came. `key`, `serial` and `time` are those of its `Submission`.

    - `digest` stands for its files with their names, and `content` for their bytes alone.
    - `commit` is the id of the commit that it came from, if any.
    - `number` names the folder in which it is kept. It is 0 if there is none.
    - `was_taken` is false if it was older than what the entrant had when it came.
    """

    key: str
    serial: int = 0
    time: float = 0
    digest: str = ""
    content: str = ""
    commit: str = ""
    number: int = 0
    was_taken: bool = True

    @property
    def platform(self) -> str:
        return self.key.partition(":")[0]

    def is_same_as(self, other: "Received") -> bool:
        """Whether the two have the same files, from the same place."""
        is_from_same_place = (self.key, self.serial, self.commit) == (other.key, other.serial, other.commit)
        return is_from_same_place and self.digest == other.digest


def newest(history: Sequence[Received]) -> Received | None:
    """Return the submission that counts."""
    return next((one for one in reversed(history) if one.was_taken), None)


def why_older(new: Received, history: Sequence[Received], is_new_assignment: bool) -> str:
    """Say why a submission must not replace the entrant's newest one. It is empty if it may.

    `is_new_assignment` says that no id in the submission's download has been seen before.
    """
    current = newest(history)
    if current is None or current.is_same_as(new):
        return ""
    last_numbered = newest([one for one in history if one.platform == new.platform and one.serial])
    step = new.serial - last_numbered.serial if last_numbered and new.serial else 0
    if any(one.is_same_as(new) for one in history):
        is_handed_in_again = step >= 0 and new.time > current.time and not _is_downloaded_again(new, history)
        return "" if is_handed_in_again else "it was imported before"
    # Moodle numbers people when an assignment is first used, which need not be in the order of the term.
    is_numbered_early = new.platform == "moodle" and is_new_assignment and new.time - _DAY > current.time > 0
    if step < 0 and not is_numbered_early:
        return "the platform's ids show that it is an earlier one"
    if step and current.platform == new.platform:
        return ""
    is_expected_to_be_newer = step > 0 or (current.platform and not new.platform)
    tolerance = _DAY if is_expected_to_be_newer else _ZIP_PRECISION
    return "its files have an earlier date" if 0 < new.time < current.time - tolerance else ""


def _is_downloaded_again(new: Received, history: Sequence[Received]) -> bool:
    """Whether the platform still holds what it held last time. A new download may give the same files a new date."""
    from_there = [one for one in reversed(history) if (one.key, one.serial) == (new.key, new.serial)]
    return bool(new.platform) and max(from_there, key=lambda one: one.time).digest == new.digest


def checksums(folder: Path) -> dict[str, str]:
    """Return the checksum of each file of an entry."""
    entries = walk(folder, lambda entry: not is_ignored_file(entry.name) and entry.name != FAILED_RESUBMISSION)
    files = [Path(entry) for entry in entries if not entry.is_dir(follow_symlinks=False)]
    return {file.relative_to(folder).as_posix(): folders.checksum(file) for file in files}


def own_files(files: Checksums) -> dict[str, str]:
    """Return those that `import` cannot have written itself."""
    return {path: value for path, value in files.items() if path.lower() not in (*MANIFEST_NAMES, IMPORT_PROBLEM_FILE)}


def digest_of(files: Checksums) -> str:
    """Return a hash of these files, with their names."""
    return folders.digest(json.dumps(dict(files), sort_keys=True).encode())


def content_of(files: Checksums) -> str:
    """Return a hash of the entrant's bytes, whatever the files are called. It is empty if there are no such files."""
    digests = sorted(folders.Checksum.parse(checksum).digest for checksum in own_files(files).values())
    return folders.digest(" ".join(digests).encode()) if digests else ""
