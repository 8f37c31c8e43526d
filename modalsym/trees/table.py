"""`Table`: the code of every column on every world of every instance, shared by all the trees."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from modalsym.checking.batches import read_lanes
from modalsym.checking.labelling import Labeller
from modalsym.checking.operators import cover
from modalsym.data.dataset import Dataset
from modalsym.features.lanes import BLOCK_VALUES
from modalsym.features.registry import feature_blocks
from modalsym.logic import formulas as f
from modalsym.logic.frames import Frame
from modalsym.runtime.simd import SLACK
from modalsym.runtime.threads import chunks, in_threads
from modalsym.trees.alphabet import Column
from modalsym.trees.layout import Layout
from modalsym.trees.levels import Coding, encode

#: A formula's column holds 0 or 1, on either side of this level.
TRUTH_LEVEL = 0.5
#: The functions that commute with coding, so that only the points need a code. None is a table's variable.
POINTWISE = ("min", "max", None)
_THREADED_FROM = 1 << 20


class Table(NamedTuple):
    #: `(columns, instances, worlds)`, flat, with `SLACK` to spare.
    codes: np.ndarray
    #: For each instance, which of the layout's shapes it has.
    shape_of: np.ndarray
    layout: Layout
    #: `(columns, scopes, 2, instances)`: the lowest and the highest code in a scope, which U always sees.
    #: Only training has them; other tables have no scopes here.
    extremes: np.ndarray

    def column(self, index: int) -> np.ndarray:
        size = len(self.shape_of) * self.layout.worlds
        return self.codes[index * size : (index + 1) * size].reshape(-1, self.layout.worlds)


def _by_function(
    columns: Sequence[Column], data: Dataset
) -> dict[tuple[int, ...], dict[f.Feature, list[int]]]:
    """For each list of variables, the functions that are taken of just those, with their columns."""
    functions: dict[tuple[str | None, float | None], list[int]] = {}
    for index, column in enumerate(columns):
        if isinstance(column, f.Feature):
            functions.setdefault((column.function, column.parameter), []).append(index)
    place = {name: index for index, name in enumerate(data.variables)}
    groups: dict[tuple[int, ...], dict[f.Feature, list[int]]] = {}
    for indices in functions.values():
        features: list[Any] = [columns[index] for index in indices]
        groups.setdefault(tuple(place[feature.variable] for feature in features), {})[features[0]] = indices
    return groups


def column_pieces(
    columns: Sequence[Column], data: Dataset, width: int
) -> Iterator[tuple[Sequence[int], dict[f.Feature, list[int]]]]:
    """The features in groups of at most `width` variables, with the columns of each function of them."""
    for variables, functions in _by_function(columns, data).items():
        pieces = -(-len(variables) // max(1, width))
        for part in chunks(len(variables), -(-len(variables) // pieces)):  # as even as they can be
            yield variables[part], {feature: indices[part] for feature, indices in functions.items()}


def build_table(
    columns: Sequence[Column],
    coding: Coding,
    data: Dataset,
    frame: Frame,
    table: Table,
    n_jobs: int | None,
    first: int = 0,
) -> None:
    """Fill in the codes of `columns`, which are the table's and the coding's from `first` on."""
    count, points = len(data), math.prod(frame.shape)
    lanes_at_once = max(32 if points < 1 << 15 else 1, BLOCK_VALUES // max(frame.size, points))
    row_parts = chunks(count, lanes_at_once if not frame.shape else min(lanes_at_once, 256))

    def fill(task: tuple[slice, Sequence[int], dict[f.Feature, list[int]]]) -> None:
        rows, variables, functions = task
        lanes, height = read_lanes(data, rows, frame, variables), rows.stop - rows.start
        codes, coded_by = np.empty((len(variables), height, *frame.shape, 1), table.codes.dtype), None
        for feature, own in functions.items():
            indices = np.array(own) + first
            if feature.function in POINTWISE:
                # In training, `min` and `max` of a variable have the same levels.
                if coded_by is None or not all(map(coding.same_levels, indices, coded_by)):
                    values = np.require(lanes.points, requirements=["C", "W"]).reshape(1, len(indices), -1)
                    starts, coded_by = np.arange(len(indices)) * height * points, indices
                    encode(coding, indices, values, codes.reshape(-1), starts, (0, 1))
                for index, own_codes in zip(indices, codes, strict=True):
                    _fill_extreme(table.column(index)[rows], own_codes, frame, feature.function)
                continue
            starts = (indices * count + rows.start) * frame.size
            for block in feature_blocks(feature, lanes):
                values = np.ascontiguousarray(block).reshape(len(block), len(indices), height)
                encode(coding, indices, values, table.codes, starts, (1, frame.size))
                starts += len(block)

    pieces = list(column_pieces(columns, data, lanes_at_once // (row_parts[0].stop)))
    tasks = [(rows, *piece) for rows in row_parts for piece in pieces]
    in_threads(fill, tasks, n_jobs if count * len(columns) * max(frame.size, points) > _THREADED_FROM else 1)
    for index, column in enumerate(columns, start=first):
        if isinstance(column, f.Formula):
            for rows in chunks(count, max(64, (1 << 22) // max(frame.size, points))):
                truth = Labeller(data, rows, frame.step, frame.shape).truth(column)
                table.column(index)[rows] = 1 + truth.T.view(np.uint8)


def _fill_extreme(target: np.ndarray, points: np.ndarray, frame: Frame, function: str | None) -> None:
    if function is None:
        target[:] = points
    elif function == "max":
        cover(points, frame, target)
    else:  # negation reverses the order of the codes, and keeps 0 for no value
        cover(np.negative(points), frame, target)
        np.negative(target, out=target)


def empty_table(columns: int, shape_of: np.ndarray, layout: Layout, dtype: type, scopes: int = 0) -> Table:
    codes: np.ndarray = np.empty(columns * len(shape_of) * layout.worlds + SLACK, dtype)
    return Table(codes, shape_of, layout, np.empty((columns, scopes, 2, len(shape_of)), dtype))
