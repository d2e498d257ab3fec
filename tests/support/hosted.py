"""Makes submissions out of `misbehaving/`, and reads what became of them."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import psutil
import pytest

from sevenup_cli import new_game
from sevenup_cli.bots.manifest import read_manifest
from sevenup_cli.config.settings import Limits
from sevenup_cli.games.game import Setup, View
from sevenup_cli.games.lineup import Lineup
from sevenup_cli.referee.players import BotFault
from sevenup_cli.runner.launch import RunEnvironment
from sevenup_cli.runner.limits.usage import can_measure_waiting
from sevenup_cli.runner.player import seated
from support.command import ROOT, wait_until, write

MISBEHAVING = ROOT / "tests" / "data" / "misbehaving"
PYTHON = [sys.executable, "-S"]
PATIENT = {"move_time": "60s", "startup_time": "60s"}


def submission(folder, files=(), **manifest):
    """A bot's folder, with this bot.yaml and these files from `misbehaving/`."""
    write(Path(folder, "bot.yaml"), json.dumps(manifest))
    for file in files:
        shutil.copy(MISBEHAVING / file, folder)
    return Path(folder)


def with_habit(folder, habit, mark="", **manifest):
    return submission(folder, ["bot.py"], command=[*PYTHON, "bot.py", habit, mark], **manifest)


def spending(how, moves, startup=0, folder="timed"):
    """A bot that spends its time as `misbehaving/timed.py` describes."""
    options = {"how": how, "moves": moves, "startup": startup}
    return submission(folder, ["timed.py"], command=[*PYTHON, "timed.py"], options=options)


@contextmanager
def seated_alone(folder, sandbox="off", sandbox_paths=(), **limits):
    """The table at which this bot sits. Limits that are not given are generous."""
    bot = read_manifest(Path(folder, "bot.yaml").resolve())
    limits = {"move_time": 60, "startup_time": 60, **limits}
    environment = RunEnvironment(Limits(**limits), sandboxed=sandbox != "off", readable=sandbox_paths)
    with seated([bot], Setup.of(Lineup, 2, {}), environment) as table:
        yield table


def ask(player, moves):
    """Start a game, and ask for its first move this many times."""
    game = new_game("lineup", players=2, seed=1)
    player.start(View(game, 0), 0)
    for _ in range(moves):
        player.move(("stock", "discard"))


def fault_of(folder, sandbox="off", moves=1, **limits):
    """The fault that a bot makes when it is started and asked for some moves, or `None`."""
    with seated_alone(folder, sandbox, **limits) as table:
        try:
            ask(table.players[0], moves)
        except BotFault as fault:
            return fault
    return None


@contextmanager
def busy_core(programs=4):
    """Keep this thread, and all that it starts, on one core that some busy programs share."""
    if not can_measure_waiting():
        pytest.skip("this system does not say how long a process waits for a core")
    allowed = os.sched_getaffinity(0)
    # Always the same core, so that tests which run side by side never fill all the cores between them.
    os.sched_setaffinity(0, {max(allowed)})
    spin = [*PYTHON, "-c", "import signal\nsignal.alarm(120)\nwhile True: pass"]
    spinners = [subprocess.Popen(spin, start_new_session=True) for _ in range(programs)]
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def running(*words):
    """The live processes that began after this one, and have all these words in their command."""
    found, began = [], psutil.Process().create_time()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.create_time() >= began and set(words) <= set(process.cmdline()):
                found.append(process)
    return found


def assert_gone(mark):
    """A killed process takes a moment to go, but one that was left alone would outlast this wait."""
    wait_until(lambda: not running(mark), patience=20)


@contextmanager
def marking():
    """A word for a test's bots to carry. Any that a failing test leaves behind are ended."""
    mark = uuid4().hex
    try:
        yield mark
    finally:
        for process in running(mark):
            with suppress(psutil.Error):
                process.kill()


def checks_by_bot(report):
    return {bot["name"]: {check["name"]: check for check in bot["checks"]} for bot in report["bots"]}


def failures(checks):
    return [check for check in checks.values() if check["status"] == "fail"]


def told(check):
    """All that a check says to the author."""
    return "\n".join([check["message"], check["advice"], *check["stderr"]])
