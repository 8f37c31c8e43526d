"""Columns of text cells as numbers, truth values or text."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from modalsym.data.names import role_of
from modalsym.data.options import option
from modalsym.data.roles import find_columns
from modalsym.errors import DataError
from modalsym.io.cells import NUMBER, decimal_mark, parse_cells
from modalsym.io.record import Options

_TRUTH = {"true": True, "false": False}


def typed_frame(
    names: Sequence[str], columns: Sequence[pa.Array], index: pd.Index, options: Options, separator: str = ""
) -> pd.DataFrame:
    """Columns of numbers as numbers. Ids stay text, since `007` is not `7`, as do zero-padded labels."""
    keys = {name for own in (options.id, options.groups) for name in find_columns(own, names, strict=False)}
    label = find_columns(options.label, names, strict=False)

    def stays_text(name: str, cells: pa.Array) -> bool:
        if name in keys or role_of(name) == "id":
            return True
        is_label = name in label or role_of(name) == "label"
        return is_label and pc.any(pc.match_substring_regex(cells, r"^0\d+$")).as_py()

    verbatim = list(map(stays_text, names, columns))
    numeric = [column for column, text in zip(columns, verbatim, strict=True) if not text]
    decimal = options.decimal or decimal_mark(pa.chunked_array(numeric, pa.string()), separator)
    if decimal not in NUMBER:
        raise DataError(f"{option('decimal')} is '.' or ',', and got {decimal!r}.")
    typed = [
        _texts(own) if text else _typed(own, decimal) for own, text in zip(columns, verbatim, strict=True)
    ]
    frame = pd.DataFrame(dict(enumerate(typed)), index=pd.RangeIndex(len(index)))  # names may repeat
    return frame.set_axis(list(names), axis=1).set_axis(index)


def _texts(cells: pa.Array) -> pd.Series:
    # Only the distinct texts become Python objects.
    encoded = cells.dictionary_encode()
    distinct = [
        None if text in ("", "?") else unicodedata.normalize("NFC", text)
        for text in encoded.dictionary.to_pylist()
    ]
    return pd.Series(np.array(distinct, object)[encoded.indices.to_numpy()], dtype=object)


def _typed(cells: pa.Array, decimal: str) -> Any:
    values, unread = parse_cells(cells, decimal)
    present = ~np.isnan(values)
    if not unread.any():
        # float64 would round nanoseconds since 1970.
        exact = 2**53 <= values.max() < 2**63 and pc.all(pc.ascii_is_decimal(cells)).as_py()
        return cells.cast(pa.int64()).to_numpy() if exact else values
    texts = _texts(cells)
    if not present.any():
        if cells[int(unread.argmax())].as_py().lower() not in _TRUTH:
            return texts
        truth = texts.str.lower().map(_TRUTH)
        return truth.astype("boolean") if truth[unread].notna().all() else texts
    if present.sum() < unread.sum():
        return texts
    # Numbers with a stray word. Whole ones may be classes, and keep their spelling.
    whole = (
        decimal == "."
        and (values[present] == values[present].round()).all()
        and not pc.any(pc.match_substring(cells, ",")).as_py()
    )
    return texts.where(unread | present) if whole else texts.where(unread, pd.Series(values))
