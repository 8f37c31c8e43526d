"""What the searches share: the columns of a `Dataset`, the chosen ones, and a step forwards."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from modalsym.selection.base import BaseSelector, Selection, Target
from modalsym.selection.candidates import Candidates
from modalsym.selection.columns import Columns
from modalsym.selection.extraction import extract
from modalsym.selection.labels import target_of
from modalsym.selection.parameters import HOW_MANY, Limited


def how_many(wanted: float | None, count: int) -> int:
    """An int is a number, a float a share of `count`, and None all of it."""
    if wanted is None:
        return count
    return min(count, wanted if isinstance(wanted, int | np.integer) else max(1, round(wanted * count)))


def best_first(scores: np.ndarray) -> np.ndarray:
    return np.argsort(-scores, kind="stable")


def forward(
    count: int, scores: Callable[[list[int], list[int]], Any], most: int, tol: float
) -> dict[int, float]:
    """Add the best of `count` candidates while the score rises by over `tol`. The first wins a tie.

    `scores(chosen, others)` scores each of the others together with the chosen. The result maps each
    chosen candidate to the score that was reached with it.
    """
    path: dict[int, float] = {}
    reached = -math.inf
    while len(path) < min(most, count):
        others = [index for index in range(count) if index not in path]
        found = np.round(scores(list(path), others), 12)
        if path and not found.max() > reached + tol:
            break
        path[others[found.argmax()]] = reached = float(found.max())
    return path


class ColumnSelector(BaseSelector, Limited):
    """A transformer that gives some of the columns that it was offered."""

    windows: Any
    #: Indices of the chosen columns, in the order of their choice.
    order_: np.ndarray
    #: The chosen columns, in the order of the output.
    columns_: Columns
    support_: np.ndarray

    def _keep(self, columns: Columns, order: Any) -> None:
        self.order_ = np.asarray(order, int)
        self.support_ = np.isin(np.arange(len(columns)), self.order_)
        self.columns_ = columns[self.support_]
        self._keep_functions(self.columns_.function_names())

    def get_support(self, indices: bool = False) -> np.ndarray:
        """Which columns were chosen: a mask, or their indices."""
        check_is_fitted(self)
        return np.flatnonzero(self.support_) if indices else self.support_

    def transform(self, X: Any) -> np.ndarray:
        data = self._align(X)
        return extract(self.columns_, data)

    def _names(self, variables: Sequence[str]) -> Sequence[str]:
        return self.columns_.renamed(variables).names()

    @property
    def selection_(self) -> Selection:
        # With no windows to choose among, the learner keeps all of its own scopes.
        selection = self.columns_.selection()
        return Selection(selection.features) if self.windows is None else selection

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class LabelledSelector(ColumnSelector):
    """A selector whose `features`, `windows` and `target` mean what they do in `FeatureSelector`."""

    features: Any
    target: str

    def _target_kind(self) -> str:
        return self.target

    def _prepare(self, X: Any, y: Any) -> tuple[Candidates, Target]:
        """The columns as a stage of the protocol sees them: scaled, with the mean for a missing value."""
        self._check_parameters()
        data = self._remember(X)
        target = target_of(y, len(data), type(self).__name__, self._target_kind())
        return Candidates.of(data, Columns.of(data, self.windows, self.features), "column"), target


class Search(LabelledSelector):
    """A search that needs only the table and the labels."""

    n_features_to_select: float | None

    _parameter_constraints = {"n_features_to_select": HOW_MANY}

    def fit(self, X: Any, y: Any) -> Self:
        candidates, target = self._prepare(X, y)
        most = how_many(self.n_features_to_select, len(candidates))
        self._keep(candidates.columns, self._search(candidates.table()[target.rows], target.values, most))
        return self

    def _search(self, table: np.ndarray, y: np.ndarray, most: int) -> Any:
        """At least one column and at most `most`, best first."""
        raise NotImplementedError
