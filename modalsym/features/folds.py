"""Features that are folds: a small state takes in the points of a world one at a time.

A world's points are always taken in the same order, from its own first point, so its value is the
same to the last bit whatever the step, the chunk or the caller. The last axis takes in points,
and each earlier axis merges the states of the axis after it. Every loop runs over many worlds or
series side by side, and compiles to vector instructions. A missing point changes no state.
"""

import math

import numpy as np

from modalsym.runtime.jit import inner, kernel

# Kinds of state, and the planes that each holds.
LOWEST, HIGHEST, EXTREMES, TOTAL, MOMENTS, TREND, ENDS, SHAPE, PEAKS = range(9)
PLANES = (1, 1, 2, 2, 5, 6, 5, 7, 3)
# What is read off a state. STATE copies it whole, for an earlier axis to merge.
STATE, FIRST_PLANE, RANGE, SUM, MEAN, STD, SKEWNESS, SLOPE, DERIV, CHANGE, BEND, TWIST, RIPPLE = range(13)
#: So many states stay in the first cache while they take in the points of a cell.
TILE = 416


@inner
def _lower(lowest: np.ndarray, points: np.ndarray) -> None:
    for i in range(len(points)):
        lowest[i] = points[i] if (points[i] < lowest[i]) | np.isnan(lowest[i]) else lowest[i]


@inner
def _raise(highest: np.ndarray, points: np.ndarray) -> None:
    for i in range(len(points)):
        highest[i] = points[i] if (points[i] > highest[i]) | np.isnan(highest[i]) else highest[i]


@inner
def _take_in(kind: int, state: np.ndarray, points: np.ndarray, place: float) -> None:
    """Add to each state one point, which is at `place` in its world."""
    if kind == TOTAL:
        for i in range(len(points)):
            point, count, total = points[i], state[0, i], state[1, i]
            present = not np.isnan(point)
            state[0, i], state[1, i] = count + present, total + (point if present else 0.0)
    elif kind == MOMENTS:
        # Powers are taken about the world's first point: exact on a constant, and safe on a large offset.
        for i in range(len(points)):
            point, count, first = points[i], state[0, i], state[1, i]
            present = not np.isnan(point)
            first = point if present & (count == 0) else first
            offset = point - first if present else 0.0
            state[0, i], state[1, i] = count + present, first
            state[2, i] += offset
            state[3, i] += offset * offset
            state[4, i] += offset * offset * offset
    elif kind == TREND:
        for i in range(len(points)):
            point, count, first = points[i], state[0, i], state[1, i]
            present = not np.isnan(point)
            first = point if present & (count == 0) else first
            offset, time = (point - first if present else 0.0), (place if present else 0.0)
            state[0, i], state[1, i] = count + present, first
            state[2, i] += offset
            state[3, i] += time
            state[4, i] += time * time
            state[5, i] += time * offset
    elif kind == ENDS:
        for i in range(len(points)):
            point, count, first, began = points[i], state[0, i], state[1, i], state[2, i]
            last, ended = state[3, i], state[4, i]
            present = not np.isnan(point)
            begins = present & (count == 0)
            state[0, i] = count + present
            state[1, i], state[2, i] = (point if begins else first), (place if begins else began)
            state[3, i], state[4, i] = (point if present else last), (place if present else ended)
    elif kind == SHAPE:
        for i in range(len(points)):
            point, count, first = points[i], state[0, i], state[1, i]
            present = not np.isnan(point)
            first = point if present & (count == 0) else first
            offset, square = (point - first if present else 0.0), count * count
            state[0, i], state[1, i] = count + present, first
            state[2, i] += offset
            state[3, i] += offset * count
            state[4, i] += offset * square
            state[5, i] += offset * count * square
            state[6, i] += offset * square * square
    else:
        for i in range(len(points)):
            point, peaks, last, rising = points[i], state[0, i], state[1, i], state[2, i]
            present = not np.isnan(point)
            peaks = 0.0 if present & np.isnan(peaks) else peaks
            state[0, i] = peaks + ((point < last) & (rising == 1))
            state[1, i] = point if present else last
            state[2, i] = 1.0 if point > last else 0.0 if point < last else rising


@inner
def _merge(kind: int, state: np.ndarray, others: np.ndarray, start: int, size: int) -> None:
    """Add to each state the state of one more slice of its world."""
    counts = others[0, start:]
    if kind == TOTAL:
        totals = others[1, start:]
        for i in range(size):
            state[0, i] += counts[i]
            state[1, i] += totals[i]
        return
    firsts, sums, squares, cubes = others[1, start:], others[2, start:], others[3, start:], others[4, start:]
    for i in range(size):
        count, own_first, other_first, total, square = counts[i], state[1, i], firsts[i], sums[i], squares[i]
        first = other_first if state[0, i] == 0 else own_first
        shift = other_first - first if count > 0 else 0.0
        state[0, i] += count
        state[1, i] = first
        state[2, i] += total + count * shift
        state[3, i] += square + shift * (2 * total + count * shift)
        state[4, i] += cubes[i] + shift * (3 * square + shift * (3 * total + count * shift))


