import functools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.ensemble import AdaBoostClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

import modalsym as ms
from modalsym.logic import formulas as f
from modalsym.logic.relations import relation_set
from tests import twins

CLASSIC = {"features": ("min", "max"), "relations": "IA7", "step": 1, "scopes": False, "lookahead": False}
IMPURITIES = {
    "entropy": lambda shares: entropy(shares, base=2),
    "gini": lambda shares: 1 - (shares**2).sum(),
}


def noise(count, *shape, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(count, *shape)), rng.integers(classes, size=count)


def exhaustive_gain(X, y, weights, reachable, criterion):
    """The best gain of `<R>f(V) > t` or `<= t`, given the worlds that each relation reaches."""

    def mass(rows):
        amounts = np.bincount(y[rows], weights[rows])
        return amounts.sum() * IMPURITIES[criterion](amounts / amounts.sum()) if rows.any() else 0

    gains = []
    for worlds in filter(None, reachable):
        for variable in range(X.shape[1]):
            for function in (np.min, np.max):
                values = np.stack([function(X[:, variable, x:y], axis=1) for ((x, y),) in worlds], axis=1)
                splits = {
                    test.any(axis=1).tobytes()
                    for t in np.unique(values)
                    for test in (values > t, values <= t)
                }
                gains += [-mass(yes) - mass(~yes) for yes in (np.frombuffer(split, bool) for split in splits)]
    return mass(np.ones(len(y), bool)) + max(gains)


@pytest.mark.parametrize("criterion", IMPURITIES)
@pytest.mark.parametrize(("count", "start"), [(12, "global"), (90, "global"), (25, "center"), (70, "center")])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_root_has_the_gain_of_exhaustive_search(count, start, criterion, weighted):
    X, y = noise(count, 2, 5, classes=3, seed=count)
    weights = np.random.default_rng(0).uniform(0.2, 2, count) if weighted else np.ones(count)
    weights /= weights.mean()
    worlds = twins.all_worlds((5,))
    reachable = [worlds, [((0, 5),)]]
    if start == "center":
        moves = [[w for w in worlds if twins.related(r, ((2, 3),), w)] for r in relation_set("IA7", 1)]
        reachable = [worlds, [((2, 3),)], *moves]
    tree = ms.ModalTreeClassifier(**CLASSIC, criterion=criterion, start=start, max_depth=1).fit(X, y, weights)
    assert tree.tree_.gain[0] == pytest.approx(exhaustive_gain(X, y, weights, reachable, criterion))


@pytest.mark.parametrize(
    "estimator",
    [
        ms.ModalTreeClassifier(),
        ms.ModalTreeRegressor(),
        ms.ModalForestClassifier(5),
        ms.ModalForestRegressor(5),
    ],
    ids=repr,
)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize(
    "options",
    [
        {"max_depth": 3},
        {"max_leaf_nodes": 7},
        {"min_samples_leaf": 30, "max_depth": 9},
        {"min_samples_split": 0.3, "max_depth": 9},
        {"min_weight_fraction_leaf": 0.1, "max_depth": 9},
        {"min_impurity_decrease": 60},
        {"ccp_alpha": 80},
    ],
    ids=str,
)
def test_on_a_table_it_is_cart(options):
    X, y = load_diabetes(return_X_y=True)
    weights = np.random.default_rng(0).integers(1, 4, len(y))
    ours, cart = (
        kind(**options).fit(X, y, weights) for kind in (ms.ModalTreeRegressor, DecisionTreeRegressor)
    )
    np.testing.assert_allclose(ours.predict(X), cart.predict(X))
    np.testing.assert_allclose(ours.feature_importances_, cart.feature_importances_, atol=1e-9)


@pytest.mark.parametrize("criterion", IMPURITIES)
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 5, 1: 1}])
def test_on_a_table_its_probabilities_are_carts(criterion, class_weight):
    X, y = load_breast_cancer(return_X_y=True)
    options = {"criterion": criterion, "class_weight": class_weight, "min_impurity_decrease": 0.03}
    ours, cart = (kind(**options).fit(X, y) for kind in (ms.ModalTreeClassifier, DecisionTreeClassifier))
    np.testing.assert_allclose(ours.predict_proba(X), cart.predict_proba(X))


