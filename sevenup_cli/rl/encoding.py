"""Turns observations into arrays, and moves into action numbers.

Trained policies depend on this layout, so it must not change. Seats are counted from the observer: it comes first,
and the others follow in the order of play.
"""

from array import array
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from sevenup_cli.errors import InputError
from sevenup_cli.games.cards import DECK, RANK, RANKS, SUITS
from sevenup_cli.games.game import Event, Game, Observation
from sevenup_cli.games.holdup import Holdup, HoldupObservation, Pass, Play, RuledOut
from sevenup_cli.games.lineup import DISCARD, SLOTS, Draw, Flip, Lineup, LineupObservation, Reshuffled
from sevenup_cli.games.masks import NUMBER, SEVEN, cards_in
from sevenup_cli.games.variants import VARIANTS, variant_named

Features = NDArray[np.float32]


def actions(variant: str) -> tuple[str, ...]:
    """Return every move of a variant. A move's position in this tuple is its action number."""
    return variant_named(variant).all_moves


def action_mask(observation: Observation) -> NDArray[np.int8]:
    """Return, for each action, 1 if it is legal and 0 if not."""
    return _mask_of_moves(observation.variant, observation.legal)


def _mask_of_moves(variant: str, legal: Sequence[str]) -> NDArray[np.int8]:
    numbers = _action_numbers(variant)
    mask = np.zeros(len(numbers), np.int8)
    for move in legal:
        mask[numbers[move]] = 1
    return mask


@cache
def _action_numbers(variant: str) -> dict[str, int]:
    return {move: number for number, move in enumerate(VARIANTS[variant].all_moves)}


def encode(observation: Observation) -> Features:
    """Return an observation as a flat array of numbers from 0 to 1. Its length depends on the variant and the seats."""
    if isinstance(observation, HoldupObservation):
        return _HoldupFeatures(observation, {observation.seat: observation.hand}).seen_by(observation.seat)
    if isinstance(observation, LineupObservation):
        return _LineupFeatures(observation).seen_by(observation.seat)
    raise InputError("encode takes an observation of holdup or lineup, such as game.observe(game.seat).")


class GameEncoder:
    """Gives the `encode` and the `action_mask` of any seat, as one game goes on.

    It reads each event only once, which is several times faster than encoding each observation afresh.
    """

    def __init__(self, game: Game) -> None:
        self._game = game
        self._events_read = len(game.events)
        self._features: _HoldupFeatures | _LineupFeatures
        if isinstance(game, Holdup):
            self._features = _HoldupFeatures(game.observe(0), {seat: game.hand(seat) for seat in range(game.players)})
        else:
            assert isinstance(game, Lineup)
            self._features = _LineupFeatures(game.observe(0))

    def features(self, seat: int) -> Features:
        events = self._game.events
        self._features.follow(events[self._events_read :])
        self._events_read = len(events)
        return self._features.seen_by(seat)

    def action_mask(self, seat: int) -> NDArray[np.int8]:
        game = self._game
        return _mask_of_moves(game.name, game.legal if seat == game.seat else ())


# `_HoldupFeatures` keeps one flat array: the table's cards, and then a block for each seat. A block has these parts.
_HAND, _LAID, _LACKING, _SIZE = range(0, 4 * len(DECK), len(DECK))
_BLOCK_LENGTH = _SIZE + 1


@cache
def _block_starts(players: int) -> tuple[int, ...]:
    return tuple(len(DECK) + seat * _BLOCK_LENGTH for seat in range(players))


@cache
def _places_seen_by(seat: int, players: int) -> NDArray[np.intp]:
    """Return where the features of one seat lie in the flat array. They take in no hand but its own."""
    blocks = np.roll(_block_starts(players), -seat)[:, None]
    cards = np.arange(len(DECK))
    parts = (blocks[0] + _HAND + cards, cards, blocks + _LAID + cards, blocks + _LACKING + cards, blocks + _SIZE)
    return np.concatenate([part.ravel() for part in parts])


