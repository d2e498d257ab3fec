"""The numbers of Linux's system calls, and a way to make the calls that Python has no function for."""

import ctypes
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

AT_FDCWD = -100
AT_SYMLINK_NOFOLLOW = 0x100
AT_REMOVEDIR = 0x200
AT_EACCESS = 0x200
AT_SYMLINK_FOLLOW = 0x400
AT_EMPTY_PATH = 0x1000

LINUX_CAPABILITY_VERSION_3 = 0x20080522
CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH, CAP_FOWNER = 1, 2, 3
_CAPABILITY_HEADER = struct.pack("Ii", LINUX_CAPABILITY_VERSION_3, 0)
_Capabilities = ctypes.c_uint32 * 6
"""The effective, permitted and inheritable sets: first their lower halves, and then the upper ones."""

AUDIT_ARCH_X86_64 = 0xC000003E
AUDIT_ARCH_AARCH64 = 0xC00000B7
_ARCHITECTURES = {"x86_64": AUDIT_ARCH_X86_64, "aarch64": AUDIT_ARCH_AARCH64}

XATTR_CALLS = [f"{form}{verb}xattr" for verb in ("set", "get", "list", "remove") for form in ("", "l", "f")]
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
    "fork": (57, None),
    "vfork": (58, None),
    "rt_sigaction": (13, 134),
    "connect": (42, 203),
    "listen": (50, 201),
    "setsockopt": (54, 208),
    "open": (2, None),
    "creat": (85, None),
    "openat": (257, 56),
    "openat2": (437, 437),
    "statfs": (137, 43),
    "stat": (4, None),
    "lstat": (6, None),
    "newfstatat": (262, 79),
    "statx": (332, 291),
    "access": (21, None),
    "faccessat": (269, 48),
    "faccessat2": (439, 439),
    "readlink": (89, None),
    "readlinkat": (267, 78),
    "mkdir": (83, None),
    "mkdirat": (258, 34),
    "mknod": (133, None),
    "mknodat": (259, 33),
    "chdir": (80, 49),
    "rmdir": (84, None),
    "unlink": (87, None),
    "unlinkat": (263, 35),
    "rename": (82, None),
    "renameat": (264, 38),
    "renameat2": (316, 276),
    "link": (86, None),
    "linkat": (265, 37),
    "symlink": (88, None),
    "symlinkat": (266, 36),
    "truncate": (76, 45),
    "close_range": (436, 436),
    "capget": (125, 90),
    "capset": (126, 91),
    "prctl": (157, 167),
    "landlock_create_ruleset": (444, 444),
    "landlock_add_rule": (445, 445),
    "landlock_restrict_self": (446, 446),
    **{name: (188 + index, 5 + index) for index, name in enumerate(XATTR_CALLS)},
}
"""Each call's number on x86-64 and on 64-bit Arm. Arm lacks the older forms of many calls."""

_libc = ctypes.CDLL(None, use_errno=True)


def knows_this_machine() -> bool:
    return os.uname().machine in _ARCHITECTURES and struct.calcsize("P") == 8


def architecture() -> int:
    """Return the mark that seccomp puts on this processor's native calls."""
    return _ARCHITECTURES[os.uname().machine]


@cache
def numbers() -> dict[str, int]:
    """Return the number of each call that this processor has, by name."""
    column = list(_ARCHITECTURES).index(os.uname().machine)
    return {name: number for name, row in _NUMBERS.items() if (number := row[column]) is not None}


def syscall(name: str, *arguments: object) -> int:
    """Make a system call. An argument is an integer, `None`, bytes or a ctypes buffer. Raises `OSError` if it fails."""
    words = [ctypes.c_long(word) if isinstance(word, int) else word for word in (numbers()[name], *arguments)]
    result: int = _libc.syscall(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def drop_capabilities() -> None:
    """Take every capability from the calling thread, for good."""
    syscall("capset", _CAPABILITY_HEADER, _Capabilities())


@contextmanager
def without_overriding_permissions() -> Iterator[None]:
    """Make files' permissions bind the calling thread for a while, even if it is root's."""
    if os.geteuid() != 0:
        yield
        return
    before = _Capabilities()
    syscall("capget", _CAPABILITY_HEADER, before)
    fewer = _Capabilities(*before)
    fewer[0] &= ~(1 << CAP_DAC_OVERRIDE | 1 << CAP_DAC_READ_SEARCH | 1 << CAP_FOWNER)
    syscall("capset", _CAPABILITY_HEADER, fewer)
    try:
        yield
    finally:
        syscall("capset", _CAPABILITY_HEADER, before)
