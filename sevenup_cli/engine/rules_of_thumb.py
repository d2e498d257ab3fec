"""Simple measures of a card's worth. The bot `tactician` plays by them, and playouts and reasons use them too."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from sevenup_cli.games.cards import DECK, RANK, card_of
from sevenup_cli.games.lineup import SLOTS, LineupObservation
from sevenup_cli.games.masks import ACE, BIT, KING, SEVEN, mask_of

_GAIN_PER_AWAITED_CARD = 5
_LOSS_PER_RELEASED_CARD = 2


class Beyond(NamedTuple):
    """The cards that cannot be laid until some card is, nearest first. Only a 7 has some in both arms."""

    below: tuple[str, ...]
    above: tuple[str, ...]


def cards_beyond(card: str) -> Beyond:
    """Return the cards that wait for this one."""
    rank = RANK[card]
    suit = card[1]
    below = above = range(0)
    if rank <= SEVEN:
        below = range(rank - 1, ACE - 1, -1)
    if rank >= SEVEN:
        above = range(rank + 1, KING + 1)
    return Beyond(tuple(card_of(rank, suit) for rank in below), tuple(card_of(rank, suit) for rank in above))


BEYOND = {card: mask_of(cards_beyond(card).below + cards_beyond(card).above) for card in DECK}
"""For each card, the mask of the cards that wait for it."""


def arm_worth(hand: int, beyond: Sequence[str]) -> int:
    """Return what it is worth to open the way to these cards of one arm, which come nearest first.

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
def card_worth(own_cards_beyond: int, card: str) -> int:
    """Return how much laying a card helps its holder, less how much it helps the rivals."""
    return sum(arm_worth(own_cards_beyond, arm) for arm in cards_beyond(card))


def discard_fills_gap(seen: LineupObservation) -> bool:
    """Whether the top discard would join the seat's line-up."""
    rank = RANK[seen.discard[-1]]
    return rank <= SLOTS and rank not in seen.lineups[seen.seat]


def discard_flips_slot(seen: LineupObservation) -> bool:
    """Whether the top discard would turn over one of the seat's slots."""
    return RANK[seen.discard[-1]] in seen.face_down[seen.seat]
