"""Relations between hyperintervals, each reduced to a union of products of Allen's relations."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from modalsym.errors import FormulaError, LimitError, unknown_name

# A union of Allen's relations is a mask, with a bit for each in this order.
ALLEN = ("A", "O", "L", "D", "B", "E", "Ai", "Oi", "Li", "Di", "Bi", "Ei", "=")
A, O, L, D, B, E, AI, OI, LI, DI, BI, EI, SAME = (1 << bit for bit in range(13))  # noqa: E741
ANY = (1 << 13) - 1

RCC8 = ("DC", "EC", "PO", "TPP", "NTPP", "TPPi", "NTPPi")
RCC5 = ("DR", "PO", "PP", "PPi")
_NAMED = {name: {name} for name in RCC8} | {
    "DR": {"DC", "EC"},
    "PP": {"TPP", "NTPP"},
    "PPi": {"TPPi", "NTPPi"},
    "U": {*RCC8, "="},
}
_AXIS_CLASSES = {
    "DC": L | LI, "EC": A | AI, "PO": O | OI, "=": SAME,
    "TPP": B | E, "NTPP": D, "TPPi": BI | EI, "NTPPi": DI,
}  # fmt: skip
_AXIS_SETS = {
    "IA": [1 << bit for bit in range(13)],
    "IA7": [A | O, L, D | B | E, AI | OI, LI, DI | BI | EI, SAME],
    "IA3": [L, LI, ANY & ~(L | LI | SAME), SAME],
}
MAX_SET_SIZE = 2500

#: A mask for each axis.
Product = tuple[int, ...]


@dataclass(frozen=True)
class Relation:
    """A named relation, which works in any dimension, or else a union of Allen's relations per axis."""

    name: str = ""
    masks: Product = ()

    @classmethod
    def from_names(cls, axes: Sequence[Sequence[str]]) -> Relation:
        """The relation that names these alternatives on each axis."""
        names = ["U" if name == "G" else name for union in axes for name in union]
        for name in names:
            if name in _NAMED and len(names) > 1:
                raise FormulaError(f"{name} speaks of all axes, so it stands alone between its brackets.")
            if name not in _NAMED and name not in ALLEN:
                raise FormulaError(unknown_name("relation", name, [*ALLEN, *_NAMED]))
        if names[0] in _NAMED:
            return cls(names[0])
        return cls(masks=tuple(sum({1 << ALLEN.index(name) for name in union}) for union in axes))

    @classmethod
    def from_text(cls, text: str) -> Relation:
        """The relation written as between the brackets of a modality: `EC`, `A|O,L`."""
        return cls.from_names([[name.strip() for name in axis.split("|")] for axis in text.split(",")])

    @property
    def names(self) -> list[list[str]]:
        """The alternatives on each axis; a named relation is its own one alternative."""
        unions = [[name for bit, name in enumerate(ALLEN) if mask >> bit & 1] for mask in self.masks]
        return unions or [[self.name]]

    def __str__(self) -> str:
        return ",".join("|".join(union) for union in self.names)

    def __repr__(self) -> str:
        return f"Relation({str(self)!r})"

    def products(self, d: int) -> tuple[Product, ...]:
        """Disjoint products whose union is this relation in d dimensions."""
        if self.name:
            return _named_products(self.name, frozenset(), d)
        if len(self.masks) != d:
            raise FormulaError(
                f"The relation <{self}> names {len(self.masks)} {'axis' if len(self.masks) == 1 else 'axes'}"
                f", and the data has {d}. Name one relation per axis, as in "
                f"<{','.join(['A'] + ['='] * (d - 1))}>, or use a named one such as <EC> or <U>."
            )
        return (self.masks,)

    def converse_products(self, d: int) -> tuple[Product, ...]:
        return tuple(tuple(_converse(mask) for mask in product) for product in self.products(d))


UNIVERSAL = Relation("U")


def identity(d: int) -> Relation:
    return Relation(masks=(SAME,) * d)


def _converse(mask: int) -> int:
    return (mask & 63) << 6 | mask >> 6 & 63 | mask & SAME


def _rcc8(classes: frozenset[str]) -> str:
    """The definition of RCC8, from the classes that occur among the axes."""
    for apart in ("DC", "EC"):
        if apart in classes:
            return apart
    for shared in ("=", "NTPP", "NTPPi"):
        if classes == {shared}:
            return shared
    for part in ("TPP", "TPPi"):
        if classes <= {part, "N" + part, "="}:
            return part
    return "PO"


@functools.cache
def _named_products(name: str, seen: frozenset[str], axes_left: int) -> tuple[Product, ...]:
    """The products over the remaining axes. Classes that leave the same choices share one mask."""
    if not axes_left:
        return ((),) if _rcc8(seen) in _NAMED[name] else ()
    masks: dict[Product, int] = {}
    for axis_class, mask in _AXIS_CLASSES.items():
        for rest in _named_products(name, seen | {axis_class}, axes_left - 1):
            masks[rest] = masks.get(rest, 0) | mask
    return tuple((mask, *rest) for rest, mask in masks.items())


def relation_set(names: str | Iterable[str | Relation] | None, d: int) -> tuple[Relation, ...]:
    """The relations that a learner is offered, besides the identity and U, which it always has."""
    if d == 0:
        return ()
    if names is None:
        names = "IA7" if d == 1 else "RCC8"
    relations: list[Relation] = []
    for name in names if isinstance(names, Iterable) and not isinstance(names, str) else [names]:
        if name in ("RCC8", "RCC5"):
            relations += map(Relation, RCC8 if name == "RCC8" else RCC5)
        elif isinstance(name, str) and name in _AXIS_SETS:
            if len(_AXIS_SETS[name]) ** d > MAX_SET_SIZE:
                raise LimitError(f"{name} has over {MAX_SET_SIZE} relations in {d} dimensions. Use RCC8.")
            relations += (Relation(masks=masks) for masks in itertools.product(_AXIS_SETS[name], repeat=d))
        else:
            try:
                relations.append(Relation.from_text(str(name)))
            except FormulaError as error:
                raise FormulaError(f"{error} The sets are IA, IA7, IA3, RCC8 and RCC5.") from None
            relations[-1].products(d)
    given = (UNIVERSAL, identity(d))
    return tuple(relation for relation in dict.fromkeys(relations) if relation not in given)
