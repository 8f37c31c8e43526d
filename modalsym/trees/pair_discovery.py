"""Where to look for pair decisions, and with which atoms. Those that beat chance become columns of the table.

A pilot splits the instances by root decisions, and searches where no single decision does well. The
trees that follow treat a pair's formula as one more column, under any relation and at any node.
"""

import math

import numpy as np
from scipy.special import entr

from modalsym.checking.checker import check_many
from modalsym.data.dataset import Dataset
from modalsym.logic import formulas as f
from modalsym.logic.relations import UNIVERSAL
from modalsym.trees.evidence import chance_level
from modalsym.trees.growth import Stopping, grow
from modalsym.trees.pair_search import CUTS, Atom, Pair, PairSearch
from modalsym.trees.pruning import evidence
from modalsym.trees.rules import leaf_formulas
from modalsym.trees.search import ALL, Effort
from modalsym.trees.styles import Style
from modalsym.trees.sweeps import Targets
from modalsym.trees.targets import make_targets
from modalsym.trees.training import MAX_PAIRS, Training

#: The budget of one search. Past these, the most eventful variables and a spread of the relations are taken.
MOST_INSTANCES, MOST_VARIABLES, MOST_ATOMS, MOST_RELATIONS, MOST_WORLDS = 600, 32, 32, 24, 12_000
#: A decision that gains this share of what a perfect one would needs no rival.
_GOOD_ENOUGH = 0.6
#: Atoms that hold of all the points of a world come first, since they mark where an event is.
_EVERYWHERE = (("min", True), ("max", False))
_NEXT = (
    *_EVERYWHERE,
    ("roughness", True),
    ("std", True),
    ("mean", True),
    ("mean", False),
    ("slope", True),
    ("slope", False),
)
_PILOT_CANDIDATES, _PILOT_BLOCKS = 1000, 32


def discover_pairs(
    training: Training, style: Style, targets: Targets, independence: float, thorough: bool
) -> None:
    """Add the pairs that the labels bear out. Unless `thorough`, look only where single decisions are weak.

    The pilot borrows the bank of `style`, if it has one.
    """
    if training.frame.size > MOST_WORLDS:
        return
    classes = _as_classes(targets)
    pending = [np.random.default_rng(0).permutation(len(classes))[: 4 * MOST_INSTANCES]]
    searches = MAX_PAIRS if thorough else 2
    for _ in range(7 if thorough else 3):
        if not (pending and searches):
            break
        pending.sort(key=len)
        rows = pending.pop()
        sample = rows[:MOST_INSTANCES]
        counts = np.bincount(classes[sample])
        perfect = independence * len(sample) * min(math.log(2), entr(counts / len(sample)).sum())
        needed = _chance_level(2 * len(training.data.variables), training, len(sample))
        if perfect < 1.5 * needed:
            continue
        formula, gain, chance = _best_single(training, style, classes, sample)
        gain *= independence
        if gain < (_GOOD_ENOUGH * perfect if thorough else max(chance * 1.5, perfect / 4)):
            searches -= 1
            pair, needed = _best_pair(training, classes, sample, _GOOD_ENOUGH * perfect / independence)
            if pair.gain * independence - needed > max(0, gain - chance):
                if pair.formula not in training.alphabet.columns:
                    training.add_pair(pair.formula)
                formula = training.alphabet.framed(f.Diamond(UNIVERSAL, pair.formula))
                gain, chance = pair.gain * independence, needed
            elif not thorough:
                break
        if gain > chance:
            holds = check_many([formula], training.data[rows])[0]
            pending += [rows[holds], rows[~holds]]


def _as_classes(targets: Targets) -> np.ndarray:
    """A number becomes one of up to four classes, by two rounds of splitting at the mean."""
    classes = targets.slots
    for _ in range(2 * targets.numeric):
        means = np.bincount(classes, targets.values) / np.maximum(1, np.bincount(classes))
        classes = 2 * classes + (targets.values > means[classes])
    return classes


