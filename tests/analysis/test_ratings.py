"""The ratings and their intervals, checked on simulated games."""

from itertools import permutations

import numpy as np
import pytest
from support.runs import plan_for, simulated_run, simulated_tally

from sevenup_cli.analysis.ratings import ELO, PRECISION
from sevenup_cli.analysis.sprt import Sprt
from sevenup_cli.analysis.standings import standings_of
from sevenup_cli.reports.wording import verdict

TOURNAMENTS = 200


def standings(seed, plan, **how):
    return standings_of(plan, simulated_run(np.random.default_rng(seed), plan, **how)[0])


def test_ratings_agree_with_an_independent_fit():
    import choix  # It takes a second, which each of pytest's workers would otherwise spend.

    plan = plan_for("abcdef", players=3, deals=5, max_tables=9)
    batches, games = simulated_run(np.random.default_rng(1), plan, {"a": 2, "b": 1, "f": -1}, forfeiter="e")
    # choix knows no ties, so a win is entered twice and a tie once each way, and the prior is doubled to match.
    outcomes = [
        ("abcdef".index(game.seats[one]), "abcdef".index(game.seats[other]))
        for game in games
        for one, other in permutations(range(3), 2)
        for _ in range((game.places[one] < game.places[other]) + (game.places[one] <= game.places[other]))
    ]
    expected = ELO * choix.opt_pairwise(6, outcomes, alpha=PRECISION, tol=1e-9)
    ours = {row.name: row.elo for row in standings_of(plan, batches).rows}
    assert [ours[name] for name in "abcdef"] == pytest.approx(expected, abs=0.1)
    assert sum(ours.values()) == pytest.approx(0, abs=0.3)


@pytest.mark.slow
@pytest.mark.parametrize(("bots", "seats"), [(4, 2), (5, 4)])
def test_intervals_cover_the_truth_95_times_in_100(bots, seats):
    plan = plan_for("abcde"[:bots], players=seats, deals=40)
    rows = [row for seed in range(TOURNAMENTS) for row in standings(seed, plan).rows]
    assert 0.93 <= np.mean([row.elo_low <= 0 <= row.elo_high for row in rows]) <= 0.97


@pytest.mark.slow
def test_a_bot_that_always_forfeits_does_not_separate_equal_bots():
    """Though the sample of tables lets some meet it more often than others, and so score more."""
    plan = plan_for("abcdex", players=3, deals=100, max_tables=7)
    results = [standings(seed, plan, forfeiter="x") for seed in range(100)]
    assert np.mean([gap.verdict == "separated" for table in results for gap in table.gaps[:-1]]) < 0.03
    for name in "abcde":
        leads = [
            row.elo - np.mean([one.elo for one in table.rows[:5]])
            for table in results
            for row in table.rows
            if row.name == name
        ]
        assert abs(np.mean(leads)) < 3
    assert all(table.rows[-1].name == "x" and table.gaps[-1].verdict == "separated" for table in results)


def test_winning_or_losing_everything_gives_a_finite_rating_and_no_interval():
    table = standings(1, plan_for("abc", players=2, deals=500), skill={"a": 100}, forfeiter="c")
    best, middle, worst = table.rows
    assert (best.score, worst.score) == (1, 0)
    assert 400 < best.elo < 3000 and -3000 < worst.elo < -400
    assert best.elo_low is None and worst.elo_high is None and middle.elo_low is not None


def test_two_bots_that_lose_everything_are_not_separated():
    table = standings(1, plan_for("abc", players=2, deals=50, schedule="gauntlet"), skill={"a": 100})
    assert [row.rank for row in table.rows] == [1, 2, 2]
    assert table.gaps[1].verdict != "separated"


def test_a_range_of_ranks_spans_the_bots_that_cannot_be_told_apart():
    table = standings(2, plan_for("abcd", players=2, deals=200), skill={"a": 3, "d": -3})
    assert [(row.rank_low, row.rank_high) for row in table.rows] == [(1, 1), (2, 3), (2, 3), (4, 4)]


def test_few_deals_give_no_interval_and_no_verdict():
    table = standings(1, plan_for("ab", deals=3), skill={"a": 100})
    assert [row.elo_low for row in table.rows] == [None, None]
    assert verdict(table.leads, True).startswith("Too few deals")


def test_a_partial_run_that_does_not_link_the_bots_claims_nothing():
    plan = plan_for("abcde", players=2, deals=50)
    batches, _ = simulated_run(np.random.default_rng(1), plan)
    table = standings_of(plan, [batch for batch in batches if batch.table.names in (("a", "b"), ("c", "d"))])
    assert {gap.verdict for gap in table.gaps} == {"too_few_deals"}
    assert (table.rows[-1].name, table.rows[-1].elo, table.rows[-1].rank) == ("e", None, None)


@pytest.mark.slow
def test_the_promised_deals_settle_a_gap_of_that_size():
    skill = {"a": 0.25}
    true_gap = standings(0, plan_for("ab", deals=40_000, batch_deals=10_000), skill=skill).gaps[0].size
    early = [standings(seed, plan_for("ab", deals=100), skill=skill).gaps[0] for seed in range(60)]
    typical = min(early, key=lambda gap: abs(gap.size - true_gap))
    assert typical.verdict == "too_close"
    longer = plan_for("ab", deals=100 + typical.more_deals, batch_deals=10_000)
    settled = [standings(seed, longer, skill=skill).gaps[0].verdict == "separated" for seed in range(100)]
    assert 0.65 <= np.mean(settled) <= 0.93


@pytest.mark.slow
@pytest.mark.parametrize("seats", [2, 4])
def test_compare_keeps_its_error_rates(seats):
    rng = np.random.default_rng(seats)
    names = tuple("abcd"[:seats])

    def share_of(wrong_verdict, skill, margin):
        """How often the test errs, drawing on one large stock of batches. Without a margin, it takes the true lead."""
        stock = [simulated_tally(rng, names, 50, {"b": skill})[0] for _ in range(1000)]
        whole = Sprt(1)
        for tally in stock:
            whole.add(tally, [1], [0])
        margin = margin or whole.elo()[0]
        verdicts = []
        for _ in range(2000):
            test = Sprt(margin)
            while not test.deals or test.verdict == "undecided":
                test.add(stock[rng.integers(len(stock))], [1], [0])
            verdicts.append(test.verdict)
        return margin, verdicts.count(wrong_verdict) / len(verdicts)

    margin, missed = share_of("not_stronger", 0.4, None)
    _, false_alarms = share_of("stronger", 0.0, margin)
    assert 0.01 < missed <= 0.055
    assert 0.01 < false_alarms <= 0.055
