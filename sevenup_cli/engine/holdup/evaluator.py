"""Values the moves of holdup. Two networks give the prior, and playouts or the exact solver correct it.

One of those networks is that of `expert`. Its weights must never change, and its trainer is not in this tree: it is
in release 1.1.0. `training/` makes only the networks of `master`.
"""

import random
from dataclasses import replace
from functools import lru_cache

import numpy as np

from sevenup_cli.engine.evaluator import (
    TINY,
    Evaluator,
    Gaps,
    Numbers,
    Payoffs,
    PlayoutResults,
    Prior,
    Scores,
    at_most,
    shrinkage,
    wins_per_score,
)
from sevenup_cli.engine.holdup.determinization import LOOSE, STRICT, fit_by_metropolis
from sevenup_cli.engine.holdup.expert import HoldupPolicy, network_name
from sevenup_cli.engine.holdup.features import NO_CARD, most_points
from sevenup_cli.engine.holdup.playouts import ALL_NOISE, SLIGHT_NOISE, Integers, Playouts, deal_hidden_cards
from sevenup_cli.engine.holdup.solver import Solution, is_solvable
from sevenup_cli.engine.network import Inputs, expert_scores, load_network
from sevenup_cli.games.holdup import PASS, HoldupObservation, Play
from sevenup_cli.games.masks import NUMBER

_TWO_DECK_ENDGAME = 12
"""With two decks, playouts can tell moves apart once this few cards are hidden."""
_SHORT_HAND = 6
"""With so few cards, the seat also tries keeping each of them back. The rule of `tactician` blunders at the end."""
_TRUST_IN_RESULTS = 0.03
"""Playouts whose scores vary by this much count as much as the prior does, for how good the position is."""
_SHARE_OF_EXPERT = {1: 0.5, 2: 0.15}
"""By the number of decks: how much the network of `expert` counts. It knows better how to beat careless rivals."""
_TWO_DECK_ERROR = 0.16
"""In log odds: a gap of this size proves half as large when both moves are played out."""
_NETWORK_BY_DECKS = {1: "one_deck", 2: "two_decks"}
_OPTIMISM = {"one_deck": 0.18}
"""By network, in log odds: how much less a seat achieves among rivals that search too."""
_NOISE_OF_STYLE = np.array([0, SLIGHT_NOISE, ALL_NOISE])
_CARE_OF_STYLE = np.array([1, 0.6, 0])


class HoldupEvaluator(Evaluator):
    seen: HoldupObservation

    def __init__(self, seen: HoldupObservation) -> None:
        cards_on_table = sum(len(row.cards) for row in seen.rows)
        if sum(isinstance(event, Play) for event in seen.events) < cards_on_table:
            seen = replace(seen, events=())  # The game began at a position that was written by hand.
        super().__init__(seen)
        policy = HoldupPolicy(seen.players, seen.rules, seed=0, effort=0)
        self.prior = _prior(seen, policy.described(seen))
        self._rivals_choices = policy.choices
        hidden_cards = sum(seen.hand_sizes) - len(seen.hand)
        self.compares_by_playouts = seen.rules.decks == 1 or hidden_cards <= _TWO_DECK_ENDGAME
        self.is_solved = is_solvable(seen)

    def play_out(self, samples: int, rng: random.Random) -> PlayoutResults:
        if self.is_solved:
            return self._perfect_play(samples)
        seen = self.seen
        bits = np.random.PCG64(rng.getrandbits(64))
        if seen.rules.decks == 1 and not seen.lacks:
            hands = deal_hidden_cards(seen, samples, bits).hands
            second_copies = None
        else:
            masks = np.array([seen.sample(rng).masks() for _ in range(samples)])
            hands, second_copies = masks.transpose(1, 2, 0)
        if seen.rules.decks == 1:
            styles = fit_by_metropolis(seen, self._rivals_choices, hands, bits)
        else:
            styles = np.full(hands.shape, LOOSE)
        styles[seen.seat] = STRICT
        scores, payoffs = _play_best_plans(seen, hands, second_copies, rng.getrandbits(64), styles)
        care_of_rivals = np.delete(_CARE_OF_STYLE[styles], seen.seat, axis=0)
        return PlayoutResults(scores, payoffs, care_of_rivals.mean(axis=0))

    def results_of_favourite(self, samples: int, rng: random.Random) -> tuple[Scores, Payoffs]:
        return self.results_of_prior()

    def blend_with_prior(self, scores: Scores, payoffs: Payoffs) -> tuple[Scores, Payoffs]:
        weight = shrinkage(scores, _TRUST_IN_RESULTS / _wins_per_score(self.seen) ** 2)
        return weight * self.prior.score + (1 - weight) * scores, weight * self.prior.payoff + (1 - weight) * payoffs

    def worst_score(self) -> float:
        all_losers_tie = self.seen.rules.finish == "first" and not self.seen.rules.counts_points
        return 1 - 1 / _wins_per_score(self.seen) if all_losers_tie else 0.0

    def possible_payoffs_and_gaps(self, payoffs: Payoffs, gaps: Gaps, score_gaps: Gaps) -> tuple[Payoffs, Gaps]:
        """Keep points within what can happen. After a move, a seat can get no more points than its hand then holds."""
        rules = self.seen.rules
        if not rules.counts_points:
            return super().possible_payoffs_and_gaps(payoffs, gaps, score_gaps)
        shed = np.array([[0 if move == PASS else rules.points_of([move])] for move in self.seen.legal])
        left_in_hand = rules.points_of(self.seen.hand) - shed
        points = payoffs * min(1, left_in_hand.min() / (payoffs.mean() + TINY))
        if not self.is_solved:
            gaps = at_most((points.mean() - left_in_hand) / self.prior.payoff_per_score, gaps)
        return points, gaps

    def _perfect_play(self, samples: int) -> PlayoutResults:
        seen = self.seen
        laid = [event.card for event in seen.events if isinstance(event, Play) and event.seat == seen.seat]
        solution = _solution(frozenset([*seen.hand, *laid]))
        wins = np.array([[float(solution.wins(seen.rows, move))] * samples for move in seen.legal])
        payoffs = (wins - 1) * self.prior.payoff_per_score if seen.rules.counts_points else wins
        return PlayoutResults(wins, payoffs, np.ones(samples))


