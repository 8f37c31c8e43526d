import itertools
from collections import Counter

import numpy as np
import pytest
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import mutual_info_score, normalized_mutual_info_score
from sklearn.model_selection import KFold
from sklearn.utils.estimator_checks import check_estimator

import modalsym as ms
from modalsym.selection.filters import SCORERS
from modalsym.selection.folds import folds_of
from modalsym.selection.methods import SEARCHES


def categorical(seed, count=200, columns=9):
    random = np.random.default_rng(seed)
    table = random.integers(3, size=(count, columns))
    table[:, 5:7] = np.where(random.uniform(size=(count, 2)) < 0.7, table[:, :2], table[:, 5:7])
    return table, (table[:, 0] + table[:, 1] + table[:, 2] // 2 + random.integers(2, size=count)) // 2


def planted_series(count=90):
    X, y = np.random.default_rng(0).normal(size=(count, 4, 12)), np.arange(count) % 2
    X[y == 1, 2, 6:] += 4
    return ms.Dataset(X, ["a", "b", "left hand", "d"]), np.array(["rest", "move"])[y]


@pytest.mark.parametrize("search", [ms.FCBF(), ms.MIFS(8), ms.MRMR(8), ms.ConsistencySearch()], ids=repr)
def test_a_duplicated_column_is_dropped(search):
    table = np.random.default_rng(0).normal(size=(400, 8))
    table[:, 5], table[:, 6] = table[:, 0], 3 * table[:, 1] + 1
    kept = search.fit(table, table[:, 0] + table[:, 1] > 0).get_support()
    assert kept[[0, 1]].all() and not kept[[5, 6]].any()


@pytest.mark.parametrize("seed", range(3))
def test_mifs_and_mrmr_match_their_definition(seed):
    table, y = categorical(seed)
    for search, combine in ((ms.MIFS(5, beta=0.3), lambda own: 0.3 * sum(own)), (ms.MRMR(5), np.mean)):
        chosen = []
        for _ in range(5):
            merits = {
                new: mutual_info_score(table[:, new], y)
                - combine([mutual_info_score(table[:, new], table[:, old]) for old in chosen] or [0])
                for new in set(range(9)) - set(chosen)
            }
            chosen.append(max(merits, key=merits.get))
        assert search.fit(table, y).order_.tolist() == chosen


@pytest.mark.parametrize("seed", range(3))
def test_fcbf_matches_its_definition(seed):
    (table, y), chosen, su = categorical(seed), [], normalized_mutual_info_score
    for new in sorted(range(9), key=lambda column: -su(table[:, column], y)):
        own = su(table[:, new], y)
        if own > 0.01 and all(su(table[:, new], table[:, old]) < own for old in chosen):
            chosen.append(new)
    assert ms.FCBF(threshold=0.01).fit(table, y).order_.tolist() == chosen


def inconsistent(table, y):
    votes = {}
    for row, label in zip(table.tolist(), y, strict=True):
        votes.setdefault(tuple(row), Counter())[label] += 1
    return sum(own.total() - max(own.values()) for own in votes.values())


@pytest.mark.parametrize("tol", [0, 0.1])
@pytest.mark.parametrize("seed", range(4))
def test_the_consistent_subset_is_the_smallest(seed, tol):
    table, y = categorical(seed, 50)
    allowed, search = inconsistent(table, y) + tol * 50, ms.ConsistencySearch(tol=tol).fit(table, y)
    assert search.smallest_ and inconsistent(search.transform(table), y) <= allowed
    smaller = itertools.combinations(range(9), len(search.order_) - 1)
    assert all(inconsistent(table[:, subset], y) > allowed for subset in smaller)


def test_a_wide_consistency_search_stops_at_a_subset_with_nothing_to_spare():
    table, y = categorical(0, columns=400)
    search = ms.ConsistencySearch().fit(table, y)
    kept = search.transform(table)
    assert not search.smallest_ and not inconsistent(kept, y)
    assert all(inconsistent(np.delete(kept, column, 1), y) for column in range(kept.shape[1]))


@pytest.mark.parametrize("method", ["information_gain", "fisher", "mrmr", ms.ReliefF(1)], ids=str)
def test_a_rare_class_gets_its_own_column(method):
    y = np.repeat([0, 1, 2], [150, 150, 10])
    table = np.random.default_rng(1).normal(size=(310, 8)) + 9 * np.c_[(y == 0)[:, None].repeat(7, 1), y == 2]
    assert SCORERS["information_gain"](table, y).argmin() == 7
    assert ms.PerClassSelector(3, method=method).fit(table, y).by_class_[2][0] == "x7"


def test_forward_search_is_scikit_learns_on_a_table():
    table = np.random.default_rng(2).normal(size=(80, 7))
    y = table @ [3, 0, 0, 1, 0, 2, 0] + np.sin(np.arange(80))
    search = ms.ForwardSearch(LinearRegression(), prefilter=None, cv=KFold(4), tol=0.01).fit(table, y)
    twin = SequentialFeatureSelector(LinearRegression(), tol=0.01, cv=KFold(4)).fit(table, y)
    assert search.order_.tolist() == [0, 5, 3] and (search.get_support() == twin.get_support()).all()


def test_forward_search_sees_only_what_the_filter_kept():
    table = np.random.default_rng(3).normal(size=(80, 6))
    table[:, 4] = table[:, 4] > 1
    search = ms.ForwardSearch(LogisticRegression(), prefilter=("document_frequency", 5))
    assert not search.fit(table, table[:, 4]).get_support()[4]


def test_forward_search_gives_a_modal_learner_the_series():
    # The lowest point of a pair tells the classes apart, and no function of a whole series does.
    random = np.random.default_rng(4)
    X, y = random.uniform(size=(60, 2, 10)), np.arange(60) % 2
    X[:, 1, 2], X[np.arange(60), 1, np.where(y, 3, 7)] = 5, 5
    search = ms.ForwardSearch(ms.ModalTreeClassifier(), features="min", cv=3).fit(X, y)
    assert search.path_ == {"min(x1)": 1}


def test_a_bad_parameter_is_named():
    with pytest.raises(ms.ModalsymError, match="'n_features_to_select' parameter of MRMR must be"):
        ms.MRMR(0).fit(*planted_series())


def test_folds_keep_groups_whole():
    groups = np.arange(30) // 10
    for y in (np.arange(30) % 2, np.linspace(0, 1, 30)):
        assert sorted(
            groups[test].tolist() for _, test in folds_of(5, ms.Dataset(y[:, None]), y, groups)
        ) == [[k] * 10 for k in range(3)]


@pytest.mark.parametrize(
    "stage", [*SEARCHES, *sorted(set(SCORERS) - {"document_frequency"}), ms.MEFS()], ids=str
)
def test_as_a_stage_of_the_protocol(stage):
    spec = (stage, 1) if isinstance(stage, str) else stage
    selector = ms.FeatureSelector(2, unsupervised=None, supervised=spec).fit(*planted_series())
    (name,) = selector.get_feature_names_out()
    assert name.startswith("at(6:12)") and "left hand" in name


@pytest.mark.parametrize("kind", [*SEARCHES.values(), ms.ReliefF])
def test_on_series_and_as_the_features_of_a_learner(kind):
    X, y = planted_series()
    search = kind(n_features_to_select=1, windows=2)
    table = search.set_output(transform="pandas").fit_transform(X, y)
    for name in table:
        assert (ms.check(f"<U>({name} > 2)", X) == (table[name] > 2)).all()
    tree = ms.ModalTreeClassifier(features=search).fit(X, y)
    assert tree.score(X, y) > 0.95 and all("left hand" in str(rule.formula) for rule in tree.rules_)


def test_a_learner_is_bound_only_to_windows_that_were_chosen():
    assert ms.MRMR(1, windows=2).fit(*planted_series()).selection_.windows == (((6, 12),),)
    assert ms.MRMR(1).fit(*planted_series()).selection_.windows == ()


def test_projections_as_stages():
    X, y = planted_series()
    selector = ms.FeatureSelector(2, unsupervised=("pca", 5), supervised=("mrmr", 1))
    assert selector.fit(X, y).get_feature_names_out().tolist() == ["pca0"]
    scores = ms.FunctionalPCA((2, 1)).set_output(transform="pandas").fit_transform(X)
    selector = ms.FeatureSelector(unsupervised=None, supervised=("fcbf", 1)).fit(scores, y)
    assert selector.get_feature_names_out().tolist() == ['"left hand_pc1"']


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [*SEARCHES.values(), ms.ReliefF, ms.MEFS, ms.FunctionalKNN])
def test_missing_labels_missing_points_and_unequal_lengths(kind):
    X, y = planted_series(60)
    instances = [np.array(instance[:, : 12 - row % 3]) for row, instance in enumerate(X)]
    instances[0][2, 3] = np.nan
    labels = [None, *y[1:]]
    model = kind(n_features_to_select=1) if kind is ms.ForwardSearch else kind()
    model.fit(instances, labels)
    if hasattr(model, "predict"):
        assert model.score(instances, y) > 0.9
    else:
        assert "x2" in {feature.variable for feature in model.selection_.features}
    with pytest.raises(ms.DataError, match="only one class"):
        model.fit(instances, np.zeros(60))


