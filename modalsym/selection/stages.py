"""A stage of the protocol: how it scores the columns, and which it keeps."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from modalsym.errors import DataError
from modalsym.selection import filters, scorers
from modalsym.selection.base import Target
from modalsym.selection.candidates import Candidates
from modalsym.selection.subsets import how_many

#: What a scorer keeps if it is named without a number.
DEFAULT_KEEP: dict[str, int | float] = {"unsupervised": 0.5, "supervised": 20}

_COLUMNWISE = scorers.COLUMNWISE | (set(filters.SCORERS.values()) - {filters.relieff})
_COUNT_PARAMETERS = ("n_features_to_select", "n_components", "k", "max_features")


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a stage did, as `FeatureSelector.stages_` lists it."""

    kind: str
    name: str
    #: One for each column that reached the stage. NaN where an estimator gives no score.
    scores: np.ndarray
    #: Which of those it kept.
    kept: np.ndarray


@dataclass(frozen=True)
class Stage:
    kind: str
    name: str
    #: A score function or an estimator.
    method: Any
    keep: int | float | None

    @property
    def projects(self) -> bool:
        return hasattr(self.method, "fit") and not hasattr(self.method, "get_support")

    def count(self, columns: int) -> int:
        return how_many(DEFAULT_KEEP[self.kind] if self.keep is None else self.keep, columns)

    def fit(self, table: np.ndarray, target: Target | None, groups: np.ndarray | None, seed: int) -> Any:
        """A fitted copy of the stage's estimator."""
        estimator = clone(self.method)
        parameters = estimator.get_params(deep=False)
        if parameters.get("random_state", 0) is None:
            estimator.set_params(random_state=seed)
        if self.keep is not None:
            name = next((name for name in _COUNT_PARAMETERS if name in parameters), None)
            if name is None:
                raise DataError(
                    f"{self.name} decides how many columns it keeps, so give it without a number."
                )
            count = self.count(table.shape[1])
            estimator.set_params(**{name: min(count, len(table)) if self.projects else count})
        if target is None:
            return estimator.fit(table)
        if parameters.get("target") == "auto":  # it gets codes, from which it might guess otherwise
            estimator.set_params(target="numeric" if target.classes is None else "classes")
        grouped = groups is not None and has_fit_parameter(estimator, "groups")
        options = {"groups": np.asarray(groups)[target.rows]} if grouped else {}
        return estimator.fit(table[target.rows], target.values, **options)

    def select(
        self, candidates: Candidates, target: Target | None, groups: np.ndarray | None, seed: int
    ) -> Outcome:
        if not hasattr(self.method, "fit"):
            scores = np.where(candidates.varying, self._scores(candidates, target), 0.0)
            return Outcome(self.kind, self.name, scores, _best(scores, candidates, self.count(len(scores))))
        estimator = self.fit(candidates.table(), target, groups, seed)
        own, kept = getattr(estimator, "scores_", ()), np.asarray(estimator.get_support(), bool)
        scores = np.asarray(own, float) if np.shape(own) == kept.shape else np.full(len(kept), np.nan)
        return Outcome(self.kind, self.name, scores, kept if kept.any() else _best(scores, candidates, 1))

    def _scores(self, candidates: Candidates, target: Target | None) -> np.ndarray:
        if self.method is scorers.variance:
            return candidates.variances()
        if self.method is filters.document_frequency:
            candidates = candidates.unprepared()  # scaling would move the 0
        score = functools.partial(_score, self.method, self.name, target)
        if self.method in _COLUMNWISE:
            return np.concatenate(candidates.map(score))
        # Constant columns are kept from other people's functions, many of which would warn of them.
        scores, varying = np.zeros(len(candidates)), np.flatnonzero(candidates.varying)
        if len(varying):
            scores[varying] = score(candidates[varying].table())
        return scores


def _score(function: Callable[..., Any], name: str, target: Target | None, table: np.ndarray) -> np.ndarray:
    if target is None:
        scores = function(table)
    else:
        scores = function(table if len(target.rows) == len(table) else table[target.rows], target.values)
    scores = np.asarray(scores[0] if isinstance(scores, tuple) else scores, float)  # p-values may follow
    if scores.shape != table.shape[1:]:
        raise DataError(f"{name} must give a score for each of {table.shape[1]} columns, not {scores.shape}.")
    return scores


def _best(scores: np.ndarray, candidates: Candidates, count: int) -> np.ndarray:
    """A mask of the highest scores. Constant columns come last, NaN before them, and ties in their order."""
    kept = np.zeros(len(scores), bool)
    kept[np.lexsort((-scores, ~candidates.varying))[:count]] = True
    return kept
