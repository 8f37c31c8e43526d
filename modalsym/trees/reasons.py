"""Which of a model's rules account for its prediction on an instance."""

import functools
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_regressor
from sklearn.utils.validation import check_is_fitted

from modalsym.checking.witnesses import find_evidence
from modalsym.data.dataset import Dataset
from modalsym.errors import ModalsymError, unknown_name
from modalsym.logic.formulas import Comparison, Formula
from modalsym.trees.fitted import OWNERS, TreeModel
from modalsym.trees.forest import ModalForest
from modalsym.trees.rule_list import RuleList
from modalsym.trees.rules import Rule, leaf_rule


def require_rules(model: Any) -> None:
    if not isinstance(model, TreeModel | RuleList):
        raise ModalsymError(
            f"Expected a modal tree, a modal forest or a rule list, and got a {type(model).__name__}."
        )
    check_is_fitted(model)


def weightiest_rules(model: Any, data: Dataset, most: int) -> list[list[Rule]]:
    """For each instance, the rule that fired, or for a forest the `most` distinct ones that weighed most.

    A forest's rule weighs by its leaf's vote for the predicted class, or by how near its number is to the
    prediction. Where leaves vote alike, the one with more training instances behind it comes first.
    """
    if not isinstance(model, ModalForest):
        return [[model.rules_[index]] for index in model.apply(data)]
    reached = model._router.leaves(model._align(data), model.n_jobs)
    rule_at = functools.cache(lambda tree, leaf: leaf_rule(model, model.trees_[tree], leaf))
    chosen = []
    for leaves, weights in zip(reached.tolist(), _leaf_weights(model, reached), strict=True):
        distinct: dict[Formula, Rule] = {}
        for tree in np.argsort(-weights, kind="stable").tolist():
            rule = rule_at(tree, leaves[tree])
            distinct.setdefault(rule.formula, rule)
            if len(distinct) == most:
                break
        chosen.append(list(distinct.values()))
    return chosen


def _leaf_weights(forest: ModalForest, reached: np.ndarray) -> np.ndarray:
    """How much each of `(instances, trees)` leaves weighs in the prediction on its instance."""
    columns = list(zip(forest.trees_, reached.T, strict=True))
    values = np.stack([tree.value[leaves] for tree, leaves in columns], axis=1)
    support = np.stack([tree.support[leaves] for tree, leaves in columns], axis=1)
    mean = values.mean(axis=1, keepdims=True)
    if is_regressor(forest):
        errors = np.abs(values - mean)[..., 0]
        votes = 1 / (1 + errors / np.maximum(errors.mean(axis=1, keepdims=True), np.finfo(float).tiny))
    else:
        votes = np.take_along_axis(values, mean.argmax(axis=2, keepdims=True), axis=2)[..., 0]
    return votes * support / (support + 2)


def rule_importances(model: RuleList, by: str) -> pd.Series:
    """As a tree's `importances`, for a list: each rule shares its support among its atoms or relations."""
    if by not in OWNERS:
        raise ModalsymError(unknown_name("kind of importance", by, OWNERS))
    totals: dict[str, float] = defaultdict(float)
    for rule in model.rules_[:-1]:
        for owner in (owners := OWNERS[by](rule.formula)):
            totals[owner] += rule.support / len(owners)
    shares = pd.Series(totals, dtype=float)
    return (shares / (shares.sum() or 1)).sort_values(ascending=False, kind="stable")


def witness_density(model: Any, data: Dataset, sample: int = 100) -> dict[str, np.ndarray]:
    """For each variable, the share of the evidence at each point, over some of the instances.

    Each instance counts once. That is split evenly among its rule's readings, and then over their worlds.
    """
    some = data[np.sort(np.random.default_rng(0).permutation(len(data))[:sample])]
    density: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(data.shape[2:]))
    for row, rules in enumerate(weightiest_rules(model, some, 2)):
        readings = [
            (reading.atom.feature.variable, evidence.world)
            for rule in rules
            for evidence in find_evidence(rule.formula, some, row).walk()
            for reading in evidence.readings
            if isinstance(reading.atom, Comparison) and evidence.world is not None
        ]
        for variable, world in readings:
            points = density[variable][tuple(slice(*run) for run in world)]
            points += 1 / len(readings) / points.size
    total = sum(own.sum() for own in density.values())
    return {variable: own / total for variable, own in density.items()}
