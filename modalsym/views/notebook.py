"""Models and explanations in a notebook."""

from typing import TYPE_CHECKING, Any

from modalsym.trees.forest import ModalForest
from modalsym.trees.rule_list import RuleList
from modalsym.trees.rules import Rule
from modalsym.views.markup import picture, table, tag
from modalsym.views.outline import fitting_depth
from modalsym.views.text import export_text, model_summary
from modalsym.views.words import describe

if TYPE_CHECKING:
    from modalsym.views.explanations import Explanation

_MOST_NODES, _MOST_RULES = 63, 20


def model_html(model: Any) -> str:
    """A tree or a rule list as text, with its rules in words, and a forest by its leading variables."""
    title = tag("p", tag("b", model_summary(model)))
    if isinstance(model, ModalForest):
        return tag("div", title, table(["variable", "importance"], model.importances()[:10].itertuples()))
    depth = None if isinstance(model, RuleList) else fitting_depth(model, _MOST_NODES)
    rules: list[Rule] = model.rules_
    rows = ([index, describe(rule, model), rule.outcome] for index, rule in enumerate(rules[:_MOST_RULES]))
    caption = "The rules in words" + (f" ({_MOST_RULES} of {len(rules):,})" if rules[_MOST_RULES:] else "")
    words = tag("details", tag("summary", caption), table(["rule", "if", "then"], rows))
    return tag("div", title, tag("pre", export_text(model, depth)), words)


def explanation_html(explanation: "Explanation") -> str:
    drawn = picture(lambda figure: explanation.plot(figure=figure), explanation.headline)
    return tag("div", tag("pre", explanation, style="white-space: pre-wrap"), drawn)
