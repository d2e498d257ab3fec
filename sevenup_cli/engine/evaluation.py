"""The expected score of each legal move, found by playing it out on deals of the hidden cards, and hints."""

import math
import random
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from sevenup_cli.engine.reasons import reason_for
from sevenup_cli.errors import InputError
from sevenup_cli.games.cards import RANK
from sevenup_cli.games.game import Game, Observation, Setup, View, score_of
from sevenup_cli.games.holdup import HoldupObservation, Play
from sevenup_cli.games.lineup import DISCARD, STOCK, Lineup, LineupObservation
from sevenup_cli.strategies.builtins import new_strategy, strategies_for
from sevenup_cli.strategies.holdup_playouts import Playouts, deal_hidden_cards
from sevenup_cli.strategies.holdup_solver import Solution, is_solvable

Scores = NDArray[np.float64]
AnyGame = TypeVar("AnyGame", bound=Game)

_DEALS_AT_ONCE = 1000
"""More would take more memory, and no less time."""


def is_exact(observation: Observation) -> bool:
    """Whether this position is solved instead of sampled. Its scores are then those of perfect play on both sides."""
    return isinstance(observation, HoldupObservation) and is_solvable(observation)


def sampled_scores(observation: Observation, samples: int, rng: random.Random) -> Scores:
    """The scores of the seat to move, with a row for each legal move and a column for each sampled deal."""
    amounts = [min(_DEALS_AT_ONCE, samples - done) for done in range(0, samples, _DEALS_AT_ONCE)]
    return np.hstack([_scores(observation, amount, rng) for amount in amounts])


def _scores(observation: Observation, samples: int, rng: random.Random) -> Scores:
    """Nothing is known of how to play some other variant well, so every seat plays it at random."""
    if isinstance(observation, HoldupObservation):
        return _holdup_scores(observation, samples, rng)
    if isinstance(observation, LineupObservation):
        return _play_on_model([observation.sample(rng) for _ in range(samples)], _lineup_tacticians_move)

    def any_move(game: Game) -> str:
        return game.legal[int(rng.random() * len(game.legal))]

    return _play_on_model([observation.sample(rng) for _ in range(samples)], any_move)


def _holdup_scores(observation: HoldupObservation, samples: int, rng: random.Random) -> Scores:
    if is_solvable(observation):
        return np.repeat(_solved_scores(observation), samples, axis=1)
    if observation.rules.decks == 1:
        deals = deal_hidden_cards(observation, samples, np.random.PCG64(rng.getrandbits(64)))
        return Playouts(observation, deals.hands).play_carefully()
    masks = np.array([observation.sample(rng).masks() for _ in range(samples)])
    hands, second_copies = masks.transpose(1, 2, 0)
    return Playouts(observation, hands, second_copies).play_carefully()


def _lineup_tacticians_move(game: Lineup) -> str:
    """The move of `tactician`, without the cost of making an observation."""
    card = game.top_discard
    if card and game.lacks(game.seat, RANK[card]):
        return DISCARD
    return STOCK


def _play_on_model(samples: list[AnyGame], choose: Callable[[AnyGame], str]) -> Scores:
    """Play each legal move on a copy of each sample, and let `choose` make all later moves."""
    scores = np.empty((len(samples[0].legal), len(samples)))
    for column, sample in enumerate(samples):
        for row, move in enumerate(sample.legal):
            game = sample.copy()
            game.apply(move)
            while game.outcome is None:
                game.apply(choose(game))
            scores[row, column] = score_of(game.outcome.places, sample.seat)
    return scores


def _solved_scores(seen: HoldupObservation) -> Scores:
    """One column: 1 for each move that wins by force, and 0 for the others."""
    laid = [event.card for event in seen.events if isinstance(event, Play) and event.seat == seen.seat]
    solution = _solution(frozenset([*seen.hand, *laid]))
    return np.array([[float(solution.wins(seen.rows, move))] for move in seen.legal])


@lru_cache(maxsize=2)
def _solution(hand_as_dealt: frozenset[str]) -> Solution:
    """One solution serves a seat for its whole game, so those of the last two seats are kept."""
    return Solution(hand_as_dealt)


_Z_95 = 1.96


class Estimate(NamedTuple):
    """An expected score, from 0 to 1, and its 95% margin of error."""

    value: float
    margin: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ± {self.margin:.3f}"


def mean_of(samples: Scores) -> Estimate:
    """The mean of independent samples of a score, or of a difference of scores. One sample has a margin of 1."""
    if len(samples) == 1:
        return Estimate(float(samples[0]), 1.0)
    return Estimate(float(samples.mean()), _Z_95 * float(samples.std(ddof=1)) / math.sqrt(len(samples)))


def evaluate(observation: Observation, samples: int = 200, seed: int | None = 0) -> dict[str, Estimate]:
    """The expected score of each legal move, in the order of `observation.legal`.

    The hidden cards are dealt `samples` times. Every move is played out on each of those deals, with all seats playing
    like `tactician`. Two-seat holdup with one deck is solved instead, so its values are 1 or 0 and have no margin.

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
    scores = sampled_scores(observation, samples, random.Random(seed))
    if is_exact(observation):
        return {move: Estimate(float(row[0]), 0.0) for move, row in zip(observation.legal, scores, strict=True)}
    return {move: mean_of(row) for move, row in zip(observation.legal, scores, strict=True)}


class Hint(NamedTuple):
    """Advice for the seat to move. `reason` is a few words that follow the name of the move."""

    move: str
    reason: str
    chances: dict[str, float]
    """For each legal move, the chance of coming first alone."""
    exact: bool
    """Whether the chances are those of perfect play on both sides, and so are 1 or 0."""


def hint(observation: Observation, samples: int = 1000) -> Hint:
    """The move of the strongest built-in bot, unless the playouts show that another is clearly better.

    The observation must come from a game that was played from its deal. Asking again gives the same hint.
    """
    rng = random.Random(0)
    scores = dict(zip(observation.legal, sampled_scores(observation, samples, rng), strict=True))
    move = _strongest_bots_move(observation, rng)
    challenger = max(scores, key=lambda other: scores[other].mean())
    lead = mean_of(scores[challenger] - scores[move])
    if lead.value > lead.margin:
        move = challenger
    chances = {other: float((scores[other] == 1).mean()) for other in scores}
    return Hint(move, reason_for(observation, move), chances, is_exact(observation))


def _strongest_bots_move(observation: Observation, rng: random.Random) -> str:
    if len(observation.legal) == 1:
        return observation.legal[0]
    game = observation.sample(rng)  # A bot needs a game to look at. In any sample, it sees just this observation.
    *_, strongest = strategies_for(game.name)
    bot = new_strategy(strongest, Setup(type(game), game.players, game.rules), {})
    bot.start(View(game, observation.seat), 0)
    return bot.move(observation.legal)
