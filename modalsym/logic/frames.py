"""Frames: the worlds of a shape at a step, and the order in which arrays hold them.

The step cuts an axis into cells, the last of which may be short. The runs of an axis are held
shortest first and then by start, so the runs of one length are a contiguous row. Worlds are the
product of the axes' runs, with the last axis varying fastest.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from modalsym.errors import FormulaError, LimitError

#: A set of this many worlds takes 256 MB.
MAX_WORLDS = 1 << 28
#: Longer than any axis, so a longer step gives the same worlds, and short enough not to overflow.
_LONGEST_STEP = 1 << 36


def run_count(cells: int) -> int:
    return cells * (cells + 1) // 2


def row_start(cells: Any, length: Any) -> Any:
    """The index of the first run that is `length` cells long. Also works on arrays."""
    return (length - 1) * (2 * cells + 2 - length) // 2


@dataclass(frozen=True)
class Frame:
    shape: tuple[int, ...]
    step: tuple[int, ...]

    @classmethod
    def of(cls, shape: Sequence[int], step: Sequence[int] = (1,)) -> Frame:
        """The frame of a step that is given once for all axes, or once for each."""
        if len(step) not in (1, len(shape)):
            raise FormulaError(f"The step names {len(step)} axes, and the data has {len(shape)}.")
        steps = list(step) * len(shape) if len(step) == 1 else step
        return cls(tuple(map(int, shape)), tuple(min(int(own), _LONGEST_STEP) for own in steps))

    @functools.cached_property
    def cells(self) -> tuple[int, ...]:
        return tuple(-(-extent // step) for extent, step in zip(self.shape, self.step, strict=True))

    @functools.cached_property
    def run_counts(self) -> tuple[int, ...]:
        return tuple(map(run_count, self.cells))

    @functools.cached_property
    def size(self) -> int:
        """The number of worlds."""
        return math.prod(self.run_counts)

    @property
    def center(self) -> tuple[tuple[int, int], ...]:
        """The central world: on each axis the middle cell, or the middle two of an even number."""
        return tuple(
            ((cells - 1) // 2 * step, min((cells // 2 + 1) * step, extent))
            for cells, step, extent in zip(self.cells, self.step, self.shape, strict=True)
        )

    def cell_runs(self, axis: int) -> tuple[np.ndarray, np.ndarray]:
        """The start and the stop of each run of an axis, in cells."""
        counts = np.arange(self.cells[axis], 0, -1)
        starts = np.arange(self.run_counts[axis]) - np.repeat(np.cumsum(counts) - counts, counts)
        return starts, starts + np.repeat(counts[::-1], counts)

    def bounds(self, worlds: np.ndarray | None = None) -> np.ndarray:
        """`(worlds, d, 2)`: the start and stop, in points, of the worlds with these indices, or of all."""
        rest = np.arange(self.size) if worlds is None else np.asarray(worlds)
        bounds = np.empty((len(rest), len(self.shape), 2), np.int64)
        for axis, cells in reversed(list(enumerate(self.cells))):
            rest, runs = np.divmod(rest, self.run_counts[axis])
            rows = row_start(cells, np.arange(1, cells + 1))
            lengths = np.searchsorted(rows, runs, side="right")
            starts = runs - rows[lengths - 1]
            bounds[:, axis, 0] = starts * self.step[axis]
            bounds[:, axis, 1] = np.minimum((starts + lengths) * self.step[axis], self.shape[axis])
        return bounds

    def index(self, bounds: np.ndarray, shapes: np.ndarray | None = None) -> np.ndarray:
        """The index of each `(..., d, 2)` world, or -1 if it is empty or its ends are off the step.

        `shapes` are those of the instances, where they are smaller than the frame's.
        """
        starts, stops = bounds[..., 0], bounds[..., 1]
        step, cells = np.array(self.step, int), np.array(self.cells, int)
        ends = np.array(self.shape, int) if shapes is None else shapes
        exists = (starts < stops) & (starts % step == 0) & ((stops % step == 0) | (stops == ends))
        runs = row_start(cells, -(-stops // step) - starts // step) + starts // step
        strides = np.array([math.prod(self.run_counts[axis + 1 :]) for axis in range(len(step))], int)
        return np.where(exists.all(axis=-1), runs @ strides, -1)

    def coarsened(self, most_worlds: int) -> Frame:
        """The finest frame, from this one on, that has at most so many worlds."""
        frame = self
        while frame.size > max(1, most_worlds):
            axis = int(np.argmax(frame.cells))
            fewer = min(frame.cells[axis] - 1, math.isqrt(2 * max(1, most_worlds)))
            step = -(-self.shape[axis] // fewer)
            frame = Frame(self.shape, (*frame.step[:axis], step, *frame.step[axis + 1 :]))
        return frame

    def require(self, most_worlds: int = MAX_WORLDS, purpose: str = "a frame") -> None:
        """Refuse a frame that is too large, before anything is allocated for it."""
        if self.size > most_worlds:
            given, fitting = (",".join(map(str, frame.step)) for frame in (self, self.coarsened(most_worlds)))
            raise LimitError(
                f"Instances of shape {self.shape} have {self.size:,} worlds at step {given}, and the limit "
                f"for {purpose} is {most_worlds:,}. `step {fitting}` would fit, but it changes the question: "
                "only worlds with ends on multiples of the step are then seen. Or cut the data into smaller "
                "instances, with `segments` or `patches`."
            )
