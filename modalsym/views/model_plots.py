"""Plots of a whole model: its tree, and what and where it looks."""

import unicodedata
from typing import Any

import numpy as np
from matplotlib import color_sequences
from matplotlib.axes import Axes
from matplotlib.axis import XAxis, YAxis
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from modalsym.data.dataset import Axis, Dataset
from modalsym.errors import ModalsymError
from modalsym.trees.reasons import require_rules, rule_importances, witness_density
from modalsym.trees.rule_list import RuleList
from modalsym.views.arguments import model_data
from modalsym.views.drawing import (
    COLOURS,
    FAINT,
    INK,
    label_pixels,
    label_positions,
    label_rows,
    plain,
    run_edges,
    sized,
)
from modalsym.views.outline import fitting_depth, frame_note, outline, require_tree

MOST_NODES, _MOST_BARS, _LONGEST_LABEL = 127, 15, 120
#: In inches: a row, a level of the tree, and a character of 9-point monospace.
_ROW, _INDENT, _CHARACTER = 0.29, 0.5, 0.0755


def plot_tree(tree: Any, max_depth: int | None = None, figure: Figure | None = None) -> Figure:
    """A fitted tree with a row for each node, so that long questions never overlap.

    Leaves are coloured by class, and a branch is as thick as its support. Without `max_depth`, as many
    levels are drawn as fit in 127 rows.

    >>> import modalsym as ms
    >>> tree = ms.ModalTreeClassifier().fit([[1], [2], [8], [9]], list("aabb"))
    >>> plot_tree(tree, figure=Figure()).axes[0].texts[0].get_text()
    'x0 > 5'
    """
    require_tree(tree)
    nodes = outline(tree, fitting_depth(tree, MOST_NODES) if max_depth is None else max_depth)
    note, rows = frame_note(tree), {node.number: row for row, node in enumerate(nodes)}
    ends = (node.depth * _INDENT + _CHARACTER * _cells(plain(node.label, _LONGEST_LABEL)) for node in nodes)
    width = max(3, 0.5 + max(ends))
    figure = sized(figure, width, _ROW * (len(nodes) + 0.4 + bool(note)))
    figure.set_layout_engine("none")
    ax = figure.add_axes((0, 0, 1, 1))
    ax.set(xlim=(-0.15, width - 0.15), ylim=(len(nodes) - 0.3, -0.7 - bool(note)))
    ax.axis("off")
    slots = {label: slot for slot, label in enumerate(getattr(tree, "classes_", np.empty(0)).tolist())}
    palette = COLOURS if len(slots) <= len(COLOURS) else color_sequences["tab20"]
    for row, node in enumerate(nodes):
        left = node.depth * _INDENT
        box = {"boxstyle": "square,pad=0.35", "facecolor": "white", "edgecolor": FAINT}
        if node.outcome is not None:
            colour = to_hex(palette[slots.get(node.outcome.prediction, 0) % len(palette)])
            box = {"boxstyle": "round,pad=0.35", "facecolor": colour + "2e", "edgecolor": colour}
        label = plain(node.label, _LONGEST_LABEL)
        ax.text(left, row, label, family="monospace", size=9, va="center", color=INK, bbox=box)
        if node.answer:
            stem, thickness = left - _INDENT + 0.06, 0.7 + 3 * node.support / nodes[0].support
            ax.plot([stem, stem, left - 0.05], [rows[node.parent] + 0.3, row, row], color=FAINT, lw=thickness)
            ax.text(stem + 0.19, row - 0.1, node.answer, size=8, ha="center", va="bottom", color=INK)
    if note:
        ax.text(-0.04, -1, note, size=9, va="center", color=INK, style="italic")
    return figure


def _cells(text: str) -> int:
    """The width of a text in a monospace font."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def plot_importances(model: Any, X: Any = None, by: str = "variable", figure: Figure | None = None) -> Figure:
    """The importance of each "variable", "function", "feature" or "relation", and with data, of each place.

    The places are those of the witnesses and nearest misses that `explain` finds on a sample of `X`.

    >>> import modalsym as ms
    >>> X, y = ms.datasets.order(60)
    >>> figure = plot_importances(ms.ModalTreeClassifier().fit(X, y), X, figure=Figure())
    >>> [ax.get_title() for ax in figure.axes[:2]]
    ['Importance by variable', 'Where the rules look']
    """
    require_rules(model)
    shares = (
        rule_importances(model, by) if isinstance(model, RuleList) else model.importances(by)["importance"]
    )
    used = int((shares > 0).sum())
    shares = shares[: min(_MOST_BARS, max(used, 1))]
    data = None if X is None or not model.schema_.d else model_data(model, X)
    if data is not None and not len(data):
        raise ModalsymError("X has no instances.")
    widths = [4.5] if data is None else [3.6, 5.4] if data.d == 1 else [3.6, 3.6]
    figure = sized(figure, sum(widths), max(2.8 if model.schema_.d > 1 else 1.8, 1.1 + 0.24 * len(shares)))
    bars, *places = figure.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0]
    bars.barh(range(len(shares)), shares, color=COLOURS[0], height=0.7)
    label_rows(bars, shares.index)
    bars.set_xlim(0, None if used else 1)
    _label_shares(bars.xaxis)
    bars.set_title(f"Importance by {by}" + f": {len(shares)} of {used:,}" * (used > len(shares)), size=10)
    if data is not None:
        _plot_places(places[0], witness_density(model, data), list(shares.index) * (by == "variable"), data)
    return figure


def _label_shares(ticks: XAxis | YAxis) -> None:
    ticks.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ticks.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.6g}%"))
    ticks.set_tick_params(labelsize=8)


def _plot_places(ax: Axes, density: dict[str, np.ndarray], variables: list[str], data: Dataset) -> None:
    """On series a row for each of the variables, or else for the densest. On images all of them together."""
    nothing = np.zeros(data.shape[2:])
    style: dict[str, Any] = {
        "cmap": "Blues",
        "vmin": 0,
        "vmax": None if density else 1,
        "interpolation": "none",
    }
    if data.d == 1:
        names = variables or sorted(density, key=lambda name: -density[name].sum())[:_MOST_BARS] or [""]
        axis = data.axes[0] or Axis()
        extent = (*run_edges(axis, (0, data.shape[2])), len(names) - 0.5, -0.5)
        image = ax.imshow(
            [density.get(name, nothing) for name in names], aspect="auto", extent=extent, **style
        )
        label_rows(ax, names)
        label_positions(ax, axis)
    else:
        image = ax.imshow(sum(density.values(), nothing).reshape(-1, *data.shape[-2:]).sum(axis=0), **style)
        ax.set_xlabel("column", size=9)
        ax.set_ylabel("row", size=9)
        label_pixels(ax)
    ax.tick_params(labelsize=8)
    ax.set_title("Where the rules look", size=10)
    _label_shares(ax.figure.colorbar(image, ax=ax, aspect=25).ax.yaxis)
