"""The seccomp filter, which refuses some of a bot's system calls, and hands others to the referee.

Constants have the kernel's own names: see the manual page seccomp(2).
"""

import ctypes
import errno
import signal
import socket
import struct
from functools import cache

from sevenup_cli.runner.sandbox import syscalls
from sevenup_cli.runner.sandbox.syscalls import AT_EMPTY_PATH, XATTR_CALLS, syscall

SECCOMP_SET_MODE_FILTER = 1
SECCOMP_FILTER_FLAG_NEW_LISTENER = 1 << 3
SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV = 1 << 5
SECCOMP_RET_ERRNO = 0x00050000
SECCOMP_RET_USER_NOTIF = 0x7FC00000
SECCOMP_RET_ALLOW = 0x7FFF0000

BPF_LD, BPF_JMP, BPF_RET = 0x00, 0x05, 0x06
BPF_ABS = 0x20
BPF_JEQ, BPF_JGE, BPF_JSET = 0x10, 0x30, 0x40
_SOCK_FILTER = struct.Struct("HBBI")
_OFFSET_OF_NR, _OFFSET_OF_ARCH, _OFFSET_OF_ARGS = 0, 4, 16
"""Where the fields of `struct seccomp_data` begin."""

F_SETOWN, F_SETOWN_EX, F_SETLEASE = 8, 15, 1024
FIOSETOWN, SIOCSPGRP = 0x8901, 0x8902
FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR = 0x40086602, 0x401C5820
CLONE_PARENT, CLONE_NEWUSER = 0x8000, 0x10000000
SOCK_TYPE_MASK = 0xF
SO_SNDBUF, SO_RCVBUF, SO_PASSCRED, SO_RCVTIMEO, SO_SNDTIMEO = 7, 8, 16, 20, 21

_SUCCEED_AT_ONCE = SECCOMP_RET_ERRNO | 0

_FIRST_UNKNOWN = 452
"""Calls that are newer than Linux 6.5 are refused unseen. Programs fall back on the older ones."""

_CLOSED_IN_BOTH = """
    shmget shmat shmctl semget semop semctl semtimedop msgget msgsnd msgrcv msgctl mq_open mq_unlink
    add_key request_key keyctl io_uring_setup bpf perf_event_open syslog
"""
"""Most of these hold memory or data that no process owns, which would escape the limit and outlive the bot."""
_CLOSED = "clone3 unshare pidfd_open pidfd_send_signal fanotify_init openat2"
_NAMING_A_PROCESS = """
    kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo prlimit64
    sched_setaffinity sched_setscheduler sched_setparam sched_setattr
"""
_OTHER_PROCESS_CALLS = "setpriority ioprio_set setsid setpgid clone fork vfork ptrace"
_FILE_CALLS = """
    open creat openat stat lstat statfs access faccessat faccessat2 readlink readlinkat chdir inotify_add_watch
    mkdir mkdirat mknod mknodat rmdir unlink unlinkat rename renameat renameat2 link linkat symlink symlinkat truncate
    chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat bind connect
"""
_SOCKET_OPTIONS = (SO_SNDBUF, SO_RCVBUF, SO_PASSCRED, SO_RCVTIMEO, SO_SNDTIMEO)
"""The options that the referee copies to a socket which it makes for the bot. None needs a privilege."""


@cache
def program(has_namespaces: bool) -> bytes:
    """Build the filter. Namespaces keep a bot from the network, other processes and files, so it then does less."""
    unknown = _return(_fail(errno.ENOSYS))
    steps = [_load(_OFFSET_OF_ARCH), _jump(BPF_JEQ, syscalls.architecture(), skip_if_so=1), unknown]
    steps += [_load(_OFFSET_OF_NR), _jump(BPF_JGE, _FIRST_UNKNOWN, skip_if_not=1), unknown]
    steps += [_rule(call, _fail(errno.ENOSYS)) for call in _CLOSED_IN_BOTH.split()]
    steps.append(_rule("fallocate", _fail(errno.EOPNOTSUPP)))  # It fills a disk faster than the limit is checked.
    steps.append(_rule_if("fcntl", 1, BPF_JEQ, F_SETLEASE, _fail(errno.EPERM)))
    if not has_namespaces:
        steps += _refusals_in_place_of_namespaces() + _calls_for_the_referee()
    return b"".join([*steps, _return(SECCOMP_RET_ALLOW)])


