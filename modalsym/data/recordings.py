"""A long recording, cut into segments."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from modalsym.data.conversion import Converted, arranged_frame
from modalsym.data.dataset import Axis, Dataset
from modalsym.data.limits import check_size
from modalsym.data.names import is_time_index
from modalsym.data.options import TableOptions
from modalsym.errors import DataError, unknown_name


def segments(
    log: Any,
    length: int,
    stride: int | None = None,
    *,
    variables: Sequence[str] | None = None,
    variable_axis: int = -1,
    tail: str = "overlap",
) -> Dataset:
    """One long recording, cut into instances of `length` points that start `stride` apart.

    `log` is a DataFrame or an array with a row for each point (or with its variables along
    `variable_axis`), or a `Dataset` of one series. `X.positions` is where each segment starts.
    A DataFrame's times, in a column or its index, must be in order and evenly spaced.
    Where points are left over, one more segment ends at the last point, unless `tail="drop"`.

    >>> X = segments(np.zeros((10, 2)), length=4, stride=4)
    >>> X, X.positions[:, 0].tolist()
    (Dataset(3 instances, 2 variables, 4 points), [0, 4, 6])
    """
    whole = Dataset(_recording(log, variable_axis), variables)
    points, stride = whole.shape[2], length if stride is None else stride
    for name, value in (("length", length), ("stride", stride)):
        if not isinstance(value, int | np.integer) or value < 1:
            raise DataError(f"`{name}` is a whole number of points from 1 up, not {value!r}.")
    if tail not in ("overlap", "drop"):
        raise DataError(unknown_name("rule for the tail", str(tail), ["overlap", "drop"]))
    if length > points:
        raise DataError(
            f"The recording has {points} points of {whole.shape[1]} variables, too few for a segment of "
            f"{length}. If its rows are variables, give variable_axis=0."
        )
    starts = np.arange(0, points - length + 1, stride)
    if tail == "overlap" and stride <= length and starts[-1] + length < points:
        starts = np.append(starts, points - length)
    check_size(8.0 * len(starts) * length * whole.shape[1], f"{len(starts):,} segments at stride {stride}")
    views = sliding_window_view(whole.instance(0), (whole.shape[1], length))[0]
    letters = {
        letter: [own[(own[:, 0, 0] >= start) & (own[:, 0, 1] <= start + length)] - start for start in starts]
        for letter, (own,) in whole.letters.items()
    }
    axis = whole.axes[0] and Axis(0.0, whole.axes[0].spacing, whole.axes[0].unit)
    names = whole.variables if whole.named else None
    return Dataset(views[starts], names, axes=[axis], letters=letters, positions=starts)


def _recording(log: Any, variable_axis: int) -> Dataset:
    """A log as a data set of one series."""
    if hasattr(log, "iloc"):
        return _timed_recording(log)
    if not isinstance(log, Dataset):
        log = np.asanyarray(log)
        log = np.moveaxis(log, variable_axis, 1) if log.ndim == 2 else log[:, None] if log.ndim == 1 else log
    data = Dataset(log)
    if data.d == 0:
        return Dataset(data.block().T[None], data.variables if data.named else None)
    if data.d > 1 or len(data) != 1:
        raise DataError(f"`segments` cuts one recording, and got {data!r}.")
    return data


def _timed_recording(series_or_frame: Any) -> Dataset:
    import pandas as pd

    log = pd.DataFrame(series_or_frame)
    if log.index.nlevels == 1 and log.index.is_unique and not is_time_index(log.index):
        log = log.rename_axis(None)  # it only names the rows
    named = all(isinstance(name, str) for name in log.columns)
    # Rows are arranged by time, and a position has to stay a row of the log. So their numbers go along.
    numbered = pd.concat([log, pd.Series(np.arange(len(log)), log.index, name="(place)")], axis=1)
    values, names, grids = arranged_frame(numbered, TableOptions(layout="long"))
    if len(values) > 1:
        raise DataError(
            f"`segments` cuts one recording, and the ids of this log name {len(values):,}. Cut each by "
            "itself, or drop the ids."
        )
    if (early := np.diff(values[0, -1]) < 0).any():
        row = int(values[0, -1, early.argmax()])
        raise DataError(f"The time of row {row}, counted from 0, is out of order. Sort the log first.")
    if values.shape[1] == 1:
        raise DataError("The log has no variables besides its times and ids.")
    return Dataset(Converted(values[:, :-1], names[:-1] if named and names else None, grids))
