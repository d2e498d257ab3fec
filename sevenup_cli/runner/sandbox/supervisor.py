"""Answers the system calls that the seccomp filter hands to the referee under Landlock.

Calls about processes are decided here, from their numbers alone. Calls about files and sockets go to their brokers.
"""

import errno
import os
import struct
from contextlib import suppress

from sevenup_cli.runner.sandbox.file_broker import FILE_CALLS, FileBroker
from sevenup_cli.runner.sandbox.interface import OwnGroups, processes_in
from sevenup_cli.runner.sandbox.landlock_advice import Attempt
from sevenup_cli.runner.sandbox.notification import CONTINUE, Notification, Result, UnreadableMemory, as_int
from sevenup_cli.runner.sandbox.socket_broker import SOCKET_CALLS, SocketBroker

IOPRIO_WHO_PROCESS = 1
SA_RESTART = 0x10000000
_SA_FLAGS = struct.Struct("Q")
_OFFSET_OF_SA_FLAGS = 8
_REFUSED = {"ptrace": Attempt.TRACE, "inotify_add_watch": Attempt.WATCH_FILES}
"""The filter could refuse these by itself. The referee hears of them so that it can explain a failure."""
_OUTSIDE_LANDLOCK = ("chmod", "fchmod", "chown", "lchown", "fchown", "utime", "futime", "bind", "connect")
"""The families of calls that Landlock would not judge if they continued."""


class Supervisor:
    """Watches over one bot, whose processes are in `groups`. It may have `most_threads` threads in all.

    `attempts` collects what Landlock keeps it from doing.
    """

    def __init__(
        self, groups: OwnGroups, files: FileBroker, sockets: SocketBroker, most_threads: int, attempts: set[Attempt]
    ) -> None:
        self._groups = groups
        self._files = files
        self._sockets = sockets
        self._most_threads = most_threads
        self._threads_at_most = 1
        self._attempts = attempts

    def serve(self, listener: int) -> None:
        """Answer the call that waits on `listener`."""
        with suppress(FileNotFoundError):  # A signal has interrupted the call, or ended its thread.
            call = Notification(listener)
            try:
                result = self._decide(call)
            except OSError as refusal:
                call.fail(refusal.errno or errno.EPERM)
            except (OverflowError, struct.error):
                call.fail(errno.EINVAL)
            else:
                call.answer(result)

    def _decide(self, call: Notification) -> Result:
        if call.name in FILE_CALLS or call.name in SOCKET_CALLS:
            return self._ask_broker(call)
        if call.name in _REFUSED:
            self._attempts.add(_REFUSED[call.name])
            raise OSError(errno.ENOSYS, "only bubblewrap has it")
        first, second = map(as_int, call.arguments[:2])
        match call.name:
            case "clone" | "fork" | "vfork":
                self._count_new_thread()
            case "setsid":
                return self._change_group(call, 0, 0)
            case "setpgid":
                return self._change_group(call, first, second)
            case "rt_sigaction":
                _restart_calls_after_signal(call)
            case "setpriority" | "ioprio_set":
                one_process = os.PRIO_PROCESS if call.name == "setpriority" else IOPRIO_WHO_PROCESS
                _require(first == one_process and os.getpgid(second or call.thread) in self._groups)
            case "kill" if first < 0:
                _require(-first in self._groups)
            case _:
                _require(os.getpgid(first) in self._groups)
        return CONTINUE

    def _ask_broker(self, call: Notification) -> Result:
        try:
            return (self._files if call.name in FILE_CALLS else self._sockets).make(call)
        except UnreadableMemory:
            self._attempts.add(Attempt.CALL_WITH_UNREADABLE_MEMORY)
            if call.name.startswith(_OUTSIDE_LANDLOCK):
                raise
            return CONTINUE

    def _change_group(self, call: Notification, process: int, group: int) -> Result:
        """Decide `setsid` or `setpgid`.

        A new group is noted before it exists, so no process is ever out of the referee's reach.
        """
        process = process or call.process()
        group = group or process
        _require(os.getpgid(process) in self._groups and (group == process or group in self._groups))
        if group == process == self._groups.first:
            return group if call.name == "setsid" else 0  # It leads its group and its session already.
        self._groups.add(group)
        return CONTINUE

    def _count_new_thread(self) -> None:
        """Refuse a thread or process beyond the limit, since all bots draw on the one account's supply of them.

        The referee is not told when a thread ends. So it counts them afresh whenever they may have reached the limit.
        """
        if self._threads_at_most >= self._most_threads:
            self._threads_at_most = sum(map(_threads_of, processes_in(self._groups)))
        if self._threads_at_most >= self._most_threads:
            raise OSError(errno.EAGAIN, "too many threads")
        self._threads_at_most += 1


def _threads_of(pid: int) -> int:
    with suppress(ProcessLookupError, FileNotFoundError):
        return len(os.listdir(f"/proc/{pid}/task"))
    return 0


def _restart_calls_after_signal(call: Notification) -> None:
    """Add `SA_RESTART` to a handler of SIGCHLD.

    A signal can interrupt a call that waits for the referee, even one such as `fork` that otherwise never fails in
    that way. A shell would then give up whenever one of its children ended at the wrong moment.
    """
    if new_action := call.arguments[1]:
        with suppress(OSError):
            address = new_action + _OFFSET_OF_SA_FLAGS
            (flags,) = _SA_FLAGS.unpack(call.read(address, _SA_FLAGS.size))
            call.write(address, _SA_FLAGS.pack(flags | SA_RESTART))


def _require(is_its_own: bool) -> None:
    if not is_its_own:
        raise PermissionError(errno.EPERM, "not the bot's own")
