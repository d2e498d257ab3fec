"""The kinds of competition, each of which hands out batches and takes in their results.

A league plays its schedule, a comparison plays until its test has a verdict, and a series plays each deal once.
"""

import dataclasses
import math
import time
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, cycle, groupby, islice
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from sevenup_cli.analysis.sprt import Finding, Sprt
from sevenup_cli.bots.spec import BotSpec, ExternalBot, Person
from sevenup_cli.bots.words import fillers
from sevenup_cli.config.settings import Config
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import Game
from sevenup_cli.plan.keys import BatchKey, TableKey
from sevenup_cli.plan.model import InSeries, Plan, Stage
from sevenup_cli.plan.schedule import ScheduledGame, playing_keys, scheduled_games, series_key
from sevenup_cli.referee.players import BotFault, Player
from sevenup_cli.referee.records import Record
from sevenup_cli.referee.referee import referee
from sevenup_cli.referee.series import Score
from sevenup_cli.referee.timing import Clock, Timed
from sevenup_cli.runner.launch import RunEnvironment
from sevenup_cli.runner.player import SeatedBots, seated
from sevenup_cli.storage.store import WritableStore
from sevenup_cli.storage.tally import Tally
from sevenup_cli.tournament import run_folder
from sevenup_cli.tournament.batch import Batch, Played, block_of, make_batch
from sevenup_cli.tournament.cuts import with_cut
from sevenup_cli.util.hooks import Advance, Hooks

BATCH_SECONDS = 40.0
"""A batch of slow bots ends with the deal that takes it past this, so an interruption loses about a minute."""


