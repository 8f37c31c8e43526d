"""Resampling for the trees of a forest, by instance or by group, and what is left out of bag."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from modalsym.errors import ModalsymError
from modalsym.runtime.jit import kernel
from modalsym.trees.learner import as_count
from modalsym.trees.structure import NO, YES, Tree
from modalsym.trees.sweeps import Targets
from modalsym.trees.targets import with_logs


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

    def _repeats(self, seed: int) -> np.ndarray:
        count = self.units.max() + 1
        return np.bincount(np.random.default_rng(seed).integers(count, size=self.draws), minlength=count)[
            self.units
        ]

    def sample(self, seed: int) -> Targets:
        if not self.draws:
            return self.targets
        targets = self.targets._replace(weights=self.targets.weights * self._repeats(seed))
        return with_logs(targets) if len(targets.logs) else targets

    def out_of_bag_values(
        self, trees: Sequence[Tree], seeds: Sequence[int], leaves: np.ndarray
    ) -> np.ndarray:
        """For each instance the mean value of the trees that never saw it, or NaN if there are none."""
        sums, counts = np.zeros((len(self.units), self.targets.slot_count)), np.zeros((len(self.units), 1))
        for tree, seed, own in zip(trees, seeds, leaves, strict=True):
            left_out = self._repeats(seed) == 0
            sums[left_out] += tree.value[own[left_out]]
            counts[left_out] += 1
        return sums / np.where(counts, counts, np.nan)


def recount(tree: Tree, leaves: np.ndarray, targets: Targets) -> Tree:
    """The tree with its leaves' support and fit on the whole training set, and not on its own sample."""
    if targets.numeric:
        outcomes = (tree.value[leaves, 0] - targets.values) ** 2
    else:
        outcomes = tree.value.argmax(axis=1)[leaves] == targets.slots
    support, weight, total = (
        np.bincount(leaves, amounts, len(tree.value))
        for amounts in (None, targets.weights, targets.weights * outcomes)
    )
    return tree._replace(
        support=_summed_up(tree.decisions, support),
        fit=np.divide(total, weight, out=tree.fit.copy(), where=weight > 0),
    )


@kernel
def _summed_up(decisions: np.ndarray, counts: np.ndarray) -> np.ndarray:
    for node in range(len(counts) - 1, -1, -1):
        if decisions[node, YES] >= 0:
            counts[node] = counts[decisions[node, YES]] + counts[decisions[node, NO]]
    return counts
