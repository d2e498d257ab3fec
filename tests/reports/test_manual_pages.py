"""The page on the standings as data names every field."""

import re

from support.leagues import plan_with, round_robin, stage_for
from support.manual import text_of

from sevenup_cli.analysis.standings import standings_of
from sevenup_cli.reports.data import as_json
from sevenup_cli.reports.standings_text import render


def test_every_field_is_in_the_manual():
    plan = plan_with(stage_for("a2 b", "One"))
    standings = standings_of(plan, round_robin("a b", stage="One") + round_robin("a2 b", stage="One"))
    whole = as_json(standings, history=True)
    stage = whole["stages"][0]
    changed = next(row for row in stage["standings"] if row["change"])
    fields = {*whole, *stage, *whole["standings"][0], *whole["neighbours"][0], *changed["change"]}
    fields |= set(render(standings, "csv", history=True).splitlines()[0].split(","))
    assert fields <= set(re.findall(r"`(\w+)`", text_of("standings.md")))
