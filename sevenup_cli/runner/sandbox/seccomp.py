"""Filters a sandboxed bot's system calls, and decides those that a filter cannot.

A filter sees only the numbers in a call. So it hands a call that names a process or changes a file's mode to the
referee, which allows it only for the bot's own processes and files.
"""

import errno
import fcntl
import os
import socket
import struct
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
"""Each processor's column in `_NUMBERS`, and the mark on its own calls. Calls in any other convention are refused."""
_NUMBERS = {
    "seccomp": (317, 277),
    "fcntl": (72, 25),
    "ioctl": (16, 29),
    "fallocate": (285, 47),
    "syslog": (103, 116),
    "shmget": (29, 194),
    "shmat": (30, 196),
    "shmctl": (31, 195),
    "mq_open": (240, 180),
    "mq_unlink": (241, 181),
    "semget": (64, 190),
    "semop": (65, 193),
    "semctl": (66, 191),
    "semtimedop": (220, 192),
    "msgget": (68, 186),
    "msgsnd": (69, 189),
    "msgrcv": (70, 188),
    "msgctl": (71, 187),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "io_uring_setup": (425, 425),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "inotify_add_watch": (254, 27),
    "fanotify_init": (300, 262),
    "socket": (41, 198),
    "socketpair": (53, 199),
    "bind": (49, 200),
    "setsid": (112, 157),
    "setpgid": (109, 154),
    "clone": (56, 220),
    "clone3": (435, 435),
    "unshare": (272, 97),
    "pidfd_send_signal": (424, 424),
    "kill": (62, 129),
    "tkill": (200, 130),
    "tgkill": (234, 131),
    "prlimit64": (302, 261),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
    "setpriority": (141, 140),
    "sched_setaffinity": (203, 122),
    "sched_setscheduler": (144, 119),
    "sched_setparam": (142, 118),
    "sched_setattr": (314, 274),
    "ioprio_set": (251, 30),
    "pidfd_open": (434, 434),
    "ptrace": (101, 117),
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "chown": (92, None),
    "fchown": (93, 55),
    "lchown": (94, None),
    "fchownat": (260, 54),
    "utime": (132, None),
    "utimes": (235, None),
    "futimesat": (261, None),
    "utimensat": (280, 88),
    **{f"xattr{index}": (188 + index, 5 + index) for index in range(12)},
}
_FIRST_UNKNOWN = 452
"""Calls that are newer than Linux 6.5 are refused unseen. Programs fall back on the older ones."""

