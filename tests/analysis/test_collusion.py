"""The check for a bot that helps a rival finds one, and leaves honest bots alone."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import settings
from support.leagues import plan_with, stage_for

from sevenup_cli.analysis.collusion import drops_in
from sevenup_cli.analysis.ratings import TableSums
from sevenup_cli.analysis.stage_standings import StageSums, StandingsRow, stage_standings
from sevenup_cli.plan.keys import BotVersion

LEAGUES = min(settings().max_examples // 3, 1000)
HANDICAP = 1.9
"""With this much less strength, a bot among equals wins about 6% of its games, where it would win 25%."""


def simulated_table(rng, strengths, deals):
    """Return its sums. The cards favour the same seat in every rotation of a deal, as real ones do."""
    seats = len(strengths)
    cards = rng.normal(size=(deals, seats))
    luck = np.stack([np.roll(cards, turn, axis=1) for turn in range(seats)], axis=1)
    merit = strengths + luck + rng.gumbel(size=luck.shape)
    first, second = np.triu_indices(seats, 1)
    ahead = (merit[:, :, first] > merit[:, :, second]).sum(axis=1).astype(float)
    return TableSums(deals, deals * seats, ahead.sum(axis=0), ahead.T @ ahead)


def findings(seed, bots, deals, spread, seats=4, handicap=0, flaky=0):
    """Simulate a league of up to 500 tables. Bot 1 is handicapped beside bot 0. Any bot may lose a whole table."""
    rng = np.random.default_rng(seed)
    field = [BotVersion(f"bot-{number:03}", 1) for number in range(bots)]
    skill = rng.normal(size=bots) * spread
    if bots <= 12:
        tables = list(combinations(range(bots), seats))
    else:
        tables = sorted({tuple(sorted(rng.choice(bots, seats, replace=False))) for _ in range(500)})
    sums = StageSums(rows={bot: StandingsRow(bot.name) for bot in field})
    for table in tables:
        is_skipped = rng.random(seats) < flaky
        strengths = skill[list(table)] - 50 * is_skipped
        if table[:2] == (0, 1):
            strengths[1] -= handicap
        sums.tables[tuple(field[index] for index in table)] = simulated_table(rng, strengths, deals)
        for index, skipped in zip(table, is_skipped, strict=True):
            sums.rows[field[index]].skipped += skipped * deals * seats
            sums.rows[field[index]].deals += deals
            sums.rows[field[index]].games += deals * seats
    plan = plan_with(stage_for(field, players=seats, deals=deals))
    drops = drops_in([stage_standings(plan, plan.stages[0], sums, (), None)])
    return [(drop.bot.name, drop.rivals) for drop in drops]


def test_a_helper_is_found_among_8_bots_in_28_000_games():
    found = [findings(seed, 8, 100, 0.3, handicap=HANDICAP) == [("bot-001", ["bot-000"])] for seed in range(LEAGUES)]
    assert np.mean(found) >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bots", "deals", "spread", "seats"),
    [(8, 100, 1, 4), (8, 10, 2, 4), (5, 2000, 2, 4), (12, 200, 1.5, 2), (24, 20, 1, 3), (100, 20, 1, 4)],
)
def test_honest_leagues_get_no_remark(bots, deals, spread, seats):
    assert np.mean([bool(findings(seed, bots, deals, spread, seats)) for seed in range(LEAGUES)]) <= 0.01


@pytest.mark.slow
@pytest.mark.parametrize(("bots", "flaky"), [(8, 0.02), (60, 0.002)])
def test_a_table_that_was_lost_to_faults_gets_no_remark(bots, flaky):
    assert np.mean([bool(findings(seed, bots, 20, 1, flaky=flaky)) for seed in range(LEAGUES)]) <= 0.01


def test_a_single_table_has_nothing_to_compare():
    assert findings(0, 4, 100, 0, handicap=HANDICAP) == []
