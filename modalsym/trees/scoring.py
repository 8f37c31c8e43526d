"""How well a model or a rule does on labelled data."""

import math
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_regressor
from sklearn.metrics import r2_score
from sklearn.utils.validation import has_fit_parameter

from modalsym.checking.checker import check_many
from modalsym.data.dataset import Dataset
from modalsym.data.labels import respelled
from modalsym.errors import DataError
from modalsym.trees.rules import Rule
from modalsym.trees.targets import checked_labels, numeric_values

Fold = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Scores:
    count: int
    #: accuracy, balanced_accuracy and macro_f1; for a numeric target r2, rmse and mae.
    metrics: dict[str, float]
    #: A row for each true class and a column for each predicted one. None for a numeric target.
    confusion: pd.DataFrame | None = None


def model_labels(model: Any, y: Any, count: int) -> np.ndarray:
    """The labels as the model spells them: one file's 1 is another's "1" or "1.0". Unknown ones stay."""
    labels = checked_labels(y, count, type(model).__name__)
    if is_regressor(model):
        return numeric_values(labels)
    classes = model.classes_.tolist()
    spelled = respelled(labels.tolist(), classes)
    if unknown := sorted(set(spelled) - set(classes), key=str):
        listed = ", ".join(map(repr, unknown[:5])) + ", ..." * (len(unknown) > 5)
        warnings.warn(f"The model never saw the label {listed}, so it gets those wrong.", stacklevel=2)
    return np.array(spelled, object)


def score(model: Any, y: Any, predicted: np.ndarray) -> Scores:
    """The scores of a fitted model's predictions."""
    truth = model_labels(model, y, len(predicted))
    if is_regressor(model):
        errors = predicted - truth
        r2 = float(r2_score(truth, predicted)) if len(truth) > 1 else math.nan
        rmse, mae = math.sqrt(np.mean(errors**2)), float(np.abs(errors).mean())
        return Scores(len(truth), {"r2": r2, "rmse": rmse, "mae": mae})
    classes = list(dict.fromkeys([*model.classes_.tolist(), *truth.tolist()]))
    slots = {label: slot for slot, label in enumerate(classes)}
    counts = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(counts, tuple([slots[label] for label in own.tolist()] for own in (truth, predicted)), 1)
    hits, true, guessed = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)
    met = true + guessed > 0
    metrics = {
        "accuracy": float(hits.sum() / len(truth)),
        "balanced_accuracy": float(np.mean(hits[true > 0] / true[true > 0])),
        "macro_f1": float(np.mean(2 * hits[met] / (true + guessed)[met])),
    }
    return Scores(len(truth), metrics, pd.DataFrame(counts, index=classes, columns=classes))


def evaluate(model: Any, X: Any, y: Any) -> Scores:
    return score(model, y, model.predict(X))


def out_of_bag(forest: Any, y: np.ndarray) -> Scores | None:
    """The scores on the training instances that some tree left out, if there are any."""
    values = forest.oob_prediction_[:, None] if is_regressor(forest) else forest.oob_decision_function_
    seen = ~np.isnan(values[:, 0])
    predicted = values[seen, 0] if is_regressor(forest) else forest.classes_[values[seen].argmax(axis=1)]
    return score(forest, y[seen], predicted) if seen.any() else None


def fit(model: Any, X: Any, y: Any, groups: np.ndarray | None) -> Any:
    """Fit, with the groups if the model takes any."""
    grouped = groups is not None and has_fit_parameter(model, "groups")
    return model.fit(X, y, **({"groups": groups} if grouped else {}))


def folds(model: Any, data: Dataset, y: np.ndarray, groups: Any, count: int, seed: int = 0) -> list[Fold]:
    """Training and test rows that share no group, and no point where the instances were cut from a scene."""
    from modalsym.data.splitting import seeded_folds  # only cross-validation needs the splitters

    units, unit = (len(data), "instances") if groups is None else (len(np.unique(groups)), "groups")
    if not 2 <= count <= units:
        raise DataError(
            f"Cross-validation takes from 2 folds up to one for each of the {units} {unit}, not {count}."
        )
    return seeded_folds(data, y, groups, count, not is_regressor(model), seed)


def cross_validate(model: Any, data: Dataset, y: np.ndarray, groups: Any, splits: Iterable[Fold]) -> Scores:
    """The scores of each instance's prediction by a copy of the fitted model that has not seen it."""
    rows, predicted = [], []
    for train, test in splits:
        copy = fit(clone(model), data[train], y[train], None if groups is None else groups[train])
        rows.append(test)
        predicted.append(copy.predict(data[test]))
    return score(model, y[np.concatenate(rows)], np.concatenate(predicted))


def rescored(rule: Rule, holds: np.ndarray, labels: np.ndarray) -> Rule:
    """A rule with its metrics on the instances where it `holds`. They are NaN if there are none."""
    support, covered = int(holds.sum()), labels[holds]
    if not support:
        return replace(rule, support=0, confidence=math.nan, lift=None if rule.lift is None else math.nan)
    if rule.lift is None:
        error, variance = float(np.mean((covered - rule.prediction) ** 2)), float(labels.var())
        confidence = 1 - error / variance if variance else math.nan if error else 1.0
        return replace(rule, support=support, confidence=confidence)
    confidence, share = float(np.mean(covered == rule.prediction)), float(np.mean(labels == rule.prediction))
    lift = confidence / share if share else math.nan
    return replace(rule, support=support, confidence=confidence, lift=lift)


def leading_rules(model: Any, most: int | None) -> list[Rule]:
    return model.best_rules(most) if most and hasattr(model, "best_rules") else model.rules_[:most]


def rescore(model: Any, X: Any, y: Any, most: int | None = None) -> list[Rule]:
    """A model's rules, or the first `most`, in their order and with their metrics on other data."""
    rules: Sequence[Rule] = leading_rules(model, most)
    data = model.schema_.align(X)
    labels = model_labels(model, y, len(data))
    if hasattr(model, "estimators_"):
        truth: Iterable[np.ndarray] = check_many([rule.formula for rule in rules], data)
    else:
        fired = model.apply(data)
        truth = (fired == index for index in range(len(rules)))
    return [rescored(rule, holds, labels) for rule, holds in zip(rules, truth, strict=True)]
