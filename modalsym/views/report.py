"""One self-contained page about a model: its scores, tree, rules and importances, or its selection."""

from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from modalsym.checking.checker import check_many
from modalsym.checking.witnesses import find_evidence
from modalsym.data.dataset import Dataset
from modalsym.data.distributed import map_instances
from modalsym.errors import DataError, ModalsymError
from modalsym.logic import formulas as f
from modalsym.selection.selector import FeatureSelector
from modalsym.trees import scoring
from modalsym.trees.forest import ModalForest
from modalsym.trees.rule_list import RuleList
from modalsym.trees.rules import Rule, prediction_text
from modalsym.views.arguments import model_data, require_count
from modalsym.views.drawing import COLOURS
from modalsym.views.explanations import Explanation, Reason
from modalsym.views.markup import Markup, picture, table, tag
from modalsym.views.model_plots import MOST_NODES, plot_importances, plot_tree
from modalsym.views.phrases import counted
from modalsym.views.selection_plots import plot_selection
from modalsym.views.text import model_summary
from modalsym.views.witness_plots import plot_explanation
from modalsym.views.words import describe

_MOST_CLASSES, _MOST_COLUMNS, _FOREST_RULES, _TREE_RULES = 60, 200, 12, 50
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_HEAD = f"""<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">"""

#: The anchor, the heading and the contents.
Section = tuple[str, str, list[Markup]]


def export_html(
    model: Any, X: Any = None, y: Any = None, *, title: str = "Model report", max_rules: int | None = None
) -> str:
    """A page about a fitted model or selector, which needs no other file and runs no script.

    With `X` each rule is pictured on one of its instances. With `y` too, the scores and the rules' metrics
    are those on this data. Without `max_rules`, the page shows up to 50 rules of a tree and 12 of a forest.

    >>> import modalsym as ms
    >>> X, y = [[1], [2], [8], [9]], list("aabb")
    >>> "x0 is above 5" in export_html(ms.ModalTreeClassifier().fit(X, y), X, y)
    True
    """
    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
    if not hasattr(model, "schema_"):
        raise ModalsymError(f"Expected a model or a selector of modalsym, and got a {type(model).__name__}.")
    if max_rules is not None:
        require_count("max_rules", max_rules)
    data = None if X is None else model_data(model, X)
    if (data is None and y is not None) or (data is not None and not len(data)):
        raise DataError("X has no instances to report on.")
    sections = list(_sections(model, data, y, max_rules))
    about = model_summary(model) + ("." if data is None else f". Data: {repr(data)[len('Dataset(') : -1]}.")
    main = tag(
        "main",
        tag("h1", title),
        tag("p", about, class_="note"),
        tag("nav", *(tag("a", heading, href=f"#{anchor}") for anchor, heading, _ in sections)),
        *(tag("section", tag("h2", heading), *parts, id=anchor) for anchor, heading, parts in sections),
    )
    style = Markup(files("modalsym.views").joinpath("report.css").read_text("utf-8"))
    head = tag("head", Markup(_HEAD), tag("title", title), tag("style", style))
    return "<!DOCTYPE html>\n" + tag("html", head, tag("body", main), lang="en") + "\n"


def _sections(model: Any, data: Dataset | None, y: Any, max_rules: int | None) -> Iterator[Section]:
    predicted = labels = None
    if data is not None and hasattr(model, "predict"):
        predicted = model.predict(data)
        if y is not None:
            labels = scoring.model_labels(model, y, len(data))
            yield from _scores(scoring.score(model, labels, predicted))
    if hasattr(model, "tree_"):
        drawn = picture(lambda figure: plot_tree(model, figure=figure), "The tree")
        remark = "The figures are those of the training data."
        if model.schema_.d:
            remark = f"A question is asked of the worlds that the last yes above it found. {remark}"
        if len(model.tree_.decisions) > MOST_NODES:
            remark += " The deepest levels are left out."
        yield "tree", "Tree", [_note(remark), _wide(drawn)]
    if hasattr(model, "apply"):
        yield "rules", "Rules", list(_rules(model, data, labels, predicted, max_rules))
        drawn = picture(lambda figure: plot_importances(model, data, figure=figure), "The importances")
        yield "importances", "Importances", [drawn]
    selector = getattr(model, "selector_", model)
    if hasattr(selector, "get_feature_names_out"):
        yield "selection", "Selection", list(_selection(selector))


def _note(text: str) -> Markup:
    return tag("p", text, class_="note")


def _wide(content: Markup) -> Markup:
    return tag("div", content, class_="wide")


def _scores(scores: scoring.Scores) -> Iterator[Section]:
    names = [name.replace("_", " ") for name in scores.metrics]
    figures = table(["instances", *names], [[scores.count, *scores.metrics.values()]])
    remark = _note("These are fair only if the model was not fitted on this data.")
    yield "scores", "Scores", [_wide(figures), remark]
    if scores.confusion is not None:
        yield "confusion", "Confusion matrix", _confusion(scores.confusion)


