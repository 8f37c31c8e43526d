"""One column of a DataFrame as numbers or labels, with errors that name the cell."""

import numpy as np
import pandas as pd

from modalsym.data.labels import text_array, warn_of_lookalikes, whole_if_possible
from modalsym.data.options import option, quoted
from modalsym.errors import DataError


def place(column: pd.Series | pd.DataFrame, row: int | np.integer) -> str:
    """Where a row came from. Readers index rows by their number in the file, or by (file, number)."""
    index = column.index[int(row)]
    if isinstance(index, tuple):
        return f"row {index[1]} of {index[0]}"
    return f"{column.index.name or 'row'} {index}"


def is_text(column: pd.Series) -> bool:
    """Whether a column holds words, and not numbers with a stray word among them."""
    if pd.api.types.is_numeric_dtype(column.dtype) or holds_arrays(column):
        return False
    present = column.dropna().iloc[:1000].astype(object)
    return bool(pd.to_numeric(present, errors="coerce").isna().sum() > len(present) / 2)


def holds_arrays(column: pd.Series) -> bool:
    return column.dtype == object and any(np.ndim(cell) > 0 for cell in column.dropna().iloc[:1])


def numbers(column: pd.Series) -> np.ndarray:
    """A variable's values as float64."""
    if column.dtype.kind in "cmM":
        raise DataError(
            f"Column {column.name!r} holds {column.dtype} values, and variables are real numbers."
        )
    try:
        values = column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        raise not_a_number(column) from None
    if (infinite := np.isinf(values)).any():
        raise DataError(
            f"Column {column.name!r} has an infinite value in {place(column, infinite.argmax())}. "
            "Use NaN or an empty cell for a missing point."
        )
    return values


def not_a_number(column: pd.Series) -> DataError:
    unread = pd.to_numeric(column.astype(object), errors="coerce").isna() & column.notna()
    row = int(unread.to_numpy().argmax())
    advice = (
        f"Name it with {option('label')}, or leave it out with {option('ignore')}."
        if is_text(column)
        else f"Correct the cell, or leave out a row that is not data with {option('skip')}."
    )
    return DataError(
        f"Column {column.name!r} has {quoted([column.iloc[row]])} in {place(column, row)}, "
        f"which is not a number. {advice}"
    )


def refuse_missing(column: pd.Series, what: str) -> None:
    missing = column.isna().to_numpy()
    if missing.any():
        name = "" if column.name is None else f" (column {column.name!r})"
        raise DataError(
            f"The {what}{name} is missing in {place(column, missing.argmax())}. Fill it in, or leave out a "
            f"table's row that is not data with {option('skip')}."
        )


def label_array(column: pd.Series) -> np.ndarray:
    """Labels as NumPy text, integers where all are whole, or floats."""
    values = column.astype(object).infer_objects()
    if pd.api.types.is_numeric_dtype(values.dtype):
        return whole_if_possible(numbers(values) if values.dtype.kind == "f" else values.to_numpy())
    as_numbers = pd.to_numeric(values, errors="coerce")
    if as_numbers.isna().any() and not is_text(values) and (as_numbers.dropna() % 1 != 0).any():
        raise not_a_number(values)  # one stray word must not turn a measurement into classes
    warn_of_lookalikes(values.unique(), f"Column {column.name!r}")
    return text_array(values)
