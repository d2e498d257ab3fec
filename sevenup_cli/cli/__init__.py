"""The command line: the only place that imports click or prints."""

import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

__all__ = ["main"]


def main(args: Sequence[str] | None = None) -> NoReturn:
    """Run `sevenup` with these arguments, or the process's own, and end in `SystemExit`."""
    from sevenup_cli.cli.root import sevenup, signals_as_exceptions
    from sevenup_cli.util.system import system

    # Our matrices are small, and idle BLAS threads would compete with bots for their cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    system.prepare_output()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if args is None else args)
    with signals_as_exceptions():
        # Without `args`, click also expands patterns such as entries/*, where the shell does not.
        sevenup.main(args, prog_name="sevenup", obj=words)
