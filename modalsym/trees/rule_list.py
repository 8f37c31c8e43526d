"""`RuleList`: a few ordered rules that stand for a forest, and `summarize`, which finds them."""

import functools
import math
import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from modalsym.checking.checker import check_many
from modalsym.data.dataset import Dataset
from modalsym.data.distributed import map_instances
from modalsym.data.fitting import SchemaMixin, group_indices
from modalsym.errors import DataError, ModalsymError
from modalsym.features.registry import UserFunction, register_feature
from modalsym.logic import formulas as f
from modalsym.trees import scoring
from modalsym.trees.distilling import distil
from modalsym.trees.fitted import Classifier
from modalsym.trees.forest import ModalForestClassifier
from modalsym.trees.learner import class_weights
from modalsym.trees.rules import Rule
from modalsym.trees.targets import checked_labels

#: Fidelity is measured on one fold after another, until so many instances have been held out.
_FOLDS, _ENOUGH_HELD_OUT = 5, 100


class RuleList(SchemaMixin, ClassifierMixin, BaseEstimator):
    """An ordered list of modal rules. The first that is true of an instance decides, and the last is `true`.

    `summarize` makes one from a fitted forest, and `fit` from a default forest of its own.

    Attributes
    ----------
    rules_
        A rule's metrics are those of the instances that it decides. Each formula carries its own step.
    fidelity_
        The share of held-out instances on which list and forest agree, as `summarize` describes.

    >>> import modalsym as ms
    >>> rules = RuleList(max_rules=5).fit(*ms.datasets.order(100, seed=0))
    >>> rules.score(*ms.datasets.order(100, seed=1)) > 0.9
    True
    """

    rules_: list[Rule]
    fidelity_: float
    classes_: np.ndarray
    #: The user's own functions that the rules may name, which are pickled with the list.
    functions_: dict[str, UserFunction]

    def __init__(self, max_rules: int = 20, random_state: Any = 0) -> None:
        self.max_rules, self.random_state = max_rules, random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Grow a default forest and summarize it."""
        forest = ModalForestClassifier(random_state=self.random_state).fit(X, y, groups=groups)
        return self._summarize(forest, X, y, None, groups)

    def _summarize(self, forest: Classifier, X: Any, y: Any, held_out: Any, groups: Any) -> Self:
        if not (isinstance(self.max_rules, Integral) and self.max_rules >= 1):
            raise ModalsymError(f"max_rules must be a whole number from 1 up, not {self.max_rules!r}.")
        data = forest._align(X)
        labels, groups = _known_labels(forest, y, len(data)), group_indices(groups, len(data))
        if held_out is not None:
            held_out = forest._align(held_out)
        if not len(data) or (held_out is not None and not len(held_out)):
            raise DataError("There are no instances to summarize the forest on, or none in held_out.")
        seed = check_random_state(self.random_state).randint(1 << 31)
        self.schema_, self.classes_ = forest.schema_, forest.classes_
        self.functions_ = forest.functions_
        self.rules_ = _rules(forest, data, labels, self.max_rules, seed)
        if held_out is None:
            self.fidelity_ = _refitted_fidelity(forest, data, labels, groups, self.max_rules, seed)
        else:
            self.fidelity_ = float(np.mean(self.predict(held_out) == forest.predict(held_out)))
        return self

    def _align(self, X: Any) -> Dataset:
        data = super()._align(X)
        for name, function in getattr(self, "functions_", {}).items():
            register_feature(function, name)  # in a new process, or after another took the name
        return data

    def apply(self, X: Any) -> np.ndarray:
        """For each instance, the index in `rules_` of the first rule that is true of it."""
        data = self._align(X)
        return _firsts([rule.formula for rule in self.rules_], data)

    def _slots(self) -> np.ndarray:
        slots = {label: slot for slot, label in enumerate(self.classes_.tolist())}
        return np.array([slots[rule.prediction] for rule in self.rules_])

    def predict(self, X: Any) -> np.ndarray:
        """The prediction of the first rule that is true."""
        fired = self.apply(X)
        return self.classes_[self._slots()[fired]]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The deciding rule's confidence for its class, and the rest shared evenly among the other classes.

        The forest's vote counts as one more instance of the rule's class, which so always comes first.
        """
        fired, classes = self.apply(X), len(self.classes_)
        own = np.array([(rule.confidence * rule.support + 1) / (rule.support + 1) for rule in self.rules_])
        chosen = self._slots()[:, None] == np.arange(classes)
        return np.where(chosen, own[:, None], (1 - own[:, None]) / max(1, classes - 1))[fired]

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not hasattr(self, "rules_"):
            return super()._repr_mimebundle_(**options)
        from modalsym.views.notebook import model_html

        return {"text/plain": repr(self), "text/html": model_html(self)}


