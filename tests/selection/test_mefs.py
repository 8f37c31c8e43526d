import numpy as np
import pytest

import modalsym as ms
from examples.mefs import touching_specks
from modalsym.logic.formulas import Comparison, Diamond, Feature
from modalsym.logic.frames import Frame
from modalsym.logic.relations import UNIVERSAL, identity, relation_set
from modalsym.selection.admission import Admission, Indicator
from modalsym.selection.viewpoint import Viewpoint


def iterative_scaling(indicators, labels, variance):
    """Generalised iterative scaling of `(instances, classes, indicators)`, with a Gaussian prior."""
    weights, most = np.zeros(indicators.shape[2]), indicators.sum(axis=2).max()
    observed = indicators[np.arange(len(labels)), labels].sum(axis=0)
    for _ in range(50_000):
        odds = np.exp(indicators @ weights)
        expected = np.einsum("ic,ick->k", odds / odds.sum(axis=1, keepdims=True), indicators)
        step = np.log((observed - weights / variance) / expected) / most
        weights += step
        if np.abs(step).max() < 1e-9:
            return weights
    raise AssertionError("Iterative scaling did not converge.")


def test_weights_match_iterative_scaling():
    X, touching = touching_specks(300, flipped=0.1)
    y = np.where(np.asarray(X)[:, 1, 2, 2] > 70, 2, touching)
    model = ms.MEFS(prior_variance=2.0).fit(X, y)
    assert len(model.scores_) > 1
    truth = [np.ones(300)] * 3 + [ms.check(test, X, np.s_[2:3, 2:3]) for test in model.scores_.test]
    owners = np.r_[0, 1, 2, model.scores_["class"]]
    indicators = np.array(truth).T[:, None] * (np.arange(3)[:, None] == owners)
    expected = iterative_scaling(indicators, y, 2.0)
    np.testing.assert_allclose(np.r_[model.intercept_, model.scores_.weight], expected, atol=1e-3)
    assert (model.predict(X) == (indicators @ expected).argmax(axis=1)).all()


@pytest.mark.parametrize("flipped", [0, 0.1])
@pytest.mark.parametrize("seed", range(4))
def test_keeps_what_touches_the_centre_and_drops_the_rest(seed, flipped):
    model = ms.MEFS().fit(*touching_specks(400, seed, flipped))
    assert model.selection_.relations == ("EC",)
    assert model.get_support().tolist() == [True, False, False]
    assert model.score(*touching_specks(300, seed + 100)) > 0.97


def test_a_learner_takes_its_features_and_relations():
    tree = ms.ModalTreeClassifier(features=ms.MEFS(), start="center", scopes=False)
    tree.fit(*touching_specks(300))
    assert all("<EC>min(red)" in str(rule.formula) for rule in tree.rules_)
    assert tree.score(*touching_specks(300, seed=1)) == 1


def test_two_atoms_find_what_must_hold_at_one_successor():
    random = np.random.default_rng(0)
    X, y = random.uniform(0, 1, (400, 2, 9)), random.integers(2, size=400)
    places, kinds = random.integers(4, size=400), random.integers(4, size=400)
    rows = np.arange(400)
    X[rows, 0, places] += 5 * ((y == 1) | (kinds % 2 == 0))
    X[rows, 1, np.where(y, places, places + 1) % 4] += 5 * ((y == 1) | (kinds < 2))
    options = {"features": "min", "relations": ["Ai|Li"]}
    assert (
        ms.MEFS(**options).fit(X, y).score(X, y)
        > 0.98
        > ms.MEFS(max_atoms=1, **options).fit(X, y).score(X, y)
    )


