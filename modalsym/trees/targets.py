"""Labels, weights and groups: checked once, and put in the form that the sweeps take."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy.special import xlogy
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import column_or_1d

from modalsym.data.fitting import one_each
from modalsym.errors import DataError
from modalsym.trees.sweeps import Targets

_LOG_TABLE = 1 << 22
_PLAIN = ("integer", "boolean")


def checked_labels(y: Any, count: int, owner: str) -> np.ndarray:
    if y is None:
        raise DataError(f"{owner} requires y to be passed, but the target y is None.")
    try:
        labels = np.asarray(y)
    except ValueError:
        raise DataError(
            "y must hold one label for each instance, and holds lists of unequal length."
        ) from None
    if labels.dtype.kind == "c":
        raise DataError("Complex data not supported.")
    if labels.shape == (count, 1):
        labels = column_or_1d(labels, warn=True)
    labels = one_each(labels, count, "y")
    # NumPy would have turned a NaN in a list of texts into the text "nan".
    missing = pd.isna(np.array(y, object).ravel() if isinstance(y, list) else labels)
    if labels.dtype.kind == "f":
        missing |= np.isinf(labels)
    if missing.any():
        raise DataError(f"The label of instance {missing.argmax()} is missing (NaN) or infinite.")
    return np.array(labels.tolist()) if labels.dtype == object and infer_dtype(labels) in _PLAIN else labels


def encode_classes(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct labels, and the index of each instance's."""
    try:
        classes, slots = np.unique(labels, return_inverse=True)
    except TypeError:
        raise DataError("The labels mix numbers and text, so they have no order.") from None
    if classes.dtype.kind in "fO" and (kind := type_of_target(np.tile(classes, 2))) not in (
        "binary",
        "multiclass",
    ):
        raise DataError(
            f"Unknown label type: {kind}. Classes are texts or whole numbers; for a number use a regressor."
        )
    return classes, slots


def _numbers(values: np.ndarray, what: str) -> np.ndarray:
    try:
        return values.astype(np.float64)
    except (ValueError, TypeError) as error:
        raise DataError(f"{what} must be numbers: {error}") from None


def numeric_values(labels: np.ndarray) -> np.ndarray:
    values = _numbers(labels, "A regressor's target")
    if not (np.abs(values) < 1e150).all():
        raise DataError("A regressor's target must be finite, and below 1e150 so that it can be squared.")
    if 0 < np.ptp(values) < 1e-150:
        raise DataError(
            "A regressor's target varies by less than 1e-150, too little to be squared. Scale it up."
        )
    return values


def checked_weights(sample_weight: Any, count: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(count)
    given = np.full(count, sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights = _numbers(one_each(given, count, "sample_weight"), "sample_weight")
    if np.ndim(np.asarray(given)) != 1 or not (np.isfinite(weights) & (weights >= 0)).all():
        raise DataError("sample_weight must be a flat list of finite numbers, none of them negative.")
    return weights


def are_counts(weights: np.ndarray) -> bool:
    """Whether weights can be numbers of repeats. Every float from 2**53 up is whole, and none is a count."""
    return bool(weights.max() < 2**53) and not (weights % 1).any()


def make_targets(outcomes: np.ndarray, classes: int, weights: np.ndarray, entropy: bool) -> Targets:
    """Targets from class indices, or from numbers if `classes` is 0.

    Whole weights count as repeats. Others are relative, and are scaled to a mean of 1.
    """
    if not are_counts(weights):
        weights = weights / weights.max()
        weights /= weights.mean()
    slots = outcomes.astype(np.int64) if classes else np.zeros(len(outcomes), np.int64)
    values = np.ones(len(outcomes)) if classes else outcomes
    return with_logs(Targets(slots, values, weights, max(classes, 1), not classes, entropy, np.empty(0)))


def with_logs(targets: Targets) -> Targets:
    """The targets, with a table of logarithms that covers their weights, where those allow one."""
    total = targets.weights.sum()
    if not targets.entropy or len(targets.logs) > total:
        return targets
    counts = np.arange(
        2 * total + 2 if total < _LOG_TABLE and not (targets.weights % 1).any() else 0, dtype=float
    )
    return targets._replace(logs=xlogy(counts, counts))


def independence(targets: Targets, groups: np.ndarray | None) -> float:
    """The share of the instances that are separate evidence: a group's with one label count once."""
    if groups is None:
        return 1.0
    return len(np.unique(np.column_stack([groups, targets.slots, targets.values]), axis=0)) / len(groups)


def substance(weights: np.ndarray, repeats: np.ndarray) -> float:
    """Kish's effective sample size over the total weight, for weights that are repeats times an emphasis."""
    return float(weights.sum() / (weights**2 / repeats).sum())
