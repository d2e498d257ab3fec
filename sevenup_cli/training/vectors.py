"""A row of `WIDTH` floats as one SIMD value for numba, which does not vectorise loops this short by itself."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending
from numba.core import cgutils, types

# Each intrinsic returns its signature, and a function that builds its LLVM instructions.
# numba's extension interface has few types.
# mypy: disable-error-code="import-untyped, no-untyped-call, misc"


WIDTH = 32
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_ZERO = ir.Constant(_VECTOR, None)
_FAST = ("fast",)
_intrinsic: Callable[[Any], Any] = extending.intrinsic


class _VectorType(types.Type):
    """numba's name for such a value."""


_vector = _VectorType("vector")
extending.register_model(_VectorType)(lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Where a row lies in memory. The first two arguments of the call are the matrix and the row."""
    matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(matrix.data, _VECTOR.as_pointer()), [row])


@_intrinsic
def load(typing_context: Any, matrix: Any, row: Any) -> Any:
    """One row of a matrix."""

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
    """The number in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_ZERO, arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, _ZERO, ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), None))

    return _vector(types.float32), build


@_intrinsic
def total(typing_context: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{WIDTH}f32")
        return builder.call(reduce, [ir.FloatType()(0), arguments[0]], fastmath=_FAST)

    return types.float32(vector), build


@_intrinsic
def gated(typing_context: Any, vector: Any, gate: Any) -> Any:
    """The vector where the gate is positive, and zero elsewhere."""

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
