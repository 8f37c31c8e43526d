"""`Candidates`: the columns that are still in the running, as the stages of the protocol see them."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from modalsym.data.dataset import Dataset
from modalsym.data.distributed import is_distributed, map_columns
from modalsym.errors import DataError
from modalsym.runtime.threads import chunks, in_threads
from modalsym.selection import moments
from modalsym.selection.columns import Columns
from modalsym.selection.extraction import extract, summarise, tabulate

SCALINGS = ("column", "function", None)
#: A table of up to this many values is extracted whole at the start, to save a second pass.
HELD_VALUES = 1 << 22
#: Later up to this many are held. More are scored in slabs of columns, each a pass over its variables.
SLAB_VALUES = 1 << 24
#: What one thread scores at a time.
_PIECE_VALUES = 1 << 17


def prepare(table: np.ndarray, scaling: np.ndarray) -> np.ndarray:
    """A table as scorers get it. `scaling` is `(3, columns)`: the value for NaN, the origin and the unit."""
    fill, origin, unit = scaling
    prepared = np.where(np.isnan(table), fill, table)
    prepared -= origin
    prepared /= unit
    return prepared


@dataclass(frozen=True, eq=False)
class Candidates:
    data: Dataset
    columns: Columns
    moments: np.ndarray
    scaling: np.ndarray
    #: The values, if they are few enough.
    held: np.ndarray | None

    @classmethod
    def of(cls, data: Dataset, columns: Columns, scaling: str | None) -> Candidates:
        held = extract(columns, data) if len(data) * len(columns) <= HELD_VALUES else None
        found = summarise(columns, data) if held is None else moments.of_table(held)
        present = found[moments.COUNT] > 0
        if not present.any():
            raise DataError("No column has a value: every window is missing or too short for its function.")
        for column in np.flatnonzero(present & ~np.isfinite(found).all(axis=0))[:1]:
            raise DataError(f"The values of {columns.name(column)} are infinite, or too large.")
        low, high = found[moments.LOW], found[moments.HIGH]
        if scaling == "function":
            own = [columns.triples[:, 2] == function for function in range(len(columns.functions))]
            low = np.array([low[chosen].min() for chosen in own])[columns.triples[:, 2]]
            high = np.array([high[chosen].max() for chosen in own])[columns.triples[:, 2]]
        origin = np.where(present & (scaling is not None), low, 0.0)
        unit = np.where((high > low) & (scaling is not None), high - low, 1.0)
        fill = np.where(present, np.clip(found[moments.MEAN], found[moments.LOW], found[moments.HIGH]), 0.0)
        return cls(data, columns, found, np.stack([fill, origin, unit]), held)

    def __len__(self) -> int:
        return len(self.columns)

    def __getitem__(self, chosen: np.ndarray) -> Candidates:
        """The columns with these ascending indices."""
        if len(chosen) == len(self):
            return self
        columns, held = self.columns[chosen], None
        if self.held is not None:
            held = self.held[:, chosen]
        elif len(self.data) * len(columns) <= SLAB_VALUES:
            held = extract(columns, self.data)
        return Candidates(self.data, columns, self.moments[:, chosen], self.scaling[:, chosen], held)

    def unprepared(self) -> Candidates:
        """The same columns, whose `table()` is their own values, NaN and all."""
        return replace(self, scaling=np.broadcast_to([[np.nan], [0], [1]], self.scaling.shape))

    @property
    def varying(self) -> np.ndarray:
        return self.moments[moments.LOW] < self.moments[moments.HIGH]

    def variances(self) -> np.ndarray:
        """Those of `table()`, without it."""
        return self.moments[moments.SQUARES] / len(self.data) / self.scaling[2] / self.scaling[2]

    def values(self) -> np.ndarray:
        return extract(self.columns, self.data) if self.held is None else self.held

    def table(self) -> np.ndarray:
        return prepare(self.values(), self.scaling)

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> list[np.ndarray]:
        """`function` of consecutive pieces of `table()`, which is never held whole."""
        work = functools.partial(_in_pieces, function, self.scaling)
        if self.held is not None:
            return work(self.held, slice(None))
        slabs = chunks(len(self), SLAB_VALUES // len(self.data))
        if is_distributed(self.data):
            results = map_columns(functools.partial(tabulate, self.columns), work, self.data, slabs)
        else:
            results = [work(extract(self.columns[slab], self.data), slab) for slab in slabs]
        return [piece for pieces in results for piece in pieces]


def _in_pieces(
    function: Callable[[np.ndarray], np.ndarray], scaling: np.ndarray, values: np.ndarray, slab: slice
) -> list[np.ndarray]:
    # Validation takes 64 columns for the price of one, so pieces are that wide where memory allows.
    width = max(_PIECE_VALUES // len(values), min(64, 64 * _PIECE_VALUES // len(values)))
    pieces = chunks(values.shape[1], width)
    return in_threads(lambda piece: function(prepare(values[:, piece], scaling[:, slab][:, piece])), pieces)
