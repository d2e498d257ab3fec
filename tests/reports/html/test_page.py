"""The figures of the report, read in a real browser."""

import re
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace
from support.command import FIRST_LEGAL, SEED, exported, sevenup, sevenup_json, write_bot, write_config
from support.forged_runs import forge_run
from support.leagues import plan_with, stage_for
from support.pages import all_text_of, cells, clipped_text, column, open_bot, shown_game, write_report
from support.playing import refereed, table
from support.tournaments import changing

from sevenup_cli.games.game import winner

pytestmark = pytest.mark.slow


def test_the_page_agrees_with_the_standings(holdup, visit):
    page, standings = visit(holdup), sevenup_json("standings", holdup)
    rows = standings["standings"]
    assert column(page, "standings", "Bot") == [row["name"] for row in rows]
    assert column(page, "standings", "Score") == [f"{row['score']:.3f}" for row in rows]
    assert column(page, "standings", "Games") == ["240"] * 3
    assert [row[1:] for row in cells(page, "head-to-head")] == [
        [f"{100 * row['against'][other['name']]:.0f}" if other is not row else "" for other in rows] for row in rows
    ]
    assert page.locator("#head-to-head tbody tr:first-child td:last-child").get_attribute("class").startswith("up")
    assert page.inner_text(".verdict") in " ".join(sevenup("standings", holdup).stdout.split())
    assert page.locator(".neighbours li").count() == len(standings["neighbours"]) == 2
    assert page.inner_text("#commitment") == standings["commitment"]
    assert page.locator("#time circle").count() == 3
    assert "No bot had a fault." in page.inner_text("#faults")


def test_ratings_and_intervals_are_drawn_to_the_scale_of_their_axis(holdup, visit):
    page, rows = visit(holdup), sevenup_json("standings", holdup)["standings"]

    def places(selector, attribute):
        return [float(mark.get_attribute(attribute)[:-1]) for mark in page.locator(f".plot {selector}").all()]

    first, *_, last = map(int, page.locator(".plot text").all_text_contents())
    left, *_, right = places("text", "x")
    for key, mark in {"elo": ("circle", "cx"), "elo_low": (".range", "x1"), "elo_high": (".range", "x2")}.items():
        expected = [left + (right - left) * (row[key] - first) / (last - first) for row in rows]
        assert places(*mark) == pytest.approx(expected, abs=0.05)


def test_wins_by_seat_are_those_of_the_games(holdup, visit):
    page, games = visit(holdup), exported(holdup)

    def rates(name=None):
        won = [[game["places"][seat] == 1 for game in games if name in (None, game["seats"][seat])] for seat in (0, 1)]
        return [f"{sum(results) / len(results):.1%}" for results in won]

    assert page.locator("#seats b").all_inner_texts() == rates()
    for name in ("random", "tactician"):
        assert open_bot(page, name).locator(".seats").inner_text().endswith(", ".join(rates(name)))


def test_head_to_head_is_numbered_by_rank_and_explains_itself(visit):
    """b and c both lose everything, and never meet."""
    game = refereed(table("holdup", 2), 0)
    won = replace(game, seats=["a", "b"] if game.places[0] == 1 else ["b", "a"])
    batches = [[won], [replace(won, seats=[name.replace("b", "c") for name in won.seats])]]
    page = visit(write_report(forge_run("run", plan_with(stage_for("a b c")), batches)))
    assert column(page, "standings", "#") == ["1", "2", "2"]
    assert page.locator(".heat thead th").all_inner_texts() == ["1", "2a", "2b"]
    assert cells(page, "head-to-head")[1] == ["2ab", "0", "", "-"]
    assert "A dash means that the two never met." in page.inner_text("main")
    assert page.locator(".leader").count() == 1 and "Gold marks first place" in page.inner_text("#standings")


def test_games_that_a_stand_in_won_are_counted_here_and_in_the_terminal(crowd, visit):
    unwon = sum(winner(game["ending"], game["places"]) is None for game in exported(crowd))
    assert unwon > 0
    sentence = f"had no winner: in {unwon} a stand-in for a failed bot finished first."
    assert sentence in visit(crowd).inner_text("#endings")
    assert sentence in " ".join(sevenup("standings", crowd).stdout.split())
    assert sevenup_json("standings", crowd)["unwon"] == unwon


def test_markup_in_names_is_text(lineup, visit):
    page = visit(lineup)
    names = {row["name"] for row in sevenup_json("standings", lineup)["standings"]}
    assert set(column(page, "standings", "Bot")) == set(page.locator("#seated li").all_inner_texts()) == names
    assert "<script>" in page.inner_text("#picture")
    assert "</script><img src=x>" in open_bot(page, "\"'><!--{{ 7 }}").inner_text()
    assert page.title() == page.inner_text("h1") == "</title><script>"
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


