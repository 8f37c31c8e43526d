"""`Mark`: a world of an explanation, with the number and the colour that it has in the plot."""

from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from modalsym.checking.witnesses import Evidence, World
from modalsym.data.dataset import Dataset
from modalsym.logic import formulas as f
from modalsym.views.drawing import COLOURS

MOST_MARKS = len(COLOURS)
#: The functions whose value is a level of the variable, so that their threshold can be drawn beside it.
_LEVELS = ("min", "max", "mean", "median", "quantile", "softmin", "softmax")

#: A model of letters alone has no variable, and its worlds are drawn on nothing.
Variable = str | None


class Mark(NamedTuple):
    number: int
    evidence: Evidence
    world: World

    @property
    def colour(self) -> str:
        return COLOURS[self.number - 1]

    @property
    def style(self) -> Literal["-", "--"]:
        return "--" if self.evidence.role == "nearest" else "-"

    def atoms(self, variable: Variable = None) -> list[f.Comparison]:
        atoms = [reading.atom for reading in self.evidence.readings if isinstance(reading.atom, f.Comparison)]
        return [atom for atom in atoms if variable in (None, atom.feature.variable)]

    def belongs_on(self, variable: Variable) -> bool:
        return bool(self.atoms(variable)) or not self.atoms()

    def thresholds(self, variable: Variable) -> list[float]:
        return [atom.threshold for atom in self.atoms(variable) if atom.feature.function in _LEVELS]

    def leads_to(self, other: "Mark") -> bool:
        """Whether a relation leads from this world to the other. Being in the instance does not count."""
        return self.evidence.role != "instance" and other.evidence in self.evidence.steps

    def tag(self, ax: Axes, place: tuple[float, float], rise: float = 0, coordinates: Any = "data") -> None:
        """Write the number, so many points above a place."""
        box = {"boxstyle": "round,pad=0.2", "facecolor": self.colour, "edgecolor": "white", "linewidth": 0.6}
        ax.annotate(
            str(self.number), place, (0, rise), coordinates, "offset points", annotation_clip=False,
            color="white", size=8, weight="bold", ha="center", va="center", bbox=box, zorder=4,
        )  # fmt: skip


def values_of(instance: Dataset, variable: Variable) -> np.ndarray:
    if variable is None:
        return np.full(instance.shape[2:], np.nan)
    return instance.block([0], [instance.index_of(variable)])[0, 0]
