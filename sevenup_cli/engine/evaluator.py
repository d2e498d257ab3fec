"""The interface through which moves are valued, and the part of the method that every variant shares.

A network gives a *prior* for each move. Playouts on *determinizations*, which are guesses at the hidden cards, then
correct that prior as far as they can be trusted. docs/contributing/engine.md explains the method.
"""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sevenup_cli.games.game import Game, Observation, score_of, winner

Numbers = NDArray[np.float64]
Scores = Numbers
"""Shares of the rivals that a seat beats, from 0 to 1."""
WinChances = Numbers
"""From 0 to 1. In a single playout, 1 is a win."""
Points = Numbers
"""Penalty points, of which fewer are better."""
Payoffs = WinChances | Points
"""Results in the unit that people play for: points if the table counts them, and otherwise chances to win."""
Gaps = Numbers
"""How far moves lie behind the best one, in score. They are 0 or less, but for noise."""

SAMPLES = 400
"""How many determinizations `master` looks at."""
TINY = 1e-9
_SAMPLES_AT_ONCE = 1000
"""More would take more memory, and no less time."""
_TRUST_IN_CARE, _TRUST_IN_SURPRISE = 0.55, 15
"""Playouts count for more the more carefully the rivals play, and the further they are from the prior."""


class Prior(NamedTuple):
    """What the networks expect before any playout: the result of their favourite move, and each legal move's gap.

    `payoff_per_score` turns a difference of scores into one of payoffs. It is negative for points.
    """

    score: float
    payoff: float
    gaps: Gaps
    payoff_per_score: float


class Values(NamedTuple):
    """What each move is worth. Arrays have a row for each legal move and a column for each sample.

    The mean of a row is what to expect. `ranking` lists the rows by their `gaps`, best first. Where the table counts
    points, the gaps follow the points, so they can differ from those between `scores`. `payoff_per_score` is positive.
    """

    scores: Scores
    payoffs: Payoffs
    gaps: Gaps
    payoff_per_score: float
    ranking: list[int]


class PlayoutResults(NamedTuple):
    """Results by move and sample. `care` says for each sample how carefully the rivals played, from 0 to 1."""

    scores: Scores
    payoffs: Payoffs
    care: Numbers


class _BestAndGaps(NamedTuple):
    """By sample: the results of the best move, and each move's gap, both in score and as moves are ranked."""

    scores: Scores
    payoffs: Payoffs
    score_gaps: Gaps
    gaps: Gaps


