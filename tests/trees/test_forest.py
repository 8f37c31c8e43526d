import _thread
import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest

import modalsym as ms


@pytest.fixture(scope="module")
def series():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(160, 3, 20)), np.arange(160) % 3
    X[np.arange(160), y, 5:12] += 1.5
    return X, y


def fitted(X, y, count=20, **options):
    return ms.ModalForestClassifier(count, random_state=0, **options).fit(X, y)


@pytest.mark.parametrize(
    "options", [{}, {"splitter": "best"}, {"bootstrap": True, "criterion": "gini"}], ids=str
)
def test_threads_do_not_change_the_model(series, options):
    X, y = series
    one, three = (fitted(X[:100], y[:100], n_jobs=n_jobs, **options) for n_jobs in (1, 3))
    np.testing.assert_array_equal(one.predict_proba(X), three.predict_proba(X))
    assert one.score(X[100:], y[100:]) > 0.85


def test_fits_in_threads_and_in_processes_agree(series):
    def probabilities(_):
        return fitted(*series).predict_proba(series[0] + 1)

    expected = probabilities(0)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(probabilities, range(4)))
    results += joblib.Parallel(2)(map(joblib.delayed(probabilities), range(2)))
    assert all(np.array_equal(result, expected) for result in results)


def test_the_vote_is_the_mean_of_the_trees_and_ties_go_to_the_first_class(series):
    X, y = series
    forest = fitted(X[:30], y[:30], count=2)
    shares = forest.predict_proba(X)
    np.testing.assert_allclose(
        shares, np.mean([tree.predict_proba(X) for tree in forest.estimators_], axis=0)
    )
    assert (shares.max(axis=1) == 0.5).any()
    np.testing.assert_array_equal(forest.predict(X), shares.argmax(axis=1))
    np.testing.assert_array_equal(np.vstack([forest.predict_proba(x[None]) for x in X[:9]]), shares[:9])


def test_a_warm_start_gives_the_forest_of_one_fit(series):
    X, y = series
    whole, grown = (fitted(X, y, count, oob_score=True, warm_start=True) for count in (12, 5))
    assert len(grown.estimators_) == 5
    grown.set_params(n_estimators=12).fit(X, y)
    np.testing.assert_array_equal(grown.predict_proba(X + 1), whole.predict_proba(X + 1))
    assert (len(grown.estimators_), grown.oob_score_) == (12, whole.oob_score_)
    with pytest.raises(ms.ModalsymError, match="at least"):
        grown.set_params(n_estimators=3).fit(X, y)


def test_a_warm_start_refuses_an_out_of_bag_score_that_would_be_false(series):
    X, y = series
    with pytest.raises(ms.ModalsymError, match="same instances"):
        fitted(X, y, 4, warm_start=True).set_params(n_estimators=5, oob_score=True).fit(X, y)
    with pytest.raises(ms.ModalsymError, match="same instances"):
        fitted(X, y, 4, warm_start=True, oob_score=True).set_params(n_estimators=5).fit(X[::-1], y[::-1])


def test_a_warm_start_keeps_the_order_of_the_variables(series):
    X, y = series
    forest = fitted(ms.Dataset(X, list("abc")), y, 10, warm_start=True).set_params(n_estimators=20)
    assert forest.fit(ms.Dataset(X[:, ::-1], list("cba")), y).score(X, y) == 1


def test_out_of_bag_leaves_out_those_that_were_always_in_it(series):
    X, y = series
    forest = fitted(X, y, count=1, oob_score=True)
    left_out = ~np.isnan(forest.oob_decision_function_[:, 0])
    assert 0.25 < left_out.mean() < 0.5
    assert forest.oob_score_ == forest.score(X[left_out], y[left_out])


