"""Growing one tree on a table, from a stack of nodes whose rows are partitioned in place."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from modalsym.runtime.jit import bare_kernel, inlined, inner, pasted, uint64
from modalsym.trees.alphabet import GLOBAL, IDENTITY
from modalsym.trees.bank import Bank
from modalsym.trees.candidates import Columns, levels_of, put
from modalsym.trees.draws import sample_in_order
from modalsym.trees.evidence import CLEAR_GAIN, chance_level, numeric_evidence
from modalsym.trees.layout import Layout
from modalsym.trees.levels import choose_threshold
from modalsym.trees.search import ALL, Draws, Effort, Split, find_split, with_best_cut
from modalsym.trees.structure import ABOVE, COLUMN, NO, RELATION, SCOPE, YES, Tree
from modalsym.trees.sweeps import Node, Targets, gather
from modalsym.trees.table import Table
from modalsym.trees.world_sets import WorldSets, decide, reach, stand_at

_chance_level, _numeric_evidence = inner(chance_level), inner(numeric_evidence)


class Stopping(NamedTuple):
    max_depth: int = ALL
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0
    #: A branch ends after so many splits in a row that do no better than chance, as pruning would cut it anyway.
    patience: int = ALL


class Grower(NamedTuple):
    """All that growing a tree takes, besides its targets."""

    table: Table
    columns: Columns
    bank: Bank
    effort: Effort
    stopping: Stopping
    #: Whether the instances start at a world that relations can lead away from.
    anchored: bool
    #: The features, and how many of the spots, that the search may name.
    features: np.ndarray
    spots: int


def grow(tasks: Iterable[tuple[Grower, Targets, int]], stop: np.ndarray) -> Iterator[tuple[Tree, np.ndarray]]:
    """For each grower, targets and seed a tree, and the number of candidates tried at each node.

    The tasks share one table and one list of labels. Setting `stop[0]` abandons the work.
    """
    room = None
    for grower, targets, seed in tasks:
        room = room or _Room.empty(grower.table.layout, targets)
        count = _grow(grower, targets, _draws(grower, seed), room, stop)
        yield Tree(*[field[:count].copy() for field in room.tree]), room.tried[:count]


def _draws(grower: Grower, seed: int) -> Draws:
    table, effort = grower.table, grower.effort
    most = 2 * effort.columns * (1 + effort.scopes + effort.spots) + effort.blocks + grower.columns.total
    return Draws(
        np.array([seed], np.uint64),
        grower.features.copy(),
        np.arange(table.extremes.shape[1]),
        np.arange(grower.spots),
        np.arange(len(table.layout.product_starts) - 3),  # U and the identity are not drawn
        np.empty((most, 4), np.int64),
    )


class _Room(NamedTuple):
    """The scratch space of one thread, which serves one tree after another."""

    tree: Tree
    tried: np.ndarray
    sets: WorldSets
    node: Node
    #: The instances by class. Every node keeps its rows in this order.
    by_class: np.ndarray
    rows: np.ndarray
    sample: np.ndarray
    #: Of each waiting node: its index, the first and last of its rows, its depth, its modal depth,
    #: and the doubtful splits above it.
    stack: np.ndarray

    @classmethod
    def empty(cls, layout: Layout, targets: Targets) -> "_Room":
        count = len(targets.slots)
        threshold, weight, impurity, fit = np.empty((4, 2 * count))
        support, tried = np.empty((2, 2 * count), np.int64)
        decisions, value = np.empty((2 * count, 6), np.int32), np.empty((2 * count, targets.slot_count))
        return cls(
            Tree(decisions, threshold, support, weight, impurity, value, fit),
            tried,
            WorldSets.empty(count, layout),
            Node.empty(targets),
            np.argsort(targets.slots, kind="stable"),
            np.empty(count, np.int64),
            np.empty(count, np.int64),
            np.empty((count + 1, 6), np.int64),
        )


@inlined
def _describe(tree: Tree, index: int, targets: Targets, rows: np.ndarray) -> bool:
    """Record what a node holds, and tell whether it is pure."""
    value, first, weight, pure = tree.value[index], rows[0], 0.0, True
    base = targets.values[first] if targets.numeric else 0.0
    value[:] = 0.0
    amount, previous = 0.0, -1
    for i in range(len(rows)):
        row = uint64(rows[i])
        slot, own = targets.slots[row], targets.weights[row]
        # The rows of a class are consecutive, so its sum can stay in a register.
        amount = (amount if slot == previous else 0.0) + own * (targets.values[row] - base)
        value[uint64(slot)], weight, previous = amount, weight + own, slot
        pure &= (slot == targets.slots[first]) & (targets.values[row] == targets.values[first])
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


@pasted
def _search(
    grower: Grower,
    targets: Targets,
    draws: Draws,
    sets: WorldSets,
    node: Node,
    rows: np.ndarray,
    sample: np.ndarray,
    modal_depth: int,
    related: bool,
    lightest: float,
    stop: np.ndarray,
) -> tuple[Split, int]:
    """A node's decision. A large node compares its candidates on a sample, and then fits the winner."""
    table, columns, effort = grower.table, grower.columns, grower.effort
    fewest = grower.stopping.min_samples_leaf
    size = len(rows) if 16 * fewest > effort.instances or lightest > 0 else min(len(rows), effort.instances)
    while True:
        if size < len(rows):
            sample_in_order(draws.state, rows, sample[:size])
        seen = sample[:size] if size < len(rows) else rows
        summary = gather(node, targets, seen, fewest, lightest)
        split, tried = find_split(
            table, columns, grower.bank, effort, draws, sets, node, summary, seen, modal_depth, related, stop
        )
        if size == len(rows):
            return split, tried
        # A sample that has too few of a rare class to show anything gives way to a larger one.
        if split.gain > (0 if effort.random_cuts or not targets.entropy else _chance_level(tried, size) / 2):
            break
        size = min(len(rows), 4 * size)
    if effort.random_cuts:
        return Split(split.merit, split.gain * len(rows) / size, *split[2:]), tried
    summary = gather(node, targets, rows, fewest, lightest)
    return with_best_cut(split, table, columns, sets, node, summary, rows), tried


