"""A run survives anything, and ends with the same games as one left alone."""

import os
import random
import resource
import shlex
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from support.command import SEVENUP, exported, sevenup, sevenup_json, wait_until, write_bot, write_config
from support.runs import builtins, stored_batches
from support.tournaments import games_in

pytestmark = pytest.mark.slow

ENDLESS = {"bots": builtins("random", 4), "deals": 1_000_000, "batch_deals": 20}


def league(**settings):
    """A small one, with an external bot."""
    if not Path("mine").exists():
        write_bot("mine")
    usual = {
        "bots": ["random", "greedy", "mine"],
        "players": 2,
        "deals": 5,
        "batch_deals": 3,
        "sandbox": "off",
        "workers": 1,
    }
    return write_config(**{**usual, "limits": {"move_time": 30}, **settings})


def unbroken(config):
    sevenup("tournament", config, "--out", "unbroken")
    return games_in("unbroken")


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_killed_at_ten_random_moments(start):
    config = league(bots=["random", "greedy", "tactician"], deals=1500, batch_deals=20)
    rng = random.Random(1)
    for attempt in range(10):
        before = stored_batches("run")
        words = ["tournament", config, "--out", "run", "--workers", str(1 + attempt % 2)]
        with start(*SEVENUP, *words, stderr=subprocess.DEVNULL) as runner:
            if attempt % 3:  # The others are killed while they start.
                wait_until(lambda: len(stored_batches("run")) > len(before))  # noqa: B023
            time.sleep(rng.random() * 0.02)
            runner.kill()
        assert runner.returncode == -signal.SIGKILL
    kept = stored_batches("run")
    sevenup("tournament", config, "--out", "run")
    assert kept and kept.items() < stored_batches("run").items()
    assert games_in("run") == unbroken(config)
    assert not list(Path("run").glob("results.db-*"))


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.usefixtures("fresh_workers")
def test_an_interrupted_run_prints_the_command_that_resumes_it(start, number, status, workers):
    runner = start(*SEVENUP, "tournament", write_config(**ENDLESS), "--workers", workers)
    run = wait_until(lambda: next(Path().glob("runs/*"), None))
    wait_until(lambda: stored_batches(run))
    os.killpg(runner.pid, number)
    _, said = runner.communicate()
    assert runner.returncode == status and "Traceback" not in said
    kept = stored_batches(run)
    command = shlex.split(said.splitlines()[-1])
    assert command == ["sevenup", "tournament", "league.yaml", "--workers", str(workers), "--out", str(run)]
    assert "Resuming" in sevenup(*command[1:], "--max-time", "50ms").stderr
    assert kept.items() < stored_batches(run).items()


@pytest.mark.usefixtures("fresh_workers")
def test_a_dead_worker_gives_exit_3(start):
    runner = start(*SEVENUP, "tournament", write_config(**ENDLESS), "--workers", 2, "--out", "run")
    wait_until(lambda: stored_batches("run"))
    next(child for child in psutil.Process(runner.pid).children() if "process_pool" in str(child.cmdline())).kill()
    _, said = runner.communicate()
    assert runner.returncode == 3 and "a worker died" in said and "To resume" in said and "Traceback" not in said
    assert not any(row["faults"] for row in sevenup_json("standings", "run")["standings"])


def test_a_second_runner_is_refused_while_standings_can_read(start):
    config = write_config(**ENDLESS, workers=1)
    start(*SEVENUP, "tournament", config, "--out", "run")
    wait_until(lambda: stored_batches("run"))
    assert "another sevenup is running" in sevenup("tournament", config, "--out", "run", status=2).stderr
    table = sevenup_json("standings", "run")
    assert table["games"] > 0 and not table["complete"]


def limited(kind, most):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (most, most))}


def test_a_full_disk_gives_exit_3_and_the_run_resumes():
    config = league(bots=["random", "greedy", "tactician"], deals=300, batch_deals=60)
    said = sevenup("tournament", config, "--out", "run", status=3, **limited(resource.RLIMIT_FSIZE, 150_000)).stderr
    assert "disk" in said and "To resume" in said and stored_batches("run")
    sevenup("tournament", config, "--out", "run")
    assert games_in("run") == unbroken(config)


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.usefixtures("fresh_workers")
def test_too_few_file_descriptors_give_exit_3_and_charge_nobody(sandbox, workers):
    config = league(bots=[{"name": name, "path": "mine"} for name in "abcd"], players=4, sandbox=sandbox)
    for most in (8, 11, 14, 17):
        words = ("tournament", config, "--out", "run", "--workers", workers)
        said = sevenup(*words, status=3, **limited(resource.RLIMIT_NOFILE, most)).stderr
        assert "ulimit -n" in said and "Traceback" not in said
    sevenup("tournament", config, "--out", "run")
    assert not any(game["faults"] for game in exported("run"))


def test_a_full_disk_does_not_cost_the_old_report():
    sevenup("match", "random", "random", "--deals", 5, "--out", "run")
    sevenup("report", "run")
    before = files_in("run")
    assert "report.html" in sevenup("report", "run", status=3, **limited(resource.RLIMIT_FSIZE, 5000)).stderr
    assert files_in("run") == before


def test_a_run_that_never_began_leaves_no_folder():
    write_bot("mine", "raise SystemExit(1)")
    sevenup("tournament", league(), status=2)
    assert sorted(os.listdir()) == ["league.yaml", "mine"]