@pytest.mark.parametrize("kind", [*SEARCHES.values(), ms.ReliefF])
def test_constant_columns_still_give_one(kind):
    assert kind(n_features_to_select=1).fit(np.ones((20, 3)), np.arange(20) % 2).get_support().sum() == 1


@pytest.mark.parametrize(
    "estimator",
    [
        ms.FCBF(), ms.MIFS(), ms.MRMR(), ms.ConsistencySearch(), ms.ReliefF(), ms.PerClassSelector(),
        ms.ForwardSearch(n_features_to_select=1, prefilter=("mrmr", 2), cv=2), ms.FSMSID(), ms.MEFS(),
        ms.FunctionalPCA(), ms.FunctionalKNN((2, 1, 1)),
    ],
    ids=lambda estimator: type(estimator).__name__,
)  # fmt: skip
def test_scikit_learn_conventions(estimator):
    check_estimator(estimator, on_skip=None)


def _scaled_mean(factor):
    def level(points):
        return factor * points.mean()

    return level


@pytest.mark.parametrize("kind", [ms.MRMR, ms.PerClassSelector, ms.MEFS])
def test_a_users_function_stays_with_the_search_when_another_takes_its_name(kind):
    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(size=(40, 2, 6)) + 3 * y[:, None, None]
    search = kind(features=[_scaled_mean(1)]).fit(X, y)
    expected = search.transform(X)
    ms.register_feature(_scaled_mean(-1))
    np.testing.assert_array_equal(search.transform(X), expected)


def test_cv_none_keeps_groups_whole():
    groups = np.arange(60) % 12
    folds = folds_of(None, ms.Dataset(groups[:, None]), groups % 2, groups)
    assert len(folds) == 5
    assert all(set(groups[train]).isdisjoint(groups[test]) for train, test in folds)


def test_selection_for_each_class_checks_its_groups_and_takes_any_stage():
    y = np.arange(30) % 3
    table = np.c_[y == 0, y == 0, y == 1, y == 2]
    with pytest.raises(ms.DataError, match="groups has shape"):
        ms.PerClassSelector(method="forward").fit(table, y, groups=np.arange(60))
    search = ms.PerClassSelector(method=[("chi_square", 3), ("mrmr", 1)]).fit(table, y)
    assert search.by_class_ == {0: ["x0"], 1: ["x2"], 2: ["x3"]}


def test_a_search_in_the_unsupervised_stage_is_refused():
    with pytest.raises(ms.DataError, match="MRMR needs labels"):
        ms.FeatureSelector(unsupervised=ms.MRMR()).fit(np.eye(4), [0, 0, 1, 1])