def test_stalemates_and_faults_are_told_but_nothing_private(lineup, visit):
    page = visit(lineup)
    stalemates = sevenup_json("standings", lineup)["endings"]["stalemate"]
    assert f"{stalemates} ended in stalemate" in page.inner_text("#endings")
    assert "malformed. The first time, it wrote 'reading [path]', which is not JSON." in page.inner_text("#faults")
    assert "a private thought" in (lineup / "logs/leaky.log").read_text()
    text = all_text_of(lineup / "report.html")
    for secret in (SEED, str(lineup.parent), "some one", "a private thought", "student 4711"):
        assert secret not in text
    assert page.get_attribute("meta[http-equiv]", "content").startswith("default-src 'none';")


def test_a_move_that_timed_out_is_the_longest(visit):
    write_bot(
        "slow",
        FIRST_LEGAL.replace('"turn":\n', '"turn":\n        if message["id"] == 2: __import__("time").sleep(99)\n'),
    )
    sevenup("match", "slow", "random", "--deals", 1, "--move-time", "300ms", "--sandbox", "off", "--out", "run")
    page = visit(write_report("run"))
    assert "timeout" in page.inner_text("#faults")
    amount, unit = re.search(r"longest ([\d.]+)\s(\w+)", page.inner_text("#time li")).groups()
    assert float(amount) * {"ms": 0.001, "s": 1}[unit] >= 0.3


def test_a_run_without_games(visit):
    text = visit(write_report(forge_run("run", plan_with(stage_for("a b c")), []))).inner_text("body")
    assert "Unfinished: 0 of 300 games" in text
    assert "No game has been played yet." in text


def test_a_run_that_is_still_being_written(holdup):
    shutil.copytree(holdup, "run")
    with changing() as store:
        store.save_plan(store.plan().with_stage(replace(store.plan().stages[0], deals=100)))
        sevenup("report", "run/results.db", "--out", "site/index.html")
    assert "Unfinished: 360 of 600 games" in Path("site/index.html").read_text()


@pytest.mark.parametrize("series", [["--best-of", 3], ["--rounds", 3, "--rule", "scoring=pips"]])
def test_a_series(visit, series):
    text = sevenup("match", "random", "greedy", *series, "--seed", 1, "--out", "run").stdout
    assert visit(write_report("run")).inner_text(".status") == " ".join(text.split("\n\n")[-1].split())


def test_stages_versions_and_points_are_shown(visit):
    stages = [{"name": "Pips", "rules": {"scoring": "pips"}}, {"name": "Lineup", "variant": "lineup", "players": 2}]
    league = {"players": 2, "deals": 12, "workers": 1, "anchor": "tactician", "stages": stages}
    write_config(bots=["tactician", "greedy", {"name": "mine", "builtin": "random"}], **league)
    sevenup("tournament", "league.yaml", "--out", "run")
    stages.append({"name": "Final", "top": 2})
    write_config(bots=["tactician", "greedy", {"name": "mine", "builtin": "tactician"}], **league)
    standings = sevenup_json("tournament", "league.yaml", "--out", "run", "--update")

    page = visit(write_report("run"), width=390)
    pips, _, final = (stage["standings"] for stage in standings["stages"])
    assert column(page, "standings", "Mean") == [f"{row['expected_score']:.3f}" for row in standings["standings"]]
    assert "mine v2" in column(page, "standings", "Bot")
    assert column(page, "stage-1", "Points") == [f"{row['points']:.2f}" for row in pips]
    assert column(page, "stage-3", "#") == [str(row["rank"]) for row in final]
    assert "Elo is measured from tactician" in page.inner_text("#stage-1")
    panel = open_bot(page, "mine")
    assert re.search(r"Pips, version 2: rank \d of 3, .* points per game, 48 games; .* v1", panel.inner_text())
    assert "Lineup, version 1:" in panel.inner_text()
    assert clipped_text(page) == []
    panel.get_by_role("link", name="Watch").click()
    game = next(game for game in exported("run") if game["id"] == shown_game(page)[0])
    assert game["versions"][game["seats"].index("mine")] == 2


def test_without_a_bot_none_of_its_games_is_on_the_page(holdup):
    sevenup("report", holdup, "--without", "greedy", "--anchor", "random", "--out", "page.html")
    text = all_text_of("page.html")
    assert text.count("greedy") == 1 and "These standings are without greedy." in text
    assert "Elo is measured from random" in text
