"""No bot outlives the referee, starves a rival, or makes the referee grow or wait."""

import os
import re
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from support.command import (
    FIRST_LEGAL,
    ROOT,
    SEVENUP,
    exported,
    rows_by_name,
    sevenup,
    sevenup_json,
    wait_until,
    write_bot,
    write_config,
)
from support.hosted import PATIENT, PYTHON, assert_gone, fault_of, marking, running, submission, with_habit

from sevenup_cli.bots.manifest import read_manifest
from sevenup_cli.config.settings import Limits
from sevenup_cli.games.game import Setup
from sevenup_cli.games.lineup import Lineup
from sevenup_cli.runner.launch import RunEnvironment
from sevenup_cli.runner.limits import cores
from sevenup_cli.runner.player import seated

pytestmark = pytest.mark.slow


@pytest.fixture
def mark():
    with marking() as word:
        yield word


def play(bots, sandbox, limits=(), **settings):
    """Each bot's faults, as kind and detail."""
    settings = {"deals": 1, "players": 2, "workers": 1, "sandbox": sandbox, **settings}
    sevenup("tournament", write_config(bots=bots, limits=PATIENT | dict(limits), **settings), "--out", "run")
    faults = {}
    for game in exported("run"):
        for fault in game["faults"]:
            faults.setdefault(game["seats"][fault["seat"]], set()).add((fault["kind"], fault["detail"]))
    return faults


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_a_signal_in_a_long_move_leaves_no_process(start, mark, any_sandbox, number, status, workers):
    """The move may last an hour, and the paused rival has children that ignore signals."""
    bots = [with_habit("stuck", "stuck", mark), with_habit("parent", "children", mark)]
    limits = {"move_time": "1h", "startup_time": "60s"}
    config = write_config(bots=bots, deals=2, batch_deals=1, workers=workers, sandbox=any_sandbox, limits=limits)
    referee = start(*SEVENUP, "tournament", config, "--out", "run")
    wait_until(lambda: len(running(mark, "asleep")) == workers)
    referee.send_signal(number)
    assert referee.wait(60) == status
    assert_gone(mark)
    assert sevenup_json("standings", "run")["games"] == 0


KILLED_AT_LAUNCH = """\
import os, signal, sys
from sevenup_cli.runner.process import groups
from support.hosted import fault_of
groups.watch = lambda group: os.kill(os.getpid(), signal.SIGKILL)
fault_of(*sys.argv[1:])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can find a process by its pipe")
def test_kill_9_in_the_instant_of_a_launch_leaves_no_process(start, mark, any_sandbox, monkeypatch):
    """The referee dies just after the bot's process exists. This bot would outlive the end of its input."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    bot = submission("sleeper", command=[*PYTHON, "-c", "import time; time.sleep(150)", mark])
    assert start(sys.executable, "-c", KILLED_AT_LAUNCH, bot, any_sandbox).wait(60) == -signal.SIGKILL
    assert_gone(mark)


FORKS_AFTER_A_GAME = """\
import os, sys
from sevenup_cli.runner.process import groups
from support.hosted import fault_of
fault_of(sys.argv[1])
reaper = groups._reaper()
until_parent_ends, held_by_parent = os.pipe()
if os.fork() == 0:
    os.close(held_by_parent)
    os.read(until_parent_ends, 1)
    os._exit(0)
reaper.communicate(timeout=50)
"""


def test_a_forked_child_does_not_keep_the_reaper_and_so_its_parent_waiting(start, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    assert start(sys.executable, "-c", FORKS_AFTER_A_GAME, with_habit("mine", "none")).wait(100) == 0


def test_an_interrupted_validation_leaves_no_process_and_no_copy(start, mark, any_sandbox, tmp_path, monkeypatch):
    (temp := tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temp))
    referee = start(
        *SEVENUP, "validate", with_habit("stuck", "stuck", mark), "--move-time", "1h", "--sandbox", any_sandbox
    )
    wait_until(lambda: running(mark, "asleep"))
    referee.terminate()
    assert referee.wait(60) == 143
    assert_gone(mark)
    assert not list(temp.iterdir())


def test_the_limit_on_processes_holds(each_sandbox, mark):
    fault = fault_of(with_habit("forks", "forks", mark), "required", moves=5, processes=20)
    assert fault.kind == "crash" and "limit of 20 processes" in fault.detail
    assert_gone(mark)


