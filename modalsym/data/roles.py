"""Which columns of a table are its ids, times, labels, groups and variables."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from modalsym.data.columns import is_text
from modalsym.data.names import role_of
from modalsym.data.options import Names, TableOptions, option, quoted
from modalsym.errors import DataError, unknown_name


@dataclass
class Roles:
    ids: list[str]
    #: One column, or a date and a clock time.
    times: list[str]
    label: str | None
    groups: str | None
    variables: list[str]


def find_columns(wanted: Names, columns: Sequence[str], strict: bool = True) -> list[str]:
    """The columns that an option names, in any letter case. Text may list several, with commas.

    A name that is not among them is an error if `strict`, and is else left out.
    """
    if wanted is None:
        return []
    folded = {_fold(name): name for name in reversed(columns)}
    if isinstance(wanted, str):
        wanted = [wanted] if _fold(wanted) in folded else wanted.split(",")
    names = [str(name) for name in (wanted if hasattr(wanted, "__iter__") else [wanted])]
    for name in names:
        if strict and _fold(name) not in folded:
            raise DataError(unknown_name("column", name, columns))
    exact = set(columns)
    return [name if name in exact else folded[_fold(name)] for name in names if _fold(name) in folded]


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def assign_roles(
    frame: pd.DataFrame, options: TableOptions, known: Sequence[str], guess_label: bool
) -> Roles:
    """The options decide, and then the names. `known` are variables, whatever they are called."""
    columns = list(frame.columns)
    ids, times, variables, ignored = (
        find_columns(names, columns)
        for names in (options.id, options.time, options.variables, options.ignore)
    )
    label, groups = (_one_column(name, getattr(options, name), columns) for name in ("label", "groups"))
    if label in variables:
        raise DataError(f"Column {label!r} cannot be both the label and a variable.")
    taken = {*ids, *times, *variables, *ignored, *known, label}
    roles = {
        name: "time" if dtype.kind in "mM" else role_of(name)
        for name, dtype in zip(columns, frame.dtypes, strict=True)
        if name not in taken
    }

    def called(role: str) -> list[str]:
        return [name for name, own in roles.items() if own == role and name != groups]

    may_be_long = options.layout in (None, "long")
    if not times and may_be_long:
        times = sorted(called("time"), key=lambda name: name.casefold() != "date")
    if not ids:
        # A subject is the instance only when nothing finer is, and the rows have times.
        fallback = [groups] if groups and times and roles.get(groups) == "id" else []
        ids = _id_columns(frame, called("id") or fallback, bool(times), options.layout)
    in_series = options.layout == "long" or (may_be_long and ids and frame.duplicated(ids).any())
    perhaps_a_log = guess_label and not ids and options.layout in (None, "plain") and len(frame) > 2
    if not times and (in_series or perhaps_a_log):
        times = [name for name in called("perhaps time") if _counts_rows(frame, ids, name)][:1]
    spare = {*called("id"), *called("time"), *called("row number"), *ids, *times, *ignored, groups}
    rest = [name for name in columns if name not in spare and name != label]
    if guess_label:
        label = label or _label_column(frame, [name for name in rest if name in roles], columns)
    elif ids or times:
        rest = [name for name in rest if roles.get(name) != "label"]
    return Roles(ids, times, label, groups, variables or [name for name in rest if name != label])


def _one_column(role: str, wanted: Names, columns: Sequence[str]) -> str | None:
    names = find_columns(wanted, columns)
    if len(names) > 1:
        raise DataError(f"{option(role)} takes one column, and got {quoted(names)}.")
    return names[0] if names else None


def _id_columns(frame: pd.DataFrame, candidates: list[str], timed: bool, layout: str | None) -> list[str]:
    if len(candidates) < 2:
        return candidates
    finest = max(candidates, key=lambda name: frame[name].nunique())
    count = frame[finest].nunique()
    if count == len(frame) and not (timed or layout == "long"):
        return [finest]
    if layout not in (None, "long"):
        return candidates
    if count < len(frame) and count == len(frame.drop_duplicates(candidates)):
        return [finest]
    raise DataError(
        f"Any of the columns {quoted(candidates)} may tell the instances apart. Name one, or several "
        f"together, as in {option('id', ','.join(candidates[:2]))}; or pass {option('layout', 'plain')}."
    )


def _counts_rows(frame: pd.DataFrame, ids: list[str], name: str) -> bool:
    """Whether a column behaves as a time: instances share its values, or it rises through each."""
    if frame[name].isna().any():
        return False
    if not ids:
        return frame[name].is_monotonic_increasing and frame[name].nunique() > len(frame) / 2
    within = frame.groupby(ids, sort=False, observed=True)[name]
    longest = within.size().max()
    rises = bool(within.is_monotonic_increasing.all())
    return within.nunique().max() > longest / 2 and (rises or frame[name].nunique() <= longest)


def _label_column(frame: pd.DataFrame, candidates: list[str], columns: Sequence[str]) -> str | None:
    named = [name for name in candidates if role_of(name) == "label"]
    if not named and not find_columns("x", columns, strict=False):  # beside x, y is a coordinate
        named = [name for name in candidates if name.casefold() == "y"]
    if not named:
        # Words in the last column, where tables put their class. Elsewhere they are as often a trait.
        dtypes = frame.dtypes
        wordy = [name for name in candidates if dtypes[name].kind == "O" and is_text(frame[name])]
        later = candidates[candidates.index(wordy[-1]) + 1 :] if wordy else []
        named = wordy if all(frame[name].isna().all() for name in later) else []  # such as empty notes
    if len(named) > 1:
        raise DataError(
            f"Any of the columns {quoted(named)} may be the label. Name it with {option('label')}, "
            f"and leave the others out with {option('ignore')}."
        )
    return named[0] if named else None
