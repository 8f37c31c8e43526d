"""`Table`: the code of every column on every world of every instance, shared by all the trees."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from modalsym.checking.batches import read_lanes
from modalsym.checking.labelling import Labeller
from modalsym.checking.operators import cover, room_needed
from modalsym.checking.scopes import scope_truth
from modalsym.data.dataset import Dataset
from modalsym.features.lanes import BLOCK_VALUES
from modalsym.features.registry import feature_blocks
from modalsym.logic import formulas as f
from modalsym.logic.frames import Frame
from modalsym.logic.relations import Relation
from modalsym.runtime.simd import SLACK
from modalsym.runtime.threads import chunks, in_threads
from modalsym.trees.alphabet import Alphabet, Column
from modalsym.trees.levels import Coding, choose_levels, encode

#: A formula's column holds 0 or 1, on either side of this level.
TRUTH_LEVEL = 0.5
#: The functions that commute with coding, so that only the points need a code. None is a table's variable.
_POINTWISE = ("min", "max", None)
_THREADED_FROM = 1 << 20


class Layout(NamedTuple):
    """The frame, relations and scopes, as the kernels take them. Sets of worlds are rows of bits."""

    worlds: int
    cells: np.ndarray
    #: The converse of relation r is the union of `products[product_starts[r]:product_starts[r + 1]]`.
    products: np.ndarray
    product_starts: np.ndarray
    #: The scratch space of a modal operator, for each word of instances.
    room: int
    #: `(shapes, scopes, words)`: the worlds of each scope, on each shape of instance.
    masks: np.ndarray
    #: `(shapes, spots)`: the world of each spot, or -1.
    spots: np.ndarray
    #: `(shapes,)`: the world at which an instance starts, or -1.
    starts: np.ndarray


#: A table's rows have one world, which is their only spot, and no relation leads anywhere.
_ONE_WORLD = Layout(
    worlds=1,
    cells=np.empty(0, np.int64),
    products=np.empty((0, 0), np.int64),
    product_starts=np.zeros(3, np.int64),
    room=0,
    masks=np.ones((1, 1, 1), np.uint64),
    spots=np.zeros((1, 1), np.int64),
    starts=np.zeros(1, np.int64),
)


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


def distinct_shapes(data: Dataset) -> tuple[tuple[tuple[int, ...], ...], np.ndarray]:
    if not data.ragged:
        return (data.shape[2:],), np.zeros(len(data), np.int64)
    shapes, shape_of = np.unique(data.shapes, axis=0, return_inverse=True)
    return tuple(map(tuple, shapes.tolist())), shape_of.ravel()


def lay_out(alphabet: Alphabet, shapes: tuple[tuple[int, ...], ...]) -> Layout:
    if not alphabet.d:
        return _ONE_WORLD
    extents = np.array(shapes, np.int64)
    frame = Frame.of(extents.max(axis=0), alphabet.step)
    masks = np.zeros((len(shapes), len(alphabet.scopes), -(-frame.size // 64) * 8), np.uint8)
    truth = functools.cache(lambda atom: scope_truth(atom, frame, extents).T)
    for index, scope in enumerate(alphabet.scopes):
        holds = functools.reduce(np.logical_and, map(truth, f.conjuncts(scope)))
        masks[:, index, : -(-frame.size // 8)] = np.packbits(holds, axis=1, bitorder="little")
    spots = frame.index(np.minimum(alphabet.spots, extents[:, None, :, None]), extents[:, None])
    whole = frame.index(np.stack([0 * extents, extents], axis=-1), extents)
    return Layout(
        frame.size,
        np.array(frame.cells, np.int64),
        *_products(alphabet.all_relations, alphabet.d),
        room_needed(frame, 1),
        masks.view(np.uint64),
        np.ascontiguousarray(spots),
        whole if alphabet.start is None else spots[:, alphabet.start].copy(),
    )


@functools.lru_cache(maxsize=32)
def _products(relations: tuple[Relation, ...], d: int) -> tuple[np.ndarray, np.ndarray]:
    unions = [relation.converse_products(d) for relation in relations]
    products = [product for union in unions for product in union]
    return np.array(products, np.int64).reshape(len(products), d), np.cumsum([0, *map(len, unions)])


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


def _pieces(
    columns: Sequence[Column], data: Dataset, width: int
) -> Iterator[tuple[Sequence[int], dict[f.Feature, list[int]]]]:
    for variables, functions in _by_function(columns, data).items():
        for part in chunks(len(variables), width):
            yield variables[part], {feature: indices[part] for feature, indices in functions.items()}


def _spread(count: int, most: int) -> np.ndarray:
    """At most so many indices below `count`, spread without a period that the data could share."""
    if count <= most:
        return np.arange(count)
    return np.sort((np.arange(most) * 0.6180339887498949 % 1 * count).astype(np.int64))


def fit_levels(
    columns: Sequence[Column],
    data: Dataset,
    frame: Frame,
    dtype: type,
    n_jobs: int | None,
    exact: bool = True,
) -> tuple[list[np.ndarray], list[bool]]:
    """The levels of each column, from a sample of the instances, and whether they are `exact` ranks."""
    points = math.prod(frame.shape)
    most_points, most_values = (252, 252) if dtype == np.uint8 else (65_000, 1000)
    sample_size = 8 * most_values
    complete = len(data) * points <= 4 * most_points
    if not complete and frame.shape:
        most_points = 4 * most_values if dtype == np.uint16 else most_values
    point_rows = _spread(len(data), max(64, 4 * most_points // points))
    value_rows = _spread(len(data), max(24, sample_size // frame.size, min(len(data) // 16, 256)))
    chosen = [(np.array([TRUTH_LEVEL]), False)] * len(columns)

    def fit_piece(piece: tuple[Sequence[int], dict[f.Feature, list[int]]]) -> None:
        variables, functions = piece
        lanes = functools.cache(lambda: read_lanes(data, value_rows, frame, variables))

        @functools.cache
        def of_points() -> list[tuple[np.ndarray, bool]]:
            block = data.block(point_rows, variables).reshape(len(point_rows), len(variables), -1)
            samples = block.swapaxes(0, 1).reshape(len(variables), -1)
            if not complete and frame.shape:
                thinned = samples[:, _spread(samples.shape[1], 8 * most_points)]
                samples = np.hstack(
                    [thinned, np.fmax.reduce(block, axis=2).T, np.fmin.reduce(block, axis=2).T]
                )
            return choose_levels(samples, most_points, complete and exact)

        def of_worlds(feature: f.Feature) -> list[tuple[np.ndarray, bool]]:
            parts = []
            for block in feature_blocks(feature, lanes()):
                count = len(block) * len(value_rows)
                picks = _spread(count, -(-sample_size * len(block) // frame.size))
                parts.append(
                    block.reshape(len(block), len(variables), -1)[
                        picks // len(value_rows), :, picks % len(value_rows)
                    ]
                )
            return choose_levels(np.concatenate(parts).T, most_values)

        for feature, indices in functions.items():
            found = of_points() if feature.function in _POINTWISE else of_worlds(feature)
            for index, levels in zip(indices, found, strict=True):
                chosen[index] = levels

    width = BLOCK_VALUES // max(len(value_rows) * min(frame.size, 256), len(point_rows) * points)
    # The small samples of 8-bit levels are all overhead, for which threads would only queue.
    in_threads(fit_piece, list(_pieces(columns, data, width)), n_jobs if dtype == np.uint16 else 1)
    return [levels for levels, _ in chosen], [ranks for _, ranks in chosen]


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
            if feature.function in _POINTWISE:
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

    pieces = list(_pieces(columns, data, lanes_at_once // (row_parts[0].stop)))
    tasks = [(rows, *piece) for rows in row_parts for piece in pieces]
    in_threads(fill, tasks, n_jobs if count * len(columns) * max(frame.size, points) > _THREADED_FROM else 1)
    for index, column in enumerate(columns, start=first):
        if isinstance(column, f.Formula):
            for rows in chunks(count, max(64, (1 << 22) // max(frame.size, points))):
                table.column(index)[rows] = 1 + Labeller(data, rows, frame.step, frame.shape).truth(
                    column
                ).T.view(np.uint8)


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
