"""ReliefF (Kononenko): a column is good if it tells an instance from its neighbours of other classes."""

from typing import Any

import numpy as np

from modalsym.runtime.jit import inner, kernel
from modalsym.runtime.threads import chunks, in_threads
from modalsym.selection.base import is_numeric
from modalsym.selection.neighbour_votes import keep_near
from modalsym.selection.parameters import whole
from modalsym.selection.subsets import Search, best_first

#: Instances are compared with so many others at a time, whose running distances stay in the fastest cache.
_TILE = 128
_QUERIES = 64


class ReliefF(Search):
    """Keep the columns of the highest ReliefF score, which also sees columns that matter only together.

    Each of at most `n_samples` instances is compared with its `n_neighbors` nearest in every class.
    `scores_` holds the scores, from -1 to 1.

    >>> table = np.random.default_rng(0).uniform(-1, 1, (300, 8))
    >>> ReliefF(2).fit(table, table[:, 1] * table[:, 6] > 0).get_support(indices=True)
    array([1, 6])
    """

    _parameter_constraints = {
        **Search._parameter_constraints,
        "n_neighbors": [whole(1)],
        "n_samples": [whole(1)],
    }

    def __init__(
        self,
        n_features_to_select: float | None = 10,
        *,
        n_neighbors: int = 10,
        n_samples: int = 5000,
        features: Any = None,
        windows: Any = None,
        target: str = "auto",
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.n_neighbors, self.n_samples = n_neighbors, n_samples
        self.features, self.windows, self.target = features, windows, target

    def _search(self, table: np.ndarray, y: np.ndarray, most: int) -> np.ndarray:
        self.scores_ = relieff(table, y, self.n_neighbors, self.n_samples)
        return best_first(np.where(table.any(axis=0), self.scores_, -np.inf))[:most]


def relieff(table: np.ndarray, y: np.ndarray, n_neighbors: int = 10, n_samples: int = 5000) -> np.ndarray:
    """Each column's mean difference to the nearest instances of other classes, less that to the own class.

    Differences are shares of the column's range, and a distance is their sum. Other classes count by their
    size. The neighbours of at most `n_samples` instances are sought. A numeric target gets RReliefF.
    """
    low = table.min(axis=0) / 2  # halves, whose difference cannot overflow
    spans = table.max(axis=0) / 2 - low
    order = np.argsort(y, kind="stable")
    points = np.ascontiguousarray((table[order] / 2 - low) / np.where(spans > 0, spans, 1))
    y, count = y[order], len(y)
    tiles = np.zeros((-(-count // _TILE), -(-table.shape[1] // 4) * 4, _TILE))
    for tile, rows in zip(tiles, chunks(count, _TILE), strict=True):
        tile[: table.shape[1], : rows.stop - rows.start] = points[rows].T
    sample = np.sort(np.random.default_rng(0).permutation(count)[:n_samples])
    sizes = np.array([count]) if is_numeric(y) else np.unique(y, return_counts=True)[1]
    stops = np.cumsum(sizes)

    def neighbours(part: slice) -> np.ndarray:
        rows = sample[part]
        distances = np.zeros((len(rows), len(tiles), _TILE))
        _distances(np.ascontiguousarray(tiles[rows // _TILE, :, rows % _TILE]), tiles, distances)
        return _nearest(distances.reshape(len(rows), -1), rows, stops, min(n_neighbors, sizes.max()))

    parts = chunks(len(sample), _QUERIES)
    nearest = np.concatenate(in_threads(neighbours, parts))
    found = nearest >= 0
    if is_numeric(y):
        unlike = found * np.abs(y[nearest] - y[sample, None, None]) / (np.ptp(y) or 1)
        alike = found - unlike
        weights = unlike / (unlike.sum() or 1) - alike / (alike.sum() or 1)
    else:
        own = np.searchsorted(stops, sample, side="right")[:, None]
        shares = np.where(own == np.arange(len(sizes)), -1, sizes / np.maximum(count - sizes[own], 1))
        weights = found * (shares / np.maximum(found.sum(axis=2), 1) / len(sample))[:, :, None]
    nearest, weights = nearest.reshape(len(sample), -1), weights.reshape(len(sample), -1)
    sums = in_threads(lambda part: _differences(points, sample[part], nearest[part], weights[part]), parts)
    return np.sum(sums, axis=0)


@kernel
def _distances(queries: np.ndarray, tiles: np.ndarray, distances: np.ndarray) -> None:
    for tile in range(len(tiles)):
        # Each slab of a tile serves all the queries before the next is read.
        for first in range(0, tiles.shape[1], 32):
            for query in range(len(queries)):
                _add_slab(queries[query, first : first + 32], tiles[tile, first:], distances[query, tile])


@inner
def _add_slab(query: np.ndarray, slab: np.ndarray, sums: np.ndarray) -> None:
    """The vector lanes are instances, so no sum is reordered, and every processor gets the same one."""
    for k in range(0, len(query), 4):
        a, b, c, d = query[k], query[k + 1], query[k + 2], query[k + 3]
        first, second, third, fourth = slab[k], slab[k + 1], slab[k + 2], slab[k + 3]
        for i in range(len(sums)):
            sums[i] += (abs(first[i] - a) + abs(second[i] - b)) + (abs(third[i] - c) + abs(fourth[i] - d))


@kernel
def _nearest(distances: np.ndarray, rows: np.ndarray, stops: np.ndarray, count: int) -> np.ndarray:
    """`(rows, classes, count)`: the nearest others in each class, and -1 where it has too few."""
    nearest = np.full((len(rows), len(stops), count), -1)
    best = np.empty(count)
    for query in range(len(rows)):
        for label in range(len(stops)):
            first = stops[label - 1] if label else 0
            size, found = stops[label] - first, nearest[query, label]
            best[:] = np.inf
            # Each query starts at another place, or ties would go to the same few instances every time.
            other = first + rows[query] % size
            for _ in range(size):
                distance = distances[query, other]
                if distance < best[-1] and other != rows[query]:
                    keep_near(best, found, distance, other)
                other = other + 1 if other + 1 < stops[label] else first
    return nearest


@kernel
def _differences(
    points: np.ndarray, rows: np.ndarray, nearest: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    sums = np.zeros(points.shape[1])
    for query in range(len(rows)):
        for k in range(nearest.shape[1]):
            own, other, weight = points[rows[query]], points[nearest[query, k]], weights[query, k]
            for column in range(len(sums)):
                sums[column] += weight * abs(own[column] - other[column])
    return sums
