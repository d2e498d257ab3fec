"""Worker processes that need nothing of their caller."""

import math
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support.command import write

from sevenup_cli.errors import MachineError
from sevenup_cli.util.process_pool import process_pool, report_progress

pytestmark = pytest.mark.usefixtures("fresh_workers")


@pytest.mark.parametrize("workers", [1, 2])
def test_results_and_errors_come_back(workers):
    with process_pool(workers) as executor:
        assert list(executor.map(math.factorial, range(6))) == [1, 1, 2, 6, 24, 120]
        assert isinstance(executor.submit(math.sqrt, -1).exception(), ValueError)
        assert (executor.submit(os.getpid).result() == os.getpid()) == (workers == 1)


def test_it_works_in_a_thread_and_passes_on_progress():
    def work():
        heard = []
        with process_pool(2, heard.append) as executor:
            list(executor.map(report_progress, [1, 2, 3]))
        return sorted(heard)

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(work).result() == [1, 2, 3]


def test_a_dead_worker_is_the_machines_fault():
    with process_pool(2) as executor, pytest.raises(MachineError, match="a worker died"):
        executor.submit(os._exit, 1).result()


def test_unfinished_work_is_abandoned_with_its_workers():
    with process_pool(2) as executor:
        worker = psutil.Process(executor.submit(os.getpid).result())
        futures = [executor.submit(time.sleep, 3600) for _ in range(3)]
    assert all(future.done() for future in futures) and not worker.is_running()


def test_a_script_needs_no_guard_and_keeps_its_signals():
    script = """\
import signal
from sevenup_cli.util.process_pool import process_pool
print("began")
with process_pool(2) as executor:
    print(*executor.map(abs, [-1, -2]))
    print(signal.getsignal(signal.SIGINT) is handler, signal.pthread_sigmask(signal.SIG_BLOCK, []))
"""
    write("script.py", "import signal\nhandler = signal.getsignal(signal.SIGINT)\n" + script)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("began\n1 2\nTrue set()\n", "")


def test_workers_ignore_ctrl_c_and_do_not_outlive_a_killed_parent(start):
    script = """\
import os, time
from sevenup_cli.util.process_pool import process_pool
with process_pool(2) as executor:
    print("started", flush=True)
    input()
    print(*executor.map(abs, [-1, -2]), flush=True)
    executor.submit(time.sleep, 3600).result()
"""
    parent = start(sys.executable, "-c", script, stdin=subprocess.PIPE)
    assert parent.stdout.readline() == "started\n"
    workers = psutil.Process(parent.pid).children()
    for worker in workers:
        worker.send_signal(signal.SIGINT)
    print(file=parent.stdin, flush=True)
    assert parent.stdout.readline() == "1 2\n" and len(workers) == 2
    parent.kill()
    assert parent.stderr.read() == ""  # It ends only when the workers, which share it, are gone too.
