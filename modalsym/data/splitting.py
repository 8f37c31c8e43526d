"""Cross-validation on patches and segments, whose instances overlap."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial import KDTree
from sklearn import model_selection
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state

from modalsym.data.dataset import Dataset
from modalsym.errors import DataError

#: Training rows and test rows.
Fold = tuple[np.ndarray, np.ndarray]


class DisjointSplit(BaseCrossValidator):
    """Folds of `patches` or `segments` whose training and test sets share no point.

    The scene or recording is cut into blocks, which are dealt to the folds so that each gets a like
    share of every class. Each instance is tested once. An instance that overlaps a test instance is
    left out of that fold's training set.

    Parameters
    ----------
    block
        The side of a block in points, or one for each axis. Larger blocks leave out less, and keep
        near neighbours apart; smaller ones spread the classes better. By default there are about
        four blocks to a fold along a recording, and twenty in a scene; or fewer, if those would leave a
        fold nothing to train on.

    >>> import modalsym as ms
    >>> X = ms.segments(np.zeros(12), length=4, stride=2)
    >>> train, test = next(DisjointSplit(2, block=6).split(X))
    >>> X.positions[train, 0], X.positions[test, 0]
    (array([8]), array([0, 2, 4]))
    """

    def __init__(self, n_splits: int = 5, *, block: Any = None, random_state: Any = 0) -> None:
        self.n_splits, self.block, self.random_state = n_splits, block, random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Fold]:
        """The training rows and the test rows of each fold. `groups` is not used."""
        if not isinstance(X, Dataset) or X.positions is None or X.ragged:
            raise DataError(
                "DisjointSplit needs instances of one shape that know their positions: pass the Dataset "
                "that `patches` or `segments` gave, and not an array made from it."
            )
        if not isinstance(self.n_splits, int | np.integer) or self.n_splits < 2:
            raise DataError(f"n_splits is a whole number from 2 up, not {self.n_splits!r}.")
        if y is not None and len(y) != len(X):
            raise DataError(f"Got {len(y)} labels for {len(X)} instances.")
        positions, shape = X.positions - X.positions.min(axis=0), X.shapes[0]
        side, blocks = self._blocks(positions, self._first_side(positions))
        folds = self._folds(positions / shape, _overlapping(shape), self._deal(blocks, y))
        # In a small scene the default blocks may be so narrow that a test set touches every instance.
        while self.block is None and not all(len(train) for train, _ in folds):
            wider, blocks = self._blocks(positions, 2 * side)
            if wider == side:
                break
            side, folds = wider, self._folds(positions / shape, _overlapping(shape), self._deal(blocks, y))
        for fold, (train, test) in enumerate(folds):
            if not len(train):
                raise DataError(
                    f"Every instance overlaps the test set of fold {fold}. Cut smaller instances, or use "
                    f"{'more folds' if self.block is None else 'a larger `block`'}."
                )
            yield train, test

    def _folds(self, starts: np.ndarray, overlapping: float, dealt: np.ndarray) -> list[Fold]:
        """Each fold's test rows, and the rows that start farther than `overlapping` from all of them."""
        folds = []
        for fold in range(self.n_splits):
            test = np.flatnonzero(dealt == fold)
            apart, _ = KDTree(starts[test]).query(starts, p=np.inf, distance_upper_bound=1)
            folds.append((np.flatnonzero(apart > overlapping), test))
        return folds

    def _first_side(self, positions: np.ndarray) -> Any:
        spans, d = positions.max(axis=0) + 1, positions.shape[1]
        if self.block is None:
            wanted = self.n_splits * (4 if d == 1 else 20)
            return np.maximum(1, (math.prod(spans.tolist()) / wanted) ** (1 / d))
        side = np.asarray(self.block)
        if side.shape not in ((), (d,)) or not (side >= 1).all():
            raise DataError(f"`block` is a number of points, or one for each of {d} axes: {self.block!r}")
        return side

    def _blocks(self, positions: np.ndarray, side: Any) -> tuple[Any, np.ndarray]:
        """The side, which is halved if the default gives too few blocks, and the block of each instance."""
        while True:
            blocks = np.unique(positions // side, axis=0, return_inverse=True)[1].ravel()
            if blocks.max() + 1 >= self.n_splits:
                return side, blocks
            if self.block is not None or side == 1:
                raise DataError(
                    f"The instances lie in {blocks.max() + 1} blocks, too few for {self.n_splits} folds."
                )
            side = np.maximum(1, side / 2)  # the instances lie in a few clusters, far apart

    def _deal(self, blocks: np.ndarray, y: Any) -> np.ndarray:
        """The fold of each instance. Each block in turn goes where its classes are scarcest."""
        classes = np.zeros(len(blocks), int)
        if y is not None:
            distinct, codes = np.unique(np.asarray(y).astype(str), return_inverse=True)
            classes = codes.ravel() if len(distinct) <= min(256, len(blocks) / self.n_splits) else classes
        shares = np.zeros((blocks.max() + 1, classes.max() + 1))
        np.add.at(shares, (blocks, classes), 1 / np.bincount(classes)[classes])
        order = check_random_state(self.random_state).permutation(len(shares))
        # The weightiest first, told apart so roughly that the seed still matters.
        order = order[np.argsort(-np.floor(np.log2(shares[order].max(axis=1))), kind="stable")]
        held, folds = np.zeros((self.n_splits, shares.shape[1])), np.empty(len(shares), int)
        for block in order:
            folds[block] = np.lexsort((held.sum(axis=1), held @ shares[block]))[0]
            held[folds[block]] += shares[block]
        return folds[blocks]


def seeded_folds(
    data: Dataset, y: np.ndarray, groups: Any, count: int, classes: bool, seed: int = 0
) -> list[Fold]:
    """Training and test rows that share no group or, without groups, no point of a scene or a recording."""
    stratified = classes and np.unique(y, return_counts=True)[1].max() >= count
    if groups is None and data.positions is not None:
        splitter = DisjointSplit(count, random_state=seed)
    else:
        name = f"{'Stratified' * bool(stratified)}{'Group' * (groups is not None)}KFold"
        splitter = getattr(model_selection, name)(count, shuffle=True, random_state=seed)
    return [(train, test) for train, test in splitter.split(data, y, groups) if len(test)]


def disjoint_rows(positions: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """Many instances of one shape, no two of which share a point."""
    cells, offsets = np.divmod(positions - positions.min(axis=0), shape)
    order = np.argsort(offsets.sum(axis=1), kind="stable")
    rows = np.sort(order[np.unique(cells[order], axis=0, return_index=True)[1]])
    kept = np.ones(len(rows), bool)
    for one, other in sorted(KDTree(positions[rows] / shape).query_pairs(_overlapping(shape), p=np.inf)):
        kept[other] &= ~kept[one]
    return rows[kept]


def _overlapping(shape: np.ndarray) -> float:
    """Instances overlap if, in units of their shape, they start at most this far apart on every axis."""
    return 1 - 0.5 / shape.max()
