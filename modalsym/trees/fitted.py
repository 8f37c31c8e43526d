"""What a fitted tree and a fitted forest have in common: predictions, rules and importances."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from modalsym.data.dataset import Dataset
from modalsym.errors import ModalsymError, unknown_name
from modalsym.features.registry import UserFunction, register_feature, registered
from modalsym.logic import formulas as f
from modalsym.trees.alphabet import Alphabet
from modalsym.trees.learner import Learner
from modalsym.trees.routing import Router
from modalsym.trees.rules import Rule, decision, leaf_formulas, leaf_outcomes
from modalsym.trees.structure import COLUMN, RELATION, Tree
from modalsym.trees.sweeps import Targets

_CACHED = ("rules_", "estimators_")


class TreeModel(Learner):
    alphabet_: Alphabet
    trees_: list[Tree]
    #: Of the whole training set: each class's share of the weight, or the variance of the target.
    baseline_: np.ndarray
    #: The user's own functions that the alphabet names, which are pickled with the model.
    functions_: dict[str, UserFunction]

    def _adopt(self, alphabet: Alphabet, trees: Sequence[Tree], baseline: np.ndarray) -> None:
        """Become the model of these trees. With `schema_` and `classes_`, they are all of the fitted state."""
        for name in _CACHED:
            self.__dict__.pop(name, None)
        self.alphabet_, self.trees_, self.baseline_ = alphabet, list(trees), baseline
        names = {column.function or "" for column in alphabet.columns if isinstance(column, f.Feature)}
        self.functions_ = {name: function for name in names if (function := registered(name))}
        self._routers: list[Router] = []

    def __sklearn_is_fitted__(self) -> bool:
        return "trees_" in self.__dict__

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in super().__getstate__().items() if name not in _CACHED}
        return state | ({"_routers": []} if "_routers" in state else {})

    @property
    def _router(self) -> Router:
        check_is_fitted(self)
        if not self._routers:
            self._routers.append(Router(self.alphabet_, self.trees_))
        return self._routers[0]

    def _align(self, X: Any) -> Dataset:
        data = super()._align(X)
        for name, function in self.functions_.items():
            register_feature(function, name)  # in a new process, or after another took the name
        return data

    @property
    def step_(self) -> tuple[int, ...]:
        """The step of each axis, in which the rules are read."""
        return self.alphabet_.step

    def _rules(self, tree: Tree, least: int = 0) -> list[Rule]:
        formulas = dict(leaf_formulas(self.alphabet_, tree, least))
        outcomes = leaf_outcomes(self, tree, list(formulas))
        return [Rule(formula, *outcome) for formula, outcome in zip(formulas.values(), outcomes, strict=True)]

    def _rule_indices(self, X: Any) -> np.ndarray:
        """`(instances, trees)`: the place of each instance's leaf among its tree's rules."""
        leaves = self._router.leaves(self._align(X), self.n_jobs).astype(np.intp)
        for own, tree in zip(leaves.T, self.trees_, strict=True):
            places, order = np.zeros(len(tree.decisions), np.intp), tree.leaves
            places[order] = np.arange(len(order))
            own[:] = places[own]
        return leaves

    def importances(self, by: str = "variable") -> pd.DataFrame:
        """The share of the fall in impurity that is owed to each "variable", "function", "feature" or "relation".

        A pair decision shares its gain evenly between its two features, and between its two relations.

        >>> import modalsym as ms
        >>> tree = ms.ModalTreeClassifier().fit([[0, 1], [0, 2], [0, 8], [0, 9]], list("aabb"))
        >>> tree.importances()["importance"].to_dict()
        {'x1': 1.0, 'x0': 0.0}
        """
        check_is_fitted(self)
        if by not in OWNERS:
            raise ModalsymError(unknown_name("kind of importance", by, OWNERS))
        totals: Counter[str] = Counter(dict.fromkeys(self.schema_.variables if by == "variable" else (), 0))
        nodes = Tree(*map(np.concatenate, zip(*self.trees_, strict=True)))
        gains = np.concatenate([(gain := tree.gain) / (gain.sum() or 1) for tree in self.trees_])
        # Nodes that share a relation and a column are credited together.
        kinds = nodes.decisions[:, RELATION].astype(np.int64) << 32 | nodes.decisions[:, COLUMN]
        _, firsts, kind_of = np.unique(
            np.where(nodes.is_leaf, -1, kinds), return_index=True, return_inverse=True
        )
        for node, share in zip(firsts.tolist(), np.bincount(kind_of, gains).tolist(), strict=True):
            owners = OWNERS[by](decision(self.alphabet_, nodes, node).formula) if share else []
            totals.update({owner: share * owners.count(owner) / len(owners) for owner in owners})
        shares = pd.Series(totals, dtype=float, name="importance").rename_axis(by)
        return (shares / (shares.sum() or 1)).sort_values(ascending=False, kind="stable").to_frame()

    @property
    def feature_importances_(self) -> np.ndarray:
        """The importance of each variable, in the order of the data."""
        return self.importances()["importance"].loc[list(self.schema_.variables)].to_numpy(copy=True)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        from modalsym.views.notebook import model_html

        return {"text/plain": repr(self), "text/html": model_html(self)}


def _of_features(name: Callable[[f.Feature], str], formula: f.Formula) -> list[str]:
    return list(map(name, formula.features))


OWNERS: dict[str, Callable[[f.Formula], list[str]]] = {
    "variable": functools.partial(_of_features, lambda feature: feature.variable),
    "function": functools.partial(_of_features, lambda feature: feature.function or "value"),
    "feature": functools.partial(_of_features, str),
    "relation": lambda formula: (
        [str(part.relation) for part in formula.walk() if isinstance(part, f.Modal)] or ["="]
    ),
}


def baseline(targets: Targets) -> np.ndarray:
    if not targets.numeric:
        return np.bincount(targets.slots, targets.weights, targets.slot_count) / targets.weights.sum()
    total = targets.weights.sum()
    deviations = targets.values - (targets.weights * targets.values).sum() / total
    return (targets.weights * deviations**2).sum(keepdims=True) / total


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, TreeModel):
    class_weight: Any = None

    _criteria: ClassVar[tuple[str, ...]] = ("entropy", "gini", "log_loss")

    def predict_proba(self, X: Any) -> np.ndarray:
        """`(instances, classes)`: the classes' shares in each instance's leaf, averaged over the trees."""
        return self._router.mean_value(self._align(X), self.n_jobs)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class. A tie goes to the first in `classes_`."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    @property
    def n_classes_(self) -> int:
        return len(self.classes_)


class Regressor(RegressorMixin, TreeModel):
    _criteria: ClassVar[tuple[str, ...]] = ("squared_error",)

    def predict(self, X: Any) -> np.ndarray:
        """The mean target in each instance's leaf, averaged over the trees."""
        return self._router.mean_value(self._align(X), self.n_jobs)[:, 0]
