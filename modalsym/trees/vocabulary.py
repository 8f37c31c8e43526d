"""From a learner's parameters and its data to the `Alphabet` that it may use."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from modalsym.checking.scopes import at_worlds, clamp
from modalsym.data.dataset import Dataset, world_bounds
from modalsym.errors import DataError, ModalsymError
from modalsym.logic import formulas as f
from modalsym.logic.frames import Frame
from modalsym.trees.alphabet import OPEN


def choose_scopes(frame: Frame, windows: Sequence[tuple[f.Run, ...]], rich: bool) -> tuple[f.Formula, ...]:
    """Bounds on the size; the halves and quarters of each axis, or else `windows`; and if `rich` both together."""
    cell, whole = math.prod(frame.step), math.prod(frame.shape)
    counts = [count * 2**power for power in range(20) for count in ((2, 3) if rich else (2,))]
    counts = [count for count in counts if count * cell < whole]
    large: list[f.Formula] = [f.Size(">=", float(count * cell)) for count in counts]
    small: list[f.Formula] = [] if rich else [f.Size("<=", float(count * cell)) for count in counts[:-1]]
    places: list[f.Formula] = [f.Within(runs) for runs in windows or _parts(frame)]
    extents = np.array([frame.shape])
    both = [
        place & size
        for place in (places if rich else [])
        for count, size in zip(counts[:5], large, strict=False)
        if isinstance(place, f.Within) and count * cell < np.diff(clamp(place.runs, extents)).prod()
    ]
    return tuple(dict.fromkeys([f.TRUE, *large, *small, *places, *both]))


def _parts(frame: Frame) -> list[tuple[f.Run, ...]]:
    everything = ((0, None),) * len(frame.shape)
    parts: list[tuple[f.Run, ...]] = []
    for axis, (cells, step) in enumerate(zip(frame.cells, frame.step, strict=True)):
        ends = [round(cells * quarter / 4) * step for quarter in range(4)] + [cells * step]
        for first, last in ((0, 2), (2, 4), (1, 3), (0, 1), (1, 2), (2, 3), (3, 4)):
            if ends[first] < ends[last] and ends[last] - ends[first] < cells * step:
                run = (ends[first], None if ends[last] == cells * step else ends[last])
                parts.append((*everything[:axis], run, *everything[axis + 1 :]))
    return parts


def snapped(window: tuple[f.Run, ...], frame: Frame) -> tuple[f.Run, ...]:
    """The smallest world of the frame that holds a window."""
    bounds = world_bounds([slice(*run) for run in window], frame.shape)
    runs = [
        (start // step * step, -(-stop // step) * step)
        for (start, stop), step in zip(bounds, frame.step, strict=True)
    ]
    return tuple(
        (start, None if stop >= extent else stop)
        for (start, stop), extent in zip(runs, frame.shape, strict=True)
    )


def choose_spots(frame: Frame, windows: Sequence[tuple[f.Run, ...]], most: int) -> np.ndarray:
    """The worlds that `at` may name: `windows`, or else all, or if they are too many those with the roundest ends."""
    if windows:
        return np.array([[(start, stop or OPEN) for start, stop in window] for window in windows], np.int64)
    bounds = frame.bounds()
    at_end = bounds == np.array(frame.shape, int)[:, None]
    if frame.size > most:
        ends = np.where(at_end | (bounds == 0), 1 << 30, bounds // np.array(frame.step)[:, None])
        roundness = (ends & -ends).min(axis=(1, 2)) + np.arange(frame.size) * 0.6180339887498949 % 1
        kept = np.sort(np.argsort(-roundness)[:most])
        bounds, at_end = bounds[kept], at_end[kept]
    return np.where(at_end, OPEN, bounds)


def start_spot(start: Any, frame: Frame, data: Dataset) -> np.ndarray | None:
    """The `(1, d, 2)` world at which instances start, or None for the whole instance."""
    if isinstance(start, str):
        if start not in ("global", "center"):
            raise ModalsymError(f'start is "global", "center" or a world such as np.s_[2:3], not {start!r}.')
        if start == "global" or not data.d:
            return None
        if data.ragged:
            raise DataError('Instances of unequal shape share no centre. Give start a world, or "global".')
        start = frame.center
    bounds = world_bounds(start, frame.shape)
    at_worlds(f.At(tuple(bounds)), frame, np.array([frame.shape]))
    pairs = itertools.starmap(
        lambda run, extent: (run[0], OPEN if run[1] == extent else run[1]),
        zip(bounds, frame.shape, strict=True),
    )
    return np.array([list(pairs)], np.int64)
