"""Deals the hidden cards and plays many games of holdup to their end at once, with numpy.

These are the fast forms of `Observation.sample`, `Holdup.apply` and the rule of `tactician`.

A card's *priority* is a positive number, and `tactician` lays the legal card with the highest. Its lowest six bits say
which card it is. They also break a tie in favour of the card that comes first in the deck.

There is one playout for each pair of a first move and a deal, and arrays end in those two axes. All first moves meet
the same deals and the same luck, so the differences between them are measured closely.
"""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from sevenup_cli.engine.holdup.features import NO_CARD, SUIT_SIZE, arm_of, step_of
from sevenup_cli.engine.rules_of_thumb import arm_worth, cards_beyond
from sevenup_cli.games.cards import DECK
from sevenup_cli.games.game import score_of
from sevenup_cli.games.holdup import PASS, HoldupObservation, HoldupRules, hidden_masks, ruled_out
from sevenup_cli.games.masks import BIT, NUMBER, SEVEN, TOGGLED_BY, cards_in, layers_of, mask_of

Integers = NDArray[np.int64]
OneOrMany = TypeVar("OneOrMany", int, Integers)

CARD_BITS = 6

_POSITIVE = 64
"""More than any card's worth can fall below 0."""
_HOLDINGS = 64
"""The six cards on one side of a 7 can be held in this many ways."""

_CLUBS = [cards_beyond(card) for card in DECK[:SUIT_SIZE]]
_WORTH_BELOW = np.array([[arm_worth(held, card.below) for held in range(_HOLDINGS)] for card in _CLUBS])
_WORTH_ABOVE = np.array([[arm_worth(held << SEVEN, card.above) for held in range(_HOLDINGS)] for card in _CLUBS])
"""By a card's place in its suit, and by the hand's cards on that side of the 7. All suits are like the clubs."""

WHOLE_SUIT = (1 << SUIT_SIZE) - 1
_ACE_OF = np.arange(len(DECK)) // SUIT_SIZE * SUIT_SIZE


def _all_priorities() -> NDArray[np.int16]:
    # A holding's bits are, from the highest: those above the 7, the 7 itself, and those below it.
    worth = (_WORTH_ABOVE[:, :, None] + np.tile(_WORTH_BELOW, 2)[:, None, :]).reshape(SUIT_SIZE, -1).astype(np.int16)
    is_held = (np.arange(WHOLE_SUIT + 1, dtype=np.int16) >> np.arange(SUIT_SIZE, dtype=np.int16)[:, None]) & 1
    cards = np.arange(len(DECK), dtype=np.int16).reshape(-1, SUIT_SIZE, 1)
    priorities: NDArray[np.int16] = (((worth + _POSITIVE) << CARD_BITS) + (NO_CARD - cards)) * is_held
    return priorities.ravel()


PRIORITIES = _all_priorities()
"""A flat table by card, and then by the hand's cards in its suit. It is 0 where the hand lacks the card."""


def priority_of(hand: OneOrMany, card: OneOrMany) -> Any:
    """Return the priority of a card for a hand, or 0 if it lacks the card. It takes numbers, or arrays of them."""
    holding = (hand >> _ACE_OF[card]) & WHOLE_SUIT
    return PRIORITIES[(card << SUIT_SIZE) + holding]


def card_with(priority: OneOrMany) -> OneOrMany:
    """Return the number of the card that has this priority."""
    return ~priority & NO_CARD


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

    # The free places are numbered seat after seat, and a card goes to the seat whose range has the chosen one.
    # Row N of these two arrays adds up the seats before seat N.
    room = [0 if seat == seen.seat else size for seat, size in enumerate(seen.hand_sizes)]
    room_before = np.array([0, *accumulate(room)])[:, None].repeat(amount, axis=1)
    held_before = np.zeros_like(room_before)
    ways = np.ones(amount)
    for card, random_number in zip(order, random_numbers(rng, len(order), amount), strict=True):
        starts = room_before
        if not all(allowed_seats[card]):
            starts = room_before.copy()
            for seat, is_allowed in enumerate(allowed_seats[card]):
                if not is_allowed:
                    starts[seat + 1 :] -= room_before[seat + 1] - room_before[seat]
            ways *= starts[-1]
        goes_before = (starts > (random_number * starts[-1]) >> RANDOM_BITS).astype(np.int64)
        room_before -= goes_before
        held_before += goes_before * BIT[card]
    hands = held_before[1:] - held_before[:-1]
    hands[seen.seat] = mask_of(seen.hand)
    return Deals(hands, ways)


def _by_number(value_of_card: dict[str, int]) -> Integers:
    """Return a table by card number, with 0 for `NO_CARD`."""
    table = np.zeros(NO_CARD + 1, np.int64)
    table[: len(DECK)] = [value_of_card[card] for card in DECK]
    return table


