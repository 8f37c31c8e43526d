"""Class labels, and the folds on which a method validates its own choices."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import model_selection
from sklearn.exceptions import DataConversionWarning

from modalsym.data.dataset import Dataset
from modalsym.data.fitting import group_indices
from modalsym.data.splitting import seeded_folds
from modalsym.errors import DataError
from modalsym.selection.base import Target, is_numeric

Folds = list[tuple[np.ndarray, np.ndarray]]


def target_of(y: Any, count: int, owner: str, kind: str = "auto") -> Target:
    if y is None:
        raise DataError(f"{owner} requires y to be passed, but the target y is None.")
    return Target.of(y, count, kind)


def discrete_classes(target: Target, owner: str) -> np.ndarray:
    if target.classes is None or (target.classes.dtype.kind == "f" and (target.classes % 1).any()):
        raise DataError(f"Unknown label type: continuous. {owner} needs classes, and y holds fractions.")
    return target.classes


def classes_of(y: Any, count: int, owner: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The classes, the code of each labelled instance, and which instances these are."""
    target = target_of(y, count, owner, "classes")
    if np.asarray(y).ndim == 2:
        warnings.warn("A column-vector y was passed when a 1d array was expected.", DataConversionWarning, 3)
    return discrete_classes(target, owner), target.values, target.rows


def unit_codes(data: Dataset, groups: Any) -> np.ndarray:
    """A number for each instance, shared by those that are exact repeats or of one group."""
    count = len(data)
    repeats = pd.factorize(np.array([hash(instance.tobytes()) for instance in data]))[0]
    if (groups := group_indices(groups, count)) is None:
        return repeats
    links = (np.ones(count), (repeats, count + groups))
    graph = sparse.coo_array(links, shape=(2 * count, 2 * count))
    return sparse.csgraph.connected_components(graph, directed=False)[1][repeats]


def folds_of(cv: Any, data: Dataset, y: np.ndarray, groups: np.ndarray | None) -> Folds:
    """The folds of a splitter, or so many seeded ones: stratified, with groups whole and overlapping patches apart."""
    if not isinstance(cv, Integral):
        return list(model_selection.check_cv(cv).split(data, y, groups))
    units = len(y if groups is None else np.unique(groups))
    if units < 2:
        raise DataError("Cross-validation needs two groups or more, and there is one.")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        return seeded_folds(data, y, groups, min(int(cv), units), not is_numeric(y))
