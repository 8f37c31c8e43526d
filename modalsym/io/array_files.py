"""The arrays in NumPy, MATLAB and Zarr files. Nothing in them is ever unpickled."""

import math
import zipfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from modalsym.data.limits import check_size
from modalsym.errors import DataError
from modalsym.io.failures import library_errors

#: A .npy file larger than this is mapped into memory, and read in chunks when needed.
MAP_ABOVE = 2**28
#: The arrays of a file by name, each read only if it is called for.
Arrays = Mapping[str, Callable[[], Any]]


def open_arrays(path: Path) -> Arrays:
    kind, opener = _OPENERS[path.suffix.lower()]
    path.stat()

    def guarded(load: Callable[[], Any]) -> Any:
        with library_errors(kind):
            return load()

    return {name: partial(guarded, load) for name, load in guarded(partial(opener, path)).items()}


def _npy_size(file: IO[bytes], stored: int) -> int:
    """The bytes of an array, once its header has been checked against the `stored` size."""
    old = np.lib.format.read_magic(file) == (1, 0)
    read_header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(file)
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
    mode: Any = "r" if size > MAP_ABOVE else None
    return {path.stem: partial(np.load, path, mmap_mode=mode, allow_pickle=False)}


def _open_npz(path: Path) -> Arrays:
    def load(name: str, member: zipfile.ZipInfo) -> np.ndarray:
        with zipfile.ZipFile(path) as archive, archive.open(member) as file:
            check_size(_npy_size(file, member.file_size), f"The array {name!r}")
            file.seek(0)
            return np.lib.format.read_array(file, allow_pickle=False)

    with zipfile.ZipFile(path) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
    return {name: partial(load, name, member) for name, member in members.items()}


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


_OPENERS: dict[str, tuple[str, Callable[[Path], Arrays]]] = {
    ".npy": ("NumPy", _open_npy),
    ".npz": ("NumPy", _open_npz),
    ".mat": ("MATLAB", _open_mat),
    ".zarr": ("Zarr", _open_zarr),
}
ARRAY_SUFFIXES = tuple(_OPENERS)
