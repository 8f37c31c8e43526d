"""`Columns`: (variable, window, function) triples, and their names."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from modalsym.data.dataset import Dataset
from modalsym.errors import LimitError
from modalsym.features.windows import Window, make_windows
from modalsym.logic.formulas import Feature
from modalsym.logic.printing import number
from modalsym.selection.base import Selection
from modalsym.selection.offers import Offer, read_offers

MAX_COLUMNS = 10_000_000
DEFAULT_FUNCTIONS = ("mean", "max", "min")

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

    def renamed(self, variables: Sequence[str]) -> Columns:
        return dataclasses.replace(self, variables=tuple(variables))

    def name(self, column: int) -> str:
        return self[column : column + 1].names()[0]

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

    def function_names(self) -> list[str | None]:
        return [self.functions[index][0] for index in np.unique(self.triples[:, 2])]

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


def _variables_by_function(features: Any, data: Dataset) -> dict[Function, np.ndarray]:
    """For each function, a mask of the variables that it is read on."""
    if features is None:
        offers = read_offers(DEFAULT_FUNCTIONS, data) if data.d else [Offer(None)]
    else:
        offers = read_offers(features, data)
    functions = dict.fromkeys((offer.function, offer.parameter) for offer in offers)
    masks = {function: np.zeros(len(data.variables), bool) for function in functions}
    places = {variable: index for index, variable in enumerate(data.variables)}
    for function, parameter, variable in offers:
        masks[function, parameter][slice(None) if variable is None else places[variable]] = True
    return masks
