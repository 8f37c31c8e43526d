"""A file of arrays as a record: which of them are the data, its labels, ids and groups."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from modalsym.data.conversion import LAYOUT
from modalsym.data.dataset import Dataset
from modalsym.data.labels import is_missing, text_array, warn_of_lookalikes, whole_if_possible
from modalsym.data.options import option, quoted
from modalsym.data.scenes import patches
from modalsym.errors import DataError, unknown_name
from modalsym.io.array_files import ARRAY_SUFFIXES, Arrays, open_arrays
from modalsym.io.failures import naming
from modalsym.io.record import Options, Record, has_labels, refuse_other_options
from modalsym.io.tables import TABLE_SUFFIXES


def read_arrays(path: Path, options: Options) -> Record:
    arrays = open_arrays(path)
    name = _choose(arrays, options.array, ("x", "data"))
    if name is None and len(arrays) != 1:
        raise DataError(
            f"The file has the arrays {quoted(list(arrays))}. Name the data with {option('array')}."
        )
    name = name or next(iter(arrays))
    values = arrays[name]()
    others = {key: load for key, load in arrays.items() if key != name}
    labels = _companion(others, options.label, ("y", "labels", "label", "target"), options)
    variables = _variables(_companion(others, None, ("variables", "channels"), options))
    is_map = labels is not None and labels.ndim == 2 and min(labels.shape) > 1
    if labels is not None and is_map and _is_one_hot(labels):
        raise DataError("The labels have a column per class. Save one for each instance: y.argmax(axis=1).")
    for_images = labels is None and options.expected is not None and options.expected.d == 2
    if values.ndim == 3 and (is_map or for_images):
        return _scene_record(values, variables, labels, options)
    data = Dataset(values, variables)
    ids = _names(_companion(others, options.id, (), options), "id", data)
    groups = _names(_companion(others, options.groups, (), options), "group", data)
    return Record(data, _labels(labels, data, options), ids, groups)


def _scene_record(cube: Any, variables: list[str] | None, labels: Any, options: Options) -> Record:
    """A patch for each labelled pixel, whose place is its id."""
    refuse_other_options(options, ("array", "label", "patch_size", "band_axis"), "a scene")
    data, classes = patches(cube, labels, options.patch_size, options.band_axis, variables=variables)
    assert data.positions is not None
    pixels = data.positions + options.patch_size // 2
    return Record(data, classes, np.array([f"{row}/{column}" for row, column in pixels.tolist()]))


def _variables(array: np.ndarray | None) -> list[str] | None:
    names = None if array is None else _flat(array)
    return names.tolist() if names is not None and names.dtype.kind == "U" else None


def _labels(array: np.ndarray | None, data: Dataset, options: Options) -> np.ndarray | None:
    """Integers where all are whole, floats, truth values or text."""
    if array is None:
        return None
    labels = _per_instance(array, "label", data)
    if not has_labels(is_missing(labels), "instance {}".format, options):
        return None
    if labels.dtype.kind in "cmMV":
        raise DataError(f"The labels are {labels.dtype}, and must be real numbers or text.")
    if labels.dtype.kind == "f":
        if np.isinf(labels).any():
            raise DataError(f"The label is infinite in instance {np.isinf(labels).argmax()}.")
        return whole_if_possible(labels.astype(np.float64))
    if labels.dtype.kind in "biu":
        return (
            labels.astype(np.int64)
            if np.can_cast(labels.dtype, np.int64) and labels.dtype != bool
            else labels
        )
    warn_of_lookalikes(dict.fromkeys(labels.tolist()), "The array of labels")
    return text_array(labels.tolist())


def _names(array: np.ndarray | None, role: str, data: Dataset) -> np.ndarray | None:
    """The id, or the group, of each instance as text. MATLAB's 3.0 is 3."""
    if array is None:
        return None
    names = _per_instance(array, role, data)
    if (missing := is_missing(names)).any():
        raise DataError(f"The {role} is missing in instance {missing.argmax()}.")
    return whole_if_possible(names).astype(str)


def _is_one_hot(labels: np.ndarray) -> bool:
    """Such labels would pass for a label map when there are as many classes as variables."""
    ones = labels == 1
    return bool((ones | (labels == 0)).all() and (ones.sum(axis=1) == 1).all() and ones.any(axis=0).all())


def _choose(arrays: Arrays, wanted: Any, usual: tuple[str, ...]) -> str | None:
    folded = {name.casefold(): name for name in arrays}
    if wanted is None:
        return next((folded[name] for name in usual if name in folded), None)
    if str(wanted).casefold() not in folded:
        raise DataError(unknown_name("array", str(wanted), arrays))
    return wanted if wanted in arrays else folded[str(wanted).casefold()]


def _companion(arrays: Arrays, wanted: Any, usual: tuple[str, ...], options: Options) -> np.ndarray | None:
    """An array that goes with the data: one of the same file, or the only one of another."""
    if isinstance(wanted, str | os.PathLike) and Path(wanted).suffix.lower() in ARRAY_SUFFIXES:
        with naming(wanted):
            own = open_arrays(Path(os.path.expanduser(wanted)))
            name = next(iter(own)) if len(own) == 1 else _choose(own, None, usual)
            if name is None:
                raise DataError(f"The file should hold one array, and has {quoted(list(own))}.")
            return np.asarray(own[name]())
    if wanted is not None and str(wanted).casefold() not in map(str.casefold, arrays):
        if Path(str(wanted)).suffix.lower() in TABLE_SUFFIXES:
            raise DataError(
                f"{wanted} is a table. Save it as an array, in a {', '.join(ARRAY_SUFFIXES)} file."
            )
        wanted = None if options.expected else wanted
    name = _choose(arrays, wanted, usual)
    return None if name is None else np.asarray(arrays[name]())


def _flat(array: np.ndarray) -> np.ndarray:
    """A vector, from MATLAB's rows, columns, padded texts and cells too."""
    if array.dtype == object:
        if any(np.size(cell) != 1 for cell in array.flat):
            raise DataError("A cell array of labels or names needs one value in each cell.")
        array = np.array([np.asarray(cell).item() for cell in array.flat])
    if array.dtype.kind == "S":
        array = np.char.decode(array)
    return np.char.strip(array.ravel()) if array.dtype.kind == "U" else array.ravel()


def _per_instance(array: np.ndarray, role: str, data: Dataset) -> np.ndarray:
    if array.size != len(data) or max(array.shape, default=1) != len(data):
        raise DataError(
            f"The {role}s have shape {array.shape}, and the data has shape {data.shape}. {LAYOUT} "
            f"There must be one {role} for each instance."
        )
    return _flat(array)
