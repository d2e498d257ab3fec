"""Checks that a published file holds each scheduled game once, dealt as the seed says and played by the rules."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import msgspec

from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.games.game import View
from sevenup_cli.referee.players import RandomPlayer
from sevenup_cli.referee.records import Record, RecordLine, positions, record_lines, verify
from sevenup_cli.storage.keys import GAME_ID, BatchKey, TableKey, game_id
from sevenup_cli.storage.plan import Plan, Stage
from sevenup_cli.storage.proof import GAMES, UNREADABLE
from sevenup_cli.storage.store import Stored
from sevenup_cli.storage.tally import recounted
from sevenup_cli.tournament.schedule import ScheduledGame, batch_keys, scheduled_games, series_key
from sevenup_cli.util.text import plain, quote, some_of

_NOT_SCHEDULED, _AWAITED, _SEEN = range(3)


class GameLine(NamedTuple):
    """One line of the file, with the id of its game."""

    line: RecordLine
    id: str

    @property
    def where(self) -> str:
        return f"{self.line.where}: game {quote(self.id)}"


class PublishedBatch(NamedTuple):
    """A batch of the schedule, with a line for each of its games, in the order of `scheduled_games`."""

    key: BatchKey
    lines: list[GameLine]
    counts: bool
    """False for a game that an amendment has set aside."""


class _Identified(msgspec.Struct, gc=False):
    id: str


_ID_DECODER = msgspec.json.Decoder(_Identified)


@dataclass
class _TableBlocks:
    """A table's part of the schedule. It takes one byte for each block, so that a long run needs little memory."""

    table: TableKey
    states: bytearray = field(default_factory=bytearray)
    short: dict[int, range] = field(default_factory=dict)
    """The deals of the blocks that are not full."""


class _OpenBatch:
    """A batch whose lines are being collected, by id."""

    def __init__(self, key: BatchKey, ids: list[str], counts: bool = True) -> None:
        self.key = key
        self.counts = counts
        self.lines: dict[str, GameLine | None] = dict.fromkeys(ids)
        self.awaited = len(ids)

    def add(self, line: GameLine) -> None:
        if self.lines[line.id]:
            raise _repeated(line)
        self.lines[line.id] = line
        self.awaited -= 1

    def missing(self) -> CheckFailed:
        first = next(game for game, line in self.lines.items() if line is None)
        table = plain(", ".join(self.key.names))
        return CheckFailed(
            f"{GAMES}: the scheduled game {quote(first)} of {table} is missing, or is not with the rest of its batch."
        )


class Schedule:
    """The batches that a plan calls for, to be ticked off one by one. `games` is 0 for a series, which has no end."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._tables: dict[str, _TableBlocks] = {}
        self._series_games = 0
        self._is_amended = bool(plan.logged("amended"))
        self.games = 0
        self._last_set_aside: dict[TableKey, int] = {}
        if plan.series is None:
            for key in batch_keys(plan):
                self._add(key)

    def batches_in(self, file: Path) -> Iterator[PublishedBatch]:
        """The batches of a file, in its order. Raises `CheckFailed` unless it holds each scheduled game once."""
        batch: _OpenBatch | None = None
        for line in _lines(file):
            if batch is None or line.id not in batch.lines:
                set_aside = self._set_aside(line)
                key = set_aside or self._tick_off(line)
                if batch:
                    raise batch.missing()
                batch = _OpenBatch(key, self._ids(key), counts=not set_aside)
            batch.add(line)
            if not batch.awaited:
                yield PublishedBatch(batch.key, list(filter(None, batch.lines.values())), batch.counts)
                batch = None
        if batch:
            raise batch.missing()
        for blocks in self._tables.values():
            if _AWAITED in blocks.states:
                key = self._key(blocks, blocks.states.index(_AWAITED))
                raise _OpenBatch(key, self._ids(key)).missing()

    def _add(self, key: BatchKey) -> None:
        blocks = self._tables.setdefault(key.table.id, _TableBlocks(key.table))
        while len(blocks.states) <= key.block:
            blocks.states.append(_NOT_SCHEDULED)
        blocks.states[key.block] = _AWAITED
        if len(key.deals) != self._plan.block_deals:
            blocks.short[key.block] = key.deals
        self.games += len(key.deals) * len(key.table.entries)

    def _set_aside(self, line: GameLine) -> BatchKey | None:
        """The deal that this line begins, if an amendment has set it aside. A table's deals come in order."""
        parts = GAME_ID.fullmatch(line.id)
        if parts is None or not self._is_amended:
            return None
        try:
            table, deal = TableKey.of_game(record_in(line.line)), int(parts["deal"])
            players = self._plan.stage_of(table).players
        except (KeyError, ValueError):
            return None
        key = BatchKey(table, 0, range(deal, deal + 1))
        if deal <= self._plan.deals_that_count(table) or players != len(table.entries) or line.id not in self._ids(key):
            return None
        if deal <= self._last_set_aside.get(table, 0):
            raise _repeated(line)
        self._last_set_aside[table] = deal
        return key

    def _tick_off(self, line: GameLine) -> BatchKey:
        """The batch that this line begins. Raises `CheckFailed` if the game is not scheduled, or was seen before."""
        parts = GAME_ID.fullmatch(line.id)
        if parts is None or int(parts["deal"]) == 0:
            raise _not_scheduled(line)
        if self._plan.series:
            return self._next_of_series(line, int(parts["deal"]))
        blocks = self._tables.get(parts["table"])
        block = (int(parts["deal"]) - 1) // self._plan.block_deals
        if blocks is None or block >= len(blocks.states) or blocks.states[block] == _NOT_SCHEDULED:
            raise _not_scheduled(line)
        key = self._key(blocks, block)
        if line.id not in self._ids(key):
            raise _not_scheduled(line)
        if blocks.states[block] == _SEEN:
            raise _repeated(line)
        blocks.states[block] = _SEEN
        return key

    def _next_of_series(self, line: GameLine, number: int) -> BatchKey:
        if line.id not in self._ids(series_key(self._plan, number)):
            raise _not_scheduled(line)
        if number <= self._series_games:
            raise _repeated(line)
        self._series_games += 1
        key = series_key(self._plan, self._series_games)
        if number > self._series_games:
            raise _OpenBatch(key, self._ids(key)).missing()
        return key

    def _key(self, blocks: _TableBlocks, block: int) -> BatchKey:
        size = self._plan.block_deals
        full = range(block * size + 1, (block + 1) * size + 1)
        return BatchKey(blocks.table, block, blocks.short.get(block, full))

    def _ids(self, key: BatchKey) -> list[str]:
        rotations = range(1 if self._plan.series else len(key.table.entries))
        return [game_id(deal_id, rotation) for deal_id in key.table.deal_ids(key.deals) for rotation in rotations]


