"""Scenes cut into patches, and a model's map of a scene."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from modalsym.data.dataset import Dataset
from modalsym.data.labels import is_missing
from modalsym.data.limits import check_size
from modalsym.errors import DataError, unknown_name

#: A scene is read in tiles whose patches hold about this many values.
_TILE_VALUES = 1 << 23
_BORDERS = ("missing", "reflect", "drop")


class _Scene:
    """A cube that is read a tile at a time, so that it may stay on disk."""

    def __init__(self, cube: Any, size: Any, band_axis: int | None, no_data: Any, border: str) -> None:
        self.cube = cube if hasattr(cube, "chunks") else np.asanyarray(cube)
        if self.cube.dtype.kind not in "biuf":
            raise DataError(f"A scene must hold real numbers, not {self.cube.dtype}.")
        if border not in _BORDERS:
            raise DataError(unknown_name("border rule", str(border), _BORDERS))
        ndim = self.cube.ndim
        if band_axis is not None and not (-ndim <= band_axis < ndim and ndim > 1):
            raise DataError(f"A scene of shape {self.cube.shape} has no band axis {band_axis}.")
        self.band_axis = None if band_axis is None else band_axis % ndim
        self.bands = 1 if band_axis is None else self.cube.shape[band_axis]
        self.shape = tuple(extent for axis, extent in enumerate(self.cube.shape) if axis != self.band_axis)
        self.size = np.array([size] * len(self.shape) if np.ndim(size) == 0 else size)
        odd = self.size.dtype.kind in "iu" and (self.size > 0).all() and (self.size % 2).all()
        if self.size.shape != (len(self.shape),) or not odd:
            raise DataError(
                f"A patch is centred on its pixel, so `size` is an odd number, or one for each of the "
                f"{len(self.shape)} axes. Got {size!r}."
            )
        self.no_data, self.border, self.margin = no_data, border, self.size // 2
        self.dtype = np.result_type(self.cube.dtype, np.float32)
        self.patch_values = self.bands * math.prod(self.size.tolist())

    def tiles(self) -> list[tuple[slice, ...]]:
        """Boxes that cover the scene in row-major order."""
        room = _TILE_VALUES // self.patch_values
        steps: list[int] = []
        for extent in reversed(self.shape):
            steps.insert(0, max(1, min(extent, room)))
            room //= max(1, extent)
        counts = [-(-extent // step) for extent, step in zip(self.shape, steps, strict=True)]
        return [
            tuple(slice(place * step, (place + 1) * step) for place, step in zip(index, steps, strict=True))
            for index in np.ndindex(*counts)
        ]

    def cut(self, tile: tuple[slice, ...], wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The patches of the wanted pixels of a tile that have data, and those pixels' coordinates."""
        first = np.array([run.start for run in tile])
        low, high = first - self.margin, first + wanted.shape + self.margin
        inside = np.maximum(low, 0), np.minimum(high, self.shape)
        points = self._read([slice(*ends) for ends in zip(*inside, strict=True)])
        padding = [(0, 0), *zip(inside[0] - low, high - inside[1], strict=True)]
        if self.border == "reflect":
            points = np.pad(points, padding, "reflect")
        else:
            points = np.pad(points, padding, constant_values=np.nan)
        offsets = np.argwhere(wanted)
        centres = first + offsets
        kept = ~np.isnan(points[:, *(offsets + self.margin).T]).all(axis=0)
        if self.border == "drop":
            kept &= ((centres >= self.margin) & (centres + self.margin < self.shape)).all(axis=1)
        views = sliding_window_view(points, (self.bands, *self.size))[0]
        return views[*offsets[kept].T], centres[kept]

    def _read(self, box: list[slice]) -> np.ndarray:
        """`(bands, *axes)`, with NaN for no data."""
        if self.band_axis is not None:
            box.insert(self.band_axis, slice(None))
        stored = np.asanyarray(self.cube[tuple(box)])
        points = np.array(stored, self.dtype)
        points[np.ma.getmaskarray(stored)] = np.nan
        for value in [] if self.no_data is None else np.ravel(self.no_data).tolist():
            points[np.asarray(stored) == value] = np.nan
        return points[None] if self.band_axis is None else np.moveaxis(points, self.band_axis, 0)


def _labelled(labels: np.ndarray, unlabelled: Any) -> np.ndarray:
    values = np.asarray(labels)
    known = ~(is_missing(values) | np.ma.getmaskarray(labels))
    if isinstance(unlabelled, str) and unlabelled == "auto":
        codes = values.dtype.kind in "iuf" and known.all() and not (values % 1).any()
        unlabelled = 0 if codes else "" if values.dtype.kind in "OU" else None
    return known if unlabelled is None else known & ~np.isin(values, unlabelled)


