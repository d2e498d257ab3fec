"""The cards on a holdup table, as bit masks. This is the one card numbering that every fast form of holdup uses.

A card's number is its position in `DECK`, so `13 * suit + rank - 1`. A *mask* is a set of cards: an integer in
which bit N stands for card number N.

The table is known by its *open* cards, which are those that could be laid next. With two decks there are two
*layers*, each with one row for every suit and a mask of its own. A card joins the first layer in which it is open.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from sevenup_cli.games.cards import DECK, RANK, SUITS, card_of

ACE, SEVEN, KING = 1, 7, 13
NUMBER = {card: number for number, card in enumerate(DECK)}
BIT = {card: 1 << number for number, card in enumerate(DECK)}


def mask_of(cards: Iterable[str]) -> int:
    """Return the mask of these cards. A card that is named twice counts once."""
    mask = 0
    for card in cards:
        mask |= BIT[card]
    return mask


ALL_CARDS = mask_of(DECK)
SEVENS = mask_of(card for card in DECK if RANK[card] == SEVEN)
SUIT_MASKS = {suit: mask_of(card for card in DECK if card[1] == suit) for suit in SUITS}
CLUBS, DIAMONDS, HEARTS, SPADES = SUIT_MASKS.values()
MINOR_SUITS = CLUBS | DIAMONDS
MAJOR_SUITS = HEARTS | SPADES


def opened_by(card: str) -> list[str]:
    """Return the cards that become open when this one is laid."""
    rank, suit = RANK[card], card[1]
    opened = []
    if ACE < rank <= SEVEN:
        opened.append(card_of(rank - 1, suit))
    if SEVEN <= rank < KING:
        opened.append(card_of(rank + 1, suit))
    return opened


TOGGLED_BY = {card: BIT[card] | mask_of(opened_by(card)) for card in DECK}
"""Laying a card closes it and opens its neighbours, so a layer's mask becomes `mask ^ TOGGLED_BY[card]`."""


class _CardsByMask(dict[int, tuple[str, ...]]):
    """Looks up the cards of a mask, and remembers the answer.

    Callers ask only for masks of which there are few, such as those within one suit, so that it stays small.
    """

    def __missing__(self, mask: int) -> tuple[str, ...]:
        cards = tuple(card for card in DECK if mask & BIT[card])
        self[mask] = cards
        return cards


CARDS_BY_MASK = _CardsByMask()


def cards_in(mask: int) -> tuple[str, ...]:
    """Return the cards of a mask, in the order of `DECK`."""
    cards = CARDS_BY_MASK
    return cards[mask & CLUBS] + cards[mask & DIAMONDS] + cards[mask & HEARTS] + cards[mask & SPADES]


@dataclass(frozen=True)
class Row:
    """The cards of one suit that lie on the table, from rank `low` to rank `high`. An Ace is 1 and a King 13."""

    suit: str
    low: int
    high: int

    @property
    def cards(self) -> tuple[str, ...]:
        return tuple(card_of(rank, self.suit) for rank in range(self.low, self.high + 1))


def rows_of(layers: tuple[int, ...]) -> tuple[Row, ...]:
    """Return the rows that have been started, by suit, and within a suit the older first."""
    rows = []
    for suit, suit_mask in SUIT_MASKS.items():
        for layer in layers:
            open_cards = layer & suit_mask
            if not open_cards & SEVENS:
                rows.append(_row(suit, open_cards))
    return tuple(rows)


def rows_of_one_deck(layer: int) -> tuple[Row, ...]:
    """Like `rows_of` for one deck, but quicker. Two suits can lie in only 2,500 ways, so each half is remembered."""
    return _rows_within(MINOR_SUITS, layer & MINOR_SUITS) + _rows_within(MAJOR_SUITS, layer & MAJOR_SUITS)


@cache
def _rows_within(suits: int, open_cards: int) -> tuple[Row, ...]:
    sevens_of_other_suits = SEVENS & ~suits  # A suit whose seven is open has no row.
    return rows_of((open_cards | sevens_of_other_suits,))


@cache
def _row(suit: str, open_cards: int) -> Row:
    """Return the row that these cards would extend. Where no card is open, it has reached the Ace or the King."""
    low, high = ACE, KING
    for card in CARDS_BY_MASK[open_cards]:
        if RANK[card] < SEVEN:
            low = RANK[card] + 1
        else:
            high = RANK[card] - 1
    return Row(suit, low, high)


def layers_of(rows: Iterable[Row], decks: int) -> tuple[int, int]:
    """Return the open cards of the first and the second layer. This is the reverse of `rows_of`."""
    first_layer = SEVENS
    second_layer = SEVENS if decks == 2 else 0
    for row in rows:
        seven = SEVENS & SUIT_MASKS[row.suit]
        toggled = _masks_of_row(row.suit, row.low, row.high)[1]
        if first_layer & seven:
            first_layer ^= toggled
        else:
            second_layer ^= toggled
    return first_layer, second_layer


def unplayed_masks(rows: Iterable[Row], decks: int) -> list[int]:
    """Return the cards that are not on the table, as a mask for each deck."""
    masks = [ALL_CARDS] * decks
    for row in rows:
        laid = _masks_of_row(row.suit, row.low, row.high)[0]
        deck = 0 if masks[0] & laid & SEVENS else 1
        masks[deck] ^= laid
    return masks


@cache
def _masks_of_row(suit: str, low: int, high: int) -> tuple[int, int]:
    """Return the cards of a row, and all that laying them has toggled in its layer."""
    cards = Row(suit, low, high).cards
    toggled = 0
    for card in cards:
        toggled ^= TOGGLED_BY[card]
    return mask_of(cards), toggled
