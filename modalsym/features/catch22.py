"""The catch22 features of a series (Lubba et al. 2019), computed by `pycatch22`.

A world with fewer than three present points, or with all of them equal, has no value.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from modalsym.errors import FormulaError
from modalsym.features.builtin import Function
from modalsym.features.lanes import Blocks, Lanes
from modalsym.features.window_lanes import WindowLanes

try:
    # Releases before 1.0 lack the last two, and define most of the features otherwise.
    from pycatch22 import catch22_all, compute_feature, feature_table
except ImportError:
    raise FormulaError(
        "The catch22 features need pycatch22 1.0 or later: pip install 'modalsym[catch22]'"
    ) from None

_FEWEST_POINTS = 3
#: One call for all the features costs about as much as so many calls for one.
_WORTH_ALL = 14
#: Our names and the library's, in its order.
_NAMES = {f"catch22_{entry['short_name']}": entry["short_name"] for entry in feature_table()}


def _safe_series(points: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """The lanes of `(lanes, points)` that the C library can take, each with its present points."""
    missing = np.isnan(points)
    low, high = np.fmin.reduce(points, axis=1), np.fmax.reduce(points, axis=1)
    counts = points.shape[1] - missing.sum(axis=1)
    # The library standardises a series, and crashes if its squares overflow or vanish. A power of two
    # brings it near 1 and changes no digit.
    scaled = np.ldexp(points, -np.frexp(np.fmax(-low, high))[1][:, None], order="C")
    return [
        (lane, scaled[lane] if counts[lane] == points.shape[1] else scaled[lane][~missing[lane]])
        for lane in np.flatnonzero((counts >= _FEWEST_POINTS) & (low < high)).tolist()
    ]


def _each(lanes: Lanes, compute: Callable[[np.ndarray], Any], *shape: int) -> Blocks:
    for bounds in lanes.bounds():
        values = np.full((len(bounds), len(lanes), *shape), np.nan)
        for row, (start, stop) in zip(values, bounds[:, 0].tolist(), strict=True):
            for lane, series in _safe_series(lanes.points[:, start:stop]):
                row[lane] = compute(series)
        yield values


def _values(name: str, lanes: Lanes, _: float | None) -> Blocks:
    if not isinstance(lanes, WindowLanes) or len(lanes.coming.keys() & _NAMES.keys()) < _WORTH_ALL:
        return _each(lanes, lambda series: compute_feature(series, _NAMES[name]))
    if lanes.coming.get(name) is None:
        blocks = _each(lanes, lambda series: catch22_all(series)["values"], len(_NAMES))
        lanes.coming.update(zip(_NAMES, np.moveaxis(np.concatenate(list(blocks)), 2, 0), strict=True))
    return iter([np.array(lanes.coming[name])])


FUNCTIONS = {name: Function(functools.partial(_values, name), series_only=True) for name in _NAMES}
