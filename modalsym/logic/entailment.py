"""A sound, incomplete test of whether one formula implies another, to shorten rules without changing them."""

from collections.abc import Sequence

from modalsym.logic import formulas as f
from modalsym.logic.relations import UNIVERSAL, Relation

#: On any world, the first function's value is at most the second's.
_ORDERED = {("min", "max"), ("min", "median"), ("median", "max")}


def implies(premise: f.Formula, conclusion: f.Formula) -> bool:
    """True only if the conclusion holds wherever the premise does, on any data. Knows `!`, `&` and `<R>`."""
    if premise == conclusion or conclusion == f.TRUE:
        return True
    if isinstance(conclusion, f.And):
        return all(implies(premise, part) for part in conclusion.operands)
    if (
        isinstance(conclusion, f.Diamond)
        and conclusion.relation == UNIVERSAL
        and implies(premise, conclusion.operand)
    ):
        return True
    match premise, conclusion:
        case f.And(), _:
            return any(implies(part, conclusion) for part in premise.operands)
        case f.Not(), f.Not():
            return implies(conclusion.operand, premise.operand)
        case f.Diamond(), f.Diamond() if conclusion.relation == UNIVERSAL:
            return implies(premise.operand, conclusion)
        case f.Diamond(), f.Diamond():
            return _is_part(premise.relation, conclusion.relation) and implies(
                premise.operand, conclusion.operand
            )
        case f.Comparison(), f.Comparison():
            return _bounds(premise.feature, conclusion.feature, premise.comparator) and _tighter(
                premise, conclusion
            )
        case f.Size(), f.Size():
            return _tighter(premise, conclusion)
        case f.At() | f.Within(), f.Within():
            return all(map(_inside, premise.runs, conclusion.runs))
    return False


def _is_part(relation: Relation, other: Relation) -> bool:
    if relation.name or other.name:
        return relation == other
    return all(mask & ~other_mask == 0 for mask, other_mask in zip(relation.masks, other.masks, strict=True))


def _bounds(feature: f.Feature, other: f.Feature, comparator: str) -> bool:
    functions = (feature.function, other.function)
    ordered = (functions if ">" in comparator else functions[::-1]) in _ORDERED and comparator != "="
    return feature == other or (ordered and feature.variable == other.variable)


def _tighter(premise: f.Comparison | f.Size, conclusion: f.Comparison | f.Size) -> bool:
    if premise.comparator[0] != conclusion.comparator[0]:
        return False
    if premise.threshold == conclusion.threshold:
        return "=" in conclusion.comparator or "=" not in premise.comparator
    return bool(f.COMPARATORS[conclusion.comparator](premise.threshold, conclusion.threshold))


def _inside(run: f.Run, other: f.Run) -> bool:
    (start, stop), (other_start, other_stop) = run, other
    if any(end is not None and end < 0 for end in (*run, *other)):
        return run == other
    return (other_start or 0) <= (start or 0) and (
        other_stop is None or (stop is not None and stop <= other_stop)
    )


def with_conjunct(conjuncts: Sequence[f.Formula], new: f.Formula) -> Sequence[f.Formula]:
    """One more conjunct, unless another implies it, less those that it implies."""
    if any(implies(old, new) for old in conjuncts):
        return conjuncts
    return [*(old for old in conjuncts if not implies(new, old)), new]
