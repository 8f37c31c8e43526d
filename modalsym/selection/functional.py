"""Functional PCA of curves and their derivatives, and nearest neighbours on its scores (Wu and Chen)."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.base import ClassifierMixin, TransformerMixin
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.validation import check_is_fitted

from modalsym.data.dataset import Dataset
from modalsym.errors import DataError, LimitError, ModalsymError
from modalsym.runtime.threads import chunks, in_threads
from modalsym.selection.curve_components import CurveComponents
from modalsym.selection.folds import unit_codes
from modalsym.selection.labels import classes_of
from modalsym.selection.neighbour_votes import score_votes
from modalsym.selection.smoothing import derivative_name

#: The most choices of (q0, q1, q2), and the most instances that are held out to compare them.
MAX_CHOICES, _MOST_HELD_OUT = 5000, 500


class FunctionalPCA(TransformerMixin, CurveComponents):
    """Principal component scores of smoothed curves and of their derivatives, joined in one table.

    Each variable of a series has its own components; each row of a table is one curve. Curves of
    unequal length are stretched to the longest.

    Parameters
    ----------
    n_components
        How many scores to keep of the curves, of their first derivatives, of their second, and so on.
    grid, n_basis, degree, smoothing, rescale
        As in `CurveDerivatives`.

    Attributes
    ----------
    components_
        `(scores, points)`: each component on the grid. Its square integrates to 1.
    explained_variance_, explained_variance_ratio_
        The variance of each score, and its share of that of its variable's derivative.

    >>> t = np.linspace(0, 1, 30)
    >>> X = Dataset([[height * np.sin(6 * t)] for height in range(5)], variables=["flow"])
    >>> pca = FunctionalPCA((1, 0, 1)).fit(X)
    >>> pca.get_feature_names_out().tolist(), pca.explained_variance_ratio_.round(3).tolist()
    (['flow_pc1', 'flow_d2_pc1'], [1.0, 1.0])
    """

    def __init__(
        self,
        n_components: int | Sequence[int] = (3, 3, 3),
        *,
        grid: Any = None,
        n_basis: int | None = None,
        degree: int = 5,
        smoothing: float | str = "auto",
        rescale: bool = False,
    ) -> None:
        self.n_components = n_components
        self.grid, self.n_basis, self.degree = grid, n_basis, degree
        self.smoothing, self.rescale = smoothing, rescale

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit_components(X, self.n_components)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        return self._fit_components(X, self.n_components)

    def transform(self, X: Any) -> np.ndarray:
        return self._scores(X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        scores = list(zip(self.orders_.tolist(), self._ranks + 1, strict=True))
        names = [f"{derivative_name(name, k)}_pc{rank}" for name in self.variables_ for k, rank in scores]
        return np.array(names, object)


class FunctionalKNN(ClassifierMixin, CurveComponents):
    """Nearest neighbours on functional PCA scores, with their numbers chosen by cross-validation.

    The scores of each derivative of each variable are scaled together, so that units do not count. Each
    curve is held out in turn, along with its exact repeats and the rest of its group.

    Parameters
    ----------
    max_components
        The most scores to try of the curves, of their first derivatives, and so on.
    n_neighbors
        The number of neighbours, or several to choose from.
    grid, n_basis, degree, smoothing, rescale
        As in `CurveDerivatives`.

    Attributes
    ----------
    n_components_, n_neighbors_
        The chosen (q0, q1, q2), and number of neighbours.
    cv_results_
        Every choice, best first, with its held-out accuracy and Brier score.

    >>> t, random = np.linspace(0, 1, 30), np.random.default_rng(0)
    >>> y = np.arange(40) % 2
    >>> X = [[random.normal(0, 9) + random.normal(0, 9) * t + bend * t**2] for bend in y]
    >>> FunctionalKNN().fit(X[:30], y[:30]).score(X[30:], y[30:])
    1.0
    """

    def __init__(
        self,
        max_components: int | Sequence[int] = (5, 5, 5),
        *,
        n_neighbors: int | Sequence[int] = (1, 3, 5, 9),
        grid: Any = None,
        n_basis: int | None = None,
        degree: int = 5,
        smoothing: float | str = "auto",
        rescale: bool = False,
    ) -> None:
        self.max_components, self.n_neighbors = max_components, n_neighbors
        self.grid, self.n_basis, self.degree = grid, n_basis, degree
        self.smoothing, self.rescale = smoothing, rescale

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        neighbours = np.unique(self.n_neighbors)
        if not len(neighbours) or neighbours.dtype.kind not in "iu" or neighbours[0] < 1:
            raise ModalsymError(f"n_neighbors holds whole numbers from 1 up, not {self.n_neighbors!r}.")
        data = self._remember(X)
        self.classes_, self.labels_, rows = classes_of(y, len(data), "FunctionalKNN")
        scores = self._fit_components(data, self.max_components)[rows]
        counts = np.atleast_1d(self.max_components)
        if np.prod(counts + 1.0) > MAX_CHOICES:
            raise LimitError(f"max_components={self.max_components} gives over {MAX_CHOICES} choices to try.")
        variances = self.explained_variance_.reshape(len(self.variables_), -1)
        leading = variances[:, np.searchsorted(self.orders_, self.orders_)].ravel()
        self.scales_ = 1 / np.sqrt(np.where(leading > 0, leading, 1))

        units = unit_codes(data, groups)[rows]
        if groups is not None and not np.ptp(units):
            raise DataError("Cross-validation needs two groups or more that share no curve.")
        available = max(1, len(scores) - np.bincount(units).max())
        neighbours = np.unique(np.minimum(neighbours, available))
        choices = list(itertools.product(*(range(count + 1) for count in counts)))[1:]
        results = self._held_out(scores * self.scales_, units, data[rows], choices, neighbours)
        self.cv_results_ = (
            pd.DataFrame(itertools.product(choices, neighbours), columns=["n_components", "n_neighbors"])
            .assign(accuracy=results[0].ravel(), brier=results[1].ravel().round(12))
            .assign(scores=lambda table: table.n_components.map(sum))
            .sort_values(["accuracy", "brier", "scores"], ascending=[False, True, True], ignore_index=True)
        )
        self.n_components_ = self.cv_results_.n_components[0]
        self.n_neighbors_ = int(self.cv_results_.n_neighbors[0])
        self.training_scores_ = self._chosen(scores)
        return self

    def _held_out(
        self,
        scores: np.ndarray,
        units: np.ndarray,
        data: Dataset,
        choices: list[tuple[int, ...]],
        neighbours: np.ndarray,
    ) -> np.ndarray:
        """`(2, choices, neighbours)`: the accuracy and the Brier score when each unit is left out."""
        held = np.sort(np.random.default_rng(0).permutation(len(scores))[:_MOST_HELD_OUT])
        by_variable = scores.reshape(len(scores), len(self.variables_), -1)
        # Part 1 + c is the squared distance in one derivative's scores up to column c. Part 0 is 0 but for
        # barred neighbours, so it also stands for a derivative with no scores.
        counts = np.array(choices)
        firsts = np.searchsorted(self.orders_, np.arange(counts.shape[1]))
        picks = np.column_stack([np.zeros(len(counts), np.int64), np.where(counts, firsts + counts, 0)])

        def totals(some: slice) -> np.ndarray:
            rows = held[some]
            barred = units[rows, None] == units
            if data.positions is not None:  # segments of one recording that share points are not neighbours
                barred |= (np.abs(data.positions[rows, None] - data.positions) < data.shape[2:]).all(axis=2)
            parts = np.empty((1 + len(self.orders_), *barred.shape))
            parts[0] = np.where(barred, np.inf, 0)
            for column, rank in enumerate(self._ranks):
                own = by_variable[:, :, column]
                parts[1 + column] = cdist(own[rows], own, "sqeuclidean") + (parts[column] if rank else 0)
            return score_votes(parts, picks, self.labels_[rows], self.labels_, neighbours.astype(np.int64))

        return np.sum(in_threads(totals, chunks(len(held), (1 << 16) // len(scores))), axis=0) / len(held)

    def _chosen(self, scores: np.ndarray) -> np.ndarray:
        kept = self._ranks < np.array(self.n_components_)[self.orders_]
        return (scores * self.scales_)[:, np.tile(kept, len(self.variables_))]

    def predict_proba(self, X: Any) -> np.ndarray:
        scores = self._chosen(self._scores(X))
        voters = KNeighborsClassifier(self.n_neighbors_).fit(self.training_scores_, self.labels_)
        return voters.predict_proba(scores)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
