"""Ratings with versions, withdrawn bots, an anchor, and bots that are left out."""

import random

import numpy as np
import pytest
from support.leagues import names_of, plan_with, round_robin, simulated_batch, stage_for
from support.runs import plan_for, updated_plan

from sevenup_cli.analysis.standings import standings_of
from sevenup_cli.errors import InputError
from sevenup_cli.plan.keys import BotVersion
from sevenup_cli.plan.schedule import batch_keys
from sevenup_cli.reports.data import as_json

TRUTH = {"a": 100, "b": -200, "b2": 200, "c": 0, "d": -100}


def two_weeks(deals=400):
    """In the second week b is resubmitted, and d withdraws."""
    first = round_robin("a b c d", TRUTH, deals=deals)
    second = [batch for batch in round_robin("a b2 c", TRUTH, deals=deals, seed=1) if "b" in batch.table.names]
    return plan_with(stage_for("a b2 c", deals=deals), withdrawn="d"), first + second


def test_only_current_versions_are_ranked_and_they_average_zero():
    standings = standings_of(*two_weeks())
    assert [(row.rank, *row.bot_version) for row in standings.rows] == [(1, "b", 2), (2, "a", 1), (3, "c", 1)]
    assert [row.elo for row in standings.rows] == pytest.approx([100, 0, -100], abs=20)
    assert sum(row.elo for row in standings.rows) == pytest.approx(0, abs=0.2)
    assert [row.games for row in standings.rows] == [1600, 3200, 3200]
    assert {name: meeting.games for name, meeting in standings.rows[1].meetings.items()} == {"b": 800, "c": 800}


def test_old_versions_still_inform_the_ratings():
    plan, batches = two_weeks()
    current_only = [batch for batch in batches if set(batch.table.bot_versions) <= set(plan.current)]

    def width(batches):
        row = standings_of(plan, batches, anchor="c").rows[1]
        return row.elo_high - row.elo_low

    assert width(batches) < 0.95 * width(current_only)


def test_a_finished_run_names_the_bots_that_no_game_links_to_the_rest():
    apart = round_robin("a c d", TRUTH, deals=20) + round_robin("x y", {"x": 0, "y": 0}, deals=140)
    plan = plan_with(stage_for("a c d x y", deals=20))
    assert standings_of(plan, apart[:-1]).notes == []
    (note,) = standings_of(plan, apart).notes
    assert "links x and y to the other bots" in note


def test_an_interval_from_the_anchor_has_the_margin_by_which_that_gap_is_judged():
    # The anchor has few deals and its rivals have many, so the two margins could differ.
    for seed in range(3):
        batches = round_robin("a c", TRUTH, deals=10, seed=seed) + round_robin("c d", TRUTH, deals=500, seed=seed)
        standings = standings_of(plan_with(stage_for("a c d", deals=500)), batches, anchor="a")
        stage = standings.stages[0]
        index = {row.name: number for number, row in enumerate(stage.rows)}
        rival = stage.rows[index["c"]]
        margin = stage.ranking.gap(index["a"], index["c"]).margin
        assert (rival.elo_high - rival.elo_low) / 2 == pytest.approx(margin, abs=0.11)


def test_history_has_every_version_and_says_which_was_an_improvement():
    history = standings_of(*two_weeks()).history
    assert [(*row.bot_version, row.is_current, row.rank) for row in history] == [
        ("b", 2, True, 1),
        ("b", 1, False, None),
        ("a", 1, True, 2),
        ("c", 1, True, 3),
        ("d", 1, False, None),
    ]
    change = history[0].improvement
    assert (change.over, change.verdict) == (1, "better")
    assert change.elo == pytest.approx(400, abs=change.margin * 1.5)


@pytest.mark.parametrize(("new_elo", "verdict"), [(-150, "worse"), (0, "too_close")])
def test_a_version_that_is_no_better_is_not_called_an_improvement(new_elo, verdict):
    batches = round_robin("a b", deals=200) + round_robin("a2 b", {"a2": new_elo}, deals=200, seed=1)
    rows = {row.bot_version: row for row in standings_of(plan_with(stage_for("a2 b")), batches).history}
    assert rows["a", 2].improvement.verdict == verdict
    assert rows["a", 2].improvement.elo == pytest.approx(new_elo, abs=45)


def test_versions_that_no_game_links_to_the_present_do_not_spoil_its_intervals():
    batches = round_robin("a b") + round_robin("a2 b2", {"a2": 200})
    standings = standings_of(plan_with(stage_for("a2 b2")), batches)
    assert standings.gaps[0].verdict == "separated"
    assert [row.elo is None for row in standings.history] == [False, True, False, True]
    assert standings.rows[0].improvement is None


def test_an_anchor_keeps_an_unchanged_bot_still_while_the_field_grows_stronger():
    first = round_robin("a b c", {"a": 50}, deals=2000)
    newcomer = [batch for batch in round_robin("a b c d", {"a": 50, "d": 400}, deals=2000) if "d" in batch.table.names]

    def ratings_of_a(anchor):
        weeks = [("a b c", first), ("a b c d", first + newcomer)]
        tables = [standings_of(plan_with(stage_for(field), anchor=anchor), batches) for field, batches in weeks]
        return [next(row.elo for row in table.rows if row.name == "a") for table in tables]

    before, after = ratings_of_a(None)
    assert before - after > 80
    assert ratings_of_a("b") == pytest.approx([50, 50], abs=10)


