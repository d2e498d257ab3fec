"""The command line: the only place that imports click or prints."""

import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

__all__ = ["main"]


def main(args: Sequence[str] | None = None) -> NoReturn:
    """Run `sevenup` with these arguments, or the process's own, and end in `SystemExit`."""
    if os.name != "posix":
        print("Error: sevenup runs on Linux and macOS. On Windows, use it inside WSL: wsl --install", file=sys.stderr)
        sys.exit(2)
    from sevenup_cli.cli.root import sevenup, signals_as_exceptions

    # Our matrices are small, and idle BLAS threads would compete with bots for their cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if args is None else args)
    with signals_as_exceptions():
        sevenup.main(words, prog_name="sevenup", obj=words)
