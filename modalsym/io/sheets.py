"""A grid of text cells, from a CSV file or a spreadsheet, as a table of the rows and columns that hold data."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from modalsym.data.options import option
from modalsym.errors import DataError
from modalsym.io.column_types import typed_frame
from modalsym.io.headers import Start
from modalsym.io.record import Options, Table

_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.IGNORECASE)


def to_table(
    start: Start, columns: Sequence[pa.Array], numbers: np.ndarray, options: Options, separator: str = ""
) -> Table:
    """The cells below the header, less empty rows and empty columns that have no name."""
    columns = [pc.utf8_trim_whitespace(column) for column in columns]
    filled = [pc.binary_length(column).to_numpy() > 0 for column in columns]
    keep = np.logical_or.reduce(filled) & ~np.isin(numbers, list(options.skipped_rows()))
    if not keep.any():
        raise DataError("The table has no rows of data.")
    names = [*(start.names or []), *[""] * len(columns)]
    if any(names[len(columns) :]):
        count = max(index for index, name in enumerate(names, 1) if name)
        raise DataError(
            f"The header in row {start.above} has {count} names, and the rows have {len(columns)} cells. "
            f"If it is a title, leave it out with {option('skip', start.above)}."
        )
    used = [index for index, own in enumerate(filled) if names[index] or own[keep].any()]
    if start.names is None:
        used = list(range(used[0], used[-1] + 1))
    elif nameless := [index for index in used[1:] if not names[index]]:
        raise DataError(
            f"Column {nameless[0] + 1} has values, but no name in the header (row {start.above}). If that "
            f"row is not the header, leave it out with {option('skip', start.above)}. "
            f"If the commas are decimal marks, name another separator with {option('sep')}."
        )
    if len(used) == 1:
        _refuse_blank_rows(numbers[keep], options)
    names = [
        str(count) if start.names is None else unicodedata.normalize("NFC", names[index])
        for count, index in enumerate(used, 1)
    ]
    columns = [columns[index] if keep.all() else columns[index].filter(keep) for index in used]
    _refuse_summary(columns, int(numbers[keep][-1]))
    frame = typed_frame(names, columns, pd.Index(numbers[keep]), options, separator)
    return Table(frame, named=start.names is not None)


def _refuse_blank_rows(numbers: np.ndarray, options: Options) -> None:
    blank = np.setdiff1d(np.arange(numbers[0], numbers[-1]), [*numbers, *options.skipped_rows()])
    if len(blank):
        raise DataError(
            f"Row {blank[0]} is blank, which in a single column may be a missing value. Write NaN there, "
            f"or leave it out with {option('skip', int(blank[0]))}."
        )


def _refuse_summary(columns: Sequence[pa.Array], last_row: int) -> None:
    """A word such as Total, in the last row and in no other."""
    for column in columns:
        last = column[-1]
        if _SUMMARY.fullmatch(last.as_py()) and pc.index(column, last).as_py() == len(column) - 1:
            raise DataError(
                f"Row {last_row} ({last}) sums up the others. Leave it out with {option('skip', last_row)}."
            )
