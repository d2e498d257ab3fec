"""Adds up stored batches into a row for each bot. Memory grows with the number of tables, and not with the games."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Literal, NamedTuple

import numpy as np

from sevenup_cli.analysis.ratings import TableSums
from sevenup_cli.referee.timing import Clock
from sevenup_cli.storage.keys import Entries, Entry
from sevenup_cli.storage.plan import Plan
from sevenup_cli.storage.store import Stored
from sevenup_cli.storage.tally import FaultExample, Tally


class Meeting(NamedTuple):
    """How a bot did against one rival: the share of their `games` in which it finished ahead. A tie counts half."""

    score: float
    games: int


class Improvement(NamedTuple):
    """How a version compares with the earlier version `over`. It gained `elo`, with this 95% `margin`."""

    over: int
    verdict: Literal["better", "worse", "too_close", "identical", "too_few_deals"]
    elo: float
    margin: float | None


@dataclass
class StandingsRow:
    """The results of one version of a bot, in one stage or over all of them. A figure that is not known is `None`."""

    name: str
    version: int = 1
    is_current: bool = True
    """False for an old version or a withdrawn bot. Those have no rank."""
    rank: int | None = None
    rank_low: int | None = None
    """The best rank that the games support. `rank_high` is the worst."""
    rank_high: int | None = None
    elo: float | None = None
    elo_low: float | None = None
    elo_high: float | None = None
    expected_score: float | None = None
    """Against the stage's current field. In the overall order it is the weighted mean over the stages without a cut."""
    reached: str | None = None
    """In the overall order, the last stage whose cut the bot made."""
    improvement: Improvement | None = None
    meetings: dict[str, Meeting] = field(default_factory=dict, repr=False)
    """By the name of each rival whose current version it met."""

    deals: int = 0
    games: int = 0
    wins: int = 0
    seat_games: list[int] = field(default_factory=list, repr=False)
    seat_wins: list[int] = field(default_factory=list, repr=False)
    opponents_met: int = field(default=0, repr=False)
    opponents_beaten: float = field(default=0, repr=False)
    """A tie counts half."""
    games_for_points: int = field(default=0, repr=False)
    total_points: int = field(default=0, repr=False)
    fault_kinds: Counter[str] = field(default_factory=Counter, repr=False)
    skipped: int = 0
    """Games that the bot lost unplayed, after too many faults in a row."""
    examples: dict[str, FaultExample] = field(default_factory=dict, repr=False)
    """The first fault of each kind."""
    clock: Clock = field(default_factory=Clock, repr=False)

    @property
    def entry(self) -> Entry:
        return Entry(self.name, self.version)

    @property
    def faults(self) -> int:
        return sum(self.fault_kinds.values())

    @property
    def win_rate(self) -> float:
        return self.wins / max(self.games, 1)

    @property
    def score(self) -> float:
        """The share of its opponents that the bot beat."""
        return self.opponents_beaten / max(self.opponents_met, 1)

    @property
    def points(self) -> float | None:
        """Its mean penalty points in a game, if the rules count any."""
        if not self.games_for_points:
            return None
        return self.total_points / self.games_for_points

    def add_batch(self, tally: Tally, index: int) -> None:
        """Count a batch in which this bot is at `index` among the table's bots."""
        seats = len(tally.seat_games)
        self.deals += tally.deals
        self.games += tally.games
        self.wins += sum(tally.seat_wins[index])
        self.seat_games = _added(self.seat_games, tally.seat_games[index])
        self.seat_wins = _added(self.seat_wins, tally.seat_wins[index])
        self.opponents_met += tally.games * (seats - 1)
        self.opponents_beaten += sum(tally.seat_halves[index]) / 2
        self.clock.add(tally.clocks[index])
        if tally.points is not None:
            self.games_for_points += tally.games
            self.total_points += tally.points[index]
        for kind, number in tally.faults[index].items():
            if kind == "skipped":
                self.skipped += number
                continue
            self.fault_kinds[kind] += number
            if tally.examples and kind in tally.examples[index]:
                self.examples.setdefault(kind, tally.examples[index][kind])

    def add_stage(self, other: "StandingsRow", with_points: bool) -> None:
        """Count the bot's row of one stage toward this overall row."""
        self.deals += other.deals
        self.games += other.games
        self.wins += other.wins
        self.opponents_met += other.opponents_met
        self.opponents_beaten += other.opponents_beaten
        self.clock.add(other.clock)
        self.fault_kinds += other.fault_kinds
        self.skipped += other.skipped
        self.examples = other.examples | self.examples
        if with_points:
            self.games_for_points += other.games_for_points
            self.total_points += other.total_points
        for rival, meeting in other.meetings.items():
            earlier = self.meetings.get(rival, Meeting(0, 0))
            games = earlier.games + meeting.games
            games_ahead = earlier.score * earlier.games + meeting.score * meeting.games
            self.meetings[rival] = Meeting(games_ahead / games, games)


def _added(sums: list[int], more: list[int]) -> list[int]:
    return [one + other for one, other in zip_longest(sums, more, fillvalue=0)]


@dataclass
class StageSums:
    """The sums of one stage's batches. `machine` counts the games that were played under each note on the machine."""

    rows: dict[Entry, StandingsRow] = field(default_factory=dict)
    tables: dict[Entries, TableSums] = field(default_factory=dict)
    endings: Counter[str] = field(default_factory=Counter)
    machine: Counter[str] = field(default_factory=Counter)
    games_left_out: int = 0

    @property
    def games(self) -> int:
        return sum(self.endings.values())

    @property
    def deals(self) -> int:
        return sum(table.deals for table in self.tables.values())

    def add(self, entries: Entries, tally: Tally) -> None:
        self.endings.update(tally.endings)
        for note in tally.machine:
            self.machine[note] += tally.games
        for index, entry in enumerate(entries):
            if entry not in self.rows:
                self.rows[entry] = StandingsRow(entry.name, entry.version)
            self.rows[entry].add_batch(tally, index)

        pairs = len(tally.pair_sums)
        if entries not in self.tables:
            self.tables[entries] = TableSums(0, 0, np.zeros(pairs), np.zeros((pairs, pairs)))
        table = self.tables[entries]
        table.deals += tally.deals
        table.games += tally.games
        # A tally counts in halves of a game.
        table.sums += np.array(tally.pair_sums) / 2
        table.products += np.array(tally.pair_products).reshape(pairs, pairs) / 4


@dataclass
class RunSums:
    """The sums of each stage by its name. `latest_series` covers only the games of the run's latest series."""

    stages: dict[str, StageSums]
    latest_series: StageSums


def add_up(plan: Plan, batches: Iterable[Stored], without: Collection[str]) -> RunSums:
    """Add up the batches, leaving out those in which one of the bots `without` sat."""
    sums = RunSums({stage.name: StageSums() for stage in plan.stages}, StageSums())
    left_out = set(without)
    for table, block, tally in batches:
        stage = sums.stages[table.stage]
        if not left_out.isdisjoint(table.names):
            stage.games_left_out += tally.games
            continue
        stage.add(table.entries, tally)
        if plan.series and block >= plan.series_start:
            sums.latest_series.add(table.entries, tally)
    return sums
