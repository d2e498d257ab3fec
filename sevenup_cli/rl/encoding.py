"""Turns observations into arrays, and moves into action numbers.

Trained policies depend on this layout, so it must not change. Seats are counted from the observer: it comes first,
and the others follow in the order of play.
"""

import numpy as np
from numpy.typing import NDArray

from sevenup_cli.errors import InputError
from sevenup_cli.games.cards import DECK, RANK, RANKS, SUITS
from sevenup_cli.games.game import Observation
from sevenup_cli.games.holdup import HoldupObservation, Play, ruled_out
from sevenup_cli.games.lineup import SLOTS, Draw, LineupObservation, Reshuffled
from sevenup_cli.games.masks import NUMBER, cards_in
from sevenup_cli.games.variants import VARIANTS, variant_named

Features = NDArray[np.float32]


def actions(variant: str) -> tuple[str, ...]:
    """Return every move of a variant. A move's position in this tuple is its action number."""
    return variant_named(variant).all_moves


def action_mask(observation: Observation) -> NDArray[np.int8]:
    """Return, for each action, 1 if it is legal and 0 if not."""
    moves = VARIANTS[observation.variant].all_moves
    mask = np.zeros(len(moves), np.int8)
    for move in observation.legal:
        mask[moves.index(move)] = 1
    return mask


def encode(observation: Observation) -> Features:
    """Return an observation as a flat array of numbers from 0 to 1. Its length depends on the variant and the seats."""
    if isinstance(observation, HoldupObservation):
        return _encode_holdup(observation)
    if isinstance(observation, LineupObservation):
        return _encode_lineup(observation)
    raise InputError("encode takes an observation of holdup or lineup, such as game.observe(game.seat).")


def _encode_holdup(seen: HoldupObservation) -> Features:
    seats = _seats_from_observer(seen)
    own = np.zeros((2, len(DECK)), np.float32)
    hand, table = own
    for card in seen.hand:
        hand[NUMBER[card]] += 1
    for row in seen.rows:
        seven_of_suit = NUMBER["7" + row.suit]
        table[seven_of_suit + row.low - 7 : seven_of_suit + row.high - 7 + 1] += 1
    laid = np.zeros((seen.players, len(DECK)), np.float32)
    for event in seen.events:
        if isinstance(event, Play):
            laid[event.seat, NUMBER[event.card]] += 1
    lacking = np.zeros((seen.players, len(DECK)), np.float32)
    for seat, mask in enumerate(ruled_out(seen)):
        for card in cards_in(mask):
            lacking[seat, NUMBER[card]] = 1
    decks = seen.rules.decks
    sizes = np.array(seen.hand_sizes)[seats] / (len(DECK) * decks)
    return _joined(own / decks, laid[seats] / decks, lacking[seats], sizes)


def _encode_lineup(seen: LineupObservation) -> Features:
    by_seat = np.zeros((seen.players, 2, SLOTS), np.float32)
    for seat in range(seen.players):
        collected, face_down = by_seat[seat]
        collected[[rank - 1 for rank in seen.lineups[seat]]] = 1
        face_down[[slot - 1 for slot in seen.face_down[seat]]] = 1
    top = np.zeros(len(RANKS), np.float32)
    if seen.discard:
        top[RANK[seen.discard[-1]] - 1] = 1
    discarded = np.zeros(len(RANKS), np.float32)
    for card in seen.discard:
        discarded[RANK[card] - 1] += 1 / len(SUITS)
    turns = sum(isinstance(event, Draw) for event in seen.events)
    reshuffled = any(isinstance(event, Reshuffled) for event in seen.events)
    progress = np.array([seen.stock_size / len(DECK), turns / seen.rules.max_turns, reshuffled])
    return _joined(by_seat[_seats_from_observer(seen)], top, discarded, progress)


def _seats_from_observer(seen: Observation) -> list[int]:
    return [(seen.seat + step) % seen.players for step in range(seen.players)]


def _joined(*parts: NDArray[np.floating]) -> Features:
    return np.concatenate([part.ravel() for part in parts], dtype=np.float32)
