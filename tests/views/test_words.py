import numpy as np
import pytest

import modalsym as ms
from modalsym.logic.relations import ALLEN, RCC5, RCC8
from tests.generators import random_formula

SERIES, IMAGES = np.zeros((1, 1, 9)), np.zeros((1, 1, 9, 9))


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("x > 1 & !(y <= 2)", "x is above 1 and y is not at most 2"),
        ("!(min(x) > 1)", "x does not stay above 1"),
        ("!(max(x) > 1e-9)", "x never goes above 1e-9"),
        ("convexness(x, 4) > 0.5", "the convexness of x at a lag of 4 is above 0.5"),
        ("softmin(x, 0.8) > 1", "x stays above 1 for at least 80% of its points"),
        ("p & (q | r)", "p holds and (q holds or r holds)"),
        ("!(p & q)", "it is false that (p holds and q holds)"),
        (
            "<U>(p & <A>q)",
            "there is an interval where p holds and that is directly followed by an interval where q holds",
        ),
        ("[U](p -> <D>q)", "every interval where p holds strictly contains an interval where q holds"),
        ("!<U>(p & !<D>q)", "every interval where p holds strictly contains an interval where q holds"),
        ("[U](p -> !<B>q)", "no interval where p holds begins with an interval where q holds"),
        ("[U](p -> [B]!q)", "every interval where p holds begins with no interval where q holds"),
        ("[U](p -> q)", "in every interval where p holds, q holds"),
        ("![U]p", "there is an interval where p does not hold"),
        ("<U>(p & !<PPi>p)", "there is a maximal interval where p holds"),
        ("!<U>(p & !<PPi>p)", "there is no maximal interval where p holds"),
        (
            "[U](p & !<PPi>p -> <E>q)",
            "every maximal interval where p holds ends with an interval where q holds",
        ),
        (
            "<U>(p & !<PPi>q)",
            "there is an interval where p holds and that lies inside no interval where q holds",
        ),
        (
            "<U>(p & q & !<PPi>p)",
            "there is an interval where p holds and q holds and that lies inside no interval where p holds",
        ),
        ("!<U>(at(3:4) & max(x) > 2)", "over point 3, x never goes above 2"),
        (
            "<U>(within(4:) & size >= 2 & p)",
            "there is an interval of at least 2 points within points 4 to the end where p holds",
        ),
        ("<U>(within(-3:) & p)", "there is an interval within the slice -3: where p holds"),
        ("<B>p", "the whole instance begins with an interval where p holds"),
    ],
)
def test_wording(formula, words):
    assert ms.describe(formula, SERIES) == words


def test_the_noun_follows_the_data_or_else_the_formula():
    assert ms.describe("<U>p") == "there is a region where p holds"
    assert ms.describe("<U>p", IMAGES) == "there is a rectangle where p holds"
    assert ms.describe("<U>(at(1:3, 0:) & p)") == "over rows 1 to 2, p holds"


def test_positions_are_given_in_the_units_that_a_model_remembers():
    X = ms.Dataset(SERIES, axes=[ms.Axis(origin=10, spacing=0.1, unit="s")])
    words = ms.describe("<U>(within(1:4) & size >= 3)", ms.ModalTreeClassifier().fit(X, [0]))
    assert words == "there is an interval of at least 3 points (0.3 s) within points 1 to 3 (10.1 to 10.3 s)"


@pytest.mark.parametrize("names", [ALLEN, RCC8, RCC5])
def test_each_relation_of_a_family_has_words_of_its_own(names):
    assert len({ms.describe(f"<U><{name}>p") for name in names}) == len(names)


@pytest.mark.parametrize("X", [SERIES, IMAGES])
def test_any_formula_has_words_that_differ_from_its_negation(X):
    rng = np.random.default_rng(0)
    for _ in range(300):
        formula = random_formula(rng, X.ndim - 2, 3)
        words = ms.describe(formula, X)
        assert words != ms.describe(~formula, X)
        assert words.count("(") == words.count(")") and not set(words) & set("<>[]&|!")
