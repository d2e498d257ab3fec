"""A bot is charged for its own time, all of it, and nothing else."""

import json
import pickle
import re
import signal
import threading
import time
from contextlib import nullcontext, suppress
from pathlib import Path

import psutil
import pytest
from support.command import FIRST_LEGAL, SEVENUP, exported, rows_by_name, sevenup, wait_until, write_bot, write_config
from support.hosted import PYTHON, ask, busy_core, fault_of, seated_alone, spending

from sevenup_cli.bots.spec import ProgramBot
from sevenup_cli.referee.players import BotFault
from sevenup_cli.referee.timing import StarvedError, Timed
from sevenup_cli.runner.connection import run_timed
from sevenup_cli.runner.launch import RunEnvironment, launch_of
from sevenup_cli.runner.limits import clock, cores, usage
from sevenup_cli.runner.sandbox.choice import why_no_sandbox

MOVE_TIME = 0.1
slow = pytest.mark.slow


@pytest.fixture
def sandbox():
    """The clock works alike with and without it, so these tests take it wherever it is to be had."""
    return "off" if why_no_sandbox() else "required"


def needing(share, how, move_time=MOVE_TIME):
    """A bot that needs this share of its time for each move but the first, which has more."""
    return spending(how, [0, share * move_time])


@slow
@pytest.mark.parametrize("how", ["compute", "threads", "python-threads", "nice"])
def test_a_bot_is_in_time_on_a_core_so_busy_that_the_wall_clock_would_fail_it(sandbox, how):
    """Five busy programs stretch its 60 ms to 360, and it has 140 ms to spare."""
    with busy_core(5), seated_alone(needing(0.3, how, 0.2), sandbox, move_time=0.2) as table:
        ask(table.players[0], moves=2)
        assert "busy" in table.machine_notes()
        assert "busy" not in table.machine_notes()


@slow
@pytest.mark.parametrize(("how", "share", "move_time"), [("children", 0.3, 0.4), ("stderr", 0.2, 0.2)])
def test_children_and_the_wait_for_stderr_cost_only_their_own_time(sandbox, how, share, move_time):
    with busy_core():
        assert fault_of(needing(share, how, move_time), sandbox, moves=2, move_time=move_time) is None


@slow
@pytest.mark.parametrize("busy_programs", [0, 2])
@pytest.mark.parametrize("how", ["compute", "threads", "children", "nice"])
def test_a_bot_that_needs_120_percent_times_out(sandbox, how, busy_programs):
    move_time = 0.2 if how == "children" else MOVE_TIME
    with busy_core(busy_programs):
        fault = fault_of(needing(1.2, how, move_time), sandbox, moves=2, move_time=move_time)
    assert (fault.kind, fault.detail) == ("timeout", f"it gave no answer within {move_time} s")
    assert "of processor time" in fault.advice and "too slow" in fault.advice and "lush" not in fault.advice


def test_threads_on_several_cores_win_no_time(any_sandbox, monkeypatch):
    monkeypatch.setattr(cores, "_claim_core", lambda lock, allowed, current: None)
    with seated_alone(needing(1.2, "threads"), any_sandbox, move_time=MOVE_TIME) as table:
        with pytest.raises(BotFault, match="timeout"):
            ask(table.players[0], moves=2)
        assert ("shared_core" in table.machine_notes()) == cores.CAN_CLAIM_CORES


def test_children_that_nobody_waits_for_win_no_time(any_sandbox):
    assert fault_of(needing(5, "unwaited-children"), any_sandbox, moves=2, move_time=MOVE_TIME).kind == "timeout"


@pytest.mark.parametrize("busy_programs", [0, pytest.param(4, marks=slow)])
def test_a_bot_that_sleeps_is_cut_off(sandbox, busy_programs):
    with busy_core(busy_programs):
        fault = fault_of(spending("sleep", [0, 100]), sandbox, moves=2, move_time=MOVE_TIME)
    assert fault.kind == "timeout" and "asleep" in fault.advice and "lush" not in fault.advice


def test_waiting_is_no_excuse_while_the_core_is_idle(sandbox, monkeypatch):
    """The core is made to look idle, and the bot's threads to have waited for it all the time."""
    monkeypatch.setattr(usage, "idle_time", lambda core: time.monotonic())
    monkeypatch.setattr(clock, "_waiting_between", lambda before, after: 100)
    monkeypatch.setattr(clock, "_quota", lambda: None)
    with busy_core(0):
        assert fault_of(spending("sleep", [0, 2]), sandbox, moves=2, move_time=MOVE_TIME).kind == "timeout"


