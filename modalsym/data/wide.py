"""Wide tables, whose columns are the points of series: `temp_0, temp_1, ..., pulse_0, pulse_1, ...`."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from modalsym.data.conversion import Converted
from modalsym.data.grids import locate
from modalsym.data.limits import check_padding
from modalsym.data.names import UNITS, may_be_time, unit_of
from modalsym.data.options import TableOptions, option, quoted
from modalsym.data.series import without_padding
from modalsym.errors import DataError

#: So many numbered columns may well be a series, and fewer are taken for a table's `x1, x2, x3`.
LONG_RUN = 8
_NUMBERED = re.compile(r"(.*?)([\s_.@\[(-]*)(\d+(?:[.,]\d+)?)\s*([^\W\d_]*)[\])]?")
_DATE = re.compile(r"\d+[-/.]\w+[-/.]\d+.*|\d{4}-\d\d|\d+:\d\d.*")
_NAMELESS = {"", "x", "v", "att", "attr", "attribute", "col", "column", "f", "feature", "value", "dim"}

Runs = dict[str, dict[int, float | str]]


def _runs(names: Sequence[str]) -> tuple[Runs, str]:
    """For each stem, the time of each of its columns; and the unit of the times."""
    runs: Runs = {}
    unit = ""
    for index, name in enumerate(names):
        if _DATE.fullmatch(name):
            runs.setdefault("date", {})[index] = name
        elif len(name) < 200 and (match := _NUMBERED.fullmatch(name)):
            stem, joint, number, suffix = match.groups()
            if suffix and suffix.casefold() not in UNITS:
                continue
            lagged = re.fullmatch(r"(?:(.+)[\s_.(\[])?t\+?", stem)
            # The hyphen of `temp-1` only joins, but those of `t-1`, `temp_-1` and `-1` are signs.
            negative = joint.endswith("-") and bool(lagged or not stem or len(joint) > 1)
            stem = (lagged[1] or "t") if lagged else stem
            runs.setdefault(stem, {})[index] = float(number.replace(",", ".")) * (-1 if negative else 1)
            unit = unit_of(suffix) or unit
    return runs, unit


def _names_the_axis(stem: str) -> bool:
    return not stem or may_be_time(stem) or stem.casefold() in ("nm", "hz", "att")


def looks_wide(names: Sequence[str]) -> bool:
    """Whether the columns are clearly series. Raises if they may or may not be."""
    runs, unit = _runs(names)
    series = {stem: run for stem, run in runs.items() if len(run) >= 3}
    if not series:
        return False
    stem, run = max(series.items(), key=lambda item: len(item[1]))
    timed = bool(unit) or _names_the_axis(stem) or all(re.search(r"[\s_.]t\d", names[index]) for index in run)
    alike = all(set(other.values()) == set(run.values()) for other in series.values())
    if sum(map(len, series.values())) == len(names) and alike and (timed or len(series) > 1):
        return True
    if timed or len(run) >= LONG_RUN:
        raise DataError(
            f"The columns {quoted([names[index] for index in run])} may be the points of a series or "
            f"separate variables. Pass {option('layout', 'wide')} or {option('layout', 'plain')}."
        )
    return False


def wide_series(table: np.ndarray, names: Sequence[str] | None, options: TableOptions) -> Converted:
    """The series in the columns of `table`. Columns without numbers are one series, in their order."""
    runs, unit = _runs(names or [])
    if names is None or not runs:
        return Converted(without_padding(table[:, None, :]))
    placed = {index for run in runs.values() if len(run) > 1 for index in run}
    if stray := [name for index, name in enumerate(names) if index not in placed]:
        raise DataError(
            f"The columns {quoted(stray)} are not points of a series, as `temp_0, temp_1, ...` are. "
            f"Name one with {option('label')} or {option('id')}, or leave them out with {option('ignore')}."
        )
    stems = list(runs)
    nameless = len(stems) == 1 and (_names_the_axis(stems[0]) or stems[0].casefold() in _NAMELESS)
    columns = [index for run in runs.values() for index in run]
    variables = np.repeat(np.arange(len(runs)), [len(run) for run in runs.values()])
    stamps = pd.Series(
        [time for run in runs.values() for time in run.values()],
        index=pd.Index([names[index] for index in columns], name="column"),
        name=unit or (stems[0] if nameless else ""),
    )
    positions, grid = locate(stamps, np.zeros(len(stamps), int), options, variables)
    shape = (len(table), len(runs), int(positions.max()) + 1)
    check_padding(np.prod(shape, dtype=float), table.size, "Filling the skipped columns")
    values = np.full(shape, np.nan)
    values[:, variables, positions] = table[:, columns]
    return Converted(without_padding(values), None if nameless else stems, [grid])
