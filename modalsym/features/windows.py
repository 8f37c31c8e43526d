"""Hyperwindows: the few worlds of an instance on which the selection protocol reads features."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from modalsym.data.dataset import Dataset, world_bounds, world_slices
from modalsym.errors import DataError, LimitError
from modalsym.logic import formulas as f
from modalsym.logic.printing import slice_text

MAX_WINDOWS = 10_000

#: Where a window starts and stops on each axis, as shares of the axis.
Shares = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Window:
    """A world of each instance. A generated window has `shares`, and so follows each instance's shape."""

    #: The slice. None for a generated window where the instances differed in shape.
    runs: tuple[f.Run, ...] | None
    shares: Shares | None = None

    def bounds(self, shapes: np.ndarray) -> np.ndarray:
        """`(shapes, d, 2)` starts and stops. Only a slice given by hand can come out empty."""
        if self.shares is None:
            distinct, inverse = np.unique(shapes, axis=0, return_inverse=True)
            ends = [
                [slice(*run).indices(extent)[:2] for run, extent in zip(self.runs or (), shape, strict=True)]
                for shape in distinct.tolist()
            ]
            return np.array(ends, np.int64)[inverse.ravel()]
        extents = shapes[..., None]
        exact = np.round(np.array(self.shares) * extents, 6)
        # Halves round away from the centre, which keeps a centred window centred.
        bounds = np.where(2 * exact <= extents, np.ceil(exact - 0.5), np.floor(exact + 0.5)).astype(np.int64)
        bounds[..., 0] = np.minimum(bounds[..., 0], shapes - 1)
        bounds[..., 1] = np.maximum(bounds[..., 1], bounds[..., 0] + 1)
        return bounds

    @property
    def atom(self) -> f.Formula:
        """What is true at this world alone: `at(...)`, or a letter named after a relative window."""
        return f.Letter(str(self)) if self.runs is None else f.At(self.runs)

    def __str__(self) -> str:
        if self.runs is not None:
            return slice_text(self.runs)
        return ", ".join(f"{100 * start:.5g}%:{100 * stop:.5g}%" for start, stop in self.shares or ())


@dataclass(frozen=True)
class SlidingWindows:
    """`count` windows of one size along each axis, each sharing `overlap` of itself with the next.

    Either may be given once for all axes, or once for each. Together the windows cover every point.

    >>> [str(window) for window in make_windows(SlidingWindows(3, 0.5), Dataset(np.zeros((1, 1, 8))))]
    ['0:4', '2:6', '4:8']
    """

    count: int | tuple[int, ...] = 5
    overlap: float | tuple[float, ...] = 0.0

    def shares(self, d: int) -> list[Shares]:
        counts, overlaps = _per_axis(self.count, d, "count"), _per_axis(self.overlap, d, "overlap")
        _require_counts(counts)
        if not all(0 <= overlap < 1 for overlap in overlaps):
            raise DataError(f"An overlap is a share of a window, from 0 to below 1, not {self.overlap!r}.")
        runs = []
        for count, overlap in zip(counts, overlaps, strict=True):
            starts = [index * (1 - overlap) for index in range(count)]
            runs.append([(start / (starts[-1] + 1), (start + 1) / (starts[-1] + 1)) for start in starts])
        return list(itertools.product(*runs))


@dataclass(frozen=True)
class NestedWindows:
    """`count` windows about the centre, which grow in equal steps to the whole instance.

    >>> [str(window) for window in make_windows(NestedWindows(2), Dataset(np.zeros((1, 1, 5, 5))))]
    ['1:4, 1:4', '0:5, 0:5']
    """

    count: int = 2

    def shares(self, d: int) -> list[Shares]:
        _require_counts([self.count])
        margins = [(self.count - level) / (2 * self.count) for level in range(1, self.count + 1)]
        return [((margin, 1 - margin),) * d for margin in margins]


def _per_axis(values: Any, d: int, name: str) -> list[Any]:
    each = [values] * d if np.ndim(values) == 0 else list(values)
    if len(each) != d:
        raise DataError(f"The windows' {name} is given for {len(each)} axes, and the data has {d}.")
    return each


def _require_counts(counts: Sequence[Any]) -> None:
    for count in counts:
        if not isinstance(count, int | np.integer) or count < 1:
            raise DataError(f"A count of windows is a whole number from 1 up, not {count!r}.")
    if (total := math.prod(map(int, counts))) > MAX_WINDOWS:
        raise LimitError(f"That makes {total:,} windows, and the limit is {MAX_WINDOWS:,}.")


def make_windows(spec: Any, data: Dataset) -> tuple[Window, ...]:
    """The distinct windows that `FeatureSelector(windows=spec)` means on some data. A table has none."""
    automatic = isinstance(spec, str) and spec == "auto"
    if data.d == 0:
        if spec is None or automatic:
            return ()
        raise DataError(
            "Windows need an axis, and this data is a table. Arrays are laid out (instances, variables, "
            "*axes): if its rows are series, pass X[:, None, :]."
        )
    if automatic:
        spec = [SlidingWindows(5, 0.05), 1] if data.d == 1 else NestedWindows(3)
    several = isinstance(spec, list | np.ndarray) or (
        isinstance(spec, tuple) and any(isinstance(item, tuple) for item in spec)
    )
    windows: dict[str, Window] = {}
    for item in spec if several else [1 if spec is None else spec]:
        counts = item if isinstance(item, tuple) and not several else [item]
        if all(isinstance(count, int | np.integer) for count in counts):
            item = SlidingWindows(item)
        generated = isinstance(item, SlidingWindows | NestedWindows)
        for window in _generated(item, data) if generated else [_by_hand(item, data)]:
            windows.setdefault(str(window), window)
    if not windows:
        raise DataError("`windows` is empty. None gives one window, the whole instance.")
    return tuple(windows.values())


def _generated(scheme: Any, data: Dataset) -> list[Window]:
    windows = []
    for shares in scheme.shares(data.d):
        runs: Any = None
        if not data.ragged:
            runs = tuple(map(tuple, Window(None, shares).bounds(data.shapes[:1])[0].tolist()))
        elif set(shares) == {(0, 1)}:
            runs = ((None, None),) * data.d
        windows.append(Window(runs, shares))
    return windows


def _by_hand(world: Any, data: Dataset) -> Window:
    if not data.ragged or len(world_slices(world)) != data.d:
        world_bounds(world, data.shape[2:])
    ends = [(run.start, run.stop) for run in world_slices(world)]
    return Window(tuple((_end(start), _end(stop)) for start, stop in ends))


def _end(end: Any) -> int | None:
    return None if end is None else int(end)
