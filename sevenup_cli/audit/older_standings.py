"""The standings as a publication with a proof of format 1 or 2 states them, so that it is judged by its own format."""

from collections.abc import Sequence
from dataclasses import replace

from sevenup_cli.analysis.overall import overall_order
from sevenup_cli.analysis.stage_standings import StandingsRow
from sevenup_cli.analysis.standings import Standings


class _OlderRow(StandingsRow):
    """A row that reports a score of 0 for a version with no games."""

    def figure(self, name: str) -> object:
        return getattr(self, name)


def as_published_before_1_3(standings: Standings) -> Standings:
    """Return the standings as those formats have them.

    No range of ranks and no comparison of neighbours reaches across a cut. A version with no games is ranked last.
    """
    stages = [replace(stage, rows=_older_rows(stage.rows)) for stage in standings.stages]
    if not standings.plan.has_stages:
        return replace(standings, stages=stages, rows=stages[0].rows)
    order = overall_order(standings.plan, standings.stages, standings.without)
    gaps = [gap for gap in order.gaps if not gap.across_cut]
    return replace(standings, stages=stages, rows=_older_rows(order.rows), gaps=gaps)


def _older_rows(rows: Sequence[StandingsRow]) -> list[StandingsRow]:
    last_place = 1 + sum(row.rank is not None for row in rows)
    return [replace(_OlderRow(**vars(row)), rank=row.rank or last_place) for row in rows]
