"""Watches the bots of one table: finds each bot's processes, holds them to their limits, and pauses them."""

import os
import time
from contextlib import suppress

import msgspec
import psutil

from sevenup_cli.runner.limits import cores, disk, memory, usage
from sevenup_cli.runner.process.interface import Process
from sevenup_cli.util.files import MAX_DEPTH
from sevenup_cli.util.values import MEGABYTE

_MOST_PATIENCE = 20
"""How many times longer a process may take to exit while other programs hold it up."""
_LOOK_EVERY = 0.02
_THOROUGH_EVERY = 5
_DISK_CHECK_SPACING = 10
FOLDER_LIMIT = f"the limit on folders (each must be readable, and at most {MAX_DEPTH} levels deep)"


class Baseline(msgspec.Struct, frozen=True, gc=False):
    """The processor time that a bot had used at some moment: by each `living` process, and by `ended` children."""

    living: dict[int, float]
    ended: float

    @property
    def total(self) -> float:
        return sum(self.living.values()) + self.ended


AT_LAUNCH = Baseline({}, 0.0)


class ProcessTree:
    """The processes that count as one bot. The monitor keeps `members` up to date, with parents first.

    `own_members` leaves out the sandbox's own processes. `breach` names the limit for which the bot was killed.
    `last_usage` is the clock's latest reading. `starting_elsewhere` says that the bot has been lent
    a spare core to start on.
    """

    def __init__(self, process: Process) -> None:
        self.process = process
        self.members: list[int] = []
        self.own_members: list[int] = []
        self.paused = False
        self.starting_elsewhere = False
        self.breach = ""
        self.last_usage = usage.Usage({}, {})
        self._checks = 0
        self._next_disk_check = 0.0
        self._children_time = 0.0
        self._children_time_at_start = 0.0
        self.add(process.pid, os.getpid())

    def add(self, pid: int, parent: int) -> None:
        self.members.append(pid)
        if self.process.confinement.admit(pid, parent):
            self.own_members.append(pid)

    def pause(self) -> None:
        self.paused = True
        self.process.pause()

    def resume(self) -> None:
        if self.paused:
            self.paused = False
            self.process.resume()

    def broken_limit(self) -> str:
        """Return the limit that the bot is over now, in words. It is empty if there is none."""
        launch = self.process.launch
        if len(self.own_members) > launch.processes:
            return f"the limit of {launch.processes} processes"
        self._checks += 1
        thorough = self._checks % _THOROUGH_EVERY == 0
        if memory.exceeds(self.own_members, launch.memory, self.process.confinement.temp_in_memory, thorough):
            return memory_limit(launch.memory)
        return self.broken_disk_limit() if time.monotonic() >= self._next_disk_check else ""

    def broken_disk_limit(self) -> str:
        """Name the disk limit if the bot is over it.

        Many files take long to measure, so the longer that took, the later it is done again.
        """
        started = time.monotonic()
        limit = self.process.launch.disk
        kept = self.process.launch.written_to
        temporary = self.process.confinement.temp_on_disk
        try:
            is_over = disk.exceeds(self.own_members, kept, temporary, limit)
        except disk.Unmeasurable:
            return FOLDER_LIMIT
        self._next_disk_check = time.monotonic() + _DISK_CHECK_SPACING * (time.monotonic() - started)
        return f"the disk limit of {limit // MEGABYTE} MB" if is_over else ""

    def baseline(self) -> Baseline:
        """Return a start for `processor_time_since`. It is cheap enough to take before every move."""
        if self._children_time > self._children_time_at_start:  # This is slow, so it is only for a bot that needs it.
            self.read_children_time()
        living = {}
        for pid in self.own_members:
            living[pid] = usage.processor_time(pid) or 0.0
        return Baseline(living, self._children_time)

    def note_ready(self) -> None:
        """Note that the bot has started. A launcher, such as a shell script, may have run children until now."""
        self._children_time_at_start = self._children_time

    def read_children_time(self) -> None:
        self._children_time = usage.children_time(self.members)

    def processor_time_since(self, then: Baseline) -> float:
        """Return the time that the bot's processes have run since a baseline, those that have ended included."""
        self.read_children_time()
        now = self.baseline()
        of_living = sum(max(seconds - then.living.get(pid, 0.0), 0.0) for pid, seconds in now.living.items())
        # The total falls if a process has ended that nobody waited for.
        return max(now.total - then.total, of_living)

    def wait_for_exit(self, grace: float, since: float, baseline: Baseline) -> int | None:
        """Return its exit status, or `None` if it has not exited `grace` seconds after the moment `since`.

        A bot that wants a core and has not had `grace` seconds of one since `baseline` is waited for longer.
        """
        status = self.process.exit_status(since + grace - time.monotonic())
        looks_asleep = 0
        while status is None and time.monotonic() < since + _MOST_PATIENCE * grace:
            # One look may fall between two processes that wake each other.
            looks_asleep = 0 if usage.read(self.members).awake else looks_asleep + 1
            if looks_asleep == 2 or self.processor_time_since(baseline) >= grace:
                break
            status = self.process.exit_status(_LOOK_EVERY)
        return self.process.exit_status()


