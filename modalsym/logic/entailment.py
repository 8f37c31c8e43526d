"""A sound, incomplete test of whether one formula implies another, to shorten rules without changing them."""

import itertools
from collections.abc import Sequence

from modalsym.logic import formulas as f
from modalsym.logic.relations import UNIVERSAL, Relation

#: On any world, the first function's value is at most the second's.
_ORDERED = set(itertools.combinations(f.RANKED_FUNCTIONS, 2))


def implies(premise: f.Formula, conclusion: f.Formula) -> bool:
    """True only if the conclusion holds wherever the premise does, on any data. Knows `!`, `&` and `<R>`."""
    # A comparison follows only from one of the same feature and direction, so from a formula with its bit.
    if conclusion.sketch & premise.sketch != conclusion.sketch:
        return False
    if premise == conclusion or conclusion == f.TRUE:
        return True
    if isinstance(conclusion, f.And):
        return all(implies(premise, part) for part in conclusion.operands)
    anywhere = isinstance(conclusion, f.Diamond) and conclusion.relation == UNIVERSAL
    if anywhere and implies(premise, conclusion.children[0]):
        return True
    match premise, conclusion:
        case f.And(), _:
            return any(implies(part, conclusion) for part in premise.operands)
        case f.Not(), f.Not():
            return implies(conclusion.operand, premise.operand)
        case f.Diamond(), f.Diamond() if anywhere:
            return implies(premise.operand, conclusion)
        case f.Diamond(), f.Diamond() if _is_part(premise.relation, conclusion.relation):
            return implies(premise.operand, conclusion.operand)
        case f.Comparison(), f.Comparison() if _bounds(premise, conclusion):
            return _tighter(premise, conclusion)
        case f.Size(), f.Size():
            return _tighter(premise, conclusion)
        case f.At() | f.Within(), f.Within():
            return all(map(_inside, premise.runs, conclusion.runs))
    return False


def _is_part(relation: Relation, other: Relation) -> bool:
    if relation.name or other.name:
        return relation == other
    return all(mask & ~other_mask == 0 for mask, other_mask in zip(relation.masks, other.masks, strict=True))


def _bounds(premise: f.Comparison, conclusion: f.Comparison) -> bool:
    """Whether the conclusion's feature is at least as far, in the direction asked, as the premise's."""
    feature, other = premise.feature, conclusion.feature
    if feature == other:
        return True
    low, high = (feature, other) if ">" in premise.comparator else (other, feature)
    ordered = (low.function, high.function) in _ORDERED
    return ordered and low.variable == high.variable and premise.comparator != "="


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
    kept, sketch = [], new.sketch
    for old in conjuncts:
        # `implies` starts with these tests too, but a forest's rules would make millions of calls.
        shared = old.sketch & sketch
        if shared == sketch and implies(old, new):
            return conjuncts
        if not (shared == old.sketch and implies(new, old)):
            kept.append(old)
    kept.append(new)
    return kept