def summarize(
    forest: Any,
    X: Any,
    y: Any,
    max_rules: int = 20,
    *,
    held_out: Any = None,
    groups: Any = None,
    random_state: Any = 0,
) -> RuleList:
    """A fitted forest of classifiers, boiled down to at most `max_rules` ordered rules, the last `true`.

    `X` and `y` are the forest's training data. The forest reproduces those labels, so agreeing with it there
    proves nothing. `fidelity_` is the agreement on `held_out`: instances, without labels, that the forest
    has never seen. Without them it is cross-validated: a copy of the forest is fitted and summarized on
    four fifths of `X`, keeping `groups` together, and the two are compared on the rest.

    >>> import modalsym as ms
    >>> X, y = ms.datasets.order(200, seed=0)
    >>> rules = summarize(ms.ModalForestClassifier(random_state=0).fit(X, y), X, y)
    >>> len(rules.rules_) < 6, rules.fidelity_ > 0.9
    (True, True)
    """
    if not isinstance(forest, Classifier):
        raise ModalsymError(f"summarize takes a fitted ModalForestClassifier, not a {type(forest).__name__}.")
    check_is_fitted(forest)
    return RuleList(max_rules, random_state)._summarize(forest, X, y, held_out, groups)


def _known_labels(forest: Classifier, y: Any, count: int) -> np.ndarray:
    labels = checked_labels(y, count, "summarize")
    with warnings.catch_warnings(action="ignore"):  # of the labels that are refused below
        spelled = scoring.model_labels(forest, labels, count).tolist()
    slots = {label: slot for slot, label in enumerate(forest.classes_.tolist())}
    for row, label in enumerate(spelled):
        if label not in slots:
            raise DataError(f"Instance {row} has the label {label!r}, which the forest never saw.")
    return forest.classes_[[slots[label] for label in spelled]]


def _firsts(formulas: Sequence[f.Formula], data: Dataset) -> np.ndarray:
    return map_instances(functools.partial(_first_true, formulas), data)


def _first_true(formulas: Sequence[f.Formula], data: Dataset) -> np.ndarray:
    return check_many(formulas, data).argmax(axis=0)


def _rules(forest: Classifier, data: Dataset, labels: np.ndarray, most: int, seed: int) -> list[Rule]:
    """The list, with metrics that the checker gives on all of the data."""
    classes, slots = forest.classes_.tolist(), np.searchsorted(forest.classes_, labels)
    weights = class_weights(forest, labels)
    formulas, outcomes = distil(forest, data, slots, weights, most, np.random.default_rng(seed))
    fired = _firsts(formulas, data)
    counts = np.zeros((len(formulas), len(classes)))
    np.add.at(counts, (fired, slots), weights)
    shares, rules = counts.sum(axis=0) / counts.sum(), []
    for index, (formula, outcome, own) in enumerate(zip(formulas, outcomes, counts, strict=True)):
        # Where real instances outvote the made-up ones, they have the last word.
        outcome = outcome if own[outcome] == own.max() else int(own.argmax())
        confidence = float(own[outcome] / (own.sum() or 1))
        lift = confidence / float(shares[outcome] or 1)
        rules.append(Rule(formula, classes[outcome], int((fired == index).sum()), confidence, lift))
    return rules


def _refitted_fidelity(
    forest: Classifier, data: Dataset, labels: np.ndarray, groups: np.ndarray | None, most: int, seed: int
) -> float:
    """NaN if the data cannot be split: one instance, one group, or patches that all overlap."""
    units = len(data) if groups is None else int(groups.max()) + 1
    agreed: list[bool] = []
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of classes too rare for the folds
        try:
            folds = scoring.folds(forest, data, labels, groups, min(_FOLDS, units), seed)
        except DataError:
            return math.nan
    for train, test in folds:
        twin = clone(forest)
        if twin.random_state is None:
            twin.set_params(random_state=seed)
        twin.fit(data[train], labels[train], groups=None if groups is None else groups[train])
        rules = _rules(twin, data[train], labels[train], most, seed)
        fired = _firsts([rule.formula for rule in rules], twin._align(data[test]))
        votes = twin.predict(data[test]).tolist()
        agreed += [rules[index].prediction == vote for index, vote in zip(fired, votes, strict=True)]
        if len(agreed) >= _ENOUGH_HELD_OUT:
            break
    return float(np.mean(agreed)) if agreed else math.nan
