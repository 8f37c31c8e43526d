"""Made-up instances near the real ones. Labelled by a forest, they teach a smaller model."""

import numpy as np

from modalsym.data.dataset import Dataset

#: How far a variable moves towards the partner's, or away from it, as a standard deviation.
BLEND = 0.4
#: The chance that the partner is of any class, and not of the same.
STRANGER = 0.2
#: The standard deviation of the shift along each axis, as a share of its length.
SHIFT = 0.03


def variations(
    data: Dataset, slots: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[list[np.ndarray], np.ndarray]:
    """Blends of a real instance and a partner, slightly shifted, and the row that each came from."""
    parents, originals = np.arange(count) % len(data), list(data)
    by_class, sizes = np.argsort(slots, kind="stable"), np.bincount(slots)
    relatives = by_class[(np.cumsum(sizes) - sizes)[slots[parents]] + rng.integers(sizes[slots[parents]])]
    partners = np.where(rng.random(count) < STRANGER, rng.integers(len(data), size=count), relatives)
    shares = rng.normal(0, BLEND, (count, len(data.variables), *[1] * data.d))
    shifts = np.rint(rng.normal(0, SHIFT, (count, data.d)) * data.shapes[parents]).astype(int)
    made = []
    with np.errstate(all="ignore"):
        for parent, partner, share, shift in zip(parents, partners, shares, shifts.tolist(), strict=True):
            own, other = originals[parent], originals[partner]
            for axis, extent in enumerate(own.shape[1:], start=1):
                if extent != other.shape[axis]:
                    other = other.take(np.arange(extent) * other.shape[axis] // extent, axis)
            blend = own + share * (other - own)
            blend = np.where(np.isfinite(blend), blend, own)
            for axis, offset in enumerate(shift, start=1):
                if offset:
                    blend = blend.take(np.arange(own.shape[axis]) + offset, axis, mode="clip")
            made.append(blend)
    return made, parents
