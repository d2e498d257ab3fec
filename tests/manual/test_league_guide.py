"""The examples in docs/guides/running-a-league.md work."""

import shlex
from pathlib import Path

import pytest
import yaml
from support.command import FIRST_LEGAL, write, write_bot
from support.examples import commands, run, run_page
from support.manual import blocks
from support.tournaments import LAST_LEGAL

PAGE = "running-a-league.md"
pytestmark = pytest.mark.slow


def test_the_commands(sandbox_works):
    write_bot("submissions/one")
    write_bot("submissions/two")
    write_bot("submissions/broken", manifest="")
    counted, played, markdown, published, _, updated, history, _ = run_page(PAGE)
    write("league.yaml", Path("league.yaml").read_text() + "limits: {move_time: 2s}\n")
    amended = run(commands(PAGE)[-1])
    assert "6 games" in counted and "6 games" in played and "| Bot" in markdown and "index.html" in published
    assert updated == played and "one v1" in history and "1 s was too short for Java" in " ".join(amended.split())


def test_two_rounds_of_the_afternoons_loop(sandbox_works):
    write("league.yaml", blocks(PAGE, "yaml")[0].replace("deals: 200", "deals: 1"))
    (script,) = blocks(PAGE, "bash")
    first, *loop = (shlex.split(line)[1:] for line in script.splitlines() if "sevenup" in line)
    run(first)
    for source in (FIRST_LEGAL, LAST_LEGAL):
        write("inbox/owls.py", source)
        for words in loop:
            run(words)
    assert "owls changed, and is now at version 2." in Path("event-site/index.html").read_text()


def test_two_nights_of_the_ladder(sandbox_works, monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    league, workflow = blocks(PAGE, "yaml")
    write("league.yaml", league.replace("deals: 200", "deals: 1"))
    script = yaml.safe_load(workflow)["jobs"]["ladder"]["steps"][1]["run"]
    for source in (FIRST_LEGAL, LAST_LEGAL):
        write_bot("submissions/one", source)
        said = [run(shlex.split(line)[1:]) for line in script.splitlines()]
    assert "one v2" in said[1] and Path("site/index.html").exists() and not Path("site/games.jsonl").exists()
