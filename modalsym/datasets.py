"""Generated data sets whose label is one known formula. Each generator gives `(X, y)`.

>>> import modalsym as ms
>>> X, y = ms.datasets.patches(20, seed=0)
>>> bool((ms.check(ms.datasets.RULES["patches"], X) == y).all())
True
"""

from modalsym.data.planted import RULES, blobs, episodes, order, patches, response, tremors, voxels

__all__ = ["RULES", "blobs", "episodes", "order", "patches", "response", "tremors", "voxels"]
