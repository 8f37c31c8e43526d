"""The containers that users hold data in, turned into what a `Dataset` stores."""

import os
from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from modalsym.data.names import role_of
from modalsym.data.options import TableOptions
from modalsym.errors import DataError

LAYOUT = "Arrays are laid out (instances, variables, *axes)."
#: `(origin, spacing, unit)`
Grid = tuple[float, float, str]


class Converted(NamedTuple):
    #: A real array `(instances, variables, *axes)`, perhaps lazy, or a list of instances of unequal shape.
    values: Any
    variables: Sequence[str] | None = None
    #: One for each axis.
    grids: Sequence[Grid | None] | None = None


def convert(values: Any) -> Converted:
    """Any container that `Dataset` takes, or what a reader has made of a file."""
    if isinstance(values, Converted):
        return values._replace(values=convert(values.values).values)
    if isinstance(values, str | os.PathLike):
        raise DataError(
            f"Got the text or path {str(values)[:200]!r} as data. Read a file with modalsym.read."
        )
    if hasattr(values, "columns"):
        return _from_frame(values)
    if isinstance(values, Mapping) and not hasattr(values, "tocsr"):
        return from_variables(values)
    if getattr(getattr(values, "index", None), "nlevels", 1) > 1:
        return _from_frame(values.to_frame())
    if isinstance(values, np.ndarray) and values.dtype.names:
        return from_variables({name: values[name] for name in values.dtype.names})
    if isinstance(values, np.ndarray) and values.dtype == object and values.ndim == 1:
        values = list(values)
    if isinstance(values, list | tuple) and values:
        if all(hasattr(instance, "columns") for instance in values):
            return _from_recordings(values)
        if any(isinstance(instance, np.ma.MaskedArray) for instance in values) or not _rectangular(values):
            return Converted(_stack([_real(instance) for instance in values]))
    return Converted(_array(values))


def _from_frame(frame: Any) -> Converted:
    names = list(frame.columns) if all(isinstance(name, str) for name in frame.columns) else None
    if not hasattr(frame, "iloc") or not len(frame) or _is_plain(frame):
        return Converted(_array(frame), names)
    if frame.index.nlevels == 1 and not _has_keys(frame):
        frame = frame.reset_index(drop=True)  # a table's index, even of dates, only names its rows
    converted = arranged_frame(frame, TableOptions())
    return converted if names else converted._replace(variables=None)


def arranged_frame(frame: Any, options: TableOptions) -> Converted:
    """The instances of a DataFrame, for a caller that takes none of the options of `read`."""
    from modalsym.data.layouts import arrange, flatten  # these need pandas, which arrays do not

    try:
        return arrange(*flatten(frame, options), guess_label=False, guess_wide=False).converted
    except DataError as error:
        hint = " These options belong to modalsym.read, which takes a DataFrame too."
        raise DataError(f"{error}{hint if '(--' in str(error) else ''}") from None


def _has_keys(frame: Any) -> bool:
    return any(
        isinstance(name, str) and role_of(name) in ("id", "time", "row number") for name in frame.columns
    )


def _is_plain(frame: Any) -> bool:
    """Whether a DataFrame is a table of variables and nothing else, as scikit-learn would take it."""
    if frame.index.nlevels > 1 or _has_keys(frame):
        return False
    dtypes = set(frame.dtypes)
    if not all(isinstance(dtype, np.dtype) and dtype.kind in "biufcO" for dtype in dtypes):
        return False
    return np.dtype(object) not in dtypes or all(isinstance(cell, Number | Mapping) for cell in frame.iloc[0])


def _from_recordings(frames: Sequence[Any]) -> Converted:
    from modalsym.data.layouts import arrange, join_recordings

    by_name = {f"instance {row}": own for row, own in enumerate(frames)}
    frame, options = join_recordings(by_name, TableOptions())
    named = all(isinstance(name, str) for name in frames[0].columns)
    return arrange(frame, options, named=named, guess_label=False).converted


def from_variables(variables: Mapping[Any, Any]) -> Converted:
    """A name for each `(instances, *axes)` array, or list of `(*axes)` arrays."""
    names = [str(name) for name in variables]
    for name, own in zip(names, variables.values(), strict=True):
        has_rows = hasattr(own, "__len__") and not isinstance(own, str) and getattr(own, "ndim", 1) > 0
        if not has_rows or not len(own):
            raise DataError(f"Variable {name!r} needs an array with a row per instance.")
    columns = [_real(own) if _rectangular(own) else list(map(_real, own)) for own in variables.values()]
    if not columns:
        raise DataError("Got no variables.")
    for name, column in zip(names, columns, strict=True):
        if len(column) != len(columns[0]):
            raise DataError(
                f"Variable {name!r} has {len(column)} instances, and {names[0]!r} has {len(columns[0])}."
            )
    shapes = {getattr(column, "shape", None) for column in columns}
    if len(shapes) == 1 and None not in shapes:
        return Converted(np.stack(columns, axis=1), names)
    instances = []
    for row, cells in enumerate(zip(*columns, strict=True)):
        for name, cell in zip(names, cells, strict=True):
            if cell.shape != cells[0].shape:
                raise DataError(
                    f"In instance {row}, variable {name!r} has shape {cell.shape} and {names[0]!r} has "
                    f"{cells[0].shape}. The variables of an instance share their points: "
                    "use NaN for a missing one."
                )
        instances.append(np.stack(cells))
    return Converted(_stack(instances), names)


def _rectangular(values: Any) -> bool:
    if hasattr(values, "dtype") and values.dtype != object:
        return True
    try:
        return isinstance(values, list | tuple) and len({np.shape(own) for own in values}) == 1
    except ValueError:
        return False


def _array(values: Any) -> Any:
    if hasattr(values, "tocsr"):
        raise DataError("Sparse input is not supported. Convert it with .toarray().")
    lazy = isinstance(values, np.memmap) or getattr(values, "chunks", None) is not None
    array = values if lazy and np.dtype(values.dtype).kind in "biuf" else _real(values)
    if array.ndim < 2:
        raise DataError(
            f"Got a {array.ndim}-D array. {LAYOUT} Reshape your data: one series is x[None, None]."
        )
    return array


def _real(values: Any) -> np.ndarray:
    try:
        array = np.asarray(values)
    except ValueError:
        raise DataError(f"The variables of one instance must have the same shape. {LAYOUT}") from None
    if array.dtype.kind == "c":
        raise DataError("Complex data not supported.")
    if array.dtype.kind in "mMV":
        raise DataError(f"The values must be numbers, and are {array.dtype}.")
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.nan, _real(array))
    if array.dtype.kind in "biuf":
        return array
    try:
        return array.astype(np.float64)
    except ValueError as error:
        raise DataError(f"The values must be numbers: {error}") from None


def _stack(instances: list[np.ndarray]) -> Any:
    first = instances[0]
    if all(instance.shape == first.shape for instance in instances):
        return _array(np.stack(instances))
    for row, instance in enumerate(instances):
        if instance.ndim != first.ndim or instance.ndim < 2 or len(instance) != len(first):
            raise DataError(
                f"Instance {row} has shape {instance.shape} and instance 0 has {first.shape}. Instances of "
                "unequal shape are each (variables, *axes), with the same variables and number of axes."
            )
    return instances
