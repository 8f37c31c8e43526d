"""The scores of the protocol. Each takes a table and gives a number for each column, higher for better.

A table is `(instances, columns)` float64, with no NaN. `y` holds integer codes of classes, or is a
float64 numeric target (see `base.Target`).
"""

from collections.abc import Callable

import numpy as np

Scorer = Callable[[np.ndarray, np.ndarray], np.ndarray]


def variance(table: np.ndarray, y: object = None) -> np.ndarray:
    return table.var(axis=0)


UNSUPERVISED: dict[str, Scorer] = {"variance": variance}
SUPERVISED: dict[str, Scorer] = {}
