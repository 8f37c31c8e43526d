import numpy as np
import pytest
from scipy import stats

import modalsym as ms
from modalsym.selection import significance

RUNS = 100


def validated(X, y, groups=None, **options):
    selector = ms.FeatureSelector(**{"unsupervised": None, "supervised": ("spearman", 10)} | options)
    return selector.fit(X, y, groups).validation_


def noise(kind, rng):
    """Data whose labels say nothing, and its groups."""
    table, subjects = rng.normal(size=(60, 70)), np.arange(60) // 5
    if kind == "scene":
        fields = np.kron(rng.permutation(4).reshape(2, 2) % 2 + 1, np.ones((9, 9), int))
        return *ms.patches(rng.normal(size=(18, 18, 5)), fields, size=3), None
    if kind == "subjects":
        return table + 2 * rng.normal(size=(12, 70))[subjects], subjects % 2, subjects
    if kind == "within subjects":
        y = rng.integers(0, 2, 60)
        return table + 2 * rng.normal(size=(12, 2, 70))[subjects, y], y, subjects
    if kind == "rare values and a rare class":
        return (table > 2.2) * 1.0, np.arange(60) < 3, None
    return (
        table,
        {"two classes": subjects % 2, "many classes": subjects % 6, "numeric": rng.random(60)}[kind],
        None,
    )


@pytest.mark.parametrize(
    "kind",
    [
        "two classes",
        "many classes",
        "numeric",
        "rare values and a rare class",
        "subjects",
        "within subjects",
        "scene",
    ],
)
def test_noise_passes_in_about_one_run_of_twenty(kind, monkeypatch):
    monkeypatch.setattr(significance, "SHUFFLES", 39)  # the rate is the same, and the test quicker
    rng = np.random.default_rng(0)
    passes = sum(validated(*noise(kind, rng), random_state=run)["passed"].any() for run in range(RUNS))
    assert passes <= stats.binom.ppf(0.99, RUNS, 0.05)


def test_the_papers_validation_passes_noise_and_so_do_trials_taken_for_subjects():
    rng = np.random.default_rng(0)
    assert validated(*noise("two classes", rng), validation="paper")["passed"].any()
    assert validated(*noise("subjects", rng)[:2])["passed"].any()


@pytest.mark.parametrize("kind", ["two classes", "many classes", "numeric", "subjects", "within subjects"])
def test_a_real_effect_passes(kind):
    table, y, groups = noise(kind, np.random.default_rng(0))
    table[:, 66] += 30 * y
    tests = validated(table[:, 64:], y, groups)
    assert tests.query("passed")["column"].unique().tolist() == ["x2"]


def test_p_values_are_mann_and_whitneys_on_the_means_of_the_subjects():
    table, _, subjects = noise("subjects", np.random.default_rng(0))
    table, labels = table.round(), np.array(list("abc"))[np.arange(12) % 3]
    for groups in (None, subjects):
        units, own = (
            (table, labels[subjects]) if groups is None else (table.reshape(12, 5, -1).mean(axis=1), labels)
        )
        tests = validated(table, labels[subjects], groups, validation="paper", supervised=None, scaling=None)
        assert tests["column"].nunique() == 10
        for name, label, p_value in tests[["column", "class", "p_value"]].to_numpy():
            column = units[:, int(name[1:])]
            plain = stats.mannwhitneyu(column[own == label], column[own != label], False, method="asymptotic")
            assert p_value == pytest.approx(plain.pvalue)


@pytest.mark.parametrize("classes", [2, 3])
def test_corrected_p_values_are_those_of_plain_shuffling(classes):
    rng, y = np.random.default_rng(0), np.arange(24) % classes
    table = rng.normal(size=(24, 70)) + np.outer(y == 1, np.linspace(0, 1, 70))
    ranks, size = stats.rankdata(table, axis=0) - 12.5, 24 / classes
    deviation = np.sqrt(size * (24 - size) * 25 / 12)
    by_chance = [np.abs(np.eye(classes)[rng.permutation(y)].T @ ranks).max() / deviation for _ in range(4000)]
    tests = validated(table, y)
    expected = [np.mean(np.array(by_chance) >= abs(z) - 1e-9) for z in tests["z"]]
    np.testing.assert_allclose(tests["adjusted"], expected, atol=0.06)


def test_a_missing_group_is_an_error():
    with pytest.raises(ms.DataError, match="group of instance 2"):
        validated(np.eye(4), [0, 0, 1, 1], ["a", "b", None, "c"])
