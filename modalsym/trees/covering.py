"""The search for a short ordered list of rules: cover the instances rule by rule, then refit every part.

Both stages rest on one question. Each instance has a benefit, which is won if a rule takes it. Which test
keeps the largest sum of benefits, less its price?
"""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from modalsym.runtime.jit import kernel, uint64
from modalsym.trees.conditions import Conditions, Cut

MAX_TESTS = 6
#: While covering, a rule should take the instances that are at least so likely to be of its class.
PURITY = 0.6
#: What each further atom adds to a test's price. At full price, scopes lose to many more, weaker tests.
_EXTRA_ATOM = 0.06
_PASSES = 4


class Draft(NamedTuple):
    tests: tuple[Cut, ...]
    outcome: int


@kernel
def _best_test(
    keys: np.ndarray, rows: np.ndarray, benefits: np.ndarray, prices: np.ndarray
) -> tuple[float, int, int, bool]:
    best, total, sums = (-np.inf, 0, 0, True), benefits.sum(), np.empty(256)
    for condition in range(len(keys)):
        own, price = keys[condition], prices[condition]
        sums[:] = 0
        for i in range(len(rows)):
            sums[own[uint64(rows[i])]] += benefits[i]
        below = 0.0
        for cut in range(1, 255):
            below += sums[cut]
            merit = max(below, total - below) - price
            if merit > best[0] + 1e-9 and sums[cut] != 0:
                best = (merit, condition, cut, total - below > below)
    return best


