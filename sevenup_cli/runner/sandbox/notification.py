"""One system call that the seccomp filter has handed to the referee: see the manual page seccomp_unotify(2)."""

import ctypes
import errno
import fcntl
import os
import re
import struct
from functools import cache
from pathlib import Path

from sevenup_cli.runner.sandbox import syscalls
from sevenup_cli.runner.sandbox.syscalls import AT_FDCWD

SECCOMP_IOCTL_NOTIF_RECV = 0xC0502100
SECCOMP_IOCTL_NOTIF_SEND = 0xC0182101
SECCOMP_IOCTL_NOTIF_ID_VALID = 0x40082102
SECCOMP_IOCTL_NOTIF_ADDFD = 0x40182103
SECCOMP_USER_NOTIF_FLAG_CONTINUE = 1
SECCOMP_ADDFD_FLAG_SETFD = 1
PATH_MAX = 4096

_SECCOMP_NOTIF = struct.Struct("QI4xi12x6q")
_SECCOMP_NOTIF_RESP = struct.Struct("QqiI")
_SECCOMP_NOTIF_ADDFD = struct.Struct("QIIII")

CONTINUE = None
"""The answer that lets the kernel make the call itself. Landlock then judges it, as it does any other call."""
Result = int | None
"""What a call returns to the bot, or `CONTINUE`."""


class UnreadableMemory(PermissionError):
    """The kernel does not let the referee read the memory of the process that made the call."""


class Notification:
    """Takes the next call from `listener`. The `thread` that made it waits until `answer` or `fail` is called.

    The bot's other threads may change its memory at any time. So nothing that was read from there can be a reason to
    let a call continue, unless Landlock would refuse every harmful form of that call.
    """

    def __init__(self, listener: int) -> None:
        self._listener = listener
        received = fcntl.ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, bytes(_SECCOMP_NOTIF.size))
        self._id, self.thread, number, *self.arguments = _SECCOMP_NOTIF.unpack(received)
        self.name = _names()[number]

    def answer(self, result: Result) -> None:
        if result is CONTINUE:
            self._send(0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE)
        else:
            self._send(result, 0, 0)

    def fail(self, error: int) -> None:
        self._send(0, -error, 0)

    def process(self) -> int:
        """Return the id of the process that the calling thread belongs to."""
        return int(self._status("Tgid"))

    def umask(self) -> int:
        return int(self._status("Umask"), 8)

    def path_of(self, descriptor: int) -> str:
        """Return a path that leads to one of the bot's open files, or to its working folder for `AT_FDCWD`."""
        number = as_int(descriptor)
        return f"/proc/{self.thread}/cwd" if number == AT_FDCWD else f"/proc/{self.thread}/fd/{number}"

    def info_on(self, descriptor: int) -> str:
        """Return what Linux says about one of the bot's open files: see the manual page proc_pid_fdinfo(5)."""
        return os.fsdecode(Path(f"/proc/{self.thread}/fdinfo/{as_int(descriptor)}").read_bytes())

    def open_flags(self, descriptor: int) -> int:
        """Return the flags of one of the bot's open files."""
        return int(re.findall(r"\nflags:\s+(\d+)", self.info_on(descriptor))[0], 8)

    def read(self, address: int, size: int) -> bytes:
        """Copy up to `size` bytes from the bot's memory."""
        memory = self._open_memory(os.O_RDONLY)
        try:
            return os.pread(memory, size, address)
        except (OSError, ValueError):
            raise OSError(errno.EFAULT, "bad address") from None
        finally:
            os.close(memory)

    def read_path(self, address: int) -> str:
        return os.fsdecode(self.read(address, PATH_MAX).partition(b"\0")[0])

    def write(self, address: int, data: bytes) -> None:
        """Put a result into the bot's memory."""
        memory = self._open_memory(os.O_WRONLY)
        try:
            # While the call still waits, the thread's id cannot have passed to another process.
            fcntl.ioctl(self._listener, SECCOMP_IOCTL_NOTIF_ID_VALID, struct.pack("Q", self._id))
            os.pwrite(memory, data, address)
        finally:
            os.close(memory)

    def hand_over(self, file: int, flags: int, in_place_of: int | None = None) -> int:
        """Give the bot a copy of an open file, and return its number there. Of `flags`, only `O_CLOEXEC` is used."""
        how = 0 if in_place_of is None else SECCOMP_ADDFD_FLAG_SETFD
        request = _SECCOMP_NOTIF_ADDFD.pack(self._id, how, file, in_place_of or 0, flags & os.O_CLOEXEC)
        number: int = fcntl.ioctl(self._listener, SECCOMP_IOCTL_NOTIF_ADDFD, bytearray(request))
        return number

    def _status(self, field: str) -> str:
        status = os.fsdecode(Path(f"/proc/{self.thread}/status").read_bytes())
        found = re.search(rf"\n{field}:\s+(\d+)", status)
        if found is None:
            raise FileNotFoundError(errno.ENOENT, "the thread has ended")
        return found[1]

    def _open_memory(self, access: int) -> int:
        try:
            return os.open(f"/proc/{self.thread}/mem", access)
        except PermissionError:
            raise UnreadableMemory(errno.EPERM, "cannot read the bot's memory") from None

    def _send(self, value: int, error: int, flags: int) -> None:
        fcntl.ioctl(self._listener, SECCOMP_IOCTL_NOTIF_SEND, _SECCOMP_NOTIF_RESP.pack(self._id, value, error, flags))


def as_int(argument: int) -> int:
    """Read an argument of the C type `int`. The kernel uses only the lower half of its register, with the sign."""
    return ctypes.c_int(argument).value


@cache
def _names() -> dict[int, str]:
    return {number: name for name, number in syscalls.numbers().items()}
