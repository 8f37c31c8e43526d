"""The worlds of an explanation as rectangles on an image, with a panel for each variable."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke

from modalsym.data.dataset import Dataset
from modalsym.views.drawing import label_pixels, plain
from modalsym.views.marks import Mark, Variable, values_of

#: The side of a tag, in points, and as a share of the longer side of the smallest panel.
_TAG_POINTS, _TAG_SHARE = 13, 0.11

Point = tuple[float, float]


def draw_images(figure: Figure, data: Dataset, variables: list[Variable], marks: list[Mark]) -> float:
    """In a volume a variable has a panel for each layer at which one of its worlds starts.

    Returns the height that it needs, in inches.
    """
    panels = [(variable, layer) for variable in variables for layer in _layers(variable, marks, data.d)]
    columns = 2 if len(panels) == 4 else min(3, len(panels))
    rows = -(-len(panels) // columns)
    figure.set_layout_engine("compressed")
    for place, (variable, layer) in enumerate(panels, start=1):
        ax = figure.add_subplot(rows, columns, place)
        read_here = [mark for mark in marks if mark.belongs_on(variable)]
        _picture(ax, values_of(data, variable), variable, layer, read_here)
        # A world that is read on another variable is drawn thinly, to show how the two lie.
        shown = [
            mark
            for mark in marks
            if all(start <= at < stop for at, (start, stop) in zip(layer, mark.world, strict=False))
            and any(mark is other or mark.leads_to(other) or other.leads_to(mark) for other in read_here)
        ]
        for mark in shown:
            _outline(ax, mark, 2.5 if mark in read_here else 1.2)
        _tag_corners(ax, shown, _TAG_SHARE * max(data.shape[-2:]))
    return rows * (2.4 if columns == 3 else 3.2)


def _layers(variable: Variable, marks: list[Mark], d: int) -> list[tuple[int, ...]]:
    starts = [tuple(start for start, _ in mark.world[:-2]) for mark in marks if mark.belongs_on(variable)]
    return [*dict.fromkeys(starts)] or [(0,) * (d - 2)]


def _picture(
    ax: Axes, values: np.ndarray, variable: Variable, layer: tuple[int, ...], marks: list[Mark]
) -> None:
    """One layer in grey, on a scale that reaches the thresholds."""
    thresholds = [(mark, threshold) for mark in marks for threshold in mark.thresholds(variable)]
    levels = np.append(values[~np.isnan(values)], [threshold for _, threshold in thresholds])
    low, high = (levels.min(), levels.max()) if len(levels) else (0, 1)
    spare = (high - low) / 20
    image = ax.imshow(values[layer], cmap="gray", vmin=low - spare, vmax=high + spare, interpolation="none")
    ax.set_facecolor("#f3e9d2")  # where points are missing
    if variable is not None:
        scale = ax.figure.colorbar(image, ax=ax, fraction=0.06, aspect=16).ax
        scale.tick_params(labelsize=8)
        for mark, threshold in thresholds:
            scale.axhline(threshold, color=mark.colour, linewidth=3)
    where = f", layer {', '.join(map(str, layer))}" if layer else ""
    ax.set_title(plain(variable or "", 28) + where, size=9, pad=9)
    ax.tick_params(labelsize=8)
    label_pixels(ax)


def _corners(mark: Mark) -> list[Point]:
    """From the top left to the bottom right."""
    rows, columns = mark.world[-2:]
    return [(column - 0.5, row - 0.5) for row in rows for column in columns]


def _outline(ax: Axes, mark: Mark, width: float) -> None:
    (left, top), *_, (right, bottom) = _corners(mark)
    halo = withStroke(linewidth=width + 1.5, foreground="white")
    outline = Rectangle((left, top), right - left, bottom - top, fill=False, clip_on=False, zorder=3)
    outline.set(edgecolor=mark.colour, linewidth=width, linestyle=mark.style, path_effects=[halo])
    ax.add_patch(outline)


def _tag_corners(ax: Axes, marks: list[Mark], side: float) -> None:
    """Each tag takes the corner that is clearest of the earlier tags, and then of the other rectangles."""

    def crowd(corner: Point, others: Sequence[Point]) -> int:
        return sum(math.dist(corner, other) < 1.2 * side for other in others)

    tagged: list[Point] = []
    for mark in marks:
        foreign = [corner for other in marks if other is not mark for corner in _corners(other)]
        corner = min(_corners(mark), key=lambda corner: (crowd(corner, tagged), crowd(corner, foreign)))
        mark.tag(ax, corner, rise=-_TAG_POINTS * crowd(corner, tagged))
        tagged.append(corner)
