"""A figure that appears in more than one output is the same in all of them."""

import csv
import html
import io
import json
import re
from pathlib import Path

import pytest
from support.command import rows_by_name, sevenup, sevenup_json, write_bot
from support.pages import page_data
from support.tournaments import field, league_file, play
from support.validating import before_moving

from sevenup_cli.config.tournament_file import config_from_file
from sevenup_cli.plan.request import Request
from sevenup_cli.tournament.opening import open_run

pytestmark = pytest.mark.slow

STAGES = [{"name": "Pips", "rules": {"scoring": "pips"}}, {"name": "Lineup", "variant": "lineup"}]
FINAL = {"name": "Final", "top": 3}


def league(stages, **changed):
    bots = field(**{"ann": "random", "bob": "greedy", "cy": "random", "dee": "random"} | changed)
    return league_file(bots=[*bots, "./flaky"], stages=stages, deals=10, batch_deals=10)


def write_flaky(error):
    write_bot("flaky", before_moving(f"if message['id'] == 90: raise {error}"))


def words_of(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def csv_by_name(text):
    return {row["name"]: row for row in csv.DictReader(io.StringIO(text))}


def by_bot(headings, lines):
    rows = [dict(zip(headings, cells, strict=False)) for cells in lines]
    return {row["Bot"].split()[0]: row for row in rows}


def terminal_table(*flags):
    headings, rule, *lines = sevenup("standings", "run", *flags).stdout.split("\n\n")[1].splitlines()
    spans = [dashes.span() for dashes in re.finditer("-+", rule)]
    headings, *lines = ([line[start:end].strip() for start, end in spans] for line in [headings, *lines])
    return by_bot(headings, lines)


def markdown_table(*flags):
    text = sevenup("standings", "run", "--format", "markdown", *flags).stdout.split("\n\n")[1]
    headings, _, *lines = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines())
    return by_bot(headings, lines)


def page_table(label):
    table = re.search(rf'aria-label="{label}">(.*?)</table>', Path("site/index.html").read_text(), re.DOTALL)[1]
    rows = [re.findall(r"<t[hd]\b[^>]*>(.*?)</t[hd]>", row, re.DOTALL) for row in table.split("</tr>")[:-1]]
    headings, *lines = ([words_of(cell) for cell in row] for row in rows)
    return by_bot(headings, lines)


def cells_for(row):
    """What a table for people must show for a row of the JSON. A number may be rounded to the digits that it shows."""

    def elo(value):
        return f"{round(value):+d}" if round(value) else "0"

    ends = sorted({row["rank_low"], row["rank_high"]} - {None})
    return {
        "#": row["rank"],
        "Bot": row["name"] + (f" v{row['version']}" if row["version"] > 1 else ""),
        "Elo": None if row["elo"] is None else elo(row["elo"]),
        "95% interval": None if row["elo_low"] is None else f"{elo(row['elo_low'])} to {elo(row['elo_high'])}",
        "Ranks": "-".join(map(str, ends)) or None,
        "Score": row["score"],
        "Mean": row["expected_score"],
        "Points": row["points"],
        "Wins": row["win_rate"],
        "Games": row["games"],
        "Faults": row["faults"],
    }


def assert_shows(cell, value):
    if value is None or isinstance(value, str):
        assert cell == value or (value is None and cell in ("", "-"))
        return
    digits = cell.removesuffix("%").replace(",", "")
    last_digit = 10 ** -len(digits.partition(".")[2])
    assert float(digits) == pytest.approx(value * (100 if "%" in cell else 1), abs=0.51 * last_digit)


def assert_tables_agree(rows, label, flags, stage_scores):
    for table in (terminal_table(*flags), markdown_table(*flags), page_table(label)):
        assert list(table) == list(rows)
        for name, cells in table.items():
            expected = cells_for(rows[name]) | {stage: scores.get(name) for stage, scores in stage_scores.items()}
            assert len(cells.keys() & expected.keys()) >= 6
            for heading in cells.keys() & expected.keys():
                assert_shows(cells[heading], expected[heading])
    for name, cells in csv_by_name(sevenup("standings", "run", "--format", "csv", *flags).stdout).items():
        for key in cells.keys() - {"notes"}:
            assert_shows(cells[key], rows[name][key])