def test_values_that_nearly_touch_are_told_apart():
    X = np.append(np.linspace(0, 1e3, 5000), [2e3, 2e3 + 1e-12]).reshape(-1, 1, 1)
    y = np.arange(len(X)) == len(X) - 1
    assert ms.ModalTreeClassifier().fit(X, y).score(X, y) == 1


def test_a_node_that_searches_a_sample_sets_its_threshold_on_all():
    X = noise(6000, 1, 4)[0]
    y = X.max(axis=(1, 2)) > 1
    tree = ms.ModalTreeClassifier().fit(X, y)
    assert (tree.get_n_leaves(), tree.score(X, y)) == (2, 1)


def test_two_splits_with_no_gain_alone_are_kept_together():
    X = np.random.default_rng(0).integers(2, size=(400, 2))
    assert ms.ModalTreeClassifier().fit(X, X[:, 0] ^ X[:, 1]).get_n_leaves() == 4


def test_a_threshold_is_short_and_near_the_middle():
    tree = ms.ModalTreeClassifier().fit([[0.1234], [0.3141], [0.7182], [0.9]], [0, 0, 1, 1])
    assert str(tree.rules_[0].formula) == "x0 > 0.5"


def test_noise_is_pruned_and_small_classes_are_not():
    assert ms.ModalTreeClassifier().fit(*noise(300, 3, 16)).get_n_leaves() == 1
    X, y = noise(20, 1, 8)[0], np.arange(20) // 2
    X += 10 * y[:, None, None]
    assert ms.ModalTreeClassifier().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 10}, {0: 10, 1: 10}])
def test_class_weights_are_no_evidence(class_weight):
    X, y = noise(400, 2, 8, classes=10)
    tree = ms.ModalTreeClassifier(class_weight=class_weight)
    assert tree.fit(X, y == 0).get_n_leaves() <= 2
    rare = X[:, 0].max(axis=1) > 2.7
    assert tree.fit(X, rare).score(X, rare) == 1


def test_labels_in_an_object_array():
    y = pd.Series([0, 1], dtype=object)
    assert ms.ModalTreeClassifier().fit(np.eye(2), y).predict(np.eye(2)).tolist() == [0, 1]


def test_a_constant_target_gives_one_leaf():
    tree = ms.ModalTreeRegressor(prune=False).fit(noise(30, 2, 6)[0], np.full(30, 0.1))
    assert [(str(rule.formula), rule.prediction) for rule in tree.rules_] == [("true", 0.1)]


def test_constant_data_gives_one_leaf():
    assert ms.ModalTreeClassifier().fit(np.ones((10, 2, 6)), np.arange(10) % 2).get_n_leaves() == 1


def test_a_large_offset_of_the_target_changes_nothing():
    X, _ = noise(200, 1, 8)
    y = (X.max(axis=(1, 2)) > 1.4).astype(float)
    plain, shifted = (ms.ModalTreeRegressor().fit(X, y + offset) for offset in (0, 1e9))
    assert [rule.formula for rule in plain.rules_] == [rule.formula for rule in shifted.rules_]


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_max_modal_depth(depth):
    X, y = noise(150, 2, 8)
    tree = ms.ModalTreeClassifier(max_modal_depth=depth, prune=False, scopes=False).fit(X, y)
    assert max(rule.formula.modal_depth for rule in tree.rules_) == depth


def test_start_offers_relations_at_the_root():
    X, _ = noise(200, 1, 5, 5)
    y = ms.check("<U>(at(2:3, 2:3) & <DC>min(x0) > 1.7)", X)
    tree = ms.ModalTreeClassifier(start="center", features="min", scopes=False).fit(X, y)
    assert str(tree.rules_[0].formula).startswith("<U>(at(2:3, 2:3) & <DC>min(x0) > 1.")


def spike(points):
    return points.max() - np.median(points)


def test_a_named_callable_names_the_rules_and_travels_with_the_model():
    X, _ = noise(40, 1, 5)
    y = [spike(x) > 1 for x in X]
    tree = ms.ModalTreeClassifier(features=[spike, np.mean]).fit(X, y)
    assert str(tree.rules_[0].formula).startswith("spike(x0) > ")
    ms.register_feature(lambda points: 0, name="spike")
    assert pickle.loads(pickle.dumps(tree)).score(X, y) == 1


