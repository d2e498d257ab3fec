"""The examples in the pages on the standings and the report work, and the page on the standings names every field."""

import json
import re
from pathlib import Path

import pytest
from support.command import sevenup
from support.examples import commands
from support.leagues import plan_with, round_robin, stage_for
from support.manual import DOCS

from sevenup_cli.analysis.standings import standings_of
from sevenup_cli.reports.data import as_json
from sevenup_cli.reports.standings import render


def run_examples(page):
    return [sevenup(*words).stdout for words in commands(DOCS / page)]


@pytest.mark.slow
def test_the_standings_page():
    _, anchored, data = run_examples("standings.md")
    assert "Elo is measured from random." in anchored
    assert len(json.loads(data)["standings"]) == 3


@pytest.mark.slow
def test_the_report_page():
    run_examples("report.md")
    assert "Find a bot" in Path("trial.html").read_text()


def test_every_field_is_in_the_manual():
    plan = plan_with(stage_for("a2 b", "One"))
    standings = standings_of(plan, round_robin("a b", stage="One") + round_robin("a2 b", stage="One"))
    whole = as_json(standings, history=True)
    stage = whole["stages"][0]
    changed = next(row for row in stage["standings"] if row["change"])
    fields = {*whole, *stage, *whole["standings"][0], *whole["neighbours"][0], *changed["change"]}
    fields |= set(render(standings, "csv", history=True).splitlines()[0].split(","))
    assert fields <= set(re.findall(r"`(\w+)`", (DOCS / "standings.md").read_text()))
