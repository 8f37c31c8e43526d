"""Models as plain text."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from modalsym.trees.forest import ModalForest
from modalsym.trees.rule_list import RuleList
from modalsym.views.outline import frame_note, outline
from modalsym.views.phrases import counted

#: What stands before a node, and before the nodes below it.
_BRANCHES = {"": ("", ""), "yes": ("|-- yes: ", "|   "), "no": ("`-- no:  ", "    ")}


def export_text(model: Any, max_depth: int | None = None) -> str:
    """A tree as indented questions and outcomes, a forest tree by tree, or a rule list in order.

    A question is asked of the worlds that the last yes above it found. "there" marks one that stays at them.

    >>> import modalsym as ms
    >>> print(export_text(ms.ModalTreeClassifier().fit([[1], [2], [8], [9]], list("aabb"))))
    x0 > 5
    |-- yes: b  (support 2, confidence 1.00, lift 2.00)
    `-- no:  a  (support 2, confidence 1.00, lift 2.00)
    """
    if isinstance(model, ModalForest):
        check_is_fitted(model)
        return "\n\n".join(
            f"tree {index}\n{export_text(tree, max_depth)}" for index, tree in enumerate(model.estimators_)
        )
    if isinstance(model, RuleList):
        check_is_fitted(model)
        *rules, last = model.rules_
        lines = [f"{'elif' if index else 'if':4} {rule}" for index, rule in enumerate(rules)]
        return "\n".join([*lines, f"{'else' if rules else 'always'} {last.outcome}"])
    nodes = outline(model, max_depth)
    lines = [note] if (note := frame_note(model)) else []
    indents = {-1: ""}
    for node in nodes:
        branch, below = _BRANCHES[node.answer]
        indents[node.number] = indents[node.parent] + below
        lines.append(indents[node.parent] + branch + node.label)
    return "\n".join(lines)


def model_summary(model: Any) -> str:
    """A model's kind and size, in a line."""
    name = type(model).__name__
    if isinstance(model, ModalForest):
        return f"{name} of {counted(len(model.trees_), 'tree')}"
    if isinstance(model, RuleList):
        fidelity = f", agreeing with its forest on {model.fidelity_:.1%} of held-out instances"
        return f"{name} of {counted(len(model.rules_), 'rule')}" + fidelity * (model.fidelity_ >= 0)
    return (
        f"{name} with {counted(model.get_n_leaves(), 'leaf', 'leaves')}" if hasattr(model, "tree_") else name
    )
