"""The overall order of a run with stages, and who goes through each cut.

The stages without a cut order all the bots, by the weighted mean of their expected scores. Each stage with a cut then
puts its finalists above the rest, in the order of its own result.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from sevenup_cli.analysis.ranking import MIN_DEALS, Contender, Gap, Ranking
from sevenup_cli.analysis.ratings import Floats
from sevenup_cli.analysis.stage_standings import (
    StageStandings,
    StandingsRow,
    add_up,
    stage_standings,
    without_benchmarks,
)
from sevenup_cli.plan.keys import BotVersion
from sevenup_cli.plan.model import Plan, Stage
from sevenup_cli.storage.store import Stored
from sevenup_cli.util.text import some_of


@dataclass
class Order:
    """Ranked rows, the gaps between neighbours, and the leader's gap to each bot that went as far as it did."""

    rows: list[StandingsRow] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    leads: list[Gap] = field(default_factory=list)

    def add_tier(self, tier: Sequence[StandingsRow], rated: Sequence[StandingsRow], whole: Ranking) -> None:
        """Put some bots below those so far.

        The ranking `whole` covers the rows `rated`, which include bots that went further. Bots of the tier that it
        does not cover come last.
        """
        scored, ranking = _narrowed(whole, rated, tier)
        above = sum(row.ranked for row in self.rows)
        contestants, contest = without_benchmarks(scored, ranking)
        for row in tier:
            row.rank = above + len(contestants) + 1 if row.ranked else None
        for index, row in enumerate(contestants):
            row.rank = above + contest.rank(index)
            best, worst = contest.rank_range(index)
            if best is not None and worst is not None:
                row.rank_low = above + best
                row.rank_high = above + worst
        if not self.rows:
            self.leads = contest.leads()
        if self.rows and scored:
            self.gaps += _gap_across_cut(self.rows[-1].name, scored[ranking.order()[0]].name, rated, whole)
        self.gaps += ranking.neighbours()
        names = {row.name for row in scored}
        self.rows += [scored[index] for index in ranking.order()]
        self.rows += [row for row in tier if row.name not in names]


def overall_order(plan: Plan, stages: Sequence[StageStandings], without: Collection[str]) -> Order:
    """Return the order of the current bots after these stages. A stage counts once it has a game."""
    bot_versions = sorted(bot_version for bot_version in plan.current if bot_version.name not in without)
    waiting = total_rows(bot_versions, stages)
    for row in waiting:
        row.ranked = plan.bots[row.name].ranked
    for stage in stages:
        for row in waiting:
            if row.name in (stage.stage.finalists or ()):
                row.reached = stage.name

    begun = [stage for stage in stages if stage.rated]
    scored, by_mean_score = _rank_by_mean_score(waiting, [stage for stage in begun if stage.stage.top is None])
    order = Order()
    for stage in reversed(begun):
        if stage.ranking and stage.stage.finalists is not None:
            tier = [row for row in waiting if row.name in stage.stage.finalists]
            waiting = [row for row in waiting if row.name not in stage.stage.finalists]
            order.add_tier(tier, stage.rated, stage.ranking)
    order.add_tier(waiting, scored, by_mean_score)
    return order


def total_rows(bot_versions: Sequence[BotVersion], stages: Sequence[StageStandings]) -> list[StandingsRow]:
    """Return an unranked row for each bot version, with its games of all these stages added up."""
    totals = {bot_version: StandingsRow(bot_version.name, bot_version.version) for bot_version in bot_versions}
    # Points under different rules are not on one scale.
    rules_with_points = {stage.setup.rules for stage in stages if stage.setup.rules.counts_points}
    for stage in stages:
        for row in stage.history:
            if row.bot_version in totals:
                totals[row.bot_version].add_stage(row, with_points=len(rules_with_points) == 1)
    return list(totals.values())


def _narrowed(
    ranking: Ranking, ranked: Sequence[StandingsRow], tier: Sequence[StandingsRow]
) -> tuple[list[StandingsRow], Ranking]:
    """Return the rows of a tier that a ranking covers, and the ranking among them. `ranked` is whom it covers."""
    position = {row.name: index for index, row in enumerate(ranked)}
    covered = [row for row in tier if row.name in position]
    return covered, ranking.among([position[row.name] for row in covered])


def _gap_across_cut(above: str, below: str, rated: Sequence[StandingsRow], ranking: Ranking) -> list[Gap]:
    """Return the gap between the last finalist and the next bot, if the ranking before the cut covers both."""
    pair = [index for index, row in enumerate(rated) if row.name in (above, below)]
    pair.sort(key=lambda index: rated[index].name != above)
    return [replace(gap, across_cut=True) for gap in ranking.among(pair).neighbours()]


