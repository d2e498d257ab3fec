"""`expert` at holdup: a network picks the card, within what is proved to win when two play with one deck."""

from sevenup_cli.games.base import Setup, View
from sevenup_cli.strategies import network
from sevenup_cli.strategies.holdup_features import describe
from sevenup_cli.strategies.holdup_solver import Solution
from sevenup_cli.strategies.holdup_table import CARD, NUMBER, Table, see_pass, see_play
from sevenup_cli.strategies.sight import Sight


class HoldupMind:
    """Follows one game from one seat."""

    def __init__(self, setup: Setup, view: View, seed: int, effort: int) -> None:
        self._view = view
        self._table = Table.dealt(setup.players, setup.rules["decks"], setup.rules["finish"] == "last")
        self._sight = Sight()
        self._network = network.load("holdup")
        self._open_hands = (setup.players, setup.rules["decks"]) == (2, 1)
        self._solution: Solution | None = None

    def choose(self, legal: tuple[str, ...]) -> str:
        for event in self._view.news():
            if event["type"] == "play":
                see_play(self._table, event["seat"], NUMBER[event["card"]])
            elif event["type"] == "pass":
                see_pass(self._table, event["seat"])
        state = self._view.state()
        hand = doubles = 0
        for card in state["hand"]:
            doubles |= hand & 1 << NUMBER[card]
            hand |= 1 << NUMBER[card]
        describe(self._table, self._view.seat, hand, doubles, self._sight)
        scores = {CARD[card]: score for card, score in self._network.scores(self._sight).items()}
        if self._open_hands:
            self._solution = solution = self._solution or Solution(state["hand"])
            return max(legal, key=lambda card: (solution.wins(state["rows"], card), scores[card]))
        return max(legal, key=scores.__getitem__)
