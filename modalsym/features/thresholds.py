"""Thresholds that read well: short decimals in the gap between two values."""

import math

import numpy as np

from modalsym.runtime.jit import inner, kernel


@inner
def short_decimal(low: float, high: float) -> float:
    """A number t with few digits and `low <= t < high`, in the middle half of the gap."""
    middle, reach = low / 2 + high / 2, high / 4 - low / 4
    if 0 < reach < np.inf:
        coarsest = math.floor(math.log10(reach)) + 2
        for power in range(coarsest, coarsest - 3, -1):
            # Whole powers of ten are exact, so dividing by one gives the double that the decimal reads as.
            unit = 10.0 ** abs(power)
            rounded = np.rint(middle / unit) * unit if power >= 0 else np.rint(middle * unit) / unit
            if abs(rounded - middle) <= reach and low < rounded < high:
                return rounded + 0.0
    return middle if low <= middle < high else low


@kernel
def threshold_in_gap(low: float, high: float) -> float:
    """`short_decimal`, for callers in Python.

    >>> threshold_in_gap(0.1234, 0.2871)
    0.2
    """
    return short_decimal(low, high)
