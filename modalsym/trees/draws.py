"""Random choices inside kernels. The state is an array of one uint64."""

import numpy as np

from modalsym.runtime.jit import inlined, inner, int64, uint64


@inlined
def draw(state: np.ndarray, count: int) -> int:
    """A random number below `count`, by SplitMix64."""
    state[0] += uint64(0x9E3779B97F4A7C15)
    mixed = (state[0] ^ state[0] >> uint64(30)) * uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> uint64(27)) * uint64(0x94D049BB133111EB)
    return int64((mixed >> uint64(32)) * uint64(count) >> uint64(32))


@inlined
def shuffle_in(state: np.ndarray, choices: np.ndarray, first: int, stop: int) -> None:
    """Fill `choices[first:stop]` at random from `choices[first:]`, unless that takes them all."""
    for place in range(first, stop if stop < len(choices) else first):
        other = place + draw(state, len(choices) - place)
        choices[place], choices[other] = choices[other], choices[place]


@inner
def sample_in_order(state: np.ndarray, rows: np.ndarray, sample: np.ndarray) -> None:
    """Draw one row from each of `len(sample)` equal stretches. Rows sorted by class give a stratified sample."""
    start, stride = 0, len(rows) / len(sample)
    for i in range(len(sample)):
        stop = int64((i + 1) * stride + 0.5)
        sample[i], start = rows[start + draw(state, stop - start)], stop
