"""Lanes whose worlds are a few windows, so that every feature function can be read on just those.

Folds read the points where they are stored, a tile of lanes at a time. A tile stays in the cache for
all the functions, while the next one is being fetched.
"""

import functools
import math
from collections.abc import Iterator

import numpy as np

from modalsym.errors import DataError
from modalsym.features import folds
from modalsym.features.folds import _copy, _lower, _merge, _raise, _read, _take_in
from modalsym.features.lanes import POINTS, Blocks, Change, Lanes
from modalsym.logic.frames import Frame
from modalsym.runtime.jit import inlined, inner, kernel
from modalsym.runtime.tiles import SIDE, aligned, prefetch, transpose_square

#: Not a power of two, which would put the rows of a tile in the same few sets of the cache.
_TILE_LANES = 224
_TILE_VALUES = 1 << 15
_INFINITE = "The data has an infinite value."

#: A kind of state, and what is read off it.
Fold = tuple[int, int]
#: The points, the starts of the next tile's lanes, how far to fetch each, and how many at a turn.
Ahead = tuple[np.ndarray, np.ndarray, int, int]


class WindowLanes(Lanes):
    """The values on the `(windows, d, 2)` `boxes` are those of any frame, to the last bit.

    The lanes are `stored[picked]`, of any real type. `expected` may be shared by the chunks of one job:
    the folds that one chunk is asked for, the next does in a single pass.
    """

    def __init__(
        self,
        stored: np.ndarray,
        boxes: np.ndarray,
        picked: np.ndarray | None = None,
        shapes: np.ndarray | None = None,
        expected: set[Fold] | None = None,
    ) -> None:
        self.stored, self.boxes, self.shapes = stored, boxes, shapes
        self.picked = np.arange(len(stored)) if picked is None else picked
        self.frame = Frame(stored.shape[1:], stored.shape[1:])
        self._expected = set() if expected is None else expected
        #: The functions that will be read, if known. One may leave here the values of others.
        self.coming: dict[str | None, np.ndarray | None] = {}
        self._ready: dict[Fold, np.ndarray] | None = None

    def __len__(self) -> int:
        return len(self.picked)

    @functools.cached_property
    def points(self) -> np.ndarray:  # type: ignore[override]
        points = self.stored[self.picked].astype(np.float64, copy=False)
        if np.isinf(points).any():
            raise DataError(_INFINITE)
        return points

    def fold(self, kind: int, reading: int, change: Change = POINTS) -> Blocks:
        if change.order or reading == folds.STATE:
            changes, boxes = change.of(self.points, change.along + 1), self.boxes.copy()
            runs = boxes[:, change.along]
            runs[:, 1] = np.maximum(runs[:, 0], runs[:, 1] - change.reach)
            values = _fold_all([(kind, reading)], changes, np.arange(len(self)), boxes)[0][0]
            yield values if reading == folds.STATE else values[0]
            return
        wanted = (kind, reading)
        self._expected.add(wanted)
        if self._ready is None or wanted not in self._ready:
            plan = sorted(self._expected.copy()) if self._ready is None else [wanted]
            native = self.stored.dtype in (np.float32, np.float64)
            source = (self.stored, self.picked) if native else (self.points, np.arange(len(self)))
            values, infinite = _fold_all(plan, *source, self.boxes)
            if infinite:
                raise DataError(_INFINITE)
            self._ready = (self._ready or {}) | dict(zip(plan, values[:, 0], strict=True))
        yield self._ready.pop(wanted)

    def bounds(self) -> Iterator[np.ndarray]:
        # One to a block, since within a block order statistics slide from each world to the next.
        return iter(self.boxes[:, None])


