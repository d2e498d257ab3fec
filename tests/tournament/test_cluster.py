"""Real Dask processes on loopback."""

import importlib.metadata
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path
from unittest import mock

import pytest
from support.cluster import LOOPBACK, Cluster
from support.command import (
    FIRST_LEGAL,
    SEVENUP,
    exported,
    need,
    rows_by_name,
    sevenup,
    sevenup_json,
    wait_until,
    write,
    write_bot,
    write_config,
)
from support.manual import blocks
from support.registry import serving, use_only
from support.runs import stored_batches

pytestmark = pytest.mark.slow

PAGE = "several-machines.md"


@pytest.fixture
def cluster(start):
    return Cluster(start)


@pytest.fixture
def config():
    """Its bot needs a run bit and an empty folder to arrive."""
    write_bot("mine", "#!/usr/bin/env python3\n__import__('os').listdir('empty')\n" + FIRST_LEGAL, "command: ./bot.py")
    Path("mine/bot.py").chmod(0o755)
    Path("mine/empty").mkdir()
    return write_config(bots=["random", "greedy", "mine"], players=2, deals=20, batch_deals=2, limits={"move_time": 30})


def endless(config, cluster):
    return *SEVENUP, "tournament", config, "--out", "run", "--scheduler", cluster.address, "--deals", 100_000


def error_of(runner):
    """The one message with which a run stops, when it can be resumed."""
    _, said = runner.communicate(timeout=200)
    assert runner.returncode == 3 and "To resume" in said and "Traceback" not in said, said
    return said.split("Error:")[1].split("To resume")[0]


def test_a_run_with_a_worker_killed_halfway_gives_the_same_games(cluster, config, start):
    sevenup("tournament", config, "--out", "local")
    doomed = cluster.worker("doomed")
    runner = start(*SEVENUP, "tournament", config, "--out", "run", "--scheduler", cluster.address)
    wait_until(lambda: stored_batches("run"))
    # The workers must not need the organiser's disk.
    shutil.rmtree("mine")
    shutil.rmtree("run/bot-copies")
    wait_until(lambda: len(stored_batches("run")) >= 5)
    doomed.kill()
    assert len(stored_batches("run")) < 30
    cluster.worker("late")
    cluster.worker("later")
    _, said = runner.communicate(timeout=200)
    assert runner.returncode == 0, said
    assert exported("run") == exported("local")
    wait_until(lambda: not list(Path("late").rglob("bot.py")))


def test_losing_the_last_worker_is_said_and_losing_the_scheduler_gives_exit_3(cluster, config, start):
    worker = cluster.worker("one")
    runner = start(*endless(config, cluster))
    wait_until(lambda: stored_batches("run"))
    worker.kill()
    assert any("no workers" in line for line in runner.stderr)
    cluster.scheduler.kill()
    assert "lost the Dask scheduler" in error_of(runner)


def test_a_scheduler_that_stops_answering_gives_exit_3(cluster, config, start, monkeypatch):
    cluster.worker("one")
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "5s")
    runner = start(*endless(config, cluster))
    wait_until(lambda: stored_batches("run"))
    cluster.scheduler.send_signal(signal.SIGSTOP)
    assert "has not answered for 5 s" in error_of(runner)
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "1s")
    assert "no Dask scheduler answers" in error_of(start(*endless(config, cluster)))


def test_a_bot_is_charged_for_not_starting_unless_the_worker_is_to_blame(cluster, tmp_path):
    cluster.worker("one")
    starts = tmp_path / "starts"
    config = write_config(bots=["random", "mine"], deals=1, sandbox="off", limits={"move_time": 30})
    command = ("tournament", config, "--scheduler", cluster.address)

    def bot_that_starts_if(condition):
        starts.unlink(missing_ok=True)
        counting = f"import os\nwith open({str(starts)!r}, 'a') as file: file.write('x'); start = file.tell()\n"
        write_bot("mine", f"{counting}assert {condition}\n{FIRST_LEGAL}")

    bot_that_starts_if("start not in (2, 4)")
    assert rows_by_name(sevenup_json(*command))["mine"]["faults"] == 1
    bot_that_starts_if("start == 1")
    assert rows_by_name(sevenup_json(*command))["mine"]["faults"] == 2
    bot_that_starts_if(f"not os.getcwd().startswith({str(tmp_path / 'one')!r})")
    assert (
        "mine starts on this machine, but not on the Dask worker" in sevenup(*command, "--out", "run", status=3).stderr
    )
    assert not stored_batches("run")


def test_passed_variables_come_from_here_and_a_killed_run_leaves_no_bots(cluster, start, monkeypatch):
    cluster.worker("one", STYLE="the worker's", ONLY_THERE="1")
    monkeypatch.setenv("STYLE", "ours")
    write_bot(
        "mine", f"from os import environ as e\nassert e['STYLE'] == 'ours' and 'ONLY_THERE' not in e\n{FIRST_LEGAL}"
    )
    limits = {"move_time": 30}
    config = write_config(bots=["random", "mine"], batch_deals=1, pass_env=["STYLE", "ONLY_THERE"], limits=limits)
    runner = start(*endless(config, cluster))
    wait_until(lambda: stored_batches("run"))
    assert list(Path("one").rglob("bot.py"))
    runner.kill()
    wait_until(lambda: not any("bot.py" in names for _, _, names in os.walk("one")))
    assert not any(game["faults"] for game in exported("run"))


