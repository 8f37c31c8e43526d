import pickle

import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.model_selection import cross_val_score

import modalsym as ms
from modalsym.trees import distilling
from modalsym.trees.conditions import Conditions, Cut
from modalsym.trees.covering import _best_test
from tests import twins
from tests.generators import random_instances


@pytest.fixture(autouse=True)
def few_variations(monkeypatch):
    monkeypatch.setattr(distilling, "VARIATIONS", 300)


def forest_of(X, y, **options):
    return ms.ModalForestClassifier(n_estimators=20, random_state=0, **options).fit(X, y)


def noisy_task(shape, seed, count=40, **options):
    rng = np.random.default_rng(seed)
    instances = random_instances(rng, count, shape, **options)
    return ms.Dataset(instances), np.array(list("abc"))[[int(np.nansum(own[0]) % 3) for own in instances]]


TASKS = [
    ((), {}, {}),
    ((6,), {"missing": 0.2}, {}),
    ((7,), {"ragged": True}, {"step": 2}),
    ((5,), {}, {"start": "center"}),
    ((3, 2), {}, {}),
]


@pytest.mark.parametrize(("shape", "data", "options"), TASKS)
def test_the_first_printed_rule_that_is_true_decides(shape, data, options):
    (X, y), (unseen, _) = noisy_task(shape, 0, **data), noisy_task(shape, 1, 10, **data)
    model = ms.summarize(forest_of(X, y, **options), X, y, max_rules=5, held_out=unseen)
    formulas = [ms.parse(str(rule.formula)) for rule in model.rules_]
    assert 1 < len(formulas) <= 5 and str(formulas[-1]) == "true"
    firsts = [[twins.holds_on(formula, own) for formula in formulas].index(True) for own in unseen]
    assert model.apply(unseen).tolist() == firsts
    assert model.predict(unseen).tolist() == [model.rules_[index].prediction for index in firsts]
    shares = model.predict_proba(unseen)
    assert np.allclose(shares.sum(axis=1), 1)
    assert np.array_equal(model.classes_[shares.argmax(axis=1)], model.predict(unseen))
    for index, rule in enumerate(model.rules_):
        own = y[model.apply(X) == index]
        assert rule.support == len(own) > 0
        assert rule.confidence == pytest.approx(np.mean(own == rule.prediction))
        assert rule.lift == pytest.approx(rule.confidence / np.mean(y == rule.prediction))


@pytest.mark.parametrize(("shape", "data", "options"), TASKS)
def test_a_condition_prints_as_what_the_search_tested(shape, data, options):
    (X, y), rng = noisy_task(shape, 2, **data), np.random.default_rng(0)
    forest = forest_of(X, y, **options)
    conditions = Conditions(forest.alphabet_, forest.trees_, X, 1)
    split = [index for index, keys in enumerate(conditions.keys) if keys.min() < keys.max()]
    for index in rng.choice(split, 60):
        keys = conditions.keys[index]
        cut = Cut(index, int(rng.integers(keys.min(), keys.max())), bool(rng.integers(2)))
        formula = forest.alphabet_.framed(conditions.formula(cut, np.ones(len(X), bool)))
        assert np.array_equal(ms.check(formula, X), conditions.holds(cut)), formula


def test_the_best_test_is_that_of_exhaustive_search():
    rng = np.random.default_rng(0)
    for _ in range(20):
        keys, prices = rng.integers(1, 9, (6, 30)).astype(np.uint8), rng.random(6)
        rows, benefits = rng.permutation(30)[:20], rng.normal(size=20)
        merits = {
            (index, level, above): benefits[(own[rows] > level) == above].sum() - prices[index]
            for index, own in enumerate(keys)
            for level in np.unique(own[rows]).tolist()
            for above in (True, False)
        }
        merit, *found = _best_test(keys, rows, benefits, prices)
        assert merit == pytest.approx(max(merits.values())) == merits[tuple(found)]


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_no_rule_or_conjunct_is_idle_on_the_data(load):
    X, y = load(return_X_y=True)
    model = ms.summarize(forest_of(X, y), X, y, held_out=X)
    outcomes = np.array([rule.prediction for rule in model.rules_])
    truth = np.array([ms.check(rule.formula, X) for rule in model.rules_])

    def changes_a_prediction(index, holds):
        changed = np.vstack([truth[:index], holds, truth[index + 1 :]])
        return (outcomes[changed.argmax(axis=0)] != model.predict(X)).any()

    for index, rule in enumerate(model.rules_[:-1]):
        assert changes_a_prediction(index, np.zeros(len(X), bool))
        parts = np.array([ms.check(part, X) for part in getattr(rule.formula, "operands", [rule.formula])])
        for dropped, part in enumerate(parts):
            rest = np.delete(parts, dropped, axis=0).all(axis=0)
            assert (y[rest & ~part] != rule.prediction).any() or changes_a_prediction(index, rest)


