"""Times commands and calls, and holds the figures that come of it."""

import os
import statistics
import subprocess
import sys
import time
from typing import NamedTuple


class Unavailable(Exception):
    """A part cannot be measured on this machine. The message says why."""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: str


METER = """\
import os, sys, time
if sys.argv[1]:
    os.sched_setaffinity(0, [int(sys.argv[1])])
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
print(f"\\n{time.perf_counter() - started} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss}", end="")
sys.exit(os.waitstatus_to_exitcode(status))
"""
"""Linux counts a parent's peak of memory as its child's too, so commands are started by this small program."""


def cost_of(*command, core="", exit_codes=(0,), **options):
    """Runs a command, on one core if it is given. The peak is that of the command's largest process."""
    words = [sys.executable, "-S", "-c", METER, *map(str, (core, *command))]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    if done.returncode not in exit_codes:
        sys.exit(done.stderr or done.stdout)
    output, _, figures = done.stdout.rpartition("\n")
    seconds, cpu_seconds, peak = figures.split()
    return Cost(float(seconds), float(cpu_seconds), int(peak) * (1 if sys.platform == "darwin" else 1024), output)


def one_core():
    if not hasattr(os, "sched_getaffinity"):
        raise Unavailable("this system cannot hold a command to one core")
    return max(os.sched_getaffinity(0))


def medians(rounds, measure):
    """Each round measures both sides back to back, so that a machine's changing pace cancels in their ratio."""
    pairs = [measure() for _ in range(rounds)]
    ours, baseline = map(statistics.median, zip(*pairs, strict=True))
    return ours, baseline, statistics.median(first / second for first, second in pairs)


def seconds_each(call, items):
    started = time.perf_counter()
    for item in items:
        call(item)
    return (time.perf_counter() - started) / len(items)


class Figure(NamedTuple):
    name: str
    ours: str
    baseline: str
    value: float
    least: float | None = None
    most: float | None = None

    def row(self):
        if self.least is not None:
            target, met = f"at least {self.least:g}", self.value >= self.least
        elif self.most is not None:
            target, met = f"at most {self.most:g}", self.value <= self.most
        else:
            target, met = "none", True
        return (
            self.name,
            self.ours,
            self.baseline,
            f"{float(f'{self.value:.3g}'):g}",
            target + ("" if met else ": MISSED"),
        )
