"""What a bot can do in bubblewrap but not under Landlock, and how to tell from its output that it tried.

`docs/concepts/sandbox.md` has the same list.
"""

import re

_DENIED = "(Permission denied|EACCES)"
_MISSING = "(No such file or directory|ENOENT|not found)"
_IN_TMP = r"(?<![\w/])/tmp/(?!sevenup-)"
"""A path that the bot wrote as /tmp, and did not get from $TMPDIR."""
_USE_TMPDIR = "($TMPDIR is the same folder, and works)"


def _on_one_line(error: str, path: str) -> str:
    return f"{error}.{{0,200}}{path}|{path}.{{0,200}}{error}"


_NOT_POSSIBLE = (
    (r"LeakSanitizer has encountered|ptrace", "trace a process, as a sanitizer's leak check does"),
    (r"Network is unreachable|ENETUNREACH", "reach its own processes through 127.0.0.1 or an abstract socket"),
    (
        r"Socket type not supported|ESOCKTNOSUPPORT",
        "use a datagram socket, or copy a socket or add it to epoll before it is bound or connected",
    ),
    (r"AF_UNIX path too long", "give a socket a long name, since the path of its temp folder is long already"),
    (
        r"mkfifo|mknod|" + _on_one_line("(Operation not supported|ENOTSUP)", _IN_TMP),
        f"make or open a named pipe by a path under /tmp {_USE_TMPDIR}",
    ),
    (
        rf"(cd to|cd:|exec|spawn\w*|run program|(:|line) \d+:) .?{_IN_TMP}|"
        rf"(chdir|_execute_child)(?s:.{{0,300}}){_IN_TMP}",
        f"enter a folder or run a program by a path under /tmp {_USE_TMPDIR}",
    ),
    (_on_one_line(_MISSING, r"(?<![\w/.])/bot\b"), "find its own folder at /bot (it is the working folder)"),
    (_on_one_line(_DENIED, r"/proc\b"), "list the processes, or read most other files in /proc"),
    (rf"{_DENIED}: '(/|/etc|/dev)'|'(/|/etc|/dev)': {_DENIED}", "list /, /etc or /dev"),
    (r"out of pty devices|/dev/ptmx|openpty", "open a terminal"),
    (r"inotify|not implemented, watch", "watch files for changes"),
    (r"(get|set|list|remove)xattr\b", "use the extended attributes of files"),
    (r"openat2|pidfd_|clone3|F_SETOWN", "use openat2, clone3, a pidfd or F_SETOWN"),
    (r"^the disk limit", "go on after its temp folders are full, or have a full /tmp and a full /dev/shm"),
    (r"^the limit on folders", "keep a locked or very deep folder among its temp files"),
    (r"Interrupted system call|EINTR", "rely on a call about a file to finish when a signal arrives"),
    (
        _on_one_line(_DENIED, rf"({_IN_TMP}|/dev/shm/)") + rf"|SemLock(?s:.{{0,300}}){_DENIED}",
        "use /tmp or /dev/shm if Linux forbids the referee to read its memory (see kernel.yama.ptrace_scope)",
    ),
)
"""Patterns in a failed bot's output or its broken limit, each with a thing that only bubblewrap can allow safely."""


def advice_on(output: str) -> str:
    """Explain a failure that Landlock may have caused. The text is empty if the output shows none."""
    for sign, what in _NOT_POSSIBLE:
        if re.search(sign, output, re.IGNORECASE):
            return _only_in_bubblewrap(what)
    if re.search(_on_one_line(_MISSING, _IN_TMP), output, re.IGNORECASE):
        links = _only_in_bubblewrap("follow a link from there to /proc, to /dev/stdout or out by ../")
        return f"It needs a file that is not there: /tmp is empty whenever a bot starts. {links}"
    if re.search(_DENIED, output, re.IGNORECASE):
        return "In the sandbox a bot reads only its own files, and can write only to its temp folder ($TMPDIR)."
    return ""


def _only_in_bubblewrap(what: str) -> str:
    return (
        f"In the Landlock sandbox, which this machine uses, a bot cannot {what}. "
        "The bubblewrap sandbox allows that. To use it, install bubblewrap."
    )
