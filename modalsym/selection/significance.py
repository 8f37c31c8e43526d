"""Validation: whether the selected columns differ between the classes by more than chance allows.

The statistic is Mann and Whitney's, one class against the rest, or Spearman's for a numeric target.
Selection picks the luckiest columns, so each is held against the luckiest of all those that the labels
could have picked, under shuffled labels (the max-T method of Westfall and Young).
"""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special

from modalsym.data.dataset import Dataset
from modalsym.data.splitting import disjoint_rows
from modalsym.runtime.jit import kernel
from modalsym.selection.base import Target, is_numeric
from modalsym.selection.candidates import Candidates
from modalsym.selection.scorers import rank_balances

VALIDATIONS = ("corrected", "paper", None)
ALPHA = 0.05
SHUFFLES = 499
#: The paper tests this many of the selected columns.
PAPER_SAMPLE = 10
#: Beyond this many instances, a random sample of them is tested.
MOST_UNITS = 50_000
_WIDTH = 64


@dataclass(frozen=True, eq=False)
class _Units:
    """What counts as one independent observation."""

    #: `(units, instances)`: which instances each unit is the mean of.
    members: sparse.csr_array
    labels: np.ndarray
    #: A subject has a unit for each class that it was seen in.
    subjects: np.ndarray

    @classmethod
    def of(cls, count: int, rows: np.ndarray, labels: np.ndarray, subjects: np.ndarray) -> "_Units":
        keys = subjects if is_numeric(labels) else subjects * (labels.max() + 1) + labels
        _, first, unit, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        members = sparse.csr_array((np.ones(len(unit)), (unit, rows)), (len(sizes), count))
        # Taken about one of them, the mean of equal labels is exactly that label.
        means = labels[first] + np.bincount(unit, labels - labels[first][unit]) / sizes
        return cls(members, means.astype(labels.dtype), np.unique(subjects[first], return_inverse=True)[1])

    def balances(self, table: np.ndarray) -> np.ndarray:
        """The ranks of the units in each column, centred and of unit length."""
        counts, sizes = np.diff(self.members.indptr), np.bincount(self.subjects)
        if counts.max() == 1:
            values = table[self.members.indices]
        else:  # about one of the rows, so that rounding cannot make a constant differ between units
            values = self.members @ (table - table[0]) / counts[:, None]
        if sizes.min() > 1:  # every subject is its own control
            totals = np.add.reduceat(values, np.cumsum(sizes) - sizes)
            values -= (totals / sizes[:, None])[self.subjects]
        balances = rank_balances(values)[0]
        return balances / np.maximum(1, np.sqrt(np.einsum("ij,ij->j", balances, balances)))

    def contrasts(self) -> tuple[np.ndarray, np.ndarray]:
        """Each unit's class and weight. The weighted sum of a class's balances is its z-score."""
        count = len(self.labels)
        if is_numeric(self.labels):
            return np.zeros(count, np.int64), self._ranked_labels() * np.sqrt(count - 1)
        own = np.bincount(self.labels)[self.labels]
        return self.labels, np.sqrt(count * (count - 1) / np.maximum(1, own * (count - own)))

    def _ranked_labels(self) -> np.ndarray:
        balances = rank_balances(self.labels[:, None])[0][:, 0]
        return balances / max(1, np.sqrt(balances @ balances))

    def shuffles(self, rng: np.random.Generator) -> np.ndarray:
        """`(SHUFFLES, units)`: subjects with as many units change places, and so do the units of each."""
        orders = np.empty((SHUFFLES, len(self.labels)), np.int32)
        sizes = np.bincount(self.subjects)[self.subjects]
        for size in np.unique(sizes):
            alike = np.flatnonzero(sizes == size).reshape(-1, size)
            for order in orders:
                moved = alike[rng.permutation(len(alike))]
                order[alike] = rng.permuted(moved, axis=1) if size > 1 else moved
        return orders


