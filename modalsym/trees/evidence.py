"""How strongly the labels speak for a split, in nats, and how strongly noise would. For numbers or arrays."""

from typing import Any

import numpy as np

#: A split that gains so many nats an instance, a third of the most that any can, is too clear to doubt.
CLEAR_GAIN = 0.22


def chance_level(candidates: Any, weight: Any) -> Any:
    """The evidence that the best of so many candidates seldom passes on labels that are mere noise."""
    return np.log1p(candidates) + np.log1p(weight) / 2 + 2


def numeric_evidence(explained: Any, weight: Any) -> Any:
    """The log-likelihood ratio of a split that explains this share of a node's variance."""
    return -np.maximum(weight - 2, 0) / 2 * np.log(np.maximum(1 - explained, 1e-6))
