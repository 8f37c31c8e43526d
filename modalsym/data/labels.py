"""Labels, ids and groups as plain arrays, whichever kind of file they came from."""

import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from modalsym.data.limits import check_size


def is_missing(values: np.ndarray) -> np.ndarray:
    """Where an array has NaN, None or the like."""
    if values.dtype.kind in "biufSU":
        return values != values
    import pandas as pd

    return pd.isna(values)


def text_array(values: Iterable[object]) -> np.ndarray:
    """NumPy's text, in which every entry takes the room of the longest."""
    texts = list(map(str, values))
    longest = max(map(len, texts), default=0)
    check_size(4 * len(texts) * longest, f"{len(texts):,} labels or ids of up to {longest:,} characters")
    return np.array(texts, str)


def whole_if_possible(values: np.ndarray) -> np.ndarray:
    whole = values.dtype.kind == "f" and (np.abs(values) < 2**53).all() and (values % 1 == 0).all()
    return values.astype(np.int64) if whole else values


def warn_of_lookalikes(distinct: Iterable[object], owner: str) -> None:
    """Labels keep their spelling, since `a` and `A` can be two classes, but it is often a slip."""
    seen: dict[str, str] = {}
    for text in map(str, distinct):
        key = unicodedata.normalize("NFKC", text).casefold().rstrip(".")
        if seen.setdefault(key, text) != text:
            warnings.warn(f"{owner} has both {seen[key]!r} and {text!r}, which are kept apart.", stacklevel=2)
            return


def looks_numeric(distinct: np.ndarray, count: int) -> bool:
    """Whether the `distinct` labels of `count` instances are a measure: fractions, or very many numbers."""
    if distinct.dtype.kind == "f" and (len(distinct) > 32 or (distinct % 1).any()):
        return True
    return distinct.dtype.kind in "iuf" and len(distinct) > max(20, count / 3)


def respelled(labels: Iterable[Any], classes: Sequence[Any]) -> list[Any]:
    """Each label as the class that it is, or that is the same number or truth value; or else as it was."""
    exact, alike = {label: label for label in classes}, {_spelling(label): label for label in classes}
    return [exact[label] if label in exact else alike.get(_spelling(label), label) for label in labels]


def _spelling(label: Any) -> Any:
    try:
        return label if isinstance(label, int) else float(label)
    except (TypeError, ValueError):
        return {"true": True, "false": False}.get(str(label).lower(), label)
