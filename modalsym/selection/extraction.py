"""The values of columns, or just their moments, from data that is read a chunk at a time."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from modalsym.checking.batches import batches
from modalsym.data.dataset import Dataset
from modalsym.data.distributed import map_instances
from modalsym.data.limits import check_size
from modalsym.errors import DataError
from modalsym.features.registry import whole_values
from modalsym.features.window_lanes import Fold, WindowLanes
from modalsym.logic.formulas import Feature
from modalsym.runtime.threads import chunks, in_threads, thread_count
from modalsym.selection import moments
from modalsym.selection.columns import Columns

#: The points, or the values, that one thread works on at a time: at least and at most.
_CHUNK_VALUES = (1 << 17, 1 << 21)
#: A store is read by whole chunks of its own, up to this many points, so that each is unpacked once.
_STORED_VALUES = 1 << 24
#: Work is cut into this many parts whatever the number of threads, so that sums do not depend on it.
_PARTS = 16


class _Group(NamedTuple):
    """Functions that are wanted on the same variables and windows, and so share their lanes."""

    #: Places among the variables that are read.
    variables: np.ndarray
    windows: np.ndarray
    #: For each function, the `(windows, variables)` column of each value, or -1 if it is not wanted.
    functions: list[tuple[Feature, np.ndarray]]
    expected: set[Fold]


def _groups(columns: Columns, variable: np.ndarray) -> list[_Group]:
    _, window, function = columns.triples.T
    groups: dict[tuple[bytes, bytes], _Group] = {}
    pending = [np.flatnonzero(function == index) for index in np.unique(function)]
    for own in pending:
        variables, across = np.unique(variable[own], return_inverse=True)
        windows, down = np.unique(window[own], return_inverse=True)
        if 2 * len(own) < len(variables) * len(windows):  # each window has variables of its own
            pending += [own[down == index] for index in range(len(windows))]
            continue
        targets = np.full((len(windows), len(variables)), -1)
        targets[down, across] = own
        name, parameter = columns.functions[function[own[0]]]
        key = variables.tobytes(), windows.tobytes()
        group = groups.setdefault(key, _Group(variables, windows, [], set()))
        group.functions.append((Feature(name, "", parameter), targets))
    return list(groups.values())


class _Extractor:
    def __init__(self, columns: Columns, data: Dataset) -> None:
        self.data, source = data, data.source
        needed, variable = np.unique(columns.triples[:, 0], return_inverse=True)
        places = {name: index for index, name in enumerate(data.variables)}
        self.read = [places[columns.variables[index]] for index in needed.tolist()]
        #: The array, if its points can be read where they lie.
        self.source = None
        if data.d and isinstance(source, np.ndarray) and source.flags.c_contiguous:
            self.source, variable = np.asarray(source), np.array(self.read)[variable]
        self.groups = _groups(columns, variable)
        #: The targets of all functions, in the order in which their values come.
        self.targets = [targets for group in self.groups for _, targets in group.functions]
        shapes = data.shapes[: None if data.ragged else 1]
        #: `(windows, instances, d, 2)`, with one instance for all where they have one shape.
        self.bounds = np.array([window.bounds(shapes) for window in columns.windows])

        lanes = len(self.read) if self.source is None else max(len(group.variables) for group in self.groups)
        row_values = lanes * max(float(shapes.prod(axis=1).mean()), len(columns.windows))
        wanted = np.clip(len(data) * row_values / _PARTS, *_CHUNK_VALUES)
        self.chunk_rows = self.read_rows = max(1, int(wanted / row_values))
        if stored := getattr(data._values, "chunks", None):
            whole = math.ceil(self.chunk_rows / stored[0]) * stored[0]
            self.read_rows = max(1, min(whole, int(_STORED_VALUES / row_values)))

    def parts(self) -> Sequence[Any]:
        """The rows of each read."""
        return batches(self.data, (1,) * self.data.d, self.read_rows)

    def chunks(self, part: Any) -> Iterator[tuple[Any, list[np.ndarray]]]:
        """Some rows, and for each of `targets` their `(windows, rows, variables)` values."""
        if self.source is not None:
            try:
                yield part, list(self._values(self.source[part], [0]))
            except DataError:
                self.data.block(part)  # which says where an infinite value is
                raise
            return
        everything = self.read == list(range(len(self.data.variables)))
        block = self.data.block(part, None if everything else self.read)
        if self.data.ragged:
            yield part, list(self._values(block, part))
            return
        for rows in chunks(len(block), self.chunk_rows):
            values = list(self._values(np.ascontiguousarray(block[rows]), [0]))
            yield slice(part.start + rows.start, part.start + rows.stop), values

    def _values(self, block: np.ndarray, rows: Any) -> Iterator[np.ndarray]:
        for group in self.groups:
            if not self.data.d:
                yield block.take(group.variables, axis=1)[None]
                continue
            bounds = self.bounds[group.windows[:, None], rows]
            empty = (bounds[..., 0] >= bounds[..., 1]).any(axis=-1)
            if uneven := self.data.ragged or empty.any():
                all_lanes = [_own_window(block[:, group.variables], own) for own in bounds]
            else:
                picked = (np.arange(len(block))[:, None] * block.shape[1] + group.variables).ravel()
                stored = block.reshape(-1, *block.shape[2:])
                all_lanes = [WindowLanes(stored, bounds[:, 0], picked, expected=group.expected)]
            for lanes in all_lanes:
                lanes.coming = {feature.function: None for feature, _ in group.functions}
            for feature, _ in group.functions:
                found = [whole_values(feature, lanes) for lanes in all_lanes]
                values = np.concatenate(found) if len(found) > 1 else found[0]
                values = values.reshape(len(bounds), len(block), -1)
                yield np.where(empty[..., None], np.nan, values) if uneven else values


def _own_window(points: np.ndarray, bounds: np.ndarray) -> WindowLanes:
    """Lanes that hold just the `(instances, d, 2)` window of each instance, padded with NaN."""
    count, variables, *extents = points.shape
    bounds = np.broadcast_to(bounds, (count, len(extents), 2))
    lengths = np.maximum(0, bounds[..., 1] - bounds[..., 0])
    for axis, extent in enumerate(extents):
        layout = [count, 1, *(-1 if other == axis else 1 for other in range(len(extents)))]
        offsets = np.arange(max(1, lengths[:, axis].max()))
        places = np.minimum(bounds[:, axis, :1] + offsets, extent - 1).reshape(layout)
        inside = (offsets < lengths[:, axis, None]).reshape(layout)
        points = np.where(inside, np.take_along_axis(points, places, axis + 2), np.nan)
    whole = np.array([[(0, extent) for extent in points.shape[2:]]])
    shapes = np.repeat(lengths, variables, axis=0)
    return WindowLanes(points.reshape(-1, *points.shape[2:]), whole, shapes=shapes)


def extract(columns: Columns, data: Dataset) -> np.ndarray:
    """`(instances, columns)`: the values that the checker gives, with NaN for no value."""
    check_size(8.0 * len(data) * len(columns), f"A table of {len(data):,} x {len(columns):,} values")
    return map_instances(functools.partial(tabulate, columns), data)


def tabulate(columns: Columns, data: Dataset) -> np.ndarray:
    """`extract`, in this process."""
    table = np.empty((len(data), len(columns)))
    if not table.size:
        return table
    extractor = _Extractor(columns, data)
    wanted = [(*np.nonzero(targets >= 0), targets[targets >= 0]) for targets in extractor.targets]

    def fill(part: Any) -> None:
        for rows, all_values in extractor.chunks(part):
            index = rows if isinstance(rows, slice) else rows[:, None]
            for (windows, variables, places), values in zip(wanted, all_values, strict=True):
                table[index, places] = values[windows, :, variables].T

    in_threads(fill, extractor.parts())
    return table


def summarise(columns: Columns, data: Dataset) -> np.ndarray:
    """The `moments` of the columns, which are never all held."""
    by_block = map_instances(functools.partial(_summarise_here, columns), data)
    return functools.reduce(moments.merge, by_block)


def _summarise_here(columns: Columns, data: Dataset) -> np.ndarray:
    extractor = _Extractor(columns, data)
    reads = extractor.parts()

    def gather(some: slice) -> np.ndarray:
        states = [moments.blank(*targets.shape) for targets in extractor.targets]
        for part in reads[some]:
            for _, all_values in extractor.chunks(part):
                for state, values in zip(states, all_values, strict=True):
                    moments.take_in(state, values)
        found = np.empty((moments.PLANES, len(columns)))
        for state, targets in zip(states, extractor.targets, strict=True):
            found[:, targets[targets >= 0]] = moments.finish(state, targets.shape[1])[:, targets >= 0]
        return found

    parts, total = chunks(len(reads), math.ceil(len(reads) / _PARTS)), None
    for together in chunks(len(parts), thread_count()):
        for found in in_threads(gather, parts[together]):
            total = found if total is None else moments.merge(total, found)
    return np.asarray(total)[None]
