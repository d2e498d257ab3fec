"""Binds and connects a bot's Unix sockets under Landlock, as `multiprocessing` needs. They stay in its own folders.

Landlock does not judge these calls, so they never continue. Nor can the referee act on the bot's socket, which the bot
could set to block it for ever. So it makes a socket of its own, and that one takes the place of the bot's.
"""

import errno
import os
import socket
from collections import deque
from contextlib import suppress

from sevenup_cli.runner.sandbox.bot_paths import BotPaths, absolute, name_of
from sevenup_cli.runner.sandbox.file_broker import AsTheBot, apply_umask
from sevenup_cli.runner.sandbox.interface import OwnGroups, processes_in
from sevenup_cli.runner.sandbox.landlock_advice import Attempt
from sevenup_cli.runner.sandbox.notification import CONTINUE, Notification, Result, as_int
from sevenup_cli.runner.sandbox.syscalls import AT_FDCWD

_SIZE_OF_SUN_PATH = 108
_SIZE_OF_SOCKADDR_UN = 2 + _SIZE_OF_SUN_PATH
_SIZE_OF_LARGEST_OPTION = 16
_MOST_REMEMBERED = 4096
SOCKET_CALLS = ("bind", "connect", "setsockopt")


class SocketBroker:
    """Answers one bot's calls about sockets. `attempts` collects what Landlock keeps it from doing."""

    def __init__(self, paths: BotPaths, groups: OwnGroups, as_the_bot: AsTheBot, attempts: set[Attempt]) -> None:
        self._paths = paths
        self._groups = groups
        self._as_the_bot = as_the_bot
        self._attempts = attempts
        self._bound: deque[int] = deque(maxlen=_MOST_REMEMBERED)
        self._options: deque[tuple[int, int, bytes]] = deque(maxlen=_MOST_REMEMBERED)

    def make(self, call: Notification) -> Result:
        """Answer a call. Raises `OSError` with the error that the bot is to get."""
        if call.name == "setsockopt":
            return self._note_option(call, *call.arguments)
        return self._bind_or_connect(call, *call.arguments)

    def _note_option(
        self, call: Notification, descriptor: int, _: int, option: int, value: int, size: int, *__: int
    ) -> Result:
        """Remember an option, for the socket that may take this one's place."""
        copy = call.read(value, min(as_int(size), _SIZE_OF_LARGEST_OPTION))
        self._options.append((_inode_of(call, descriptor), as_int(option), copy))
        return CONTINUE

    def _bind_or_connect(self, call: Notification, descriptor: int, address: int, size: int, *_: int) -> Result:
        sockaddr = call.read(address, min(as_int(size), _SIZE_OF_SOCKADDR_UN))
        named = os.fsdecode(sockaddr[2:].partition(b"\0")[0])
        if not named:  # Every program on the machine shares the abstract names, which begin with a zero.
            raise OSError(errno.ENETUNREACH, "an abstract name")
        path = absolute(call, AT_FDCWD, named)
        flags = call.open_flags(descriptor)
        theirs = _inode_of(call, descriptor)
        with socket.socket(socket.AF_UNIX) as ours:
            ours.setblocking(False)
            self._copy_options(theirs, ours)
            if call.name == "bind":
                self._bind(call, ours, path)
            else:
                self._connect(theirs, ours, path)
            if _uses_of(call, theirs) > 1:
                self._attempts.add(Attempt.COPY_SOCKET)
                raise OSError(errno.EOPNOTSUPP, "a copy would go on using the old socket")
            if self._another_process_holds(call, theirs):  # That may be a child which is about to close it.
                self._attempts.add(Attempt.COPY_SOCKET)
            ours.setblocking(not flags & os.O_NONBLOCK)
            call.hand_over(ours.fileno(), flags, in_place_of=as_int(descriptor))
        return 0

    def _copy_options(self, theirs: int, ours: socket.socket) -> None:
        for inode, option, value in self._options:
            if inode == theirs:
                with suppress(OSError):  # It has failed for the bot too.
                    ours.setsockopt(socket.SOL_SOCKET, option, value)

    def _another_process_holds(self, call: Notification, inode: int) -> bool:
        for pid in set(processes_in(self._groups)) - {call.process()}:
            with suppress(ProcessLookupError, FileNotFoundError, PermissionError):
                if f"socket:[{inode}]" in _open_files_of(pid).values():
                    return True
        return False

    def _connect(self, theirs: int, ours: socket.socket, path: str) -> None:
        if theirs in self._bound:
            self._attempts.add(Attempt.NAME_CLIENT_SOCKET)
        with self._paths.hold_own(self._paths.look_up(path) or path) as file:
            ours.connect(name_of(file))

    def _bind(self, call: Notification, ours: socket.socket, path: str) -> None:
        """Bind a socket, and make it listen. The filter keeps the bot's own `listen` from shortening its queue.

        The referee cannot wait for room in the queue when it connects for the bot, so there must always be some.
        """
        if real := self._paths.redirect(path):
            self._attempts.add(Attempt.NAME_TEMP_SOCKET)
            path = real
        if len(os.fsencode(path)) >= _SIZE_OF_SUN_PATH:
            self._attempts.add(Attempt.LONG_SOCKET_NAME)
            raise OSError(errno.ENAMETOOLONG, "the real path is too long")
        self._as_the_bot(lambda: ours.bind(path))
        ours.listen(socket.SOMAXCONN)
        self._bound.append(os.fstat(ours.fileno()).st_ino)
        with self._paths.hold_own(path) as file:
            apply_umask(call, file, 0o777)


def _inode_of(call: Notification, descriptor: int) -> int:
    return os.stat(call.path_of(descriptor)).st_ino


def _uses_of(call: Notification, inode: int) -> int:
    """Count the caller's descriptors of a socket, and its `epoll` sets that hold it."""
    uses = 0
    for descriptor, description in _open_files_of(call.thread).items():
        if description == "anon_inode:[eventpoll]":
            with suppress(FileNotFoundError):
                uses += f" ino:{inode:x} " in call.info_on(descriptor)
        uses += description == f"socket:[{inode}]"
    return uses


def _open_files_of(pid: int) -> dict[int, str]:
    """Return how Linux describes each of a process's descriptors."""
    files = {}
    for name in os.listdir(f"/proc/{pid}/fd"):
        with suppress(FileNotFoundError):
            files[int(name)] = os.readlink(f"/proc/{pid}/fd/{name}")
    return files
