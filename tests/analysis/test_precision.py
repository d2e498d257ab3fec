"""A dry run predicts the intervals that the real run then gives."""

import statistics

import pytest
from support.command import sevenup, sevenup_json, write_config


def mixed(amount, kinds=("tactician", "greedy", "random")):
    return [{"name": f"bot-{n}", "builtin": kinds[n % len(kinds)]} for n in range(amount)]


def real_margin(config, *flags):
    rows = sevenup_json("tournament", config, "--seed", "precision", "--workers", 1, *flags)["standings"]
    return statistics.median((row["elo_high"] - row["elo_low"]) / 2 for row in rows)


@pytest.mark.parametrize(
    "settings",
    [
        {"bots": mixed(4), "deals": 100},
        {"bots": mixed(5), "deals": 30, "anchor": "bot-0"},
        {"bots": mixed(4, ["random"]), "deals": 100, "players": 2},
        {"bots": mixed(5), "deals": 30, "variant": "lineup"},
        {"bots": mixed(9), "deals": 10, "players": 8},
        {"bots": mixed(6), "deals": 10, "rules": {"scoring": "pips"}},
        {"bots": mixed(7), "deals": 10, "schedule": "gauntlet"},
        {"bots": mixed(30), "deals": 6, "max_tables": 60},
    ],
    ids=["plain", "anchor", "two seats", "lineup", "two decks", "pips", "gauntlet", "sample"],
)
def test_the_predicted_margin_is_that_of_the_real_run(settings):
    config = write_config(**settings)
    predicted = sevenup_json("tournament", config, "--dry-run")["elo_margin"]
    assert real_margin(config) == pytest.approx(predicted, rel=0.25)


def test_the_advised_deals_give_the_usual_precision():
    config = write_config(bots=mixed(8))
    advised = sevenup_json("tournament", config, "--dry-run")["usual_deals"]
    said = sevenup("tournament", config, "--dry-run").stdout
    assert f"10 Elo is usually enough. For that, set deals to {advised} ({70 * 4 * advised:,} games)." in said
    assert real_margin(config, "--deals", advised) == pytest.approx(10, rel=0.25)
    said = sevenup("tournament", config, "--dry-run", "--deals", advised).stdout
    assert "right to about 10 Elo" in said and "set deals" not in said


def test_each_stage_has_a_precision_of_its_own():
    stages = [{"name": "League", "deals": 400}, {"name": "Final", "top": 4, "deals": 20}]
    league, final = sevenup_json("tournament", write_config(bots=mixed(6), stages=stages), "--dry-run")["stages"]
    assert league["elo_margin"] < 5 < 20 < final["elo_margin"]
    assert league["usual_deals"] < final["usual_deals"]
