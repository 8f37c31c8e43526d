"""A candidate decision, short of its threshold, and the key that it gives each instance.

For a fixed relation, scope, column and direction, an instance reduces to one key: the extreme code
over the worlds that it can reach.
"""

from typing import NamedTuple

import numpy as np

from modalsym.runtime.jit import inlined, int64, kernel, pasted, uint64
from modalsym.runtime.simd import masked_extremes
from modalsym.runtime.tiles import prefetch
from modalsym.trees.alphabet import GLOBAL
from modalsym.trees.table import Table
from modalsym.trees.world_sets import WorldSets

#: The fields of a row in a list of candidates, which share a relation. A CUT of 0 is yet to be chosen.
COLUMN, SCOPE, ABOVE, CUT = range(4)
#: A node's rows lie far apart, so in a table too large for the cache the start of each is fetched early.
_ROWS_AHEAD, _LINES_AHEAD, _CACHED_BYTES = 4, 8, 1 << 21


class Columns(NamedTuple):
    """What the search knows of each column. The features come first, and then the pair formulas."""

    features: int
    total: int
    levels: np.ndarray
    level_starts: np.ndarray
    exact: np.ndarray
    modal_depths: np.ndarray


@pasted
def levels_of(columns: Columns, column: int) -> np.ndarray:
    return columns.levels[columns.level_starts[column] : columns.level_starts[column + 1] - 1]


@inlined
def put(row: np.ndarray, fields: tuple[int, ...]) -> None:
    for place in range(len(fields)):
        row[place] = fields[place]


@kernel
def fill_extremes(table: Table, first: int, stop: int) -> None:
    layout, extremes, count = table.layout, table.extremes, len(table.shape_of)
    masks, words = layout.masks.reshape(-1), layout.masks.shape[2]
    for column in range(first, stop):
        for row in range(count):
            for scope in range(extremes.shape[1]):
                word = (table.shape_of[row] * layout.masks.shape[1] + scope) * words
                offset = (column * count + row) * layout.worlds - 64 * word
                high, low = masked_extremes(table.codes, offset, masks, word, word + words)
                extremes[column, scope, 0, row], extremes[column, scope, 1, row] = low, high


@inlined
def _key(code: int, above: bool, top: int) -> int:
    """No value fails either test, so it counts as lowest for `>` and as highest for `<=`."""
    return code if code else 1 if above else top


@inlined
def load_keys(
    table: Table,
    columns: Columns,
    sets: WorldSets,
    keys: np.ndarray,
    rows: np.ndarray,
    relation: int,
    scope: int,
    column: int,
    above: bool,
    fresh: bool,
) -> None:
    """Fill `keys`. Under a relation both directions are found together, when `fresh`."""
    layout = table.layout
    top = columns.level_starts[column + 1] - columns.level_starts[column]
    codes = table.codes[column * len(table.shape_of) * layout.worlds :]
    if relation != GLOBAL:
        found, words = sets.spare_rows, sets.reached.shape[1]
        lines = min(words, _LINES_AHEAD) * (table.codes.nbytes > _CACHED_BYTES)
        for i in range(len(rows) if fresh else 0):
            ahead = rows[uint64(min(i + _ROWS_AHEAD, len(rows) - 1))] * layout.worlds
            for line in range(lines):
                prefetch(codes, ahead + 64 * line)
            high, low = masked_extremes(codes, rows[i] * layout.worlds, sets.reached[i], 0, words)
            found[i] = high << 16 | low
        for i in range(len(rows)):
            keys[i] = _key(found[i] >> 16 * above & 0xFFFF, above, top)
    elif scope >= 0:
        extremes = table.extremes[column, scope, int64(above)]
        for i in range(len(rows)):
            keys[i] = _key(extremes[uint64(rows[i])], above, top)
    elif len(layout.spots) == 1:
        world = layout.spots[0, ~scope]
        for i in range(len(rows)):
            keys[i] = _key(codes[uint64(rows[i] * layout.worlds + world)], above, top)
    else:
        for i in range(len(rows)):
            world = layout.spots[table.shape_of[rows[i]], ~scope]
            keys[i] = _key(codes[rows[i] * layout.worlds + world] if world >= 0 else 0, above, top)
