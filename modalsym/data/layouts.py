"""A DataFrame, whether long, wide, plain or holding arrays in its cells, arranged into instances."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from modalsym.data.columns import holds_arrays, numbers, place, refuse_missing
from modalsym.data.conversion import Converted, from_variables
from modalsym.data.grids import locate
from modalsym.data.labels import text_array, warn_of_lookalikes
from modalsym.data.names import is_time_index, may_be_time, natural_key, role_of
from modalsym.data.options import Expected, TableOptions, option, quoted
from modalsym.data.roles import Roles, assign_roles
from modalsym.data.series import stack_points
from modalsym.data.wide import looks_wide, wide_series
from modalsym.errors import DataError

#: So many rows do not run 1, 2, 3, ... by chance.
_COUNTER_ROWS = 10
_RECORDING = "(recording)"
Options = TypeVar("Options", bound=TableOptions)


class Arranged(NamedTuple):
    converted: Converted
    ids: np.ndarray | None
    #: These two have a row per instance.
    labels: pd.Series | None
    groups: pd.Series | None


def flatten(frame: pd.DataFrame, options: Options) -> tuple[pd.DataFrame, Options]:
    """The frame with text for column names, and with what its index says moved into columns."""
    columns = ["_".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame]
    frame = frame.set_axis(columns, axis=1)
    levels = frame.index.nlevels
    if frame.index.dtype.kind in "mM" and frame.index.name is None:
        frame = frame.rename_axis("time")
    if levels == 1 and frame.index.name is None:
        return frame, options
    names = [f"level_{level}" if name is None else str(name) for level, name in enumerate(frame.index.names)]
    index = frame.index.to_frame(index=False).set_axis(names, axis=1)
    frame = pd.concat([index.loc[:, ~index.columns.isin(columns)], frame.reset_index(drop=True)], axis=1)
    timed = [may_be_time(name) or index[name].dtype.kind in "mM" for name in names]
    if levels > 1 and options.layout in (None, "long") and options.time is None:
        time = [name for name, own in zip(names, timed, strict=True) if own or not any(timed)][-1]
        options = replace(options, time=[time], id=options.id or [name for name in names if name != time])
    elif options.id is None and not any(timed) and role_of(names[0]) != "label":
        options = replace(options, id=[name for name in names if name != options.time] or None)
    return frame, options


def join_recordings(frames: Mapping[str, pd.DataFrame], options: Options) -> tuple[pd.DataFrame, Options]:
    """Tables of one instance each, as one long table whose ids are their names."""
    tables = {}
    for name, frame in frames.items():
        if is_time_index(frame.index):
            frame = frame.reset_index(names=frame.index.name or "time")
        table = tables[name] = frame.rename(columns=str).rename_axis(None)
        first, model = next(iter(tables.items()))
        if not len(table) or table.columns.has_duplicates:
            raise DataError(f"{name} has {'a column name twice' if len(table) else 'no rows of data'}.")
        if odd := list(table.columns.symmetric_difference(model.columns)):
            raise DataError(f"Only one of {first} and {name} has the columns {quoted(odd)}.")
    joined = pd.concat(tables)
    ids = pd.Series(joined.index.get_level_values(0), joined.index, name=_RECORDING)
    return pd.concat([joined, ids], axis=1), replace(options, id=[_RECORDING], layout="long")


def arrange(
    frame: pd.DataFrame,
    options: TableOptions,
    expected: Expected | None = None,
    *,
    named: bool = True,
    guess_label: bool = True,
    guess_wide: bool = True,
) -> Arranged:
    """The instances of a frame whose column names are texts.

    Without `named` those are mere numbers. The two guesses are off for an estimator's X: its labels
    are elsewhere, and numbered columns are separate variables, as in scikit-learn.
    """
    if frame.columns.has_duplicates:
        raise DataError(f"The column name {Counter(frame.columns).most_common(1)[0][0]!r} is used twice.")
    if not len(frame):
        raise DataError("The table has no rows of data.")
    known = expected.variables if expected and named else ()
    roles = assign_roles(frame, options, known, guess_label)
    if known and options.variables is None and set(known) <= set(roles.variables):
        roles.variables = [name for name in roles.variables if name in known]
    if not roles.variables:
        raise DataError(
            f"None of the columns {quoted(list(frame.columns))} is left as a variable. "
            f"Name the variables with {option('variables')}."
        )
    nested = any(holds_arrays(frame[name]) for name in frame.columns[frame.dtypes == np.dtype(object)])
    layout = "nested" if nested else options.layout or _layout(frame, roles, expected, guess_wide)
    names = roles.variables if named else None
    instances, first_rows = np.arange(len(frame)), np.arange(len(frame))
    if layout == "long":
        instances, first_rows = _instances(frame, roles.ids)
        converted = _long_series(frame, roles, instances, options)._replace(variables=names)
    elif layout == "nested":
        converted = _nested_series(frame, roles.variables, options)
    elif layout == "plain":
        converted = Converted(_table(frame, roles.variables), names)
    else:
        converted = wide_series(_table(frame, roles.variables), names, options)
    if options.variables is None and not known and (guess_label or layout == "long"):
        _refuse_counters(converted, roles, layout)
    labels, groups = (
        _per_instance(frame[name], instances, first_rows, role) if name else None
        for name, role in [(roles.label, "label"), (roles.groups, "group")]
    )
    ids = _id_texts(frame[roles.ids].iloc[first_rows]) if roles.ids else None
    return Arranged(converted, ids, labels, groups)


def _layout(frame: pd.DataFrame, roles: Roles, expected: Expected | None, guess_wide: bool) -> str:
    repeats = bool(roles.ids) and frame.duplicated(roles.ids).any()
    if expected and expected.d == 0:
        return "plain"
    if expected and expected.d == 1:
        by_name = bool(expected.variables) and not set(expected.variables).isdisjoint(roles.variables)
        if by_name or not (repeats or roles.times):
            return "long" if by_name else "wide"
    if repeats and roles.times:
        return "long"
    if guess_wide and looks_wide(roles.variables):
        return "wide"
    plain = f"{option('layout', 'plain')} if each row is an instance."
    if repeats:
        raise DataError(
            f"The ids in {quoted(roles.ids)} repeat, but no column is known to be the time. Name it with "
            f"{option('time')}, or pass {option('layout', 'long')} if the rows are in time order, or {plain}"
        )
    if roles.times and not roles.ids:
        raise DataError(
            f"The table has times in {roles.times[0]!r}, but no id column. Name one with {option('id')}, "
            f"or pass {option('layout', 'long')} if the table is one recording, or {plain}"
        )
    return "plain"


def _refuse_counters(converted: Converted, roles: Roles, layout: str) -> None:
    """An id or a time under a name that is not known gives itself away by its values."""
    values, role = converted.values, None
    if layout == "plain" and not roles.ids and len(values) >= _COUNTER_ROWS:
        role = "id" if values[0, 0] in (0, 1) and (np.diff(values[:, 0]) == 1).all() else None
    elif layout == "long" and not roles.times and len(values) > 1:
        longest = max((instance[0] for instance in values), key=len)
        shared = all((instance[0] == longest[: instance.shape[1]]).all() for instance in values)
        role = "time" if shared and len(longest) > 2 and (np.diff(longest) > 0).all() else None
    if role:
        raise DataError(
            f"Column {roles.variables[0]!r} only counts the rows. Name it with {option(role)}, or among "
            f"{option('variables')} if it is a variable."
        )


def _table(frame: pd.DataFrame, variables: list[str]) -> np.ndarray:
    chosen = frame[variables]
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in chosen.dtypes):
        table = chosen.to_numpy(np.float64)
        if not np.isinf(table).any():
            return np.ascontiguousarray(table)
    return np.column_stack([numbers(column) for _, column in chosen.items()])


def _id_texts(keys: pd.DataFrame) -> np.ndarray:
    return text_array("/".join(map(str, key)) for key in keys.itertuples(index=False))


def _instances(frame: pd.DataFrame, ids: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The instance of each row, and the first row of each instance."""
    if not ids:
        return np.zeros(len(frame), int), np.zeros(1, int)
    for name in ids:
        refuse_missing(frame[name], "id")
    instances = frame.groupby(ids, sort=False, observed=True).ngroup().to_numpy()
    first_rows = np.unique(instances, return_index=True)[1]
    texts = _id_texts(frame[ids].iloc[first_rows]).tolist()
    warn_of_lookalikes(texts, f"Column {ids[0]!r}")
    if (np.diff(instances) >= 0).all():
        return instances, first_rows
    # Where the rows of instances are mixed, their order says nothing, and must not change the result.
    order = np.array(sorted(range(len(texts)), key=lambda instance: natural_key(texts[instance])))
    return np.argsort(order)[instances], first_rows[order]


