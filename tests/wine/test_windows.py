"""Drives the wheel on Windows from Linux, through Wine. `make test-windows` sets that up, and runs these."""

import json
import os
import re
import shlex
import subprocess
import zipfile
from pathlib import Path

import pexpect
import pytest
from support.command import FIRST_LEGAL, need, sevenup, write, write_config
from support.terminal import Terminal

WITHOUT_ESCAPE_CODES = """\
from prompt_toolkit.output import windows10
from sevenup_cli.cli import main

windows10.is_win_vt100_enabled = lambda: False
main()
"""
"""Wine's console says that it obeys escape codes, but prints them. So the game is drawn as on an older console."""


@pytest.fixture(autouse=True)
def _wine():
    need("wine")
    if "WINEPATH" not in os.environ:
        pytest.skip("'make test-windows' has not set up a Windows Python")


def on_windows(*words, status=0):
    done = subprocess.run(["wine", "sevenup", *words], input="", capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done


@pytest.mark.parametrize("variant", ["holdup", "lineup"])
def test_a_game_is_played_to_its_end_in_the_console(variant):
    words = f"play --variant {variant} --seed 1 --pace 0 --out run"
    console = Terminal(words, program=["wine", "python", write("old_console.py", WITHOUT_ESCAPE_CODES).name])
    try:
        console.wait_for("(?s)Be first to.*quit")
        for _ in range(500):
            if "Play again?" in console.screen:
                break
            console.press("1\r~")  # The last key shows when the move has been made.
            if console.wait_for(r"> ~_|Play again\?")[0] == "> ~_":
                console.press("\x7f")
                console.wait_for("> ~_", gone=True)
        assert re.search("You win!|wins", console.screen) and re.search("[♣♦♥♠]", console.screen)
        console.press("n")
        console.child.expect(pexpect.EOF)
        assert console.child.wait() == 0
    finally:
        console.child.close(force=True)
    (game,) = map(json.loads, sevenup("export", "run").stdout.splitlines())
    assert game["variant"] == variant and not game["faults"]


def test_ctrl_c_in_the_console_stops_a_league_which_then_resumes():
    write_config(sandbox="off", deals=1_000_000, players=2, bots=["random", "greedy"])
    words = ["tournament", "league.yaml", "--workers", "2", "--out", "run"]
    console = Terminal(shlex.join(words), program=["wine", "sevenup"])
    try:
        console.wait_for(r"[1-9][\d.,]*k?/")
        console.press("\x03")
        console.wait_for("(?i)resume")
        console.child.expect(pexpect.EOF)
    finally:
        console.child.close(force=True)
    assert "Traceback" not in console.raw
    on_windows(*words, "--max-time", "1s")


def write_league(**settings):
    sevenup("new-bot", "bots/starter")
    sevenup("new-bot", "bots/Zoë", "--lang", "python-search")
    bots = ["random", "expert", "bots/starter", {"path": "bots/Zoë", "options": {"samples": 1}}]
    write_config(sandbox="off", players=3, bots=bots, **settings)


@pytest.mark.parametrize("variant", ["holdup", "lineup"])
def test_a_seeded_league_gives_the_same_export_on_both_systems(variant):
    write_league(variant=variant, deals=3)
    sevenup("tournament", "league.yaml", "--out", "linux")
    on_windows("tournament", "league.yaml", "--out", "windows")
    expected = sevenup("export", "linux").stdout
    assert expected.count("\n") == 36
    assert on_windows("export", "windows").stdout == expected
    assert sevenup("export", "windows").stdout == expected


@pytest.mark.parametrize(("begins", "ends"), [(sevenup, on_windows), (on_windows, sevenup)])
def test_entries_and_a_run_from_one_system_are_finished_and_audited_on_the_other(begins, ends):
    with zipfile.ZipFile("ana.zip", "w") as archive:
        archive.writestr("bot.py", "#!/usr/bin/env python3\n" + FIRST_LEGAL)
        archive.writestr("data/table.txt", "1 2 3\r\n")
    write("Zoë/bot.py", FIRST_LEGAL)
    begins("import", "ana.zip", "Zoë", "--out", "entries")
    write_config(sandbox="off", players=2, deals=2, bots=["random", "entries/*"])
    begins("tournament", "league.yaml", "--out", "run")

    files = {path: path.read_bytes() for path in Path("entries").glob("[!.]*/**/*") if path.is_file()}
    assert "unchanged" in ends("import", "ana.zip", "Zoë", "--out", "entries").stdout
    assert files == {path: path.read_bytes() for path in files}
    ends("tournament", "league.yaml", "--out", "run", "--deals", "5")  # A changed fingerprint would be refused.
    ends("publish", "run", "--out", "site", "--final")
    sevenup("audit", "site")
    on_windows("audit", "site")
    sevenup("tournament", "league.yaml", "--out", "unbroken", "--deals", "5")
    assert sorted(sevenup("export", "run").stdout.split()) == sorted(sevenup("export", "unbroken").stdout.split())
