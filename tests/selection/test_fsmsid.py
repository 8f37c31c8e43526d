import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import LeaveOneOut

import modalsym as ms
from examples.fsmsid import four_groups
from modalsym.selection.fsmsid import SIMILARITIES, interval_similarity
from tests.shared import shared


def test_the_worked_similarities():
    others = [[1, 2], [3, 4]]
    np.testing.assert_allclose(
        interval_similarity([0, 7], others, 7, "hausdorff"), [0.2857, 0.5714], atol=5e-5
    )
    np.testing.assert_allclose(
        interval_similarity([0, 7], others, 7, "euclidean"), [0.4849, 0.5714], atol=5e-5
    )
    found = interval_similarity([[0, 2], [0, 1], [3, 3]], [[1, 4], [3, 4], [3, 3]], 8, "intersym")
    np.testing.assert_allclose(found, [(1 / 4 + 1) / 2, (1 - 2 / 8) / 2, 1])


def plain_similarity(a, b, span, kind):
    centres, radii = abs(sum(a) - sum(b)) / 2, abs((a[1] - a[0]) - (b[1] - b[0])) / 2
    if kind != "intersym":
        return 1 - (centres + radii if kind == "hausdorff" else np.hypot(centres, radii)) / span
    low, high = max(a[0], b[0]), min(a[1], b[1])
    return (max(0, high - low) / (max(a[1], b[1]) - min(a[0], b[0])) + 1 - max(0, low - high) / span) / 2


@pytest.mark.parametrize("kind", SIMILARITIES)
def test_weights_and_predictions_match_their_definition(kind):
    X, y = four_groups(15)
    values, model = np.asarray(X), ms.FSMSID(similarity=kind).fit(X, y)
    similar, margins = np.empty((60, 4, 4)), np.zeros(4)
    for row, feature, label in np.ndindex(similar.shape):
        own = values[:, feature]
        similar[row, feature, label] = plain_similarity(
            own[row], own[y == label].mean(axis=0), np.ptp(own), kind
        )
    for own, label in zip(similar, y, strict=True):
        margins += own[:, label] - (np.max if kind == "intersym" else np.mean)(
            np.delete(own, label, 1), axis=1
        )
    weights = margins.clip(0) / np.linalg.norm(margins.clip(0))
    np.testing.assert_allclose(model.weights_, weights, atol=1e-12)
    chosen = [X.index_of(name) for name in model.path_]
    assert (model.predict(X) == (weights[chosen] @ similar[:, chosen]).argmax(axis=1)).all()


def test_the_errors_of_the_paper_on_generated_data():
    paths = [ms.FSMSID().fit(*four_groups(seed=seed)).path_ for seed in range(10)]
    assert all(list(path)[:3] == ["v", "y", "x"] for path in paths)
    errors = 1 - np.mean([list(path.values())[:3] for path in paths], axis=0)
    np.testing.assert_allclose(errors, [0.355, 0.116, 0.064], atol=0.02)
    assert max(ms.FSMSID(similarity="intersym").fit(*four_groups()).path_.values()) < 0.7


def test_car_from_paired_columns():
    table = pd.read_csv(shared("tables/car.csv"))
    y = table.pop("class")
    model = ms.FSMSID(similarity="euclidean", cv=LeaveOneOut()).fit(table, y)
    assert 1 - max(model.path_.values()) == pytest.approx(0.152, abs=0.001)


@pytest.mark.parametrize("ends", [("_lo", "_hi"), (" (Min)", " (MAX)"), (".lower", ".upper")])
def test_paired_columns_in_any_order_are_intervals(ends):
    X, y = four_groups(30)
    table = pd.DataFrame(
        np.asarray(X).reshape(120, -1), columns=[v + end for v in X.variables for end in ends]
    )
    model, expected = ms.FSMSID().fit(table.iloc[:, [1, 2, 0, 3, 5, 4, 6, 7]], y), ms.FSMSID().fit(X, y)
    assert model.path_ == expected.path_ and (model.predict(table) == expected.predict(X)).all()
    np.testing.assert_array_equal(
        model.transform(table),
        table[[ms.parse(f"{n} > 0").feature.variable for n in model.get_feature_names_out()]],
    )


def test_windows_give_their_min_and_max():
    X, y = np.random.default_rng(0).normal(size=(80, 3, 20)), np.arange(80) % 2
    X[y == 1, 1, 10:] *= 5
    halves = X.reshape(80, 6, 10)
    model = ms.FSMSID(windows=2).fit(X, y)
    expected = ms.FSMSID().fit(np.stack([halves.min(axis=2), halves.max(axis=2)], axis=2), y)
    np.testing.assert_allclose(model.weights_, expected.weights_)
    assert next(iter(model.path_)) == "x1 at(10:20)"
    assert {"at(10:20) & min(x1)", "at(10:20) & max(x1)"} <= set(model.get_feature_names_out())


def test_a_reversed_interval_is_an_error():
    X, y = four_groups(10)
    values = np.array(X)
    values[7, 2] = [3, 1]
    for attempt in (lambda bad: ms.FSMSID().fit(bad, y), ms.FSMSID().fit(X, y).predict):
        with pytest.raises(ms.DataError, match=r"Instance 7 has a reversed interval in 'v': \[3.0, 1.0\]"):
            attempt(ms.Dataset(values, X.variables))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", SIMILARITIES)
def test_no_span_no_values_and_a_class_of_one(kind):
    X, y = four_groups(30)
    values = np.concatenate([np.full((120, 3, 2), [[0.1, 0.1], [np.nan, np.nan], [0.1, 0.7]]), X], axis=1)
    values[::9, 5, 0], y[0] = np.nan, 9
    model = ms.FSMSID(similarity=kind).fit(values, y)
    assert not model.weights_[:3].any() and np.linalg.norm(model.weights_) == pytest.approx(1)
    assert model.score(values, y) > 0.4
