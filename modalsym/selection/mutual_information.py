"""Mutual information from nearest neighbours: Ross (2014) for classes, Kraskov et al. (2004) for numbers.

These are the estimators of scikit-learn's `mutual_info_classif` and `mutual_info_regression`, in nats.
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import digamma

from modalsym.runtime.jit import kernel
from modalsym.selection.base import is_numeric

NEIGHBOURS = 3


def mutual_info(table: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The mutual information of each column with the classes, or with a numeric target.

    >>> table = np.array([[1, 2, 3, 4, 11, 12, 13, 14], [1, 3, 5, 7, 2, 4, 6, 8]], float).T
    >>> mutual_info(table, np.repeat([0, 1], 4)).round(2)
    array([0.76, 0.  ])
    """
    if not is_numeric(y):
        repeated = np.bincount(y)[y] > 1  # the only instance of a class has no neighbour in it
        table, y = (table, y) if repeated.all() else (table[repeated], y[repeated])
    if len(y) < 2:
        return np.zeros(table.shape[1])
    scores = (_with_numbers if is_numeric(y) else _with_classes)(_untied(table, seed=0), y)
    return np.where(np.ptp(table, axis=0) > 0, np.maximum(scores, 0), 0.0)


def _untied(table: np.ndarray, seed: int) -> np.ndarray:
    """`(columns, rows)`, with ties broken by a tiny noise that is the same for every column and call."""
    columns = np.array(table.T, float, order="C")
    ordered = np.sort(columns, axis=1)
    tied = np.flatnonzero((ordered[:, 1:] == ordered[:, :-1]).any(axis=1))
    # Quartiles, unlike a mean and a deviation, are not carried away by a fill value.
    low, lower, middle, upper, high = ordered[tied[:, None], np.arange(5) * (len(table) - 1) // 4].T
    spread = np.where(upper > lower, upper - lower, np.where(high > low, high - low, 1.0))
    noise = 1e-9 * np.random.default_rng(seed).standard_normal(len(table))
    columns[tied] = (columns[tied] - middle[:, None]) / spread[:, None] + noise
    return columns


def _with_classes(columns: np.ndarray, y: np.ndarray) -> np.ndarray:
    counts, digammas = np.bincount(y), digamma(np.arange(len(y) + 1))
    starts = np.concatenate([[0], np.cumsum(counts)])
    sums = _sum_over_points(columns, np.argsort(columns, axis=1), y.astype(np.int64), starts, digammas)
    own = digammas[np.minimum(NEIGHBOURS, counts[y] - 1)] - digammas[counts[y]]
    return digammas[-1] + own.mean() - sums / len(y)


@kernel
def _sum_over_points(
    columns: np.ndarray, orders: np.ndarray, y: np.ndarray, starts: np.ndarray, digammas: np.ndarray
) -> np.ndarray:
    """For each column, Σ ψ(how many points are closer to a point than its k-th neighbour in its class)."""
    sums = np.zeros(len(columns))
    ordered, members, radii = np.empty(len(y)), np.empty(len(y)), np.empty(len(y))
    for column in range(len(columns)):
        ends = starts.copy()
        for place, row in enumerate(orders[column]):
            ordered[place] = members[ends[y[row]]] = columns[column, row]
            ends[y[row]] += 1
        radii.fill(np.inf)
        for label in range(len(starts) - 1):
            own, own_radii = members[starts[label] : starts[label + 1]], radii[starts[label] :]
            neighbours = min(NEIGHBOURS, len(own) - 1)
            # A point and its k nearest are k + 1 in a row, in which it can have any place.
            for place in range(neighbours + 1):
                values, lasts, nearest = own[place:], own[neighbours:], own_radii[place:]
                for i in range(len(lasts)):
                    nearest[i] = min(nearest[i], max(values[i] - own[i], lasts[i] - values[i]))
        total = 0.0
        for count in _count_closer(members, ordered, radii):
            total += digammas[count]
        sums[column] = total
    return sums


@kernel
def _count_closer(values: np.ndarray, ordered: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """How many of `ordered` are less than its radius from each value, or equal to it.

    All the binary searches take each step together, so that none waits for its own last read.
    """
    radii = np.maximum(radii, 1e-300)
    lows, highs = np.zeros(len(values), np.uint32), np.zeros(len(values), np.uint32)
    size = len(ordered)
    while size > 1:
        half = np.uint32(size // 2)
        for i in range(len(values)):
            low, high, value, radius = lows[i], highs[i], values[i], radii[i]
            lows[i] = low + half * np.uint32(value - ordered[low + half] >= radius)
            highs[i] = high + half * np.uint32(ordered[high + half] - value < radius)
        size -= size // 2
    for i in range(len(values)):
        highs[i] += 1 - lows[i] - (values[i] - ordered[lows[i]] >= radii[i])
    return highs


def _with_unit_spread(values: np.ndarray) -> np.ndarray:
    # A power of two rounds nothing, and keeps the squares of tiny values from vanishing.
    values = np.ldexp(values, -np.frexp(np.abs(values).max())[1])
    return values / values.std()


def _with_numbers(columns: np.ndarray, y: np.ndarray) -> np.ndarray:
    neighbours, target = min(NEIGHBOURS, len(y) - 1), _with_unit_spread(_untied(y[:, None], seed=1)[0])
    digammas = digamma(np.arange(len(y) + 1))
    scores = np.full(len(columns), digammas[-1] + digammas[neighbours])
    for index, column in enumerate(map(_with_unit_spread, columns)):
        points = np.column_stack([column, target])
        radii = KDTree(points).query(points, [neighbours + 1], p=np.inf)[0].ravel()
        for values in (column, target):
            scores[index] -= digammas[_count_closer(values, np.sort(values), radii)].mean()
    return scores
