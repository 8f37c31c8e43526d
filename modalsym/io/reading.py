"""Data files, read into a `Dataset` and its labels."""

import os
from pathlib import Path

import numpy as np

from modalsym.data.dataset import Dataset
from modalsym.io.series_text import parse_runs, stack


def read(path: str | os.PathLike[str]) -> tuple[Dataset, np.ndarray | None]:
    """The instances of a `.ts` or `.arff` file, and their labels."""
    lines = [line.strip() for line in Path(path).read_text(encoding="utf-8-sig").splitlines()]
    lines = [line for line in lines if line and line[0] not in "#%"]
    start = next(index for index, line in enumerate(lines) if line.lower() == "@data")
    header = [line.lower().split() for line in lines[:start]]
    rows = lines[start + 1 :]
    if Path(path).suffix == ".ts":
        numeric = ["@targetlabel", "true"] in header
        labelled = numeric or any(words[:2] == ["@classlabel", "true"] for words in header)
        instances = [row.split(":") for row in rows]
        labels = [instance.pop().strip() for instance in instances] if labelled else None
    else:
        numeric = header[-1][-1] in ("numeric", "real", "integer")
        instances = [row.rpartition(",")[0].strip("'\"").split("\\n") for row in rows]
        labels = [row.rpartition(",")[2].strip() for row in rows]
    values, lengths = parse_runs([run for instance in instances for run in instance])
    data = Dataset(stack(values, lengths.reshape(len(rows), -1)))
    return data, None if labels is None else np.array(labels, float if numeric else str)
