"""Seeded random formulas and data for the property tests."""

import numpy as np

from modalsym.logic import formulas as f
from modalsym.logic.relations import ALLEN, RCC5, RCC8, Relation


def pick(rng, options):
    return options[rng.integers(len(options))]


def random_relation(rng, d):
    if rng.random() < 0.4:
        return Relation(pick(rng, ["U", *RCC8, *RCC5]))
    return Relation.from_names([rng.choice(ALLEN, pick(rng, [1, 1, 2, 5])).tolist() for _ in range(d)])


def random_atom(rng, d, step=1):
    kind, comparator = rng.integers(10), pick(rng, list(f.COMPARATORS))
    if kind == 0:
        return f.Size(comparator, float(rng.integers(1, 7)))
    if kind == 1:
        return f.Within(
            tuple((pick(rng, [None, 1, -3, 9]), pick(rng, [None, 2, 3, -1, 99])) for _ in range(d))
        )
    if kind == 2:
        return f.At(
            tuple((pick(rng, [None, step]), pick(rng, [None, 2 * step, 99 * step])) for _ in range(d))
        )
    # These are exact on small integers, so that no rounding can set the twin apart.
    function = pick(rng, ["min", "max", "min", "max", "mean", "count", "median", "range", "roughness"])
    return f.Comparison(f.Feature(function, f"x{rng.integers(2)}"), comparator, float(rng.integers(0, 5)))


def random_formula(rng, d, depth, step=1):
    if depth == 0:
        return random_atom(rng, d, step)
    first, second = (random_formula(rng, d, own, step) for own in (depth - 1, rng.integers(depth)))
    relation = random_relation(rng, d)
    modal = [f.Diamond(relation, first), f.Box(relation, first)]
    return pick(
        rng,
        [~first, first & second, first | second, f.Implies(first, second), f.Iff(first, second), *modal * 3],
    )


def random_instances(rng, count, shape, missing=0.0, ragged=False):
    """Instances of two variables that hold small integers."""
    instances = []
    for _ in range(count):
        own = [rng.integers(1, extent + 1) for extent in shape] if ragged else shape
        values = rng.integers(0, 5, (2, *own)).astype(float)
        instances.append(np.where(rng.random(values.shape) < missing, np.nan, values))
    return instances
