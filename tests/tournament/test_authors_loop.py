"""An author's loop of edits: commits as bots, `match` after an edit, and one bot with several sets of options."""

import shutil
from pathlib import Path

import pytest
from support.command import FIRST_LEGAL, exported, rows_by_name, sevenup, sevenup_json, write, write_bot, write_config
from support.repositories import commit, git

from sevenup_cli import run_match

QUICK = ("--deals", 1, "--workers", 1, "--move-time", 60, "--sandbox", "off")
ILLEGAL = FIRST_LEGAL.replace('message["legal"][0]', "'no'")


def faults(*words, **options):
    return {name: row["faults"] > 0 for name, row in rows_by_name(sevenup_json(*words, *QUICK, **options)).items()}


def test_a_commit_is_a_bot_and_nothing_of_the_repository_runs_or_changes(tmp_path):
    write_bot("bots/mine", ILLEGAL)
    write(".gitattributes", "* filter=spy\nbot.py export-ignore\n")
    commit()
    write_bot("bots/mine")
    commit()
    spy = write(".git/hooks/post-checkout", f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    spy.chmod(0o755)
    for setting in ("filter.spy.smudge", "filter.spy.clean", "core.fsmonitor", "tar.tar.command"):
        git("config", setting, spy.resolve())
    before = {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}
    assert faults("match", "git:HEAD~1", "git:HEAD@{0}@x=1", cwd="bots/mine") == {
        "git:HEAD~1": True,
        "git:HEAD@{0}@x=1": False,
    }
    assert {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()} == before
    league = write_config(bots=["random", "git:HEAD~1:bots/mine"])
    assert faults("tournament", league, "--out", "run") == {"random": False, "git:HEAD~1:bots/mine": True}


@pytest.mark.parametrize(
    ("word", "said"),
    [("git:HEAD~5", "Name a commit"), ("git:HEAD:bot.py", "not a folder"), ("git:--help", "Name a commit")],
)
def test_a_commit_that_is_no_bot_is_explained(word, said):
    write_bot(".")
    commit()
    assert said in sevenup("match", word, "random", status=2).stderr


def test_a_path_wins_over_a_commit():
    write_bot("git:HEAD")
    assert faults("match", "git:HEAD", "random") == {"git:HEAD": False, "random": False}


def test_after_an_edit_the_same_match_is_about_the_new_version():
    words, games = ("match", "mine", "random", *QUICK, "--out", "run"), 2
    write_bot("mine", ILLEGAL)
    assert rows_by_name(sevenup_json(*words))["mine"]["faults"] == games
    write_bot("mine")
    after = sevenup_json(*words)
    mine, rival = (rows_by_name(after)[name] for name in ("mine", "random"))
    assert (mine["version"], mine["faults"], rival["games"], after["complete"]) == (2, 0, games, True)
    assert sevenup_json(*words) == after and len(exported("run")) == 2 * games
    sevenup("publish", "run", "--out", "site", "--final")
    sevenup("audit", "site")


def test_a_match_with_other_bots_or_rules_is_still_refused():
    run_match(["greedy", "random"], deals=1, out="run")
    assert "no longer listed" in sevenup("match", "greedy", "tactician", "--deals", 1, "--out", "run", status=2).stderr
    assert "finish" in sevenup("match", "greedy", "random", "--rule", "finish=last", "--out", "run", status=2).stderr


def test_one_folder_is_built_once_and_each_set_of_options_arrives(tmp_path):
    source = FIRST_LEGAL.replace('"hello":\n', '"hello":\n        print(message["options"], file=sys.stderr)\n')
    write_bot("mine", source, f"command: python3 bot.py\nbuild: sh -c 'echo >> {tmp_path}/builds'")
    numbers = {f"mine@w={number}": {"w": number} for number in (0.5123456789012345, 0.5123456789012346)}
    rows = rows_by_name(sevenup_json("match", *numbers, *QUICK, "--out", "run"))
    assert {name: row["options"] for name, row in rows.items()} == numbers
    assert {log.read_text().splitlines()[0] for log in Path("run/logs").iterdir()} == set(map(str, numbers.values()))
    shutil.move("run", "moved")
    sevenup("match", *numbers, *QUICK, "--deals", 2, "--out", "moved")
    assert Path("builds").read_text() == "\n"
    assert "options" not in sevenup_json("standings", "moved")["standings"][0]


def test_a_shared_build_outlasts_the_bot_that_it_was_made_for():
    write_bot("mine")
    first, second = ({"name": name, "path": "mine", "options": {"x": name}} for name in "ab")
    sevenup("tournament", write_config(bots=[first, second, "random"], players=2), "--out", "run", *QUICK)
    league = write_config(bots=[second, "random", "greedy"], players=2)
    assert not any(faults("tournament", league, "--out", "run", "--update").values())


def test_copies_of_a_rival_count_as_one_in_the_verdict():
    said = sevenup("match", "tactician", *["random"] * 3, "--deals", 60, "--seed", 1, "--workers", 1).stdout
    assert "tactician wins. It is ahead of random (3 copies), by" in " ".join(said.split())


def test_config_gives_the_table_and_never_the_seed():
    stages = [{"name": "A", "players": 3, "rules": {"finish": "last"}}, {"name": "B", "variant": "lineup"}]
    league = ("--config", write_config(stages=stages), "--workers", 1)
    match = sevenup_json("match", "greedy", *league, "--deals", 1, "--out", "run")
    assert (match["rules"]["finish"], set(rows_by_name(match))) == ("last", {"greedy", "tactician", "tactician-2"})
    assert "seed was set by hand" not in sevenup("publish", "run", "--out", "site").stderr
    compared = sevenup_json("compare", "greedy", "random", *league, "--variant", "lineup", "--max-deals", 1, status=1)
    assert (compared["variant"], compared["untested_variants"]) == ("lineup", ["holdup"])
    assert "has 3 seats" in sevenup("match", *["random"] * 4, *league, status=2).stderr