def test_variables_are_matched_by_name():
    X, y = ms.datasets.order(100)
    tree = ms.ModalTreeClassifier().fit(X, y)
    values = np.asarray(X)
    np.testing.assert_array_equal(
        tree.predict(ms.Dataset(values[:, ::-1], X.variables[::-1])), tree.predict(X)
    )
    with pytest.raises(ms.DataError, match="'a'"):
        tree.predict(ms.Dataset(values, ["e", "b", "c", "d"]))


def test_in_scikit_learns_tools():
    X, y = ms.datasets.order(200)
    ragged = ms.Dataset([x[:, : 96 - i % 2] for i, x in enumerate(X)], X.variables)
    assert cross_val_score(ms.ModalTreeClassifier(), ragged, y, cv=2).min() > 0.9
    search = GridSearchCV(ms.ModalTreeClassifier(), {"max_modal_depth": [0, 2]}, cv=2).fit(X, y)
    assert search.best_params_ == {"max_modal_depth": 2}
    assert (
        make_pipeline(FunctionTransformer(np.negative), ms.ModalTreeClassifier()).fit(X, y).score(X, y) > 0.9
    )


def test_in_adaboost():
    X, _ = noise(300, 2, 6)
    y = X.max(axis=2).sum(axis=1) > 2.5
    stump = ms.ModalTreeClassifier(max_depth=1, lookahead=False)
    boosted = AdaBoostClassifier(stump, n_estimators=15, random_state=0).fit(X, y)
    assert boosted.score(X, y) > clone(stump).fit(X, y).score(X, y) + 0.1


def test_importances_of_a_pair():
    tree = ms.ModalTreeClassifier().fit(*ms.datasets.patches(200))
    assert tree.feature_importances_.tolist() == [0.5, 0.5, 0]
    assert tree.importances("relation")["importance"].to_dict() == {"U": 0.5, "EC": 0.5}
    assert isinstance(tree.alphabet_.columns[-1], f.Formula)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ["maen"]}, "Did you mean 'mean'"),
        ({"features": ["max(nope)"]}, "Unknown variable"),
        ({"features": [lambda points: 0]}, "lambda"),
        ({"features": []}, "empty"),
        ({"relations": "RCC7"}, "RCC8"),
        ({"relations": ["A,B"]}, "names 2 axes"),
        ({"relations": 3}, "Unknown relation"),
        ({"features": [spike, functools.wraps(spike)(lambda points: 0)]}, "Two features"),
        ({"features": 3}, "A feature is"),
        ({"step": 0}, "step"),
        ({"step": 2, "start": np.s_[1:2]}, "multiple of the step"),
        ({"start": "middle"}, "center"),
        ({"criterion": "squared_error"}, "criterion"),
        ({"max_depth": 0}, "max_depth"),
        ({"max_features": "half"}, "max_features"),
        ({"min_samples_leaf": 1.5}, "min_samples_leaf"),
        ({"class_weight": "even"}, "class_weight"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(ms.ModalsymError, match=message):
        ms.ModalTreeClassifier(**options).fit(*noise(10, 1, 6), sample_weight=None)


@pytest.mark.parametrize("y", [["a", np.nan, "b"], ["a", None, "b"], pd.array([1, pd.NA, 2])])
def test_a_missing_label_is_named(y):
    with pytest.raises(ms.DataError, match="instance 1"):
        ms.ModalTreeClassifier().fit(np.eye(3), y)


def test_a_failed_fit_leaves_no_mix_of_old_and_new():
    tree = ms.ModalTreeClassifier().fit(np.eye(2), ["a", "b"])
    with pytest.raises(ms.ModalsymError):
        tree.set_params(features="nope").fit(np.eye(2), ["c", "d"])
    with pytest.raises(NotFittedError):
        tree.predict(np.eye(2))


def test_a_table_that_is_too_large_is_refused():
    X = np.broadcast_to(np.zeros(1, np.uint8), (50, 1, 300, 300))
    with pytest.raises(ms.LimitError, match="would fit"):
        ms.ModalTreeClassifier(step=1).fit(X, np.arange(50) % 2)


def test_vast_weights_are_relative_and_a_vanishing_target_is_refused():
    X, y = np.arange(40.0)[:, None], np.arange(40) // 20
    assert ms.ModalTreeClassifier().fit(X, y, np.full(40, 1e308)).score(X, y) == 1
    with pytest.raises(ms.DataError, match="too little to be squared"):
        ms.ModalTreeRegressor().fit(X, y * 1e-200)
