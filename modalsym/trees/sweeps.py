"""The best threshold on one number per instance, and its gain.

Classes and numeric targets share the arithmetic. Each instance adds an amount to one slot: its
weight to the slot of its class, or its weight times its target to the only slot. The Gini index
and the squared error are then the same formula.
"""

import math
from typing import NamedTuple

import numpy as np

from modalsym.runtime.jit import inlined, int64, uint64
from modalsym.runtime.simd import SLACK, bits_in_range, popcount

#: How far a blurred threshold reaches either way, in standard deviations of the keys' values.
_BLUR = 0.6


class Targets(NamedTuple):
    slots: np.ndarray
    #: 1 for a class, or the numeric target.
    values: np.ndarray
    weights: np.ndarray
    slot_count: int
    numeric: bool
    entropy: bool
    #: `w log w` of the whole numbers, if all the weights are whole; otherwise empty.
    logs: np.ndarray


class Node(NamedTuple):
    """The targets of one node's instances, side by side, with room to sweep over them."""

    slots: np.ndarray
    amounts: np.ndarray
    weights: np.ndarray
    #: The amount in each slot that the node uses.
    totals: np.ndarray
    left: np.ndarray
    #: Where the instances of each slot end.
    ends: np.ndarray
    keys: np.ndarray
    #: Three rows of scratch space for sorting.
    order: np.ndarray
    #: For the screen: the amounts and the weights, in float32.
    rough: np.ndarray

    @classmethod
    def empty(cls, targets: Targets) -> "Node":
        size, slots = len(targets.slots), targets.slot_count
        return cls(
            np.empty(size, np.uint32),
            np.empty(size),
            np.empty(size),
            np.empty(slots),
            np.empty(slots),
            np.empty(slots, np.int64),
            np.empty(size + SLACK, np.uint16),
            np.empty((3, max(size, 512)), np.uint32),
            np.empty((2, size), np.float32),
        )


class Summary(NamedTuple):
    size: int
    slots: int
    weight: float
    #: The sum of the slots' terms.
    terms: float
    purity: float
    #: No split can gain more.
    ceiling: float
    #: Whether every amount is 1, so that counting bits can stand in for adding.
    plain: bool
    #: The instances and the weight that each side of a split must hold.
    fewest: int
    lightest: float
    entropy: bool
    logs: np.ndarray


@inlined
def _term(entropy: bool, logs: np.ndarray, amount: float) -> float:
    if not entropy:
        return amount * amount
    if len(logs):
        return logs[uint64(int64(amount))]
    return amount * math.log(amount) if amount > 0 else 0.0


@inlined
def purity(entropy: bool, logs: np.ndarray, terms: float, weight: float) -> float:
    """Minus the weighted impurity, up to a constant that a split does not change."""
    return terms - _term(entropy, logs, weight) if entropy else terms / weight


@inlined
def gather(node: Node, targets: Targets, rows: np.ndarray, fewest: int, lightest: float) -> Summary:
    """Load a node with these instances, which are sorted by class. Only the slots that occur are numbered."""
    weight, mean, plain = 0.0, 0.0, not targets.numeric
    used, previous = 0, -1
    for i in range(len(rows)):
        row = uint64(rows[i])
        used, previous = used + (targets.slots[row] != previous), targets.slots[row]
        node.slots[i], node.ends[uint64(used - 1)] = used - 1, i + 1
        node.weights[i], node.amounts[i] = targets.weights[row], targets.values[row]
        weight += targets.weights[row]
        mean += targets.weights[row] * targets.values[row]
        plain &= targets.weights[row] == 1
    # Targets are taken about their mean, or a large offset would swamp their squares.
    center, squares, first = mean / weight if targets.numeric else 0.0, 0.0, 0
    for slot in range(used):
        total = 0.0
        for i in range(uint64(first), uint64(node.ends[slot])):
            offset = node.amounts[i] - center
            amount = node.amounts[i] = node.weights[i] * offset
            total, squares = total + amount, squares + amount * offset
        node.totals[slot], first = total, node.ends[slot]
    entropy, logs, terms, largest = targets.entropy, targets.logs, 0.0, 0.0
    for slot in range(used):
        terms += _term(entropy, logs, node.totals[slot])
        largest = max(largest, node.totals[slot])
    own_purity = purity(entropy, logs, terms, weight)
    if entropy:  # at best, whole classes go to two sides that are as even as they can be
        side = max(largest, np.ceil(weight / 2) if len(logs) else weight / 2)
        sides = _term(entropy, logs, side) + _term(entropy, logs, weight - side)
        ceiling = -purity(entropy, logs, sides, weight)
    else:  # the whole impurity
        ceiling = squares - own_purity
    return Summary(
        len(rows), used, weight, terms, own_purity, ceiling, plain, fewest, lightest, entropy, logs
    )


@inlined
def key_range(node: Node, size: int) -> tuple[int, int]:
    low = high = node.keys[0]
    for i in range(size):
        low, high = min(low, node.keys[i]), max(high, node.keys[i])
    return int64(low), int64(high)