class _HoldupFeatures:
    """The features of a holdup position, for the seats whose `hands` are given. Later events keep them up to date."""

    def __init__(self, seen: HoldupObservation, hands: dict[int, tuple[str, ...]]) -> None:
        self._blocks = blocks = _block_starts(seen.players)
        self._one_card = one_card = 1 / seen.rules.decks
        self._all_cards = len(DECK) * seen.rules.decks
        self._sizes = list(seen.hand_sizes)
        self._ruled_out = RuledOut(seen)
        self._marked = [0] * seen.players
        # Python changes one item of an `array` several times faster than one of numpy's arrays.
        self._values = values = array("f", [0]) * (blocks[-1] + _BLOCK_LENGTH)
        for seat, hand in hands.items():
            for card in hand:
                values[blocks[seat] + _HAND + NUMBER[card]] += one_card
        for row in seen.rows:
            before_ace = NUMBER["7" + row.suit] - SEVEN
            for rank in range(row.low, row.high + 1):
                values[before_ace + rank] += one_card
        for event in seen.events:
            if type(event) is Play:
                values[blocks[event.seat] + _LAID + NUMBER[event.card]] += one_card
        for seat, block in enumerate(blocks):
            values[block + _SIZE] = self._sizes[seat] / self._all_cards
            self._mark_lacking(seat)

    def follow(self, events: Sequence[Event]) -> None:
        """Take in the events that came next."""
        values, one_card = self._values, self._one_card
        self._ruled_out.follow(events)
        for event in events:
            if type(event) is Play:
                block, card = self._blocks[event.seat], NUMBER[event.card]
                values[card] += one_card
                values[block + _HAND + card] -= one_card
                values[block + _LAID + card] += one_card
                self._sizes[event.seat] -= 1
                values[block + _SIZE] = self._sizes[event.seat] / self._all_cards
            elif type(event) is Pass:
                self._mark_lacking(event.seat)

    def _mark_lacking(self, seat: int) -> None:
        if unmarked := self._ruled_out.masks[seat] ^ self._marked[seat]:
            self._marked[seat] |= unmarked
            for card in cards_in(unmarked):
                self._values[self._blocks[seat] + _LACKING + NUMBER[card]] = 1

    def seen_by(self, seat: int) -> Features:
        return np.frombuffer(self._values, np.float32)[_places_seen_by(seat, len(self._blocks))]


# `_LineupFeatures` keeps two arrays. One has a block for each seat, with its line-up and then its face-down slots.
_SEAT_LENGTH = 2 * SLOTS
# The other is about the piles, and has these parts.
_TOP, _DISCARDED, _STOCK_SIZE = range(0, 3 * len(RANKS), len(RANKS))
_TURNS, _RESHUFFLED, _PILES_LENGTH = range(_STOCK_SIZE + 1, _STOCK_SIZE + 4)
_ONE_OF_A_RANK = 1 / len(SUITS)


class _LineupFeatures:
    """The features of a lineup position, for any seat. Later events keep them up to date."""

    def __init__(self, seen: LineupObservation) -> None:
        self._seats = seats = array("f", [0]) * (seen.players * _SEAT_LENGTH)
        for seat in range(seen.players):
            for rank in seen.lineups[seat]:
                seats[seat * _SEAT_LENGTH + rank - 1] = 1
            for slot in seen.face_down[seat]:
                seats[seat * _SEAT_LENGTH + SLOTS + slot - 1] = 1
        kinds = list(map(type, seen.events))
        self._turns = kinds.count(Draw)
        self._max_turns = seen.rules.max_turns
        self._stock_size = seen.stock_size
        self._piles = array("f", [0]) * _PILES_LENGTH
        self._piles[_RESHUFFLED] = Reshuffled in kinds
        self._discard = list(seen.discard)
        for card in seen.discard:
            self._count_discard(card, _ONE_OF_A_RANK)

    def _count_discard(self, card: str, share: float) -> None:
        self._piles[_DISCARDED + RANK[card] - 1] += share

    def follow(self, events: Sequence[Event]) -> None:
        """Take in the events that came next."""
        for event in events:
            if type(event) is Draw:
                self._turns += 1
                if event.source == DISCARD:
                    self._count_discard(self._discard.pop(), -_ONE_OF_A_RANK)
                else:
                    self._stock_size -= 1
                self._place_or_discard(event)
            elif type(event) is Flip:
                self._seats[event.seat * _SEAT_LENGTH + SLOTS + event.slot - 1] = 0
                self._place_or_discard(event)
            elif type(event) is Reshuffled:
                self._piles[_RESHUFFLED] = 1
                while len(self._discard) > 1:
                    self._count_discard(self._discard.pop(0), -_ONE_OF_A_RANK)
                    self._stock_size += 1

    def _place_or_discard(self, event: Draw | Flip) -> None:
        if event.placed:
            self._seats[event.seat * _SEAT_LENGTH + RANK[event.card] - 1] = 1
        else:
            self._discard.append(event.card)
            self._count_discard(event.card, _ONE_OF_A_RANK)

    def seen_by(self, seat: int) -> Features:
        piles = self._piles[:]
        if self._discard:
            piles[_TOP + RANK[self._discard[-1]] - 1] = 1
        piles[_STOCK_SIZE] = self._stock_size / len(DECK)
        piles[_TURNS] = self._turns / self._max_turns
        own_block = seat * _SEAT_LENGTH
        return np.frombuffer(self._seats[own_block:] + self._seats[:own_block] + piles, np.float32)
