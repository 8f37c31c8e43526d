"""`Conditions`: the questions that a forest asks most, each as one small key for every instance."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from modalsym.checking.checker import check_many
from modalsym.data.dataset import Dataset
from modalsym.features.thresholds import threshold_in_gap
from modalsym.logic import formulas as f
from modalsym.logic.relations import UNIVERSAL
from modalsym.trees.alphabet import GLOBAL, OPEN, Alphabet
from modalsym.trees.rules import Link, decision, extended, nested, readable
from modalsym.trees.structure import RELATION, Tree
from modalsym.trees.training import Training

MOST_ATOMS, MOST_CHAINS = 1000, 30
#: Nodes that hold less of the training weight add many questions and little to choose among.
_LIGHTEST_NODE = 0.01


class Cut(NamedTuple):
    """A test: whether the key of a condition is above `level`, or if not `above`, at most `level`."""

    condition: int
    level: int
    above: bool


class _Atom(NamedTuple):
    """A question about one feature, whose threshold is free."""

    #: None is the whole instance.
    scope: int | None
    column: int
    above: bool


def count_atoms(formula: f.Formula) -> int:
    return sum(not part.children and not isinstance(part, f.Constant) for part in formula.walk())


class Conditions:
    """A plain question keeps its threshold free: its key is the extreme code in its scope. A chain of
    decisions, or a pair decision, keeps the forest's thresholds: its key is 2 where it holds and else 1."""

    def __init__(self, alphabet: Alphabet, trees: Sequence[Tree], data: Dataset, n_jobs: int | None) -> None:
        self.atoms, self.chains = _questions(alphabet, trees)
        used = sorted({atom.column for atom in self.atoms}) or [0]
        self.atoms = [atom._replace(column=used.index(atom.column)) for atom in self.atoms]
        self.alphabet = replace(alphabet, columns=tuple(alphabet.columns[column] for column in used))
        training = Training(self.alphabet, data, np.uint8, n_jobs)
        coding, self.exact = training.coding, training.exact
        self.levels = [own[:-1] for own in np.split(coding.levels, coding.starts[1:-1])]
        #: `(conditions, instances)`.
        self.keys = np.empty((len(self.atoms) + len(self.chains), len(data)), np.uint8)
        #: For each plain question, whether every instance has a value.
        self.complete = []
        for keys, atom in zip(self.keys, self.atoms, strict=False):
            codes = _codes(training, atom)
            keys[:] = np.where(codes, codes, 1 if atom.above else len(self.levels[atom.column]) + 1)
            self.complete.append(bool(codes.all()))
        self.keys[len(self.atoms) :] = 1 + check_many([*map(alphabet.framed, self.chains)], data)
        scopes = {atom.scope for atom in self.atoms}
        scope_sizes = {scope: count_atoms(self._scope(scope)) for scope in scopes}
        #: The number of atoms that each prints.
        self.sizes = np.array(
            [*(1 + scope_sizes[atom.scope] for atom in self.atoms), *map(count_atoms, self.chains)], float
        )

    def holds(self, test: Cut) -> np.ndarray:
        return (self.keys[test.condition] > test.level) == test.above

    def blur(self, rows: slice, slots: np.ndarray, share: float, rng: np.random.Generator) -> None:
        """Add noise to the free keys of some rows: this share of each key's spread within the classes.

        A test then gains by a wide margin, and not only by which side the instances fall on.
        """
        sizes = np.maximum(np.bincount(slots), 1)
        for keys in self.keys[: len(self.atoms)]:
            spread = (keys - (np.bincount(slots, keys) / sizes)[slots]).std()
            moved = keys[rows] + share * spread * rng.standard_normal(len(keys[rows]))
            keys[rows] = np.rint(moved).clip(keys.min(), keys.max())

    def _scope(self, scope: int | None) -> f.Formula:
        return f.TRUE if scope is None else self.alphabet.scope(scope)

    def formula(self, test: Cut, rows: np.ndarray) -> f.Formula:
        """The test as a formula, with its threshold in the middle of the gap that these rows leave."""
        if test.condition >= len(self.atoms):
            chain = self.chains[test.condition - len(self.atoms)]
            return chain if test.above else readable(f.Not(chain))
        scope, column, above = self.atoms[test.condition]
        if (scope is None or scope < 0) and self.complete[test.condition]:
            above = test.above  # one world, which always had a value: either side can be asked for
        keys = self.keys[test.condition, rows]
        low, high = keys[keys <= test.level], keys[keys > test.level]
        threshold = _threshold(
            self.levels[column],
            self.exact[column],
            int(low.max()) if len(low) else test.level,
            int(high.min()) if len(high) else test.level + 1,
        )
        feature = self.alphabet.columns[column]
        assert isinstance(feature, f.Feature)
        asked: f.Formula = f.Comparison(feature, ">" if above else "<=", threshold)
        if scope is not None:
            asked = f.Diamond(UNIVERSAL, self._scope(scope) & asked if scope else asked)
        return asked if above == test.above else f.Not(asked)


