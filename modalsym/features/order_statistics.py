"""Median, quantiles and soft extremes, from a set of ranks that slides from each world to the next."""

import math

import numpy as np

from modalsym.features.lanes import Blocks, Lanes
from modalsym.runtime.jit import inner, kernel
from modalsym.runtime.simd import lowest_bit, popcount

MEDIAN, QUANTILE, SOFTMIN, SOFTMAX = range(4)


def order_statistic(statistic: int, lanes: Lanes, share: float | None) -> Blocks:
    points = np.ascontiguousarray(lanes.points).reshape(len(lanes), -1)
    order = np.argsort(points, axis=1)
    ranks = np.empty_like(order)
    np.put_along_axis(ranks, order, np.arange(points.shape[1]), axis=1)
    ranks[np.isnan(points)] = -1
    ordered = np.take_along_axis(points, order, axis=1)
    for bounds in lanes.bounds():
        values = np.empty((len(bounds), len(lanes)))
        _slide(statistic, share or 0.0, ordered, ranks, np.array(lanes.frame.shape), bounds, values)
        yield values


@inner
def _ranked(ordered: np.ndarray, held: np.ndarray, rank: int) -> float:
    """The value with `rank` smaller ones among those held."""
    word = 0
    while popcount(held[word]) <= rank:
        rank -= popcount(held[word])
        word += 1
    bits = held[word]
    for _ in range(rank):
        bits &= bits - np.uint64(1)
    return ordered[64 * word + lowest_bit(bits)]


@inner
def _statistic(statistic: int, share: float, ordered: np.ndarray, held: np.ndarray, count: int) -> float:
    if statistic >= SOFTMIN:
        # 0.07 * 100 is a hair above 7 in floating point, and must not round up to 8.
        taken = max(1, math.ceil(share * count * (1 - 1e-14)))
        return _ranked(ordered, held, count - taken if statistic == SOFTMIN else taken - 1)
    place = (count - 1) * (0.5 if statistic == MEDIAN else share)
    below, part = _ranked(ordered, held, int(place)), place - int(place)
    if part == 0:
        return below
    above = _ranked(ordered, held, int(place) + 1)
    if statistic == MEDIAN:
        return (below + above) / 2
    return below + (above - below) * part if part < 0.5 else above - (above - below) * (1 - part)


@inner
def _toggle(held: np.ndarray, ranks: np.ndarray, lines: np.ndarray, start: int, stop: int) -> int:
    """Flip the present points at `start:stop` of each line, and count them."""
    count = 0
    for line in lines:
        for rank in ranks[line + start : line + stop]:
            if rank >= 0:
                held[rank >> 6] ^= np.uint64(1) << np.uint64(rank & 63)
                count += 1
    return count


@inner
def _list_lines(box: np.ndarray, shape: np.ndarray, lines: np.ndarray) -> int:
    """Where each line of a box along the last axis begins, and how many there are."""
    count, stride, lines[0] = 1, 1, 0
    for axis in range(len(shape) - 2, -1, -1):
        stride *= shape[axis + 1]
        for place in range(box[axis, 1] - box[axis, 0] - 1, -1, -1):
            for line in range(count):
                lines[place * count + line] = lines[line] + (box[axis, 0] + place) * stride
        count *= box[axis, 1] - box[axis, 0]
    return count


@kernel
def _slide(
    statistic: int,
    share: float,
    ordered: np.ndarray,
    ranks: np.ndarray,
    shape: np.ndarray,
    bounds: np.ndarray,
    values: np.ndarray,
) -> None:
    held = np.empty(ranks.shape[1] // 64 + 1, np.uint64)
    room = np.empty(ranks.shape[1] // shape[-1], np.int64)
    for lane in range(len(ranks)):
        own_ranks, own_values, lines = ranks[lane], ordered[lane], room
        count = old_start = old_stop = 0
        for world in range(len(bounds)):
            start, stop = bounds[world, -1, 0], bounds[world, -1, 1]
            if world == 0 or start == 0:  # a new row of runs; within a row only the last axis moves
                lines = room[: _list_lines(bounds[world], shape, room)]
                held.fill(0)
                count, old_start, old_stop = 0, start, start
            count += _toggle(held, own_ranks, lines, old_stop, stop)
            count -= _toggle(held, own_ranks, lines, old_start, start)
            old_start, old_stop = start, stop
            values[world, lane] = _statistic(statistic, share, own_values, held, count) if count else np.nan
