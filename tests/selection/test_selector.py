import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectFpr, SelectKBest, chi2, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import modalsym as ms
from modalsym.runtime.workers import USER_FUNCTIONS
from modalsym.selection.methods import METHODS, WITHOUT_LABELS
from tests.shared import shared


def planted(count=60, seed=0):
    """The class shows in the second half of `left hand`."""
    values, y = np.random.default_rng(seed).normal(size=(count, 3, 12)), np.arange(count) % 2
    values[y == 1, 1, 6:] += 3
    return ms.Dataset(values, ["hip", "left hand", "size"]), np.array(["rest", "wave"])[y]


X, Y = planted()
PLANTED = 'at(6:12) & mean("left hand")'


def test_the_steps_are_those_of_plain_numpy():
    selector = ms.FeatureSelector(2, unsupervised=("variance", 0.5), supervised=(f_classif, 2)).fit(X, Y)
    halves = np.asarray(X).reshape(60, 3, 2, 6)
    table = np.stack([halves.mean(axis=3), halves.max(axis=3), halves.min(axis=3)], axis=3).reshape(60, 18)
    variances = ((table - table.min(axis=0)) / np.ptp(table, axis=0)).var(axis=0)
    scores = np.where(variances >= np.sort(variances)[-9], f_classif(table, Y)[0], np.nan)
    chosen = np.sort(np.argsort(-scores)[:2])
    assert list(selector.scores_) == [
        "variable",
        "window",
        "feature",
        "unsupervised",
        "supervised",
        "selected",
    ]
    assert selector.scores_.iloc[10, :3].tolist() == ["left hand", "6:12", "max"]
    np.testing.assert_allclose(selector.scores_["unsupervised"], variances)
    np.testing.assert_allclose(selector.scores_["supervised"], scores)
    np.testing.assert_array_equal(np.flatnonzero(selector.scores_["selected"]), chosen)
    np.testing.assert_allclose(selector.transform(X), table[:, chosen])


def test_by_default_a_telling_column_is_not_lost_for_its_low_variance():
    table, y = np.random.default_rng(0).random((200, 30)), np.arange(200) % 2
    table[:, 4] += y
    table[0, 4] = 50
    assert ms.FeatureSelector().fit(table, y).validation_.query("passed")["column"].tolist() == ["x4"]
    assert ms.FeatureSelector().fit(table).scores_["selected"].sum() == 15


def test_scalings():
    values = np.asarray(X) * np.array([1000, 1, 1])[:, None]
    table = np.stack([values.mean(axis=2), values.max(axis=2)], axis=2)
    for scaling, spans in (
        (None, 1),
        ("column", np.ptp(table, axis=0)),
        ("function", np.ptp(table, axis=(0, 1))),
    ):
        scores = ms.FeatureSelector(None, ("mean", "max"), scaling=scaling).fit(values).scores_
        np.testing.assert_allclose(scores["unsupervised"], (table / spans).var(axis=0).ravel())


@pytest.mark.parametrize("name", METHODS)
def test_every_method_copes_with_constant_and_missing_columns_and_labels(name):
    values, y = np.array(X), Y.astype(object)
    values[:, 0], values[:, 2, :6], values[::7, 2, 6:], y[::9] = 5, np.nan, np.nan, None
    stages = {"unsupervised": None, "unsupervised" if name in WITHOUT_LABELS else "supervised": (name, 3)}
    selector = ms.FeatureSelector(2, **{"supervised": None} | stages).fit(values, y)
    assert 1 <= selector.transform(values).shape[1] <= 3
    if selector.projection_ is None:
        chosen = selector.scores_.query("selected")
        assert "x0" not in set(chosen["variable"]) and ("x2", "0:6") not in zip(
            chosen["variable"], chosen["window"], strict=True
        )
        assert name in WITHOUT_LABELS or ("x1", "6:12") in zip(
            chosen["variable"], chosen["window"], strict=True
        )


@pytest.mark.parametrize(
    ("keep", "count"), [(1, 1), (1.0, 18), (1e-9, 1), (0.5, 9), (500, 18), (np.int64(4), 4)]
)
def test_a_stage_keeps_a_share_or_a_count_and_never_nothing(keep, count):
    assert ms.FeatureSelector(2, unsupervised=("variance", keep)).fit_transform(X).shape == (60, count)


