"""The command line: the only place that imports click or prints."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

__all__ = ["main"]
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main(args: Sequence[str] | None = None) -> NoReturn:
    """Run `sevenup` with these arguments, or the process's own, and end in `SystemExit`."""
    if args is None:
        atexit.register(gc.freeze)  # The process is ours, and it need not search for garbage as it ends.
    with _collecting_garbage_less_often():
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


@contextmanager
def _collecting_garbage_less_often() -> Iterator[None]:
    """By default, Python spends a tenth of a short command searching the modules that it imports for garbage."""
    before = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*before)
