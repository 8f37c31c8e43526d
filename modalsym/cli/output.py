"""What a command prints or writes: tables for people, JSON and CSV for programs."""

from __future__ import annotations

import argparse
import csv
import io
import json
import math
import re
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modalsym.errors import ModalsymError
from modalsym.io.atomic import write_text

if TYPE_CHECKING:
    import pandas as pd

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def note(message: str) -> None:
    """Progress and remarks go to standard error, so that standard output holds only the result."""
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that a label cannot steer the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def add_output_options(parser: argparse.ArgumentParser, table: bool = True) -> None:
    """`--json`, and for a command whose result is one table `--csv` and `-o`, all of which `emit` obeys."""
    group = parser.add_argument_group("output").add_mutually_exclusive_group()
    group.add_argument("--json", action="store_true", help="print JSON")
    if table:
        group.add_argument("--csv", action="store_true", help="print CSV")
        parser.add_argument("-o", "--output", metavar="FILE", help="write a .csv or .json file instead")


def check_output(output: str | None, *inputs: str | None) -> None:
    """Refuse, before any work is done, an output that cannot be written or that is one of the inputs."""
    if output is None:
        return
    target = Path(output).expanduser()
    if target.is_dir() or output.endswith("/"):
        raise ModalsymError(f"Cannot write {output}: it is a folder. Name a file.")
    if not target.parent.is_dir():
        raise ModalsymError(f"Cannot write {output}: there is no folder {target.parent}.")
    for given in inputs if target.exists() else ():
        source = Path(given or "").expanduser()
        if not given or not source.exists():
            continue
        # A folder's reader passes over models and pages, so those may be written again. Not so in Zarr.
        spared = target.suffix.lower() in (".json", ".html") and source.suffix.lower() != ".zarr"
        inside = not spared and source.resolve() in target.parent.resolve().joinpath("x").parents
        if inside or target.samefile(source):
            raise ModalsymError(
                f"The output {output} would overwrite the input {given}. Choose another name."
            )


def emit(args: argparse.Namespace, name: str, table: pd.DataFrame, **extras: Any) -> None:
    """Give a table in the form asked for. In JSON it is a list of rows under `name`, beside `extras`."""
    if args.json or (not args.csv and (args.output or "").lower().endswith(".json")):
        text, encoding = json_text({name: table, **extras}), "utf-8"
    elif args.csv or args.output:
        text = csv_text(table)
        encoding = "utf-8" if text.isascii() else "utf-8-sig"  # without the mark, Excel garbles accents
    else:
        text = table_text(table) + "\n"
    if args.output:
        write_text(args.output, text, encoding)
        note(f"Wrote {len(table)} rows to {args.output}")
    else:
        sys.stdout.writelines(text.splitlines(keepends=True))


def json_text(document: Any) -> str:
    """Strict JSON, in which a DataFrame is a list of rows and a number with no value is null."""
    return json.dumps(_plain(document), indent=2, allow_nan=False) + "\n"


def _plain(item: Any) -> Any:
    if isinstance(item, Mapping):
        return {str(key): _plain(own) for key, own in item.items()}
    if hasattr(item, "itertuples"):
        return [_plain(dict(zip(item.columns, row, strict=True))) for row in _rows(item)]
    if hasattr(item, "tolist"):
        item = item.tolist()
    if isinstance(item, list | tuple):
        return [_plain(own) for own in item]
    if isinstance(item, float) and not math.isfinite(item):
        return None
    return item if item is None or isinstance(item, int | float | str) else str(item)


def _rows(table: pd.DataFrame) -> list[list[Any]]:
    """The cells as Python's own values, with None for a missing one."""
    return table.astype(object).where(table.notna(), None).to_numpy().tolist()


def csv_text(table: pd.DataFrame) -> str:
    """CSV without the index, in which no text is a spreadsheet's formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        map(_inert, row) for row in [list(table.columns), *_rows(table)]
    )
    return text.getvalue()


def _inert(cell: Any) -> Any:
    if cell is None or isinstance(cell, int | float):
        return cell
    text = str(cell).replace("\r\n", "\n").replace("\r", "\n")  # the writer quotes only its own line end
    active = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return "'" + text if active else text


def table_text(table: pd.DataFrame) -> str:
    """Aligned columns without the index: numbers to the right, text to the left, and nothing cut short."""
    rows = _rows(table)
    columns = [_column(name, [row[at] for row in rows]) for at, name in enumerate(table.columns)]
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
        else:
            yield (
                "-"
                if cell is None
                else format(cell, style)
                if isinstance(cell, float)
                else printable(str(cell))
            )


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))
