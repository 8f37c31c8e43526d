"""The inner loops of the search for `p & <R>q` and `p & !<R>q`.

An atom is given by its strength on each world: a byte that passes a cut exactly where the atom holds,
and is 0 where it has no value. A world's *answer* is the greatest strength of q among its R-successors,
so `<R>q` is a cut on the answers. p is maximal where it passes a cut and no world around it does.
"""

from typing import NamedTuple

import numpy as np

from modalsym.runtime.jit import bare_kernel, inlined, int64, uint64
from modalsym.runtime.simd import LANES, bits_in_range, lowest_bit
from modalsym.runtime.vectors import load, store, where
from modalsym.trees.sweeps import Node, Targets, best_cut, gather, key_range


class Screen(NamedTuple):
    """The instances that are screened. All the q go through one vector, so there are `LANES` atoms at most."""

    #: `(atoms, instances, worlds)`, flat and with slack: of each atom, and the greatest around each world.
    strengths: np.ndarray
    around: np.ndarray
    #: `(cuts, LANES)`, falling.
    cuts: np.ndarray
    #: The class of each instance, and the size of each class.
    slots: np.ndarray
    sizes: np.ndarray
    logs: np.ndarray


@inlined
def _best_purities(passed: np.ndarray, sizes: np.ndarray, logs: np.ndarray, best: np.ndarray) -> None:
    """Raise `best[q]` to the purity of each cut, from `(cuts, classes, LANES)` counts of those that pass."""
    for counts in passed:
        for q in range(len(best)):
            terms, inside, outside = 0.0, 0, 0
            for slot in range(len(sizes)):
                own = int64(counts[slot, q])
                terms += logs[uint64(own)] + logs[uint64(sizes[slot] - own)]
                inside, outside = inside + own, outside + sizes[slot] - own
            best[q] = max(best[q], terms - logs[uint64(inside)] - logs[uint64(outside)])


@bare_kernel
def screen_pairs(
    screen: Screen, answers: np.ndarray, extremes: np.ndarray, passed: np.ndarray, gains: np.ndarray
) -> None:
    """For one relation, fill `gains[p, maximal, negated, q]` with the best purity over a few cuts of each.

    `answers` is `(worlds, instances, atoms)`, and is followed by slack. As scratch space, `extremes` is
    `(instances, 2, LANES)`, and `passed` is `(2, cuts, classes, LANES)`.
    """
    strengths, around, cuts, slots, sizes, logs = screen
    worlds, count, width = answers.shape
    for p in range(len(gains)):
        for maximal in range(2):
            for level in range(len(cuts)):
                cut = int64(cuts[level, p])
                # A lower cut only adds worlds to a plain p, so those of the higher cuts need no second look.
                fresh = maximal or level == 0
                upper = 255 if fresh else int64(cuts[level - 1, p])
                if cut >= upper:
                    continue
                passed[:] = 0
                for i in range(count):
                    highest, lowest = load(extremes, 2 * i * LANES), load(extremes, (2 * i + 1) * LANES)
                    if fresh:
                        highest, lowest = min(highest, 0), max(lowest, 255)
                    for first in range(0, worlds, 64):
                        offset = (p * count + i) * worlds + first
                        bits = bits_in_range(strengths, offset, cut + 1, upper)
                        bits &= bits_in_range(around, offset, 0, cut if maximal else 255)
                        bits &= ~uint64(0) >> uint64(max(0, first + 64 - worlds))
                        while bits:
                            answer = load(answers, ((first + lowest_bit(bits)) * count + i) * width)
                            highest, lowest = max(highest, answer), min(lowest, answer)
                            bits &= bits - uint64(1)
                    for negated in range(2):
                        extreme = lowest if negated else highest
                        store(extremes, (2 * i + negated) * LANES, extreme)
                        for other in range(len(cuts)):
                            place = ((negated * len(cuts) + other) * len(sizes) + slots[i]) * LANES
                            tally = load(passed, place)
                            store(passed, place, where(load(cuts, other * LANES) < extreme, tally + 1, tally))
                for negated in range(2):
                    _best_purities(passed[negated], sizes, logs, gains[p, maximal, negated])


@bare_kernel
def sweep_both(
    strengths: np.ndarray,
    around: np.ndarray,
    answers: np.ndarray,
    maximal: bool,
    targets: Targets,
    node: Node,
    rows: np.ndarray,
    keys: np.ndarray,
    found: np.ndarray,
) -> None:
    """For one pair, fill `found[cut]` with the best gain at that cut of p, and the answers on either side of q's cut.

    The first three are `(instances, worlds)`. `around` is zeros unless p is `maximal`, and so is the scratch
    space `keys`, which is `(instances, 256)`. `rows` are all the instances, sorted by class.
    """
    for i in range(len(strengths)):
        for world in range(strengths.shape[1]):
            low, high, answer = int64(around[i, world]), int64(strengths[i, world]), answers[i, world]
            # A plain p's keys can only fall as the cut rises, so most worlds change none of them.
            if low < high and (maximal or answer > keys[i, high - 1]):
                own = keys[i, low:high]
                for cut in range(len(own)):
                    own[cut] = max(own[cut], answer)
    summary = gather(node, targets, rows, int64(1), 0.0)
    for cut in range(len(found)):
        for i in range(len(rows)):
            node.keys[i] = keys[rows[i], cut]
        low, high = key_range(node, len(rows))
        found[cut, 0], found[cut, 1], found[cut, 2] = best_cut(node, summary, low, high)
