"""Whether the state of a loaded selector or rule list is one that `fit` could have left.

Each check takes the model, and a `sample` of data with its schema.
"""

from typing import Any

import numpy as np
import pandas as pd

from modalsym.checking.validation import validate
from modalsym.data.dataset import Dataset, world_slices
from modalsym.features.windows import Window
from modalsym.io.model_trees import require_features, require_step
from modalsym.io.model_values import is_array, is_whole, require, require_indices, require_numbers
from modalsym.logic import formulas as f
from modalsym.logic.relations import relation_set
from modalsym.selection.base import Selection
from modalsym.selection.columns import Columns

_FAR = 10**18


def _check_window(window: Any, d: int) -> None:
    require(isinstance(window, Window) and (window.runs or window.shares), "a window is something else")
    if window.runs is not None:
        ends = [end for start, stop in window.runs for end in (start, stop) if end is not None]
        holds = len(window.runs) == d and all(is_whole(end, -_FAR, _FAR) for end in ends)
        require(holds, "a window is not a slice for each axis")
    if window.shares is not None:
        holds = len(window.shares) == d and all(0 <= start < stop <= 1 for start, stop in window.shares)
        require(holds, "a window's shares are not between 0 and 1")
    hash(window)


def _check_columns(columns: Any, sample: Dataset) -> None:
    require(isinstance(columns, Columns) and columns.variables == sample.variables, "its columns are others'")
    require(bool(columns.windows) == bool(sample.d), "its windows do not fit its axes")
    for window in columns.windows:
        _check_window(window, sample.d)
    limits = [len(columns.variables), max(1, len(columns.windows)), len(columns.functions)]
    require_indices(columns.triples, "triples", limits, None, 3)
    distinct = len(np.unique(columns.triples, axis=0))
    require(0 < len(columns) == distinct, "a column is listed twice, or none is")
    functions = [f.Feature(name, sample.variables[0], share) for name, share in columns.functions]
    for function in functions:
        require(function.parameter is None or type(function.parameter) is float, "a parameter is no number")
    require_features(functions, sample)


def _require_table(table: Any, name: str, *columns: str) -> None:
    require(isinstance(table, pd.DataFrame) and set(columns) <= set(table.columns), f"{name} lacks a column")


def check_search(model: Any, sample: Dataset) -> None:
    _check_columns(model.columns_, sample)
    require(is_array(model.support_, "b", None), "support_ is no mask")
    require_indices(model.order_, "order_", len(model.support_), len(model.columns_))
    require(model.support_.sum() == len(model.columns_), "support_ does not fit the columns")


def check_protocol(model: Any, sample: Dataset) -> None:
    _check_columns(model.columns_, sample)
    count = len(model.columns_)
    headings = ("variable", "window", "feature", "unsupervised", "supervised", "selected")
    _require_table(model.scores_, "scores_", *headings)
    if model.validation_ is not None:
        _require_table(model.validation_, "validation_", "column", "passed")
    gaps = model.gaps_
    require(is_array(gaps, "f", count, None, 2) and not np.isinf(gaps).any(), "gaps_ is misshapen")
    require(all(len(stage.scores) == len(stage.kept) for stage in model.stages_), "a stage is misshapen")
    features = [] if model.features is None else model.features
    listed = isinstance(features, str | f.Feature | list | tuple | np.ndarray)
    require(listed or callable(features), "features is no list")
    if (projection := model.projection_) is not None:
        require_numbers(projection.scaling, "the projection's scaling", 3, count)
        require(projection.scaling[2].all(), "the projection's scaling has a unit of 0")
        width = projection.estimator.transform(np.zeros((1, count))).shape[1]
        require(len(projection.components.variables) == width, "the projection's components are misshapen")
        _check_columns(projection.components, Dataset(np.zeros((1, width)), projection.components.variables))


def check_fsmsid(model: Any, sample: Dataset) -> None:
    check_search(model, sample)
    count, intervals = len(model.path_), len(model.intervals_)
    require(count and set(model.path_) <= set(model.intervals_), "path_ names unknown intervals")
    require(model.given_ends_ in (True, False), "given_ends_ is no truth value")
    require_indices(model.chosen_, "chosen_", intervals, count)
    require_indices(model.ends_, "ends_", len(model.columns_), count, 2)
    require_numbers(model.weights_, "weights_", intervals)
    require_numbers(model.spans_, "spans_", count)
    require(is_array(model.centres_, "f", count, len(model.classes_), 2), "centres_ is misshapen")


def check_mefs(model: Any, sample: Dataset) -> None:
    require_step(model.step_, sample.d)
    if not isinstance(model.start, str):
        world_slices(model.start)
    for test in model.tests_:
        validate(test, sample)
    require_numbers(model.weights_, "weights_", len(model.tests_), len(model.classes_))
    require_numbers(model.intercept_, "intercept_", len(model.classes_))
    require(isinstance(model.selection_, Selection), "selection_ is something else")
    require_features(model.selection_.features, sample)
    relation_set(model.selection_.relations, sample.d)
    model.get_feature_names_out()


def check_rule_list(model: Any, sample: Dataset) -> None:
    classes, rules = set(model.classes_.tolist()), model.rules_
    require(isinstance(rules, list) and rules[-1].formula.body == f.TRUE, "its last rule is not `true`")
    for rule in rules:
        validate(rule.formula, sample)
        require(rule.prediction in classes, "a rule predicts an unknown class")
        measured = is_whole(rule.support, 0, _FAR) and 0 <= rule.confidence <= 1 and 0 <= rule.lift < np.inf
        require(measured, "a rule's metrics are out of range")
    require(type(model.fidelity_) is float, "fidelity_ is no number")


def check_smoother(model: Any, sample: Dataset) -> None:
    curves = sample.variables if sample.d else ("x0",)
    require(sample.d <= 1 and model.variables_ == curves, "its curves are others'")
    require_numbers(model.smoothing_, "smoothing_", len(model.variables_))
    require((model.smoothing_ >= 0).all(), "smoothing_ is negative")
    require(model.grid is None or np.asarray(model.grid, float).ndim == 1, "the grid is no list of numbers")
    orders = getattr(model, "orders", [0])
    in_range = all(order in range(model.degree + 1) for order in orders)
    require(len(orders) and in_range, "an order is out of range")


def check_components(model: Any, sample: Dataset) -> None:
    check_smoother(model, sample)
    shortest, longest = model.lengths_
    require_indices(model.orders_, "orders_", model.degree + 1, None)
    variables, scores = len(model.variables_), len(model.orders_)
    ordered = is_whole(shortest, 1, _FAR) and is_whole(longest, shortest, _FAR)
    require(scores and ordered, "its sizes are out of range")
    require_numbers(model.components_, "components_", variables * scores, longest)
    size = model._basis(longest).size
    require_numbers(model.mean_, "mean_", variables, size)
    require_numbers(model.projections_, "projections_", variables, scores, size)


def check_neighbours(model: Any, sample: Dataset) -> None:
    check_components(model, sample)
    count = len(model.variables_) * len(model.orders_)
    require_numbers(model.scales_, "scales_", count)
    require_indices(model.labels_, "labels_", len(model.classes_), None)
    require(len(np.unique(model.labels_)) == len(model.classes_), "a class has no curves")
    width = model._chosen(np.zeros((1, count))).shape[1]
    require_numbers(model.training_scores_, "training_scores_", len(model.labels_), width)
    require(width and is_whole(model.n_neighbors_, 1, len(model.labels_) + 1), "its counts are out of range")
