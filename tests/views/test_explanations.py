import numpy as np
import pytest

import modalsym as ms
from tests.views.models import awkward, fitted


@pytest.mark.parametrize("shape", [(), (8,), (3, 3)])
@pytest.mark.parametrize("kind", ["tree", "list"])
def test_the_rule_that_fired_is_explained(kind, shape):
    (X, _), model = awkward(shape), fitted(kind, shape)
    for instance in (0, 1, -1):
        why, fired = ms.explain(model, X, instance), model.apply(X)[instance]
        assert why.rule is model.rules_[fired] and why.evidence.holds
        assert why.prediction == model.predict(X)[instance]
        assert str(why.rule.formula) in str(why)
        earlier = model.rules_[:fired] if kind == "list" else []
        assert [(own.rule, own.evidence.holds) for own in why.reasons[1:]] == [
            (own, False) for own in earlier
        ]


def test_a_forest_gives_distinct_true_rules_that_vote_for_its_prediction():
    (X, _), forest = awkward(), fitted("forest")
    why = ms.explain(forest, X, 4, max_rules=2)
    rules = [reason.rule for reason in why.reasons]
    assert len({rule.formula for rule in rules}) == 2
    assert all(ms.check(rule.formula, X)[4] and rule.prediction == why.prediction for rule in rules)
    fired = [tree.rules_[index] for tree, index in zip(forest.estimators_, forest.apply(X)[4], strict=True)]
    assert all(rule in fired for rule in rules)
    assert rules[0].support == max(rule.support for rule in fired if rule.prediction == why.prediction)


def test_a_forest_of_regressors():
    X, _ = awkward()
    forest = ms.ModalForestRegressor(n_estimators=10, random_state=0).fit(X, np.arange(45) % 3)
    why = ms.explain(forest, X, 2)
    assert why.prediction == forest.predict(X)[2] and why.rule.prediction == pytest.approx(2)


def test_a_counterexample_is_placed_in_the_axis_units():
    X = ms.Dataset([[[0, 5, 5, 0, 6, 6, 3]]], ["t"], axes=[ms.Axis(spacing=0.5, unit="s")])
    why = ms.explain("[U](min(t) > 4 & !<PPi>min(t) > 4 -> <A>max(t) < 1)", X)
    assert [own.text for own in why.findings()] == [
        "counterexample of [U] at 4:6 (2 to 2.5 s): min(t) = 6 > 4",
        "nearest miss of <A> at 6:7 (3 s): max(t) = 3, not < 1",
    ]


def test_a_formula_of_letters_at_a_world():
    model = ms.IntervalModel((6,), {"q": [np.s_[2:5]]})
    assert ms.explain("<A>q", model, world=np.s_[0:2]).witnesses[0].world == ((2, 5),)
    assert "A reaches no interval" in str(ms.explain("<A>q", model))


def test_mistakes_are_named():
    X, _ = awkward()
    with pytest.raises(ms.DataError, match="no instance 45 among the 45"):
        ms.explain(fitted("tree"), X, 45)
    with pytest.raises(ms.ModalsymError, match="got a FeatureSelector"):
        ms.explain(ms.FeatureSelector(), X)
    with pytest.raises(ms.ModalsymError, match="no reason 1 among the 1"):
        ms.explain(fitted("tree"), X).plot(reason=1)
    with pytest.raises(ms.FormulaError, match="Unknown variable"):
        ms.explain("max(nothing) > 1", X)


@pytest.mark.parametrize("kind", ["tree", "forest", "list", "regressor"])
def test_a_notebook_shows_names_as_text(kind):
    pages = [
        fitted(kind)._repr_mimebundle_()["text/html"],
        ms.explain(fitted(kind), awkward()[0])._repr_html_(),
    ]
    for page in pages:
        assert "<b>x" not in page and "<script" not in page
    assert "&lt;b&gt;x" in pages[0] or "a&quot;b" in pages[0]
    assert "<img" in pages[1]
