"""The set of worlds that each instance carries down a tree, and how a decision changes it.

Growing a tree and predicting with it both go through `decide`.
"""

from typing import NamedTuple

import numpy as np

from modalsym.checking.operators import clear, join_successors
from modalsym.runtime.jit import inlined, inner, int64, uint64
from modalsym.runtime.simd import bits_in_range, transpose_bits
from modalsym.trees.alphabet import GLOBAL, IDENTITY
from modalsym.trees.layout import Layout
from modalsym.trees.table import Table

_TILES = 4


class WorldSets(NamedTuple):
    #: `(instances, words)`: the worlds at which each instance stands.
    current: np.ndarray
    #: `(instances, words)`: what a relation reaches from there, in the order of a node's rows.
    reached: np.ndarray
    room: np.ndarray
    spare_rows: np.ndarray

    @classmethod
    def empty(cls, instances: int, layout: Layout) -> "WorldSets":
        current, reached = np.empty((2, instances, layout.masks.shape[2]), np.uint64)
        room = np.empty(
            64 + (2 * (layout.worlds + 64) + layout.room) * min(_TILES, -(-instances // 64)), np.uint64
        )
        return cls(current, reached, room, np.empty(instances, np.int64))


@inlined
def stand_at(worlds: np.ndarray, world: int) -> None:
    for word in range(len(worlds)):
        worlds[word] = uint64(word == world >> 6) << uint64(world & 63)


@inner
def reach(
    layout: Layout, shape_of: np.ndarray, sets: WorldSets, rows: np.ndarray, relation: int, moved: bool
) -> None:
    """Fill `sets.reached` with the successors of the current worlds, 64 instances to a machine word.

    Unless `moved`, the last call was for the same rows and worlds, and left them packed.
    """
    words = sets.current.shape[1]
    if relation == IDENTITY:
        for i in range(len(rows)):
            for word in range(words):
                sets.reached[i, word] = sets.current[rows[i], word]
        return
    products = layout.products[layout.product_starts[relation] : layout.product_starts[relation + 1]]
    for first in range(0, len(rows), 64 * _TILES):
        width = min(_TILES, (len(rows) - first + 63) // 64)
        size, span = layout.worlds * width, 64 * words * width
        source, target = sets.room[64 : 64 + size], sets.room[64 + span :]
        # With one word to a world a tile is a stretch of the labelling, and is transposed where it lies.
        for part in range(width if moved or len(rows) > 64 * _TILES else 0):
            own = rows[first + 64 * part : first + 64 * part + 64]
            for word in range(words):
                tile = sets.room[64 + 64 * word if width == 1 else 0 :]
                for i in range(len(own)):
                    tile[i] = sets.current[own[i], word]
                transpose_bits(tile)
                for i in range(64 * (width > 1)):
                    sets.room[uint64(64 + (64 * word + i) * width + part)] = tile[i]
        clear(target, size)
        join_successors(target, source, target[span:], layout.cells, products)
        for part in range(width):
            reached = sets.reached[first + 64 * part : min(len(rows), first + 64 * part + 64)]
            for word in range(words):
                tile = sets.room[64 + span + 64 * word if width == 1 else 0 :]
                for i in range(64 * (width > 1)):
                    tile[i] = target[uint64((64 * word + i) * width + part)]
                transpose_bits(tile)
                for i in range(len(reached)):
                    # The first scope is `true`: the worlds that this instance has.
                    shape = shape_of[rows[first + 64 * part + i]]
                    reached[i, word] = tile[i] & layout.masks[shape, 0, word]


@inlined
def decide(
    table: Table,
    sets: WorldSets,
    rows: np.ndarray,
    relation: int,
    scope: int,
    column: int,
    above: bool,
    cut: int,
    witnessed: bool,
) -> int:
    """Move the rows that pass a decision to the front, in their order, and return their number.

    If `witnessed`, they also move on to their witnesses. Under any relation but U, `reach` comes first.
    """
    layout, words = table.layout, sets.current.shape[1]
    low, high = (cut + 1, (1 << 8 * table.codes.itemsize) - 1) if above else (1, cut)
    summed_up = relation == GLOBAL and not witnessed and table.extremes.shape[1] > 0
    passed = 0
    for i in range(len(rows)):
        row = uint64(rows[i])
        shape, offset = uint64(table.shape_of[row]), (column * len(table.shape_of) + rows[i]) * layout.worlds
        if scope < 0:
            world = layout.spots[shape, ~scope]
            code = table.codes[uint64(offset + max(world, 0))]
            passes = (world >= 0) & (low <= code) & (code <= high)
            if witnessed and passes:
                stand_at(sets.current[row], world)
        elif summed_up:
            code = table.extremes[column, scope, int64(above), row]
            passes = (low <= code) & (code <= high)
        else:
            found = uint64(0)
            for word in range(words):
                witnesses = layout.masks[shape, scope, word]
                if relation != GLOBAL:
                    witnesses &= sets.reached[i, word]
                witnesses &= bits_in_range(table.codes, offset + 64 * word, low, high)
                sets.reached[i, word] = witnesses
                found |= witnesses
            passes = found != 0
            if witnessed:
                # A mask in place of a branch, which the processor could only guess.
                taken = -uint64(passes)
                for word in range(words):
                    sets.current[row, word] = sets.reached[i, word] & taken | sets.current[row, word] & ~taken
        rows[uint64(passed)] = sets.spare_rows[uint64(i - passed)] = row
        passed += passes
    for i in range(len(rows) - passed):
        rows[uint64(passed + i)] = sets.spare_rows[i]
    return passed
