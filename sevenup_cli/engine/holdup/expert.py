"""`expert` at holdup: a network scores the cards, and with one deck a solver or a search corrects it.

The search guesses at the hidden hands. A deal is as likely as it makes the moves that the rivals chose.
At even odds, a rival is taken to be either *careful*, which means that it follows the rule of `tactician`, or a player
of random cards. The last axis of each array runs over the deals.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sevenup_cli.engine.holdup.features import (
    History,
    describe,
    next_move_is_forced_opening,
    open_cards,
    record_pass,
    record_play,
    step_of,
)
from sevenup_cli.engine.holdup.playouts import (
    ALL_NOISE,
    RANDOM_BITS,
    Integers,
    Playouts,
    deal_hidden_cards,
    priority_of,
    random_numbers,
)
from sevenup_cli.engine.holdup.solver import Solution, is_solvable
from sevenup_cli.engine.network import Inputs, expert_scores
from sevenup_cli.games.cards import DECK
from sevenup_cli.games.holdup import HoldupObservation, HoldupRules, Pass, Play
from sevenup_cli.games.masks import NUMBER, cards_in, mask_of

_NETWORK_WEIGHT = 20
"""The network's opinion counts for as much as this many guesses about careful rivals."""

Scores = dict[str, float]


def network_name(players: int, rules: HoldupRules) -> str:
    """Say which of the trained networks plays at this table."""
    if rules.counts_points:
        return f"holdup_{rules.scoring}"
    if (players, rules.decks, rules.finish) == (4, 1, "first"):
        return "holdup_four"
    return "holdup"


class HoldupPolicy:
    """Chooses the moves of one seat in one game. It must be shown that game's observations in their order."""

    def __init__(self, players: int, rules: HoldupRules, seed: int, effort: int) -> None:
        self._seed = seed
        self._effort = effort
        self._network = network_name(players, rules)
        self._inputs = Inputs()
        self._events_read = 0
        self._solution: Solution | None = None
        self.history = History.at_deal(players, rules)
        self.choices: list[LaidCard] = []

    def choose(self, seen: HoldupObservation) -> str:
        """Return the best card, of at least two that are legal."""
        scores = {DECK[card]: score for card, score in expert_scores(self._network, self.described(seen)).items()}
        if is_solvable(seen):
            scores = self._only_winning(scores, seen) or scores
        elif self._searches(seen):
            scores = self._corrected_by_search(scores, seen)
        return max(scores, key=scores.__getitem__)

    def read_new_events(self, seen: HoldupObservation) -> None:
        """Bring `history` and `choices` up to date."""
        history = self.history
        if not seen.events:  # A position that was written by hand does not say who laid its cards.
            for card in sorted((NUMBER[card] for row in seen.rows for card in row.cards), key=step_of):
                record_play(history, seen.seat, card, is_choice=False)
            history.hand_sizes = list(seen.hand_sizes)
        for event in seen.events[self._events_read :]:
            if isinstance(event, Play):
                if not next_move_is_forced_opening(history):
                    self.choices.append(LaidCard(event.seat, open_cards(history), NUMBER[event.card]))
                record_play(history, event.seat, NUMBER[event.card])
            elif isinstance(event, Pass):
                record_pass(history, event.seat)
        self._events_read = len(seen.events)

    def described(self, seen: HoldupObservation) -> Inputs:
        """Return the observation as a network takes it."""
        self.read_new_events(seen)
        second_copies = 0
        if seen.rules.decks == 2:
            second_copies = mask_of(card for card, copies in Counter(seen.hand).items() if copies == 2)
        describe(self.history, seen.seat, mask_of(seen.hand), second_copies, self._inputs)
        return self._inputs

    def _only_winning(self, scores: Scores, seen: HoldupObservation) -> Scores:
        if self._solution is None:
            self._solution = Solution(seen.hand)
        return {card: score for card, score in scores.items() if self._solution.wins(seen.rows, card)}

    def _searches(self, seen: HoldupObservation) -> bool:
        """Whether few enough cards are hidden for this effort."""
        hidden_cards = sum(seen.hand_sizes) - len(seen.hand)
        return seen.rules.decks == 1 and self._effort > 0 and hidden_cards <= 5 + 4 * self._effort

    def _corrected_by_search(self, scores: Scores, seen: HoldupObservation) -> Scores:
        """Return the scores, plus what each card earns when it is played out on guesses at the hidden hands."""
        rng = np.random.PCG64([self._seed, self.history.turns])
        tries = 128 * 2**self._effort
        keep = 32 + 64 * self._effort
        guesses = determinize(seen, self.choices, tries, keep, rng)

        # Against rivals who play at random, the playouts are mostly noise and the network is the better judge.
        squared_share = guesses.careful_share * guesses.careful_share
        trust = guesses.effective_size * squared_share * squared_share / _NETWORK_WEIGHT
        second_best, best = sorted(scores.values())[-2:]
        if best - second_best > trust:  # No result could change the choice.
            return scores

        results = Playouts(seen, guesses.hands).play(~guesses.careful * ALL_NOISE, rng)
        rewards = dict(zip(seen.legal, _mean_rewards(results, seen), strict=True))
        return {card: score + trust * rewards[card] for card, score in scores.items()}


