"""The search for a node's decision: candidates are listed, and each is scored by a sweep over its keys."""

from typing import NamedTuple

import numpy as np

from modalsym.runtime.jit import inlined, inner, pasted
from modalsym.runtime.simd import LANES
from modalsym.trees.alphabet import GLOBAL, IDENTITY
from modalsym.trees.bank import Bank
from modalsym.trees.candidates import ABOVE, COLUMN, CUT, SCOPE, Columns, levels_of, load_keys, put
from modalsym.trees.draws import draw, shuffle_in
from modalsym.trees.screening import screen
from modalsym.trees.sweeps import Node, Summary, best_cut, blurred_gain, gain_at, key_range, keys_around
from modalsym.trees.table import Table
from modalsym.trees.world_sets import WorldSets, reach

#: More than there are of anything.
ALL = 1 << 40


class Effort(NamedTuple):
    """How many of each choice a node tries. Where that is not all of them, they are drawn at random."""

    columns: int = ALL
    scopes: int = ALL
    spots: int = ALL
    #: Blocks of the bank, and the cuts that each is screened at. They take the place of U's own draws.
    blocks: int = 0
    rounds: int = 1
    relations: int = ALL
    #: How many of the columns are tried under each relation.
    related_columns: int = ALL
    #: A smaller node than this tries only U.
    related_from: int = 0
    #: U, the identity and the relations take turns. After so many, a node stops if it has gained `enough` of
    #: the most that any decision could.
    sure_turns: int = 1
    enough: float = np.inf
    #: The chance that a node is offered the pair formulas.
    pairs: float = 1.0
    #: A larger node compares its candidates on a sample of this size.
    instances: int = ALL
    random_cuts: bool = False
    #: A candidate's gain counts for less by these shares if it has a scope, a spot or a relation.
    scope_cost: float = 0.0
    spot_cost: float = 0.0
    relation_cost: float = 0.0
    #: This share of the merit is the gain that is left if the threshold is blurred, which favours a wide
    #: margin. The default only breaks ties.
    caution: float = 1e-7
    #: Whether a spot is tried in both directions, which differ in where they send a missing value.
    both_ways: bool = False
    max_modal_depth: int = ALL


class Draws(NamedTuple):
    """A random state, and the choices, whose first few entries are the ones drawn."""

    state: np.ndarray
    columns: np.ndarray
    scopes: np.ndarray
    spots: np.ndarray
    relations: np.ndarray
    #: Room for the candidates of one relation.
    listed: np.ndarray


class Split(NamedTuple):
    merit: float
    gain: float
    relation: int
    scope: int
    column: int
    above: bool
    #: The keys on either side of the threshold.
    key_below: int
    key_above: int


