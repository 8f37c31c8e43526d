"""Searches that leave out a column which says only what the chosen ones say."""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np

from modalsym.runtime.jit import kernel
from modalsym.selection.contingency import MOST_BINS, bin_entropies, discretise, information, target_codes
from modalsym.selection.parameters import number
from modalsym.selection.subsets import Search, best_first

#: The search for the very smallest subset may cost as much as reading so many codes: about a second.
_EXHAUSTIVE_WORK = 2e8


class FCBF(Search):
    """The fast correlation-based filter (Yu and Liu), which finds the number of columns by itself.

    Columns are taken by falling symmetric uncertainty with the target, down to `threshold`. Each removes
    those that it predicts at least as well as they predict the target. `scores_` holds the uncertainties.

    >>> y = np.arange(40) % 4
    >>> FCBF().fit(np.c_[y // 2, y // 2, y % 2], y).get_support()
    array([ True, False,  True])
    """

    _parameter_constraints = {
        **Search._parameter_constraints,
        "threshold": [number(0, 1)],
    }

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        threshold: float = 0.0,
        features: Any = None,
        windows: Any = None,
        target: str = "auto",
    ) -> None:
        self.n_features_to_select, self.threshold = n_features_to_select, threshold
        self.features, self.windows, self.target = features, windows, target

    def _search(self, table: np.ndarray, y: np.ndarray, most: int) -> list[int]:
        codes = discretise(table)
        self.scores_ = information(codes, target_codes(y), symmetric=True)
        rest = best_first(self.scores_)[: max(1, (self.scores_ > self.threshold).sum())]
        chosen: list[int] = []
        while len(rest) and len(chosen) < most:
            chosen.append(rest[0])
            rest = rest[1:][
                information(codes[rest[1:]], codes[rest[0]], symmetric=True) < self.scores_[rest[1:]]
            ]
        return chosen


class _Greedy(Search):
    """Takes in turn the column whose information on the target, less its redundancy, is highest."""

    def _weight(self, chosen: int) -> float:
        raise NotImplementedError

    def _search(self, table: np.ndarray, y: np.ndarray, most: int) -> list[int]:
        codes = discretise(table)
        self.scores_ = information(codes, target_codes(y))
        entropies = bin_entropies(codes)
        chosen, redundancy, new = [int(self.scores_.argmax())], np.zeros(len(codes)), entropies > 0
        while len(chosen) < most:
            shared = information(codes, codes[chosen[-1]])
            redundancy += shared
            # The criterion alone would in the end prefer a copy of a good column to a weak one.
            new &= shared < entropies - 1e-9
            if not new.any():
                break
            merits = self.scores_ - self._weight(len(chosen)) * redundancy
            chosen.append(int(np.where(new, merits, -np.inf).argmax()))
        return chosen


class MIFS(_Greedy):
    """Mutual information feature selection (Battiti).

    A column's redundancy is `beta` times the sum of its mutual information with the chosen ones. One that
    a chosen column determines is never taken. `scores_` holds each column's information on the target.

    >>> y = np.arange(40) % 4
    >>> MIFS(2).fit(np.c_[y // 2, y // 2, y % 2], y).get_support()
    array([ True, False,  True])
    """

    _parameter_constraints = {
        **Search._parameter_constraints,
        "beta": [number(0)],
    }

    def __init__(
        self,
        n_features_to_select: float | None = 10,
        *,
        beta: float = 0.5,
        features: Any = None,
        windows: Any = None,
        target: str = "auto",
    ) -> None:
        self.n_features_to_select, self.beta = n_features_to_select, beta
        self.features, self.windows, self.target = features, windows, target

    def _weight(self, chosen: int) -> float:
        return self.beta


