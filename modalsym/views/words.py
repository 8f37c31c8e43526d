"""Formulas in plain English."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from modalsym.checking.witnesses import denied
from modalsym.data.dataset import Axis, as_dataset
from modalsym.logic import formulas as f
from modalsym.logic.parsing import parse
from modalsym.logic.printing import number, slice_text
from modalsym.logic.relations import UNIVERSAL, Relation
from modalsym.views import phrases

_ENCLOSING = Relation("PPi")


def describe(formula: Any, X: Any = None) -> str:
    """A formula, its text or a `Rule`'s formula, in plain English.

    `X` is the data or a fitted model. It tells intervals from rectangles, and gives positions their units.

    >>> import modalsym as ms
    >>> describe("[U](min(red) > 125 -> <EC>max(green) < 64)", ms.datasets.patches(2)[0])
    'every rectangle where red stays above 125 touches a rectangle where green stays below 64'
    >>> X = ms.Dataset([[[0] * 40]], ["pulse"], axes=[ms.Axis(spacing=0.5, unit="s")])
    >>> describe("<U>(at(10:21) & mean(pulse) > 90)", X)
    'over points 10 to 20 (5 to 10 s), the mean of pulse is above 90'
    """
    formula = parse(getattr(formula, "formula", formula))
    if X is not None:
        return Words((X.schema_ if hasattr(X, "schema_") else as_dataset(X)).axes).sentence(formula)
    counts = (
        len(part.relation.masks if isinstance(part, f.Modal) else getattr(part, "runs", ()))
        for part in formula.walk()
    )
    return Words((None,) * max(counts)).sentence(formula)


def maximal_part(parts: Sequence[f.Formula]) -> f.Formula | None:
    """The conjunct `!<PPi>p` that makes a whole episode or region of p, where p is all that is said of it."""
    for part in parts:
        match part:
            case f.Not(f.Diamond(relation, inner)) if relation == _ENCLOSING:
                if set(f.conjuncts(inner)) == {own for own in parts if not _moves(own)}:
                    return part
    return None


def _claim(formula: f.Formula) -> tuple[bool, Relation, f.Formula] | None:
    """A modality, under any negations, as whether some successor, or none, satisfies a formula."""
    some = True
    while isinstance(formula, f.Not):
        some, formula = not some, formula.operand
    if isinstance(formula, f.Diamond):
        return some, formula.relation, formula.operand
    return (not some, formula.relation, denied(formula.operand)) if isinstance(formula, f.Box) else None


def _moves(formula: f.Formula) -> bool:
    claim = _claim(formula)
    return claim is not None and claim[1] != UNIVERSAL


def _listed(texts: Sequence[str], parts: Sequence[f.Formula], joint: str) -> str:
    """All but the last are bracketed if they have clauses of their own, which the next could seem to join."""
    last = len(texts) - 1
    compound = [
        isinstance(part, f.Junction | f.Arrow) or (place < last and part.modal_depth > 0)
        for place, part in enumerate(parts)
    ]
    return _joined(texts, compound, joint)


def _joined(texts: Sequence[str], bracketed: Sequence[bool], joint: str) -> str:
    return joint.join(
        f"({text})" if brackets else text for text, brackets in zip(texts, bracketed, strict=True)
    )


@dataclass(frozen=True)
class Words:
    """The wording for data with these axes. With none, a world is just a region."""

    axes: Sequence[Axis | None]

    @property
    def noun(self) -> str:
        return {0: "region", 1: "interval", 2: "rectangle"}.get(len(self.axes), "box")

    def sentence(self, formula: f.Formula) -> str:
        parts = f.conjuncts(formula.body)
        joint = "; and " if formula.modal_depth else " and "
        texts = [self.clause(part, "the whole instance") for part in parts]
        mixed = [len(parts) > 1 and isinstance(part, f.Or | f.Arrow) for part in parts]
        return _joined(texts, mixed, joint)

    def clause(self, formula: f.Formula, subject: str = "it") -> str:
        """A statement about the world that `subject` names."""
        if claim := _claim(formula):
            some, relation, body = claim
            return self._global(some, body) if relation == UNIVERSAL else f"{subject} {self._verb(formula)}"
        match formula:
            case f.Not(f.Not(inner)):
                return self.clause(inner, subject)
            case f.Not(inner) if inner.children:
                return f"it is false that ({self.clause(inner, subject)})"
            case f.Not(inner):
                return self._atom(inner, subject, False)
            case f.Junction(parts):
                joint = " and " if isinstance(formula, f.And) else " or "
                return _listed([self.clause(part, subject) for part in parts], parts, joint)
            case f.Arrow():
                texts = [self.clause(part, subject) for part in formula.children]
                if isinstance(formula, f.Implies):
                    return "if " + _listed(texts, formula.children, ", then ")
                return _listed(texts, formula.children, " exactly when ")
        return self._atom(formula, subject, True)

    def _atom(self, atom: f.Formula, subject: str, holds: bool) -> str:
        match atom:
            case f.Comparison():
                return phrases.comparison(atom, holds)
            case f.Letter():
                return f"{atom.name} {'holds' if holds else 'does not hold'}"
            case f.Size():
                return f"{subject} {'has' if holds else 'does not have'} {self._size(atom)}"
            case f.At():
                return f"{subject} is {'' if holds else 'not '}exactly {self.place(atom.runs)}"
            case f.Within():
                return f"{subject} {'lies' if holds else 'does not lie'} within {self.place(atom.runs)}"
        return "always" if (atom == f.TRUE) == holds else "never"

    def _global(self, some: bool, body: f.Formula) -> str:
        *premises, last = parts = f.conjuncts(body)
        if premises and isinstance(parts[0], f.At):
            rest = f.conjunction(parts[1:])
            noun = f"that {self.noun}"
            if some or len(parts) == 2:
                return f"over {self.place(parts[0].runs)}, {self.clause(rest if some else f.Not(rest), noun)}"
        if some:
            return f"there is {self._some(parts, True)}"
        if last != maximal_part(parts) and _moves(last) and premises:
            if isinstance(last, f.Diamond):
                return f"no {self._such(premises)} {self._verb(last)}"
            return f"every {self._such(premises)} {self._verb(denied(last))}"
        if isinstance(last, f.Not) and last != maximal_part(parts):
            return f"in every {self._such(premises)}, {self.clause(last.operand)}"
        return f"there is {self._some(parts, False)}"

    def _verb(self, formula: f.Formula) -> str:
        claim = _claim(formula)
        assert claim is not None
        some, relation, body = claim
        return f"{phrases.verb(relation)} {self._some(f.conjuncts(body), some)}"

    def _some(self, parts: Sequence[f.Formula], some: bool) -> str:
        such = self._such(parts)
        return f"{('an' if such.startswith('i') else 'a') if some else 'no'} {such}"

    def _such(self, parts: Sequence[f.Formula]) -> str:
        """A kind of world, without an article: "interval of at least 4 points where x stays above 1"."""
        maximal = maximal_part(parts)
        words = [f"maximal {self.noun}" if maximal else self.noun]
        local, moving = [], []
        for part in parts:
            if isinstance(part, f.Size):
                words.insert(1, f"of {self._size(part)}")
            elif isinstance(part, f.At | f.Within):
                words.append(f"{type(part).__name__.lower()} {self.place(part.runs)}")
            elif _moves(part) and part != maximal:
                moving.append(part)
            elif part not in (maximal, f.TRUE):
                local.append(part)
        texts = [*map(self.clause, local), *(f"that {self._verb(part)}" for part in moving)]
        if texts:
            words.append("where " * bool(local) + _listed(texts, [*local, *moving], " and "))
        return " ".join(words)

    def _size(self, atom: f.Size) -> str:
        text = f"{phrases.AMOUNTS[atom.comparator]} {number(atom.threshold)} {self._point}"
        text += "s" * (atom.threshold != 1)
        if len(self.axes) == 1 and (axis := self.axes[0]) and axis.unit:
            text += f" ({phrases.measure(atom.threshold * abs(axis.spacing))} {axis.unit})"
        return text

    @property
    def _point(self) -> str:
        return "pixel" if len(self.axes) == 2 else "point"

    def place(self, runs: Sequence[f.Run]) -> str:
        """A slice by its first and last points, in the axes' units too if they have any."""
        if any(end is not None and end < 0 for run in runs for end in run) or len(runs) != len(self.axes):
            return f"the slice {slice_text(runs)}"
        texts = [
            phrases.run(name, *run, axis)
            for name, run, axis in zip(phrases.point_names(len(runs)), runs, self.axes, strict=True)
            if run not in ((0, None), (None, None))
        ]
        return " and ".join(texts) or "the whole instance"

    def measured(self, world: Sequence[tuple[int, int]]) -> str:
        """A world's first and last points in the axes' units, or nothing if there are none."""
        texts = (phrases.measured(*run, axis) for run, axis in zip(world, self.axes, strict=True))
        return ", ".join(filter(None, texts))
