"""`Labeller`: the worlds at which a formula holds, for a batch of instances at once."""

import functools
from collections import Counter
from collections.abc import Iterable

import numpy as np

from modalsym.checking import lone
from modalsym.checking.batches import read_lanes
from modalsym.checking.operators import cover, diamond
from modalsym.checking.scopes import scope_truth
from modalsym.data.dataset import Dataset
from modalsym.features.lanes import Lanes
from modalsym.features.registry import feature_blocks
from modalsym.logic import formulas as f
from modalsym.logic.frames import Frame
from modalsym.logic.relations import UNIVERSAL, Relation

#: From this many instances on a batch is packed 64 to a word. A smaller one takes a byte for each.
PACKED_FROM = 8
#: The most that is kept for subformulas and features that are needed again.
_MEMO_BYTES = 1 << 28


class Labeller:
    """Labels worlds bottom-up. A labelling is `(worlds, width)`, or `(1, width)` if all worlds agree.

    Instances of unequal shape share the frame of the largest, or of `shape`. The worlds that an instance
    lacks hold anything, and are masked before a modality looks at them.
    """

    def __init__(
        self,
        data: Dataset,
        rows: slice | np.ndarray,
        step: tuple[int, ...],
        shape: tuple[int, ...] | None = None,
    ) -> None:
        self.data, self.rows, self.shapes = data, rows, data.shapes[rows]
        self.count = len(self.shapes)
        self.frame = Frame.of(shape or (self.shapes.max(axis=0) if data.ragged else self.shapes[0]), step)
        self.ragged = data.ragged and bool((self.shapes != self.frame.shape).any())
        self.packed = self.count >= PACKED_FROM
        self._uses: Counter[f.Formula | f.Feature] = Counter()
        self._memo: dict[f.Formula | f.Feature, np.ndarray] = {}
        self._memo_bytes = 0
        self._lanes = functools.lru_cache(maxsize=8)(functools.partial(read_lanes, data, rows, self.frame))

    def expect(self, formulas: Iterable[f.Formula]) -> None:
        """Count the uses of each subformula and feature, so that a repeated one is worked out once."""
        pending = list(formulas)
        while pending:
            formula = pending.pop()
            self._uses[formula] += 1
            if self._uses[formula] == 1:
                pending += formula.children
                if isinstance(formula, f.Comparison):
                    self._uses[formula.feature] += 1

    def pack(self, truth: np.ndarray) -> np.ndarray:
        """From `(..., instances)` booleans to a labelling."""
        if not self.packed:
            return np.negative(
                np.broadcast_to(truth, (*truth.shape[:-1], self.count)).view(np.uint8), order="C"
            )
        if truth.shape[-1] == 1:
            return np.negative(truth.astype(np.uint64)).repeat(-(-self.count // 64), axis=-1)
        padded = np.zeros((*truth.shape[:-1], -(-self.count // 64) * 64), bool)
        padded[..., : self.count] = truth
        return np.packbits(padded, bitorder="little").view(np.uint64).reshape(*truth.shape[:-1], -1)

    def unpack(self, labels: np.ndarray) -> np.ndarray:
        """From a labelling to `(worlds, instances)` booleans."""
        if not self.packed:
            return labels != 0
        octets = np.ascontiguousarray(labels).view(np.uint8)
        return np.unpackbits(octets, axis=1, count=self.count, bitorder="little").view(bool)

    def truth(self, formula: f.Formula) -> np.ndarray:
        """`(worlds, instances)`: where a formula holds, among the worlds that each instance has."""
        return np.broadcast_to(
            self.unpack(self._existing(self.label(formula))), (self.frame.size, self.count)
        )

    def truth_at(self, formula: f.Formula, worlds: np.ndarray) -> np.ndarray:
        """Whether a formula holds at a world of each instance, or at one world of all."""
        labels = self.label(formula)
        if len(labels) == 1 or len(worlds) == 1:
            return self.unpack(labels[worlds[:1] % len(labels)])[0]
        return self.unpack(labels[worlds]).diagonal()

    def label(self, formula: f.Formula) -> np.ndarray:
        labels = self._recall(formula)
        return self._keep(formula, self._label(formula)) if labels is None else labels

    def _recall(self, key: f.Formula | f.Feature) -> np.ndarray | None:
        self._uses[key] -= 1
        if self._uses[key] > 0 or key not in self._memo:
            return self._memo.get(key)
        self._memo_bytes -= self._memo[key].nbytes
        return self._memo.pop(key)

    def _keep(self, key: f.Formula | f.Feature, array: np.ndarray) -> np.ndarray:
        if self._uses[key] > 0 and self._memo_bytes + array.nbytes <= _MEMO_BYTES:
            self._memo[key] = array
            self._memo_bytes += array.nbytes
        return array

    def _label(self, formula: f.Formula) -> np.ndarray:
        match formula:
            case f.Comparison():
                return self._compare(formula)
            case f.Not():
                return ~self.label(formula.operand)
            case f.Junction():
                join = np.bitwise_and if isinstance(formula, f.And) else np.bitwise_or
                return functools.reduce(join, map(self.label, formula.operands))
            case f.Implies():
                return ~self.label(formula.left) | self.label(formula.right)
            case f.Iff():
                return ~self.label(formula.left) ^ self.label(formula.right)
            case f.Diamond():
                return self._diamond(formula.relation, self.label(formula.operand))
            case f.Box():
                return ~self._diamond(formula.relation, ~self.label(formula.operand))
            case f.Constant():
                return self.pack(np.full((1, 1), formula.value))
            case f.Letter():
                return self._letter(formula.name)
        return self._scope(formula)

    def _scope(self, atom: f.Formula) -> np.ndarray:
        if not self.ragged:
            return self.pack(scope_truth(atom, self.frame, self.shapes[:1]))
        shapes, kinds = np.unique(self.shapes, axis=0, return_inverse=True)
        return self.pack(scope_truth(atom, self.frame, shapes).take(kinds.ravel(), axis=1))

    @functools.cached_property
    def _own_worlds(self) -> np.ndarray:
        return self._scope(f.TRUE)

    def _existing(self, labels: np.ndarray) -> np.ndarray:
        return labels & self._own_worlds if self.ragged else labels

    def _diamond(self, relation: Relation, labels: np.ndarray) -> np.ndarray:
        labels = self._existing(labels)
        if relation == UNIVERSAL:
            return np.bitwise_or.reduce(labels, axis=0, keepdims=True)
        if len(labels) < self.frame.size:
            labels = labels.repeat(self.frame.size, axis=0)
        alone = self.count == 1 and self.data.d > 1 and self.frame.size >= lone.LONE_FROM
        return (lone.lone_diamond if alone else diamond)(labels, self.frame, relation.products(self.data.d))

    def _letter(self, name: str) -> np.ndarray:
        truth = np.zeros((self.frame.size, self.count), bool)
        for lane, row in enumerate(np.arange(len(self.data))[self.rows]):
            worlds = self.frame.index(self.data.letters[name][row], self.shapes[lane])
            truth[worlds[worlds >= 0], lane] = True
        return self.pack(truth)

    def _somewhere(self, points: np.ndarray) -> np.ndarray:
        """The worlds that hold one of these `(instances, *axes)` points."""
        return cover(self.pack(np.moveaxis(points, 0, -1))[None], self.frame)[0]

    def _compare(self, atom: f.Comparison) -> np.ndarray:
        feature, compare = atom.feature, f.COMPARATORS[atom.comparator]
        lanes = self._lanes((self.data.index_of(feature.variable),))
        if feature.function is None:
            return self.pack(compare(lanes.points[None], atom.threshold))
        if feature.function in ("min", "max"):
            return self._compare_extreme(lanes, ">" if feature.function == "max" else "<", atom)
        values = self._recall(feature)
        if values is None and self._uses[feature] > 0 and self.frame.size * self.count <= _MEMO_BYTES // 64:
            values = self._keep(feature, np.concatenate(list(feature_blocks(feature, lanes))))
        blocks = feature_blocks(feature, lanes) if values is None else [values]
        return np.concatenate([self.pack(compare(block, atom.threshold)) for block in blocks])

    def _compare_extreme(self, lanes: Lanes, outward: str, atom: f.Comparison) -> np.ndarray:
        """An atom on `min` or `max` only asks whether some point of the world passes a test."""

        def some_point(comparator: str) -> np.ndarray:
            return self._somewhere(f.COMPARATORS[comparator](lanes.points, atom.threshold))

        if atom.comparator[0] == outward:
            return some_point(atom.comparator)
        labels = some_point(outward if "=" in atom.comparator else outward + "=")
        np.invert(labels, out=labels)
        if atom.comparator == "=" or lanes.has_missing:
            labels &= some_point(atom.comparator)
        return labels
