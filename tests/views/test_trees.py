import shutil
import subprocess
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest

import modalsym as ms
from tests.views.models import bushy, fitted


def test_the_text_has_the_step_and_the_leaves_in_the_order_of_the_rules():
    tree = bushy(20)
    step, *lines = ms.export_text(tree).split("\n")
    assert step == "step 1" and len(lines) == 39
    assert [line.split(": ", 1)[1].strip() for line in lines if "support" in line] == [
        rule.outcome for rule in tree.rules_
    ]
    assert len(ms.export_text(tree, max_depth=1).split("\n")) == 4


def test_a_tree_deeper_than_the_stack():
    tree = ms.ModalTreeClassifier(prune=False).fit(np.arange(1100)[:, None], np.arange(1100) % 2)
    assert tree.get_depth() > 1000
    assert ms.export_text(tree).count("support") == 1100


def test_forests_and_lists_as_text():
    assert ms.export_text(fitted("forest")).count("tree ") == 10
    assert [line.split()[0] for line in ms.export_text(fitted("list")).split("\n")] == ["if", "elif", "else"]


def test_the_graph_is_the_tree():
    tree = bushy(20)
    graph = ms.to_networkx(tree)
    assert nx.is_arborescence(graph)
    leaves = {own["rule_index"]: own["rule"] for _, own in graph.nodes(data=True) if "rule" in own}
    assert leaves == {index: str(rule.formula) for index, rule in enumerate(tree.rules_)}
    for node, support in graph.nodes(data="support"):
        if graph.out_degree(node):
            assert [edge["label"] for edge in graph[node].values()] == ["yes", "no"]
            assert support == sum(graph.nodes[child]["support"] for child in graph[node])


def test_data_becomes_a_kripke_structure():
    graph = ms.to_networkx(ms.IntervalModel((3,), {"p": [np.s_[1:3]]}), relations=["A"])
    assert [world for world, holds in graph.nodes(data="p") if holds] == [((1, 3),)]
    assert graph.number_of_edges() == 4


def test_a_forest_is_no_tree():
    with pytest.raises(ms.ModalsymError, match="estimators_"):
        ms.export_dot(fitted("forest"))


def test_dot_escapes_quotes_backslashes_and_entities():
    assert r'"$\\nosuch$ &amp;amp; \\N  (support 15' in ms.export_dot(fitted("tree"))
    assert r'"c\"d  (support 15' in ms.export_dot(fitted("tree"))


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_draws_the_labels_as_they_are():
    tree = fitted("tree")
    svg = subprocess.run(
        ["dot", "-Tsvg"], input=ms.export_dot(tree).encode(), capture_output=True, check=True
    )
    drawn = {" ".join(text.split()) for text in ElementTree.fromstring(svg.stdout).itertext()}
    assert {" ".join(label.split()) for _, label in ms.to_networkx(tree).nodes(data="label")} <= drawn