def _mean_rewards(results: NDArray[np.float64], seen: HoldupObservation) -> list[float]:
    """Return, for each move, the mean of what the network was trained to earn.

    That is the score, or the share of wins where all losers tie. The sums are of whole numbers, so that every machine
    gets the same.
    """
    if seen.rules.finish == "first" and not seen.rules.counts_points:
        units_in_one = 1
        units = results == 1
    else:
        units_in_one = 2 * (seen.players - 1)
        units = np.rint(results * units_in_one)
    deals: int = results.shape[1]
    return [total / units_in_one / deals for total in units.sum(axis=1).tolist()]


class LaidCard(NamedTuple):
    """A seat laid the card of this number when the cards of this mask were open."""

    seat: int
    open_cards: int
    card: int


class Guesses(NamedTuple):
    """Deals that explain the game so far. The likelier ones may come more than once."""

    hands: Integers
    """By seat and deal: the mask of the cards that the seat holds now."""
    careful: NDArray[np.bool_]
    """By seat and deal. Our own seat is always careful."""
    careful_share: float
    """The share of the rivals that are careful, over all deals."""
    effective_size: float
    """How many independent guesses these are worth."""


def determinize(
    seen: HoldupObservation, choices: Sequence[LaidCard], tries: int, keep: int, rng: np.random.PCG64
) -> Guesses:
    """Deal the hidden cards `tries` times, weigh each deal by the rivals' `choices`, and draw `keep` of the deals."""
    # Any equal weights would do to start with, but others would round differently and so change some games.
    hands, weights = deal_hidden_cards(seen, tries, rng)
    chance_of_careful = np.full(hands.shape, 0.5)
    chance_of_careful[seen.seat] = 1
    for rival in range(seen.players):
        rivals_choices = [choice for choice in choices if choice.seat == rival]
        if rival != seen.seat and rivals_choices:
            if_careful, if_random = _likelihoods(rivals_choices, hands[rival])
            weights *= if_careful + if_random
            chance_of_careful[rival] = if_careful / (if_careful + if_random)

    # Running sums, unlike `sum`, add in the same order on every machine.
    running = weights.cumsum()
    total = running[-1]
    kept = running.searchsorted((np.arange(keep) + 0.5) * (total / keep))
    effective_size = total * total / (weights * weights).cumsum()[-1]
    careful = random_numbers(rng, seen.players, keep) < chance_of_careful[:, kept] * 2**RANDOM_BITS
    careful_rivals = int(careful.sum()) - keep
    return Guesses(
        hands[:, kept], careful, careful_rivals / keep / (seen.players - 1), min(float(effective_size), keep)
    )


def _likelihoods(choices: Sequence[LaidCard], hands: Integers) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """Return the chance of a rival's choices for each hand that it may hold: if it is careful, and if it is random."""
    laid = ever_open = 0
    for choice in choices:
        laid |= 1 << choice.card
        ever_open |= choice.open_cards
    earlier_hands = hands | laid
    held_in_some_deal = int(np.bitwise_or.reduce(earlier_hands))
    cards = np.array([NUMBER[card] for card in cards_in(ever_open & held_in_some_deal)])
    priorities = priority_of(earlier_hands, cards[:, None])

    was_open = (np.array([choice.open_cards for choice in choices])[:, None] >> cards) & 1
    highest = (was_open.astype(np.int16)[:, :, None] * priorities).max(axis=1)
    follows_rule = (highest == priorities[cards.searchsorted([choice.card for choice in choices])]).all(axis=0)
    ways_to_choose = was_open.astype(float).dot((priorities > 0).astype(float)).prod(axis=0)
    return follows_rule, 1 / ways_to_choose
