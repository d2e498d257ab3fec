"""A newcomer's first guess works, or the error gives the fix. A suggestion never leads to a wrong file."""

import pytest
from support.command import sevenup, sevenup_json, write

from sevenup_cli.bots.manifest import read_manifest
from sevenup_cli.errors import did_you_mean


@pytest.mark.parametrize("name", ["sevens", "Fan Tan", "fan-tan", "badam-satti"])
def test_holdup_has_other_names(name):
    assert sevenup_json("match", "random", "greedy", "--deals", 1, "--variant", name)["variant"] == "holdup"
    write("league.yaml", f"variant: {name}\nbots: [random, greedy]")
    assert sevenup_json("tournament", "league.yaml", "--dry-run")["variant"] == "holdup"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("dael", "deals"), ("comand", "command"), ("round", "round-robin"), ("games", None), ("holdup lineup", None)],
)
def test_only_a_mistyped_word_gets_a_suggestion(typed, meant):
    known = ["name", "deals", "command", "round-robin", "lineup"]
    assert did_you_mean(typed, known) == (f"Did you mean '{meant}'?" if meant else "")


@pytest.mark.parametrize(
    ("words", "fix"),
    [
        ("match random greedy --decks 2", "--rule decks=VALUE"),
        ("play --scoring pips", "--rule scoring=VALUE"),
        ("match random greedy --memory 1GB", "under 'limits'"),
        ("match random greedy --games 5", "Use --deals."),
        ("compare random greedy --deals 5", "Use --max-deals."),
        ("standings run --json", "Use --format."),
        ("tournament --dael 3", "Did you mean '--deals'?"),
        ("run league.yaml", "Did you mean 'tournament'?"),
        ("match random greedy --rounds 2 --best-of 3", "Give one of them."),
        ("play --rounds 2 --best-of 3", "Give one of them."),
    ],
)
def test_a_wrong_guess_is_given_its_fix(words, fix):
    assert fix in sevenup(*words.split(), status=2).stderr


@pytest.mark.parametrize(
    ("lines", "fix"),
    [
        ("games: 20", "Write 'deals'"),
        ("rules: {deals: 2}", "Move it out of 'rules'"),
        ("rules: {move_time: 2}", "belongs under 'limits'"),
        ("rules: {chain: true}", "is a rule of lineup"),
        ("out: runs/a", "on the command line"),
    ],
)
def test_a_key_in_the_wrong_place_is_given_its_fix(lines, fix):
    write("league.yaml", f"bots: [random, greedy]\n{lines}\n")
    assert fix in sevenup("tournament", "league.yaml", "--dry-run", status=2).stderr


@pytest.mark.parametrize("listed", ["holdup lineup", "holdup, lineup"])
def test_variants_need_no_brackets(listed):
    manifest = write("bot.yaml", f"command: python3 bot.py\nvariants: {listed}\n")
    assert read_manifest(manifest.absolute()).variants == ("holdup", "lineup")


@pytest.mark.parametrize("command", ["review", "replay"])
def test_a_csv_export_is_refused_in_one_line(command):
    sevenup("match", "random", "greedy", "--deals", 5, "--out", "run")
    write("games.csv", sevenup("export", "run", "--format", "csv").stdout)
    (line,) = sevenup(command, "games.csv", status=2).stderr.splitlines()
    assert "is a CSV file" in line