def patches(
    cube: Any,
    labels: Any = None,
    size: int | Sequence[int] = 5,
    band_axis: int | None = -1,
    *,
    variables: Sequence[str] | None = None,
    unlabelled: Any = "auto",
    no_data: Any = None,
    border: str = "missing",
) -> tuple[Dataset, np.ndarray | None]:
    """A patch around each labelled pixel of a scene, in row-major order, and the pixels' labels.

    `X.positions` is the first corner of each patch, so its pixel is `X.positions + size // 2`.

    Parameters
    ----------
    cube
        The scene, with its bands along `band_axis`. It may be memory-mapped, or a Zarr or Dask array.
    labels
        A label for each pixel. Without them every pixel gets a patch, and y is None.
    size
        The odd side of a patch, or one for each axis.
    band_axis
        None for a scene of one band that has no axis for it.
    unlabelled
        The label, or labels, of pixels to leave out; None for no such label. NaN and masked labels are
        always left out. "auto" is 0 in a map of whole numbers that has none of those, and "" in text.
    no_data
        The value, or values, that mark a missing point. A pixel with no data in any band gets no patch.
    border
        Beyond the edge of the scene points are "missing" (NaN, which features skip), or "reflect" the
        scene. "drop" leaves out the pixels whose patches cross the edge.

    >>> labels = np.array([[1, 0, 0], [0, 2, 0], [0, 0, 0]])
    >>> X, y = patches(np.ones((3, 3, 4)), labels, size=3)
    >>> X, y, X.positions.tolist()
    (Dataset(2 instances, 4 variables, 3 x 3 points), array([1, 2]), [[-1, -1], [0, 0]])
    """
    if labels is not None:
        labels = np.asanyarray(labels)
        band_axis = None if np.shape(cube) == labels.shape else band_axis
    scene = _Scene(cube, size, band_axis, no_data, border)
    if labels is not None and labels.shape != scene.shape:
        raise DataError(
            f"The labels have shape {labels.shape}, and the scene has {scene.shape} pixels of {scene.bands} "
            f"bands. If its bands are not along axis {band_axis}, give `band_axis`."
        )
    wanted = np.broadcast_to(True, scene.shape) if labels is None else _labelled(labels, unlabelled)
    count = int(np.count_nonzero(wanted))
    check_size(count * scene.patch_values * scene.dtype.itemsize, f"{count:,} patches")
    values = np.empty((count, scene.bands, *scene.size), scene.dtype)
    centres, filled = np.empty((count, len(scene.shape)), int), 0
    for tile in scene.tiles():
        if wanted[tile].any():
            cut, found = scene.cut(tile, wanted[tile])
            values[filled : filled + len(cut)], centres[filled : filled + len(cut)] = cut, found
            filled += len(cut)
    if not filled:
        raise DataError("No pixel of the scene has a label, data and room for a patch.")
    X = Dataset(values[:filled], variables, positions=centres[:filled] - scene.margin)
    return X, None if labels is None else np.asarray(labels)[*centres[:filled].T]


def predict_map(
    model: Any,
    cube: Any,
    size: int | Sequence[int],
    band_axis: int | None = -1,
    *,
    variables: Sequence[str] | None = None,
    no_data: Any = None,
    border: str = "missing",
) -> np.ma.MaskedArray:
    """A model's prediction for every pixel of a scene, which is read and predicted a tile at a time.

    Give the arguments that `patches` got. Pixels that `patches` would leave out are masked.

    >>> import modalsym as ms
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> labels = np.array([[1, 1, 2], [1, 2, 2]])
    >>> cube = 10.0 * labels[..., None]
    >>> model = make_pipeline(ms.FeatureSelector(), DecisionTreeClassifier())
    >>> predict_map(model.fit(*patches(cube, labels, size=1)), cube, size=1).tolist()
    [[1, 1, 2], [1, 2, 2]]
    """
    scene = _Scene(cube, size, band_axis, no_data, border)
    predictions, mapped = None, np.zeros(scene.shape, bool)
    for tile in scene.tiles():
        cut, centres = scene.cut(tile, ~mapped[tile])
        if len(cut):
            found = np.asarray(model.predict(Dataset(cut, variables, positions=centres - scene.margin)))
            if predictions is None:
                predictions = np.zeros(scene.shape, found.dtype)
            predictions = predictions.astype(np.result_type(predictions, found), copy=False)
            predictions[*centres.T], mapped[*centres.T] = found, True
    if predictions is None:
        raise DataError("No pixel of the scene has data and room for a patch.")
    return np.ma.MaskedArray(predictions, ~mapped)
