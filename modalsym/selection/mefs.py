"""MEFS: maximum-entropy selection of relations, and then of the features under each."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from modalsym.data.dataset import Dataset, world_bounds
from modalsym.data.limits import check_size
from modalsym.features.thresholds import threshold_in_gap
from modalsym.logic import formulas as f
from modalsym.logic.frames import Frame
from modalsym.logic.relations import UNIVERSAL, Relation, identity, relation_set
from modalsym.selection.admission import Admission, Indicator
from modalsym.selection.base import BaseSelector, Selection
from modalsym.selection.columns import Columns
from modalsym.selection.labels import classes_of
from modalsym.selection.maxent import fit_weights
from modalsym.selection.parameters import Limited, number, whole
from modalsym.selection.steps import TREE_CELLS, choose_frame
from modalsym.selection.viewpoint import Viewpoint

#: Under each kept relation, the best atoms of so many features are paired for each class.
_PAIRED = 4
#: A candidate counts as so many tries, for its thresholds. Then noise seldom gets in.
_CUTS = 100


class _Candidate(NamedTuple):
    """Some successor meets the `fixed` atoms, and has `sign * feature` above a threshold yet to be chosen."""

    relation: Relation
    feature: f.Feature
    sign: int
    #: Where two atoms are fixed, the values are the truth of the whole test.
    fixed: tuple[f.Comparison, ...] = ()

    def atoms(self, low: float, high: float) -> tuple[f.Comparison, ...]:
        if self.fixed:
            return self.fixed
        cut = threshold_in_gap(low if low > -math.inf else high - max(1.0, abs(high)), high)
        return (f.Comparison(self.feature, ">" if self.sign > 0 else "<", self.sign * cut + 0.0),)


class MEFS(ClassifierMixin, BaseSelector, Limited):
    """Select (relation, feature) pairs by a maximum-entropy model, which is a classifier too.

    A test such as `<EC>min(red) > 125` is read at the `start` world. The relations are selected first,
    and then the features under them. `transform` gives the truth of the kept tests, and a modal learner
    takes the result as `features=MEFS()`.

    Parameters
    ----------
    features, relations, step
        As for the learners. By default mean, max and min; U and the identity are always tried.
    start
        "center", "global" for the whole instance, or a world.
    max_atoms
        1, or 2 to try conjunctions that hold at one successor as well.
    tol
        The least fall in relative entropy, in nats per instance, that earns a test or a relation its place.
    penalty
        The fall over all instances must also pass this multiple of the log of the number of candidates,
        which the best useless candidate seldom does. Lower it to keep more.
    significance
        A test stays for a class if its share of that class's weights, over its share of all, reaches this.
    prior_variance
        Of the Gaussian prior on each weight.
    max_tests
        The most (test, class) pairs.

    Attributes
    ----------
    tests_
        The kept tests, as formulas.
    weights_, intercept_
        `(tests, classes)` and `(classes,)`. The class with the largest sum wins.
    scores_
        A DataFrame of each (test, class) pair, with its relation, features and weight.
    selection_
        The kept `features` and `relations`.

    >>> random = np.random.default_rng(0)
    >>> X, y = random.uniform(0, 1, (100, 2, 5, 5)), np.arange(100) % 2
    >>> X[:, 1, 0, 0] = 9  # every image has a bright corner
    >>> X[y == 1, 1, 1, 2] = 9  # and half have a bright pixel that touches the centre
    >>> model = MEFS(features=("min", "max")).fit(X, y)
    >>> model.tests_, model.score(X, y)
    ((parse('<EC>min(x1) > 5'),), 1.0)
    """

    _parameter_constraints = {
        "max_atoms": [whole(1, 2)],
        "tol": [number(0)],
        "penalty": [number(0)],
        "significance": [number(0)],
        "prior_variance": [number(1e-6, 1e6)],
        "max_tests": [whole(1)],
    }

    def __init__(
        self,
        features: Any = None,
        *,
        relations: Any = None,
        start: Any = "center",
        step: int | Sequence[int] | str = "auto",
        max_atoms: int = 2,
        tol: float = 1e-3,
        penalty: float = 1.0,
        significance: float = 0.5,
        prior_variance: float = 10.0,
        max_tests: int = 200,
    ) -> None:
        self.features, self.relations, self.start, self.step = features, relations, start, step
        self.max_atoms, self.tol, self.penalty, self.significance = max_atoms, tol, penalty, significance
        self.prior_variance, self.max_tests = prior_variance, max_tests

    def fit(self, X: Any, y: Any) -> Self:
        self._check_parameters()
        data = self._remember(X)
        self.classes_, labels, rows = classes_of(y, len(data), "MEFS")
        data = data if len(rows) == len(data) else data[rows]
        self.step_ = self._choose_step(data)
        features = Columns.of(data, None, self.features).features()
        relations = [identity(data.d), *relation_set(self.relations, data.d), *[UNIVERSAL] * bool(data.d)]
        count = 2 * len(relations) * len(features)
        check_size(8.0 * count * len(data), f"Trying {count:,} candidates on {len(data):,} instances")
        values = self._viewpoint.extremes(features, relations, data).reshape(count, len(data))
        candidates = [_Candidate(*parts) for parts in itertools.product(relations, features, (1, -1))]
        indicators = self._select(values, candidates, data, labels)
        self._adopt(indicators, candidates, data, labels)
        return self

    def _select(
        self, values: np.ndarray, candidates: list[_Candidate], data: Dataset, labels: np.ndarray
    ) -> list[Indicator]:
        """Select relations, then features under them, then tests on these. Adds to `candidates`."""
        chance = self.penalty * math.log(_CUTS * len(candidates) * (len(self.classes_) - 1))
        least = max(self.tol * len(data), 1e-6)
        search = Admission(values, labels, self.prior_variance, max(least, chance))

        def settle(group_of: Callable[[_Candidate], Hashable]) -> None:
            search.grow(self.max_tests)
            search.drop_groups(lambda own: group_of(candidates[own.column]))
            kept = {group_of(candidates[own.column]) for own in search.indicators}
            search.open[:] = [group_of(candidate) in kept for candidate in candidates]

        settle(lambda candidate: candidate.relation)
        if self.max_atoms == 2 and data.d and (pairs := _pairs(search, candidates)):
            tests = [self._test(pair.relation, pair.fixed) for pair in pairs]
            search.offer(self._viewpoint.truth(tests, data).T)
            candidates += pairs
        settle(lambda candidate: candidate._replace(sign=0))
        # Few candidates are left, and a needless test on a kept feature misleads nobody.
        search.least_gain = max(least, chance / 4)
        search.grow(self.max_tests)
        search.drop_groups(lambda own: own)
        search.drop_shared(self.significance)
        return search.indicators

    def _choose_step(self, data: Dataset) -> tuple[int, ...]:
        """The step of a tree, so that a tree which is fed by this selection starts from the same centre."""
        frame = choose_frame(self.step, TREE_CELLS, data, bytes_per_world=1)
        if isinstance(self.step, str) and not isinstance(self.start, str):
            # A start given by hand has to be a world of the frame.
            runs = zip(world_bounds(self.start, frame.shape), frame.shape, frame.step, strict=True)
            steps = [
                next(own for own in range(step, 0, -1) if start % own == 0 and stop % extent % own == 0)
                for (start, stop), extent, step in runs
            ]
            frame = Frame.of(frame.shape, steps)
        frame.require(1 << 24, "MEFS")
        return frame.step

    @property
    def _viewpoint(self) -> Viewpoint:
        return Viewpoint(self.start, self.step_)

    def _test(self, relation: Relation, atoms: Sequence[f.Formula]) -> f.Formula:
        local = f.conjunction(atoms)
        test = local if relation == identity(self.schema_.d) else f.Diamond(relation, local)
        return test.with_step(self.step_)

    def _adopt(
        self, indicators: list[Indicator], candidates: list[_Candidate], data: Dataset, labels: np.ndarray
    ) -> None:
        """Write the chosen tests as formulas, and fit their weights on what the checker says of them."""
        relations = [candidates[own.column].relation for own in indicators]
        atoms = [candidates[own.column].atoms(own.low, own.high) for own in indicators]
        tests, classes = list(map(self._test, relations, atoms)), len(self.classes_)
        self.tests_ = tuple(dict.fromkeys(tests))
        places = np.array([self.tests_.index(test) for test in tests], int)
        owners = np.array([own.owner for own in indicators], int)
        truth = np.c_[np.ones((len(data), classes)), self._viewpoint.truth(self.tests_, data)[:, places]]
        weights = fit_weights(truth, np.r_[np.arange(classes), owners], labels, self.prior_variance).weights
        self.intercept_, self.weights_ = weights[:classes], np.zeros((len(self.tests_), classes))
        np.add.at(self.weights_, (places, owners), weights[classes:])
        self.scores_ = pd.DataFrame(
            {
                "test": list(map(str, tests)),
                "relation": list(map(str, relations)),
                "features": [" & ".join(str(atom.feature) for atom in own) for own in atoms],
                "class": self.classes_[owners],
                "weight": weights[classes:],
            }
        )
        features = tuple(dict.fromkeys(atom.feature for own in atoms for atom in own))
        self._keep_functions(feature.function for feature in features)
        always = (UNIVERSAL, identity(data.d))
        self.selection_ = Selection(
            # Where nothing varies there is no test, and a learner still needs a feature to look at.
            features or (candidates[0].feature,),
            relations=tuple(str(own) for own in dict.fromkeys(relations) if own not in always),
        )

    def transform(self, X: Any) -> np.ndarray:
        """`(instances, tests)`: 1 where a test holds at the start world, and else 0."""
        data = self._align(X)
        return self._viewpoint.truth(self.tests_, data).astype(float)

    def predict_proba(self, X: Any) -> np.ndarray:
        return softmax(np.asarray(self.transform(X)) @ self.weights_ + self.intercept_, axis=1)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def get_support(self, indices: bool = False) -> np.ndarray:
        """Which variables the kept tests read."""
        check_is_fitted(self)
        mask = np.isin(self.schema_.variables, [feature.variable for feature in self.selection_.features])
        return np.flatnonzero(mask) if indices else mask

    def _names(self, variables: Sequence[str]) -> list[str]:
        names = dict(zip(self.schema_.variables, variables, strict=True))
        return [str(_renamed(test, names)) for test in self.tests_]


def _renamed(test: f.Formula, names: dict[str, str]) -> f.Formula:
    match test:
        case f.Comparison(feature=feature):
            renamed = replace(feature, variable=names[feature.variable])
            return f.Comparison(renamed, test.comparator, test.threshold)
        case f.Diamond():
            return f.Diamond(test.relation, _renamed(test.operand, names))
    return f.conjunction(_renamed(part, names) for part in test.children).with_step(test.step)


def _pairs(search: Admission, candidates: list[_Candidate]) -> list[_Candidate]:
    """Conjunctions of two of the atoms that, under one open relation, best point to one class."""
    scores = search.z_scores()
    best, cuts = scores.max(axis=1), scores.argmax(axis=1)
    relations = np.array([candidate.relation for candidate in candidates])
    pairs: dict[tuple[Relation, frozenset[f.Comparison]], _Candidate] = {}
    for relation in dict.fromkeys(relations[search.open]):
        columns = np.flatnonzero(relations == relation)
        for owner in range(search.classes):
            atoms: dict[str, f.Comparison] = {}
            for column in columns[np.argsort(-best[columns, owner], kind="stable")]:
                if len(atoms) == _PAIRED or best[column, owner] <= 0:
                    break
                if (variable := candidates[column].feature.variable) not in atoms:
                    atoms[variable] = candidates[column].atoms(*search.gap(column, cuts[column, owner]))[0]
            for two in itertools.combinations(atoms.values(), 2):
                pairs.setdefault((relation, frozenset(two)), _Candidate(relation, two[0].feature, 1, two))
    return list(pairs.values())