@inlined
def _doubts(above: int, gain: float, tried: int, weight: float, impurity: float, numeric: bool) -> int:
    """The doubtful splits in a row, with this one."""
    found = _numeric_evidence(gain / (weight * impurity), weight) if numeric else gain
    return 0 if found > _chance_level(tried, weight) else above + (numeric or found <= CLEAR_GAIN * weight)


@bare_kernel
def _grow(grower: Grower, targets: Targets, draws: Draws, room: _Room, stop: np.ndarray) -> int:
    table, columns, stopping = grower.table, grower.columns, grower.stopping
    tree, tried, sets, node, by_class, all_rows, sample, stack = room
    size = 0
    for row in by_class:
        if grower.effort.related_from < ALL:
            stand_at(sets.current[row], table.layout.starts[table.shape_of[row]])
        all_rows[size] = row
        size += targets.weights[row] > 0
    put(stack[0], (0, 0, size, 0, int(grower.anchored), 0))
    count = waiting = 1
    while waiting and not stop[0]:
        waiting -= 1
        index, first, last, depth = stack[waiting, 0], stack[waiting, 1], stack[waiting, 2], stack[waiting, 3]
        modal_depth, doubts, rows = stack[waiting, 4], stack[waiting, 5], all_rows[first:last]
        decision = tree.decisions[index]
        decision[:] = tried[index] = tree.threshold[index] = 0
        decision[YES] = decision[NO] = -1
        pure = _describe(tree, index, targets, rows)
        if pure or depth >= stopping.max_depth or len(rows) < stopping.min_samples_split:
            continue
        lightest = stopping.min_weight_fraction_leaf * tree.weight[0]
        related = len(rows) >= grower.effort.related_from
        split, tried[index] = _search(
            grower, targets, draws, sets, node, rows, sample, modal_depth, related, lightest, stop
        )
        decrease = split.gain / tree.weight[0] / (math.log(2) if targets.entropy else 1)
        if split.merit < 0 or decrease + 1e-15 < stopping.min_impurity_decrease:
            continue
        if stopping.patience < ALL:
            doubts = _doubts(
                doubts, split.gain, tried[index], tree.weight[index], tree.impurity[index], targets.numeric
            )
            if doubts > stopping.patience:
                continue
        levels = levels_of(columns, split.column)
        threshold, cut = choose_threshold(
            levels, columns.exact[split.column], split.key_below, split.key_above
        )
        if split.relation != GLOBAL:
            reach(table.layout, table.shape_of, sets, rows, split.relation, split.relation != IDENTITY)
        middle = first + decide(
            table, sets, rows, split.relation, split.scope, split.column, split.above, cut, related
        )
        decision[YES], decision[NO], decision[RELATION] = count, count + 1, split.relation
        decision[SCOPE], decision[COLUMN], decision[ABOVE] = split.scope, split.column, split.above
        tree.threshold[index] = threshold
        deeper = 1 if split.relation == GLOBAL else modal_depth + (split.relation != IDENTITY)
        put(stack[waiting], (count + 1, middle, last, depth + 1, modal_depth, doubts))
        put(stack[waiting + 1], (count, first, middle, depth + 1, deeper, doubts))
        count, waiting = count + 2, waiting + 2
    return count
