"""Slow, plainly right readings of the logic, which the fast routines are held against."""

import functools
import itertools
import math
from fractions import Fraction

import numpy as np
from scipy import signal, stats

from modalsym.logic import formulas as f

FORWARD = {
    "A": lambda x, y, z, t: z == y,
    "L": lambda x, y, z, t: z > y,
    "B": lambda x, y, z, t: z == x and t < y,
    "E": lambda x, y, z, t: z > x and t == y,
    "D": lambda x, y, z, t: x < z and t < y,
    "O": lambda x, y, z, t: x < z < y < t,
}
AXIS_CLASS = {
    "L": "DC", "Li": "DC", "A": "EC", "Ai": "EC", "B": "TPP", "E": "TPP", "Bi": "TPPi", "Ei": "TPPi",
    "D": "NTPP", "Di": "NTPPi", "O": "PO", "Oi": "PO", "=": "=",
}  # fmt: skip
UNIONS = {"DR": {"DC", "EC"}, "PP": {"TPP", "NTPP"}, "PPi": {"TPPi", "NTPPi"}}


@functools.cache
def allen(run, other):
    names = [name for name, holds in FORWARD.items() if holds(*run, *other)]
    names += [name + "i" for name, holds in FORWARD.items() if holds(*other, *run)]
    (name,) = names + ["="] * (run == other)
    return name


def rcc8(names):
    classes = [AXIS_CLASS[name] for name in names]
    if "DC" in classes:
        return "DC"
    if "EC" in classes:
        return "EC"
    if all(c == "=" for c in classes):
        return "="
    for suffix in ("", "i"):
        if all(c == "NTPP" + suffix for c in classes):
            return "NTPP" + suffix
        if all(c in ("TPP" + suffix, "NTPP" + suffix, "=") for c in classes):
            return "TPP" + suffix
    return "PO"


@functools.cache
def _relates(relation, names):
    if relation.name:
        return relation.name == "U" or rcc8(names) in UNIONS.get(relation.name, {relation.name})
    return all(name in union for name, union in zip(names, relation.names, strict=True))


def related(relation, world, other):
    return _relates(relation, tuple(map(allen, world, other)))


def all_worlds(shape, step=(1,)):
    steps = step * len(shape) if len(step) == 1 else step
    ends = [[*range(0, extent, own), extent] for extent, own in zip(shape, steps, strict=True)]
    return list(itertools.product(*(itertools.combinations(axis, 2) for axis in ends)))


def polynomial_part(points, degree):
    if len(points) <= degree:
        return 0
    basis, triangle = np.linalg.qr(np.vander(np.arange(len(points)), degree + 1, increasing=True))
    return points @ basis[:, -1] * np.sign(triangle[-1, -1]) / math.sqrt(len(points))


def bends(points, lag):
    """The second differences whose three points are present, or else a zero."""
    found = [(c - b) - (b - a) for a, b, c in zip(points, points[lag:], points[2 * lag :], strict=False)]
    return [bend for bend in found if not np.isnan(bend)] or [0]


def parameter_for(function):
    """A number that a built-in `Function` takes, if it takes one."""
    return function.parameter and (2.0 if function.parameter == "lag" else 0.3)


def feature_value(function, points, share=None):
    """A built-in function on the points of one world. NaN is no value."""
    present = points[~np.isnan(points)]
    count = len(present)
    if function == "count" or not count:
        return count if function == "count" else math.nan
    places = np.flatnonzero(~np.isnan(points))
    changes = np.concatenate([np.diff(points, axis=axis).ravel() for axis in range(points.ndim)])
    changes = changes[~np.isnan(changes)] if (~np.isnan(changes)).any() else np.zeros(1)
    taken = math.ceil(Fraction(str(share or 0)) * count)
    return {
        "min": lambda: present.min(),
        "max": lambda: present.max(),
        "mean": lambda: present.mean(),
        "sum": lambda: present.sum(),
        "range": lambda: np.ptp(present),
        "std": lambda: present.std(),
        "skewness": lambda: stats.skew(present) if np.ptp(present) else 0,
        "median": lambda: np.median(present),
        "quantile": lambda: np.quantile(present, share),
        "softmin": lambda: np.sort(present)[-taken],
        "softmax": lambda: np.sort(present)[taken - 1],
        "roughness": lambda: np.abs(changes).mean(),
        "slope": lambda: np.polyfit(places, present, 1)[0] if count > 1 else 0,
        "deriv": lambda: (present[-1] - present[0]) / max(1, places[-1] - places[0]),
        "change": lambda: present[-1] - present[0],
        "bend": lambda: polynomial_part(present, 2),
        "twist": lambda: polynomial_part(present, 3),
        "ripple": lambda: polynomial_part(present, 4),
        "peaks": lambda: len(signal.find_peaks(present)[0]),
        "maxdiff": lambda: changes.max(),
        "mindiff": lambda: changes.min(),
        "jaggedness": lambda: np.abs(bends(points, int(share or 1))).mean(),
        "convexness": lambda: np.sign(bends(points, int(share or 1))).mean(),
        "stddiff": lambda: changes.std(),
    }[function]()


def true_worlds(formula, instance, variables=None, letters=None):
    """The set of worlds of one `(variables, *axes)` instance at which a formula holds."""
    instance = np.asarray(instance, float)
    variables = list(variables or (f"x{index}" for index in range(len(instance))))
    shape = instance.shape[1:]
    worlds = all_worlds(shape, formula.step)

    def clamped(runs):
        return tuple(slice(*run).indices(extent)[:2] for run, extent in zip(runs, shape, strict=True))

    @functools.cache
    def holds(part, world):
        match part:
            case f.Constant():
                return part.value
            case f.Letter():
                return world in letters[part.name]
            case f.Comparison(feature=feature):
                points = instance[variables.index(feature.variable)][tuple(slice(*run) for run in world)]
                value = feature_value(feature.function, points, feature.parameter) if shape else points
                return f.COMPARATORS[part.comparator](value, part.threshold)
            case f.Size():
                return f.COMPARATORS[part.comparator](math.prod(y - x for x, y in world), part.threshold)
            case f.At():
                return world == clamped(part.runs)
            case f.Within():
                return all(
                    z <= x and y <= t for (x, y), (z, t) in zip(world, clamped(part.runs), strict=True)
                )
            case f.Not():
                return not holds(part.operand, world)
            case f.And():
                return all(holds(operand, world) for operand in part.operands)
            case f.Or():
                return any(holds(operand, world) for operand in part.operands)
            case f.Implies():
                return not holds(part.left, world) or holds(part.right, world)
            case f.Iff():
                return holds(part.left, world) == holds(part.right, world)
        successors = (other for other in worlds if related(part.relation, world, other))
        return (any if isinstance(part, f.Diamond) else all)(
            holds(part.operand, other) for other in successors
        )

    return {world for world in worlds if holds(formula.body, world)}


def holds_on(formula, instance, variables=None):
    whole = tuple((0, extent) for extent in np.shape(instance)[1:])
    return whole in true_worlds(formula, instance, variables)
