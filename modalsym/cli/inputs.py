"""The options that say how to read a data file, and the reading itself."""

from __future__ import annotations

import argparse
import os
from typing import TYPE_CHECKING, Any

from modalsym.cli.output import note
from modalsym.data.options import CHOICES, option
from modalsym.errors import DataError, ModelFileError

if TYPE_CHECKING:
    import numpy as np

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


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the data", "By default the file itself settles these.")
    for name, settings in READING.items():
        group.add_argument(flag(name), **settings)


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in READING if getattr(args, name) is not None}


def lasting_options(args: argparse.Namespace) -> dict[str, Any]:
    """What a model keeps as `read_options_`. A companion file or a column's number fits one file only."""
    options = {name: own for name, own in reading_options(args).items() if name in _LASTING}
    options = {name: own for name, own in options.items() if not names_a_file(str(own))}
    return {name: own for name, own in options.items() if not (isinstance(own, str) and own[:1].isdecimal())}


def read_data(path: str, args: argparse.Namespace, model: Any = None, **overrides: Any) -> Record:
    """The data in a file, for a fitted `model` if one is given. Says on standard error what it found."""
    from modalsym.io.reading import read_record

    options, lasting = reading_options(args) | overrides, getattr(model, "read_options_", {})
    if kept := {name: own for name, own in lasting.items() if name in _LASTING and name not in options}:
        note("Reading as in training: " + ", ".join(f"{name}={own!r}" for name, own in kept.items()))
    options = {name: own for name, own in (kept | options).items() if own != ""}
    record = read_record(path, schema=getattr(model, "schema_", None), **options)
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
    from modalsym.selection.base import Target

    if task or record.numeric_target:
        return task != "classification"
    assert record.labels is not None
    distinct = len(set(record.labels.tolist()))
    numeric = distinct > 1 and Target.of(record.labels, len(record.data)).classes is None
    if record.labels.dtype.kind in "iuf" and (numeric or distinct > 10):
        taken, other = ("a measure", "classification") if numeric else ("classes", "regression")
        note(f"The labels are {distinct} different numbers, taken as {taken}. --task {other} overrides that.")
    return numeric


def names_a_file(text: str | None) -> bool:
    """Whether an option such as `--label` is a file of its own, and not a column or an array."""
    return text is not None and "." in text and os.path.isfile(text)


def data_files(args: argparse.Namespace) -> list[str | None]:
    """The data, and the files that hold its labels, ids or groups."""
    return [args.data, *filter(names_a_file, (args.label, args.id, args.groups))]


def load_model(path: str, needs: str, lack: str) -> Any:
    """A saved model that has the attribute `needs`. `lack` says what is wrong with one that has not."""
    from modalsym.io.model_files import load

    model = load(path)
    if not hasattr(type(model), needs) and not hasattr(model, needs):
        raise ModelFileError(f"{path} holds a {type(model).__name__}, which {lack}.")
    return model


def instance_names(record: Record) -> dict[str, Any]:
    """The columns that tell the user which instance a row is about."""
    columns: dict[str, Any] = {"instance": range(len(record.data))}
    if record.ids is not None:
        columns["id"] = record.ids
    if record.data.positions is not None:
        columns |= {f"start_{axis}": starts for axis, starts in enumerate(record.data.positions.T)}
    return columns


def _whole(text: str) -> int:
    if abs(int(text)) >= 10**12:
        raise argparse.ArgumentTypeError(f"{text} is too large")
    return int(text)


def value(text: str) -> Any:
    """An option's text as what it spells: a number, a truth value, none, or else itself.

    >>> [value(text) for text in ("3", "0.5", "None", "false", "sqrt")]
    [3, 0.5, None, False, 'sqrt']
    """
    for kind in (_whole, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def world(text: str) -> tuple[slice, ...]:
    """A world written as slices.

    >>> world("2:5, :3")
    (slice(2, 5, None), slice(None, 3, None))
    """
    try:
        runs = [run.split(":") for run in text.split(",")]
        return tuple(slice(*(_whole(end) if end.strip() else None for end in (a, b))) for a, b in runs)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a slice per axis, as in 2:5,0:3") from None


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return _whole(text)
