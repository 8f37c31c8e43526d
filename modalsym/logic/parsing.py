"""Text to formulas, by the grammar in `hsd.lark`."""

import functools
import json
import math
import unicodedata
from importlib import resources

import lark
from lark import Token

from modalsym.errors import FormulaError, LimitError
from modalsym.logic import formulas as f
from modalsym.logic.relations import Relation

MAX_LENGTH = 1_000_000

_EXPECTED = {
    "_IFF": "'<->'", "_IMPLIES": "'->'", "_OR": "'|'", "_AND": "'&'", "_NOT": "'!'", "_OPEN": "'<'",
    "_CLOSE": "'>'", "COMPARATOR": "a comparison (< <= = >= >)", "RELATION": "a relation", "NAME": "a name",
    "STRING": "a quoted name", "INTEGER": "a whole number", "NUMBER": "a number", "$END": "the end",
}  # fmt: skip


class _Misplaced(Exception):
    """A mistake that the grammar lets through, with the token where it starts."""

    def __init__(self, token: Token, message: str) -> None:
        super().__init__(message)
        self.position = token.start_pos or 0


@lark.v_args(inline=True)
class _Builder(lark.Transformer):
    def start(self, step: tuple[int, ...] | None, formula: f.Formula) -> f.Formula:
        return formula.with_step(step or ())

    def step(self, *steps: Token) -> tuple[int, ...]:
        return tuple(map(int, steps))

    def iff(self, left: f.Formula, right: f.Formula) -> f.Formula:
        return f.Iff(left, right)

    def implies(self, left: f.Formula, right: f.Formula) -> f.Formula:
        return f.Implies(left, right)

    def disjunction(self, *operands: f.Formula) -> f.Formula:
        return f.disjunction(operands)

    def conjunction(self, *operands: f.Formula) -> f.Formula:
        return f.conjunction(operands)

    def negation(self, operand: f.Formula) -> f.Formula:
        return f.Not(operand)

    def diamond(self, relation: Relation, operand: f.Formula) -> f.Formula:
        return f.Diamond(relation, operand)

    def box(self, relation: Relation, operand: f.Formula) -> f.Formula:
        return f.Box(relation, operand)

    def true(self) -> f.Formula:
        return f.TRUE

    def false(self) -> f.Formula:
        return f.FALSE

    def size(self, comparator: Token, threshold: Token) -> f.Formula:
        return f.Size(_comparator(comparator), _number(threshold))

    def at(self, *runs: f.Run) -> f.Formula:
        return f.At(runs)

    def within(self, *runs: f.Run) -> f.Formula:
        return f.Within(runs)

    def comparison(self, feature: f.Feature, comparator: Token, threshold: Token) -> f.Formula:
        return f.Comparison(feature, _comparator(comparator), _number(threshold))

    def letter(self, name: str) -> f.Formula:
        return f.Letter(name)

    def feature(self, function: Token, variable: str, parameter: Token | None) -> f.Feature:
        return f.Feature(str(function), variable, None if parameter is None else _number(parameter))

    def variable(self, name: str) -> f.Feature:
        return f.Feature(None, name)

    def name(self, token: Token) -> str:
        try:
            return str(token) if token.type == "NAME" else json.loads(token)
        except ValueError:
            raise _Misplaced(token, "A quoted name must be a valid JSON string.") from None

    def run(self, start: Token | None, stop: Token | None) -> f.Run:
        return (None if start is None else int(start), None if stop is None else int(stop))

    def relation(self, *axes: tuple[Token, ...]) -> Relation:
        try:
            return Relation.from_names([[_relation_name(token) for token in union] for union in axes])
        except FormulaError as error:
            raise _Misplaced(axes[0][0], str(error)) from None

    def union(self, *names: Token) -> tuple[Token, ...]:
        return names


def _comparator(token: Token) -> str:
    return str(token).replace("≤", "<=").replace("≥", ">=")


def _number(token: Token) -> float:
    if math.isinf(float(token)):
        raise _Misplaced(token, "This number is too large for 64-bit floating point.")
    return float(token)


def _relation_name(token: Token) -> str:
    marked = unicodedata.normalize("NFD", str(token))
    plain = marked.replace("\u0304", "").replace("\u0305", "")
    return plain if plain == marked else plain + "i"


@functools.cache
def _parser() -> lark.Lark:
    grammar = resources.files("modalsym.logic").joinpath("hsd.lark").read_text(encoding="utf-8")
    return lark.Lark(grammar, parser="lalr", transformer=_Builder(), start=["start", "feature"])


def _pointed(text: str, position: int, message: str) -> FormulaError:
    line_start = text.rfind("\n", 0, position) + 1
    before = text[max(line_start, position - 60) : position].expandtabs(1)
    after = text[position : position + 40].split("\n")[0]
    line = text.count("\n", 0, position) + 1
    place = f"line {line}, " * ("\n" in text.strip()) + f"column {position - line_start + 1}"
    return FormulaError(
        f"Cannot read the formula at {place}:\n  {before}{after}\n  {' ' * len(before)}^\n{message}"
    )


def _read(text: str, start: str) -> object:
    if len(text) > MAX_LENGTH:
        raise LimitError(f"A formula may have {MAX_LENGTH:,} characters, and this one has {len(text):,}.")
    reader = _parser().parse_interactive(text, start)
    try:
        for _ in reader.iter_parse():
            # Refuse at once, and not after the whole text. A level of nesting stacks at most 4 symbols.
            if len(reader.parser_state.state_stack) > 8 * f.MAX_NESTING:
                raise LimitError(f.TOO_DEEP)
        return reader.feed_eof()
    except _Misplaced as error:
        raise _pointed(text, error.position, str(error)) from None
    except lark.UnexpectedInput as error:
        ended = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
        position = len(text.rstrip()) if ended else error.pos_in_stream or 0
        expected = sorted(
            _EXPECTED.get(name) or repr(_parser().get_terminal(name).pattern.value)
            for name in reader.accepts()
        )
        options = ", ".join(expected[:-1]) + " or " * (len(expected) > 1) + expected[-1]
        raise _pointed(text, position, f"Expected {options}.") from None


@functools.lru_cache(maxsize=256)
def _cached(text: str) -> f.Formula:
    formula = _read(text, "start")
    assert isinstance(formula, f.Formula)
    return formula


def parse(text: str | f.Formula) -> f.Formula:
    """Read a formula, in ASCII or Unicode. A formula is returned as it is.

    >>> print(parse("[U](max(red)>125 → ⟨EC⟩min(green)<64)"))
    [U](max(red) > 125 -> <EC>min(green) < 64)
    """
    if isinstance(text, f.Formula):
        return text
    if not isinstance(text, str):
        raise FormulaError(f"Expected a formula or its text, and got {type(text).__name__}.")
    return _cached(text)


def parse_feature(text: str) -> f.Feature:
    """Read `max(red)`, `quantile(red, 0.9)` or a bare variable."""
    feature = _read(text, "feature")
    assert isinstance(feature, f.Feature)
    return feature
