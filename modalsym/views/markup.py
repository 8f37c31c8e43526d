"""Pieces of HTML. Whatever is not itself `Markup` is escaped on its way in."""

import base64
import html
import io
import math
import warnings
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Markup(str):
    """Text that is HTML already."""


def tag(name: str, *children: Any, **attributes: Any) -> Markup:
    """An element. `class_` is the attribute `class`.

    >>> tag("p", "<b>", tag("i", 1), class_='a"b')
    '<p class="a&quot;b">&lt;b&gt;<i>1</i></p>'
    """
    own = "".join(f' {key.rstrip("_")}="{html.escape(str(value))}"' for key, value in attributes.items())
    inside = "".join(child if isinstance(child, Markup) else html.escape(str(child)) for child in children)
    return Markup(f"<{name}{own}>" + ("" if name == "img" else f"{inside}</{name}>"))


def table(head: Iterable[Any], rows: Iterable[Iterable[Any]]) -> Markup:
    body = (tag("tr", *map(_cell, row)) for row in rows)
    return tag("table", tag("thead", tag("tr", *(tag("th", name) for name in head))), tag("tbody", *body))


def _cell(value: Any) -> Markup:
    if isinstance(value, float):
        value = "" if math.isnan(value) else f"{value:.4g}"
    return tag("td", value, style="text-align: left")


def picture(draw: Callable[["Figure"], "Figure"], description: str) -> Markup:
    """The figure that `draw` makes of a blank one, as an image that needs no other file."""
    import matplotlib
    from matplotlib.figure import Figure

    svg = io.BytesIO()
    # The browser sets the text, in whichever of its fonts has the characters.
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "modalsym", "text.usetex": False}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        draw(Figure()).savefig(svg, format="svg", metadata={"Date": None})
    encoded = base64.b64encode(svg.getvalue()).decode()
    return tag("img", alt=description, src=f"data:image/svg+xml;base64,{encoded}")
