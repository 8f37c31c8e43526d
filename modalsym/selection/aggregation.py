"""The selected columns, counted and scored by variable, part of a variable, window or function."""

import re
from collections.abc import Sequence

import pandas as pd

from modalsym.errors import DataError, unknown_name

KEYS = ("variable", "window", "feature")


def split_variables(variables: Sequence[str], parts: str | Sequence[str] | None) -> pd.DataFrame:
    """A row for each variable and a column for each of its parts."""
    if parts is None:
        return pd.DataFrame(index=list(variables))
    try:
        text = parts if isinstance(parts, str) else "/".join(f"(?P<{part}>.*)" for part in parts)
        pattern = re.compile(text, re.DOTALL)
    except re.error as error:
        raise DataError(f"Cannot read parts={parts!r}: {error}.") from None
    if not pattern.groupindex or {*KEYS, "function"} & set(pattern.groupindex):
        raise DataError(
            "`parts` is a list of names such as ('electrode', 'band'), or a pattern with named groups, and "
            f"the names must differ from {', '.join(KEYS)} and function. Got {parts!r}."
        )
    rows = []
    for variable in variables:
        if not (match := pattern.fullmatch(variable)):
            form = parts if isinstance(parts, str) else "/".join(parts)
            raise DataError(f"The variable {variable!r} is not of the form {form}.")
        rows.append(match.groupdict(""))
    return pd.DataFrame(rows, index=list(variables))


def grouping_keys(by: str | Sequence[str], parts: pd.DataFrame) -> list[str]:
    keys = ["feature" if key == "function" else key for key in ([by] if isinstance(by, str) else by)]
    for key in keys:
        if key not in (*KEYS, *parts):
            raise DataError(
                unknown_name("grouping", str(key), [*KEYS, *parts]) + " Name a variable's parts with `parts`."
            )
    return keys


def aggregate(scores: pd.DataFrame, parts: pd.DataFrame, by: str | Sequence[str]) -> pd.DataFrame:
    keys = grouping_keys(by, parts)
    score = scores["supervised" if scores["supervised"].notna().any() else "unsupervised"]
    rows = scores[list(KEYS)].join(parts, on="variable")
    chosen = pd.DataFrame({"count": scores["selected"], "score": score.where(scores["selected"])})
    groups = chosen.groupby([rows[key] for key in keys], sort=False)
    totals = groups.sum().assign(mean_score=groups["score"].mean())
    return totals.sort_values(["count", "score"], ascending=False, kind="stable")
