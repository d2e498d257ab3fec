"""Picks the class of `Process` for this system."""

import sys

if sys.platform == "win32":
    from sevenup_cli.runner.process.windows import WindowsProcess as SystemProcess
else:
    from sevenup_cli.runner.process.posix import PosixProcess as SystemProcess

__all__ = ["SystemProcess"]
