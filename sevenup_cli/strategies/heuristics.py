"""What the built-in bots share, and those that follow a rule of thumb: `random`, `greedy` and `tactician`.

A suit has two *arms*: one runs from the 7 down to the Ace, and the other up to the King. Hands are masks, as in
`games.masks`.
"""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

from sevenup_cli.engine.rules_of_thumb import BEYOND, card_worth, discard_fills_gap, discard_flips_slot
from sevenup_cli.games.cards import RANK
from sevenup_cli.games.game import Option, Setup, View
from sevenup_cli.games.holdup import HoldupObservation
from sevenup_cli.games.lineup import DISCARD, STOCK, LineupObservation
from sevenup_cli.games.masks import SEVEN, mask_of
from sevenup_cli.referee.players import Player, RandomPlayer

Options = Mapping[str, Any]


class Strategy(Player):
    """A built-in bot. Its moves follow from its view, its options and the game's seed alone."""

    summary: ClassVar[str]
    """How it plays, in a line for `sevenup bots`."""
    accepts: ClassVar[Mapping[str, Option]] = {}
    """The `options` that a config may give it. They arrive parsed."""
    revision: ClassVar[int] = 1
    """Raise this whenever the same seed would give other moves. It is part of the bot's fingerprint in a run."""

    def __init__(self, setup: Setup, options: Options) -> None:
        self.setup = setup
        self.options = {name: options.get(name, option.default) for name, option in self.accepts.items()}

    @classmethod
    def unused_options(cls, setup: Setup) -> Mapping[str, str]:
        """Return the options that it accepts but has no use for at this table, each with the reason."""
        return {}

    def start(self, view: View, seed: int) -> None:
        self.view = view
        self.seed = seed


class RandomStrategy(RandomPlayer, Strategy):
    """The built-in `random`, which plays exactly as a stand-in does."""

    summary = "plays any legal move"


class HoldupGreedy(Strategy):
    """The built-in `greedy` at holdup."""

    summary = "sheds the card farthest from its 7"

    def move(self, legal: tuple[str, ...]) -> str:
        return max(legal, key=lambda card: abs(RANK[card] - SEVEN))


class HoldupTactician(Strategy):
    """The built-in `tactician` at holdup."""

    summary = "opens the way to its own far cards, and holds up the rest"

    def start(self, view: View, seed: int) -> None:
        super().start(view, seed)
        self._hand = 0
        self._must_look = True

    def move(self, legal: tuple[str, ...]) -> str:
        if self._must_look:
            seen = self.view.observe()
            assert isinstance(seen, HoldupObservation)
            self._hand = mask_of(seen.hand)
            # With one deck, no card beyond a legal one has been laid, so one look at the hand serves the whole game.
            self._must_look = seen.rules.decks > 1
        hand = self._hand
        best, most = legal[0], -math.inf
        for card in legal:  # This takes half the time of `max` with a key.
            worth = card_worth(hand & BEYOND[card], card)
            if worth > most:
                best, most = card, worth
        return best


class LineupGreedy(Strategy):
    """The built-in `greedy` at lineup."""

    summary = "takes the discard when it fills a gap or flips a slot"

    def move(self, legal: tuple[str, ...]) -> str:
        seen = self.view.observe()
        assert isinstance(seen, LineupObservation)
        if discard_fills_gap(seen) or discard_flips_slot(seen):
            return DISCARD
        return STOCK


class LineupTactician(Strategy):
    """The built-in `tactician` at lineup."""

    summary = "takes the discard only when it fills a gap, since a draw is worth more than a flip"

    def move(self, legal: tuple[str, ...]) -> str:
        seen = self.view.observe()
        assert isinstance(seen, LineupObservation)
        if discard_fills_gap(seen):
            return DISCARD
        return STOCK
