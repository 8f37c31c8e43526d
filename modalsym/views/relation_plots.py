"""A small diagram of each relation."""

from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from modalsym.logic.relations import ALLEN, RCC8
from modalsym.views.drawing import COLOURS, FAINT, INK, sized
from modalsym.views.phrases import VERBS

#: The current run, and one that each of Allen's relations leads to.
CURRENT = (4, 8)
RUNS = {
    "A": (8, 11), "O": (6, 10), "L": (9, 12), "D": (5, 7), "B": (4, 6), "E": (6, 8),
    "Ai": (1, 4), "Oi": (2, 6), "Li": (0, 3), "Di": (3, 9), "Bi": (4, 10), "Ei": (2, 8), "=": (4, 8),
}  # fmt: skip
#: The same for RCC8, as Allen's relation along the rows and along the columns.
RECTANGLES = {
    "DC": ("D", "L"), "EC": ("D", "A"), "PO": ("O", "O"), "TPP": ("D", "E"), "NTPP": ("D", "D"),
    "TPPi": ("Di", "Bi"), "NTPPi": ("Di", "Di"),
}  # fmt: skip


def plot_relations(figure: Figure | None = None) -> Figure:
    """Allen's relations and those of RCC8, each leading from the grey world to a blue one.

    >>> len(plot_relations(Figure()).axes)
    8
    """
    figure = sized(figure, 9, 4.8)
    grid = figure.add_gridspec(3, 4, width_ratios=[3.1, 1, 1, 1])
    _intervals(figure.add_subplot(grid[:, 0]))
    for place, name in enumerate(RCC8):
        ax = figure.add_subplot(grid[place // 3, 1 + place % 3])
        ax.add_patch(_box(CURRENT, CURRENT, FAINT, 0.6))
        rows, columns = RECTANGLES[name]
        ax.add_patch(_box(RUNS[rows], RUNS[columns], COLOURS[0], 0.35))
        ax.text(7, 10.4, fill(VERBS[name].rstrip(","), 18), size=9, ha="center", va="top", color=INK)
        ax.set(xlim=(2, 12.2), ylim=(13, 2.8), aspect="equal")
        ax.set_title(f"<{name}>", family="monospace", size=10, color=INK)
        ax.axis("off")
    return figure


def _box(rows: tuple[float, float], columns: tuple[float, float], colour: str, alpha: float) -> Rectangle:
    height, width = np.ptp([rows, columns], axis=1)
    return Rectangle((columns[0], rows[0]), width, height, facecolor=(colour, alpha), edgecolor=colour)


def _intervals(ax: Axes) -> None:
    ax.add_patch(_box((-1.25, -0.75), CURRENT, FAINT, 0.6))
    ax.vlines(CURRENT, -0.75, len(ALLEN) - 0.5, color=FAINT, linestyle=":", linewidth=1)
    ax.text(13, -1, "the current interval ...", size=9, va="center", color=INK)
    for row, name in enumerate(ALLEN):
        ax.add_patch(_box((row - 0.25, row + 0.25), RUNS[name], COLOURS[0], 0.35))
        ax.text(-3.5, row, f"<{name}>", family="monospace", size=10, va="center", color=INK)
        ax.text(13, row, VERBS[name].rstrip(","), size=9, va="center", color=INK)
    ax.set(xlim=(-3.7, 26), ylim=(len(ALLEN) - 0.4, -1.6))
    ax.axis("off")
