"""Plots of a whole model: its tree, and what and where it looks."""

from typing import Any

import numpy as np
from matplotlib import color_sequences
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from modalsym.data.dataset import Axis, Dataset
from modalsym.errors import ModalsymError
from modalsym.trees.reasons import require_rules, rule_importances, witness_density
from modalsym.views.drawing import COLOURS, FAINT, INK, plain, sized
from modalsym.views.explanations import with_axes
from modalsym.views.outline import fitting_depth, frame_note, outline, require_tree

MOST_NODES, MOST_BARS = 127, 15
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
    width = 0.5 + max(node.depth * _INDENT + _CHARACTER * min(len(node.label), 120) for node in nodes)
    figure = sized(figure, max(width, 3), _ROW * (len(nodes) + 0.4 + bool(note)))
    figure.set_layout_engine("none")
    ax = figure.add_axes((0, 0, 1, 1))
    ax.set(xlim=(-0.15, max(width, 3) - 0.15), ylim=(len(nodes) - 0.3, -0.7 - bool(note)))
    ax.axis("off")
    slots = {label: slot for slot, label in enumerate(getattr(tree, "classes_", np.empty(0)).tolist())}
    palette = COLOURS if len(slots) <= len(COLOURS) else color_sequences["tab20"]
    for row, node in enumerate(nodes):
        left = node.depth * _INDENT
        box = {"boxstyle": "square,pad=0.35", "facecolor": "white", "edgecolor": FAINT}
        if node.outcome is not None:
            colour = to_hex(palette[slots.get(node.outcome.prediction, 0) % len(palette)])
            box = {"boxstyle": "round,pad=0.35", "facecolor": colour + "2e", "edgecolor": colour}
        ax.text(
            left, row, plain(node.label, 120), family="monospace", size=9, va="center", color=INK, bbox=box
        )
        if node.answer:
            stem, thickness = left - _INDENT + 0.06, 0.7 + 3 * node.support / nodes[0].support
            ax.plot([stem, stem, left - 0.05], [rows[node.parent] + 0.3, row, row], color=FAINT, lw=thickness)
            ax.text(stem + 0.19, row - 0.1, node.answer, size=8, ha="center", va="bottom", color=INK)
    if note:
        ax.text(-0.04, -1, note, size=9, va="center", color=INK, style="italic")
    return figure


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
        model.importances(by)["importance"] if hasattr(model, "importances") else rule_importances(model, by)
    )
    used = int((shares > 0).sum())
    shares = shares[: min(MOST_BARS, max(used, 1))]
    data = None if X is None or not model.schema_.d else with_axes(model._align(X), model)
    if data is not None and not len(data):
        raise ModalsymError("X has no instances.")
    figure = sized(figure, 4.5 if data is None else 9, max(2.8, 1.1 + 0.24 * len(shares)))
    grid = figure.add_gridspec(1, 1 if data is None else 2, width_ratios=[2] if data is None else [2, 3])
    ax = figure.add_subplot(grid[0])
    ax.barh(range(len(shares)), shares, color=COLOURS[0], height=0.7)
    _label_rows(ax, shares.index)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set_title(
        f"Importance by {by}" + (f": {len(shares)} of {used:,}" if used > len(shares) else ""), size=10
    )
    if data is not None:
        _plot_places(figure.add_subplot(grid[1]), witness_density(model, data), list(shares.index), data)
    return figure


def _label_rows(ax: Axes, names: Any) -> None:
    ax.set_yticks(range(len(names)), [plain(name, 28) for name in names])
    ax.set_ylim(max(1, len(names)) - 0.5, -0.5)
    ax.tick_params(labelsize=8)


def _plot_places(ax: Axes, density: dict[str, np.ndarray], leading: list[str], data: Dataset) -> None:
    """On series a row for each variable. On images all the variables together, and any layers too."""
    nothing = np.zeros(data.shape[2:])
    if data.d == 1:
        names = [name for name in leading if name in data.variables]
        names = names or sorted(density, key=lambda name: -density[name].sum())[:MOST_BARS] or [""]
        axis = data.axes[0] or Axis()
        left, right = (axis.origin + axis.spacing * (end - 0.5) for end in (0, data.shape[2]))
        shown = np.array([density.get(name, nothing) for name in names])
        extent = (left, right, len(names) - 0.5, -0.5)
        image = ax.imshow(shown, cmap="Blues", vmin=0, aspect="auto", extent=extent, interpolation="none")
        _label_rows(ax, names)
        ax.set_xlabel(plain(axis.unit or ("point" if axis == Axis() else "position")), size=9)
    else:
        shown = sum(density.values(), nothing).reshape(-1, *data.shape[-2:]).sum(axis=0)
        image = ax.imshow(shown, cmap="Blues", vmin=0, interpolation="none")
        ax.set_xlabel("column", size=9)
        ax.set_ylabel("row", size=9)
        for ticks in (ax.xaxis, ax.yaxis):
            ticks.set_major_locator(MaxNLocator(8, integer=True))
    ax.tick_params(labelsize=8)
    ax.set_title("Where the rules look", size=10)
    ax.figure.colorbar(image, ax=ax, format=PercentFormatter(1), aspect=25).ax.tick_params(labelsize=8)
