"""Where the data of a CSV file or a sheet begins, and which row names its columns."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from modalsym.data.names import role_of
from modalsym.data.options import option, quoted
from modalsym.errors import DataError
from modalsym.io.cells import MISSING, NUMBER
from modalsym.io.record import Options

#: The header is looked for in this many rows.
HEAD_ROWS = 100
_NUMBER = re.compile("|".join(NUMBER.values()))
Row = tuple[int, list[str]]


class Start(NamedTuple):
    #: The column names, or None in a file without a header.
    names: list[str] | None
    #: The number of the last row before the data.
    above: int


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
