"""What each format of the standings says."""

import csv
import io
import json

import pytest
from msgspec.structs import replace
from support.command import sevenup
from support.forged_runs import Faulty, forge_run
from support.leagues import plan_with, round_robin, stage_for
from support.playing import refereed, table

from sevenup_cli.analysis.ranking import Gap
from sevenup_cli.analysis.standings import read_standings, standings_of
from sevenup_cli.plan.keys import BotVersion
from sevenup_cli.plan.model import InSeries
from sevenup_cli.referee.series import Series
from sevenup_cli.reports import wording
from sevenup_cli.reports.data import as_json
from sevenup_cli.reports.page import report_page
from sevenup_cli.reports.standings_text import NOTEBOOK, document, render
from sevenup_cli.storage.schema import packed
from sevenup_cli.storage.store import read_store


def every_format(run):
    """Each format of a run's standings, with its lines joined."""
    with read_store(run) as store:
        standings = read_standings(store)
        texts = {form: render(standings, form) for form in ("text", "markdown", "csv", "json")}
        texts |= {"notebook": document(standings, NOTEBOOK), "report": report_page(store, standings)}
    return {form: " ".join(text.split()) for form, text in texts.items()}


def games_of(setup, amount=3):
    return [refereed(setup, seed, names=["a", "b"]) for seed in range(amount)]


def csv_lines(standings, **options):
    return list(csv.DictReader(io.StringIO(render(standings, "csv", **options))))


@pytest.mark.parametrize(
    ("condition", "note"),
    [
        ("busy", "The machine was busy during 3 of 3 games."),
        ("shared_core", "could not get cores of its own during 3 of 3 games"),
        ("wall_clock", "timed by the wall clock alone during 3 of 3 games"),
    ],
)
def test_a_note_on_the_machine_is_for_readers_only_if_a_bot_timed_out(condition, note):
    setup = table("holdup", 2)
    late = refereed(setup, 9, {0: Faulty(setup, "timeout", "too slow")}, ["a", "b"])
    run = forge_run("run", plan_with(stage_for("a b")), [[*games_of(setup, 2), late]], machine=[condition])
    assert [form for form, text in every_format(run).items() if note not in text] == []
    assert note not in sevenup("standings", run).stderr

    run = forge_run("in-time", plan_with(stage_for("a b")), [games_of(setup)], machine=[condition])
    assert [form for form, text in every_format(run).items() if note in text] == []
    assert (note in sevenup("standings", run).stderr) == (condition != "wall_clock")


def test_a_quiet_run_has_no_notes():
    texts = every_format(forge_run("run", plan_with(stage_for("a b")), [games_of(table("holdup", 2))]))
    assert json.loads(texts["json"])["notes"] == []
    assert "Notes" not in texts["text"] and "About this run" not in texts["report"]


def test_a_bot_held_at_an_old_version_is_noted_without_its_diagnosis():
    plan = plan_with(stage_for("a b"))
    plan.bots["b"] = replace(plan.bots["b"], status="held", problem="a private problem")
    for text in every_format(forge_run("run", plan, [games_of(table("holdup", 2))])).values():
        assert "The latest submission of b could not play, so it stays at version 1." in text
        assert "private problem" not in text


def test_damaged_sums_are_noted_in_every_format():
    run = forge_run("run", plan_with(stage_for("a b")), [games_of(table("holdup", 2))])
    database = run / "results.db"
    database.write_bytes(database.read_bytes().replace(b'"endings":{"win":3}', b'"endings":{"win":7}'))
    assert [form for form, text in every_format(run).items() if "are damaged" not in text] == []


def test_the_report_passes_over_damaged_games_and_says_so():
    run = forge_run("run", plan_with(stage_for("a b")), [games_of(table("holdup", 2))] * 2)
    with read_store(run) as store:
        blob = packed(store.records_of(*next(store.batches())[:2]))
    database = run / "results.db"
    database.write_bytes(database.read_bytes().replace(blob[20:60], bytes(40), 1))
    page = every_format(run)["report"]
    assert "damaged and cannot be read" in page and '"owners":[0' in page