def test_the_sandbox_ends_even_a_daemon(each_sandbox, mark):
    assert play([with_habit("daemon", "daemon", mark), "random"], "required") == {}
    assert_gone(mark)


def test_a_death_is_seen_though_a_child_keeps_the_pipes_busy(any_sandbox, mark):
    """With an hour to move, only noticing the exit can end this run."""
    fault = fault_of(with_habit("noisy", "dies-noisily", mark), any_sandbox, move_time=3600)
    assert (fault.kind, fault.detail) == ("crash", "it exited with status 4")
    assert_gone(mark)


def test_a_rival_that_needs_half_of_its_time_is_never_late(any_sandbox, mark):
    """Thirty spinners on its core would leave it a thirtieth."""
    bots = [with_habit("spinner", "spins", mark, options={"spinners": 30}), with_habit("thinker", "thinks", mark)]
    assert "thinker" not in play(bots, any_sandbox, {"move_time": "100ms"})
    assert_gone(mark)


def test_bots_are_paused_while_a_person_thinks(start, mark):
    words = ["play", with_habit("mine", "none", mark), "--seed", 1, "--move-time", 60, "--sandbox", "off"]
    game = start(*SEVENUP, *words, stdin=subprocess.PIPE)
    wait_until(lambda: [process.status() for process in running(mark)] == ["stopped"])
    shown, _ = game.communicate("1\n" * 30, timeout=100)
    assert "Places:" in shown and "forfeit" not in shown


def test_answers_without_reading_end_in_a_timeout_not_a_blocked_write(sandbox, mark):
    fault = fault_of(with_habit("blind", "blind", mark), sandbox, moves=4000, move_time=0.1)
    assert fault.kind == "timeout" and "left its input unread" in fault.advice


@pytest.mark.parametrize(
    ("habit", "kind"),
    [
        ("endless-line", "malformed"),
        ("endless-lines", "malformed"),
        ("endless-blanks", "timeout"),
        ("stderr-flood", ""),
    ],
)
def test_the_referee_holds_little_of_a_flood(mark, habit, kind):
    bot = with_habit("flood", habit, mark)
    limits = {"move_time": 0.1, "startup_time": 0.5} if kind == "timeout" else {}
    tracemalloc.start()
    try:
        fault = fault_of(bot, moves=10, **limits)
    finally:
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert (fault.kind if fault else "") == kind and peak < 4 << 20


def test_bots_play_on_a_python_without_poll():
    """Some builds for macOS lack it."""
    script = "import select; del select.poll; from sevenup_cli.cli import main; main()"
    words = ["match", with_habit("mine", "none"), "random", "--deals", 1, "--move-time", 60, "--sandbox", "off"]
    assert rows_by_name(sevenup_json(*words, program=(sys.executable, "-c", script)))["mine"]["faults"] == 0


def test_the_log_of_faults_names_their_games():
    write_bot("mine", FIRST_LEGAL.replace('["legal"][0]', '["type"]'))
    sevenup("match", "mine", "random", "--deals", 1, "--out", "run")
    named = re.findall(r"^Game (.+)", Path("run/logs/mine.faults.log").read_text(), re.MULTILINE)
    assert len(named) == 2 and named == [game["id"] for game in exported("run")]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can keep a process to a core")
def test_bots_that_start_on_spare_cores_play_on_the_tables_own(sandbox, monkeypatch):
    """The locks get names of their own, so that other tests' tables hold none of them."""
    monkeypatch.setattr(cores, "_lock_name", lambda core: f"\0sevenup-test-{os.getpid()}-{core}")
    spare = min(cores.usable_cores() - 1, 1)
    bot = read_manifest(with_habit("mine", "children").resolve() / "bot.yaml")
    environment = RunEnvironment(Limits(startup_time=60), sandboxed=sandbox != "off")
    with seated([bot, bot], Setup.of(Lineup, 2, {}), environment) as table:
        home = os.sched_getaffinity(0)
        (core,) = home
        assert cores._is_claimed(core)
        assert cores._is_claimed(core), "a second probe finds the lock's backlog full, which must count as claimed too"
        spare *= not table.externals[0].sandbox.needs_the_referee
        table.launch()
        trees = [player.connection.tree for player in table.externals]
        assert sum(os.sched_getaffinity(tree.process.pid) != home for tree in trees) == spare
        for player in table.externals:
            player.handshake()
        assert [os.sched_getaffinity(pid) for tree in trees for pid in tree.own_members] == [home] * 4
    assert not cores._is_claimed(*home)
