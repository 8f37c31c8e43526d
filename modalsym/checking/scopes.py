"""The atoms that depend on a world's place alone: `size`, `at` and `within`."""

import functools

import numpy as np

from modalsym.errors import FormulaError
from modalsym.logic import formulas as f
from modalsym.logic.frames import Frame

_FAR = 1 << 60


def clamp(runs: tuple[f.Run, ...], shapes: np.ndarray) -> np.ndarray:
    """`(shapes, d, 2)`: what the slices select from each of some `(shapes, d)` shapes."""
    bounds = np.empty((*shapes.shape, 2), np.int64)
    for axis, run in enumerate(runs):
        extents = shapes[:, axis]
        for side, end in enumerate(run):
            place = side * extents if end is None else max(-_FAR, min(end, _FAR)) + extents * (end < 0)
            bounds[:, axis, side] = np.minimum(np.maximum(place, 0), extents)
    return bounds


def at_worlds(atom: f.At, frame: Frame, shapes: np.ndarray) -> np.ndarray:
    """For each shape, the index of the world that `at` names, or -1 if the slice is empty."""
    bounds = clamp(atom.runs, shapes)
    worlds = frame.index(bounds, shapes)
    off_step = (worlds < 0) & (bounds[..., 0] < bounds[..., 1]).all(axis=1)
    if off_step.any():
        raise FormulaError(
            f"{atom} is no world of an instance of shape {tuple(shapes[off_step][0].tolist())} at step "
            f"{','.join(map(str, frame.step))}: each end must be a multiple of the step, or the axis's end."
        )
    return worlds


def _runs(frame: Frame, axis: int, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Starts, stops and existence of an axis's runs, shaped to broadcast as `(*run counts, shapes)`."""
    layout = [-1 if other == axis else 1 for other in range(len(frame.shape) + 1)]
    starts, stops = (ends.reshape(layout) * frame.step[axis] for ends in frame.cell_runs(axis))
    return starts, np.minimum(stops, shapes[:, axis]), stops - frame.step[axis] < shapes[:, axis]


def scope_truth(atom: f.Formula, frame: Frame, shapes: np.ndarray) -> np.ndarray:
    """`(worlds, shapes)`: where a scope holds, on instances no larger than the frame.

    It holds only at the worlds that an instance has, so the scope `true` gives just those.
    """
    if isinstance(atom, f.And):
        return functools.reduce(np.logical_and, (scope_truth(part, frame, shapes) for part in atom.operands))
    if isinstance(atom, f.At):
        truth, worlds = np.zeros((frame.size, len(shapes)), bool), at_worlds(atom, frame, shapes)
        truth[worlds, np.arange(len(shapes))] = worlds >= 0
        return truth
    factors, lengths = [np.ones(len(shapes), bool)], [np.ones(1, np.int64)]
    for axis in range(len(frame.shape)):
        starts, stops, holds = _runs(frame, axis, shapes)
        if isinstance(atom, f.Within):
            low, high = clamp(atom.runs, shapes)[:, axis].T
            holds = holds & (starts >= low) & (stops <= high)
        factors.append(holds)
        lengths.append(stops - starts)
    if isinstance(atom, f.Size):
        factors.append(f.COMPARATORS[atom.comparator](functools.reduce(np.multiply, lengths), atom.threshold))
    return functools.reduce(np.logical_and, factors).reshape(frame.size, len(shapes))
