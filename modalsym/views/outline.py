"""A fitted tree as a list of labelled nodes, which the text, the graph, the plot and the page all show."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from modalsym.errors import ModalsymError
from modalsym.logic import formulas as f
from modalsym.logic.relations import UNIVERSAL
from modalsym.trees.rules import Outcome, decision, leaf_outcomes
from modalsym.trees.structure import NO, YES
from modalsym.trees.tree import ModalTree
from modalsym.views.arguments import require_count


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
    outcome: Outcome | None = None

    @property
    def label(self) -> str:
        if self.outcome is not None:
            return str(self.outcome)
        if self.question is None:
            return f"...  (support {self.support})"
        return "there, " * self.stays + str(self.question)


def require_tree(model: Any) -> None:
    if not isinstance(model, ModalTree):
        hint = " Pass one of its trees, such as `estimators_[0]`." * hasattr(type(model), "estimators_")
        raise ModalsymError(f"Expected a modal tree, and got a {type(model).__name__}.{hint}")
    check_is_fitted(model)


def outline(model: Any, max_depth: int | None = None) -> list[Node]:
    """The nodes depth first, yes before no. A node's number is its row in `tree_`.

    An inner node at `max_depth` has neither a question nor an outcome, and those below it are left out.
    """
    require_tree(model)
    if max_depth is not None:
        require_count("max_depth", max_depth, least=0)
    tree, leaves = model.tree_, model.tree_.leaves.tolist()
    outcomes = dict(zip(leaves, enumerate(leaf_outcomes(model, tree, leaves)), strict=True))
    children, supports = tree.decisions[:, [YES, NO]].tolist(), tree.support.tolist()
    nodes, pending = [], [(0, -1, "", 0, model.alphabet_.start is not None)]
    while pending:
        number, parent, answer, depth, anchored = pending.pop()
        place = (number, parent, answer, depth, supports[number])
        if number in outcomes:
            nodes.append(Node(*place, None, False, *outcomes[number]))
        elif depth == max_depth:
            nodes.append(Node(*place))
        else:
            link, (yes, no) = decision(model.alphabet_, tree, number), children[number]
            nodes.append(Node(*place, link.formula, anchored and link.relation is None))
            pending.append((no, number, "no", depth + 1, anchored))
            pending.append((yes, number, "yes", depth + 1, anchored or link.relation == UNIVERSAL))
    return nodes


def fitting_depth(model: ModalTree, most_nodes: int) -> int:
    """The greatest depth down to which a tree has at most so many nodes."""
    return int((np.cumsum(np.bincount(model.tree_.depth)) <= most_nodes).sum()) - 1


def frame_note(model: ModalTree) -> str:
    """The step and the start world, in which a tree's questions are read. A table has neither."""
    alphabet = model.alphabet_
    if not alphabet.d:
        return ""
    step = ",".join(map(str, alphabet.framed(f.TRUE).step))
    start = "" if alphabet.start is None else f", starting {alphabet.scope(~alphabet.start)}"
    return f"step {step}{start}"
