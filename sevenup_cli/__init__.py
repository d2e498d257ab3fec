"""Referee and tournament runner for the two card games called Seven Up.

The names in `__all__` are the public library: see docs/reference/library.md. Each is imported when it is first
used, so a bot that needs only the games does not wait for numpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sevenup_cli.engine.evaluation import Estimate, evaluate
    from sevenup_cli.errors import CheckFailed, IllegalMove, InputError, MachineError, SevenUpError
    from sevenup_cli.games.game import Game, Observation
    from sevenup_cli.games.holdup import HoldupObservation
    from sevenup_cli.games.lineup import LineupObservation
    from sevenup_cli.games.variants import new_game, position
    from sevenup_cli.library.running import read_games, run_compare, run_match, run_tournament
    from sevenup_cli.referee.bot import Bot

__version__ = "1.3.0"
__all__ = [
    "Bot",
    "CheckFailed",
    "Estimate",
    "Game",
    "HoldupObservation",
    "IllegalMove",
    "InputError",
    "LineupObservation",
    "MachineError",
    "Observation",
    "SevenUpError",
    "__version__",
    "evaluate",
    "new_game",
    "position",
    "read_games",
    "run_compare",
    "run_match",
    "run_tournament",
]


_NAMES_BY_MODULE = {
    "errors": ("CheckFailed", "IllegalMove", "InputError", "MachineError", "SevenUpError"),
    "games.variants": ("Game", "Observation", "HoldupObservation", "LineupObservation", "new_game", "position"),
    "referee.bot": ("Bot",),
    "engine.evaluation": ("Estimate", "evaluate"),
    "library.running": ("read_games", "run_compare", "run_match", "run_tournament"),
}


def __getattr__(name: str) -> Any:
    if name == "rl":
        return import_module(f"{__name__}.rl")
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
