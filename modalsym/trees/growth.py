"""Growing one tree on a table, from a stack of nodes whose rows are partitioned in place."""

import math
from typing import NamedTuple

import numpy as np

from modalsym.runtime.jit import bare_kernel, inlined, inner
from modalsym.trees.alphabet import GLOBAL, IDENTITY
from modalsym.trees.levels import choose_threshold, count_up_to
from modalsym.trees.search import ALL, Columns, Draws, Effort, find_split, shuffle_in
from modalsym.trees.structure import ABOVE, COLUMN, NO, RELATION, SCOPE, YES, Tree
from modalsym.trees.sweeps import Node, Targets, gather
from modalsym.trees.table import Table
from modalsym.trees.world_sets import WorldSets, decide, stand_at


class Stopping(NamedTuple):
    max_depth: int = ALL
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0


class Grower(NamedTuple):
    """All that growing a tree takes, besides its targets. The trees of a forest share one."""

    table: Table
    columns: Columns
    effort: Effort
    stopping: Stopping
    #: Whether the instances start at a world that relations can lead away from.
    anchored: bool
    #: The scopes, spots and relations that the search may name.
    scopes: np.ndarray
    spots: np.ndarray
    relations: np.ndarray

    def grow(self, targets: Targets, seed: int, stop: np.ndarray) -> tuple[Tree, np.ndarray]:
        """A tree, and the number of candidates tried at each node. Setting `stop[0]` abandons it."""
        rows = np.flatnonzero(targets.weights)
        stopping, capacity = self.stopping, 2 * len(rows) - 1
        threshold, weight, impurity, fit = np.zeros((4, capacity))
        support, tried = np.zeros((2, capacity), np.int64)
        value = np.zeros((capacity, targets.slot_count))
        tree = Tree(np.zeros((capacity, 6), np.int32), threshold, support, weight, impurity, value, fit)
        lightest = (
            stopping.min_weight_fraction_leaf and stopping.min_weight_fraction_leaf * targets.weights.sum()
        )
        node = Node.empty(targets, stopping.min_samples_leaf, lightest)
        choices = (
            np.arange(self.columns.features),
            self.scopes.copy(),
            self.spots.copy(),
            self.relations.copy(),
        )
        draws = Draws(np.array([seed], np.uint64), *choices)
        sets = WorldSets.empty(len(targets.slots), self.table.layout)
        stack, sample = np.empty((len(rows) + 1, 5), np.int64), np.empty_like(rows)
        count = _grow(self, targets, draws, sets, node, rows, sample, stack, tree, tried, stop)
        return Tree(*(field[:count].copy() for field in tree)), tried[:count]


@inlined
def _describe(tree: Tree, index: int, targets: Targets, rows: np.ndarray) -> bool:
    """Record what a node holds, and tell whether it is pure."""
    value, first, weight, pure = tree.value[index], rows[0], 0.0, True
    base = targets.values[first] if targets.numeric else 0.0
    for row in rows:
        weight += targets.weights[row]
        value[targets.slots[row]] += targets.weights[row] * (targets.values[row] - base)
        pure &= (targets.slots[row] == targets.slots[first]) & (targets.values[row] == targets.values[first])
    impurity = largest = 0.0
    for slot in range(len(value)):
        share = value[slot] = base + value[slot] / weight
        largest = max(largest, share)
        if share > 0 and not pure and not targets.numeric:
            impurity += -share * math.log2(share) if targets.entropy else share * (1 - share)
    for row in rows[: len(rows) if targets.numeric else 0]:
        impurity += targets.weights[row] / weight * (targets.values[row] - value[0]) ** 2
    tree.support[index], tree.weight[index], tree.impurity[index] = len(rows), weight, impurity
    tree.fit[index] = impurity if targets.numeric else largest
    return pure


@inner
def _sample(rows: np.ndarray, sample: np.ndarray, state: np.ndarray, size: int) -> None:
    for i in range(len(rows)):
        sample[i] = rows[i]
    shuffle_in(state, sample[: len(rows)], 0, size)


@bare_kernel
def _grow(
    grower: Grower,
    targets: Targets,
    draws: Draws,
    sets: WorldSets,
    node: Node,
    all_rows: np.ndarray,
    sample: np.ndarray,
    stack: np.ndarray,
    tree: Tree,
    tried: np.ndarray,
    stop: np.ndarray,
) -> int:
    table, columns, effort, stopping = grower.table, grower.columns, grower.effort, grower.stopping
    for row in all_rows:
        stand_at(sets.current[row], table.layout.starts[table.shape_of[row]])
    push(stack[0], (0, 0, len(all_rows), 0, int(grower.anchored)))
    count = waiting = 1
    while waiting and not stop[0]:
        waiting -= 1
        index, first, last = stack[waiting, 0], stack[waiting, 1], stack[waiting, 2]
        depth, modal_depth, rows = stack[waiting, 3], stack[waiting, 4], all_rows[first:last]
        decision = tree.decisions[index]
        decision[YES] = decision[NO] = -1
        pure = _describe(tree, index, targets, rows)
        if pure or depth >= stopping.max_depth or len(rows) < stopping.min_samples_split:
            continue
        # A sample that cannot be split, as when it misses a rare class, gives way to the whole node.
        size = min(len(rows), effort.instances)
        while True:
            if size < len(rows):
                _sample(rows, sample, draws.state, size)
            seen = sample[:size] if size < len(rows) else rows
            summary = gather(node, targets, seen)
            split, tried[index] = find_split(
                table, columns, effort, draws, sets, node, summary, seen, modal_depth, stop
            )
            if split.gain > 0 or size == len(rows):
                break
            size = min(len(rows), 4 * size)
        decrease = split.gain / summary.weight * tree.weight[index] / tree.weight[0]
        if (
            split.merit < 0
            or decrease / (math.log(2) if targets.entropy else 1) + 1e-15 < stopping.min_impurity_decrease
        ):
            continue
        levels = columns.levels[
            columns.level_starts[split.column] : columns.level_starts[split.column + 1] - 1
        ]
        threshold = choose_threshold(levels, columns.exact[split.column], split.key_below, split.key_above)
        cut = count_up_to(levels, threshold)
        middle = first + decide(
            table, sets, rows, split.relation, split.scope, split.column, split.above, cut
        )
        decision[YES], decision[NO], decision[RELATION] = count, count + 1, split.relation
        decision[SCOPE], decision[COLUMN], decision[ABOVE] = split.scope, split.column, split.above
        tree.threshold[index] = threshold
        deeper = 1 if split.relation == GLOBAL else modal_depth + (split.relation != IDENTITY)
        push(stack[waiting], (count + 1, middle, last, depth + 1, modal_depth))
        push(stack[waiting + 1], (count, first, middle, depth + 1, deeper))
        count, waiting = count + 2, waiting + 2
    return count


@inlined
def push(entry: np.ndarray, fields: tuple[int, ...]) -> None:
    for place in range(len(fields)):
        entry[place] = fields[place]
