"""Cells of text as numbers, in the spellings that people and spreadsheets use."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from modalsym.data.options import option
from modalsym.errors import DataError

MISSING = ("", "?", "na", "n/a", "#n/a", "nan", "null", "none", "<na>")
_SPACES = "[ '’\u00a0\u202f\u2009]"


def _spelling(decimal: str, thousands: str) -> str:
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}(([{thousands}]|{_SPACES})[0-9]{{3}})+)"
    return rf"^[-+−]?({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][-+]?[0-9]+)?$"


#: What a number looks like, for each decimal mark.
NUMBER = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def _mask(booleans: pa.Array) -> np.ndarray:
    return booleans.to_numpy(zero_copy_only=False)


def is_missing(cells: pa.Array) -> np.ndarray:
    return _mask(pc.is_in(pc.ascii_lower(cells), pa.array(MISSING, cells.type)))


def parse_cells(cells: pa.Array, decimal: str = ".") -> tuple[np.ndarray, np.ndarray]:
    """The value of each cell, and which cells are neither a number nor missing."""
    # A failed cast costs more than a good one, so a few cells are tried before all.
    if decimal == "." and _cast(cells[:64]) is not None and (values := _cast(cells)) is not None:
        return values, np.zeros(len(values), bool)
    cells = pc.utf8_trim_whitespace(cells)
    missing = is_missing(cells)
    if decimal == "." and (values := _cast(pc.if_else(missing, None, cells))) is not None:
        return values, np.zeros(len(values), bool)
    numeric = _mask(pc.match_substring_regex(cells, NUMBER[decimal]))
    plain = pc.replace_substring_regex(
        pc.if_else(numeric, cells, None), f"{_SPACES}|[{'.' if decimal == ',' else ','}]", ""
    )
    plain = pc.replace_substring(pc.replace_substring(plain, ",", "."), "−", "-")
    return _mask(plain.cast(pa.float64())), ~(numeric | missing)


def _cast(cells: pa.Array) -> np.ndarray | None:
    try:
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def decimal_mark(cells: pa.ChunkedArray, separator: str) -> str:
    """The mark under which most cells are numbers. Raises if `1,234` could mean either."""
    if separator != ";" and not pc.any(pc.match_substring(cells, ",")).as_py():
        return "."
    marked = cells.filter(pc.or_(pc.match_substring(cells, ","), pc.match_substring(cells, ".")))
    point, comma = (_mask(pc.match_substring_regex(marked, NUMBER[mark])) for mark in ".,")
    if point.sum() == comma.sum() and (point & comma).any():
        raise DataError(
            f"In {marked[int((point & comma).argmax())].as_py()!r}, the mark may be a decimal mark or "
            f"separate thousands. Pass {option('decimal', '.')} or {option('decimal', ',')}."
        )
    return "," if comma.sum() > point.sum() else "."