def _stamps(frame: pd.DataFrame, times: list[str]) -> pd.Series:
    if len(times) == 1:
        return frame[times[0]]
    for name in times:
        refuse_missing(frame[name], "time")
    date, clock = (frame[name].astype(str) for name in times[:2])
    if len(times) > 2 or date.str.contains(":").any() or not clock.str.match(r"\d+:\d\d").all():
        raise DataError(f"Any of the columns {quoted(times)} may be the time. Name it with {option('time')}.")
    return date + " " + clock


def _long_series(
    frame: pd.DataFrame, roles: Roles, instances: np.ndarray, options: TableOptions
) -> Converted:
    table = _table(frame, roles.variables)
    if roles.times:
        positions, grid = locate(_stamps(frame, roles.times), instances, options)
    else:
        positions, grid = pd.Series(instances).groupby(instances).cumcount().to_numpy(), None
    variables = np.arange(table.shape[1])
    return Converted(stack_points(table, instances[:, None], variables, positions[:, None]), None, [grid])


def _nested_series(frame: pd.DataFrame, variables: list[str], options: TableOptions) -> Converted:
    cells = {name: frame[name].tolist() for name in variables}
    flat = [cell for column in cells.values() for cell in column]
    if not all(isinstance(cell, pd.Series) and len(cell) for cell in flat) or all(
        cell.index.equals(pd.RangeIndex(len(cell))) for cell in flat
    ):
        return from_variables(cells)
    lengths = [len(cell) for cell in flat]
    columns, instances = np.divmod(np.repeat(np.arange(len(flat)), lengths), len(frame))
    joined = pd.concat(flat)
    stamps = pd.Series(joined.index, index=frame.index[instances], name=joined.index.name or "time")
    positions, grid = locate(stamps, instances, options, columns)
    values = numbers(joined.set_axis(stamps.index).rename(quoted(variables)))
    return Converted(stack_points(values, instances, columns, positions), variables, [grid])


def _per_instance(column: pd.Series, instances: np.ndarray, first_rows: np.ndarray, role: str) -> pd.Series:
    """The one value of each instance, which need not be written in all of its rows."""
    codes = pd.factorize(column)[0]
    rows = first_rows.copy()
    present = np.flatnonzero(codes >= 0)[::-1]
    rows[instances[present]] = present
    differs = (codes >= 0) & (codes != codes[rows][instances])
    if differs.any():
        row = int(differs.argmax())
        first, second = (
            f"{quoted([column.iloc[at]])} in {place(column, at)}" for at in (rows[instances[row]], row)
        )
        raise DataError(
            f"The {role} (column {column.name!r}) changes within one instance, from {first} to {second}. "
            f"Check {option('id')} and {option('label' if role == 'label' else 'groups')}, "
            f"or leave the column out with {option('ignore')}."
        )
    return column.iloc[rows]
