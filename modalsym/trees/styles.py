"""How hard, and among what, a tree searches. The numbers were chosen by cross-validation on training splits."""

import math
from collections.abc import Collection
from typing import NamedTuple

from modalsym.trees.search import Effort

_SERIES_FAMILIES = (("mean", "slope", "deriv"), ("bend", "twist", "ripple"))
_IMAGE_FAMILIES = (("mean",), ("min", "max"))


class Style(NamedTuple):
    effort: Effort
    #: The functions that the tree keeps to, or None for all.
    functions: Collection[str] | None = None


def tree_style(d: int, scoped: bool) -> Style:
    """Everything is tried. Among so many scopes some win by chance, so a plainer decision wins a near tie."""
    if not d:
        return Style(Effort())
    if not scoped:
        return Style(Effort(instances=512))
    return Style(Effort(instances=512, scope_cost=0.02, spot_cost=0.05, relation_cost=0.02, caution=0.8))


def forest_styles(d: int, scoped: bool, features: int, numeric: bool, own_features: bool) -> list[Style]:
    """The styles that a forest's trees take in turn. Trees that differ in style err on different instances."""
    root = math.sqrt(features)
    if not d:
        return [Style(Effort(columns=math.ceil(max(1.5 * root, numeric * features / 2)), caution=0.0))]
    plain = Effort(columns=max(6, int(root)), instances=256, full_from=0.1, pairs=0.7, caution=0.0)
    if not scoped:
        return [Style(plain)]
    # Images have many more worlds than series, and far more of the work lies in finding the right one.
    scopes, spots, relations = (3, 2, 4) if d == 1 else (2, 8, 2)
    narrow = plain._replace(
        columns=max(6, int(1.6 * root)), scopes=scopes, spots=spots, relations=int(d == 1)
    )
    narrow = narrow._replace(related_columns=4, related_from=8)
    wide = narrow._replace(columns=max(16, int(4 * root)), relations=0)
    relational = plain._replace(
        scopes=1, spots=spots - 2, relations=relations, related_columns=9, related_from=4 * d
    )
    if numeric:  # a tree that is blind to the signal would pull every mean towards the middle
        # Its small nodes matter more too: thrift there costs accuracy that classes do not lose.
        wide, relational = wide._replace(full_from=0.03), relational._replace(full_from=0.03)
        return [Style(wide), Style(wide), Style(wide), Style(relational._replace(columns=wide.columns))]
    families = _SERIES_FAMILIES if d == 1 else _IMAGE_FAMILIES
    return [
        Style(wide),
        Style(relational),
        *(Style(narrow, None if own_features else family) for family in families),
    ]
