"""The count, mean, spread and extremes of columns, gathered a few rows at a time. NaN is skipped."""

import numpy as np

from modalsym.runtime.jit import kernel
from modalsym.runtime.tiles import aligned

#: The planes of finished moments. SQUARES is the sum of squared deviations from the mean.
COUNT, MEAN, SQUARES, LOW, HIGH = range(5)
PLANES = 5
#: Columns are taken in tiles whose state stays in the nearest cache.
_WIDTH = 320


def blank(groups: int, columns: int) -> np.ndarray:
    """The state of `(groups, columns)` columns that have no value yet."""
    state = aligned(groups, -(-columns // _WIDTH), PLANES + 1, min(columns, _WIDTH))
    state.fill(0)
    state[:, :, LOW], state[:, :, HIGH] = np.inf, -np.inf
    return state


def take_in(state: np.ndarray, values: np.ndarray) -> None:
    """Add `(groups, rows, columns)` values."""
    values = np.ascontiguousarray(values).view()
    values.flags.writeable = False  # as a mapped file is, so that one compiled kernel serves both
    _take_in(state, values)


@kernel
def _take_in(state: np.ndarray, values: np.ndarray) -> None:
    # Sums are taken about each column's first value, which is exact on a constant and safe on an offset.
    for group in range(len(values)):
        for start in range(0, values.shape[2], _WIDTH):
            own = state[group, start // _WIDTH]
            counts, sums, squares, lows, highs, firsts = own[0], own[1], own[2], own[3], own[4], own[5]
            for place in range(values.shape[1]):
                row = values[group, place, start : start + _WIDTH]
                for i in range(len(row)):
                    value, count, first, low, high = row[i], counts[i], firsts[i], lows[i], highs[i]
                    present = not np.isnan(value)
                    first = value if present & (count == 0) else first
                    offset = value - first if present else 0.0
                    counts[i], firsts[i] = count + present, first
                    sums[i] += offset
                    squares[i] += offset * offset
                    lows[i], highs[i] = (value if value < low else low), (value if value > high else high)


def finish(state: np.ndarray, columns: int) -> np.ndarray:
    """`(PLANES, groups, columns)` moments."""
    planes = np.moveaxis(state, 2, 0).reshape(PLANES + 1, len(state), -1)
    count, sums, squares, low, high, first = planes[..., :columns]
    with np.errstate(all="ignore"):
        shift = sums / np.maximum(count, 1)
        return np.stack([count, first + shift, np.maximum(0, squares - sums * shift), low, high])


def of_table(table: np.ndarray) -> np.ndarray:
    state = blank(1, table.shape[1])
    take_in(state, table[None])
    return finish(state, table.shape[1])[:, 0]


def merge(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The moments of the rows of both."""
    count = one[COUNT] + other[COUNT]
    with np.errstate(all="ignore"):
        gap, share = other[MEAN] - one[MEAN], other[COUNT] / np.maximum(count, 1)
        squares = one[SQUARES] + other[SQUARES] + gap * (gap * (one[COUNT] * share))
        mean = one[MEAN] + gap * share
    low, high = np.minimum(one[LOW], other[LOW]), np.maximum(one[HIGH], other[HIGH])
    return np.stack([count, mean, squares, low, high])