def memory_limit(limit: int) -> str:
    return f"the memory limit of {limit // MEGABYTE} MB"


INTERVAL = 0.05
"""Seconds between two checks of the limits."""


class Monitor:
    """Keeps a `ProcessTree` for each bot. Unless it is `enforcing`, it only keeps track of them.

    It has no thread: whoever waits for a bot calls `check_limits` once the time `next_check` has come.
    """

    def __init__(self, enforcing: bool = True) -> None:
        self.enforcing = enforcing
        self.next_check = 0.0
        self._trees: dict[int, ProcessTree] = {}
        self._known_pids = set(psutil.pids())

    def admit(self, process: Process) -> ProcessTree:
        tree = self._trees[process.pid] = ProcessTree(process)
        return tree

    def end(self, tree: ProcessTree) -> None:
        """Kill all of a bot's processes."""
        try:
            self.find_members()
        finally:
            del self._trees[tree.process.pid]
            tree.process.kill()

    def bring_home(self, tree: ProcessTree) -> None:
        """Move a bot that started on a spare core to the table's own."""
        self.find_members()
        cores.confine(tree.members)
        tree.starting_elsewhere = False

    def pause_all_but(self, thinker: ProcessTree) -> None:
        """Pause the other bots until their own turns."""
        for tree in self._trees.values():
            if tree is not thinker and not tree.paused:
                tree.pause()

    def check_limits(self) -> None:
        """Kill any bot that is over a limit."""
        self.find_members()
        for tree in self._trees.values():
            if self.enforcing and not tree.breach:
                tree.breach = tree.broken_limit()
                tree.read_children_time()
                if not tree.starting_elsewhere:
                    cores.confine(tree.own_members)
                if tree.breach:
                    tree.process.kill_all()
                elif tree.paused:
                    tree.pause()  # Again, for any stray that has only now been found.
        self.next_check = time.monotonic() + INTERVAL

    def find_members(self) -> None:
        """Bring every tree up to date. Only new processes are looked at, so a busy machine costs little."""
        alive = set(psutil.pids())
        if alive != self._known_pids:
            for tree in self._trees.values():
                tree.members = [pid for pid in tree.members if pid in alive]
                tree.own_members = [pid for pid in tree.own_members if pid in alive]
            self._place(alive - self._known_pids)
            self._known_pids = alive
        for tree in self._trees.values():
            tree.process.keep_hold_of(tree.own_members)

    def _place(self, new_pids: set[int]) -> None:
        """Give each new process to its bot, if it is a bot's."""
        trees = self._trees.values()
        for pid in sorted(new_pids.difference(*(tree.members for tree in trees))):
            with suppress(psutil.Error, ProcessLookupError, PermissionError):
                parent = psutil.Process(pid).ppid()
                if owner := next((tree for tree in trees if tree.process.owns(pid, parent, tree.members)), None):
                    owner.add(pid, parent)
