"""Formulas as ASCII, Unicode and LaTeX. Printing never rounds a number."""

import functools
import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from modalsym.logic import formulas as f
from modalsym.logic.relations import Relation

KEYWORDS = frozenset({"true", "false", "size", "at", "within", "step"})
_IDENTIFIER = re.compile(r"[^\W\d]\w*")
_LATEX_SPECIALS = {ord(character): "\\" + character for character in "#$%&_{}"} | {
    ord("\\"): r"\textbackslash{}",
    ord("^"): r"\textasciicircum{}",
    ord("~"): r"\textasciitilde{}",
}
_OPERATORS = {f.Iff: ("<->", 0), f.Implies: ("->", 1), f.Or: ("|", 2), f.And: ("&", 3)}
_TIGHTEST = 4


def is_plain_name(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(name)) and name not in KEYWORDS


def quote(name: str) -> str:
    """A name as a formula spells it."""
    return name if is_plain_name(name) else json.dumps(name, ensure_ascii=not name.isprintable())


def number(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    digits, _, exponent = repr(float(value)).partition("e")
    return f"{digits}e{int(exponent)}" if exponent else digits.removesuffix(".0")


def slice_text(runs: Iterable[f.Run]) -> str:
    return ", ".join(":".join("" if end is None else str(end) for end in run) for run in runs)


@dataclass(frozen=True, eq=False)
class Style:
    #: Replacements for the ASCII symbols.
    symbols: Mapping[str, str]
    word: Callable[[str], str] = str
    inverse: Callable[[str], str] = lambda name: name + "i"
    number: Callable[[float], str] = number

    def __getitem__(self, symbol: str) -> str:
        return self.symbols.get(symbol, symbol)


STYLES = {
    "ascii": Style({"open": "<", "close": ">"}),
    "unicode": Style(
        {"open": "⟨", "close": "⟩", "!": "¬", "&": "∧", "|": "∨", "->": "→", "<->": "↔",
         "<=": "≤", ">=": "≥"},
        inverse=lambda name: name + ("\u0305" if len(name) == 1 else "i"),
    ),
    "latex": Style(
        {
            "open": r"\langle ", "close": r"\rangle ", "!": r"\neg ", "&": r"\wedge", "|": r"\vee",
            "->": r"\rightarrow", "<->": r"\leftrightarrow", "<=": r"\leq", ">=": r"\geq", ": ": r":\; ",
        },
        word=lambda text: rf"\text{{{text.translate(_LATEX_SPECIALS)}}}",
        inverse=lambda name: rf"\overline{{{name}}}",
        number=lambda value: re.sub(r"e(.*)", r" \\cdot 10^{\1}", number(value)),
    ),
}  # fmt: skip


def render(formula: f.Formula, style: str = "ascii") -> str:
    return _render(formula, STYLES[style], 0)


def render_feature(feature: f.Feature, style: Style) -> str:
    variable = style.word(quote(feature.variable))
    if feature.function is None:
        return variable
    parameter = "" if feature.parameter is None else f", {style.number(feature.parameter)}"
    return f"{style.word(feature.function)}({variable}{parameter})"


@functools.lru_cache(maxsize=1 << 12)
def _relation(relation: Relation, style: Style) -> str:
    return ",".join(
        "|".join(style.inverse(name[:-1]) if name.endswith("i") else name for name in union)
        for union in relation.names
    )


def _compared(atom: f.Comparison | f.Size, style: Style) -> str:
    return style.word("size") if isinstance(atom, f.Size) else render_feature(atom.feature, style)


def _render(formula: f.Formula, style: Style, context: int) -> str:
    """The text, in parentheses if it binds less tightly than `context`."""
    match formula:
        case f.Constant():
            return style.word("true" if formula.value else "false")
        case f.Letter():
            return style.word(quote(formula.name))
        case f.Comparison() | f.Size():
            left = _compared(formula, style)
            return f"{left} {style[formula.comparator]} {style.number(formula.threshold)}"
        case f.At() | f.Within():
            return f"{style.word(type(formula).__name__.lower())}({slice_text(formula.runs)})"
        case f.Not():
            # `!x > 1` would read the same, but looks like a comparison of `!x`.
            operand = _render(formula.operand, style, _TIGHTEST)
            bracketed = isinstance(formula.operand, f.Comparison | f.Size)
            return style["!"] + (f"({operand})" if bracketed else operand)
        case f.Modal():
            left, right = (style["open"], style["close"]) if isinstance(formula, f.Diamond) else ("[", "]")
            operand = _render(formula.operand, style, _TIGHTEST)
            return left + _relation(formula.relation, style) + right + operand
        case f.Stepped():
            header = style.word("step ") + ",".join(map(str, formula.step)) + style[": "]
            return header + _render(formula.body, style, 0)
    symbol, level = _OPERATORS[type(formula)]
    contexts = [level + 1] * len(formula.children)
    if isinstance(formula, f.Implies):
        contexts[1] = level
    parts = [_render(child, style, own) for child, own in zip(formula.children, contexts, strict=True)]
    text = f" {style[symbol]} ".join(parts)
    return f"({text})" if level < context else text
