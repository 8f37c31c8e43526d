"""The worlds of an explanation as spans on a series, with a panel for each variable."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from modalsym.data.dataset import Axis, Dataset
from modalsym.views.drawing import INK, label_positions, plain, run_edges
from modalsym.views.marks import Mark, Variable, values_of

#: The height of a lane of bars, in points, and the width of a tag, as a share of the axis.
_LANE, _TAG = 13, 0.03
#: More shades than this could not be told apart where they overlap, and are left to their bars.
_MOST_SHADES = 3


def draw_series(figure: Figure, data: Dataset, variables: list[Variable], marks: list[Mark]) -> float:
    """Returns the height that it needs, in inches."""
    axis, length = data.axes[0] or Axis(), data.shape[2]
    places, dots = axis.origin + axis.spacing * np.arange(length), "." if length <= 64 else ""
    panels = figure.subplots(len(variables), sharex=True, squeeze=False)[:, 0]
    height = 0.4 + (1.25 if len(variables) > 1 else 2) * len(variables)
    for ax, variable in zip(panels, variables, strict=True):
        ax.plot(places, values_of(data, variable), color=INK, linewidth=1.2, marker=dots, markersize=4)
        shown = [mark for mark in marks if mark.belongs_on(variable)]
        lanes = _lanes(shown, length)
        height += max(lanes, default=0) * _LANE / 72
        for mark, lane in zip(shown, lanes, strict=True):
            edges = run_edges(axis, mark.world[0])
            if len(shown) <= _MOST_SHADES or not any(lanes):
                fill = (mark.colour, 0.05 if mark.world[0] == (0, length) else 0.18)
                ax.axvspan(*edges, facecolor=fill, edgecolor=mark.colour, linestyle=mark.style)
            for threshold in mark.thresholds(variable):
                ax.axhline(threshold, color=mark.colour, linestyle=":", linewidth=1)
                ax.plot(edges, [threshold] * 2, color=mark.colour, linewidth=2, solid_capstyle="butt")
            _bar(figure, ax, mark, edges, _LANE * lane + 3)
        ax.set_ylabel(plain(variable or "", 36, 18), size=9)
        ax.margins(y=0.18)
        ax.tick_params(labelsize=8, left=variable is not None, labelleft=variable is not None)
    panels[-1].set_xlim(run_edges(axis, (0, length)))
    label_positions(panels[-1], axis)
    figure.align_ylabels(panels)
    return height


def _lanes(marks: list[Mark], length: int) -> list[int]:
    """For each mark, the lowest lane in which its bar and its tag cover no earlier one's."""
    placed: list[tuple[float, float, int]] = []
    for mark in marks:
        start, stop = mark.world[0]
        spare = max(0, _TAG * length - (stop - start)) / 2
        left, right = start - spare, stop + spare
        taken = {lane for low, high, lane in placed if low < right and left < high}
        placed.append((left, right, min(set(range(len(marks))) - taken)))
    return [lane for _, _, lane in placed]


def _bar(figure: Figure, ax: Axes, mark: Mark, edges: tuple[float, float], rise: float) -> None:
    """A world's extent and number, so many points above the panel."""
    raised = offset_copy(ax.get_xaxis_transform(), figure, y=rise, units="points")
    bar = Line2D(edges, (1, 1), color=mark.colour, linewidth=2.5, linestyle=mark.style, solid_capstyle="butt")
    bar.set(transform=raised, clip_on=False, marker="|", markersize=6)
    ax.add_artist(bar)
    mark.tag(ax, (sum(edges) / 2, 1), rise, ax.get_xaxis_transform())
