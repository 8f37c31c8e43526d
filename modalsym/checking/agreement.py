"""How well the instances on which a formula holds agree with their labels."""

import math
from typing import Any

import numpy as np

from modalsym.errors import DataError


def against_class(holds: np.ndarray, labels: np.ndarray, positive: Any = None) -> dict[str, Any]:
    """A formula as the test for one class: `positive`, or else the one that it goes with most."""
    classes, slots = np.unique(labels, return_inverse=True)
    sizes, hits = np.bincount(slots), np.bincount(slots[holds], minlength=len(classes))
    support = int(holds.sum())
    excess = hits - support * sizes / len(labels)
    slot = int(excess.argmax()) if positive is None else classes.tolist().index(positive)
    size, hit = int(sizes[slot]), int(hits[slot])
    confidence = hit / support if support else math.nan
    return {
        "class": classes.tolist()[slot],
        "confidence": confidence,
        "recall": hit / size,
        "lift": confidence * len(labels) / size,
        "accuracy": 1 - (support + size - 2 * hit) / len(labels),
    }


def against_measure(holds: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """A numeric target's mean where a formula holds and elsewhere, and how much of it the two explain."""
    try:
        values = np.array(labels.tolist(), np.float64)
    except ValueError as error:
        raise DataError(f"A numeric target must be numbers: {error}") from None
    inside, outside = (float(values[part].mean()) if part.any() else math.nan for part in (holds, ~holds))
    residual = float(np.mean((values - np.where(holds, inside, outside)) ** 2))
    return {
        "mean": inside,
        "mean_elsewhere": outside,
        "r2": 1 - residual / float(values.var()) if np.ptp(values) else math.nan,
    }
