"""Small models whose names and labels would be markup, were they not kept as text."""

import functools

import numpy as np

import modalsym as ms

VARIABLES = ["<b>x</b>", 'a"b', "$x$"]
LABELS = ["<script>document.title='run'</script>", "$\\nosuch$ &amp; \\N", 'c"d']


@functools.cache
def awkward(shape=(8,)):
    """Data in which each class has a spike in a variable of its own."""
    rng, slots = np.random.default_rng(0), np.arange(45) % 3
    values = rng.normal(0, 0.3, (45, 3, *shape))
    for instance, slot in zip(values, slots, strict=True):
        instance[(slot, *map(rng.integers, shape))] += 8
    return ms.Dataset(values, VARIABLES), np.array(LABELS)[slots]


@functools.cache
def fitted(kind, shape=(8,)):
    X, y = awkward(shape)
    if kind == "list":
        return ms.summarize(fitted("forest", shape), X, y, held_out=X)
    if kind == "regressor":
        return ms.ModalTreeRegressor(features=["max"]).fit(X, np.arange(45) % 3 * 1.5)
    if kind == "forest":
        return ms.ModalForestClassifier(n_estimators=10, random_state=0).fit(X, y)
    return ms.ModalTreeClassifier(features=["max"] if shape else None).fit(X, y)


@functools.cache
def bushy(leaves):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(12 * leaves, 2, 6)), rng.integers(3, size=12 * leaves)
    return ms.ModalTreeClassifier(max_leaf_nodes=leaves, lookahead=False).fit(X, y)
