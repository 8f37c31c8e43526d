"""The labels of a method that cannot do without them."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import DataConversionWarning

from modalsym.errors import DataError
from modalsym.selection.base import Target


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
