"""A newcomer's first guess works, or the error gives the fix. A suggestion never leads to a wrong file."""

import pytest
from support.command import FIRST_LEGAL, sevenup, sevenup_json, write, write_bot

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
        ("mine validate", "sevenup validate mine"),
        ("new-bot rust mine", "sevenup new-bot mine --lang rust"),
        ("match random,greedy", "no commas"),
        ("match random greedy lineup", "--variant lineup"),
        ("ask --hand 2C 9C --table 7H", "in quotes"),
        ("match random greedy --players 4", "one seat for each bot"),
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


def test_a_run_that_was_made_for_a_file_does_not_begin_without_it():
    write("league.yaml", "bots: [random, greedy]\ndeals: 1")
    said = sevenup("tournament", "league.yaml", "--init", "--out", "runs/a").stderr
    assert "sevenup tournament league.yaml --out runs/a" in said
    assert "made for a tournament file" in sevenup("tournament", "--out", "runs/a", status=2).stderr
    sevenup("tournament", "league.yaml", "--out", "runs/a")
    assert "It holds the runs runs/a" in sevenup("standings", "runs", status=2).stderr
    assert "is a run folder" in sevenup("import", write("ann.py", ""), "--out", "runs/a", status=2).stderr


def test_a_bot_that_is_named_from_the_wrong_folder_is_found(monkeypatch):
    write_bot("submissions/ann")
    assert "Did you mean 'submissions/ann'?" in sevenup("match", "ann", "random", status=2).stderr
    monkeypatch.chdir("submissions/ann")
    assert "Write a dot" in sevenup("match", "ann", "random", status=2).stderr


def test_a_folder_of_single_files_is_told_how_to_import_them():
    for name in ("cat", "dan"):
        write(f"inbox/{name}.py", FIRST_LEGAL)
    assert "sevenup import inbox/* --out entries" in sevenup("import", "inbox", "--out", "entries", status=1).stdout


def test_a_list_needs_a_space_after_each_dash():
    write("league.yaml", "bots:\n  -random\n  -greedy\n")
    assert "space after each dash" in sevenup("tournament", "league.yaml", status=2).stderr


def test_what_is_probably_a_slip_gets_a_warning():
    sevenup("new-bot", "mine")
    said = sevenup("match", "mine@nosie=1", "mine@noise=1", "--deals", 1, "--move-time", 500).stderr
    assert "write 500ms" in said and said.count("never mentions the option") == 1 and "'nosie'" in said


@pytest.mark.parametrize(
    ("body", "manifest", "fix"),
    [
        ("return seen.legal[0]", "command: python3 bot.py", "python: bot.py:MyBot"),
        ("return seen['legal'][0]", "python: bot.py:MyBot", "observation.legal"),
    ],
)
def test_a_slip_with_a_class_is_given_its_fix(body, manifest, fix):
    write_bot("mine", f"from sevenup_cli import Bot\nclass MyBot(Bot):\n  def choose(self, seen): {body}\n", manifest)
    assert fix in " ".join(sevenup("validate", "mine", "--sandbox", "off", status=1).stdout.split())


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
