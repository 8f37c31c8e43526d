"""A small instance as an explicit Kripke structure."""

from collections.abc import Iterable
from typing import Any

import networkx as nx
import numpy as np

from modalsym.checking.checker import instance_labeller
from modalsym.checking.operators import diamond
from modalsym.data.dataset import as_dataset
from modalsym.logic import formulas as f
from modalsym.logic.parsing import parse
from modalsym.logic.relations import relation_set

#: The edges grow with the square of the worlds.
MAX_GRAPH_WORLDS = 1500


def kripke_structure(
    X: Any,
    instance: int = 0,
    relations: str | Iterable[str] | None = None,
    formulas: Iterable[str | f.Formula] = (),
    step: int | Iterable[int] = 1,
) -> nx.MultiDiGraph:
    """One instance as a graph of worlds, with an edge, keyed by the relation's name, to each successor.

    A node is a `(start, stop)` per axis. It has an attribute for each letter of the data and each
    of `formulas`, named by its text. `relations` defaults to all of Allen's on a series, and RCC8 above.

    >>> graph = kripke_structure([[[1, 5, 2]]], formulas=["max(x0) > 4"])
    >>> list(graph[((0, 1),)][((1, 3),)]), graph.nodes[((1, 3),)]
    (['A'], {'max(x0) > 4': True})
    """
    data = as_dataset(X)
    parsed = [*map(f.Letter, data.letters), *map(parse, formulas)]
    own_step = f.TRUE.with_step(np.atleast_1d(step))  # type: ignore[arg-type]
    framed = f.conjunction([own_step, *(p.with_step(own_step.step) if p is p.body else p for p in parsed)])
    labeller = instance_labeller(framed, data, instance)
    frame = labeller.frame
    frame.require(MAX_GRAPH_WORLDS, "a graph")
    nodes = [tuple(map(tuple, bounds)) for bounds in frame.bounds().tolist()]
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(sorted(nodes))
    for formula in parsed:
        truth = labeller.truth(formula.body)[:, 0].tolist()
        nx.set_node_attributes(graph, dict(zip(nodes, truth, strict=True)), str(formula))
    for relation in relation_set("IA" if relations is None and data.d == 1 else relations, data.d):
        related = diamond(np.eye(frame.size, dtype=np.uint8), frame, relation.products(data.d))
        name = str(relation)
        graph.add_edges_from(
            (nodes[source], nodes[target], name, {"relation": name})
            for source, target in np.argwhere(related)
        )
    return graph
