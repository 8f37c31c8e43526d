import math

import numpy as np
import pytest

import modalsym as ms
from modalsym.checking.witnesses import _Finder, find_evidence
from modalsym.logic import formulas as f
from tests import twins
from tests.generators import random_formula, random_instances, random_relation


def audit(evidence, origin, instance, step):
    """Hold each piece of evidence against the brute-force reading of the logic."""

    def true_at(formula, world):
        return world in twins.true_worlds(formula.with_step(step), instance)

    if evidence.role != "instance":
        modal, worlds = evidence.formula, twins.all_worlds(instance.shape[1:], step)
        reached = [world for world in worlds if twins.related(modal.relation, origin, world)]
        assert evidence.holds == true_at(modal, origin)
        existential = isinstance(modal, f.Diamond)
        roles = {(True, True): "witness", (False, False): "counterexample"}
        assert evidence.role == roles.get((existential, evidence.holds), "nearest")
        if evidence.world is None:
            assert not reached
            return
        assert evidence.world in reached
        assert true_at(modal.operand, evidence.world) == evidence.holds
    for reading in evidence.readings:
        assert reading.holds == true_at(reading.atom, evidence.world)
        if isinstance(reading.atom, f.Comparison):
            feature = reading.atom.feature
            points = instance[int(feature.variable[1:])][tuple(slice(*run) for run in evidence.world)]
            assert reading.value == pytest.approx(twins.feature_value(feature.function, points), nan_ok=True)
    for own in evidence.steps:
        audit(own, evidence.world, instance, step)


@pytest.mark.parametrize(
    ("shape", "step", "count"), [((6,), 1, 80), ((9,), 2, 30), ((3, 3), 1, 30), ((2, 2, 2), 1, 15)]
)
def test_evidence_agrees_with_brute_force(shape, step, count):
    rng, roles = np.random.default_rng(len(shape) + step), set()
    for turn in range(count):
        instances = random_instances(rng, 2, shape, missing=0.2 * (turn % 2), ragged=turn % 3 == 0)
        formula = random_formula(rng, len(shape), 2, step)
        formula = (f.Diamond, f.Box)[turn % 4 // 2](ms.parse("<U>p").relation, formula).with_step((step,))
        evidence = find_evidence(formula, ms.Dataset(instances), 1)
        assert evidence.holds == twins.holds_on(formula, instances[1])
        audit(evidence, None, instances[1], (step,))
        roles |= {own.role for own in evidence.walk()}
    assert roles == {"instance", "witness", "counterexample", "nearest"}


@pytest.mark.parametrize("shape", [(7,), (3, 4)])
def test_the_nearest_miss_has_the_most_extreme_value_within_reach(shape):
    rng = np.random.default_rng(0)
    worlds = twins.all_worlds(shape)
    for _ in range(25):
        instance, relation = rng.normal(size=(1, *shape)), random_relation(rng, len(shape))
        start = worlds[rng.integers(len(worlds))]
        means = [
            instance[0][tuple(slice(*run) for run in world)].mean()
            for world in worlds
            if twins.related(relation, start, world)
        ]
        for text, extreme in ((f"<{relation}>mean(x0) > 99", max), (f"[{relation}]mean(x0) > -99", min)):
            (step,) = find_evidence(ms.parse(text), ms.Dataset([instance]), 0, start).steps
            assert [own.value for own in step.readings] == pytest.approx([extreme(means)] if means else [])


def test_a_margin_is_positive_just_where_the_formula_holds():
    rng = np.random.default_rng(1)
    for _ in range(60):
        formula = random_formula(rng, 1, 3)
        finder = _Finder(formula, ms.Dataset(random_instances(rng, 1, (6,), missing=0.2)), 0)
        assert np.array_equal(finder.margin(formula) > 0, finder.truth(formula))


def test_the_tightest_case_of_an_implication_meets_its_premise():
    # The 3.9 is nearer to being a peak than the -1 is to being no dip, but it is no peak.
    X = ms.Dataset([[[9, -5, 3.9, 0, 9, -1, 0]]])
    (step,) = find_evidence(ms.parse("[U](min(x0) > 4 -> <A>max(x0) < 0)"), X, 0).steps
    assert (step.role, step.world, step.steps[0].world) == ("nearest", ((4, 5),), ((5, 6),))


def test_a_witness_is_the_whole_episode_or_the_one_point():
    X = ms.Dataset([[[0, 5, 9, 6, 0]]])
    found = [find_evidence(ms.parse(f"<U>{name}(x0) > 4"), X, 0).steps[0].world for name in ("min", "max")]
    assert found == [((1, 4),), ((2, 3),)]


def test_a_variable_with_no_values():
    (step,) = find_evidence(ms.parse("<U>mean(x0) > 0"), ms.Dataset([[[np.nan] * 3]]), 0).steps
    assert step.role == "nearest" and math.isnan(step.readings[0].value)


def test_a_frame_too_large_for_margins_is_refused():
    with pytest.raises(ms.LimitError, match="explaining"):
        find_evidence(ms.parse("<U>max(x0) > 0"), ms.Dataset(np.zeros((1, 1, 10_000))), 0)


def test_a_formula_about_the_whole_instance_needs_no_frame():
    evidence = find_evidence(ms.parse("mean(x0) > 0"), ms.Dataset(np.ones((1, 1, 100_000))), 0)
    assert (evidence.holds, evidence.world, evidence.readings[0].value) == (True, ((0, 100_000),), 1)