class MRMR(_Greedy):
    """Minimum redundancy, maximum relevance (Peng, Long and Ding): `MIFS` with the mean in place of the sum.

    >>> y = np.arange(40) % 4
    >>> MRMR(2).fit(np.c_[y // 2, y // 2, y % 2], y).get_feature_names_out().tolist()
    ['x0', 'x2']
    """

    def __init__(
        self,
        n_features_to_select: float | None = 10,
        *,
        features: Any = None,
        windows: Any = None,
        target: str = "auto",
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.features, self.windows, self.target = features, windows, target

    def _weight(self, chosen: int) -> float:
        return 1 / chosen


class ConsistencySearch(Search):
    """The smallest subset that is as consistent as all the columns, but for a share `tol` of instances.

    An instance is inconsistent if it is outvoted among those whose bins all agree with its own. A greedy
    search gives a subset from which no column can go. Smaller ones are then tried while they are few
    enough: `smallest_` tells whether all were. `inconsistency_` is the share that is reached.

    >>> table = np.random.default_rng(0).integers(2, size=(100, 6))
    >>> search = ConsistencySearch().fit(table, table[:, 1] ^ table[:, 4])
    >>> search.get_support(indices=True), search.smallest_
    (array([1, 4]), True)
    """

    _parameter_constraints = {**Search._parameter_constraints, "tol": [number(0, 1)]}

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        tol: float = 0.0,
        features: Any = None,
        windows: Any = None,
        target: str = "auto",
    ) -> None:
        self.n_features_to_select, self.tol = n_features_to_select, tol
        self.features, self.windows, self.target = features, windows, target

    def _search(self, table: np.ndarray, y: np.ndarray, most: int) -> list[int]:
        codes, labels = discretise(table), target_codes(y)
        self.scores_ = information(codes, labels)
        ranking = best_first(self.scores_)  # so that a tie goes to the more informative column
        codes = codes[ranking]

        def outvoted(subset: Any, added: np.ndarray) -> np.ndarray:
            """The inconsistent instances of the subset, with each of the added columns."""
            rows = np.ascontiguousarray(codes[list(subset)].T)
            patterns = (
                np.unique(rows.view(f"V{len(subset)}"), return_inverse=True)[1] if subset else labels * 0
            )
            order = np.argsort(patterns.ravel(), kind="stable")
            return _outvoted(added, labels, order, np.cumsum(np.bincount(patterns.ravel())))

        nothing = np.zeros_like(codes[:1])
        allowed = outvoted(range(len(codes)), nothing)[0] + self.tol * len(y)
        chosen: list[int] = []
        while not chosen or (len(chosen) < most and outvoted(chosen, nothing)[0] > allowed):
            counts = outvoted(chosen, codes)
            counts[chosen] = len(y)
            chosen.append(int(counts.argmin()))
        for column in reversed(chosen.copy()):
            others = [other for other in chosen if other != column]
            if others and outvoted(others, nothing)[0] <= allowed:
                chosen = others
        self.smallest_, work = True, 0
        for size in range(2, len(chosen)):
            work += len(y) * (math.comb(len(codes), size) + 30 * math.comb(len(codes), size - 1))
            work += 20_000 * math.comb(len(codes), size - 1)
            if work > _EXHAUSTIVE_WORK:
                self.smallest_ = False
                break
            subsets = (
                [*first, first[-1] + 1 + int(last)]
                for first in itertools.combinations(range(len(codes) - 1), size - 1)
                for last in np.flatnonzero(outvoted(first, codes[first[-1] + 1 :]) <= allowed)
            )
            if smaller := next(subsets, None):
                chosen = smaller
                break
        self.inconsistency_ = float(outvoted(chosen, nothing)[0] / len(y))
        self.smallest_ &= bool(self.inconsistency_ * len(y) <= allowed + 1e-6)
        return ranking[chosen].tolist()


@kernel
def _outvoted(codes: np.ndarray, labels: np.ndarray, order: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """For each column, the instances outside the majority of their bin, within groups that end at `stops`."""
    result = np.full(len(codes), len(labels))
    votes, majority = np.zeros((MOST_BINS, labels.max() + 1), np.int64), np.zeros(MOST_BINS, np.int64)
    for column in range(len(codes)):
        first = 0
        for stop in stops:
            for place in range(first, stop):
                code, label = codes[column, order[place]], labels[order[place]]
                votes[code, label] += 1
                if votes[code, label] > majority[code]:
                    majority[code] += 1
                    result[column] -= 1
            for place in range(first, stop):
                code = codes[column, order[place]]
                votes[code, labels[order[place]]] = majority[code] = 0
            first = stop
    return result