class Evaluator:
    """Values the moves of one observation. Get one from `evaluation.evaluator_for`.

    This class works for any variant: it has a neutral prior, and plays games out at random. The evaluator of a variant
    sets a better `prior`, and overrides the steps that it knows how to do better. If the position `is_solved`, the
    scores are those of perfect play.
    """

    def __init__(self, seen: Observation) -> None:
        self.seen = seen
        self.prior = Prior(0.5, 1 / seen.players, np.zeros((len(seen.legal), 1)), wins_per_score(seen.players))
        self.compares_by_playouts = True
        self.is_solved = False

    def values(self, samples: int, rng: random.Random, only_gaps: bool = False) -> Values:
        """Value each move on this many samples. With `only_gaps`, the scores and payoffs may be rough, to save time."""
        if self.compares_by_playouts:
            found = self._compare_by_playouts(samples, rng)
        else:
            found = self._compare_by_prior(samples, rng, only_gaps)
        # No move can lie further behind the best than the worst possible result does.
        score_gaps = at_most(found.scores.mean() - self.worst_score(), found.score_gaps)
        payoffs, gaps = self.possible_payoffs_and_gaps(found.payoffs, found.gaps, score_gaps)
        rate = self.prior.payoff_per_score
        return Values(found.scores + score_gaps, payoffs + rate * gaps, gaps, abs(rate), self._ranking(found.gaps))

    # The steps that a variant may override.

    def play_out(self, samples: int, rng: random.Random) -> PlayoutResults:
        """Play each legal move out to the end of the game."""
        return self.play_on_model(self.seen.legal, samples, rng)

    def playout_move(self, game: Game, rng: random.Random) -> str:
        """Choose a move quickly, for any seat in a playout on the game model."""
        return rng.choice(game.legal)

    def results_of_favourite(self, samples: int, rng: random.Random) -> tuple[Scores, Payoffs]:
        """Say how good the position is, when the prior alone compares the moves."""
        favourite = self.seen.legal[self.prior.gaps.argmax()]
        results = self.play_on_model([favourite], samples, rng)
        return results.scores, results.payoffs

    def blend_with_prior(self, scores: Scores, payoffs: Payoffs) -> tuple[Scores, Payoffs]:
        """Correct the results of the best move's playouts. A neutral prior has nothing to add."""
        return scores, payoffs

    def worst_score(self) -> float:
        return 0.0

    def possible_payoffs_and_gaps(self, payoffs: Payoffs, gaps: Gaps, score_gaps: Gaps) -> tuple[Payoffs, Gaps]:
        """Keep the best move's payoffs, and the gaps, within what can happen. Chances to win follow the scores."""
        return payoffs, score_gaps

    # The steps that all variants share.

    def results_of_prior(self) -> tuple[Scores, Payoffs]:
        """Give the prior's own results as two equal samples, since a single one would have an unknown margin."""
        return np.full(2, self.prior.score), np.full(2, self.prior.payoff)

    def play_on_model(self, moves: Sequence[str], samples: int, rng: random.Random) -> PlayoutResults:
        """Play these moves out with the game model itself. That is slow, but needs no code for the variant."""
        seat = self.seen.seat
        scores, wins = np.empty((2, len(moves), samples))
        for column in range(samples):
            determinization = self.seen.sample(rng)
            for row, move in enumerate(moves):
                game = determinization.copy()
                game.apply(move)
                while game.outcome is None:
                    game.apply(self.playout_move(game, rng))
                ending, places, _ = game.outcome
                scores[row, column] = score_of(places, seat)
                wins[row, column] = winner(ending, places) == seat
        return PlayoutResults(scores, wins, np.ones(samples))

    def _compare_by_playouts(self, samples: int, rng: random.Random) -> _BestAndGaps:
        amounts = [min(_SAMPLES_AT_ONCE, samples - done) for done in range(0, samples, _SAMPLES_AT_ONCE)]
        parts = [self.play_out(amount, rng) for amount in amounts]
        scores, payoffs, care = map(np.hstack, zip(*parts, strict=True))
        score_gaps = gaps = self._corrected_gaps(scores, care)
        if self.seen.rules.counts_points:
            gaps = self._corrected_gaps(payoffs / self.prior.payoff_per_score, care)
        best = self._ranking(gaps)[0]
        scores, payoffs = self.blend_with_prior(scores[best], payoffs[best])
        return _BestAndGaps(scores, payoffs, score_gaps - score_gaps[best], gaps - gaps[best])

    def _compare_by_prior(self, samples: int, rng: random.Random, only_gaps: bool) -> _BestAndGaps:
        scores, payoffs = self.results_of_prior() if only_gaps else self.results_of_favourite(samples, rng)
        gaps = np.repeat(self.prior.gaps, scores.size, axis=1)
        return _BestAndGaps(scores, payoffs, gaps, gaps)

    def _corrected_gaps(self, results: Scores, care: Numbers) -> Gaps:
        """Move the prior's gaps towards those between these results of playouts."""
        measured = results - results[self.prior.gaps.argmax()]
        surprise = measured.mean(axis=1, keepdims=True) - self.prior.gaps
        trust = _TRUST_IN_CARE * care.mean() ** 4 + _TRUST_IN_SURPRISE * surprise**2
        corrected: Gaps = measured - surprise * shrinkage(measured, trust)
        return corrected

    def _ranking(self, gaps: Gaps) -> list[int]:
        """List the rows, best first. The prior breaks ties, and rounding keeps those alike on all machines."""
        means = gaps.mean(axis=1).round(9)
        return sorted(range(len(means)), key=lambda row: (-means[row], -self.prior.gaps[row, 0]))


def shrinkage(results: Numbers, trust: Numbers | float) -> Numbers:
    """Return the weight of the prior against these results of playouts. It is 0 if they are all alike."""
    noise: Numbers = results.var(axis=-1, keepdims=True)
    return noise / (noise + trust + TINY)


def at_most(room: Numbers | float, gaps: Gaps) -> Gaps:
    """Shrink each row of gaps until its mean lies no more than `room` below 0."""
    behind = -gaps.mean(axis=1, keepdims=True)
    room = np.maximum(room, 0)
    return gaps * np.where(behind > room + TINY, room / np.maximum(behind, TINY), 1)


def wins_per_score(seats: int) -> float:
    """Return how much the chance to win rises with the score, at a table where all losers tie."""
    return 2 * (seats - 1) / seats
