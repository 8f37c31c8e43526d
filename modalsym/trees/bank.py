"""`Bank`: the keys of many candidates under U, laid out so that one vector holds 64 of them.

Under U an instance has the same key at every node. So the keys are worked out once, and shuffled into
blocks. A node that tries a block reads one line of the cache for each instance.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from modalsym.runtime.jit import bare_kernel, int64
from modalsym.runtime.simd import LANES
from modalsym.runtime.threads import chunks, in_threads
from modalsym.runtime.tiles import aligned
from modalsym.trees.alphabet import GLOBAL
from modalsym.trees.candidates import ABOVE, COLUMN, SCOPE, Columns, load_keys
from modalsym.trees.table import Table
from modalsym.trees.world_sets import WorldSets

_ROWS_AT_ONCE = 256
#: In candidates: a whole bank is not made with fewer, and a sample needs no more.
_WORTH_SCREENING, _AMPLE = 16 * LANES, 192 * LANES
_WHOLE_BYTES, _SAMPLE_BYTES = 1 << 30, 1 << 28


class Bank(NamedTuple):
    #: `(blocks, instances, LANES)`.
    keys: np.ndarray
    #: `(blocks * LANES, 3)`: the column, the scope and the direction of each.
    candidates: np.ndarray
    #: What the gain of each counts for, as float32.
    worths: np.ndarray
    #: Random float32 from 0 up to 1, from which any stretch of `LANES` places a block's cuts.
    shares: np.ndarray


@functools.cache
def _shares() -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, 4096).astype(np.float32) / 256


def choose_candidates(
    features: np.ndarray, scopes: int, spots: int, drawn_spots: int | None, row_bytes: int
) -> np.ndarray:
    """What a bank holds, in random order. `row_bytes` is what one more candidate for each feature would take.

    With `drawn_spots` for each feature it is a sample. Otherwise it is all the candidates, or none where
    they are too few to be worth screening or too many to hold.
    """
    if drawn_spots is None:
        each = 2 * scopes + spots
        counts = np.array([2 * scopes, spots]) * (len(features) * each >= _WORTH_SCREENING)
        counts *= each * row_bytes <= _WHOLE_BYTES
    else:
        counts = np.array([2 * scopes, drawn_spots * bool(spots)], float)
        most = min(max(_AMPLE / len(features), 16), max(_SAMPLE_BYTES / row_bytes, 2))
        counts *= min(1, most / counts.sum())
    rng, parts = np.random.default_rng(len(features)), []
    # Where one world has a value both directions split alike, but anchor different sides.
    kinds = (np.arange(scopes), 2), (~np.arange(spots), 1 if drawn_spots is None else 2)
    for (places, directions), count in zip(kinds, np.ceil(counts * len(features)).astype(int), strict=True):
        shape = len(features), len(places), directions
        chosen = np.resize(rng.choice(math.prod(shape), min(count, math.prod(shape)), replace=False), count)
        feature, place, below = np.unravel_index(chosen, np.maximum(shape, 1))
        parts.append(np.column_stack([features[feature], places[place], 1 - below]))
    candidates = np.concatenate(parts)
    return candidates[rng.permutation(len(candidates))]


def empty_bank(table: Table) -> Bank:
    return Bank(np.empty((0, 0, LANES), table.codes.dtype), np.empty((0, 3), np.int64), _shares(), _shares())


def build_bank(table: Table, columns: Columns, candidates: np.ndarray, n_jobs: int | None) -> Bank:
    """The bank of these candidates, all of equal worth. The first few come again, to fill the last block."""
    blocks, count = -(-len(candidates) // LANES), len(table.shape_of)
    keys = aligned(blocks, count, LANES, dtype=table.codes.dtype)
    bank = Bank(
        keys, np.resize(candidates, (blocks * LANES, 3)), np.ones(blocks * LANES, np.float32), _shares()
    )

    def fill(part: slice) -> None:
        room = WorldSets.empty(1, table.layout), np.empty(_ROWS_AT_ONCE, np.uint16)
        _fill(bank, table, columns, *room, np.arange(count), part.start, part.stop)

    in_threads(fill, chunks(blocks, (1 << 13) // count), n_jobs)
    return bank


@bare_kernel
def _fill(
    bank: Bank,
    table: Table,
    columns: Columns,
    sets: WorldSets,
    keys: np.ndarray,
    all_rows: np.ndarray,
    first: int,
    stop: int,
) -> None:
    for block in range(first, stop):
        for start in range(0, len(all_rows), len(keys)):
            rows, own = all_rows[start : start + len(keys)], bank.keys[block, start:]
            for lane in range(LANES):
                candidate = bank.candidates[block * LANES + lane]
                column, scope, above = candidate[COLUMN], candidate[SCOPE], candidate[ABOVE] != 0
                load_keys(table, columns, sets, keys, rows, int64(GLOBAL), scope, column, above, above)
                for i in range(len(rows)):
                    own[i, lane] = keys[i]
