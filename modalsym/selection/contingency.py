"""Columns cut into bins, and the counts and entropies of the bins."""

import numpy as np
from scipy.special import xlogy

from modalsym.runtime.jit import kernel
from modalsym.runtime.threads import chunks, in_threads
from modalsym.selection.base import is_numeric

MOST_BINS = 10


def discretise(table: np.ndarray, bins: int | None = None) -> np.ndarray:
    """`(columns, instances)` uint8 codes of bins of equal frequency, which never part equal values.

    By default there are as many as the cube root of the instances, from 2 to 10. A column with few
    distinct values keeps them all apart.
    """
    count = len(table)
    bins = bins or int(np.clip(round(count ** (1 / 3)), 2, MOST_BINS))
    codes = np.empty(table.shape[::-1], np.uint8)

    def code(part: slice) -> None:
        columns = np.ascontiguousarray(table[:, part].T, float)
        _code(columns, np.argsort(columns), bins, max(bins, min(MOST_BINS, count // 4)), codes[part])

    in_threads(code, chunks(len(codes), (1 << 18) // count))
    return codes


@kernel
def _code(columns: np.ndarray, orders: np.ndarray, bins: int, few: int, codes: np.ndarray) -> None:
    count = columns.shape[1]
    starts = np.zeros(count + 1, np.int64)
    for column in range(len(columns)):
        values, order, runs = columns[column], orders[column], 1
        for place in range(1, count):
            starts[runs] = place
            runs += values[order[place]] != values[order[place - 1]]
        starts[runs] = count
        for run in range(runs):
            code = run if runs <= few else int((starts[run] + starts[run + 1]) * bins / (2 * count))
            for place in range(starts[run], starts[run + 1]):
                codes[column, order[place]] = code


def counts_with(codes: np.ndarray, other: np.ndarray) -> np.ndarray:
    """`(columns, bins, values)`: how often each code of each column goes with each value of `other`."""
    counts = np.zeros((len(codes), int(codes.max(initial=0)) + 1, int(other.max()) + 1), np.int64)
    other = other.astype(np.uint32)
    in_threads(lambda part: _count(codes[part], other, counts[part]), _parts(codes))
    return counts


def sums_by_bin(codes: np.ndarray, weights: np.ndarray, bins: int) -> np.ndarray:
    """`(columns, bins, k)`: the sums of `(instances, k)` weights in each bin of each column."""
    sums, weights = np.zeros((len(codes), bins, weights.shape[1])), np.ascontiguousarray(weights, float)
    in_threads(lambda part: _add(codes[part], weights, sums[part]), _parts(codes))
    return sums


def _parts(codes: np.ndarray) -> list[slice]:
    return chunks(len(codes), (1 << 20) // codes.shape[1])


@kernel
def _count(codes: np.ndarray, other: np.ndarray, counts: np.ndarray) -> None:
    for column in range(len(codes)):
        for row in range(len(other)):
            counts[column, codes[column, row], other[row]] += 1


@kernel
def _add(codes: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for column in range(len(codes)):
        for row in range(len(weights)):
            code = codes[column, row]
            for k in range(weights.shape[1]):
                sums[column, code, k] += weights[row, k]


def _entropy(counts: np.ndarray) -> np.ndarray:
    shares = counts / counts.sum(axis=1, keepdims=True)
    return -xlogy(shares, shares).sum(axis=1)


def bin_entropies(codes: np.ndarray) -> np.ndarray:
    return _entropy(counts_with(codes, np.zeros(codes.shape[1], int))[..., 0])


def information(codes: np.ndarray, other: np.ndarray, symmetric: bool = False) -> np.ndarray:
    """The mutual information of each column with `other`, in nats, or their symmetric uncertainty."""
    counts = counts_with(codes, other)
    apart = _entropy(counts.sum(axis=2)) + _entropy(counts.sum(axis=1))
    shared = np.maximum(apart - _entropy(counts.reshape(len(codes), counts.shape[1] * counts.shape[2])), 0)
    # Rounding makes a tie of what is equal but for the order of its sums.
    return (2 * shared / np.where(apart > 0, apart, 1) if symmetric else shared).round(12)


def target_codes(y: np.ndarray) -> np.ndarray:
    """Codes of classes as they are, and a numeric target cut into bins as a column is."""
    return discretise(y[:, None])[0].astype(np.int64) if is_numeric(y) else y