def test_groups_keep_a_subject_out_of_its_own_score():
    rng = np.random.default_rng(0)
    groups = np.arange(200) // 5
    X, y = rng.normal(size=(40, 2, 10))[groups] + rng.normal(0, 0.1, (200, 2, 10)), groups % 2
    forest = ms.ModalForestClassifier(40, oob_score=True, random_state=0)
    assert forest.fit(X, y).oob_score_ > 0.95
    assert forest.fit(X, y, groups=groups).oob_score_ < 0.7


def test_rules_are_distinct_and_scored_on_the_whole_training_set(series):
    X, y = series
    rules = fitted(X, y, count=4, bootstrap=True, max_depth=3).rules_
    assert len({rule.formula for rule in rules}) == len(rules)
    assert rules[0].confidence > rules[-1].confidence
    for rule in rules:
        holds = ms.check(rule.formula, X)
        assert rule.support == holds.sum()
        assert rule.confidence == pytest.approx((y[holds] == rule.prediction).mean())
        assert rule.lift == pytest.approx(rule.confidence / (y == rule.prediction).mean())


@pytest.mark.parametrize("count", [1, 7, 60, 10_000])
def test_the_best_rules_are_the_first_of_all(series, count):
    forest = fitted(*series, bootstrap=True)
    assert forest.best_rules(count) == forest.rules_[:count]


def test_importances(series):
    X, y = series
    forest = fitted(np.concatenate([X, X[::-1, :1] * 0], axis=1), y)
    assert forest.feature_importances_[3] == 0
    for by, expected in (("variable", "x0"), ("function", "mean"), ("relation", "U")):
        shares = forest.importances(by)["importance"]
        assert shares.sum() == pytest.approx(1)
        assert shares[expected] > 0.1


def test_relations_are_used_where_no_single_decision_does_well(series):
    forests = (fitted(*data, 100, lookahead=False) for data in (ms.datasets.episodes(400, seed=0), series))
    hard, easy = (1 - forest.importances("relation")["importance"]["U"] for forest in forests)
    assert hard > 0.15 > easy


def test_max_features_is_what_a_node_sees():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 10, 6)), np.arange(100) % 2
    X[:, 0] += 9 * y[:, None]
    forests = (fitted(X, y, 100, features="mean", max_depth=1, max_features=count) for count in (1, 10))
    few, every = (np.mean([tree.decisions[0, 4] == 0 for tree in own.trees_]) for own in forests)
    assert few < 0.25 < 0.9 < every


@pytest.mark.parametrize(("length", "lags"), [(127, set()), (128, {2, 4}), (600, {2, 4, 8, 16})])
def test_long_series_get_lags(length, lags):
    forest = fitted(np.random.default_rng(0).normal(size=(20, 1, length)), np.arange(20) % 2, 5)
    assert {feature.parameter for feature in forest.alphabet_.columns} == {None, *lags}


def test_the_unit_of_a_target_does_not_change_the_trees(series):
    X, y = series[0], series[0][:, 0].mean(axis=1)
    small, large = (ms.ModalForestRegressor(4, random_state=0).fit(X, y * 2.0**power) for power in (-40, 40))
    np.testing.assert_array_equal(small.apply(X + 1), large.apply(X + 1))


def test_regression(series):
    X = series[0]
    y = X[:, 0].mean(axis=1)
    forest = ms.ModalForestRegressor(30, oob_score=True, random_state=0).fit(X[:120], y[:120])
    assert min(forest.oob_score_, forest.score(X[120:], y[120:])) > 0.8


def test_a_progress_bar_on_request(series, capsys):
    fitted(*series, verbose=True)
    assert "tree" in capsys.readouterr().err


def test_an_interrupt_stops_the_fit_and_its_threads(series):
    fitted(*series)
    gc.collect()  # Python ignores an interrupt that lands in the finalizer of some earlier test's garbage
    before = threading.active_count()
    timer = threading.Timer(0.5, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        fitted(*series, count=200_000)
    timer.join()
    assert threading.active_count() <= before
