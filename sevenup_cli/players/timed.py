"""Measures how long a player takes over its decisions."""

from time import perf_counter

from sevenup_cli.games.base import View
from sevenup_cli.games.player import Player
from sevenup_cli.tally import Clock


class Timed(Player):
    def __init__(self, player: Player) -> None:
        self._player = player
        self.clock = Clock()

    def start(self, view: View, seed: int) -> None:
        self._player.start(view, seed)

    def move(self, legal: tuple[str, ...]) -> str:
        started = perf_counter()
        move = self._player.move(legal)
        taken = perf_counter() - started
        clock = self.clock
        clock.moves += 1
        clock.total += taken
        if taken > clock.longest:
            clock.longest = taken
        return move

    def end(self, ending: str, places: list[int]) -> None:
        self._player.end(ending, places)
