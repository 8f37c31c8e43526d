"""Series put together from the flat, scattered or padded values that files hold."""

from typing import Any

import numpy as np

from modalsym.data.limits import check_padding


def stack_points(values: np.ndarray, instances: np.ndarray, variables: np.ndarray, points: np.ndarray) -> Any:
    """Series from scattered values, whose three indices broadcast to them. Other points are missing."""
    lengths = np.zeros(instances.max() + 1, np.int64)
    np.maximum.at(lengths, instances.ravel(), points.ravel() + 1)
    count = int(variables.max()) + 1
    check_padding(count * lengths.sum(dtype=float), values.size, "Filling in the missing points")
    ends = np.cumsum(count * lengths)
    flat = np.full(ends[-1], np.nan)
    flat[(ends - count * lengths)[instances] + variables * lengths[instances] + points] = values
    return split_series(flat, count, lengths)


def split_series(flat: np.ndarray, variables: int, lengths: np.ndarray) -> Any:
    """Series stored one after another, as an array or, if their lengths differ, a list."""
    if (lengths == lengths[0]).all():
        return flat.reshape(len(lengths), variables, lengths[0])
    return [part.reshape(variables, -1) for part in np.split(flat, np.cumsum(variables * lengths)[:-1])]


def without_padding(series: np.ndarray) -> Any:
    """Series that a format had to pad to one length, cut after their last point with a value."""
    present = ~np.isnan(series).all(axis=1)
    lengths = series.shape[2] - present[:, ::-1].argmax(axis=1)
    if (lengths == lengths[0]).all():
        return np.ascontiguousarray(series[:, :, : lengths[0]])
    return [instance[:, :length] for instance, length in zip(series, lengths, strict=True)]
