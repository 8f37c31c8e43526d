"""Made-up instances near the real ones. Labelled by a forest, they teach a smaller model.

The figures here were chosen by cross-validation on the training splits of the panel.
"""

import numpy as np

from modalsym.data.dataset import Dataset

#: The chance that an instance is drawn towards a stranger of any class, and the most of the way that it goes.
#: These variations show where the forest puts the borders between the classes.
STRANGER, PULL = 0.5, 0.5
#: Standard deviations: of a variable's move towards a relative's, and of the log of its stretch.
BLEND, STRETCH = 0.35, 0.14
#: Standard deviations of the shift along an axis and of its slow bending, as shares of its length.
SHIFT, BEND = 0.03, 0.02


def variations(
    data: Dataset, slots: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[list[np.ndarray], np.ndarray]:
    """Blends of a real instance with others, slightly distorted, and the row that each came from."""
    parents, originals = np.arange(count) % len(data), list(data)
    by_class, sizes = np.argsort(slots, kind="stable"), np.bincount(slots)
    relatives = by_class[(np.cumsum(sizes) - sizes)[slots[parents]] + rng.integers(sizes[slots[parents]])]
    strangers = rng.integers(len(data), size=count)
    pulls = rng.uniform(0, PULL, count) * (rng.random(count) < STRANGER)
    with np.errstate(all="ignore"):
        made = [
            _warped(_blend(originals[parent], originals[relative], originals[stranger], pull, rng), rng)
            for parent, relative, stranger, pull in zip(parents, relatives, strangers, pulls, strict=True)
        ]
    return made, parents


def _way_to(other: np.ndarray, own: np.ndarray) -> np.ndarray:
    """The difference, at the instance's own shape. It is 0 where either has no value."""
    for axis in range(1, own.ndim):
        if own.shape[axis] != other.shape[axis]:
            other = other.take(np.arange(own.shape[axis]) * other.shape[axis] // own.shape[axis], axis)
    way = other - own
    return np.where(np.isnan(way), 0, way)


def _blend(
    own: np.ndarray, relative: np.ndarray, stranger: np.ndarray, pull: float, rng: np.random.Generator
) -> np.ndarray:
    axes = tuple(range(1, own.ndim))
    share, stretch = rng.normal(size=(2, len(own), *[1] * len(axes)))
    blend = own + BLEND * share * _way_to(relative, own)
    if pull:
        blend += pull * _way_to(stranger, own)
    present = ~np.isnan(blend)
    mean = blend.sum(axes, where=present, keepdims=True) / present.sum(axes, keepdims=True)
    blend = mean + np.exp(STRETCH * stretch) * (blend - mean)
    # Where huge values overflow, the instance keeps its own.
    return np.where(np.isfinite(blend), blend, own)


def _warped(instance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    for axis, extent in enumerate(instance.shape[1:], start=1):
        points, (shift, bend) = np.arange(extent), rng.normal(size=2)
        wave = np.sin(np.pi * (rng.uniform(1, 3) * points / extent + rng.uniform(0, 2)))
        moved = points + extent * (SHIFT * shift + BEND * bend * wave)
        instance = instance.take(np.rint(moved).astype(int), axis, mode="clip")
    return instance
