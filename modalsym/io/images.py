"""Image files as instances with a variable per colour."""

import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from modalsym.data.dataset import Dataset
from modalsym.data.limits import check_size
from modalsym.errors import DataError, LimitError
from modalsym.io.failures import library_errors, naming
from modalsym.io.record import Options, refuse_other_options

_FORMATS = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".bmp": "BMP",
    ".gif": "GIF",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".webp": "WEBP",
    ".pgm": "PPM",
    ".ppm": "PPM",
}
IMAGE_SUFFIXES = frozenset(_FORMATS)
_GRAY_MODES = ("1", "L", "LA")
_COLOURS = ["red", "green", "blue"]


def read_images(paths: Mapping[str, Path], options: Options) -> Dataset:
    """Images by name. If any has colour or transparency, or the model uses them, all get those variables."""
    refuse_other_options(options, (), "images")
    wanted = options.expected.variables if options.expected else ()
    colour, alpha, size = "red" in wanted, "alpha" in wanted, 0
    depths: dict[bool, str] = {}
    for name, path in paths.items():
        with naming(name), library_errors("image"), _open(path) as image:
            deep = image.mode.startswith(("I", "F"))
            depths.setdefault(deep, name)
            colour |= not deep and image.mode not in _GRAY_MODES
            alpha |= image.has_transparency_data
            size += image.width * image.height * _frame_count(image)
    if len(depths) > 1:
        raise DataError(
            f"{depths[False]} has 8-bit values and {depths[True]} has deeper ones, on another scale."
        )
    check_size(size * (4 if True in depths else (3 if colour else 1) + alpha), "The images")
    mode = None if True in depths else ("RGB" if colour else "L") + "A" * alpha
    instances = []
    for name, path in paths.items():
        with naming(name), library_errors("image"), _open(path) as image:
            instances.append(_pixels(image, mode))
    names = (_COLOURS if colour else ["gray"]) + ["alpha"] * alpha
    spare_alpha = mode and alpha and "alpha" not in wanted
    if spare_alpha and all((instance[-1] == 255).all() for instance in instances):
        names, instances = names[:-1], [instance[:-1] for instance in instances]
    return Dataset(instances, names if mode else ["gray"])


def _open(path: Path) -> Image.Image:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # the sizes are added up and checked
        try:
            return Image.open(path, formats=sorted(set(_FORMATS.values())))
        except Image.DecompressionBombError as error:
            raise LimitError(str(error)) from None


def _frame_count(image: Image.Image) -> int:
    # The further frames of a camera's JPEG are previews.
    return 1 if image.format == "MPO" else getattr(image, "n_frames", 1)


def _pixels(image: Image.Image, mode: str | None) -> np.ndarray:
    """`(variables, rows, columns)`, with frames as a first axis if there are several."""
    frames = []
    for frame in ImageSequence.Iterator(image) if _frame_count(image) > 1 else [image]:
        upright = ImageOps.exif_transpose(frame)
        frames.append(np.atleast_3d(np.asarray(upright.convert(mode) if mode else upright)))
    return np.moveaxis(np.stack(frames) if len(frames) > 1 else frames[0], -1, 0)