def _fold_all(
    plan: list[Fold], stored: np.ndarray, picked: np.ndarray, boxes: np.ndarray
) -> tuple[np.ndarray, bool]:
    """`(folds, planes, boxes, lanes)` values, and whether a point that was read is infinite."""
    shape = stored.shape[1:]
    strides = np.array([math.prod(shape[axis + 1 :]) for axis in range(len(shape))])
    first = int((boxes[..., 0] @ strides).min())
    span = max(0, int(((boxes[..., 1] - 1) @ strides).max()) + 1 - first)
    source = np.ascontiguousarray(stored).reshape(-1)[first:]
    source.flags.writeable = False  # as a mapped file is, so that one compiled kernel serves both
    width = min(
        _TILE_LANES, -(-len(picked) // SIDE) * SIDE, max(4, _TILE_VALUES // max(1, span) // SIDE) * SIDE
    )
    if len(picked) < SIDE or span * width > 64 * _TILE_VALUES:
        width = min(len(picked), SIDE)
    planes = folds.PLANES[plan[0][0]] if plan[0][1] == folds.STATE else 1
    values = np.empty((len(plan), planes, len(boxes), len(picked)))
    steps = np.array([(kind, reading, folds.PLANES[kind]) for kind, reading in plan])
    tile, states = aligned(span, width), aligned(len(shape), max(folds.PLANES), width)
    infinite = _fold_tiles(
        steps, source, picked * math.prod(shape), first, strides, boxes, tile, states, values
    )
    return values, infinite


@inner
def _fill_tile(source: np.ndarray, starts: np.ndarray, tile: np.ndarray) -> bool:
    span, infinite = len(tile), False
    in_squares = len(starts) // SIDE * SIDE if span >= SIDE else 0
    for lane in range(0, in_squares, SIDE):
        for point in range(0, span, SIDE):
            infinite |= transpose_square(source, starts, min(point, span - SIDE), tile, lane)
    for lane in range(in_squares, tile.shape[1]):
        for point in range(span):
            tile[point, lane] = source[starts[lane] + point] if lane < len(starts) else np.nan
            infinite |= np.isinf(tile[point, lane])
    return infinite


@inlined
def _fetch(ahead: Ahead, turn: int) -> None:
    """Ask for a few lanes of the next tile. All at once, they would stall the work in hand."""
    source, starts, reach, pace = ahead
    for lane in range(turn * pace, min((turn + 1) * pace, len(starts))):
        start = starts[np.uint64(lane)]
        for offset in range(0, reach, SIDE):
            prefetch(source, start + offset)


@inner
def _take_run(kind: int, state: np.ndarray, run: np.ndarray, ahead: Ahead, turn: int) -> None:
    """Add `(points, lanes)` points. A loop for each common kind leaves no choice to make per point."""
    lowest, highest = state[0], state[len(state) - 1]
    if kind == folds.TOTAL:
        for point in range(len(run)):
            _take_in(folds.TOTAL, state, run[point], 0.0)
            _fetch(ahead, turn + point)
    elif kind > folds.EXTREMES:
        for point in range(len(run)):
            _take_in(kind, state, run[point], float(point))
            _fetch(ahead, turn + point)
    else:
        for point in range(len(run)):
            if kind != folds.HIGHEST:
                _lower(lowest, run[point])
            if kind != folds.LOWEST:
                _raise(highest, run[point])
            _fetch(ahead, turn + point)


@inner
def _take_slice(kind: int, state: np.ndarray, done: np.ndarray) -> None:
    if kind > folds.EXTREMES:
        _merge(kind, state, done, 0, state.shape[1])
    if kind in (folds.LOWEST, folds.EXTREMES):
        _lower(state[0], done[0])
    if kind in (folds.HIGHEST, folds.EXTREMES):
        _raise(state[len(state) - 1], done[len(state) - 1])


@kernel
def _fold_tiles(
    steps: np.ndarray,
    source: np.ndarray,
    starts: np.ndarray,
    first: int,
    strides: np.ndarray,
    boxes: np.ndarray,
    tile: np.ndarray,
    states: np.ndarray,
    values: np.ndarray,
) -> bool:
    """Take in points and merge states in the order of `fold_rows`. Row 0 of the tile is the point `first`."""
    (span, width), last, infinite = tile.shape, len(strides) - 1, False
    place, pace = np.empty(len(strides), np.int64), width // (len(steps) * span + 1) + 1
    for lane in range(0, len(starts), width):
        infinite |= _fill_tile(source, starts[lane : lane + width], tile)
        ahead, turn = (source, starts[lane + width : lane + 2 * width], min(span, 256) + SIDE - 1, pace), 0
        for step in range(len(steps)):
            kind, reading, planes = steps[step, 0], steps[step, 1], steps[step, 2]
            blank = np.nan if kind <= folds.EXTREMES or kind == folds.PEAKS else 0.0
            for box in range(len(boxes)):
                more, state = True, states[last, :planes]
                for axis in range(last + 1):
                    states[axis, :planes].fill(blank)
                    place[axis] = boxes[box, axis, 0]
                    more &= place[axis] < boxes[box, axis, 1]
                while more:
                    line = -first
                    for axis in range(last):
                        line += place[axis] * strides[axis]
                    run = tile[line + place[last] : line + boxes[box, last, 1]]
                    _take_run(kind, state, run, ahead, turn)
                    turn += len(run)
                    more, axis = False, last
                    while axis and not more:
                        _take_slice(kind, states[axis - 1, :planes], states[axis, :planes])
                        states[axis, :planes].fill(blank)
                        axis -= 1
                        more = place[axis] + 1 < boxes[box, axis, 1]
                        place[axis] = place[axis] + 1 if more else boxes[box, axis, 0]
                if reading <= folds.FIRST_PLANE:
                    for plane in range(values.shape[1]):
                        _copy(values[step, plane, box, lane : lane + width], states[0, plane])
                else:
                    _read(reading, states[0], values[step, 0, box, lane : lane + width])
    return infinite
