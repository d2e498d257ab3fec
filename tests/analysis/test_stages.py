"""The overall order of a run with stages, and its cuts."""

from itertools import pairwise

import numpy as np
import pytest
from support.leagues import names_of, plan_with, round_robin, stage_for

from sevenup_cli.analysis.overall import make_cut
from sevenup_cli.analysis.standings import standings_of
from sevenup_cli.errors import InputError
from sevenup_cli.reports.wording import ranks_text

STEPS = {"a": 400, "b": 200, "c": 0, "d": -200, "e": -400}


def chance(lead):
    return 1 / (1 + 10 ** (-lead / 400))


def league_and_final(finalists="a b c", final_elo=None, **plan_settings):
    """A league in the order a to e, and a final of three."""
    final = stage_for(finalists, "Final", top=3, finalists=finalists.split() or None)
    plan = plan_with(stage_for("a b c d e", "League"), final, **plan_settings)
    batches = round_robin("a b c d e", STEPS, "League")
    if final_elo is not None:
        batches += round_robin(finalists, final_elo, "Final")
    return plan, batches


def test_the_overall_order_is_the_weighted_mean_of_expected_scores():
    plan = plan_with(stage_for("a b c", "One"), stage_for("a b c", "Two", weight=3))
    standings = standings_of(plan, round_robin("a b c", {"a": 300}, "One") + round_robin("a b c", {"c": 200}, "Two"))

    def expected(stage, name):
        elo = {row.name: row.elo for row in standings.stage(stage).rows}
        return np.mean([chance(elo[name] - rival) for other, rival in elo.items() if other != name])

    assert names_of(standings.rows) == "cab"
    for row in standings.rows:
        mean = (expected("One", row.name) + 3 * expected("Two", row.name)) / 4
        assert row.expected_score == pytest.approx(mean, abs=2e-4)
        assert (row.games, row.elo) == (400, None)


def test_the_overall_order_allows_for_whom_a_bot_met():
    """b meets only the strong, and c only the weak."""
    met = {("a", "b"), ("a", "d"), ("c", "d")}
    batches = round_robin("a b c d", {"a": 300, "b": 200, "d": -100}, "One", deals=500)
    rows = standings_of(plan_with(stage_for("a b c d", "One")), [b for b in batches if b.table.names in met]).rows
    assert names_of(rows) == "abcd"
    assert rows[1].score < 0.5 < rows[2].score


def test_a_bot_scores_nothing_in_a_stage_that_it_does_not_support():
    plan = plan_with(stage_for("a b c", "One"), stage_for("b c", "Two"))
    standings = standings_of(plan, round_robin("a b c", {"a": 100}, "One") + round_robin("b c", {}, "Two"))
    assert standings.rows[-1].name == "a"
    assert standings.rows[-1].expected_score == pytest.approx(standings.stage("One").rows[0].expected_score / 2)
    assert standings.notes == ["Scored 0 in Two, for not supporting its game: a."]


def test_a_stage_that_has_not_begun_does_not_count():
    plan = plan_with(stage_for("a b c", "One"), stage_for("b c", "Two"))
    standings = standings_of(plan, round_robin("a b c", {"a": 300}, "One"))
    assert standings.rows[0].expected_score == standings.stage("One").rows[0].expected_score
    assert not standings.is_complete


def test_a_final_orders_its_finalists_above_the_rest():
    standings = standings_of(*league_and_final(final_elo={"c": 600, "b": 300}))
    assert names_of(standings.rows) == "cbade"
    assert [row.reached for row in standings.rows] == ["Final"] * 3 + [None] * 2
    assert [(row.rank, row.rank_low, row.rank_high) for row in standings.rows] == [(n, n, n) for n in range(1, 6)]
    assert [gap.lower for gap in standings.leads] == ["b", "a"]
    assert standings.is_complete and standings.notes == []


