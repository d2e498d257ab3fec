"""Reads and verifies recorded games, from a run folder and from an exported file alike."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sevenup_cli.config.settings import Limits
from sevenup_cli.errors import CheckFailed, InputError, SevenUpError, did_you_mean
from sevenup_cli.plan.keys import GAME_ID, TableKey, seeds_given
from sevenup_cli.referee.records import Record, RecordLine, record_lines, verify
from sevenup_cli.storage.proof import PROOF, read_proof
from sevenup_cli.storage.schema import Damage
from sevenup_cli.storage.store import Store, read_store
from sevenup_cli.storage.tally import recounted
from sevenup_cli.util.files import shown
from sevenup_cli.util.hooks import Warn
from sevenup_cli.util.text import count, plain, quote

_IDS_OFFERED = 1000
"""A mistyped id is compared with about this many."""


class FoundGame(NamedTuple):
    """A game, and where it stands, in words for a message."""

    where: str
    record: Record


def is_run(path: Path) -> bool:
    """Whether a path means a run, rather than a file of games."""
    return path.is_dir() or path.suffix == ".db"


def read_games(path: Path, warn: Warn | None = None, only_counted: bool = False) -> Iterator[Record]:
    """Yield every game of a run or a file, one at a time, in the order of an export.

    A game that cannot be read is reported to `warn` and passed over. Without `warn` it raises `InputError`: in a file
    at once, and in a run after the last game that can be read. An empty file, as a failed export leaves, always does.
    """

    def report(problem: str) -> None:
        if warn is None:
            raise InputError(problem) from None
        warn(problem)

    if is_run(path):
        with read_store(path) as store:
            yield from store.records(only_counted)
        for damage in store.damaged:
            if damage.loses_games or warn:
                report(f"{shown(path)}: {damage}")
        return
    is_empty = True
    for line in record_lines(path):
        is_empty = False
        try:
            yield line.record()
        except CheckFailed as error:
            report(f"{line.where}: {error}")
    if is_empty:
        raise no_games(path)


def find_game(path: Path, wanted: str | None) -> FoundGame:
    """Return the game with this id, or else the one with this number, counting from 1. By default it is the first."""
    if not is_run(path):
        return _find_in_file(path, wanted)
    with read_store(path) as store:
        try:
            return _find_in_run(path, store, wanted or "1")
        except Damage as damage:
            raise InputError(f"{shown(path)}: {damage}") from None


def no_games(path: Path) -> InputError:
    return InputError(f"{shown(path)} holds no games.")


def conditions_of(path: Path, record: Record) -> tuple[Limits, list[int] | None]:
    """Return the limits that a game was played under, or else the defaults, and its bots' seeds if they are known.

    Both follow from the plan of a run, or from the proof that lies beside a published file of games. A game from
    `validate --out` holds its own seeds.
    """
    plan = None
    if is_run(path):
        with read_store(path) as store:
            plan = store.plan()
    else:
        with suppress(OSError, SevenUpError):  # `audit` says what is wrong with a proof.
            plan = read_proof(path.with_name(PROOF).read_bytes()).plan
    if plan and (seeds := seeds_given(record, plan.seed)):
        with suppress(KeyError, ValueError):
            return plan.stage_of(TableKey.of_game(record)).full_limits, seeds
    return Limits(), record.seeds if len(record.seeds or ()) == len(record.seats) else None


def _find_in_run(path: Path, store: Store, wanted: str) -> FoundGame:
    """Find a game in a run. Its number or id says which block holds it, so no other is read if it is there."""
    number = int(wanted) if re.fullmatch(r"[0-9]{1,12}", wanted) else 0
    parts = GAME_ID.fullmatch(wanted)
    home = (parts["table"], (int(parts["deal"]) - 1) // store.plan().block_deals) if parts else None
    games = 0
    for table, block, tally in store.batches():
        if games < number <= games + tally.games or (home and home == (table.id, block)):
            for position, record in enumerate(store.records_of(table, block), games + 1):
                if position == number or record.id == wanted:
                    return FoundGame(f"{shown(path)}, number {position}", record)
        games += tally.games
    ids = [record.id for record in islice(store.records(), _IDS_OFFERED)]
    for damage in store.damaged:
        if damage.loses_games:
            raise InputError(f"{_no_such_game(path, wanted, games, ids)} {damage}")
    raise _no_such_game(path, wanted, games, ids)


def _find_in_file(path: Path, wanted: str | None) -> FoundGame:
    """Find a game in an exported file. An id wins over a number, so the whole file may have to be read."""
    numbered: RecordLine | None = None
    ids: list[str] = []
    games = 0
    for line in record_lines(path):
        games += 1
        if wanted is None:
            return _read(line)
        if wanted == str(games):
            numbered = line
        with suppress(CheckFailed):
            record = line.record()
            if record.id == wanted:
                return FoundGame(line.where, record)
            if len(ids) < _IDS_OFFERED:
                ids.append(record.id)
    if numbered is None:
        raise _no_such_game(path, wanted or "", games, ids)
    return _read(numbered)


def _read(line: RecordLine) -> FoundGame:
    try:
        return FoundGame(line.where, line.record())
    except CheckFailed as error:
        raise InputError(f"{line.where}: {error}") from None


def _no_such_game(path: Path, wanted: str, games: int, ids: list[str]) -> InputError:
    if not games:
        return no_games(path)
    advice = plain(did_you_mean(wanted, ids)) or f"Give an id, or a number from 1 to {games:,}."
    return InputError(f"none of the {count(games, 'game')} in {shown(path)} is {quote(wanted)}. {advice}")


MOST_LISTED = 20


@dataclass
class Verification:
    """What checking the games found. `problems` has a line for each of the first `MOST_LISTED`."""

    games: int = 0
    failed_games: int = 0
    other_failures: int = 0
    """Damage to a run, and sums that do not follow from their games."""
    problems: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        games = count(self.games, "game")
        sentences = [f"{self.failed_games:,} of {games} did not verify." if self.failed_games else f"{games} verified."]
        if self.other_failures:
            sentences.append(f"The run is damaged in {count(self.other_failures, 'place')}.")
        if self.failed_games + self.other_failures > MOST_LISTED:
            sentences.append(f"The first {MOST_LISTED} are listed.")
        return " ".join(sentences)

    def fail(self, problem: str, is_a_game: bool = True) -> None:
        self.failed_games += is_a_game
        self.other_failures += not is_a_game
        if len(self.problems) < MOST_LISTED:
            self.problems.append(plain(problem))


def verify_games(path: Path) -> Verification:
    """Referee every game again, and refuse a repeated id. In a run, also check the checksums and each batch's sums.

    Raises `InputError` if there is nothing to check.
    """
    found = Verification()
    games = _games_of_run(path, found) if is_run(path) else _games_of_file(path, found)
    with closing(sqlite3.connect("")) as seen:  # This is a temporary file, so memory does not grow with the ids.
        seen.execute("CREATE TABLE seen (id BLOB PRIMARY KEY, number INTEGER) WITHOUT ROWID")
        for where, record in games:
            found.games += 1
            key = record.id.encode(errors="surrogatepass")
            is_new = seen.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (key, found.games)).rowcount
            try:
                verify(record)
                if not is_new:
                    (first,) = seen.execute("SELECT number FROM seen WHERE id = ?", (key,)).fetchone()
                    raise CheckFailed(f"its id is repeated: game number {first:,} has it too.")
            except CheckFailed as error:
                found.fail(f"{where}: game {quote(record.id)}: {error}")
    if not found.problems and not found.games:
        raise no_games(path)
    return found


def _games_of_file(path: Path, found: Verification) -> Iterator[tuple[str, Record]]:
    for line in record_lines(path):
        try:
            yield line.where, line.record()
        except CheckFailed as error:
            found.games += 1
            found.fail(f"{line.where}: {error}")


def _games_of_run(path: Path, found: Verification) -> Iterator[tuple[str, Record]]:
    name = shown(path)
    with read_store(path) as store:
        for (table, block, tally), records in store.batches_with_games():
            failed_before = found.failed_games
            for record in records:
                yield f"{name}, number {found.games + 1}", record
            if found.failed_games > failed_before:  # Games that break the rules may not add up at all.
                continue
            if set(map(TableKey.of_game, records)) != {table} or recounted(records, table.names, tally) != tally:
                problem = f"the sums of the batch {table.text}, block {block}, differ from its games."
                found.fail(f"{name}: {problem}", is_a_game=False)
        store.check_structure()
        for damage in store.damaged:
            found.fail(f"{name}: {damage}", is_a_game=False)
