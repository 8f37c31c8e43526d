"""Which instances are worked on together, so that memory does not grow with their number."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from modalsym.data.dataset import Dataset
from modalsym.logic.frames import Frame
from modalsym.runtime.threads import chunks

if TYPE_CHECKING:
    from modalsym.features.lanes import Lanes


def world_counts(shapes: np.ndarray, step: tuple[int, ...]) -> np.ndarray:
    cells = -(-shapes // np.array(step)).astype(float)
    return np.prod(cells * (cells + 1) / 2, axis=-1)


def largest_frame(data: Dataset, step: tuple[int, ...]) -> Frame:
    """The frame of the instance with the most worlds."""
    frame = Frame.of(data.shape[2:], step)
    if not data.ragged:
        return frame
    return Frame.of(data.shapes[world_counts(data.shapes, frame.step).argmax()], step)


def batches(data: Dataset, step: tuple[int, ...], size: int) -> Sequence[slice | np.ndarray]:
    """The rows in batches of at most `size`. Unequal shapes are sorted, so that little is padded."""
    if not data.ragged:
        return chunks(len(data), size)
    order = np.lexsort(data.shapes.T[::-1])
    pending, ready = [order[rows] for rows in chunks(len(data), size)], []
    while pending:
        rows = pending.pop()
        padded = world_counts(data.shapes[rows].max(axis=0), step)
        wasted = padded - 2 * world_counts(data.shapes[rows], step).mean()
        if wasted > 0 and padded * len(rows) > 1 << 20:
            pending += np.array_split(rows, 2)
        else:
            ready.append(rows)
    return ready


def read_lanes(data: Dataset, rows: slice | np.ndarray, frame: Frame, variables: Sequence[int]) -> Lanes:
    """Variable by variable, a lane for each row, padded to the frame."""
    from modalsym.features.lanes import Lanes  # it needs numba, which sizing up a job does not

    block = data.block(rows, variables).swapaxes(0, 1)
    if block.shape[2:] != frame.shape:
        lacking = [(0, 0), (0, 0), *((0, more) for more in np.subtract(frame.shape, block.shape[2:]))]
        block = np.pad(block, lacking, constant_values=np.nan)
    shapes = np.tile(data.shapes[rows], (len(variables), 1)) if data.ragged else None
    return Lanes(block.reshape(math.prod(block.shape[:2]), *frame.shape), frame, shapes)
