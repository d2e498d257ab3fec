"""Predicts how wide the intervals of a stage's ratings will be, before any of its games is played.

docs/contributing/statistics.md describes the method.
"""

import math
import statistics
from functools import cache
from typing import NamedTuple

from sevenup_cli.analysis.ratings import ELO, NORMAL_95
from sevenup_cli.games.deals import Deal, root_key
from sevenup_cli.games.game import Setup, score_of
from sevenup_cli.plan.model import Plan, Stage
from sevenup_cli.referee.players import RandomPlayer
from sevenup_cli.referee.referee import referee_rotation

USUAL_MARGIN = 10
"""In Elo. Four bots get about this from the default number of deals."""
_TRIAL_GAMES = 600
_ELO_PER_SCORE = 4 * ELO
"""The slope of a rating near a score of one half."""


class Precision(NamedTuple):
    """The 95% `margin` of a typical rating in Elo, and the deals for each table that would give `USUAL_MARGIN`."""

    margin: float
    usual_deals: int


def expected_precision(plan: Plan, stage: Stage) -> Precision | None:
    """Return the precision of a stage once it is finished, or `None` if it has no table to play."""
    tables = plan.tables_in(stage)
    if not tables:
        return None
    bots = len(stage.field) if stage.rosters else min(len(plan.current), stage.top or len(plan.current))
    fixed = stage.schedule.fixed_seats
    tables_each = tables * (stage.players - fixed) / (bots - fixed)
    # A score measures the gap to the rivals. A rating is the gap to the average of all bots, or else to the anchor.
    share_of_gap = math.sqrt(2 * (bots - 1) / bots) if plan.anchor else (bots - 1) / bots
    at_one_deal = NORMAL_95 * _ELO_PER_SCORE * share_of_gap * _luck_of_a_deal(stage.setup) / math.sqrt(tables_each)
    return Precision(at_one_deal / math.sqrt(stage.deals), max(1, math.ceil((at_one_deal / USUAL_MARGIN) ** 2)))


@cache
def _luck_of_a_deal(setup: Setup) -> float:
    """Return the standard deviation of a bot's score over the rotations of one deal, in a trial of random play."""
    players = [RandomPlayer() for _ in range(setup.players)]
    names = list(map(str, range(setup.players)))
    scores = []
    for number in range(_TRIAL_GAMES // setup.players):
        deal = Deal(setup, root_key(f"trial {number}"))
        games = [referee_rotation(deal, rotation, players, names) for rotation in range(setup.players)]
        scores += [statistics.fmean(score_of(game.places, game.seats.index(name)) for game in games) for name in names]
    return statistics.pstdev(scores)
