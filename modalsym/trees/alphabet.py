"""`Alphabet`: all that the decisions of a tree can name, and which its nodes hold indices into."""

import functools
from dataclasses import dataclass

import numpy as np

from modalsym.logic import formulas as f
from modalsym.logic.relations import UNIVERSAL, Relation, identity

#: A feature, or the local formula of a pair decision.
Column = f.Feature | f.Formula

#: The stop of a spot that runs to the end of its axis, however long that is.
OPEN = 1 << 40
#: The indices of the two relations that every alphabet starts with.
GLOBAL, IDENTITY = 0, 1


@dataclass(frozen=True, eq=False)
class Alphabet:
    #: One for each axis.
    step: tuple[int, ...]
    columns: tuple[Column, ...]
    #: Those besides U and the identity.
    relations: tuple[Relation, ...]
    #: Conjunctions of `size` and `within`. The first is `true`.
    scopes: tuple[f.Formula, ...]
    #: `(spots, d, 2)`: the worlds that `at` can name. A node names spot k as the scope `~k`.
    spots: np.ndarray
    #: The spot at which every instance starts; None is the whole instance, with no anchor.
    start: int | None = None

    @property
    def d(self) -> int:
        return len(self.step)

    @functools.cached_property
    def all_relations(self) -> tuple[Relation, ...]:
        return (UNIVERSAL, identity(self.d), *self.relations)

    def scope(self, index: int) -> f.Formula:
        if index >= 0:
            return self.scopes[index]
        return f.At(
            tuple((start, None if stop == OPEN else stop) for start, stop in self.spots[~index].tolist())
        )

    def framed(self, formula: f.Formula) -> f.Formula:
        """A formula under this alphabet's step header."""
        return formula.with_step(self.step[:1] if len(set(self.step)) == 1 else self.step)
