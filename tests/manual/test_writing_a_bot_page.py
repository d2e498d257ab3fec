"""The examples in docs/guides/writing-a-bot.md work, and so do those in a starter's README."""

import subprocess
import sys
from pathlib import Path

import pytest
from support.command import ROOT, sevenup, write, write_bot
from support.examples import commands, run
from support.manual import blocks

pytestmark = pytest.mark.slow
PAGE = "writing-a-bot.md"


def test_the_commands():
    seeded = [[*words, "--seed", "1"] if words[0] == "match" else words for words in commands(PAGE)]
    *_, review, asked, verdict, fed = map(run, seeded)
    assert "9H" in asked and Path("tests.yaml").exists()
    assert "mine is stronger" in verdict and "Decisions" in review and "differently at 0 of" in fed

    # The guide goes on in the same folder.
    manifest = Path("mine/bot.yaml").read_text()
    write("mine/bot.yaml", manifest.replace("command: python3 bot.py", "python: bot.py:MyBot"))
    for source in blocks(PAGE, "python")[:2]:
        write("mine/bot.py", source)
        assert "mine" in run(["match", "mine", "random", "--deals", "1", "--move-time", "60"])
    write_bot("mine", blocks(PAGE, "python")[2], *blocks(PAGE, "yaml"))
    assert "1 bot passed" in run(["validate", "mine", "--players", "2"])


def test_the_position_in_the_guide_and_in_the_help_can_be_reached():
    (words,) = (words for words in commands(PAGE) if words[0] == "ask")
    assert words[2] in sevenup("ask", "-h").stdout
    assert sevenup(*words[:-1], "random").stderr == ""


def test_the_bots():
    typed_class, dict_class, program = blocks(PAGE, "python")
    (manifest,) = blocks(PAGE, "yaml")
    class_manifest = manifest.replace("command: python3 bot.py", "python: bot.py:MyBot")
    write_bot("program", program, manifest)
    write_bot("typed", typed_class, class_manifest)
    write_bot("dicts", dict_class, class_manifest)
    report = run(["validate", "program", "typed@samples=1", "dicts", "--players", "2", "--move-time", "60"])
    assert "3 bots passed" in report and "WARN" not in report


def test_a_few_steps_of_the_tuning_example():
    (example,) = blocks("tuning.md", "python")
    script = write("tune.py", example.replace("range(12)", "range(3)").replace("deals=200", "deals=20"))
    assert "is stronger" in subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout


def test_the_commands_of_a_starters_readme_run_from_its_folder(monkeypatch):
    sevenup("new-bot", "mine")
    monkeypatch.chdir("mine")
    checked, played, reviewed, _ = (run(words) for words in commands(ROOT / "bots/python/README.md"))
    assert "1 bot passed" in checked and "mine" in played and "mine" in reviewed
