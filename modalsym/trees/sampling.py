"""The levels of a table's columns, from a sample of their values."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from modalsym.checking.batches import read_lanes
from modalsym.data.dataset import Dataset
from modalsym.features.lanes import BLOCK_VALUES
from modalsym.features.registry import feature_blocks
from modalsym.logic import formulas as f
from modalsym.logic.frames import Frame
from modalsym.runtime.threads import in_threads
from modalsym.trees.alphabet import Column
from modalsym.trees.levels import choose_levels
from modalsym.trees.table import POINTWISE, TRUTH_LEVEL, column_pieces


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

        @functools.cache
        def picks(worlds: int) -> np.ndarray:
            """`(variables, picks)`: some places in a flat block of so many worlds."""
            count = -(-sample_size * worlds // frame.size)
            world, row = np.divmod(_spread(worlds * len(value_rows), count), len(value_rows))
            return (world * len(variables) + np.arange(len(variables))[:, None]) * len(value_rows) + row

        def of_worlds(feature: f.Feature) -> list[tuple[np.ndarray, bool]]:
            parts = [block.take(picks(len(block))) for block in feature_blocks(feature, lanes())]
            return choose_levels(np.hstack(parts), most_values)

        for feature, indices in functions.items():
            found = of_points() if feature.function in POINTWISE else of_worlds(feature)
            for index, levels in zip(indices, found, strict=True):
                chosen[index] = levels

    width = BLOCK_VALUES // max(len(value_rows) * min(frame.size, 256), len(point_rows) * points)
    in_threads(fit_piece, list(column_pieces(columns, data, width)), n_jobs)
    return [levels for levels, _ in chosen], [ranks for _, ranks in chosen]
