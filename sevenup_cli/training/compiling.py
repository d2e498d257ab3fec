"""Lets numba run the plain Python with which the networks read a game, and gives the simulator its chance.

Chance in training is a hash of what is being decided, so that two lines of one game share their luck.
"""

import inspect
import operator
from collections.abc import Callable
from dataclasses import asdict
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numba.extending import intrinsic, overload_method, register_jitable

from sevenup_cli.games.game import halves_against, score_of

# numba's extension interface has few types.
# mypy: disable-error-code="import-untyped, no-untyped-call, untyped-decorator, call-arg, misc"


Function = TypeVar("Function", bound=Callable[..., Any])
# Without reference counts (`_nrt`) nothing can be allocated, but arrays cost nothing to pass.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "fastmath": True, "forceinline": True}
lowest_bit: Any = trailing_zeros
"""The number of the lowest bit that is set. Only compiled code can call it."""
register_jitable(**_OPTIONS)(halves_against)
register_jitable(**_OPTIONS)(score_of)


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
    """Return an array of numpy records, each a copy of the dataclass `value`.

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
    """Return a random number below 2^62. This is SplitMix64, cut short so that no number is negative."""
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


# The rest makes a row of `WIDTH` floats one SIMD value, since numba does not vectorise loops this short by itself.
# Each intrinsic returns its signature, and a function that builds its LLVM instructions.


WIDTH = 64
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_ZERO = ir.Constant(_VECTOR, None)
_FAST = ("fast",)
_intrinsic: Callable[[Any], Any] = extending.intrinsic


class _VectorType(types.Type):
    """numba's name for such a value."""


_vector = _VectorType("vector")
extending.register_model(_VectorType)(lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Return where a row lies in memory. The first two arguments of the call are the matrix and the row."""
    matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(matrix.data, _VECTOR.as_pointer()), [row])


@_intrinsic
def load(typing_context: Any, matrix: Any, row: Any) -> Any:
    """Return one row of a matrix."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _vector(matrix, row), build


@_intrinsic
def store(typing_context: Any, matrix: Any, row: Any, vector: Any) -> Any:
    """Write one row of a matrix."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return types.none(matrix, row, vector), build


@_intrinsic
def spread(typing_context: Any, number: Any) -> Any:
    """Return the number in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_ZERO, arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, _ZERO, ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), None))

    return _vector(types.float32), build


@_intrinsic
def total(typing_context: Any, vector: Any) -> Any:
    """Return the sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{WIDTH}f32")
        return builder.call(reduce, [ir.FloatType()(0), arguments[0]], fastmath=_FAST)

    return types.float32(vector), build


@_intrinsic
def gated(typing_context: Any, vector: Any, gate: Any) -> Any:
    """Return the vector where the gate is positive, and zero elsewhere."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", arguments[1], _ZERO), arguments[0], _ZERO)

    return _vector(vector, gate), build


def _define_operator(python_operator: Any, instruction: str) -> None:
    """Let a Python operator work on two vectors, lane by lane, with this LLVM instruction."""

    @_intrinsic
    def apply(typing_context: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=_FAST)

        return _vector(left, right), build

    def implementation(left: Any, right: Any) -> Any:
        if left != _vector:
            return None
        return lambda left, right: apply(left, right)

    extending.overload(python_operator, strict=False)(implementation)


_define_operator(operator.add, "fadd")
_define_operator(operator.mul, "fmul")
