"""Cutting back a grown tree. Each rule marks the nodes that keep their children."""

import heapq
import math
from typing import Any

import numpy as np
from scipy.special import entr

from modalsym.trees.structure import NO, YES, Tree

TUNE = dict(a=1.0, b=0.5, c=0.0, share=0.4, small=2.0)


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
        with np.errstate(all="ignore"):
            explained = np.nan_to_num(tree.gain / (tree.weight * tree.impurity))
        return -np.maximum(tree.weight - 2, 0) / 2 * np.log(np.maximum(1 - explained, 1e-6))
    return tree._replace(impurity=entr(tree.value).sum(axis=1)).gain


def chance_level(candidates: Any, weight: Any, classes: Any = 2) -> np.ndarray:
    """The evidence, in nats, that the best of so many candidates reaches on labels that are mere noise."""
    return (
        TUNE["a"] * np.log1p(candidates)
        + TUNE["b"] * np.log1p(weight)
        + TUNE["c"] * np.maximum(np.subtract(classes, 2), 0)
    )


def significant_splits(tree: Tree, tried: np.ndarray, numeric: bool, independence: float) -> np.ndarray:
    """The splits that beat chance, and those without which a small class would lose its main leaf.

    `independence` is the share of the weight that counts as separate observations.
    """
    tree = tree._replace(weight=tree.weight * independence)
    needed = chance_level(tried, tree.weight, (tree.value > 0).sum(axis=1))
    profit = evidence(tree, numeric) - needed
    if not numeric:
        # A class of a few instances could not beat chance even if it were split off perfectly.
        favourite, amounts = tree.value.argmax(axis=1), tree.value * tree.weight[:, None]
        for side in (YES, NO):
            child = tree.decisions[:, side]
            whole = amounts[0, favourite[child]]
            home = amounts[child, favourite[child]] >= TUNE["share"] * whole
            profit[home & (favourite[child] != favourite) & (whole < TUNE["small"] * needed)] = math.inf
    return paying_splits(tree, profit)
