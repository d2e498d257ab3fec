"""A benchmark plays and is rated, but takes no rank and no place in a cut."""

import re
from pathlib import Path

import pytest
from support.command import rows_by_name, sevenup, sevenup_json, write_bot, write_config
from support.runs import builtins
from support.tournaments import plan_of

BENCHMARK = {"builtin": "tactician", "ranked": False}
CUP = [{"name": "League"}, {"name": "Final", "top": 2}]


def play(*flags, **settings):
    config = write_config(**{"deals": 30, "players": 2, "workers": 1, "limits": {"move_time": 60}} | settings)
    return sevenup_json("tournament", config, "--out", "run", *flags)


def test_a_benchmark_is_rated_but_the_ranks_are_among_the_others():
    standings = play(bots=[BENCHMARK, *builtins("random", 3)])
    first, *others = standings["standings"]
    assert (first["name"], first["rank"], first["rank_low"]) == ("tactician", None, None) and first["elo"] > 0
    assert others[0]["rank"] == 1 and max(row["rank_high"] for row in others) == 3
    assert re.search(r"(?m)^random-\d (is first|wins)", sevenup("standings", "run").stdout)


def test_a_benchmark_takes_no_place_in_a_cut_and_the_publication_holds(brief_pages):
    rows = rows_by_name(play(bots=[BENCHMARK, "greedy", *builtins("random", 2)], stages=CUP))
    assert rows.pop("tactician")["rank"] is None and [row["rank"] for row in rows.values()][::2] == [1, 3]
    assert "tactician" not in plan_of().stage("Final").finalists
    sevenup("publish", "run", "--out", "site", "--final")
    assert "tactician is a benchmark" in sevenup("audit", "site").stdout
    sevenup("feedback", "run", "--out", "feedback", "--review", 0)
    assert ",tactician,benchmark,," in Path("feedback/marks.csv").read_text(encoding="utf-8")
    assert "Rank 1 of 3" in "".join(page.read_text(encoding="utf-8") for page in Path("feedback").glob("*/*.html"))


def test_a_final_has_only_the_seats_that_ranked_bots_can_fill():
    play(bots=[BENCHMARK, *builtins("random", 3)], players=None, deals=1, stages=[{}, {"name": "Final", "top": 4}])
    assert [stage.players for stage in plan_of().stages] == [4, 3]
    config = write_config(bots=[BENCHMARK, "random"], stages=CUP)
    assert "two bots that are ranked" in sevenup("tournament", config, status=2).stderr


@pytest.mark.parametrize(
    ("anchor", "rival", "benchmarks"),
    [("greedy", "./ann", ["greedy"]), ("greedy", "random", []), ({"builtin": "greedy", "ranked": True}, "./ann", [])],
)
def test_a_built_in_anchor_is_a_benchmark_among_other_peoples_bots(anchor, rival, benchmarks):
    write_bot("ann")
    play(bots=[anchor, rival], anchor="greedy", deals=1)
    assert plan_of().benchmarks == benchmarks


def test_a_stored_run_keeps_its_ranks_until_it_is_told_otherwise():
    write_bot("ann")
    play(bots=["tactician", "./ann"], deals=1)
    play("--update", bots=["tactician", "./ann"], anchor="tactician", deals=1)
    assert plan_of().benchmarks == []
    config = write_config(bots=[BENCHMARK, "./ann"], deals=1, players=2, limits={"move_time": 60})
    assert (
        "tactician was ranked and is now a benchmark" in sevenup("tournament", config, "--out", "run", status=2).stderr
    )
    sevenup("tournament", config, "--out", "run", "--update")
    assert plan_of().benchmarks == ["tactician"]


def test_ranked_cannot_change_after_a_cut():
    play(bots=["tactician", "greedy", "random"], stages=CUP, deals=1)
    config = write_config(
        bots=[BENCHMARK, "greedy", "random"], stages=CUP, deals=1, players=2, limits={"move_time": 60}
    )
    assert "new --out" in sevenup("tournament", config, "--out", "run", "--amend", "a slip", status=2).stderr