def _units(
    data: Dataset, target: Target, groups: np.ndarray | None, corrected: bool, rng: np.random.Generator
) -> _Units:
    kept = np.arange(len(target.rows))
    if groups is None and corrected and data.positions is not None:
        # Patches that overlap are no independent evidence.
        kept = disjoint_rows(data.positions[target.rows], np.array(data.shape[2:]))
    subjects = kept if groups is None else pd.factorize(groups[target.rows])[0]
    if len(distinct := np.unique(subjects)) > MOST_UNITS:
        sampled = np.isin(subjects, rng.choice(distinct, MOST_UNITS, replace=False))
        kept, subjects = kept[sampled], subjects[sampled]
    return _Units.of(len(data), target.rows[kept], target.values[kept], subjects)


def validate(
    family: Candidates,
    selected: Candidates,
    target: Target,
    groups: np.ndarray | None,
    corrected: bool,
    seed: int,
) -> pd.DataFrame:
    """A row for each tested column and class. `family` is all the columns that the labels chose among."""
    rng = np.random.default_rng(seed)
    if not corrected:
        selected = selected[np.sort(rng.permutation(len(selected))[:PAPER_SAMPLE])]
    units = _units(family.data, target, groups, corrected, rng)
    classes, weights = units.contrasts()
    labels = np.array([None]) if target.classes is None else target.classes
    sums = sparse.csr_array((weights, (classes, np.arange(len(classes)))), (len(labels), len(classes)))
    z = np.hstack(selected.map(functools.partial(_z_scores, units, sums)))
    if len(labels) == 2:  # one test, seen from either side
        labels, z = labels[1:], z[1:]
    z = z.T.ravel()
    p_values = adjusted = special.erfc(np.abs(z) / np.sqrt(2))
    if corrected:
        if len(labels) == 1:
            shuffled = sums[[-1]].toarray()[0].astype(np.float32)[units.shuffles(rng)]
            luckiest = functools.partial(_luckiest_of_one_test, units, shuffled)
        else:
            luckiest = functools.partial(_luckiest, units, classes, weights, units.shuffles(rng))
        by_chance = np.sort(np.max(family.map(luckiest), axis=0))
        # Those sums are in float32, and a tie must count against the column.
        adjusted = (1 + SHUFFLES - np.searchsorted(by_chance, np.abs(z) * (1 - 1e-4))) / (1 + SHUFFLES)
    return pd.DataFrame(
        {
            "column": np.repeat(np.array(selected.columns.names(), object), len(labels)),
            "class": np.tile(labels, len(selected)),
            "z": z,
            "p_value": p_values,
            "adjusted": adjusted,
            "passed": adjusted <= ALPHA,
        }
    )


def _z_scores(units: _Units, sums: sparse.csr_array, table: np.ndarray) -> np.ndarray:
    return sums @ units.balances(table)


def _luckiest_of_one_test(units: _Units, shuffled_weights: np.ndarray, table: np.ndarray) -> np.ndarray:
    return np.abs(shuffled_weights @ units.balances(table).astype(np.float32)).max(axis=1)


def _luckiest(
    units: _Units, classes: np.ndarray, weights: np.ndarray, shuffles: np.ndarray, table: np.ndarray
) -> np.ndarray:
    """For each shuffle, the largest |z| of any column and class."""
    balances, largest = units.balances(table), np.zeros(len(shuffles), np.float32)
    for first in range(0, table.shape[1], _WIDTH):
        tile = np.zeros((len(balances), _WIDTH), np.float32)
        tile[:, : table.shape[1] - first] = balances[:, first : first + _WIDTH]
        _raise_largest(tile, classes, weights.astype(np.float32), shuffles, largest)
    return largest


@kernel
def _raise_largest(
    tile: np.ndarray, classes: np.ndarray, weights: np.ndarray, shuffles: np.ndarray, largest: np.ndarray
) -> None:
    sums = np.empty((classes.max() + 1, _WIDTH), np.float32)
    for shuffle in range(len(shuffles)):
        sums.fill(0)
        for unit in range(len(tile)):
            other = np.uint32(shuffles[shuffle, unit])
            label, weight = np.uint64(classes[other]), weights[other]
            for i in range(tile.shape[1]):
                sums[label, i] += weight * tile[unit, i]
        for total in sums.ravel():
            largest[shuffle] = max(largest[shuffle], abs(total))
