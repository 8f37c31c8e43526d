"""Model checking: on which instances, and at which worlds, a formula holds."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from modalsym.checking.batches import batches, largest_frame
from modalsym.checking.labelling import PACKED_FROM, Labeller
from modalsym.checking.lone import LONE_FROM
from modalsym.checking.room import checking_step, require_room
from modalsym.checking.scopes import at_worlds
from modalsym.checking.validation import validate, warn_of_dead_ends
from modalsym.data.dataset import Dataset, as_dataset, world_bounds, world_slices
from modalsym.data.distributed import map_instances
from modalsym.logic import formulas as f
from modalsym.logic.frames import Frame
from modalsym.logic.parsing import parse
from modalsym.runtime.threads import in_threads

_BATCH_WORLDS = 1 << 23
_BATCH_POINTS = 1 << 20


def check(formula: str | f.Formula, X: Any, world: Any = None) -> np.ndarray:
    """Whether a formula holds on each instance: at the whole instance, or at the `world` given.

    >>> X = [[[1, 5, 2, 0]], [[5, 1, 1, 1]]]
    >>> check("<U>(min(x0) > 4 & <A>max(x0) < 2)", X)
    array([False,  True])
    >>> check("<A>max(x0) > 4", X, world=np.s_[0:1])
    array([ True, False])
    """
    formula, data = parse(formula), as_dataset(X)
    truth = map_instances(functools.partial(_check_one, formula, world), data)
    if world is None:
        warn_of_dead_ends(formula, data.d)
    return truth


def _check_one(formula: f.Formula, world: Any, data: Dataset) -> np.ndarray:
    return check_many([formula], data, world)[0]


def check_many(formulas: Sequence[f.Formula], data: Dataset, world: Any = None) -> np.ndarray:
    """`(formulas, instances)` truth values. What the formulas have in common is worked out once."""
    by_step: dict[tuple[int, ...], list[int]] = {}
    for index, formula in enumerate(formulas):
        validate(formula, data)
        by_step.setdefault(checking_step(formula, data, world is None), []).append(index)
    truth = np.empty((len(formulas), len(data)), bool)
    for step, indices in by_step.items() if len(data) else ():
        truth[indices] = _check_in_frame([formulas[index].body for index in indices], data, step, world)
    return truth


def _check_in_frame(bodies: list[f.Formula], data: Dataset, step: tuple[int, ...], world: Any) -> np.ndarray:
    frame = largest_frame(data, step)
    bytes_needed = require_room(frame, max(body.nesting for body in bodies))
    start = f.At(((None, None),) * data.d)
    if world is not None:
        world_bounds(world, data.shapes.min(axis=0).tolist())
        start = f.At(tuple((run.start, run.stop) for run in world_slices(world)))
    truth = np.empty((len(bodies), len(data)), bool)

    def check_batch(rows: slice | np.ndarray) -> None:
        labeller = Labeller(data, rows, step)
        labeller.expect(bodies)
        if world is None and not labeller.ragged:
            starts = np.array([labeller.frame.size - 1])
        else:
            starts = at_worlds(start, labeller.frame, labeller.shapes[: None if labeller.ragged else 1])
        for row, body in zip(truth, bodies, strict=True):
            row[rows] = labeller.truth_at(body, starts)

    work = batches(data, step, _batch_size(data, frame, bytes_needed))
    in_threads(check_batch, work, n_jobs=1 if bytes_needed > 1 << 28 else None)
    return truth


def _batch_size(data: Dataset, frame: Frame, bytes_needed: int) -> int:
    """Whole words of 64 instances, or a single instance where one is large."""
    if len(data) < PACKED_FROM and frame.size >= LONE_FROM:
        return 1
    points = math.prod(frame.shape)
    words = min(_BATCH_WORLDS // frame.size, _BATCH_POINTS // points) // 64
    if not words:
        return 64 if bytes_needed <= 1 << 26 and points <= 1 << 17 else 1
    return 64 * (min(words, 4) if data.ragged else words)


def instance_labeller(formula: f.Formula, data: Dataset, instance: int) -> Labeller:
    """A labeller of one instance, in the frame of a formula that fits the data and the limits."""
    validate(formula, data)
    data.instance(instance)
    labeller = Labeller(data, np.array([instance]), formula.step)
    require_room(labeller.frame, formula.nesting)
    return labeller


def worlds(formula: str | f.Formula, X: Any, instance: int = 0) -> np.ndarray:
    """The worlds of one instance at which a formula holds: sorted `(worlds, d, 2)` starts and stops.

    >>> worlds("min(x0) > 4", [[[1, 5, 6, 0]]])[:, 0].tolist()
    [[1, 2], [1, 3], [2, 3]]
    """
    formula = parse(formula)
    labeller = instance_labeller(formula, as_dataset(X), instance)
    labeller.expect([formula.body])
    frame = labeller.frame
    truth = labeller.truth(formula.body).reshape(frame.run_counts)
    orders = [np.argsort(frame.cell_runs(axis)[0], kind="stable") for axis in range(truth.ndim)]
    if not orders:
        return np.empty((int(truth), 0, 2), np.int64)
    runs = [order[found] for order, found in zip(orders, np.nonzero(truth[np.ix_(*orders)]), strict=True)]
    return frame.bounds(np.ravel_multi_index(runs, frame.run_counts))
