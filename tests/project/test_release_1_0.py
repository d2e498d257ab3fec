"""What earlier releases stored, sent and named. The fixtures in `data/released/` are never regenerated."""

import json
import shutil
from pathlib import Path

import pytest
from support.command import ROOT, exported, sevenup, sevenup_json
from support.released import lines_of, within

import sevenup_cli.cli
from sevenup_cli.cli.root import sevenup as group

RELEASED = ROOT / "tests" / "data" / "released" / "format-1"
RUNS = ("holdup", "lineup", "series")


@pytest.fixture(autouse=True)
def _copy(_own_folder):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)


@pytest.mark.slow
@pytest.mark.parametrize("run", RUNS)
def test_a_run_folder_opens_whole(run):
    games, table = lines_of(f"{run}.jsonl"), json.loads(Path(f"{run}.json").read_text())
    assert within(exported(run), games) == games
    assert within(sevenup_json("standings", run), table) == table
    sevenup("report", run, "--out", "report.html")
    assert all(row["name"] in Path("report.html").read_text() for row in table["standings"])


@pytest.mark.parametrize("run", RUNS)
def test_an_export_verifies(run):
    assert f"{len(lines_of(f'{run}.jsonl'))} games verified" in sevenup("replay", f"{run}.jsonl", "--verify").stdout


@pytest.mark.slow
@pytest.mark.parametrize("run", ["holdup", "lineup"])
def test_a_run_resumes_and_its_partial_block_replays_the_same(run):
    old = lines_of(f"{run}.jsonl")
    sevenup("tournament", f"{run}.yaml", "--out", run, "--deals", 12)
    new = {game["id"]: game for game in exported(run)}
    assert len(new) > len(old)
    for game in old:
        assert within(new[game["id"]], game) | {"faults": []} == game | {"faults": []}


@pytest.mark.slow
@pytest.mark.parametrize("run", ["holdup", "lineup"])
def test_a_protocol_1_bot_gets_the_dialogue_that_it_was_written_for(run):
    sevenup("tournament", f"{run}.yaml", "--out", "new", "--deals", 1)
    dialogue = lines_of(f"{run}-dialogue.jsonl")
    known = [
        message
        for message in lines_of("new/logs/echo.log")
        if message.get("type") in (None, "hello", "ready", "start", "turn", "end", "bye")
    ]
    assert within(known, dialogue) == dialogue


def test_commands_and_flags_stay():
    for command, flags in json.loads(Path("flags.json").read_text()).items():
        assert set(flags) <= {flag for option in group.get_command(None, command).params for flag in option.opts}


def test_the_public_python_names(capsys):
    assert "__version__" in sevenup_cli.__all__ and sevenup_cli.cli.__all__ == ["main"]
    with pytest.raises(SystemExit) as ending:
        sevenup_cli.cli.main(["--version"])
    assert ending.value.code == 0 and sevenup_cli.__version__ in capsys.readouterr().out