class Search:
    """`worth[i, c]` is the worth of giving instance i the class c, and `price` is the cost of a test."""

    def __init__(self, conditions: Conditions, worth: np.ndarray, price: float) -> None:
        self.conditions, self.worth, self.weights = conditions, worth, worth.sum(axis=1)
        self.prices = price * (1 + _EXTRA_ATOM * (conditions.sizes - 1))

    def taken(self, tests: tuple[Cut, ...], among: np.ndarray) -> np.ndarray:
        for test in tests:
            among = among & self.conditions.holds(test)
        return among

    def _merit(self, tests: tuple[Cut, ...], among: np.ndarray, benefits: np.ndarray) -> float:
        return benefits[self.taken(tests, among)].sum() - sum(self.prices[test.condition] for test in tests)

    def _extended(self, tests: tuple[Cut, ...], among: np.ndarray, benefits: np.ndarray) -> tuple[Cut, ...]:
        """The tests and the best one more, if that pays."""
        rows = np.flatnonzero(self.taken(tests, among) & (benefits != 0))
        merit, *test = _best_test(self.conditions.keys, rows, benefits[rows], self.prices)
        pays = merit > max(benefits[rows].sum(), 0 if tests else -np.inf)
        return (*tests, Cut._make(test)) if pays else tests

    def _refitted(self, tests: tuple[Cut, ...], among: np.ndarray, benefits: np.ndarray) -> tuple[Cut, ...]:
        """Replace or drop each test in turn, given the others, and then try one more."""
        for _ in tests:
            other = self._extended(tests[1:], among, benefits)
            tests = max(other, (*tests[1:], tests[0]), key=lambda own: self._merit(own, among, benefits))
        return self._extended(tests, among, benefits) if len(tests) < MAX_TESTS else tests

    def _grown(self, outcome: int, among: np.ndarray) -> tuple[float, Draft]:
        """A rule for one class, and its rank: the lower, the sooner it should stand."""
        worth = self.worth[:, outcome]
        tests: tuple[Cut, ...] = ()
        for _ in range(MAX_TESTS - 1):
            # A rare class takes several tests to single out, so each need only beat the share so far.
            taken = self.taken(tests, among)
            share = worth[taken].sum() / (self.weights[taken].sum() or 1)
            if tests and share > PURITY:
                break
            tests = self._extended(tests, among, worth - share * self.weights)
        benefits = worth - PURITY * self.weights
        tests = self._refitted(tests, among, benefits)
        return -self._merit(tests, among, benefits), Draft(tests, outcome)

    def _covering(self, most: int) -> list[Draft]:
        left, drafts = np.ones(len(self.worth), bool), list[Draft]()
        # Taking one class away changes little for the others, so only the front runner is grown again.
        queue = [(*self._grown(outcome, left), 0) for outcome in range(self.worth.shape[1])]
        heapq.heapify(queue)
        while len(drafts) < most - 1 and queue and left.any():
            rank, draft, age = heapq.heappop(queue)
            if age == len(drafts):
                if not draft.tests or not self.taken(draft.tests, left).any():
                    continue
                drafts.append(draft)
                left = left & ~self.taken(draft.tests, left)
                if rank > 0:
                    continue
            heapq.heappush(queue, (*self._grown(draft.outcome, left), len(drafts)))
        return [*drafts, Draft((), int(self.worth[left].sum(axis=0).argmax()))]

    def firsts(self, drafts: list[Draft]) -> np.ndarray:
        """For each instance, the first rule that takes it."""
        everyone = np.ones(len(self.worth), bool)
        return np.argmax([self.taken(draft.tests, everyone) for draft in drafts], axis=0)

    def _outcomes(self, drafts: list[Draft]) -> np.ndarray:
        return np.array([draft.outcome for draft in drafts])[self.firsts(drafts)]

    def _won(self, drafts: list[Draft]) -> np.ndarray:
        return self.worth[np.arange(len(self.worth)), self._outcomes(drafts)]

    def _improved(self, drafts: list[Draft]) -> list[Draft]:
        """Refit each rule, from the last up, against what the rules below it would do."""
        firsts, last = self.firsts(drafts), len(drafts) - 1
        below = [Draft((), int(self.worth[firsts == last].sum(axis=0).argmax()))]
        if not (firsts == last).any():
            below = [drafts[-1]]
        for place in reversed(range(last)):
            (tests, outcome), among = drafts[place], firsts >= place
            benefits = self.worth[:, outcome] - self._won(below)
            tests = self._refitted(tests, among, benefits)
            if self._merit(tests, among, benefits) > 0:
                below = [Draft(tests, outcome), *(below if tests else [])]
        return below

    def run(self, most: int) -> list[Draft]:
        """At most so many rules, the last of which takes all that is left."""
        drafts = self._covering(most)
        for _ in range(_PASSES):
            drafts, before = self._improved(drafts), drafts
            if drafts == before:
                break
        return drafts

    def trimmed(self, drafts: list[Draft], real: np.ndarray) -> list[Draft]:
        """The list without what the real instances do not need. Their predictions stay as they are."""
        wanted = self._outcomes(drafts)[real]
        while True:
            shorter = [*_less_a_rule(drafts), *self._less_an_idle_test(drafts, real)]
            shorter = [own for own in shorter if np.array_equal(self._outcomes(own)[real], wanted)]
            if not shorter:
                return drafts
            drafts = max(shorter, key=lambda own: self._won(own).sum())

    def _less_an_idle_test(self, drafts: list[Draft], real: np.ndarray) -> Iterator[list[Draft]]:
        """A test is idle if it keeps no real instance of another class out of its rule, read alone."""
        for place, (tests, outcome) in enumerate(drafts):
            foreign = real & (self.worth[:, outcome] < self.weights)
            for dropped, test in enumerate(tests):
                rest = tests[:dropped] + tests[dropped + 1 :]
                if self.conditions.holds(test)[self.taken(rest, foreign)].all():
                    # A rule with no test left ends the list.
                    yield [*drafts[:place], Draft(rest, outcome), *(drafts[place + 1 :] if rest else [])]


def _less_a_rule(drafts: list[Draft]) -> Iterator[list[Draft]]:
    """The list without one of its rules. In place of the last, the one before it takes all that is left."""
    for place in range(len(drafts) - 1):
        yield drafts[:place] + drafts[place + 1 :]
    if len(drafts) > 1:
        yield [*drafts[:-2], Draft((), drafts[-2].outcome)]
