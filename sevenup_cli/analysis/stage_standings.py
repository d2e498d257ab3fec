"""The standings of one stage: a row for each version of a bot, all rated in one fit, and the current ones ranked.

Memory grows with the number of tables, and not with the games.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest
from typing import Literal, NamedTuple

import numpy as np

from sevenup_cli.analysis.ranking import Contender, Gap, Ranking
from sevenup_cli.analysis.ratings import Fit, Floats, TableSums, fit_ratings, games_won, linked_to
from sevenup_cli.games.game import Setup
from sevenup_cli.plan.keys import BotVersion, BotVersions
from sevenup_cli.plan.model import Plan, Stage
from sevenup_cli.referee.timing import Clock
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
    ranked: bool = True
    """False for a benchmark, which has no rank either."""
    rank: int | None = None
    """A version that has not played has none."""
    rank_low: int | None = None
    """The best rank that the games support. `rank_high` is the worst. They reach across a cut that was close."""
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
    def bot_version(self) -> BotVersion:
        return BotVersion(self.name, self.version)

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

    def figure(self, name: str) -> object:
        """Return the field or property of this name as it is reported. A version with no games has no score."""
        if not self.games and name in ("score", "win_rate"):
            return None
        return getattr(self, name)

    def add_batch(self, tally: Tally, index: int) -> None:
        """Count a batch in which this bot is at `index` among the table's bots."""
        seats = len(tally.seat_games)
        self.deals += tally.deals
        self.games += tally.games
        self.wins += sum(tally.seat_wins[index])
        self.seat_games = list(map(sum, zip_longest(self.seat_games, tally.seat_games[index], fillvalue=0)))
        self.seat_wins = list(map(sum, zip_longest(self.seat_wins, tally.seat_wins[index], fillvalue=0)))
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


@dataclass
class StageSums:
    """The sums of one stage's batches.

    `machine` counts the games that were played under each note on the machine. `timed_out_under` holds the notes under
    which a bot ran out of time.
    """

    rows: dict[BotVersion, StandingsRow] = field(default_factory=dict)
    tables: dict[BotVersions, TableSums] = field(default_factory=dict)
    endings: Counter[str] = field(default_factory=Counter)
    machine: Counter[str] = field(default_factory=Counter)
    timed_out_under: set[str] = field(default_factory=set)
    games_left_out: int = 0
    last_played: int = 0

    @property
    def games(self) -> int:
        return sum(self.endings.values())

    @property
    def deals(self) -> int:
        return sum(table.deals for table in self.tables.values())

    def add(self, bot_versions: BotVersions, tally: Tally) -> None:
        self.endings.update(tally.endings)
        self.last_played = max(self.last_played, tally.when)
        for note in tally.machine:
            self.machine[note] += tally.games
        if any("timeout" in faults for faults in tally.faults):
            self.timed_out_under.update(tally.machine)
        for index, bot_version in enumerate(bot_versions):
            if bot_version not in self.rows:
                self.rows[bot_version] = StandingsRow(bot_version.name, bot_version.version)
            self.rows[bot_version].add_batch(tally, index)

        pairs = len(tally.pair_sums)
        if bot_versions not in self.tables:
            self.tables[bot_versions] = TableSums(0, 0, np.zeros(pairs), np.zeros((pairs, pairs)))
        table = self.tables[bot_versions]
        table.deals += tally.deals
        table.games += tally.games
        # A tally counts in halves of a game.
        table.sums += np.array(tally.pair_sums) / 2
        table.products += np.array(tally.pair_products).reshape(pairs, pairs) / 4


def add_up(plan: Plan, batches: Iterable[Stored], without: Collection[str]) -> tuple[list[StageSums], StageSums]:
    """Return the sums of each stage, and of the run's latest series.

    Games in which a bot `without` sat are left out.
    """
    left_out = set(without)
    by_key = {stage.key: StageSums() for stage in plan.stages}
    latest_series = StageSums()
    for table, block, tally in batches:
        stage = by_key[table.stage_key]
        if not left_out.isdisjoint(table.names):
            stage.games_left_out += tally.games
            continue
        stage.add(table.bot_versions, tally)
        if plan.series and block >= plan.series.starts[-1]:
            latest_series.add(table.bot_versions, tally)
    return list(by_key.values()), latest_series


