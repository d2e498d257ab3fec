"""How long work tells its caller what is going on. Nothing below the command line prints."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

Warn = Callable[[str], object]
Advance = Callable[[int], object]
"""Is told how many more things are done. It may be called from another thread, but never from two at once."""


def ignore(news: object) -> None:
    pass


def _agree(question: str) -> bool:
    return True


def _no_progress(total: int | None, done: int, unit: str) -> AbstractContextManager[Advance]:
    return nullcontext(ignore)


@dataclass(frozen=True)
class Hooks:
    """The caller's callbacks. By default, a run is silent.

    `warn` and `note` each take a sentence. `confirm` is told what is about to happen, and says whether to go on.
    `progress` is entered for each long step, with the total if it is known, how much is done, and what is counted.
    """

    warn: Warn = ignore
    note: Warn = ignore
    confirm: Callable[[str], bool] = _agree
    progress: Callable[[int | None, int, str], AbstractContextManager[Advance]] = _no_progress


SILENT = Hooks()
