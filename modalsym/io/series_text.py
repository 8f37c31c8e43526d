"""Series written as runs of comma-separated numbers, as `.ts` and `.arff` files hold them.

A header can be refused without numba, and plain decimals need no Arrow, so both are imported on first use.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from modalsym.data.labels import text_array, warn_of_lookalikes
from modalsym.data.limits import check_size
from modalsym.data.options import quoted
from modalsym.errors import DataError
from modalsym.io.record import Options, has_labels

#: Text is parsed in batches of this many characters, which stay in the processor's cache.
BATCH = 2**18


def content_lines(path: Path, options: Options) -> Iterator[tuple[int, str]]:
    """The lines that are neither blank nor comments, with their numbers."""
    check_size(path.stat().st_size, "The file")
    with path.open(encoding=options.encoding) as file:
        for number, line in enumerate(file, 1):
            line = line.strip()
            if line and line[0] not in "#%":
                yield number, line


class Runs:
    """Collects rows, each a run of numbers per variable with `separator` between them."""

    def __init__(self, separator: str) -> None:
        #: The line of each row.
        self.lines: list[int] = []
        self._separator = separator
        self._waiting: list[str] = []
        self._characters = self._count = 0
        self._values: list[np.ndarray] = []
        self._lengths: list[np.ndarray] = []
        self._widths: list[np.ndarray] = []

    def add(self, line: int, row: str) -> None:
        self.lines.append(line)
        self._waiting.append(row)
        self._characters += len(row)
        if self._characters > BATCH:
            self._parse()

    def finish(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """All the values in order, the length of each run, and the number of runs in each row."""
        if not self.lines:
            raise DataError("There is no instance after @data.")
        if self._waiting:
            self._parse()
        return np.concatenate(self._values), np.concatenate(self._lengths), np.concatenate(self._widths)

    def _parse(self) -> None:
        from modalsym.io.scanning import scan_runs

        text = self._separator.join([*self._waiting, ""])
        widths = np.array([row.count(self._separator) + 1 for row in self._waiting])
        values, ends = scan_runs(text, self._separator) or self._parse_any_spelling(text, widths)
        self._count += len(values)
        check_size(8 * self._count, "The values")
        self._values.append(values)
        self._lengths.append(np.diff(ends, prepend=0))
        self._widths.append(widths)
        self._waiting, self._characters = [], 0

    def _parse_any_spelling(self, text: str, widths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        import pyarrow as pa
        import pyarrow.compute as pc

        from modalsym.io.cells import parse_cells

        lists = pc.split_pattern(pa.array(text.split(self._separator)[:-1], pa.large_string()), ",")
        ends = lists.offsets.to_numpy()[1:]
        values, unread = parse_cells(lists.values)
        if (bad := unread | np.isinf(values)).any():
            cell = int(bad.argmax())
            run = np.searchsorted(ends, cell, side="right")
            row = int(np.searchsorted(np.cumsum(widths), run, side="right"))
            raise DataError(
                f"Line {self.lines[row - len(widths)]} has {quoted([lists.values[cell]])} in variable "
                f"{run - widths[:row].sum() + 1}, which is not a finite number. A missing value is written ?."
            )
        return values, ends

    def same_width(self, widths: np.ndarray) -> int:
        """The number of variables, which all rows must share."""
        for row in np.flatnonzero(widths != widths[0])[:1]:
            raise DataError(
                f"Line {self.lines[row]} has {widths[row]} variables, and line {self.lines[0]} has "
                f"{widths[0]}. Is it cut off?"
            )
        return int(widths[0])


def declared_labels(
    texts: Sequence[str], lines: Sequence[int], classes: Sequence[str] | None, options: Options
) -> np.ndarray | None:
    """Labels as their header declares them: among `classes`, any text if it is empty, or numbers for None."""
    values = None if classes is not None else _targets(texts, lines)
    missing = np.array([text in ("?", "") for text in texts]) if values is None else np.isnan(values)
    if not has_labels(missing, lambda row: f"line {lines[row]}", options):
        return None
    return values if classes is None else _classes(texts, lines, classes)


def _targets(texts: Sequence[str], lines: Sequence[int]) -> np.ndarray:
    import pyarrow as pa

    from modalsym.io.cells import parse_cells

    values, unread = parse_cells(pa.array(texts, pa.large_string()))
    if (bad := unread | np.isinf(values)).any():
        row = bad.argmax()
        raise DataError(f"The target {quoted([texts[row]])} in line {lines[row]} is not a finite number.")
    return values


def _classes(texts: Sequence[str], lines: Sequence[int], classes: Sequence[str]) -> np.ndarray:
    distinct = {text: unicodedata.normalize("NFC", text) for text in dict.fromkeys(texts)}
    # A .ts header separates its classes with spaces, so a class of two words is two entries there.
    listed = f" {unicodedata.normalize('NFC', ' '.join(classes))} ".casefold()
    for text, label in distinct.items():
        if classes and f" {label.casefold()} " not in listed:
            raise DataError(
                f"The label {quoted([text])} in line {lines[texts.index(text)]} is not among the "
                f"classes that the header lists: {quoted(classes)}."
            )
    warn_of_lookalikes(set(distinct.values()), "The file")
    return text_array([distinct[text] for text in texts])
