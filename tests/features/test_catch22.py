import importlib

import numpy as np
import pytest

import modalsym as ms

pycatch22 = pytest.importorskip("pycatch22")
catch22 = importlib.import_module("modalsym.features.catch22")
EVERY = np.ones(22, bool)
SERIES = 1000 * np.random.default_rng(0).normal(size=(4, 1, 60)).cumsum(axis=2)


@pytest.fixture
def no_library(monkeypatch):
    def refuse(*_):
        raise AssertionError("reached the library")

    monkeypatch.setattr(catch22, "compute_feature", refuse)
    monkeypatch.setattr(catch22, "catch22_all", refuse)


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
    np.testing.assert_allclose(table_of(series, 2), expected, 1e-8, 1e-10)


KINDS = {
    "noise": lambda rng, n: rng.normal(size=n),
    "walk": lambda rng, n: rng.normal(size=n).cumsum(),
    "smooth": lambda rng, n: rng.normal(size=n).cumsum().cumsum(),
    "noisy wave": lambda rng, n: np.sin(np.arange(n) * rng.uniform(0.01, 3)) + rng.normal(size=n) / 9,
    "exact wave": lambda rng, n: np.sin(np.arange(n) * 2 * np.pi / rng.integers(3, 30)),
    "square wave": lambda rng, n: np.arange(n) // rng.integers(1, 3) % rng.integers(2, 5),
    "heavy tails": lambda rng, n: rng.standard_cauchy(n),
    "few levels": lambda rng, n: np.r_[0, 1, rng.integers(0, rng.integers(2, 12), n - 2)],
    "rounded": lambda rng, n: (36.6 + rng.normal(size=n).cumsum() / 5).round(1),
    "clipped": lambda rng, n: np.r_[0, rng.normal(size=n - 1).cumsum().clip(-2, 2)],
    "spikes": lambda rng, n: np.r_[(rng.random(n - 1) < 0.06) * rng.normal(size=n - 1), 1],
    "step": lambda rng, n: np.arange(n) >= rng.integers(1, n),
    "ramp": lambda rng, n: np.arange(n) ** rng.choice([0.5, 1, 2, 3]),
    "far from 0": lambda rng, n: 10.0 ** rng.integers(1, 12) + rng.normal(size=n),
}


@pytest.mark.parametrize("kind", KINDS)
def test_kernels_agree_with_the_library(kind):
    rng = np.random.default_rng(0)
    for length in [*range(3, 13), 20, 39, 40, 64, 78, 79, 80, 99, 100, 149, 257, 1000, 2048, 5000]:
        X = np.array([KINDS[kind](rng, length) for _ in range(8 if length < 1000 else 1)], float)
        expected = [pycatch22.catch22_all(series)["values"] for series in X]
        np.testing.assert_allclose(catch22._features(X, EVERY).T, expected, 1e-8, 1e-10, err_msg=f"{length}")


def test_the_longest_series_of_the_kernels_and_the_next():
    for length in (catch22._LONGEST, catch22._LONGEST + 1):
        series = np.random.default_rng(0).normal(size=length) + np.sin(np.arange(length) / 99)
        expected = pycatch22.catch22_all(series)["values"]
        np.testing.assert_allclose(catch22._features(series[None], EVERY)[:, 0], expected, 1e-8, 1e-10)


def test_ordinary_series_do_not_reach_the_library(no_library):
    assert table_of(SERIES, 2).notna().all(axis=None)


def test_the_names_are_the_librarys():
    assert list(catch22.NAMES) == [entry["short_name"] for entry in pycatch22.feature_table()]


def test_a_formula_gets_the_columns_value():
    for name, column in table_of(SERIES, 2).iloc[:, 22:].items():
        assert ms.check(f"step 30: <U>({name} = {float(column[0])!r})", SERIES)[0]


def test_short_and_constant_worlds_have_no_value_and_never_reach_the_library(no_library):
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
