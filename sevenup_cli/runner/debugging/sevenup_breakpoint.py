"""What `breakpoint()` calls under `sevenup replay --bot`.

It runs in the bot's process, on whichever Python that uses, so it imports nothing from sevenup.
`Debugger` in this package is its other end.
"""

import functools
import os
import pdb
import sys


def _flag(name: str) -> str:
    return os.path.join(os.environ["SEVENUP_DEBUGGER"], name)


class _Pdb(pdb.Pdb):
    def set_quit(self) -> None:
        """End the bot without a traceback, and leave word that this was no crash."""
        open(_flag("quit"), "w").close()
        os._exit(1)


@functools.lru_cache(maxsize=1)
def _debugger() -> pdb.Pdb:
    where = os.environ["SEVENUP_KEYBOARD"]
    keyboard = os.fdopen(int(where) if where.isdigit() else os.open(where, os.O_RDWR), closefd=False)
    return _Pdb(stdin=keyboard, stdout=sys.stderr, nosigint=True)


def set_trace() -> None:
    """Stop in the caller, unless the referee is still feeding the moves before the one that was asked for."""
    if not os.path.exists(_flag("muted")):
        _debugger().set_trace(sys._getframe(1))
