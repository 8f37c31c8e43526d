import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score, normalized_mutual_info_score

import modalsym as ms
from modalsym.selection.contingency import discretise
from modalsym.selection.filters import SCORERS
from modalsym.selection.relieff import relieff


def mixed_table(count=300, seed=0):
    random = np.random.default_rng(seed)
    y = random.integers(3, size=count)
    table = random.normal(size=(count, 6)) + y[:, None] * [1, 0, 0.5, 0, 0, 0]
    table[:, 2], table[:, 3], table[:, 4] = table[:, 2] > 1, 7, np.minimum(table[:, 4], -1)
    return table, y


def test_bins_are_of_equal_frequency_and_keep_ties_together():
    table, _ = mixed_table(1000)
    codes = discretise(table)
    for column in (0, 4):
        assert (codes[column] == (stats.rankdata(table[:, column]) - 0.5) // 100).all()
    assert (codes[2] == table[:, 2]).all() and not codes[3].any()


def test_scores_are_those_of_scipy_and_scikit_learn():
    table, y = mixed_table()
    twins = {
        "information_gain": mutual_info_score,
        "symmetric_uncertainty": normalized_mutual_info_score,
        "chi_square": lambda a, b: stats.chi2_contingency(stats.contingency.crosstab(a, b).count)[0],
    }
    for name, twin in twins.items():
        expected = [twin(codes, y) for codes in discretise(table)]
        np.testing.assert_allclose(SCORERS[name](table, y), expected, atol=1e-9)


def test_odds_ratio_and_document_frequency_of_an_atom():
    atom, y = np.repeat([1.0, 0, 1, 0], [8, 2, 3, 7]), np.repeat([1, 0], 10)
    table = np.c_[atom, np.zeros(20)]
    np.testing.assert_allclose(SCORERS["odds_ratio"](table, y), [np.log(8.5 * 7.5 / (2.5 * 3.5)), 0])
    assert SCORERS["document_frequency"](table, y).tolist() == [11, 0]


@pytest.mark.parametrize("name", sorted(set(SCORERS) - {"document_frequency"}))
def test_a_numeric_target_and_a_constant_column(name):
    table, _ = mixed_table()
    scores = SCORERS[name](table, table[:, 5] ** 2)
    assert scores.argmax() == 5 and scores[3] == 0


def plain_relieff(table, y, k):
    table = (table - table.min(axis=0)) / np.ptp(table, axis=0)
    scores = np.zeros(table.shape[1])
    for row, point in enumerate(table):
        for label in set(y):
            others = np.abs(table[(y == label) & (np.arange(len(y)) != row)] - point)
            if len(others):
                weight = -1 if label == y[row] else (y == label).sum() / (y != y[row]).sum()
                scores += weight * others[others.sum(axis=1).argsort()[:k]].mean(axis=0)
    return scores / len(y)


@pytest.mark.parametrize(("sizes", "columns"), [((90, 60), 5), ((100, 40, 3, 1), 37), ((1, 1), 1)])
def test_relieff_matches_its_definition(sizes, columns):
    random = np.random.default_rng(1)
    y = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    table = random.normal(size=(len(y), columns)) * random.uniform(1, 100, columns) + y[:, None]
    np.testing.assert_allclose(relieff(table, y, 7), plain_relieff(table, y, 7), atol=1e-12)


def test_relieff_on_a_numeric_target_matches_its_definition():
    random = np.random.default_rng(2)
    table, y = random.uniform(size=(60, 4)), random.uniform(size=60)
    differences = np.abs(table[:, None] - table) / np.ptp(table, axis=0)
    pairs = np.arange(60)[:, None], differences.sum(axis=2).argsort(axis=1)[:, 1:6]
    apart = np.abs(y[:, None] - y)[pairs].ravel() / np.ptp(y)
    near = differences[pairs].reshape(-1, 4)
    expected = np.average(near, 0, apart) - np.average(near, 0, 1 - apart)
    np.testing.assert_allclose(relieff(table, y, 5), expected, atol=1e-12)


@pytest.mark.parametrize("binary", [False, True])
def test_relieff_finds_an_xor_pair_that_single_columns_hide(binary):
    table = np.random.default_rng(3).uniform(size=(600, 20))
    y = ((table[:, 4] > 0.5) ^ (table[:, 11] > 0.5)).astype(int)
    table = table.round() if binary else table
    assert (
        set(relieff(table, y).argsort()[-2:])
        == set(relieff(table, y, n_samples=150).argsort()[-2:])
        == {4, 11}
    )
    assert set(SCORERS["information_gain"](table, y).argsort()[-2:]) != {4, 11}


@pytest.mark.parametrize("classes", [2, 3])
def test_relieff_agrees_with_skrebate(classes):
    # skrebate weighs all other classes alike, so beyond two they must be of one size.
    peer = pytest.importorskip("skrebate").ReliefF(n_neighbors=10)
    y = np.arange(120) % classes if classes > 2 else (np.arange(120) > 80).astype(int)
    table = np.random.default_rng(4).normal(size=(120, 12)) + y[:, None] * np.linspace(0, 1, 12)
    np.testing.assert_allclose(relieff(table, y), peer.fit(table, y).feature_importances_, atol=1e-12)


def test_document_frequency_counts_the_values_and_not_their_scaled_form():
    table = np.array([[-1, 0, 0, 0, 0, 1], [1, 2, 1, 1, 1, 1], [3] * 6, [np.nan] * 4 + [1, 2]]).T
    selector = ms.FeatureSelector(unsupervised=("document_frequency", 1)).fit(table)
    assert selector.scores_["unsupervised"].tolist() == [2, 6, 0, 2]  # a constant scores 0 in every stage


@pytest.mark.parametrize(("kind", "levels"), [("classes", 40), ("numeric", 12)])
def test_a_search_as_a_stage_reads_the_target_as_the_selector_does(kind, levels):
    rng, y = np.random.default_rng(0), np.arange(80) % levels
    table = rng.normal(size=(80, 5)) + y[:, None] * rng.random(5) / 9
    selector = ms.FeatureSelector(supervised=("mrmr", 2), target=kind, validation=None).fit(table, y)
    np.testing.assert_allclose(selector.scores_["supervised"], ms.MRMR(2, target=kind).fit(table, y).scores_)
