"""Models in files: versioned JSON that holds no code."""

import codecs
import hashlib
import json
import os
import warnings
from pathlib import Path
from typing import Any, NoReturn

from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from modalsym.errors import LimitError, ModelFileError
from modalsym.features.registry import registered
from modalsym.io.atomic import write_text
from modalsym.io.model_estimators import MODELS, Writer, read_estimator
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
    text = _layout(document | {"checksum": checksum(document)}, "") + "\n"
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
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise ModelFileError(
            f"{path} is in version {version} of the format, and this release reads up to version {VERSION}. "
            "Upgrade modalsym."
        )
    if version != VERSION or document.get("checksum") != checksum(document):
        raise ModelFileError(f"{path} was edited or damaged after it was saved: its checksum does not match.")
    functions = document.get("functions")
    for name in functions if isinstance(functions, list) else ():
        if not registered(str(name)):
            raise ModelFileError(
                f"{path} needs the feature function {name!r}, and a model file holds no code. "
                "Before loading it in Python, call modalsym.register_feature on each of: "
                f"{', '.join(map(str, functions or ()))}."
            )
    return _model(document, f"{path} is not a valid model")


def checksum(document: dict[str, Any]) -> str:
    """Of the content, so that other line ends or indentation leave it the same."""
    content = {name: value for name, value in document.items() if name != "checksum"}
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def _require_room(size: int, what: object) -> None:
    if size > MAX_FILE_BYTES:
        raise LimitError(
            f"{what} has {size / 1e9:.1f} GB, and the limit for a model file is {MAX_FILE_BYTES / 1e9:g} GB. "
            "Use fewer or smaller trees, or joblib.dump."
        )


def _document(path: str | os.PathLike[str]) -> dict[str, Any]:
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
        document = json.loads(content, parse_constant=_no_constant)
        json.dumps([[[[document]]]])  # what only just nests within the stack here would overflow it later
    except (ValueError, RecursionError) as error:
        raise ModelFileError(f"{path} is cut off or damaged: {error}.") from None
    if document.get("format") != FORMAT:
        raise foreign
    return document


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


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


def _layout(item: Any, indent: str) -> str:
    """JSON with a line for each entry of an object, and a list of plain values on one line."""
    inner = indent + " "
    if isinstance(item, dict) and item and len(item) > 2 * ("is" in item):
        lines = [f"{inner}{json.dumps(key)}: {_layout(own, inner)}" for key, own in item.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(item, list) and item and isinstance(item[0], dict):
        return "[\n" + ",\n".join(inner + _layout(own, inner) for own in item) + f"\n{indent}]"
    return json.dumps(item, allow_nan=False)
