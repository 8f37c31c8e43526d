"""Series written as runs of comma-separated numbers, as `.ts` and `.arff` files hold them."""

import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from modalsym.data.columns import warn_of_lookalikes
from modalsym.data.conversion import split_series, stack_points
from modalsym.data.limits import check_size
from modalsym.data.options import quoted
from modalsym.errors import DataError
from modalsym.io.cells import parse_cells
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
    """Collects instances, each a run of numbers per variable."""

    def __init__(self) -> None:
        #: The line of each instance.
        self.lines: list[int] = []
        self.variables = 0
        self._waiting: list[str] = []
        self._characters = self._count = 0
        self._values: list[np.ndarray] = []
        self._lengths: list[np.ndarray] = []

    def add(self, line: int, runs: Sequence[str], characters: int) -> None:
        if not runs:
            raise DataError(f"Line {line} has no series.")
        if self.lines and len(runs) != self.variables:
            raise DataError(
                f"Line {line} has {len(runs)} variables, and line {self.lines[0]} has {self.variables}. "
                "Is it cut off, or its label missing?"
            )
        self.variables = len(runs)
        self.lines.append(line)
        self._waiting += runs
        self._characters += characters
        if self._characters > BATCH:
            self._parse()

    def _parse(self) -> None:
        lists = pc.split_pattern(pa.array(self._waiting, pa.large_string()), ",")
        ends = lists.offsets.to_numpy()
        self._count += int(ends[-1])
        check_size(8 * self._count, "The values")
        values, unread = parse_cells(lists.values)
        bad = unread | np.isinf(values)
        if bad.any():
            cell = int(bad.argmax())
            run = int(np.searchsorted(ends, cell, side="right")) - 1
            line = self.lines[(run - len(self._waiting)) // self.variables]
            raise DataError(
                f"Line {line} has {quoted([lists.values[cell]])} in variable {run % self.variables + 1}, "
                "which is not a finite number. A missing value is written ?."
            )
        self._values.append(values)
        self._lengths.append(np.diff(ends))
        self._waiting, self._characters = [], 0

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        """All the values in order, and the `(instances, variables)` lengths of the runs."""
        if not self.lines:
            raise DataError("There is no instance after @data.")
        self._parse()
        return np.concatenate(self._values), np.concatenate(self._lengths).reshape(-1, self.variables)


def stack_runs(values: np.ndarray, lengths: np.ndarray) -> Any:
    """The instances, in which a variable that is shorter than the others has its last points missing."""
    if (lengths == lengths[:, :1]).all():
        return split_series(values, lengths.shape[1], lengths[:, 0])
    instances, variables, points = scatter(lengths)
    return stack_points(values, instances, variables, points)


def scatter(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The instance, variable and place in its run of each value."""
    runs = np.repeat(np.arange(lengths.size), lengths.ravel())
    starts = np.cumsum(lengths) - lengths.ravel()
    return runs // lengths.shape[1], runs % lengths.shape[1], np.arange(len(runs)) - starts[runs]


def declared_labels(
    texts: Sequence[str], lines: Sequence[int], classes: Sequence[str] | None, options: Options
) -> np.ndarray | None:
    """Labels as their header declares them: among `classes`, any text if it is empty, or numbers for None."""
    index = pd.Index(lines, name="line")
    if classes is None:
        values, unread = parse_cells(pa.array(texts, pa.large_string()))
        if (bad := unread | np.isinf(values)).any():
            row = bad.argmax()
            raise DataError(f"The target {quoted([texts[row]])} in line {lines[row]} is not a finite number.")
        return values if has_labels(pd.Series(values, index), options) else None
    distinct = {text: unicodedata.normalize("NFC", text) for text in dict.fromkeys(texts)}
    if ("?" in distinct or "" in distinct) and not has_labels(
        pd.Series(texts, index).replace(["?", ""], None), options
    ):
        return None
    # A .ts header separates its classes with spaces, so a class of two words is two entries there.
    listed = f" {unicodedata.normalize('NFC', ' '.join(classes))} ".casefold()
    for text, label in distinct.items():
        if classes and f" {label.casefold()} " not in listed:
            raise DataError(
                f"The label {quoted([text])} in line {lines[texts.index(text)]} is not among the "
                f"classes that the header lists: {quoted(classes)}."
            )
    warn_of_lookalikes(set(distinct.values()), "The file")
    check_size(4 * len(texts) * max(map(len, distinct)), "The labels")
    return np.array([distinct[text] for text in texts])
