"""The English for each comparison, relation and position."""

from modalsym.data.dataset import Axis
from modalsym.features.builtin import BUILTIN
from modalsym.logic import formulas as f
from modalsym.logic.printing import number
from modalsym.logic.relations import Relation

AMOUNTS = {"<": "fewer than", "<=": "at most", "=": "exactly", ">=": "at least", ">": "more than"}
_SIDES = {"<": "below", "<=": "at most", "=": "exactly", ">=": "at least", ">": "above"}
#: An extreme speaks of every point or of some. A denial stays a denial, since a world may have no value.
_EXTREMES = {
    ("min", ">"): ("stays above", "does not stay above"),
    ("min", ">="): ("stays at or above", "does not stay at or above"),
    ("max", "<"): ("stays below", "does not stay below"),
    ("max", "<="): ("stays at or below", "does not stay at or below"),
    ("max", ">"): ("goes above", "never goes above"),
    ("max", ">="): ("goes up to at least", "never goes up to"),
    ("min", "<"): ("goes below", "never goes below"),
    ("min", "<="): ("goes down to", "never goes down to"),
}
_FUNCTIONS = {
    "min": "lowest value", "max": "highest value", "std": "standard deviation", "count": "number of points",
    "peaks": "number of peaks", "deriv": "rate of change", "change": "net change", "maxdiff": "largest step",
    "mindiff": "lowest step", "stddiff": "standard deviation of the steps",
}  # fmt: skip
#: What the current world does to the one that a relation leads to.
VERBS = {
    "A": "is directly followed by", "O": "overlaps the start of", "L": "is followed, after a gap, by",
    "D": "strictly contains", "B": "begins with", "E": "ends with",
    "Ai": "directly follows", "Oi": "overlaps the end of", "Li": "follows, after a gap,",
    "Di": "lies strictly inside", "Bi": "is the beginning of", "Ei": "is the end of", "=": "coincides with",
    "A|O": "runs on into", "Ai|Oi": "runs on from", "D|B|E": "contains", "Di|Bi|Ei": "lies inside",
    "A|L": "is followed by", "Ai|Li": "follows",
    "A|O|D|B|E|Ai|Oi|Di|Bi|Ei": "touches or overlaps",
    "DC": "lies apart from", "EC": "touches", "PO": "partly overlaps", "DR": "shares no point with",
    "TPP": "contains, at its edge,", "NTPP": "contains, clear of its edge,", "PP": "contains",
    "TPPi": "lies inside, and at the edge of,", "NTPPi": "lies strictly inside", "PPi": "lies inside",
}  # fmt: skip


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _feature(feature: f.Feature) -> str:
    if feature.function is None:
        return feature.variable
    if feature.function == "quantile" and feature.parameter is not None:
        return f"the {number(feature.parameter)} quantile of {feature.variable}"
    name = f"the {_FUNCTIONS.get(feature.function, feature.function)}"
    if feature.parameter is None:
        return f"{name} of {feature.variable}"
    if feature.function in BUILTIN and BUILTIN[feature.function].parameter == "lag":
        return f"{name} of {feature.variable} at a lag of {number(feature.parameter)}"
    return f"{name} ({number(feature.parameter)}) of {feature.variable}"


def comparison(atom: f.Comparison, holds: bool) -> str:
    function, threshold = atom.feature.function or "", number(atom.threshold)
    if forms := _EXTREMES.get((function.removeprefix("soft"), atom.comparator)):
        if atom.feature.parameter is None:
            return f"{atom.feature.variable} {forms[not holds]} {threshold}"
        if holds and forms[0].startswith("stays"):
            share = f"{atom.feature.parameter * 100:.12g}%"
            return f"{atom.feature.variable} {forms[0]} {threshold} for at least {share} of its points"
    return f"{_feature(atom.feature)} is {'' if holds else 'not '}{_SIDES[atom.comparator]} {threshold}"


def verb(relation: Relation) -> str:
    verbs = [
        VERBS.get("|".join(union)) or " or ".join(VERBS[name] for name in union) for union in relation.names
    ]
    if len(verbs) == 1:
        return verbs[0]
    ways = ["from top to bottom", "from left to right"] if len(verbs) == 2 else []
    ways = ways or [f"along axis {axis}" for axis in range(len(verbs))]
    return " and ".join(f"({way}) {own}" for way, own in zip(ways, verbs, strict=True))


def point_names(d: int) -> list[str]:
    """What a place along each axis is called."""
    known = {1: ["point"], 2: ["row", "column"], 3: ["layer", "row", "column"]}
    return known.get(d) or [f"axis {axis} point" for axis in range(d)]


def measure(value: float) -> str:
    """A position in an axis's units, without the noise of floating point."""
    return f"{value:.12g}"


def run(name: str, start: int | None, stop: int | None, axis: Axis | None) -> str:
    """A run by its first and last points.

    >>> run("point", 4, 9, Axis(spacing=0.25, unit="s")), run("row", 2, None, None)
    ('points 4 to 8 (1 to 2 s)', 'rows 2 to the end')
    """
    first = start or 0
    last = "" if stop == first + 1 else " to the end" if stop is None else f" to {stop - 1}"
    text, units = f"{name}{'s' * bool(last)} {first}{last}", measured(first, stop, axis)
    return f"{text} ({units})" if units else text


def measured(start: int, stop: int | None, axis: Axis | None) -> str:
    if axis is None or axis == Axis():
        return ""
    ends = [start] if stop is None or stop == start + 1 else [start, stop - 1]
    text = f"{' to '.join(measure(axis.position(end)) for end in ends)} {axis.unit}".strip()
    return "from " * (stop is None) + text
