"""The standings of one stage. Every version that played is rated in one fit, and the current ones are ranked."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from sevenup_cli.analysis.ranking import Contender, Gap, Ranking
from sevenup_cli.analysis.ratings import Fit, Floats, fit_ratings, games_won, linked_to
from sevenup_cli.analysis.rows import Improvement, Meeting, StageSums, StandingsRow
from sevenup_cli.games.game import Setup
from sevenup_cli.storage.keys import Entry
from sevenup_cli.storage.plan import Stage


@dataclass
class StageStandings:
    """The table of one stage. A run without stages has a single one, whose name is empty.

    - `rows` holds the stage's current field, best first. Bots that have not played yet come last.
    - `former` holds the old versions and the withdrawn bots that played, by name and version.
    - `gaps` compares each rated bot of `rows` with the next, and `leads` compares the first with each of the others.
    - `anchor` is the entry whose rating is 0. If it is `None`, the ratings of `rows` average 0.
    - `unlinked` names the bots that no chain of games links to the main part of the field.
    - `ranking` and `score_covariance`, which is that of the expected scores, cover the `rated` bots in their order.
    """

    stage: Stage
    sums: StageSums = field(repr=False)
    rows: list[StandingsRow]
    former: list[StandingsRow]
    gaps: list[Gap] = field(default_factory=list)
    leads: list[Gap] = field(default_factory=list)
    anchor: Entry | None = None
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
        return self.deals / max(self.stage.tables, len(self.sums.tables), 1)

    @property
    def endings(self) -> dict[str, int]:
        return dict(self.sums.endings.most_common())

    @property
    def unwon(self) -> int:
        """The number of games that nobody won."""
        return self.games - sum(row.wins for row in self.history)

    @property
    def games_to_play(self) -> int:
        return max(0, self.stage.games - self.games - self.sums.games_left_out)

    @property
    def rated(self) -> list[StandingsRow]:
        """Those of `rows` that have played."""
        return [row for row in self.rows if row.elo is not None]

    @property
    def history(self) -> list[StandingsRow]:
        return with_former_versions(self.rows, self.former)


def with_former_versions(rows: Sequence[StandingsRow], former: Sequence[StandingsRow]) -> list[StandingsRow]:
    """Every version: the current ones in their order, each followed by its older ones, and then withdrawn bots."""
    position = {row.name: index for index, row in enumerate(rows)}
    return sorted([*rows, *former], key=lambda row: (position.get(row.name, len(rows)), row.name, -row.version))


def stage_standings(stage: Stage, sums: StageSums, without: Collection[str], anchor: str | None) -> StageStandings:
    """Rate and rank a stage. This fills in the rows that `sums` holds."""
    field_now = sorted(entry for entry in stage.field if entry.name not in without)
    rows = [sums.rows.get(entry) or StandingsRow(entry.name, entry.version) for entry in field_now]
    former = [sums.rows[entry] for entry in sorted(sums.rows.keys() - set(field_now))]
    for row in former:
        row.is_current = False
    standings = StageStandings(stage, sums, rows, former)

    played = [row for row in rows if row.games]
    if played:
        groups = _linked_groups(sums, played)
        comparable = sorted((row for group in groups for row in group), key=lambda row: row.entry)
        largest = max(groups, key=len)
        standings.unlinked = [row.name for row in played if not any(row is other for other in largest)]
        fit = _fit(sums, comparable)
        position = {row.entry: index for index, row in enumerate(comparable)}
        current = [position[row.entry] for row in played]
        standings.anchor = max((entry for entry in position if entry.name == anchor), default=None)
        anchor_index = position[standings.anchor] if standings.anchor else None
        fit = fit.relative_to(current if anchor_index is None else [anchor_index])
        _rate_versions(comparable, _ranking(standings, comparable, fit), anchor_index)
        _rank(standings, played, fit.among(current))
    for row in rows:
        if not row.games:
            row.rank = len(played) + 1
    rows.sort(key=lambda row: row.rank or 0)
    return standings


def _linked_groups(sums: StageSums, played: Sequence[StandingsRow]) -> list[list[StandingsRow]]:
    """Note who met whom, and return the groups of versions that chains of games link. Usually there is one.

    A group with no current bot is left out, since it says nothing of those that are ranked.
    """
    entries = sorted(sums.rows)
    position = {entry: index for index, entry in enumerate(entries)}
    seated = [[position[entry] for entry in table] for table in sums.tables]
    won = games_won(len(entries), seated, list(sums.tables.values()))
    met = won + won.T
    for index, entry in enumerate(entries):
        for other in np.flatnonzero(met[index]):
            rival = sums.rows[entries[other]]
            if rival.is_current:
                games = float(met[index, other])
                sums.rows[entry].meetings[rival.name] = Meeting(float(won[index, other]) / games, round(games))

    linked = np.zeros(len(entries), dtype=bool)
    groups = []
    for row in played:
        if not linked[position[row.entry]]:
            group = linked_to(position[row.entry], won)
            linked |= group
            groups.append([sums.rows[entries[index]] for index in np.flatnonzero(group)])
    return groups


def _fit(sums: StageSums, rows: Sequence[StandingsRow]) -> Fit:
    position = {row.entry: index for index, row in enumerate(rows)}
    # Sorted, so that the order of the batches cannot change the last digit of a sum.
    tables = sorted(table for table in sums.tables if table[0] in position)
    seated = [[position[entry] for entry in table] for table in tables]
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


def _rank(standings: StageStandings, played: Sequence[StandingsRow], fit: Fit) -> None:
    """Rank the current versions that have played. `fit` is about just those."""
    order = _ranking(standings, played, fit).order()
    played = [played[index] for index in order]
    fit = fit.among(order)
    ranking = _ranking(standings, played, fit)
    scores, standings.score_covariance = fit.expected_scores()
    for index, row in enumerate(played):
        row.rank = ranking.rank(index)
        row.rank_low, row.rank_high = ranking.rank_range(index)
        row.expected_score = float(scores[index])
    standings.ranking = ranking
    standings.gaps = ranking.neighbours()
    standings.leads = ranking.leads()
