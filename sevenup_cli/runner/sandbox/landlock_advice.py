"""What a bot can do in bubblewrap but not under Landlock, and how to tell that a failed bot tried it.

`docs/concepts/sandbox.md` has the same list.
"""

import re
from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple


class Attempt(Enum):
    """Something that the referee saw a bot try. Unlike an error message, this is the same in every language."""

    ENTER_TEMP_FOLDER = auto()
    MAKE_TEMP_PROGRAM = auto()
    WAIT_FOR_TEMP_PIPE = auto()
    LINK_OUT_OF_TEMP = auto()
    OPEN_TEMP_LINK_ITSELF = auto()
    COPY_SOCKET = auto()
    LONG_SOCKET_NAME = auto()
    NAME_TEMP_SOCKET = auto()
    NAME_CLIENT_SOCKET = auto()
    LIST_PROCESSES = auto()
    LIST_SYSTEM_FOLDER = auto()
    OPEN_TERMINAL = auto()
    WATCH_FILES = auto()
    TRACE = auto()
    CALL_WITH_UNREADABLE_MEMORY = auto()


class _Limitation(NamedTuple):
    """It explains a failure if the bot made the `attempt`, and its output matches `sign`. Either may be left out.

    An attempt alone is enough only if programs seldom make it and then go on.
    """

    what: str
    attempt: Attempt | None = None
    sign: str = ""


_DENIED = "(?i:Permission denied|EACCES|AccessDenied)"
_MISSING = "(?i:No such file or directory|ENOENT|NoSuchFile|not found)"
_USE_TMPDIR = "Use $TMPDIR instead, which is the same folder"
_LONG_NAME = "give a socket a long name"
_TRACING = "trace a process. A sanitizer's leak check needs that"


def _on_one_line(error: str, path: str) -> str:
    return f"{error}.{{0,200}}{path}|{path}.{{0,200}}{error}"


_LIMITATIONS = (
    _Limitation("go on after it has filled /tmp and /dev/shm. The two share one limit", sign="^the disk limit"),
    _Limitation("keep a locked or very deep folder in /tmp", sign="^the limit on folders"),
    _Limitation(
        "use /tmp, /dev/shm or a named socket. The setting kernel.yama.ptrace_scope prevents that",
        Attempt.CALL_WITH_UNREADABLE_MEMORY,
        f"{_DENIED}|(?i:not permitted|EPERM)",
    ),
    _Limitation(
        f"enter a folder by a path under /tmp. 'mkdir -p' also needs that. {_USE_TMPDIR}", Attempt.ENTER_TEMP_FOLDER
    ),
    _Limitation(f"run a program by a path under /tmp. {_USE_TMPDIR}", Attempt.MAKE_TEMP_PROGRAM, _MISSING),
    _Limitation(f"wait for a named pipe by a path under /tmp. {_USE_TMPDIR}", Attempt.WAIT_FOR_TEMP_PIPE),
    _Limitation(
        "follow a link in /tmp that leads to /proc or /dev/stdout, or out of /tmp with ../", Attempt.LINK_OUT_OF_TEMP
    ),
    _Limitation(
        f"open a link itself by a path under /tmp. {_USE_TMPDIR}", Attempt.OPEN_TEMP_LINK_ITSELF, "(?i)not supported"
    ),
    _Limitation(
        "dup a socket, pass it to a child or add it to epoll until it is bound or connected", Attempt.COPY_SOCKET
    ),
    _Limitation(_LONG_NAME, Attempt.LONG_SOCKET_NAME),
    _Limitation(_LONG_NAME, sign="AF_UNIX path too long"),
    _Limitation(_TRACING, Attempt.TRACE),
    _Limitation(_TRACING, sign="LeakSanitizer has encountered"),
    _Limitation("watch files for changes", Attempt.WATCH_FILES),
    _Limitation("open a terminal", Attempt.OPEN_TERMINAL),
    _Limitation("list the processes", Attempt.LIST_PROCESSES),
    _Limitation("list /, /etc or /dev", Attempt.LIST_SYSTEM_FOLDER, _DENIED),
    _Limitation("read most files in /proc", sign=_on_one_line(_DENIED, "/proc/")),
    _Limitation("change the times or the mode of /dev/null", sign=_on_one_line(_DENIED, "/dev/null")),
    _Limitation("find its own folder at /bot", sign=_on_one_line(_MISSING, r"(?<![\w/.])/bot\b")),
    _Limitation(
        "reach its own processes through 127.0.0.1 or an abstract socket, or list the network interfaces",
        sign=r"(?i:Network is unreachable)|\bENETUNREACH\b|uv_interface_addresses",
    ),
    _Limitation("use a datagram socket", sign=r"(?i:Socket type not supported)|\bESOCKTNOSUPPORT\b"),
    _Limitation("use the extended attributes of files", sign=r"\b[lf]?(get|set|list|remove)xattr\b"),
    _Limitation("use openat2, clone3, a pidfd or F_SETOWN", sign=r"\b(openat2|clone3|pidfd_\w+|F_SETOWN)\b"),
    _Limitation(
        "be sure that a file operation finishes when a signal arrives", sign=r"(?i:Interrupted system call)|\bEINTR\b"
    ),
    _Limitation("keep the name of a socket that it binds and then connects", Attempt.NAME_CLIENT_SOCKET),
    _Limitation(f"read a socket's name back as a path under /tmp. {_USE_TMPDIR}", Attempt.NAME_TEMP_SOCKET),
)


def advice_on(output: str, attempts: Collection[Attempt]) -> str:
    """Name what Landlock kept a failed bot from doing. The text is empty if nothing points to Landlock."""
    for what, attempt, sign in _LIMITATIONS:
        if (attempt is None or attempt in attempts) and re.search(sign, output):
            return (
                f"In the Landlock sandbox, which this machine uses, a bot cannot {what}. "
                "If that caused the failure, install bubblewrap. It is another sandbox, without this limit."
            )
    if re.search(_DENIED, output):
        return "In the sandbox a bot reads only its own files, and can write only to its temp folder ($TMPDIR)."
    return ""