def test_a_worker_without_the_bots_or_a_sandbox_plays_no_game(cluster, config, sandbox_works, tmp_path):
    command = ("tournament", config, "--out", "run", "--scheduler", cluster.address)
    worker = cluster.worker("bare", SEVENUP_SANDBOX="bubblewrap", PATH=str(tmp_path))
    assert "no sandbox on the Dask worker" in sevenup(*command, status=2).stderr
    wait_until(lambda: not list(Path("bare").glob("*/*/sevenup-*")))
    resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, (100, 100))
    assert "could not unpack the bots" in sevenup(*command, status=3).stderr
    assert not any("mine" in game["seats"] for game in exported("run"))


def test_fetched_packages_reach_a_worker_that_has_no_registry(cluster, monkeypatch, tmp_path):
    cluster.worker("one")
    write_bot("mine", f"import helper\nassert helper.VERSION == '1.2'\n{FIRST_LEGAL}")
    write("mine/requirements.txt", "helper")
    config = write_config(bots=["random", "mine"], deals=2, fetch=True, limits={"move_time": 30})
    with serving() as registry:
        use_only(registry.url, monkeypatch, tmp_path)
        registry.add_wheel("helper", "1.2")
        row = rows_by_name(sevenup_json("tournament", config, "--scheduler", cluster.address))["mine"]
    assert (row["games"], row["faults"]) == (4, 0)


def test_a_worker_that_differs_from_this_machine_is_refused(cluster, tmp_path):
    command = ("tournament", write_config(bots=["random", "greedy"]), "--scheduler", cluster.address)
    write("old-sevenup/sevenup_cli/__init__.py", "__version__ = '0.9'")
    write("old-dask/distributed-2020.1.0.dist-info/METADATA", "Name: distributed\nVersion: 2020.1.0\n")
    entry_points = importlib.metadata.distribution("distributed").read_text("entry_points.txt")
    write("old-dask/distributed-2020.1.0.dist-info/entry_points.txt", entry_points)
    for number, (settings, said) in enumerate(
        [
            ({"threads": 2}, "has 2 threads. Start it with --nthreads 1"),
            ({"PYTHONPATH": str(tmp_path / "old-sevenup")}, "has sevenup 0.9, but this machine has"),
            ({"PYTHONPATH": str(tmp_path / "old-dask")}, "has distributed 2020.1.0, but this machine has"),
        ]
    ):
        worker = cluster.worker(f"worker-{number}", **settings)
        (message,) = [line for line in sevenup(*command, status=2).stderr.splitlines() if "Dask" in line]
        assert said in message
        worker.terminate()
        worker.wait()


def test_a_scheduler_with_another_sevenup_is_refused(start, tmp_path):
    write("old/sevenup_cli/__init__.py", "__version__ = '0.9'")
    cluster = Cluster(start, PYTHONPATH=str(tmp_path / "old"))
    done = sevenup("tournament", write_config(bots=["random", "greedy"]), "--scheduler", cluster.address, status=2)
    assert "the Dask scheduler has sevenup 0.9" in done.stderr


def tls_settings_of_the_manual(folder):
    """Make certificates in a folder as the manual does. Returns the variables that its commands export."""
    need("openssl")
    Path(folder).mkdir()
    script = "".join(block for block in blocks(PAGE, "sh") if "openssl" in block or "export " in block)
    done = subprocess.run(["sh", "-ec", f"{script}\nenv"], cwd=folder, capture_output=True, text=True, check=True)
    return dict(line.split("=", 1) for line in done.stdout.splitlines() if line.startswith("DASK_"))


def test_tls_as_the_manual_sets_it_up(start, config, monkeypatch):
    settings = tls_settings_of_the_manual("ours")
    cluster = Cluster(start, "--protocol", "tls", **settings)
    cluster.worker("one", **settings)
    command = ("tournament", config, "--deals", 2, "--out", "run", "--scheduler")
    assert cluster.address.startswith("tls://127.0.0.1:")

    def said(address, status, variables):
        with mock.patch.dict(os.environ, variables):
            return sevenup(*command, address, status=status, fork=True).stderr

    said(cluster.address, 0, settings)
    assert len(exported("run")) == 12
    shutil.rmtree("run")

    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "1s")
    unencrypted = cluster.address.replace("tls:", "tcp:")
    assert "needs certificates" in said(cluster.address, 2, {})
    assert "cannot load" in said(cluster.address, 2, settings | {"DASK_DISTRIBUTED__COMM__TLS__CA_FILE": "absent.pem"})
    assert "one authority signed both" in said(cluster.address, 3, tls_settings_of_the_manual("theirs"))
    assert "require encryption" in said(unencrypted, 2, settings)
    assert "write its address with tls://" in said(unencrypted, 3, {})


def test_the_manuals_clusters_listen_where_these_do():
    started = [line for line in "".join(blocks(PAGE, "sh")).splitlines() if line.startswith("dask ")]
    assert len(started) == 4 and all(set(LOOPBACK) <= set(line.split()) for line in started)


def test_without_dask_the_extra_is_named(config, monkeypatch):
    write("absent/distributed.py", "raise ModuleNotFoundError(name='distributed')")
    monkeypatch.setenv("PYTHONPATH", "absent")
    assert (
        "[dask]" in sevenup("tournament", config, "--scheduler", "tcp://127.0.0.1:1", status=2, env=os.environ).stderr
    )
