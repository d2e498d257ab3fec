"""The checksums by which sevenup tells an output that is as it was written from one that someone has edited.

A page or an XML file ends in a comment with its own checksum. The other formats have no comments, so their checksums
are listed in a hidden file beside them. Line endings do not count, since git may convert them.
"""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from sevenup_cli.util.files import replace_file

LIST_FILE = ".sevenup-checksums"
_COMMENT = re.compile(rb"<!-- sevenup checksum ([0-9a-f]{64}) -->\r?\n?")


class Checksum:
    """The checksum of the lines that have been added so far."""

    def __init__(self, parts: Iterable[bytes] = ()) -> None:
        self._hash = hashlib.sha256()
        for part in parts:
            self.add(part)

    def add(self, lines: bytes) -> None:
        self._hash.update(lines.replace(b"\r\n", b"\n"))

    def __str__(self) -> str:
        return self._hash.hexdigest()


def of_file(file: Path) -> str:
    with file.open("rb") as stream:
        return str(Checksum(stream))


def with_comment(markup: bytes) -> bytes:
    """Return a page or an XML file with its checksum on a last line."""
    markup = markup.rstrip() + b"\n"
    return markup + f"<!-- sevenup checksum {Checksum([markup])} -->\n".encode()


def is_unedited(file: Path) -> bool | None:
    """Whether a file is as sevenup wrote it. It is `None` if the file has no checksum."""
    with file.open("rb") as stream:
        is_markup = stream.read(1) == b"<"
    if is_markup and (found := _COMMENT.search(markup := file.read_bytes())):
        return str(Checksum([markup[: found.start()], markup[found.end() :]])) == found[1].decode()
    recorded = recorded_for(file)
    return of_file(file) in recorded if recorded else None


def recorded_for(file: Path) -> set[str]:
    """Return the checksum of each text that sevenup has written to this file."""
    listing = file.with_name(LIST_FILE)
    lines = listing.read_text("utf-8", "replace").splitlines() if listing.is_file() else []
    return {line.partition(" ")[0] for line in lines if line.partition(" ")[2] == file.name}


def record(file: Path, checksum: str) -> None:
    """Add the checksum of what is about to replace `file` to the list. Nothing in the present file may be lost.

    Lines are only ever added. So neither an interruption nor a second command makes an output look edited.
    """
    recorded = recorded_for(file)
    valid = [checksum] if recorded or not file.is_file() else [of_file(file), checksum]
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.with_name(LIST_FILE).open("a", encoding="utf-8", newline="\n") as listing:
        listing.write("".join(f"{one} {file.name}\n" for one in dict.fromkeys(valid) if one not in recorded))


def write_file(file: Path, data: bytes) -> None:
    """Make `data` the whole of `file`, and store its checksum."""
    record(file, str(Checksum([data])))
    replace_file(file, data)


def move_file(draft: Path, file: Path) -> None:
    """Put the finished `draft` in the place of `file`, and store its checksum."""
    record(file, of_file(draft))
    draft.replace(file)
