"""Keeps track of bots' process groups, so that none outlives this process, however it ends.

The groups are told to the reaper, a small process that kills them once this one is gone.
"""

import atexit
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

_REAPER_ENDS_WITHIN = 5.0
_live: set[int] = set()
_starting_reaper = threading.RLock()
"""Builds start from several threads, and a signal handler may call `end_all` in the middle of any of this."""


class BotGroups:
    """The process groups of one bot: that of its `first` process, and any that its processes have made since."""

    def __init__(self, first: int) -> None:
        self.first = first
        self._groups: set[int] = set()
        self.add(first)

    def __contains__(self, group: int) -> bool:
        return group in self._groups

    def add(self, group: int) -> None:
        if group not in self._groups:
            self._groups.add(group)
            watch(group)

    def forget_ended(self) -> None:
        """Drop the groups that have ended, since their numbers may be used again."""
        for group in self._groups - {self.first}:
            # A group is added just before it is made. Until then, only the process that will lead it exists.
            if not (_exists(group) or _exists(-group)):
                self._groups.remove(group)
                forget(group)

    def send(self, number: int) -> None:
        for group in self._groups:
            send(group, number)

    def end(self) -> None:
        """Kill them all. That takes two rounds, since a process may just be moving from one group to another."""
        self.send(signal.SIGKILL)
        while self._groups:
            end(self._groups.pop())


def _exists(target: int) -> bool:
    """Whether there is a process with this id or, for a negative number, a group."""
    try:
        os.kill(target, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def send(group: int, number: int) -> None:
    """Send a signal to a process group, if it still exists."""
    # macOS answers PermissionError for a group that holds only zombies.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


@contextmanager
def launching(stdout_pipe: int) -> Iterator[None]:
    """Cover the moment between starting a process and calling `watch`, when its group has no number yet.

    Meanwhile the reaper knows the process by the pipe that is its stdout.
    """
    inode = os.fstat(stdout_pipe).st_ino
    _tell_reaper(b"add pipe %d\n" % inode)
    try:
        yield
    except Exception:  # The launch failed. After an interruption, though, a process may exist.
        _tell_reaper(b"drop pipe %d\n" % inode)
        raise
    _tell_reaper(b"drop pipe %d\n" % inode)


@contextmanager
def removed_if_killed(folder: Path) -> Iterator[None]:
    """See that a folder is removed if this process dies within the block."""
    name = os.fsencode(folder).hex().encode()
    _tell_reaper(b"add folder %s\n" % name)
    yield
    _tell_reaper(b"drop folder %s\n" % name)


def watch(group: int) -> None:
    """See that a group is killed when this process ends."""
    _live.add(group)
    _tell_reaper(b"add group %d\n" % group)


def forget(group: int) -> None:
    """Stop watching a group that has ended, since its number may be used again."""
    _live.discard(group)
    _tell_reaper(b"drop group %d\n" % group)


def end(group: int) -> None:
    """Kill a group now."""
    send(group, signal.SIGKILL)
    forget(group)


def end_all() -> None:
    """Kill every watched group now."""
    for group in list(_live):
        end(group)


def _tell_reaper(line: bytes) -> None:
    with _starting_reaper:
        lifeline = _reaper().stdin
    assert lifeline is not None
    with suppress(BrokenPipeError, ValueError):
        lifeline.write(line)


@cache
def _reaper() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-I", "-S", str(Path(__file__).with_name("reaper.py"))],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _dismiss_reaper() -> None:
    """End its input, and give it a moment to kill whatever is left."""
    if _reaper.cache_info().currsize:
        with suppress(subprocess.TimeoutExpired):
            _reaper().communicate(timeout=_REAPER_ENDS_WITHIN)


def _leave_reaper_to_parent() -> None:
    """Forget the reaper and the bots after a fork.

    A forked child must not hold the reaper's input open, and its parent's bots are not its own.
    """
    global _starting_reaper
    _starting_reaper = threading.RLock()
    _live.clear()
    if _reaper.cache_info().currsize:
        reaper = _reaper()
        assert reaper.stdin is not None
        reaper.stdin.close()
        reaper.returncode = 0  # It is not this process's child, so it must not be waited for.
        _reaper.cache_clear()


atexit.register(_dismiss_reaper)
os.register_at_fork(after_in_child=_leave_reaper_to_parent)
