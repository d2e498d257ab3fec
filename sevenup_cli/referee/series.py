"""The house rules of a series: who gets which seat, when it is over, and who has won."""

import copy
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sevenup_cli.games.deals import derive, shuffled
from sevenup_cli.games.game import winner
from sevenup_cli.referee.records import Record

GAMES_PER_BEST_OF = 10
"""A best of N stops undecided after N times this many games."""
DEALERS = ("clockwise", "counterclockwise", "random", "fixed")
DIRECTIONS = ("clockwise", "counterclockwise")


@dataclass(frozen=True)
class Series:
    """Games at one table, in which each deal is played once.

    With `rounds`, that many games are played and the lowest total of points wins. Otherwise the first player
    with more than half of `best_of` wins takes the series.
    """

    best_of: int = 1
    dealer: str = DEALERS[0]
    direction: str = DIRECTIONS[0]
    rounds: int | None = None

    def seating(self, names: Sequence[str], game: int, key: bytes) -> list[str]:
        """Return the players by seat, for the series' game of this number, from 0. `key` is that of the game's deal.

        `names` sit clockwise, and the last of them deals first. The dealer takes the last seat.
        """
        size = len(names)
        dealer = size - 1 + self._dealer_shift(size, game, key)
        step = 1 if self.direction == "clockwise" else -1
        return [names[(dealer + step * (seat + 1)) % size] for seat in range(size)]

    def _dealer_shift(self, size: int, game: int, key: bytes) -> int:
        """Return how many places clockwise the deal has moved since the first game."""
        if self.dealer == "random":
            return shuffled(range(size), derive(key, "dealer"))[0]
        return {"clockwise": game, "counterclockwise": -game, "fixed": 0}[self.dealer]


class Score:
    """Where a series stands. It stops after `max_games`, decided or not.

    Where the rules count points, `sheet` has each game's points by name, and `points` has the totals.
    """

    def __init__(self, series: Series, records: Iterable[Record] = (), max_games: int | None = None) -> None:
        self.series = series
        self.max_games = max_games or series.rounds or GAMES_PER_BEST_OF * series.best_of
        self.games = 0
        self.wins: Counter[str] = Counter()
        self.points: Counter[str] = Counter()
        self.sheet: list[dict[str, int]] = []
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        self.games += 1
        seat = winner(record.ending, record.places)
        if seat is not None:
            self.wins[record.seats[seat]] += 1
        if record.points is not None:
            self.sheet.append(dict(zip(record.seats, record.points, strict=True)))
            self.points.update(self.sheet[-1])

    def would_end_with(self, record: Record) -> bool:
        """Whether the series is over once this game is added."""
        trial = copy.copy(self)
        trial.wins = self.wins.copy()
        trial.points = self.points.copy()
        trial.sheet = []
        trial.add(record)
        return trial.is_over

    @property
    def leaders(self) -> list[str]:
        """Those with the fewest points in a series of rounds, and with the most wins in a best of N."""
        if self.series.rounds:
            fewest = min(self.points.values(), default=0)
            return [name for name, points in self.points.items() if points == fewest]
        most = max(self.wins.values(), default=0)
        return [name for name, wins in self.wins.items() if wins == most]

    @property
    def champion(self) -> str | None:
        """Who has won the series. It is `None` until then, and also if the series ends in a tie."""
        if len(self.leaders) != 1:
            return None
        (leader,) = self.leaders
        if self.series.rounds:
            has_won = self.games >= self.series.rounds
        else:
            has_won = 2 * self.wins[leader] > self.series.best_of
        return leader if has_won else None

    @property
    def is_over(self) -> bool:
        return self.champion is not None or self.games >= self.max_games
