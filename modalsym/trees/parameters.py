"""What a learner's parameters may be, and the counts that they stand for."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from modalsym.errors import ModalsymError

_CHOICES: dict[str, tuple[Any, ...]] = {
    "splitter": ("best", "random"),
    "scopes": (True, False),
    "lookahead": (True, False),
    "prune": ("auto", True, False),
    "bootstrap": ("auto", True, False),
}
#: The least value, and what else is allowed.
_WHOLE = {
    "max_depth": (1, [None]),
    "max_leaf_nodes": (2, [None]),
    "max_modal_depth": (0, [None]),
    "n_estimators": (1, []),
}
_COUNT_OR_SHARE: dict[str, tuple[int, list[str | None]]] = {
    "min_samples_split": (2, []),
    "min_samples_leaf": (1, []),
    "max_features": (1, [None, "auto", "sqrt", "log2"]),
    "max_samples": (1, [None]),
}
#: The greatest value.
_AMOUNTS = {"min_weight_fraction_leaf": 0.5, "min_impurity_decrease": math.inf, "ccp_alpha": math.inf}


def check_parameters(parameters: Mapping[str, Any], criteria: Sequence[str]) -> None:
    """Refuse the first parameter that has a value it cannot take. Other names are passed over."""
    for name, value in parameters.items():
        if name == "criterion" or name in _CHOICES:
            options = _CHOICES.get(name, criteria)
            valid, wanted = value in options, " or ".join(map(repr, options))
        elif name in _WHOLE:
            least, unset = _WHOLE[name]
            valid, wanted = value in unset or _is_whole(value, least), f"a whole number from {least} up"
        elif name in _COUNT_OR_SHARE:
            least, named = _COUNT_OR_SHARE[name]
            valid = value in named or _is_whole(value, least) or (isinstance(value, float) and 0 < value <= 1)
            wanted = f"a count from {least} up, or a share between 0 and 1"
        elif name in _AMOUNTS:
            valid = isinstance(value, Real) and 0 <= float(value) <= _AMOUNTS[name]
            wanted = f"a number from 0 to {_AMOUNTS[name]}"
        elif name == "n_jobs":
            valid = value is None or (isinstance(value, Integral) and value != 0)
            wanted = "a whole number other than 0"
        else:
            continue
        if not valid:
            raise ModalsymError(f"{name} must be {wanted}, not {value!r}.")


def _is_whole(value: Any, least: int) -> bool:
    return isinstance(value, Integral) and int(value) >= least


def as_count(value: Any, total: int, rounding: Callable[[float], int] = math.ceil) -> int:
    """A count as it is, and a share as a count of `total`."""
    return int(value) if isinstance(value, Integral) else rounding(value * total)


def features_tried(max_features: Any, features: int) -> int:
    named = {None: features, "sqrt": math.isqrt(features), "log2": features.bit_length() - 1}
    return max(1, as_count(named.get(max_features, max_features), features, math.floor))
