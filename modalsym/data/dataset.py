"""`Dataset`: instances of named variables on a grid, wherever their values are stored."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from modalsym.data.conversion import LAYOUT, convert
from modalsym.errors import DataError, unknown_name

Rows = slice | Sequence[int] | np.ndarray
_BATCH_VALUES = 1 << 17


@dataclass(frozen=True)
class Axis:
    """Where the points of an axis lie: point i is at `origin + i * spacing`, in `unit`.

    >>> Axis(spacing=0.25, unit="s").position(8)
    2.0
    """

    origin: float = 0.0
    spacing: float = 1.0
    unit: str = ""

    def position(self, point: int) -> float:
        return self.origin + point * self.spacing


class Dataset:
    """Instances of named variables, laid out `(instances, variables, *axes)`.

    Parameters
    ----------
    values
        An array, or a list of `(variables, *axes)` arrays that may differ in shape, a dict of named
        arrays or a DataFrame. Memory-mapped, Zarr and Dask arrays are read in chunks when needed.
    variables
        The names of the variables. By default the input's own, or `x0, x1, ...`.
    axes
        An `Axis`, or None, for each axis.
    letters
        For each propositional letter, a list per instance of the worlds (slices) where it is true.
    positions
        `(instances, d)`: where each instance starts in the scene or recording that it was cut from.

    >>> X = Dataset([np.zeros((2, 5)), np.ones((2, 3))], variables=["temp", "pulse"])
    >>> X
    Dataset(2 instances, 2 variables, 3..5 points)
    >>> X[[1]].shape
    (1, 2, 3)
    """

    def __init__(
        self,
        values: Any,
        variables: Sequence[str] | None = None,
        *,
        axes: Sequence[Axis | None] | None = None,
        letters: Mapping[str, Sequence[Sequence[Any]]] | None = None,
        positions: Any = None,
    ) -> None:
        if isinstance(values, Dataset):
            self.__dict__.update(values.__dict__)
        else:
            self._adopt(values)
        if variables is not None:
            self._name(variables)
        if axes is not None:
            if len(axes) != self.d:
                raise DataError(f"Got {len(axes)} axis descriptions for data with {self.d} axes.")
            self.axes: tuple[Axis | None, ...] = tuple(axes)
        for letter, worlds in (letters or {}).items():
            if len(worlds) != len(self):
                raise DataError(
                    f"Letter {letter!r} needs a list of worlds for each of the {len(self)} instances, "
                    f"and has {len(worlds)}."
                )
            bounds = [
                np.array([world_bounds(world, shape) for world in own], int).reshape(len(own), self.d, 2)
                for own, shape in zip(worlds, self.shapes.tolist(), strict=True)
            ]
            self.letters: dict[str, list[np.ndarray]] = {**self.letters, letter: bounds}
        if positions is not None:
            self.positions: np.ndarray | None = np.asarray(positions, int).reshape(len(self), -1)
        if not isinstance(values, Dataset) and not self.lazy:
            self._refuse_infinite(self._values, range(len(self)), range(len(self.variables)))

    def _adopt(self, values: Any) -> None:
        stored, names, grids = convert(values)
        self._values: Any = stored
        # The rows taken from a lazy array, which is left where it is.
        self._rows: np.ndarray | None = None
        if isinstance(stored, list):
            #: `(instances, d)`: the shape of each instance.
            self.shapes: np.ndarray = np.array([instance.shape[1:] for instance in stored], int)
            count = len(stored[0])
        else:
            self.shapes = np.broadcast_to(np.array(stored.shape[2:], int), (stored.shape[0], stored.ndim - 2))
            count = stored.shape[1]
        if not self.shapes.all():
            raise DataError(f"Instance {np.argwhere(self.shapes == 0)[0, 0]} has no points.")
        self.variables: tuple[str, ...] = tuple(f"x{index}" for index in range(count))
        #: Whether the variables have names of their own, and so are matched by name.
        self.named: bool = False
        if names is not None:
            self._name(names)
        self.axes = tuple(grid and Axis(*grid) for grid in grids or [None] * self.d)
        self.letters = {}
        self.positions = None

    def _name(self, variables: Sequence[str]) -> None:
        names = (variables,) if isinstance(variables, str) else tuple(str(name) for name in variables)
        if len(names) != len(self.variables):
            raise DataError(f"Got {len(names)} names for {len(self.variables)} variables. {LAYOUT}")
        if len(set(names)) < len(names):
            raise DataError(f"The variable name {Counter(names).most_common(1)[0][0]!r} is used twice.")
        self.variables, self.named = names, True

    def _refuse_infinite(self, values: Any, rows: Rows | range, variables: Sequence[int]) -> None:
        if isinstance(values, list):
            # Short instances are looked at many at a time.
            largest = len(variables) * int(self.shapes.prod(axis=1).max())
            size = max(1, _BATCH_VALUES // max(1, largest))
            for first in range(0, len(values), size):
                if _has_infinite(np.concatenate(values[first : first + size], axis=None)):
                    for row in range(first, len(values)):
                        self._refuse_infinite(values[row][None], [row], variables)
        elif _has_infinite(values):
            row, variable, *point = np.argwhere(np.isinf(values))[0].tolist()
            raise DataError(
                f"Instance {np.asarray(rows)[row]} has an infinite value (inf) in variable "
                f"{self.variables[variables[variable]]!r}{f' at point {point}' if point else ''}. "
                "Use NaN for a missing point."
            )

    @property
    def d(self) -> int:
        """The number of axes: 0 for a table, 1 for series, 2 for images."""
        return self.shapes.shape[1]

    @property
    def shape(self) -> tuple[int, ...]:
        """`(instances, variables, *axes)`, with the largest extent of each axis where shapes differ."""
        extents = self.shapes.max(axis=0).tolist() if self.ragged else self._values.shape[2:]
        return (len(self), len(self.variables), *extents)

    @property
    def ndim(self) -> int:
        return self.d + 2

    @property
    def ragged(self) -> bool:
        """Whether the instances differ in shape."""
        return isinstance(self._values, list)

    @property
    def lazy(self) -> bool:
        """Whether the values stay on disk, or on a cluster, until `block` asks for them."""
        return not self.ragged and type(self._values) is not np.ndarray

    @property
    def source(self) -> Any:
        """The array, or list of arrays, that holds the values; None for a part of a lazy array."""
        return self._values if self._rows is None else None

    def index_of(self, variable: str) -> int:
        if variable not in self.variables:
            raise DataError(unknown_name("variable", variable, self.variables))
        return self.variables.index(variable)

    def block(self, rows: Rows = slice(None), variables: Sequence[int] | None = None) -> np.ndarray:
        """Some instances as one float64 array, which may be a view and must not be written to.

        Instances of unequal shape are padded at their far ends with NaN, to the largest of these rows.
        """
        columns: Any = slice(None) if variables is None else list(variables)
        if self.ragged:
            chosen = np.arange(len(self))[rows]
            width = len(self.variables if variables is None else variables)
            padded = np.full((len(chosen), width, *self.shapes[chosen].max(axis=0, initial=1)), np.nan)
            for target, row in zip(padded, chosen.tolist(), strict=True):
                instance = self._values[row][columns]
                target[tuple(map(slice, instance.shape))] = instance
            return padded
        stored = rows if self._rows is None else self._rows[rows]
        if isinstance(stored, slice) or variables is None:
            values = self._values[stored, columns]
        elif isinstance(self._values, np.ndarray):
            values = self._values[np.ix_(stored, columns)]
        else:
            values = self._values[stored][:, columns]
        values = np.asarray(values)
        if self.lazy:
            read = range(len(self.variables)) if variables is None else variables
            self._refuse_infinite(values, np.arange(len(self))[rows], read)
        return values.astype(np.float64, copy=False)

    def instance(self, row: int) -> np.ndarray:
        """One instance, as `(variables, *axes)`."""
        if not -len(self) <= row < len(self):
            raise IndexError(f"There is no instance {row} among {len(self)}.")
        return self.block([row])[0]

    def __len__(self) -> int:
        return len(self.shapes)

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.instance, range(len(self)))

    def __getitem__(self, rows: Any) -> Any:
        """A `Dataset` of some rows, or the array of one."""
        if isinstance(rows, tuple):
            if any(rest is not Ellipsis and rest != slice(None) for rest in rows[1:]):
                raise IndexError("A Dataset is indexed by instance only. Use np.asarray(X) for more.")
            rows = rows[0]
        if isinstance(rows, int | np.integer):
            return self.instance(int(rows))
        chosen = np.arange(len(self))[rows]
        part = copy.copy(self)
        part.shapes = self.shapes[chosen]
        part.positions = None if self.positions is None else self.positions[chosen]
        part.letters = {letter: [worlds[row] for row in chosen] for letter, worlds in self.letters.items()}
        if self.lazy:
            part._rows = chosen if self._rows is None else self._rows[chosen]
        elif not self.ragged:
            part._values = self._values[rows if isinstance(rows, slice) else chosen]
        elif (part.shapes == part.shapes[:1]).all():
            part._values = self.block(chosen)
        else:
            part._values = [self._values[row] for row in chosen]
        return part

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.block(), dtype=dtype, copy=copy or None)

    def __repr__(self) -> str:
        parts = [
            f"{count} {noun}{'s' * (count != 1)}"
            for count, noun in zip(self.shape, ("instance", "variable"), strict=False)
        ]
        if self.d and len(self):
            extents = zip(self.shapes.min(axis=0), self.shapes.max(axis=0), strict=True)
            spans = (f"{low}" if low == high else f"{low}..{high}" for low, high in extents)
            parts.append(" x ".join(spans) + " points")
        return f"Dataset({', '.join(parts)})"


def _has_infinite(values: np.ndarray) -> bool:
    if values.dtype.kind != "f":
        return False
    # A sum of squares is the quickest look at every value; only a suspect is searched.
    flat = values.ravel(order="K")
    with np.errstate(all="ignore"):
        return not np.isfinite(np.einsum("i,i", flat, flat)) and bool(np.isinf(flat).any())


def as_dataset(values: Any) -> Dataset:
    """Whatever a user may pass as data, as a `Dataset`."""
    return values if isinstance(values, Dataset) else Dataset(values)


def world_slices(world: Any) -> tuple[slice, ...]:
    """A world written as a slice, a tuple of slices or `(start, stop)` pairs, as a slice per axis."""
    try:
        runs = [world] if isinstance(world, slice) or np.isscalar(next(iter(world), None)) else world
        slices = tuple(run if isinstance(run, slice) else slice(run[0], run[1], *run[2:]) for run in runs)
        for run in slices:
            if run.indices(1)[2] != 1:
                raise ValueError(run)
    except (TypeError, ValueError, IndexError):
        raise DataError(f"{world!r} is not a world. Give a slice per axis, as in np.s_[2:5, 0:3].") from None
    return slices


def world_bounds(world: Any, shape: Sequence[int]) -> list[tuple[int, int]]:
    """The `(start, stop)` of a world on each axis of an instance, clamped as Python's slices are."""
    slices = world_slices(world)
    if len(slices) != len(shape):
        raise DataError(
            f"The world {_spelled(slices)} has {len(slices)} axes, and the data has {len(shape)}."
        )
    bounds = [run.indices(extent)[:2] for run, extent in zip(slices, shape, strict=True)]
    if any(start >= stop for start, stop in bounds):
        raise DataError(
            f"The world {_spelled(slices)} holds no point of an instance of shape {tuple(shape)}."
        )
    return bounds


def _spelled(slices: Sequence[slice]) -> str:
    return f"({', '.join(f'{run.start}:{run.stop}' for run in slices)})".replace("None", "")
