"""Why a formula is true or false on one instance: the worlds that show it, with their feature values."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from modalsym.checking.batches import read_lanes
from modalsym.checking.checker import instance_labeller
from modalsym.checking.operators import diamond
from modalsym.checking.room import MAX_BYTES
from modalsym.data.dataset import Dataset, world_bounds
from modalsym.features.registry import whole_values
from modalsym.logic import formulas as f
from modalsym.logic.relations import UNIVERSAL, Relation

#: A `(start, stop)` for each axis.
World = tuple[tuple[int, int], ...]
Role = Literal["instance", "witness", "counterexample", "nearest"]


@dataclass(frozen=True)
class Reading:
    """An atom at a world. `value` is that of its feature, NaN for no value, and None if it has no feature."""

    atom: f.Formula
    value: float | None
    holds: bool


@dataclass(frozen=True)
class Evidence:
    """The world that settles a modality, and what is seen there.

    The role is "witness" for a `<R>` that holds, and "counterexample" for a `[R]` that fails. A `[R]` that
    holds and a `<R>` that fails speak of all the worlds, so the one that came "nearest" to overturning them
    is given, or None if the relation reaches none. The root has the role "instance".
    """

    #: The modality, or at the root the whole formula.
    formula: f.Formula
    holds: bool
    role: Role
    world: World | None
    #: The atoms that are read at this world.
    readings: tuple[Reading, ...] = ()
    #: The modalities that lead on from it.
    steps: tuple["Evidence", ...] = ()

    def walk(self) -> Iterator["Evidence"]:
        """This evidence and all that follows from it, each before its steps."""
        yield self
        for step in self.steps:
            yield from step.walk()


def find_evidence(formula: f.Formula, data: Dataset, instance: int, world: object = None) -> Evidence:
    """The evidence for a formula's truth value at the whole instance, or at the `world` given.

    >>> import modalsym as ms
    >>> (step,) = find_evidence(ms.parse("<U>min(x0) > 4"), ms.Dataset([[[1, 5, 6, 0]]]), 0).steps
    >>> step.role, step.world, step.readings[0].value
    ('witness', ((1, 3),), 5.0)
    """
    framed = formula
    if world is None and not any(isinstance(part, f.Modal | f.At) for part in formula.walk()):
        # Only the whole instance is looked at, however large it is.
        framed = formula.with_step(data.shapes[instance])
    finder = _Finder(framed, data, instance)
    bounds = world_bounds([slice(None)] * data.d if world is None else world, finder.frame.shape)
    start = int(finder.truth(f.At(tuple(bounds))).argmax()) if data.d else 0
    holds = bool(finder.truth(formula.body)[start])
    return finder.evidence(formula, holds, "instance", formula.body, start)


class _Finder:
    """The checker decides what is true. Margins only choose among the worlds that it allows."""

    def __init__(self, formula: f.Formula, data: Dataset, instance: int) -> None:
        self.labeller = instance_labeller(formula, data, instance)
        self.data, self.instance, self.frame = data, instance, self.labeller.frame
        # A margin takes eight bytes where a truth value takes one.
        self.frame.require(MAX_BYTES // (8 * (formula.nesting + 16)), "explaining this formula")
        remember = functools.lru_cache(maxsize=max(2, (1 << 25) // self.frame.size))
        self.truth, self.margin = remember(self._truth), remember(self._margin)
        self.values = remember(self._values)

    def _truth(self, formula: f.Formula) -> np.ndarray:
        return self.labeller.truth(formula)[:, 0]

    def _values(self, feature: f.Feature) -> np.ndarray:
        variables = [self.data.index_of(feature.variable)]
        lanes = read_lanes(self.data, np.array([self.instance]), self.frame, variables)
        return lanes.points if feature.function is None else whole_values(feature, lanes)[:, 0]

    def _margin(self, formula: f.Formula) -> np.ndarray:
        """At each world, how far the features would have to move to change the truth value, as a share
        of their range. It is positive where the formula holds, and infinite where no move would do."""
        match formula:
            case f.Comparison():
                return self._atom_margin(formula)
            case f.Not():
                return -self.margin(formula.operand)
            case f.Junction():
                join = np.minimum if isinstance(formula, f.And) else np.maximum
                return functools.reduce(join, map(self.margin, formula.operands))
            case f.Implies():
                return np.maximum(-self.margin(formula.left), self.margin(formula.right))
            case f.Iff():
                least = np.minimum(np.abs(self.margin(formula.left)), np.abs(self.margin(formula.right)))
                return np.where(self.truth(formula), least, -least)
            case f.Diamond():
                return self._highest(formula.relation, self.margin(formula.operand))
            case f.Box():
                return -self._highest(formula.relation, -self.margin(formula.operand))
        return np.where(self.truth(formula), np.inf, -np.inf)

    def _atom_margin(self, atom: f.Comparison) -> np.ndarray:
        values = self.values(atom.feature)
        with np.errstate(all="ignore"):
            spread = np.fmax.reduce(values) - np.fmin.reduce(values)
            distance = np.abs(values - atom.threshold) / (spread if 0 < spread < np.inf else 1)
        distance = np.where(np.isnan(distance), np.inf, np.maximum(distance, np.finfo(float).tiny))
        return np.where(f.COMPARATORS[atom.comparator](values, atom.threshold), distance, -distance)

    def _highest(self, relation: Relation, margins: np.ndarray) -> np.ndarray:
        """The highest margin among each world's successors. The operators take a maximum of ranks."""
        if relation == UNIVERSAL:
            return np.full(len(margins), margins.max())
        levels, ranks = np.unique(np.append(margins, -np.inf), return_inverse=True)
        labels = ranks[:-1, None].astype(np.uint32)
        return levels[diamond(labels, self.frame, relation.products(self.data.d))[:, 0]]

    def _successors(self, relation: Relation, world: int) -> np.ndarray:
        if relation == UNIVERSAL:
            return np.arange(self.frame.size)
        here = np.zeros((self.frame.size, 1), np.uint8)
        here[world] = 1
        return np.flatnonzero(diamond(here, self.frame, relation.converse_products(self.data.d)))

    def _step(self, modal: f.Modal, world: int) -> Evidence:
        holds, existential = bool(self.truth(modal)[world]), isinstance(modal, f.Diamond)
        role: Role = "nearest" if holds != existential else "witness" if holds else "counterexample"
        reached = self._successors(modal.relation, world)
        if not len(reached):
            return Evidence(modal, holds, role, None)
        sought = modal.operand if existential else denied(modal.operand)
        return self.evidence(modal, holds, role, modal.operand, self._choose(sought, reached))

    def _choose(self, sought: f.Formula, worlds: np.ndarray) -> int:
        """The world that shows best that a formula holds, or else that comes nearest to it."""
        found = worlds[self.truth(sought)[worlds]]
        if not len(found):
            # `[U](p -> q)` breaks only where p holds, so a world with p and nearly no q is the telling one.
            for premise in f.conjuncts(sought)[:-1]:
                met = worlds[self.truth(premise)[worlds]]
                worlds = met if len(met) else worlds
        reach, missed = _reach(sought), not len(found)
        pinpoint = missed or reach == {"some point"}
        if pinpoint:
            found = worlds if missed else found
            margins = self.margin(sought)[found]
            found = found[margins == margins.max()]
        elif reach != {"every point"}:
            # Any witness will do, so one that is nearly as clear as the clearest may be taken for its size.
            margins = self.margin(sought)[found]
            found = found[margins >= margins.max() / 2]
        bounds = self.frame.bounds(found)
        sizes = np.prod(bounds[..., 1] - bounds[..., 0], axis=1)
        # A larger world shows the whole episode, but would hide the single point that decides.
        return int(found[sizes.argmin() if pinpoint else sizes.argmax()])

    def evidence(self, formula: f.Formula, holds: bool, role: Role, local: f.Formula, world: int) -> Evidence:
        parts = dict.fromkeys(self._reasons(local, world))
        readings = tuple(
            Reading(
                part,
                float(self.values(part.feature)[world]) if isinstance(part, f.Comparison) else None,
                bool(self.truth(part)[world]),
            )
            for part in parts
            if not isinstance(part, f.Modal | f.Constant)
        )
        steps = tuple(self._step(part, world) for part in parts if isinstance(part, f.Modal))
        bounds = tuple((start, stop) for start, stop in self.frame.bounds(np.array([world]))[0].tolist())
        return Evidence(formula, holds, role, bounds, readings, steps)

    def _reasons(self, formula: f.Formula, world: int) -> Iterator[f.Formula]:
        """The atoms and modalities at a world that bear on a formula's truth there."""
        if isinstance(formula, f.Modal) or not formula.children:
            yield formula
            return
        for part in formula.children:
            yield from self._reasons(part, world)
            # Past a false premise, the conclusion is beside the point.
            if isinstance(formula, f.Implies) and not self.truth(part)[world]:
                return


def denied(formula: f.Formula) -> f.Formula:
    """The negation, with `p -> q` as `p & !q`: what a counterexample to it satisfies."""
    if isinstance(formula, f.Implies):
        return formula.left & denied(formula.right)
    return formula.operand if isinstance(formula, f.Not) else f.Not(formula)


def _reach(formula: f.Formula) -> set[str]:
    """What a formula's own comparisons are about: `max(x) > 1` some point, and `min(x) > 1` every point."""
    kinds = set()
    for part in f.conjuncts(formula):
        atom = part.operand if isinstance(part, f.Not) else part
        if isinstance(atom, f.Comparison):
            outward = {"max": ">", "min": "<"}.get(atom.feature.function or "")
            some = (atom.comparator[0] == outward) == (atom is part)
            kinds.add("a statistic" if outward is None else "some point" if some else "every point")
    return kinds
