"""Reads game records from a JSON lines file that anyone may have written."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from sevenup_cli import values
from sevenup_cli.cards import RANK, parse_card
from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.records import FORMAT, Record
from sevenup_cli.text import quote
from sevenup_cli.text_files import NOT_UTF8, open_text, shown, undecoded

MAX_LINE = 4 << 20
_FIELDS = {values.fold(name): name for name in Record.__struct_fields__}


class Line(NamedTuple):
    """One line of a file, not yet understood, so that a damaged one need not hide the rest."""

    where: str
    text: str

    def record(self) -> Record:
        """Raises `CheckFailed` for a damaged line, and `InputError` for one from a newer version."""
        if undecoded(self.text) is not None:
            raise CheckFailed(NOT_UTF8)
        try:
            fields: dict[str, Any] = json.loads(self.text.lstrip("\ufeff"), object_pairs_hook=_without_repeats)
        except json.JSONDecodeError as error:
            raise CheckFailed(
                f"this is not JSON ({error.msg}, column {error.colno}). Each game is one whole object on one line."
            ) from None
        except (RecursionError, ValueError):
            raise CheckFailed("this is nested too deeply, or holds a number too long, to be a game.") from None
        if not isinstance(fields, dict):
            raise CheckFailed("this is not a JSON object. Each game is one object on one line, with no list around.")
        return self._convert({_FIELDS.get(values.fold(key), key): value for key, value in fields.items()})

    def _convert(self, fields: dict[str, Any]) -> Record:
        fields = {key: value for key, value in fields.items() if value is not None and key in _FIELDS.values()}
        if isinstance(fields.get("id"), int):
            fields["id"] = str(fields["id"])
        try:
            version = msgspec.convert(fields.get("format", FORMAT), int, strict=False)
            if version > FORMAT:
                raise InputError(f"{self.where}: the record has format {version}. Upgrade sevenup to read it.")
            record = msgspec.convert(fields, Record, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise CheckFailed(f"this is not a game record: {error}.") from None
        record.deck = _spelt(record.deck)
        record.moves = _spelt(record.moves)
        record.reshuffles = [_spelt(stock) for stock in record.reshuffles]
        record.ending = record.ending.strip().lower()
        return record


def read_lines(path: Path) -> Iterator[Line]:
    """The lines that are not blank, one at a time."""
    name = shown(path)
    with open_text(path) as stream:
        for number, text in enumerate(iter(lambda: stream.readline(MAX_LINE + 1), ""), 1):
            if len(text.rstrip("\n").encode(errors="replace")) > MAX_LINE:
                raise InputError(f"{name}:{number}: the line is over 4 MiB. Put each game on a line of its own.")
            if text.strip("\ufeff\x1a \t\n"):
                yield Line(f"{name}:{number}", text)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    seen = set()
    for key, _ in pairs:
        if (folded := _FIELDS.get(values.fold(key), key)) in seen:
            raise CheckFailed(f"the field {quote(key)} is given twice. Keep one.")
        seen.add(folded)
    return dict(pairs)


def _spelt(words: Any) -> list[str]:
    """Cards and moves in the spelling of the protocol."""
    return [word if word in RANK else parse_card(word) or word.strip().lower() for word in words]
