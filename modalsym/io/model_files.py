"""Models in files: versioned JSON that holds no code."""

import codecs
import os
import warnings
from pathlib import Path
from typing import Any

from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from modalsym.errors import LimitError, ModelFileError
from modalsym.features.registry import registered
from modalsym.io.atomic import write_text
from modalsym.io.model_estimators import MODELS, Writer, read_estimator
from modalsym.io.model_json import checksum, from_json, to_json
from modalsym.io.model_values import is_listed, refuse, require

FORMAT, VERSION = "modalsym model", 1
MAX_FILE_BYTES = 10**9


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Save a fitted tree, forest, rule list or selector as JSON. An older file stays until all is written.

    >>> import tempfile, modalsym as ms
    >>> tree = ms.ModalTreeClassifier().fit([[1], [2], [8], [9]], list("aabb"))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(tree, f"{folder}/tree.json")
    ...     load(f"{folder}/tree.json").predict([[7]]).tolist()
    ['b']
    """
    if not is_listed(MODELS, model):
        refuse(model)
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise ModelFileError(
            f"This {type(model).__name__} is not fitted, so there is nothing to save."
        ) from None
    writer = Writer()
    body = writer.estimator(model)
    document = {"format": FORMAT, "version": VERSION, "checksum": "", "functions": sorted(writer.functions)}
    document["model"] = body
    # A file that would not open must not take the place of one that does.
    _model(document, f"This {type(model).__name__} cannot be saved")
    text = to_json(document | {"checksum": checksum(document)}) + "\n"
    _require_room(len(text), "The model's file")
    write_text(path, text)


def load(path: str | os.PathLike[str]) -> Any:
    """The model that `save` wrote. Nothing in the file is run, and all of it is checked.

    A model that uses your own feature functions needs them registered first, with `register_feature`.

    >>> load(__file__)
    Traceback (most recent call last):
    modalsym.errors.ModelFileError: ... is not a modalsym model...
    """
    document = _document(path)
    _require_functions(document.get("functions"), path)
    return _model(document, f"{path} is not a valid model")


def _require_functions(names: Any, path: object) -> None:
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ModelFileError(f"{path} is not a valid model: its functions are not a list of names.")
    if missing := [name for name in names if not registered(name)]:
        raise ModelFileError(
            f"{path} needs the feature function {missing[0]!r}, and a model file holds no code. "
            f"Before loading it in Python, call modalsym.register_feature on each of: {', '.join(names)}."
        )


def _require_room(size: int, what: object) -> None:
    if size > MAX_FILE_BYTES:
        raise LimitError(
            f"{what} has {size / 1e9:.1f} GB, and the limit for a model file is {MAX_FILE_BYTES / 1e9:g} GB. "
            "Use fewer or smaller trees, or joblib.dump."
        )


def _document(path: str | os.PathLike[str]) -> dict[str, Any]:
    """What a file holds, if it is a model of this version, and unchanged."""
    foreign = ModelFileError(
        f"{path} is not a modalsym model, which is a JSON file that `save` or `train` wrote."
    )
    try:
        with Path(path).expanduser().open("rb") as file:
            head = file.read(1024)
            if not head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
                raise foreign
            _require_room(os.fstat(file.fileno()).st_size, path)
            content = head + file.read()
    except OSError as error:
        raise ModelFileError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        document = from_json(content)
        unchanged = document.get("checksum") == checksum(document)
    except (ValueError, RecursionError) as error:
        raise ModelFileError(f"{path} is cut off or damaged: {error}.") from None
    if document.get("format") != FORMAT:
        raise foreign
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise ModelFileError(
            f"{path} is in version {version} of the format, and this release reads up to version {VERSION}. "
            "Upgrade modalsym."
        )
    if version != VERSION or not unchanged:
        raise ModelFileError(f"{path} was edited or damaged after it was saved: its checksum does not match.")
    return document


def _model(document: dict[str, Any], failure: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            model = read_estimator(document["model"])
        require(is_listed(MODELS, model) and hasattr(model, "schema_"), "it holds no fitted model")
    except MemoryError:
        raise
    except Exception as error:  # a value of the wrong type fails in any way, wherever it is first used
        problem = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:500].rstrip(".")
        raise ModelFileError(f"{failure}: {problem}.") from None
    return model