def _rank_by_mean_score(
    rows: Sequence[StandingsRow], stages: Sequence[StageStandings]
) -> tuple[list[StandingsRow], Ranking]:
    """Give each row its weighted mean of expected scores. Returns the rows that have one, and their ranking.

    A bot scores 0 in a stage that it does not support. A stage in which it has yet to play is left out of its mean.
    """
    results = [{row.name: row for row in stage.rows} for stage in stages]
    scored: list[StandingsRow] = []
    contenders: list[Contender] = []
    shares: list[Floats] = []
    for row in rows:
        own = [result.get(row.name) for result in results]
        weights = np.array([stage.stage.weight for stage in stages])
        weights[[one is not None and not one.games for one in own]] = 0
        if not weights.sum():
            continue
        share = weights / weights.sum()
        played = [one for one in own if one is not None and one.games]
        row.expected_score = float(share @ [(one and one.expected_score) or 0.0 for one in own])
        # A bot that supports no stage has no deals, but its score of 0 is certain.
        deals = min((one.deals for one in played), default=MIN_DEALS)
        raw_score = sum(one.score for one in played) / max(len(played), 1)
        scored.append(row)
        contenders.append(Contender(row.name, row.expected_score, deals, raw_score))
        shares.append(share)
    deals_per_table = max((stage.deals_per_table for stage in stages), default=0)
    return scored, Ranking(contenders, _covariance_of_means(scored, shares, stages), "score", deals_per_table)


def _covariance_of_means(
    rows: Sequence[StandingsRow], shares: Sequence[Floats], stages: Sequence[StageStandings]
) -> Floats | None:
    """Return the covariance of the weighted means.

    Stages have deals of their own, so their errors are independent. `shares` holds each row's weights by stage.
    """
    position = {row.name: index for index, row in enumerate(rows)}
    covariance = np.zeros((len(rows), len(rows)))
    for number, stage in enumerate(stages):
        if stage.score_covariance is None:
            return None
        effect = np.zeros((len(rows), len(stage.rated)))
        for column, row in enumerate(stage.rated):
            if row.name in position:
                effect[position[row.name], column] = shares[position[row.name]][number]
        covariance += effect @ stage.score_covariance @ effect.T
    return covariance


class Cut(NamedTuple):
    """The `names` of a stage's finalists, best first.

    `lucky` holds the finalists, and `unlucky` the others, whose range of ranks crosses the line. Each comes with the
    furthest rank across it, or `None` if there were too few deals to tell.
    """

    stage: str
    names: list[str]
    lucky: dict[str, int | None]
    unlucky: dict[str, int | None]

    @property
    def too_close(self) -> bool:
        return bool(self.lucky and self.unlucky)

    @property
    def warning(self) -> str:
        """What to say of a cut that was too close to call."""
        if None in (self.lucky | self.unlucky).values():
            return f"The cut for {self.stage} was made on too few deals to say who is better."
        return (
            f"Luck may have decided the cut for {self.stage}: {some_of(self.lucky)} went through, "
            f"but {some_of(self.unlucky)} may be as good."
        )


def make_cut(plan: Plan, batches: Iterable[Stored], stage_name: str) -> Cut:
    """Return the best `top` bots before this stage, and any that tie with the last of them.

    Disqualified bots and benchmarks are left out.
    """
    sums, _ = add_up(plan, batches, plan.disqualified)
    stage = plan.stage(stage_name)
    earlier = plan.stages[: plan.stages.index(stage)]
    results = [stage_standings(plan, *pair, plan.disqualified, None) for pair in zip(earlier, sums, strict=False)]
    return cut_after(plan, results, stage, plan.disqualified)


def cut_after(plan: Plan, earlier: Sequence[StageStandings], stage: Stage, without: Collection[str]) -> Cut:
    """Return the cut for a stage, from the standings of those before it."""
    rows = [row for row in overall_order(plan, earlier, without).rows if row.ranked]
    top = stage.top or len(rows)
    through = [row for row in rows if row.rank is not None and row.rank <= top]
    seats = len(through)
    lucky = {row.name: row.rank_high for row in through if row.rank_high is None or row.rank_high > seats}
    unlucky = {row.name: row.rank_low for row in rows[seats:] if row.rank_low is None or row.rank_low <= seats}
    return Cut(stage.name, [row.name for row in through], lucky, unlucky)
