import numpy as np
import pytest

import modalsym as ms
from modalsym.features import lanes as lanes_module
from modalsym.features.builtin import BUILTIN
from modalsym.features.lanes import Lanes
from modalsym.features.registry import whole_values
from modalsym.logic.formulas import Feature
from modalsym.logic.frames import Frame
from tests import twins

CASES = [
    (name, shape)
    for name, function in BUILTIN.items()
    for shape in [(9,), (4, 3), (2, 3, 2)]
    if len(shape) == 1 or not function.series_only
]


def values_by_world(name, points, step=1):
    frame = Frame.of(points.shape[1:], (step,))
    values = whole_values(Feature(name, "x", twins.parameter_for(BUILTIN[name])), Lanes(points, frame))
    return {tuple(map(tuple, box)): row for box, row in zip(frame.bounds().tolist(), values, strict=True)}


def sample(shape):
    rng = np.random.default_rng(0)
    points = np.stack(
        [rng.normal(size=shape), rng.integers(0, 3, shape), rng.normal(size=shape), np.ones(shape)]
    )
    points[2][rng.random(shape) < 0.4] = np.nan
    return points


@pytest.mark.parametrize(("name", "shape"), CASES)
def test_agrees_with_the_twin(name, shape):
    points, parameter = sample(shape), twins.parameter_for(BUILTIN[name])
    for world, values in values_by_world(name, points).items():
        expected = [
            twins.feature_value(name, lane[tuple(slice(*run) for run in world)], parameter) for lane in points
        ]
        np.testing.assert_allclose(values, expected, atol=1e-9)


@pytest.mark.parametrize(("name", "shape"), CASES)
def test_same_bits_whatever_the_step_or_the_chunk(name, shape, monkeypatch):
    points = sample(shape)
    fine = values_by_world(name, points)
    monkeypatch.setattr(lanes_module, "BLOCK_VALUES", 7)
    for step in (1, 2, 4, 50):
        for world, values in values_by_world(name, points[2:3], step).items():
            np.testing.assert_array_equal(values, fine[world][2:3])


@pytest.mark.parametrize("name", BUILTIN)
def test_a_fill_value_spoils_nothing_after_it(name):
    points = sample((9,))
    spoiled = values_by_world(name, np.hstack([np.full((4, 1), 1e36), points]))
    for ((start, stop),), values in values_by_world(name, points).items():
        np.testing.assert_array_equal(values, spoiled[((start + 1, stop + 1),)])


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("jaggedness(x0)", 1),
        ("jaggedness(x0, 2)", 2),
        ("convexness(x0, 1)", 0.25),
        ("convexness(x0, 1e30)", 0),
    ],
)
def test_lags_by_hand(text, value):
    assert ms.check(f"{text} = {value}", [[[0, 0, 1, 1, 3, 5]]])[0]


@pytest.mark.parametrize("lag", [0, 1.5, -2])
def test_a_lag_is_a_whole_number(lag):
    with pytest.raises(ms.FormulaError, match="lag is a whole number"):
        ms.check(f"convexness(x0, {lag}) > 0", [[[1, 2, 3]]])


def test_std_survives_a_large_offset():
    assert values_by_world("std", 1e9 + np.array([[[0.0, 2], [0, 2]]]))[(0, 2), (0, 2)] == 1


def test_soft_extremes_do_not_round_up_a_whole_share():
    assert ms.check("softmax(x0, 0.07) = 7", np.arange(1.0, 101)[None, None])[0]


def test_a_registered_function_sees_only_the_present_points_of_its_own_instance():
    ms.register_feature(lambda points: points.ndim * 100 + points.size, name="layout")
    X = [np.ones((1, 2, 3)), np.ones((1, 3, 2)), np.array([[[1, np.nan], [1, 1]]])]
    assert ms.check("layout(x0) = 206", X).tolist() == [True, True, False]
    assert ms.check("layout(x0) = 103", X).tolist() == [False, False, True]


@pytest.mark.parametrize(("function", "message"), [(lambda points: 0, "lambda"), (np.mean, "built-in")])
def test_bad_names_are_refused(function, message):
    with pytest.raises(ms.FormulaError, match=message):
        ms.register_feature(function)
