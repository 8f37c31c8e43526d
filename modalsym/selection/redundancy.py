"""Searches that leave out a column which says only what the chosen ones say."""

from __future__ import annotations

from typing import Any

import numpy as np

from modalsym.selection.consistency import Subsets
from modalsym.selection.contingency import bin_entropies, discretise, information, target_codes
from modalsym.selection.parameters import number
from modalsym.selection.subsets import Search, best_first


class FCBF(Search):
    """The fast correlation-based filter (Yu and Liu), which finds the number of columns by itself.

    Columns are taken by falling symmetric uncertainty with the target, down to `threshold`. Each removes
    those that it predicts at least as well as they predict the target. `scores_` holds the uncertainties.

    >>> y = np.arange(40) % 4
    >>> FCBF().fit(np.c_[y // 2, y // 2, y % 2], y).get_support()
    array([ True, False,  True])
    """

    _parameter_constraints = {**Search._parameter_constraints, "threshold": [number(0, 1)]}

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
            rest = rest[1:]
            rest = rest[information(codes[rest], codes[chosen[-1]], symmetric=True) < self.scores_[rest]]
        return chosen


class _Greedy(Search):
    """Takes in turn the column whose information on the target, less its redundancy, is highest."""

    def _redundancy_weight(self, chosen: int) -> float:
        raise NotImplementedError

    def _search(self, table: np.ndarray, y: np.ndarray, most: int) -> list[int]:
        codes = discretise(table)
        self.scores_ = information(codes, target_codes(y))
        entropies = bin_entropies(codes)
        chosen, redundancy, novel = [int(self.scores_.argmax())], np.zeros(len(codes)), entropies > 0
        while len(chosen) < most:
            shared = information(codes, codes[chosen[-1]])
            redundancy += shared
            # The criterion alone would in the end prefer a copy of a good column to a weak one.
            novel &= shared < entropies - 1e-9
            if not novel.any():
                break
            merits = self.scores_ - self._redundancy_weight(len(chosen)) * redundancy
            chosen.append(int(np.where(novel, merits, -np.inf).argmax()))
        return chosen


class MIFS(_Greedy):
    """Mutual information feature selection (Battiti).

    A column's redundancy is `beta` times the sum of its mutual information with the chosen ones. One that
    a chosen column determines is never taken. `scores_` holds each column's information on the target.

    >>> y = np.arange(40) % 4
    >>> MIFS(2).fit(np.c_[y // 2, y // 2, y % 2], y).get_support()
    array([ True, False,  True])
    """

    _parameter_constraints = {**Search._parameter_constraints, "beta": [number(0)]}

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

    def _redundancy_weight(self, chosen: int) -> float:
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

    def _redundancy_weight(self, chosen: int) -> float:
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
        subsets = Subsets(codes[ranking], labels, self.tol)
        chosen, tried_all = subsets.smallest(subsets.greedy(most))
        self.inconsistency_ = subsets.inconsistent(chosen) / len(y)
        self.smallest_ = tried_all and subsets.suffices(chosen)
        return ranking[chosen].tolist()
