"""Searches that run something else: a filter for each class, or a learner for each subset."""

from __future__ import annotations

import itertools
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils.validation import has_fit_parameter

from modalsym.data.fitting import group_indices
from modalsym.errors import DataError
from modalsym.selection.base import Target
from modalsym.selection.candidates import Candidates
from modalsym.selection.folds import folds_of
from modalsym.selection.labels import discrete_classes
from modalsym.selection.parameters import HOW_MANY, number
from modalsym.selection.subsets import LabelledSelector, best_first, forward, how_many


def _filtered(spec: Any, candidates: Candidates, target: Target, groups: np.ndarray | None) -> np.ndarray:
    """The columns that some stages keep, best first where the last gives scores."""
    from modalsym.selection.methods import stages_of  # whose table of names holds this module's classes

    kept = np.arange(len(candidates))
    for stage in stages_of("supervised", spec):
        if stage.projects:
            raise DataError(f"{stage.name} makes new columns, and a filter is needed here.")
        kept = np.sort(kept)
        outcome = stage.select(candidates[kept], target, groups, 0)
        kept = kept[outcome.kept][best_first(outcome.scores[outcome.kept])]
    return kept


class PerClassSelector(LabelledSelector):
    """Local selection: the best columns for each class against the rest, joined. A rare class gets its own.

    The classes take turns, each naming its next best column, until there are `n_features_to_select`: by
    default two for each class. `method` is a stage, as `FeatureSelector` takes it. `by_class_` maps each
    class to the columns that it named.

    >>> y = np.repeat([0, 1, 2], [20, 20, 4])
    >>> table = np.c_[y == 0, y == 0, y == 1, y == 2]
    >>> PerClassSelector(3).fit(table, y).by_class_
    {0: ['x0'], 1: ['x2'], 2: ['x3']}
    """

    _parameter_constraints = {"n_features_to_select": HOW_MANY}
    target = "classes"

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        method: Any = "information_gain",
        features: Any = None,
        windows: Any = None,
    ) -> None:
        self.n_features_to_select, self.method = n_features_to_select, method
        self.features, self.windows = features, windows

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        candidates, target = self._prepare(X, y)
        classes = discrete_classes(target, "PerClassSelector").tolist()
        most = how_many(self.n_features_to_select or 2 * len(classes), len(candidates))
        groups = group_indices(groups, len(candidates.data))
        brings_its_number = hasattr(self.method, "fit") or isinstance(self.method, list | tuple)
        spec, queues = self.method if brings_its_number else (self.method, most), []
        for code in range(len(classes)):
            own = Target((target.values == code).astype(np.int64), target.rows, np.array([False, True]))
            queues.append(_filtered(spec, candidates, own, groups).tolist())
        chosen: dict[int, str] = {}
        self.by_class_: dict[Any, list[str]] = {label: [] for label in classes}
        for turn in itertools.zip_longest(*queues):
            for label, column in zip(classes, turn, strict=True):
                if column is not None and len(chosen) < most:
                    chosen[column] = candidates.columns.name(column)
                    self.by_class_[label].append(chosen[column])
        self._keep(candidates.columns, list(chosen))
        return self


class ForwardSearch(LabelledSelector):
    """After a filter, add the column that most raises a learner's cross-validated score, until none does.

    A modal learner is given the data itself, with a subset of the f(V) as its `features`. Any other gets
    a table, scaled to [0, 1] and with the mean for a missing value.

    Parameters
    ----------
    estimator
        The learner. By default five nearest neighbours.
    n_features_to_select
        The most steps.
    prefilter
        Stages, as `FeatureSelector` takes them, that choose the candidates. None tries every column.
    cv, scoring, n_jobs
        As in scikit-learn's `cross_val_score`. A number of folds keeps each of the `groups` whole.
    tol
        What a step has to gain.
    features, windows, target
        As in `FeatureSelector`. By default the one window is the whole instance.

    Attributes
    ----------
    path_
        The score that was reached at each step, by the name of what it added. It was the best of many,
        so it flatters: test on other data.

    >>> table = np.random.default_rng(0).normal(size=(100, 30))
    >>> y = table[:, 3] + table[:, 7] > 0
    >>> ForwardSearch(n_features_to_select=2).fit(table, y).get_support(indices=True)
    array([3, 7])
    """

    _parameter_constraints = {
        "estimator": [BaseEstimator, None],
        "n_features_to_select": HOW_MANY,
        "cv": ["cv_object"],
        "tol": [number(0)],
    }

    def __init__(
        self,
        estimator: Any = None,
        n_features_to_select: float | None = None,
        *,
        prefilter: Any = ("mrmr", 20),
        cv: Any = 5,
        scoring: Any = None,
        tol: float = 0.0,
        n_jobs: int | None = None,
        features: Any = None,
        windows: Any = None,
        target: str = "auto",
    ) -> None:
        self.estimator, self.n_features_to_select, self.prefilter = estimator, n_features_to_select, prefilter
        self.cv, self.scoring, self.tol, self.n_jobs = cv, scoring, tol, n_jobs
        self.features, self.windows, self.target = features, windows, target

    def _target_kind(self) -> str:
        if self.target == "auto" and self.estimator is not None:
            return "numeric" if is_regressor(self.estimator) else "classes"
        return self.target

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        everything, target = self._prepare(X, y)
        groups = group_indices(groups, len(everything.data))
        kept = np.sort(_filtered(self.prefilter, everything, target, groups))
        candidates, own_groups = everything[kept], None if groups is None else groups[target.rows]
        folds = folds_of(self.cv, everything.data[target.rows], target.values, own_groups)
        labels = target.values if target.classes is None else target.classes[target.values]
        learner = self.estimator
        if learner is None:
            neighbours = KNeighborsRegressor if target.classes is None else KNeighborsClassifier
            learner = neighbours(min(5, *(len(train) for train, _ in folds)))
        modal = candidates.data.d > 0 and {"features", "relations"} <= learner.get_params(deep=False).keys()
        names = list(map(str, candidates.columns.features())) if modal else candidates.columns.names()
        steps, distinct = pd.factorize(np.array(names, object))
        source = (candidates.data if modal else candidates.table())[target.rows]
        params = {"groups": own_groups} if groups is not None and has_fit_parameter(learner, "groups") else {}

        def score(subset: list[int]) -> float:
            own = clone(learner).set_params(features=list(distinct[subset])) if modal else learner
            scores = cross_val_score(
                own, source if modal else source[:, subset], labels,
                cv=folds, scoring=self.scoring, n_jobs=self.n_jobs, params=params, error_score="raise",
            )  # fmt: skip
            return np.nan_to_num(scores.mean(), nan=-np.inf)

        def scores_with(chosen: list[int], others: list[int]) -> list[float]:
            return [score([*chosen, new]) for new in others]

        most = how_many(self.n_features_to_select, len(everything))
        path = forward(len(distinct), scores_with, most, self.tol)
        self.path_ = {distinct[step]: reached for step, reached in path.items()}
        self._keep(everything.columns, np.concatenate([kept[steps == step] for step in path]))
        return self
