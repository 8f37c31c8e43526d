"""What the `features` parameter of a selector or a learner offers it."""

import builtins
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from modalsym.checking.validation import validate
from modalsym.data.dataset import Dataset
from modalsym.errors import ModalsymError
from modalsym.features.builtin import BUILTIN
from modalsym.features.registry import register_feature
from modalsym.logic import formulas as f
from modalsym.logic.parsing import parse_feature

_WITH_PARAMETER = re.compile(r"(\w+)\(\s*([0-9]*\.?[0-9]+)\s*\)")


class Offer(NamedTuple):
    """A function and its parameter, on one variable or on them all. On a table there is no function."""

    function: str | None
    parameter: float | None = None
    variable: str | None = None


def read_offers(wanted: Any, data: Dataset) -> list[Offer]:
    """Offers from function names, texts such as `max(red)` or `softmin(0.8)`, and named callables."""
    offers: list[Offer] = []
    variables, callables = set(data.variables), dict[str, Any]()
    for item in [wanted] if isinstance(wanted, str) or not isinstance(wanted, Iterable) else wanted:
        if callable(item):
            name = getattr(item, "__name__", "")
            if callables.setdefault(name, item) is not item and name != "<lambda>":
                raise ModalsymError(f"Two features are named {name!r}, and rules could not tell them apart.")
            # NumPy's and Python's own stand for the built-in feature of their name.
            if not (name in BUILTIN and item in (getattr(np, name, None), getattr(builtins, name, None))):
                register_feature(item)
            item = name
        if not isinstance(item, str | f.Feature):
            raise ModalsymError(
                f"A feature is a function's name, a text like 'max(red)' or a callable, not {item!r}."
            )
        if isinstance(item, f.Feature):
            offers.append(Offer(item.function, item.parameter, item.variable))
        elif data.d == 0 and item in variables:
            offers.append(Offer(None, variable=item))
        elif shared := _WITH_PARAMETER.fullmatch(item):
            offers.append(Offer(shared[1], float(shared[2])))
        elif item.isidentifier() and (data.d or item in BUILTIN):
            offers += map(Offer, _expanded(item))
        else:
            feature = parse_feature(item)
            offers.append(Offer(feature.function, feature.parameter, feature.variable))
    if not offers:
        raise ModalsymError("`features` is empty, so there is nothing to learn from.")
    # One atom for each function, and one for a variable that the data lacks, finds any unknown name.
    probes = {
        (function, parameter, variable in variables or variable): f.Feature(
            function, data.variables[0] if variable is None else variable, parameter
        )
        for function, parameter, variable in offers
    }
    validate(f.conjunction(f.Comparison(feature, ">", 0.0) for feature in probes.values()), data)
    return offers


def choose_features(wanted: Any, data: Dataset) -> tuple[f.Feature, ...]:
    """Each feature that is offered, once."""
    return tuple(
        dict.fromkeys(
            f.Feature(function, own, parameter)
            for function, parameter, variable in read_offers(wanted, data)
            for own in (data.variables if variable is None else [variable])
        )
    )


def _expanded(name: str) -> Iterable[str]:
    if name != "catch22":
        return [name]
    from modalsym.features.catch22 import FUNCTIONS  # needs the extra

    return FUNCTIONS
