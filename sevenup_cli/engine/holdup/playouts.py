"""Deals the hidden cards and plays many games of holdup to their end at once, with numpy.

These are the fast forms of `Observation.sample`, `Holdup.apply` and the rule of `tactician`.

A card's *priority* is a positive number, and `tactician` lays the legal card with the highest. Its lowest six bits say
which card it is. They also break a tie in favour of the card that comes first in the deck.

There is one playout for each pair of a first move and a deal, and arrays end in those two axes. All first moves meet
the same deals and the same luck, so the differences between them are measured closely.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from sevenup_cli.engine.holdup.features import NO_CARD, SUIT_SIZE, arm_of, step_of
from sevenup_cli.engine.rules_of_thumb import arm_worth, cards_beyond
from sevenup_cli.games.cards import DECK
from sevenup_cli.games.game import score_of
from sevenup_cli.games.holdup import PASS, HoldupObservation, hidden_masks, ruled_out
from sevenup_cli.games.masks import BIT, NUMBER, SEVEN, TOGGLED_BY, cards_in, layers_of, mask_of

Integers = NDArray[np.int64]
OneOrMany = TypeVar("OneOrMany", int, Integers)

CARD_BITS = 6

_POSITIVE = 64
"""More than any card's worth can fall below 0."""
_HOLDINGS = 64
"""The six cards on one side of a 7 can be held in this many ways."""
_ANY_HOLDING = _HOLDINGS - 1

_CLUBS = [cards_beyond(card) for card in DECK[:SUIT_SIZE]]
_WORTH_BELOW = np.array([[arm_worth(held, card.below) for held in range(_HOLDINGS)] for card in _CLUBS])
_WORTH_ABOVE = np.array([[arm_worth(held << SEVEN, card.above) for held in range(_HOLDINGS)] for card in _CLUBS])
"""By a card's place in its suit, and by the hand's cards on that side of the 7. All suits are like the clubs."""


def priority_of(hand: OneOrMany, card: OneOrMany) -> OneOrMany:
    """Return the priority of a card for a hand. Given arrays, it works on all their elements at once."""
    place = card % SUIT_SIZE
    suit = hand >> (card - place)
    worth = _WORTH_BELOW[place, suit & _ANY_HOLDING] + _WORTH_ABOVE[place, (suit >> SEVEN) & _ANY_HOLDING]
    priority: OneOrMany = ((worth + _POSITIVE) << CARD_BITS) + (NO_CARD - card)
    return priority


def card_with(priority: OneOrMany) -> OneOrMany:
    """Return the number of the card that has this priority."""
    return NO_CARD - (priority & NO_CARD)


RANDOM_BITS = 32


class Deals(NamedTuple):
    """Many ways in which the cards may lie, all equally likely."""

    hands: Integers
    """By seat and deal: the mask of the cards that the seat holds."""
    ways: NDArray[np.float64]
    """By deal: in how many ways the cards that passes restrict could have been placed. It is the same for all."""


def random_numbers(rng: np.random.PCG64, *shape: int) -> Integers:
    """Return numbers of `RANDOM_BITS` bits.

    They come from the raw stream, which numpy keeps the same in all its versions.
    """
    return rng.random_raw(shape).view(np.int64) & ((1 << RANDOM_BITS) - 1)


def deal_hidden_cards(seen: HoldupObservation, amount: int, rng: np.random.PCG64) -> Deals:
    """Return this many deals that fit the observation of the seat to move.

    The most restricted cards are dealt first, each to one of the free places that it may take.
    `HoldupSampler` explains why that makes all deals equally likely.
    """
    lacks = ruled_out(seen)
    (hidden,) = hidden_masks(seen)
    allowed_seats = {card: [not lacked & BIT[card] for lacked in lacks] for card in cards_in(hidden)}
    order = sorted(allowed_seats, key=lambda card: sum(allowed_seats[card]))

    room = np.repeat(np.array(seen.hand_sizes)[:, None], amount, axis=1)
    room[seen.seat] = 0
    hands = np.zeros_like(room)
    hands[seen.seat] = mask_of(seen.hand)
    ways = np.ones(amount)
    for card, random_number in zip(order, random_numbers(rng, len(order), amount), strict=True):
        places = room
        if not all(allowed_seats[card]):
            places = room * np.array(allowed_seats[card])[:, None]
            ways *= places.sum(axis=0)
        # The free places are numbered seat after seat, and the card goes to the seat whose range has the chosen one.
        ends = places.cumsum(axis=0)
        chosen = (random_number * ends[-1]) >> RANDOM_BITS
        takes_card = (ends - places <= chosen) & (chosen < ends)
        room -= takes_card
        hands += takes_card * BIT[card]
    return Deals(hands, ways)


def _by_number(value_of_card: dict[str, int]) -> Integers:
    """Return a table by card number, with 0 for `NO_CARD`."""
    table = np.zeros(NO_CARD + 1, np.int64)
    table[: len(DECK)] = [value_of_card[card] for card in DECK]
    return table


_BIT = _by_number(BIT)
_TOGGLED_BY = _by_number(TOGGLED_BY)
_HAND_ORDER = np.array(sorted(range(len(DECK)), key=lambda card: (arm_of(card), step_of(card))))
"""The order in which a hand's cards are given their random numbers. Another order would change `expert`'s games."""
ALL_NOISE = 0xFFFF << CARD_BITS
"""The bits of a priority that are scrambled for a seat that plays at random."""
SLIGHT_NOISE = 7 << CARD_BITS
"""Those for a seat that mixes up only cards of much the same worth."""


