"""Vectors of 64 numbers as values in a kernel, which stay in registers where an array would not.

Arithmetic, comparisons, `min` and `max` work lane by lane, and a scalar stands for a vector full of it.
The lanes are float32, truth values, or unsigned integers, whose only arithmetic is `+`.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from modalsym.runtime.simd import LANES, call_llvm, intrinsic, load_vector, splat, vector_pointer


class Vector(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Vector({element})")


def _llvm_type(context: Any, vector: Vector) -> Any:
    return ir.VectorType(context.get_value_type(vector.element), LANES)


@register_model(Vector)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager[vector.element].get_value_type(), LANES))


FLOATS, FLAGS = Vector(types.float32), Vector(types.boolean)


def _widened(context: Any, builder: Any, vector: Vector, kinds: Any, values: Any) -> list[Any]:
    return [
        value if kind == vector else splat(builder, context.cast(builder, value, kind, vector.element))
        for kind, value in zip(kinds, values, strict=True)
    ]


def _shared(*kinds: Any) -> Vector | None:
    vectors = {kind for kind in kinds if isinstance(kind, Vector)}
    return vectors.pop() if len(vectors) == 1 else None


def _define(function: Any, emit: Callable[[Any, Any, Any], Any], result: Vector | None = None) -> None:
    """Teach a function of two arguments to take vectors."""
    type_callable(function)(
        lambda _: lambda one, other: (vector := _shared(one, other)) and (result or vector)
    )

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *_widened(context, builder, _shared(*signature.args), signature.args, values))  # type: ignore[arg-type]

    for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *kinds)(generate)


def _is_whole(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.IntType)


def _add(builder: Any, one: Any, other: Any) -> Any:
    return (builder.add if _is_whole(one) else builder.fadd)(one, other)


def _comparison(sign: str) -> Callable[[Any, Any, Any], Any]:
    def emit(builder: Any, one: Any, other: Any) -> Any:
        return (builder.icmp_unsigned if _is_whole(one) else builder.fcmp_ordered)(sign, one, other)

    return emit


_define(operator.add, _add)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.lt, _comparison("<"), FLAGS)
_define(operator.gt, _comparison(">"), FLAGS)
_define(operator.le, _comparison("<="), FLAGS)
_define(min, lambda builder, one, other: builder.select(_comparison("<")(builder, one, other), one, other))
_define(max, lambda builder, one, other: builder.select(_comparison(">")(builder, one, other), one, other))


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """`array.flat[offset : offset + 64]`, with no bounds check."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return load_vector(context, builder, array, *values)

    return Vector(array.dtype)(array, types.int64), generate


@intrinsic
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write over `array.flat[offset : offset + 64]`, with no bounds check."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], vector_pointer(context, builder, array, *values[:2]), align=1)

    return types.void(array, types.int64, Vector(array.dtype)), generate


@intrinsic
def lane(typing: Any, vector: Any, place: Any) -> Any:
    return vector.element(
        vector, types.int64
    ), lambda context, builder, signature, values: builder.extract_element(*values)


@intrinsic
def zeros(typing: Any) -> Any:
    return FLOATS(), lambda context, builder, signature, values: ir.Constant(
        _llvm_type(context, FLOATS), None
    )


@intrinsic
def where(typing: Any, flags: Any, chosen: Any, otherwise: Any) -> Any:
    vector = _shared(chosen, otherwise)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(values[0], *_widened(context, builder, vector, signature.args[1:], values[1:]))  # type: ignore[arg-type]

    return vector and (vector(FLAGS, chosen, otherwise), generate)


@intrinsic
def as_floats(typing: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.uitofp(values[0], _llvm_type(context, FLOATS))

    return FLOATS(vector), generate


@intrinsic
def floor_like(typing: Any, floats: Any, integers: Any) -> Any:
    """The floats, rounded down, in the type of `integers`. They must be within its range."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fptoui(values[0], _llvm_type(context, integers))

    return integers(FLOATS, integers), generate


@intrinsic
def largest(typing: Any, floats: Any) -> Any:
    """The largest lane, and its place. None may be NaN or negative."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # Such floats are in the order of their bits.
        bits = builder.bitcast(values[0], ir.VectorType(ir.IntType(32), LANES))
        most = call_llvm(builder, f"llvm.vector.reduce.umax.v{LANES}i32", ir.IntType(32), bits)
        places = builder.bitcast(builder.icmp_unsigned("==", bits, splat(builder, most)), ir.IntType(LANES))
        results = builder.bitcast(most, ir.FloatType()), builder.cttz(places, ir.IntType(1)(0))
        return context.make_tuple(builder, signature.return_type, results)

    return types.Tuple((types.float32, types.int64))(FLOATS), generate


@intrinsic
def split_floats(typing: Any, floats: Any) -> Any:
    """For positive floats, e and m such that each is `2**e * m`, with m from 1 up to 2."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words, kind = ir.VectorType(ir.IntType(32), LANES), values[0].type
        bits, (shift, bias, fraction) = (
            builder.bitcast(values[0], words),
            (ir.Constant(words, [number] * LANES) for number in (23, 127, (1 << 23) - 1)),
        )
        exponent = builder.sitofp(builder.sub(builder.lshr(bits, shift), bias), kind)
        mantissa = builder.bitcast(builder.or_(builder.and_(bits, fraction), builder.shl(bias, shift)), kind)
        return context.make_tuple(builder, signature.return_type, (exponent, mantissa))

    return types.UniTuple(FLOATS, 2)(FLOATS), generate
