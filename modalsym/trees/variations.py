"""Made-up instances near the real ones. Labelled by a forest, they teach a smaller model.

The figures here were chosen by cross-validation on the training splits of the panel.
"""

import numpy as np

from modalsym.data.dataset import Dataset

#: The chance that an instance's partner is of any class, and not of its own.
STRANGER = 0.2
#: Standard deviations: of a variable's move towards the partner's, and of the log of its stretch.
BLEND, STRETCH = 0.35, 0.12
#: Standard deviations of the shift along an axis and of its slow bending, as shares of its length.
SHIFT, BEND = 0.03, 0.02


def variations(
    data: Dataset, slots: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[list[np.ndarray], np.ndarray]:
    """Blends of a real instance and a partner, slightly distorted, and the row that each came from."""
    parents, originals = np.arange(count) % len(data), list(data)
    by_class, sizes = np.argsort(slots, kind="stable"), np.bincount(slots)
    relatives = by_class[(np.cumsum(sizes) - sizes)[slots[parents]] + rng.integers(sizes[slots[parents]])]
    partners = np.where(rng.random(count) < STRANGER, rng.integers(len(data), size=count), relatives)
    with np.errstate(all="ignore"):
        made = [
            _warped(_blend(originals[parent], originals[partner], rng), rng)
            for parent, partner in zip(parents, partners, strict=True)
        ]
    return made, parents


def _blend(own: np.ndarray, other: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    axes = tuple(range(1, own.ndim))
    for axis in axes:
        if own.shape[axis] != other.shape[axis]:
            other = other.take(np.arange(own.shape[axis]) * other.shape[axis] // own.shape[axis], axis)
    share, stretch = rng.normal(size=(2, len(own), *[1] * len(axes)))
    blend = own + BLEND * share * (other - own)
    present = ~np.isnan(blend)
    mean = blend.sum(axes, where=present, keepdims=True) / present.sum(axes, keepdims=True)
    blend = mean + np.exp(STRETCH * stretch) * (blend - mean)
    # Where the partner has no value, or huge values overflow, the instance keeps its own.
    return np.where(np.isfinite(blend), blend, own)


def _warped(instance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    for axis, extent in enumerate(instance.shape[1:], start=1):
        points, (shift, bend) = np.arange(extent), rng.normal(size=2)
        wave = np.sin(np.pi * (rng.uniform(1, 3) * points / extent + rng.uniform(0, 2)))
        moved = points + extent * (SHIFT * shift + BEND * bend * wave)
        instance = instance.take(np.rint(moved).astype(int), axis, mode="clip")
    return instance