def _lines(file: Path) -> Iterator[GameLine]:
    """Only the ids are read here, since a line is read in full by the worker that checks it."""
    try:
        for line in record_lines(file):
            try:
                game = _ID_DECODER.decode(line.text).id
            except UNREADABLE:
                game = record_in(line).id
            yield GameLine(line, game)
    except InputError as error:
        raise CheckFailed(str(error)) from None


def record_in(line: RecordLine) -> Record:
    try:
        return line.record()
    except CheckFailed as error:
        raise CheckFailed(f"{line.where}: {error}") from None
    except InputError as error:
        raise CheckFailed(str(error)) from None


def _not_scheduled(line: GameLine) -> CheckFailed:
    return CheckFailed(f"{line.where} is not in the schedule.")


def _repeated(line: GameLine) -> CheckFailed:
    return CheckFailed(f"{line.where} is repeated.")


def checked_batches(seed: str, work: Iterable[tuple[Stage, PublishedBatch]]) -> list[Stored]:
    """The sums of those batches that count. Raises `CheckFailed` at the first game that does not hold."""
    sums = []
    for stage, (key, lines, counts) in work:
        records = [record_in(game.line) for game in lines]
        for game, record, scheduled in zip(lines, records, scheduled_games(seed, stage, key), strict=True):
            try:
                _check_game(record, scheduled, key.table)
            except CheckFailed as error:
                raise CheckFailed(f"{game.where}: {error}") from None
        if counts:
            sums.append(Stored(key.table, key.block, recounted(records, key.names)))
    return sums


def _check_game(record: Record, scheduled: ScheduledGame, table: TableKey) -> None:
    if record.seats != scheduled.seats:
        raise CheckFailed(
            f"its seating does not follow from the seed: the names are {some_of(record.seats, 12)}, "
            f"but should be {some_of(scheduled.seats, 12)}."
        )
    verify(record, scheduled.deal)
    if (record.deal, record.versions) != (scheduled.deal_id, scheduled.versions) or TableKey.of_game(record) != table:
        raise CheckFailed("its 'deal', 'stage', 'edition' or 'versions' is not the one that the schedule gives it.")
    if record.points is None and scheduled.deal.setup.rules.counts_points:
        raise CheckFailed("it lacks its points.")
    if record.faults:
        _check_forfeits(record, scheduled)


def _check_forfeits(record: Record, scheduled: ScheduledGame) -> None:
    """In a legal game, check that each fault came when it could have, and that a stand-in then played the seat.

    A stand-in's moves follow from the seed, so a fault that is added afterwards seldom fits them.
    """
    seeds = scheduled.deal.seeds(scheduled.rotation)
    unmet = {fault.seat: fault.turn for fault in record.faults}
    stand_ins: dict[int, RandomPlayer] = {}
    for turn, (move, game) in enumerate(zip(record.moves, positions(record), strict=False)):
        is_a_choice = len(game.legal) > 1
        # A bot can fault as the game starts, or when it is asked for a move.
        for seat in [seat for seat, faulted in unmet.items() if faulted == turn]:
            if turn == 0 or (is_a_choice and seat == game.seat):
                del unmet[seat]
                stand_ins[seat] = RandomPlayer()
                stand_ins[seat].start(View(game, seat), seeds[seat])
        if is_a_choice and game.seat in stand_ins and stand_ins[game.seat].move(game.legal) != move:
            raise CheckFailed(
                f"the fault of seat {game.seat} does not fit the game: move {turn + 1} is not the one that its "
                "stand-in would have made."
            )
    if unmet:
        raise CheckFailed(
            f"the fault of seat {min(unmet)} does not fit the game: that seat was not asked for a move then."
        )
