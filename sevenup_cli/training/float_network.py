"""The network of `engine.network` in floating point, with its gradient. All weights are rows of one matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sevenup_cli.engine.network import MAX_GROUPS, MAX_MOVES, SCALE, Inputs, Layers
from sevenup_cli.training.compiling import WIDTH, compiled, gated, load, spread, store, total

Matrix = NDArray[np.float32]
OUTPUTS = 2

# Rows of the weights. After these, each feature has a row for the context and one for a move.
_POOL = 0
_HIDDEN = _POOL + WIDTH
_BIAS = _HIDDEN + WIDTH
_OUTPUT = _BIAS + 1
_FEATURES = _OUTPUT + OUTPUTS
_FOR_CONTEXT, _FOR_MOVE = 0, 1

# Rows of the workspace, in which `forward` leaves what `backward` needs. Row 0 is the pool, and the groups follow it.
# Then come the first and the second layer of each move.
_FIRST = MAX_GROUPS
_SECOND = _FIRST + MAX_MOVES
_SPARE = _SECOND + MAX_MOVES

_CACHE_LINE_BYTES = 64
_FLOAT_BYTES = 4


def new_matrix(rows: int) -> Matrix:
    """Return zeros, with each row starting on a cache line."""
    memory = np.zeros(rows * WIDTH + _CACHE_LINE_BYTES // _FLOAT_BYTES, np.float32)
    start = (-memory.ctypes.data % _CACHE_LINE_BYTES) // _FLOAT_BYTES
    return memory[start : start + rows * WIDTH].reshape(rows, WIDTH)


def new_workspace() -> Matrix:
    return new_matrix(_SPARE + 1)


def new_weights(features: int, rng: np.random.Generator) -> Matrix:
    """Return small random weights to start from."""
    weights = new_matrix(_FEATURES + 2 * features)
    weights[:] = rng.normal(0, 0.03, weights.shape)
    weights[:_FEATURES] = rng.normal(0, WIDTH**-0.5, (_FEATURES, WIDTH))
    weights[:_HIDDEN] *= 0.3
    return weights


def exported(weights: Matrix) -> Layers:
    """Return the layers as `Network` takes them."""
    rows = np.rint(weights * SCALE).astype(int).tolist()
    return {
        "pool": rows[_POOL:_HIDDEN],
        "hidden": rows[_HIDDEN:_BIAS],
        "bias": [rows[_BIAS]],
        "output": rows[_OUTPUT:_FEATURES],
        "context": rows[_FEATURES + _FOR_CONTEXT :: 2],
        "move": rows[_FEATURES + _FOR_MOVE :: 2],
    }


def imported(layers: Layers) -> Matrix:
    """Undo `exported`, so that a network can be trained further."""
    weights = new_matrix(_FEATURES + 2 * len(layers["context"]))
    weights[:_FEATURES] = layers["pool"] + layers["hidden"] + layers["bias"] + layers["output"]
    weights[_FEATURES + _FOR_CONTEXT :: 2] = layers["context"]
    weights[_FEATURES + _FOR_MOVE :: 2] = layers["move"]
    weights /= SCALE
    return weights


@compiled
def forward(weights: Matrix, inputs: Inputs, workspace: Matrix, outputs: Matrix) -> int:
    """Fill `outputs`, by move, and return the index of the move whose first output is highest."""
    context = _embedded(weights, inputs, 0, 0, _FOR_CONTEXT)
    pool = spread(0)
    for group in range(1, inputs.group_count):
        summed = context + _embedded(weights, inputs, group, group, _FOR_CONTEXT)
        store(workspace, group, summed)
        pool = pool + _rectified(summed)
    store(workspace, 0, pool)
    shared = _embedded(weights, inputs, 0, 0, _FOR_MOVE) + _layer(weights, _POOL, workspace, 0)
    best = 0
    for move in range(inputs.move_count):
        first = shared + _embedded(weights, inputs, inputs.first_group[move], inputs.last_group[move], _FOR_MOVE)
        store(workspace, _FIRST + move, _rectified(first))
        second = load(weights, _BIAS) + _layer(weights, _HIDDEN, workspace, _FIRST + move)
        store(workspace, _SECOND + move, _rectified(second))
        for output in range(OUTPUTS):
            outputs[move, output] = total(_rectified(second) * load(weights, _OUTPUT + output))
        if outputs[move, 0] > outputs[best, 0]:
            best = move
    return best


@compiled
def backward(weights: Matrix, inputs: Inputs, workspace: Matrix, slopes: Matrix, gradient: Matrix) -> None:
    """Add to the gradient, given the objective's slope in each output of the last `forward`."""
    shared = spread(0)
    for move in range(inputs.move_count):
        change = spread(0)
        second = load(workspace, _SECOND + move)
        for output in range(OUTPUTS):
            slope = spread(slopes[move, output])
            _add(gradient, _OUTPUT + output, slope * second)
            change = change + gated(slope * load(weights, _OUTPUT + output), second)
        _add(gradient, _BIAS, change)
        change = _layer_back(weights, _HIDDEN, workspace, _FIRST + move, change, gradient)
        change = gated(change, load(workspace, _FIRST + move))
        _embedded_back(gradient, inputs, inputs.first_group[move], inputs.last_group[move], _FOR_MOVE, change)
        shared = shared + change
    _embedded_back(gradient, inputs, 0, 0, _FOR_MOVE, shared)
    pool = _layer_back(weights, _POOL, workspace, 0, shared, gradient)
    context = spread(0)
    for group in range(1, inputs.group_count):
        change = gated(pool, load(workspace, group))
        _embedded_back(gradient, inputs, group, group, _FOR_CONTEXT, change)
        context = context + change
    _embedded_back(gradient, inputs, 0, 0, _FOR_CONTEXT, context)


@compiled
def _rectified(vector: Any) -> Any:
    return gated(vector, vector)


@compiled
def _embedded(weights: Matrix, inputs: Inputs, first: int, last: int, side: int) -> Any:
    """Return the sum of the embeddings of the groups from `first` to `last`."""
    summed = spread(0)
    for index in range(inputs.starts[first], inputs.starts[last + 1]):
        summed = summed + load(weights, _FEATURES + 2 * inputs.features[index] + side)
    return summed


@compiled
def _embedded_back(gradient: Matrix, inputs: Inputs, first: int, last: int, side: int, change: Any) -> None:
    for index in range(inputs.starts[first], inputs.starts[last + 1]):
        _add(gradient, _FEATURES + 2 * inputs.features[index] + side, change)


@compiled
def _layer(weights: Matrix, layer: int, workspace: Matrix, row: int) -> Any:
    """Return a row of the workspace, multiplied by a layer's square of weights."""
    summed = spread(0)
    for unit in range(WIDTH):
        summed = summed + spread(workspace[row, unit]) * load(weights, layer + unit)
    return summed


@compiled
def _layer_back(weights: Matrix, layer: int, workspace: Matrix, row: int, change: Any, gradient: Matrix) -> Any:
    """Add a layer's gradient, given the slope in its output, and return the slope in its input."""
    for unit in range(WIDTH):
        _add(gradient, layer + unit, spread(workspace[row, unit]) * change)
        workspace[_SPARE, unit] = total(load(weights, layer + unit) * change)
    return load(workspace, _SPARE)


@compiled
def _add(rows: Matrix, row: int, change: Any) -> None:
    store(rows, row, load(rows, row) + change)
