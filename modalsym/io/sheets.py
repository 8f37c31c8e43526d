"""A grid of text cells, from a CSV file or a spreadsheet, as a DataFrame: its header and column types."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from modalsym.data.names import role_of
from modalsym.data.options import option, quoted
from modalsym.data.roles import find_columns
from modalsym.errors import DataError
from modalsym.io.cells import MISSING, NUMBER, decimal_mark, parse_cells
from modalsym.io.record import Options

#: The header is looked for in this many rows.
HEAD_ROWS = 100
_NUMBER = re.compile("|".join(NUMBER.values()))
_SUMMARY = r"^(grand |sub)?(totals?|sum|mean|average):?$"
_TRUTH = {"true": True, "false": False}
Row = tuple[int, list[str]]


class Start(NamedTuple):
    #: The column names, or None in a file without a header.
    names: list[str] | None
    #: The number of the last row before the data.
    above: int


class Table(NamedTuple):
    #: Indexed by row number. Without a header the columns are "1", "2", ...
    frame: pd.DataFrame
    named: bool = True


def find_start(head: Sequence[Row], options: Options) -> Start:
    """Where the data begins, below any title and header. `head` has the first rows, numbered."""
    skipped = options.skipped_rows()
    rows = [(number, [cell.strip() for cell in cells]) for number, cells in head if number not in skipped]
    rows = [(number, cells) for number, cells in rows if any(cells)]
    if not rows:
        raise DataError("The file is empty.")
    if options.header is False:
        return Start(None, rows[0][0] - 1)
    # A title or a `key, value` line fills fewer cells than the header does.
    width = int(np.median([_filled(cells) for _, cells in rows[len(rows) // 2 :]]) + 0.5)
    enough = min(width, max(3, width // 2 + 1))
    top = next(
        index
        for index, (_, cells) in enumerate(rows)
        if _filled(cells) >= enough or _heads_index(cells, width)
    )
    number, cells = rows[top]
    if not any(map(_NUMBER.match, cells)):
        # Below a row of group names, the real header is the one with more distinct names.
        wordy = takewhile(lambda row: _all_words(row[1]), rows[top + 1 : top + 3])
        number, cells = max([rows[top], *wordy], key=lambda row: len(set(row[1]) - {""}))
        return Start(cells, number)
    if options.header or _is_numbered_header(rows[top], [cells for _, cells in rows[top + 1 :]]):
        return Start(cells, number)
    for lower, cells in rows[top + 1 :]:
        if _filled(cells) >= max(2, width) and _all_words(cells):
            upper = ",".join(str(own) for own, _ in rows if own < lower)
            raise DataError(
                f"Row {lower} looks like the header, but the rows above it look like data. "
                f"If they are not, leave them out with {option('skip', upper)}."
            )
    first = next(number for number, cells in rows if any(map(_NUMBER.match, cells)))
    # Words right above the data are a header that does not fit it, which is then reported.
    # One word above two columns may head a single column with decimal commas.
    above = dict(rows).get(first - 1, [])
    return Start(above if _filled(above) > (width > 2) else None, first - 1)


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _heads_index(cells: list[str], width: int) -> bool:
    """pandas leaves the name of its index column empty."""
    return not cells[0] and len(cells) == width == _filled(cells) + 1


def _all_words(cells: list[str]) -> bool:
    return not any(_NUMBER.match(cell) or (cell and cell.lower() in MISSING) for cell in cells)


def _is_numbered_header(row: Row, below: list[list[str]]) -> bool:
    """Whether a row with numbers is a header such as `id, 400, 410, 420, class`."""
    number, cells = row
    words = {index: cell for index, cell in enumerate(cells) if not _NUMBER.match(cell)}
    if any(
        role_of(cell) in ("id", "time", "label") and cell not in sum(below[:3], []) for cell in words.values()
    ):
        return True
    numeric = [cell.replace(",", ".") for index, cell in enumerate(cells) if index not in words]
    steps = np.diff(pd.to_numeric(pd.Series(numeric), errors="coerce").to_numpy(float))
    over_numbers = [
        cell
        for index, cell in words.items()
        if (not index or cell) and (not cell or cell.lower() not in MISSING) and below
        if all(index < len(own) and _NUMBER.match(own[index]) for own in below[:5])
    ]
    ordered = len(steps) >= 2 and bool((steps > 0).all() or (steps < 0).all())
    if over_numbers and (ordered or len(over_numbers) > len(numeric)):
        return True
    if over_numbers or (ordered and np.allclose(steps, steps[0], rtol=0.02)):
        raise DataError(
            f"Row {number} ({quoted(cells)}) may be the header or data. "
            f"Pass {option('header', True)} or {option('header', False)}."
        )
    return False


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
        between = np.setdiff1d(np.arange(numbers[keep][0], numbers[keep][-1]), [*options.skipped_rows()])
        for blank in np.setdiff1d(between, numbers[keep])[:1].tolist():
            raise DataError(
                f"Row {blank} is blank, which in a single column may be a missing value. Write NaN there, "
                f"or leave it out with {option('skip', blank)}."
            )
    names = [
        str(count) if start.names is None else unicodedata.normalize("NFC", names[index])
        for count, index in enumerate(used, 1)
    ]
    columns = [columns[index] if keep.all() else columns[index].filter(keep) for index in used]
    for column in columns:
        if (
            re.match(_SUMMARY, column[-1].as_py(), re.IGNORECASE)
            and pc.index(column, column[-1]).as_py() == len(column) - 1
        ):
            last = int(numbers[keep][-1])
            raise DataError(
                f"Row {last} ({column[-1]}) sums up the others. Leave it out with {option('skip', last)}."
            )
    return Table(
        typed_frame(names, columns, pd.Index(numbers[keep]), options, separator), start.names is not None
    )


def typed_frame(
    names: Sequence[str], columns: Sequence[pa.Array], index: pd.Index, options: Options, separator: str = ""
) -> pd.DataFrame:
    """Columns of numbers as numbers. Ids stay text, since `007` is not `7`, as do zero-padded labels."""
    keys = {name for own in (options.id, options.groups) for name in find_columns(own, names, strict=False)}
    label = find_columns(options.label, names, strict=False)
    verbatim = [
        name in keys
        or role_of(name) == "id"
        or (
            (name in label or role_of(name) == "label")
            and pc.any(pc.match_substring_regex(own, r"^0\d+$")).as_py()
        )
        for name, own in zip(names, columns, strict=True)
    ]
    numeric = [column for column, text in zip(columns, verbatim, strict=True) if not text]
    decimal = options.decimal or decimal_mark(pa.chunked_array(numeric, pa.string()), separator)
    if decimal not in NUMBER:
        raise DataError(f"{option('decimal')} is '.' or ',', and got {decimal!r}.")
    typed = [
        _texts(own) if text else _typed(own, decimal) for own, text in zip(columns, verbatim, strict=True)
    ]
    return (
        pd.DataFrame(dict(enumerate(typed)), index=pd.RangeIndex(len(index)))
        .set_axis(list(names), axis=1)
        .set_axis(index)
    )


def _texts(cells: pa.Array) -> pd.Series:
    # Only the distinct texts become Python objects.
    encoded = cells.dictionary_encode()
    distinct = [
        None if text in ("", "?") else unicodedata.normalize("NFC", text)
        for text in encoded.dictionary.to_pylist()
    ]
    return pd.Series(np.array(distinct, object)[encoded.indices.to_numpy()], dtype=object)


def _typed(cells: pa.Array, decimal: str) -> Any:
    values, unread = parse_cells(cells, decimal)
    present = ~np.isnan(values)
    if not unread.any():
        # float64 would round nanoseconds since 1970.
        exact = 2**53 <= values.max() < 2**63 and pc.all(pc.ascii_is_decimal(cells)).as_py()
        return cells.cast(pa.int64()).to_numpy() if exact else values
    texts = _texts(cells)
    if not present.any():
        if cells[int(unread.argmax())].as_py().lower() not in _TRUTH:
            return texts
        truth = texts.str.lower().map(_TRUTH)
        return truth.astype("boolean") if truth[unread].notna().all() else texts
    if present.sum() < unread.sum():
        return texts
    # Numbers with a stray word. Whole ones may be classes, and keep their spelling.
    whole = (
        decimal == "."
        and (values[present] == values[present].round()).all()
        and not pc.any(pc.match_substring(cells, ",")).as_py()
    )
    return texts.where(unread | present) if whole else texts.where(unread, pd.Series(values))