@inner
def _read(reading: int, state: np.ndarray, values: np.ndarray) -> None:
    """The value of each state. Dividing by a count of 0 gives NaN, which is no value."""
    size = len(values)
    if reading == RANGE:
        for i in range(size):
            values[i] = state[1, i] - state[0, i]
    elif reading == SUM:
        for i in range(size):
            total = state[1, i]
            values[i] = total if state[0, i] > 0 else np.nan
    elif reading == MEAN:
        for i in range(size):
            values[i] = state[1, i] / state[0, i]
    elif reading == STD:
        for i in range(size):
            spread = state[0, i] * state[3, i] - state[2, i] * state[2, i]
            values[i] = math.sqrt(0.0 if spread < 0 else spread) / state[0, i]
    elif reading == SKEWNESS:
        for i in range(size):
            count, total, square = state[0, i], state[2, i], state[3, i]
            spread = count * square - total * total
            third = count * (count * state[4, i] - 3 * total * square) + 2 * total * total * total
            skewness = third / (spread * math.sqrt(spread))
            values[i] = skewness if (spread > 0) & (count > 2) else 0.0 if count > 0 else np.nan
    elif reading == SLOPE:
        for i in range(size):
            count, time = state[0, i], state[3, i]
            slope = (count * state[5, i] - time * state[2, i]) / (count * state[4, i] - time * time)
            values[i] = 0.0 if count == 1 else slope
    elif reading < BEND:
        for i in range(size):
            count, change, distance = state[0, i], state[3, i] - state[1, i], state[4, i] - state[2, i]
            value = change / distance if reading == DERIV else change
            values[i] = value if count > 1 else 0.0 if count > 0 else np.nan
    else:
        _read_shape(reading - BEND + 2, state, values)


@inner
def _read_shape(degree: int, state: np.ndarray, values: np.ndarray) -> None:
    """The part of the points that follows the orthogonal polynomial of a degree, as a signed root mean square."""
    for i in range(len(values)):
        count, total, first, second, third = state[0, i], state[2, i], state[3, i], state[4, i], state[5, i]
        middle, square = (count - 1) / 2, count * count
        # The sums of powers, taken about the middle point.
        one = first - middle * total
        two = second - middle * (2 * first - middle * total)
        three = third - middle * (3 * second - middle * (3 * first - middle * total))
        four = state[6, i] - middle * (
            4 * third - middle * (6 * second - middle * (4 * first - middle * total))
        )
        bend = two - (square - 1) * (1 / 12) * total
        twist = three - (3 * square - 7) * (1 / 20) * one
        ripple = four - (3 * square - 13) * (1 / 14) * two + (square - 1) * (square - 9) * (3 / 560) * total
        norm = (
            1 / 180
            if degree == 2
            else (square - 9) * (1 / 2800 if degree == 3 else (square - 16) * (1 / 44100))
        )
        product = bend if degree == 2 else twist if degree == 3 else ripple
        value = product / math.sqrt(square * (square - 1) * (square - 4) * norm)
        values[i] = value if count > degree else 0.0 if count > 0 else np.nan


@inner
def _copy(target: np.ndarray, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@kernel
def fold_rows(
    kind: int,
    reading: int,
    merging: bool,
    source: np.ndarray,
    state: np.ndarray,
    values: np.ndarray,
    cells: int,
    step: int,
    skip: int,
    lengths: tuple[int, int],
) -> None:
    """Extend the runs of one axis through `range(*lengths)` cells, writing a row of values for each length.

    `source` is `(outer, planes, step * cells * width)`, so that the same place in every run of a
    row is contiguous. `state` is `(tiles, planes, TILE)`, and carries on from the last call.
    `values` is `(outer, planes, runs * width)`. The first `skip` places of a run are left out.
    """
    width = source.shape[2] // (step * cells)
    for outer in range(len(source)):
        planes = source[outer]
        if lengths[0] == 1:
            state.fill(np.nan if kind <= EXTREMES or kind == PEAKS else 0.0)
        written = 0
        for length in range(lengths[0], lengths[1]):
            for first in range(0, (cells - length + 1) * width, TILE):
                own, size = state[first // TILE], min(TILE, (cells - length + 1) * width - first)
                for place in range(max(skip, (length - 1) * step), length * step):
                    start = ((place - (length - 1) * step) * cells + length - 1) * width + first
                    if kind <= EXTREMES:
                        if kind != HIGHEST:
                            _lower(own[0], planes[0, start : start + size])
                        if kind != LOWEST:
                            _raise(own[len(own) - 1], planes[len(planes) - 1, start : start + size])
                    elif merging:
                        _merge(kind, own, planes, start, size)
                    else:
                        _take_in(kind, own, planes[0, start : start + size], float(place))
                if reading <= FIRST_PLANE:
                    for plane in range(values.shape[1]):
                        _copy(values[outer, plane, written : written + size], own[plane])
                else:
                    _read(reading, own, values[outer, 0, written : written + size])
                written += size
