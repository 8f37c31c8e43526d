"""The alphabet and the trees of a model, as JSON and back.

Kernels index with these numbers and check nothing, so all of it is checked here.
"""

import itertools
from typing import Any

import numpy as np
from sklearn.base import is_regressor

from modalsym.checking.validation import validate
from modalsym.data.dataset import Dataset
from modalsym.io.model_json import Numbers
from modalsym.io.model_values import is_whole, require, require_indices, require_numbers
from modalsym.logic import formulas as f
from modalsym.logic.parsing import parse, parse_feature
from modalsym.logic.relations import Relation
from modalsym.trees.alphabet import GLOBAL, IDENTITY, OPEN, Alphabet, Column
from modalsym.trees.learner import MAX_MODAL_DEPTH
from modalsym.trees.structure import ABOVE, COLUMN, LEAF, NO, RELATION, SCOPE, YES, Tree
from modalsym.trees.table import TRUTH_LEVEL

#: The attributes that this module saves, or that the model's `_adopt` works out.
TREE_STATE = ("alphabet_", "trees_", "baseline_", "functions_")
_DECISIONS = {"yes": YES, "no": NO, "relation": RELATION, "scope": SCOPE, "column": COLUMN, "above": ABOVE}
_NUMBERS = ("threshold", "weight", "impurity", "fit")
#: With the deepest chain, a pair column of this nesting still gives a rule within `MAX_NESTING`.
_COLUMN_NESTING = 32


def encode_trees(model: Any) -> dict[str, Any]:
    alphabet: Alphabet = model.alphabet_
    spots = alphabet.spots.astype(object)
    spots[alphabet.spots == OPEN] = None
    return {
        "alphabet": {
            "step": [int(step) for step in alphabet.step],
            "columns": [
                str(own) if isinstance(own, f.Feature) else {"formula": str(own)} for own in alphabet.columns
            ],
            "relations": list(map(str, alphabet.relations)),
            "scopes": list(map(str, alphabet.scopes)),
            "spots": spots.tolist(),
            "start": alphabet.start,
        },
        "baseline": model.baseline_.tolist(),
        "trees": [
            {name: Numbers(tree.decisions[:, field]) for name, field in _DECISIONS.items()}
            | {name: Numbers(getattr(tree, name)) for name in (*_NUMBERS, "support", "value")}
            for tree in model.trees_
        ],
    }


def adopt_trees(model: Any, document: dict[str, Any], sample: Dataset) -> None:
    """Give a model, which has its schema and classes, the trees of a file. `sample` has that schema."""
    alphabet, baseline = _alphabet(document["alphabet"], sample), np.array(document["baseline"], float)
    require_numbers(baseline, "baseline", 1 if is_regressor(model) else len(model.classes_))
    require((baseline >= 0).all(), "the baseline is negative")
    sizes = [len(tree["yes"]) for tree in document["trees"]]
    require(len(sizes) == 1 or (sizes and model._is_forest), f"it has {len(sizes)} trees")
    require(all(sizes), "a tree has no nodes")
    # The nodes of all the trees are checked at once, since a forest's trees are many and small.
    nodes = _nodes(document["trees"], sizes, len(baseline))
    _check_branches(nodes, sizes)
    _check_questions(nodes, alphabet)
    _check_chains(nodes, sizes, alphabet)
    _check_leaves(nodes, baseline, is_regressor(model))
    nodes = nodes._replace(decisions=nodes.decisions.astype(np.int32))
    ends = itertools.pairwise(itertools.accumulate(sizes, initial=0))
    model._adopt(alphabet, [Tree(*(field[start:stop] for field in nodes)) for start, stop in ends], baseline)


def require_step(step: Any, d: int) -> None:
    holds = len(step) == d and all(is_whole(own, 1, OPEN) for own in step)
    require(holds, "the step is not a whole number from 1 up for each axis")


def require_features(features: Any, sample: Dataset) -> None:
    """Each names a variable, and a function that is defined on this data."""
    require(all(isinstance(own, f.Feature) for own in features), "a feature is something else")
    if features:
        validate(f.conjunction(f.Comparison(feature, ">", 0.0) for feature in features), sample)


def _alphabet(document: dict[str, Any], sample: Dataset) -> Alphabet:
    step, start, d = tuple(document["step"]), document["start"], sample.d
    require_step(step, d)
    columns: list[Column] = [
        parse_feature(own) if isinstance(own, str) else parse(own["formula"]) for own in document["columns"]
    ]
    require(columns, "it has no columns")
    require_features([own for own in columns if isinstance(own, f.Feature)], sample)
    for pair in (own for own in columns if isinstance(own, f.Formula)):
        require(d and pair.body is pair and pair.nesting <= _COLUMN_NESTING, f"{pair} cannot be a column")
        validate(pair, sample)

    scopes = tuple(map(parse, document["scopes"]))
    require(scopes[:1] == (f.TRUE,), "the first scope is not `true`")
    for scope in scopes[1:]:
        bounds_only = all(isinstance(part, f.Size | f.Within) for part in f.conjuncts(scope))
        require(d and bounds_only, f"{scope} is no scope")
        validate(scope, sample)

    spots = _spots(document["spots"], step)
    require(start is None or (d and is_whole(start, 0, len(spots))), "the start is not one of the spots")
    relations = tuple(map(Relation.from_text, document["relations"]))
    alphabet = Alphabet(step, tuple(columns), relations, scopes, spots, start)
    require(len(set(alphabet.all_relations)) == len(relations) + 2, "a relation is listed twice")
    for relation in relations:
        require(d, "a table has no relations")
        relation.products(d)
    return alphabet


