"""A rule's printed text, parsed and checked, is true of exactly the instances of its leaf."""

import gc
import pickle

import numpy as np
import pytest

import modalsym as ms
from modalsym.logic import formulas as f
from modalsym.logic.entailment import implies
from modalsym.trees import rules as rules_module
from tests import twins
from tests.generators import pick, random_atom, random_instances, random_relation

KINDS = {
    "plain": lambda x: x,
    "tiny": lambda x: x * 1e-9,
    "huge": lambda x: 1e9 + x,
    "close": lambda x: 1 + np.round(x * 3) * 1e-12,
    "adjacent": lambda x: 1 + np.round(x) * np.finfo(float).eps,
    "float32": lambda x: x.astype(np.float32),
    "integer": lambda x: np.round(x * 3).astype(np.int16),
    "constant": lambda x: x * np.arange(len(x)).reshape(-1, *[1] * (x.ndim - 1)),
    "missing": lambda x: np.where(np.sin(x * 1e4) > 0.4, np.nan, x),
    "fill value": lambda x: np.where(x > 1.8, 1e36, x),
}


def instances(rng, count, shape, kind="plain", ragged=False):
    shapes = [[rng.integers(1, extent + 1) for extent in shape] if ragged else shape for _ in range(count)]
    return [KINDS[kind](rng.normal(size=(2, *own))) for own in shapes]


def assert_exact(tree, X):
    leaves = tree.apply(X)
    for index, rule in enumerate(tree.rules_):
        np.testing.assert_array_equal(ms.check(str(rule.formula), X), leaves == index, str(rule))
    assert tree.predict(X).tolist() == [tree.rules_[leaf].prediction for leaf in leaves]


def assert_exact_everywhere(tree, X, unseen, rng):
    assert_exact(tree, X)
    assert_exact(tree, unseen)
    supports = np.bincount(tree.apply(X), minlength=len(tree.rules_))
    assert [rule.support for rule in tree.rules_] == supports.tolist()
    thresholds = tree.tree_.threshold[~tree.tree_.is_leaf]
    assert_exact(tree, [rng.choice(thresholds, np.shape(instance)) for instance in unseen])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", [(), (9,), (4, 3), (2, 3, 2)])
def test_any_values(shape, kind):
    rng = np.random.default_rng(len(shape))
    X, unseen = instances(rng, 70, shape, kind), instances(rng, 70, shape, kind)
    tree = ms.ModalTreeClassifier(prune=False, scopes=bool(rng.integers(2)), lookahead=False)
    tree.fit(X, rng.integers(3, size=len(X)))
    assert tree.get_n_leaves() > 3
    assert_exact_everywhere(tree, X, unseen, rng)


@pytest.mark.parametrize("ragged", [False, True])
@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((14,), {"step": 3}),
        ((14,), {"step": 1, "relations": "IA", "scopes": False}),
        ((14,), {"start": np.s_[2:4], "scopes": False}),
        ((14,), {"features": ["count", "median", "softmin(0.7)", "peaks(x1)", "sum"], "splitter": "random"}),
        ((5, 4), {"step": (2, 1), "relations": "IA3"}),
        ((4, 4), {"relations": "RCC5", "scopes": False, "max_features": 2}),
    ],
)
def test_any_options_on_any_shapes(shape, options, ragged):
    rng = np.random.default_rng(0)
    X = instances(rng, 80, shape, "missing", ragged)
    unseen = instances(rng, 80, np.add(shape, 3), "missing", ragged=True)
    tree = ms.ModalTreeRegressor(prune=False, random_state=0, lookahead=False, max_depth=7, **options)
    assert_exact_everywhere(tree.fit(X, rng.normal(size=len(X))), X, unseen, rng)


@pytest.mark.parametrize("shape", [(), (20,), (130,), (4, 4)])
@pytest.mark.parametrize("bootstrap", [False, True])
def test_the_trees_of_a_forest(shape, bootstrap):
    rng = np.random.default_rng(1)
    X, unseen = instances(rng, 300, shape, "missing"), instances(rng, 50, shape, "missing")
    forest = ms.ModalForestClassifier(
        5 if shape == (130,) else 2, bootstrap=bootstrap, random_state=0, max_depth=8
    )
    forest.fit(X, rng.integers(2, size=len(X)))
    for tree, leaves in zip(forest.estimators_, forest.apply(unseen).T, strict=True):
        assert_exact_everywhere(tree, X, unseen, rng)
        np.testing.assert_array_equal(tree.apply(unseen), leaves)


def test_the_small_nodes_of_a_forest_which_keep_no_witnesses():
    rng = np.random.default_rng(1)
    X, unseen = (instances(rng, count, (9,), "missing", ragged=True) for count in (120, 50))
    for tree in ms.ModalForestRegressor(2, random_state=0).fit(X, rng.normal(size=len(X))).estimators_:
        assert tree.get_n_leaves() > 100
        assert_exact_everywhere(tree, X, unseen, rng)


