"""Trees and small instances as graphs, for networkx and Graphviz."""

from typing import Any

import networkx as nx
from sklearn.base import BaseEstimator

from modalsym.checking.kripke import kripke_structure
from modalsym.errors import ModalsymError
from modalsym.views.outline import frame_note, outline

# Graphviz reads entities such as `&amp;` in any label, and gives a backslash a meaning.
_DOT_SPECIALS = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n", "\r": "", "\0": ""})


def to_networkx(source: Any, *arguments: Any, **options: Any) -> nx.DiGraph:
    """A fitted tree as a graph of its nodes, or one instance of some data as a Kripke structure.

    A tree's nodes have a `label` and a `support`. Its leaves also have the `rule`'s text, its `rule_index`
    and the `prediction`, and its edges are labelled "yes" and "no".

    With data, the options are `instance`, `relations`, `formulas` and `step`. A node is a world, as a
    `(start, stop)` per axis, with the truth of each letter and formula. Edges are keyed by relation.

    >>> import modalsym as ms
    >>> graph = to_networkx(ms.ModalTreeClassifier().fit([[1], [2], [8], [9]], list("aabb")))
    >>> graph.nodes[0]["label"], graph.number_of_edges()
    ('x0 > 5', 2)
    >>> list(to_networkx([[[1, 5, 2]]])[((0, 1),)][((1, 3),)])
    ['A']
    """
    if not isinstance(source, BaseEstimator):
        return kripke_structure(source, *arguments, **options)
    if arguments or options:
        raise ModalsymError("to_networkx takes options only with data, and this is a model.")
    nodes = outline(source)
    graph = nx.DiGraph(frame=frame_note(source))
    for node in nodes:
        graph.add_node(node.number, label=node.label, support=node.support)
        if node.rule_index is not None:
            rule = source.rules_[node.rule_index]
            graph.nodes[node.number].update(
                rule=str(rule.formula), rule_index=node.rule_index, prediction=rule.prediction
            )
        if node.answer:
            graph.add_edge(node.parent, node.number, label=node.answer)
    return graph


def export_dot(tree: Any) -> str:
    """A fitted tree in Graphviz's DOT language.

    >>> import modalsym as ms
    >>> print(export_dot(ms.ModalTreeClassifier().fit([[1], [2], [8], [9]], list("aabb"))))
    digraph tree {
    ...
      0 [label="x0 > 5"];
    ...
    }
    """
    nodes = outline(tree)
    lines = [
        f"label={_quoted(frame_note(tree))}; labelloc=t; rankdir=LR",
        'node [shape=box, fontname="sans"]',
    ]
    for node in nodes:
        style = "" if node.outcome is None else ', style="rounded,filled", fillcolor="#e8f0f8"'
        lines.append(f"{node.number} [label={_quoted(node.label)}{style}]")
        if node.answer:
            lines.append(f"{node.parent} -> {node.number} [label={_quoted(node.answer)}]")
    return "digraph tree {\n" + "".join(f"  {line};\n" for line in lines) + "}"


def _quoted(text: str) -> str:
    return f'"{text.translate(_DOT_SPECIALS)}"'
