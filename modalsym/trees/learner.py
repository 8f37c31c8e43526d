"""`Learner`: the parameters that trees and forests share, and the way from them to a `Grower`."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import has_fit_parameter

from modalsym.data.dataset import Dataset
from modalsym.data.fitting import SchemaMixin, group_indices
from modalsym.errors import DataError, ModalsymError
from modalsym.logic import formulas as f
from modalsym.logic.relations import relation_set
from modalsym.selection.base import Selection
from modalsym.selection.offers import choose_features
from modalsym.selection.steps import choose_frame
from modalsym.trees import targets as target_checks
from modalsym.trees import vocabulary
from modalsym.trees.alphabet import Alphabet
from modalsym.trees.growth import Grower, Stopping
from modalsym.trees.pair_discovery import discover_pairs
from modalsym.trees.pair_trial import pairs_pay
from modalsym.trees.parameters import as_count, check_parameters, features_tried
from modalsym.trees.pruning import best_first_splits, paying_splits
from modalsym.trees.search import ALL
from modalsym.trees.structure import Tree
from modalsym.trees.styles import Style, default_functions
from modalsym.trees.sweeps import Targets
from modalsym.trees.training import Training

#: Each link of a chain nests its rule two deeper, and every rule has to stay within `MAX_NESTING`.
MAX_MODAL_DEPTH = 32


class Problem(NamedTuple):
    """What `fit` was given, checked, and without the instances that have no weight."""

    data: Dataset
    targets: Targets
    groups: np.ndarray | None
    #: Where these instances stand among those given.
    rows: np.ndarray
    #: The share of the instances that are separate evidence, given their groups ...
    independence: float
    #: ... and the share of the weight that is evidence at all, and not mere emphasis.
    substance: float


@dataclass(kw_only=True, eq=False, repr=False)
class Learner(SchemaMixin, BaseEstimator):
    features: Any = None
    relations: Any = None
    step: Any = "auto"
    start: Any = "global"
    scopes: bool = True
    lookahead: bool = True
    max_modal_depth: int | None = None
    criterion: str = "entropy"
    splitter: str = "best"
    max_depth: int | None = None
    min_samples_split: int | float = 2
    min_samples_leaf: int | float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: Any = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    random_state: Any = None
    n_jobs: int | None = None

    _criteria: ClassVar[tuple[str, ...]]
    #: The cells that `step="auto"` cuts a long axis into.
    _cells: ClassVar[int]
    _is_forest: ClassVar[bool] = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags

    def _check_parameters(self) -> None:
        check_parameters(vars(self), self._criteria)

    def _problem(self, X: Any, y: Any, sample_weight: Any, groups: Any, warm: bool = False) -> Problem:
        self._check_parameters()
        # If this fit fails, old trees must not be left to answer with the new variables and classes.
        for name in [name for name in vars(self) if name.endswith("_") and not warm]:
            delattr(self, name)
        data = self._align(X) if warm else self._remember(X)
        labels = target_checks.checked_labels(y, len(data), type(self).__name__)
        weights = target_checks.checked_weights(sample_weight, len(data))
        repeats = weights if target_checks.are_counts(weights) else np.ones(len(data))
        groups = group_indices(groups, len(data))
        if self.criterion == "squared_error":
            outcomes, classes = target_checks.numeric_values(labels), 0
        else:
            self.classes_, outcomes = target_checks.encode_classes(labels)
            classes = len(self.classes_)
            weights = weights * class_weights(self, labels)
        rows = np.flatnonzero(weights)
        if not len(rows):
            raise DataError("Every sample weight is zero, so there is nothing to learn from.")
        targets = target_checks.make_targets(
            outcomes[rows], classes, weights[rows], self.criterion in ("entropy", "log_loss")
        )
        groups = groups if groups is None else groups[rows]
        return Problem(
            data if len(rows) == len(data) else data[rows],
            targets,
            groups,
            rows,
            target_checks.independence(targets, groups),
            target_checks.substance(targets.weights, repeats[rows]),
        )

    def _selection(self, problem: Problem) -> Selection:
        data, targets = problem.data, problem.targets
        if hasattr(self.features, "fit"):
            labels = targets.values if targets.numeric else self.classes_[targets.slots]
            grouped = problem.groups is not None and has_fit_parameter(self.features, "groups")
            selector = clone(self.features)
            if selector.get_params(deep=False).get("target") == "auto":
                selector.set_params(target="numeric" if targets.numeric else "classes")
            self.selector_ = selector.fit(data, labels, **({"groups": problem.groups} if grouped else {}))
            if not hasattr(selector, "selection_"):
                raise ModalsymError(
                    f"{type(selector).__name__} does not select features that a rule can name. "
                    "Put it before the learner in a Pipeline."
                )
            return self.selector_.selection_
        if self.features is not None:
            return Selection(self.features)
        return Selection(default_functions(data.shape[2:], self._is_forest) if data.d else data.variables)  # type: ignore[arg-type]

    def _dtype(self, data: Dataset) -> type:
        """One tree, or a table, gets fine thresholds. The trees of a forest make up for coarse ones."""
        return np.uint8 if self._is_forest and data.d else np.uint16

    def _alphabet(self, problem: Problem) -> Alphabet:
        data, selection = problem.data, self._selection(problem)
        if data.d or self.features is not None:
            features = choose_features(selection.features, data)
        else:  # a table's own variables need no reading or checking
            features = tuple(f.Feature(None, variable) for variable in data.variables)
        frame = choose_frame(
            self.step, self._cells, data, len(features) * len(data) * np.dtype(self._dtype(data)).itemsize
        )
        Training.require_room(frame, len(features), len(data), self._dtype(data))
        windows = list(
            dict.fromkeys(vocabulary.snapped(window, frame) for window in selection.windows if data.d)
        )
        scopes: tuple[f.Formula, ...] = (f.TRUE,)
        spots = np.empty((int(not data.d), data.d, 2), np.int64)
        if self.scopes and data.d:
            scopes = vocabulary.choose_scopes(frame, windows, rich=self._is_forest)
            spots = vocabulary.choose_spots(frame, windows, self._most_spots(len(features), len(data)))
        start = vocabulary.start_spot(self.start, frame, data)
        relations = relation_set(selection.relations if self.relations is None else self.relations, data.d)
        if start is None:
            return Alphabet(frame.step, features, relations, scopes, spots)
        return Alphabet(frame.step, features, relations, scopes, np.concatenate([spots, start]), len(spots))

    def _most_spots(self, features: int, instances: int) -> int:
        raise NotImplementedError

    def _styles(self, data: Dataset, features: int) -> list[Style]:
        raise NotImplementedError

    def _growers(self, problem: Problem, alphabet: Alphabet | None = None) -> tuple[Alphabet, list[Grower]]:
        """A grower for each style, on a known alphabet or on a new one, to which the pair search adds."""
        data, count = problem.data, len(problem.data)
        training = Training(alphabet or self._alphabet(problem), data, self._dtype(data), self.n_jobs)
        depth = min(MAX_MODAL_DEPTH, ALL if self.max_modal_depth is None else self.max_modal_depth)
        asked: dict[str, Any] = {"random_cuts": self.splitter == "random", "max_modal_depth": depth}
        if self.max_features != "auto":
            asked["columns"] = features_tried(self.max_features, training.features)
            if (
                asked["columns"] < training.features or self._is_forest
            ):  # a block of the bank would bring other features
                asked["blocks"] = 0
        leaf = as_count(self.min_samples_leaf, count)
        stopping = Stopping(
            min(self.max_depth or ALL, (self.max_leaf_nodes or ALL) - 1),
            max(2 * leaf, as_count(self.min_samples_split, count)),
            leaf,
            float(self.min_weight_fraction_leaf),
            float(self.min_impurity_decrease),
        )
        styles = [
            style._replace(effort=style.effort._replace(**asked))
            for style in self._styles(data, training.features)
        ]
        if self.lookahead and depth > 1 and alphabet is None and training.alphabet.relations:
            discover_pairs(
                training, styles[0], problem.targets, problem.independence, thorough=not self._is_forest
            )
            on_trial = self._is_forest and len(training.alphabet.columns) > training.features
            if on_trial and not pairs_pay(training, styles, stopping, problem.targets, problem.groups):
                training.drop_pairs()
        return training.alphabet, [training.grower(style, stopping) for style in styles]

    def _trimmed(self, tree: Tree) -> Tree:
        if self.max_leaf_nodes:
            tree = tree.pruned(best_first_splits(tree, self.max_leaf_nodes))
        if self.ccp_alpha:
            tree = tree.pruned(paying_splits(tree, tree.gain / tree.weight[0] - self.ccp_alpha))
        return tree


def class_weights(model: Learner, labels: np.ndarray) -> np.ndarray:
    class_weight = getattr(model, "class_weight", None)
    if class_weight is None:
        return np.ones(len(labels))
    try:
        factors = compute_sample_weight(
            "balanced" if class_weight == "balanced_subsample" else class_weight, labels
        )
    except ValueError as error:
        raise ModalsymError(f"class_weight: {error}") from None
    return target_checks.checked_weights(factors, len(labels))