def test_an_anchor_moves_the_ratings_but_not_the_ranks_or_gaps():
    plain, anchored = standings_of(*two_weeks()), standings_of(*two_weeks(), anchor="c")
    assert (anchored.rows[2].elo, anchored.rows[2].elo_low, anchored.rows[2].elo_high) == (0, 0, 0)
    assert anchored.gaps == plain.gaps
    assert anchored.rows[1].elo_high - anchored.rows[1].elo == pytest.approx(plain.gaps[1].margin, abs=0.2)


def test_a_withdrawn_anchor_still_holds_the_scale():
    standings = standings_of(*two_weeks(), anchor="d")
    assert [row.elo for row in standings.rows] == pytest.approx([300, 200, 100], abs=25)


def test_where_the_anchor_did_not_play_ratings_average_zero():
    standings = standings_of(*two_weeks(), anchor="d", without=["d"])
    assert standings.stages[0].anchor is None
    assert sum(row.elo for row in standings.rows) == pytest.approx(0, abs=0.2)


def test_without_a_bot_is_as_if_it_had_never_been_listed():
    batches = round_robin("a b c d", TRUTH, players=3) + round_robin("a b2 c", TRUTH, players=3)
    left_out = standings_of(plan_with(stage_for("a b2 c d", players=3)), batches, without=["b"])
    never_listed = standings_of(
        plan_with(stage_for("a c d", players=3)), [b for b in batches if "b" not in b.table.names]
    )
    assert as_json(left_out)["standings"] == as_json(never_listed)["standings"]
    assert sorted(names_of(left_out.history)) == ["a", "c", "d"]
    assert (left_out.games, left_out.is_complete) == (150, True)
    assert left_out.notes == ["These standings are without b. The games that they played in do not count."]


def test_a_disqualified_bot_is_left_out_for_every_reader():
    standings = standings_of(plan_with(stage_for("a b c"), disqualified=["a"]), round_robin("a b c"))
    assert (sorted(names_of(standings.rows)), standings.games, standings.without) == (["b", "c"], 100, ["a"])


@pytest.mark.parametrize("asked", [{"without": ["alise"]}, {"anchor": "alise"}])
def test_a_mistyped_bot_is_refused(asked):
    plan = plan_with(stage_for([BotVersion("alice"), BotVersion("bob")]))
    with pytest.raises(InputError, match=r"this run has no bot 'alise'\. Did you mean 'alice'"):
        standings_of(plan, [], **asked)


def test_without_a_bot_that_sat_at_every_table_is_refused():
    with pytest.raises(InputError, match="would leave the run with no games"):
        standings_of(plan_with(stage_for("a b c", players=3)), round_robin("a b c", players=3), without=["a"])


def test_the_order_of_the_batches_changes_nothing():
    plan, batches = two_weeks(deals=20)
    shuffled = random.Random(1).sample(batches, len(batches))
    assert as_json(standings_of(plan, shuffled), history=True) == as_json(standings_of(plan, batches), history=True)


@pytest.mark.slow
def test_over_200_leagues_with_updates_the_intervals_cover_the_truth():
    """Sampled tables, as the real schedule tops them up: two resubmissions, a newcomer and a withdrawal, and then one
    more resubmission. The truth is drawn afresh for each league.
    """
    settings = {"players": 3, "deals": 25, "max_tables": 14}
    plan = plan_for("abcdefgh", **settings)
    plan = updated_plan(plan, "abcdefgi", changed="bc", **settings)
    plan = updated_plan(plan, "abcdefgi", changed="b", **settings)
    keys = list(batch_keys(plan))
    versions = sorted({entry for key in keys for entry in key.table.bot_versions})
    assert len(versions) == 12

    covered = {"centred": [], "anchored": [], "change": []}
    rank_is_in_range = []
    for seed in range(200):
        rng = np.random.default_rng(seed)
        truth = {entry: rng.normal(0, 40) for entry in versions}
        batches = [simulated_batch(rng, key.table, len(key.deals), truth, key.block) for key in keys]
        centred, anchored = standings_of(plan, batches), standings_of(plan, batches, anchor="a")
        mean = np.mean([truth[entry] for entry in plan.current])
        for row in centred.rows:
            covered["centred"].append(row.elo_low <= truth[row.bot_version] - mean <= row.elo_high)
            true_rank = 1 + sum(truth[entry] > truth[row.bot_version] for entry in plan.current)
            rank_is_in_range.append(row.rank_low <= true_rank <= row.rank_high)
        for row in anchored.history:
            if row.name != "a":
                covered["anchored"].append(row.elo_low <= truth[row.bot_version] - truth["a", 1] <= row.elo_high)
            if change := row.improvement:
                true_change = truth[row.bot_version] - truth[row.name, change.over]
                covered["change"].append(abs(change.elo - true_change) <= change.margin)
    shares = {kind: np.mean(results) for kind, results in covered.items()}
    assert all(0.93 <= share <= 0.97 for share in shares.values()), shares
    assert np.mean(rank_is_in_range) >= 0.95