@inlined
def _sort(node: Node, size: int, low: int, high: int) -> int:
    """Put the instances in the order of their keys, and tell in which row of `node.order`."""
    keys, order, other, counts = node.keys, node.order[0], node.order[1], node.order[2]
    if size <= 64:
        # An instance's place is the number of smaller keys: one vector comparison, and no branch.
        for i in range(64):
            other[i] = (np.uint32(keys[i]) << 6 | i) if i < size else 1 << 30
        for i in range(size):
            order[uint64(popcount(bits_in_range(other, 0, 0, int64(other[i]))) - 1)] = i
        return 0
    for i in range(size):
        order[i] = i
    bits = 1
    while (high - low) >> bits:
        bits += 1
    width = bits if bits <= 8 else (bits + 1) // 2
    for shift in range(0, bits, width):
        digits = (1 << width) - 1
        for digit in range(digits + 2):
            counts[digit] = 0
        for i in range(size):
            counts[uint64((keys[i] - low >> shift & digits) + 1)] += 1
        placed = 0
        for digit in range(digits + 1):
            placed += counts[digit]
            counts[digit] = placed
        for i in range(size):
            place = uint64(keys[order[i]] - low >> shift & digits)
            other[counts[place]] = order[i]
            counts[place] += 1
        order, other = other, order
    return 1 if bits <= 8 else 0


@inlined
def best_cut(node: Node, summary: Summary, low: int, high: int) -> tuple[float, int, int]:
    """The largest gain of a threshold on `node.keys`, or -1, and the keys on either side of it."""
    size, entropy, logs, keys, left = summary.size, summary.entropy, summary.logs, node.keys, node.left
    order = node.order[_sort(node, size, low, high)]
    for slot in range(summary.slots):
        left[slot] = 0.0
    left_terms, right_terms, left_weight = 0.0, summary.terms, 0.0
    best, place, noise = -np.inf, 0, 1e-11 * summary.terms
    for i in range(size - summary.fewest):
        instance = order[i]
        slot, amount = node.slots[instance], node.amounts[instance]
        before, rest = left[slot], node.totals[slot] - left[slot]
        left[slot] = before + amount
        left_terms += _term(entropy, logs, before + amount) - _term(entropy, logs, before)
        right_terms += _term(entropy, logs, rest - amount) - _term(entropy, logs, rest)
        left_weight += node.weights[instance]
        right_weight = summary.weight - left_weight
        score = purity(entropy, logs, left_terms, left_weight) + purity(
            entropy, logs, right_terms, right_weight
        )
        allowed = (keys[instance] != keys[order[i + 1]]) & (i + 1 >= summary.fewest)
        allowed &= (min(left_weight, right_weight) >= summary.lightest) & (right_weight > 0)
        best, place = (score, i) if allowed & (score > best + noise / summary.weight) else (best, place)
    if best == -np.inf:
        return -1.0, low, high
    gain = max(0.0, best - summary.purity)
    return gain, int64(keys[order[place]]), int64(keys[order[place + 1]])


@inlined
def gain_at(node: Node, summary: Summary, cut: int) -> float:
    """The gain of the split `key <= cut`, or -1 if it is not allowed."""
    size, count, left_weight, first = summary.size, 0, 0.0, 0
    for slot in range(summary.slots):
        amount, stop = 0.0, node.ends[slot]
        if summary.plain:
            for start in range(first, stop, 64):
                own = popcount(bits_in_range(node.keys, start, 0, cut) << uint64(max(0, start + 64 - stop)))
                amount, count = amount + own, count + own
            left_weight += amount
        else:
            for i in range(uint64(first), uint64(stop)):
                share = 1.0 * (node.keys[i] <= cut)
                amount, left_weight = amount + node.amounts[i] * share, left_weight + node.weights[i] * share
                count += node.keys[i] <= cut
        node.left[slot], first = amount, stop
    right_weight = summary.weight - left_weight
    if (
        min(count, size - count) < summary.fewest
        or min(left_weight, right_weight) < summary.lightest
        or right_weight <= 0
    ):
        return -1.0
    return _gain(node, summary, left_weight, summary.logs)


@inlined
def _gain(node: Node, summary: Summary, left_weight: float, logs: np.ndarray) -> float:
    """The gain of sending the amounts in `node.left` one way."""
    left_terms = right_terms = 0.0
    for slot in range(summary.slots):
        left_terms += _term(summary.entropy, logs, node.left[slot])
        right_terms += _term(summary.entropy, logs, node.totals[slot] - node.left[slot])
    score = purity(summary.entropy, logs, left_terms, left_weight)
    score += purity(summary.entropy, logs, right_terms, summary.weight - left_weight)
    return max(0.0, score - summary.purity)


@inlined
def keys_around(node: Node, size: int, cut: int, low: int, high: int) -> tuple[int, int]:
    """The nearest keys on either side of a cut."""
    below, above = np.uint16(low), np.uint16(high)
    for i in range(size):
        key = node.keys[i]
        below, above = max(below, key if key <= cut else below), min(above, key if key > cut else above)
    return int64(below), int64(above)


@inlined
def blurred_gain(node: Node, summary: Summary, levels: np.ndarray, below: int, above: int) -> float:
    """The gain between two keys if an instance near the threshold goes partly to each side."""
    last = len(levels) - 1
    threshold = levels[below - 1] / 2 + levels[min(above - 1, last)] / 2
    total = squares = 0.0
    for i in range(summary.size):
        offset = levels[uint64(min(node.keys[i] - 1, last))] - threshold
        total, squares = total + node.weights[i] * offset, squares + node.weights[i] * offset * offset
    slope = summary.weight / (2 * _BLUR * math.sqrt(summary.weight * squares - total * total))
    if not 0 < slope < np.inf:
        return 0.0
    left_weight, first = 0.0, 0
    for slot in range(summary.slots):
        amount = 0.0
        for i in range(uint64(first), uint64(node.ends[slot])):
            share = min(
                1.0, max(0.0, 0.5 - slope * (levels[uint64(min(node.keys[i] - 1, last))] - threshold))
            )
            amount, left_weight = amount + node.amounts[i] * share, left_weight + node.weights[i] * share
        node.left[slot], first = amount, node.ends[slot]
    return _gain(node, summary, left_weight, summary.logs[:0])
