"""What every estimator does with the arguments of `fit`: it checks them, and remembers the variables."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from modalsym.data.dataset import Dataset, as_dataset
from modalsym.data.schema import Schema
from modalsym.errors import DataError


def one_each(values: Any, count: int, name: str) -> np.ndarray:
    """Labels or groups as a flat array, with one for each instance."""
    # NumPy would turn a NaN in a list of texts into the text "nan".
    array = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if array.shape not in ((count,), (count, 1)):
        raise DataError(f"{name} has shape {array.shape}, and needs one value for each of {count} instances.")
    return array.ravel()


def group_indices(groups: Any, count: int) -> np.ndarray | None:
    """A number from 0 up for the group of each instance."""
    if groups is None:
        return None
    indices = pd.factorize(one_each(groups, count, "groups"))[0]
    if (indices < 0).any():
        raise DataError(f"The group of instance {indices.argmin()} is missing.")
    return indices


class SchemaMixin:
    """An estimator that remembers the variables it was fitted on, and checks new data against them."""

    def _remember(self, X: Any) -> Dataset:
        """The training data. Call it first in `fit`."""
        data = as_dataset(X)
        for count, what in zip(data.shape, ("sample", "feature"), strict=False):
            if not count:
                raise DataError(f"Found 0 {what}(s) (shape={data.shape}) while a minimum of 1 is required.")
        self.schema_ = Schema.of(data)
        return data

    def _align(self, X: Any) -> Dataset:
        """New data, in which `index_of` finds each of `schema_.variables`."""
        check_is_fitted(self)
        return self.schema_.align(X, type(self).__name__)

    @property
    def n_features_in_(self) -> int:
        return len(self.schema_.variables)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self.schema_.named:
            raise AttributeError("The variables had no names.")
        return np.array(self.schema_.variables, object)
