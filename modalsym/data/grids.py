"""Rows with time stamps, placed on the evenly spaced points of an axis."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from modalsym.data.columns import place
from modalsym.data.conversion import Grid
from modalsym.data.limits import check_padding
from modalsym.data.options import TableOptions, option
from modalsym.data.times import elapsed
from modalsym.errors import DataError

#: How far a step may be from the spacing, as a share of it: clocks jitter, and stamps are rounded.
JITTER = 0.3
#: How much an instance's own rate may differ from the common one.
DRIFT = 0.01


class Points(NamedTuple):
    #: For each row, its point on the axis of its instance.
    positions: np.ndarray
    grid: Grid | None


def locate(
    stamps: pd.Series, instances: np.ndarray, options: TableOptions, variables: np.ndarray | None = None
) -> Points:
    """The point of each row. Two rows may share a stamp only if `variables` tells them apart."""
    times, origin, unit = elapsed(stamps, instances, options.dayfirst)
    if not np.isfinite(times).all():
        raise DataError(f"The time in {place(stamps, np.isfinite(times).argmin())} is out of range.")
    variables = np.zeros(len(times), int) if variables is None else variables
    order = np.lexsort((variables, times, instances))
    times = times[order]
    continues = np.diff(instances[order], prepend=-1) == 0
    steps = np.where(continues, np.diff(times, prepend=0), 0)

    def fault(faulty: np.ndarray, problem: str) -> DataError:
        before, after = (
            f"{stamps.iloc[row]} ({place(stamps, row)})" for row in order[faulty.argmax() + np.array([-1, 0])]
        )
        return DataError(f"The time goes from {before} to {after}, {problem}")

    repeated = continues & (steps == 0) & (np.diff(variables[order], prepend=-1) == 0)
    if repeated.any():
        raise fault(
            repeated,
            "so a time stamp is repeated within one instance. Remove one of the rows or, if they belong to "
            f"different instances, name the columns that tell them apart with {option('id')}.",
        )
    counts, grid = (steps > 0).astype(float), None
    if options.gaps != "ignore" and steps.any():
        counts, spacing, uneven = _count_steps(steps, times, continues)
        grid = (origin, spacing, unit)
        usual = f"{spacing:g} {unit}".strip()
        as_they_come = f"{option('gaps', 'ignore')} to take the points as consecutive."
        if uneven.any():
            raise fault(
                uneven, f"off the usual spacing of {usual}. Resample the data, or pass {as_they_come}"
            )
        if options.gaps != "fill" and (counts > 1).any():
            raise fault(
                counts > 1,
                f"which skips a time stamp: the usual spacing is {usual}. "
                f"Pass {option('gaps', 'fill')} to make skipped points missing, or {as_they_come}",
            )
        widest = place(stamps, order[counts.argmax()])
        check_padding(counts.sum(), len(counts), f"Filling the gap before {widest}")
    positions = np.empty(len(order), np.int64)
    positions[order] = _totals(counts, continues)
    return Points(positions, grid)


def _totals(counts: np.ndarray, continues: np.ndarray) -> np.ndarray:
    """Running sums that start again at each instance."""
    sums = np.cumsum(counts)
    return sums - np.maximum.accumulate(np.where(continues, 0, sums))


def _count_steps(
    steps: np.ndarray, times: np.ndarray, continues: np.ndarray
) -> tuple[np.ndarray, float, np.ndarray]:
    """How many points each step spans, the spacing, and which steps do not fit it."""
    moves = steps > 0
    attempts = []
    # The shortest step is the spacing when most steps skip a point.
    for guess in np.quantile(steps[moves], [0.5, 0], method="lower"):
        with np.errstate(all="ignore"):
            single = np.abs(steps / guess - 1) <= JITTER
            spacing = steps[single].mean()
            counts = np.rint(steps / spacing)
            points = _totals(counts, continues)
            uneven = (counts == 0) | ~(np.abs(steps / spacing - counts) <= JITTER + DRIFT * counts)
            uneven |= ~(np.abs(times / spacing - points) <= 2 * JITTER + DRIFT * points)
        uneven &= moves
        if not uneven.any():
            last_points = points[np.append(~continues[1:], True)]
            doubt = np.abs(steps[single] - spacing).max() / np.median(last_points).clip(1)
            return counts, _shortest_decimal(float(spacing), float(doubt)), uneven
        # One odd step drags the mean, so the blame goes by the guess.
        with np.errstate(all="ignore"):
            odd = moves & ~(np.abs(steps / guess - np.rint(steps / guess).clip(1)) < JITTER / 2)
        attempts.append((counts, float(guess), odd if odd.any() else uneven))
    return attempts[0]


def _shortest_decimal(value: float, doubt: float) -> float:
    """Rounded within its doubt, so that two files from one clock get the same spacing."""
    rounded = (float(f"{value:.{digits}g}") for digits in range(1, 13))
    return next((short for short in rounded if math.isclose(short, value, abs_tol=doubt)), value)