def assert_feedback_agrees(row, standings, marks):
    name = row["name"]
    for key in marks.keys() & row.keys():
        assert_shows(marks[key], row[key])
    page = Path("feedback", name, "index.html").read_text()
    text = words_of(page)
    ranked = sum(one["rank"] is not None for one in standings["standings"])
    assert re.findall(r"Rank (\d+ of \d+)", text.partition("Pips")[0]) == [f"{row['rank']} of {ranked}"] * bool(
        row["games"]
    )
    ends = [(str(row["rank_low"]), str(row["rank_high"]))] if row["rank_low"] != row["rank_high"] else []
    assert re.findall(r"true rank is between (\d+) and (\d+)", text) == ends
    for kind, number in row["fault_kinds"].items():
        assert f"{kind.capitalize()}, in {number} game" in text
    for stage in standings["stages"]:
        own = rows_by_name(stage).get(name, {})
        for key in ("rank", "expected_score"):
            assert_shows(marks[f"{stage['name']} {key}"], own.get(key))
        if not own.get("games"):
            continue
        section = re.search(rf"<h2>{stage['name']}</h2>(.*?)</section>", page, re.DOTALL)[1]
        figures = dict(re.findall(r"<dt>(.*?)</dt><dd>(\S+?)[ <]", section))
        expected = cells_for(own)
        for heading in ("Score", "Elo", "Wins"):
            assert_shows(figures[heading], expected[heading])
        assert figures["Rank"] == str(own["rank"]) and expected["95% interval"] in section
        for rival, games in own["games_against"].items():
            assert_shows(re.search(rf" {rival} {games} (\S+%)", words_of(section))[1], own["against"][rival])


def assert_versions_agree():
    """Returns how many comparisons of two versions there were."""
    history = sevenup("standings", "run", "--history").stdout
    public = words_of(Path("site/index.html").read_text())
    changes = 0
    for stage in sevenup_json("standings", "run", "--history")["stages"]:
        for row in stage["standings"]:
            if change := row["change"]:
                said = f"v{change['over']} ({change['elo']:+.1f} Elo, plus or minus {change['margin']:.1f})"
                private = words_of(Path("feedback", row["name"], "index.html").read_text())
                assert said in " ".join(history.split()) and said in public and said in private
                changes += 1
    return changes


def assert_all_outputs_agree():
    sevenup("publish", "run", "--out", "site")
    sevenup("feedback", "run", "--out", "feedback", "--review", 0)
    standings = sevenup_json("standings", "run")
    assert json.loads(Path("site/standings.json").read_text()) == standings
    assert Path("site/standings.csv").read_text() == sevenup("standings", "run", "--format", "csv").stdout
    rows = rows_by_name(standings)
    scores = {
        one["name"]: {row["name"]: row["expected_score"] for row in one["standings"]} for one in standings["stages"]
    }
    assert_tables_agree(rows, "Standings", [], scores)
    for stage in standings["stages"]:
        if stage["games"]:
            assert_tables_agree(rows_by_name(stage), stage["name"], ["--stage", stage["name"]], {})
    marks = csv_by_name(Path("feedback/marks.csv").read_text("utf-8-sig"))
    bots = page_data(Path("site/index.html").read_text())["bots"]
    for row, bot in zip(rows.values(), bots, strict=True):
        assert_feedback_agrees(row, standings, marks[row["name"]])
        assert bot["rank"] == row["rank"]
        assert {bots[rival]["name"]: games for rival, _, games in bot["met"]} == row["games_against"]
        met = {bots[rival]["name"]: percent / 100 for rival, percent, _ in bot["met"]}
        assert met == pytest.approx(row["against"], abs=0.0051)
    return rows


def test_outputs_agree_through_versions_faults_an_unfinished_update_and_a_cut():
    write_flaky("IndexError")
    play(league(STAGES))
    write_flaky("KeyError")
    play(league(STAGES, ann="tactician"), update=True)
    before = assert_all_outputs_agree()
    assert before["flaky"]["faults"] and assert_versions_agree() == 4

    last_week = league([*STAGES, FINAL], ann="tactician", bob="random")
    with open_run(config_from_file(last_week), Path("run"), Request(update=True, amend="A final was added")):
        pass  # The update is stopped before its first game.
    bob = assert_all_outputs_agree()["bob"]
    assert (bob["version"], bob["games"], bob["rank"], bob["score"], bob["win_rate"]) == (2, 0, None, None, None)
    text = words_of(Path("feedback/bob/index.html").read_text())
    assert "Version 2 has not played yet" in text and text.count("Version 1 scored") == 2
    assert f"Before the last update, its rank was {before['bob']['rank']}." in text

    play(last_week)
    rows = assert_all_outputs_agree()
    assert assert_versions_agree() == 6
    assert any(row["rank"] > 3 >= row["rank_low"] for row in rows.values()), "a range reaches across the cut"


def test_a_full_log_of_an_old_version_does_not_hide_the_new_error():
    write_flaky("IndexError")
    play(league(STAGES[:1]))
    for log in Path("run/logs").iterdir():
        log.write_text((log.read_text() * 20_000)[: 1 << 20])
    write_flaky("KeyError")
    play(league(STAGES[:1]), update=True)
    sevenup("feedback", "run", "--out", "feedback", "--review", 0)
    for name in ("index.html", "faults.log", "stderr.log"):
        text = Path("feedback/flaky", name).read_text()
        assert "KeyError" in text and "IndexError" not in text
    assert "IndexError" in Path("run/logs/flaky.v1.faults.log").read_text()