def test_several_cuts_in_a_row():
    plan, batches = league_and_final(final_elo={"c": 600, "b": 300})
    plan = plan_with(*plan.stages, stage_for("b c", "Duel", top=2))
    cut = make_cut(plan, batches, "Duel")
    assert cut.names == ["c", "b"]
    plan = plan_with(*plan.stages[:2], stage_for("b c", "Duel", top=2, finalists=cut.names))
    rows = standings_of(plan, batches + round_robin("b c", {"b": 300}, "Duel")).rows
    assert [(row.name, row.reached) for row in rows[:4]] == [("b", "Duel"), ("c", "Duel"), ("a", "Final"), ("d", None)]


def test_a_clear_cut():
    cut = make_cut(*league_and_final(finalists=""), "Final")
    assert (cut.names, cut.too_close) == (["a", "b", "c"], False)


def test_a_cut_that_is_too_close_to_call_says_so():
    batches = round_robin("a b c d", {"a": 400, "d": -400}, "League", seed=1)
    cut = make_cut(plan_with(stage_for("a b c d", "League"), stage_for("", "Final", top=2)), batches, "Final")
    assert cut.too_close and sorted(cut.lucky | cut.unlucky) == ["b", "c"]
    final = stage_for(" ".join(cut.names), "Final", top=2, finalists=cut.names)
    batches += round_robin(" ".join(cut.names), {"a": 400}, "Final")
    standings = standings_of(plan_with(stage_for("a b c d", "League"), final), batches)
    assert standings.notes == [cut.warning]
    assert [ranks_text(row) for row in standings.rows] == ["1", "2-3", "2-3", "4"]
    assert [(row.rank_low, row.rank_high) for row in standings.rows] == [(1, 1), (2, 3), (2, 3), (4, 4)]
    assert [(gap.upper, gap.lower) for gap in standings.gaps] == list(pairwise(names_of(standings.rows)))
    assert [gap.verdict for gap in standings.gaps] == ["separated", "too_close", "separated"]


def test_a_cut_takes_all_that_tie_with_the_last():
    gauntlet = [batch for batch in round_robin("a b c", {"a": 9999}, "League") if "a" in batch.table.names]
    plan = plan_with(stage_for("a b c", "League"), stage_for("", "Final", top=2))
    assert make_cut(plan, gauntlet, "Final").names == ["a", "b", "c"]


def test_a_cut_leaves_out_a_disqualified_bot():
    assert make_cut(*league_and_final(finalists="", disqualified=["b"]), "Final").names == ["a", "c", "d"]


def test_without_a_finalist_is_refused_with_a_way_to_play_again():
    with pytest.raises(InputError) as refusal:
        standings_of(*league_and_final(final_elo={}), without=["b"])
    assert "would change the cut for Final: d would go through" in str(refusal.value)
    assert "sevenup tournament CONFIG --out RUN --disqualify b" in str(refusal.value)


def test_without_a_bot_that_decided_nothing_is_allowed():
    standings = standings_of(*league_and_final(final_elo=STEPS), without=["e"])
    assert names_of(standings.rows) == "abcd"


def test_without_a_bot_that_would_empty_a_final_is_refused():
    plan = plan_with(stage_for("a b c", "League"), stage_for("a b c", "Final", 3, top=3, finalists=list("abc")))
    batches = round_robin("a b c", STEPS, "League") + round_robin("a b c", STEPS, "Final", players=3)
    with pytest.raises(InputError, match="would leave Final with no games"):
        standings_of(plan, batches, without=["c"])


def test_a_mistyped_stage_is_refused():
    with pytest.raises(InputError, match="Did you mean 'Final'"):
        standings_of(*league_and_final()).stage("finals")
    with pytest.raises(InputError, match="has no stages"):
        standings_of(plan_with(stage_for("a b")), []).stage("Final")


@pytest.mark.slow
def test_equal_bots_are_separated_overall_5_times_in_100():
    plan = plan_with(stage_for("a b c", "One"), stage_for("a b c", "Two", 3, weight=0.5))
    pairs_separated = []
    for seed in range(300):
        batches = round_robin("a b c", {}, "One", seed=seed) + round_robin("a b c", {}, "Two", 3, seed=seed + 1000)
        pairs_separated.append(sum(row.rank_low - 1 for row in standings_of(plan, batches).rows) / 3)
    assert 0.03 <= np.mean(pairs_separated) <= 0.07
