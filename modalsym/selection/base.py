"""What all selectors share: the checks of their input, their names, and what a learner takes from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from modalsym.data.dataset import Dataset
from modalsym.data.fitting import SchemaMixin, one_each
from modalsym.data.labels import looks_numeric
from modalsym.errors import DataError, unknown_name
from modalsym.features.registry import UserFunction, register_feature, registered
from modalsym.logic.formulas import Feature, Run

TARGETS = ("auto", "classes", "numeric")


@dataclass(frozen=True)
class Selection:
    """What a learner takes from a fitted selector, as its `selection_`."""

    features: tuple[Feature, ...]
    #: The selected windows that are the same slice of every instance.
    windows: tuple[tuple[Run, ...], ...] = ()
    #: None leaves the choice of relations to the learner.
    relations: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Target:
    """The labels as scorers take them: integer codes for classes, or float64 for a numeric target."""

    #: One for each labelled instance.
    values: np.ndarray
    #: The instances that have a label.
    rows: np.ndarray
    #: What each code stands for. None for a numeric target.
    classes: np.ndarray | None

    @classmethod
    def of(cls, y: Any, count: int, kind: str = "auto") -> "Target":
        """The labels of `count` instances. NaN and None are missing labels.

        "auto" reads fractions as numeric, and whole numbers too if there are very many different ones.
        """
        if kind not in TARGETS:
            raise DataError(unknown_name("kind of target", str(kind), TARGETS))
        labels = one_each(y, count, "y")
        rows = np.flatnonzero(~pd.isna(labels))
        if not len(rows):
            raise DataError("Every label in y is missing. To select without labels, leave y out.")
        labels = pd.Series(labels[rows]).infer_objects().to_numpy()
        codes, classes = pd.factorize(labels, sort=True)
        if labels.dtype.kind == "f" and np.isinf(labels).any():
            raise DataError(f"The label of instance {rows[np.isinf(labels)][0]} is infinite.")
        if len(classes) < 2:
            what = "value" if kind == "numeric" else "class"
            raise DataError(
                f"y has only one {what}, {classes.tolist()[0]!r}, in {len(rows)} sample(s), so nothing can "
                "be told apart. To select without labels, leave y out."
            )
        categorical = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
        if kind == "classes" or (kind == "auto" and (categorical or not looks_numeric(classes, len(rows)))):
            return cls(codes.astype(np.int64), rows, classes)
        if labels.dtype.kind not in "biuf":
            raise DataError(f"A numeric target must hold numbers, and y holds {labels[0]!r}.")
        return cls(labels.astype(np.float64), rows, None)


def is_numeric(y: np.ndarray) -> bool:
    """Whether the `Target.values` that a scorer got are a numeric target, and not codes of classes."""
    return y.dtype.kind == "f"


class BaseSelector(SchemaMixin, TransformerMixin, BaseEstimator):
    """A transformer from a `Dataset` to a table. Subclasses write `fit`, `transform` and `_names`."""

    #: The user's own functions that the selected features name, which are pickled with the selector.
    functions_: dict[str, UserFunction]

    def _keep_functions(self, names: Iterable[str | None]) -> None:
        self.functions_ = {name: function for name in names if name and (function := registered(name))}

    def _align(self, X: Any) -> Dataset:
        data = super()._align(X)
        for name, function in self.functions_.items():
            register_feature(function, name)  # in a new process, or after another took the name
        return data

    def _names(self, variables: Sequence[str]) -> Sequence[str]:
        """The name of each output column, were `schema_.variables` called `variables`."""
        raise NotImplementedError

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The name of each column that `transform` gives."""
        check_is_fitted(self)
        own = self.schema_.variables
        variables = own if input_features is None else tuple(map(str, input_features))
        if len(variables) != len(own):
            raise DataError(
                f"input_features should have length equal to the number of variables ({len(own)}), "
                f"and has {len(variables)}."
            )
        if self.schema_.named and variables != own:
            raise DataError("input_features is not equal to feature_names_in_.")
        return np.array(self._names(variables), object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags
