"""Whether a forest should keep its pairs.

A pair has only to beat one decision, and a forest may do as well with many. Offered to every tree, a
middling pair then makes them all alike, and they err together. So two small forests are compared.
"""

import numpy as np

from modalsym.runtime.threads import in_threads
from modalsym.trees.bagging import Bagging
from modalsym.trees.growth import Stopping, grow
from modalsym.trees.routing import Router
from modalsym.trees.structure import Tree
from modalsym.trees.styles import Style
from modalsym.trees.sweeps import Targets
from modalsym.trees.training import Training

_TREES, _MOST_INSTANCES = 20, 2400
#: The pairs were fitted on the instances that judge them, so they have to save much: this share of the
#: error that is left without them or, as noisy labels allow no such thing, of all that the forest saves.
_OF_THE_REST, _OF_THE_SAVING = 0.5, 0.2


def pairs_pay(
    training: Training, styles: list[Style], stopping: Stopping, targets: Targets, groups: np.ndarray | None
) -> bool:
    """Whether trees err far less out of bag with the pairs than without."""
    bagging = Bagging.of(targets, groups, True, min(1.0, _MOST_INSTANCES / len(targets.slots)))
    rows = np.sort(np.random.default_rng(0).permutation(len(targets.slots))[:_MOST_INSTANCES])
    left_out = np.array([bagging.sample(seed).weights[rows] == 0 for seed in range(_TREES)])
    if not left_out.any():  # a single group
        return True
    weights = targets.weights[rows] * left_out.any(axis=0)
    truth = np.zeros((len(rows), targets.slot_count))
    truth[np.arange(len(rows)), targets.slots[rows]] = targets.values[rows]

    def squared_error(guesses: np.ndarray) -> float:
        return float(np.average(((guesses - truth) ** 2).sum(axis=1), weights=weights))

    def error_of(styles: list[Style]) -> float:
        trees = _small_forest(training, styles, stopping, bagging)
        leaves = Router(training.alphabet, trees).leaves(training.data[rows], training.n_jobs).T
        votes = (
            tree.value[own] * out[:, None] for tree, own, out in zip(trees, leaves, left_out, strict=True)
        )
        return squared_error(sum(votes) / np.maximum(1, left_out.sum(axis=0))[:, None])

    paired = error_of(styles)
    plain = error_of([style._replace(effort=style.effort._replace(pairs=0.0)) for style in styles])
    blind = squared_error(np.average(truth, axis=0, weights=weights))
    return plain - paired >= min(_OF_THE_REST * plain, _OF_THE_SAVING * (blind - paired))


def _small_forest(
    training: Training, styles: list[Style], stopping: Stopping, bagging: Bagging
) -> list[Tree]:
    growers = [training.grower(style, stopping) for style in styles]

    def grown(seed: int) -> Tree:
        ((tree, _),) = grow([(growers[seed % len(growers)], bagging.sample(seed), seed)], np.zeros(1, bool))
        return tree

    return in_threads(grown, range(_TREES), training.n_jobs)
