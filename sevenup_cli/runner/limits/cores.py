"""Gives a table and its bots one core of their own, where the system allows it.

That is fair, since a bot that spins reaches no other table. It is also fast, since waking a process on another
core is most of the cost of a move.
"""

import errno
import math
import os
import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

from sevenup_cli.runner.limits import usage
from sevenup_cli.util.system import system

CAN_CLAIM_CORES = system.HAS_PROC


def usable_cores() -> int:
    """Return how many workers fit on the cores that this process may use, within its quota."""
    if not system.HAS_PROC:
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    quota = cpu_quota()
    if quota is None:
        return cores
    return min(cores, max(1, math.floor(quota)))


class OwnCore(NamedTuple):
    """The core that a table holds, and the `others` that the referee would be allowed to use."""

    number: int
    others: list[int]

    def spare_cores(self, most: int) -> list[int]:
        """Return up to this many of the other cores that no table holds just now."""
        free = (core for core in self.others if not _is_claimed(core))
        return list(islice(free, most))

    @contextmanager
    def visiting(self, core: int) -> Iterator[None]:
        """Move this thread to another core for a moment. A process that it starts meanwhile stays there."""
        try:
            _keep_to({core})
            yield
        finally:
            _keep_to({self.number})


@contextmanager
def own_core() -> Iterator[OwnCore | None]:
    """Pin this thread, and so the bots that it starts, to a core that no other referee on the machine holds.

    If there is no such core it yields `None`, and the thread stays free to run on any.
    """
    if not system.HAS_PROC:
        yield None
        return
    allowed = os.sched_getaffinity(0)
    with socket.socket(socket.AF_UNIX) as lock:
        core = _claim_core(lock, allowed, current=psutil.Process().cpu_num())
        if core is None:
            yield None
            return
        others = sorted(allowed - {core})[: usable_cores() - 1]
        try:
            _keep_to({core})
            yield OwnCore(core, others)
        finally:
            _keep_to(allowed)


def only_core() -> int | None:
    """Return the one core on which this thread may run, or `None` if it has a choice."""
    if not system.HAS_PROC:
        return None
    first, *others = os.sched_getaffinity(0)
    return None if others else first


def confine(pids: Iterable[int]) -> None:
    """Bring back any thread of these processes that has moved itself off this thread's cores."""
    if not system.HAS_PROC:
        return
    mine = os.sched_getaffinity(0)
    for pid in pids:
        for thread in usage.threads(pid):
            with suppress(*usage.GONE_OR_HIDDEN):
                if not os.sched_getaffinity(thread) <= mine:
                    os.sched_setaffinity(thread, mine)


def _keep_to(cores: set[int]) -> None:
    if system.HAS_PROC:
        os.sched_setaffinity(0, cores)


def _claim_core(lock: socket.socket, allowed: set[int], current: int) -> int | None:
    """Lock a free core, and return it. The lock is an abstract socket, which needs no file and ends with its holder."""
    # Referees in other containers cannot see the lock, so the first choice is where the kernel put this one.
    for core in sorted(allowed, key=lambda core: (core < current, core)):
        try:
            lock.bind(_lock_name(core))
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                return None
        else:
            lock.listen(0)  # Nothing is ever accepted. This only lets `_is_claimed` tell that the name is taken.
            return core
    return None


def _is_claimed(core: int) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        return probe.connect_ex(_lock_name(core)) != errno.ECONNREFUSED


def _lock_name(core: int) -> str:
    return f"\0sevenup-core-{core}"


_QUOTA_FILES = {"cgroup2": ("cpu.max",), "cgroup": ("cpu.cfs_quota_us", "cpu.cfs_period_us")}


def cpu_quota(process_folder: str = "/proc/self") -> float | None:
    """Return the tightest quota, in cores, among the process's own cgroup and its parents. `None` if there is none."""
    quotas = []
    for folder, files in _cgroup_folders(process_folder):
        words = [word for file in files for word in usage.read_proc(str(folder / file)).split()]
        # No quota is written as "max" in version 2, and as -1 in version 1.
        if len(words) == 2 and words[0].isdigit():
            quotas.append(int(words[0]) / int(words[1]))
    return min(quotas, default=None)


def _cgroup_folders(process_folder: str) -> Iterator[tuple[Path, tuple[str, ...]]]:
    """Yield each folder from the process's own cgroup up to the mount point, with the files that may hold a quota."""
    own_groups = _own_groups(process_folder)
    for line in map(os.fsdecode, usage.read_proc(f"{process_folder}/mountinfo").splitlines()):
        mount, _, file_system = line.partition(" - ")
        kind = file_system.split()[0]
        if kind not in own_groups:
            continue
        mounted_group, mount_point = mount.split()[3:5]
        # A container often sees only its own part of the hierarchy, mounted as if it were the whole.
        below = PurePosixPath()
        if own_groups[kind].is_relative_to(mounted_group):
            below = own_groups[kind].relative_to(mounted_group)
        for group in (below, *below.parents):
            yield Path(mount_point, group), _QUOTA_FILES[kind]


def _own_groups(process_folder: str) -> dict[str, PurePosixPath]:
    """Return the process's cgroup for the processor, by the type of file system that shows it."""
    groups = {}
    for line in map(os.fsdecode, usage.read_proc(f"{process_folder}/cgroup").splitlines()):
        _, controllers, path = line.split(":", 2)
        if not controllers:
            groups["cgroup2"] = PurePosixPath(path)
        elif "cpu" in controllers.split(","):
            groups["cgroup"] = PurePosixPath(path)
    return groups
