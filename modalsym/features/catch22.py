"""The catch22 features of a series (Lubba et al. 2019), with the values that `pycatch22` gives.

Kernels compute them, sharing what the features have in common. The library is asked wherever they leave
a NaN: on very short or long series, and where a tie makes the answer hang on rounding.
A world with fewer than three present points, or with all of them equal, has no value.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from modalsym.errors import FormulaError
from modalsym.features import catch22_counts as counts
from modalsym.features import catch22_sums as sums
from modalsym.features.builtin import Function
from modalsym.features.fourier import turns_for
from modalsym.features.lanes import Blocks, Lanes
from modalsym.features.window_lanes import WindowLanes
from modalsym.runtime.jit import inner, kernel

try:
    # Releases before 1.0 lack the second, and define most of the features otherwise.
    from pycatch22 import catch22_all, compute_feature
except ImportError:
    raise FormulaError(
        "The catch22 features need pycatch22 1.0 or later: pip install 'modalsym[catch22]'"
    ) from None


class _Places(NamedTuple):
    """The library's short names, and their places in its order."""

    mode_5: int = 0
    mode_10: int = 1
    outlier_timing_pos: int = 2
    outlier_timing_neg: int = 3
    acf_timescale: int = 4
    acf_first_min: int = 5
    low_freq_power: int = 6
    median_freq: int = 7
    forecast_error: int = 8
    whiten_timescale: int = 9
    high_fluctuation: int = 10
    stretch_high: int = 11
    stretch_decreasing: int = 12
    entropy_pairs: int = 13
    ami2: int = 14
    trev: int = 15
    ami_timescale: int = 16
    transition_variance: int = 17
    periodicity: int = 18
    embedding_dist: int = 19
    rs_range: int = 20
    dfa: int = 21


NAMES, _AT = _Places._fields, _Places()
#: One call of the library for all the features costs about as much as so many calls for one.
_WORTH_ALL = 14
_FEWEST_POINTS = 3
#: The lengths that the kernels take. The longest bounds the scratch memory of a thread.
_SHORTEST, _LONGEST = 5, 1 << 16
#: A series that lies further from 0, in standard deviations, has too few digits left for its ties.
_FURTHEST = 1e5
#: A change of 0 counts as a decrease.
_TINY = 1e-300


@inner
def _describe(
    z: np.ndarray, wanted: np.ndarray, out: np.ndarray, work: np.ndarray, turns: np.ndarray
) -> None:
    """All but the timing of outliers, which allocates."""
    changes, row, known = work[6, : len(z) - 1], work[0], work[8]
    cubes, known[0] = 0.0, np.nan
    for index in range(len(changes)):
        changes[index] = z[index + 1] - z[index]
        cubes += changes[index] ** 3
    timed = wanted[_AT.whiten_timescale] or wanted[_AT.transition_variance] or wanted[_AT.embedding_dist]
    zero = sums.crossing(z, 0.0, known, work, turns) if timed else np.nan
    if wanted[_AT.mode_5] or wanted[_AT.mode_10]:
        out[_AT.mode_5], out[_AT.mode_10] = counts.mode(z, 5, row), counts.mode(z, 10, row)
    if wanted[_AT.acf_timescale]:
        out[_AT.acf_timescale] = sums.crossing(z, 1 / math.e, known, work, turns)
    if wanted[_AT.acf_first_min]:
        out[_AT.acf_first_min] = sums.acf_first_min(z, known, work, turns)
    if wanted[_AT.low_freq_power] or wanted[_AT.median_freq]:
        out[_AT.low_freq_power], out[_AT.median_freq] = sums.spectrum(z, work, turns)
    out[_AT.forecast_error], out[_AT.high_fluctuation] = (
        sums.forecast_error(z, row),
        counts.high_fluctuation(changes),
    )
    out[_AT.stretch_high], out[_AT.stretch_decreasing] = (
        counts.stretch_high(z),
        counts.longest_stretch(changes, -1, -_TINY),
    )
    out[_AT.trev] = cubes / len(changes)
    if wanted[_AT.whiten_timescale]:
        sums.centre(changes)
        work[2, 0] = np.nan
        out[_AT.whiten_timescale] = sums.crossing(changes, 0.0, work[2], work, turns) / zero
    if wanted[_AT.entropy_pairs]:
        out[_AT.entropy_pairs] = counts.entropy_pairs(z, work)
    if wanted[_AT.ami2]:
        out[_AT.ami2] = counts.ami2(z, row)
    if wanted[_AT.ami_timescale]:
        out[_AT.ami_timescale] = sums.ami_timescale(z)
    if wanted[_AT.transition_variance] and zero > 0:
        out[_AT.transition_variance] = counts.transition_variance(z, math.ceil(zero), work)
    if wanted[_AT.periodicity]:
        out[_AT.periodicity] = sums.periodicity(z, work, turns)
    if wanted[_AT.embedding_dist] and zero > 0:
        out[_AT.embedding_dist] = counts.embedding_dist(z, math.ceil(zero), work)
    if wanted[_AT.rs_range]:
        out[_AT.rs_range] = sums.scaling_break(z, 1, True, work)
    if wanted[_AT.dfa]:
        out[_AT.dfa] = sums.scaling_break(z, 2, False, work)


