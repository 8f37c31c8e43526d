"""`Tree`: a fitted tree, as flat arrays with a row for each node. Children come after their parent."""

from typing import NamedTuple

import numpy as np

#: The fields of a row of `Tree.decisions`. A leaf has -1 for its children, and 0 for the rest.
YES, NO, RELATION, SCOPE, COLUMN, ABOVE = range(6)
LEAF = (-1, -1, 0, 0, 0, 0)


class Tree(NamedTuple):
    #: int32 `(nodes, 6)`. Relation, scope and column are indices into an `Alphabet`.
    decisions: np.ndarray
    #: A decision asks for `column > threshold` if ABOVE is set, and else for `column <= threshold`.
    threshold: np.ndarray
    #: The number of training instances at each node.
    support: np.ndarray
    #: The weight of those that the tree was grown on.
    weight: np.ndarray
    #: Entropy in bits, the Gini index or the variance.
    impurity: np.ndarray
    #: `(nodes, classes)` shares of the weight, or `(nodes, 1)` means.
    value: np.ndarray
    #: The prediction's share of the weight, or its mean squared error, on the whole training set.
    fit: np.ndarray

    @property
    def is_leaf(self) -> np.ndarray:
        return self.decisions[:, YES] < 0

    @property
    def gain(self) -> np.ndarray:
        """The fall in weighted impurity at each node; 0 at a leaf."""
        mass = self.weight * self.impurity
        fall = mass - mass[self.decisions[:, YES]] - mass[self.decisions[:, NO]]
        return np.where(self.is_leaf, 0, np.maximum(fall, 0))

    @property
    def depth(self) -> np.ndarray:
        depth = [0] * len(self.decisions)
        for node, (yes, no) in enumerate(self.decisions[:, :2].tolist()):
            if yes >= 0:
                depth[yes] = depth[no] = depth[node] + 1
        return np.array(depth)

    @property
    def leaves(self) -> np.ndarray:
        """The leaves in the order of their rules: depth first, yes before no."""
        children, pending, leaves = self.decisions[:, :2].tolist(), [0], []
        while pending:
            node = pending.pop()
            if children[node][YES] < 0:
                leaves.append(node)
            else:
                pending += reversed(children[node])
        return np.array(leaves)

    def pruned(self, splits: np.ndarray) -> "Tree":
        """The tree in which only the nodes marked in `splits` keep their children."""
        kept = [True] + [False] * (len(splits) - 1)
        splits = splits & ~self.is_leaf
        for node, yes, no in np.column_stack([np.arange(len(kept)), self.decisions[:, :2]])[splits].tolist():
            kept[yes] = kept[no] = kept[node]
        tree = Tree(*(field[kept] for field in self))
        tree.decisions[:, :2] = (np.cumsum(kept) - 1)[tree.decisions[:, :2]]
        tree.decisions[~splits[kept]], tree.threshold[~splits[kept]] = LEAF, 0
        return tree
