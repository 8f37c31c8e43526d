"""The catch22 features that rest on counting: histograms, symbols, stretches and outliers.

Each takes a series with mean 0, variance 1 and no NaN. Where rounding would decide between two answers
it gives NaN, and `catch22.py` asks the library.
"""

import math

import numpy as np

from modalsym.features.catch22_sums import CLOSE, thin, total
from modalsym.runtime.jit import inlined, inner, kernel

#: The edges of a histogram are moved by this share of a bin, so that rounded data does not lie on them.
_NUDGE = 1e-6


@inner
def _ends(values: np.ndarray) -> tuple[float, float]:
    low = high = values[0]
    for value in values:
        low, high = min(low, value), max(high, value)
    return low, high


@inlined
def _bin(value: float, low: float, width: float, bins: int) -> int:
    return min(int((value - low) / width + _NUDGE), bins - 1)


@inlined
def _bin_centre(index: int, low: float, width: float, bins: int) -> float:
    return low + width * (index + 0.5 - _NUDGE * (index < bins - 1))


@inner
def _histogram(values: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """Fill the counts of equal bins. Gives the lowest value and the width of a bin."""
    low, high = _ends(values)
    width = (high - low) / len(counts)
    counts[:] = 0
    for value in values:
        counts[_bin(value, low, width, len(counts))] += 1
    return low, width


@inner
def mode(z: np.ndarray, bins: int, work: np.ndarray) -> float:
    """The centre of the fullest bin, or the mean of several."""
    counts = work[:bins]
    low, width = _histogram(z, counts)
    most, centres, fullest = _ends(counts)[1], 0.0, 0
    for index in range(bins):
        if counts[index] == most:
            centres, fullest = centres + _bin_centre(index, low, width, bins), fullest + 1
    return centres / fullest


@inner
def _ranked(values: np.ndarray, rank: int) -> float:
    """Hoare's selection. It leaves no smaller value after the one that it gives."""
    first, last = 0, len(values) - 1
    while first < last:
        pivot, left, right = values[rank], first, last
        while left <= right:
            while values[left] < pivot:
                left += 1
            while values[right] > pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        first, last = left if right < rank else first, right if rank < left else last
    return values[rank]


@inner
def _quantile(values: np.ndarray, share: float) -> float:
    """Hazen's, of an inner share. The values are reordered."""
    place = share * len(values) - 0.5
    below = _ranked(values, int(place))
    return below + (place - int(place)) * (_ends(values[int(place) + 1 :])[0] - below)


@inner
def _transitions(values: np.ndarray, shares: np.ndarray, work: np.ndarray) -> float:
    """Fill the nine shares of the moves between the thirds of the values. Gives the nearest call."""
    for index in range(len(values)):
        work[index] = values[index]
    lower, upper = _quantile(work[: len(values)], 1 / 3), _quantile(work[: len(values)], 2 / 3)
    before, nearest = 0, np.inf
    shares[:] = 0
    for index, value in enumerate(values):
        here = int(value > lower) + int(value > upper)
        shares[3 * before + here] += (index > 0) / (len(values) - 1)
        before, nearest = here, min(nearest, abs(value - lower), abs(value - upper))
    return nearest


@inner
def _entropy(shares: np.ndarray) -> tuple[float, int]:
    """With the number of shares that are not 0, on which its bias depends."""
    entropy, filled = 0.0, 0
    for share in shares:
        if share > 0:
            entropy, filled = entropy - share * math.log(share), filled + 1
    return entropy, filled


@inner
def entropy_pairs(z: np.ndarray, work: np.ndarray) -> float:
    _transitions(z, work[1, :9], work[0])
    entropy, filled = _entropy(work[1, :9])
    return entropy + max(0, filled - 5) / (2 * (len(z) - 1))


@inner
def transition_variance(z: np.ndarray, first_zero: int, work: np.ndarray) -> float:
    """The summed variances of the columns of the transitions, on a series thinned to 50 points or more."""
    shares, stride, result = work[1, :9], min(first_zero, len(z) // 50), 0.0
    if stride < 2:
        _transitions(z, shares, work[0])
    else:
        thinned = work[2, : (len(z) + stride - 1) // stride]
        thin(z, stride, thinned, work[3])
        if _transitions(thinned, shares, work[0]) < CLOSE:
            return np.nan
    for column in range(3):
        mean = (shares[column] + shares[column + 3] + shares[column + 6]) / 3
        for row in range(3):
            result += (shares[3 * row + column] - mean) ** 2 / 2
    return result


@inner
def ami2(z: np.ndarray, work: np.ndarray) -> float:
    """The mutual information of points that are two apart, in five equal bins."""
    (low, high), shares, margins, count = _ends(z), work[:25], work[25:35], len(z) - 2
    width = (high - low) / 5
    work[:35] = 0
    for index in range(count):
        shares[5 * _bin(z[index], low, width, 5) + _bin(z[index + 2], low, width, 5)] += 1 / count
    for cell, share in enumerate(shares):
        margins[cell // 5] += share
        margins[5 + cell % 5] += share
    (joint, cells), (apart, lines) = _entropy(shares), _entropy(margins)
    return apart - joint - (cells - lines + 1) / (2 * count)


@inner
def embedding_dist(z: np.ndarray, first_zero: int, work: np.ndarray) -> float:
    """How far from exponential the steps of the series are, when it is plotted against its own past."""
    lag = min(first_zero, len(z) // 10)
    steps = work[0, : len(z) - lag - 1]
    for index in range(len(steps)):
        steps[index] = math.sqrt((z[index + 1] - z[index]) ** 2 + (z[index + lag + 1] - z[index + lag]) ** 2)
    count, mean, (low, high) = len(steps), total(steps) / len(steps), _ends(steps)
    spread = _quantile(steps, 0.75) - _quantile(steps, 0.25)
    # The more bins of the Freedman-Diaconis rule and of that of Sturges, up to one for each step.
    wanted = max((high - low) * count ** (1 / 3) / (2 * spread), math.log2(count) + 1 - 2 * CLOSE)
    wanted = min(wanted, count - 0.5)
    if spread < 1e-6 or abs(wanted - np.rint(wanted)) < CLOSE:
        return np.nan
    counts, result = work[1, : math.ceil(wanted)], 0.0
    (low, width), bins = _histogram(steps, counts), len(counts)
    for index in range(bins):
        density = counts[index] / (count * width * (1 + 2 * _NUDGE * (index == bins - 1)))
        result += abs(density - math.exp(-_bin_centre(index, low, width, bins) / mean) / mean)
    return result / bins


@inner
def longest_stretch(values: np.ndarray, sign: int, level: float) -> int:
    """The most consecutive points at which `sign * value` is above the level."""
    longest = run = 0
    for value in values:
        run = (run + 1) * (sign * value > level)
        longest = max(longest, run)
    return longest


@inner
def stretch_high(z: np.ndarray) -> float:
    longest = longest_stretch(z, 1, CLOSE)
    return longest if longest == longest_stretch(z, 1, -CLOSE) else np.nan


@inner
def high_fluctuation(changes: np.ndarray) -> float:
    """The share of the changes that pass 0.04."""
    surely = perhaps = 0
    for change in changes:
        surely += abs(change) > 0.04 + CLOSE
        perhaps += abs(change) > 0.04 - CLOSE
    return surely / len(changes) if surely == perhaps else np.nan


@kernel
def outlier_timing(z: np.ndarray, sign: int) -> float:
    """Where the points beyond a threshold lie, from -1 for the start to 1 for the end.

    It is the median, over the thresholds 0, 0.01, ... that leave 2% of the points, of their median place.
    As the threshold rises, points leave a linked list, and a pointer follows its middle.
    """
    count, (low, high) = len(z), _ends(z)
    # The places count from 1. Those that leave after one threshold are chained through `fellow`.
    leaving = np.zeros(int(100 * max(sign * low, sign * high)) + 2, np.int64)
    links = np.zeros(5 * count + 8, np.int64)
    fellow, before, after = links[: count + 1], links[count + 1 : 2 * count + 2], links[2 * count + 2 :]
    medians = after[count + 1 :]  # how many thresholds have each place as twice their median
    left = last = 0
    for place in range(1, count + 1):
        level = 100 * sign * z[place - 1]
        if level > -0.5 and abs(level - np.rint(level)) < 100 * CLOSE:
            return np.nan
        if level > 0:
            fellow[place], leaving[int(level)] = leaving[int(level)], place
            before[place], after[last], last, left = last, place, place, left + 1
    middle, rank, thresholds, everything = after[0], 0, 0, left
    while 50 * (left - 1) > everything:
        while rank < (left - 1) // 2:
            middle, rank = after[middle], rank + 1
        while rank > (left - 1) // 2:
            middle, rank = before[middle], rank - 1
        medians[middle + (middle if left % 2 else after[middle])] += 1
        place, thresholds = leaving[thresholds], thresholds + 1
        while place:
            if place < middle or (place == middle and not after[place]):
                rank -= 1
            if place == middle:
                middle = after[place] if after[place] else before[place]
            after[before[place]], before[after[place]] = after[place], before[place]
            place, left = fellow[place], left - 1
    passed = lower = upper = 0
    for doubled in range(len(medians)):
        lower, upper = (
            doubled if 2 * passed < thresholds else lower,
            doubled if 2 * passed <= thresholds else upper,
        )
        passed += medians[doubled]
    return (lower + upper) / (2 * count) - 1 if thresholds else np.nan
