"""Linux and macOS."""

import locale
import os
import shlex
import shutil
import signal
import stat
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

FAMILY = "posix"
NAME = "macOS" if sys.platform == "darwin" else "Linux"
HAS_PROC = sys.platform == "linux"
"""Whether /proc describes each process, and a thread can be kept to one core."""
HAS_RUN_BITS = True
HAS_LINKS = True
"""Whether any user may make a symbolic link."""
READS_SHEBANG = True
"""Whether the system itself starts a script by its `#!` line."""
PROGRAM_VARIABLES: tuple[str, ...] = ()
"""The environment variables without which ordinary programs do not work, apart from `PATH`."""
PROGRAM_SETTINGS: dict[str, str] = {}
"""The environment variables that make a bot behave as it does on Linux."""
OTHER_PROGRAM_NAMES: dict[str, tuple[str, ...]] = {"python": ("python3",)}
"""What to look for if a program is not installed under the name that a bot uses."""
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def find_program(name: str, folders: Sequence[str]) -> Path | None:
    """Look for a program in some folders, in order."""
    found = shutil.which(name, path=os.pathsep.join(folders))
    return Path(found) if found else None


def allows_file_name(name: str) -> bool:
    return True


def program_file(path: Path) -> Path:
    """Return the file that a compiler writes when it is told to write this one."""
    return path


def has_run_bit(file: Path) -> bool:
    return bool(file.stat().st_mode & stat.S_IXUSR)


def is_mounted_noexec(folder: Path) -> bool:
    return bool(os.statvfs(folder).f_flag & getattr(os, "ST_NOEXEC", 0))


def force_removal(folder: Path) -> None:
    """Remove a folder that `shutil.rmtree` could not, because it is locked or nested too deep."""
    script = 'command -p chmod -R u+rwx "$0"; command -p rm -rf "$0"'
    subprocess.run(["/bin/sh", "-c", script, folder.absolute()], capture_output=True, check=False)


def shell_line(words: Sequence[str]) -> str:
    """Write a command so that the user can paste it into their shell."""
    return shlex.join(words)


def prepare_output() -> None:
    """Set up stdout and stderr. Here the locale has done that."""


def terminal_shows_unicode() -> bool:
    return all(name.lower().startswith("utf") for name in (sys.stdout.encoding, locale.nl_langinfo(locale.CODESET)))


def is_closed_output(error: OSError) -> bool:
    """Whether this error says that the reader of our output has gone."""
    return isinstance(error, BrokenPipeError)


def suspend() -> None:
    """Do what Ctrl-Z does."""
    signal.raise_signal(signal.SIGTSTP)


@contextmanager
def starting_worker() -> Iterator[dict[str, Any]]:
    """Give the options for `Popen` with which Ctrl-C cannot end a new process. That then calls `ignore_ctrl_c`."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield {}
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def ignore_ctrl_c() -> None:
    signal.signal(signal.SIGINT, lambda number, frame: None)  # Unlike SIG_IGN, this is not passed on to bots.
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
