"""Talks to a bot's process, or runs its build to the end, under the fair clock and the bot's limits."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from time import monotonic
from typing import NamedTuple

from sevenup_cli.referee.players import BotFault
from sevenup_cli.referee.timing import MachineLoad
from sevenup_cli.runner import diagnosis
from sevenup_cli.runner.launch import Launch
from sevenup_cli.runner.limits.clock import Spent, Stopwatch
from sevenup_cli.runner.limits.monitor import AT_LAUNCH, INTERVAL, Baseline, Monitor, ProcessTree
from sevenup_cli.runner.process.choice import SystemProcess
from sevenup_cli.runner.sandbox.interface import Confinement

_QUICK_MOVE = 0.02
"""A move that takes less than this is timed by the wall clock, and nobody is paused for it."""
_QUICK_START = 0.5
_QUICK_SHARE = 0.05
"""Neither of those is ever more than this share of its limit."""
_TIME_TO_DIE = 0.25
"""How long to wait for the exit status of a bot that seems to be ending."""
_DIALOGUE_LINES = 5
_STDERR_LINES = 12


class OutOfTime(Exception):
    """The bot used up its time. It may have answered, but only after more processor time than allowed."""

    def __init__(self, spent: Spent) -> None:
        self.spent = spent


class Ended(Exception):
    """The bot exited with `status`, closed its stdout if that is `None`, or was killed for passing a limit."""

    def __init__(self, status: int | None) -> None:
        self.status = status


class Connection:
    """Starts a bot's process and talks to it. `taken` is the bot's own time over the last question.

    Waiting for a line raises `OutOfTime` or `Ended` if none comes, and `StarvedError` if the machine is to blame.
    What the clock learns of the machine is added to `load`.
    """

    def __init__(
        self,
        launch: Launch,
        monitor: Monitor,
        load: MachineLoad,
        move_time: float,
        log: Callable[[bytes], None] | None,
    ) -> None:
        self._launched = monotonic()
        self.process = SystemProcess(launch, log)
        self.tree = monitor.admit(self.process)
        self.taken = 0.0
        self._monitor = monitor
        self._load = load
        self._quick_move = min(_QUICK_MOVE, move_time * _QUICK_SHARE)
        self._free_thinking = move_time * _QUICK_SHARE
        self._processor_time_asked = math.inf
        self._thinks_between_turns = False
        self._dialogue: deque[tuple[bytes, bytes]] = deque(maxlen=4)

    def tell(self, lines: bytes) -> None:
        """Send some lines without waiting for an answer."""
        self.tree.resume()
        self._dialogue.append((b"> ", lines))
        self.process.send(lines)

    def ask(self, lines: bytes, allowed: float) -> bytes:
        """Send some lines, and return the line that answers them."""
        tree = self.tree
        monitor = self._monitor
        baseline = tree.baseline()
        processor_time = sum(baseline.living.values())
        # Pausing a bot after every quick move would cost more than the move, so it is done only where needed.
        if processor_time - self._processor_time_asked - self.taken > self._free_thinking:
            self._thinks_between_turns = monitor.enforcing
        self._processor_time_asked = processor_time
        self.taken = 0.0
        self._dialogue.append((b"> ", lines))
        started = monotonic()
        if tree.paused:
            tree.resume()
        line = self.process.exchange(lines, self._quick_move)
        if line is None or tree.breach:
            line = self._listen(started + self._quick_move)
        else:
            self._dialogue.append((b"< ", line))
        now = monotonic()
        if line is not None and now - started <= self._quick_move:
            self.taken = now - started
            if self._thinks_between_turns:
                tree.pause()
        elif monitor.enforcing:
            line = self._time_the_rest(line, allowed, started, baseline, self._quick_move)
            tree.pause()
        elif line is None:
            line = self._listen_without_limit()
        if now >= monitor.next_check:
            monitor.check_limits()
            if tree.breach:
                raise Ended(None)
        return line

    def first_line(self, allowed: float) -> bytes:
        """Return the first line that the bot writes. It is charged for all its processor time since the launch."""
        self.tree.resume()
        if not self._monitor.enforcing:
            return self._listen_without_limit()
        quick_start = min(_QUICK_START, allowed * _QUICK_SHARE)
        line = self._listen(monotonic() + quick_start)
        if self.tree.starting_elsewhere:
            self._monitor.bring_home(self.tree)
        line = self._time_the_rest(line, allowed, self._launched, AT_LAUNCH, quick_start)
        self.tree.note_ready()
        return line

    def wait_for_exit(self) -> int | None:
        """Return the exit status of a bot that seems to be ending, or `None` if it goes on running."""
        status = self.tree.wait_for_exit(_TIME_TO_DIE, monotonic(), self.tree.baseline())
        self.process.read_last_output()
        return status

    def close(self, fault: BotFault | None = None) -> None:
        """End the bot's processes, and give `fault` its evidence."""
        try:
            self._monitor.end(self.tree)
        finally:
            self.process.close()
        if fault:
            said = [direction + line[:400] for direction, lines in self._dialogue for line in lines.splitlines()]
            fault.dialogue = diagnosis.lines_of(b"\n".join(said))[-_DIALOGUE_LINES:]
            fault.stderr = diagnosis.gist(diagnosis.lines_of(self.process.stderr_tail), _STDERR_LINES)

    def _time_the_rest(
        self, line: bytes | None, allowed: float, started: float, baseline: Baseline, waited: float
    ) -> bytes:
        """Go on under the fair clock, having `waited` a little already. `line` is the answer, if it has come."""
        if line is None:
            self._monitor.pause_all_but(self.tree)
        head_start = waited if line is None else 0.0
        stopwatch = Stopwatch(self.tree, self._monitor, allowed, started, baseline, head_start)
        spent = stopwatch.spent
        while line is None and not stopwatch.expired:
            self.taken = spent.own  # In case it dies now.
            line = self._listen(stopwatch.next_update)
            if line is None:
                stopwatch.update()
                spent = stopwatch.spent
            else:
                spent = stopwatch.stop()
        if line is None:
            line = self._listen(0.0)  # It may have answered, or died, while the last reading was being taken.
        self.taken = spent.own
        saved_by_fair_clock = spent.own < allowed and spent.own + spent.held_up > allowed
        self._load.add(spent.wall, spent.held_up, past_limit=saved_by_fair_clock)
        if line is None or spent.processor > allowed:
            raise OutOfTime(spent)
        return line

    def _listen_without_limit(self) -> bytes:
        while (line := self._listen(monotonic() + INTERVAL)) is None:
            pass
        return line

    def _listen(self, deadline: float) -> bytes | None:
        """Return the next line, once all that was told has been written, or `None` if there is none by `deadline`."""
        process = self.process
        tree = self.tree
        monitor = self._monitor
        while True:
            # The pipes are served after the time is read, so a referee that was held up still hears the answer.
            left = deadline - monotonic()
            heard = process.pump(min(left, INTERVAL) if left > 0 else 0)
            if not process.unsent and (line := self._next_line()) is not None:
                return line
            if monotonic() >= monitor.next_check:
                monitor.check_limits()
                heard = False  # Or a child that keeps writing would hide that the bot itself has died.
            if tree.breach or process.stdout_closed or (not heard and process.exit_status() is not None):
                status = self.wait_for_exit()
                if (line := self._next_line()) is not None:  # It may be an answer, or the first cause.
                    return line
                process.check_sandbox()
                raise Ended(status)
            if left <= 0:
                return None

    def _next_line(self) -> bytes | None:
        line = None if self.tree.breach else self.process.next_line()
        if line is not None:
            self._dialogue.append((b"< ", line))
        return line


