"""FSMSID: selection for interval-valued data, by similarity to the class centres (Guo and Liu)."""

from __future__ import annotations

import re
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from modalsym.data.dataset import Dataset
from modalsym.data.fitting import group_indices
from modalsym.errors import DataError, unknown_name
from modalsym.runtime.threads import chunks
from modalsym.selection.columns import Columns
from modalsym.selection.extraction import extract
from modalsym.selection.folds import folds_of
from modalsym.selection.labels import classes_of
from modalsym.selection.parameters import HOW_MANY, one_of, whole
from modalsym.selection.subsets import ColumnSelector, best_first, forward, how_many

SIMILARITIES = ("hausdorff", "euclidean", "intersym")
_END = re.compile(r"(.+?)[\W_]+(?:(lo|low|lower|min)|hi|high|upper|max)\W*", re.IGNORECASE)


def interval_similarity(first: Any, second: Any, span: Any, kind: str = "hausdorff") -> np.ndarray:
    """The similarity of `(..., 2)` intervals, in a feature whose values cover `span`. Equal ones get 1.

    >>> [interval_similarity([0, 7], [1, 2], 7, kind).round(4).item() for kind in ("hausdorff", "euclidean")]
    [0.2857, 0.4849]
    """
    low, high = np.moveaxis(np.asarray(first, float), -1, 0)
    other_low, other_high = np.moveaxis(np.asarray(second, float), -1, 0)
    # With centres c and radii r, the ends differ by Δc - Δr and Δc + Δr.
    if kind == "hausdorff":
        return 1 - np.maximum(np.abs(low - other_low), np.abs(high - other_high)) / span
    if kind == "euclidean":
        return 1 - np.hypot(low - other_low, high - other_high) / np.sqrt(2) / span
    if kind != "intersym":
        raise DataError(unknown_name("similarity", kind, SIMILARITIES))
    common = np.minimum(high, other_high) - np.maximum(low, other_low)  # below 0, it is the gap
    hull = np.maximum(high, other_high) - np.minimum(low, other_low)
    overlap = np.where(hull == 0, 1, np.maximum(common, 0) / np.where(hull == 0, 1, hull))
    return (overlap + 1 + np.minimum(common, 0) / span) / 2


