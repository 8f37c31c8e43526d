"""A file with one table in it. Only the libraries of its own format are imported."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from modalsym.data.limits import check_size
from modalsym.io.failures import library_errors
from modalsym.io.record import Options, Table

if TYPE_CHECKING:
    import pandas as pd

_DELIMITED, _WORKBOOKS, _PARQUET = (".csv", ".tsv", ".txt"), (".xlsx", ".xlsm"), (".parquet", ".pq")
TABLE_SUFFIXES = (*_DELIMITED, *_WORKBOOKS, *_PARQUET)


def read_table(path: Path, options: Options) -> Table:
    if path.suffix.lower() in _PARQUET:
        return frame_table(_read_parquet(path), options)
    if path.suffix.lower() in _WORKBOOKS:
        from modalsym.io.workbooks import read_excel

        return read_excel(path, options)
    check_size(path.stat().st_size, "The file")
    from modalsym.io.delimited import read_csv

    return read_csv(path, options)


def frame_table(frame: pd.DataFrame, options: Options) -> Table:
    """A table whose columns have their names and types already, so that row 1 is its first row of data."""
    skipped = options.skipped_rows()
    return Table(
        frame.iloc[[row for row in range(len(frame)) if row + 1 not in skipped]] if skipped else frame
    )


def _read_parquet(path: Path) -> pd.DataFrame:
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
    import pandas as pd

    if isinstance(frame.index, pd.RangeIndex) and frame.index.name is None:
        frame.index = pd.RangeIndex(1, len(frame) + 1)
    return frame