_CLOSED_IN_BOTH = (
    *("shmget", "shmat", "shmctl", "semget", "semop", "semctl", "semtimedop", "msgget", "msgsnd", "msgrcv", "msgctl"),
    *("mq_open", "mq_unlink", "add_key", "request_key", "keyctl", "io_uring_setup", "bpf", "perf_event_open", "syslog"),
)
"""Most of these hold memory or data that no process owns, which would escape the limit and outlive the bot."""
_CLOSED = ("clone3", "unshare", "ptrace", "pidfd_open", "pidfd_send_signal", "inotify_add_watch", "fanotify_init")
_IGNORED = (
    *("setsid", "setpgid", "ioprio_set", "chown", "fchown", "lchown", "fchownat"),
    *("utime", "utimes", "futimesat", "utimensat"),
)
"""These seem to succeed and do nothing. So no process leaves the group that is killed, and build tools still work."""
_NAMING_A_PROCESS = (
    *("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "prlimit64"),
    *("sched_setaffinity", "sched_setscheduler", "sched_setparam", "sched_setattr"),
)
_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE = 8, 15, 1024
_IOCTLS = (0x8901, 0x8902, 0x40086602, 0x401C5820)
"""Two that aim a socket's signals at a process, and two that set a file's attributes."""
_CLONE_PARENT, _CLONE_NEWUSER = 0x8000, 0x10000000
_AT_FDCWD = -100
O_PATH = getattr(os, "O_PATH", 0)  # Only Linux has it.

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER_AT, _CONVENTION_AT, _ARGUMENTS_AT = 0, 4, 16
_ALLOW, _ASK, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
INSTRUCTION = struct.Struct("HBBI")


def knows_this_machine() -> bool:
    return os.uname().machine in _MACHINES and struct.calcsize("P") == 8


def number_of(call: str) -> int | None:
    column, _ = _MACHINES[os.uname().machine]
    return _NUMBERS[call][column]


@cache
def program(has_namespaces: bool) -> bytes:
    """The filter. Namespaces keep a bot from the network, other processes and files, and then it has less to do."""
    _, convention = _MACHINES[os.uname().machine]
    unknown = _step(_RETURN, _FAIL | errno.ENOSYS)
    steps = [_step(_LOAD, _CONVENTION_AT), _step(_IF_EQUAL, convention, skip_if_so=1), unknown]
    steps += [_step(_LOAD, _NUMBER_AT), _step(_IF_AT_LEAST, _FIRST_UNKNOWN, skip_if_not=1), unknown]
    steps += [_rule(call, _FAIL | errno.ENOSYS) for call in _CLOSED_IN_BOTH]
    steps.append(_rule("fallocate", _FAIL | errno.EOPNOTSUPP))  # It fills a disk faster than the limit is checked.
    steps.append(_rule_if("fcntl", 1, _IF_EQUAL, _F_SETLEASE, _FAIL | errno.EPERM))
    if not has_namespaces:
        steps += _rules_in_place_of_namespaces()
    return b"".join([*steps, _step(_RETURN, _ALLOW)])


def _rules_in_place_of_namespaces() -> list[bytes]:
    refuse, no_network = _FAIL | errno.EPERM, _FAIL | errno.ENETUNREACH
    return [
        *(_rule(call, _FAIL | errno.ENOSYS) for call in _CLOSED),
        *(_rule(call, _FAIL) for call in _IGNORED),
        *(_rule(call, _FAIL | errno.EOPNOTSUPP) for call in _NUMBERS if call.startswith("xattr")),
        *(_rule(call, no_network) for call in ("socket", "bind")),
        _rule_if("socketpair", 1, _IF_ANY_BIT, socket.SOCK_DGRAM, no_network),  # That kind can send to any path.
        _rule_if("clone", 0, _IF_ANY_BIT, _CLONE_PARENT | _CLONE_NEWUSER, refuse),
        *(_rule_if("fcntl", 1, _IF_EQUAL, command, refuse) for command in (_F_SETOWN, _F_SETOWN_EX)),
        *(_rule_if("ioctl", 1, _IF_EQUAL, request, refuse) for request in _IOCTLS),
        *(_rule_if(call, 0, _IF_AT_LEAST, 1, _ASK) for call in _NAMING_A_PROCESS),  # 0 stands for the caller.
        *(_rule(call, _ASK) for call in ("setpriority", "chmod", "fchmod", "fchmodat")),
    ]


def _step(code: int, value: int, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return INSTRUCTION.pack(code, skip_if_so, skip_if_not, value)


def _rule(call: str, verdict: int) -> bytes:
    return _for_call(call, [_step(_RETURN, verdict)])


def _rule_if(call: str, argument: int, test: int, value: int, verdict: int) -> bytes:
    load = _step(_LOAD, _ARGUMENTS_AT + 8 * argument)
    return _for_call(call, [load, _step(test, value, skip_if_not=1), _step(_RETURN, verdict), _step(_LOAD, _NUMBER_AT)])


def _for_call(call: str, steps: list[bytes]) -> bytes:
    number = number_of(call)
    if number is None:
        return b""
    return b"".join([_step(_IF_EQUAL, number, skip_if_not=len(steps)), *steps])


_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_QUESTION = struct.Struct("QI4xi12x6Q")
"""Linux's `seccomp_notif`: its id, the calling thread, the call's number and its arguments."""
_ANSWER = struct.Struct("Q8xiI")
_GO_AHEAD = 1
_LONGEST_PATH = 4096


def answer(listener: int, group: int, writable: Sequence[Path]) -> None:
    """Decide the call that waits on `listener`, for the bot with this process group and these folders."""
    with suppress(FileNotFoundError):  # A signal has interrupted the call.
        key, thread, number, *arguments = _QUESTION.unpack(fcntl.ioctl(listener, _RECEIVE, bytes(_QUESTION.size)))
        first, second = (_as_int(argument) for argument in arguments[:2])
        error = flags = 0
        try:
            if number == number_of("chmod"):
                _change_mode(thread, _AT_FDCWD, arguments[0], second, writable)
            elif number == number_of("fchmodat"):
                _change_mode(thread, first, arguments[1], arguments[2], writable)
            elif number == number_of("fchmod"):
                _change_mode(thread, first, None, second, writable)
            elif number == number_of("setpriority"):
                _check(first == os.PRIO_PROCESS and os.getpgid(second or thread) == group)
                flags = _GO_AHEAD
            else:
                _check(first == -group or os.getpgid(first) == group)
                flags = _GO_AHEAD
        except (OSError, OverflowError) as refusal:
            error = getattr(refusal, "errno", errno.EFAULT)
        fcntl.ioctl(listener, _SEND, _ANSWER.pack(key, -error, flags))


def _change_mode(thread: int, start: int, path_address: int | None, mode: int, writable: Sequence[Path]) -> None:
    """The referee makes the change itself, on a file that it holds open, since the bot could swap a path meanwhile."""
    path = f"/proc/{thread}/cwd" if start == _AT_FDCWD else f"/proc/{thread}/fd/{start}"
    if path_address is not None:
        with open(f"/proc/{thread}/mem", "rb", buffering=0) as memory:
            named = os.pread(memory.fileno(), _LONGEST_PATH, path_address).partition(b"\0")[0]
        path = os.path.join(path, os.fsdecode(named).replace("/proc/self/", f"/proc/{thread}/"))
    file = os.open(path, O_PATH)
    try:
        held = f"/proc/self/fd/{file}"
        _check(any(map(Path(os.readlink(held)).is_relative_to, writable)))
        os.chmod(held, mode & 0o777)
    finally:
        os.close(file)


def _as_int(argument: int) -> int:
    """The kernel reads only the lower half of such an argument, with its sign."""
    return int.from_bytes(argument.to_bytes(8, "little")[:4], "little", signed=True)


def _check(is_its_own: bool) -> None:
    if not is_its_own:
        raise PermissionError(errno.EPERM, "not the bot's own")
