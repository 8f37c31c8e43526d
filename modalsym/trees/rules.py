"""The rule of a leaf: a formula that is true of exactly the instances that reach it."""

import contextlib
import functools
import gc
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import ClassifierMixin

from modalsym.logic import formulas as f
from modalsym.logic.entailment import with_conjunct
from modalsym.logic.relations import UNIVERSAL, Relation
from modalsym.trees.alphabet import IDENTITY, Alphabet
from modalsym.trees.structure import NO, YES, Tree


class Outcome(NamedTuple):
    """All of a `Rule` but its formula, which takes far longer to work out."""

    prediction: Any
    support: int
    confidence: float
    lift: float | None

    def __str__(self) -> str:
        prediction = prediction_text(self.prediction, numeric=self.lift is None)
        lift = "" if self.lift is None else f", lift {self.lift:.2f}"
        return f"{prediction}  (support {self.support}, confidence {self.confidence:.2f}{lift})"


def prediction_text(prediction: Any, numeric: bool) -> str:
    return f"{prediction:.6g}" if numeric else f"{prediction}"


def leaf_outcomes(model: Any, tree: Tree, leaves: Sequence[int]) -> list[Outcome]:
    """What some leaves of one of a model's trees predict, and how they fared on the training set."""
    rows = np.array(leaves, int)
    supports, fits, values = tree.support[rows].tolist(), tree.fit[rows].tolist(), tree.value[rows]
    if isinstance(model, ClassifierMixin):
        best = values.argmax(axis=1)
        lifts = tree.fit[rows] / model.baseline_[best]
        return list(map(Outcome, model.classes_[best].tolist(), supports, fits, lifts.tolist()))
    variance = float(model.baseline_[0])
    # Adding 0 turns -0 into 0.
    confidences = [round(1 - error / variance, 12) + 0.0 if error else 1.0 for error in fits]
    return list(map(Outcome, values[:, 0].tolist(), supports, confidences, [None] * len(rows)))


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
        return str(Outcome(self.prediction, self.support, self.confidence, self.lift))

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


class _Path(NamedTuple):
    """The decisions down to a node: what came before the open chain, the chain, and the noes since."""

    chain: tuple[Link, ...]
    before: Sequence[f.Formula] = ()
    #: `before` and the chain. It is empty until a yes adds to the chain: a start world is not a condition.
    through_chain: Sequence[f.Formula] = ()
    since: Sequence[f.Formula] = ()
    #: All of them, less those that others imply.
    conjuncts: Sequence[f.Formula] = ()

    def branches(self, link: Link) -> tuple["_Path", "_Path"]:
        """The paths of a yes and of a no."""
        fresh = link.relation == UNIVERSAL
        if not (fresh or self.chain):  # still at the whole instance
            since = _with_all(self.since, link.conditions)
            return _Path((), since=since, conjuncts=since), self._denying(link.formula)
        chain = (link,) if fresh else extended(self.chain, link)
        question = nested(chain)
        before, since = (
            (self.before, self.since) if self.through_chain and not fresh else (self.conjuncts, ())
        )
        through_chain = with_conjunct(before, question)
        return _Path(chain, before, through_chain, since, _with_all(through_chain, since)), self._denying(
            question
        )

    def _denying(self, question: f.Formula) -> "_Path":
        denial = f.Not(question)
        since = with_conjunct(self.since, denial)
        if not self.through_chain:
            conjuncts = since
        elif len(since) > len(self.since):  # it displaced no other, so what has been done stands
            conjuncts = with_conjunct(self.conjuncts, denial)
        else:
            conjuncts = _with_all(self.through_chain, since)
        return _Path(self.chain, self.before, self.through_chain, since, conjuncts)


def _with_all(conjuncts: Sequence[f.Formula], more: Sequence[f.Formula]) -> Sequence[f.Formula]:
    return functools.reduce(with_conjunct, more, conjuncts)


def extended(chain: tuple[Link, ...], link: Link) -> tuple[Link, ...]:
    """A chain with one more link. One that stays adds its conditions to the last."""
    if link.relation is not None:
        return (*chain, link)
    conditions = _with_all(chain[-1].conditions, link.conditions)
    return (*chain[:-1], Link(chain[-1].relation, tuple(conditions)))


def nested(chain: Sequence[Link]) -> f.Formula:
    formula = chain[-1].formula
    for link in reversed(chain[:-1]):
        formula = Link(link.relation, (*link.conditions, formula)).formula
    return formula


@functools.lru_cache(maxsize=1 << 12)
def readable(formula: f.Formula) -> f.Formula:
    """`!<U>(p & <R>(q & r))` as `[U](p -> [R](q -> !r))`. One condition in its scope keeps its `!<R>`."""
    if not (isinstance(formula, f.Not) and isinstance(modal := formula.operand, f.Diamond)):
        return formula
    *premises, last = f.conjuncts(modal.operand)
    only_scopes = len(premises) < 3 and all(isinstance(part, f.Scope) for part in premises)
    if only_scopes:
        return formula
    denied = last.operand if isinstance(last, f.Not) else readable(f.Not(last))
    return f.Box(modal.relation, f.Implies(f.conjunction(premises), denied))


def leaf_formulas(alphabet: Alphabet, tree: Tree, least: int = 0) -> Iterator[tuple[int, f.Formula]]:
    """Each leaf with at `least` so much support, and its rule, from the all-yes leaf to the all-no one."""
    return iter(_formulas(alphabet, tree, tree.support >= least))


def leaf_rule(model: Any, tree: Tree, leaf: int) -> Rule:
    """The rule of one leaf of one of a model's trees, without the work of all the others."""
    on_path, children = np.zeros(len(tree.decisions), bool), tree.decisions[:, [YES, NO]].ravel()
    on_path[node := leaf] = True
    while node:
        on_path[node := int((children == node).argmax()) // 2] = True
    ((_, formula),) = _formulas(model.alphabet_, tree, on_path)
    return Rule(formula, *leaf_outcomes(model, tree, [leaf])[0])


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """Formulas hold no cycles, and searching a forest's for some would take longer than making them."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@collector_paused()
def _formulas(alphabet: Alphabet, tree: Tree, wanted: np.ndarray) -> list[tuple[int, f.Formula]]:
    """The leaves that are reached through `wanted` nodes alone, and their rules."""
    start = () if alphabet.start is None else (Link(UNIVERSAL, (alphabet.scope(~alphabet.start),)),)
    step, children = alphabet.framed(f.TRUE).step, tree.decisions[:, [YES, NO]].tolist()
    found, pending = [], [(0, _Path(start))]
    while pending:
        node, path = pending.pop()
        if not wanted[node]:
            continue
        yes, no = children[node]
        if yes < 0:
            found.append((node, f.conjunction(map(readable, path.conjuncts)).with_step(step)))
        else:
            yes_path, no_path = path.branches(decision(alphabet, tree, node))
            pending += [(no, no_path), (yes, yes_path)]
    return found
