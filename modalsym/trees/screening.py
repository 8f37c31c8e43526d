"""A rough and quick comparison of the candidates of a `Bank`, 64 at a time, each at random cuts.

It works in float32, with an approximate logarithm. The search then scores its choices exactly.
"""

import math
from typing import Any

import numpy as np

from modalsym.runtime import vectors
from modalsym.runtime.jit import inlined, inner, int64
from modalsym.runtime.simd import LANES
from modalsym.trees.bank import Bank
from modalsym.trees.candidates import ABOVE, COLUMN, SCOPE, put
from modalsym.trees.draws import draw
from modalsym.trees.sweeps import Node, Summary

#: Gains that differ by less than this share are a tie, which chance decides.
_TIE = 1e-3
#: A side with a smaller share of the weight would be lost in rounding.
_LIGHTEST = 1e-5


@inlined
def _term(entropy: bool, amounts: Any) -> Any:
    """`sweeps._term` on a vector. The logarithm is a polynomial that is good to 0.0001."""
    if not entropy:
        return amounts * amounts
    exponent, m = vectors.split_floats(max(amounts, 1e-30))
    logarithm = exponent + (m - 1) * (1 + (m - 2) * (-0.75507 + m * (0.39731 - m * 0.08031)))
    return amounts * logarithm * math.log(2)


@inlined
def _sum_below(keys: np.ndarray, cuts: Any, rows: np.ndarray, amounts: np.ndarray) -> Any:
    total = vectors.zeros()
    for i in range(len(rows)):
        total = vectors.where(vectors.load(keys, rows[i] * LANES) <= cuts, total + amounts[i], total)
    return total


@inlined
def _in_rough_units(gain: float, summary: Summary, scale: float) -> float:
    return gain * scale * (scale * summary.weight)


@inlined
def _gains(keys: np.ndarray, cuts: Any, rows: np.ndarray, node: Node, summary: Summary, scale: float) -> Any:
    """The gain of each lane's cut, in the units of `node.rough`. It is -1 where a side would be too light."""
    left_terms = right_terms = weights = vectors.zeros()
    first, entropy = 0, summary.entropy
    for slot in range(summary.slots):
        stop = node.ends[slot]
        left = _sum_below(keys, cuts, rows[first:stop], node.rough[0, first:stop])
        left_terms = left_terms + _term(entropy, left)
        right_terms = right_terms + _term(entropy, node.totals[slot] * scale - left)
        first, weights = stop, weights + left
    if summary.slots == 1:
        weights = _sum_below(keys, cuts, rows, node.rough[1])
    if entropy:
        purity = left_terms + right_terms - _term(entropy, weights) - _term(entropy, 1 - weights)
    else:
        purity = left_terms / weights + right_terms / (1 - weights)
    least = max(_LIGHTEST, summary.lightest / summary.weight, (summary.fewest - 1) / (summary.size - 0.5))
    return vectors.where(
        least <= min(weights, 1 - weights),
        max(purity - _in_rough_units(summary.purity, summary, scale), 0),
        -1,
    )


@inlined
def _make_rough(node: Node, summary: Summary) -> float:
    """Fill `node.rough` with amounts and weights that each add up to 1, and tell the amounts' scale."""
    total = 0.0
    for i in range(summary.size):
        total += abs(node.amounts[i])
    for i in range(summary.size):
        node.rough[0, i], node.rough[1, i] = node.amounts[i] / total, node.weights[i] / summary.weight
    return 1 / total


@inner
def screen(
    bank: Bank,
    state: np.ndarray,
    rows: np.ndarray,
    node: Node,
    summary: Summary,
    blocks: int,
    rounds: int,
    final: bool,
    listed: np.ndarray,
) -> int:
    """Try so many blocks, at so many cuts each, and list the best candidate of each. Returns their number.

    If the cuts are `final`, only the best of all is listed, with its cut. `rows` are sorted by class.
    """
    scale, count, record = _make_rough(node, summary), 0, 0.0
    for turn in range(blocks):
        block = draw(state, len(bank.keys)) if blocks < len(bank.keys) else turn
        keys = bank.keys[block]
        low = high = vectors.load(keys, rows[0] * LANES)
        for row in rows:
            own = vectors.load(keys, row * LANES)
            low, high = min(low, own), max(high, own)
        span, best, best_cuts = vectors.as_floats(high) - vectors.as_floats(low), vectors.zeros() - 1, low
        shares = vectors.load(bank.shares, draw(state, len(bank.shares) - LANES))
        for part in range(rounds):
            # Each round takes its cut from another part of the range.
            cuts = vectors.floor_like(vectors.as_floats(low) + span * ((shares + part) / rounds), low)
            gains = _gains(keys, cuts, rows, node, summary, scale)
            best, best_cuts = max(gains, best), vectors.where(best < gains, cuts, best_cuts)
        luck = 1 + _TIE * vectors.load(bank.shares, draw(state, len(bank.shares) - LANES))
        merits = (best + 1e-9) * vectors.load(bank.worths, block * LANES) * luck
        merit, lane = vectors.largest(vectors.where((best > -1) & (low < high), merits, 0))
        if merit > record:
            candidate, cut = bank.candidates[block * LANES + lane], vectors.lane(best_cuts, lane) * final
            put(
                listed[count * (not final)],
                (candidate[COLUMN], candidate[SCOPE], candidate[ABOVE], int64(cut)),
            )
            count, record = (1, merit) if final else (count + 1, 0.0)
            if final and merit >= _in_rough_units(summary.ceiling, summary, scale) * (1 - _TIE):
                break
    return count
