"""The folds on which a method validates its own choices."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import model_selection

from modalsym.data.dataset import Dataset
from modalsym.data.fitting import group_indices
from modalsym.data.splitting import seeded_folds
from modalsym.errors import DataError
from modalsym.selection.base import is_numeric

Folds = list[tuple[np.ndarray, np.ndarray]]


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
    """The folds of a splitter, or so many seeded ones.

    These are stratified, and keep groups whole and overlapping patches apart.
    """
    cv = 5 if cv is None else cv
    if not isinstance(cv, Integral):
        return list(model_selection.check_cv(cv).split(data, y, groups))
    units = len(y if groups is None else np.unique(groups))
    if units < 2:
        raise DataError("Cross-validation needs two groups or more, and there is one.")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        return seeded_folds(data, y, groups, min(int(cv), units), not is_numeric(y))