def _spots(listed: list[Any], step: tuple[int, ...]) -> np.ndarray:
    for spot in listed:
        require(len(spot) == len(step), "a spot has the wrong number of axes")
        for (start, stop), stride in zip(spot, step, strict=True):
            is_run = is_whole(start, 0, OPEN) and (stop is None or is_whole(stop, start + 1, OPEN))
            require(is_run and not start % stride and not (stop or 0) % stride, "a spot is not on the step")
    ends = [OPEN if end is None else end for spot in listed for run in spot for end in run]
    return np.array(ends, np.int64).reshape(len(listed), len(step), 2)


def _nodes(trees: list[dict[str, Any]], sizes: list[int], slots: int) -> Tree:
    """The nodes of all the trees, end to end. Children still count from the root of their own tree."""
    count = sum(sizes)

    def joined(name: str, dtype: type | None = None) -> np.ndarray:
        require([len(tree[name]) for tree in trees] == sizes, f"{name} does not have an entry for each node")
        return np.concatenate([np.array(tree[name], dtype) for tree in trees])

    numbers = {name: joined(name, float) for name in (*_NUMBERS, "value")}
    for name, array in numbers.items():
        require_numbers(array, name, *((count, slots) if name == "value" else (count,)))
    support = joined("support")
    require_indices(support, "support", 1 << 53, count)
    decisions = np.stack([joined(name) for name in _DECISIONS], axis=1)
    require(decisions.dtype.kind == "i" and decisions.ndim == 2, "a tree's indices are not whole numbers")
    return Tree(decisions=decisions, support=support, **numbers)


def _branches(nodes: Tree, sizes: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the inner nodes, and those of their two children."""
    parents = np.flatnonzero(~nodes.is_leaf)
    roots = np.repeat(np.cumsum(sizes) - sizes, sizes)[parents]
    return parents, nodes.decisions[parents[:, None], [YES, NO]] + roots[:, None]


def _check_branches(nodes: Tree, sizes: list[int]) -> None:
    require((nodes.decisions[nodes.is_leaf] == LEAF).all(), "a leaf has a decision")
    last_child = np.maximum(nodes.decisions[:, YES], nodes.decisions[:, NO])
    require((last_child < np.repeat(sizes, sizes)).all(), "the nodes do not form a tree")
    parents, children = _branches(nodes, sizes)
    require((children > parents[:, None]).all(), "a node does not come after its parent")
    # So no root is a child, and each other node must be one once.
    times = np.bincount(children.ravel(), minlength=1)
    require(times.max() <= 1 and children.size == sum(sizes) - len(sizes), "the nodes do not form a tree")


def _check_questions(nodes: Tree, alphabet: Alphabet) -> None:
    inner = ~nodes.is_leaf
    relation, scope, column, above = nodes.decisions[inner].T[[RELATION, SCOPE, COLUMN, ABOVE]]
    at_spot = scope < 0
    require_indices(relation, "relation", len(alphabet.all_relations), None)
    require_indices(column, "column", len(alphabet.columns), None)
    require_indices(above, "above", 2, None)
    require_indices(scope[~at_spot], "scope", len(alphabet.scopes), None)
    require_indices(~scope[at_spot], "scope", len(alphabet.spots), None)
    if alphabet.d:
        require((relation[at_spot] == GLOBAL).all(), "a spot stands under another relation than U")
    is_pair = np.array([isinstance(entry, f.Formula) for entry in alphabet.columns])[column]
    asks_truth = (above == 1) & (nodes.threshold[inner] == TRUTH_LEVEL)
    require(asks_truth[is_pair].all(), f"a formula's column is not asked for > {TRUTH_LEVEL}")


def _check_chains(nodes: Tree, sizes: list[int], alphabet: Alphabet) -> None:
    parents, children = _branches(nodes, sizes)
    # The links of the chain that is open at each node.
    links = [int(alphabet.start is not None)] * sum(sizes)
    rows = np.vstack([parents, children.T, nodes.decisions[parents, RELATION]])
    for node, yes, no, relation in zip(*rows.tolist(), strict=True):
        links[no] = links[node]
        if relation == GLOBAL:
            links[yes] = 1
        else:
            require(relation == IDENTITY or links[node], "a relation leads away from no world")
            links[yes] = links[node] + (relation != IDENTITY)
    require(max(links) <= MAX_MODAL_DEPTH + 1, f"a rule nests more than {MAX_MODAL_DEPTH} modalities")


def _check_leaves(nodes: Tree, baseline: np.ndarray, numeric: bool) -> None:
    value, fit = nodes.value[nodes.is_leaf], nodes.fit[nodes.is_leaf]
    if numeric:
        require(baseline[0] or not fit.any(), "a leaf has an error, and the target no variance")
        require((np.abs(value) <= 1e150).all(), "a leaf's value is too large")
    else:
        require((value >= 0).all() and np.allclose(value.sum(axis=1), 1), "a leaf's shares do not sum to 1")
        require(baseline[value.argmax(axis=1)].all(), "a leaf predicts a class that never occurred")
