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
from sevenup_cli.engine.holdup.playouts import RANDOM_BITS, Integers, cards_of, priority_of, random_numbers
from sevenup_cli.games.cards import DECK
from sevenup_cli.games.holdup import HoldupObservation, hidden_masks, ruled_out
from sevenup_cli.games.masks import NUMBER, cards_in

STRICT, LOOSE, RANDOM = range(3)
_SWAPS_PER_CLUE = 5

_SUIT_STARTS = np.arange(0, len(DECK), SUIT_SIZE)[:, None]
_HOLDINGS = np.arange(1 << SUIT_SIZE)
_PRIORITIES = np.array(
    [priority_of(_HOLDINGS << (card - card % SUIT_SIZE), np.array(card)) for card in range(len(DECK))], np.int16
)
"""By card, and by the hand's cards in its suit. It is 0 where the hand lacks the card."""
_PRIORITIES[(_HOLDINGS >> np.arange(len(DECK))[:, None] % SUIT_SIZE) & 1 == 0] = 0
_APPEAL = np.exp(np.outer([0.2, 0.004, 0], np.arange(_PRIORITIES.max() + 1) - 0.7 * _PRIORITIES.max()))
"""By style and priority. A rival lays each of its legal cards with a chance in proportion to this."""
_APPEAL[:, 0] = 0


class _Rival:
    """The choices of one rival, and how well a hand explains them."""

    def __init__(self, choices: Sequence[LaidCard], hidden: int) -> None:
        self._laid = sum(1 << choice.card for choice in choices)
        open_cards = np.array([choice.open_cards for choice in choices], np.int64)
        ever_open = int(np.bitwise_or.reduce(open_cards))
        cards = np.array([NUMBER[card] for card in cards_in(ever_open & (hidden | self._laid))], np.int64)
        self._suits = cards // SUIT_SIZE
        self._offsets = cards[:, None] * len(_HOLDINGS)  # Where each card's row starts in the flattened `_PRIORITIES`.
        self._chosen = cards.searchsorted([choice.card for choice in choices])  # The cards are in ascending order.
        self._was_open = ((open_cards[:, None] >> cards) & 1).astype(float)

    def likelihoods(self, hands: Integers) -> NDArray[np.float64]:
        """Return, by style and deal: the chance of its choices, if it holds these cards now."""
        holdings = (((hands | self._laid) >> _SUIT_STARTS) & _HOLDINGS[-1]).take(self._suits, axis=0)
        appeal = _APPEAL.take(_PRIORITIES.take(holdings + self._offsets), axis=1)
        return np.asarray((appeal.take(self._chosen, axis=1) / (self._was_open @ appeal)).prod(axis=1))


def fit_by_metropolis(
    seen: HoldupObservation, choices: Sequence[LaidCard], hands: Integers, rng: np.random.PCG64
) -> Integers:
    """Rearrange `hands`, which must already fit the passes. Returns a style for each seat and deal."""
    (hidden,) = hidden_masks(seen)
    lacks = ruled_out(seen)
    amount = hands.shape[1]
    seats = [seat for seat, size in enumerate(seen.hand_sizes) if size and seat != seen.seat]
    rivals = {seat: _Rival([choice for choice in choices if choice.seat == seat], hidden) for seat in seats}
    fit = {seat: rivals[seat].likelihoods(hands[seat]).sum(axis=0) for seat in seats}
    bits = {seat: 1 << cards_of(hands[seat], np.zeros_like(hands[seat])).ravel() for seat in seats}
    deals = np.arange(amount)
    sizes = seen.hand_sizes

    clues = min(sum(choice.seat in seats for choice in choices) + len(seen.lacks), hidden.bit_count())
    for one, other in islice(cycle(combinations(seats, 2)), _SWAPS_PER_CLUE * clues):
        first_pick, second_pick, luck = random_numbers(rng, 3, amount)
        first = first_pick % sizes[one] * amount + deals  # `bits` is flat: by place in the hand, and then by deal.
        second = second_pick % sizes[other] * amount + deals
        given = bits[one][first]
        taken = bits[other][second]
        swap = given | taken
        new_fit = {seat: rivals[seat].likelihoods(hands[seat] ^ swap).sum(axis=0) for seat in (one, other)}
        stays = luck * fit[one] * fit[other] < new_fit[one] * new_fit[other] * 2**RANDOM_BITS
        stays &= (given & lacks[other]) | (taken & lacks[one]) == 0
        swap *= stays
        for seat, places in ((one, first), (other, second)):
            hands[seat] ^= swap
            bits[seat][places] ^= swap
            np.putmask(fit[seat], stays, new_fit[seat])

    styles = np.full(hands.shape, STRICT)
    for seat in seats:
        running = rivals[seat].likelihoods(hands[seat]).cumsum(axis=0)
        styles[seat] = (running * 2**RANDOM_BITS < random_numbers(rng, amount) * running[-1]).sum(axis=0)
    return styles
