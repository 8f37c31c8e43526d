"""The values that models hold, as JSON and back. Only the types listed here can come out of a file.

None, truth values, finite numbers, texts and lists are themselves. Anything else is an object, whose
"is" says what it is.
"""

import dataclasses
import importlib
import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from modalsym.data.limits import check_size
from modalsym.errors import ModelFileError
from modalsym.logic.formulas import Feature, Formula
from modalsym.logic.parsing import parse, parse_feature
from modalsym.logic.relations import Relation

#: The classes that are saved field by field, and their modules.
_RECORDS = {
    "Window": "modalsym.features.windows",
    "SlidingWindows": "modalsym.features.windows",
    "NestedWindows": "modalsym.features.windows",
    "Columns": "modalsym.selection.columns",
    "Selection": "modalsym.selection.base",
    "Outcome": "modalsym.selection.stages",
    "Projection": "modalsym.selection.selector",
    "Rule": "modalsym.trees.rules",
}
_TEXTS: dict[str, tuple[type, Callable[[str], Any]]] = {
    "formula": (Formula, parse),
    "feature": (Feature, parse_feature),
    "relation": (Relation, Relation.from_text),
}

Other = Callable[[Any], Any]


class Damage(Exception):
    """A file says something that no fitted model would."""


def require(holds: Any, problem: str) -> None:
    if not holds:
        raise Damage(problem)


def class_in(modules: dict[str, str], name: str) -> Any:
    return getattr(importlib.import_module(modules[name]), name)


def is_listed(modules: dict[str, str], value: Any) -> bool:
    """Whether a value is of just one of these classes. A subclass could hold anything."""
    name = type(value).__name__
    return name in modules and type(value) is class_in(modules, name)


def encode(value: Any, other: Other) -> Any:
    """A value as JSON's types. `other` encodes what this module does not know."""
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    if type(value) is float and not math.isfinite(value):
        return {"is": "number", "text": str(value)}
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, list):
        return [encode(item, other) for item in value]
    if isinstance(value, tuple | range):
        return {"is": "tuple", "items": encode(list(value), other)}
    if isinstance(value, slice):
        return {"is": "slice", "items": encode([value.start, value.stop, value.step], other)}
    if isinstance(value, dict):
        return {"is": "dict", "items": [encode(list(pair), other) for pair in value.items()]}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufUOMm":
        return _encode_array(value, other)
    if isinstance(value, pd.DataFrame):
        columns = [encode([name, column.to_numpy()], other) for name, column in value.items()]
        numbered = value.index.equals(pd.RangeIndex(len(value)))
        index = None if numbered else encode(value.index.to_numpy(), other)
        return {"is": "table", "columns": columns, "index": index}
    for tag, (kind, _) in _TEXTS.items():
        if isinstance(value, kind):
            return {"is": tag, "text": str(value)}
    if is_listed(_RECORDS, value):
        fields = {own.name: encode(getattr(value, own.name), other) for own in dataclasses.fields(value)}
        return {"is": type(value).__name__, "fields": fields}
    return other(value)


def _encode_array(array: np.ndarray, other: Other) -> dict[str, Any]:
    flat, kind = array.ravel(), array.dtype.kind
    values = flat.astype(np.int64).tolist() if kind in "Mm" else flat.tolist()
    if kind == "O":
        values = encode(values, other)
    elif kind == "f":
        values = [float(own) if math.isfinite(own) else str(own) for own in values]
    dtype = "str" if kind == "U" else array.dtype.name
    document = {"is": "array", "dtype": dtype, "shape": list(array.shape), "values": values}
    # The order in memory decides the last bits of a matrix product.
    return document | ({"order": "F"} if kind == "f" and np.isfortran(array) else {})


def decode(item: Any, other: Other) -> Any:
    """The value that `encode` was given. `other` decodes the objects that this module does not know."""
    if isinstance(item, list):
        return [decode(own, other) for own in item]
    if not isinstance(item, dict):
        return item
    match tag := item["is"]:
        case "number":
            return float(item["text"])
        case "tuple":
            return tuple(decode(item["items"], other))
        case "slice":
            return slice(*decode(item["items"], other))
        case "dict":
            return dict(decode(item["items"], other))
        case "array":
            return _decode_array(item, other)
        case "table":
            columns, index = dict(decode(item["columns"], other)), decode(item["index"], other)
            require(all(np.ndim(own) == 1 for own in columns.values()), "a table's column is no array")
            return pd.DataFrame(columns, index=index)
    if tag in _TEXTS:
        return _TEXTS[tag][1](item["text"])
    if tag in _RECORDS:
        return class_in(_RECORDS, tag)(**{name: decode(own, other) for name, own in item["fields"].items()})
    return other(item)


def _decode_array(item: dict[str, Any], other: Other) -> np.ndarray:
    values, shape = item["values"], item["shape"]
    require(math.prod(shape) == len(values), f"an array of shape {shape} has {len(values)} values")
    if item["dtype"] == "object":
        return np.fromiter(decode(values, other), object, len(values)).reshape(shape)
    if item["dtype"] == "str":
        require(all(isinstance(own, str) for own in values), "an array of texts holds something else")
        check_size(4 * len(values) * max(map(len, values), default=0), "An array of texts")
        return np.array(values, str).reshape(shape)
    dtype = np.dtype(str(item["dtype"]))
    require(dtype.kind in "biufMm" and dtype.isnative, f"an array has the type {dtype}")
    return np.array(values, dtype).reshape(shape).copy(item.get("order", "C"))


def refuse(value: Any) -> NoReturn:
    problem = f"holds no code, and so cannot hold a {type(value).__name__}"
    if isinstance(value, np.ndarray):
        problem = f"cannot hold an array of {value.dtype.name}"
    raise ModelFileError(f"A model file {problem}. Use joblib.dump or pickle for this model.")


def is_array(value: Any, kinds: str, *shape: int | None) -> bool:
    """Whether a value is an array of one of NumPy's `kinds`, and of this shape. None is any extent."""
    return (
        isinstance(value, np.ndarray)
        and value.dtype.kind in kinds
        and value.ndim == len(shape)
        and all(wanted in (None, extent) for wanted, extent in zip(shape, value.shape, strict=True))
    )


def require_numbers(value: Any, name: str, *shape: int | None) -> None:
    require(is_array(value, "f", *shape), f"{name} is not an array of numbers of the right shape")
    require(np.isfinite(value).all(), f"{name} holds a number that is not finite")


def require_indices(value: Any, name: str, limit: Any, *shape: int | None) -> None:
    require(is_array(value, "i", *shape), f"{name} is not an array of whole numbers of the right shape")
    require(((value >= 0) & (value < limit)).all(), f"{name} holds an index that is out of range")


def is_whole(value: Any, low: int, high: int) -> bool:
    return type(value) is int and low <= value < high
