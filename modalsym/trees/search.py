"""The search for a node's decision.

For a fixed relation, scope, column and direction, an instance reduces to one key: the extreme code
over the worlds that it can reach. What is left is a sweep over those keys.
"""

from typing import NamedTuple

import numpy as np

from modalsym.runtime.jit import inlined, int64, kernel, pasted, uint64
from modalsym.runtime.simd import masked_extremes
from modalsym.trees.alphabet import GLOBAL, IDENTITY
from modalsym.trees.sweeps import Node, Summary, best_cut, blurred_gain, gain_at, key_range, keys_around
from modalsym.trees.table import Table
from modalsym.trees.world_sets import WorldSets, reach

#: More than there are of anything.
ALL = 1 << 40


class Columns(NamedTuple):
    """What the search knows of each column. The features come first, and then the pair formulas."""

    features: int
    total: int
    levels: np.ndarray
    level_starts: np.ndarray
    exact: np.ndarray
    modal_depths: np.ndarray
    #: `(columns, scopes, 2, instances)`: the lowest and the highest code in a scope, which U always sees.
    extremes: np.ndarray


class Effort(NamedTuple):
    """How many of each choice a node tries. Where that is not all of them, they are drawn at random."""

    columns: int = ALL
    scopes: int = ALL
    spots: int = ALL
    relations: int = ALL
    #: How many of the columns are tried under each relation.
    related_columns: int = ALL
    #: A smaller node than this tries no relation.
    related_from: int = 0
    #: The chance that a node is offered the pair formulas.
    pairs: float = 1.0
    #: A larger node compares its candidates on a sample of this size.
    instances: int = ALL
    #: A node with less than this share of the instances tries fewer columns, in proportion, down to an eighth.
    full_from: float = 0.0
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


@inlined
def draw(state: np.ndarray, count: int) -> int:
    """A random number below `count`, by SplitMix64."""
    state[0] += uint64(0x9E3779B97F4A7C15)
    mixed = (state[0] ^ state[0] >> uint64(30)) * uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> uint64(27)) * uint64(0x94D049BB133111EB)
    return int64((mixed >> uint64(32)) * uint64(count) >> uint64(32))


@inlined
def shuffle_in(state: np.ndarray, choices: np.ndarray, first: int, stop: int) -> None:
    """Fill `choices[first:stop]` at random from `choices[first:]`, unless that takes them all."""
    for place in range(first, stop if stop < len(choices) else first):
        other = place + draw(state, len(choices) - place)
        choices[place], choices[other] = choices[other], choices[place]


@kernel
def fill_extremes(table: Table, extremes: np.ndarray, first: int, stop: int) -> None:
    layout, count = table.layout, len(table.shape_of)
    masks, words = layout.masks.reshape(-1), layout.masks.shape[2]
    for column in range(first, stop):
        for row in range(count):
            for scope in range(extremes.shape[1]):
                word = (table.shape_of[row] * layout.masks.shape[1] + scope) * words
                offset = (column * count + row) * layout.worlds - 64 * word
                high, low = masked_extremes(table.codes, offset, masks, word, word + words)
                extremes[column, scope, 0, row], extremes[column, scope, 1, row] = low, high


@inlined
def _key(code: int, above: bool, top: int) -> int:
    """No value fails either test, so it counts as lowest for `>` and as highest for `<=`."""
    return code if code else 1 if above else top


@inlined
def load_keys(
    table: Table,
    columns: Columns,
    sets: WorldSets,
    node: Node,
    rows: np.ndarray,
    relation: int,
    scope: int,
    column: int,
    above: bool,
    fresh: bool,
) -> None:
    """Fill `node.keys`. Under a relation both directions are found together, when `fresh`."""
    layout, keys = table.layout, node.keys
    top = columns.level_starts[column + 1] - columns.level_starts[column]
    codes = table.codes[column * len(table.shape_of) * layout.worlds :]
    if relation != GLOBAL:
        found, words = sets.spare_rows, sets.reached.shape[1]
        for i in range(len(rows) if fresh else 0):
            high, low = masked_extremes(codes, rows[i] * layout.worlds, sets.reached[i], 0, words)
            found[i] = high << 16 | low
        for i in range(len(rows)):
            keys[i] = _key(found[i] >> 16 * above & 0xFFFF, above, top)
    elif scope >= 0:
        extremes = columns.extremes[column, scope, int64(above)]
        for i in range(len(rows)):
            keys[i] = _key(extremes[uint64(rows[i])], above, top)
    elif len(layout.spots) == 1:
        world = layout.spots[0, ~scope]
        for i in range(len(rows)):
            keys[i] = _key(codes[uint64(rows[i] * layout.worlds + world)], above, top)
    else:
        for i in range(len(rows)):
            world = layout.spots[table.shape_of[rows[i]], ~scope]
            keys[i] = _key(codes[rows[i] * layout.worlds + world] if world >= 0 else 0, above, top)


