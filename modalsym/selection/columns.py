"""`Columns`: (variable, window, function) triples, and their names."""

from __future__ import annotations

import builtins
import dataclasses
import importlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from modalsym.checking.validation import table_error
from modalsym.data.dataset import Dataset
from modalsym.errors import DataError, LimitError
from modalsym.features.builtin import BUILTIN
from modalsym.features.registry import UserFunction, register_feature, registered, resolve
from modalsym.features.windows import Window, make_windows
from modalsym.logic.formulas import Feature
from modalsym.logic.parsing import parse_feature
from modalsym.logic.printing import number
from modalsym.selection.base import Selection

MAX_COLUMNS = 10_000_000
DEFAULT_FUNCTIONS = ("mean", "max", "min")
_WITH_PARAMETER = re.compile(r"(\w+)\(\s*([0-9]*\.?[0-9]+)\s*\)")

#: A function's name and its parameter. On a table there is no function.
Function = tuple[str | None, float | None]


@dataclass(frozen=True, eq=False)
class Columns:
    variables: tuple[str, ...]
    #: A table has none.
    windows: tuple[Window, ...]
    functions: tuple[Function, ...]
    #: `(columns, 3)`: indices into the three tuples.
    triples: np.ndarray

    @classmethod
    def of(cls, data: Dataset, windows: Any, features: Any) -> Columns:
        """Each of the features in each of the windows, ordered by variable, window and function."""
        made, wanted = make_windows(windows, data), _variables_by_function(features, data)
        count = max(1, len(made)) * sum(int(mask.sum()) for mask in wanted.values())
        if count > MAX_COLUMNS:
            raise LimitError(f"That makes {count:,} columns, and the limit is {MAX_COLUMNS:,}.")
        pairs = np.stack(list(wanted.values()), axis=1)[:, None]
        triples = np.argwhere(np.broadcast_to(pairs, (len(pairs), max(1, len(made)), len(wanted))))
        return cls(data.variables, made, tuple(wanted), triples)

    def __len__(self) -> int:
        return len(self.triples)

    def __getitem__(self, chosen: slice | np.ndarray) -> Columns:
        return dataclasses.replace(self, triples=self.triples[chosen])

    def features(self) -> list[Feature]:
        return [
            Feature(self.functions[function][0], self.variables[variable], self.functions[function][1])
            for variable, _, function in self.triples.tolist()
        ]

    def own_windows(self) -> list[Window | None]:
        return [self.windows[window] if self.windows else None for window in self.triples[:, 1].tolist()]

    def names(self) -> list[str]:
        """Formula text: `<U>(NAME > v)` holds on just the instances whose column is above v."""
        scopes = [f"{window.atom} & " for window in self.windows] or [""]
        windows = self.triples[:, 1].tolist()
        return [
            f"{scopes[window]}{feature}" for window, feature in zip(windows, self.features(), strict=True)
        ]

    def selection(self) -> Selection:
        windows = (window.runs for window in self.own_windows() if window and window.runs)
        return Selection(tuple(dict.fromkeys(self.features())), tuple(dict.fromkeys(windows)))

    def user_functions(self) -> dict[str, UserFunction]:
        names = (self.functions[index][0] or "" for index in np.unique(self.triples[:, 2]))
        return {name: function for name in names if (function := registered(name))}

    def describe(self) -> pd.DataFrame:
        """The `variable`, `window` and `feature` of each column, as text."""
        functions = [
            (name or "") + ("" if parameter is None else f"({number(parameter)})")
            for name, parameter in self.functions
        ]
        texts = {
            "variable": self.variables,
            "window": list(map(str, self.windows)) or [""],
            "feature": functions,
        }
        return pd.DataFrame(
            {key: np.array(texts[key], object)[own] for key, own in zip(texts, self.triples.T, strict=True)}
        )


def _listed(features: Any) -> Sequence[Any]:
    return [features] if isinstance(features, str | Feature) or callable(features) else features


def _name_of(function: Any) -> str:
    """Register a function. NumPy's and Python's own stand for the built-in feature of their name."""
    name = getattr(function, "__name__", "")
    if not (name in BUILTIN and function in (getattr(np, name, None), getattr(builtins, name, None))):
        register_feature(function)
    return name


def _variables_by_function(features: Any, data: Dataset) -> dict[Function, np.ndarray]:
    """For each function, a mask of the variables that it is read on."""
    if features is None:
        features = DEFAULT_FUNCTIONS if data.d else ()
        if not data.d:
            return {(None, None): np.ones(len(data.variables), bool)}
    places = {variable: index for index, variable in enumerate(data.variables)}
    wanted: dict[Function, np.ndarray] = {}

    def want(name: str | None, parameter: float | None, variable: str | None) -> None:
        if data.d:
            resolve(Feature(name, variable or data.variables[0], parameter), data.d)
        elif name is not None:
            raise table_error(name)
        if variable is not None and variable not in places:
            data.index_of(variable)  # which explains
        mask = wanted.setdefault((name, parameter), np.zeros(len(places), bool))
        mask[slice(None) if variable is None else places[variable]] = True

    for item in _listed(features):
        if callable(item):
            want(_name_of(item), None, None)
        elif isinstance(item, Feature):
            want(item.function, item.parameter, item.variable)
        elif not isinstance(item, str):
            raise DataError(f"A feature is a name, a text such as 'max(red)' or a function, not {item!r}.")
        elif not data.d and item in places:
            want(None, None, item)
        elif shared := _WITH_PARAMETER.fullmatch(item):
            want(shared[1], float(shared[2]), None)
        elif item == "catch22":
            for name in importlib.import_module("modalsym.features.catch22").FUNCTIONS:
                want(name, None, None)
        elif item.isidentifier() and (data.d or item in BUILTIN):
            want(item, None, None)
        else:
            feature = parse_feature(item)
            want(feature.function, feature.parameter, feature.variable)
    if not wanted:
        raise DataError("`features` is empty. Name at least one function, such as 'mean'.")
    return wanted
