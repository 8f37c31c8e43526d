"""A folder with a file per instance, and the class as its subfolder."""

import unicodedata
from pathlib import Path

import numpy as np

from modalsym.data.limits import check_size
from modalsym.data.names import natural_key
from modalsym.data.options import option, quoted
from modalsym.errors import DataError
from modalsym.io.failures import naming
from modalsym.io.images import IMAGE_SUFFIXES, read_images
from modalsym.io.record import Options, Record
from modalsym.io.tables import TABLE_SUFFIXES, read_table

_NOTES = ("readme", "license", "licence", "thumbs", "desktop")


def read_folder(folder: Path, options: Options) -> Record:
    paths = _instance_files(folder)
    images = [name for name, path in paths.items() if path.suffix.lower() in IMAGE_SUFFIXES]
    if images and len(images) < len(paths):
        table = min(set(paths) - set(images))
        raise DataError(
            f"The folder has both images ({images[0]}) and tables ({table}). Keep one kind in it."
        )
    record = Record(read_images(paths, options)) if images else _read_recordings(paths, options)
    if _in_classes(paths) and (options.label is None or record.labels is None):
        record = record._replace(labels=np.array([name.partition("/")[0] for name in paths]))
    return record._replace(ids=np.array(list(paths)))


def _entries(folder: Path) -> list[Path]:
    """What a folder holds, less hidden files, lock files and notes."""
    return [
        path
        for path in sorted(folder.iterdir(), key=lambda path: natural_key(path.name))
        if not path.name.startswith((".", "~$", "__MACOSX"))
        and (path.is_dir() or path.stem.lower() not in _NOTES)
    ]


def _instance_files(folder: Path) -> dict[str, Path]:
    """The files by their path within the folder, in natural order."""
    entries = _entries(folder)
    classes = [path for path in entries if path.is_dir()]
    readable = IMAGE_SUFFIXES | set(TABLE_SUFFIXES)
    loose = [path.name for path in entries if path.is_file() and path.suffix.lower() in readable]
    if classes and loose:
        raise DataError(
            f"The files {quoted(loose)} lie beside the class folders, and so have no class. Move them."
        )
    files = [path for own in classes for path in _entries(own)] if classes else entries
    paths = {unicodedata.normalize("NFC", path.relative_to(folder).as_posix()): path for path in files}
    for name, path in paths.items():
        if path.is_dir():
            raise DataError(
                f"{name} is a folder inside a class folder. Give the folder whose subfolders are the classes."
            )
        if path.suffix.lower() not in readable:
            raise DataError(
                f"{name} is neither a table nor an image. Move it, so that no instance is passed over."
            )
    if not paths:
        raise DataError("The folder has no tables or images.")
    return paths


def _read_recordings(paths: dict[str, Path], options: Options) -> Record:
    if options.id is not None or options.layout not in (None, "long"):
        raise DataError(
            f"In a folder each file is one instance with a row per point, so {option('id')} and "
            f"{option('layout')} do not apply."
        )
    check_size(sum(path.stat().st_size for path in paths.values()), "The files")
    from modalsym.io.frames import recordings_record  # it needs pandas, which images do not

    tables = {}
    for name, path in paths.items():
        with naming(name):
            tables[name] = read_table(path, options)
    return recordings_record(tables, options, guess_label=not _in_classes(paths))


def _in_classes(paths: dict[str, Path]) -> bool:
    return "/" in next(iter(paths))
