"""The modal operators: passes along one axis at a time, linear in the worlds.

A labelling is a flat array with `width` elements for each world of a frame. uint64 elements are
truth values of 64 instances, and are joined by OR. Narrower elements are numbers, joined by max,
which on 0 and 255 is OR too. `<R>` joins, for each world, the elements of its R-successors.
"""

import functools
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from modalsym.logic import frames
from modalsym.logic.frames import Frame
from modalsym.logic.relations import AI, BI, DI, EI, LI, OI, SAME, A, B, D, E, L, O, Product
from modalsym.runtime.jit import bare_kernel, inner, uint64
from modalsym.runtime.simd import LANES, copy_larger

row_start = inner(frames.row_start)
BY_START, BY_STOP = SHORTER, LONGER = 0, 1
#: The relations that keep one end, by `2 * end + longer`, and those that then also move the other end
#: inwards or outwards: O is E and then Bi, D is E and then B, Di is Ei and then Bi, and Oi is B and then Ei.
_ALONE, _THEN = np.array([B, BI, E, EI]), np.array([[0, OI], [0, 0], [D, O], [0, DI]])


def _join(first: Any, second: Any) -> Any:
    raise NotImplementedError("Only kernels call this.")


@overload(_join)
def _choose_join(first: Any, second: Any) -> Any:
    def either(first: Any, second: Any) -> Any:
        return first | second

    def larger(first: Any, second: Any) -> Any:
        return max(first, second)

    return either if first == types.uint64 else larger


@inner
def _absorb(target: np.ndarray, source: np.ndarray, size: int) -> None:
    for i in range(size):
        target[i] = _join(target[i], source[i])


@inner
def clear(target: np.ndarray, size: int) -> None:
    for i in range(size):
        target[i] = 0


@inner
def _scan(
    target: np.ndarray, source: np.ndarray, seen: np.ndarray, cells: int, width: int, end: int, longer: int
) -> None:
    """Give each run those that share one `end` with it and are shorter, or longer: B, E, Bi or Ei."""
    clear(seen, cells * width)
    for turn in range(cells):
        length = cells - turn if longer else turn + 1
        first, carried = row_start(cells, length) * width, seen[end * (length - 1) * width :]
        own, given = source[first:], target[first:]
        for i in range((cells - length + 1) * width):
            before, new = carried[i], own[i]
            given[i], carried[i] = _join(given[i], before), _join(before, new)


@inner
def _beyond(
    target: np.ndarray, source: np.ndarray, seen: np.ndarray, cells: int, width: int, end: int, mask: int
) -> None:
    """Give each run those that begin at or after its stop (A, L), or end at or before its start."""
    clear(seen, 2 * cells * width)
    for length in range(1, cells + 1):
        row = source[row_start(cells, length) * width :]
        _absorb(seen[end * (length - 1) * width :], row, (cells - length + 1) * width)
    reached, away = seen[cells * width :], -1 if end == BY_STOP else 1
    if mask & (L | LI):
        for turn in range(2, cells):
            cell = turn if end == BY_STOP else cells - 1 - turn
            _absorb(reached[cell * width :], reached[(cell + away) * width :], width)
            _absorb(reached[cell * width :], seen[(cell + 2 * away) * width :], width)
    if mask & (A | AI):
        _absorb(reached[end * width :], seen[(1 - end) * width :], (cells - 1) * width)
    for length in range(1, cells + 1):
        row = target[row_start(cells, length) * width :]
        _absorb(row, reached[(1 - end) * (length - 1) * width :], (cells - length + 1) * width)


@inner
def _along_axis(
    target: np.ndarray, source: np.ndarray, room: np.ndarray, cells: int, width: int, mask: int
) -> None:
    """Join `<mask>source` into `target`, on the runs of one axis."""
    size = row_start(cells, cells + 1) * width
    middle, seen = room, room[size:]
    if mask & SAME:
        _absorb(target, source, size)
    # These loops have bounds that the compiler cannot know, so that it does not copy the passes into each turn.
    for end in range(1 + (mask & (AI | LI) > 0)):
        if mask & (AI | LI if end else A | L):
            _beyond(target, source, seen, cells, width, end, mask & (AI | LI if end else A | L))
    for first in range(4 * (mask & ~(A | L | AI | LI | SAME) > 0)):
        # Relations with the same first move share its scan, over the union of what their second moves reach.
        end, twofold = first // 2, mask & (_THEN[first, SHORTER] | _THEN[first, LONGER])
        if twofold:
            clear(middle, size)
            _absorb(middle, source, size * (mask & _ALONE[first] > 0))
        for turn in range(0 if twofold else 2, 3):
            if turn < 2 and mask & _THEN[first, turn]:
                given, own, own_end, longer = middle, source, 1 - end, turn
            elif turn == 2 and (twofold or mask & _ALONE[first]):
                given, own, own_end, longer = target, middle if twofold else source, end, first % 2
            else:
                continue
            _scan(given, own, seen, cells, width, own_end, longer)


