"""CSV, Excel and Parquet files, each read into a table."""

import csv
import datetime
import io
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from modalsym.data.limits import check_padding, check_size
from modalsym.data.options import option, quoted
from modalsym.errors import DataError, LimitError, unknown_name
from modalsym.io.failures import library_errors
from modalsym.io.record import Options
from modalsym.io.sheets import HEAD_ROWS, Table, find_start, to_table

#: In order of preference: a file with semicolons may have commas in its numbers, but not the reverse.
SEPARATORS = "\t;|, "
#: A cell read through openpyxl takes about this many bytes.
_EXCEL_CELL = 100
_EXCEL_ROWS = 2**20


def read_csv(path: Path, options: Options) -> Table:
    check_size(path.stat().st_size, "The file")
    text = path.read_text(encoding=options.encoding)
    if "\0" in text:
        raise DataError(
            f"Line {text.count(chr(10), 0, text.index(chr(0))) + 1} has a NUL character. Remove it or, "
            f"if the file is not UTF-8, name its encoding with {option('encoding')}."
        )
    content = text.encode() + b"\n"
    del text
    lines = [line.decode() for line in islice(io.BytesIO(content), HEAD_ROWS)]
    with library_errors("CSV"):
        separator = _separator(lines, options)
        if separator == " ":
            content = b"\n".join(b" ".join(line.split()) for line in content.split(b"\n"))
            lines = [" ".join(line.split()) + "\n" for line in lines]
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        head = [(reader.line_num, cells) for cells in reader]
    start = find_start(head, options)
    skipped = options.skipped_rows()
    widths = [
        len(cells)
        for number, cells in head
        if number > start.above and number not in skipped and any(map(str.strip, cells))
    ]
    if not widths:
        raise DataError("The table has no rows of data.")
    width = (
        len(start.names)
        if start.names and len(start.names) in widths
        else Counter(widths).most_common(1)[0][0]
    )
    body = memoryview(content)[sum(len(line.encode()) for line in lines[: start.above]) :]
    if f'{separator} "' in "".join(lines):  # Arrow takes a quote for one only straight after the separator
        body = memoryview(bytes(body).replace(f'{separator} "'.encode(), f'{separator}"'.encode()))
    columns, numbers = _cells(body, separator, width, start.above, skipped, max(map(len, lines)))
    return to_table(start, columns, numbers, options, separator)


def _separator(lines: list[str], options: Options) -> str:
    if options.sep is not None:
        separator = {"\\t": "\t", "tab": "\t", "space": " "}.get(options.sep, options.sep)
        if len(separator.encode()) != 1:
            raise DataError(f"{option('sep')} is one character, 'tab' or 'space', and got {options.sep!r}.")
        return separator
    sample = [line.strip(" \n") for line in lines if line.strip()]
    sample = sample[len(sample) // 2 :][-10:]  # titles are at the top
    for separator in SEPARATORS:
        if sum(separator in "".join(line.split('"')[::2]) for line in sample) > len(sample) / 2:
            return separator
    return ","


def _cells(
    body: memoryview, separator: str, width: int, above: int, skipped: set[int], longest: int
) -> tuple[list[pa.Array], np.ndarray]:
    """The columns of text, and the number of each row."""
    left_out, uneven = [], []

    def on_uneven_row(row: Any) -> str:
        left_out.append(row.number - 1)
        if row.number + above in skipped or not row.text.strip(f' \t"{separator}'):
            return "skip"
        uneven.append(row)
        return "error"

    names = [str(index) for index in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=min(2**30, max(2**24, 8 * longest))
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_uneven_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if not uneven:
            raise DataError(f"Not a valid CSV file: {error}") from None
        row = uneven[0]
        raise DataError(
            f"Row {row.number + above} ({quoted([row.text])}) has {row.actual_columns} cells, and other rows "
            f"have {width}. Correct it, or leave it out with {option('skip', row.number + above)}."
        ) from None
    numbers = np.delete(np.arange(len(table) + len(left_out)), left_out) + above + 1
    columns = [column.combine_chunks() for column in table.columns]
    # A quote that is never closed swallows the rows below it, and the parser lets that pass.
    if len(table) and (last := columns[-1][-1].as_py()).endswith("\n") and last.strip():
        raise DataError(f"Row {numbers[-1]} opens a quote that is never closed.")
    return columns, numbers


def read_excel(path: Path, options: Options) -> Table:
    import openpyxl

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
    start = find_start(
        [(number, list(map(_cell_text, cells))) for number, cells in rows[:HEAD_ROWS]], options
    )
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
    return (
        "" if cell is None else str(cell).removesuffix(" 00:00:00" if isinstance(cell, datetime.date) else "")
    )


def read_parquet(path: Path, options: Options) -> Table:
    import pyarrow.parquet

    with library_errors("Parquet"), path.open("rb") as source:
        file = pyarrow.parquet.ParquetFile(source)
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        # The columns' own metadata is left alone: Arrow aborts the process if it is asked for a damaged one.
        values = sum(group.num_rows for group in groups) * file.metadata.num_columns
        check_size(max(8 * values, sum(group.total_byte_size for group in groups)), f"Its {values:,} values")
        table = file.read()
        table.validate(full=True)
        frame = table.to_pandas()
    if isinstance(frame.index, pd.RangeIndex) and frame.index.name is None:
        frame.index = pd.RangeIndex(1, len(frame) + 1)
    return Table(frame)


TABLE_READERS = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], read_csv),
    **dict.fromkeys([".xlsx", ".xlsm"], read_excel),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
}