def _chance_level(atoms: int, training: Training, instances: int) -> float:
    return float(chance_level(4 * (CUTS * atoms) ** 2 * len(training.alphabet.relations), instances))


def _best_single(
    training: Training, style: Style, classes: np.ndarray, rows: np.ndarray
) -> tuple[f.Formula, float, float]:
    """The best root decision, its gain in nats, and what chance would gain."""
    each = max(2, _PILOT_CANDIDATES // training.features // 2)
    effort = Effort(columns=_PILOT_CANDIDATES, scopes=each // 2, spots=each, instances=160)
    if style.effort.blocks:
        # Without a start the identity could only ask about the whole instance, which is one of the spots.
        related_from = ALL if training.alphabet.start is None else 0
        columns = min(effort.columns, style.effort.columns)
        effort = effort._replace(blocks=_PILOT_BLOCKS, rounds=8, columns=columns, related_from=related_from)
    targets = make_targets(
        classes, int(classes.max()) + 1, np.bincount(rows, minlength=len(classes)).astype(float), True
    )
    ((stump, tried),) = grow(
        [(training.grower(style._replace(effort=effort), Stopping(max_depth=1)), targets, 0)],
        np.zeros(1, bool),
    )
    return (
        next(leaf_formulas(training.alphabet, stump))[1],
        evidence(stump, False)[0],
        float(chance_level(tried[0], len(rows))),
    )


def _best_pair(
    training: Training, classes: np.ndarray, rows: np.ndarray, enough: float
) -> tuple[Pair, float]:
    """The best pair, and what chance would gain. More kinds of atom are tried if the first do not gain `enough`."""
    alphabet, data = training.alphabet, training.data[rows]
    present, slots = np.unique(classes[rows], return_inverse=True)
    targets = make_targets(slots, len(present), np.ones(len(rows)), True)
    relations = alphabet.relations[:: -(-len(alphabet.relations) // MOST_RELATIONS)]
    best, most = Pair(-math.inf, 0.0, f.TRUE), 0
    for atoms in _atom_sets([column for column in alphabet.columns if isinstance(column, f.Feature)], data):
        if best.gain < enough:
            pair = PairSearch(data, targets, alphabet.step, atoms, training.n_jobs).best(relations)
            best, most = (pair if pair.merit > best.merit + 2 else best), max(most, len(atoms))
    return best, _chance_level(most, training, len(rows))


def _atom_sets(features: list[f.Feature], data: Dataset) -> list[list[Atom]]:
    variables = list(dict.fromkeys(feature.variable for feature in features))
    if len(variables) > MOST_ATOMS // len(_NEXT):
        variables.sort(key=lambda variable: -_eventfulness(data, variable))
    ranks = {variable: rank for rank, variable in enumerate(variables[:MOST_VARIABLES])}
    atoms = [(feature, above) for feature in features if feature.variable in ranks for above in (True, False)]

    def kind(atom: Atom) -> int:
        return (*_NEXT, (atom[0].function, atom[1])).index((atom[0].function, atom[1]))

    atoms.sort(key=lambda atom: (ranks[atom[0].variable], kind(atom)))
    first = [atom for atom in atoms if kind(atom) < len(_EVERYWHERE)]
    second = [atom for atom in atoms if kind(atom) < len(_NEXT) or not first][:MOST_ATOMS]
    return [first] * bool(first) + [second] * any(atom not in first for atom in second)


def _eventfulness(data: Dataset, variable: str) -> float:
    """Events stand apart from their background, in their values or in their steps."""
    block = data.block(slice(64), [data.index_of(variable)]) / 4
    return max(_widest_gap(values, len(block) // 3) for values in (block, np.diff(block)))


def _widest_gap(values: np.ndarray, beyond: int) -> float:
    """The widest share of their range that holds no value, and has so many values on either side."""
    ordered = np.sort(values[~np.isnan(values)])[beyond : -beyond or None]
    span = ordered[-1] - ordered[0] if len(ordered) else 0
    return float(np.diff(ordered).max() / span) if span else 0.0