@pytest.mark.parametrize("first_move", [0.0001, 0.03], ids=["quick", "slow"])
def test_a_bot_cannot_keep_thinking_between_its_turns(any_sandbox, first_move):
    with seated_alone(spending("ponder", [first_move, 0]), any_sandbox, move_time=1) as table:
        ask(table.players[0], moves=1)
        tree = table.externals[0].connection.tree
        baseline = tree.baseline()
        wait_until(lambda: tree.paused or tree.processor_time_since(baseline) > 0.1)
        if not tree.paused:
            ask(table.players[0], moves=1)
        (pid,) = tree.own_members
        wait_until(lambda: psutil.Process(pid).status() == psutil.STATUS_STOPPED, patience=10)


@slow
@pytest.mark.parametrize(("seconds", "kind"), [(0.2, None), (0.6, "startup")])
def test_start_up_is_timed_fairly(sandbox, seconds, kind):
    with busy_core(2):
        fault = fault_of(spending("compute", [0], startup=seconds), sandbox, startup_time=0.5)
    assert (fault and fault.kind) == kind


def command(script):
    builder = ProgramBot("builder", folder=Path.cwd(), command=(*PYTHON, "-c", script))
    return launch_of(builder, RunEnvironment())


@slow
@pytest.mark.parametrize(
    ("script", "status"),
    [("while time.process_time() < 0.15: pass", 0), ("while True: pass", None), ("time.sleep(100)", None)],
)
def test_a_build_is_timed_fairly(script, status):
    with busy_core(2):
        assert run_timed(command(f"import time\n{script}"), allowed=0.3).status == status


def test_a_build_can_be_cancelled():
    cancelled = threading.Event()
    cancelled.set()
    assert run_timed(command("import time; time.sleep(100)"), 3600, cancelled).status is None


@pytest.fixture
def machine_is_tested_soon(monkeypatch):
    monkeypatch.setattr(clock, "MOST_STRETCH", 0.5)
    monkeypatch.setattr(clock, "STRETCH_MARGIN", 0)


@slow
def test_a_starved_machine_is_no_fault_of_the_bot(sandbox, machine_is_tested_soon, monkeypatch):
    """Four busy programs leave a fifth of the core, which is made to count as too little."""
    monkeypatch.setattr(clock, "STARVED_SHARE", 0.9)
    with busy_core(), pytest.raises(StarvedError, match="too busy") as raised:
        fault_of(needing(0.8, "compute"), sandbox, moves=2, move_time=MOVE_TIME)
    assert pickle.loads(pickle.dumps(raised.value)).exit_code == 3


@slow
def test_a_bot_that_alone_is_held_up_cannot_claim_a_starved_machine(sandbox, machine_is_tested_soon, monkeypatch):
    """The referee is made to find a whole core, as it would if the bot had lowered its own priority."""
    monkeypatch.setattr(usage, "share_of_core", lambda seconds: 1.0)
    with busy_core():
        assert fault_of(needing(0.9, "compute"), sandbox, moves=2, move_time=MOVE_TIME).kind == "timeout"


def test_without_the_kernels_accounts_the_wall_clock_is_kept_and_noted(monkeypatch):
    monkeypatch.setattr(usage, "can_measure_waiting", lambda: False)
    with seated_alone(spending("sleep", [0, 100]), move_time=MOVE_TIME) as table:
        with pytest.raises(BotFault, match="timeout"):
            ask(table.players[0], moves=2)
        assert "wall_clock" in table.machine_notes()


