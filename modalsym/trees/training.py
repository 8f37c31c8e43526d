"""`Training`: a data set coded once, from which any number of trees are grown."""

import math
from dataclasses import replace

import numpy as np

from modalsym.data.dataset import Dataset
from modalsym.errors import LimitError
from modalsym.logic import formulas as f
from modalsym.logic.frames import Frame
from modalsym.runtime.simd import SLACK
from modalsym.runtime.threads import chunks, in_threads
from modalsym.trees.alphabet import Alphabet
from modalsym.trees.growth import Grower, Stopping
from modalsym.trees.levels import Coding
from modalsym.trees.search import Columns, fill_extremes
from modalsym.trees.styles import Style
from modalsym.trees.table import TRUTH_LEVEL, build_table, distinct_shapes, empty_table, fit_levels, lay_out

MAX_TABLE_BYTES = 1 << 33
MAX_WORLDS = 1 << 22
#: The columns that are kept free for pair formulas.
MAX_PAIRS = 4


class Training:
    def __init__(self, alphabet: Alphabet, data: Dataset, dtype: type, n_jobs: int | None) -> None:
        self.alphabet, self.data, self.n_jobs = alphabet, data, n_jobs
        self.frame = Frame.of(data.shape[2:], alphabet.step)
        self.features = sum(isinstance(column, f.Feature) for column in alphabet.columns)
        capacity = self.features + MAX_PAIRS * bool(data.d)
        self.require_room(self.frame, self.features, len(data), dtype)
        shapes, shape_of = distinct_shapes(data)
        self.table = empty_table(capacity, shape_of, lay_out(alphabet, shapes), dtype)
        self.extremes: np.ndarray = np.empty(
            (capacity, len(alphabet.scopes) * bool(data.d), 2, len(data)), dtype
        )
        # The pair columns are all coded alike, so their levels can be laid down before they are known.
        levels, exact = fit_levels(alphabet.columns[: self.features], data, self.frame, dtype, n_jobs)
        self.coding = Coding.of([*levels, *[np.array([TRUTH_LEVEL])] * MAX_PAIRS])
        self.exact = np.array([*exact, *[False] * MAX_PAIRS])
        self._fill(0)
        # A constant feature could only ask whether a relation reaches anything, and would get the credit.
        self._varies = np.array(
            [len(own) > 3 or np.ptp(self.table.column(index)) > 0 for index, own in enumerate(levels)]
        )

    @staticmethod
    def require_room(frame: Frame, features: int, instances: int, dtype: type) -> None:
        world_bytes = (features + MAX_PAIRS) * instances * np.dtype(dtype).itemsize
        if world_bytes > MAX_TABLE_BYTES:
            raise LimitError(
                f"{instances:,} instances of {features:,} features need a table of over "
                f"{MAX_TABLE_BYTES >> 30} GB at any step. Select fewer features, or sample the instances."
            )
        frame.require(min(MAX_WORLDS, MAX_TABLE_BYTES // world_bytes), "learning from this much data")

    def _fill(self, first: int) -> None:
        columns = self.alphabet.columns[first:]
        build_table(columns, self.coding, self.data, self.frame, self.table, self.n_jobs, first)
        per_task = (1 << 22) // max(1, self.extremes[0].size * math.ceil(self.frame.size / 64))
        in_threads(
            lambda part: fill_extremes(self.table, self.extremes, first + part.start, first + part.stop),
            chunks(len(columns), per_task),
            self.n_jobs,
        )

    def add_pair(self, formula: f.Formula) -> None:
        self.alphabet = replace(self.alphabet, columns=(*self.alphabet.columns, formula))
        self._fill(len(self.alphabet.columns) - 1)

    def grower(self, style: Style, stopping: Stopping) -> Grower:
        alphabet, (effort, functions) = self.alphabet, style
        spots = len(alphabet.spots) if alphabet.start is None else alphabet.start  # the start comes last
        depths = np.array([getattr(column, "modal_depth", 0) for column in alphabet.columns], np.int64)
        levels = self.coding.levels, self.coding.starts, self.exact
        columns = Columns(self.features, len(depths), *levels, depths, self.extremes)
        names = [column.function for column in alphabet.columns if isinstance(column, f.Feature)]
        allowed = self._varies & [functions is None or name in functions for name in names]
        features = np.flatnonzero(allowed if allowed.any() else self._varies | (not self._varies.any()))
        effort = effort._replace(
            columns=min(effort.columns, len(features)),
            scopes=min(effort.scopes, self.extremes.shape[1]),
            spots=min(effort.spots, spots),
            relations=min(effort.relations, len(alphabet.relations)),
            both_ways=not (alphabet.d or self.table.codes[:-SLACK].all()),
        )
        return Grower(self.table, columns, effort, stopping, alphabet.start is not None, features, spots)
