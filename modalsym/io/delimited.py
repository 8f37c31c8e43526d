"""CSV and its kin: text with a separator between the cells."""

import csv
import io
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from modalsym.data.options import option, quoted
from modalsym.errors import DataError
from modalsym.io.failures import library_errors
from modalsym.io.headers import HEAD_ROWS, find_start
from modalsym.io.record import Options, Table
from modalsym.io.sheets import to_table

#: In order of preference: a file with semicolons may have commas in its numbers, but not the reverse.
SEPARATORS = "\t;|, "


def read_csv(path: Path, options: Options) -> Table:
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
    usual = Counter(widths).most_common(1)[0][0]
    width = len(start.names) if start.names and len(start.names) in widths else usual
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