class FSMSID(ClassifierMixin, ColumnSelector):
    """Weigh interval-valued features by how well they tell the class centres apart, and select forwards.

    It classifies by the largest weighted similarity, and `transform` gives the ends of the chosen intervals.
    X is one of:

    - `(instances, features, 2)`: lower and upper ends.
    - A table whose columns pair up, as `price_lo` and `price_hi` (or low/high, lower/upper, min/max) do.
      Any other column is an interval of no width.
    - Series or images: the intervals are each variable's [min, max] in each of the `windows`.

    Parameters
    ----------
    n_features_to_select
        The most intervals to keep. The search stops sooner if validation accuracy stops rising.
    similarity
        "hausdorff", "euclidean", or "intersym" for the method of Hedjazi, Aguilar-Martin and Le Lann, which
        has its own similarity and compares with the nearest other centre in place of their mean.
    windows
        As in `FeatureSelector`. Give `windows=1` for series of two points, which are not intervals.
    cv
        The folds of the validation: their number, or a splitter.
    n_candidates
        So many intervals, those of the highest weight, enter the search.

    Attributes
    ----------
    weights_, intervals_
        The weight and the name of each interval.
    path_
        The validation accuracy that was reached with each chosen interval, by name.

    >>> ends = [[[0, 1], [3, 9]], [[0, 2], [4, 8]], [[5, 7], [4, 9]], [[6, 7], [3, 8]]]
    >>> model = FSMSID().fit(Dataset(ends, ["price", "age"]), ["small", "small", "large", "large"])
    >>> model.path_, model.predict([[[5, 6], [3, 9]]]).tolist()
    ({'price': 1.0}, ['large'])
    """

    _parameter_constraints = {
        "n_features_to_select": HOW_MANY,
        "similarity": [one_of(*SIMILARITIES)],
        "cv": ["cv_object"],
        "n_candidates": [whole(1)],
    }

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        similarity: str = "hausdorff",
        windows: Any = None,
        cv: Any = 10,
        n_candidates: int = 200,
    ) -> None:
        self.n_features_to_select, self.similarity, self.windows = n_features_to_select, similarity, windows
        self.cv, self.n_candidates = cv, n_candidates

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self._check_parameters()
        data = self._remember(X)
        self.classes_, labels, rows = classes_of(y, len(data), "FSMSID")
        columns = Columns.of(data, self.windows, ("min", "max") if data.d else None)
        self.given_ends_ = self.windows is None and data.shape[2:] == (2,)
        self.intervals_, ends = _name_intervals(columns, self.windows is not None)
        intervals = self._intervals(data, columns, ends, self.intervals_)[rows]
        centres, spans, self.weights_ = self._learn(intervals, labels)
        candidates = best_first(self.weights_)[: np.clip((self.weights_ > 0).sum(), 1, self.n_candidates)]

        groups, votes, truth = group_indices(groups, len(data)), [], []
        for train, test in folds_of(self.cv, data[rows], labels, None if groups is None else groups[rows]):
            fitted = self._learn(intervals[np.ix_(train, candidates)], labels[train])
            votes.append(self._votes(intervals[np.ix_(test, candidates)], *fitted))
            truth.append(labels[test])
        by_candidate = np.concatenate([own.swapaxes(0, 1) for own in votes], axis=1)
        expected = np.concatenate(truth)

        def accuracies(chosen: list[int], others: list[int]) -> list[float]:
            so_far = by_candidate[chosen].sum(axis=0)
            return [((so_far + by_candidate[other]).argmax(axis=1) == expected).mean() for other in others]

        path = forward(len(candidates), accuracies, how_many(self.n_features_to_select, len(ends)), 0.0)
        #: The chosen intervals, their `(intervals, classes, 2)` centres, and their spans.
        self.chosen_ = candidates[list(path)]
        self.centres_, self.spans_ = centres[self.chosen_], spans[self.chosen_]
        self.path_ = {self.intervals_[candidates[index]]: accuracy for index, accuracy in path.items()}
        self._keep(columns, list(dict.fromkeys(ends[self.chosen_].ravel())))
        self.ends_ = np.searchsorted(np.flatnonzero(self.support_), ends[self.chosen_])
        return self

    def _intervals(self, data: Dataset, columns: Columns, ends: np.ndarray, names: Any) -> np.ndarray:
        """`(instances, intervals, 2)`. An interval with a missing end is missing."""
        if not self.given_ends_:
            intervals = extract(columns, data)[:, ends]
        elif (data.shapes != 2).any():
            raise DataError(f"FSMSID was fitted on (instances, features, 2), and X is {data.shape}.")
        else:
            intervals = data.block(variables=[data.index_of(name) for name in names])
        for row, index in np.argwhere(intervals[..., 0] > intervals[..., 1])[:1]:
            raise DataError(
                f"Instance {row} has a reversed interval in {names[index]!r}: "
                f"{intervals[row, index].tolist()}. The lower end comes first."
            )
        return np.where(np.isnan(intervals).any(axis=2, keepdims=True), np.nan, intervals)

    def _learn(self, intervals: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The centres, spans and weights. A class with no value in a feature has no centre there."""
        members = np.eye(len(self.classes_))[labels]
        with np.errstate(invalid="ignore"):
            sums = np.tensordot(members, np.nan_to_num(intervals), (0, 0))
            centres = (sums / (members.T @ ~np.isnan(intervals[..., 0]))[..., None]).swapaxes(0, 1)
        spans = np.fmax.reduce(intervals[..., 1]) - np.fmin.reduce(intervals[..., 0])
        varying, margins = spans > 0, np.zeros(len(spans))
        spans = np.where(varying, spans, 1)
        for rows in chunks(len(labels), (1 << 18) // centres.size):
            similar = interval_similarity(intervals[rows, :, None], centres, spans[:, None], self.similarity)
            others = np.where(members[rows, None] > 0, np.nan, similar)
            if self.similarity == "intersym":
                rival = np.fmax.reduce(others, axis=2)
            else:
                with np.errstate(invalid="ignore"):
                    rival = np.nansum(others, axis=2) / (~np.isnan(others)).sum(axis=2)
            margins += np.nansum(similar[np.arange(len(similar)), :, labels[rows]] - rival, axis=0)
        weights = np.where(varying & (margins > 1e-12 * len(labels)), margins, 0)
        return centres, spans, weights / (np.linalg.norm(weights) or 1)

    def _votes(
        self, intervals: np.ndarray, centres: np.ndarray, spans: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """`(instances, intervals, classes)` weighted similarities. Nothing is similar to a missing centre."""
        similar = interval_similarity(intervals[:, :, None], centres, spans[:, None], self.similarity)
        lowest = np.fmin.reduce(similar, axis=2, keepdims=True, initial=0)
        return np.where(np.isnan(similar), lowest, similar) * weights[:, None]

    def predict(self, X: Any) -> np.ndarray:
        data = self._align(X)
        intervals = self._intervals(data, self.columns_, self.ends_, list(self.path_))
        votes = self._votes(intervals, self.centres_, self.spans_, self.weights_[self.chosen_])
        return self.classes_[votes.sum(axis=1).argmax(axis=1)]


def _name_intervals(columns: Columns, with_windows: bool) -> tuple[tuple[str, ...], np.ndarray]:
    """The name of each interval, and the `(intervals, 2)` columns that hold its ends."""
    if columns.windows:
        rows = columns[::2].describe()
        names = rows.variable + " at(" + rows.window + ")" if with_windows else rows.variable
        return tuple(names), np.arange(len(columns)).reshape(-1, 2)
    sides: dict[tuple[str, bool], list[int]] = {}
    matches = [_END.fullmatch(variable) for variable in columns.variables]
    for index, match in enumerate(matches):
        if match:
            sides.setdefault((match[1].casefold(), bool(match[2])), []).append(index)
    intervals: dict[tuple[int, ...], str] = {}
    for index, match in enumerate(matches):
        low, high = (sides.get((match[1].casefold(), lower), []) if match else [] for lower in (True, False))
        if match and len(low) == len(high) == 1 and match[1] not in columns.variables:
            intervals.setdefault((*low, *high), match[1])
        else:
            intervals[index, index] = columns.variables[index]
    return tuple(intervals.values()), np.array(list(intervals))
