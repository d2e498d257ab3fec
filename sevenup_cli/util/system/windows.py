"""Windows. `posix.py` says what each name is for."""

import errno
import io
import os
import re
import shutil
import signal
import stat
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sevenup_cli.util.text import is_reserved_name

CREATE_NEW_PROCESS_GROUP = 0x200
SIGBREAK = 21

FAMILY = "windows"
NAME = "Windows"
HAS_PROC = False
HAS_RUN_BITS = False
HAS_LINKS = False
READS_SHEBANG = False
PROGRAM_VARIABLES = (
    "SYSTEMROOT",
    "SYSTEMDRIVE",
    "WINDIR",
    "COMSPEC",
    "PATHEXT",
    "TEMP",
    "TMP",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "PROGRAMFILES(X86)",
    "PROCESSOR_ARCHITECTURE",
    "INCLUDE",
    "LIB",
)
PROGRAM_SETTINGS = {"PYTHONUTF8": "1"}
OTHER_PROGRAM_NAMES = {"cc": ("gcc", "clang"), "c++": ("g++", "clang++"), "make": ("mingw32-make",)}
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, SIGBREAK)

_PROGRAM_ENDINGS = (".exe", ".com", ".cmd", ".bat")
_PYTHON_NAMES = ("python3", "python")


def find_program(name: str, folders: Sequence[str]) -> Path | None:
    """Look for a program in some folders, in order. If no Python is there, sevenup's own is taken.

    Python's installers make no `python3`. The one in the folder WindowsApps only opens the Microsoft Store.
    """
    is_python = name in _PYTHON_NAMES
    for folder in map(Path, folders):
        if is_python and folder.name.lower() == "windowsapps":
            continue
        for stem in _PYTHON_NAMES if is_python else [name]:
            names = [stem] if stem.lower().endswith(_PROGRAM_ENDINGS) else [stem + one for one in _PROGRAM_ENDINGS]
            if found := next(filter(os.path.isfile, (folder / one for one in names)), None):
                return found
    return Path(sys.executable) if is_python else None


def allows_file_name(name: str) -> bool:
    return not (is_reserved_name(name) or re.search(r'[<>:"\\|?*\0-\x1f]|[. ]$', name))


def program_file(path: Path) -> Path:
    compiled = path.with_name("a.exe" if path.name == "a.out" else f"{path.name}.exe")
    return compiled if os.path.isfile(compiled) else path


def has_run_bit(file: Path) -> bool:
    """No file has one. Callers go by a file's content instead."""
    return False


def is_mounted_noexec(folder: Path) -> bool:
    return False


def force_removal(folder: Path) -> None:
    """Remove a folder with read-only files in it, such as git makes."""
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                os.chmod(os.path.join(parent, name), stat.S_IWRITE)
    shutil.rmtree(folder, ignore_errors=True)


def shell_line(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words)


def prepare_output() -> None:
    """Have the console obey colour codes. Output to a file or a pipe gets the same bytes as on Linux."""
    import colorama

    colorama.just_fix_windows_console()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", newline="\n")


def terminal_shows_unicode() -> bool:
    """Python writes to the console in Unicode, whatever its code page is."""
    return True


def is_closed_output(error: OSError) -> bool:
    return isinstance(error, BrokenPipeError) or (error.errno == errno.EINVAL and error.filename is None)


def suspend() -> None:
    """Do nothing, since Windows has no job control."""


@contextmanager
def starting_worker() -> Iterator[dict[str, Any]]:
    yield {"creationflags": CREATE_NEW_PROCESS_GROUP}


def ignore_ctrl_c() -> None:
    """Do nothing, since a new process group gets no Ctrl-C."""
