"""What the kernel knows of processes: the time that they have spent on a core, and waiting for one."""

import os
import re
import time
from collections.abc import Collection, Iterable
from functools import cache
from typing import NamedTuple

import psutil

from sevenup_cli.util.system import system

GONE_OR_HIDDEN = (FileNotFoundError, ProcessLookupError, PermissionError)
"""Any other error, such as a lack of file descriptors, is the machine's and must not pass for an empty reading."""


def read_proc(path: str) -> bytes:
    """Return the whole file, or nothing if its process is gone or closed to us."""
    if not system.HAS_PROC:
        return b""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except GONE_OR_HIDDEN:
        return b""


def proc_entries(folder: str) -> list[str]:
    """Return the names in a folder, or none if its process is gone or closed to us."""
    if not system.HAS_PROC:
        return []
    try:
        return os.listdir(folder)
    except GONE_OR_HIDDEN:
        return []


def threads(pid: int) -> list[int]:
    """Return the ids of a process's threads."""
    return [int(name) for name in proc_entries(f"/proc/{pid}/task")]


TICK = 1 / os.sysconf("SC_CLK_TCK") if system.HAS_PROC else 0.0
"""The unit, in seconds, in which Linux reports idle time and the time of finished children."""
_NANOSECOND = 1e-9
_THREAD_STATUS = re.compile(rb"\nState:\s+(\w).*\nvoluntary_ctxt_switches:\s+(\d+)", re.DOTALL)
_CLOCK_KIND_BITS = 3
_RUNNING_TIME_CLOCK = 2


class ProcessUsage(NamedTuple):
    """One process's totals. `children_` ones cover the children that have ended and that it has waited for.

    Page faults are counted exactly, so they show whether a child's totals were handed on to its parent.
    """

    seconds: float
    children_seconds: float = 0.0
    page_faults: int = 0
    children_page_faults: int = 0


class ThreadUsage(NamedTuple):
    """Whether a thread has or wants a core now, how long it has waited for one, and how often it has slept.

    A wait is added to `waited` only when it ends. `in_kernel` says that it is waiting for the disk or for a lock of
    the kernel's.
    """

    runnable: bool
    in_kernel: bool
    waited: float
    sleeps: int


class Usage(NamedTuple):
    """One reading of some processes, by process id, and of their threads, by thread id."""

    processes: dict[int, ProcessUsage]
    threads: dict[int, ThreadUsage]

    @property
    def awake(self) -> bool:
        """Whether any thread is running, or would be if the machine let it."""
        return any(thread.runnable or thread.in_kernel for thread in self.threads.values())


@cache
def can_measure_waiting() -> bool:
    """Whether the kernel says how long a thread waits for a core. Linux nearly always does, and no other system."""
    return any(map(int, read_proc("/proc/thread-self/schedstat").split()))


def read(pids: Iterable[int]) -> Usage:
    """Read the processes that still exist. Parents must come before their children."""
    wanted = list(pids)
    while True:
        processes = {pid: usage for pid in wanted if (usage := _process_usage(pid))}
        if len(processes) == len(wanted):
            return Usage(processes, _thread_usages(processes))
        # One has ended, perhaps after its parent was read. Its time now stands in the parent's total.
        wanted = list(processes)


def processor_time(pid: int) -> float | None:
    """Return the time that a process's threads have run, finished ones included, or `None` if it is gone."""
    try:
        if can_measure_waiting():
            # This is the clock that Linux's clock_getcpuclockid would name. It is very quick to read.
            return time.clock_gettime((~pid << _CLOCK_KIND_BITS) | _RUNNING_TIME_CLOCK)
        times = psutil.Process(pid).cpu_times()
    except (OSError, psutil.Error):
        return None
    return times.user + times.system


def children_time(pids: Iterable[int]) -> float:
    """Return the processor time of all the children that these processes have waited for."""
    return sum(process.children_seconds for pid in pids if (process := _process_usage(pid)))


def own_waiting() -> float:
    """Return how long the calling thread has waited for a core in all."""
    return _waited("/proc/thread-self")


def idle_time(core: int) -> float:
    """Return how long a core has had nothing to run."""
    row = re.search(rb"^cpu%d \d+ \d+ \d+ (\d+)" % core, read_proc("/proc/stat"), re.MULTILINE)
    return int(row[1]) * TICK if row else 0.0


def share_of_core(seconds: float) -> float:
    """Spin for this long, and say what share of a core the calling thread got, from 0 to 1."""
    ran_before = time.thread_time()
    waited_before = own_waiting()
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass
    ran = time.thread_time() - ran_before
    waited = own_waiting() - waited_before
    return ran / (ran + waited)


def _process_usage(pid: int) -> ProcessUsage | None:
    seconds = processor_time(pid)
    if seconds is None:
        return None
    # The process's name comes first, in brackets, and may itself hold anything.
    fields = read_proc(f"/proc/{pid}/stat").rpartition(b")")[2].split()
    if not fields or not can_measure_waiting():
        return ProcessUsage(seconds)
    faults, children_faults, _, _, _, _, children_user, children_system = map(int, fields[7:15])
    return ProcessUsage(seconds, (children_user + children_system) * TICK, faults, children_faults)


def _thread_usages(pids: Collection[int]) -> dict[int, ThreadUsage]:
    if not can_measure_waiting():
        return {}
    usages = {}
    for pid in pids:
        for thread in threads(pid):
            folder = f"/proc/{pid}/task/{thread}"
            if status := _THREAD_STATUS.search(read_proc(f"{folder}/status")):
                state, sleeps = status.groups()
                usages[thread] = ThreadUsage(state == b"R", state == b"D", _waited(folder), int(sleeps))
    return usages


def _waited(thread_folder: str) -> float:
    fields = read_proc(f"{thread_folder}/schedstat").split()
    return int(fields[1]) * _NANOSECOND if fields else 0.0
