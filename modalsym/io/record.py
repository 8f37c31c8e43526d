"""What the readers take and give."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from modalsym.data.columns import label_array, refuse_missing, text_array
from modalsym.data.conversion import Converted
from modalsym.data.dataset import Axis, Dataset
from modalsym.data.layouts import Arranged, Expected
from modalsym.data.options import Names, TableOptions, option
from modalsym.errors import DataError


@dataclass(frozen=True)
class Options(TableOptions):
    """The options of `read`, which describes them."""

    header: bool | None = None
    skip: int | Names = None
    sep: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    sheet: str | int | None = None
    array: str | None = None
    patch_size: int = 5
    band_axis: int = -1
    #: Set when the data is for a fitted model, and so may lack labels.
    expected: Expected | None = None

    def skipped_rows(self) -> set[int]:
        rows = self.skip.split(",") if isinstance(self.skip, str) else np.ravel(self.skip or [])
        try:
            return {int(row) for row in rows}
        except ValueError:
            raise DataError(f"{option('skip')} takes row numbers, and got {self.skip!r}.") from None


class Record(NamedTuple):
    """A data file's contents. The arrays have an entry per instance."""

    data: Dataset
    labels: np.ndarray | None = None
    #: The file's own names for its instances, as text.
    ids: np.ndarray | None = None
    groups: np.ndarray | None = None
    #: Whether the file itself says that its labels are a numeric target.
    numeric_target: bool = False
    #: The column that the labels came from, for a command to say.
    label_name: str | None = None


def as_data(converted: Converted) -> Dataset:
    values, variables, grids = converted
    return Dataset(
        values, variables, axes=[Axis(*grid) if grid else None for grid in grids] if grids else None
    )


def as_record(arranged: Arranged, options: Options) -> Record:
    converted, ids, labels, groups = arranged
    if groups is not None:
        refuse_missing(groups, "group")
    return Record(
        as_data(converted),
        label_array(labels) if labels is not None and has_labels(labels, options) else None,
        ids,
        None if groups is None else text_array(groups),
        label_name=None if labels is None else str(labels.name),
    )


def has_labels(labels: pd.Series, options: Options) -> bool:
    """Whether every instance has its label. New data for a model may leave some or all of them open."""
    missing = labels.isna()
    if missing.all() or (missing.any() and options.expected):
        return False
    refuse_missing(labels, "label")
    return True
