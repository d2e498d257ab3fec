"""A third variant, wholly outside the package: each player shows one card, and the highest wins."""

from dataclasses import dataclass
from typing import ClassVar

from sevenup_cli.cli import main
from sevenup_cli.errors import IllegalMove
from sevenup_cli.games.cards import DECK, RANK
from sevenup_cli.games.game import Event, Game, Observation, Option, Outcome, Rules, places_by
from sevenup_cli.games.variants import VARIANTS
from sevenup_cli.strategies.builtins import STRATEGIES
from sevenup_cli.strategies.heuristics import Strategy
from sevenup_cli.util import values


@dataclass(frozen=True)
class ShowdownRules(Rules):
    cards: int


@dataclass(frozen=True)
class Show(Event):
    type = "show"
    seat: int
    card: str


@dataclass(frozen=True)
class ShowdownObservation(Observation):
    variant = "showdown"
    hand: tuple

    def to_view(self):
        return {"seat": self.seat, "hand": list(self.hand)}


class Showdown(Game):
    name = "showdown"
    rules_type = ShowdownRules
    summary = explanation = "show your highest card"
    options: ClassVar = {"cards": Option(values.whole, 3, "cards in a hand")}
    max_players = 4
    tournament_seats = casual_seats = 2
    trials = ((2, {}),)

    def __init__(self, players, rules, deck, reshuffle):
        super().__init__(players, rules, deck, reshuffle)
        self.hands = [tuple(sorted(deck[seat::players][: rules.cards], key=DECK.index)) for seat in range(players)]
        self.seat, self.legal = 0, self.hands[0]

    def apply(self, move):
        if move not in self.legal:
            raise IllegalMove(move)
        self.moves.append(move)
        self.events.append(Show(self.seat, move))
        if len(self.moves) == self.players:
            self._finish(Outcome("win", places_by([RANK[card] for card in self.moves])))
        else:
            self.seat += 1
            self.legal = self.hands[self.seat]

    def observe(self, seat):
        to_move, legal = self._turn_as_seen_by(seat)
        return ShowdownObservation(self.players, self.rules, seat, to_move, legal, tuple(self.events), self.hands[seat])


class Highest(Strategy):
    summary = "shows its highest card"

    def move(self, legal):
        return max(legal, key=RANK.get)


VARIANTS[Showdown.name] = Showdown
STRATEGIES[Showdown.name] = {"highest": Highest}
run = main