def test_pair_decisions_with_missing_points_and_unequal_lengths():
    rng = np.random.default_rng(0)
    X, y = ms.datasets.episodes(300, seed=0)
    X = [np.pad(x, ((0, 0), (0, rng.integers(4))), constant_values=np.nan) for x in X]
    tree = ms.ModalTreeClassifier(prune=False).fit(X, y ^ (rng.random(len(y)) < 0.1))
    assert any(isinstance(column, f.Formula) for column in tree.alphabet_.columns)
    unseen = [np.where(rng.random(x.shape) < 0.1, np.nan, x) for x in ms.datasets.episodes(80, seed=1)[0]]
    assert_exact_everywhere(tree, X, unseen, rng)


def test_the_twin_agrees_with_the_tree():
    rng = np.random.default_rng(2)
    X = random_instances(rng, 40, (5,), missing=0.1)
    tree = ms.ModalTreeClassifier(features=("min", "max"), scopes=False, prune=False)
    tree.fit(X, rng.integers(2, size=len(X)))
    assert max(rule.formula.modal_depth for rule in tree.rules_) > 1
    for instance, leaf in zip(X, tree.apply(X), strict=True):
        assert [i for i, rule in enumerate(tree.rules_) if twins.holds_on(rule.formula, instance)] == [leaf]


def test_a_rule_drops_what_its_other_conjuncts_imply():
    X = np.arange(80.0)[:, None]
    tree = ms.ModalTreeClassifier().fit(X, X[:, 0] // 10)
    assert tree.get_depth() == 3
    assert [len(f.conjuncts(rule.formula)) for rule in tree.rules_] == [1, 2, 2, 2, 2, 2, 2, 1]


def test_entailment_is_sound():
    rng = np.random.default_rng(0)
    X = random_instances(rng, 200, (5,), missing=0.2, ragged=True)
    relations = [random_relation(rng, 1) for _ in range(4)] + [ms.parse("<U>p").relation]

    def formula(depth):
        if not depth:
            return random_atom(rng, 1)
        return pick(
            rng,
            [
                ~formula(depth - 1),
                formula(depth - 1) & formula(0),
                f.Diamond(pick(rng, relations), formula(depth - 1)),
            ],
        )

    formulas = list(dict.fromkeys(formula(rng.integers(3)) for _ in range(220)))
    pairs = [(a, b) for a in formulas for b in formulas if a != b and implies(a, b)]
    assert len(pairs) > 100
    for premise, conclusion in pairs:
        assert ms.check(f"[U](({premise}) -> ({conclusion}))", X).all(), (premise, conclusion)


def test_sketches_hide_no_entailment():
    atoms = [
        f"{name}(x) {sign} {v}" for name in ("min", "max", "std") for sign in (">", "<=") for v in (0, 1)
    ]
    forms = [
        "{}",
        "!{}",
        "<U>{}",
        "!<U>{}",
        "<U>({} & !<A>{})",
        "!<U>({} & !<A>{})",
        "<A>({} & {}) & size > 2",
    ]
    rng = np.random.default_rng(0)
    texts = sorted({pick(rng, forms).format(pick(rng, atoms), pick(rng, atoms)) for _ in range(300)})
    formulas = [ms.parse(text) for text in texts]
    unsketched = pickle.loads(pickle.dumps(formulas))
    for part in (part for formula in unsketched for part in formula.walk()):
        vars(part)["sketch"] = 0
    found = [[implies(a, b) for a in group for b in group] for group in (formulas, unsketched)]
    assert found[0] == found[1] and sum(found[0]) > 3 * len(texts)


@pytest.mark.parametrize("start", ["global", "center"])
def test_one_leaf_has_the_rule_that_it_has_among_all(start):
    rng = np.random.default_rng(0)
    tree = ms.ModalTreeClassifier(prune=False, lookahead=False, scopes=False, start=start)
    tree.fit(instances(rng, 80, (9,)), rng.integers(3, size=80))
    assert [rules_module.leaf_rule(tree, tree.tree_, leaf) for leaf in tree.tree_.leaves] == tree.rules_
    assert gc.isenabled()


@pytest.mark.parametrize(
    ("negation", "readable"),
    [
        ("!<U>(p & <A>q)", "[U](p -> !<A>q)"),
        ("!<U>(p & !<A>q)", "[U](p -> <A>q)"),
        ("!<U>(p & <A>(q & <L>r))", "[U](p -> [A](q -> !<L>r))"),
        ("!<U>p", "!<U>p"),
    ],
)
def test_a_no_reads_as_a_universal(negation, readable):
    assert str(rules_module.readable(ms.parse(negation))) == readable