@kernel
def _describe_lanes(series: np.ndarray, wanted: np.ndarray, values: np.ndarray, turns: np.ndarray) -> None:
    """Fill in `(lanes, 22)` values: at least those of the `wanted` features that are beyond doubt."""
    # Six rows of scratch, and then the changes, the series, and its lagged sums.
    work = np.empty((9, 4 * min(series.shape[1], _LONGEST) + 64))
    for lane in range(len(series)):
        count, mean, squares = 0, 0.0, 0.0
        for point in series[lane]:
            if point == point and count <= _LONGEST:
                work[7, count], count, mean = point, count + 1, mean + point
        z, mean = work[7, :count], mean / count
        for point in z:
            squares += (point - mean) ** 2
        deviation = math.sqrt(squares / (count - 1))
        if _SHORTEST <= count <= _LONGEST and abs(mean) < _FURTHEST * deviation:
            for index in range(count):
                z[index] = (z[index] - mean) / deviation
            _describe(z, wanted, values[lane], work, turns)
            for place, sign in ((_AT.outlier_timing_pos, 1), (_AT.outlier_timing_neg, -1)):
                if wanted[place]:
                    values[lane][place] = counts.outlier_timing(z, sign)


def _features(points: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The features of `(lanes, points)` that a mask of `NAMES` wants, as `(features, lanes)`."""
    present = ~np.isnan(points)
    low, high = np.fmin.reduce(points, axis=1), np.fmax.reduce(points, axis=1)
    # The library crashes on two points, and if the squares of a series overflow or vanish. A power of two
    # brings it near 1 and changes no digit.
    safe = (present.sum(axis=1) >= _FEWEST_POINTS) & (low < high)
    scaled = np.ldexp(points, -np.frexp(np.fmax(-low, high))[1][:, None], order="C")
    values = np.full((len(points), len(NAMES)), np.nan)
    _describe_lanes(scaled, wanted, values, turns_for(2 << min(points.shape[1], _LONGEST).bit_length()))
    left = np.isnan(values) & wanted & safe[:, None]
    for lane in np.flatnonzero(left.any(axis=1)).tolist():
        series, places = scaled[lane][present[lane]], np.flatnonzero(left[lane])
        if len(places) >= _WORTH_ALL:
            values[lane, places] = np.array(catch22_all(series)["values"])[places]
        else:
            values[lane, places] = [compute_feature(series, NAMES[place]) for place in places]
    return values.T[wanted]


def _blocks(lanes: Lanes, names: list[str]) -> Blocks:
    """`(names, worlds, lanes)` blocks. The names are in the order of `FUNCTIONS`."""
    wanted = np.array([name in names for name in FUNCTIONS])
    for bounds in lanes.bounds():
        runs = bounds[:, 0].tolist()
        yield np.stack([_features(lanes.points[:, start:stop], wanted) for start, stop in runs], axis=1)


def _values(name: str, lanes: Lanes, _: float | None) -> Blocks:
    if not isinstance(lanes, WindowLanes):
        return (block[0] for block in _blocks(lanes, [name]))
    if lanes.coming.get(name) is None:
        names = [own for own in FUNCTIONS if own == name or own in lanes.coming]
        lanes.coming.update(zip(names, np.concatenate(list(_blocks(lanes, names)), axis=1), strict=True))
    return iter([np.array(lanes.coming[name])])


FUNCTIONS: dict[str, Function] = {
    f"catch22_{name}": Function(functools.partial(_values, f"catch22_{name}"), series_only=True)
    for name in NAMES
}
