"""An explanation drawn on its instance: spans on a series, rectangles on an image."""

import itertools
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from modalsym.checking.witnesses import Evidence, World
from modalsym.data.dataset import Axis, Dataset
from modalsym.logic import formulas as f
from modalsym.views.drawing import COLOURS, INK, plain, sized
from modalsym.views.explanations import Explanation

MOST_MARKS = len(COLOURS)
_WIDTH, _WRAP, _LINE = 8.0, 100, 0.19
#: The functions whose value is a level of the variable, so that their threshold can be drawn beside it.
_LEVELS = ("min", "max", "mean", "median", "quantile", "softmin", "softmax")


class _Mark(NamedTuple):
    number: int
    evidence: Evidence
    world: World

    @property
    def colour(self) -> str:
        return COLOURS[self.number - 1]

    @property
    def style(self) -> Literal["-", "--"]:
        return "--" if self.evidence.role == "nearest" else "-"

    def atoms(self, variable: str | None = None) -> list[f.Comparison]:
        atoms = [own.atom for own in self.evidence.readings if isinstance(own.atom, f.Comparison)]
        return [atom for atom in atoms if variable in (None, atom.feature.variable)]

    def belongs_on(self, variable: str | None) -> bool:
        return bool(self.atoms(variable)) or not self.atoms()

    def thresholds(self, variable: str | None) -> list[float]:
        return [atom.threshold for atom in self.atoms(variable) if atom.feature.function in _LEVELS]

    def tag(self, ax: Axes, place: tuple[float, float], **placing: object) -> None:
        box = {"boxstyle": "round,pad=0.2", "facecolor": self.colour, "edgecolor": "white", "linewidth": 0.6}
        ax.annotate(
            str(self.number), place, color="white", size=8, weight="bold", bbox=box, ha="center", va="center",
            textcoords="offset points", annotation_clip=False, **placing,  # type: ignore[arg-type]
        )  # fmt: skip


def plot_explanation(
    explanation: Explanation, reason: int, figure: Figure | None, worded: bool = True
) -> Figure:
    data, findings = explanation.data, explanation.findings(reason)
    marks, handles = list[_Mark](), list[Patch | Line2D]()
    for index, finding in enumerate(findings):
        if finding.evidence.world is None:
            handles.append(Line2D([], [], linestyle="", label=plain(finding.text, wrap=_WRAP)))
        elif len(marks) < MOST_MARKS:
            marks.append(mark := _Mark(len(marks) + 1, finding.evidence, finding.evidence.world))
            label = plain(f"{mark.number}. {finding.text}", 400, _WRAP)
            handles.append(Patch(fc=(mark.colour, 0.25), ec=mark.colour, linestyle=mark.style, label=label))
        else:
            handles.append(Line2D([], [], linestyle="", label=f"and {len(findings) - index} more, not drawn"))
            break
    named: list[str | None] = [atom.feature.variable for mark in marks for atom in mark.atoms()]
    variables: list[str | None] = [*dict.fromkeys(named or data.variables[:3] or [None])]
    # Half a rule would mislead, so one that is too long for a title is left to the legend.
    verdict = _verdict(explanation, reason)
    title = explanation.headline + (f". {verdict}" if worded and len(verdict) < 400 else "")
    title = plain(title, 600, _WRAP - 8)
    text = _LINE * sum(
        1 + own.count("\n") for own in [title, *(str(handle.get_label()) for handle in handles)]
    )
    draw = {0: _table, 1: _series}.get(data.d, _images)
    figure = draw(figure, 0.3 + text + 0.06 * len(handles), data, variables[:12], marks)
    figure.suptitle(title, size=10, color=INK)
    if handles and data.d:
        figure.legend(handles=handles, loc="outside lower center", frameon=False, fontsize=9)
    return figure


def _verdict(explanation: Explanation, reason: int) -> str:
    evidence, rule = explanation.reasons[reason]
    lead = "It says that" if rule is None else "Here" if evidence.holds else "It is false that"
    return f"{lead} {explanation.sentence(reason)}."


def _values(data: Dataset, variable: str | None) -> np.ndarray:
    """A model of letters alone has no variable, and its worlds are drawn on nothing."""
    return (
        np.full(data.shape[2:], np.nan)
        if variable is None
        else data.block([0], [data.index_of(variable)])[0, 0]
    )


def _table(figure: Figure | None, text: float, data: Dataset, _: object, marks: list[_Mark]) -> Figure:
    """Each value on a line of its own, with the side of the threshold that the atom asks for shaded."""
    readings = [own for mark in marks for own in mark.evidence.readings if own.value is not None][:12]
    figure = sized(figure, _WIDTH, text + 0.6 * len(readings))
    for row, reading in enumerate(readings, start=1):
        atom, value, ax = reading.atom, reading.value, figure.add_subplot(len(readings), 1, row)
        assert isinstance(atom, f.Comparison) and value is not None
        reach = 1.5 * (np.nan_to_num(abs(value - atom.threshold)) or abs(atom.threshold) or 1)
        side = {">": 1, "<": -1, "=": 0}[atom.comparator[0]]
        ax.axvspan(atom.threshold, atom.threshold + side * reach, color=COLOURS[0], alpha=0.2, linewidth=0)
        ax.axvline(atom.threshold, color=COLOURS[0], linestyle=":")
        ax.plot(value, 0, "o", color=INK)
        ax.set(xlim=(atom.threshold - reach, atom.threshold + reach), yticks=[])
        ax.set_ylabel(
            f"{plain(atom, 40)}: {'yes' if reading.holds else 'no'}", rotation=0, ha="right", va="center"
        )
    return figure