@pytest.mark.parametrize(("shapes", "step"), [([(9,), (6,), (1,)], (2,)), ([(4, 5)], (1, 1))])
def test_extremes_decide_just_what_the_checker_does(shapes, step):
    random, d = np.random.default_rng(1), len(step)
    instances = [random.choice([np.nan, 1, 2, 3, 4], (2, *shape)) for shape in shapes * 4]
    data, features = (
        ms.Dataset(instances),
        [Feature("mean", "x1"), Feature("min", "x0"), Feature("mean", "x0")],
    )
    relations = [identity(d), UNIVERSAL, *relation_set(None, d)]
    extremes = Viewpoint("center", step).extremes(features, relations, data)
    for (r, k, side, row), extreme in np.ndenumerate(extremes):
        test = Diamond(relations[r], Comparison(features[k], "><"[side], 2.4)).with_step(step)
        centre = Frame.of(data.shapes[row], step).center
        assert ms.check(test, data[[row]], centre)[0] == (extreme > (2.4, -2.4)[side])


def test_z_scores_are_standardised_pointwise_mutual_information():
    random = np.random.default_rng(2)
    truth, y = random.integers(2, size=(7, 50)), random.integers(3, size=50)
    priors = np.bincount(y) / 50
    scores = np.log([(np.bincount(y[own > 0]) + 5 * priors) / (own.sum() + 5) / priors for own in truth])
    found = Admission(truth.astype(float), y, 1.0, 1.0).z_scores()
    np.testing.assert_allclose(found[:, 0], (scores - scores.mean(axis=0)) / scores.std(axis=0))
    assert np.isneginf(found[:, 1:]).all()


def test_a_test_is_dropped_for_a_class_in_which_it_has_little_share():
    y = np.arange(90) % 3
    search = Admission(np.array([y == 0, y == 1], float), y, 10.0, 1.0)
    own, stray = [Indicator(0, 0, 1, 0), Indicator(1, 0, 1, 1)], Indicator(0, 0, 1, 1)
    search.indicators = [*own, stray]
    search.model = search._fit(search.indicators, np.zeros(6))
    search.drop_shared(0.8)
    assert search.indicators == own


def test_output_is_the_truth_of_its_names():
    X, y = touching_specks(200, flipped=0.1)
    model = ms.MEFS(start=np.s_[0:2, 0:2], penalty=0.2).set_output(transform="pandas").fit(X, y)
    table = model.transform(X)
    assert table.shape[1] > 1
    assert all((ms.check(name, X, np.s_[0:2, 0:2]) == table[name]).all() for name in table)


def test_long_series_get_a_step_on_which_the_start_lies():
    X, y = np.random.default_rng(3).normal(size=(60, 1, 400)), np.arange(60) % 2
    X[y == 1, 0, 350] = 20
    model = ms.MEFS(start=np.s_[100:120]).fit(X, y)
    assert model.step_[0] > 1 and model.score(X, y) == 1


@pytest.mark.parametrize("shape", [(40,), (101,), (12, 12), (9, 40)])
def test_a_tree_starts_from_the_centre_that_mefs_selected_at(shape):
    X, y = np.random.default_rng(0).normal(size=(12, 1, *shape)), np.arange(12) % 2
    mefs = ms.MEFS("max", max_atoms=1)
    tree = ms.ModalTreeClassifier(features=mefs, start="center", lookahead=False).fit(X, y)
    assert tree.selector_.step_ == tree.alphabet_.step


def test_constant_data_gives_the_class_shares():
    model = ms.MEFS(prior_variance=1e4).fit(np.ones((8, 1, 3)), list("aaaaaabb"))
    assert model.tests_ == ()
    np.testing.assert_allclose(model.predict_proba(np.zeros((1, 1, 3))), [[0.75, 0.25]], atol=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "centre"}, "Did you mean 'center'"),
        ({"step": 0}, "whole number from 1 up"),
        ({"relations": ["EQ"]}, "Unknown relation"),
        ({"features": "max(pink)"}, "Unknown variable 'pink'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ms.ModalsymError, match=message):
        ms.MEFS(**options).fit(*touching_specks(20))
