"""The small network that scores moves, and its inputs. Its weights are whole numbers, so all machines agree.

Each feature has two embeddings: one for the context, and one for the moves that it concerns. The context of each group
is added to that of group 0 and rectified, and the results are pooled. A move's score comes from that pool and from the
features of its own groups, through two more rectified layers.

Training compiles the functions here with numba, and those that call them too. It hands them numpy records in place of
the dataclasses. So all of that code keeps to plain functions, whole numbers and lists of a fixed length.
"""

import json
import math
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

_MAX_FEATURES = 512
MAX_GROUPS = 18
MAX_MOVES = 16


@dataclass(slots=True)
class Inputs:
    """The features of one decision, and the moves to choose from.

    Group number `g` is `features[starts[g] : starts[g + 1]]`, and is never empty. Group 0 describes the game as a
    whole. Move number `m` concerns the groups from `first_group[m]` to `last_group[m]`.
    """

    features: list[int] = field(default_factory=lambda: [0] * _MAX_FEATURES)
    starts: list[int] = field(default_factory=lambda: [0] * MAX_GROUPS)
    moves: list[int] = field(default_factory=lambda: [0] * MAX_MOVES)
    first_group: list[int] = field(default_factory=lambda: [0] * MAX_MOVES)
    last_group: list[int] = field(default_factory=lambda: [0] * MAX_MOVES)
    feature_count: int = 0
    group_count: int = 0
    move_count: int = 0


class FeatureKind(NamedTuple):
    """A range of feature numbers, with one number for each combination of up to four small values."""

    start: int
    first_stride: int
    second_stride: int
    third_stride: int


class FeatureNumbering:
    """Gives each kind of feature a range of numbers of its own. `size` is how many it has given out."""

    def __init__(self) -> None:
        self.size = 0

    def reserve(self, *limits: int) -> FeatureKind:
        """Return a new kind of feature, whose values each run from 0 to just below these limits."""
        kind = FeatureKind(self.size, math.prod(limits[1:]), math.prod(limits[2:]), math.prod(limits[3:]))
        self.size += math.prod(limits)
        return kind


def clear(inputs: Inputs) -> None:
    """Empty the inputs, ready for the next decision."""
    inputs.feature_count = inputs.group_count = inputs.move_count = 0


def add_feature(
    inputs: Inputs, kind: FeatureKind, first: int, second: int = 0, third: int = 0, fourth: int = 0
) -> None:
    """Add the feature of this kind and these values to the group being written."""
    start, first_stride, second_stride, third_stride = kind
    number = start + first * first_stride + second * second_stride + third * third_stride + fourth
    inputs.features[inputs.feature_count] = number
    inputs.feature_count += 1


def end_group(inputs: Inputs) -> None:
    """Close the group being written, and begin the next."""
    inputs.group_count += 1
    inputs.starts[inputs.group_count] = inputs.feature_count


def add_move(inputs: Inputs, move: int, groups: int) -> None:
    """Add a move that concerns this many groups, starting with the one being written."""
    inputs.moves[inputs.move_count] = move
    inputs.first_group[inputs.move_count] = inputs.group_count
    inputs.last_group[inputs.move_count] = inputs.group_count + groups - 1
    inputs.move_count += 1


def bucket(value: int, low: int, high: int) -> int:
    """Return the value, held between two bounds and counted from the lower one."""
    if value <= low:
        return 0
    return (value if value < high else high) - low


WEIGHTS = Path(__file__).with_name("weights")
SCALE = 128
"""A weight of 1.0 is stored as this."""
_GAIN_PER_OUTPUT = 0.015

Layers = dict[str, list[list[int]]]

_COMES_BEFORE = np.tri(_MAX_FEATURES + 1, _MAX_FEATURES, -1, dtype=np.float32)
"""Row N has a 1 for each of the first N features."""


class Network:
    """A trained network, made from the layers of a weights file.

    numpy multiplies matrices of floats much faster than those of integers. Every sum is still exact, in any order:
    the weights are small whole numbers, and `SCALE` is a power of two.
    """

    def __init__(self, layers: Layers) -> None:
        arrays = {name: np.array(rows, dtype=np.float64) for name, rows in layers.items()}
        embeddings = np.hstack([arrays["context"], arrays["move"]], dtype=np.float32)
        self._embeddings = np.concatenate([embeddings, np.zeros_like(embeddings[:1])])
        """The last row stands for every feature that the network has no weights for."""
        self._width = arrays["context"].shape[1]
        # The sums for the moves are `SCALE` times too small to be added to the pool, so it is scaled down to them.
        self._pool = arrays["pool"] / SCALE
        self._hidden = arrays["hidden"]
        self._bias = arrays["bias"][0] * SCALE
        self._output = arrays["output"].T / SCALE**3

    def outputs(self, inputs: Inputs) -> dict[int, list[float]]:
        """Return the outputs for each move. A network of `expert` has one, and a network of `master` two."""
        embeddings = self._embeddings.take(inputs.features[: inputs.feature_count], axis=0, mode="clip")
        # The sum over some groups is the difference between two running sums. Row N adds up the groups before N.
        running = _COMES_BEFORE[inputs.starts[: inputs.group_count + 1], : inputs.feature_count].dot(embeddings)
        context = running[:, : self._width]
        for_moves = running[:, self._width :]
        pool = np.add.reduce(np.maximum(context[2:] - context[1:-1] + context[1], 0))
        shared = for_moves[1] + pool.dot(self._pool)

        after_last = for_moves[1:].take(inputs.last_group[: inputs.move_count], axis=0)
        by_move = after_last - for_moves.take(inputs.first_group[: inputs.move_count], axis=0)
        first_layer = np.maximum(shared + by_move, 0)
        second_layer = np.maximum(first_layer.dot(self._hidden) + self._bias, 0)
        return dict(zip(inputs.moves[: inputs.move_count], second_layer.dot(self._output).tolist(), strict=True))


@cache
def load_network(name: str) -> Network:
    """Return the network of this name from the package's weights."""
    return Network(json.loads((WEIGHTS / f"{name}.json").read_bytes()))


def expert_scores(name: str, inputs: Inputs) -> dict[int, float]:
    """Return a score for each move, from a network of `expert`.

    Two scores differ by what one move is expected to gain.
    """
    return {move: _GAIN_PER_OUTPUT * output for move, (output,) in load_network(name).outputs(inputs).items()}
