"""Formulas of HS^d: immutable trees that compare and hash by value."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, dataclass_transform

from modalsym.errors import FormulaError, LimitError
from modalsym.logic.relations import Relation

#: Keeps every recursive walk far inside Python's stack.
MAX_NESTING = 128
TOO_DEEP = f"A formula may nest {MAX_NESTING} operators deep, and this one is deeper."

COMPARATORS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt,
}  # fmt: skip

#: On any world, each of these functions is at most the next.
RANKED_FUNCTIONS = ("min", "median", "max")
_SKETCH_BITS = 120

#: `(start, stop)` as in a slice: None is an open end, and a negative end counts from the far one.
Run = tuple[int | None, int | None]


@dataclass_transform(frozen_default=True, eq_default=False)
def _node(cls: type) -> Any:
    return dataclass(frozen=True, eq=False, repr=False)(cls)


@_node
class Formula:
    """A formula. Make one with `parse`, and join formulas with `~`, `&` and `|`.

    >>> import modalsym as ms
    >>> formula = ms.parse("<U>max(red) > 125") & ~ms.parse("[Ai]p")
    >>> print(formula)
    <U>max(red) > 125 & ![Ai]p
    >>> formula.unicode()
    '⟨U⟩max(red) > 125 ∧ ¬[A̅]p'
    """

    # Worked out from the fields, and so not fields themselves.
    _key: ClassVar[tuple[Any, ...]]
    _hash: ClassVar[int]
    nesting: ClassVar[int]
    #: How many formulas `walk` gives.
    length: ClassVar[int]
    #: Bits for what the formula asserts, by which `entailment` rules out most pairs at once.
    sketch: ClassVar[int]

    def __post_init__(self) -> None:
        nesting, length, sketch = 0, 1, 0
        for child in self.children:
            if type(child) is Stepped:
                raise FormulaError("A step header stands only at the very start of a formula.")
            if child.nesting >= nesting:
                nesting = child.nesting + 1
            length += child.length
            sketch |= child.sketch
        if nesting > MAX_NESTING:
            raise LimitError(TOO_DEEP)
        fields = self.__dict__
        fields["_key"] = key = tuple(fields.values())
        fields["_hash"] = hash((type(self), key))
        fields["nesting"], fields["length"], fields["sketch"] = nesting, length, sketch

    @property
    def children(self) -> tuple[Formula, ...]:
        return ()

    @property
    def step(self) -> tuple[int, ...]:
        """The step of the frame: one number for all axes, or one for each."""
        return (1,)

    @property
    def body(self) -> Formula:
        """The formula without its step header."""
        return self

    @property
    def modal_depth(self) -> int:
        return max([child.modal_depth for child in self.children], default=0) + isinstance(self, Modal)

    @property
    def features(self) -> list[Feature]:
        """The feature of each comparison, in order."""
        return [part.feature for part in self.walk() if isinstance(part, Comparison)]

    def walk(self) -> Iterator[Formula]:
        """This formula and all those in it, each before its parts."""
        pending: list[Formula] = [self]
        while pending:
            formula = pending.pop()
            yield formula
            pending += reversed(formula.children)

    def with_step(self, step: Iterable[int]) -> Formula:
        """The same body, read in the frame of another step."""
        step = tuple(map(int, step))
        return self.body if set(step) <= {1} else Stepped(step, self.body)

    def unicode(self) -> str:
        return self._render("unicode")

    def latex(self) -> str:
        return self._render("latex")

    def _render(self, style: str) -> str:
        from modalsym.logic.printing import render  # which needs the classes of this module

        return render(self, style)

    def __str__(self) -> str:
        return self._render("ascii")

    def __repr__(self) -> str:
        return f"parse({str(self)!r})"

    def _repr_latex_(self) -> str:
        return f"${self.latex()}$"

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._hash == other._hash and self._key == other._key

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        # The hash of a string differs between processes, so it is computed again on loading.
        return type(self), self._key

    def __deepcopy__(self, memo: dict[int, Any]) -> Formula:
        return self

    def __invert__(self) -> Formula:
        return Not(self.body).with_step(self.step)

    def __and__(self, other: Formula) -> Formula:
        return conjunction([self, other]) if isinstance(other, Formula) else NotImplemented

    def __or__(self, other: Formula) -> Formula:
        return disjunction([self, other]) if isinstance(other, Formula) else NotImplemented


@dataclass(frozen=True)
class Feature:
    """A function of a variable, such as `max(red)`. On a table there is no function, only the variable."""

    function: str | None
    variable: str
    parameter: float | None = None

    def __str__(self) -> str:
        from modalsym.logic.printing import STYLES, render_feature

        return render_feature(self, STYLES["ascii"])


@_node
class Constant(Formula):
    value: bool


@_node
class Letter(Formula):
    name: str


@_node
class Comparison(Formula):
    feature: Feature
    comparator: str
    threshold: float

    def __post_init__(self) -> None:
        if not math.isfinite(self.threshold):
            raise FormulaError(f"The threshold of {self.feature} must be a finite number.")
        super().__post_init__()
        function = "" if self.feature.function in RANKED_FUNCTIONS else self.feature.function
        kind = (function, self.feature.variable, self.comparator[0])
        self.__dict__["sketch"] = 1 << hash(kind) % _SKETCH_BITS


@_node
class Size(Formula):
    comparator: str
    threshold: float


@_node
class At(Formula):
    runs: tuple[Run, ...]


@_node
class Within(Formula):
    runs: tuple[Run, ...]


@_node
class Not(Formula):
    operand: Formula

    def __post_init__(self) -> None:
        super().__post_init__()
        # The less that is denied, the more a denial says. Its bits lie above those of what is asserted.
        self.__dict__["sketch"] = (~self.sketch & (1 << _SKETCH_BITS) - 1) << _SKETCH_BITS

    @property
    def children(self) -> tuple[Formula, ...]:
        return (self.operand,)


@_node
class Junction(Formula):
    """Two or more operands, none of the same kind. Made by `conjunction` and `disjunction`."""

    operands: tuple[Formula, ...]

    @property
    def children(self) -> tuple[Formula, ...]:
        return self.operands


class And(Junction):
    pass


class Or(Junction):
    pass


@_node
class Arrow(Formula):
    left: Formula
    right: Formula

    @property
    def children(self) -> tuple[Formula, ...]:
        return (self.left, self.right)


class Implies(Arrow):
    pass


class Iff(Arrow):
    pass


@_node
class Modal(Formula):
    relation: Relation
    operand: Formula

    @property
    def children(self) -> tuple[Formula, ...]:
        return (self.operand,)


class Diamond(Modal):
    pass


class Box(Modal):
    pass


@_node
class Stepped(Formula):
    """A formula under a step header. Made by `Formula.with_step`."""

    steps: tuple[int, ...]
    operand: Formula

    def __post_init__(self) -> None:
        if min(self.steps) < 1:
            raise FormulaError(f"A step is a whole number from 1 up, not {min(self.steps)}.")
        super().__post_init__()

    @property
    def children(self) -> tuple[Formula, ...]:
        return (self.operand,)

    @property
    def step(self) -> tuple[int, ...]:
        return self.steps

    @property
    def body(self) -> Formula:
        return self.operand


#: The atoms that speak of a world's place or size, and not of the data.
Scope = Size | At | Within

TRUE = Constant(True)
FALSE = Constant(False)


def conjunction(formulas: Iterable[Formula]) -> Formula:
    return _join(And, list(formulas) or [TRUE])


def disjunction(formulas: Iterable[Formula]) -> Formula:
    return _join(Or, list(formulas) or [FALSE])


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.operands if isinstance(formula, And) else (formula,)


def _join(kind: type[Junction], formulas: list[Formula]) -> Formula:
    operands: list[Formula] = []
    for formula in formulas:
        if type(formula) is Stepped:
            step = _common_step(formulas)
            return _join(kind, [formula.body for formula in formulas]).with_step(step)
        operands += formula.children if type(formula) is kind else (formula,)
    return kind(tuple(operands)) if len(operands) > 1 else operands[0]


def _common_step(formulas: list[Formula]) -> tuple[int, ...]:
    step = max((formula.step for formula in formulas), key=len)
    for formula in formulas:
        if step not in (formula.step, formula.step * len(step)):
            first, second = (",".join(map(str, steps)) for steps in (step, formula.step))
            raise FormulaError(f"Formulas of step {first} and step {second} cannot be joined.")
    return step
