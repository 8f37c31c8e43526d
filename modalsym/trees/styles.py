"""How hard, and among what, a tree searches. The numbers were chosen by cross-validation on training splits."""

import math
from typing import NamedTuple

from modalsym.trees.search import ALL, Effort

_ANY_SHAPE = ("min", "max", "mean", "std", "roughness")
_SERIES_FAMILIES = (("mean", "slope", "deriv"), ("bend", "twist", "ripple"))
_IMAGE_FAMILIES = (("mean",), ("min", "max"))
#: On a long series these are also taken at lags, to see the rhythms that are finer than a cell.
_TEXTURES = ("jaggedness", "convexness")
_LONG_FROM, _LAGS = 128, (2, 4, 8, 16, 32, 64, 128, 256)


def default_functions(shape: tuple[int, ...], forest: bool) -> tuple[str, ...]:
    """The functions of a learner that is given none, on instances of this shape."""
    if len(shape) > 1:
        return _ANY_SHAPE
    for_tree = ("min", "max", "mean", "std", "slope", "roughness")
    if not forest:
        return for_tree
    lagged = [f"{name}({lag})" for name in _TEXTURES for lag in _LAGS if 32 * lag <= shape[0]]
    long = ("convexness", *lagged) if shape[0] >= _LONG_FROM else ()
    return (*for_tree, "deriv", "jaggedness", "bend", "twist", "ripple", *long)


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


class Task(NamedTuple):
    """What a forest's styles depend on."""

    shape: tuple[int, ...]
    instances: int
    features: int
    scoped: bool
    numeric: bool
    #: Whether the user chose the features, and whether the relations or the start.
    own_features: bool
    own_relations: bool


def forest_styles(task: Task) -> list[Style]:
    """The styles that a forest's trees take in turn. Trees that differ in style err on different instances."""
    root = math.sqrt(task.features)
    if not task.shape:
        columns = math.ceil(max(1.5 * root, task.numeric * task.features / 2))
        return [Style(Effort(columns=columns, caution=0.0))]
    plain = Effort(columns=max(6, int(root)), instances=256, pairs=0.7, caution=0.0)
    if not task.scoped:
        return [Style(plain)]
    series = len(task.shape) == 1
    if series:
        scoped, banked_spots = plain._replace(scopes=3, spots=2, rounds=3, relations=4, sure_turns=3), 20
    else:  # images have many more worlds, and far more of the work lies in finding the right one
        scoped, banked_spots = plain._replace(scopes=2, spots=8, rounds=2, relations=2), 400
    # A relation costs as much as many blocks, so it is spared in small nodes and where the rest does well.
    smallest = max(8, task.instances // 16) if task.numeric else max(4, task.instances // 64)
    related = scoped._replace(related_columns=6, related_from=smallest, enough=0.6)
    other = related if task.own_relations else related._replace(enough=0.25)
    if task.numeric:  # a tree that is blind to the signal would pull every mean towards the middle
        efforts = (
            effort._replace(blocks=max(4, round(root)), rounds=2) for effort in (other, other, other, related)
        )
        return [Style(effort, None, banked_spots) for effort in efforts]
    least = 1 if series else 2
    many, few = max(2 * least, round(root / 2)), max(least, round(root / 5))
    families: list[tuple[str, ...] | None] = [*(_SERIES_FAMILIES if series else _IMAGE_FAMILIES)]
    if task.own_features:
        families = [None, None]
    elif series and task.shape[0] >= _LONG_FROM:
        families.append(_TEXTURES)
    return [
        Style(other._replace(blocks=many), None, banked_spots),
        Style(related._replace(blocks=few), None, banked_spots),
        *(Style(other._replace(blocks=few), family, banked_spots) for family in families),
    ]
