"""The catch22 features that rest on sums of products: autocorrelation, spectrum and fluctuation.

Each takes a series with mean 0, variance 1 and no NaN. Where rounding would decide between two answers
it gives NaN, and `catch22.py` asks the library.
"""

import functools
import math

import numpy as np

from modalsym.features.fourier import fill_lagged_sums, padded_size, transform
from modalsym.runtime.jit import inlined, inner, kernel

#: Numbers of order 1 that are nearer than this may be equal but for rounding.
CLOSE = 1e-9
_MOST_LAGS, _SCALES, _LEAST_SCALE, _FEWEST_FITTED = 40, 50, 5, 8
#: Lagged sums are taken one by one, as most searches end early, unless a long series passes so many.
_LONG_SERIES, _EARLY_LAGS = 2000, 100
#: Sums may be taken in any order, and so by vector instructions.
_summing = functools.partial(kernel, fastmath=True, _nrt=False, no_cpython_wrapper=True)


@_summing
def total(values: np.ndarray) -> float:
    result = 0.0
    for index in range(len(values)):
        result += values[index]
    return result


@_summing
def dot(first: np.ndarray, second: np.ndarray) -> float:
    """Over the length of the second."""
    result = 0.0
    for index in range(len(second)):
        result += first[index] * second[index]
    return result


@inner
def centre(values: np.ndarray) -> None:
    mean = total(values) / len(values)
    for index in range(len(values)):
        values[index] -= mean


@inlined
def _lagged(values: np.ndarray, lag: int, known: np.ndarray, work: np.ndarray, turns: np.ndarray) -> float:
    """The sum of products at a lag. `known` keeps all such sums of these values, or starts with NaN."""
    if lag <= _EARLY_LAGS or len(values) < _LONG_SERIES:
        return dot(values, values[lag:])
    if np.isnan(known[0]):
        fill_lagged_sums(values, known, work, turns)
    return known[lag]


@inner
def crossing(
    centred: np.ndarray, level: float, known: np.ndarray, work: np.ndarray, turns: np.ndarray
) -> float:
    """The lag, interpolated, at which the autocorrelation first falls below a level."""
    squares, before = dot(centred, centred), 1.0
    for lag in range(1, len(centred) if squares > CLOSE else 0):
        here = _lagged(centred, lag, known, work, turns) / squares
        if abs(here - level) < CLOSE:
            break
        if here < level:
            return lag - 1 + (before - level) / (before - here)
        before = here
    return np.nan


@inner
def acf_first_min(z: np.ndarray, known: np.ndarray, work: np.ndarray, turns: np.ndarray) -> float:
    before = dot(z, z)
    for lag in range(1, len(z)):
        here = _lagged(z, lag, known, work, turns)
        if abs(here - before) < CLOSE * len(z):
            break
        if here > before:
            return lag - 1
        before = here
    return np.nan


