"""What differs between POSIX systems and Windows, apart from a bot's processes, which are in `runner/process/`.

`posix.py` and `windows.py` define the same names. Other modules use them through `system`, and never ask which
system they are on.
"""

import os
import sys

if sys.platform == "win32":
    from sevenup_cli.util.system import windows as system
else:
    from sevenup_cli.util.system import posix as system

__all__ = ["is_installed", "system"]


def is_installed(program: str) -> bool:
    """Whether this program is on PATH, under any name that this system has for it."""
    names = (program, *system.OTHER_PROGRAM_NAMES.get(program, ()))
    return any(system.find_program(name, os.get_exec_path()) for name in names)