@dataclass
class StageStandings:
    """The table of one stage. A run without stages has a single one, whose name is empty.

    - `rows` holds the stage's current field, best first. Bots that have not played yet come last.
    - `former` holds the old versions and the withdrawn bots that played, by name and version.
    - `gaps` compares each rated bot of `rows` with the next, and `leads` compares the winner with each ranked rival.
    - `anchor` is the bot version whose rating is 0. If it is `None`, the ratings of `rows` average 0.
    - `unlinked` names the bots that no chain of games links to the main part of the field.
    - `ranking` and `score_covariance`, which is that of the expected scores, cover the `rated` bots in their order.
    """

    plan: Plan = field(repr=False)
    stage: Stage
    sums: StageSums = field(repr=False)
    rows: list[StandingsRow]
    former: list[StandingsRow]
    gaps: list[Gap] = field(default_factory=list)
    leads: list[Gap] = field(default_factory=list)
    anchor: BotVersion | None = None
    unlinked: list[str] = field(default_factory=list)
    ranking: Ranking | None = field(default=None, repr=False)
    score_covariance: Floats | None = field(default=None, repr=False)

    @property
    def name(self) -> str:
        return self.stage.name

    @property
    def setup(self) -> Setup:
        return self.stage.setup

    @property
    def games(self) -> int:
        return self.sums.games

    @property
    def deals(self) -> int:
        return self.sums.deals

    @property
    def deals_per_table(self) -> float:
        return self.deals / max(self.plan.tables_in(self.stage), len(self.sums.tables), 1)

    @property
    def endings(self) -> dict[str, int]:
        return dict(self.sums.endings.most_common())

    @property
    def unwon(self) -> int:
        """The number of games that nobody won."""
        return self.games - sum(row.wins for row in self.history)

    @property
    def games_to_play(self) -> int:
        return max(0, self.plan.games_in(self.stage) - self.games - self.sums.games_left_out)

    @property
    def rated(self) -> list[StandingsRow]:
        """Those of `rows` that have played."""
        return [row for row in self.rows if row.elo is not None]

    @property
    def history(self) -> list[StandingsRow]:
        return with_former_versions(self.rows, self.former)


def with_former_versions(rows: Sequence[StandingsRow], former: Sequence[StandingsRow]) -> list[StandingsRow]:
    """List every version: the current ones in order, each followed by its older ones, and then withdrawn bots."""
    position = {row.name: index for index, row in enumerate(rows)}
    return sorted([*rows, *former], key=lambda row: (position.get(row.name, len(rows)), row.name, -row.version))


def stage_standings(
    plan: Plan, stage: Stage, sums: StageSums, without: Collection[str], anchor: str | None
) -> StageStandings:
    """Rate and rank a stage. This fills in the rows that `sums` holds."""
    field_now = sorted(bot_version for bot_version in stage.field if bot_version.name not in without)
    rows = [
        sums.rows.get(bot_version) or StandingsRow(bot_version.name, bot_version.version) for bot_version in field_now
    ]
    former = [sums.rows[bot_version] for bot_version in sorted(sums.rows.keys() - set(field_now))]
    for row in former:
        row.is_current = False
    for row in rows:
        row.ranked = plan.bots[row.name].ranked
    standings = StageStandings(plan, stage, sums, rows, former)

    played = [row for row in rows if row.games]
    unplayed = [row for row in rows if not row.games]
    if played:
        groups = _linked_groups(sums, played)
        comparable = sorted((row for group in groups for row in group), key=lambda row: row.bot_version)
        largest = max(groups, key=len)
        standings.unlinked = [row.name for row in played if not any(row is other for other in largest)]
        fit = _fit(sums, comparable)
        position = {row.bot_version: index for index, row in enumerate(comparable)}
        current = [position[row.bot_version] for row in played]
        standings.anchor = max((bot_version for bot_version in position if bot_version.name == anchor), default=None)
        anchor_index = position[standings.anchor] if standings.anchor else None
        fit = fit.relative_to(current if anchor_index is None else [anchor_index])
        _rate_versions(comparable, _ranking(standings, comparable, fit), anchor_index)
        standings.rows = _rank(standings, played, fit.among(current)) + unplayed
    return standings


