import numpy as np
import pytest

import modalsym as ms

pycatch22 = pytest.importorskip("pycatch22")
SERIES = 1000 * np.random.default_rng(0).normal(size=(4, 1, 60)).cumsum(axis=2)


def table_of(X, windows=None, features="catch22"):
    return (
        ms.FeatureSelector(windows, features, unsupervised=None)
        .set_output(transform="pandas")
        .fit_transform(X)
    )


def test_values_are_the_librarys_on_the_present_points_of_each_window():
    series = SERIES.copy()
    series[1, 0, 7] = np.nan
    expected = [
        [
            value
            for half in np.split(own, 2)
            for value in pycatch22.catch22_all(half[~np.isnan(half)])["values"]
        ]
        for own in series[:, 0]
    ]
    np.testing.assert_array_equal(table_of(series, 2), expected)


def test_a_formula_gets_the_columns_value():
    for name, column in table_of(SERIES, 2).iloc[:, 22:].items():
        assert ms.check(f"step 30: <U>({name} = {float(column[0])!r})", SERIES)[0]


def test_short_and_constant_worlds_have_no_value_and_never_reach_the_library(monkeypatch):
    from modalsym.features import catch22

    def refuse(*_):
        raise AssertionError("reached the library")

    monkeypatch.setattr(catch22, "compute_feature", refuse)
    monkeypatch.setattr(catch22, "catch22_all", refuse)
    X = [np.array([own], float) for own in ([1], [1, 2], [5] * 9, [1, np.nan, 2, np.nan], [np.nan] * 3)]
    assert not ms.check("<U>(catch22_trev(x0) < 0 | catch22_trev(x0) >= 0)", X).any()
    with pytest.raises(ms.DataError, match="No column has a value"):
        table_of(X)


@pytest.mark.parametrize("power", [-1000, 900])
def test_extreme_magnitudes_change_nothing(power):
    np.testing.assert_array_equal(table_of(np.ldexp(SERIES, power)), table_of(SERIES))


def test_a_tree_learns_on_catch22():
    rng, y = np.random.default_rng(0), np.arange(30) % 2
    X = np.where(y[:, None, None], rng.normal(size=(30, 1, 40)).cumsum(axis=2), rng.normal(size=(30, 1, 40)))
    tree = ms.ModalTreeClassifier(features="catch22", step=20, lookahead=False).fit(X, y)
    assert tree.score(X, y) > 0.9 and "catch22_" in str(tree.rules_[0].formula)
