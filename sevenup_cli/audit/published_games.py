"""Checks that a published file holds each scheduled game once, dealt as the seed says and played by the rules."""

from collections.abc import Container, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from sevenup_cli.errors import CheckFailed, InputError, about
from sevenup_cli.games.game import View
from sevenup_cli.plan.keys import GAME_ID, BatchKey, TableKey, game_id
from sevenup_cli.plan.model import Plan, Stage
from sevenup_cli.plan.schedule import ScheduledGame, batch_keys, scheduled_games, series_key
from sevenup_cli.referee.players import RandomPlayer
from sevenup_cli.referee.records import UNREADABLE, Record, RecordLine, positions, record_lines, verify
from sevenup_cli.storage.proof import GAMES
from sevenup_cli.storage.store import Stored
from sevenup_cli.storage.tally import recounted
from sevenup_cli.util.text import plain, quote, some_of


class GameLine(msgspec.Struct, frozen=True, gc=False):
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


class Schedule:
    """The batches that a plan calls for, to be ticked off one by one. A series has as many as its score needs."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._keys = {} if plan.series else {(key.table.id, key.block): key for key in batch_keys(plan)}
        self._seen: set[BatchKey] = set()

    def batches_in(self, file: Path) -> Iterator[PublishedBatch]:
        """Yield the batches of a file, in its order. Raises `CheckFailed` unless it holds each scheduled game once."""
        lines = _lines(file)
        for first in lines:
            key, counts = self._batch_of(first)
            self._seen.add(key)
            ids = self._ids(key)
            found = {first.id: first}
            for line in islice(lines, len(ids) - 1):
                if line.id in found:
                    raise CheckFailed(f"{line.where} is repeated.")
                if line.id not in ids:
                    self._batch_of(line)  # If this game is wrong in itself, that says more.
                    break
                found[line.id] = line
            self._check_whole(key, found)
            yield PublishedBatch(key, [found[game] for game in ids], counts)
        for key in self._keys.values():
            if key not in self._seen:
                self._check_whole(key, ())

    def _batch_of(self, line: GameLine) -> tuple[BatchKey, bool]:
        """Return the batch that this line begins, and whether it counts.

        Each deal that was set aside is one by itself.
        """
        plan = self._plan
        parts = GAME_ID.fullmatch(line.id)
        deal = int(parts["deal"]) if parts else 0
        key = self._keys.get((parts["table"], (deal - 1) // plan.block_deals)) if parts else None
        if plan.series and deal:
            key = series_key(plan, deal)
        counts = key is not None and deal in key.deals
        if not counts and plan.is_amended:
            table = TableKey.of_game(record_in(line.line))
            is_set_aside = deal > plan.deals_that_count(table) and plan.stage_of(table).players == len(
                table.bot_versions
            )
            key = BatchKey(table, 0, range(deal, deal + 1)) if is_set_aside else None
        if key is None or line.id not in self._ids(key):
            raise CheckFailed(f"{line.where} is not in the schedule.")
        if key in self._seen:
            raise CheckFailed(f"{line.where} is repeated.")
        if plan.series and deal > len(self._seen) + 1:
            self._check_whole(series_key(plan, len(self._seen) + 1), ())
        return key, counts

    def _ids(self, key: BatchKey) -> dict[str, None]:
        """Return the ids of a batch's games, as a set that keeps their order."""
        rotations = range(self._plan.stages[0].schedule.games_per_deal(len(key.table.bot_versions)))
        return {game_id(deal_id, rotation): None for deal_id in key.table.deal_ids(key.deals) for rotation in rotations}

    def _check_whole(self, key: BatchKey, found: Container[str]) -> None:
        if missing := [game for game in self._ids(key) if game not in found]:
            raise CheckFailed(
                f"{GAMES}: the scheduled game {quote(missing[0])} of {plain(', '.join(key.names))} is missing, "
                "or is not with the rest of its batch."
            )


def _lines(file: Path) -> Iterator[GameLine]:
    """Yield each line of the file with the id of its game.

    Only the ids are read here, since a line is read in full by the worker that checks it.
    """
    with about(as_kind=CheckFailed):
        for line in record_lines(file):
            try:
                game = msgspec.json.decode(line.text, type=_Identified).id
            except UNREADABLE:
                game = record_in(line).id
            yield GameLine(line, game)


def record_in(line: RecordLine) -> Record:
    try:
        return line.record()
    except CheckFailed as error:
        raise CheckFailed(f"{line.where}: {error}") from None
    except InputError as error:
        raise CheckFailed(str(error)) from None


def checked_batches(seed: str, work: Iterable[tuple[Stage, PublishedBatch]]) -> list[Stored]:
    """Return the sums of those batches that count. Raises `CheckFailed` at the first game that does not hold."""
    sums = []
    for stage, (key, lines, counts) in work:
        records = [record_in(game.line) for game in lines]
        for game, record, scheduled in zip(lines, records, scheduled_games(seed, stage, key), strict=True):
            try:  # With `about`, every game would pay for wording its place.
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
    labels = (record.deal, record.versions, record.stage or "", record.edition or 1)  # Making its key would be slow.
    if labels != (scheduled.deal_id, scheduled.versions, table.stage, table.edition):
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
