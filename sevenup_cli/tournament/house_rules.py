"""Who gets which seat in a series."""

from collections.abc import Sequence
from dataclasses import dataclass

from sevenup_cli.seeds import derive, shuffled

DEALERS = ("clockwise", "counterclockwise", "random", "fixed")
DIRECTIONS = ("clockwise", "counterclockwise")


@dataclass(frozen=True)
class Series:
    """A best of N, in which each deal is played once."""

    best_of: int = 1
    dealer: str = DEALERS[0]
    direction: str = DIRECTIONS[0]

    def seating(self, names: Sequence[str], game: int, key: bytes) -> list[str]:
        """The players by seat. `names` sit clockwise, the last of them deals game 0, and the dealer sits last."""
        size = len(names)
        moved = {"clockwise": game, "counterclockwise": -game, "fixed": 0}
        dealer = size - 1 + moved.get(self.dealer, shuffled(range(size), derive(key, "dealer"))[0])
        step = 1 if self.direction == "clockwise" else -1
        return [names[(dealer + step * (seat + 1)) % size] for seat in range(size)]