class Playouts:
    """Playouts from one observation. `hands` and `second_copies` are masks, by seat and deal.

    Each seat ranks its cards once, by the rule of `tactician`, and always lays the best that fits. With one deck that
    is exactly how `tactician` plays.
    """

    def __init__(self, seen: HoldupObservation, hands: Integers, second_copies: Integers | None = None) -> None:
        if second_copies is None:
            second_copies = np.zeros_like(hands)
        self._seen = seen
        self.seat = seen.seat
        """The seat that is to move in every playout. Where it is out, or the game is over, it passes."""
        self._turn = 0
        self._cards = [cards_of(*masks) for masks in zip(hands, second_copies, strict=True)]
        self._priorities = [priority_of(hand, cards) for hand, cards in zip(hands, self._cards, strict=True)]
        self._points = _by_number({card: seen.rules.points_of([card]) for card in DECK})

        def for_each_move(by_seat_and_deal: Sequence[Integers] | Integers) -> Integers:
            return np.repeat(np.array(by_seat_and_deal)[:, None], len(seen.legal), axis=1)

        self._hands = for_each_move(hands)
        self._second_copies = for_each_move(second_copies)
        self._points_left = for_each_move([self._points[cards[:, 0]].sum(axis=0) for cards in self._cards])
        """By seat: the points of its hand, or else its number of cards. Either way, 0 means that it is out."""
        self._last_turn = np.full_like(self._hands, -1)
        """By seat: the latest turn that it began with cards. It is kept only under `finish: last`."""
        self._layers = for_each_move(
            [np.full_like(hands[0], layer) for layer in layers_of(seen.rows, seen.rules.decks)]
        )

    def keep_back(self, card: str) -> None:
        """Have the observing seat lay this card only when it must, once the first move is made."""
        seat = self._seen.seat
        number = NUMBER[card]
        self._priorities[seat][self._cards[seat] == number] = (1 << CARD_BITS) + NO_CARD - number

    def first_moves(self) -> Integers:
        """Return the card number of each legal move of the observation, in the shape that `lay` takes."""
        return np.array([[NO_CARD if move == PASS else NUMBER[move]] for move in self._seen.legal])

    def best_cards(self, noise: Integers | None = None) -> Integers:
        """Return the card that the seat to move lays in each playout, or `NO_CARD`.

        `noise` scrambles its priorities.
        """
        priorities = self._priorities[self.seat]
        if noise is not None:
            priorities = priorities ^ noise
        playable = self._layers[0]
        if self._seen.rules.decks == 2:  # With one deck, a card that has been laid is never open again.
            playable = (self._layers[0] | self._layers[1]) & self._hands[self.seat]
        fits = (playable >> self._cards[self.seat]) & 1
        best: Integers = (fits * priorities).max(axis=0)
        return card_with(best)

    def lay(self, cards: Integers) -> None:
        """Let the seat to move lay one card in each playout, and pass the turn on."""
        seat = self.seat
        rules = self._seen.rules
        if rules.decks == 1:
            self._layers[0] ^= _TOGGLED_BY[cards]
        else:
            self._lay_with_two_decks(cards)
        if rules.finish == "last":
            self._last_turn[seat][self._points_left[seat] > 0] = self._turn
        self._points_left[seat] -= self._points[cards]
        if rules.finish == "first":
            self._layers[: rules.decks] *= self._points_left[seat] > 0  # Once a seat is out, no card is open to anyone.
        self._turn += 1
        self.seat = (seat + 1) % self._seen.players
        while not self._seen.hand_sizes[self.seat]:
            self.seat = (self.seat + 1) % self._seen.players

    def _lay_with_two_decks(self, cards: Integers) -> None:
        bits = _BIT[cards]
        joins_first_layer = (self._layers[0] & bits) != 0
        self._layers[0] ^= _TOGGLED_BY[cards] * joins_first_layer
        self._layers[1] ^= _TOGGLED_BY[cards] * ~joins_first_layer
        self._hands[self.seat] ^= bits & ~self._second_copies[self.seat]
        self._second_copies[self.seat] &= ~bits

    def are_over(self) -> bool:
        return not np.count_nonzero(self._layers[: self._seen.rules.decks])  # On small arrays, `any` is slower.

    def scores(self) -> NDArray[np.float64]:
        """Return the observing seat's score in each playout, once they are over."""
        ranking: Any  # `score_of` only compares places, so anything in their order will do, and arrays will too.
        if self._seen.rules.finish == "last":
            ranking = self._last_turn
        elif self._seen.rules.counts_points:
            ranking = self._points_left
        else:
            ranking = self._points_left > 0
        return np.asarray(score_of(ranking, self._seen.seat))

    def points(self) -> Integers:
        """Return the observing seat's points in each playout, once they are over."""
        points: Integers = self._points_left[self._seen.seat]
        return points

    def play(self, noisy_bits: Integers, rng: np.random.PCG64) -> NDArray[np.float64]:
        """Play every legal move out, and return `scores`. By seat and deal, these bits of a priority are scrambled."""
        self.lay(self.first_moves())
        while not self.are_over():
            noise = None
            if np.count_nonzero(noisy_bits[self.seat]):
                noise = random_numbers(rng, *self._cards[self.seat].shape) & noisy_bits[self.seat]
            self.lay(self.best_cards(noise))
        return self.scores()


def cards_of(hands: Integers, second_copies: Integers) -> Integers:
    """Return the card numbers of hands of one size, by place in the hand, with an axis of length 1 for the moves, by
    deal.
    """
    deals, places = np.divmod(np.flatnonzero((hands[:, None] & _BIT[_HAND_ORDER]) != 0), len(DECK))
    cards = _HAND_ORDER.take(places)
    if second_copies.any():
        cards = cards.repeat(1 + ((second_copies.take(deals) >> cards) & 1))
    return np.ascontiguousarray(cards.reshape(len(hands), -1).T)[:, None]
