"""Feature functions by name: the built-in ones, those of extras, and the user's own."""

import functools
import importlib
from collections.abc import Callable

import numpy as np

from modalsym.errors import FormulaError, unknown_name
from modalsym.features.builtin import BUILTIN, Function
from modalsym.features.lanes import Blocks, Lanes
from modalsym.logic.formulas import Feature
from modalsym.logic.printing import is_plain_name, quote
from modalsym.runtime.workers import USER_FUNCTIONS

UserFunction = Callable[[np.ndarray], float]

#: Modules that are imported on first use, by the prefix of the names in their `FUNCTIONS`.
_EXTRAS = {"catch22_": "modalsym.features.catch22"}
_registered: dict[str, UserFunction] = USER_FUNCTIONS


def register_feature(function: UserFunction, name: str | None = None) -> UserFunction:
    """Let formulas and learners use a function, under its own name or `name`. Also a decorator.

    It gets the points of one world as a float64 array of the world's shape, and returns a number,
    or NaN for no value. If points are missing it gets the present ones, as a flat array.

    >>> import modalsym as ms
    >>> @ms.register_feature
    ... def energy(points):
    ...     return (points**2).sum()
    >>> ms.check("energy(x0) = 25", [[[3, 4]], [[1, 1]]])
    array([ True, False])
    """
    name = name or getattr(function, "__name__", "")
    if not is_plain_name(name):
        raise FormulaError(
            f"A feature's name is printed in the rules, so it must be a plain identifier, not {name!r}. "
            "Use `def` in place of a lambda, or call register_feature(function, name=...)."
        )
    if name in BUILTIN or name.startswith(tuple(_EXTRAS)):
        raise FormulaError(
            f"{name!r} is the name of a built-in function. Pass it as text, or choose another."
        )
    _registered[name] = function
    return function


def registered(name: str) -> UserFunction | None:
    """The user's own function of this name, if there is one."""
    return _registered.get(name)


def resolve(feature: Feature, d: int) -> Function:
    """The function that a feature names, checked against data with `d` axes."""
    name, variable = feature.function, quote(feature.variable)
    if name is None:
        raise FormulaError(f"{variable} has many points in a world. Name a function, as in mean({variable}).")
    known = BUILTIN
    for prefix, module in _EXTRAS.items():
        if name.startswith(prefix):
            known = importlib.import_module(module).FUNCTIONS
    if name in _registered:
        function = Function(functools.partial(_world_by_world, name, _registered[name]))
    elif name in known:
        function = known[name]
    else:
        raise FormulaError(unknown_name("function", name, [*known, *_registered]))
    if function.series_only and d != 1:
        raise FormulaError(f"{name} is defined on series only, and the data has {d} axes.")
    _check_parameter(function.parameter, name, variable, feature.parameter)
    return function


def _check_parameter(meaning: str | None, name: str, variable: str, value: float | None) -> None:
    if meaning is None:
        if value is not None:
            raise FormulaError(f"{name} takes only a variable, as in {name}({variable}).")
    elif meaning == "lag":
        if value is not None and (value < 1 or value % 1):
            raise FormulaError(
                f"{name}'s lag is a whole number of points from 1 up, as in {name}({variable}, 4)."
            )
    elif value is None or not 0 <= value <= 1 or (value == 0 and name != "quantile"):
        raise FormulaError(f"{name} takes a {meaning} between 0 and 1, as in {name}({variable}, 0.8).")


def feature_blocks(feature: Feature, lanes: Lanes) -> Blocks:
    """The feature's function on every world of the lanes, whichever variables they hold."""
    return resolve(feature, len(lanes.frame.shape)).values(lanes, feature.parameter)


def _world_by_world(name: str, function: UserFunction, lanes: Lanes, _: float | None) -> Blocks:
    own_points = list(lanes.points)
    if lanes.shapes is not None:
        own_points = [
            lane[tuple(map(slice, shape))] for lane, shape in zip(own_points, lanes.shapes, strict=True)
        ]
    for bounds in lanes.bounds():
        values = np.full((len(bounds), len(lanes)), np.nan)
        for row, box in zip(values, bounds.tolist(), strict=True):
            world = tuple(slice(*run) for run in box)
            for lane, all_points in enumerate(own_points):
                points = all_points[world].copy()  # the function may change what it is given
                if lanes.has_missing and np.isnan(points).any():
                    points = points[~np.isnan(points)]
                if points.size:
                    value = function(points)
                    if np.ndim(value) or value is None:
                        raise FormulaError(f"The feature {name} must return one number, not {value!r}.")
                    row[lane] = value
        yield values


def whole_values(feature: Feature, lanes: Lanes) -> np.ndarray:
    """`(worlds, lanes)`: all the blocks of a small frame in one array."""
    blocks = list(feature_blocks(feature, lanes))
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)
