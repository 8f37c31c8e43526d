"""The containers that users hold data in, turned into what a `Dataset` stores."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from modalsym.errors import DataError

LAYOUT = "Arrays are laid out (instances, variables, *axes)."


class Converted(NamedTuple):
    #: A real array `(instances, variables, *axes)`, perhaps lazy, or a list of instances of unequal shape.
    values: Any
    variables: Sequence[str] | None = None
    #: `(origin, spacing, unit)`, or None, for each axis.
    grids: Sequence[tuple[float, float, str] | None] | None = None


def convert(values: Any) -> Converted:
    if hasattr(values, "columns"):
        names = list(values.columns) if all(isinstance(name, str) for name in values.columns) else None
        return Converted(_array(values), names)
    if isinstance(values, list | tuple) and len({np.shape(instance) for instance in values}) > 1:
        return Converted(_unequal(values))
    return Converted(_array(values))


def _array(values: Any) -> Any:
    if hasattr(values, "tocsr"):
        raise DataError("Sparse input is not supported. Convert it with .toarray().")
    lazy = isinstance(values, np.memmap) or hasattr(values, "chunks")
    array = values if lazy else _real(values)
    if array.ndim < 2:
        raise DataError(
            f"Got a {array.ndim}-D array. {LAYOUT} Reshape your data: one series is x[None, None]."
        )
    return array


def _real(values: Any) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise DataError("Complex data not supported.")
    if array.dtype.kind in "biuf":
        return array
    try:
        return array.astype(np.float64)
    except ValueError as error:
        raise DataError(f"The values must be numbers: {error}") from None


def _unequal(values: Sequence[Any]) -> list[np.ndarray]:
    instances = [_real(instance) for instance in values]
    first = instances[0]
    for row, instance in enumerate(instances):
        if instance.ndim != first.ndim or instance.ndim < 2 or len(instance) != len(first):
            raise DataError(
                f"Instance {row} has shape {instance.shape} and instance 0 has {first.shape}. Instances of "
                "unequal shape are each (variables, *axes), with the same variables and number of axes."
            )
    return instances
