"""The best pair decision for some instances: a coarse screen of every pair, and a fine fit of the best few."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from modalsym.checking.operators import diamond
from modalsym.checking.scopes import scope_truth
from modalsym.data.dataset import Dataset
from modalsym.features.thresholds import threshold_in_gap
from modalsym.logic import formulas as f
from modalsym.logic.frames import Frame
from modalsym.logic.relations import Relation
from modalsym.runtime.simd import LANES, SLACK
from modalsym.runtime.threads import in_threads
from modalsym.runtime.tiles import aligned
from modalsym.trees.alphabet import Alphabet
from modalsym.trees.layout import distinct_shapes, lay_out
from modalsym.trees.levels import Coding
from modalsym.trees.pair_kernels import Screen, screen_pairs, sweep_both
from modalsym.trees.sampling import fit_levels
from modalsym.trees.sweeps import Node, Targets
from modalsym.trees.table import build_table, empty_table

#: A feature, and whether it is asked to be above its threshold.
Atom = tuple[f.Feature, bool]

_AROUND = Relation("PPi")
_SCREENED_INSTANCES = 160
_REFINED = 8
#: The screen's cuts let these many worlds of an instance pass, on average.
_PASSING = (2, 6, 20, 60)
CUTS = len(_PASSING) + 2
#: In nats: what a longer formula must gain, and what a threshold with the whole range to spare is worth.
_MAXIMAL_COST, _MARGIN_WORTH = 2.0, 10.0


class Pair(NamedTuple):
    #: The gain, less the cost of its length and plus the worth of its margins.
    merit: float
    #: In nats.
    gain: float
    formula: f.Formula


class _Gap(NamedTuple):
    low: float
    high: float
    #: Its width, as a share of the feature's range.
    share: float


class PairSearch:
    """`data` is in random order, and `targets` are its classes, of equal weight."""

    def __init__(
        self,
        data: Dataset,
        targets: Targets,
        step: tuple[int, ...],
        atoms: Sequence[Atom],
        n_jobs: int | None,
    ) -> None:
        self.targets, self.atoms, self.n_jobs = targets, atoms, n_jobs
        self.frame = frame = Frame.of(data.shape[2:], step)
        features = list(dict.fromkeys(feature for feature, _ in atoms))
        levels, _ = fit_levels(features, data, frame, np.uint8, n_jobs, exact=False)
        shapes, shape_of = distinct_shapes(data)
        layout = lay_out(Alphabet(step, (), (), (), np.empty((0, data.d, 2), np.int64)), shapes)
        table = empty_table(len(features), shape_of, layout, np.uint8)
        build_table(features, Coding.of(levels), data, frame, table, n_jobs)
        columns = [features.index(feature) for feature, _ in atoms]
        self.levels = [levels[column].tolist() for column in columns]
        #: `(atoms, instances, worlds)`. Negation reverses the order of the codes, and keeps 0.
        self.strengths = np.stack(
            [
                table.column(column) if above else -table.column(column)
                for column, (_, above) in zip(columns, atoms, strict=True)
            ]
        )
        if data.ragged:
            self.strengths *= scope_truth(f.TRUE, frame, np.array(shapes)).T[shape_of]

    def best(self, relations: Sequence[Relation]) -> Pair:
        gains = self._screen(relations)
        gains[:, :, 1] -= _MAXIMAL_COST / 2
        count = min(_REFINED, gains.size)
        places = np.argpartition(-gains.ravel(), count - 1)[:count]
        promising = np.column_stack(np.unravel_index(np.sort(places), gains.shape)).tolist()
        return max(
            (self._refine(relations[relation], *rest) for relation, *rest in promising),
            key=lambda pair: pair.merit,
        )

    def _successors(self, labels: np.ndarray, relation: Relation) -> np.ndarray:
        """The greatest of `(worlds, ...)` strengths among each world's successors."""
        products = relation.products(len(self.frame.shape))
        return diamond(labels.reshape(len(labels), -1), self.frame, products).reshape(labels.shape)

    def _screen(self, relations: Sequence[Relation]) -> np.ndarray:
        """`(relations, p, maximal, negated, q)` scores, which rise with the gain."""
        strengths, slots = self.strengths[:, :_SCREENED_INSTANCES], self.targets.slots[:_SCREENED_INSTANCES]
        atoms, count, _ = strengths.shape
        by_world, cuts = np.ascontiguousarray(strengths.T), np.zeros((CUTS, LANES), np.uint8)
        cuts[:, :atoms] = np.transpose([_likely_cuts(own) for own in strengths])
        around, sizes = self._successors(by_world, _AROUND).T, np.bincount(slots)
        screen = Screen(_with_slack(strengths), _with_slack(around), cuts, slots, sizes, self.targets.logs)

        def screen_relation(relation: Relation) -> np.ndarray:
            answers = _with_slack(self._successors(by_world, relation))[:-SLACK].reshape(by_world.shape)
            extremes = aligned(count, 2, LANES, dtype=np.uint8)
            passed = aligned(2, CUTS, len(sizes), LANES, dtype=np.uint8)
            gains = np.full((atoms, 2, 2, atoms), -np.inf)
            screen_pairs(screen, answers, extremes, passed, gains)
            return gains

        return np.stack(in_threads(screen_relation, relations, self.n_jobs))

    def _refine(self, relation: Relation, p: int, maximal: int, negated: int, q: int) -> Pair:
        """Fit both thresholds on all the instances. Of the cuts of p that gain alike, take the middle."""
        strengths, count = self.strengths[p], len(self.targets.slots)
        around = self._successors(strengths.T, _AROUND).T.copy() if maximal else np.zeros_like(strengths)
        answers = self._successors(self.strengths[q].T, relation).T
        found = np.empty((255, 3))
        room = (
            Node.empty(self.targets),
            np.argsort(self.targets.slots, kind="stable"),
            np.zeros((count, 256), np.uint8),
        )
        sweep_both(
            strengths,
            around,
            np.ascontiguousarray(~answers if negated else answers),
            bool(maximal),
            self.targets,
            *room,
            found,
        )
        gains = found[:, 0].round(6)
        starts = np.flatnonzero(np.diff(gains, prepend=np.nan))
        stops = np.append(starts[1:], len(gains))
        near = gains[starts] >= gains.max() - _MARGIN_WORTH
        merit, start, stop = max(
            (gains[start] + _MARGIN_WORTH * self._gap(p, start, stop).share, start, stop)
            for start, stop in zip(starts[near].tolist(), stops[near].tolist(), strict=True)
        )
        below, above = found[(start + stop) // 2, 1:].astype(int).tolist()
        gap = self._gap(q, *((255 - above, 255 - below) if negated else (below, above)))
        condition, answer = self._atom(p, self._gap(p, start, stop)), self._atom(q, gap)
        parts = [condition, *[~f.Diamond(_AROUND, condition)] * maximal]
        parts.append(~f.Diamond(relation, answer) if negated else f.Diamond(relation, answer))
        merit += _MARGIN_WORTH * gap.share - _MAXIMAL_COST * maximal
        return Pair(merit, gains[start], f.conjunction(parts))

    def _gap(self, index: int, fails: int, holds: int) -> _Gap:
        """Where an atom's threshold may lie, if it is false at one strength and true at a greater one."""
        levels = self.levels[index]
        below, over = (fails, holds) if self.atoms[index][1] else (256 - holds, 256 - fails)
        below = min(max(below, 1), len(levels))
        over = min(max(over, below + 1), len(levels) + 1)
        low, high = levels[below - 1], levels[over - 2]
        return _Gap(low, high, (high / 2 - low / 2) / (levels[-1] / 2 - levels[0] / 2 or 1))

    def _atom(self, index: int, gap: _Gap) -> f.Formula:
        feature, above = self.atoms[index]
        return f.Comparison(feature, ">" if above else "<", threshold_in_gap(gap.low, gap.high))


def _with_slack(labels: np.ndarray) -> np.ndarray:
    return np.append(labels, np.zeros(SLACK, np.uint8))


def _likely_cuts(strengths: np.ndarray) -> np.ndarray:
    """A few falling cuts that may tell an event from its background, for `(instances, worlds)` strengths."""
    sample = strengths[:32]
    counts = np.bincount(sample.ravel(), minlength=256)
    passing = (sample.size - np.cumsum(counts)) / len(sample)
    # Half of the levels are evenly spaced, so an empty stretch of values leaves a run of codes unused.
    used = np.flatnonzero(counts[1:]) + 1
    gaps = np.diff(used) * (passing[used[:-1]] >= 0.4)
    widest = used[gaps.argmax()] + gaps.max() // 2 if len(gaps) else 0
    in_most = int(np.sort(strengths.max(axis=1))[len(strengths) // 10]) - 1
    cuts = [widest, in_most, *np.searchsorted(-passing, np.negative(_PASSING))]
    return np.sort(np.clip(cuts, 0, 254))[::-1]
