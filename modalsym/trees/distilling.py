"""From a forest to the formulas of a rule list, learned on real instances and on variations of them."""

import math

import numpy as np

from modalsym.checking.batches import largest_frame
from modalsym.data.dataset import Dataset
from modalsym.logic import formulas as f
from modalsym.logic.entailment import with_conjunct
from modalsym.trees.conditions import Conditions
from modalsym.trees.covering import Search
from modalsym.trees.fitted import Classifier
from modalsym.trees.variations import variations

VARIATIONS, MOST_REAL = 4000, 6000
#: Fewer of each are taken where they would need more memory than this.
_BYTES = 1 << 28
#: A real instance counts as so many variations.
REAL_WEIGHT = 2.0
#: The forest's votes are raised to this power, since its doubts are larger than its errors.
SHARPNESS = 4
#: The share of a variation's label that is its parent's. It keeps the forest's own mistakes from hardening.
INHERITED = 0.2
#: A condition has to put this share of all the instances right.
PRICE = 0.002
#: The noise on a variation's keys, as a share of their spread within the classes.
BLUR = 0.35


def distil(
    forest: Classifier,
    data: Dataset,
    slots: np.ndarray,
    weights: np.ndarray,
    most: int,
    rng: np.random.Generator,
) -> tuple[list[f.Formula], list[int]]:
    """At most so many formulas, in order, and the index of the class that each predicts."""
    alphabet = forest.alphabet_
    price = _price(slots, weights)
    table_bytes = largest_frame(data, alphabet.step).size * len(alphabet.columns)
    room = max(64, _BYTES // (table_bytes + 16 * math.prod(data.shape[1:])))
    if len(data) > (kept := min(MOST_REAL, max(room, 500))):
        rows, stands_for = _sample(slots, kept, rng)
        data, slots, weights = data[rows], slots[rows], weights[rows] * stands_for
    made, parents = variations(data, slots, min(VARIATIONS, room), rng)
    everything = Dataset([*data, *made], data.variables)
    real = np.arange(len(everything)) < len(data)

    labels = np.eye(len(forest.classes_))[slots]
    votes = forest.predict_proba(everything[len(data) :]) ** SHARPNESS
    votes = (1 - INHERITED) * votes / votes.sum(axis=1, keepdims=True) + INHERITED * labels[parents]
    worth = np.vstack([REAL_WEIGHT * labels * weights[:, None], votes * weights[parents, None]])

    conditions = Conditions(alphabet, forest.trees_, everything, forest.n_jobs)
    conditions.blur(slice(len(data), None), np.r_[slots, slots[parents]], BLUR, rng)
    search = Search(conditions, worth / (worth.sum() or 1), price)
    drafts = search.trimmed(search.run(most), real)
    firsts, formulas = search.firsts(drafts), []
    for place, (tests, _) in enumerate(drafts):
        parts: list[f.Formula] = []
        for test in tests:
            # The instances that this test has the say on.
            rows = search.taken(tuple(other for other in tests if other != test), firsts >= place)
            parts = list(with_conjunct(parts, conditions.formula(test, rows)))
        formulas.append(alphabet.framed(f.conjunction(parts)) if parts else f.TRUE)
    return formulas, [draft.outcome for draft in drafts]


def _price(slots: np.ndarray, weights: np.ndarray) -> float:
    """Less than `PRICE` where a rare class could not pay for its rule, but never less than two instances."""
    totals = np.bincount(slots, weights)
    rarest = totals.min(where=totals > 0, initial=np.inf) / totals.sum()
    return min(PRICE, max(rarest / 10, 2 / len(slots)))


def _sample(slots: np.ndarray, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """About so many rows, in which rare classes are not lost, and how many instances each stands for."""
    counts = np.bincount(slots)
    chances = np.minimum(1, size * (1 / len(slots) + 1 / (np.count_nonzero(counts) * counts[slots])) / 2)
    rows = np.flatnonzero(rng.random(len(slots)) < chances)
    return rows, 1 / chances[rows]
