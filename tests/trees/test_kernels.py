"""The coding and the vector instructions, against NumPy."""

import numba
import numpy as np
import pytest

from modalsym.runtime import simd
from modalsym.trees.levels import Coding, choose_levels, encode


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_vector_instructions(dtype):
    @numba.njit
    def run(codes, masks, tile):
        simd.transpose_bits(tile)
        return simd.bits_in_range(codes, 3, 40, 200), simd.masked_extremes(codes, 5, masks, 0, 2)

    rng = np.random.default_rng(0)
    for density in (0, 0.02, 0.5):
        codes, mask = rng.integers(0, 256, 200).astype(dtype), rng.random(128) < density
        codes[::3] = 0
        matrix = rng.random((64, 64)) < 0.5
        words, tile = (np.packbits(bits, bitorder="little").view(np.uint64) for bits in (mask, matrix))
        bits, extremes = run(codes, words, tile)
        seen = [code for code in codes[5:133][mask] if code]
        assert extremes == (max(seen, default=0), min(seen, default=0))
        assert [bool(bits >> i & 1) for i in range(64)] == [40 <= code <= 200 for code in codes[3:67]]
        assert tile.tobytes() == np.packbits(matrix.T, bitorder="little").tobytes()


@pytest.mark.parametrize("most", [4, 252, 3000])
@pytest.mark.parametrize(
    "shape",
    [
        lambda x: x,
        np.round,
        lambda x: np.exp(40 * x),
        lambda x: x * 1e-320,
        lambda x: np.tanh(x) * 1.7e308,
        np.zeros_like,
    ],
)
def test_coding_counts_the_levels_below(shape, most):
    sample = shape(np.random.default_rng(0).normal(size=2000))
    ((levels, _),) = choose_levels(sample[None], most, complete=True)
    assert len(levels) <= most + 2
    assert np.isfinite(levels).all()
    values = np.concatenate([sample, levels, [np.nan, np.inf, -np.inf]])
    codes = np.empty(len(values), np.uint16)
    encode(Coding.of([levels]), np.zeros(1, int), values[None, None], codes, np.zeros(1, int), (0, 1))
    np.testing.assert_array_equal(codes, np.where(np.isnan(values), 0, 1 + np.searchsorted(levels, values)))
