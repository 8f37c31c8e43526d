"""What a fitted model remembers of its training data, and the check of new data against it."""

import math
from dataclasses import dataclass
from typing import Any

from modalsym.data.conversion import LAYOUT
from modalsym.data.dataset import Axis, Dataset, as_dataset
from modalsym.data.names import in_base_unit
from modalsym.errors import DataError, unknown_name


@dataclass(frozen=True)
class Schema:
    variables: tuple[str, ...]
    named: bool
    axes: tuple[Axis | None, ...]

    @classmethod
    def of(cls, data: Dataset) -> "Schema":
        return cls(data.variables, data.named, data.axes)

    @property
    def d(self) -> int:
        return len(self.axes)

    def align(self, values: Any, owner: str = "the model") -> Dataset:
        """New data, in which `index_of` finds each of the model's variables.

        Variables are matched by name, in any order, where both sides have names, and else by position.
        """
        data = as_dataset(values)
        if data.d != self.d:
            raise DataError(f"X has {data.d} axes, but {owner} was fitted on data with {self.d}. {LAYOUT}")
        for index, (own, new) in enumerate(zip(self.axes, data.axes, strict=True)):
            if own and new and not _same_spacing(own, new):
                raise DataError(
                    f"Axis {index} has a point every {_spacing(new)}, but {owner} was fitted on a point "
                    f"every {_spacing(own)}. Its rules count points, so resample the data first."
                )
        present = set(data.variables)
        missing = [name for name in self.variables if name not in present]
        if data.named and not missing:
            return data
        if data.named and self.named:
            more = f" Also missing: {', '.join(missing[1:10])}." if missing[1:] else ""
            raise DataError(
                f"X lacks a variable that {owner} was fitted on. "
                f"{unknown_name('variable', missing[0], data.variables)}{more}"
            )
        if len(data.variables) != len(self.variables):
            raise DataError(
                f"X has {len(data.variables)} features, but {owner} is expecting "
                f"{len(self.variables)} features as input."
            )
        return data if data.variables == self.variables else Dataset(data, self.variables)


def _same_spacing(own: Axis, new: Axis) -> bool:
    first, second = (own.spacing, ""), (new.spacing, "")
    if own.unit and new.unit:
        first, second = in_base_unit(own.spacing, own.unit), in_base_unit(new.spacing, new.unit)
    return first[1] == second[1] and math.isclose(first[0], second[0], rel_tol=1e-3)


def _spacing(axis: Axis) -> str:
    return f"{axis.spacing:g} {axis.unit}".strip()
