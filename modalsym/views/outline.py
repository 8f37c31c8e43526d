"""A fitted tree as a list of labelled nodes, which the text, the graph, the plot and the page all show."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from modalsym.errors import ModalsymError
from modalsym.logic import formulas as f
from modalsym.logic.relations import UNIVERSAL
from modalsym.trees.rules import Rule, decision
from modalsym.trees.structure import NO, YES
from modalsym.trees.tree import ModalTree


class Node(NamedTuple):
    number: int
    #: -1 at the root.
    parent: int
    #: The parent's answer that leads here: "yes", "no", or nothing at the root.
    answer: str
    depth: int
    support: int
    #: What an inner node asks, of the worlds that the last yes above it found.
    question: f.Formula | None = None
    #: Whether the question stays at those worlds, so that it says nothing of the whole instance.
    stays: bool = False
    #: The place of a leaf's rule in `rules_`.
    rule_index: int | None = None
    rule: Rule | None = None

    @property
    def label(self) -> str:
        if self.rule is not None:
            return self.rule.outcome
        if self.question is None:
            return f"...  (support {self.support})"
        return "there, " * self.stays + str(self.question)


def outline(model: Any, max_depth: int | None = None) -> list[Node]:
    """The nodes depth first, yes before no. A node's number is its row in `tree_`.

    An inner node at `max_depth` has neither a question nor a rule, and those below it are left out.
    """
    if not isinstance(model, ModalTree):
        hint = " Pass one of its trees, such as `estimators_[0]`." * hasattr(type(model), "estimators_")
        raise ModalsymError(f"Expected a modal tree, and got a {type(model).__name__}.{hint}")
    if max_depth is not None and max_depth < 0:
        raise ModalsymError(f"max_depth must be a whole number from 0 up, not {max_depth!r}.")
    check_is_fitted(model)
    tree, rules = model.tree_, enumerate(model.rules_)
    nodes, pending = [], [(0, -1, "", 0, model.alphabet_.start is not None)]
    while pending:
        number, parent, answer, depth, anchored = pending.pop()
        place = (number, parent, answer, depth, int(tree.support[number]))
        yes, no = tree.decisions[number, [YES, NO]].tolist()
        if yes < 0:
            nodes.append(Node(*place, None, False, *next(rules)))
            continue
        link = decision(model.alphabet_, tree, number)
        nodes.append(Node(*place, link.formula, anchored and link.relation is None))
        pending.append((no, number, "no", depth + 1, anchored))
        pending.append((yes, number, "yes", depth + 1, anchored or link.relation == UNIVERSAL))
    if max_depth is None:
        return nodes
    return [
        node if node.depth < max_depth else node._replace(question=None)
        for node in nodes
        if node.depth <= max_depth
    ]


def fitting_depth(model: ModalTree, most_nodes: int) -> int:
    """The greatest depth down to which a tree has at most so many nodes."""
    return int((np.cumsum(np.bincount(model.tree_.depth)) <= most_nodes).sum()) - 1


def frame_note(model: ModalTree) -> str:
    """The step and the start world, in which a tree's questions are read. A table has neither."""
    alphabet = model.alphabet_
    if not alphabet.d:
        return ""
    step = ",".join(map(str, alphabet.framed(f.TRUE).step))
    return f"step {step}" + (
        "" if alphabet.start is None else f", starting {alphabet.scope(~alphabet.start)}"
    )
