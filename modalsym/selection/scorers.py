"""The scores of the protocol. Each takes a table and gives a number for each column, higher for better.

A table is `(instances, columns)` float64, with no NaN. `y` holds integer codes of classes, or is a
float64 numeric target (see `base.Target`). With classes, a correlation is that of the class that
correlates best, taken against the rest.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse, special, stats
from sklearn.neighbors import kneighbors_graph

from modalsym.errors import DataError
from modalsym.runtime.jit import kernel
from modalsym.runtime.threads import chunks
from modalsym.selection.base import is_numeric
from modalsym.selection.mutual_information import mutual_info

Scorer = Callable[[np.ndarray, Any], np.ndarray]

_BINS = 10
_NEIGHBOURS = 5


def variance(table: np.ndarray, y: None = None) -> np.ndarray:
    return table.var(axis=0)


def mean_absolute_difference(table: np.ndarray, y: None = None) -> np.ndarray:
    """The mean distance from the column's mean."""
    return np.abs(table - table.mean(axis=0)).mean(axis=0)


def dispersion_ratio(table: np.ndarray, y: None = None) -> np.ndarray:
    """The arithmetic over the geometric mean. A column that is not all positive is shifted to start at 1."""
    low = table.min(axis=0)
    positive = np.where(low > 0, table, table - low + 1)
    return positive.mean(axis=0) / stats.gmean(positive, axis=0)


def entropy(table: np.ndarray, y: None = None) -> np.ndarray:
    """In bits, of a histogram of ten equal bins."""
    bins = np.minimum(_ratio(table - table.min(axis=0), np.ptp(table, axis=0)) * _BINS, _BINS - 1).astype(int)
    counts = np.bincount((bins + _BINS * np.arange(table.shape[1])).ravel(), minlength=_BINS * table.shape[1])
    return special.entr(counts.reshape(-1, _BINS) / len(table)).sum(axis=1) / np.log(2)


def laplacian(table: np.ndarray, y: None = None) -> np.ndarray:
    """One minus the Laplacian score of He, Cai and Niyogi: high where near instances have near values."""
    return _smoothness(table, [np.arange(len(table))], table)


def supervised_laplacian(table: np.ndarray, y: np.ndarray) -> np.ndarray:
    """As `laplacian`, with neighbours sought within each class, or by nearness of a numeric target."""
    if is_numeric(y):
        return _smoothness(table, [np.arange(len(y))], y[:, None])
    return _smoothness(table, [np.flatnonzero(y == label) for label in np.unique(y)], table)


def _smoothness(table: np.ndarray, groups: list[np.ndarray], places: np.ndarray) -> np.ndarray:
    """1 - f'Lf / f'Df on the graph that joins each instance to those of its group with the nearest places."""
    groups = [rows for rows in groups if len(rows) > 1]
    if not groups:
        return np.zeros(table.shape[1])
    graphs = [
        kneighbors_graph(places[rows] - places[rows[0]], min(_NEIGHBOURS, len(rows) - 1), mode="distance")
        for rows in groups
    ]
    squares = np.concatenate([graph.data for graph in graphs]) ** 2
    for graph in graphs:
        graph.data = np.exp(-(graph.data**2) / (squares.mean() or 1))
    weights = sparse.csr_array(sparse.block_diag(graphs))
    weights = weights.maximum(weights.T)
    degrees, rows, scores = weights.sum(axis=1), np.concatenate(groups), []
    for slab in chunks(table.shape[1], 256):
        centred = table[rows, slab] - degrees @ table[rows, slab] / degrees.sum()
        scores.append(_ratio((centred * (weights @ centred)).sum(axis=0), degrees @ centred**2))
    return np.concatenate(scores)


def fisher(table: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The variance between the classes over that within them."""
    if is_numeric(y):
        raise DataError(
            "The Fisher score needs classes, and y is numeric. Use 'mutual_info' or a correlation, or "
            "give target='classes'."
        )
    centred, counts = table - table.mean(axis=0), np.bincount(y)
    means = _ratio(_class_sums(centred, y), counts[:, None])
    between, within = counts @ means**2, ((centred - means[y]) ** 2).sum(axis=0)
    return np.where((within == 0) & (between > 0), np.inf, _ratio(between, within))


def pearson(table: np.ndarray, y: np.ndarray) -> np.ndarray:
    centred = table - table.mean(axis=0)
    if is_numeric(y):
        products, squares = ((y - y.mean()) @ centred)[None], np.array([len(y) * y.var()])
    else:
        products, squares = _class_sums(centred, y), np.bincount(y) * (1 - np.bincount(y) / len(y))
    return _ratio(np.abs(products), np.sqrt(np.outer(squares, (centred**2).sum(axis=0)))).max(axis=0)


def spearman(table: np.ndarray, y: np.ndarray) -> np.ndarray:
    return pearson(rank_balances(table)[0], rank_balances(y[:, None])[0][:, 0] if is_numeric(y) else y)


def kendall(table: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Tau-b."""
    if is_numeric(y):
        return np.nan_to_num(np.abs([stats.kendalltau(column, y).statistic for column in table.T]))
    (balances, unequal_pairs), counts = rank_balances(table), np.bincount(y)
    most = np.sqrt(np.outer(counts * (len(y) - counts), unequal_pairs))
    return _ratio(np.abs(_class_sums(balances, y)), most).max(axis=0)


def rank_balances(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each value, those below it less those above it in its column; and each column's unequal pairs.

    A balance is twice the value's mean rank, less a constant.
    """
    columns = np.array(table.T, float, order="C")
    return columns.T, _balance(columns, np.argsort(columns, axis=1))


@kernel
def _balance(columns: np.ndarray, orders: np.ndarray) -> np.ndarray:
    count, unequal_pairs = columns.shape[1], np.zeros(len(columns))
    for index in range(len(columns)):
        column, order, first = columns[index], orders[index], 0
        for stop in range(1, count + 1):
            if stop == count or column[order[stop]] != column[order[first]]:
                for place in range(first, stop):
                    column[order[place]] = first + stop - count
                unequal_pairs[index] += (stop - first) * first
                first = stop
    return unequal_pairs


def _class_sums(table: np.ndarray, y: np.ndarray) -> np.ndarray:
    return sparse.csr_array((np.ones(len(y)), (y, np.arange(len(y))))) @ table


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """0 where there is nothing to divide by."""
    return above / np.where(below > 0, below, np.inf)


UNSUPERVISED: dict[str, Scorer] = {
    "variance": variance,
    "mean_absolute_difference": mean_absolute_difference,
    "dispersion_ratio": dispersion_ratio,
    "entropy": entropy,
    "laplacian": laplacian,
}
SUPERVISED: dict[str, Scorer] = {
    "mutual_info": mutual_info,
    "fisher": fisher,
    "pearson": pearson,
    "spearman": spearman,
    "kendall": kendall,
    "supervised_laplacian": supervised_laplacian,
}
#: Those that score each column by itself, and so can be given a few columns at a time.
COLUMNWISE = frozenset({*UNSUPERVISED.values(), *SUPERVISED.values()} - {laplacian, supervised_laplacian})