def _threshold(levels: np.ndarray, exact: bool, below: int, above: int) -> float:
    """A short decimal between the values of two codes. Only the checker tests it, so it need be no level."""
    return threshold_in_gap(levels[below - 1], levels[min(above - (1 if exact else 2), len(levels) - 1)])


def _codes(training: Training, atom: _Atom) -> np.ndarray:
    table = training.table
    if atom.scope is not None and atom.scope >= 0:
        return training.extremes[atom.column, atom.scope, int(atom.above)]
    by_shape = table.layout.starts if atom.scope is None else table.layout.spots[:, ~atom.scope]
    worlds = by_shape[table.shape_of]
    return table.column(atom.column)[np.arange(len(worlds)), worlds] * (worlds >= 0)


def _questions(alphabet: Alphabet, trees: Sequence[Tree]) -> tuple[list[_Atom], list[f.Formula]]:
    """What the nodes ask of a whole instance, by the gain that is owed to it."""
    atoms: dict[_Atom, float] = defaultdict(float)
    start = () if alphabet.start is None else (Link(UNIVERSAL, (alphabet.scope(~alphabet.start),)),)
    # `at(0:)` says nothing that the bare atom does not.
    entire = ((alphabet.spots == (0, OPEN)).all(axis=(1, 2)) & (not start)).tolist()
    # A chain is kept as its tree and nodes, since few of them become formulas.
    chains: list[tuple[float, int, tuple[int, ...]]] = []
    for index, tree in enumerate(trees):
        decisions, gain = tree.decisions.tolist(), tree.gain.tolist()
        light = (tree.weight < _LIGHTEST_NODE * tree.weight[0]).tolist()
        pending: list[tuple[int, tuple[int, ...]]] = [(0, ())]
        while pending:
            node, chain = pending.pop()
            yes, no, relation, scope, column, above = decisions[node]
            if yes < 0 or light[node]:
                continue
            fresh = relation == GLOBAL and alphabet.d > 0
            whole = not (fresh or chain or start)
            longer = (node,) if fresh else () if whole else (*chain, node)
            if (fresh or whole) and isinstance(alphabet.columns[column], f.Feature):
                whole = whole or (scope < 0 and entire[~scope])
                atoms[_Atom(None if whole else scope, column, bool(above))] += gain[node]
            else:
                chains.append((gain[node], index, longer or (node,)))
            pending += [(no, chain), (yes, longer)]
    formulas: dict[f.Formula, None] = {}
    for _, index, nodes in sorted(chains, reverse=True):
        formulas[_chain(alphabet, trees[index], nodes, start)] = None
        if len(formulas) == MOST_CHAINS:
            break
    return sorted(atoms, key=atoms.__getitem__, reverse=True)[:MOST_ATOMS], list(formulas)


def _chain(alphabet: Alphabet, tree: Tree, nodes: tuple[int, ...], start: tuple[Link, ...]) -> f.Formula:
    """The formula that holds where all of these nodes say yes."""
    links = () if tree.decisions[nodes[0], RELATION] == GLOBAL else start
    for node in nodes:
        link = decision(alphabet, tree, node)
        links = extended(links, link) if links else (link,)
    return nested(links)
