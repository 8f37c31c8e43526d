"""What the plots share: colours, new figures, and users' text kept as text."""

import re
import textwrap

from matplotlib.figure import Figure

#: Okabe and Ito's, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a5195", "#8a8a00")
INK, FAINT = "#22282e", "#9aa5ad"
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def plain(text: object, longest: int | None = None, wrap: int | None = None) -> str:
    """Text that matplotlib shows as it is: `$` starts no formula, and control characters are spelled."""
    shown = _UNPRINTABLE.sub(lambda found: repr(found[0])[1:-1], str(text))
    if longest is not None and len(shown) > longest:
        shown = shown[: longest - 3] + "..."
    return (textwrap.fill(shown, wrap, break_on_hyphens=False) if wrap else shown).replace("$", r"\$")


def sized(figure: Figure | None, width: float, height: float) -> Figure:
    """The figure given, or a new one of pyplot's, which `plt.show()` shows. Its size is in inches."""
    if figure is None:
        from matplotlib import pyplot  # which picks a backend, and a report needs none

        figure = pyplot.figure()
    figure.set_size_inches(width, height)
    figure.set_layout_engine("constrained")
    return figure
