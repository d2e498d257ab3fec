"""Policy gradient by comparison: at each choice, the other moves are played out too, with the same cards and luck.

A *simulator* is a module that plays one variant in compiled code. It provides:

- `FEATURE_COUNT`, and `blank_games(setup, amount)`, which makes an array of game records;
- `deal(game, seed)`, and `advance(game)`, which plays on to the learner's next choice;
- `describe(game, inputs)`, `play(game, move)` and, at the end, `reward(game)`.
"""

import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from sevenup_cli.games.game import Setup
from sevenup_cli.strategies.network import MAX_MOVES, TEMPERATURE, Inputs
from sevenup_cli.training.compiling import as_records, compiled, hashed, random_below
from sevenup_cli.training.model import Matrix, backward, forward, new_matrix, new_workspace

GAMES_PER_STEP = 1024
_LEARNING_RATE = 0.004
_WARM_UP_STEPS = 50
_WEIGHT_DECAY = 0.02
_BLANK, _ACTUAL, _TRIED = range(3)
"""The three game records: one that is never played, the game itself, and a line that is being tried."""
_CHANCE_STEPS = 1 << 20


class _Scratch(NamedTuple):
    """Room for the network to judge one decision. Compiled code cannot allocate, so this is made beforehand."""

    inputs: Any
    """An array of one `Inputs` record."""
    workspace: Matrix
    scores: Matrix
    gains: Matrix
    slopes: Matrix


def _new_scratch() -> _Scratch:
    scores, gains, slopes = np.zeros((3, MAX_MOVES), np.float32)
    return _Scratch(as_records(Inputs(), 1, Inputs()), new_workspace(), scores, gains, slopes)


def learn(simulator: ModuleType, setups: Sequence[Setup], weights: Matrix, steps: int, seed: int) -> Iterator[float]:
    """Improve the weights in place, with Adam. Yields the mean reward of each step's games."""
    practise = _compile_practice(simulator)
    tables = [simulator.blank_games(setup, 3) for setup in setups]
    games_per_table = GAMES_PER_STEP // len(tables)
    scratch, spare = _new_scratch(), _new_scratch()
    gradient, mean, mean_square = (new_matrix(len(weights)) for _ in range(3))
    for step in range(1, steps + 1):
        gradient[:] = 0
        rewards = []
        for index, games in enumerate(tables):
            table_seed = hashed(hashed(seed, step), index)
            rewards.append(practise(games, games_per_table, table_seed, weights, gradient, scratch, spare))
        mean += 0.1 * (gradient - mean)
        mean_square += max(0.002, 1 / step) * (gradient * gradient - mean_square)
        rate = _LEARNING_RATE * min(step / _WARM_UP_STEPS, 1 - step / steps)
        weights += rate * (mean / (np.sqrt(mean_square) + 0.01) - _WEIGHT_DECAY * weights)
        yield statistics.fmean(rewards)


@cache
def _compile_practice(simulator: ModuleType) -> Callable[..., float]:
    """The function `practise` for this simulator. numba builds the simulator's functions into it."""
    deal, advance, describe = simulator.deal, simulator.advance, simulator.describe
    play, reward = simulator.play, simulator.reward

    @compiled
    def play_out(game: Any, weights: Matrix, scratch: _Scratch) -> Any:
        """Finish the game with the network's best moves, and return the reward."""
        inputs = scratch.inputs[0]
        while advance(game):
            describe(game, inputs)
            play(game, inputs.moves[forward(weights, inputs, scratch.workspace, scratch.scores)])
        return reward(game)

    @compiled
    def practise(
        games: Any, amount: int, seed: int, weights: Matrix, gradient: Matrix, scratch: _Scratch, spare: _Scratch
    ) -> float:
        """Play some games, add their gradient, and return their mean reward."""
        game, line, inputs = games[_ACTUAL], games[_TRIED], scratch.inputs[0]
        earned, luck = 0.0, seed
        for number in range(amount):
            games[_ACTUAL] = games[_BLANK]
            deal(game, hashed(seed, number))
            games[_TRIED] = games[_ACTUAL]
            result = play_out(line, weights, spare)
            earned += result
            while advance(game):
                describe(game, inputs)
                best = forward(weights, inputs, scratch.workspace, scratch.scores)
                for move in range(inputs.move_count):
                    # A move far behind the best barely sways the gradient, so it is tried seldom and counts for more.
                    chance = min(0.03 + 2.5 * math.exp(scratch.scores[move] - scratch.scores[best]), 1.0)
                    luck = hashed(luck, -1)
                    scratch.gains[move] = 0
                    if move != best and random_below(_CHANCE_STEPS, luck, 0) < chance * _CHANCE_STEPS:
                        games[_TRIED] = games[_ACTUAL]
                        play(line, inputs.moves[move])
                        scratch.gains[move] = (play_out(line, weights, spare) - result) / chance
                _find_slopes(inputs.move_count, best, scratch.scores, scratch.gains, scratch.slopes)
                backward(weights, inputs, scratch.workspace, scratch.slopes, gradient)
                play(game, inputs.moves[best])
        return earned / amount

    return practise


@compiled
def _find_slopes(moves: int, best: int, scores: Matrix, gains: Matrix, slopes: Matrix) -> None:
    """The slope, in each score, of the expected gain of a softmax over the scores plus a bonus for its entropy."""
    weight = expected = 0.0
    for move in range(moves):
        slopes[move] = math.exp(scores[move] - scores[best])
        gains[move] -= TEMPERATURE * scores[move]
        weight += slopes[move]
        expected += slopes[move] * gains[move]
    for move in range(moves):
        slopes[move] *= (gains[move] - expected / weight) / weight
