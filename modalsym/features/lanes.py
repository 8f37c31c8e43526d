"""`Lanes`: many series or images side by side, and folds over all the worlds of their frame."""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from modalsym.features import folds
from modalsym.logic.frames import Frame, row_start, run_count
from modalsym.runtime.tiles import aligned

#: Values are handed on in blocks of about this many, so that a large frame is never held whole.
BLOCK_VALUES = 1 << 17

#: Consecutive `(worlds, lanes)` blocks of values, in the frame's order. NaN is no value.
Blocks = Iterator[np.ndarray]


class Change(NamedTuple):
    """What a fold takes in: the points, or their differences of some order along an axis."""

    order: int = 0
    #: How far apart the points of a difference lie.
    lag: int = 1
    along: int = 0
    #: What is then taken of each difference, such as `np.abs`.
    measure: np.ufunc | None = None

    @property
    def reach(self) -> int:
        """How many points at the start of a world no difference ends on."""
        return self.order * self.lag

    def of(self, points: np.ndarray, axis: int) -> np.ndarray:
        """The differences along this axis of an array, which is shorter there by `reach`, or empty."""
        before = (slice(None),) * axis
        for _ in range(self.order):
            with np.errstate(all="ignore"):
                points = points[*before, self.lag :] - points[*before, : -self.lag]
        return points if self.measure is None else self.measure(points)


POINTS = Change()


class Lanes:
    """Each lane is one variable of one instance.

    `points` is `(lanes, *frame.shape)`, in float64. Where a lane is smaller than the frame it is
    padded with NaN, and `shapes` gives the `(lanes, d)` true shapes.
    """

    def __init__(self, points: np.ndarray, frame: Frame, shapes: np.ndarray | None = None) -> None:
        self.points, self.frame, self.shapes = points, frame, shapes
        self._arranged: dict[Change, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.points)

    @functools.cached_property
    def has_missing(self) -> bool:
        return bool(np.isnan(self.points).any())

    @functools.cached_property
    def _steps(self) -> list[int]:
        return [min(pair) for pair in zip(self.frame.step, self.frame.shape, strict=True)]

    @functools.cached_property
    def _padded(self) -> np.ndarray:
        """`(*axes, lanes)`, with the last cell of each axis filled up with missing points."""
        lanes_last = np.ascontiguousarray(np.moveaxis(self.points, 0, -1))
        shape = tuple(cells * step for cells, step in zip(self.frame.cells, self._steps, strict=True))
        if shape == self.frame.shape:
            return lanes_last
        padded = np.full((*shape, len(self)), np.nan)
        padded[tuple(map(slice, self.frame.shape))] = lanes_last
        return padded

    def _by_place(self, planes: np.ndarray, axis: int) -> np.ndarray:
        """From `(outer, extent, planes, width)` to the order in which `fold_rows` reads an axis."""
        outer, _, count, width = planes.shape
        cells = planes.reshape(outer, self.frame.cells[axis], self._steps[axis], count, width)
        return np.require(cells.transpose(0, 3, 2, 1, 4), requirements=["C", "W"]).reshape(outer, count, -1)

    def _source(self, change: Change) -> np.ndarray:
        """The points, or their differences, each at the last point that it involves."""
        if change not in self._arranged:
            points = self._padded
            if change.order:
                points = np.full(points.shape, np.nan)
                points[*[slice(None)] * change.along, change.reach :] = change.of(self._padded, change.along)
            planes = points.reshape(-1, points.shape[-2], 1, len(self))
            self._arranged[change] = self._by_place(planes, -1)
        return self._arranged[change]

    def fold(self, kind: int, reading: int, change: Change = POINTS) -> Blocks:
        """Fold the points of every world, or the differences that lie within it.

        With the reading STATE a block is `(planes, worlds, lanes)`.
        """
        source, planes, d = self._source(change), folds.PLANES[kind], len(self.frame.shape)
        for axis in reversed(range(d)):
            cells, step, skip = (
                self.frame.cells[axis],
                self._steps[axis],
                change.reach * (axis == change.along),
            )
            width = math.prod(self.frame.run_counts[axis + 1 :]) * len(self)
            state = aligned(-(-cells * width // folds.TILE), planes, folds.TILE)
            own_reading = folds.STATE if axis else reading
            rows = (
                cells if axis or run_count(cells) * width <= BLOCK_VALUES else BLOCK_VALUES // (cells * width)
            )
            for first in range(1, cells + 1, max(1, rows)):
                lengths = (first, min(first + max(1, rows), cells + 1))
                runs = row_start(cells, lengths[1]) - row_start(cells, first)
                values = np.empty((len(source), planes if own_reading == folds.STATE else 1, runs * width))
                folds.fold_rows(
                    kind, own_reading, axis < d - 1, source, state, values, cells, step, skip, lengths
                )
                if axis:
                    extent = self._padded.shape[axis - 1]
                    source = self._by_place(values.reshape(-1, extent, *values.shape[1:]), axis - 1)
                else:
                    block = values.reshape(values.shape[1], -1, len(self))
                    yield block if reading == folds.STATE else block[0]

    def bounds(self) -> Iterator[np.ndarray]:
        """The `(worlds, d, 2)` bounds of all the worlds, in blocks."""
        size = max(1, BLOCK_VALUES // len(self))
        for first in range(0, self.frame.size, size):
            yield self.frame.bounds(np.arange(first, min(first + size, self.frame.size)))
