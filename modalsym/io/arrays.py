"""NumPy, MATLAB and Zarr files. Nothing in them is ever unpickled."""

import math
import os
import zipfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from modalsym.data.columns import label_array, refuse_missing
from modalsym.data.dataset import Dataset
from modalsym.data.limits import check_size
from modalsym.data.options import option, quoted
from modalsym.data.scenes import patches
from modalsym.errors import DataError, unknown_name
from modalsym.io.failures import library_errors, naming
from modalsym.io.record import Options, Record, has_labels

#: A .npy file larger than this is mapped into memory, and read in chunks when needed.
MAP_ABOVE = 2**28
#: The arrays of a file by name, each read only if it is called for.
Arrays = Mapping[str, Callable[[], Any]]


def read_arrays(path: Path, options: Options) -> Record:
    arrays = _open(path)
    name = _choose(arrays, options.array, ("x", "data"))
    if name is None and len(arrays) != 1:
        raise DataError(
            f"The file has the arrays {quoted(list(arrays))}. Name the data with {option('array')}."
        )
    name = name or next(iter(arrays))
    values = arrays[name]()
    others = {key: load for key, load in arrays.items() if key != name}
    labels = _companion(others, options.label, ("y", "labels", "label", "target"), options)
    variables = _companion(others, None, ("variables", "channels"), options)
    names = (
        _flat(variables).tolist() if variables is not None and _flat(variables).dtype.kind == "U" else None
    )
    is_map = labels is not None and labels.ndim == 2 and min(labels.shape) > 1
    if labels is not None and is_map and _is_one_hot(labels):
        raise DataError("The labels have a column per class. Save one for each instance: y.argmax(axis=1).")
    for_images = labels is None and options.expected is not None and options.expected.d == 2
    if values.ndim == 3 and (is_map or for_images):
        data, classes = patches(values, labels, size=options.patch_size, band_axis=options.band_axis)
        assert data.positions is not None
        pixels = np.array(
            [f"{row}/{column}" for row, column in (data.positions + options.patch_size // 2).tolist()]
        )
        return Record(Dataset(data, names), classes, pixels)
    data = Dataset(values, names)
    y: np.ndarray | None = None
    if labels is not None:
        column = pd.Series(_per_instance(labels, "labels", data)).rename_axis("instance")
        y = label_array(column) if has_labels(column, options) else None
    ids = _names(_companion(others, options.id, (), options), "id", data)
    groups = _names(_companion(others, options.groups, (), options), "group", data)
    return Record(data, y, ids, groups)


def _names(array: np.ndarray | None, role: str, data: Dataset) -> np.ndarray | None:
    """The id, or the group, of each instance as text."""
    if array is None:
        return None
    names = _per_instance(array, f"{role}s", data)
    refuse_missing(pd.Series(names).rename_axis("instance"), role)
    return names.astype(str)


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
    if isinstance(wanted, str | os.PathLike) and Path(wanted).suffix.lower() in ARRAY_OPENERS:
        with naming(wanted):
            own = _open(Path(wanted))
            name = next(iter(own)) if len(own) == 1 else _choose(own, None, usual)
            if name is None:
                raise DataError(f"The file should hold one array, and has {quoted(list(own))}.")
            return np.asarray(own[name]())
    if options.expected and str(wanted).casefold() not in map(str.casefold, arrays):
        wanted = None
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
            f"The {role} have shape {array.shape}, and the data has shape {data.shape}. Arrays are laid out "
            "(instances, variables, *axes), and need one label for each instance."
        )
    return _flat(array)


def _open(path: Path) -> Arrays:
    kind, opener = ARRAY_OPENERS[path.suffix.lower()]
    path.stat()

    def guarded(load: Callable[[], Any]) -> Any:
        with library_errors(kind):
            return load()

    return {name: partial(guarded, load) for name, load in guarded(partial(opener, path)).items()}


def _npy_size(file: IO[bytes], stored: int) -> int:
    """The bytes of an array, once its header has been checked against the `stored` size."""
    old = np.lib.format.read_magic(file) == (1, 0)
    shape, _, dtype = (np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(
        file
    )
    if dtype.hasobject:
        raise DataError(
            "An array holds Python objects, which only pickle can read, and pickle can run any code. "
            "Save numbers or fixed-width text, as in y.astype(str)."
        )
    # An empty array of a billion rows takes no bytes in the file, but its rows would be counted out later.
    size = math.prod(shape) * dtype.itemsize
    if size > stored - file.tell() or size <= 0:
        raise DataError(
            f"The header claims an array of shape {shape}, and {stored - file.tell():,} bytes follow it. "
            "The array is empty, cut off or damaged."
        )
    return size


def _open_npy(path: Path) -> Arrays:
    with path.open("rb") as file:
        size = _npy_size(file, path.stat().st_size)
    return {
        path.stem: partial(np.load, path, mmap_mode="r" if size > MAP_ABOVE else None, allow_pickle=False)
    }


def _open_npz(path: Path) -> Arrays:
    def load(member: zipfile.ZipInfo) -> np.ndarray:
        with zipfile.ZipFile(path) as archive, archive.open(member) as file:
            check_size(
                _npy_size(file, member.file_size), f"The array {member.filename.removesuffix('.npy')!r}"
            )
            file.seek(0)
            return np.lib.format.read_array(file, allow_pickle=False)

    with zipfile.ZipFile(path) as archive:
        return {member.filename.removesuffix(".npy"): partial(load, member) for member in archive.infolist()}


def _open_mat(path: Path) -> Arrays:
    import scipy.io

    def load(name: str, shape: tuple[int, ...], kind: str) -> np.ndarray:
        if kind in ("struct", "object", "sparse", "function", "opaque"):
            raise DataError(f"{name!r} is a MATLAB {kind}. Save its numbers as a full array of their own.")
        width = {"int8": 1, "uint8": 1, "int16": 2, "uint16": 2, "single": 4}.get(kind, 8)
        check_size(width * math.prod(shape), f"The array {name!r} of shape {shape}")
        array = scipy.io.loadmat(path, variable_names=[name])[name]
        return array.ravel() if kind == "cell" and 1 in array.shape else array

    if scipy.io.matlab.matfile_version(path)[0] == 2:
        raise DataError("MATLAB files of version 7.3 are not read. Save it again with save(..., '-v7').")
    return {name: partial(load, name, shape, kind) for name, shape, kind in scipy.io.whosmat(path)}


def _open_zarr(path: Path) -> Arrays:
    try:
        import zarr
    except ImportError:
        raise DataError("Reading a Zarr store needs: pip install 'modalsym[dask]'.") from None

    def checked(array: Any) -> Any:
        # The values stay on disk, but every use keeps something for each instance.
        check_size(8 * max(array.shape[:1], default=1), f"Numbering the instances of shape {array.shape}")
        check_size(8 * math.prod(array.shape[1:]), f"One instance of shape {array.shape[1:]}")
        return array

    store: Any = zarr.open(str(path.resolve()), mode="r")
    members = dict(store.arrays()) if hasattr(store, "arrays") else {path.stem: store}
    return {name: partial(checked, array) for name, array in sorted(members.items())}


ARRAY_OPENERS: dict[str, tuple[str, Callable[[Path], Arrays]]] = {
    ".npy": ("NumPy", _open_npy),
    ".npz": ("NumPy", _open_npz),
    ".mat": ("MATLAB", _open_mat),
    ".zarr": ("Zarr", _open_zarr),
}
