"""Nearest neighbours, and how well they vote under many distances that are sums of shared parts."""

import numpy as np

from modalsym.runtime.jit import inlined, inner, kernel


@kernel
def score_votes(
    parts: np.ndarray, choices: np.ndarray, truth: np.ndarray, labels: np.ndarray, neighbours: np.ndarray
) -> np.ndarray:
    """`(2, choices, neighbours)`: the queries that are voted right, and the sum of their Brier scores.

    `parts` is `(parts, queries, instances)`, and a row of `choices` lists those that add up to a distance.
    `neighbours` rise. An instance that is infinitely far never votes.
    """
    sums = np.zeros((2, len(choices), len(neighbours)))
    distances, votes = np.empty(len(labels)), np.empty(labels.max() + 1)
    least, nearest = np.empty(neighbours[-1]), np.empty(neighbours[-1], np.int64)
    for query in range(len(truth)):
        for choice in range(len(choices)):
            distances.fill(0)
            for part in choices[choice]:
                for i in range(len(distances)):
                    distances[i] += parts[part, query, i]
            _find_nearest(distances, least, nearest)
            votes.fill(0)
            asked = 0
            for place, count in enumerate(neighbours):
                for rank in range(asked, count):
                    if least[rank] < np.inf:
                        votes[labels[nearest[rank]]] += 1
                asked, winner = count, 0
                for label in range(len(votes)):
                    winner = label if votes[label] > votes[winner] else winner
                    sums[1, choice, place] += (votes[label] / count - (label == truth[query])) ** 2
                sums[0, choice, place] += winner == truth[query]
    return sums


@inner
def _find_nearest(distances: np.ndarray, least: np.ndarray, nearest: np.ndarray) -> None:
    """Fill in the `least` distances in rising order, and their places."""
    least.fill(np.inf)
    bound = np.inf
    for i in range(len(distances)):
        if distances[i] < bound:
            keep_near(least, nearest, distances[i], i)
            bound = least[-1]


@inlined
def keep_near(least: np.ndarray, nearest: np.ndarray, distance: float, instance: int) -> None:
    """Put an instance among the `nearest`, after those as near, and drop the last. `least` are their distances."""
    rank = len(least) - 1
    while rank and least[rank - 1] > distance:
        least[rank], nearest[rank] = least[rank - 1], nearest[rank - 1]
        rank -= 1
    least[rank], nearest[rank] = distance, instance
