"""What people expect of any command."""

import os
import re
import sys
from collections import defaultdict

import click
import pytest
from support.command import sevenup

import sevenup_cli
from sevenup_cli.cli.root import COMMANDS
from sevenup_cli.cli.root import sevenup as command_line


def test_version():
    assert sevenup("--version").stdout == f"sevenup {sevenup_cli.__version__}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_fits_the_terminal(command):
    text = sevenup(command, "-h").stdout
    assert f"    sevenup {command}" in text.split("Example")[1]
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("turnament", "Did you mean 'tournament'?"),
        ("match randon random", "Did you mean 'random'?"),
        ("match random", "name two bots or more"),
        ("match random random --variant linup", "Did you mean 'lineup'?"),
        ("match random random --rule finsh=last", "Did you mean 'finish'?"),
        ("match random random --rule finish", "KEY=VALUE"),
        ("match random random --deals 5 --best-of 3", "Give one of them"),
        ("match random random --dealer fixed", "Add --best-of"),
        ("match random random --move-time soon", "like 500ms"),
        ("tournament --players 5 --variant lineup", "lineup seats 2 to 4 players, not 5"),
        ("tournament --players 13", "holdup seats 2 to 12 players, not 13"),
        ("tournament --players 7 --rule decks=1", "Set the rule decks to 2"),
        ("tournament --redo random", "with --out"),
        ("tournament nowhere.yaml", "does not exist"),
        ("tournament --out /dev/null/run", "Choose another with --out"),
        ("compare random random --margin nan", "not a number from"),
        ("standings .", "not a run folder"),
        ("tournament --out=", "the path is empty"),
        ("export nowhere", "does not exist"),
    ],
)
def test_a_wrong_command_exits_2_with_the_fix_and_leaves_nothing(words, message):
    done = sevenup(*words.split(), status=2)
    assert message in done.stderr and done.stderr.count("Error:") == 1
    assert done.stdout == "" and os.listdir() == []


@pytest.mark.parametrize(
    ("typed", "offered"), [("to", "tournament"), ("match tac", "tactician"), ("play --variant l", "lineup")]
)
def test_shell_completion(typed, offered):
    env = {
        "_SEVENUP_COMPLETE": "bash_complete",
        "COMP_WORDS": f"sevenup {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert sevenup(env=os.environ | env).stdout == f"plain,{offered}\n"


@pytest.mark.slow
def test_main_leaves_its_callers_own_processes_alone():
    script = """\
import multiprocessing, time
from sevenup_cli.cli import main
mine = multiprocessing.get_context("fork").Process(target=time.sleep, args=(100,), daemon=True)
mine.start()
try:
    main(["tournament", "--deals", "2", "--players", "3", "--workers", "2"])
finally:
    print("alive:", mine.is_alive())
"""
    assert sevenup(program=(sys.executable, "-c", script)).stdout.endswith("alive: True\n")


def test_bots_and_rules_describe_both_games():
    listed = [line.split()[:2] for line in sevenup("bots").stdout.splitlines()]
    assert all(
        [game, bot] in listed for game in ("holdup", "lineup") for bot in ("random", "greedy", "tactician", "expert")
    )
    assert "opening=7H" in sevenup("rules").stdout
    lineup = sevenup("rules", "Line-Up").stdout
    assert "chain=false" in lineup and "opening" not in lineup


MEANINGS = {
    "--out": "keep|folder|write",
    "--players": "seats",
    "--deals": "deals|rotation|min-score",
    "--workers": "at once|cores",
    "--sandbox": "your files|for --bot",
    "--plain": "lines of text",
    "--redo": "again",
    "--bot": "this bot",
    "--seat": "seat",
    "--game": "its id",
    "--variant": "game",
    "--format": "default",
    "--config": "tournament",
    "--seed": "same",
    "--not-worse": "weaker",
}
"""For each flag that commands describe in their own words, what all of those must speak of."""


def test_a_flag_has_one_type_and_one_meaning_in_every_command():
    uses = defaultdict(list)
    for name in COMMANDS:
        for option in command_line.get_command(None, name).params:
            if isinstance(option, click.Option):
                uses[option.opts[0]].append(option)
    for flag, options in uses.items():
        kinds = {(one.is_flag, one.multiple, one.type.name.replace("BOT", "text").partition("|")[0]) for one in options}
        assert len(kinds) == 1 or flag == "--format", flag
        helps = {one.help for one in options}
        assert len(helps) == 1 or all(re.search(MEANINGS[flag], text, re.IGNORECASE) for text in helps), flag
    assert {option.default for option in uses["--format"]} == {"text", "jsonl"}


@pytest.mark.parametrize(
    ("guess", "same_as"), [("help", "--help"), ("help play", "play -h"), ("rules --variant lineup", "rules lineup")]
)
def test_a_first_guess_works(guess, same_as):
    assert sevenup(*guess.split()).stdout == sevenup(*same_as.split()).stdout
