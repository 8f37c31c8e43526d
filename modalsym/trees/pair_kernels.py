"""The inner loops of the search for `p & <R>q` and `p & !<R>q`.

An atom is given by its strength on each world: a byte that passes a cut exactly where the atom holds,
and is 0 where it has no value. A world's *answer* is the greatest strength of q among its R-successors,
so `<R>q` is a cut on the answers. p is maximal where it passes a cut and no world around it does.
"""

import numpy as np

from modalsym.runtime.jit import bare_kernel, inlined, int64, uint64
from modalsym.runtime.simd import bits_in_range, lowest_bit
from modalsym.trees.sweeps import Node, Targets, best_cut, gather, key_range


@inlined
def _tally(passed: np.ndarray, extremes: np.ndarray, cuts: np.ndarray) -> None:
    for i in range(len(passed)):
        passed[i] += extremes[i] > cuts[i]


@bare_kernel
def screen(
    strengths: np.ndarray,
    around: np.ndarray,
    answers: np.ndarray,
    cuts: np.ndarray,
    slots: np.ndarray,
    sizes: np.ndarray,
    logs: np.ndarray,
    extremes: np.ndarray,
    passed: np.ndarray,
    gains: np.ndarray,
) -> None:
    """For one relation, fill `gains[p, maximal, negated, q]` with the best purity over a few cuts of each.

    `strengths` and `around` are `(atoms, instances, worlds)`, flat. `answers` is `(worlds, instances, atoms)`,
    so that all the q go through one vector. `cuts` is `(cuts, atoms)`, falling. `sizes` counts each class.
    As scratch space, `extremes` is `(2, instances, atoms)`, and `passed` is `(2, classes, cuts, atoms)`.
    """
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
                    highest, lowest = extremes[0, i], extremes[1, i]
                    for q in range(width if fresh else 0):
                        highest[q], lowest[q] = 0, 255
                    for first in range(0, worlds, 64):
                        offset = (p * count + i) * worlds + first
                        bits = bits_in_range(strengths, offset, cut + 1, upper)
                        bits &= bits_in_range(around, offset, 0, cut if maximal else 255)
                        bits &= ~uint64(0) >> uint64(max(0, first + 64 - worlds))
                        while bits:
                            answer = answers[first + lowest_bit(bits), i]
                            bits &= bits - uint64(1)
                            for q in range(width):
                                highest[q], lowest[q] = max(highest[q], answer[q]), min(lowest[q], answer[q])
                    for negated in range(2):
                        for other in range(len(cuts)):
                            _tally(passed[negated, slots[i], other], extremes[negated, i], cuts[other])
                for negated in range(2):
                    for other in range(len(cuts)):
                        for q in range(len(gains)):
                            terms, total = 0.0, 0
                            for slot in range(len(sizes)):
                                own = int64(passed[negated, slot, other, q])
                                terms += logs[uint64(own)] + logs[uint64(sizes[slot] - own)]
                                total += own
                            purity = terms - logs[uint64(total)] - logs[uint64(count - total)]
                            gains[p, maximal, negated, q] = max(gains[p, maximal, negated, q], purity)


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
    space `keys`, which is `(instances, 256)`.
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
            node.keys[i] = keys[i, cut]
        low, high = key_range(node, len(rows))
        found[cut, 0], found[cut, 1], found[cut, 2] = best_cut(node, summary, low, high)
