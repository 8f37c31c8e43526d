"""The plots of the selection protocol: scores and their cut, counts and scores by group, and p-values."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.utils.validation import check_is_fitted

from modalsym.errors import DataError
from modalsym.selection.aggregation import split_variables
from modalsym.selection.selector import FeatureSelector
from modalsym.selection.significance import ALPHA
from modalsym.views.drawing import COLOURS, FAINT, label_rows, plain, sized

_KEPT, _DROPPED, _MARK = COLOURS[0], FAINT, COLOURS[1]
_MOST_BARS, _LONGEST_LABEL, _MOST_POINTS = 15, 40, 2000
_PANEL_WIDTH, _PANEL_HEIGHT = 6, 3.5


def plot_selection(selector: FeatureSelector, figure: Figure | None = None) -> Figure:
    """All the plots of a fitted `FeatureSelector`, on a new pyplot figure or the one given.

    >>> X = np.random.default_rng(0).normal(size=(30, 3, 20))
    >>> figure = plot_selection(FeatureSelector().fit(X, X[:, 0].mean(axis=1) > 0), Figure())
    >>> figure.axes[1].get_title()
    'mutual_info: 20 of 54 kept'
    """
    check_is_fitted(selector)
    panels: list[Callable[..., Any]] = [
        functools.partial(plot_scores, selector, stage)
        for stage, outcome in enumerate(selector.stages_)
        if np.isfinite(outcome.scores).any()
    ]
    parts = split_variables(selector.schema_.variables, selector.parts).columns
    others = [key for key in ("window", "feature") if selector.scores_[key].nunique() > 1]
    panels += [functools.partial(plot_groups, selector, by) for by in ("variable", *parts, *others)]
    if selector.validation_ is not None:
        panels.append(functools.partial(plot_validation, selector))
    rows, columns = -(-len(panels) // 2), min(2, len(panels))
    figure = sized(figure, _PANEL_WIDTH * columns, _PANEL_HEIGHT * rows)
    for place, panel in enumerate(panels):
        panel(ax=figure.add_subplot(rows, columns, place + 1))
    return figure


def plot_scores(selector: FeatureSelector, stage: int = -1, ax: Axes | None = None) -> Axes:
    """The sorted scores of one of `selector.stages_`, with the cut marked.

    >>> plot_scores(FeatureSelector().fit(np.eye(4))).get_ylabel()
    'unsupervised score'
    """
    check_is_fitted(selector)
    if not -len(selector.stages_) <= stage < len(selector.stages_):
        raise DataError(f"There is no stage {stage} among the {len(selector.stages_)} that scored columns.")
    outcome, ax = selector.stages_[stage], _axes(ax)
    order = np.lexsort((~outcome.kept, -outcome.scores))
    scores, kept, ranks = outcome.scores[order], outcome.kept[order], np.arange(1, len(order) + 1)
    for label, chosen, colour in (("dropped", ~kept, _DROPPED), ("kept", kept, _KEPT)):
        shown = np.flatnonzero(chosen)[:: 1 + chosen.sum() // _MOST_POINTS]
        ax.plot(ranks[shown], scores[shown], ".", markersize=4, color=colour, label=label)
    # A search may pass over a high score, and then has no cut.
    if kept[: kept.sum()].all() and not kept.all():
        ax.axvline(kept.sum() + 0.5, color=_MARK, linestyle="--", linewidth=1, label="cut")
    ax.set(xlabel="columns, best first", ylabel=f"{outcome.kind} score")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    ax.set_title(f"{plain(outcome.name)}: {kept.sum():,} of {len(kept):,} kept")
    ax.legend(frameon=False, loc="upper right")
    return ax


def plot_groups(
    selector: FeatureSelector, by: str | Sequence[str] = "variable", ax: Axes | None = None
) -> Axes:
    """The count (bars) and mean score (dots) of the selected columns in the leading groups of `aggregate`.

    >>> plot_groups(FeatureSelector().fit(np.eye(4))).get_title()
    'by variable'
    """
    groups, ax = selector.aggregate(by), _axes(ax)
    count = int((groups["count"] > 0).sum())
    groups = groups[: min(count if len(groups) > _MOST_BARS else len(groups), _MOST_BARS)]
    ax.barh(range(len(groups)), groups["count"], color=_KEPT, alpha=0.75)
    label_rows(
        ax, (" | ".join(key) if isinstance(key, tuple) else key for key in groups.index), _LONGEST_LABEL
    )
    ax.set_xlabel("selected columns", color=_KEPT)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    if (finite := groups["mean_score"][np.isfinite(groups["mean_score"])]).any():
        top = ax.twiny()
        top.plot(groups["mean_score"], range(len(groups)), "o", color=_MARK, markeredgecolor="white")
        top.set_xlim(min(0, 1.1 * finite.min()), max(0, 1.1 * finite.max()))
        top.set_xlabel("mean score", color=_MARK)
    name = by if isinstance(by, str) else " and ".join(by)
    ax.set_title(f"by {plain(name)}" + f": {len(groups)} of {count:,}" * (count > len(groups)))
    return ax


def plot_validation(selector: FeatureSelector, ax: Axes | None = None) -> Axes:
    """The p-values of the best tested columns, with a dot for each class, against the level of 0.05.

    >>> plot_validation(FeatureSelector().fit(np.arange(20)[:, None], np.arange(20) > 9)).get_title()
    'validation: 1 of 1 passed'
    """
    check_is_fitted(selector)
    if selector.validation_ is None:
        raise DataError("Nothing was validated. Fit the selector with labels, and with `validation` on.")
    tests, ax = selector.validation_, _axes(ax)
    names = tests.sort_values(["adjusted", "p_value"], kind="stable")["column"].unique()
    places = tests["column"].map({name: place for place, name in enumerate(names[:_MOST_BARS])})
    shown, p_values = places.notna(), tests["adjusted"].clip(lower=1e-300)
    colours = np.where(tests["passed"], _KEPT, _DROPPED)[shown]
    ax.scatter(p_values[shown], places[shown], c=colours, s=22, alpha=0.7)
    ax.axvline(ALPHA, color=_MARK, linestyle="--", linewidth=1)
    kind = "corrected" if selector.validation == "corrected" else "uncorrected"
    ax.set(xscale="log", xlabel=f"{kind} p-value (dashed: {ALPHA})")
    ax.set_xlim(min(1e-3, p_values[shown].min() / 10), 1.3)
    label_rows(ax, names[:_MOST_BARS], _LONGEST_LABEL)
    ax.set_title(f"validation: {tests['column'][tests['passed']].nunique():,} of {len(names):,} passed")
    return ax


def _axes(ax: Axes | None) -> Axes:
    return ax or Figure((_PANEL_WIDTH, _PANEL_HEIGHT), layout="constrained").add_subplot()