def _confusion(counts: pd.DataFrame) -> list[Markup]:
    if len(counts) > _MOST_CLASSES:
        mistakes = counts.to_numpy() * ~np.eye(len(counts), dtype=bool)
        pairs = sorted(np.argwhere(mistakes).tolist(), key=lambda pair: -mistakes[*pair])[:20]
        rows = ([*counts.index[pair], mistakes[*pair]] for pair in pairs)
        remark = f"Of {len(counts):,} classes, these were mistaken most often."
        return [_note(remark), _wide(table(["true", "predicted", "instances"], rows))]
    lines = []
    for row, (label, own) in enumerate(zip(counts.index, counts.to_numpy().tolist(), strict=True)):
        shades = (
            f"background: {COLOURS[column != row]}{140 * count // (sum(own) or 1):02x}"
            for column, count in enumerate(own)
        )
        cells = (tag("td", count or "", style=shade) for count, shade in zip(own, shades, strict=True))
        lines.append(tag("tr", tag("th", label), *cells))
    head = tag("thead", tag("tr", tag("th"), *(tag("th", label) for label in counts.columns)))
    remark = "A row for each true class, and a column for each predicted one."
    return [_note(remark), _wide(tag("table", head, tag("tbody", *lines)))]


def _rules(
    model: Any, data: Dataset | None, labels: np.ndarray | None, predicted: Any, most: int | None
) -> Iterator[Markup]:
    rules, shown, order = _shown_rules(model, most)
    yield _note(f"{order} The figures are those of {'the training' if labels is None else 'this'} data.")
    if data is None:
        yield from (_rule(model, index, rules[index], model) for index in shown)
        return
    if isinstance(model, ModalForest):
        formulas = [rules[index].formula for index in shown]
        truth = map_instances(lambda part: check_many(formulas, part).T, data).T
    else:
        truth = model.apply(data) == np.array(shown)[:, None]
    for index, holds in zip(shown, truth, strict=True):
        rule = rules[index] if labels is None else scoring.rescored(rules[index], holds, labels)
        yield _rule(model, index, rule, data, _example(rule, data, np.flatnonzero(holds), labels, predicted))


def _shown_rules(model: Any, most: int | None) -> tuple[list[Rule], list[int], str]:
    """The rules, the indices of those to show, and a remark on the choice."""
    if isinstance(model, ModalForest):
        rules = model.best_rules(most or _FOREST_RULES)
        return rules, list(range(len(rules))), f"The forest's best {counted(len(rules), 'rule')}."
    rules = model.rules_
    if isinstance(model, RuleList):
        shown, remark = list(range(len(rules)))[:most], "The first rule that holds decides."
    else:
        largest = np.argsort([-rule.support for rule in rules], kind="stable")[: most or _TREE_RULES]
        shown, remark = sorted(largest.tolist()), "Exactly one rule holds on any instance."
    if len(shown) < len(rules):
        remark += f" {len(shown)} of the {len(rules):,} are shown."
    return rules, shown, remark


def _example(
    rule: Rule, data: Dataset, rows: np.ndarray, labels: np.ndarray | None, predicted: Any
) -> Markup:
    """The rule on one of its instances: one that it gets right, if there is any."""
    if not len(rows):
        return _note("It decides no instance of this data.")
    row = int(rows[0])
    if labels is not None:
        errors = (
            np.abs(labels[rows] - rule.prediction) if rule.lift is None else labels[rows] != rule.prediction
        )
        row = int(rows[errors.argmin()])
    one = data[[row]]
    reason = Reason(find_evidence(rule.formula, one, 0), rule)
    why = Explanation(row, predicted[[row]].tolist()[0], (reason,), one)
    if rule.formula.body == f.TRUE and not data.d:
        return _note(f"{why.headline}.")
    seen = " ".join(f"{own.text}." for own in why.findings())
    return picture(lambda figure: plot_explanation(why, 0, figure, worded=False), f"{why.headline}. {seen}")


def _rule(model: Any, index: int, rule: Rule, source: Any, *example: Markup) -> Markup:
    figures = f"support {rule.support:,}"
    if rule.support:
        lift = "" if rule.lift is None else f", lift {rule.lift:.2f}"
        figures += f", confidence {rule.confidence:.2f}{lift}"
    if rule.formula.body == f.TRUE:
        words = [tag("p", "Otherwise." if isinstance(model, RuleList) and index else "Always.")]
    else:
        parts = [describe(part, source) for part in f.conjuncts(rule.formula.body)]
        words = [tag("p", f"If {parts[0]}.")]
        if parts[1:]:
            words = [tag("p", "If all of these hold:"), tag("ul", *(tag("li", part) for part in parts))]
    heading = tag(
        "h3", f"Rule {index} predicts {prediction_text(rule.prediction, numeric=rule.lift is None)}"
    )
    return tag("article", heading, _note(figures), *words, tag("code", rule.formula), *example)


def _selection(selector: Any) -> Iterator[Markup]:
    if isinstance(selector, FeatureSelector):
        yield picture(lambda figure: plot_selection(selector, figure), "The plots of the selection")
    scores = getattr(selector, "scores_", None)
    if isinstance(scores, pd.DataFrame) and "selected" in scores:
        kept = scores[scores["selected"]].drop(columns="selected")
    else:
        kept = pd.DataFrame({"column": selector.get_feature_names_out()})
    listed = f" The first {_MOST_COLUMNS} are listed." * (len(kept) > _MOST_COLUMNS)
    yield _note(f"Columns kept: {len(kept):,}.{listed}")
    yield _wide(table(kept.columns, kept[:_MOST_COLUMNS].itertuples(index=False)))
