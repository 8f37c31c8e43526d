import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import BSpline, make_lsq_spline
from sklearn.model_selection import LeaveOneGroupOut, StratifiedGroupKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

import modalsym as ms
from modalsym.features.curves import PENALTIES, SplineBasis
from tests.shared import shared

EVEN = np.linspace(0, 3, 50)
UNEVEN = 3 * np.linspace(0, 1, 50) ** 1.6


def waves(grid, count=40, noise=0.02, seed=0):
    random = np.random.default_rng(seed)
    shapes = np.array([np.sin(2 * grid), np.cos(3 * grid), grid**2 / 5, np.exp(-grid)])
    curves = random.normal(size=(count, 4)) * [3, 2, 1, 0.5] @ shapes
    return (curves + random.normal(0, noise, curves.shape))[:, None]


def knots_of(grid, size, degree):
    return np.pad(np.quantile(grid, np.linspace(0, 1, size - degree + 1)), degree, "edge")


@pytest.mark.parametrize("grid", [EVEN, UNEVEN])
def test_least_squares_derivatives_are_scipys(grid):
    X = waves(grid, 3)
    smooth = ms.CurveDerivatives(grid=grid, n_basis=14, smoothing=0).fit_transform(X)
    for curve, own in zip(X[:, 0], smooth, strict=True):
        spline = make_lsq_spline(grid, curve, knots_of(grid, 14, 5), 5)
        np.testing.assert_allclose(own, [spline(grid, order) for order in range(3)], atol=1e-7)


@pytest.mark.parametrize("gaps", [False, True])
def test_penalised_fits_and_their_freedom_match_the_normal_equations(gaps):
    basis, curves = SplineBasis(UNEVEN, 20, 5), waves(UNEVEN, 5)[:, 0]
    present = np.arange(50) % 7 != 3 if gaps else np.ones(50, bool)
    curves[:, ~present] = np.nan
    splines = BSpline(knots_of(basis.points, 20, 5), np.eye(20), 5)
    fine = np.linspace(0, 49, 20001)
    roughness = np.trapezoid(splines(fine, 3)[:, :, None] * splines(fine, 3)[:, None], fine, axis=0)
    design = splines(basis.points[present])
    solver = np.linalg.solve(design.T @ design + PENALTIES[12] * roughness, design.T)
    expected = curves[:, present] @ solver.T
    np.testing.assert_allclose(basis.coefficients(curves, PENALTIES[12]), expected, atol=1e-4)
    error = ((expected @ design.T - curves[:, present]) ** 2).sum()
    freedom = 5 * (present.sum() - np.trace(design @ solver))
    np.testing.assert_allclose(basis.residuals(curves)[:2, 12], [error, freedom], rtol=1e-3)


@pytest.mark.parametrize("points", [60, 2000])
def test_automatic_smoothing_recovers_derivatives_from_noise(points):
    t = np.linspace(0, 6, points)
    X = 1e6 + np.sin(t) + np.random.default_rng(0).normal(0, 0.05, (8, 1, points))
    smooth = np.asarray(ms.CurveDerivatives(grid=t).fit_transform(X))
    inside = (t > 1) & (t < 5)
    assert np.abs(smooth[:, 1] - np.cos(t))[:, inside].max() < 0.1
    assert np.abs(smooth[:, 2] + np.sin(t))[:, inside].max() < 0.3


def test_derivatives_are_named_variables_in_the_unit_of_the_axis():
    t = np.arange(20) / 4
    X = ms.Dataset([[3 * t, -t], [-3 * t, t]], ["left hand", "b"], axes=[ms.Axis(spacing=0.25)])
    smooth = ms.CurveDerivatives((1,)).fit_transform(X)
    assert smooth.variables == ("left hand_d1", "b_d1") and smooth.axes == X.axes
    assert ms.check('min("left hand_d1") > 2.999 & max("left hand_d1") < 3.001', smooth).tolist() == [
        True,
        False,
    ]