@cache
def _points_by_number(rules: HoldupRules) -> Integers:
    return _by_number({card: rules.points_of([card]) for card in DECK})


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

    Each of the `plans` is a card that the observing seat lays only when it must, once the first move is made, or
    `None`. The axis of the first moves has all of them for the first plan, then all for the second, and so on.
    """

    def __init__(
        self,
        seen: HoldupObservation,
        hands: Integers,
        second_copies: Integers | None = None,
        plans: Sequence[str | None] = (None,),
    ) -> None:
        if second_copies is None:
            second_copies = np.zeros_like(hands)
        self._seen = seen
        self.seat = seen.seat
        """The seat that is to move in every playout. Where it is out, or the game is over, it passes."""
        self._turn = 0
        self._cards = [cards_of(*masks) for masks in zip(hands, second_copies, strict=True)]
        self._bits = [1 << cards for cards in self._cards]
        self._priorities = [
            priority_of(hand, cards).astype(np.int32) for hand, cards in zip(hands, self._cards, strict=True)
        ]
        self._points = _points_by_number(seen.rules)
        self._first_moves = seen.legal * len(plans)
        if any(plans):
            self._keep_back(plans)

        def for_each_move(by_seat_and_deal: Sequence[Integers] | Integers) -> Integers:
            return np.asarray(by_seat_and_deal)[:, None].repeat(len(self._first_moves), axis=1)

        self._hands = for_each_move(hands)
        self._second_copies = for_each_move(second_copies)
        self._points_left = for_each_move([self._points[cards[:, 0]].sum(axis=0) for cards in self._cards])
        """By seat: the points of its hand, or else its number of cards. Either way, 0 means that it is out."""
        self._last_turn = np.full_like(self._hands, -1)
        """By seat: the latest turn that it began with cards. It is kept only under `finish: last`."""
        self._layers = np.empty_like(self._hands[: seen.rules.decks])
        self._layers.T[:] = layers_of(seen.rows, seen.rules.decks)[: seen.rules.decks]

    def _keep_back(self, plans: Sequence[str | None]) -> None:
        seat = self._seen.seat
        kept = np.array([[NUMBER[card] if card else NO_CARD] for card in plans]).repeat(len(self._seen.legal), axis=0)
        lowest = (1 << CARD_BITS) + NO_CARD - kept
        self._priorities[seat] = np.where(self._cards[seat] == kept, lowest, self._priorities[seat]).astype(np.int32)

    def first_moves(self) -> Integers:
        """Return the card number of each legal move of the observation, in the shape that `lay` takes."""
        return np.array([[NO_CARD if move == PASS else NUMBER[move]] for move in self._first_moves])

    def best_cards(self, noise: NDArray[np.int32] | None = None) -> Integers:
        """Return the card that the seat to move lays in each playout, or `NO_CARD`.

        `noise` scrambles its priorities.
        """
        priorities = self._priorities[self.seat]
        if noise is not None:
            priorities = priorities ^ noise
        playable = self._layers[0]
        if self._seen.rules.decks == 2:  # With one deck, a card that has been laid is never open again.
            playable = (self._layers[0] | self._layers[1]) & self._hands[self.seat]
        fits = (playable & self._bits[self.seat]).astype(np.bool_)
        best: Integers = np.maximum.reduce(fits * priorities).astype(np.int64)
        return card_with(best)

    def lay(self, cards: Integers) -> None:
        """Let the seat to move lay one card in each playout, and pass the turn on."""
        seat = self.seat
        rules = self._seen.rules
        points_left = self._points_left[seat]
        if rules.decks == 1:
            self._layers ^= _TOGGLED_BY[cards]
        else:
            self._lay_with_two_decks(cards)
        if rules.finish == "last":
            self._last_turn[seat][points_left > 0] = self._turn
        points_left -= self._points[cards]
        if rules.finish == "first" and np.count_nonzero(points_left) < points_left.size:
            self._layers *= points_left > 0  # Once a seat is out, no card is open to anyone.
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
        return not np.count_nonzero(self._layers)  # On small arrays, `any` is slower.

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
        narrow_bits = noisy_bits.astype(np.int32)
        is_noisy = np.bitwise_or.reduce(noisy_bits, axis=1).tolist()
        self.lay(self.first_moves())
        while not self.are_over():
            noise = None
            if is_noisy[self.seat]:
                noise = rng.random_raw(self._cards[self.seat].shape).astype(np.int32) & narrow_bits[self.seat]
            self.lay(self.best_cards(noise))
        return self.scores()


def cards_of(hands: Integers, second_copies: Integers) -> Integers:
    """Return the card numbers of hands of one size, by place in the hand, with an axis of length 1 for the moves, by
    deal.
    """
    in_some_hand = _HAND_ORDER[(np.bitwise_or.reduce(hands) & _BIT[_HAND_ORDER]) != 0]
    places = np.flatnonzero((hands[:, None] & _BIT[in_some_hand]).astype(np.bool_))
    deals = places // max(1, len(in_some_hand))
    cards = in_some_hand.take(places - deals * len(in_some_hand))
    if np.count_nonzero(second_copies):
        cards = cards.repeat(1 + ((second_copies.take(deals) >> cards) & 1))
    return np.ascontiguousarray(cards.reshape(len(hands), -1).T)[:, None]
