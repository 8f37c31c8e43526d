"""The catch22 features of a series (Lubba et al. 2019), with the values that `pycatch22` gives.

Kernels compute them, sharing what the features have in common. The library is asked wherever they leave
a NaN: on very short or long series, and where a tie makes the answer hang on rounding.
A world with fewer than three present points, or with all of them equal, has no value.
"""

import enum
import functools
import math

import numpy as np

from modalsym.errors import FormulaError
from modalsym.features import catch22_counts as counts
from modalsym.features import catch22_sums as sums
from modalsym.features.builtin import Function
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


class _Place(enum.IntEnum):
    """The library's short names, in its order."""

    mode_5 = 0
    mode_10 = 1
    outlier_timing_pos = 2
    outlier_timing_neg = 3
    acf_timescale = 4
    acf_first_min = 5
    low_freq_power = 6
    median_freq = 7
    forecast_error = 8
    whiten_timescale = 9
    high_fluctuation = 10
    stretch_high = 11
    stretch_decreasing = 12
    entropy_pairs = 13
    ami2 = 14
    trev = 15
    ami_timescale = 16
    transition_variance = 17
    periodicity = 18
    embedding_dist = 19
    rs_range = 20
    dfa = 21


NAMES = tuple(place.name for place in _Place)
#: One call of the library for all the features costs about as much as so many calls for one.
_WORTH_ALL = 14
_FEWEST_POINTS = 3
#: The lengths that the kernels take. Their autocorrelation goes lag by lag, which is slow beyond.
_SHORTEST, _LONGEST = 5, 8192
#: A series that lies further from 0, in standard deviations, has too few digits left for its ties.
_FURTHEST = 1e5
#: A change of 0 counts as a decrease.
_TINY = 1e-300
_TURNS = np.exp(-2j * np.pi * np.arange(_LONGEST // 2) / _LONGEST)


@inner
def _describe(
    z: np.ndarray, wanted: np.ndarray, out: np.ndarray, work: np.ndarray, turns: np.ndarray
) -> None:
    """All but the timing of outliers, which allocates."""
    changes, row = work[6, : len(z) - 1], work[0]
    cubes = 0.0
    for index in range(len(changes)):
        changes[index] = z[index + 1] - z[index]
        cubes += changes[index] ** 3
    zero = (
        sums.crossing(z, 0.0)
        if wanted[_Place.whiten_timescale]
        or wanted[_Place.transition_variance]
        or wanted[_Place.embedding_dist]
        else np.nan
    )
    if wanted[_Place.mode_5] or wanted[_Place.mode_10]:
        out[_Place.mode_5], out[_Place.mode_10] = counts.mode(z, 5, row), counts.mode(z, 10, row)
    if wanted[_Place.acf_timescale]:
        out[_Place.acf_timescale] = sums.crossing(z, 1 / math.e)
    if wanted[_Place.acf_first_min]:
        out[_Place.acf_first_min] = sums.acf_first_min(z)
    if wanted[_Place.low_freq_power] or wanted[_Place.median_freq]:
        out[_Place.low_freq_power], out[_Place.median_freq] = sums.spectrum(z, work, turns)
    out[_Place.forecast_error], out[_Place.high_fluctuation] = (
        sums.forecast_error(z, row),
        counts.high_fluctuation(changes),
    )
    out[_Place.stretch_high], out[_Place.stretch_decreasing] = (
        counts.stretch_high(z),
        counts.longest_stretch(changes, -1, -_TINY),
    )
    out[_Place.trev] = cubes / len(changes)
    if wanted[_Place.whiten_timescale]:
        sums.centre(changes)
        out[_Place.whiten_timescale] = sums.crossing(changes, 0.0) / zero
    if wanted[_Place.entropy_pairs]:
        out[_Place.entropy_pairs] = counts.entropy_pairs(z, work)
    if wanted[_Place.ami2]:
        out[_Place.ami2] = counts.ami2(z, row)
    if wanted[_Place.ami_timescale]:
        out[_Place.ami_timescale] = sums.ami_timescale(z)
    if wanted[_Place.transition_variance] and zero > 0:
        out[_Place.transition_variance] = counts.transition_variance(z, math.ceil(zero), work)
    if wanted[_Place.periodicity]:
        out[_Place.periodicity] = sums.periodicity(z, work)
    if wanted[_Place.embedding_dist] and zero > 0:
        out[_Place.embedding_dist] = counts.embedding_dist(z, math.ceil(zero), work)
    if wanted[_Place.rs_range]:
        out[_Place.rs_range] = sums.scaling_break(z, 1, True, work)
    if wanted[_Place.dfa]:
        out[_Place.dfa] = sums.scaling_break(z, 2, False, work)


@kernel
def _describe_lanes(series: np.ndarray, wanted: np.ndarray, values: np.ndarray, turns: np.ndarray) -> None:
    """Fill in `(lanes, 22)` values: at least those of the `wanted` features that are beyond doubt."""
    work = np.empty((8, 2 * min(series.shape[1], _LONGEST) + 64))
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
            for place, sign in ((_Place.outlier_timing_pos, 1), (_Place.outlier_timing_neg, -1)):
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
    _describe_lanes(scaled, wanted, values, _TURNS)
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
