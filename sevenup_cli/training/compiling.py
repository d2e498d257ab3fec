"""Lets numba run the plain Python with which `expert` reads a game, and gives the simulators their chance.

Chance in training is a hash of what is being decided, so that two lines of one game share their luck.
"""

import inspect
from collections.abc import Callable
from dataclasses import asdict
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import types
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numba.extending import intrinsic, overload_method, register_jitable

# numba's extension interface has few types.
# mypy: disable-error-code="no-untyped-call, untyped-decorator, call-arg"


Function = TypeVar("Function", bound=Callable[..., Any])
# Without reference counts (`_nrt`) nothing can be allocated, but arrays cost nothing to pass.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "fastmath": True, "forceinline": True}
lowest_bit: Any = trailing_zeros
"""The number of the lowest bit that is set. Only compiled code can call it."""


def compiled(function: Function) -> Function:
    """Compile a function when it is first called."""
    return cast(Function, numba.jit(**_OPTIONS)(function))


def share(*modules: ModuleType) -> None:
    """Make the functions of these modules callable from compiled code."""
    for module in modules:
        for _, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__:
                register_jitable(**_OPTIONS)(function)


def as_records(value: Any, amount: int, largest: Any, wide: tuple[str, ...] = ()) -> Any:
    """An array of numpy records, each a copy of the dataclass `value`.

    Their lists are as long as those of `largest`, so that one compilation serves every table. The fields named in
    `wide` have 64 bits, and the others 16.
    """
    fields = []
    for name, content in asdict(largest).items():
        fields.append((name, np.int64 if name in wide else np.int16, np.shape(content)))
    records = np.zeros(amount, np.dtype(fields, align=True))
    for name, content in asdict(value).items():
        used_part = [slice(length) for length in np.shape(content)]
        records[name][(slice(None), *used_part)] = content
    return records


# numba lacks two methods of Python's integers, so they are added here.


@intrinsic
def _population_count(typing_context: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), build


@overload_method(types.Integer, "bit_count", jit_options=_OPTIONS, strict=False)
def _bit_count(number: Any) -> Any:
    return lambda number: _population_count(number)


@overload_method(types.Integer, "bit_length", jit_options=_OPTIONS, strict=False)
def _bit_length(number: Any) -> Any:
    return lambda number: 64 - leading_zeros(np.int64(number))


_62_BITS = (1 << 62) - 1


@compiled
def hashed(seed: int, purpose: int) -> int:
    """A random number below 2^62. This is SplitMix64, cut short so that no number is negative."""
    mixed = (seed + purpose * 0x1E3779B97F4A7C15) & _62_BITS
    mixed = ((mixed ^ (mixed >> 30)) * 0x3F58476D1CE4E5B9) & _62_BITS
    mixed = ((mixed ^ (mixed >> 27)) * 0x14D049BB133111EB) & _62_BITS
    return mixed ^ (mixed >> 31)


@compiled
def random_below(limit: int, seed: int, purpose: int) -> int:
    top_32_bits = hashed(seed, purpose) >> 30
    return (top_32_bits * limit) >> 32


@compiled
def shuffle(cards: list[int], amount: int, seed: int) -> None:
    """Shuffle the first `amount` cards."""
    for index in range(1, amount):
        other = random_below(index + 1, seed, index)
        cards[index], cards[other] = cards[other], cards[index]


@compiled
def score(penalties: list[int], players: int, seat: int) -> float:
    """The share of its rivals that a seat beat, where a lower penalty is better and a tie counts as half."""
    beaten = 0.0
    for rival in range(players):
        if penalties[rival] > penalties[seat]:
            beaten += 1
        elif penalties[rival] == penalties[seat] and rival != seat:
            beaten += 0.5
    return beaten / (players - 1)
