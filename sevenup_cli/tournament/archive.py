"""Recorded games, from a run or from a file alike."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from sevenup_cli.errors import CheckFailed, InputError, suggest
from sevenup_cli.games.deal import Deal
from sevenup_cli.record_files import read_lines
from sevenup_cli.records import Record
from sevenup_cli.text import count, quote
from sevenup_cli.text_files import shown
from sevenup_cli.tournament.schedule import deal_keys
from sevenup_cli.tournament.store import read_store

Entry = tuple[str, Callable[[], Record]]
"""Where a game stands, and what reads it. That raises `CheckFailed` if it is damaged."""


def is_run(path: Path) -> bool:
    return path.is_dir() or path.suffix == ".db"


def entries(path: Path) -> Iterator[Entry]:
    found = False
    for entry in _stored(path) if is_run(path) else ((line.where, line.record) for line in read_lines(path)):
        found = True
        yield entry
    if not found:
        raise InputError(f"{shown(path)} holds no games.")


def find_game(path: Path, wanted: str | None) -> tuple[str, Record]:
    """The game with this id, or else the one with this number, counting from 1. By default, the first."""
    numbered, ids, games = None, [], 0
    for games, (where, read) in enumerate(entries(path), 1):
        if wanted in (None, str(games)):
            numbered = (where, read)
        if wanted is None:
            break
        with suppress(CheckFailed):
            record = read()
            if record.id == wanted:
                return where, record
            ids += [record.id] if games <= 1000 else []
        if numbered and is_run(path):  # A run's ids are never bare numbers.
            break
    if numbered is None:
        advice = suggest(wanted or "", ids)
        advice = advice if advice.startswith("Did") else f"Give an id, or a number from 1 to {games:,}."
        raise InputError(f"none of the {count(games, 'game')} in {shown(path)} is {quote(wanted or '')}. {advice}")
    where, read = numbered
    try:
        return where, read()
    except CheckFailed as error:
        raise InputError(f"{where}: {error}") from None


def seed_given(path: Path, record: Record, seat: int) -> int | None:
    """The seed that the seat's bot got. A run can work it out; an exported game does not hold it."""
    found = re.fullmatch(r"\w+-(\d+)-(\d+)", record.id)
    if not found or not is_run(path):
        return None
    with read_store(path) as store:
        plan = store.plan()
    (key,) = deal_keys(plan.seed, tuple(sorted(record.seats)), [int(found[1])])
    return Deal(plan.setup, key).seeds(int(found[2]))[seat]


def _stored(path: Path) -> Iterator[Entry]:
    name = shown(path)
    with read_store(path) as store:
        for number, record in enumerate(store.records(), 1):
            yield f"{name}, number {number}", partial(_itself, record)


def _itself(record: Record) -> Record:
    return record
