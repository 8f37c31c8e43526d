"""What a name says: a column's role and unit, and its place in an order."""

import functools
import re
import unicodedata
from typing import Any

_UNITS = {
    "ns": "ns nanosecond nanoseconds",
    "us": "us μs microsecond microseconds",
    "ms": "ms msec millis millisecond milliseconds",
    "s": "s sec secs second seconds",
    "min": "min mins minute minutes",
    "h": "h hr hrs hour hours",
    "d": "d day days",
    "week": "week weeks",
    "month": "month months",
    "year": "year years",
    "nm": "nm",
    "Hz": "hz",
}
UNITS = {spelling: unit for unit, spellings in _UNITS.items() for spelling in spellings.split()}
#: Each unit of time as a multiple of another. A month is no fixed number of seconds.
_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "min": 60, "h": 3600, "d": 86400, "week": 604800}
_MULTIPLES = {unit: (factor, "s") for unit, factor in _SECONDS.items()} | {"year": (12, "month")}

# The first role that fits is taken.
_ROLES = {
    "label": r"(class|label|target)(e?s)?|class_(label|name|val|value|id)|label_id",
    "row number": r"|unnamed_\d+|index|row_(id|no|number)",
    "id": r"(.+_)?(id|uuid)|(instance|case|series|recording|trial|subject|patient|participant|session)"
    r"(id|_(no|number|index))?|instances|file_?name",
    "time": r"(time|date|date_?time|time_?stamp|time_?step|time_?points?|time_(index|idx)|elapsed(_time)?)"
    rf"(_(utc|{'|'.join(UNITS)}))?",
    # These are as often measurements (T for temperature), so they count only where a time is needed.
    "perhaps time": r"t(_(s|ms|us|ns|min|h))?|ts|step|frame|tick|sample|point|visit|wavelength"
    r"|ms|(milli)?seconds?|minutes?|hours?|days?|weeks?|months?|years?",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _ROLES.items()}


def words(name: str) -> list[str]:
    """The words of a name, in lower case.

    >>> words("PatientID"), words("Time (ms)")
    (['patient', 'id'], ['time', 'ms'])
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W_]+", spaced.casefold())


@functools.lru_cache(maxsize=2**16)
def role_of(name: str) -> str | None:
    """One of the keys of `_ROLES`, or None for a name that may be any variable's."""
    key = "_".join(words(name))
    if name.strip() and not key:
        return None
    return next((role for role, pattern in _PATTERNS.items() if pattern.fullmatch(key)), None)


def may_be_time(name: object) -> bool:
    """Whether the name is a time's, given that a time is looked for."""
    return role_of(str(name)) in ("time", "perhaps time")


def is_time_index(index: Any) -> bool:
    """Whether a pandas index holds times, by its type or its name."""
    return index.dtype.kind in "mM" or may_be_time(index.name)


def unit_of(name: str) -> str:
    """The unit that ends a name such as `time_ms`, or ''."""
    return UNITS.get("".join(words(name)[-1:]), "")


def in_base_unit(amount: float, unit: str) -> tuple[float, str]:
    """A time in seconds, or in months. Any other amount stays as it is.

    >>> in_base_unit(2, "Minutes"), in_base_unit(2, "km")
    ((120, 's'), (2, 'km'))
    """
    unit = UNITS.get("_".join(words(unit)), unit)
    factor, base = _MULTIPLES.get(unit, (1, unit))
    return amount * factor, base


def natural_key(text: str) -> list[object]:
    """A sort key under which `s2` comes before `s10`."""
    return [
        (len(part.lstrip("0")), part.lstrip("0"), part) if index % 2 else part
        for index, part in enumerate(re.split(r"(\d+)", text))
    ]
