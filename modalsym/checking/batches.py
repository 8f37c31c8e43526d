"""Which instances are worked on together, so that memory does not grow with their number."""

import numpy as np

from modalsym.data.dataset import Dataset
from modalsym.logic.frames import Frame
from modalsym.runtime.threads import chunks


def world_counts(shapes: np.ndarray, step: tuple[int, ...]) -> np.ndarray:
    cells = -(-shapes // np.array(step)).astype(float)
    return np.prod(cells * (cells + 1) / 2, axis=-1)


def largest_frame(data: Dataset, step: tuple[int, ...]) -> Frame:
    """The frame of the instance with the most worlds."""
    frame = Frame.of(data.shape[2:], step)
    return (
        Frame.of(data.shapes[world_counts(data.shapes, frame.step).argmax()], step) if data.ragged else frame
    )


def batches(data: Dataset, step: tuple[int, ...], size: int) -> list[slice] | list[np.ndarray]:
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
