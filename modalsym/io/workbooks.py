"""A sheet of an Excel workbook, read into a table."""

import datetime
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import pyarrow as pa

from modalsym.data.limits import check_padding, check_size
from modalsym.data.options import option, quoted
from modalsym.errors import DataError, LimitError, unknown_name
from modalsym.io.failures import library_errors
from modalsym.io.headers import HEAD_ROWS, find_start
from modalsym.io.record import Options, Table
from modalsym.io.sheets import to_table

#: A cell read through openpyxl takes about this many bytes.
_EXCEL_CELL = 100
_EXCEL_ROWS = 2**20


def read_excel(path: Path, options: Options) -> Table:
    with library_errors("Excel"), path.open("rb") as file:
        with zipfile.ZipFile(file) as archive:
            check_size(sum(member.file_size for member in archive.infolist()), "The unpacked workbook")
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        rows, width, given = [], 0, 0
        for number, cells in _filled_rows(_sheet(book, options.sheet)):
            rows.append((number, cells))
            width, given = max(width, len(cells)), given + len(cells) - cells.count(None)
            check_padding(len(rows) * width, given, "Reading the sheet's empty cells")
            check_size(_EXCEL_CELL * given, "The sheet")
    head = [(number, list(map(_cell_text, cells))) for number, cells in rows[:HEAD_ROWS]]
    start = find_start(head, options)
    body = [(number, cells) for number, cells in rows if number > start.above]
    if not body:
        raise DataError("The table has no rows of data.")
    columns = [
        pa.array(map(_cell_text, column[1:]), pa.string())
        for column in zip_longest([None] * width, *(cells for _, cells in body))
    ]
    if any(isinstance(cell, float) for _, cells in body for cell in cells):
        options = replace(options, decimal=".")  # that is how they have just been spelled
    return to_table(start, columns, np.array([number for number, _ in body]), options)


def _filled_rows(sheet: Any) -> Iterator[tuple[int, tuple[Any, ...]]]:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut the data short
    for number, cells in enumerate(sheet.values, 1):
        if number > _EXCEL_ROWS:
            raise LimitError(f"The sheet claims more than the {_EXCEL_ROWS:,} rows that a sheet can have.")
        if cells.count(None) < len(cells):
            yield number, cells


def _sheet(book: Any, wanted: str | int | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if wanted is None:
        used = [name for name, sheet in sheets.items() if any(_filled_rows(sheet))]
        if len(used) > 1:
            raise DataError(f"The workbook has the sheets {quoted(used)}. Name one with {option('sheet')}.")
        return sheets[(used or list(sheets))[0]]
    by_key = {str(index): sheet for index, sheet in enumerate(sheets.values())}
    by_key |= {name.casefold(): sheet for name, sheet in sheets.items()}
    if str(wanted).casefold() not in by_key:
        raise DataError(unknown_name("sheet", str(wanted), sheets))
    return by_key[str(wanted).casefold()]


def _cell_text(cell: Any) -> str:
    if isinstance(cell, datetime.timedelta):
        return repr(cell.total_seconds())
    if isinstance(cell, datetime.date):
        return str(cell).removesuffix(" 00:00:00")
    return "" if cell is None else str(cell)
