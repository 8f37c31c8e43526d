"""The options that say how to read a data file, and the reading itself."""

from __future__ import annotations

import argparse
import os
import re
from typing import TYPE_CHECKING, Any

from modalsym.cli.output import check_outputs, note
from modalsym.data.options import CHOICES, flag, option
from modalsym.errors import DataError
from modalsym.io.failures import naming

if TYPE_CHECKING:
    import numpy as np

    from modalsym.data.schema import Schema
    from modalsym.io.record import Record

_SWITCH = argparse.BooleanOptionalAction
#: The options of `read`, under the same names.
READING: dict[str, dict[str, Any]] = {
    "label": {"metavar": "NAME", "help": "the column, array or file of the labels"},
    "id": {"metavar": "NAMES", "help": "the columns that tell the instances apart"},
    "time": {"metavar": "NAME", "help": "the column of the time stamps"},
    "groups": {"metavar": "NAME", "help": "the column of the groups, such as subjects, that stay together"},
    "variables": {"metavar": "NAMES", "help": "the only columns to take as variables, with commas"},
    "ignore": {"metavar": "NAMES", "help": "columns to leave out"},
    "layout": {"choices": CHOICES["layout"], "help": "a row per point, per series, or per instance"},
    "gaps": {"choices": CHOICES["gaps"], "help": "what to do where time stamps skip (refuse)"},
    "dayfirst": {"action": _SWITCH, "help": "whether 01/02/2024 is in February"},
    "header": {"action": _SWITCH, "help": "whether the table has a header"},
    "skip": {"metavar": "ROWS", "help": "the numbers of rows that are not data, from 1"},
    "sep": {
        "type": lambda text: text.replace(r"\t", "\t"),
        "metavar": "CHAR",
        "help": r"the separator of the cells; '\t' is a tab",
    },
    "decimal": {"metavar": "CHAR", "help": "the decimal mark"},
    "encoding": {"metavar": "NAME", "help": "the text encoding (UTF-8)"},
    "sheet": {"metavar": "NAME", "help": "the sheet of a workbook"},
    "array": {"metavar": "NAME", "help": "the array of a .npz or .mat file that holds the data"},
    "patch_size": {"type": int, "metavar": "N", "help": "the side of the patches cut from a cube (5)"},
    "band_axis": {"type": int, "metavar": "N", "help": "the axis of a cube's bands (the last)"},
}
#: Those that describe the study and not one file, and so stay with a model for its later data.
_LASTING = ("label", "id", "time", "groups", "ignore", "gaps", "dayfirst", "patch_size", "band_axis")
DATA_HELP = "a .ts, .arff, CSV, Excel, Parquet, .npy, .npz or .mat file, an image, or a folder of files"


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the data", "By default the file itself settles these.")
    for name, settings in READING.items():
        group.add_argument(flag(name), **settings)


def _given(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in READING if getattr(args, name) is not None}


def lasting_options(args: argparse.Namespace) -> dict[str, Any]:
    """What a model keeps as `read_options_`. A companion file or a column's number fits one file only."""

    def lasts(given: Any) -> bool:
        return not isinstance(given, str) or not (names_a_file(given) or re.fullmatch(r"[\d,]+", given))

    return {name: own for name, own in _given(args).items() if name in _LASTING and lasts(own)}


def read_for_model(args: argparse.Namespace, model: Any) -> Record:
    """The command's data, read as the fitted model's training data was."""
    lasting = getattr(model, "read_options_", {})
    kept = {name: own for name, own in lasting.items() if name in _LASTING and getattr(args, name) is None}
    if kept:
        note("Reading as in training: " + ", ".join(f"{name}={own!r}" for name, own in kept.items()))
    return read_data(args.data, args, model.schema_, **kept)


def read_data(path: str, args: argparse.Namespace, schema: Schema | None = None, **overrides: Any) -> Record:
    """The data in a file, perhaps for a model with this `schema`. Says on standard error what it found."""
    from modalsym.io.reading import read_record

    options = {name: own for name, own in (_given(args) | overrides).items() if own != ""}
    record = read_record(path, schema=schema, **options)
    found = [repr(record.data).removeprefix("Dataset(").removesuffix(")")]
    if record.labels is not None and record.label_name:
        found.append(f"labels from {record.label_name!r}")
    if record.groups is not None:
        found.append(f"{len(set(record.groups.tolist()))} groups")
    note(f"{path}: {'; '.join(found)}")
    return record


def labels_of(record: Record, path: str) -> np.ndarray:
    """The labels, for a command that cannot do without."""
    if record.labels is None:
        raise DataError(f"{path} has no labels, or not for every instance. Name them with {option('label')}.")
    return record.labels


def is_regression(record: Record, task: str | None) -> bool:
    """Whether the labels are a measure and not classes. `task` is what the user said."""
    import numpy as np

    from modalsym.data.labels import looks_numeric

    if task or record.numeric_target:
        return task != "classification"
    assert record.labels is not None
    distinct = np.unique(record.labels)
    count = len(distinct)
    numeric = count > 1 and looks_numeric(distinct, len(record.data))
    if distinct.dtype.kind in "iuf" and (numeric or count > 10):
        taken, other = ("a measure", "classification") if numeric else ("classes", "regression")
        note(f"The labels are {count} different numbers, taken as {taken}. --task {other} overrides that.")
    return numeric


def names_a_file(text: str | None) -> bool:
    """Whether an option such as `--label` is a file of its own, and not a column or an array."""
    return text is not None and "." in text and os.path.isfile(os.path.expanduser(text))


def check_files(args: argparse.Namespace, outputs: dict[str, str | None], *others: str | None) -> None:
    """Refuse an output that would harm, or a missing input: the data, or one of `others`."""
    check_outputs(outputs, *others, args.data, *filter(names_a_file, (args.label, args.id, args.groups)))
    for path in filter(None, (*others, args.data)):
        with naming(path):
            os.stat(os.path.expanduser(path))


def instance_names(record: Record) -> dict[str, Any]:
    """The columns that tell the user which instance a row is about."""
    columns: dict[str, Any] = {"instance": range(len(record.data))}
    if record.ids is not None:
        columns["id"] = record.ids
    if record.data.positions is not None:
        columns |= {f"start_{axis}": starts for axis, starts in enumerate(record.data.positions.T)}
    return columns
