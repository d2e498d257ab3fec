"""Finds a bot that plays much worse whenever one particular rival is at its table.

docs/contributing/statistics.md describes the method. A finding is a measurement, and says nothing about its cause.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from sevenup_cli.analysis.ranking import MIN_DEALS
from sevenup_cli.analysis.ratings import ELO, Floats
from sevenup_cli.analysis.stage_standings import StageStandings
from sevenup_cli.plan.keys import BotVersion

_FALSE_ALARMS = 0.002
"""The chance that luck alone gives any finding in a run."""
_ORDINARY_DROP = 0.05
"""A bot's score may differ by this much from table to table because of its rivals' styles of play."""


class Drop(NamedTuple):
    """A bot's score in its games with the `rivals` at its table, and in its other games of that stage.

    There are several rivals only if the bot met them at the very same tables.
    """

    bot: BotVersion
    rivals: list[str]
    stage: str
    score_with: float
    games_with: int
    score_without: float
    games_without: int


class _AtTable(NamedTuple):
    """One bot's results at one table. `variance` is that of its score in one deal.

    `may_be_skipped` says that the bot was skipped somewhere for its faults, which can lose it a whole table at once.
    """

    rivals: list[str]
    deals: int
    games: int
    score: float
    expected_score: float
    variance: float
    may_be_skipped: bool


def drops_in(stages: Sequence[StageStandings]) -> list[Drop]:
    """Return, for each bot version and stage, the clearest drop that luck and its rivals' strength do not explain."""
    results = [(stage.name, bot, tables) for stage in stages for bot, tables in sorted(_results(stage).items())]
    comparisons = sum(len({rival for table in tables for rival in table.rivals}) for *_, tables in results)
    if not comparisons:
        return []
    critical = NormalDist().inv_cdf(1 - _FALSE_ALARMS / comparisons)
    return [drop for stage, bot, tables in results for drop in _clearest_drop(stage, bot, tables, critical)]


def _results(stage: StageStandings) -> dict[BotVersion, list[_AtTable]]:
    """Return the results of each rated bot version at each of its tables."""
    elo = {row.bot_version: row.elo for row in stage.history if row.elo is not None}
    seats = stage.stage.players
    first, second = np.triu_indices(seats, 1)
    # A row for each bot of a table and a column for each pair: 1 where it is the pair's first, -1 where its second.
    signs = np.eye(seats)[:, first] - np.eye(seats)[:, second]
    results = defaultdict(list)
    for bots, sums in stage.sums.tables.items():
        if not all(bot in elo for bot in bots):
            continue
        meetings_in_a_deal = (seats - 1) * sums.games / sums.deals
        means = signs @ sums.sums / sums.deals
        variances = (np.diag(signs @ sums.products @ signs.T) / sums.deals - means**2) / meetings_in_a_deal**2
        scores = means / meetings_in_a_deal + np.arange(seats) / (seats - 1)
        strengths = np.array([elo[bot] for bot in bots]) / ELO
        chances = 1 / (1 + np.exp(strengths[None, :] - strengths[:, None]))
        expected = (chances.sum(axis=1) - 0.5) / (seats - 1)  # Less its chance against itself.
        for index, bot in enumerate(bots):
            rivals = [other.name for other in bots if other != bot]
            figures = scores[index], expected[index], max(variances[index], 0)
            results[bot].append(_AtTable(rivals, sums.deals, sums.games, *figures, stage.sums.rows[bot].skipped > 0))
    return results


def _clearest_drop(stage: str, bot: BotVersion, tables: Sequence[_AtTable], critical: float) -> Iterator[Drop]:
    """Yield the bot's clearest drop, if it exceeds an ordinary one by `critical` standard errors."""
    deals = np.array([table.deals for table in tables], dtype=float)
    games = np.array([table.games for table in tables])
    scores = np.array([table.score for table in tables])
    residuals = scores - [table.expected_score for table in tables]
    variances = np.array([table.variance for table in tables])
    variances = np.maximum(variances, np.average(variances, weights=deals))  # A few deals may be alike by luck.
    shared: defaultdict[str, list[int]] = defaultdict(list)
    for index, table in enumerate(tables):
        for rival in table.rivals:
            shared[rival].append(index)

    findings = []
    for rival, indices in sorted(shared.items()):
        met = np.zeros(len(tables), dtype=bool)
        met[indices] = True
        apart = ~met
        if len(indices) == 1 and tables[indices[0]].may_be_skipped:
            continue
        if min(deals[met].sum(), deals[apart].sum()) < MIN_DEALS:
            continue
        shares = np.where(met, -deals / deals[met].sum(), deals / deals[apart].sum())
        excess = shares @ residuals - _ORDINARY_DROP
        if excess <= 0:
            continue
        between_tables = max(
            _variance_between_tables(residuals[side], (variances / deals)[side]) for side in (met, apart)
        )
        error = np.sqrt(shares**2 @ (variances / deals + between_tables))
        if excess > critical * error:
            with_it = float(np.average(scores[met], weights=games[met])), int(games[met].sum())
            without_it = float(np.average(scores[apart], weights=games[apart])), int(games[apart].sum())
            rivals = sorted(other for other in shared if shared[other] == shared[rival])
            findings.append((excess - critical * error, Drop(bot, rivals, stage, *with_it, *without_it)))
    if findings:
        yield max(findings)[1]


def _variance_between_tables(residuals: Floats, sampling_variances: Floats) -> float:
    """Return how much more a bot's results differ from table to table than the luck of the deals explains."""
    if len(residuals) < 2:
        return 0
    return max(0, float(residuals.var(ddof=1) - sampling_variances.mean()))
