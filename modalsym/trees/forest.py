"""Forests of modal trees, as a classifier and as a regressor."""

import functools
import math
import operator
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import joblib
import numpy as np
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from modalsym.data.dataset import Dataset
from modalsym.errors import DataError, ModalsymError
from modalsym.logic.formulas import Formula
from modalsym.runtime.threads import chunks, in_background, thread_count
from modalsym.runtime.workers import Portable
from modalsym.trees.bagging import Bagging, recount
from modalsym.trees.fitted import Classifier, Regressor, TreeModel, baseline
from modalsym.trees.growth import Grower
from modalsym.trees.learner import Problem
from modalsym.trees.rules import Rule, collector_paused
from modalsym.trees.structure import Tree
from modalsym.trees.styles import Style, Task, forest_styles
from modalsym.trees.tree import ModalTree, ModalTreeClassifier, ModalTreeRegressor


@dataclass(eq=False, repr=False, kw_only=True)
class ModalForest(TreeModel):
    n_estimators: int = field(default=200, kw_only=False)
    splitter: str = "random"
    max_features: Any = "auto"
    bootstrap: bool | str = "auto"
    max_samples: int | float | None = None
    oob_score: bool = False
    warm_start: bool = False
    verbose: bool | int | None = None

    _is_forest: ClassVar[bool] = True
    _tree_class: ClassVar[type[ModalTree]]
    _cells: ClassVar[int] = 32

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn the trees. With `groups`, such as subjects, whole groups are resampled and left out of bag."""
        warm = self.warm_start and self.__sklearn_is_fitted__()
        if warm:
            self._check_same_task(y)
        problem = self._problem(X, y, sample_weight, groups, warm)
        bagging = self._bagging(problem)
        drawn_from = joblib.hash((bagging, problem.data.block(slice(16), [0]))) if bagging.draws else None
        if warm and drawn_from != getattr(self, "_drawn_from", None):
            drawn_from = None
            if self.oob_score:
                raise ModalsymError(
                    "A warm start has an out-of-bag score only if all its fits resampled the same instances, in "
                    "the same order. Set oob_score from the first fit on, or fit afresh."
                )
        trees = list(self.trees_) if warm else []
        alphabet, growers = self._growers(problem, self.alphabet_ if warm else None)
        fresh = check_random_state(self.random_state).randint(1 << 31, size=self.n_estimators)
        seeds = [*(self.seeds_ if warm else []), *fresh[len(trees) :].tolist()]
        trees += map(self._trimmed, self._grown(growers, bagging, list(enumerate(seeds))[len(trees) :]))
        self._adopt(alphabet, trees, baseline(problem.targets))
        self.seeds_: list[int] = seeds
        self._drawn_from = drawn_from
        for name in ("oob_score_", "oob_decision_function_", "oob_prediction_"):
            self.__dict__.pop(name, None)
        if bagging.draws:
            leaves = np.ascontiguousarray(self._router.leaves(problem.data, self.n_jobs).T)
            for tree, own in zip(trees, leaves, strict=True):
                recount(tree, own, problem.targets)
            if self.oob_score:
                self._score_out_of_bag(
                    problem, bagging.out_of_bag_values(trees, seeds, leaves), len(np.asarray(y))
                )
        return self

    def _check_same_task(self, y: Any) -> None:
        if self.n_estimators < len(self.trees_):
            raise ModalsymError(
                f"n_estimators must be at least the {len(self.trees_)} trees that a warm start keeps."
            )
        if isinstance(self, Classifier) and not np.array_equal(np.unique(y), self.classes_):
            raise DataError("A warm start needs the same classes as the first fit.")

    def _bagging(self, problem: Problem) -> Bagging:
        wanted = bool(self.oob_score) or self.max_samples is not None
        if wanted and not self.bootstrap:
            raise ModalsymError("oob_score and max_samples need bootstrap.")
        if self.oob_score and hasattr(self.features, "fit"):
            raise ModalsymError(
                "The selector sees every label, so an out-of-bag score would be too high. Use cross-validation."
            )
        automatic = wanted or problem.groups is not None or self.splitter == "best"
        return Bagging.of(
            problem.targets,
            problem.groups,
            automatic if self.bootstrap == "auto" else bool(self.bootstrap),
            self.max_samples,
        )

    def _grown(
        self, growers: list[Grower], bagging: Bagging, seeds: Sequence[tuple[int, int]]
    ) -> Iterator[Tree]:
        stop = np.zeros(1, bool)
        work = functools.partial(bagging.grow_trees, growers, stop)
        # Small trees go in batches, which share their scratch space.
        size = min(2000 // len(bagging.targets.slots), len(seeds) // (4 * thread_count(self.n_jobs)))
        parts = [seeds[part] for part in chunks(len(seeds), size)]
        if type(joblib.parallel.get_active_backend()[0]).__name__ == "DaskDistributedBackend":
            shared = Portable(work)  # as one large argument, the table is sent to each worker once
            tasks = (joblib.delayed(operator.call)(shared, part) for part in parts)
            batches = joblib.Parallel(self.n_jobs or -1, return_as="generator")(tasks)
        else:
            batches = in_background(work, parts, thread_count(self.n_jobs), lambda: stop.fill(True))
        hidden = None if self.verbose is None else not self.verbose
        with tqdm(
            total=len(seeds), unit="tree", delay=0 if self.verbose else 2, disable=hidden, leave=False
        ) as bar:
            try:
                for batch in batches:
                    bar.update(len(batch))
                    yield from batch
            finally:
                stop.fill(True)

    def _score_out_of_bag(self, problem: Problem, values: np.ndarray, count: int) -> None:
        targets, seen = problem.targets, ~np.isnan(values[:, 0])
        everyone = np.full((count, values.shape[1]), np.nan)
        everyone[problem.rows] = values
        if targets.numeric:
            self.oob_prediction_ = everyone[:, 0]
            score, truth, guess = r2_score, targets.values, values[:, 0]
        else:
            self.oob_decision_function_ = everyone
            score, truth, guess = accuracy_score, targets.slots, values.argmax(axis=1)
        if not seen.any():
            warnings.warn("No instance was ever out of bag, so oob_score_ is NaN.", stacklevel=3)
        score = self.oob_score if callable(self.oob_score) else score
        self.oob_score_ = float(score(truth[seen], guess[seen])) if seen.any() else math.nan

    def _most_spots(self, features: int, instances: int) -> int:
        return 1 << 13

    def _styles(self, data: Dataset, features: int) -> list[Style]:
        own_relations = self.relations is not None or not (
            isinstance(self.start, str) and self.start == "global"
        )
        kind = self.scopes, isinstance(self, Regressor), self.features is not None, own_relations
        return forest_styles(Task(data.shape[2:], len(data), features, *kind))

    @functools.cached_property
    def estimators_(self) -> list[ModalTree]:
        """The trees, each an ordinary fitted tree with exact rules."""
        check_is_fitted(self)
        own, estimators = self.get_params(deep=False), []
        shared = {name: own[name] for name in self._tree_class._get_param_names() if name in own}
        for tree in self.trees_:
            estimator = self._tree_class(**shared, prune=False)
            estimator.__dict__.update(
                {name: getattr(self, name) for name in ("schema_", "classes_") if hasattr(self, name)}
            )
            estimator._adopt(self.alphabet_, [tree], self.baseline_)
            estimator.functions_ = self.functions_
            estimators.append(estimator)
        return estimators

    @functools.cached_property
    def rules_(self) -> list[Rule]:
        """The distinct rules of all the trees, best first, with their metrics on the whole training set.

        The best have the highest confidence once two wrong instances are added to their support.
        """
        check_is_fitted(self)
        return self._ranked(0)

    def best_rules(self, count: int) -> list[Rule]:
        """`rules_[:count]`, without writing out the rules of all the small leaves."""
        check_is_fitted(self)
        least = max(int(tree.support[tree.is_leaf].max()) for tree in self.trees_)
        while (least := least // 2) and "rules_" not in vars(self):
            rules = self._ranked(least)[:count]
            # No leaf of less support can rank this high, however confident.
            if len(rules) == count and _discounted(rules[-1])[0] > (least - 1) / (least + 1):
                return rules
        return self.rules_[:count]

    @collector_paused()
    def _ranked(self, least: int) -> list[Rule]:
        rules = (rule for tree in self.trees_ for rule in self._rules(tree, least))
        distinct: dict[Formula, Rule] = {}
        for rule in sorted(rules, key=_discounted, reverse=True):
            distinct.setdefault(rule.formula, rule)
        return list(distinct.values())

    def apply(self, X: Any) -> np.ndarray:
        """`(instances, trees)`: for each tree of `estimators_`, the index of the rule that is true."""
        return self._rule_indices(X)


def _discounted(rule: Rule) -> tuple[float, int]:
    return rule.confidence * rule.support / (rule.support + 2), -rule.formula.length


@dataclass(eq=False, repr=False, kw_only=True)
class ModalForestClassifier(ModalForest, Classifier):
    """A forest of modal trees, which share one feature table.

    Parameters
    ----------
    n_estimators
        The number of trees.
    splitter
        "random" draws each candidate's threshold, and "best" searches for it.
    max_features
        How many of the features a node tries.
    bootstrap
        "auto" resamples only for an out-of-bag score, `max_samples`, `groups` or the "best" splitter.
    verbose
        Whether to show a progress bar. None shows one on a terminal, once a fit takes a while.

    The others are those of `ModalTreeClassifier` and of scikit-learn's `RandomForestClassifier`.
    The same `random_state` gives the same forest, whatever `n_jobs` is.

    >>> import modalsym as ms
    >>> X, y = ms.datasets.order(200, seed=0)
    >>> forest = ModalForestClassifier(random_state=0).fit(X, y)
    >>> forest.score(*ms.datasets.order(100, seed=1)) > 0.95
    True
    """

    _tree_class: ClassVar[type[ModalTree]] = ModalTreeClassifier


@dataclass(eq=False, repr=False, kw_only=True)
class ModalForestRegressor(ModalForest, Regressor):
    """A forest of modal trees for a numeric target. Its parameters are `ModalForestClassifier`'s.

    >>> X = np.random.default_rng(0).normal(size=(200, 1, 12))
    >>> y = X.max(axis=(1, 2))
    >>> ModalForestRegressor(random_state=0).fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.9
    True
    """

    criterion: str = "squared_error"

    _tree_class: ClassVar[type[ModalTree]] = ModalTreeRegressor