@slow
@pytest.mark.parametrize("bots_too", [True, False])
def test_a_frozen_run_charges_nobody(start, bots_too, tmp_path, monkeypatch):
    """The run is stopped in mid-move, for longer than the move may take."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    napping = tmp_path / "napping"
    bot = spending("naps", [0, 0.2, 0])
    words = ["match", bot, "random", "--deals", 1, "--move-time", "600ms", "--sandbox", "off", "--out", "run"]
    referee = psutil.Process(start(*SEVENUP, *words).pid)
    wait_until(napping.exists)
    frozen = [referee, *referee.children(recursive=True)] if bots_too else [referee]
    for number in (signal.SIGSTOP, signal.SIGCONT):
        for process in frozen:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        time.sleep(0.8 if number == signal.SIGSTOP else 0)
    assert referee.wait(60) == 0
    assert not any(game["faults"] for game in exported("run"))


@slow
def test_a_stall_does_not_bring_back_the_children_of_earlier_moves(sandbox, monkeypatch):
    """A hundred quick moves use a child each, and more than one `move_time` in all. Then the referee stalls."""
    with seated_alone(spending("children", [0.004]), sandbox, move_time=0.4) as table:
        (player,) = table.externals
        ask(player, moves=100)
        send = player.connection.process.send
        monkeypatch.setattr(player.connection.process, "send", lambda data: (send(data), time.sleep(0.6)))
        ask(player, moves=1)
        assert player.last_move_time < 0.4


def test_a_system_that_cannot_claim_cores_is_not_said_to_share_them(monkeypatch):
    monkeypatch.setattr(cores, "CAN_CLAIM_CORES", False)
    monkeypatch.setattr(cores, "own_core", nullcontext)
    with seated_alone(spending("compute", [0])) as table:
        assert "shared_core" not in table.machine_notes()


@slow
def test_a_run_on_a_busy_core_equals_a_quiet_one_and_says_so(sandbox):
    bot = spending("compute", [0, 0.06, 0])
    config = write_config(bots=[bot, "random"], deals=1, workers=1, sandbox=sandbox, limits={"move_time": "200ms"})
    sevenup("tournament", config, "--out", "quiet")
    with busy_core(5):
        done = sevenup("tournament", config, "--out", "busy", "--format", "json")
    standings = json.loads(done.stdout)
    assert rows_by_name(standings)["timed"]["faults"] == 0
    assert exported("busy") == exported("quiet")
    assert "The machine was busy" in done.stderr and not standings["notes"]  # Only the organiser is told.


@slow
def test_a_bot_cannot_hold_a_table_up_with_calls_that_are_dear_for_the_referee(landlock):
    """Each call takes the referee milliseconds and the bot next to nothing, so these would take about a minute."""
    source = "import os\nfor _ in range(5000):\n    os.stat('/usr' + '/../usr' * 580)\n"
    fault = fault_of(write_bot("mine", source + FIRST_LEGAL), "required", startup_time=0.2)
    assert fault.detail == "it gave no 'ready' within 0.2 s"
    processor_time = float(re.search(r"with ([0-9.]+) s of processor time", fault.advice)[1])
    assert processor_time < 0.2


def test_only_the_first_move_may_use_the_rest_of_start_up(sandbox):
    with seated_alone(spending("compute", [0.15]), sandbox, move_time=MOVE_TIME) as table:
        ask(table.players[0], moves=1)
        assert table.externals[0].slowest_later_move == 0
        with pytest.raises(BotFault, match="timeout"):
            ask(table.players[0], moves=1)


@slow
def test_time_used_at_start_up_is_not_there_for_the_first_move(sandbox):
    fault = fault_of(spending("compute", [0.4], startup=0.3), sandbox, move_time=0.05, startup_time=0.6)
    assert fault.detail == "it gave no answer within 0.05 s and the rest of its start-up time"


@slow
def test_the_bank_pays_for_slow_moves_and_is_full_again_in_each_game(sandbox):
    bot = spending("compute", [0.15, 0.15, 0, 0.15])
    with seated_alone(bot, sandbox, move_time=0.05, time_bank=0.15) as table:
        (player,) = table.externals
        ask(player, moves=3)
        with pytest.raises(BotFault, match=r"no answer within 0\.05 s and its time bank"):
            ask(player, moves=2)
        banks = [float(line.split()[2]) for line in player.take_log().stderr.splitlines()]
    first_move, second_move, after_slow_move, next_game, after_another = banks
    assert first_move == second_move == next_game == 0.15
    assert after_slow_move <= 0.05 and after_another <= 0.05


def test_a_move_that_times_out_counts_as_the_longest():
    with seated_alone(spending("sleep", [0, 100]), move_time=MOVE_TIME) as table:
        timed = Timed(table.players[0])
        with pytest.raises(BotFault):
            ask(timed, moves=2)
    assert timed.clock.moves == 2 and timed.clock.longest >= MOVE_TIME


@slow
def test_a_crash_is_not_given_the_time_of_the_start_up():
    with seated_alone(spending("compute", ["no number"], startup=0.3)) as table:
        timed = Timed(table.players[0])
        with pytest.raises(BotFault, match="crash"):
            ask(timed, moves=1)
    assert timed.clock.longest < 0.3