def test_mean_points_are_in_every_format():
    setup = table("holdup", 2, scoring="pips")
    games = games_of(setup, 4)
    mean = sum(game.points[0] for game in games) / 4
    texts = every_format(forge_run("run", plan_with(stage_for("a b", rules=games[0].rules)), [games]))
    assert mean > 0 and {row["name"]: row["points"] for row in json.loads(texts.pop("json"))["standings"]}["a"] == mean
    assert f",1,{mean}," in texts.pop("csv")
    assert [form for form, text in texts.items() if f"{mean:.2f}" not in text or "Points" not in text] == []


def test_without_points_the_field_is_null_and_the_column_is_gone():
    standings = standings_of(plan_with(stage_for("a b")), round_robin("a b"))
    assert as_json(standings)["standings"][0]["points"] is None
    assert "Points" not in render(standings, "text")


def test_a_series_of_rounds_is_ranked_by_its_totals():
    game = games_of(table("holdup", 2, scoring="pips"))[0]
    sheet = [([1, 2], [0, 1]), ([1, 2], [0, 2]), ([2, 1], [30, 0])]
    batches = [[replace(game, places=places, points=points)] for places, points in sheet]
    plan = plan_with(stage_for("a b", rules=game.rules, schedule=InSeries(Series(rounds=3))))
    with read_store(forge_run("run", plan, batches)) as store:
        standings = read_standings(store)
    assert [(row.rank, row.name, row.wins) for row in standings.rows] == [(1, "b", 1), (2, "a", 2)]
    assert render(standings, "text").endswith("Total points after 3 of 3 rounds: b 3, a 30. Winner: b.\n")
    assert as_json(standings)["series"] == {"best_of": None, "winner": "b", "rounds": 3, "points": {"a": 30, "b": 3}}
    assert [line["total_points"] for line in csv_lines(standings)] == ["3", "30"]


def test_39_bots_get_one_verdict_and_a_range_of_ranks_each():
    field = [BotVersion(f"bot-{number}") for number in range(39)]
    standings = standings_of(plan_with(stage_for(field, deals=5)), round_robin(field, deals=5))
    _, rows, _, verdict = render(standings, "text").split("\n\n")
    assert all(wording.ranks_text(row) in line for row, line in zip(standings.rows, rows.splitlines()[2:], strict=True))
    assert "luck could explain" in verdict and len(verdict.splitlines()) <= 3
    assert len(as_json(standings)["neighbours"]) == 38


def test_bots_that_share_a_rank_can_be_told_apart_in_the_head_to_head():
    gauntlet = [batch for batch in round_robin("a b c", {"a": 9999}) if "a" in batch.table.names]
    text = render(standings_of(plan_with(stage_for("a b c")), gauntlet), "text")
    headings, _, *rows = (line.split() for line in text.split("\n\n")[-1].splitlines())
    assert headings[2:] == [row[0] for row in rows] == ["1", "2a", "2b"]


def test_only_the_most_faulty_bots_are_listed():
    setup, names = table("holdup", 2), list("abcdefgh")
    batches = [[refereed(setup, 0, {0: Faulty(setup, "crash", "it left")}, [name, "z"])] for name in names]
    with read_store(forge_run("run", plan_with(stage_for(" ".join([*names, "z"]))), batches)) as store:
        text = render(read_standings(store), "text")
    assert text.count("1 crash. The first time, it left.") == 5 and "3 more bots had faults" in text


@pytest.mark.parametrize(
    ("elo", "deals_planned", "told"),
    [
        ({"a": 400}, 50, "a wins. It is ahead of"),
        ({"a": 400}, 99, "a leads. It is ahead of"),
        ({"c": -400}, 50, "is first, but luck could explain its lead over"),
    ],
)
def test_the_verdict_says_who_won_and_how_sure_that_is(elo, deals_planned, told):
    standings = standings_of(plan_with(stage_for("a b c", deals=deals_planned)), round_robin("a b c", elo, seed=1))
    assert told in render(standings, "markdown")


@pytest.mark.parametrize(
    ("elo", "margin", "told"),
    [(36.2, 10.9, "by 36 Elo, plus or minus 11."), (11.3, 10.9, "11.3 Elo, plus or minus 10.9.")],
)
def test_a_lead_never_reads_as_equal_to_its_margin(elo, margin, told):
    assert wording.gap_sentence(Gap("a", "b", "separated", "elo", elo, margin)).endswith(told)


