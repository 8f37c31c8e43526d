"""The alphabet and the trees of a model, as JSON and back.

Kernels index with these numbers and check nothing, so all of it is checked here.
"""

from typing import Any

import numpy as np
from sklearn.base import is_regressor

from modalsym.checking.validation import validate
from modalsym.data.dataset import Dataset
from modalsym.io.model_values import is_whole, require, require_indices, require_numbers
from modalsym.logic import formulas as f
from modalsym.logic.parsing import parse, parse_feature
from modalsym.logic.relations import Relation
from modalsym.trees.alphabet import GLOBAL, IDENTITY, OPEN, Alphabet, Column
from modalsym.trees.learner import MAX_MODAL_DEPTH
from modalsym.trees.structure import ABOVE, COLUMN, LEAF, NO, RELATION, SCOPE, YES, Tree
from modalsym.trees.table import TRUTH_LEVEL

#: The attributes that this module saves, or that `_adopt` works out.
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
            {name: tree.decisions[:, field].tolist() for name, field in _DECISIONS.items()}
            | {name: getattr(tree, name).tolist() for name in (*_NUMBERS, "support", "value")}
            for tree in model.trees_
        ],
    }


def adopt_trees(model: Any, document: dict[str, Any], sample: Dataset) -> None:
    """Give a model, which has its schema and classes, the trees of a file. `sample` has that schema."""
    alphabet, baseline = _alphabet(document["alphabet"], sample), np.array(document["baseline"], float)
    require_numbers(baseline, "baseline", 1 if is_regressor(model) else len(model.classes_))
    require((baseline >= 0).all(), "the baseline is negative")
    trees = [_tree(own, alphabet, len(baseline)) for own in document["trees"]]
    require(len(trees) == 1 or (trees and model._is_forest), f"it has {len(trees)} trees")
    for tree in trees:
        value, fit = tree.value[tree.is_leaf], tree.fit[tree.is_leaf]
        if is_regressor(model):
            require(baseline[0] or not fit.any(), "a leaf has an error, and the target no variance")
            require((np.abs(value) <= 1e150).all(), "a leaf's value is too large")
        else:
            require(
                (value >= 0).all() and np.allclose(value.sum(axis=1), 1), "a leaf's shares do not sum to 1"
            )
            require(baseline[value.argmax(axis=1)].all(), "a leaf predicts a class that never occurred")
    model._adopt(alphabet, trees, baseline)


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
        require(
            d and all(isinstance(own, f.Size | f.Within) for own in f.conjuncts(scope)),
            f"{scope} is no scope",
        )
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
        require(len(spot) == len(step), f"the spot {spot} has the wrong number of axes")
        for (start, stop), own in zip(spot, step, strict=True):
            is_run = is_whole(start, 0, OPEN) and (stop is None or is_whole(stop, start + 1, OPEN))
            require(
                is_run and not start % own and not (stop or 0) % own, f"the spot {spot} is not on the step"
            )
    ends = [OPEN if end is None else end for spot in listed for run in spot for end in run]
    return np.array(ends, np.int64).reshape(len(listed), len(step), 2)


def _tree(document: dict[str, Any], alphabet: Alphabet, slots: int) -> Tree:
    count = len(document["yes"])
    require(count, "a tree has no nodes")
    numbers = {name: np.array(document[name], float) for name in (*_NUMBERS, "value")}
    for name, array in numbers.items():
        require_numbers(array, name, *((count, slots) if name == "value" else (count,)))
    support = np.array(document["support"])
    require_indices(support, "support", 1 << 53, count)
    decisions = np.stack([np.array(document[name]) for name in _DECISIONS], axis=1)
    require(decisions.dtype.kind == "i" and decisions.ndim == 2, "a tree's indices are not whole numbers")
    _check_decisions(decisions, numbers["threshold"], alphabet)
    return Tree(decisions=decisions.astype(np.int32), support=support, **numbers)


def _check_decisions(decisions: np.ndarray, thresholds: np.ndarray, alphabet: Alphabet) -> None:
    nodes = np.flatnonzero(decisions[:, YES] >= 0)
    splits = decisions[nodes]
    require((np.delete(decisions, nodes, axis=0) == LEAF).all(), "a leaf has a decision")
    children = splits[:, [YES, NO]]
    require((children > nodes[:, None]).all(), "a node does not come after its parent")
    once = np.array_equal(np.sort(children, axis=None), np.arange(1, len(decisions)))
    require(once, "the nodes do not form a tree")

    relation, scope, column, above = (splits[:, field] for field in (RELATION, SCOPE, COLUMN, ABOVE))
    require_indices(relation, "relation", len(alphabet.all_relations), None)
    require_indices(column, "column", len(alphabet.columns), None)
    require_indices(above, "above", 2, None)
    require_indices(scope[scope >= 0], "scope", len(alphabet.scopes), None)
    require_indices(~scope[scope < 0], "scope", len(alphabet.spots), None)
    require(
        not alphabet.d or (relation[scope < 0] == GLOBAL).all(), "a spot stands under another relation than U"
    )
    pairs = np.array([isinstance(alphabet.columns[index], f.Formula) for index in column.tolist()], bool)
    asks_truth = (above == 1) & (thresholds[nodes] == TRUTH_LEVEL)
    require(asks_truth[pairs].all(), f"a formula's column is not asked for > {TRUTH_LEVEL}")

    # The links of the chain that is open at each node.
    links = [int(alphabet.start is not None)] * len(decisions)
    for node, (yes, no), own in zip(nodes.tolist(), children.tolist(), relation.tolist(), strict=True):
        require(own in (GLOBAL, IDENTITY) or links[node], "a relation leads away from no world")
        links[yes], links[no] = 1 if own == GLOBAL else links[node] + (own != IDENTITY), links[node]
    require(max(links) <= MAX_MODAL_DEPTH + 1, f"a rule nests more than {MAX_MODAL_DEPTH} modalities")
