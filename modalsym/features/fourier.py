"""The Fourier transform of a series, and its lagged sums, for use inside kernels.

Kernels cannot call SciPy's transform, whose last bit may also depend on the series that share the call.
"""

import functools

import numpy as np

from modalsym.runtime.jit import inlined, inner, uint64


@functools.cache
def turns_for(size: int) -> np.ndarray:
    """Cosines and sines for transforms up to a power of two: half a circle in n steps lies at `[n : 2 n]`."""
    halves = [np.arange(1 << power) / (1 << power) for power in range(size.bit_length() - 1)]
    angles = -np.pi * np.concatenate([[0.0], *halves])
    return np.stack([np.cos(angles), np.sin(angles)])


@inlined
def padded_size(count: int) -> int:
    size = 2
    while size < count:
        size *= 2
    return size


@inner
def transform(values: np.ndarray, real: np.ndarray, imaginary: np.ndarray, turns: np.ndarray) -> None:
    """Cooley and Tukey's, of values that are padded with zeros to the length of the results."""
    size, place, half = len(real), 0, 1
    real[:] = 0
    imaginary[:] = 0
    for value in values:
        real[place], bit = value, size >> 1
        while place & bit:
            place, bit = place ^ bit, bit >> 1
        place |= bit
    while half < size:
        # Unsigned places need no wrap-around test, which lets the inner loop use vector instructions.
        apart = uint64(half)
        for first in range(0, size, 2 * half):
            for offset in range(apart):
                low, turn = uint64(first) + uint64(offset), apart + uint64(offset)
                high, cosine, sine = low + apart, turns[0, turn], turns[1, turn]
                across = cosine * real[high] - sine * imaginary[high]
                up = cosine * imaginary[high] + sine * real[high]
                real[low], real[high] = real[low] + across, real[low] - across
                imaginary[low], imaginary[high] = imaginary[low] + up, imaginary[low] - up
        half *= 2


@inner
def fill_lagged_sums(values: np.ndarray, sums: np.ndarray, work: np.ndarray, turns: np.ndarray) -> None:
    """`sums[k] = values[:-k] @ values[k:]`. It and two rows of `work` are four times as long as `values`."""
    size = padded_size(2 * len(values))
    real, imaginary = work[0, :size], work[1, :size]
    transform(values, real, imaginary, turns)
    for index in range(size):
        real[index] = (real[index] ** 2 + imaginary[index] ** 2) / size
    transform(real, sums[:size], imaginary, turns)
