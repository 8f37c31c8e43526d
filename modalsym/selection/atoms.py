"""The atoms `f(V) ⋈ v` that selected columns offer, with thresholds that cut their values evenly."""

from typing import NamedTuple

import numpy as np

from modalsym.features.thresholds import threshold_in_gap
from modalsym.features.windows import Window
from modalsym.logic import formulas as f
from modalsym.logic.relations import UNIVERSAL
from modalsym.selection.columns import Columns

#: Thresholds lie at the octiles.
THRESHOLDS = 7


class Atom(NamedTuple):
    formula: f.Comparison
    #: None on a table.
    window: Window | None

    @property
    def scoped(self) -> f.Formula:
        """The formula that holds on an instance if the atom holds in its window."""
        return self.formula if self.window is None else f.Diamond(UNIVERSAL, self.window.atom & self.formula)


def quantile_gaps(table: np.ndarray) -> np.ndarray:
    """`(columns, THRESHOLDS, 2)`: the different values on either side of each quantile, or NaN."""
    gaps = np.full((table.shape[1], THRESHOLDS, 2), np.nan)
    for own, ordered in zip(gaps, np.sort(table.T, axis=1), strict=True):
        ordered = ordered[~np.isnan(ordered)]
        steps = np.flatnonzero(ordered[:-1] < ordered[1:])
        if len(steps):
            ranks = np.arange(1, THRESHOLDS + 1) * len(ordered) / (THRESHOLDS + 1) - 1
            below = np.unique(steps[np.minimum(np.searchsorted(steps, ranks), len(steps) - 1)])
            own[: len(below)] = ordered[below[:, None] + [0, 1]]
    return gaps


def atoms_of(columns: Columns, gaps: np.ndarray) -> list[Atom]:
    return [
        Atom(f.Comparison(feature, comparator, threshold_in_gap(low, high)), window)
        for feature, window, own in zip(columns.features(), columns.own_windows(), gaps.tolist(), strict=True)
        for low, high in own
        if low < high
        for comparator in ("<=", ">")
    ]
