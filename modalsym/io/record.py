"""What the readers take and give."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from modalsym.data.dataset import Dataset
from modalsym.data.options import Expected, Names, TableOptions, option
from modalsym.errors import DataError

if TYPE_CHECKING:
    import pandas as pd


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
        rows = (
            self.skip.split(",")
            if isinstance(self.skip, str)
            else np.ravel([] if self.skip is None else self.skip)
        )
        try:
            return {int(row) for row in rows}
        except ValueError:
            raise DataError(f"{option('skip')} takes row numbers, and got {self.skip!r}.") from None


class Table(NamedTuple):
    #: Indexed by row number. Without a header the columns are "1", "2", ...
    frame: pd.DataFrame
    named: bool = True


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


def has_labels(missing: np.ndarray, place: Callable[[int], str], options: Options, name: str = "") -> bool:
    """Whether every instance has its label. New data for a model may leave some or all of them open.

    `place` says where an instance is in the file, and `name` is that of the labels' column.
    """
    if missing.any() and not missing.all() and not options.expected:
        column = f" (column {name!r})" if name else ""
        raise DataError(f"The label{column} is missing in {place(int(missing.argmax()))}.")
    return not missing.any()


def refuse_other_options(options: Options, accepted: Collection[str], kind: str) -> None:
    """An option that would do nothing is a mistake, except in a model's data: it may be one of its training's."""
    for field in () if options.expected else fields(options):
        if field.name not in accepted and not np.array_equal(
            getattr(options, field.name), cast(Any, field.default)
        ):
            raise DataError(f"{option(field.name)} does not apply to {kind}.")
