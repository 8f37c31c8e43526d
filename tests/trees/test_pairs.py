import re

import numpy as np
import pytest

import modalsym as ms
from modalsym.logic import formulas as f
from modalsym.logic.relations import Relation
from modalsym.trees import learner, pair_search
from modalsym.trees.targets import make_targets


@pytest.mark.parametrize("name", ms.datasets.RULES)
def test_a_planted_rule_is_recovered(name):
    generate = getattr(ms.datasets, name)
    (X, y), fresh = generate(400, seed=0), generate(200, seed=1)
    np.testing.assert_array_equal(ms.check(ms.datasets.RULES[name], X), y)
    tree = ms.ModalTreeClassifier().fit(X, y)
    assert tree.score(*fresh) >= 0.98
    assert tree.get_n_leaves() <= 4
    assert ms.ModalForestClassifier(30, random_state=0).fit(X, y).score(*fresh) >= 0.95


def test_the_showcase_prints_as_a_universal_and_needs_pairs():
    (X, y), fresh = ms.datasets.patches(400, seed=0), ms.datasets.patches(200, seed=1)
    rule = ms.ModalTreeClassifier().fit(X, y).rules_[1]
    assert re.fullmatch(r"\[U\]\(min\(red\) > 1\d\d -> <EC>max\(green\) < \d\d\)", str(rule.formula))
    assert ms.ModalTreeClassifier(lookahead=False).fit(X, y).score(*fresh) < 0.8


def test_flipped_labels_and_noise_variables():
    rng = np.random.default_rng(0)

    def widened(X):
        return np.concatenate([rng.normal(size=(len(X), 40, X.shape[2])), X], axis=1)

    (X, y), (fresh, truth) = ms.datasets.response(400, seed=0), ms.datasets.response(200, seed=1)
    tree = ms.ModalTreeClassifier().fit(widened(X), y ^ (np.arange(400) < 20))
    assert tree.score(widened(fresh), truth) >= 0.95
    assert tree.get_n_leaves() <= 6


def test_a_pair_below_the_root_and_for_a_number():
    def mixed(seed):
        X, y = ms.datasets.response(600, seed=seed)
        values, raised = np.array(X), np.arange(600) % 2
        values[:, 2] += 5 * raised[:, None]
        return values, np.where(raised, 30.0, 10.0 * y)

    assert ms.ModalTreeRegressor().fit(*mixed(0)).score(*mixed(1)) > 0.99


@pytest.mark.parametrize("kind", [ms.ModalForestClassifier, ms.ModalForestRegressor])
def test_a_forest_keeps_a_pair_that_it_needs_even_when_labels_are_noisy(kind):
    (X, y), (fresh, truth) = ms.datasets.patches(400, seed=0), ms.datasets.patches(200, seed=1)
    forest = kind(50, random_state=0).fit(X, y ^ (np.arange(400) < 80), groups=np.arange(400) // 2)
    assert ((forest.predict(fresh) > 0.5) == truth).mean() >= 0.9


def test_a_forest_drops_a_pair_that_it_can_do_without(monkeypatch):
    rng = np.random.default_rng(0)
    y = np.arange(300) % 2
    X = rng.normal(size=(300, 8, 12)) + 0.2 * y[:, None, None]
    middling = ms.parse("max(x0) > 1 & <A>min(x1) > 0")
    monkeypatch.setattr(learner, "discover_pairs", lambda training, *_, **__: training.add_pair(middling))
    assert middling in ms.ModalTreeClassifier().fit(X, y).alphabet_.columns
    forest = ms.ModalForestClassifier(30, random_state=0).fit(X, y)
    assert middling not in forest.alphabet_.columns
    np.testing.assert_array_equal(
        forest.predict_proba(X + 0.1), forest.set_params(lookahead=False).fit(X, y).predict_proba(X + 0.1)
    )


def test_noise_yields_no_pair():
    rng = np.random.default_rng(0)
    for _ in range(5):
        tree = ms.ModalTreeClassifier().fit(rng.normal(size=(150, 2, 12)), rng.integers(2, size=150))
        assert all(isinstance(column, f.Feature) for column in tree.alphabet_.columns)


@pytest.mark.parametrize("maximal", [0, 1])
@pytest.mark.parametrize("negated", [0, 1])
def test_the_gain_of_a_refined_pair_is_the_best_that_the_checker_finds(maximal, negated):
    rng = np.random.default_rng(0)
    data, y = ms.Dataset(rng.integers(0, 7, (60, 2, 6))), rng.integers(2, size=60)
    atoms = [(f.Feature("min", "x0"), True), (f.Feature("max", "x1"), False)]
    search = pair_search.PairSearch(data, make_targets(y, 2, np.ones(60), True), (1,), atoms, 1)

    def gain(holds):
        def mass(labels):
            counts = np.bincount(labels)
            return -sum(count * np.log(count / len(labels)) for count in counts if count)

        return mass(y) - mass(y[holds]) - mass(y[~holds])

    def pair(a, b):
        return f"<U>(min(x0) > {a} & {f'!<PPi>min(x0) > {a} & ' * maximal}{'!' * negated}<A>max(x1) < {b})"

    cuts = np.arange(-0.5, 7)
    best = max(gain(ms.check(pair(a, b), data)) for a in cuts for b in cuts)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pair_search, "_MARGIN_WORTH", 0)
        found = search._refine(Relation.from_text("A"), 0, maximal, negated, 1)
    assert found.gain == pytest.approx(best, abs=1e-5)
    assert gain(ms.check(f"<U>({found.formula})", data)) == pytest.approx(best)
    screened = search._screen([Relation.from_text("A")])[0, 0, maximal, negated, 1] + gain(y == 1)
    assert 0 < screened <= best + 1e-9
