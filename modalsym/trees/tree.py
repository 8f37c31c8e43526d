"""The single modal decision tree, as a classifier and as a regressor."""

import functools
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from modalsym.data.dataset import Dataset
from modalsym.runtime.threads import in_background
from modalsym.selection.steps import TREE_CELLS
from modalsym.trees.fitted import Classifier, Regressor, TreeModel, baseline
from modalsym.trees.growth import grow
from modalsym.trees.pruning import significant_splits
from modalsym.trees.rules import Rule
from modalsym.trees.structure import Tree
from modalsym.trees.styles import Style, tree_style

#: The most (feature, spot) candidates that a node tries. Past so many instances it falls with their root.
_SPOT_CANDIDATES, _SPOT_INSTANCES = 12_000, 400
#: A tree on a smaller table is done before anyone could press Ctrl-C, and need not start a thread.
_INTERRUPTIBLE_FROM = 1 << 16


@dataclass(kw_only=True, eq=False, repr=False)
class ModalTree(TreeModel):
    prune: bool | str = "auto"

    _cells: ClassVar[int] = TREE_CELLS

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn a tree. Instances of one of the `groups`, such as a subject's trials, are not separate evidence."""
        problem = self._problem(X, y, sample_weight, groups)
        alphabet, (grower,) = self._growers(problem)
        draws = self.max_features is not None or self.splitter == "random"
        # Otherwise only the samples of large nodes are random, and a table has none.
        seeded = draws or (alphabet.d and self.random_state is not None)
        seed = check_random_state(self.random_state).randint(1 << 31) if seeded else 0
        stop = np.zeros(1, bool)
        sized = self.max_depth or self.max_leaf_nodes or self.ccp_alpha or self.min_impurity_decrease
        prune = not sized if self.prune == "auto" else self.prune
        if prune and self.criterion != "gini":  # whose gain is not in nats
            grower = grower._replace(stopping=grower.stopping._replace(patience=2))
        growing = grow([(grower, problem.targets, seed)], stop)
        if len(grower.table.codes) > _INTERRUPTIBLE_FROM:
            growing = in_background(next, [growing], 1, lambda: stop.fill(True))
        ((tree, tried),) = growing
        if prune:
            share = problem.independence * problem.substance
            tree = tree.pruned(significant_splits(tree, tried, problem.targets.numeric, share))
        self._adopt(alphabet, [self._trimmed(tree)], baseline(problem.targets))
        return self

    def _most_spots(self, features: int, instances: int) -> int:
        return max(4, int(_SPOT_CANDIDATES * min(1, _SPOT_INSTANCES / instances) ** 0.5) // features)

    def _styles(self, data: Dataset, features: int) -> list[Style]:
        return [tree_style(data.d, self.scopes)]

    @property
    def tree_(self) -> Tree:
        return self.trees_[0]

    @functools.cached_property
    def rules_(self) -> list[Rule]:
        """A rule for each leaf. On any instance exactly one of them is true."""
        check_is_fitted(self)
        return self._rules(self.tree_)

    def apply(self, X: Any) -> np.ndarray:
        """For each instance, the index in `rules_` of the rule that is true of it."""
        return self._rule_indices(X)[:, 0]

    def get_n_leaves(self) -> int:
        check_is_fitted(self)
        return int(self.tree_.is_leaf.sum())

    def get_depth(self) -> int:
        check_is_fitted(self)
        return int(self.tree_.depth.max())


@dataclass(kw_only=True, eq=False, repr=False)
class ModalTreeClassifier(ModalTree, Classifier):
    """A decision tree whose decisions are modal formulas, and whose printed rules are exactly what it does.

    Parameters
    ----------
    features
        Function names, texts such as `"max(red)"`, named callables, or a selector to be fitted in `fit`.
    relations
        "IA", "IA7", "IA3", "RCC8", "RCC5" or a list of names. By default IA7 on series and RCC8 above.
    step
        The worlds' ends are multiples of it. "auto" keeps their number small.
    start
        "global", "center" or a world: where the relations lead away from at the root.
    scopes, lookahead
        Whether `size`, `at` and `within` may be used, and whether pair decisions may.
    max_modal_depth
        How deep a rule may nest its modalities.
    prune
        Whether to drop the splits that do no better than chance. "auto" does unless `max_depth`,
        `max_leaf_nodes`, `min_impurity_decrease` or `ccp_alpha` sets the size.
    n_jobs
        Threads. None is every core.

    The other parameters are those of scikit-learn's `DecisionTreeClassifier`.

    >>> import modalsym as ms
    >>> X, y = ms.datasets.patches(200, seed=0)
    >>> tree = ModalTreeClassifier().fit(X, y)
    >>> print(tree.rules_[1].formula)
    [U](min(red) > ... -> <EC>max(green) < ...)
    """


@dataclass(kw_only=True, eq=False, repr=False)
class ModalTreeRegressor(ModalTree, Regressor):
    """A modal tree for a numeric target, by squared error. Its parameters are `ModalTreeClassifier`'s.

    >>> X = np.zeros((40, 1, 8))
    >>> X[np.arange(20), 0, np.arange(20) % 8] = 10
    >>> tree = ModalTreeRegressor().fit(X, X.max(axis=(1, 2)))
    >>> print(tree.rules_[0])
    <U>min(x0) > 5  =>  10  (support 20, confidence 1.00)
    """

    criterion: str = "squared_error"