@pytest.mark.parametrize(
    "stage",
    [(chi2, 1), SelectKBest(k=1), (SelectKBest(), 1), SelectFpr(alpha=0), [("pearson", 5), ("fisher", 1)]],
)
def test_scikit_learns_functions_and_selectors_are_stages(stage):
    (name,) = ms.FeatureSelector(2, "mean", supervised=stage).fit(X, Y).get_feature_names_out()
    assert name == PLANTED


def test_a_projection_is_a_stage_and_later_stages_choose_among_its_components():
    selector = ms.FeatureSelector(2, scaling=None, unsupervised=PCA(3), supervised=("fisher", 1)).fit(X, Y)
    table = ms.FeatureSelector(2, unsupervised=None).fit_transform(X)
    assert selector.get_feature_names_out().tolist() == ["pca0"]
    np.testing.assert_allclose(selector.transform(X), PCA(3).fit_transform(table)[:, :1])


def test_a_missing_label_is_no_class():
    known = np.arange(60) % 5 > 0
    selector = ms.FeatureSelector(2, unsupervised=None, supervised=("fisher", 2))
    expected = clone(selector).fit(X[known], Y[known]).scores_
    for labels in (
        np.where(known, Y, None),
        [own if ok else np.nan for own, ok in zip(Y, known, strict=True)],
    ):
        pd.testing.assert_frame_equal(selector.fit(X, labels).scores_, expected)


def test_a_numeric_target():
    y = np.asarray(X)[:, 2, :6].mean(axis=1) ** 3
    selector = ms.FeatureSelector(2, unsupervised=None, supervised=("mutual_info", 1)).fit(X, y)
    assert selector.get_feature_names_out().tolist() == ['at(0:6) & mean("size")']
    assert selector.validation_["passed"].tolist() == [True]


@pytest.mark.parametrize("shape", [(), (8,), (4, 5), (2, 3, 4)])
def test_names_and_atoms_are_formulas_about_the_columns(shape):
    data = ms.Dataset(np.random.default_rng(0).normal(size=(20, 2, *shape)), ['a "b"', "true"])
    selector = ms.FeatureSelector(unsupervised=("variance", 3)).set_output(transform="pandas")
    table = selector.fit_transform(data)
    for name, column in table.items():
        text = f"{name} = {float(column[3])!r}"
        assert ms.check(f"<U>({text})" if shape else text, data).tolist() == (column == column[3]).tolist()
    holding = [ms.check(str(atom.scoped), data).sum() for atom in selector.alphabet_]
    assert (
        holding
        == [own for below in (3, 5, 8, 10, 13, 15, 18) for own in (below, 20 - below)] * table.shape[1]
    )


def test_on_unequal_lengths_windows_are_relative_and_named_by_letters():
    data = ms.Dataset([np.arange(length, dtype=float)[None] for length in (4, 10, 7)])
    selector = ms.FeatureSelector([2, 1], "min", unsupervised=None).fit(data)
    assert selector.transform(data).tolist() == [[0, 2, 0], [0, 5, 0], [0, 3, 0]]
    assert selector.selection_.windows == (((None, None),),)
    name, window = selector.get_feature_names_out()[1], selector.columns_.windows[1]
    assert name == '"50%:100%" & min(x0)'
    marked = ms.Dataset(data, letters={str(window): window.bounds(data.shapes)[:, None]})
    assert ms.check(f"<U>({name} = 5)", marked).tolist() == [False, True, False]


def test_new_data_is_matched_by_name_and_generated_windows_follow_its_length():
    selector = ms.FeatureSelector(2, "mean", supervised=("fisher", 1)).fit(X, Y)
    other = ms.Dataset(np.asarray(X)[:, ::-1].repeat(2, axis=2)[:, [1, 0, 2]], ["left hand", "size", "hip"])
    np.testing.assert_allclose(selector.transform(other), selector.transform(X))
    with pytest.raises(ms.DataError, match="lacks a variable"):
        selector.transform(ms.Dataset(np.asarray(X), ["a", "b", "c"]))


def spread(points):
    return points.max() - points.min()


def test_a_users_function_travels_with_the_pickle():
    selector = ms.FeatureSelector(None, [spread, np.mean, "max(hip)"], unsupervised=None).fit(X)
    saved = pickle.dumps(selector)
    del USER_FUNCTIONS["spread"]
    assert len(selector.scores_) == 7
    np.testing.assert_array_equal(pickle.loads(saved).transform(X)[:, 0], np.ptp(np.asarray(X)[:, 0], axis=1))