@inner
def _list_features(draws: Draws, effort: Effort, features: np.ndarray, scoped: bool, anchors: bool) -> int:
    """List these features in both directions, under the drawn scopes and spots if `scoped`. Returns the count."""
    state, count = draws.state, 0
    scopes, spots = (effort.scopes, effort.spots) if scoped else (1, 0)
    for column in features:
        shuffle_in(state, draws.scopes, 0, scopes * scoped)
        shuffle_in(state, draws.spots, 0, spots)
        for option in range(2 * scopes + (spots << effort.both_ways)):
            above = 1 - option % 2
            if option < 2 * scopes:
                scope = draws.scopes[option // 2] * scoped
            else:
                scope = ~draws.spots[option - 2 * scopes >> effort.both_ways]
                # Where one world has a value both directions split alike, but they anchor different sides.
                above = above if effort.both_ways else draw(state, 2) if anchors else 1
            put(draws.listed[count], (column, scope, above, 0))
            count += 1
    return count


@pasted
def find_split(
    table: Table,
    columns: Columns,
    bank: Bank,
    effort: Effort,
    draws: Draws,
    sets: WorldSets,
    node: Node,
    summary: Summary,
    rows: np.ndarray,
    modal_depth: int,
    related: bool,
    stop: np.ndarray,
) -> tuple[Split, int]:
    """The decision of most merit, which is negative if there is none, and the number of candidates tried.

    Unless `related`, only U is tried.
    """
    best, tried, state, listed = Split(-1.0, 0.0, 0, 0, 0, True, 0, 0), 0, draws.state, draws.listed
    d, random = len(table.layout.cells), effort.random_cuts
    pairs = columns.total - columns.features if draw(state, 1 << 20) < effort.pairs * (1 << 20) else 0
    relations = effort.relations * (0 < modal_depth < effort.max_modal_depth) * related
    shuffle_in(state, draws.relations, 0, relations)
    # The bank has an attempt before the first. More columns are drawn for as long as none splits the node.
    for first in range(-effort.columns * (effort.blocks > 0), len(draws.columns), effort.columns):
        start = max(first, 0)
        drawn = draws.columns[start : start + effort.columns]
        shuffle_in(state, draws.columns, start, start + len(drawn) * (related or first >= 0))
        # U goes first and so wins a tie, for it leaves an anchor that relations can start from.
        for turn in range(relations + 2 if related else 1):
            if turn == effort.sure_turns and best.gain > effort.enough * summary.ceiling:
                break
            relation = draws.relations[turn - 2] + 2 if turn > 1 else turn
            depth = min(d, 1) if relation == GLOBAL else modal_depth + (relation != IDENTITY)
            if depth > effort.max_modal_depth:
                continue
            screened, own = relation == GLOBAL and first < 0, len(drawn)
            if relation != GLOBAL:
                reach(table.layout, table.shape_of, sets, rows, relation, turn == 2)
                own = min(own, effort.related_columns)
                shuffle_in(state, drawn, 0, own)
            elif screened and random:
                own = 0
            count = _list_features(
                draws, effort, drawn[:own], relation == GLOBAL and not screened, random and d > 0
            )
            if screened:
                count += screen(
                    bank, state, rows, node, summary, effort.blocks, effort.rounds, random, listed[count:]
                )
                tried += effort.blocks * LANES
            for column in range(columns.features, columns.features + pairs):
                put(listed[count], (column, 0, 1, 0))
                count += depth + columns.modal_depths[column] <= effort.max_modal_depth
            for place in range(count):
                if stop[0]:
                    break
                column, scope, above = listed[place, COLUMN], listed[place, SCOPE], listed[place, ABOVE] != 0
                load_keys(table, columns, sets, node.keys, rows, relation, scope, column, above, above)
                low, high = key_range(node, len(rows))
                if low < high:
                    tried += 1
                    candidate = Split(0.0, 0.0, relation, scope, column, above, low, high)
                    best = _better(best, candidate, listed[place, CUT], columns, effort, state, node, summary)
                    if best.merit >= summary.ceiling * (1 - 1e-11) and not effort.caution:
                        return best, tried
        if best.merit >= 0:
            break
    return best, tried


@inlined
def _better(
    best: Split,
    candidate: Split,
    cut: int,
    columns: Columns,
    effort: Effort,
    state: np.ndarray,
    node: Node,
    summary: Summary,
) -> Split:
    """The best so far, or the candidate with its threshold chosen. It comes with its lowest and highest key.

    A random `cut` is drawn here unless it is given.
    """
    _, _, relation, scope, column, above, low, high = candidate
    cost = effort.spot_cost if scope < 0 else effort.scope_cost if scope else 0.0
    worth = 1 - cost - effort.relation_cost * (relation > IDENTITY)
    if effort.random_cuts:
        cut = cut or low + draw(state, high - low)
        gain = gain_at(node, summary, cut)
        if gain < 0 or gain * worth < best.merit:
            return best
        below, over = keys_around(node, summary.size, cut, low, high)
    else:
        gain, below, over = best_cut(node, summary, low, high)
        if gain < 0 or gain * worth < best.merit:
            return best
    merit = gain * worth
    if effort.caution and column < columns.features:
        levels = levels_of(columns, column)
        merit -= effort.caution * worth * max(0.0, gain - blurred_gain(node, summary, levels, below, over))
    # Rounding must not decide a tie.
    return (
        Split(merit, gain, relation, scope, column, above, below, over)
        if merit > best.merit * (1 + 1e-11)
        else best
    )


@pasted
def with_best_cut(
    split: Split,
    table: Table,
    columns: Columns,
    sets: WorldSets,
    node: Node,
    summary: Summary,
    rows: np.ndarray,
) -> Split:
    """The same question, with its threshold and its gain found on these rows."""
    merit, _, relation, scope, column, above, _, _ = split
    if relation != GLOBAL:
        reach(table.layout, table.shape_of, sets, rows, relation, relation != IDENTITY)
    load_keys(table, columns, sets, node.keys, rows, relation, scope, column, above, merit >= 0)
    low, high = key_range(node, len(rows))
    gain, below, over = best_cut(node, summary, low, high)
    return Split(merit, gain, relation, scope, column, above, below, over)