@pasted
def find_split(
    table: Table,
    columns: Columns,
    effort: Effort,
    draws: Draws,
    sets: WorldSets,
    node: Node,
    summary: Summary,
    rows: np.ndarray,
    modal_depth: int,
    stop: np.ndarray,
) -> tuple[Split, int]:
    """The decision of most merit, which is negative if there is none, and the number of candidates tried."""
    best, tried, state = Split(-1.0, 0.0, 0, 0, 0, True, 0, 0), 0, draws.state
    d = len(table.layout.cells)
    pairs = columns.total - columns.features if draw(state, 1 << 20) < effort.pairs * (1 << 20) else 0
    may_move = 0 < modal_depth < effort.max_modal_depth and len(rows) >= effort.related_from
    relations = effort.relations * may_move
    shuffle_in(state, draws.relations, 0, relations)
    # More columns are drawn for as long as none of them can split the node.
    share = len(rows) / (effort.full_from * len(table.shape_of) + 1e-9)
    batch = min(effort.columns, max(2, int(effort.columns * min(1.0, max(share, 1 / 8)))))
    for first in range(0, len(draws.columns), batch):
        drawn = min(batch, len(draws.columns) - first)
        shuffle_in(state, draws.columns, first, first + drawn)
        # U goes first and so wins a tie, for it leaves an anchor that relations can start from.
        for turn in range(relations + 2 if d else 1):
            relation = draws.relations[turn - 2] + 2 if turn > 1 else turn
            depth = min(d, 1) if relation == GLOBAL else modal_depth + (relation != IDENTITY)
            if relation != GLOBAL:
                reach(table.layout, table.shape_of, sets, rows, relation, turn == 2)
            own = drawn if relation == GLOBAL else min(drawn, effort.related_columns)
            for choice in range(own + pairs):
                column = draws.columns[first + (choice + turn * own) % drawn]
                if choice >= own:
                    column = columns.features + choice - own
                if depth + columns.modal_depths[column] > effort.max_modal_depth or stop[0]:
                    continue
                is_pair, scopes, spots = choice >= own, 1, 0
                if relation == GLOBAL and not is_pair:
                    scopes, spots = effort.scopes, effort.spots
                    shuffle_in(state, draws.scopes, 0, scopes)
                    shuffle_in(state, draws.spots, 0, spots)
                for option in range(1 if is_pair else 2 * scopes + (spots << effort.both_ways)):
                    scope, above = 0, option % 2 == 0
                    if option >= 2 * scopes:
                        scope = ~draws.spots[option - 2 * scopes >> effort.both_ways]
                        # Where one world has a value both directions split alike, but anchor different sides.
                        if not effort.both_ways:
                            above = not (effort.random_cuts and d) or draw(state, 2) == 0
                    elif relation == GLOBAL and not is_pair:
                        scope = draws.scopes[option // 2]
                    load_keys(table, columns, sets, node, rows, relation, scope, column, above, option == 0)
                    low, high = key_range(node, len(rows))
                    if low < high:
                        tried += 1
                        candidate = Split(0.0, 0.0, relation, scope, column, above, low, high)
                        best = _better(best, candidate, columns, effort, state, node, summary)
                        if best.merit >= summary.ceiling * (1 - 1e-11) and not effort.caution:
                            return best, tried
        if best.merit >= 0:
            break
    return best, tried


@inlined
def _better(
    best: Split,
    candidate: Split,
    columns: Columns,
    effort: Effort,
    state: np.ndarray,
    node: Node,
    summary: Summary,
) -> Split:
    """The best so far, or the candidate with its threshold chosen. It comes with its lowest and highest key."""
    _, _, relation, scope, column, above, low, high = candidate
    cost = effort.spot_cost if scope < 0 else effort.scope_cost if scope else 0.0
    worth = 1 - cost - effort.relation_cost * (relation > IDENTITY)
    if effort.random_cuts:
        cut = low + draw(state, high - low)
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
        levels = columns.levels[columns.level_starts[column] : columns.level_starts[column + 1] - 1]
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
    load_keys(table, columns, sets, node, rows, relation, scope, column, above, merit >= 0)
    low, high = key_range(node, len(rows))
    gain, below, over = best_cut(node, summary, low, high)
    return Split(merit, gain, relation, scope, column, above, below, over)
