"""One bot's program, with its pipes and all that it starts. Nothing here blocks on it, or buffers without bound."""

import subprocess
import time
from abc import ABC, abstractmethod
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any, NamedTuple

from sevenup_cli.referee.players import BotFault
from sevenup_cli.runner.launch import Launch
from sevenup_cli.runner.sandbox.interface import Confinement

MAX_LINE = 64 << 10
CHUNK = 64 << 10
_STDERR_TAIL = 8 << 10
_PIPES_CLOSE_WITHIN = 0.2
KEYBOARD_VARIABLE = "SEVENUP_KEYBOARD"
"""Tells a bot's debugger where the user's keyboard is: the number of an open file, or a path."""


class Process(ABC):
    """Starts a program, and raises a `startup` fault if it cannot be launched. `choice.py` has this system's class.

    Its stderr goes to `log`. If there is no `log`, it is being debugged: it shares the referee's stderr, and can read
    the keyboard. `unsent` holds what has not reached its stdin yet, and `unread` what it wrote to stdout.
    `transfers` counts the times that the referee emptied its stderr, refilled its stdin or decided a system call.
    """

    pid: int
    confinement: Confinement
    _child: "subprocess.Popen[bytes]"

    def __init__(self, launch: Launch, log: Callable[[bytes], None] | None) -> None:
        self.launch = launch
        self.unsent = b""
        self.unread = b""
        self.stderr_tail = b""
        self.transfers = 0
        self.stdout_closed = False
        self.keeps_stderr = log is not None
        self._log = log
        self._open_outputs = 2 if log else 1
        self._until_closed = ExitStack()
        try:
            self._start()
        except BaseException:
            self.close()
            raise
        self.pid = self._child.pid

    # What each system does in its own way.

    @abstractmethod
    def _start(self) -> None:
        """Set `confinement` and `_child`. Put whatever must be cleared away afterwards on `_until_closed`."""

    @abstractmethod
    def send(self, data: bytes) -> None:
        """Write what fits now. The rest waits in `unsent`, for `pump`."""

    @abstractmethod
    def pump(self, seconds: float) -> bool:
        """Wait this long at most for a pipe to be ready, and serve each ready one once. Says whether any was."""

    @abstractmethod
    def close_input(self) -> None:
        """Let it read the end of its input."""

    def exchange(self, data: bytes, seconds: float) -> bytes | None:
        """Send `data`, and take a short cut to the usual answer: one whole line, at once, and nothing else.

        It waits `seconds` at most. If it returns `None`, the answer is left to `pump` and `next_line`.
        """
        self.send(data)
        return None

    def read_last_output(self) -> None:
        """Take in what is left in the pipes of a program that has ended."""
        for _ in range(4):  # A pipe holds only so much, and a child that lives on could write for ever.
            self.pump(0)

    def ignores_input(self) -> bool:
        """Whether its stdin pipe is known to hold something unread."""
        return False

    @abstractmethod
    def owns(self, pid: int, parent: int, members: Collection[int]) -> bool:
        """Whether a new process belongs to this bot, whose known processes are `members`."""

    @abstractmethod
    def keep_hold_of(self, members: Collection[int]) -> None:
        """See that `pause`, `resume` and `kill_all` reach each of these processes."""

    @abstractmethod
    def pause(self) -> None:
        """Stop all its processes from running. Calling this again also stops any that are new."""

    @abstractmethod
    def resume(self) -> None:
        """Let them run again."""

    @abstractmethod
    def kill_all(self) -> None:
        """Kill all its processes, without waiting."""

    @staticmethod
    @abstractmethod
    def tool(command: Sequence[str], **options: Any) -> "AbstractContextManager[Tool]":
        """Start a program that is no bot, such as pip, with these options for `Popen`.

        Whatever it starts is killed at the end of the block, or with the referee.
        """

    @staticmethod
    @abstractmethod
    def kill_every_bot() -> None:
        """Kill every bot and tool that this process has started. Any thread may call it."""

    # What is the same on every system.

    def note(self, data: bytes) -> None:
        """Keep something that the bot wrote for people to read."""
        self.stderr_tail = (self.stderr_tail + data[-_STDERR_TAIL:])[-_STDERR_TAIL:]
        if self._log:
            self._log(data)

    def note_stdout(self) -> None:
        """Keep what waits on stdout as `note` does, when it is not part of the protocol."""
        self.note(self.unread)
        self.unread = b""

    def next_line(self) -> bytes | None:
        """Return the next whole line that is not blank. One over `MAX_LINE` is returned without waiting for its end."""
        line, newline, rest = self.unread.removeprefix(BOM_UTF8).lstrip().partition(b"\n")
        if newline or len(line) > MAX_LINE + 1:
            self.unread = rest
            return line.removesuffix(b"\r")
        self.unread = line
        return None

    def exit_status(self, patience: float = 0.0) -> int | None:
        """Return its exit status, or `None` if it still runs after `patience` seconds.

        A death by signal N gives -N, or 128 + N in a sandbox that hides signals.
        """
        deadline = time.monotonic() + patience
        while (status := self._child.poll()) is None and time.monotonic() < deadline:
            if self._open_outputs:
                self.pump(0.005)
            elif not self.pump(0):  # It may wait for an answer to a system call.
                time.sleep(0.0002)
        return status

    def check_sandbox(self) -> None:
        """After an exit, raise `SandboxError` if the sandbox never formed."""
        if self._child.returncode is not None:
            self.confinement.check_formed(self._child.returncode, self.stderr_tail)

    def kill(self) -> None:
        """End all its processes, and collect what it had written to stderr."""
        self.kill_all()
        self._child.wait()
        self.close_input()
        self._read_until_closed()

    def _read_until_closed(self) -> None:
        """The pipes close when the last of its processes is gone. One that lives on is not waited for long."""
        deadline = time.monotonic() + _PIPES_CLOSE_WITHIN
        while self._open_outputs and time.monotonic() < deadline:
            self.pump(0.01)

    def close(self) -> None:
        """Close the referee's ends of its pipes, and clear away its sandbox."""
        self._until_closed.close()

    def _take_output(self, data: bytes, is_stdout: bool) -> None:
        """Take in what was read from stdout or stderr. No data means that the pipe has closed."""
        if not data:
            self._open_outputs -= 1
            self.stdout_closed |= is_stdout
        elif not is_stdout:
            self.transfers += 1
            self.note(data)
        elif len(self.unread) <= 2 * MAX_LINE:
            self.unread += data


class Tool(NamedTuple):
    """A running program that is no bot. `kill_all` ends it and whatever it has started."""

    process: "subprocess.Popen[Any]"
    kill_all: Callable[[], None]


def cannot_launch(error: OSError) -> BotFault:
    advice = "Check that it is a program for this machine."
    return BotFault("startup", f"it could not be launched ({error.strerror})", advice)
