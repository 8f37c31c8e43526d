"""How hard, and among what, a tree searches. The numbers were chosen by cross-validation on training splits."""

import math
from typing import NamedTuple

from modalsym.trees.search import ALL, Effort

_SERIES_FAMILIES = (("mean", "slope", "deriv"), ("bend", "twist", "ripple"))
_IMAGE_FAMILIES = (("mean",), ("min", "max"))


class Style(NamedTuple):
    effort: Effort
    #: The functions that the tree keeps to, or None for all.
    functions: tuple[str, ...] | None = None
    #: A bank with a sample of the candidates has so many spots for each feature. None is a bank of them all.
    banked_spots: int | None = None


def tree_style(d: int, scoped: bool) -> Style:
    """Everything is tried. Among so many scopes some win by chance, so a plainer decision wins a near tie."""
    if not d:
        return Style(Effort())
    if not scoped:
        return Style(Effort(instances=512))
    costs = Effort(scope_cost=0.02, spot_cost=0.05, relation_cost=0.02, caution=0.8)
    return Style(costs._replace(instances=512, blocks=ALL, rounds=12))


def forest_styles(
    d: int, scoped: bool, features: int, instances: int, numeric: bool, own_features: bool
) -> list[Style]:
    """The styles that a forest's trees take in turn. Trees that differ in style err on different instances."""
    root = math.sqrt(features)
    if not d:
        return [Style(Effort(columns=math.ceil(max(1.5 * root, numeric * features / 2)), caution=0.0))]
    plain = Effort(columns=max(6, int(root)), instances=256, pairs=0.7, caution=0.0)
    if not scoped:
        return [Style(plain)]
    # Images have many more worlds than series, and far more of the work lies in finding the right one.
    scopes, spots, banked_spots, relations = (3, 2, 20, 4) if d == 1 else (2, 8, 400, 2)
    unrelated = plain._replace(scopes=scopes, spots=spots, rounds=3 if d == 1 else 2, related_from=ALL)
    wide = unrelated._replace(blocks=max(2 * min(d, 2), round(root / 2)))
    narrow = unrelated._replace(blocks=max(min(d, 2), round(root / 5)))
    # A relation costs as much as many blocks, and seldom wins in a small node.
    related = narrow._replace(relations=relations, related_columns=6, related_from=max(8, instances // 16))
    efforts: list[tuple[Effort, tuple[str, ...] | None]]
    if numeric:  # a tree that is blind to the signal would pull every mean towards the middle
        blocks = max(4, round(root))
        efforts = [(own._replace(blocks=blocks, rounds=2), None) for own in (wide, wide, wide, related)]
    else:
        families = (None, None) if own_features else _SERIES_FAMILIES if d == 1 else _IMAGE_FAMILIES
        efforts = [(wide, None), (related, None), *((narrow, family) for family in families)]
    return [Style(effort, functions, banked_spots) for effort, functions in efforts]
