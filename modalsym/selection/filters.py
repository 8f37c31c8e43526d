"""Scores of one column from its counts with the classes, after Hu Jie's survey.

They take what the protocol's scorers take. Columns, and a numeric target, are cut into bins by `discretise`.
"""

import numpy as np

from modalsym.selection.contingency import counts_with, discretise, information, target_codes
from modalsym.selection.relieff import relieff
from modalsym.selection.scorers import Scorer


def information_gain(table: np.ndarray, y: np.ndarray) -> np.ndarray:
    """H(y) - H(y | column), in nats."""
    return information(discretise(table), target_codes(y))


def symmetric_uncertainty(table: np.ndarray, y: np.ndarray) -> np.ndarray:
    """2 IG / (H(column) + H(y)), from 0 to 1."""
    return information(discretise(table), target_codes(y), symmetric=True)


def chi_square(table: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Pearson's statistic of bins against classes. scikit-learn's `chi2` reads the values as counts."""
    counts = counts_with(discretise(table), target_codes(y))
    expected = counts.sum(axis=2, keepdims=True) * counts.sum(axis=1, keepdims=True) / len(y)
    return ((counts - expected) ** 2 / np.where(expected > 0, expected, 1)).sum(axis=(1, 2))


def odds_ratio(table: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The largest |log odds ratio| of a cut between bins, for one class against the rest.

    A half is added to each of the four counts, so that an empty one gives a finite score.
    """
    counts = counts_with(discretise(table), target_codes(y))
    below = counts.cumsum(axis=1)
    above = below[:, -1:] - below
    # A cut needs instances on both sides, and a class needs members.
    valid = below.any(axis=2, keepdims=True) & above.any(axis=2, keepdims=True) & (below[:, -1:] > 0)
    return (np.abs(_log_odds(below) - _log_odds(above)) * valid).max(axis=(1, 2))


def _log_odds(counts: np.ndarray) -> np.ndarray:
    return np.log((counts + 0.5) / (counts.sum(axis=2, keepdims=True) - counts + 0.5))


def document_frequency(table: np.ndarray, y: object = None) -> np.ndarray:
    """The number of instances on which a column has a value but 0: for an atom, those on which it holds."""
    return np.count_nonzero(np.abs(table) > 0, axis=0).astype(float)


SCORERS: dict[str, Scorer] = {
    "information_gain": information_gain,
    "chi_square": chi_square,
    "symmetric_uncertainty": symmetric_uncertainty,
    "odds_ratio": odds_ratio,
    "document_frequency": document_frequency,
    "relieff": relieff,
}
