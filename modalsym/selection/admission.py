"""Which (test, class) pairs enter a maximum-entropy model, and which stay: steps 1 to 4 of MEFS."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from modalsym.selection.contingency import discretise, sums_by_bin
from modalsym.selection.maxent import Fit, fit_weights

_BINS = 32
#: The thresholds on the Z-score, from the first to the last, which lets in the mean itself.
_THRESHOLDS = (3.0, 2.0, 1.0, -1e-6)
#: Pointwise mutual information is drawn towards 0 by this share of the instances, spread as the classes
#: are. Without it a test that holds on one instance would score as well as one that holds on a whole class.
_SMOOTHING = 0.1
#: Bins blur a threshold, so this many columns of each class are looked at again without them.
_REFINED = 8
#: The search only compares losses, which need few digits.
_TOLERANCE = 1e-5


class Indicator(NamedTuple):
    """The pair of a class and the test that a column is above `low`. Its next value there is `high`."""

    column: int
    low: float
    high: float
    owner: int


class Admission:
    """A model that grows and shrinks. Its candidates are the cuts of `(columns, instances)` values.

    A pair, or a group of them, earns its place by lowering the loss by `least_gain`.
    """

    def __init__(self, values: np.ndarray, labels: np.ndarray, variance: float, least_gain: float) -> None:
        self.values, self.labels, self.variance, self.least_gain = values, labels, variance, least_gain
        self.members = np.eye(labels.max() + 1)[labels]
        self.codes = discretise(values.T, _BINS)
        #: The columns from which pairs may still be admitted.
        self.open = np.ones(len(values), bool)
        self.indicators: list[Indicator] = []
        self.model = self._fit([], np.zeros(self.classes))

    @property
    def classes(self) -> int:
        return self.members.shape[1]

    def offer(self, truth: np.ndarray) -> None:
        """Add a column for each of some `(tests, instances)` tests."""
        self.values, self.codes = np.r_[self.values, truth], np.r_[self.codes, truth.astype(np.uint8)]
        self.open = np.r_[self.open, np.ones(len(truth), bool)]

    def gap(self, column: int, cut: int) -> tuple[float, float]:
        """The values on either side of a cut."""
        values, above = self.values[column], self.codes[column] > cut
        return values[~above].max(), values[above].min()

    def _above(self, weights: np.ndarray, columns: np.ndarray | slice = slice(None)) -> np.ndarray:
        """`(columns, cuts, k)`: the sums of weights over the instances above each cut."""
        return sums_by_bin(self.codes[columns], weights, _BINS)[:, :0:-1].cumsum(axis=1)[:, ::-1]

    def z_scores(self) -> np.ndarray:
        """`(columns, cuts, classes)`: pointwise mutual information, standardised within each class."""
        joint, priors = self._above(self.members), self.members.mean(axis=0)
        added = _SMOOTHING * len(self.labels)
        holding = joint.sum(axis=2)
        scores = np.log((joint + added * priors) / ((holding[..., None] + added) * priors))
        # An empty bin repeats the cut before it.
        distinct = (np.diff(holding, prepend=len(self.labels)) < 0) & (holding > 0) & self.open[:, None]
        if distinct.any():
            scores = (scores - scores[distinct].mean(axis=0)) / (scores[distinct].std(axis=0) + 1e-12)
        return np.where(distinct[..., None], scores, -np.inf)

    def _fit(self, indicators: list[Indicator], start: np.ndarray) -> Fit:
        """The model of some indicators. Its first weights are those of a test that always holds."""
        truth = np.ones((self.classes + len(indicators), len(self.labels)))
        for row, indicator in zip(truth[self.classes :], indicators, strict=True):
            row[:] = self.values[indicator.column] > indicator.low
        owners = np.array([*range(self.classes), *(indicator.owner for indicator in indicators)])
        return fit_weights(truth.T, owners, self.labels, self.variance, start, _TOLERANCE)

    def _gains(self, slopes: np.ndarray, curvatures: np.ndarray, whole: np.ndarray | float) -> np.ndarray:
        """What a new weight would gain, to second order, if its class's constant moved along with it."""
        return slopes**2 / (2 * curvatures * (1 - curvatures / whole) + 2 / self.variance)

    def grow(self, most: int) -> None:
        """Lower the threshold on the Z-score, and admit the pairs above it that gain enough."""
        scores = self.z_scores()
        for threshold in _THRESHOLDS:
            columns = np.flatnonzero((scores > threshold).any(axis=(1, 2)))
            allowed = scores[columns] > threshold
            while len(columns) and len(self.indicators) < most:
                new = self._promising(columns, allowed)[: most - len(self.indicators)]
                if not new:
                    break
                model = self._fit(self.indicators + new, np.r_[self.model.weights, np.zeros(len(new))])
                if self.indicators and self.model.loss - model.loss < self.least_gain:
                    break
                self.indicators, self.model = self.indicators + new, model

    def _promising(self, columns: np.ndarray, allowed: np.ndarray) -> list[Indicator]:
        """The best pair of each class, best first. Admitting all that pass would fill up with near copies."""
        slopes = self.members - self.model.probabilities
        curvatures = self.model.probabilities * (1 - self.model.probabilities)
        whole = curvatures.sum(axis=0) + 1e-12
        sums = self._above(np.c_[slopes, curvatures], columns)
        gains = np.where(allowed, self._gains(sums[..., : self.classes], sums[..., self.classes :], whole), 0)
        proposals = []
        for owner in range(self.classes):
            own, best = gains[..., owner], gains[..., owner].max(axis=1).round(9)
            derivatives = slopes[:, owner], curvatures[:, owner]
            refined = [
                self._refine(int(columns[place]), own[place].argmax(), owner, *derivatives)
                for place in np.argsort(-best, kind="stable")[:_REFINED]
                if best[place] > self.least_gain / 2 * bool(self.indicators)
            ]
            proposals += sorted(refined)[:1]
        # With two classes, a test for one is a test against the other. A tie goes to the first column.
        ranked = sorted(proposals)[: self.classes - 1]
        passing = [indicator for loss, indicator in ranked if -loss >= self.least_gain]
        return passing or [indicator for _, indicator in ranked[: not self.indicators]]

    def _refine(
        self, column: int, cut: int, owner: int, slopes: np.ndarray, curvatures: np.ndarray
    ) -> tuple[float, Indicator]:
        """The change in loss that the best exact threshold beside a cut promises, and its indicator."""
        order = np.argsort(-self.values[column])
        values, codes = self.values[column, order], self.codes[column, order]
        gains = self._gains(slopes[order].cumsum(), curvatures[order].cumsum(), curvatures.sum() + 1e-12)
        near = (values[:-1] > values[1:]) & (codes[:-1] >= cut) & (codes[1:] <= codes[codes > cut].min())
        last = np.where(near, gains[:-1], -1).argmax()
        return -round(gains[last], 6), Indicator(column, float(values[last + 1]), float(values[last]), owner)

    def _without(self, dropped: np.ndarray) -> tuple[list[Indicator], Fit]:
        kept = np.setdiff1d(np.arange(len(self.indicators)), dropped)
        indicators = [self.indicators[index] for index in kept]
        start = self.model.weights_without(self.classes + dropped)
        return indicators, self._fit(indicators, start)

    def drop_groups(self, group_of: Callable[[Indicator], Hashable]) -> None:
        """Drop, weakest first, each group of indicators that the others can do without. One always stays."""
        while len(names := dict.fromkeys(map(group_of, self.indicators))) > 1:
            groups = [np.flatnonzero([group_of(own) == name for own in self.indicators]) for name in names]
            costs = self.model.cost_of_dropping([self.classes + group for group in groups])
            indicators, model = self._without(groups[costs.argmin()])
            if model.loss - self.model.loss >= self.least_gain:
                return
            self.indicators, self.model = indicators, model

    def drop_shared(self, significance: float) -> None:
        """Keep a test for a class by its share of that class's weights, over its share of all."""
        if not self.indicators:
            return
        weights = np.abs(self.model.weights[self.classes :]) + 1e-300
        owners = np.array([indicator.owner for indicator in self.indicators])
        tests = np.unique([own[:2] for own in self.indicators], axis=0, return_inverse=True)[1].ravel()
        share_of_class = weights / np.bincount(owners, weights)[owners]
        ratios = share_of_class / (np.bincount(tests, weights)[tests] / weights.sum())
        dropped = np.flatnonzero(ratios < min(significance, ratios.max()) - 1e-9)
        if len(dropped):
            self.indicators, self.model = self._without(dropped)
