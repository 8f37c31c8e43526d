"""The bank against the checker, and the screen against gains worked out one by one."""

import numba
import numpy as np
import pytest
from scipy.special import entr

import modalsym as ms
from modalsym.logic import formulas as f
from modalsym.logic.relations import UNIVERSAL
from modalsym.trees import bank as banks
from modalsym.trees.draws import sample_in_order
from modalsym.trees.screening import screen
from modalsym.trees.sweeps import Node, gather
from modalsym.trees.targets import make_targets


@pytest.mark.parametrize("learner", [ms.ModalForestClassifier, ms.ModalTreeClassifier])
def test_a_key_passes_a_cut_where_the_formula_holds(learner):
    rng = np.random.default_rng(0)
    X = [rng.normal(size=(3, length)) for length in rng.integers(5, 15, 300)]
    for instance in X:
        instance[rng.random(instance.shape) < 0.2] = np.nan
    model = learner(lookahead=False)
    alphabet, (grower, *_) = model._growers(model._problem(X, np.arange(300) % 2, None, None))
    bank, columns = grower.bank, grower.columns
    assert len(bank.keys) > 1
    for place in rng.choice(len(bank.candidates), 40):
        (column, scope, above), keys = bank.candidates[place], bank.keys[place // 64, :, place % 64]
        levels = columns.levels[columns.level_starts[column] : columns.level_starts[column + 1] - 1]
        cut = min(int(np.median(keys)), len(levels))
        atom = f.Comparison(alphabet.columns[column], ">" if above else "<=", float(levels[cut - 1]))
        holds = ms.check(f.Diamond(UNIVERSAL, alphabet.scope(scope) & atom), X)
        np.testing.assert_array_equal(keys > cut if above else keys <= cut, holds)


def test_a_whole_bank_has_each_candidate_once():
    features = np.arange(0, 40, 2)
    found = banks.choose_candidates(features, 10, 50, None, 1).tolist()
    scoped = [[own, scope, above] for own in features for scope in range(10) for above in (0, 1)]
    assert sorted(found) == sorted(scoped + [[own, ~spot, 1] for own in features for spot in range(50)])
    assert not len(banks.choose_candidates(features, 10, 50, None, 1 << 30))


def test_a_sample_shrinks_on_large_data():
    small, large = (banks.choose_candidates(np.arange(60), 40, 300, 20, size) for size in (1, 1 << 25))
    assert (len(small), len(large)) == (6000, 480)


@numba.njit(_nrt=False)  # as in the product: these functions count no references
def run_screen(bank, state, rows, node, targets, fewest, final, listed):
    summary = gather(node, targets, rows, fewest, 0.0)
    return screen(bank, state, rows, node, summary, len(bank.keys), 2, final, listed)


def screened(bank, targets, fewest, final):
    rows, listed = np.arange(len(targets.slots)), np.zeros((len(bank.keys), 4), np.int64)
    return listed[
        : run_screen(bank, np.ones(1, np.uint64), rows, Node.empty(targets), targets, fewest, final, listed)
    ]


def plain_gain(targets, left, fewest):
    def mass(side):
        weights, values = targets.weights[side], targets.values[side]
        if targets.numeric:
            return weights @ (values - np.average(values, weights=weights)) ** 2
        shares = np.bincount(targets.slots[side], weights) / weights.sum()
        return weights.sum() * (entr(shares).sum() if targets.entropy else 1 - shares @ shares)

    whole = mass(left | ~left)
    return (whole - mass(left) - mass(~left)) / whole if min(left.sum(), (~left).sum()) >= fewest else -1


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    ("classes", "entropy", "weighted", "fewest"),
    [(2, True, False, 1), (7, True, True, 1), (3, False, True, 1), (0, False, True, 1), (3, True, False, 18)],
)
def test_the_screen_picks_the_best_of_its_cuts(dtype, classes, entropy, weighted, fewest):
    rng = np.random.default_rng(classes)
    outcomes = np.sort(rng.integers(0, classes, 50)) if classes else 1e120 * (1e3 + rng.normal(size=50))
    targets = make_targets(outcomes, classes, rng.uniform(0.1, 3, 50) if weighted else np.ones(50), entropy)
    keys = rng.integers(1, np.iinfo(dtype).max, (6, 50, 64), endpoint=True).astype(dtype)
    keys[..., ::5] = 9
    places, worths = np.arange(6 * 64), rng.choice(np.float32([1, 0.9]), 6 * 64)
    # With equal shares the cuts are known: the middles of the two halves of each range.
    bank = banks.Bank(keys, np.column_stack([places] * 3), worths, np.full(200, 0.5, np.float32))
    merits = {}
    for place, own in enumerate(keys.transpose(0, 2, 1).reshape(-1, 50).astype(int)):
        for cut in (own.min() + np.ptp(own) * quarter // 4 for quarter in (1, 3)):
            merits[place, cut] = plain_gain(targets, own <= cut, fewest) * worths[place]

    ((place, _, _, cut),) = screened(bank, targets, fewest, True)
    assert merits[place, cut] == pytest.approx(max(merits.values()), abs=1e-3)
    for place, _, _, cut in screened(bank, targets, fewest, False):
        own = max(merit for (other, _), merit in merits.items() if other == place)
        rivals = max(merit for (other, _), merit in merits.items() if other // 64 == place // 64)
        assert (own, cut) == (pytest.approx(rivals, abs=1e-3), 0)


@pytest.mark.parametrize(("count", "size"), [(10, 9), (257, 256), (1000, 7)])
def test_a_sample_keeps_its_order_and_can_draw_any_row(count, size):
    @numba.njit
    def samples(rows, found):
        state = np.ones(1, np.uint64)
        for sample in found:
            sample_in_order(state, rows, sample)
        return found

    found = samples(np.arange(count), np.empty((3000, size), np.int64))
    assert (np.diff(found) > 0).all()
    assert np.unique(found).tolist() == list(range(count))
