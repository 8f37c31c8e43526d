"""Models as plain text."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from modalsym.trees.forest import ModalForest
from modalsym.views.outline import frame_note, outline


def export_text(model: Any, max_depth: int | None = None) -> str:
    """A tree as indented questions and outcomes, or a forest as each of its trees in turn.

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
    nodes = outline(model)
    lines = [note] if (note := frame_note(model)) else []
    indents = {-1: ""}
    for node in nodes:
        if max_depth is not None and node.depth > max_depth:
            continue
        branch, below = _BRANCHES[node.answer]
        indents[node.number] = indents[node.parent] + below
        cut = node.depth == max_depth and node.rule is None
        label = f"...  (support {node.support})" if cut else node.label()
        lines.append(indents[node.parent] + branch + label)
    return "\n".join(lines)


#: What stands before a node, and before the nodes below it.
_BRANCHES = {"": ("", ""), "yes": ("|-- yes: ", "|   "), "no": ("`-- no:  ", "    ")}
