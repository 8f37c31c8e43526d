"""The text of a model file, and its checksum.

The checksum is defined on the text that the standard library writes. Most of a file is lists of numbers,
which msgspec reads and writes several times faster, so it takes all that it spells the same way.
"""

import contextlib
import hashlib
import json
from typing import Any, NoReturn

import msgspec
import numpy as np


class Numbers:
    """Stands for a list in a document that is being saved. It is spelled once, for the checksum and the file."""

    def __init__(self, array: np.ndarray) -> None:
        self.array, self.text = array, _compact(array.tolist())

    def __len__(self) -> int:
        return len(self.array)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.array, dtype, copy=copy)


def from_json(content: bytes) -> Any:
    """Raises a ValueError that names the line and the column."""
    try:
        return msgspec.json.decode(content)
    except (ValueError, msgspec.DecodeError):  # also for a byte order mark, or half of a surrogate pair
        return json.loads(content, parse_constant=_no_constant)


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def to_json(item: Any, indent: str = "") -> str:
    """JSON with a line for each entry of an object, and a list of plain values on one line."""
    if isinstance(item, Numbers):
        return item.text.replace(",", ", ")
    inner = indent + " "
    if isinstance(item, dict) and len(item) > (2 if "is" in item else 0):
        lines = [f"{inner}{json.dumps(key)}: {to_json(value, inner)}" for key, value in item.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if _lists_objects(item):
        return "[\n" + ",\n".join(inner + to_json(entry, inner) for entry in item) + f"\n{indent}]"
    return json.dumps(item, allow_nan=False)


def checksum(document: dict[str, Any]) -> str:
    """Of the content, so that other line ends or indentation leave it the same."""
    content = {name: value for name, value in document.items() if name != "checksum"}
    return hashlib.sha256(_compact(content).encode()).hexdigest()


def _compact(item: Any) -> str:
    if isinstance(item, Numbers):
        return item.text
    if isinstance(item, dict):
        return "{" + ",".join(f"{json.dumps(key)}:{_compact(item[key])}" for key in sorted(item)) + "}"
    if _lists_objects(item):
        return "[" + ",".join(map(_compact, item)) + "]"
    return _plain_numbers(item) or json.dumps(item, sort_keys=True, separators=(",", ":"))


def _lists_objects(item: Any) -> bool:
    return isinstance(item, list) and bool(item) and isinstance(item[0], dict)


def _plain_numbers(item: Any) -> str:
    """Compact JSON, if it is all numbers that Python writes without an exponent. Otherwise nothing."""
    with contextlib.suppress(TypeError, ValueError):
        text = msgspec.json.encode(item)
        if not text.translate(None, b"0123456789.-,[]") and b"0.0000" not in text:
            return text.decode()
    return ""
