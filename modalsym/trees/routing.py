"""`Router`: sends instances down fitted trees, on a table coded by the trees' own thresholds."""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np

from modalsym.checking.batches import batches, largest_frame
from modalsym.data.dataset import Dataset
from modalsym.data.distributed import map_instances
from modalsym.logic.frames import Frame
from modalsym.runtime.jit import int64, kernel
from modalsym.runtime.threads import in_threads, thread_count
from modalsym.trees.alphabet import GLOBAL, IDENTITY, Alphabet
from modalsym.trees.layout import distinct_shapes, lay_out
from modalsym.trees.levels import Coding
from modalsym.trees.structure import ABOVE, COLUMN, NO, RELATION, SCOPE, YES, Tree
from modalsym.trees.table import Table, build_table, empty_table
from modalsym.trees.world_sets import WorldSets, decide, reach, stand_at

#: The most that the codes of one instance may take.
MAX_INSTANCE_BYTES = 1 << 30
_BATCH_BYTES = 1 << 24


class Router:
    def __init__(self, alphabet: Alphabet, trees: Sequence[Tree]) -> None:
        self.alphabet = alphabet
        self.roots = np.cumsum([0, *(len(tree.decisions) for tree in trees)])
        self.decisions = np.concatenate([tree.decisions for tree in trees])
        self.values = np.concatenate([tree.value for tree in trees])
        splits = np.flatnonzero(self.decisions[:, YES] >= 0)
        thresholds = np.concatenate([tree.threshold for tree in trees])[splits]
        # Only the columns that some node names are worked out, and its thresholds are their levels.
        order = np.lexsort((thresholds, self.decisions[splits, COLUMN]))
        splits, thresholds = splits[order], thresholds[order]
        used, firsts, self.decisions[splits, COLUMN] = np.unique(
            self.decisions[splits, COLUMN], return_index=True, return_inverse=True
        )
        new = np.ones(len(splits), bool)
        new[1:], new[firsts] = thresholds[1:] != thresholds[:-1], True
        ranks = np.cumsum(new)
        self.cuts = np.zeros(len(self.decisions), np.int32)
        self.cuts[splits] = ranks - ranks[firsts][self.decisions[splits, COLUMN]] + 1
        self.columns = [alphabet.columns[column] for column in used]
        self.coding = Coding.of(np.split(thresholds[new], ranks[firsts] - 1)[1:])
        self.dtype = np.min_scalar_type(self.cuts.max() + 1).type
        self.witnessed = _witnessed(self.decisions, self.roots)
        self._layout = functools.lru_cache(maxsize=4)(functools.partial(lay_out, alphabet))

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_layout": functools.partial(lay_out, self.alphabet)}

    def leaves(self, data: Dataset, n_jobs: int | None = None) -> np.ndarray:
        """`(instances, trees)`: the node at which each instance ends."""
        return map_instances(functools.partial(self._map, np.transpose, n_jobs), data)

    def mean_value(self, data: Dataset, n_jobs: int | None = None) -> np.ndarray:
        """`(instances, classes)`: the mean over the trees of the leaves' values."""
        return map_instances(functools.partial(self._map, self._average, n_jobs), data)

    def _average(self, leaves: np.ndarray) -> np.ndarray:
        return _sum_values(self.values, self.roots, leaves) / len(leaves)

    def _map(
        self, finish: Callable[[np.ndarray], np.ndarray], n_jobs: int | None, data: Dataset
    ) -> np.ndarray:
        trees = len(self.roots) - 1
        template = finish(np.zeros((trees, 0), np.int32))
        results = np.empty((len(data), template.shape[1]), template.dtype)
        if not len(data):
            return results
        frame = largest_frame(data, self.alphabet.step)
        world_bytes = (len(self.columns) + 8) * np.dtype(self.dtype).itemsize
        frame.require(MAX_INSTANCE_BYTES // (world_bytes + 64), "this model")
        cost = frame.size * world_bytes + 4 * trees + 8 * math.prod(frame.shape)
        threads = thread_count(n_jobs) if len(data) * (cost + 100 * trees) > 1 << 22 else 1
        size = min(max(_BATCH_BYTES // cost, 64 if cost < 1 << 21 else 1), 1 << 14, -(-len(data) // threads))

        def route_batch(rows: slice | np.ndarray) -> None:
            results[rows] = finish(self._route(data[rows]))

        in_threads(route_batch, batches(data, frame.step, size), threads)
        return results

    def _route(self, data: Dataset) -> np.ndarray:
        shapes, shape_of = distinct_shapes(data)
        table = empty_table(len(self.columns), shape_of, self._layout(shapes), self.dtype)
        build_table(self.columns, self.coding, data, Frame.of(data.shape[2:], self.alphabet.step), table, 1)
        leaves = np.empty((len(self.roots) - 1, len(data)), np.int32)
        _route(
            table,
            WorldSets.empty(len(data), table.layout),
            self.decisions,
            self.cuts,
            self.witnessed,
            self.roots,
            leaves,
        )
        return leaves


@kernel
def _witnessed(decisions: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """`(nodes, 2)`: whether a later decision looks at the worlds where a node finds an instance, and leaves it."""
    needed = np.zeros((len(decisions), 2), np.bool_)
    for tree in range(len(roots) - 1):
        for at in range(roots[tree + 1] - 1, roots[tree] - 1, -1):
            if decisions[at, YES] >= 0:
                needed[at, 0] = (
                    decisions[at, RELATION] != GLOBAL or needed[roots[tree] + decisions[at, NO], 0]
                )
                needed[at, 1] = needed[roots[tree] + decisions[at, YES], 0]
    return needed


@kernel
def _route(
    table: Table,
    sets: WorldSets,
    decisions: np.ndarray,
    cuts: np.ndarray,
    witnessed: np.ndarray,
    roots: np.ndarray,
    leaves: np.ndarray,
) -> None:
    count = leaves.shape[1]
    all_rows, stack = np.empty(count, np.int64), np.empty((count + 1, 3), np.int64)
    for tree in range(len(leaves)):
        for row in range(count):
            all_rows[row] = row
            if witnessed[roots[tree], 0]:
                stand_at(sets.current[row], table.layout.starts[table.shape_of[row]])
        stack[0, 0], stack[0, 1], stack[0, 2], waiting = 0, 0, count, 1
        while waiting:
            waiting -= 1
            node, first, last = stack[waiting, 0], stack[waiting, 1], stack[waiting, 2]
            at, rows = roots[tree] + node, all_rows[first:last]
            if decisions[at, YES] < 0:
                for row in rows:
                    leaves[tree, row] = node
                continue
            relation, scope = int64(decisions[at, RELATION]), int64(decisions[at, SCOPE])
            column, above, cut = int64(decisions[at, COLUMN]), decisions[at, ABOVE] != 0, int64(cuts[at])
            if relation != GLOBAL:
                reach(table.layout, table.shape_of, sets, rows, relation, relation != IDENTITY)
            middle = first + decide(table, sets, rows, relation, scope, column, above, cut, witnessed[at, 1])
            for side, start, stop in ((NO, middle, last), (YES, first, middle)):
                stack[waiting, 0], stack[waiting, 1], stack[waiting, 2] = decisions[at, side], start, stop
                waiting += start < stop


@kernel
def _sum_values(values: np.ndarray, roots: np.ndarray, leaves: np.ndarray) -> np.ndarray:
    sums = np.zeros((leaves.shape[1], values.shape[1]))
    for tree in range(len(leaves)):
        for row in range(len(sums)):
            leaf = roots[tree] + leaves[tree, row]
            for slot in range(sums.shape[1]):
                sums[row, slot] += values[leaf, slot]
    return sums
