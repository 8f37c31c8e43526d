import json

import numpy as np
import pytest

import modalsym as ms
from modalsym.checking import checker, lone
from modalsym.checking.kripke import kripke_structure
from modalsym.logic import formulas as f
from modalsym.logic.relations import ALLEN, RCC5, RCC8, Relation
from tests import twins
from tests.generators import random_formula, random_instances, random_relation
from tests.shared import shared

pytestmark = pytest.mark.filterwarnings("ignore:The relation")


def as_worlds(bounds):
    return [tuple(map(tuple, world)) for world in np.asarray(bounds).tolist()]


@pytest.mark.parametrize("shape", [(7,), (4, 3), (2, 3, 2), (2, 1, 2, 2)])
def test_worlds_agree_with_the_twin(shape):
    rng = np.random.default_rng(len(shape))
    for _ in range(120):
        step = int(rng.choice([1, 1, 2]))
        formula = random_formula(rng, len(shape), 3, step).with_step([step])
        X = random_instances(rng, 1, shape, missing=rng.choice([0, 0.3]))
        assert as_worlds(ms.worlds(formula, X)) == sorted(twins.true_worlds(formula, X[0])), formula


@pytest.mark.parametrize("ragged", [False, True])
@pytest.mark.parametrize(("shape", "count"), [((6,), 70), ((6,), 3), ((3, 3), 9), ((2, 2, 2), 9)])
def test_check_agrees_with_the_twin(shape, count, ragged):
    rng = np.random.default_rng(count)
    for _ in range(25):
        step = int(rng.choice([1, 2]))
        formula = random_formula(rng, len(shape), rng.integers(4), step).with_step([step])
        X = random_instances(rng, count, shape, missing=rng.choice([0, 0.3]), ragged=ragged)
        assert ms.check(formula, X).tolist() == [twins.holds_on(formula, x) for x in X], formula


@pytest.mark.parametrize(
    ("shape", "names"),
    [
        ((5,), [*ALLEN[:-1], "A|O|Di"]),
        ((3, 3), [*RCC8, *RCC5, *(f"{a},{b}" for a in ALLEN for b in ALLEN)]),
        ((3, 2, 3), RCC8),
    ],
)
def test_every_relation_joins_the_right_pairs(shape, names):
    graph = kripke_structure(np.zeros((1, 1, *shape)), relations=names)
    worlds = twins.all_worlds(shape)
    relations = [Relation.from_text(name) for name in names if name != "=,="]
    expected = {(a, b, str(r)) for r in relations for a in worlds for b in worlds if twins.related(r, a, b)}
    assert set(graph.edges) == expected


def test_agrees_with_sole():
    for line in shared("sole_truth.jsonl").read_text().splitlines():
        case = json.loads(line)
        assert as_worlds(ms.worlds(case["formula"], [case["data"]])) == sorted(as_worlds(case["worlds"]))


def test_batches_do_not_change_the_result(monkeypatch):
    X = random_instances(np.random.default_rng(0), 300, (8,), ragged=True)
    formula = "<U>(min(x0) > 2 & <A>mean(x1) < 1)"
    one_by_one = [ms.check(formula, [x])[0] for x in X]
    monkeypatch.setattr(checker, "_BATCH_WORLDS", 1)
    assert ms.check(formula, X).tolist() == one_by_one
    assert 0 < sum(one_by_one) < len(X)


@pytest.mark.parametrize("shape", [(13, 12), (3, 4, 11)])
def test_a_lone_instance_gives_the_same_worlds_when_packed_along_an_axis(shape, monkeypatch):
    rng = np.random.default_rng(0)
    X = random_instances(rng, 1, shape)
    formulas = [
        f.Diamond(random_relation(rng, len(shape)), ms.parse("min(x0) > 3 & max(x1) < 1")) for _ in range(30)
    ]
    expected = [ms.worlds(formula, X) for formula in formulas]
    monkeypatch.setattr(lone, "LONE_FROM", 0)
    for formula, worlds in zip(formulas, expected, strict=True):
        np.testing.assert_array_equal(ms.worlds(formula, X), worlds)


def test_tables():
    X = ms.Dataset([[1, 2], [3, np.nan]], variables=["a", "b c"])
    assert ms.check('a > 0 & !("b c" < 5)', X).tolist() == [False, True]
    assert ms.worlds("a = 1", X).shape == (1, 0, 2)


def test_letters():
    model = ms.IntervalModel((10,), {"p": [np.s_[0:3], np.s_[4:5]], "q": [np.s_[3:4]]})
    assert as_worlds(ms.worlds("p & <A>q", model)) == [((0, 3),)]
    X = ms.Dataset(np.zeros((2, 1, 4)), letters={"alarm": [[], [np.s_[-2:]]]})
    assert ms.check("<E>alarm", X).tolist() == [False, True]
    assert ms.check("<E>alarm", X[::-1]).tolist() == [True, False]


def test_no_value_is_false_either_way():
    X = np.full((1, 1, 3), np.nan)
    assert ms.check("!(mean(x0) < 1) & !(mean(x0) >= 1) & !(max(x0) < 1) & count(x0) = 0", X)[0]


def test_the_deepest_formula_is_checked():
    assert ms.check("<U>" * f.MAX_NESTING + "max(x0) > 0", np.ones((1, 1, 2)))[0]


def test_no_instances():
    assert ms.check("<U>max(x0) > 0", np.ones((0, 1, 2))).shape == (0,)


@pytest.mark.filterwarnings("error")
def test_warns_of_a_modality_that_reaches_nothing():
    X = np.ones((1, 1, 3))
    with pytest.warns(UserWarning, match="reaches nothing"):
        ms.check("!<A>true", X)
    assert ms.check("<D><A>true", X)[0]


@pytest.mark.parametrize(
    ("text", "shape", "message"),
    [
        ("max(rde) > 1", (3,), "Did you mean 'red'"),
        ("maen(red) > 1", (3,), "Did you mean 'mean'"),
        ("<A>true", (3, 3), "names 1 axis, and the data has 2"),
        ("slope(red) > 1", (3, 3), "series only"),
        ("quantile(red) > 1", (3,), "between 0 and 1"),
        ("red > 1", (3,), "Name a function"),
        ("red", (3,), "is a variable"),
        ("max(red) > 1", (), "laid out"),
        ("<U>red > 1", (), "laid out"),
        ("step 2: <U>at(1:4)", (6,), "multiple of the step"),
        ("step 2,2: <U>true", (6,), "names 2 axes"),
    ],
)
def test_mistakes_are_named(text, shape, message):
    with pytest.raises(ms.FormulaError, match=message):
        ms.check(text, ms.Dataset(np.ones((1, 1, *shape)), variables=["red"]))


def test_a_huge_frame_is_refused_with_a_step_that_fits():
    X = np.zeros((1, 1, 2048, 2048), np.uint8)
    with pytest.raises(ms.LimitError, match="`step 12,11` would fit, but it changes the question.*segments"):
        ms.check("<U>max(x0) > 1", X)
    assert ms.check("max(x0) < 1", X)[0]
