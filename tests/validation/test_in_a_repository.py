"""`validate` in a shared repository, and under a tournament's own terms."""

import shutil
from pathlib import Path

import pytest
from support.command import sevenup, sevenup_json, write, write_bot
from support.repositories import commit, git
from support.validating import before_moving, one_table, verdict

pytestmark = pytest.mark.slow


def test_only_what_changed_since_the_branch_began_is_checked():
    for name in ("broken", "edited", "gone"):
        write(f"subs/{name}/bot.yaml", "comand: x")
    table = one_table(players=2)
    commit()
    git("checkout", "-b", "base")
    write("subs/broken/later.txt", "Merged after the branch began.")
    commit()
    git("checkout", "-b", "mine", "HEAD~1")
    shutil.rmtree("subs/gone")
    commit()
    flags = ("--changed-since", "base", *table)
    for words in (["subs/broken", "subs/edited"], ["subs/gone/"]):
        said = sevenup("validate", *words, *flags, "--junit", "report.xml").stdout
        assert "subs/gone was deleted." in said and "No bot has changed since base" in said
    assert sevenup_json("validate", "subs/broken", *flags) == {"passed": True, "sandbox": "none", "bots": []}
    write_bot("subs/edited")
    commit()
    write_bot("subs/untracked")
    said = sevenup("validate", *sorted(Path("subs").iterdir()), *flags).stdout
    assert said == "subs/gone was deleted.\nBot edited passed\nBot untracked passed\n\n2 bots passed.\n"
    write("subs/*/bot.yaml", "comand: x")
    sevenup("validate", "subs/*", *flags, status=1)
    assert "does not exist" in sevenup("validate", "subs/typo", *flags, status=2).stderr
    assert "whole history" in sevenup("validate", "subs/edited", "--changed-since", "nowhere", status=2).stderr


def test_an_annotation_names_its_file_from_the_top():
    write("league/bad/bot.yaml", "comand: x")
    commit()
    said = sevenup("validate", "bad", "--format", "github", cwd="league", status=1).stdout
    assert "::error file=league/bad/bot.yaml," in said


def test_a_name_that_the_tournament_would_refuse_fails():
    write_bot("subs/greedy")
    checks = verdict("subs/greedy", *one_table(bots=["random", "greedy", "subs/*"]), status=1)
    assert "'greedy' is already used" in checks["manifest"]["message"]


def test_deals_are_played_without_a_min_score():
    write_bot("mine", before_moving("assert message['id'] < 100"))
    checks = verdict("mine", *one_table(players=4), "--deals", 30, status=1)
    assert (checks["games-holdup"]["status"], checks["deals"]["fault"]) == ("pass", "crash")
