"""The rule of a leaf: a formula that is true of exactly the instances that reach it."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from modalsym.logic import formulas as f
from modalsym.logic.entailment import with_conjunct
from modalsym.logic.relations import UNIVERSAL, Relation
from modalsym.trees.alphabet import GLOBAL, IDENTITY, Alphabet
from modalsym.trees.structure import Tree


@dataclass(frozen=True)
class Rule:
    """A formula, what is predicted where it holds, and how it fared on the training set.

    `support` counts the instances of which it is true. For a class, `confidence` is that class's share of
    their weight, and `lift` is the confidence over its share of the whole set. For a number, `confidence`
    is one less their mean squared error over the variance of the whole set, and `lift` is None.

    >>> import modalsym as ms
    >>> print(ms.ModalTreeClassifier().fit([[1], [2], [8], [9]], list("aabb")).rules_[0])
    x0 > 5  =>  b  (support 2, confidence 1.00, lift 2.00)
    """

    formula: f.Formula
    prediction: Any
    support: int
    confidence: float
    lift: float | None

    @property
    def outcome(self) -> str:
        """The prediction and the metrics, as text."""
        prediction = f"{self.prediction:.6g}" if self.lift is None else self.prediction
        lift = "" if self.lift is None else f", lift {self.lift:.2f}"
        return f"{prediction}  (support {self.support}, confidence {self.confidence:.2f}{lift})"

    def __str__(self) -> str:
        return f"{self.formula}  =>  {self.outcome}"


class Link(NamedTuple):
    """A move along a relation, or None to stay, to the worlds where all the conditions hold."""

    relation: Relation | None
    conditions: tuple[f.Formula, ...]

    @property
    def formula(self) -> f.Formula:
        local = f.conjunction(self.conditions)
        return local if self.relation is None else f.Diamond(self.relation, local)


def decision(alphabet: Alphabet, tree: Tree, node: int) -> Link:
    """What a node asks, of the worlds at which an instance stands."""
    _, _, relation, scope, index, above = tree.decisions[node].tolist()
    test = alphabet.columns[index]
    if isinstance(test, f.Feature):
        test = f.Comparison(test, ">" if above else "<=", float(tree.threshold[node]))
    if not alphabet.d:
        return Link(None, (test,))
    conditions = (*f.conjuncts(alphabet.scope(scope)), *f.conjuncts(test)) if scope else f.conjuncts(test)
    return Link(None if relation == IDENTITY else alphabet.all_relations[relation], conditions)


@dataclass(frozen=True)
class _Path:
    """The decisions down to a node. Its rule is what came before the open chain, the chain, and the noes since."""

    before: Sequence[f.Formula] = ()
    chain: tuple[Link, ...] = ()
    since: Sequence[f.Formula] = ()
    #: Whether a yes has added to the chain. A start world alone is not a condition.
    asked: bool = False

    @property
    def conjuncts(self) -> Sequence[f.Formula]:
        return (
            functools.reduce(with_conjunct, [nested(self.chain), *self.since], self.before)
            if self.asked
            else self.since
        )

    def yes(self, link: Link, fresh: bool) -> "_Path":
        if fresh:
            return _Path(self.conjuncts, (link,), (), True)
        if not self.chain:  # still at the whole instance
            return _Path(since=functools.reduce(with_conjunct, link.conditions, self.since))
        if not self.asked:
            return _Path(self.since, extended(self.chain, link), (), True)
        return replace(self, chain=extended(self.chain, link))

    def no(self, link: Link, fresh: bool) -> "_Path":
        failed = link.formula if fresh or not self.chain else nested(extended(self.chain, link))
        return replace(self, since=with_conjunct(self.since, f.Not(failed)))


def extended(chain: tuple[Link, ...], link: Link) -> tuple[Link, ...]:
    """A chain with one more link. One that stays adds its conditions to the last."""
    if link.relation is not None:
        return (*chain, link)
    conditions: Sequence[f.Formula] = chain[-1].conditions
    for condition in link.conditions:
        conditions = with_conjunct(conditions, condition)
    return (*chain[:-1], Link(chain[-1].relation, tuple(conditions)))


def nested(chain: Sequence[Link]) -> f.Formula:
    formula = chain[-1].formula
    for link in reversed(chain[:-1]):
        formula = Link(link.relation, (*link.conditions, formula)).formula
    return formula


@functools.lru_cache(maxsize=1 << 12)
def readable(formula: f.Formula) -> f.Formula:
    """`!<U>(p & <R>(q & r))` as `[U](p -> [R](q -> !r))`. A single condition keeps its `!<R>`."""
    if not (isinstance(formula, f.Not) and isinstance(modal := formula.operand, f.Diamond)):
        return formula
    *premises, last = f.conjuncts(modal.operand)
    if not premises or (
        len(premises) < 3 and all(isinstance(part, f.At | f.Within | f.Size) for part in premises)
    ):
        return formula
    denied = last.operand if isinstance(last, f.Not) else readable(f.Not(last))
    return f.Box(modal.relation, f.Implies(f.conjunction(premises), denied))


def leaf_formulas(alphabet: Alphabet, tree: Tree, least: int = 0) -> Iterator[tuple[int, f.Formula]]:
    """Each leaf with at `least` so much support, and its rule, from the all-yes leaf to the all-no one."""
    start = () if alphabet.start is None else (Link(UNIVERSAL, (alphabet.scope(~alphabet.start),)),)
    pending = [(0, _Path(chain=start))]
    while pending:
        node, path = pending.pop()
        if tree.support[node] < least:
            continue
        yes, no, relation = tree.decisions[node, :3].tolist()
        if yes < 0:
            yield node, alphabet.framed(f.conjunction(map(readable, path.conjuncts)))
        else:
            link, fresh = decision(alphabet, tree, node), relation == GLOBAL and alphabet.d > 0
            pending += [(no, path.no(link, fresh)), (yes, path.yes(link, fresh))]
