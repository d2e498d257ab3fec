"""Checks that the published standings are those that follow from the games."""

import csv
import io
import json
from collections.abc import Container, Sequence
from itertools import zip_longest
from pathlib import Path

import msgspec

from sevenup_cli import __version__
from sevenup_cli.analysis.standings import Standings
from sevenup_cli.audit.older_standings import as_published_before_1_3
from sevenup_cli.errors import CheckFailed
from sevenup_cli.referee.records import without_nulls
from sevenup_cli.reports.standings_text import render
from sevenup_cli.storage.proof import PROOF_FORMAT, STANDINGS_CSV, STANDINGS_JSON, Proof
from sevenup_cli.util.files import shown
from sevenup_cli.util.text import plain, quote, shorten


def published_file(folder: Path, name: str) -> Path:
    if not (folder / name).is_file():
        raise CheckFailed(f"{shown(folder)} lacks {name}. Fetch every published file.")
    return folder / name


def check_published_standings(folder: Path, proof: Proof, standings: Standings) -> None:
    is_this_version = proof.written_by == __version__ and proof.format == PROOF_FORMAT
    if proof.format < PROOF_FORMAT:
        standings = as_published_before_1_3(standings)
    # Another version may have worded its notes otherwise. The verdict shows the right ones in any case.
    notes = standings.notes if is_this_version else []
    as_json, as_csv = (published_file(folder, name).read_bytes() for name in (STANDINGS_JSON, STANDINGS_CSV))
    try:
        check_json(standings, as_json, notes)
        check_csv(standings, as_csv, notes)
    except CheckFailed as error:
        if is_this_version:
            raise
        raise CheckFailed(
            f"{error} They were published with sevenup {quote(proof.written_by)}, so try that version too."
        ) from None


_NOTES = "notes"
_LONGEST_VALUE = 100
_LONGEST_NOTE = 300


def check_json(standings: Standings, published: bytes, notes: Sequence[str]) -> None:
    """Raise `CheckFailed` unless the published JSON has these standings.

    `notes` must be among those published. Others may be there too, since no game tells of the machine.
    """
    try:
        found = json.loads(published, object_pairs_hook=without_nulls)
    except (CheckFailed, ValueError, RecursionError) as error:
        raise CheckFailed(f"{STANDINGS_JSON} is not JSON: {plain(str(error)).rstrip('.')}.") from None
    if not isinstance(found, dict):
        raise CheckFailed(f"{STANDINGS_JSON} is not a JSON object.")
    right = msgspec.json.decode(render(standings, "json"))
    found_notes = found.pop(_NOTES, None)
    del right[_NOTES]
    _compare(STANDINGS_JSON, found, right, "")
    _check_notes(STANDINGS_JSON, found_notes if isinstance(found_notes, list) else [], notes)


def check_csv(standings: Standings, published: bytes, notes: Sequence[str]) -> None:
    try:
        found_rows = _csv_rows(published.decode(errors="replace"))
    except csv.Error as error:
        raise CheckFailed(f"{STANDINGS_CSV} is not CSV: {plain(str(error))}.") from None
    header, *right_rows = _csv_rows(render(standings, "csv"))
    if found_rows[:1] != [header]:
        raise CheckFailed(f"{STANDINGS_CSV}:1: its columns should be {', '.join(header)}.")
    no_row: list[str] = []
    for line, rows in enumerate(zip_longest(found_rows[1:], right_rows, fillvalue=no_row), 2):
        where = f"{STANDINGS_CSV}:{line}"
        found, right = (dict(zip_longest(header, row)) for row in rows)
        found_notes = found.pop(_NOTES)
        del right[_NOTES]
        _compare(where, found, right, "")
        _check_notes(where, found_notes or "", notes)


def _csv_rows(text: str) -> list[list[str]]:
    return [row for row in csv.reader(io.StringIO(text, newline="")) if row]


def _check_notes(where: str, found: Container[str], notes: Sequence[str]) -> None:
    for note in notes:
        if note not in found:
            raise CheckFailed(f"{where}: a note that follows from the plan is missing: {quote(note, _LONGEST_NOTE)}")


def _compare(where: str, found: object, right: object, path: str, bot: str = "") -> None:
    """Raise `CheckFailed` at the first value that differs.

    `path` leads to these two, as in `standings[0].elo`. `bot` is the bot whose row they should be in, if any.
    """
    if isinstance(found, dict) and isinstance(right, dict):
        if {"name", "rank"} <= right.keys():
            bot = str(right["name"])
        for key in {**right, **found}:
            _compare(where, found.get(key), right.get(key), f"{path}.{key}".removeprefix("."), bot)
    elif isinstance(found, list) and isinstance(right, list):
        for index, (found_item, right_item) in enumerate(zip_longest(found, right)):
            _compare(where, found_item, right_item, f"{path}[{index}]", bot)
    elif found != right:
        difference = f"{shorten(path, _LONGEST_VALUE)} is {_json(found)}, but should be {_json(right)}"
        if bot:
            difference += f", in the row of {bot}"
        raise CheckFailed(f"{where}: the standings do not follow from the games: {plain(difference)}.")


def _json(value: object) -> str:
    return shorten(json.dumps(value, separators=(",", ":")), _LONGEST_VALUE)
