"""The fair clock, which charges a bot only for its own time.

A bot's own time is the processor time of all its threads and children, plus the time in which it was asleep.
Waiting for a core, a frozen machine and waiting for the referee are left out. docs/concepts/time-limits.md explains it.
"""

import math
import time
from functools import cache
from typing import NamedTuple

from sevenup_cli.referee.timing import StarvedError
from sevenup_cli.runner.limits import cores, usage
from sevenup_cli.runner.limits.cores import cpu_quota
from sevenup_cli.runner.limits.monitor import INTERVAL, Baseline, Monitor, ProcessTree
from sevenup_cli.runner.limits.usage import Usage

_SHORTEST_STEP = 0.001
_FROZEN = 0.02
"""If the referee wakes this much later than it asked to, and was not waiting for a core, the machine stood still."""
_LONG_FROZEN = 1.0
"""After so long a stop even processor time is doubted: a paused virtual machine may add it to whatever was running."""
_MOST_LOST_CHILDREN = 3

MOST_STRETCH = 20
"""A bot that is held up for this many times its limit, and `STRETCH_MARGIN` more, has the machine tested."""
STRETCH_MARGIN = 2.0
STARVED_SHARE = 1 / 15
"""A machine that gives the referee less than this share of a core, with the bots paused, is starved."""
_TEST_LENGTH = 0.5
_TEST_EVERY = 3.0
_quota = cache(cpu_quota)


class Spent(NamedTuple):
    """Where the time of one move, start-up or build went, in seconds.

    `own` is what the bot is charged. `held_up` is the time for which other programs kept it from a core.
    """

    own: float
    wall: float
    processor: float
    held_up: float = 0.0


class _Reading(NamedTuple):
    """The running totals at one moment: of the bot, of the referee's thread, and of the core that they share."""

    moment: float
    bot: Usage
    referee_ran: float
    referee_waited: float
    core_idle: float
    transfers: int


class Stopwatch:
    """Measures a bot's own time since the moment `started`, at which `baseline` was taken.

    It is made only once a move is already slow. Until then it knows just the bot's processor time, and takes it that
    a bot which is asleep now has slept for the rest of the `head_start`.
    Call `update` whenever the time `next_update` has come. With `one_core_at_most`, as for a build, work on several
    cores at once is charged only once.
    """

    def __init__(
        self,
        tree: ProcessTree,
        monitor: Monitor,
        allowed: float,
        started: float,
        baseline: Baseline,
        head_start: float = 0.0,
        one_core_at_most: bool = False,
    ) -> None:
        self._tree = tree
        self._monitor = monitor
        self._allowed = allowed
        self._longest_hold_up = MOST_STRETCH * allowed + STRETCH_MARGIN
        self._started = started
        self._one_core_at_most = one_core_at_most
        # The core whose idleness proves that the bot is asleep. Under a quota, a core idles while the bot waits.
        self._core = cores.only_core() if usage.can_measure_waiting() and _quota() is None else None
        self._last = self._read()
        unmeasured = self._last.moment - started
        self._processor = min(tree.processor_time_since(baseline), unmeasured)
        self._held_up = 0.0
        self._served = 0.0
        self._asleep = 0.0 if self._last.bot.awake else max(head_start - self._processor, 0.0)
        self._core_idle = 0.0
        self._lost_children = 0
        self._least_rate = 0.0
        self._next_test = 0.0
        self._plan_next_update()

    @property
    def spent(self) -> Spent:
        """The account as of the last update."""
        # While its core is idle the bot is surely asleep, whatever waiting its own threads have caused each other.
        unseen_sleep = max(self._core_idle - usage.TICK - self._asleep, 0.0)
        # A bot could otherwise delay its table for ever, with calls that are quick for it and slow for the referee.
        served_too_long = _less(self._served, self._longest_hold_up)
        own = self._processor + self._asleep + unseen_sleep + served_too_long
        return Spent(own, self._last.moment - self._started, self._processor, max(self._held_up - unseen_sleep, 0.0))

    @property
    def expired(self) -> bool:
        return self.spent.own >= self._allowed

    def update(self) -> None:
        """Take a reading. Raises `StarvedError` if the machine is too busy for the bot ever to finish."""
        self._account(answered=False)
        held_too_long = self.spent.held_up > self._longest_hold_up
        if held_too_long and self._last.moment >= self._next_test and not self.expired:
            self._test_machine()
        self._plan_next_update()

    def stop(self) -> Spent:
        """Take the last reading, once the bot has answered."""
        self._account(answered=True)
        return self.spent

    def _read(self) -> _Reading:
        self._monitor.find_members()
        bot = self._tree.last_usage = usage.read(self._tree.members)
        idle = 0.0 if self._core is None else usage.idle_time(self._core)
        transfers = self._tree.process.transfers
        return _Reading(time.monotonic(), bot, time.thread_time(), usage.own_waiting(), idle, transfers)

    def _plan_next_update(self) -> None:
        step = min(INTERVAL, self._allowed / 10, self._allowed - self.spent.own)
        self.next_update = self._last.moment + max(step, _SHORTEST_STEP)

    def _account(self, answered: bool) -> None:
        """Divide the time since the last reading between the bot and the machine."""
        before = self._last
        after = self._read()
        self._last = after
        # How late this reading is, beyond what the referee's own work and waiting explain.
        frozen = _less(after.moment - self.next_update, _referee_time_between(before, after))
        elapsed = after.moment - before.moment - frozen

        processor, lost_a_child = _processor_time_between(before.bot, after.bot)
        if self._one_core_at_most or frozen > _LONG_FROZEN:
            processor = min(processor, elapsed)
        self._processor += processor
        self._lost_children += lost_a_child
        if frozen > _FROZEN:
            return

        not_running = _less(elapsed, max(processor, 0.0))
        was_served = after.transfers != before.transfers
        if was_served:
            self._served += after.referee_ran - before.referee_ran
        if answered or was_served:
            # It may have been waiting for the referee, to empty its stderr or to notice its answer.
            not_running = _less(not_running, _referee_time_between(before, after))
        if lost_a_child or self._lost_children >= _MOST_LOST_CHILDREN:
            asleep = not_running  # Children whose time cannot be counted may have had all of it.
        else:
            asleep = _less(not_running, _waiting_between(before.bot, after.bot))
        least_charge = elapsed * self._least_rate
        if processor + asleep < least_charge:
            asleep = min(least_charge - processor, not_running)
        self._asleep += asleep
        self._held_up += not_running - asleep
        if not _never_slept(before.bot, after.bot):
            self._core_idle += min(after.core_idle - before.core_idle, not_running)

    def _test_machine(self) -> None:
        """See what share of a core an ordinary program gets. The bot is paused, so it cannot sway the answer."""
        self._tree.pause()
        try:
            share = usage.share_of_core(_TEST_LENGTH)
        finally:
            self._tree.resume()
        if share < STARVED_SHARE:
            raise StarvedError(
                f"the machine is too busy to time a bot: other programs leave it {share:.0%} of a core. "
                "Stop some of them, or try again later."
            )
        # So the bot is slow by its own doing, as with `nice`. It now pays for half of what it could have had.
        self._least_rate = share / 2
        self._last = self._read()
        self._next_test = self._last.moment + _TEST_EVERY


