"""How long players take over their decisions, and what the clock learns of the machine meanwhile."""

from dataclasses import dataclass
from time import perf_counter
from typing import Literal

import msgspec

from sevenup_cli.errors import MachineError
from sevenup_cli.games.game import Outcome, View
from sevenup_cli.referee.players import Player

MachineNote = Literal["busy", "shared_core", "wall_clock"]
"""What was amiss with a machine: other programs held the bots up, no core was free for the table, or the system
cannot tell a bot's own time from its waiting for a core."""

_BUSY_SECONDS = 1.0
_BUSY_SHARE = 1 / 3


class StarvedError(MachineError):
    """Other programs leave so little of the machine that a bot cannot be timed. Its games must be played again."""


@dataclass
class MachineLoad:
    """How much other programs held the bots up, over the moves and start-ups that were slow enough to measure."""

    measured: float = 0.0
    held_up: float = 0.0
    past_limit: bool = False

    def add(self, wall: float, held_up: float, past_limit: bool) -> None:
        """Count one move. `past_limit` says that it was in time only because its waiting was not charged."""
        self.measured += wall
        self.held_up += held_up
        self.past_limit |= past_limit and held_up > _BUSY_SHARE * wall

    def take_busy(self) -> bool:
        """Whether the machine has been busy. If so, the count starts again."""
        busy = self.past_limit or self.held_up > max(_BUSY_SECONDS, _BUSY_SHARE * self.measured)
        if busy:
            self.measured = 0.0
            self.held_up = 0.0
            self.past_limit = False
        return busy


class Clock(msgspec.Struct, array_like=True):
    """The time that a player spent on its decisions, in seconds."""

    moves: int = 0
    total: float = 0.0
    longest: float = 0.0

    @property
    def mean(self) -> float:
        return self.total / self.moves

    def add(self, other: "Clock") -> None:
        self.moves += other.moves
        self.total += other.total
        self.longest = max(self.longest, other.longest)


class Timed(Player):
    """Wraps a player, and adds each of its moves to `clock`. A move that ends in a fault counts too."""

    def __init__(self, player: Player) -> None:
        self._player = player
        self.clock = Clock()

    def start(self, view: View, seed: int) -> None:
        self._player.start(view, seed)

    def move(self, legal: tuple[str, ...]) -> str:
        started = perf_counter()
        try:
            return self._player.move(legal)
        finally:
            taken = self._player.last_move_time
            if taken is None:
                taken = perf_counter() - started
            clock = self.clock
            clock.moves += 1
            clock.total += taken
            if taken > clock.longest:
                clock.longest = taken

    def end(self, outcome: Outcome) -> None:
        self._player.end(outcome)