@dataclass(frozen=True)
class Run:
    """Made by `open_run`. `bots` leaves out any of the plan's that cannot play today.

    `first_faults` holds each external bot's first fault since the run was opened, with the advice for its author.
    """

    folder: Path
    config: Config
    bots: Mapping[str, BotSpec]
    environment: RunEnvironment
    store: WritableStore
    hooks: Hooks
    first_faults: dict[str, BotFault] = field(default_factory=dict)
    timeouts_in_a_row: dict[str, int] = field(default_factory=dict)

    @property
    def plan(self) -> Plan:
        return self.store.plan()

    def missing_keys(self, stage: Stage, batch_of: Callable[[int], int] | None = None) -> Iterator[BatchKey]:
        """Yield what a stage still lacks, whether or not its bots are ready. Tables that are behind come first.

        Programs are slow to start, so a table with one plays several blocks as one batch. `batch_of` gives the number
        of a block's batch. It depends on the plan alone, so that any number of workers play the same batches.
        """
        blocks_per_batch = max(self.plan.batch_deals // self.plan.block_deals, 1)
        number_of = batch_of or (lambda block: block // blocks_per_batch)
        programs = {name for name, bot in self.bots.items() if isinstance(bot, ExternalBot)}
        for _, blocks in groupby(playing_keys(self.plan, stage), lambda key: number_of(key.block)):
            batches: dict[TableKey, list[BatchKey]] = {}
            for key in filter(lambda key: key.deals, map(self.store.unplayed, blocks)):
                of_table = batches.setdefault(key.table, [])
                if of_table and of_table[-1].deals.stop == key.deals.start and not programs.isdisjoint(key.names):
                    of_table[-1] = of_table[-1].through(key)
                else:
                    of_table.append(key)
            yield from sorted(chain.from_iterable(batches.values()), key=lambda key: key.deals.start)

    def rest_of(self, played: Played) -> list[BatchKey]:
        """Return the deals that a batch has left, in batches that are about as long as it was."""
        size = self.plan.block_deals
        key = played.key
        end_of_last_block = math.ceil(played.asked.deals[-1] / size) * size
        last = min(end_of_last_block, self.plan.deals_that_count(key.table))
        blocks = key._replace(deals=range(key.deals.stop, last + 1)).by_block(size)
        step = max(len(key.deals) // size, 1)
        return [blocks[first].through(blocks[first : first + step][-1]) for first in range(0, len(blocks), step)]

    def batch(self, key: BatchKey) -> Batch:
        """Return all that a worker needs to play a batch, under the rules and limits of its stage."""
        plan = self.plan
        stage = plan.stage_of(key.table)
        environment = dataclasses.replace(self.environment, limits=stage.full_limits)
        if plan.batch_deals < plan.block_deals:
            key = key._replace(deals=key.deals[: plan.batch_deals])
        return dataclasses.replace(
            make_batch(key, stage.setup, self.bots, plan.seed, environment),
            seconds=BATCH_SECONDS,
            timeouts_in_a_row=dict(self.timeouts_in_a_row),
            block_deals=plan.block_deals,
        )

    def keep(self, played: Played) -> None:
        self._record_sandbox(played.sandbox)
        self.timeouts_in_a_row.update(played.timeouts_in_a_row)
        for block in played.blocks:
            block.tally.when = int(time.time())
        self.store.add(played.blocks)
        run_folder.append_logs(self.folder, played.logs)
        for name, log in played.logs.items():
            if log.faults:
                self.first_faults.setdefault(name, log.faults[0])

    def _record_sandbox(self, sandbox: str) -> None:
        """Note in the plan where the bots have played. A change is logged, since it can explain a bot's new faults."""
        earlier = self.plan.sandboxes
        if not sandbox or sandbox in earlier:
            return
        plan = replace(self.plan, sandboxes=[*earlier, sandbox])
        if earlier:
            plan = plan.with_change("setting", f"The sandbox was {earlier[-1]}, and is now {sandbox}.")
            self.hooks.warn(f"the sandbox of this run was {earlier[-1]}, and is now {sandbox}.")
        self.store.save_plan(plan)


class Competition(ABC):
    """Hands out batches, and takes in their results. It does not know where or when they are played."""

    @abstractmethod
    def next_batch(self) -> Batch | None:
        """Return another batch to play, or `None` if there is none now.

        The competition may be waiting for results, so it is asked again after each. If it gives `None` when no batch
        is out, it is finished.
        """

    @abstractmethod
    def take(self, played: Played) -> None:
        """Take in, and store, the result of a batch that it handed out. Results may come in any order."""

    @property
    def is_decided(self) -> bool:
        """Whether the batches that are still out are no longer needed."""
        return False


class League(Competition):
    """Hands out every batch that the run lacks. At a cut, it waits for all the results before it."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._batches_out = 0
        self._rests: list[BatchKey] = []
        self._next: BatchKey | None = None
        self._look_ahead()

    def next_batch(self) -> Batch | None:
        while not (self._next or self._rests or self._batches_out) and self._make_next_cut():
            self._look_ahead()
        key = min(filter(None, [self._next, *self._rests]), key=self._turn_of, default=None)
        if key is None:
            return None
        if key is self._next:
            self._next = next(self._keys, None)
        else:
            self._rests.remove(key)
        self._batches_out += 1
        return self._run.batch(key)

    def take(self, played: Played) -> None:
        self._batches_out -= 1
        self._run.keep(played)
        self._rests += self._run.rest_of(played)

    def make_due_cuts(self) -> None:
        """Make the cuts for which every game is already played."""
        while not any(self._missing_keys()) and self._make_next_cut():
            self._look_ahead()

    def _turn_of(self, key: BatchKey) -> tuple[int, int]:
        """Return a key that sorts batches into the order of play.

        Stage by stage, and the earliest deals first. So every table gets on alike, even in short batches.
        """
        return [stage.key for stage in self._run.plan.stages].index(key.table.stage_key), key.deals.start

    def useful_workers(self, most: int) -> int:
        """Return how many workers the rest of the run can keep busy, up to `most`."""
        if self._run.plan.stage_awaiting_cut:
            return most
        blocks = (block for key in self._playable_keys() for block in key.by_block(self._run.plan.block_deals))
        return max(1, len(list(islice(blocks, most))))

    @property
    def has_more_to_play(self) -> bool:
        """Whether playing on would add games, without any bot being fixed."""
        if any(self._playable_keys()):
            return True
        return self._run.plan.stage_awaiting_cut is not None and not any(self._missing_keys())

    def _missing_keys(self) -> Iterator[BatchKey]:
        for stage in self._run.plan.stages:
            if not stage.awaits_cut:
                yield from self._run.missing_keys(stage)

    def _playable_keys(self) -> Iterator[BatchKey]:
        return (key for key in self._missing_keys() if all(name in self._run.bots for name in key.names))

    def _look_ahead(self) -> None:
        self._keys = self._playable_keys()
        self._next = next(self._keys, None)

    def _make_next_cut(self) -> bool:
        """Seat the next stage's finalists, if all the games before it are played. Returns whether it did."""
        run = self._run
        stage = self._run.plan.stage_awaiting_cut
        if stage is None:
            return False
        if key := next(self._missing_keys(), None):
            absent = ", ".join(name for name in key.names if name not in run.bots)
            run.hooks.warn(f"the cut for {stage.name} waits for the games of {absent}. Fix that, or use --disqualify.")
            return False
        run.store.save_plan(with_cut(run.plan, stage, run.bots, run.store))
        run.hooks.note(run.plan.changes[-1].text)
        return True


class Seats(NamedTuple):
    """Who sits at the table of a comparison. `new` and `old` are the positions in `words` that count for each bot."""

    words: list[str | BotSpec]
    new: list[int]
    old: list[int]


def seats_for(new: str | BotSpec, old: str | BotSpec, against: Sequence[str | BotSpec], settings: Config) -> Seats:
    """Seat the two bots, and give the other seats in turn to those `against`, or else to a sensible built-in.

    Where `against` repeats the word for one of the two, that seat counts for it too.
    """
    players = settings.players or settings.variant.tournament_seats
    settings.variant.full_rules(players, settings.rules)
    if len(against) > players - 2:
        raise InputError(
            f"NEW, OLD and --against need {len(against) + 2} seats, and the table has {players}. Raise --players."
        )
    if not against:
        return Seats([new, old, *fillers(settings.variant, players - 2)], [0], [1])
    words = [new, old, *islice(cycle(against), players - 2)]
    if new == old:
        return Seats(words, [0], [1])
    new_seats = [seat for seat, word in enumerate(words) if word == new]
    return Seats(words, new_seats, [seat for seat, word in enumerate(words) if word == old])


COMPARISON_BLOCK = 50
"""A comparison is weighed after each block of this many deals."""
_EARLY_BATCH_ENDS = (1, 5)
_BLOCKS_IN_LATER_BATCH = 20


def _batch_in_comparison(block: int) -> int:
    """Return the number of a block's batch. The first batches are short, since a clear difference is soon found."""
    return bisect_right(_EARLY_BATCH_ENDS, block) + block // _BLOCKS_IN_LATER_BATCH


class Comparison(Competition):
    """Plays until a fresh copy of `test` tells how one bot compares with another.

    Results are stored as they come, but weighed in the order of their deals. So the test stops at the same deal with
    any number of workers, and when it is resumed. What was played ahead of that deal is then dropped.

    A forfeit by the second bot says nothing about how it plays. So the test also goes on until it would be decided if
    the second bot had won those games.
    """

    def __init__(self, run: Run, test: Sprt, seats: Seats) -> None:
        (self._stage,) = run.plan.stages
        self._run = run
        self.setup = self._stage.setup
        listed = [name for name, _ in run.plan.current]
        self.first, self.second = listed[:2]
        self._firsts = [sorted(listed).index(listed[seat]) for seat in seats.new]
        self._seconds = [sorted(listed).index(listed[seat]) for seat in seats.old]
        self.bots = run.bots
        self.test = dataclasses.replace(test)
        self.forfeits = Counter({self.first: 0, self.second: 0})
        self.first_faults = run.first_faults
        self._forfeits_of_seconds = 0
        self.cause_of_forfeits = ""
        self._to_hand_out = run.missing_keys(self._stage, _batch_in_comparison)
        self._to_weigh = playing_keys(run.plan, self._stage)
        self._due = next(self._to_weigh, None)
        self._rests: list[BatchKey] = []
        stored = run.store.keys()  # What an earlier command stored is never dropped.
        self._deals_to_keep = max((key.deals[-1] for key in stored), default=0)
        if not test.are_identical:
            self._weigh_what_is_due()

    @property
    def is_decided(self) -> bool:
        return "undecided" not in (self.test.finding, self._finding_despite_forfeits)

    @property
    def rests_on_forfeits(self) -> bool:
        """Whether the finding would be another if the second bot had won the games that it forfeited."""
        return self.test.finding not in ("undecided", self._finding_despite_forfeits)

    @property
    def _finding_despite_forfeits(self) -> Finding:
        if not self._forfeits_of_seconds:
            return self.test.finding
        return self.test.lowered_by(self._forfeits_of_seconds / len(self._seconds) / self.test.games).finding

    def next_batch(self) -> Batch | None:
        key = self._rests.pop(0) if self._rests else next(self._to_hand_out, None)
        return self._run.batch(key) if key else None

    def take(self, played: Played) -> None:
        if self.is_decided:
            return
        self._run.keep(played)
        self._rests += self._run.rest_of(played)
        self._weigh_what_is_due()

    def _weigh_what_is_due(self) -> None:
        store = self._run.store
        while self._due and not self.is_decided:
            key = self._due
            tally = store.tally_of_batch(key.table, key.block)
            if tally is None or not store.has(key):
                return
            self.test.add(tally, self._firsts, self._seconds)
            for name in self.forfeits:
                self.forfeits[name] += sum(tally.faults[key.names.index(name)].values())
            self._count_forfeits_of_seconds(tally)
            self._deals_to_keep = max(self._deals_to_keep, key.deals[-1])
            self._due = next(self._to_weigh, None)
        if self._deals_to_keep < self._stage.deals:  # So that the run reads as complete.
            plan_deals(self._run, self._deals_to_keep, f"The comparison ended after {self._deals_to_keep:,} deals.")

    def _count_forfeits_of_seconds(self, tally: Tally) -> None:
        for position in self._seconds:
            self._forfeits_of_seconds += sum(tally.faults[position].values())
            if tally.examples and tally.examples[position] and not self.cause_of_forfeits:
                kind, example = next(iter(tally.examples[position].items()))
                self.cause_of_forfeits = f"{kind}: {example.cause}"


def plan_deals(run: Run, deals: int, reason: str) -> None:
    """Change how many deals a comparison's run is to have. `reason` goes into its log."""
    (stage,) = run.plan.stages
    plan = run.plan.with_stage(replace(stage, deals=deals)).with_change("setting", reason)
    run.store.save_plan(plan, drops=lambda row: deals <= row.block * plan.block_deals < stage.deals)


Watch = Callable[[Game], None]


class SeriesTable(Competition):
    """A series in play. Each batch is one game, and the bots keep running from one game to the next.

    The loop can play it through `play_batch`. A text game calls `play` instead, once for each game.
    """

    def __init__(self, run: Run, bots: SeatedBots, players: Mapping[str, Player], max_games: int | None) -> None:
        self.players = players
        self._run = run
        self.bots = bots
        self._max_games = max_games
        self._is_game_out = False
        self.score = Score(self._series.house_rules, max_games=max_games)
        self._count_stored_games()

    def next_game(self) -> ScheduledGame:
        """Return the game that is due. It stays the same until it has been played."""
        (game,) = scheduled_games(self._run.plan.seed, self._run.plan.stages[0], self._next_key)
        return game

    def play(self, overrides: Mapping[str, Player], watch: Watch | None = None) -> Record:
        """Referee the game that is due, and keep it. `overrides` play for the people, and for any bot that they name.

        `watch` is shown the game before each move. If it or a player raises an exception, nothing is kept, and the next
        call starts the same game again.
        """
        record, clocks = self._referee(overrides, watch)
        self.keep(record, clocks)
        return record

    def keep(self, record: Record, clocks: Mapping[str, Clock] | None = None) -> None:
        """Store the game that is due, as someone else has refereed it."""
        self.take(self._result(record, clocks or {}))

    def begin_series(self) -> None:
        """Start another series under the same house rules, with new deals."""
        plan = self._run.plan
        self._run.store.save_plan(plan.with_series_after(self._series.starts[-1] + self.score.games))
        self.score = Score(self._series.house_rules, max_games=self._max_games)

    def next_batch(self) -> Batch | None:
        if self._is_game_out or self.score.is_over:
            return None
        self._is_game_out = True
        return self._run.batch(self._next_key)

    def take(self, played: Played) -> None:
        self._is_game_out = False
        self._run.keep(played)
        self.score.add(*self._run.store.records_of(played.key.table, played.key.block))
        self._count_stored_games()

    def play_batch(self, batch: Batch, advance: Advance) -> Played:
        """Play the batch that is out, at the table where the bots already sit."""
        played = self._result(*self._referee({}))
        advance(1)
        return played

    @property
    def _series(self) -> InSeries:
        assert self._run.plan.series is not None
        return self._run.plan.series

    @property
    def _next_key(self) -> BatchKey:
        return series_key(self._run.plan, self._series.starts[-1] + self.score.games + 1)

    def _count_stored_games(self) -> None:
        """Take in the games that were played before. Their faults still count towards skipping a bot."""
        store = self._run.store
        while store.has(key := self._next_key):
            (record,) = store.records_of(key.table, key.block)
            self.score.add(record)
            self.bots.recall([record])

    def _referee(self, overrides: Mapping[str, Player], watch: Watch | None = None) -> tuple[Record, dict[str, Clock]]:
        game = self.next_game()
        timed = {name: Timed(player) for name, player in {**self.players, **overrides}.items()}
        players = [timed[name] for name in game.seats]
        seeds = game.deal.seeds(0)
        self.bots.launch()
        try:
            record = referee(game.deal.new_game(), players, seeds, game.seats, game.id, game.deal_id, watch)
        except BaseException:
            self.bots.close()
            raise
        return record, {name: player.clock for name, player in timed.items()}

    def _result(self, record: Record, clocks: Mapping[str, Clock]) -> Played:
        if self.score.would_end_with(record):
            self.bots.dismiss()  # First, so that the logs have what the bots write as they finish.
        key = self._next_key
        block = block_of(key, [record], [clocks.get(name, Clock()) for name in key.names], self.bots.machine_notes())
        return Played.of(key, [block], self.bots)


@contextmanager
def seat_series(run: Run, max_games: int | None = None) -> Iterator[SeriesTable]:
    """Seat the bots of a run that was opened for a series. `max_games` ends it sooner than its house rules would."""
    bots = [bot for bot in run.bots.values() if not isinstance(bot, Person)]
    with seated(bots, run.plan.stages[0].setup, run.environment) as table:
        players = {bot.name: player for bot, player in zip(bots, table.players, strict=True)}
        yield SeriesTable(run, table, players, max_games)