@pytest.mark.parametrize("parts", [("site", "band"), r"(?P<site>\w+)/(?P<band>\w+)"])
def test_aggregation(parts):
    data = ms.Dataset(X, ["Cz/alpha", "Pz/alpha", "Pz/beta"])
    selector = ms.FeatureSelector(2, unsupervised=None, supervised=("fisher", 3), parts=parts).fit(data, Y)
    total = selector.scores_.query("selected")["supervised"].sum()
    assert selector.aggregate("site")["count"].to_dict() == {"Pz": 3, "Cz": 0}
    assert selector.aggregate(["band", "window"]).index[0] == ("alpha", "6:12")
    assert selector.aggregate("function")["count"].to_dict() == {"mean": 1, "max": 1, "min": 1}
    np.testing.assert_allclose(selector.aggregate().loc["Pz/alpha"], [3, total, total / 3])
    with pytest.raises(ms.DataError, match="Did you mean 'site'"):
        selector.aggregate("sites")


def test_cross_validation_learns_nothing_from_noise():
    noise, y = np.random.default_rng(0).normal(size=(60, 300, 4)), np.arange(60) % 2
    selector = ms.FeatureSelector(2, supervised=("fisher", 20), validation=None)
    assert cross_val_score(LogisticRegression(), selector.fit_transform(noise, y), y).mean() > 0.8
    assert cross_val_score(make_pipeline(selector, LogisticRegression()), ms.Dataset(noise), y).mean() < 0.65


def test_a_learner_takes_the_selected_features_and_windows():
    selector = ms.FeatureSelector(2, "mean", supervised=("fisher", 1))
    tree = ms.ModalTreeClassifier(features=selector).fit(X, Y, groups=np.arange(60) // 2)
    assert not hasattr(selector, "scores_")
    assert tree.selector_.selection_.windows == (((6, 12),),)
    assert all('mean("left hand")' in str(rule.formula) for rule in tree.rules_)
    assert tree.score(*planted(seed=1)) > 0.9


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({}, ["a"] * 60, "only one class"),
        ({}, [None] * 60, "Every label"),
        ({}, Y[1:], "each of 60 instances"),
        ({"supervised": ("mutual_inf", 3)}, Y, "Did you mean 'mutual_info'"),
        ({"unsupervised": "fisher"}, Y, "needs labels"),
        ({"unsupervised": ("variance", 0)}, Y, "count from 1"),
        ({"supervised": ("fisher", 12.0)}, Y, "share above 0"),
        ({"supervised": 12}, Y, "A stage is"),
        ({"supervised": lambda table, y: 1}, Y, "a score for each"),
        ({"scaling": "minmax"}, Y, "Unknown scaling"),
        ({"features": ["maen"]}, Y, "Did you mean 'mean'"),
        ({"features": "max(knee)"}, Y, "Unknown variable"),
        ({"features": []}, Y, "empty"),
        ({"parts": ("site", "band")}, Y, "'hip' is not of the form site/band"),
    ],
)
def test_mistakes(options, y, message):
    with pytest.raises(ms.ModalsymError, match=message):
        ms.FeatureSelector(**options).fit(X, y)


@pytest.mark.parametrize("options", [{"windows": 3}, {"features": "mean"}])
def test_series_given_as_a_table_get_the_layout_explained(options):
    with pytest.raises(ms.ModalsymError, match=r"X\[:, None, :\]"):
        ms.FeatureSelector(**options).fit(np.eye(5))


def test_scikit_learns_checks():
    check_estimator(ms.FeatureSelector(), on_skip=None)


def test_the_figures_of_the_indian_pines_study():
    from examples.indian_pines import beside_the_paper, paper_selector, sample_of_the_paper

    scene = (np.load(shared(f"images/Indian_pines_{name}.npy")) for name in ("corrected", "gt"))
    figures = beside_the_paper(paper_selector().fit(*sample_of_the_paper(*scene)))["here"]
    assert (figures["variance in the best 120"], figures["columns that hold half"]) == ("46%", 138)
    assert figures["commonest function"].startswith("max") and figures["pass validation"] == "10 of 10"
