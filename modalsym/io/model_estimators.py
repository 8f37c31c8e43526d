"""Estimators as JSON and back: their type, their parameters and what `fit` left."""

import importlib
import re
from collections.abc import Set
from dataclasses import asdict, dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from modalsym.data.dataset import Axis, Dataset
from modalsym.data.schema import Schema
from modalsym.errors import ModalsymError
from modalsym.features.builtin import BUILTIN
from modalsym.features.registry import register_feature, registered
from modalsym.io.model_trees import TREE_STATE, adopt_trees, encode_trees
from modalsym.io.model_values import class_in, decode, encode, is_array, is_listed, refuse, require
from modalsym.logic import formulas as f
from modalsym.trees.fitted import TreeModel

#: Each type that a file may name: its module, and which function of `model_selectors` checks its state.
_TYPES = {
    "ModalTreeClassifier": ("modalsym.trees.tree", None),
    "ModalTreeRegressor": ("modalsym.trees.tree", None),
    "ModalForestClassifier": ("modalsym.trees.forest", None),
    "ModalForestRegressor": ("modalsym.trees.forest", None),
    "RuleList": ("modalsym.trees.rule_list", "check_rule_list"),
    "FeatureSelector": ("modalsym.selection.selector", "check_protocol"),
    "FCBF": ("modalsym.selection.redundancy", "check_search"),
    "MIFS": ("modalsym.selection.redundancy", "check_search"),
    "MRMR": ("modalsym.selection.redundancy", "check_search"),
    "ConsistencySearch": ("modalsym.selection.redundancy", "check_search"),
    "ReliefF": ("modalsym.selection.relieff", "check_search"),
    "PerClassSelector": ("modalsym.selection.wrappers", "check_search"),
    "ForwardSearch": ("modalsym.selection.wrappers", "check_search"),
    "MEFS": ("modalsym.selection.mefs", "check_mefs"),
    "FSMSID": ("modalsym.selection.fsmsid", "check_fsmsid"),
    "CurveDerivatives": ("modalsym.selection.smoothing", "check_smoother"),
    "FunctionalPCA": ("modalsym.selection.functional", "check_components"),
    "FunctionalKNN": ("modalsym.selection.functional", "check_neighbours"),
}
MODELS = {name: module for name, (module, _) in _TYPES.items()}
#: With the projections that a selector may hold as a stage.
_ESTIMATORS = MODELS | {"PCA": "sklearn.decomposition", "TruncatedSVD": "sklearn.decomposition"}
_FITTED = re.compile(r"[a-z][a-z0-9_]*[a-z0-9]_")
#: What users list names in, besides lists, tuples and arrays. They are saved as lists.
_NAMES = Set | pd.Index
MAX_AXES = 16


@dataclass(frozen=True)
class Unsaved:
    """Stands for a parameter that was code, such as a score function. Only `fit` would need it."""

    name: str

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        raise ModalsymError(f"{self.name} was not saved with the model. Give it again with set_params.")


class Writer:
    """Turns an estimator, and any that it holds, into JSON's types."""

    def __init__(self) -> None:
        #: The names of the user's own functions that the model needs.
        self.functions: set[str] = set()

    def estimator(self, model: Any) -> dict[str, Any]:
        if not is_listed(_ESTIMATORS, model):
            refuse(model)
        for name, function in getattr(model, "functions_", {}).items():
            register_feature(function, name)  # an unpickled model brings its own
        parameters = {
            name: encode(value, self._feature if name == "features" else self._parameter)
            for name, value in model.get_params(deep=False).items()
        }
        document = {"is": "estimator", "type": type(model).__name__, "parameters": parameters}
        if output := getattr(model, "_sklearn_output_config", {}).get("transform"):
            document["output"] = output
        state = {name: value for name, value in vars(model).items() if _is_state(type(model), name)}
        if schema := getattr(model, "schema_", None):
            axes = [axis and _axis_fields(axis) for axis in schema.axes]
            document["schema"] = {"variables": list(schema.variables), "named": schema.named, "axes": axes}
            self.functions |= _own_functions(model)
        if state:
            document["state"] = {name: encode(value, self.estimator) for name, value in state.items()}
        return document | (encode_trees(model) if hasattr(model, "trees_") else {})

    def _parameter(self, value: Any) -> Any:
        if is_listed(_ESTIMATORS, value):
            return self.estimator(value)
        if isinstance(value, _NAMES):
            return encode(list(value), self._parameter)
        if isinstance(value, np.random.RandomState):
            return None
        name = value.name if isinstance(value, Unsaved) else getattr(value, "__name__", type(value).__name__)
        return {"is": "unsaved", "name": str(name)}

    def _feature(self, value: Any) -> Any:
        """Functions are given by name, as a user could have given them."""
        name = getattr(value, "__name__", "")
        if name in BUILTIN or registered(name):
            return name
        if isinstance(value, _NAMES):
            return encode(list(value), self._feature)
        return self._parameter(value)


