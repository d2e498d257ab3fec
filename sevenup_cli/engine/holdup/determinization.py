"""Determinization for one-deck holdup: guesses at the hidden cards that also explain the rivals' choices.

A rival has one of three *styles*, which is not known either. It follows the rule of `tactician` strictly, or loosely,
or it lays random cards. Each guess is a Markov chain of its own. In one Metropolis step two rivals swap a card, and
the swap stays or is undone by how likely their choices then were.
The last axis of each array runs over the guesses.
"""

from collections.abc import Sequence
from itertools import combinations, cycle, islice

import numpy as np
from numpy.typing import NDArray

from sevenup_cli.engine.holdup.expert import LaidCard
from sevenup_cli.engine.holdup.features import SUIT_SIZE
from sevenup_cli.engine.holdup.playouts import PRIORITIES, RANDOM_BITS, WHOLE_SUIT, Integers, cards_of, random_numbers
from sevenup_cli.games.cards import DECK
from sevenup_cli.games.holdup import HoldupObservation, hidden_masks, ruled_out
from sevenup_cli.games.masks import NUMBER, cards_in

STRICT, LOOSE, RANDOM = range(3)
_SWAPS_PER_CLUE = 5

_SUIT_STARTS = np.arange(0, len(DECK), SUIT_SIZE)[:, None]
_APPEAL = np.exp(np.outer([0.2, 0.004, 0], np.arange(PRIORITIES.max() + 1) - 0.7 * PRIORITIES.max()))
"""By style and priority. A rival lays each of its legal cards with a chance in proportion to this."""
_APPEAL[:, 0] = 0


class _Rival:
    """The choices of one rival, and how well a hand explains them. It can hold only the cards that are `possible`."""

    def __init__(self, choices: Sequence[LaidCard], possible: int) -> None:
        self._laid = sum(1 << choice.card for choice in choices)
        possible |= self._laid
        # A choice with no other card that it may hold has a chance of 1.
        choices = [choice for choice in choices if (choice.open_cards & possible).bit_count() > 1]
        open_cards = np.array([choice.open_cards for choice in choices], np.int64)
        chosen = [choice.card for choice in choices]
        ever_open = [NUMBER[card] for card in cards_in(int(np.bitwise_or.reduce(open_cards)) & possible)]
        cards = np.array([*chosen, *(card for card in ever_open if card not in chosen)], np.int64)
        self._suits = cards // SUIT_SIZE
        self._offsets = cards[:, None] << SUIT_SIZE  # Where each card's row starts in `PRIORITIES`.
        self._was_open = ((open_cards[:, None] >> cards) & 1).astype(float)

    def likelihoods(self, hands: Integers) -> NDArray[np.float64]:
        """Return, by style and deal: the chance of its choices, if it holds these cards now."""
        holdings = (((hands | self._laid) >> _SUIT_STARTS) & WHOLE_SUIT).take(self._suits, axis=0)
        holdings += self._offsets
        appeal = _APPEAL.take(PRIORITIES.take(holdings), axis=1, mode="wrap")  # That mode has the quickest check.
        chances = self._was_open @ appeal
        np.divide(appeal[:, : len(self._was_open)], chances, out=chances)  # The chosen cards come first.
        return np.asarray(np.multiply.reduce(chances, axis=1))

    def fit(self, hands: Integers) -> NDArray[np.float64]:
        """Return, by deal, the sum of `likelihoods` over the styles."""
        by_style = self.likelihoods(hands)
        return np.asarray(by_style[STRICT] + by_style[LOOSE] + by_style[RANDOM])


def fit_by_metropolis(
    seen: HoldupObservation, choices: Sequence[LaidCard], hands: Integers, rng: np.random.PCG64
) -> Integers:
    """Rearrange `hands`, which must already fit the passes. Returns a style for each seat and deal."""
    (hidden,) = hidden_masks(seen)
    lacks = ruled_out(seen)
    amount = hands.shape[1]
    seats = [seat for seat, size in enumerate(seen.hand_sizes) if size and seat != seen.seat]
    rivals = {
        seat: _Rival([choice for choice in choices if choice.seat == seat], hidden & ~lacks[seat]) for seat in seats
    }
    fit = {seat: rivals[seat].fit(hands[seat]) for seat in seats}
    # `bits` has each card of a rival. It is flat: by seat, then by place in the hand, and then by deal.
    bits = 1 << np.concatenate([cards_of(hands[seat], np.zeros_like(hands[seat])).ravel() for seat in seats])
    sizes = np.array([size if seat in seats else 0 for seat, size in enumerate(seen.hand_sizes)])
    first_places = sizes.cumsum() - sizes

    clues = min(sum(choice.seat in seats for choice in choices) + len(seen.lacks), hidden.bit_count())
    pairs = np.array(list(islice(cycle(combinations(seats, 2)), _SWAPS_PER_CLUE * clues)), np.int64).reshape(-1, 2)
    numbers = random_numbers(rng, len(pairs), 3, amount)
    places_in_hand = numbers[:, :2].astype(np.uint32) % sizes[pairs, None].astype(np.uint32)  # 64 bits divide slowly.
    picks = (first_places[pairs, None] + places_in_hand) * amount + np.arange(amount)
    hand_of = list(hands)
    for (one, other), picked, luck in zip(pairs.tolist(), picks, numbers[:, 2] / 2**RANDOM_BITS, strict=True):
        cards = bits.take(picked)
        swap = cards[0] | cards[1]
        fit_of_one = rivals[one].fit(hand_of[one] ^ swap)
        fit_of_other = rivals[other].fit(hand_of[other] ^ swap)
        stays = luck * fit[one] * fit[other] < fit_of_one * fit_of_other
        if lacked := (lacks[one] | lacks[other]) & hidden:
            stays &= swap & lacked == 0
        swap *= stays
        bits[picked] = cards ^ swap
        hand_of[one] ^= swap
        hand_of[other] ^= swap
        np.putmask(fit[one], stays, fit_of_one)
        np.putmask(fit[other], stays, fit_of_other)

    styles = np.full(hands.shape, STRICT)
    for seat in seats:
        running = rivals[seat].likelihoods(hands[seat]).cumsum(axis=0)
        styles[seat] = (running * 2**RANDOM_BITS < random_numbers(rng, amount) * running[-1]).sum(axis=0)
    return styles
