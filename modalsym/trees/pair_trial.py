"""Whether a forest should keep its pairs.

A pair has only to beat one decision, and a forest may do as well with many. Offered to every tree, a
middling pair then makes them all alike, and they err together. So two small forests are compared.
"""

import numpy as np

from modalsym.runtime.threads import in_threads
from modalsym.trees.bagging import Bagging
from modalsym.trees.growth import Stopping
from modalsym.trees.routing import Router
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
    without = [style._replace(effort=style.effort._replace(pairs=0.0)) for style in styles]
    guesses = [_out_of_bag(training, own, stopping, bagging, rows) for own in (styles, without)]
    seen = ~np.isnan(guesses[0][:, 0])
    if not seen.any():  # a single group
        return True
    rows = rows[seen]
    truth, weights = np.zeros((len(rows), targets.slot_count)), targets.weights[rows]
    truth[np.arange(len(rows)), targets.slots[rows]] = targets.values[rows]
    paired, plain, blind = (
        float(np.average(((guess - truth) ** 2).sum(axis=1), weights=weights))
        for guess in (guesses[0][seen], guesses[1][seen], np.average(truth, axis=0, weights=weights))
    )
    return plain - paired >= min(_OF_THE_REST * plain, _OF_THE_SAVING * (blind - paired))


def _out_of_bag(
    training: Training, styles: list[Style], stopping: Stopping, bagging: Bagging, rows: np.ndarray
) -> np.ndarray:
    """What a small forest says of `rows` out of bag."""
    growers, seeds = [training.grower(style, stopping) for style in styles], range(_TREES)
    trees = in_threads(
        lambda seed: bagging.grow_trees(growers, np.zeros(1, bool), [(seed, seed)])[0], seeds, training.n_jobs
    )
    leaves = Router(training.alphabet, trees).leaves(training.data[rows], training.n_jobs)
    return bagging.out_of_bag_values(trees, seeds, np.ascontiguousarray(leaves.T), rows)
