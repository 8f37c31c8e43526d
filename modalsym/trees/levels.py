"""Levels turn a feature's values into small integer codes, on which thresholds are searched.

The code of a value is 1 plus the number of levels below it, and 0 is no value. So `f <= t` is
exactly `1 <= code <= cut` whenever t is a level, or the levels are all the values that occur.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from modalsym.features.thresholds import short_decimal
from modalsym.runtime.jit import bare_kernel, inlined, inner, kernel, uint64

_LARGEST = np.finfo(float).max


class Coding(NamedTuple):
    """The levels of many columns, with a table of first guesses that makes coding a look-up."""

    #: The sorted levels of each column, and then an infinity.
    levels: np.ndarray
    starts: np.ndarray
    guesses: np.ndarray
    guess_starts: np.ndarray
    #: For each column, the origin and the scale of its evenly spaced buckets.
    buckets: np.ndarray

    @classmethod
    def of(cls, levels: Sequence[np.ndarray]) -> "Coding":
        sizes, infinity = np.array([-1, *map(len, levels)]), np.array([np.inf])
        starts = (sizes + 1).cumsum()
        joined = np.concatenate([np.empty(0), *(part for own in levels for part in (own, infinity))])
        # Buckets that outnumber the levels seldom hold two, but too many would not stay in the cache.
        guess_starts = (np.maximum(2 * sizes, np.minimum(8 * sizes, 4096)) + 2).cumsum()
        coding = cls(
            joined, starts, np.zeros(guess_starts[-1], np.uint32), guess_starts, np.empty((len(levels), 2))
        )
        _fill_guesses(coding)
        return coding

    def same_levels(self, column: int, other: int) -> bool:
        first, second = (
            self.levels[self.starts[index] : self.starts[index + 1]] for index in (column, other)
        )
        return len(first) == len(second) and bool((first == second).all())


@inlined
def choose_threshold(levels: np.ndarray, exact: bool, below: int, above: int) -> tuple[float, int]:
    """A threshold between the codes `below` and `above`, and the cut on codes that tests it without error."""
    last = min(above - (1 if exact else 2), len(levels) - 1)
    threshold = short_decimal(levels[below - 1], levels[last]) if last >= below else levels[last]
    cut, beyond = below, last + 1
    while cut < beyond:
        middle = (cut + beyond) // 2
        cut, beyond = (middle + 1, beyond) if levels[middle] <= threshold else (cut, middle)
    if exact:
        return threshold, cut
    cut += cut <= last and levels[cut] - threshold < threshold - levels[cut - 1]
    return levels[cut - 1], cut


@inner
def _gap_levels(values: np.ndarray, levels: np.ndarray, most: int, keep_values: bool) -> tuple[int, bool]:
    """Fill `levels` from sorted `values`. Returns their number, and whether they are the values themselves."""
    count = 0
    for value in values:
        if abs(value) <= _LARGEST and (count == 0 or value > values[count - 1]):
            values[count] = value
            count += 1
    if count == 0:
        levels[0] = 0.0
        return 1, False
    low, high = values[0], values[count - 1]
    exact, made = keep_values and count <= most, 1
    if exact:
        for index in range(count):
            levels[made + index] = values[index]
        made += count
    elif count <= most:
        for index in range(1, count):
            levels[made] = short_decimal(values[index - 1], values[index])
            made += 1
    else:
        # Quantiles alone would straddle an empty gap, and blur the tails where extremes live.
        half = most // 2
        apart = count / half
        for index in range(half):
            first, last = int(index * apart), min(count - 1, int((index + 1) * apart))
            levels[made] = short_decimal(values[first], values[last])
            near, far = index / half, (index + 1) / half
            levels[made + 1] = short_decimal(low * (1 - near) + high * near, low * (1 - far) + high * far)
            made += 2
    # One level beyond each end lets a decision ask whether there is any value at all.
    margin = (high / 4 - low / 4) if high > low else max(1.0, abs(high))
    levels[0] = short_decimal(max(low - margin, -_LARGEST), low)
    levels[made] = short_decimal(high, min(high + margin, _LARGEST))
    return made + 1, exact


@bare_kernel
def _fill_levels(
    samples: np.ndarray, levels: np.ndarray, most: int, keep_values: bool, found: np.ndarray
) -> None:
    for row in range(len(samples)):
        found[row, 0], found[row, 1] = _gap_levels(samples[row], levels[row], most, keep_values)


def choose_levels(samples: np.ndarray, most: int, complete: bool = False) -> list[tuple[np.ndarray, bool]]:
    """For each row at most `most + 2` levels, and whether they are the values themselves, as `complete` allows."""
    ordered = np.array(samples, order="C")
    ordered.sort()
    levels = np.full((len(ordered), min(ordered.shape[1], most) + 2), np.inf)
    found = np.empty((len(ordered), 2), np.int64)
    _fill_levels(ordered, levels, most, complete, found)
    levels = levels[:, : found[:, 0].max()]
    if ordered.shape[1] > most:  # only quantiles and even steps come out of order
        levels.sort()
    return [
        (own[:count].copy(), bool(exact)) for own, (count, exact) in zip(levels, found.tolist(), strict=True)
    ]


@inlined
def _bucket(value: float, origin: float, scale: float, last: int) -> int:
    place = (value - origin) * scale
    return int(min(place, last)) if place > 0 else 0


@kernel
def _fill_guesses(coding: Coding) -> None:
    for column in range(len(coding.buckets)):
        first, stop = coding.starts[column], coding.starts[column + 1]
        levels = coding.levels[first : stop - 1]
        guesses = coding.guesses[coding.guess_starts[column] : coding.guess_starts[column + 1]]
        origin = levels[len(levels) // 32]
        span = levels[-1 - len(levels) // 32] - origin
        scale = len(guesses) / span if 1e-300 < span < np.inf else 1.0
        coding.buckets[column, 0], coding.buckets[column, 1] = origin, scale
        for level in levels:
            guesses[_bucket(level, origin, scale, len(guesses) - 2) + 1] += 1
        for bucket in range(1, len(guesses)):
            guesses[bucket] += guesses[bucket - 1]


@kernel
def encode(
    coding: Coding,
    columns: np.ndarray,
    values: np.ndarray,
    codes: np.ndarray,
    starts: np.ndarray,
    strides: tuple[int, int],
) -> None:
    """Code `values[row, k, i]` by the levels of `columns[k]`.

    Its code goes to `codes[starts[k] + row * strides[0] + i * strides[1]]`.
    """
    buckets = np.empty(values.shape[2], np.uint32)
    for k, column in enumerate(columns):
        first, stop = coding.starts[column], coding.starts[column + 1]
        levels = coding.levels[first:stop]
        guesses = coding.guesses[coding.guess_starts[column] : coding.guess_starts[column + 1]]
        origin, scale = coding.buckets[column, 0], coding.buckets[column, 1]
        for row in range(len(values)):
            for i in range(len(buckets)):
                buckets[i] = _bucket(values[row, k, i], origin, scale, len(guesses) - 2)
            start = starts[k] + row * strides[0]
            for i in range(len(buckets)):
                value, below = values[row, k, i], uint64(guesses[buckets[i]])
                below += uint64(levels[below] < value)
                if levels[below] < value:
                    below = _finish_search(levels, value, below, uint64(guesses[buckets[i] + 1]))
                codes[uint64(start + i * strides[1])] = (below + uint64(1)) * uint64(value == value)


@inlined
def _finish_search(levels: np.ndarray, value: float, low: np.uint64, high: np.uint64) -> np.uint64:
    while low < high:
        middle = (low + high) >> uint64(1)
        low, high = (middle + uint64(1), high) if levels[middle] < value else (low, middle)
    return low
