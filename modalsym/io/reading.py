"""Data files, read into a `Dataset` and its labels."""

from __future__ import annotations

import codecs
import os
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from modalsym.data.dataset import Dataset
from modalsym.data.options import Expected, TableOptions
from modalsym.data.schema import Schema
from modalsym.errors import DataError, unknown_name
from modalsym.io.array_files import ARRAY_SUFFIXES
from modalsym.io.arrays import read_arrays
from modalsym.io.failures import naming
from modalsym.io.record import Options, Record, Table, refuse_other_options
from modalsym.io.tables import TABLE_SUFFIXES, frame_table, read_table
from modalsym.io.ts import read_ts

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"
_OPTIONS = [field.name for field in fields(Options) if field.name != "expected"]
_COLUMN_OPTIONS = {field.name for field in fields(TableOptions)}
_TABLE_OPTIONS = _COLUMN_OPTIONS | {"header", "skip", "sep", "decimal", "encoding", "sheet"}


def read(path: Source, **options: Any) -> tuple[Dataset, np.ndarray | None]:
    """The instances in a file, a folder or a DataFrame, and their labels, or None without labels.

    Reads `.ts`, `.arff`, CSV (`.csv`, `.tsv`, `.txt`), `.xlsx`, `.parquet`, `.npy`, `.npz`, `.mat`, `.zarr`,
    images, and folders with a table or an image per instance and the class as its subfolder.

    Parameters
    ----------
    label, id, time, groups
        The columns, or arrays, in these roles; by default found by their names. `id` may list several.
        For arrays, `label` may be another file, and a label map cuts a cube into patches.
    variables, ignore
        The only columns to take as variables, or columns to leave out.
    layout
        "long" (a row per point), "wide" (a row per series), "plain" (a table), or "ucr" (a label, then
        a series, in each row).
    gaps
        What to do where time stamps skip: "refuse", "fill" with missing points, or "ignore" the spacing.
    dayfirst
        Whether 01/02/2024 is in February, where the dates leave that open.
    header, skip
        Whether the table has a header, and the numbers of rows that are not data, from 1.
    sep, decimal, encoding
        The separator and decimal mark, by default as the file shows them; its encoding, by default UTF-8.
    sheet, array
        The sheet of a workbook, and the array that holds the data, where there are several.
    patch_size, band_axis
        The side of a cube's patches (5), and the axis of its bands (the last).

    >>> import pandas as pd
    >>> log = pd.DataFrame({"id": list("aabb"), "time_s": [0, 2, 0, 2], "temp": [36, 37, 39, 40]})
    >>> X, y = read(log.assign(label=["well", "well", "ill", "ill"]))
    >>> X, X.axes, y.tolist()
    (Dataset(2 instances, 1 variable, 2 points), (Axis(origin=0.0, spacing=2.0, unit='s'),), ['well', 'ill'])
    """
    record = read_record(path, **options)
    return record.data, record.labels


def read_record(path: Source, *, schema: Schema | None = None, **options: Any) -> Record:
    """As `read`, with the ids and groups too. An option that is None is not given.

    `schema` is that of the fitted model that the data is for. It settles the layout, and other columns
    than the model's are passed over, as are labels that are absent and options for another format.

    >>> import pandas as pd
    >>> read_record(pd.DataFrame({"id": ["p", "q"], "age": [31, 58]})).ids.tolist()
    ['p', 'q']
    """
    for name in options.keys() - _OPTIONS:
        raise DataError(unknown_name("option", name, _OPTIONS))
    given = {name: value for name, value in options.items() if value is not None}
    if "encoding" in given:
        given["encoding"] = _encoding(given["encoding"])
    expected = Expected(schema.d, schema.variables if schema.named else ()) if schema else None
    settings = Options(**given, expected=expected)
    if isinstance(path, str) and not path:  # as from an unset variable. Path would make it this folder
        raise DataError("The path of the data is empty.")
    if isinstance(path, str | os.PathLike):
        with naming(path):
            return _read_file(Path(os.path.expanduser(path)), settings)
    import pandas as pd

    if not isinstance(path, pd.DataFrame):
        raise DataError(f"read takes a path or a DataFrame, and got {type(path).__name__}. See Dataset.")
    return _table_record(frame_table(path, settings), settings)


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise DataError(f"Unknown encoding {name!r}.") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def _read_file(path: Path, options: Options) -> Record:
    """A reader that needs pandas, Arrow or Pillow is imported only for a file of its kind."""

    def takes(*names: str) -> None:
        refuse_other_options(options, names, "this kind of file")

    path.stat()
    suffix = path.suffix.lower()
    if suffix in ARRAY_SUFFIXES:
        takes("array", "label", "id", "groups", "patch_size", "band_axis")
        return read_arrays(path, options)
    if path.is_dir():
        from modalsym.io.folders import read_folder

        takes(*_TABLE_OPTIONS)
        return read_folder(path, options)
    if suffix in TABLE_SUFFIXES:
        takes(*_TABLE_OPTIONS)
        return _table_record(read_table(path, options), options, suffix)
    if suffix == ".ts":
        takes("gaps", "dayfirst", "encoding")
        return read_ts(path, options)
    if suffix == ".arff":
        from modalsym.io.arff import read_arff

        takes(*_COLUMN_OPTIONS, "encoding")
        return read_arff(path, options)
    from modalsym.io.images import IMAGE_SUFFIXES, read_images

    if suffix in IMAGE_SUFFIXES:
        return Record(read_images({path.name: path}, options), ids=np.array([path.name]))
    known = " ".join([".ts", ".arff", *TABLE_SUFFIXES, *ARRAY_SUFFIXES])
    raise DataError(f"Files that end in {suffix!r} are not read. Use an image, a folder or one of: {known}")


def _table_record(table: Table, options: Options, suffix: str = "") -> Record:
    from modalsym.io.frames import table_record

    return table_record(table, options, suffix)
