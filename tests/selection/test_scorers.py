"""Each score of the protocol against a plain twin, or against SciPy and scikit-learn."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.feature_selection import f_classif, mutual_info_classif, mutual_info_regression

import modalsym as ms
from modalsym.selection import scorers

RNG = np.random.default_rng(0)
CLASSES = RNG.permutation(np.arange(90) % 3)
NUMBERS = CLASSES + RNG.normal(size=90)
TABLE = RNG.normal(size=(90, 6)) + np.outer(CLASSES, [0, 0.2, 0.5, 1, 2, -3])
TIED = TABLE.round()


def test_mutual_information_is_scikit_learns_without_ties():
    y = np.concatenate([CLASSES[:-1], [3]])  # with a class of one
    expected = mutual_info_classif(TABLE, y, random_state=0)
    np.testing.assert_allclose(scorers.mutual_info(TABLE, y), expected, atol=1e-12)
    expected = mutual_info_regression(TABLE, NUMBERS, random_state=0)
    np.testing.assert_allclose(scorers.mutual_info(TABLE, NUMBERS), expected, atol=1e-12)


def test_mutual_information_of_tiny_classes_is_the_plain_estimate():
    y, column = np.repeat([0, 1, 2], [2, 3, 7]), np.sort(TABLE[:12, 0])
    distances, terms = np.abs(column[:, None] - column), []
    for row, label in enumerate(y):
        k = min(3, (y == label).sum() - 1)
        closer = (distances[row] < np.sort(distances[row, y == label])[k]).sum()
        terms.append(np.array([1, 1, -1, -1]) @ scorers.special.digamma([12, k, (y == label).sum(), closer]))
    assert scorers.mutual_info(column[:, None], y)[0] == pytest.approx(np.mean(terms))


def test_mutual_information_with_ties_finds_no_order_in_sorted_labels():
    y = np.repeat([0, 1], 500)
    table = np.column_stack([np.random.default_rng(1).integers(0, 2, 1000), y, 1e12 + y])
    np.testing.assert_allclose(scorers.mutual_info(table, y), [0, np.log(2), np.log(2)], atol=0.03)


def test_a_fill_value_does_not_hide_a_columns_information():
    spoiled = TIED.copy()
    spoiled[0] = 1e36
    assert scorers.mutual_info(spoiled, CLASSES)[-1] > 0.6


@pytest.mark.parametrize("name", ["pearson", "spearman", "kendall"])
@pytest.mark.parametrize("table", [TABLE, TIED])
def test_correlations_are_scipys(name, table):
    plain = {"pearson": stats.pearsonr, "spearman": stats.spearmanr, "kendall": stats.kendalltau}[name]
    numeric = [abs(plain(column, NUMBERS.round())[0]) for column in table.T]
    best_class = [
        max(abs(plain(column, 1.0 * (label == CLASSES))[0]) for label in range(3)) for column in table.T
    ]
    np.testing.assert_allclose(scorers.SUPERVISED[name](table, NUMBERS.round()), numeric)
    np.testing.assert_allclose(scorers.SUPERVISED[name](table, CLASSES), best_class)


def test_fisher_is_the_anova_ratio_without_its_degrees_of_freedom():
    np.testing.assert_allclose(scorers.fisher(TABLE, CLASSES), f_classif(TABLE, CLASSES)[0] * 2 / 87)
    with pytest.raises(ms.DataError, match="needs classes"):
        scorers.fisher(TABLE, NUMBERS)


def test_scores_of_spread():
    table = np.array([[1.0, -1], [1, -1], [4, 2], [4, 2]])
    np.testing.assert_allclose(scorers.mean_absolute_difference(table), [1.5, 1.5])
    np.testing.assert_allclose(scorers.dispersion_ratio(table), [1.25, 1.25])
    expected = [stats.entropy(np.histogram(column, 10)[0], base=2) for column in TABLE.T]
    np.testing.assert_allclose(scorers.entropy(TABLE), expected)


def plain_laplacian(table, places, labels):
    squares = np.where(labels[:, None] == labels, cdist(places, places, "sqeuclidean"), np.inf)
    np.fill_diagonal(squares, np.inf)
    near = squares <= np.sort(squares, axis=1)[:, 4:5]
    weights = np.where(near | near.T, np.exp(-squares / squares[near].mean()), 0)
    degrees = np.diag(weights.sum(axis=1))
    centred = table - degrees.sum(axis=0) @ table / degrees.sum()
    return [1 - (f @ (degrees - weights) @ f) / (f @ degrees @ f) for f in centred.T]


def test_laplacian_scores():
    alike = np.zeros(90)
    np.testing.assert_allclose(scorers.laplacian(TABLE), plain_laplacian(TABLE, TABLE, alike))
    np.testing.assert_allclose(
        scorers.supervised_laplacian(TABLE, CLASSES), plain_laplacian(TABLE, TABLE, CLASSES)
    )
    expected = plain_laplacian(TABLE, NUMBERS[:, None], alike)
    np.testing.assert_allclose(scorers.supervised_laplacian(TABLE, NUMBERS), expected)


@pytest.mark.filterwarnings("error")
def test_mutual_information_does_not_depend_on_the_unit_of_the_target():
    X = np.random.default_rng(0).normal(size=(80, 3))
    selector = ms.FeatureSelector(unsupervised=None, supervised=("mutual_info", 3), target="numeric")
    usual, tiny = (selector.fit(X, X[:, 0] * unit).scores_["supervised"].tolist() for unit in (1, 2.0**-900))
    assert usual == tiny
