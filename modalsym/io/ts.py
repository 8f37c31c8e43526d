"""The `.ts` format of aeon, sktime and the UEA and UCR archives."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from modalsym.data.conversion import Converted
from modalsym.data.dataset import Dataset
from modalsym.data.options import quoted
from modalsym.data.series import split_series, stack_points
from modalsym.errors import DataError
from modalsym.io.record import Options, Record
from modalsym.io.series_text import Runs, content_lines, declared_labels

Header = dict[str, list[str]]
_PAIR = re.compile(r"\s*\(([^(),]*),([^(),:]*)\)\s*(,|:|$)")
_NO_PAIRS = re.compile(r"\s*:")


def read_ts(path: Path, options: Options) -> Record:
    lines = content_lines(path, options)
    header = _header(lines)
    numeric, stamped = _flag(header, "targetlabel"), _flag(header, "timestamps")
    labelled = _flag(header, "classlabel") or numeric
    runs = Runs(":")
    labels: list[str] = []
    stamps: list[str] = []
    for number, line in lines:
        if labelled:
            line, colon, label = line.rpartition(":")
            if not colon or (stamped and label.endswith(")") and "(" not in label):
                raise DataError(f"Line {number} does not end with a colon and a label. Is the file cut off?")
            labels.append(label.strip())
        row = _stamped_runs(line, number, stamps) if stamped else line
        if not runs.lines:
            _check_claims(header, row, number)
        runs.add(number, row)
    values, lengths, widths = runs.finish()
    lengths = lengths.reshape(-1, runs.same_width(widths))
    if _flag(header, "equallength"):
        _require_equal(lengths, runs.lines)
    classes = None if numeric else header.get("classlabel", [])[1:]
    y = declared_labels(labels, runs.lines, classes, options) if labelled else None
    series = (
        _on_grid(values, lengths, stamps, runs.lines, options) if stamped else _stack_runs(values, lengths)
    )
    return Record(Dataset(series), y, numeric_target=numeric)


def _header(lines: Iterator[tuple[int, str]]) -> Header:
    header: Header = {}
    for number, line in lines:
        tag, *words = line.split()
        if not tag.startswith("@"):
            raise DataError(f"Line {number} begins {quoted([line])} where a header line or @data should be.")
        if tag.lower() == "@data":
            if words:
                raise DataError(f"Line {number} has more text after @data.")
            if "classlabel" not in header and "targetlabel" not in header:
                raise DataError("The header needs a line @classLabel or @targetLabel, with true or false.")
            return header
        header[tag[1:].lower()] = words
    raise DataError("There is no line @data.")


def _flag(header: Header, tag: str) -> bool:
    word = "".join(header.get(tag, ["false"])[:1]).lower()
    if word not in ("true", "false"):
        raise DataError(f"The header's @{tag} must be true or false, and is {quoted([word])}.")
    return word == "true"


def _check_claims(header: Header, row: str, number: int) -> None:
    """The header's sizes only check the first row; nothing is allocated from them.

    @univariate and @missing are not checked, since published files get them wrong.
    """
    variables, points = row.count(":") + 1, row.partition(":")[0].count(",") + 1
    claimed = " ".join(header.get("dimensions", header.get("dimension", [])))
    if claimed and claimed != str(variables):
        raise DataError(f"The header says @dimensions {claimed[:30]}, and line {number} has {variables}.")
    claimed = " ".join(header.get("serieslength", []))
    if _flag(header, "equallength") and claimed and claimed != str(points):
        raise DataError(
            f"The header says @seriesLength {claimed[:30]}, and line {number} has {points} points."
        )


def _require_equal(lengths: np.ndarray, lines: list[int]) -> None:
    for row, variable in np.argwhere(lengths != lengths[0, 0])[:1]:
        raise DataError(
            f"The header says @equalLength true, but line {lines[row]} has {lengths[row, variable]} "
            f"points in variable {variable + 1}, and the first series has {lengths[0, 0]}."
        )


def _stack_runs(values: np.ndarray, lengths: np.ndarray) -> Any:
    """The instances, in which a variable that is shorter than the others has its last points missing."""
    if (lengths == lengths[:, :1]).all():
        return split_series(values, lengths.shape[1], lengths[:, 0])
    instances, variables, points = _scatter(lengths)
    return stack_points(values, instances, variables, points)


def _scatter(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The instance, variable and place in its run of each value."""
    runs = np.repeat(np.arange(lengths.size), lengths.ravel())
    starts = np.cumsum(lengths) - lengths.ravel()
    return runs // lengths.shape[1], runs % lengths.shape[1], np.arange(len(runs)) - starts[runs]


def _stamped_runs(line: str, number: int, stamps: list[str]) -> str:
    """The values of `(time,value),(time,value):...` as plain runs. The times are added to `stamps`."""
    runs: list[list[str]] = [[]]
    at = 0
    while at < len(line):
        if match := _PAIR.match(line, at):
            stamps.append(match[1].strip())
            runs[-1].append(match[2])
        elif not (match := _NO_PAIRS.match(line, at)):
            raise DataError(
                f"Line {number} has {quoted([line[at : at + 40]])} where (time,value) should be, "
                "since the header says @timeStamps true."
            )
        at = match.end()
        if match[0].endswith(":"):
            runs.append([])
    if not all(runs):
        raise DataError(f"Line {number} has no (time,value) in variable {runs.index([]) + 1}.")
    return ":".join(",".join(run) for run in runs)


def _on_grid(
    values: np.ndarray, lengths: np.ndarray, stamps: list[str], lines: list[int], options: Options
) -> Converted:
    import pandas as pd

    from modalsym.data.grids import locate

    instances, variables, _ = _scatter(lengths)
    times: pd.Series = pd.Series(stamps, pd.Index(np.array(lines)[instances], name="line"), name="time")
    if times.str.fullmatch(r"-?[0-9]{1,18}").all():
        times = times.astype(np.int64)
    positions, grid = locate(times, instances, options, variables)
    return Converted(stack_points(values, instances, variables, positions), None, [grid])
