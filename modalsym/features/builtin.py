"""The built-in feature functions. Each gives its value on every world of some lanes."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from modalsym.features import folds
from modalsym.features import order_statistics as orders
from modalsym.features.lanes import Blocks, Change, Lanes

Values = Callable[[Lanes, float | None], Blocks]


@dataclass(frozen=True)
class Function:
    """A feature function. `values(lanes, parameter)` yields `(worlds, lanes)` blocks."""

    values: Values
    series_only: bool = False
    #: What the number after the variable means, if the function takes one. A "lag" is a whole number,
    #: and 1 if it is left out. Any other lies between 0 and 1.
    parameter: str | None = None


def _fold(kind: int, reading: int) -> Values:
    return lambda lanes, _: lanes.fold(kind, reading)


def _zero_if_unchanged(lanes: Lanes, changes: Blocks) -> Blocks:
    """A measure of change is 0 on a world that has points, but no neighbours to compare."""
    counts = lanes.fold(folds.TOTAL, folds.FIRST_PLANE) if lanes.has_missing else None
    for block in changes:
        unchanged = np.isnan(block)
        np.copyto(block, 0.0, where=unchanged if counts is None else unchanged & (next(counts) > 0))
        yield block


def _of_differences(kind: int, reading: int, order: int = 1, measure: np.ufunc | None = None) -> Values:
    def values(lanes: Lanes, lag: float | None) -> Blocks:
        change = Change(order, int(min(lag or 1, lanes.frame.shape[0])), measure=measure)
        return _zero_if_unchanged(lanes, lanes.fold(kind, reading, change))

    return values


def _mean_absolute_difference(lanes: Lanes) -> Blocks:
    changes = [Change(1, along=axis, measure=np.abs) for axis in range(len(lanes.frame.shape))]
    if len(changes) == 1:
        yield from lanes.fold(folds.TOTAL, folds.MEAN, changes[0])
        return
    per_axis = (lanes.fold(folds.TOTAL, folds.STATE, change) for change in changes)
    for first, *others in zip(*per_axis, strict=True):
        with np.errstate(all="ignore"):
            for other in others:
                first += other
            means = first[1] / first[0]
        yield means


def _order(statistic: int) -> Values:
    return functools.partial(orders.order_statistic, statistic)


BUILTIN = {
    "min": Function(_fold(folds.LOWEST, folds.FIRST_PLANE)),
    "max": Function(_fold(folds.HIGHEST, folds.FIRST_PLANE)),
    "mean": Function(_fold(folds.TOTAL, folds.MEAN)),
    "sum": Function(_fold(folds.TOTAL, folds.SUM)),
    "range": Function(_fold(folds.EXTREMES, folds.RANGE)),
    "count": Function(_fold(folds.TOTAL, folds.FIRST_PLANE)),
    "std": Function(_fold(folds.MOMENTS, folds.STD)),
    "skewness": Function(_fold(folds.MOMENTS, folds.SKEWNESS)),
    "median": Function(_order(orders.MEDIAN)),
    "quantile": Function(_order(orders.QUANTILE), parameter="quantile"),
    "softmin": Function(_order(orders.SOFTMIN), parameter="share"),
    "softmax": Function(_order(orders.SOFTMAX), parameter="share"),
    "roughness": Function(lambda lanes, _: _zero_if_unchanged(lanes, _mean_absolute_difference(lanes))),
    "slope": Function(_fold(folds.TREND, folds.SLOPE), series_only=True),
    "deriv": Function(_fold(folds.ENDS, folds.DERIV), series_only=True),
    "change": Function(_fold(folds.ENDS, folds.CHANGE), series_only=True),
    "bend": Function(_fold(folds.SHAPE, folds.BEND), series_only=True),
    "twist": Function(_fold(folds.SHAPE, folds.TWIST), series_only=True),
    "ripple": Function(_fold(folds.SHAPE, folds.RIPPLE), series_only=True),
    "peaks": Function(_fold(folds.PEAKS, folds.FIRST_PLANE), series_only=True),
    "maxdiff": Function(_of_differences(folds.HIGHEST, folds.FIRST_PLANE), series_only=True),
    "mindiff": Function(_of_differences(folds.LOWEST, folds.FIRST_PLANE), series_only=True),
    "jaggedness": Function(_of_differences(folds.TOTAL, folds.MEAN, 2, np.abs), True, "lag"),
    "convexness": Function(_of_differences(folds.TOTAL, folds.MEAN, 2, np.sign), True, "lag"),
    "stddiff": Function(_of_differences(folds.MOMENTS, folds.STD), series_only=True),
}