def _prior(seen: HoldupObservation, inputs: Inputs) -> Prior:
    """Ask the networks about each legal move, and put their answers into the units of this table."""
    rules = seen.rules
    scores, payoffs, merits = _ask_networks(seen, inputs)
    payoff_per_score = _wins_per_score(seen)
    if rules.counts_points:
        payoffs *= most_points(seen.players, rules)
        payoff_per_score = -max(1.0, payoffs.mean() / (1 - scores.mean() + TINY))  # A perfect score has no points.
    elif rules.finish == "first":  # Where all losers tie, the networks count in wins, and the score follows.
        scores = 1 - (1 - payoffs) / payoff_per_score
        merits = merits / payoff_per_score
    elif seats_out := seen.hand_sizes.count(0):  # The game has been won, and only the later places are left.
        scores = scores.clip(max=1 - seats_out / (seen.players - 1))
        payoffs = np.zeros_like(payoffs)
    favourite = merits.argmax()
    return Prior(scores[favourite, 0], payoffs[favourite, 0], merits - merits.max(), payoff_per_score)


def _ask_networks(seen: HoldupObservation, inputs: Inputs) -> tuple[Scores, Payoffs, Scores]:
    """Return three columns with a row for each legal move, all from 0 to 1.

    The network of `master` gives the first two: the scores and the payoffs. The third ranks the moves. It is those
    scores, blended with the ones of `expert`.
    """
    rules = seen.rules
    cards = [NUMBER.get(move, NO_CARD) for move in seen.legal]
    name = rules.scoring if rules.counts_points else _NETWORK_BY_DECKS[rules.decks]
    outputs = load_network(f"master_{name}").outputs(inputs)
    log_odds = np.array([outputs[card] for card in cards]).T[:, :, None] - _OPTIMISM.get(name, 0)
    if name == "two_decks":  # This network judges alone, so its small gaps are shrunk by what is only error in them.
        behind = log_odds - log_odds[:, [log_odds[0].argmax()]]
        scores, payoffs = _logistic(log_odds - behind / (1 + (behind / _TWO_DECK_ERROR) ** 2))
        return scores, payoffs, scores
    scores, payoffs = _logistic(log_odds)
    of_expert = expert_scores(network_name(seen.players, rules), inputs)
    share = _SHARE_OF_EXPERT[rules.decks]
    return scores, payoffs, (1 - share) * scores + share * np.array([[of_expert[card]] for card in cards])


def _logistic(log_odds: Numbers) -> Numbers:
    """Turn log odds into chances. Rounding keeps them alike on all machines."""
    chances: Numbers = 1 / (1 + np.exp(-log_odds))
    return chances.round(9)


def _wins_per_score(seen: HoldupObservation) -> float:
    """Return how much the chance to win rises with the score. Where every place is played out, it is only typical."""
    seats = seen.players
    if seen.rules.finish == "last":
        return 6 * (seats - 1) / (seats * (seats + 1))
    return wins_per_score(seats)


def _play_best_plans(
    seen: HoldupObservation, hands: Integers, second_copies: Integers | None, seed: int, styles: Integers
) -> Numbers:
    """Return the scores and the payoffs of each move, when the seat follows it with its best plan.

    A plan is a card to keep back, or none. The plan for one half of the samples is chosen on the other half, so that
    luck does not flatter it.
    """
    plans: list[str | None] = [None]
    if 2 < len(seen.hand) <= _SHORT_HAND:
        plans += sorted(set(seen.hand))
    playouts = Playouts(seen, hands, second_copies, plans)
    scores = playouts.play(_NOISE_OF_STYLE[styles], np.random.PCG64(seed))
    results = np.array([scores, playouts.points() if seen.rules.counts_points else scores == 1])
    tried = results.reshape(2, len(plans), len(seen.legal), -1).swapaxes(0, 1)
    best: Numbers = np.empty_like(tried[0])
    for half in (0, 1):
        scores_in_other_half = tried[:, 0, :, 1 - half :: 2].sum(axis=2).round(9)
        for row, plan in enumerate(scores_in_other_half.argmax(axis=0)):
            best[:, row, half::2] = tried[plan, :, row, half::2]
    return best


@lru_cache(maxsize=2)
def _solution(hand_as_dealt: frozenset[str]) -> Solution:
    """Return the solution for a hand. One serves a seat for its whole game, so the last two are kept."""
    return Solution(hand_as_dealt)