@inner
def ami_timescale(z: np.ndarray) -> float:
    """The first minimum of the Gaussian mutual information, which rises with the squared correlation."""
    most, before, falling = min(_MOST_LAGS, (len(z) + 1) // 2), -1.0, False
    for lag in range(1, most + 1):
        early, late, count = z[:-lag], z[lag:], len(z) - lag
        early_sum, late_sum = total(early), total(late)
        spreads = (dot(early, early) - early_sum**2 / count) * (dot(late, late) - late_sum**2 / count)
        here = (dot(early, late) - early_sum * late_sum / count) ** 2 / spreads
        if spreads < 1e-4 * count**2 or here > 1 - CLOSE or abs(here - before) < CLOSE:
            return np.nan
        if falling and here > before:
            return lag - 1
        before, falling = here, here < before
    return most


@inner
def forecast_error(z: np.ndarray, work: np.ndarray) -> float:
    """The standard deviation of the errors made by the mean of the last three points."""
    errors = work[: len(z) - 3]
    for index in range(len(errors)):
        errors[index] = z[index + 3] - (z[index] + z[index + 1] + z[index + 2]) / 3
    centre(errors)
    return math.sqrt(dot(errors, errors) / (len(errors) - 1))


@inner
def thin(z: np.ndarray, stride: int, thinned: np.ndarray, work: np.ndarray) -> None:
    """Every so many points, after the low-pass filter of `scipy.signal.resample_poly`, up to a factor."""
    reach = 10 * stride
    for offset in range(reach + 1):
        # Kaiser's window with beta = 5, from the series of the Bessel function.
        quarter_square, term, window = 6.25 * (1 - (offset / reach) ** 2), 1.0, 1.0
        for order in range(1, 20):
            term *= quarter_square / order**2
            window += term
        angle = math.pi * offset / stride
        work[reach - offset] = work[reach + offset] = window * (math.sin(angle) / angle if offset else 1.0)
    for index in range(len(thinned)):
        first = index * stride - reach
        thinned[index] = dot(work[max(0, -first) :], z[max(0, first) : first + 2 * reach + 1])


@inner
def _without_spline(z: np.ndarray, work: np.ndarray) -> None:
    """Put in `work[5]` what a least-squares cubic spline of two pieces leaves, by Gram-Schmidt."""
    count, knot = len(z), len(z) // 2 - 1
    for index in range(count):
        x = 2 * (index - knot) / count
        work[0, index], work[1, index], work[2, index], work[3, index] = 1, x, x * x, x * x * x
        work[4, index], work[5, index] = max(x, 0) ** 3, z[index]
    for row in range(5):
        direction = work[row, :count]
        squares = dot(direction, direction)
        for later in range(row + 1, 6):
            rest = work[later, :count]
            share = dot(direction, rest) / squares
            for index in range(count):
                rest[index] -= share * direction[index]


@inner
def periodicity(z: np.ndarray, work: np.ndarray, turns: np.ndarray) -> float:
    """The first positive peak of the detrended autocovariance that is 0.01 above the trough before it."""
    _without_spline(z, work)
    rest, count = work[5, : len(z)], len(z)
    work[2, 0] = np.nan
    before, trough, slope = 0.0, np.inf, 0.0
    for lag in range(1, (count + 2) // 3 + 1):
        here = _lagged(rest, lag, work[2], work, turns) / (count - lag)
        change = here - before if lag > 1 else 0.0
        if lag > 1 and abs(change) < CLOSE**1.5:
            return np.nan
        if slope < 0 < change:
            trough = before
        elif change < 0 < slope and before - trough >= 0.01 and before >= 0:
            return lag - 1
        before, slope = here, change
    return 0


@inner
def spectrum(z: np.ndarray, work: np.ndarray, turns: np.ndarray) -> tuple[float, float]:
    """The power in the lowest fifth of the frequencies, and the frequency that halves the power."""
    size = padded_size(len(z))
    real, imaginary = work[0, :size], work[1, :size]
    transform(z, real, imaginary, turns)
    power = real[: size // 2 + 1]
    for index in range(len(power)):
        power[index] = 2 * (real[index] ** 2 + imaginary[index] ** 2) / (size * len(z))
    wanting, index = total(power) / 2, 0
    while wanting - power[index] > CLOSE:
        wanting, index = wanting - power[index], index + 1
    median = 2 * math.pi * index / size if wanting - power[index] < -CLOSE else np.nan
    return total(power[: (len(power) + 4) // 5]), median


@_summing
def _fluctuation(walk: np.ndarray, scale: int, by_range: bool) -> float:
    """The mean square of what a line leaves in each piece of the walk, or of the range of that."""
    pieces, middle, result = len(walk) // scale, (scale - 1) / 2, 0.0
    for first in range(0, pieces * scale, scale):
        piece, mean, slope = walk[first : first + scale], 0.0, 0.0
        for index in range(scale):
            mean += piece[index]
            slope += piece[index] * (index - middle)
        mean, slope = mean / scale, slope * 12 / (scale * (scale * scale - 1.0))
        low, high, squares = 0.0, 0.0, 0.0
        for index in range(scale):
            left = piece[index] - mean - slope * (index - middle)
            low, high, squares = left if left < low else low, left if left > high else high, squares + left**2
        result += (high - low) ** 2 if by_range else squares / scale
    return result / pieces


@inlined
def _misfit(x: np.ndarray, y: np.ndarray) -> float:
    """The sum of the squares that a straight line leaves."""
    count, x_sum, y_sum = len(x), total(x), total(y)
    explained = (dot(x, y) - x_sum * y_sum / count) ** 2 / (dot(x, x) - x_sum**2 / count)
    return dot(y, y) - y_sum**2 / count - explained


@inner
def scaling_break(z: np.ndarray, stride: int, by_range: bool, work: np.ndarray) -> float:
    """The share of the time scales that lie before the bend in the log-log plot of fluctuation."""
    walk, height = work[0, : (len(z) + stride - 1) // stride], 0.0
    if len(walk) // 2 - _LEAST_SCALE + 1 < 2 * _FEWEST_FITTED:
        return 1
    for index in range(len(walk)):
        height += z[index * stride]
        walk[index] = height
    scales, sizes, count, last = work[1], work[2], 0, 0
    growth = math.log(len(walk) // 2 / _LEAST_SCALE) / (_SCALES - 1)
    for index in range(_SCALES):
        scale = int(_LEAST_SCALE * math.exp(growth * index) + 0.5)
        if scale > last:
            size = _fluctuation(walk, scale, by_range)
            if size < CLOSE:
                return np.nan
            scales[count], sizes[count], count, last = math.log(scale), math.log(size) / 2, count + 1, scale
    fewest = max(_FEWEST_FITTED, (count + 2) // 4)
    least, best = np.inf, np.nan
    for bend in range(fewest, count - fewest + 1):
        misfit = _misfit(scales[:bend], sizes[:bend]) + _misfit(
            scales[bend - 1 : count], sizes[bend - 1 : count]
        )
        if misfit < least + CLOSE:
            least, best = min(least, misfit), bend / count if misfit < least - CLOSE else np.nan
    return best
