"""Data files, read into a `Dataset` and its labels."""

import codecs
import os
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from modalsym.data.dataset import Dataset
from modalsym.data.layouts import Expected
from modalsym.data.options import TableOptions, option
from modalsym.data.schema import Schema
from modalsym.errors import DataError, unknown_name
from modalsym.io.arff import read_arff
from modalsym.io.arrays import ARRAY_OPENERS, read_arrays
from modalsym.io.failures import naming
from modalsym.io.folders import read_folder
from modalsym.io.frames import table_record
from modalsym.io.images import IMAGE_SUFFIXES, read_images
from modalsym.io.record import Options, Record
from modalsym.io.sheets import Table
from modalsym.io.tables import TABLE_READERS
from modalsym.io.ts import read_ts

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
_DEFAULTS = {field.name: field.default for field in fields(Options) if field.name != "expected"}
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

    >>> log = pd.DataFrame({"id": list("aabb"), "time_s": [0, 2, 0, 2], "temp": [36, 37, 39, 40]})
    >>> X, y = read(log.assign(label=["well", "well", "ill", "ill"]))
    >>> X, X.axes, y.tolist()
    (Dataset(2 instances, 1 variables, 2 points), (Axis(origin=0.0, spacing=2.0, unit='s'),), ['well', 'ill'])
    """
    record = read_record(path, **options)
    return record.data, record.labels


def read_record(path: Source, *, schema: Schema | None = None, **options: Any) -> Record:
    """As `read`, with the ids and groups too. An option that is None is not given.

    `schema` is that of the fitted model that the data is for. It settles the layout, and other columns
    than the model's are passed over, as are labels that are absent and options for another format.

    >>> read_record(pd.DataFrame({"id": ["p", "q"], "age": [31, 58]})).ids.tolist()
    ['p', 'q']
    """
    for name in options.keys() - _DEFAULTS.keys():
        raise DataError(unknown_name("option", name, _DEFAULTS))
    given = {name: value for name, value in options.items() if value is not None}
    if "encoding" in given:
        given["encoding"] = _encoding(given["encoding"])
    expected = Expected(schema.d, schema.variables if schema.named else ()) if schema else None
    settings = Options(**given, expected=expected)
    if isinstance(path, pd.DataFrame):
        return table_record(Table(path), settings)
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"read takes a path or a DataFrame, and got {type(path).__name__}. See Dataset.")
    with naming(path):
        file = Path(os.path.expanduser(path))
        file.stat()
        reader, accepted = _reader(file)
        for name, value in given.items():
            if name not in accepted and schema is None and value != _DEFAULTS[name]:
                raise DataError(f"{option(name)} does not apply to this kind of file.")
        return reader(file, settings)


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise DataError(f"Unknown encoding {name!r}.") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def _reader(path: Path) -> tuple[Callable[[Path, Options], Record], set[str]]:
    """The reader of a file, and the options that it takes."""
    suffix = path.suffix.lower()
    if suffix in ARRAY_OPENERS:
        return read_arrays, {"array", "label", "id", "groups", "patch_size", "band_axis"}
    if path.is_dir():
        return read_folder, _TABLE_OPTIONS
    if suffix == ".ts":
        return read_ts, {"gaps", "dayfirst", "encoding"}
    if suffix == ".arff":
        return read_arff, _COLUMN_OPTIONS | {"encoding"}
    if suffix in TABLE_READERS:
        return _read_table, _TABLE_OPTIONS
    if suffix in IMAGE_SUFFIXES:
        return _read_image, set()
    known = " ".join([".ts", ".arff", *TABLE_READERS, *ARRAY_OPENERS])
    raise DataError(f"Files that end in {suffix!r} are not read. Use an image, a folder or one of: {known}")


def _read_table(path: Path, options: Options) -> Record:
    suffix = path.suffix.lower()
    return table_record(TABLE_READERS[suffix](path, options), options, suffix)


def _read_image(path: Path, options: Options) -> Record:
    return Record(read_images({path.name: path}, options), ids=np.array([path.name]))