def _linked_groups(sums: StageSums, played: Sequence[StandingsRow]) -> list[list[StandingsRow]]:
    """Note who met whom, and return the groups of versions that chains of games link. Usually there is one.

    A group with no current bot is left out, since it says nothing of those that are ranked.
    """
    bot_versions = sorted(sums.rows)
    position = {bot_version: index for index, bot_version in enumerate(bot_versions)}
    seated = [[position[bot_version] for bot_version in table] for table in sums.tables]
    won = games_won(len(bot_versions), seated, list(sums.tables.values()))
    met = won + won.T
    for index, bot_version in enumerate(bot_versions):
        for other in np.flatnonzero(met[index]):
            rival = sums.rows[bot_versions[other]]
            if rival.is_current:
                games = float(met[index, other])
                sums.rows[bot_version].meetings[rival.name] = Meeting(float(won[index, other]) / games, round(games))

    linked = np.zeros(len(bot_versions), dtype=bool)
    groups = []
    for row in played:
        if not linked[position[row.bot_version]]:
            group = linked_to(position[row.bot_version], won)
            linked |= group
            groups.append([sums.rows[bot_versions[index]] for index in np.flatnonzero(group)])
    return groups


def _fit(sums: StageSums, rows: Sequence[StandingsRow]) -> Fit:
    position = {row.bot_version: index for index, row in enumerate(rows)}
    # Sorted, so that the order of the batches cannot change the last digit of a sum.
    tables = sorted(table for table in sums.tables if table[0] in position)
    seated = [[position[bot_version] for bot_version in table] for table in tables]
    return fit_ratings(len(rows), seated, [sums.tables[table] for table in tables])


def _ranking(standings: StageStandings, rows: Sequence[StandingsRow], fit: Fit) -> Ranking:
    contenders = [Contender(row.name, float(elo), row.deals, row.score) for row, elo in zip(rows, fit.elo, strict=True)]
    return Ranking(contenders, fit.covariance, "elo", standings.deals_per_table)


def _rate_versions(rows: Sequence[StandingsRow], ranking: Ranking, anchor: int | None) -> None:
    """Give each version its rating, and compare it with the one before. `rows` is sorted by name and version."""
    for index, row in enumerate(rows):
        row.elo = ranking.value(index)
        row.elo_low, row.elo_high = ranking.interval(index, anchor)
    for old, new in pairwise(range(len(rows))):
        if rows[old].name != rows[new].name:
            continue
        has_risen = ranking.value(new) >= ranking.value(old)
        gap = ranking.gap(new, old) if has_risen else ranking.gap(old, new)
        gain = gap.size if has_risen else -gap.size
        if gap.verdict == "separated":
            rows[new].improvement = Improvement(rows[old].version, "better" if has_risen else "worse", gain, gap.margin)
        else:
            rows[new].improvement = Improvement(rows[old].version, gap.verdict, gain, gap.margin)


def _rank(standings: StageStandings, played: Sequence[StandingsRow], fit: Fit) -> list[StandingsRow]:
    """Rank the current versions that have played, and return them in order. `fit` is about just those."""
    order = _ranking(standings, played, fit).order()
    played = [played[index] for index in order]
    fit = fit.among(order)
    ranking = _ranking(standings, played, fit)
    scores, standings.score_covariance = fit.expected_scores()
    for index, row in enumerate(played):
        row.expected_score = float(scores[index])
    standings.ranking = ranking
    standings.gaps = ranking.neighbours()

    contestants, contest = without_benchmarks(played, ranking)
    for index, row in enumerate(contestants):
        row.rank = contest.rank(index)
        row.rank_low, row.rank_high = contest.rank_range(index)
    standings.leads = contest.pooled([_original(standings.plan, row.name) for row in contestants]).leads()
    return list(played)


def without_benchmarks(rows: Sequence[StandingsRow], ranking: Ranking) -> tuple[list[StandingsRow], Ranking]:
    """Return the rows that are ranked, and the ranking among them. `ranking` covers `rows`, in their order."""
    indices = [index for index, row in enumerate(rows) if row.ranked]
    return [rows[index] for index in indices], ranking.among(indices)


def _original(plan: Plan, name: str) -> str:
    """Return `tactician` for `tactician-3`, if they are the very same bot."""
    stem, _, number = name.rpartition("-")
    is_copy = number.isdigit() and stem in plan.bots and plan.bots[stem].versions[-1:] == plan.bots[name].versions[-1:]
    return stem if is_copy else name