def test_blurring_moves_only_the_rows_given_and_leaves_each_key_in_its_range():
    X, y = noisy_task((6,), 0)
    forest, slots = forest_of(X, y), np.unique(y, return_inverse=True)[1]
    conditions = Conditions(forest.alphabet_, forest.trees_, X, 1)
    before, free = conditions.keys.copy(), len(conditions.atoms)
    conditions.blur(slice(10, None), slots, 1.0, np.random.default_rng(0))
    moved = conditions.keys != before
    assert moved[:free, 10:].any() and not moved[:, :10].any() and not moved[free:].any()
    assert np.array_equal(conditions.keys.T.clip(before.min(axis=1), before.max(axis=1)), conditions.keys.T)


def test_a_planted_pair_rule_survives_in_a_short_list():
    X, y = ms.datasets.patches(200, seed=0)
    unseen, truth = ms.datasets.patches(100, seed=1)
    forest = forest_of(X, y)
    model = ms.summarize(forest, X, y, held_out=unseen)
    assert len(model.rules_) <= 3 and model.score(unseen, truth) > 0.95
    assert model.fidelity_ == np.mean(model.predict(unseen) == forest.predict(unseen))


def test_a_very_rare_class_gets_its_rule():
    X = np.random.default_rng(0).normal(size=(20_000, 3))
    y = np.arange(len(X)) < 12
    X[y, 1] += 12
    model = ms.summarize(forest_of(X, y), X, y, held_out=X[:20])
    assert np.array_equal(model.predict(X), y) and len(model.rules_) == 2


def test_fidelity_is_not_flattered_by_a_forest_that_knows_the_labels_by_heart():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 30)), np.arange(40) % 4
    forest = forest_of(X, y)
    model = ms.summarize(forest, X, y)
    assert np.mean(model.predict(X) == forest.predict(X)) > 0.85
    assert model.fidelity_ < 0.65


def test_fidelity_holds_groups_out_whole():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(24), 4)
    X, y = rng.normal(size=(24, 30))[groups], groups % 4
    forest = forest_of(X, y)
    assert ms.summarize(forest, X, y, groups=groups).fidelity_ < 0.7 < ms.summarize(forest, X, y).fidelity_


def test_it_is_a_classifier_like_the_others():
    X, y = load_iris(return_X_y=True, as_frame=True)
    assert cross_val_score(ms.RuleList(max_rules=4), X, y, cv=2).mean() > 0.85
    forest = forest_of(X, y)
    model, again = (ms.summarize(forest, X, y, held_out=X) for _ in range(2))
    assert model.rules_ == again.rules_
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(X[X.columns[::-1]]), model.predict(X))


@pytest.mark.parametrize(("X", "y"), [([[1.0]], ["a"]), ([[1.0]] * 4, list("abab")), ([[1], [2]], [7, 7])])
def test_data_that_nothing_splits_gives_one_rule(X, y):
    (rule,) = ms.summarize(forest_of(X, y), X, y).rules_
    assert (str(rule.formula), rule.support) == ("true", len(y))


def test_mistakes_are_named():
    X, y = load_iris(return_X_y=True)
    forest = forest_of(X, y)
    with pytest.raises(ms.ModalsymError, match="max_rules"):
        ms.summarize(forest, X, y, max_rules=0)
    with pytest.raises(ms.DataError, match="Instance 100 has the label 3"):
        ms.summarize(forest, X, y + 1)
    with pytest.raises(ms.ModalsymError, match="not a ModalForestRegressor"):
        ms.summarize(ms.ModalForestRegressor(), X, y)
