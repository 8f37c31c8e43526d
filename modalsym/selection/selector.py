"""`FeatureSelector`: the protocol of Cavina, Manzella, Pagliarini, Sciavicco and Stan."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from modalsym.data.dataset import Dataset
from modalsym.data.fitting import group_indices
from modalsym.errors import DataError, unknown_name
from modalsym.selection.aggregation import aggregate, split_variables
from modalsym.selection.atoms import Atom, atoms_of, quantile_gaps
from modalsym.selection.base import BaseSelector, Selection, Target
from modalsym.selection.candidates import SCALINGS, Candidates, prepare
from modalsym.selection.columns import Columns
from modalsym.selection.extraction import extract
from modalsym.selection.methods import stages_of
from modalsym.selection.significance import VALIDATIONS, validate
from modalsym.selection.stages import Outcome, Stage


@dataclass(frozen=True, eq=False)
class Projection:
    """A stage that made components of the selected columns, and the components that later stages kept."""

    scaling: np.ndarray
    estimator: Any
    components: Columns


class FeatureSelector(BaseSelector):
    """Find the variables, windows and functions that matter, and turn instances into a table of them.

    Each (variable, window, function) is a column. The columns are scaled, filtered without the labels,
    filtered with them, and validated. Memory-mapped, Zarr and Dask arrays are read in chunks.

    Parameters
    ----------
    windows
        `SlidingWindows`, `NestedWindows`, a count, a slice per axis, or a list of these. None is the
        whole instance. "auto" is five windows and the whole of a series, or three nested windows.
    features
        Names of functions, "catch22", texts such as "max(red)" or "quantile(0.9)", or named functions.
        By default mean, max and min; on a table, the variables themselves.
    scaling
        For scoring only: to [0, 1] by "column", by "function", or None.
    unsupervised, supervised
        `(method, keep)`, a method alone, a list of stages to run in turn, or None. A method is a scorer's
        name, a score function, or an estimator: a selector or a projection. An int keeps a count of
        columns and a float a share. The supervised stage is skipped without labels. "auto" scores by
        variance, and keeps half of the columns, or all if the supervised stage is to choose among them.
    validation
        "corrected" passes noise in at most one run of twenty. "paper" tests ten selected columns with no
        correction, and so passes noise easily. None skips it.
    parts
        Names for the parts of variables such as `Cz/alpha`, or a regular expression with named groups.
    target
        Whether y is "classes" or "numeric". "auto" takes fractions, and very many whole numbers, as numeric.

    Attributes
    ----------
    scores_
        A row for each column: variable, window, feature, unsupervised, supervised, selected.
    validation_
        A row for each tested column and class: column, class, z, p_value, adjusted, passed. Or None.
    stages_
        For each stage that ran, its `kind`, `name`, `scores` and what it `kept`.

    >>> X = np.random.default_rng(0).normal(size=(60, 3, 20))
    >>> y = np.arange(60) % 2
    >>> X[y == 1, 2, 10:] += 2
    >>> selector = FeatureSelector(windows=2, supervised=("fisher", 1)).fit(X, y)
    >>> selector.get_feature_names_out().tolist(), selector.transform(X).shape
    (['at(10:20) & mean(x2)'], (60, 1))
    >>> selector.validation_["passed"].tolist()
    [True]
    """

    projection_: Projection | None

    def __init__(
        self,
        windows: Any = "auto",
        features: Any = None,
        *,
        scaling: str | None = "column",
        unsupervised: Any = "auto",
        supervised: Any = ("mutual_info", 20),
        validation: str | None = "corrected",
        parts: str | Sequence[str] | None = None,
        target: str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.windows, self.features, self.scaling = windows, features, scaling
        self.unsupervised, self.supervised, self.validation = unsupervised, supervised, validation
        self.parts, self.target, self.random_state = parts, target, random_state

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Select. Instances with a missing label count only in the unsupervised stage.

        `groups` names each instance's subject, which is then the unit of the validation.
        """
        for name, known in (("scaling", SCALINGS), ("validation", VALIDATIONS)):
            if (value := getattr(self, name)) not in known:
                raise DataError(unknown_name(name, str(value), map(str, known)))
        stages = self._stages(labelled=y is not None)
        data = self._remember(X)
        supervised = self.validation or any(stage.kind == "supervised" for stage in stages)
        target = Target.of(y, len(data), self.target) if y is not None and supervised else None
        groups = group_indices(groups, len(data))
        split_variables(data.variables, self.parts)  # a mistake there is better found before the work
        seed = check_random_state(self.random_state).randint(1 << 31)

        candidates = Candidates.of(data, Columns.of(data, self.windows, self.features), self.scaling)
        family, selected = self._run(stages, candidates, target, groups, seed)
        self.validation_ = None
        if target and self.validation:
            corrected = self.validation == "corrected"
            self.validation_ = validate(family, selected, target, groups, corrected, seed)
        self.gaps_ = np.concatenate(selected.unprepared().map(quantile_gaps))
        self.columns_ = selected.columns
        self._keep_functions(self.columns_.function_names())
        return self

    def _stages(self, labelled: bool) -> list[Stage]:
        last, spec = stages_of("supervised", self.supervised), self.unsupervised
        last = last if labelled else []
        if isinstance(spec, str) and spec == "auto":
            # A column that tells the classes apart need not vary more than noise does.
            spec = ("variance", 1.0 if last else 0.5)
        stages = stages_of("unsupervised", spec) + last
        if sum(stage.projects for stage in stages) > 1:
            raise DataError("Only one stage can be a projection.")
        return stages

    def _run(
        self, stages: list[Stage], candidates: Candidates, target: Target | None, groups: Any, seed: int
    ) -> tuple[Candidates, Candidates]:
        """Score the columns. Gives those that the labels chose among, and those selected."""
        scores = candidates.columns.describe().assign(unsupervised=np.nan, supervised=np.nan, selected=False)
        rows, family, outcomes = np.arange(len(candidates)), candidates, []
        # Once a projection has run, the triples are settled and later stages choose among its components.
        estimator, selected = None, candidates
        for stage in stages:
            labels = target if stage.kind == "supervised" else None
            if stage.projects:
                estimator, candidates = self._project(stage, candidates, labels, groups, seed)
                continue
            outcome = stage.select(candidates, labels, groups, seed)
            outcomes.append(outcome)
            candidates = candidates[np.flatnonzero(outcome.kept)]
            if estimator is None:
                if scores[stage.kind].isna().all():
                    scores.loc[scores.index[rows], stage.kind] = outcome.scores
                rows, selected = rows[outcome.kept], candidates
                family = family if labels else candidates
        scores.loc[scores.index[rows], "selected"] = True
        self.scores_ = scores
        self.stages_: tuple[Outcome, ...] = tuple(outcomes)
        self.projection_ = None
        if estimator is not None:
            self.projection_ = Projection(selected.scaling, estimator, candidates.columns)
        return family, selected

    def _project(
        self, stage: Stage, candidates: Candidates, target: Target | None, groups: Any, seed: int
    ) -> tuple[Any, Candidates]:
        table = candidates.table()
        estimator = stage.fit(table, target, groups, seed)
        values = np.asarray(estimator.transform(table))
        components = Dataset(values, [f"{stage.name.lower()}{index}" for index in range(values.shape[1])])
        return estimator, Candidates.of(components, Columns.of(components, None, None), self.scaling)

    def transform(self, X: Any) -> np.ndarray:
        """The selected columns, unscaled and with NaN for no value; or a projection's components."""
        data = self._align(X)
        table = extract(self.columns_, data)
        if self.projection_ is None:
            return table
        components = self.projection_.estimator.transform(prepare(table, self.projection_.scaling))
        return np.asarray(components)[:, self.projection_.components.triples[:, 0]]

    def _names(self, variables: Sequence[str]) -> Sequence[str]:
        if self.projection_ is not None:
            return self.projection_.components.names()
        return self.columns_.renamed(variables).names()

    def aggregate(self, by: str | Sequence[str] = "variable") -> pd.DataFrame:
        """The `count`, summed `score` and `mean_score` of the selected columns in each group, best first.

        `by` is "variable", "window", "feature", one of `parts`, or a list of these.

        >>> X = Dataset(np.arange(12.0).reshape(3, 2, 2) ** 2, ["Cz/alpha", "Cz/beta"])
        >>> FeatureSelector(None, parts=("site", "band")).fit(X).aggregate("site")["count"].to_dict()
        {'Cz': 3}
        """
        check_is_fitted(self)
        return aggregate(self.scores_, split_variables(self.schema_.variables, self.parts), by)

    @property
    def alphabet_(self) -> list[Atom]:
        """`(formula, window)` for each selected column, with `<=` and `>` at each octile of its values."""
        return atoms_of(self.columns_, self.gaps_)

    @property
    def selection_(self) -> Selection:
        return self.columns_.selection()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "columns_")
