"""Vector instructions that a compiler does not find in plain loops.

Each is written on LLVM's portable vectors, which become AVX-512, AVX2 or NEON as the processor
allows. They read and write 64 elements at a time with no bounds check, so the arrays that they
are given end in `SLACK` spare elements.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic

LANES = SLACK = 64
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = _intrinsic
_WORD = ir.IntType(64)


def vector_pointer(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), LANES)
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def load_vector(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    return builder.load(vector_pointer(context, builder, array_type, array, offset), align=1)


def _indices(values: Any) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), LANES), list(values))


def splat(builder: Any, scalar: Any) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, LANES), None)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, _indices([0] * LANES))


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    """The number of set bits in a uint64."""
    return types.int64(types.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The place of the lowest set bit of a uint64."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.false_bit)

    return types.int64(types.uint64), generate


@intrinsic
def bits_in_range(typing: Any, codes: Any, offset: Any, low: Any, high: Any) -> Any:
    """A uint64 whose bit i tells whether `low <= codes[offset + i] <= high`, for `low <= high`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = load_vector(context, builder, codes, *values[:2])
        low, high = (splat(builder, builder.trunc(end, vector.type.element)) for end in values[2:])
        inside = builder.icmp_unsigned("<=", builder.sub(vector, low), builder.sub(high, low))
        return builder.bitcast(inside, _WORD)

    return types.uint64(codes, types.int64, types.int64, types.int64), generate


@intrinsic
def copy_larger(typing: Any, codes: Any, target: Any, first: Any, second: Any) -> Any:
    """Set `codes[target + i]` to the larger of `codes[first + i]` and `codes[second + i]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        one, other = (load_vector(context, builder, codes, values[0], offset) for offset in values[2:])
        larger = builder.select(builder.icmp_unsigned(">", one, other), one, other)
        builder.store(larger, vector_pointer(context, builder, codes, *values[:2]), align=1)

    return types.void(codes, types.int64, types.int64, types.int64), generate


@intrinsic
def masked_extremes(typing: Any, codes: Any, offset: Any, masks: Any, first: Any, stop: Any) -> Any:
    """The largest and the smallest non-zero `codes[offset + i]` among the set bits i of `masks`.

    Only the words `masks[first:stop]` are read. Both results are 0 if there is no such code.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = context.get_data_type(codes.dtype)
        vector = ir.VectorType(element, LANES)
        suffix, zeros = f"v{LANES}i{element.width}", ir.Constant(vector, None)
        words = context.make_array(masks)(context, builder, values[2]).data
        highest, negated = (cgutils.alloca_once_value(builder, zeros) for _ in range(2))
        with cgutils.for_range(builder, values[4], start=values[3]) as loop:
            word = builder.load(builder.gep(words, [loop.index]))
            place = builder.add(values[1], builder.mul(loop.index, _WORD(LANES)))
            flags = builder.bitcast(word, ir.VectorType(ir.IntType(1), LANES))
            kept = builder.select(flags, load_vector(context, builder, codes, values[0], place), zeros)
            # Negation reverses the order of unsigned numbers and leaves zero where it is.
            for slot, new in ((highest, kept), (negated, builder.sub(zeros, kept))):
                builder.store(
                    call_llvm(builder, f"llvm.umax.{suffix}", vector, builder.load(slot), new), slot
                )
        high, low = (
            call_llvm(builder, f"llvm.vector.reduce.umax.{suffix}", element, builder.load(slot))
            for slot in (highest, negated)
        )
        results = [builder.zext(result, _WORD) for result in (high, builder.neg(low))]
        return context.make_tuple(builder, signature.return_type, results)

    return types.UniTuple(types.int64, 2)(codes, types.int64, masks, types.int64, types.int64), generate


@intrinsic
def transpose_bits(typing: Any, tile: Any) -> Any:
    """Transpose in place the 64 x 64 matrix of bits that 64 uint64 hold."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = vector_pointer(context, builder, tile, values[0], _WORD(0))
        rows = builder.load(pointer, align=8)
        for distance in (32, 16, 8, 4, 2, 1):
            # Swap the two off-diagonal blocks of this size, all over the matrix.
            low_half = sum(1 << bit for bit in range(64) if not bit & distance)
            lower = [bool(row & distance) for row in range(LANES)]
            own = ir.Constant(rows.type, [low_half << distance if below else low_half for below in lower])
            partner = builder.shuffle_vector(rows, rows, _indices(row ^ distance for row in range(LANES)))
            shift = ir.Constant(rows.type, [distance] * LANES)
            picks = _indices(row + LANES * below for row, below in enumerate(lower))
            moved = builder.shuffle_vector(builder.shl(partner, shift), builder.lshr(partner, shift), picks)
            rows = builder.xor(moved, builder.and_(builder.xor(moved, rows), own))
        builder.store(rows, pointer, align=8)

    return types.void(tile), generate