def test_history_has_a_row_for_every_version():
    standings = standings_of(plan_with(stage_for("a2 b")), round_robin("a b") + round_robin("a2 b", {"a2": 400}))
    rows = as_json(standings, history=True)["standings"]
    assert [(row["name"], row["version"], row["current"], row["rank"]) for row in rows] == [
        ("a", 2, True, 1),
        ("a", 1, False, None),
        ("b", 1, True, 2),
    ]
    assert rows[0]["change"]["verdict"] == csv_lines(standings, history=True)[0]["change"] == "better"
    assert "- a v2: better than v1 (+" in render(standings, "text", history=True)
    assert [row["version"] for row in as_json(standings)["standings"]] == [2, 1]


def test_a_run_with_stages_gives_the_overall_order_and_each_stage():
    long_name = "A second stage with a very long name"
    stages = [stage_for("a b c", name) for name in ("One", long_name, "Three", "Four", "Five", "Six", "Seven")]
    plan = plan_with(*stages, stage_for("a b", "Final", top=2, finalists=["a", "b"]))
    batches = [batch for stage in stages for batch in round_robin("a b c", {"a": 400, "b": 200}, stage.name)]
    standings = standings_of(plan, batches + round_robin("a b", {"b": 400}, "Final"))

    whole = as_json(standings)
    assert [(row["name"], row["reached"]) for row in whole["standings"]] == [
        ("b", "Final"),
        ("a", "Final"),
        ("c", None),
    ]
    assert whole["games"] == sum(stage["games"] for stage in whole["stages"])
    assert as_json(standings, stage="One")["standings"] == whole["stages"][0]["standings"]
    assert [line["name"] for line in csv_lines(standings, stage="Final")] == ["b", "a"]
    assert render(standings, "text", stage="Final").startswith("Final: holdup, 2 seats, the top 2, 100 games")
    text = render(standings, "text")
    assert "b wins." in text and max(map(len, text.splitlines())) <= 80


def test_a_notebook_shows_names_as_text():
    field = [BotVersion("<b>"), BotVersion("a&b")]
    text = document(standings_of(plan_with(stage_for(field), name="<i>"), round_robin(field)), NOTEBOOK)
    assert "<table>" in text and "&lt;b&gt;" in text and "<b>" not in text and "<i>" not in text


def test_the_commitment_is_given_and_the_seed_is_not():
    plan = replace(plan_with(stage_for("a b")), seed="the secret").salted()
    text = render(standings_of(plan, []), "json")
    assert json.loads(text)["commitment"] == plan.commitment
    assert "the secret" not in text and plan.salt not in text


@pytest.mark.parametrize(
    ("cause", "published"),
    [
        ("it wrote '(1)/(2)'", "it wrote '(1)/(2)'"),
        ("it wrote '1/2 and a[0]/b, 3 / 4, </b>'", "it wrote '1/2 and a[0]/b, 3 / 4, </b>'"),
        ("it wrote 'reading /home/some one/x', which is not JSON", "it wrote 'reading [path]', which is not JSON"),
        ("it wrote 'at (/srv/bot.js:1)'", "it wrote 'at ([path]'"),
        ("it wrote '~/x' and '../y'", "it wrote '[path]' and '[path]'"),
        ("it wrote 'file:///home/x'", "it wrote 'file:[path]'"),
        ("it wrote '[info]/home/x/y'", "it wrote '[info][path]'"),
        (r"it wrote 'in\t/home/x'", r"it wrote 'in\t[path]'"),
    ],
)
def test_only_paths_are_taken_out_of_a_cause(cause, published):
    assert wording.without_paths(cause) == published


@pytest.mark.parametrize(
    ("stage", "planned", "advice"),
    [
        ("", 2, "Use --deals 10 or more."),
        ("Heats", 2, "Give Heats 10 deals or more."),
        ("", 50, "Some games are still"),
    ],
)
def test_the_advice_on_too_few_deals_fits_the_case(stage, planned, advice):
    plan = plan_with(stage_for("a b", stage, deals=planned))
    text = " ".join(render(standings_of(plan, round_robin("a b", {}, stage, deals=2)), "text").split())
    assert f"Too few deals to say who is better. {advice}" in text
    assert text.count(wording.WHAT_ELO_IS) == (0 if stage else 1)
