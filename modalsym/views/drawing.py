"""What the plots share: colours, new figures, axes, and users' text kept as text."""

import re
import textwrap
from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from modalsym.data.dataset import Axis

#: Okabe and Ito's, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a5195", "#8a8a00")
INK, FAINT = "#22282e", "#9aa5ad"
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def plain(text: object, longest: int | None = None, wrap: int | None = None) -> str:
    """Text that matplotlib shows as it is: `$` starts no formula, and control characters are spelled.

    Too long a text loses its middle, since names that are alike tend to differ at their ends.
    """
    shown = _UNPRINTABLE.sub(lambda found: repr(found[0])[1:-1], str(text))
    if longest is not None and len(shown) > longest:
        shown = f"{shown[: (longest - 3) // 2]}...{shown[-((longest - 2) // 2) :]}"
    return (textwrap.fill(shown, wrap, break_on_hyphens=False) if wrap else shown).replace("$", r"\$")


def sized(figure: Figure | None, width: float, height: float) -> Figure:
    """The figure given, or a new one of pyplot's, which `plt.show()` shows. Its size is in inches."""
    if figure is None:
        from matplotlib import pyplot  # which picks a backend, and a report needs none

        figure = pyplot.figure()
    figure.set_size_inches(width, height)
    figure.set_layout_engine("constrained")
    return figure


def label_rows(ax: Axes, names: Iterable[object], longest: int = 32) -> None:
    """Name the rows 0, 1, 2 and so on, from the top."""
    labels = [plain(name, longest) for name in names]
    ax.set_yticks(range(len(labels)), labels, size=8)
    ax.set_ylim(max(1, len(labels)) - 0.5, -0.5)


def run_edges(axis: Axis, run: tuple[int, int]) -> tuple[float, float]:
    """Where a run starts and stops in a plot: half way to the points outside it."""
    return axis.position(run[0]) - axis.spacing / 2, axis.position(run[1]) - axis.spacing / 2


def label_positions(ax: Axes, axis: Axis) -> None:
    """Mark the horizontal as the axis of a series."""
    ax.set_xlabel(plain(axis.unit or ("point" if axis == Axis() else "position")), size=9)
    if axis == Axis():
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def label_pixels(ax: Axes) -> None:
    for ticks in (ax.xaxis, ax.yaxis):
        ticks.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