def _less(seconds: float, deduction: float) -> float:
    """Return what is left of some time. It is never negative."""
    return max(seconds - deduction, 0.0)


def _referee_time_between(before: _Reading, after: _Reading) -> float:
    """Return the time for which the referee ran, or waited for a core, between two readings."""
    return (after.referee_ran - before.referee_ran) + (after.referee_waited - before.referee_waited)


def _processor_time_between(before: Usage, after: Usage) -> tuple[float, bool]:
    """Return the processor time used between two readings, and whether a process ended without leaving its total.

    A process that ends adds its totals to its parent's, unless the parent never waits for it.
    """
    seconds = 0.0
    handed_on_faults = 0
    for pid, process in after.processes.items():
        earlier = before.processes.get(pid, usage.ProcessUsage(0.0))
        seconds += process.seconds + process.children_seconds - earlier.seconds - earlier.children_seconds
        handed_on_faults += process.children_page_faults - earlier.children_page_faults
    ended = [process for pid, process in before.processes.items() if pid not in after.processes]
    if not ended:
        return seconds, False
    if handed_on_faults < max(sum(process.page_faults + process.children_page_faults for process in ended), 1):
        return seconds, True
    return seconds - sum(process.seconds + process.children_seconds for process in ended), False


def _waiting_between(before: Usage, after: Usage) -> float:
    """Return the most time for which the bot can have waited for the machine between two readings."""
    # The kernel reports a wait only when it ends, and forgets the waits of a thread that has ended.
    ended_while_runnable = any(thread.runnable for id_, thread in before.threads.items() if id_ not in after.threads)
    if after.awake or ended_while_runnable:
        return math.inf
    waited = 0.0
    for id_, thread in after.threads.items():
        earlier = before.threads.get(id_)
        waited += max(thread.waited - (earlier.waited if earlier else 0.0), 0.0)
    return waited


def _never_slept(before: Usage, after: Usage) -> bool:
    """Whether one of the bot's threads had or wanted a core for the whole time between two readings."""
    for id_, thread in after.threads.items():
        earlier = before.threads.get(id_)
        if earlier and earlier.runnable and thread.runnable and earlier.sleeps == thread.sleeps:
            return True
    return False
