"""What each instance shows from its start world: the truth of tests, and the extremes that suggest them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from modalsym.checking.batches import read_lanes
from modalsym.checking.checker import check_many
from modalsym.checking.operators import diamond
from modalsym.checking.scopes import at_worlds
from modalsym.data.dataset import Dataset, world_bounds
from modalsym.errors import DataError, unknown_name
from modalsym.features.registry import feature_blocks
from modalsym.logic import formulas as f
from modalsym.logic.frames import Frame
from modalsym.logic.relations import Relation
from modalsym.runtime.threads import chunks, in_threads

_BATCH_VALUES = 1 << 19


@dataclass(frozen=True)
class Viewpoint:
    #: "center", "global" for the whole instance, or a world.
    start: Any
    step: tuple[int, ...]

    def _by_shape(self, data: Dataset) -> Iterator[tuple[np.ndarray, Frame, tuple[f.Run, ...]]]:
        """The rows of each shape, their frame, and their start world."""
        shapes, kinds = data.shapes[:1], np.zeros(len(data), int)
        if data.ragged:
            shapes, kinds = np.unique(data.shapes, axis=0, return_inverse=True)
        for index, shape in enumerate(shapes.tolist()):
            frame = Frame.of(shape, self.step)
            if not isinstance(self.start, str):
                world = tuple(world_bounds(self.start, shape))
            elif self.start in ("center", "global"):
                world = frame.center if self.start == "center" else tuple((0, extent) for extent in shape)
            else:
                raise DataError(unknown_name("start", self.start, ["center", "global"]) + " Or give a world.")
            yield np.flatnonzero(kinds == index), frame, world

    def truth(self, tests: Sequence[f.Formula], data: Dataset) -> np.ndarray:
        """`(instances, tests)`: whether each holds at the start world, by the checker."""
        if not data.d:
            return check_many(tests, data).T
        truth = np.empty((len(data), len(tests)), bool)
        for rows, _, world in self._by_shape(data):
            truth[rows] = check_many(tests, data[rows] if data.ragged else data, world).T
        return truth

    def extremes(
        self, features: Sequence[f.Feature], relations: Sequence[Relation], data: Dataset
    ) -> np.ndarray:
        """`(relations, features, 2, instances)`: the largest of f over the successors, and of -f.

        So `<R>f > v` holds where the first is above v. With no value at any successor both are -inf.
        """
        result = np.full((len(relations), len(features), 2, len(data)), -np.inf)
        variables = np.array([data.index_of(feature.variable) for feature in features])
        if not data.d:
            values = data.block(variables=variables.tolist()).T
            return np.fmax(result, np.stack([values, -values], axis=1))
        by_function: dict[tuple[str | None, float | None], list[int]] = {}
        for index, feature in enumerate(features):
            by_function.setdefault((feature.function, feature.parameter), []).append(index)
        tasks = []
        for rows, frame, world in self._by_shape(data):
            start = np.zeros((frame.size, 1), np.uint8)
            start[at_worlds(f.At(world), frame, np.array([frame.shape]))] = 1
            reached = [diamond(start, frame, own.converse_products(data.d))[:, 0] > 0 for own in relations]
            for own in by_function.values():
                size = _BATCH_VALUES // (len(own) * max(frame.size, int(np.prod(frame.shape))))
                tasks += [(rows[part], frame, reached, own) for part in chunks(len(rows), size)]

        def fill(task: tuple[np.ndarray, Frame, list[np.ndarray], list[int]]) -> None:
            rows, frame, reached, own = task
            lanes, first = read_lanes(data, rows, frame, variables[own].tolist()), 0
            found = np.full((len(relations), 2, len(lanes)), -np.inf)
            for block in feature_blocks(features[own[0]], lanes):
                for (highest, lowest), worlds in zip(found, reached, strict=True):
                    values = block[worlds[first : first + len(block)]]
                    np.fmax(highest, np.fmax.reduce(values, initial=-np.inf), out=highest)
                    np.fmax(lowest, -np.fmin.reduce(values, initial=np.inf), out=lowest)
                first += len(block)
            places = np.ix_(np.arange(len(relations)), np.array(own), np.arange(2), rows)
            result[places] = found.reshape(len(relations), 2, len(own), len(rows)).swapaxes(1, 2)

        in_threads(fill, tasks)
        return result
