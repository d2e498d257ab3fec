"""`validate` in a shared repository, and under a tournament's own terms."""

import re
import shutil
from pathlib import Path

import pytest
from support.command import FIRST_LEGAL, sevenup, sevenup_json, write, write_bot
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


def test_a_pattern_must_match_here_or_on_the_base_commit():
    write_bot("subs/gone")
    write("subs/README.md", "Put your bot here.")
    commit()
    shutil.rmtree("subs/gone")
    assert "subs/gone was deleted." in sevenup("validate", "subs/*/", "--changed-since", "HEAD").stdout
    assert "no bot matches 'subs/*'." in sevenup("validate", "subs/*", status=2).stderr
    for pattern in ("sub/*", "subs/*.zip"):
        said = sevenup("validate", "subs/*", pattern, "--changed-since", "HEAD", status=2).stderr
        assert f"no bot matches '{pattern}', here or on the base commit" in said


def test_a_folder_that_is_named_like_the_pattern_hides_no_other_bot():
    write_bot("subs/*")
    write("subs/bad/bot.yaml", "comand: x")
    assert "1 of 2 bots failed: bad" in sevenup("validate", "subs/*", *one_table(players=2), status=1).stdout


def test_not_worse_needs_a_commit(monkeypatch):
    monkeypatch.delenv("GITHUB_BASE_REF", raising=False)
    assert "--changed-since origin/main" in sevenup("validate", "random", "--not-worse", 5, status=2).stderr


def test_staged_checks_just_what_would_be_committed():
    write_bot("bots/mine", f"import helper\n{FIRST_LEGAL}")
    flags = ("--staged", *one_table(players=2), "--junit", "report.xml")
    git("init")
    git("add", "--all")
    write("bots/mine/helper.py", "")
    for word in ("bots/mine", Path("bots/mine").resolve(), "bots/*"):
        said = sevenup("validate", word, *flags, status=1).stdout
        assert "No module named 'helper'" in said and re.search("To reproduce: .* --staged", said)
    assert "<failure" in Path("report.xml").read_text()
    git("add", "bots")
    write("bots/mine/bot.py", "This edit is not staged.")
    write("league.yaml", "Nor is this one.")
    done = sevenup("validate", ".", "--staged", "--config", "../../league.yaml", cwd="bots/mine")
    assert done.stdout.startswith("Bot mine")
    git("commit", "--message", "Add a bot")
    assert "No bot has changed" in sevenup("validate", "bots/*", *flags, "--changed-since", "HEAD").stdout
    assert Path("bots/mine/bot.py").read_text() == "This edit is not staged."


@pytest.mark.parametrize(
    ("listed", "status"),
    [("tabulate==0.8.1", "warn"), ("git+https://example.com/x", "warn"), ("sevenup\n# No", "skip")],
)
def test_requirements_that_were_not_installed_do_not_pass_in_silence(listed, status):
    write_bot("mine")
    write("mine/requirements.txt", listed)
    build = verdict("mine", *one_table(players=2), status=0)["build"]
    assert (build["status"], "--fetch" in build["advice"]) == (status, status == "warn")
