"""Small subsets of binned columns that tell the classes apart as well as all of them do."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from modalsym.runtime.jit import kernel
from modalsym.selection.contingency import MOST_BINS

#: The search for the very smallest subset may cost as much as reading so many codes: about a second.
_EXHAUSTIVE_WORK = 2e8


class Subsets:
    """Of `(columns, instances)` codes. One may leave a share `tol` more inconsistent than all the columns."""

    def __init__(self, codes: np.ndarray, labels: np.ndarray, tol: float) -> None:
        self.codes, self.labels = codes, labels
        self.allowed = self.inconsistent(range(len(codes))) + tol * len(labels)

    def inconsistent(self, subset: Sequence[int]) -> int:
        """How many instances are outvoted among those that agree with them on the subset."""
        return int(self._with_each(subset, np.zeros_like(self.codes[:1]))[0])

    def suffices(self, subset: Sequence[int]) -> bool:
        return self.inconsistent(subset) <= self.allowed

    def _with_each(self, subset: Sequence[int], added: np.ndarray) -> np.ndarray:
        """`inconsistent`, for the subset together with each of the added columns."""
        patterns = np.zeros(len(self.labels), int)
        if subset:
            rows = np.ascontiguousarray(self.codes[list(subset)].T)
            patterns = np.unique(rows.view(f"V{len(subset)}"), return_inverse=True)[1].ravel()
        order = np.argsort(patterns, kind="stable")
        return _outvoted(added, self.labels, order, np.cumsum(np.bincount(patterns)))

    def greedy(self, most: int) -> list[int]:
        """At most so many columns, none of which can go."""
        chosen: list[int] = []
        while not chosen or (len(chosen) < most and not self.suffices(chosen)):
            counts = self._with_each(chosen, self.codes)
            counts[chosen] = len(self.labels)
            chosen.append(int(counts.argmin()))
        for column in reversed(chosen.copy()):
            others = [other for other in chosen if other != column]
            if others and self.suffices(others):
                chosen = others
        return chosen

    def smallest(self, greedy: list[int]) -> tuple[list[int], bool]:
        """A smaller subset that suffices, or else the greedy one; and whether no smaller was left untried."""
        count, work = len(self.codes), 0
        for size in range(2, len(greedy)):  # the greedy search has tried every single column
            # All but the last column of a subset are sorted once, in a call of their own.
            heads = math.comb(count, size - 1)
            work += len(self.labels) * (math.comb(count, size) + 30 * heads) + 20_000 * heads
            if work > _EXHAUSTIVE_WORK:
                return greedy, False
            for head in itertools.combinations(range(count - 1), size - 1):
                enough = self._with_each(head, self.codes[head[-1] + 1 :]) <= self.allowed
                if enough.any():
                    return [*head, head[-1] + 1 + int(enough.argmax())], True
        return greedy, True


@kernel
def _outvoted(codes: np.ndarray, labels: np.ndarray, order: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """For each column, the instances outside the majority of their bin, within groups that end at `stops`."""
    result = np.full(len(codes), len(labels))
    votes, majority = np.zeros((MOST_BINS, labels.max() + 1), np.int64), np.zeros(MOST_BINS, np.int64)
    for column in range(len(codes)):
        first = 0
        for stop in stops:
            for place in range(first, stop):
                code, label = codes[column, order[place]], labels[order[place]]
                votes[code, label] += 1
                if votes[code, label] > majority[code]:
                    majority[code] += 1
                    result[column] -= 1
            for place in range(first, stop):
                code = codes[column, order[place]]
                votes[code, labels[order[place]]] = majority[code] = 0
            first = stop
    return result
