"""Cutting back a grown tree. Each rule marks the nodes that keep their children."""

import heapq
import math

import numpy as np
from scipy.special import entr

from modalsym.trees.evidence import CLEAR_GAIN, chance_level, numeric_evidence
from modalsym.trees.structure import NO, YES, Tree


def paying_splits(tree: Tree, profit: np.ndarray) -> np.ndarray:
    """The splits of the subtree with the most profit. A loss is kept if the splits below make up for it."""
    total, children = profit.tolist(), tree.decisions[:, :2].tolist()
    for node in reversed(range(len(total))):
        yes, no = children[node]
        total[node] = 0 if yes < 0 else max(0, total[node] + total[yes] + total[no])
    return np.array(total) > 0


def best_first_splits(tree: Tree, most_leaves: int) -> np.ndarray:
    """The splits that growing by largest gain would make before it had so many leaves."""
    gain, is_leaf = tree.gain, tree.is_leaf
    splits, frontier = np.zeros(len(gain), bool), [(0.0, 0)] * (not is_leaf[0])
    for _ in range(most_leaves - 1):
        if not frontier:
            break
        node = heapq.heappop(frontier)[1]
        splits[node] = True
        for child in tree.decisions[node, :2].tolist():
            if not is_leaf[child]:
                heapq.heappush(frontier, (-gain[child], child))
    return splits


def evidence(tree: Tree, numeric: bool) -> np.ndarray:
    """The log-likelihood ratio, in nats, of each split against no split."""
    if numeric:
        mass = tree.weight * tree.impurity
        return numeric_evidence(tree.gain / np.where(mass > 0, mass, np.inf), tree.weight)
    return tree._replace(impurity=entr(tree.value).sum(axis=1)).gain


def significant_splits(tree: Tree, tried: np.ndarray, numeric: bool, independence: float) -> np.ndarray:
    """The splits that beat chance, or that are too small to do so and yet plainly right.

    `independence` is the share of the weight that counts as separate observations.
    """
    tree = tree._replace(weight=tree.weight * independence)
    found, needed = evidence(tree, numeric), chance_level(tried, tree.weight)
    profit = found - needed
    if not numeric:
        # A clear split of a small node stays if its parent does, but cannot make up for a parent's loss.
        profit = np.where(found > CLEAR_GAIN * tree.weight, np.maximum(profit, 1e-9), profit)
        # A class of a few instances could not beat chance even if it were split off perfectly.
        favourite, amounts = tree.value.argmax(axis=1), tree.value * tree.weight[:, None]
        for side in (YES, NO):
            child = tree.decisions[:, side]
            whole = amounts[0, favourite[child]]
            holds_most = amounts[child, favourite[child]] > whole / 2
            profit[holds_most & (favourite[child] != favourite) & (whole < 2 * needed)] = math.inf
    return paying_splits(tree, profit)
