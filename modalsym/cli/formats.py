"""Results as text: aligned tables for people, JSON and CSV for programs."""

import csv
import io
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Table:
    """Named columns of Python's own values, with None for a missing one. Printing them needs no pandas."""

    names: list[Any]
    columns: list[list[Any]]

    @classmethod
    def of(cls, source: Any) -> "Table":
        """From a DataFrame, without its index, or from a dict of lists and arrays.

        >>> Table.of({"id": ["a", "b"], "share": [0.5, math.nan]}).rows
        [('a', 0.5), ('b', None)]
        """
        if isinstance(source, Table):
            return source
        if not isinstance(source, Mapping):
            cells = source.astype(object).where(source.notna(), None)
            return cls(list(source.columns), cells.to_numpy().T.tolist())
        return cls.of_columns(list(source.items()))

    @classmethod
    def of_columns(cls, named: Sequence[tuple[Any, Any]]) -> "Table":
        """From a name and a list or an array for each column. Names may repeat."""
        return cls([name for name, _ in named], [_cells(column) for _, column in named])

    @classmethod
    def of_rows(cls, rows: Sequence[Mapping[str, Any]]) -> "Table":
        """From a dict for each row, all with the same keys."""
        return cls.of({name: [row[name] for row in rows] for name in rows[0]})

    @property
    def rows(self) -> list[tuple[Any, ...]]:
        return list(zip(*self.columns, strict=True))


def _cells(column: Any) -> list[Any]:
    if hasattr(column, "tolist"):
        cells = column.tolist()
    else:
        cells = [cell.item() if hasattr(cell, "item") else cell for cell in column]
    return [cell if cell == cell else None for cell in cells]


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that a label cannot steer the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def json_text(document: Any) -> str:
    """Strict JSON, in which a table is a list of rows and a number with no value is null."""
    return json.dumps(_plain(document), indent=2, allow_nan=False) + "\n"


def _plain(item: Any) -> Any:
    if isinstance(item, Mapping):
        return {str(key): _plain(own) for key, own in item.items()}
    if isinstance(item, Table) or hasattr(item, "itertuples"):
        table = Table.of(item)
        return [_plain(dict(zip(table.names, row, strict=True))) for row in table.rows]
    if hasattr(item, "tolist"):
        item = item.tolist()
    if isinstance(item, list | tuple):
        return [_plain(own) for own in item]
    if isinstance(item, float) and not math.isfinite(item):
        return None
    return item if item is None or isinstance(item, int | float | str) else str(item)


def csv_text(source: Any) -> str:
    """A table as CSV, in which no text is a spreadsheet's formula."""
    table, text = Table.of(source), io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in [table.names, *table.rows])
    return text.getvalue()


def _inert(cell: Any) -> Any:
    if cell is None or isinstance(cell, int | float):
        return cell
    text = str(cell).replace("\r\n", "\n").replace("\r", "\n")  # the writer quotes only its own line end
    active = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return "'" + text if active else text


def table_text(source: Any) -> str:
    """A table in aligned columns: numbers to the right, text to the left, and nothing cut short."""
    table = Table.of(source)
    columns = map(_column, table.names, table.columns)
    return "\n".join("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))


def _column(name: Any, cells: Sequence[Any]) -> list[str]:
    numeric = all(cell is None or type(cell) in (int, float) for cell in cells)
    texts = [printable(str(name)), *_texts(cells)]
    widths = [_width(text) for text in texts]
    widest = max(widths)
    pads = [" " * (widest - width) for width in widths]
    return [pad + text if numeric else text + pad for text, pad in zip(texts, pads, strict=True)]


def _texts(cells: Sequence[Any]) -> Iterable[str]:
    largest = max((abs(cell) for cell in cells if isinstance(cell, float)), default=0)
    style = ".3f" if largest == 0 or 0.1 <= largest < 1e9 else ".4g"
    for cell in cells:
        if isinstance(cell, bool):
            yield str(cell).lower()
        elif isinstance(cell, float):
            yield format(cell, style)
        else:
            yield "-" if cell is None else printable(str(cell))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))