def _axis_fields(axis: Axis) -> dict[str, Any]:
    return asdict(axis) | {"origin": float(axis.origin), "spacing": float(axis.spacing)}


def _is_state(kind: type, name: str) -> bool:
    """Whether an attribute is saved under "state". Those of the class are worked out on demand."""
    return bool(_FITTED.fullmatch(name)) and name not in ("schema_", *TREE_STATE) and not hasattr(kind, name)


def _own_functions(model: Any) -> set[str]:
    """The names of the registered functions that a fitted model reads."""
    if hasattr(model, "trees_"):
        parts = model.alphabet_.columns
    else:
        parts = [*getattr(model, "tests_", ()), *(rule.formula for rule in getattr(model, "rules_", ()))]
    features = [part for part in parts if isinstance(part, f.Feature)]
    features += (feature for part in parts if isinstance(part, f.Formula) for feature in part.features)
    names = {feature.function for feature in features}
    names |= {name for name, _ in getattr(getattr(model, "columns_", None), "functions", ())}
    return {name for name in names if name and registered(name)}


def read_estimator(document: dict[str, Any]) -> Any:
    """The estimator of a `Writer`'s document, checked. What is amiss raises whatever exception it meets."""
    if document["is"] == "unsaved":
        return Unsaved(str(document["name"]))
    require(document["is"] == "estimator", f"it holds a {document['is']!r}")
    require(document["type"] in _ESTIMATORS, f"{document['type']!r} is not a type of model")
    kind = class_in(_ESTIMATORS, document["type"])
    # A parameter that this release lacks never changes a prediction: that would take a new version.
    known = kind().get_params(deep=False)
    parameters = {
        name: decode(own, read_estimator) for name, own in document["parameters"].items() if name in known
    }
    model = kind(**parameters)
    if "output" in document:
        require(document["output"] in ("default", "pandas", "polars"), "its output is of no known kind")
        model.set_output(transform=document["output"])
    for name, own in document.get("state", {}).items():
        require(_is_state(kind, name), f"{name!r} is no fitted attribute")
        setattr(model, name, decode(own, read_estimator))
    if document["type"] in MODELS and document.keys() & {"schema", "state", "trees"}:
        saved = {name: value for name, value in parameters.items() if not isinstance(value, Unsaved)}
        _check_parameters(kind(**saved))
        model.schema_ = _schema(document["schema"])
        _check_state(model, document)
    return model


def _check_parameters(model: Any) -> None:
    if isinstance(model, TreeModel):
        model._check_parameters()
    elif hasattr(model, "_parameter_constraints"):
        model._validate_params()


def _schema(document: dict[str, Any]) -> Schema:
    variables = document["variables"]
    axes = [None if fields is None else Axis(**fields) for fields in document["axes"]]
    require(variables and all(isinstance(name, str) for name in variables), "its variables are not names")
    require(len(axes) <= MAX_AXES, f"it has more than {MAX_AXES} axes")
    for axis in filter(None, axes):
        numbers = all(type(own) in (int, float) and abs(own) < 1e300 for own in (axis.origin, axis.spacing))
        require(numbers and isinstance(axis.unit, str), "an axis is not an origin, a spacing and a unit")
    return Schema(tuple(variables), bool(document["named"]), tuple(axes))


def _check_state(model: Any, document: dict[str, Any]) -> None:
    schema = model.schema_
    sample = Dataset(np.zeros((1, len(schema.variables), *[1] * schema.d)), schema.variables)
    options = getattr(model, "read_options_", {})
    kinds = {"patch_size": int, "band_axis": int, "dayfirst": bool}
    for name, value in options.items():
        require(type(value) is kinds.get(name, str), "a reading option is amiss")
    if is_classifier(model):
        require(is_array(model.classes_, "biufUOMm", None), "its classes are not an array")
        require(0 < len(model.classes_) == len(set(model.classes_.tolist())), "a class is listed twice")
    if isinstance(model, TreeModel):
        adopt_trees(model, document, sample)
    if check := _TYPES[document["type"]][1]:
        # A tree opens sooner without the selectors' modules.
        getattr(importlib.import_module("modalsym.io.model_selectors"), check)(model, sample)
        model.functions_ = {name: registered(name) for name in _own_functions(model)}
