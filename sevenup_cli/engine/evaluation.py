"""What each legal move is worth, and hints. This is the way into the engine."""

import math
import random
from typing import NamedTuple

from sevenup_cli.engine.evaluator import SAMPLES, Evaluator, Numbers, Values
from sevenup_cli.engine.holdup.evaluator import HoldupEvaluator
from sevenup_cli.engine.lineup.evaluator import LineupEvaluator
from sevenup_cli.engine.reasons import drawback_of, is_wasted, merit_of
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import Observation
from sevenup_cli.games.holdup import HoldupObservation
from sevenup_cli.games.lineup import LineupObservation
from sevenup_cli.util.text import count

_Z_95 = 1.96
_LEAST_CLEAR_LEAD = 0.01
"""The network cannot tell a smaller difference of scores from none, however many deals are looked at."""


def evaluator_for(seen: Observation) -> Evaluator:
    """Return the evaluator of this observation's variant, or the general one if the variant has none."""
    if isinstance(seen, HoldupObservation):
        return HoldupEvaluator(seen)
    if isinstance(seen, LineupObservation):
        return LineupEvaluator(seen)
    return Evaluator(seen)


class Estimate(NamedTuple):
    """An expected score, from 0 to 1, and its 95% margin of error."""

    value: float
    margin: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ± {self.margin:.3f}"


def mean_of(samples: Numbers) -> Estimate:
    """Return the mean of independent samples of a score, or of a difference of scores. One sample has a margin of 1."""
    if len(samples) == 1:
        return Estimate(float(samples[0]), 1.0)
    return Estimate(float(samples.mean()), _Z_95 * float(samples.std(ddof=1)) / math.sqrt(len(samples)))


def is_clear(lead: Estimate) -> bool:
    """Whether one move's lead over another, in score, is more than noise."""
    return lead.value > max(lead.margin, _LEAST_CLEAR_LEAD)


def loss_in_words(amount: float, in_points: bool) -> str:
    """Return what a worse move lost, as words that follow its name. `amount` is in points, or else in wins."""
    if in_points:
        return f"cost about {amount:.1f} penalty points"
    return f"lowered the chance to win by about {count(round(100 * amount), 'percentage point')}"


def evaluate(observation: Observation, samples: int = 200, seed: int | None = 0) -> dict[str, Estimate]:
    """Return the expected score of each legal move, in the order of `observation.legal`.

    The hidden cards are dealt `samples` times, and docs/contributing/engine.md explains the rest. Two-seat
    holdup with one deck is solved instead, so its values are 1 or 0 and have no margin.

    The same seed gives the same answer, and `None` gives fresh deals each time. Raises `InputError` if it is not this
    seat's turn.
    """
    if not isinstance(observation, Observation):
        kind = type(observation).__name__
        raise InputError(f"evaluate needs an Observation, but got {kind}. A game gives one: game.observe(game.seat).")
    if observation.to_move is None:
        raise InputError("the game is over, so there is no move to evaluate.")
    if not observation.legal:
        raise InputError(
            f"seat {observation.seat} has no move to evaluate, since seat {observation.to_move} is to move. "
            "Use game.observe(game.seat)."
        )
    if not isinstance(samples, int) or samples < 1:
        raise InputError(f"samples must be a whole number of at least 1, not {samples!r}.")
    evaluator = evaluator_for(observation)
    return _estimates(evaluator, evaluator.values(samples, random.Random(seed)))


def _estimates(evaluator: Evaluator, values: Values) -> dict[str, Estimate]:
    estimates = {}
    for move, scores in zip(evaluator.seen.legal, values.scores, strict=True):
        value, margin = mean_of(scores)
        estimates[move] = Estimate(min(max(0.0, round(value, 6)), 1.0), 0.0 if evaluator.is_solved else margin)
    return estimates


class Hint(NamedTuple):
    """Advice for the seat to move. `reason` is a few words that follow the name of the move."""

    move: str
    reason: str
    prospects: dict[str, float]
    """For each legal move, best first: the points to expect if the table counts them, and else the chance to win."""
    estimates: dict[str, Estimate]
    heading: str
    figures: dict[str, str]
    """The prospects as people read them, under `heading`."""
    almost_as_good: tuple[str, ...]
    """The other moves that are not clearly worse, best first."""
    drawbacks: dict[str, str]
    """For each clearly worse move, best first: what is wrong with it, unless `reason` has said that already."""


def hint(seen: Observation, samples: int = SAMPLES) -> Hint:
    """Return the best move. Its lead over each other move is measured on fresh deals. The hint never varies."""
    rng = random.Random(0)
    evaluator = evaluator_for(seen)
    values = evaluator.values(samples, rng)
    best, *others = values.ranking
    move = seen.legal[best]
    others.sort(key=lambda row: -values.gaps[row].mean().round(9))
    reason = "is your only move"
    almost_as_good = []
    drawbacks = {}
    if others:
        reason = merit_of(seen, move, worst=seen.legal[others[-1]])
        gaps = evaluator.values(samples, rng, only_gaps=True).gaps
        for row in others:
            other = seen.legal[row]
            if not is_clear(mean_of(gaps[best] - gaps[row])) and not is_wasted(seen, other):
                almost_as_good.append(other)
            elif drawback := drawback_of(seen, other, move):
                drawbacks[other] = drawback
    payoffs = values.payoffs.mean(axis=1).round(6).clip(max=math.inf if seen.rules.counts_points else 1)
    prospects = {seen.legal[row]: max(0.0, float(payoffs[row])) for row in (best, *others)}
    heading, form = ("Penalty points to expect", "{:.1f}") if seen.rules.counts_points else ("Chance to win", "{:.0%}")
    figures = {other: form.format(prospect) for other, prospect in prospects.items()}
    estimates = _estimates(evaluator, values)
    if evaluator.is_solved:
        heading = "With perfect play"
        figures = {other: "wins" if estimates[other].value else "loses" for other in prospects}
    return Hint(move, reason, prospects, estimates, heading, figures, tuple(almost_as_good), drawbacks)
