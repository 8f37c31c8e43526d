"""An explanation drawn on its instance, with its title and legend."""

import math

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from modalsym.checking.witnesses import Reading
from modalsym.logic import formulas as f
from modalsym.logic.printing import number
from modalsym.views.drawing import COLOURS, INK, plain, sized
from modalsym.views.explanations import Explanation, Finding, value_text
from modalsym.views.image_panels import draw_images
from modalsym.views.marks import MOST_MARKS, Mark, Variable
from modalsym.views.series_panels import draw_series

_MOST_PANELS = 12
#: In inches: the figure, and a line of text.
_WIDTH, _LINE = 8.0, 0.19
#: In characters: a line of the legend, and the longest text in it or in the title.
_WRAP, _LONGEST = 100, 400


def plot_explanation(
    explanation: Explanation, reason: int, figure: Figure | None, worded: bool = True
) -> Figure:
    data = explanation.data
    marks, legend = _marks(explanation.findings(reason))
    figure = sized(figure, _WIDTH, 1)
    if data.d:
        named: list[Variable] = [atom.feature.variable for mark in marks for atom in mark.atoms()]
        wanted: list[Variable] = [*dict.fromkeys(named or data.variables[:3] or [None])]
        height = (draw_series if data.d == 1 else draw_images)(figure, data, wanted[:_MOST_PANELS], marks)
        legend += _left_out(len(wanted) - _MOST_PANELS, "variables")
    else:
        readings = [
            reading for mark in marks for reading in mark.evidence.readings if reading.value is not None
        ]
        height = _draw_row(figure, readings[:_MOST_PANELS])
        legend = _left_out(len(readings) - _MOST_PANELS, "conditions")
    title = plain(_title(explanation, reason) if worded else explanation.headline, 2 * _LONGEST, _WRAP - 8)
    figure.suptitle(title, size=10, color=INK)
    if legend:
        figure.legend(handles=legend, loc="outside lower center", frameon=False, fontsize=9)
    lines = sum(1 + str(text).count("\n") for text in [title, *(entry.get_label() for entry in legend)])
    figure.set_figheight(0.3 + height + _LINE * lines + 0.06 * len(legend))
    return figure


def _marks(findings: list[Finding]) -> tuple[list[Mark], list[Patch | Line2D]]:
    """The worlds to draw, and the entries of the legend."""
    marks: list[Mark] = []
    legend: list[Patch | Line2D] = []
    for index, (evidence, _, text) in enumerate(findings):
        if evidence.world is None:
            legend.append(_remark(text))
        elif len(marks) < MOST_MARKS:
            marks.append(mark := Mark(len(marks) + 1, evidence, evidence.world))
            label = plain(f"{mark.number}. {text}", _LONGEST, _WRAP)
            legend.append(Patch(fc=(mark.colour, 0.25), ec=mark.colour, linestyle=mark.style, label=label))
        else:
            legend += _left_out(len(findings) - index, "worlds")
            break
    return marks, legend


def _remark(text: str) -> Line2D:
    return Line2D([], [], linestyle="", label=plain(text, wrap=_WRAP))


def _left_out(count: int, what: str) -> list[Patch | Line2D]:
    return [_remark(f"Not drawn: {count} more of the {what}")] if count > 0 else []


def _title(explanation: Explanation, reason: int) -> str:
    (evidence, rule), sentence = explanation.reasons[reason], explanation.sentence(reason)
    # Half a rule would mislead, so one that is too long for a title is left to the legend.
    if sentence in ("always", "never") or len(sentence) > _LONGEST:
        return explanation.headline
    lead = "It says that" if rule is None else "Here" if evidence.holds else "It is false that"
    return f"{explanation.headline}. {lead} {sentence}."


def _draw_row(figure: Figure, readings: list[Reading]) -> float:
    """Each value of a table's row on a line of its own, with the side that its atom asks for shaded.

    Returns the height that it needs, in inches.
    """
    for place, reading in enumerate(readings, start=1):
        atom, value, ax = reading.atom, reading.value, figure.add_subplot(len(readings), 1, place)
        assert isinstance(atom, f.Comparison) and value is not None
        missing = math.isnan(value)
        reach = 1.5 * ((0 if missing else abs(value - atom.threshold)) or abs(atom.threshold) or 1)
        side = {">": 1, "<": -1, "=": 0}[atom.comparator[0]]
        ax.axvspan(atom.threshold, atom.threshold + side * reach, color=COLOURS[0], alpha=0.2, linewidth=0)
        ax.axvline(atom.threshold, color=COLOURS[0], linestyle=":")
        ax.plot(value, 0, "o", color=INK)
        # The value is written outside its dot, and the lack of one on the side where the atom fails.
        outward = -(side or 1) if missing else 1 if value > atom.threshold else -1
        text = "no value" if missing else value_text(value, atom.threshold)
        start = (atom.threshold if missing else value) + outward * reach / 30
        ax.text(start, 0, text, size=8, va="center", ha="left" if outward > 0 else "right")
        ax.set(xlim=(atom.threshold - reach, atom.threshold + reach), ylim=(-1, 1), yticks=[])
        ax.tick_params(labelsize=8)
        question = f"{plain(atom.feature.variable, 32)} {atom.comparator} {number(atom.threshold)}"
        ax.set_ylabel(f"{question}: {'yes' if reading.holds else 'no'}", rotation=0, ha="right", va="center")
    return 0.6 * len(readings)
