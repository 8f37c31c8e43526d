import pickle
from pathlib import Path

import numpy as np
import pytest

import modalsym as ms
from modalsym.logic import formulas as f
from modalsym.logic import parsing
from modalsym.logic.relations import relation_set
from tests.generators import random_formula


def test_printed_formulas_read_back_equal():
    rng = np.random.default_rng(0)
    for _ in range(300):
        formula = random_formula(rng, rng.integers(1, 4), 4).with_step([rng.integers(1, 3)])
        assert str(formula).isascii()
        assert ms.parse(str(formula)) == formula == ms.parse(formula.unicode())
        assert hash(pickle.loads(pickle.dumps(formula))) == hash(formula)


@pytest.mark.parametrize(
    "name", ["left hand", 'a"b', "1st", "size", "température", "温度", "a\\b\n", "", "तापमान"]
)
def test_any_name_survives(name):
    formula = f.Comparison(f.Feature("max", name), ">", 1.0) & f.Letter(name)
    assert ms.parse(str(formula)) == formula


@pytest.mark.parametrize("value", [1e-9, 1e9 + 0.5, 0.1 + 0.2, -1e22, 5e-324, 1.7e308, 1e100, 1 + 1e-12])
def test_numbers_are_never_rounded(value):
    assert ms.parse(str(f.Size("<", value))).threshold == value


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("!p & q | r -> s -> t <-> u", "((((!p) & q) | r) -> (s -> t)) <-> u"),
        ("<A>p & [B]q", "(<A>p) & ([B]q)"),
        ("¬⟨A̅⟩p ∧ 〈Ē〉q ∨ [G]x ≤ 1 → y ≥ 2 ↔ true", "!<Ai>p & <Ei>q | [U]x <= 1 -> y >= 2 <-> true"),
        ("<O|A>p", "<A|O>p"),
        ("step 1: p", "p"),
        ("x<-1", "x < -1.0"),
    ],
)
def test_spellings(text, same):
    assert ms.parse(text) == ms.parse(same)


def test_latex_keeps_names_as_text():
    assert (
        ms.parse('<Ai>"a_$" <= 1e-9').latex()
        == r'\langle \overline{A}\rangle \text{"a\_\$"} \leq 1 \cdot 10^{-9}'
    )


def test_operators_keep_the_step():
    p, q = ms.parse("step 2: p"), ms.parse("step 2: q")
    assert str(~p & (p | q)) == "step 2: !p & (p | q)"
    with pytest.raises(ms.FormulaError, match="cannot be joined"):
        p & ms.parse("q")


def test_formulas_are_immutable():
    with pytest.raises(AttributeError):
        ms.parse("p & q").operands = ()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max(x > 1", r"max\(x > 1\n {8}\^\nExpected '\)' or ','"),
        ("max(x) >", r"\^\nExpected a number"),
        ("<ec>p", "Did you mean 'EC'"),
        ("<EC,A>p", "stands alone"),
        ("x > 1e999", "too large"),
        (r'"\q"', "JSON"),
        ("step 0: p", "from 1 up"),
    ],
)
def test_mistakes_are_pointed_at(text, message):
    with pytest.raises(ms.FormulaError, match=message):
        ms.parse(text)


@pytest.mark.parametrize(
    "text",
    ["!" * 100_000 + "p", "(" * 100_000, "p -> " * 200 + "p", "p <-> " * 200 + "p", "p" * 2_000_000],
    ids=["negations", "parentheses", "implications", "equivalences", "length"],
)
def test_limits(text):
    with pytest.raises(ms.LimitError):
        ms.parse(text)


def test_long_and_deep_formulas_within_the_limits():
    for text in (" & ".join(f"p{index}" for index in range(3000)), "<A>(p & " * 64 + "q" + ")" * 64):
        formula = ms.parse(text)
        assert str(pickle.loads(pickle.dumps(formula))) == text


@pytest.mark.parametrize(
    ("name", "d", "count"), [("IA", 1, 12), ("IA", 2, 168), ("IA7", 2, 48), ("IA3", 1, 3), ("RCC5", 3, 4)]
)
def test_relation_sets(name, d, count):
    assert len(relation_set(name, d)) == count


def test_the_grammar_link_is_the_grammar():
    link = Path(__file__).parents[2] / "grammar" / "hsd.lark"
    assert link.read_bytes() == Path(parsing.__file__).with_name("hsd.lark").read_bytes()