def _series(
    figure: Figure | None, text: float, data: Dataset, variables: list[str | None], marks: list[_Mark]
) -> Figure:
    figure = sized(figure, _WIDTH, text + 0.4 + (1.25 if len(variables) > 1 else 2) * len(variables))
    axis, length = data.axes[0] or Axis(), data.shape[2]
    places = axis.origin + axis.spacing * np.arange(length)
    panels = figure.subplots(len(variables), sharex=True, squeeze=False)[:, 0]
    for ax, variable in zip(panels, variables, strict=True):
        dotted = length <= 64
        ax.plot(places, _values(data, variable), color=INK, linewidth=1.2, marker="." * dotted, markersize=4)
        centres: list[float] = []
        for mark in (mark for mark in marks if mark.belongs_on(variable)):
            left, right = (axis.origin + axis.spacing * (end - 0.5) for end in mark.world[0])
            whole = mark.world[0] == (0, length)
            fill = (mark.colour, 0.05 if whole else 0.18)
            ax.axvspan(left, right, facecolor=fill, edgecolor=mark.colour, linestyle=mark.style)
            for threshold in mark.thresholds(variable):
                ax.axhline(threshold, color=mark.colour, linestyle=":", linewidth=1)
                ax.plot([left, right], [threshold] * 2, color=mark.colour, linewidth=2, solid_capstyle="butt")
            # Tags that would cover each other stand side by side.
            middle = sum(mark.world[0]) / 2 / length
            centres.append(
                next(
                    own for own in itertools.count(middle, 0.03) if all(abs(own - c) > 0.029 for c in centres)
                )
            )
            mark.tag(ax, (centres[-1], 1), xycoords="axes fraction", xytext=(0, 0))
        ax.set_ylabel(plain(variable or "", 36, 18), size=9)
        ax.margins(y=0.18)
        ax.tick_params(labelsize=8, left=variable is not None, labelleft=variable is not None)
    panels[-1].set_xlim(places[0] - axis.spacing / 2, places[-1] + axis.spacing / 2)
    panels[-1].set_xlabel(plain(axis.unit or ("point" if axis == Axis() else "position")), size=9)
    if axis == Axis():
        panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.align_ylabels(panels)
    return figure


def _images(
    figure: Figure | None, text: float, data: Dataset, variables: list[str | None], marks: list[_Mark]
) -> Figure:
    """A panel for each variable. In a volume, one for each layer at which one of its worlds starts."""
    panels = dict.fromkeys(
        (variable, layer)
        for variable in variables
        for layer in [
            tuple(start for start, _ in mark.world[:-2]) for mark in marks if mark.belongs_on(variable)
        ]
        or [(0,) * (data.d - 2)]
    )
    columns = 2 if len(panels) == 4 else min(3, len(panels))
    rows = -(-len(panels) // columns)
    figure = sized(figure, _WIDTH, text + rows * (2.4 if columns == 3 else 3.2))
    figure.set_layout_engine("compressed")
    for place, (variable, layer) in enumerate(panels, start=1):
        ax, values = figure.add_subplot(rows, columns, place), _values(data, variable)
        own = [mark for mark in marks if mark.belongs_on(variable)]
        thresholds = [(mark, threshold) for mark in own for threshold in mark.thresholds(variable)]
        levels = np.append(values[~np.isnan(values)], [threshold for _, threshold in thresholds])
        low, high = (levels.min(), levels.max()) if len(levels) else (0, 1)
        spare = (high - low) / 20
        image = ax.imshow(
            values[layer], cmap="gray", vmin=low - spare, vmax=high + spare, interpolation="none"
        )
        ax.set_facecolor("#f3e9d2")  # where points are missing
        if variable is not None:
            bar = figure.colorbar(image, ax=ax, fraction=0.06, aspect=16)
            bar.ax.tick_params(labelsize=8)
            for mark, threshold in thresholds:
                bar.ax.axhline(threshold, color=mark.colour, linewidth=3)
        # A world that is read on another variable is drawn thinly, to show how the two lie.
        crossing = [
            mark
            for mark in marks
            if all(start <= at < stop for at, (start, stop) in zip(layer, mark.world, strict=False))
            and (mark in own or any(_linked(mark, other) for other in own))
        ]
        for turn, mark in enumerate(crossing):
            alike = sum(other.world[-2:] == mark.world[-2:] for other in crossing[:turn])
            _rectangle(ax, mark, mark in own, alike)
        where = f", layer {', '.join(map(str, layer))}" if layer else ""
        ax.set_title(plain(variable or "", 28) + where, size=9, pad=9)
        ax.tick_params(labelsize=8)
        for ticks in (ax.xaxis, ax.yaxis):
            ticks.set_major_locator(MaxNLocator(8, integer=True))
    return figure


def _linked(mark: _Mark, other: _Mark) -> bool:
    """Whether a relation leads from one to the other."""
    return any(
        first.evidence.role != "instance" and second.evidence in first.evidence.steps
        for first, second in ((mark, other), (other, mark))
    )


def _rectangle(ax: Axes, mark: _Mark, own: bool, alike: int) -> None:
    (top, bottom), (left, right) = np.array(mark.world[-2:]) - 0.5
    width = 2.5 if own else 1.2
    outline = Rectangle(
        (left, top), right - left, bottom - top, fill=False, edgecolor=mark.colour, linewidth=width,
        linestyle=mark.style, clip_on=False, zorder=3,
        path_effects=[withStroke(linewidth=width + 1.5, foreground="white")],
    )  # fmt: skip
    ax.add_patch(outline)
    # Each takes another corner, so that the tags of worlds that share one stay apart.
    mark.tag(ax, (left if mark.number % 2 else right, top), xytext=(0, -13 * alike), zorder=4)