class Finished(NamedTuple):
    """How a command ended. `status` is `None` if it ran out of time, broke a limit or was cancelled.

    `breach` names the limit for which it was killed, if any. `output` is the end of its stdout and stderr.
    """

    status: int | None
    breach: str
    output: bytes
    confinement: Confinement


def run_timed(
    launch: Launch,
    allowed: float,
    cancelled: threading.Event | None = None,
    log: Callable[[bytes], None] = lambda output: None,
) -> Finished:
    """Run a command with no input, for `allowed` seconds of its own time or until `cancelled` is set.

    `log` is given all of its output, piece by piece.

    Raises a `startup` fault if it cannot be launched, `SandboxError` if its sandbox cannot be set up, and
    `StarvedError` if the machine is too busy for it. Several threads may call this at once.
    """
    monitor = Monitor()
    process = SystemProcess(launch, log)
    tree = monitor.admit(process)
    try:
        try:
            status = _wait(tree, monitor, allowed, cancelled or threading.Event())
        finally:
            monitor.end(tree)
        process.note_stdout()
        process.check_sandbox()
    finally:
        process.close()
    return Finished(status, tree.breach, process.stderr_tail, process.confinement)


def _wait(tree: ProcessTree, monitor: Monitor, allowed: float, cancelled: threading.Event) -> int | None:
    process = tree.process
    process.close_input()
    stopwatch = Stopwatch(tree, monitor, allowed, time.monotonic(), AT_LAUNCH, one_core_at_most=True)
    while (status := process.exit_status()) is None and not (stopwatch.expired or cancelled.is_set()):
        process.pump(max(stopwatch.next_update - time.monotonic(), 0.0))
        process.note_stdout()
        if time.monotonic() >= stopwatch.next_update:
            stopwatch.update()
            monitor.check_limits()
    if status == 0:
        tree.breach = tree.breach or tree.broken_disk_limit()
    return None if tree.breach else status