def test_gaps_and_unequal_lengths_are_kept():
    X = [np.arange(12.0)[None] * 2, np.arange(7.0)[None] * 2, np.ones((1, 1)), np.full((1, 4), np.nan)]
    X[0][0, 3:6] = np.nan
    smooth = ms.CurveDerivatives().fit_transform(X)
    assert smooth.shapes.ravel().tolist() == [12, 7, 1, 4]
    np.testing.assert_allclose(smooth[0][1], X[0][0] * 0 + 2, atol=1e-5)
    np.testing.assert_allclose(smooth[1][1], 2, atol=1e-5)
    assert smooth[2].ravel().tolist() == [1, 0, 0] and np.isnan(smooth[3]).all()


@pytest.mark.parametrize("grid", [EVEN, UNEVEN])
@pytest.mark.parametrize("order", [0, 1, 2])
def test_components_are_those_of_finely_sampled_curves(grid, order):
    X, fine = waves(grid), np.linspace(0, 3, 6001)
    pca = ms.FunctionalPCA((0,) * order + (3,), grid=grid, n_basis=14, smoothing=0)
    scores = pca.fit_transform(X)
    sampled = make_lsq_spline(grid, X[:, 0].T, knots_of(grid, 14, 5), 5)(fine, order).T
    roots = np.sqrt(np.r_[0.5, np.ones(5999), 0.5] * 3 / 6000)
    left, sizes, right = np.linalg.svd((sampled - sampled.mean(axis=0)) * roots, full_matrices=False)
    signs = np.sign((left[:, :3] * scores).sum(axis=0))
    np.testing.assert_allclose(scores, left[:, :3] * sizes[:3] * signs, atol=1e-3 * sizes[2])
    shapes = [np.interp(grid, fine, own / roots) for own in right[:3] * signs[:, None]]
    np.testing.assert_allclose(pca.components_, shapes, atol=0.03)
    np.testing.assert_allclose(pca.explained_variance_ratio_, (sizes**2 / (sizes**2).sum())[:3], rtol=1e-3)
    np.testing.assert_allclose(pca.transform(X), scores)


@pytest.mark.parametrize("grid", [EVEN, UNEVEN])
@pytest.mark.parametrize("order", [0, 1, 2])
def test_components_agree_with_scikit_fda(grid, order):
    skfda = pytest.importorskip("skfda")
    X = waves(grid)
    basis = skfda.representation.basis.BSplineBasis(knots=knots_of(grid, 14, 5)[5:-5], order=6)
    curves = skfda.FDataGrid(X[:, 0], grid).to_basis(basis)
    peer = skfda.preprocessing.dim_reduction.FPCA(3).fit(curves.derivative(order=order) if order else curves)
    expected = peer.components_(grid)[..., 0]
    own = ms.FunctionalPCA((0,) * order + (3,), grid=grid, n_basis=14, smoothing=0).fit(X).components_
    np.testing.assert_allclose(own * np.sign((own * expected).sum(axis=1))[:, None], expected, atol=1e-6)


def test_a_curve_scores_alike_at_any_length():
    X = [waves(np.linspace(0, 3, points), 10, 0)[row] for points in (40, 63) for row in range(10)]
    scores = ms.FunctionalPCA((2, 2)).fit_transform(X)
    np.testing.assert_allclose(scores[:10], scores[10:], atol=1e-3)


def test_constant_curves_and_spare_components_score_zero():
    X = np.concatenate([np.full((3, 1, 50), 0.1), np.arange(3.0)[:, None, None] + EVEN], axis=1)
    pca = ms.FunctionalPCA((2, 1, 1)).fit(X)
    assert np.flatnonzero(pca.transform(X).any(axis=0)).tolist() == [4]


def test_rescaled_curves_lose_their_level_and_height():
    X = waves(EVEN)
    pca = ms.FunctionalPCA(rescale=True).fit(X)
    np.testing.assert_allclose(pca.transform(7 * X + 3), pca.transform(X), atol=1e-8)