@inner
def _rotate(target: np.ndarray, source: np.ndarray, runs: int, others: int, width: int) -> None:
    """Join a `(runs, others, width)` labelling into an `(others, runs, width)` one."""
    for run in range(runs):
        for part in range(width):
            for other in range(others):
                place = uint64((other * runs + run) * width + part)
                target[place] = _join(target[place], source[uint64((run * others + other) * width + part)])


@inner
def join_successors(
    target: np.ndarray, source: np.ndarray, room: np.ndarray, cells: np.ndarray, products: np.ndarray
) -> None:
    """Join `<R>source` into `target`, where R is the union of the rows of `products`.

    `room` is scratch space of `room_needed` elements.
    """
    size, d = len(source), len(cells)
    turned, halfway, work = room, room[size:], room[min(2, 2 * d - 2) * size :]
    width = size
    for axis in range(d):
        width //= row_start(cells[axis], cells[axis] + 1)
    # Short rows would leave the vectors empty, so in a narrow labelling each axis takes its turn as the first.
    rotating = d > 1 and width <= 4
    for product in range(len(products)):
        current, rest = source, size
        for axis in range(d):
            runs, span = row_start(cells[axis], cells[axis] + 1), rest
            rest //= runs
            last = axis == d - 1
            result = halfway if rotating else target if last else room[axis % 2 * size :]
            if rotating or not last:
                clear(result, size)
            for first in range(0, size, size if rotating else span):
                across = size // runs if rotating else rest
                _along_axis(
                    result[first:], current[first:], work, cells[axis], across, products[product, axis]
                )
            if rotating:
                clear(turned, size * (not last))
                _rotate(target if last else turned, halfway, runs, size // runs // width, width)
            current = turned if rotating else result


def room_needed(frame: Frame, width: int) -> int:
    size = frame.size * width
    ends = 2 * max(size // runs * cells for runs, cells in zip(frame.run_counts, frame.cells, strict=True))
    return (3 if len(frame.cells) > 1 else 1) * size + ends


@bare_kernel
def _diamond(
    target: np.ndarray, source: np.ndarray, room: np.ndarray, cells: np.ndarray, products: np.ndarray
) -> None:
    join_successors(target, source, room, cells, products)


@functools.cache
def _as_array(products: tuple[Product, ...]) -> np.ndarray:
    return np.array(products, np.int64)


def diamond(labels: np.ndarray, frame: Frame, products: tuple[Product, ...]) -> np.ndarray:
    """`<R>` of a `(worlds, width)` labelling."""
    result = np.zeros(labels.shape, labels.dtype)
    room = np.empty(room_needed(frame, labels.shape[1]), labels.dtype)
    source = np.require(labels, requirements=["C", "W"]).reshape(-1)
    _diamond(result.reshape(-1), source, room, np.array(frame.cells), _as_array(products))
    return result


@bare_kernel
def _cover_axis(target: np.ndarray, source: np.ndarray, cells: int) -> None:
    width = source.shape[1] // cells
    for outer in range(len(source)):
        _cover_runs(target[outer], source[outer], cells, width)


@inner
def _cover_runs(runs: np.ndarray, source: np.ndarray, cells: int, width: int) -> None:
    for i in range(len(source)):
        runs[i] = source[i]
    for length in range(2, cells + 1):
        first, shorter = row_start(cells, length) * width, row_start(cells, length - 1) * width
        size, last = (cells - length + 1) * width, (length - 1) * width
        if runs.itemsize < 8 and first + size + LANES <= len(runs):
            # Whole vectors run over into later rows, which are yet to be written.
            for i in range(0, size, LANES):
                copy_larger(runs, first + i, shorter + i, last + i)
        else:
            for i in range(size):
                runs[uint64(first + i)] = _join(runs[uint64(shorter + i)], source[uint64(last + i)])


def cover(points: np.ndarray, frame: Frame, out: np.ndarray | None = None) -> np.ndarray:
    """Join the points of each world: from `(outer, *frame.shape, width)` to `(outer, worlds, width)`."""
    join = np.bitwise_or if points.dtype == np.uint64 else np.maximum
    for axis, step in enumerate(frame.step, start=1):
        if step > 1:
            points = join.reduceat(points, np.arange(0, points.shape[axis], step), axis=axis)
    labels = np.ascontiguousarray(points)
    for axis in reversed(range(len(frame.cells))):
        shape = (*labels.shape[: axis + 1], frame.run_counts[axis], *labels.shape[axis + 2 :])
        outer = int(np.prod(shape[: axis + 1]))
        wider = np.empty(shape, labels.dtype) if axis or out is None else out.reshape(shape)
        _cover_axis(wider.reshape(outer, -1), labels.reshape(outer, -1), frame.cells[axis])
        labels = wider
    return labels.reshape(len(points), frame.size, -1)
