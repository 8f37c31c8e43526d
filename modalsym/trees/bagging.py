"""Resampling for the trees of a forest, by instance or by group, and what is left out of bag."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from modalsym.errors import ModalsymError
from modalsym.runtime.jit import bare_kernel, kernel, uint64
from modalsym.trees.draws import draw
from modalsym.trees.growth import Grower, grow
from modalsym.trees.parameters import as_count
from modalsym.trees.structure import NO, YES, Tree
from modalsym.trees.sweeps import Targets
from modalsym.trees.targets import with_logs

_EVERY_ROW = slice(None)


class Bagging(NamedTuple):
    targets: Targets
    #: The unit that each instance is drawn with: its group, or itself.
    units: np.ndarray
    #: How many units a tree draws. 0 gives every tree all of them.
    draws: int

    @classmethod
    def of(
        cls, targets: Targets, groups: np.ndarray | None, bootstrap: bool, most: int | float | None
    ) -> "Bagging":
        units = np.arange(len(targets.slots)) if groups is None else np.unique(groups, return_inverse=True)[1]
        count = int(units.max()) + 1
        draws = max(1, as_count(most or count, count, round))
        if draws > count:
            raise ModalsymError(f"max_samples is {draws}, and there are only {count} instances or groups.")
        return cls(targets, units, draws * bootstrap)

    def sample(self, seed: int) -> Targets:
        if not self.draws:
            return self.targets
        targets = self.targets._replace(weights=self.targets.weights * _repeats(self.units, self.draws, seed))
        return with_logs(targets) if len(targets.logs) else targets

    def grow_trees(
        self, growers: list[Grower], stop: np.ndarray, seeds: Sequence[tuple[int, int]]
    ) -> list[Tree]:
        """A tree for each place in the forest and its seed."""
        tasks = ((growers[place % len(growers)], self.sample(seed), seed) for place, seed in seeds)
        return [tree for tree, _ in grow(tasks, stop)]

    def out_of_bag_values(
        self,
        trees: Sequence[Tree],
        seeds: Sequence[int],
        leaves: np.ndarray,
        rows: slice | np.ndarray = _EVERY_ROW,
    ) -> np.ndarray:
        """For each of `rows` the mean value of the trees that never saw it, or NaN. `leaves` is `(trees, rows)`."""
        sums, counts = np.zeros((leaves.shape[1], self.targets.slot_count)), np.zeros((leaves.shape[1], 1))
        for tree, seed, own in zip(trees, seeds, leaves, strict=True):
            _add_left_out(sums, counts, tree.value, own, _repeats(self.units, self.draws, seed)[rows])
        return sums / np.where(counts, counts, np.nan)


@kernel
def _repeats(units: np.ndarray, draws: int, seed: int) -> np.ndarray:
    """How often each instance is drawn."""
    state, counts = np.full(1, ~uint64(seed)), np.zeros(units.max() + 1)
    for _ in range(draws):
        counts[draw(state, len(counts))] += 1
    repeats = np.empty(len(units))
    for row, unit in enumerate(units):
        repeats[row] = counts[unit]
    return repeats


@bare_kernel
def _add_left_out(
    sums: np.ndarray, counts: np.ndarray, value: np.ndarray, leaves: np.ndarray, repeats: np.ndarray
) -> None:
    for row in range(len(sums)):
        if repeats[row] == 0:
            counts[row, 0] += 1
            for slot in range(sums.shape[1]):
                sums[row, slot] += value[leaves[row], slot]


@kernel
def recount(tree: Tree, leaves: np.ndarray, targets: Targets) -> None:
    """Put a tree's support and its leaves' fit on the whole training set, in place of its own sample."""
    weight, total = np.zeros(len(tree.fit)), np.zeros(len(tree.fit))
    tree.support[:] = 0
    for row, leaf in enumerate(leaves):
        value = tree.value[leaf]
        outcome = (
            (value[0] - targets.values[row]) ** 2 if targets.numeric else value.argmax() == targets.slots[row]
        )
        tree.support[leaf] += 1
        weight[leaf] += targets.weights[row]
        total[leaf] += targets.weights[row] * outcome
    for node in range(len(weight) - 1, -1, -1):
        if tree.decisions[node, YES] >= 0:
            tree.support[node] = (
                tree.support[tree.decisions[node, YES]] + tree.support[tree.decisions[node, NO]]
            )
        elif weight[node]:
            tree.fit[node] = total[node] / weight[node]
