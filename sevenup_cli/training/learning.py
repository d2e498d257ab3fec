"""Teaches a network what each move is worth, in games that it plays against itself.

At each turn of one seat, the *learner*, every move is tried on the same cards and played on for a few rounds. Its
outputs are then drawn towards those of the position that it led to, or towards the result if the game has ended.
"""

import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from sevenup_cli.engine.holdup.features import step_of
from sevenup_cli.engine.holdup.playouts import priority_of
from sevenup_cli.engine.network import MAX_MOVES, Inputs
from sevenup_cli.games.game import Setup
from sevenup_cli.training.compiling import as_records, compiled, hashed, random_below
from sevenup_cli.training.float_network import OUTPUTS, Matrix, backward, forward, new_matrix, new_workspace
from sevenup_cli.training.simulator import Game, advance, blank_games, deal, describe, play, result

GAMES_PER_STEP = 48
_LEARNING_RATE = 0.003
_WARM_UP_STEPS = 50
_WEIGHT_DECAY = 0.02
_ROUNDS_AHEAD = 6
_WEIGHT_OF_GAPS = 60
"""How much more an error counts in the gaps between moves than in what they have in common."""

_WEAK_STYLES = 3
_priority_of = compiled(priority_of)

_BLANK, _ACTUAL, _TRIED = range(3)
"""The three game records: one that is never played, the game itself, and a line that is being tried."""


class _Scratch(NamedTuple):
    """Room for the network to judge one turn. Compiled code cannot allocate, so this is made beforehand."""

    inputs: Any
    """An array of one `Inputs` record."""
    workspace: Matrix
    outputs: Matrix
    errors: Matrix


def _new_scratch() -> _Scratch:
    outputs, errors = np.zeros((2, MAX_MOVES, OUTPUTS), np.float32)
    return _Scratch(as_records(Inputs(), 1, Inputs()), new_workspace(), outputs, errors)


def learn(setups: Sequence[Setup], weights: Matrix, steps: Collection[int]) -> None:
    """Improve the weights in place, with Adam. `steps` count from 1."""
    tables = [blank_games(setup, 3) for setup in setups]
    scratch = _new_scratch()
    spare = _new_scratch()
    gradient, mean, mean_square = (new_matrix(len(weights)) for _ in range(3))
    for step in steps:
        gradient[:] = 0
        for game in range(step * GAMES_PER_STEP, (step + 1) * GAMES_PER_STEP):
            _practise(tables[game % len(tables)], hashed(len(steps), game), weights, gradient, scratch, spare)
        mean += 0.1 * (gradient - mean)
        mean_square += max(0.002, 1 / step) * (gradient * gradient - mean_square)
        rate = _LEARNING_RATE * min(step / _WARM_UP_STEPS, 1 - step / len(steps))
        weights += rate * (mean / (np.sqrt(mean_square) + 0.01) - _WEIGHT_DECAY * weights)
    weights[~mean_square.any(axis=1)] = 0  # These features never came up.


@compiled
def _look_ahead(game: Game, weights: Matrix, scratch: _Scratch) -> tuple[float, float]:
    """Play on with the network's best moves, and return what the learner can then expect."""
    inputs = scratch.inputs[0]
    rounds = 0
    while advance(game):
        describe(game, inputs)
        best = forward(weights, inputs, scratch.workspace, scratch.outputs)
        rounds += game.seat == game.learner
        if rounds == _ROUNDS_AHEAD:
            return _chance(scratch.outputs[best, 0]), _chance(scratch.outputs[best, 1])
        play(game, inputs.moves[best])
    return result(game)


@compiled
def _practise(games: Any, seed: int, weights: Matrix, gradient: Matrix, scratch: _Scratch, spare: _Scratch) -> None:
    """Play a game, and add its gradient."""
    games[_ACTUAL] = games[_BLANK]
    game = games[_ACTUAL]
    line = games[_TRIED]
    inputs = scratch.inputs[0]
    deal(game, seed)
    # Most games begin with weak play at some seats. A review meets the positions that it leads to, and must judge them.
    weak_turns = random_below(10 * game.arms, seed, -1) if random_below(4, seed, -2) else 0
    while advance(game):
        describe(game, inputs)
        chosen = forward(weights, inputs, scratch.workspace, scratch.outputs)
        if game.seat == game.learner:
            for move in range(inputs.move_count):
                games[_TRIED] = games[_ACTUAL]
                play(line, inputs.moves[move])
                for output, target in enumerate(_look_ahead(line, weights, spare)):
                    scratch.errors[move, output] = target - _chance(scratch.outputs[move, output])
            _stress_gaps(scratch.errors, scratch.outputs, inputs.move_count)
            backward(weights, inputs, scratch.workspace, scratch.errors, gradient)
        style = random_below(_WEAK_STYLES + 1, hashed(seed, -3), game.seat)
        if game.turns < weak_turns and style < _WEAK_STYLES and inputs.move_count > 1:
            chosen = _weak_move(game, inputs, style, hashed(seed, 100 + game.turns))
        play(game, inputs.moves[chosen])


@compiled
def _weak_move(game: Game, inputs: Inputs, style: int, luck: int) -> int:
    """Return the index of the move that `random`, `greedy` or `tactician` makes, in the styles 0, 1 and 2."""
    chosen = 0
    highest = -1
    for move in range(inputs.move_count):
        card = inputs.moves[move]
        priority: Any = np.int64(_priority_of(game.hands[game.seat], card))  # numba needs one type in the tuple.
        appeal = (hashed(luck, move), step_of(card), priority)[style]
        if appeal > highest:
            chosen = move
            highest = appeal
    return chosen


@compiled
def _chance(output: float) -> float:
    return 1 / (1 + math.exp(-output))


@compiled
def _stress_gaps(errors: Matrix, outputs: Matrix, moves: int) -> None:
    """Turn the errors into slopes. Each turn counts once, and the gaps between its first outputs count for more."""
    shared = errors[:moves, 0].sum() / moves
    for move in range(moves):
        chance = _chance(outputs[move, 0])
        errors[move, 0] += _WEIGHT_OF_GAPS * chance * (1 - chance) * (errors[move, 0] - shared)
        for output in range(OUTPUTS):
            errors[move, output] /= moves