def install(instructions: bytes) -> int:
    """Put the calling thread under a filter. Returns the listener, on which the referee hears of its calls."""
    buffer = ctypes.create_string_buffer(instructions)
    sock_fprog = struct.pack("HP", len(instructions) // _SOCK_FILTER.size, ctypes.addressof(buffer))
    flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
    return syscall("seccomp", SECCOMP_SET_MODE_FILTER, flags, sock_fprog)


def _refusals_in_place_of_namespaces() -> list[bytes]:
    refuse = _fail(errno.EPERM)
    no_network = _fail(errno.ENETUNREACH)
    no_datagrams = _fail(errno.ESOCKTNOSUPPORT)
    rules = [_rule(call, _fail(errno.ENOSYS)) for call in _CLOSED.split()]
    rules += [_rule(call, _fail(errno.EOPNOTSUPP)) for call in XATTR_CALLS]
    rules.append(_rule_if("clone", 0, BPF_JSET, CLONE_PARENT | CLONE_NEWUSER, refuse))

    # These would aim a file's signals at another process, or set the attributes of a file that is not the bot's.
    rules += [_rule_if("fcntl", 1, BPF_JEQ, command, refuse) for command in (F_SETOWN, F_SETOWN_EX)]
    for request in (FIOSETOWN, SIOCSPGRP, FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR):
        rules.append(_rule_if("ioctl", 1, BPF_JEQ, request, refuse))

    # Only Unix stream sockets are left. A datagram socket could send to any path, with no call to `connect`.
    rules.append(_rule_if("socket", 0, BPF_JGE, socket.AF_UNIX + 1, no_network))
    rules.append(_rule_if("socket", 1, BPF_JSET, SOCK_TYPE_MASK & ~socket.SOCK_STREAM, no_datagrams))
    rules.append(_rule_if("socketpair", 1, BPF_JSET, socket.SOCK_DGRAM, no_datagrams))
    rules.append(_rule("listen", _SUCCEED_AT_ONCE))  # The referee made the socket listen when it bound it.
    return rules


def _calls_for_the_referee() -> list[bytes]:
    """List the rules that hand a call to the referee.

    A filter sees only the numbers in a call. `supervisor.py` decides the calls for which that is not enough.
    """
    ask = SECCOMP_RET_USER_NOTIF
    rules = [_rule_if(call, 0, BPF_JGE, 1, ask) for call in _NAMING_A_PROCESS.split()]  # 0 stands for the caller.
    rules.append(_rule_if("rt_sigaction", 0, BPF_JEQ, signal.SIGCHLD, ask))
    rules += [_rule_if("setsockopt", 2, BPF_JEQ, option, ask) for option in _SOCKET_OPTIONS]
    for call, flags_argument in (("newfstatat", 3), ("statx", 2)):
        rules.append(_rule_if(call, flags_argument, BPF_JSET, AT_EMPTY_PATH, SECCOMP_RET_ALLOW))  # This is `fstat`.
        rules.append(_rule(call, ask))
    return rules + [_rule(call, ask) for call in (_OTHER_PROCESS_CALLS + _FILE_CALLS).split()]


def _rule(call: str, verdict: int) -> bytes:
    return _for_call(call, [_return(verdict)])


def _rule_if(call: str, argument: int, test: int, value: int, verdict: int) -> bytes:
    """Give a verdict if the lower half of one argument passes a test. Otherwise the later rules apply."""
    load = _load(_OFFSET_OF_ARGS + 8 * argument)
    return _for_call(call, [load, _jump(test, value, skip_if_not=1), _return(verdict), _load(_OFFSET_OF_NR)])


def _for_call(call: str, steps: list[bytes]) -> bytes:
    number = syscalls.numbers().get(call)
    if number is None:
        return b""
    return b"".join([_jump(BPF_JEQ, number, skip_if_not=len(steps)), *steps])


def _fail(error: int) -> int:
    return SECCOMP_RET_ERRNO | error


def _load(offset: int) -> bytes:
    return _SOCK_FILTER.pack(BPF_LD | BPF_ABS, 0, 0, offset)


def _jump(test: int, value: int, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return _SOCK_FILTER.pack(BPF_JMP | test, skip_if_so, skip_if_not, value)


def _return(verdict: int) -> bytes:
    return _SOCK_FILTER.pack(BPF_RET, 0, 0, verdict)
