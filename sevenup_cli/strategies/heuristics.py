"""What the built-in bots share, and those that follow a rule of thumb: `random`, `greedy` and `tactician`.

A suit has two *arms*: one runs from the 7 down to the Ace, and the other up to the King. Hands are masks, as in
`games.masks`.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, NamedTuple

from sevenup_cli.games.cards import DECK, RANK, card_of
from sevenup_cli.games.game import Option, Setup, View
from sevenup_cli.games.holdup import HoldupObservation
from sevenup_cli.games.lineup import DISCARD, SLOTS, STOCK, LineupObservation
from sevenup_cli.games.masks import ACE, BIT, KING, SEVEN, mask_of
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
        """The options that it accepts but has no use for at this table, each with the reason."""
        return {}

    def start(self, view: View, seed: int) -> None:
        self.view = view
        self.seed = seed


class RandomStrategy(RandomPlayer, Strategy):
    """The built-in `random`, which plays exactly as a stand-in does."""

    summary = "plays any legal move"


_GAIN_PER_AWAITED_CARD = 5
_LOSS_PER_RELEASED_CARD = 2


class HoldupGreedy(Strategy):
    """The built-in `greedy` at holdup."""

    summary = "sheds the card farthest from its 7"

    def move(self, legal: tuple[str, ...]) -> str:
        return max(legal, key=lambda card: abs(RANK[card] - SEVEN))


class HoldupTactician(Strategy):
    """The built-in `tactician` at holdup."""

    summary = "opens the way to its own far cards, and holds up the rest"

    def move(self, legal: tuple[str, ...]) -> str:
        seen = self.view.observe()
        assert isinstance(seen, HoldupObservation)
        hand = mask_of(seen.hand)
        return max(legal, key=lambda card: _worth(hand & BEYOND[card], card))


class Beyond(NamedTuple):
    """The cards that cannot be laid until some card is, nearest first. Only a 7 has some in both arms."""

    below: tuple[str, ...]
    above: tuple[str, ...]


def cards_beyond(card: str) -> Beyond:
    """The cards that wait for this one."""
    rank, suit = RANK[card], card[1]
    below = above = range(0)
    if rank <= SEVEN:
        below = range(rank - 1, ACE - 1, -1)
    if rank >= SEVEN:
        above = range(rank + 1, KING + 1)
    return Beyond(tuple(card_of(rank, suit) for rank in below), tuple(card_of(rank, suit) for rank in above))


BEYOND = {card: mask_of(cards_beyond(card).below + cards_beyond(card).above) for card in DECK}
"""For each card, the mask of the cards that wait for it."""


def arm_worth(hand: int, beyond: Sequence[str]) -> int:
    """What it is worth to open the way to these cards of one arm, which come nearest first.

    The rivals' cards before our farthest one are *awaited*: we need them laid. Those after it are *released*: opening
    the way to them helps only the rivals.
    """
    awaited = released = 0
    for card in beyond:
        if hand & BIT[card]:
            awaited += released
            released = 0
        else:
            released += 1
    return _GAIN_PER_AWAITED_CARD * awaited - _LOSS_PER_RELEASED_CARD * released


@cache
def _worth(own_cards_beyond: int, card: str) -> int:
    """How much laying a card helps its holder, less how much it helps the rivals."""
    return sum(arm_worth(own_cards_beyond, arm) for arm in cards_beyond(card))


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


def discard_fills_gap(seen: LineupObservation) -> bool:
    """Whether the top discard would join the seat's line-up."""
    rank = RANK[seen.discard[-1]]
    return rank <= SLOTS and rank not in seen.lineups[seen.seat]


def discard_flips_slot(seen: LineupObservation) -> bool:
    """Whether the top discard would turn over one of the seat's slots."""
    return RANK[seen.discard[-1]] in seen.face_down[seen.seat]