def test_held_out_accuracy_is_that_of_leaving_each_group_out():
    X, groups = waves(EVEN, 36), np.arange(36) // 3
    y = (X[:, 0, 20] > 0).astype(int) + (X[:, 0, 45] > 1)
    model = ms.FunctionalKNN((2, 0, 2), n_neighbors=(1, 3)).fit(X, y, groups=groups)
    scores = ms.FunctionalPCA((2, 0, 2)).fit_transform(X)
    scores /= scores.std(axis=0, ddof=1)[[0, 0, 2, 2]]
    for choice in model.cv_results_.itertuples():
        table = np.c_[scores[:, : choice.n_components[0]], scores[:, 2 : 2 + choice.n_components[2]]]
        voters = KNeighborsClassifier(choice.n_neighbors)
        found = cross_val_predict(voters, table, y, groups=groups, cv=LeaveOneGroupOut())
        assert choice.accuracy == pytest.approx((found == y).mean())
        shares = cross_val_predict(
            voters, table, y, groups=groups, cv=LeaveOneGroupOut(), method="predict_proba"
        )
        assert choice.brier == pytest.approx(((shares - np.eye(3)[y]) ** 2).sum(axis=1).mean())


def test_repeated_curves_do_not_vouch_for_each_other():
    X, y = waves(EVEN, 100).repeat(2, axis=0), (np.arange(100) % 2).repeat(2)
    assert ms.FunctionalKNN((2, 1, 1)).fit(X, y).cv_results_.accuracy.max() < 0.7
    assert ms.FunctionalKNN((2, 1, 1)).fit(X, y, groups=np.arange(200)).cv_results_.accuracy.max() < 0.7


def test_tecator_in_nested_cross_validation():
    table = pd.read_csv(shared("tables/tecator.csv"))
    X, y = table.filter(like="nm_"), table.fat > 20
    repeats = np.unique(X, axis=0, return_inverse=True)[1]
    folds = StratifiedGroupKFold(10, shuffle=True, random_state=0)
    assert (cross_val_predict(ms.FunctionalKNN(), X, y, groups=repeats, cv=folds) == y).mean() >= 0.97


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"grid": [0, 1, 1, 2]}, np.ones((3, 1, 4)), r"grid\[2\] is 1"),
        ({"grid": [0, 1, 2]}, np.ones((3, 1, 4)), "a curve has 4 points"),
        ({}, np.ones((3, 1, 4, 4)), "has 2 axes"),
        ({}, [[[1, 2]], [[np.nan, np.nan]]], "Instance 1 has no points in 'x0'"),
        ({"n_components": (0, 0)}, np.ones((3, 1, 4)), "number of components"),
        ({"degree": 1}, np.ones((3, 1, 4)), "no derivative of order 2"),
    ],
)
def test_bad_input(options, X, message):
    with pytest.raises(ms.ModalsymError, match=message):
        ms.FunctionalPCA(**options).fit(X)


def test_new_curves_of_another_length_are_refused():
    with pytest.raises(ms.DataError, match="has 49 points, and every training curve had 50"):
        ms.FunctionalPCA().fit(waves(EVEN)).transform(waves(EVEN[1:]))


def test_no_instances():
    with pytest.raises(ms.DataError, match="no instances"):
        ms.FunctionalPCA().fit(waves(EVEN)).transform(waves(EVEN)[:0])


def test_overlapping_segments_do_not_vouch_for_each_other():
    rng = np.random.default_rng(0)
    X = ms.segments(rng.normal(size=1240).cumsum(), length=40, stride=1)
    y = rng.integers(2, size=200)[np.arange(len(X)) // 8]
    aware, blind = (ms.FunctionalKNN().fit(own, y).cv_results_.accuracy[0] for own in (X, np.asarray(X)))
    assert aware < 0.7 < blind
