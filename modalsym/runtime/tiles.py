"""Vector instructions that bring rows of points side by side. None checks its bounds."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from modalsym.runtime.simd import call_llvm, intrinsic

SIDE, _LINE = 8, 64
_INDEX, _DOUBLES = ir.IntType(32), ir.VectorType(ir.DoubleType(), SIDE)


def aligned(*shape: int, dtype: Any = float) -> np.ndarray:
    """An empty array that starts on a line of the cache, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(size + _LINE, np.uint8)
    return room[-room.ctypes.data % _LINE :][:size].view(dtype).reshape(shape)


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start to bring `array.flat[offset]` into the second cache. An offset past the end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(_address(context, builder, array, *values), ir.IntType(8).as_pointer())
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INDEX(0), _INDEX(2), _INDEX(1))

    return types.void(array, types.int64), generate


@intrinsic
def transpose_square(typing: Any, source: Any, starts: Any, point: Any, tile: Any, lane: Any) -> Any:
    """`tile[point + i, lane + j] = source[starts[lane + j] + point + i]` for i and j below `SIDE`.

    `source` is float32 or float64, and `tile` float64. Tells whether any of the values is infinite.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source_value, starts_value, first_point, tile_value, first_lane = values
        stored, rows = ir.VectorType(context.get_data_type(source.dtype), SIDE), []
        for index in range(SIDE):
            own_lane = builder.add(first_lane, first_lane.type(index))
            start = builder.load(_address(context, builder, starts, starts_value, own_lane))
            address = _address(context, builder, source, source_value, builder.add(start, first_point))
            row = builder.load(builder.bitcast(address, stored.as_pointer()), align=1)
            rows.append(row if stored == _DOUBLES else builder.fpext(row, _DOUBLES))
        for distance in (1, 2, 4):
            # Swap the two off-diagonal blocks of this size, all over the square.
            upper = [place + (SIDE - distance) * bool(place & distance) for place in range(SIDE)]
            picks = [
                ir.Constant(ir.VectorType(_INDEX, SIDE), [place + shift for place in upper])
                for shift in (0, distance)
            ]
            rows = [
                builder.shuffle_vector(
                    rows[index & ~distance], rows[index | distance], picks[bool(index & distance)]
                )
                for index in range(SIDE)
            ]
        width = builder.extract_value(context.make_array(tile)(context, builder, tile_value).shape, 1)
        infinite = ir.Constant(ir.VectorType(ir.IntType(1), SIDE), None)
        for index, row in enumerate(rows):
            offset = builder.add(builder.mul(builder.add(first_point, width.type(index)), width), first_lane)
            address = _address(context, builder, tile, tile_value, offset)
            builder.store(row, builder.bitcast(address, _DOUBLES.as_pointer()), align=8)
            size = call_llvm(builder, f"llvm.fabs.v{SIDE}f64", _DOUBLES, row)
            found = builder.fcmp_ordered("==", size, ir.Constant(_DOUBLES, [float("inf")] * SIDE))
            infinite = builder.or_(infinite, found)
        return builder.icmp_unsigned("!=", builder.bitcast(infinite, ir.IntType(SIDE)), ir.IntType(SIDE)(0))

    return types.boolean(source, starts, types.int64, tile, types.int64), generate
