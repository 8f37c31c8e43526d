"""`Training`: a data set coded once, from which any number of trees are grown."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from modalsym.data.dataset import Dataset
from modalsym.errors import LimitError
from modalsym.logic import formulas as f
from modalsym.logic.frames import Frame
from modalsym.runtime.simd import SLACK
from modalsym.runtime.threads import chunks, in_threads
from modalsym.trees.alphabet import Alphabet
from modalsym.trees.bank import Bank, build_bank, choose_candidates, empty_bank
from modalsym.trees.candidates import SCOPE, Columns, fill_extremes
from modalsym.trees.growth import Grower, Stopping
from modalsym.trees.layout import distinct_shapes, lay_out
from modalsym.trees.levels import Coding
from modalsym.trees.sampling import fit_levels
from modalsym.trees.search import ALL
from modalsym.trees.styles import Style
from modalsym.trees.table import TRUTH_LEVEL, build_table, empty_table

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
        scopes = len(alphabet.scopes) * bool(data.d)
        self.table = empty_table(capacity, shape_of, lay_out(alphabet, shapes), dtype, scopes)
        self.extremes = self.table.extremes
        # The pair columns are all coded alike, so their levels can be laid down before they are known.
        levels, exact = fit_levels(alphabet.columns[: self.features], data, self.frame, dtype, n_jobs)
        self.coding = Coding.of([*levels, *[np.array([TRUTH_LEVEL])] * MAX_PAIRS])
        self.exact = np.array([*exact, *[False] * MAX_PAIRS])
        self._fill(0)
        self._banks: dict[tuple[str, ...] | None, Bank] = {}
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
            lambda part: fill_extremes(self.table, first + part.start, first + part.stop),
            chunks(len(columns), per_task),
            self.n_jobs,
        )

    def add_pair(self, formula: f.Formula) -> None:
        self.alphabet = replace(self.alphabet, columns=(*self.alphabet.columns, formula))
        self._fill(len(self.alphabet.columns) - 1)

    def drop_pairs(self) -> None:
        self.alphabet = replace(self.alphabet, columns=self.alphabet.columns[: self.features])

    def grower(self, style: Style, stopping: Stopping) -> Grower:
        alphabet, effort = self.alphabet, style.effort
        spots = len(alphabet.spots) if alphabet.start is None else alphabet.start  # the start comes last
        depths = np.array([getattr(column, "modal_depth", 0) for column in alphabet.columns], np.int64)
        columns = Columns(
            self.features, len(depths), self.coding.levels, self.coding.starts, self.exact, depths
        )
        features = self._usable(style.functions)
        if not alphabet.d:
            effort = effort._replace(related_from=ALL, both_ways=not self.table.codes[:-SLACK].all())
        elif not effort.max_modal_depth:  # only the identity is left
            effort = effort._replace(related_from=0, related_columns=ALL, blocks=0)
        bank = self._bank(style, columns, features, spots) if effort.blocks else empty_bank(self.table)
        effort = effort._replace(
            columns=min(effort.columns, len(features)),
            scopes=min(effort.scopes, self.extremes.shape[1]),
            spots=min(effort.spots, spots),
            blocks=min(effort.blocks, len(bank.keys)),
            relations=min(effort.relations, len(alphabet.relations)),
        )
        return Grower(
            self.table, columns, bank, effort, stopping, alphabet.start is not None, features, spots
        )

    def _usable(self, functions: tuple[str, ...] | None) -> np.ndarray:
        """The features of these functions that vary. Failing those, all that vary; and failing those, all."""
        allowed = self._varies
        if functions is not None:
            features: Any = self.alphabet.columns[: self.features]
            allowed = allowed & [feature.function in functions for feature in features]
        return np.flatnonzero(allowed if allowed.any() else self._varies | (not self._varies.any()))

    def _bank(self, style: Style, columns: Columns, features: np.ndarray, spots: int) -> Bank:
        """Styles with the same functions share a bank."""
        if style.functions not in self._banks:
            row_bytes = self.features * len(self.data) * self.extremes.itemsize
            candidates = choose_candidates(
                features, self.extremes.shape[1], spots, style.banked_spots, row_bytes
            )
            self._banks[style.functions] = build_bank(self.table, columns, candidates, self.n_jobs)
        bank = self._banks[style.functions]
        scopes = bank.candidates[:, SCOPE]
        costs = np.where(scopes < 0, style.effort.spot_cost, style.effort.scope_cost * (scopes > 0))
        return bank._replace(worths=(1 - costs).astype(np.float32))
