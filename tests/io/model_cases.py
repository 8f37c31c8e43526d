"""A small fitted model of each kind, and ways to spoil a file.

`python -m tests.io.model_cases` writes the fixture of any kind that has none. It never replaces one:
they are the files that users have, and that every later release must open.
"""

import json
from pathlib import Path

import numpy as np

import modalsym as ms
from modalsym.io.model_json import checksum

FIXTURES = Path(__file__).parent / "models"


def series(count=60, seed=0):
    random = np.random.default_rng(seed)
    y = np.arange(count) % 2
    values = random.normal(size=(count, 2, 8)).round(2)
    values[y == 1, 1, 4:] += 2
    return ms.Dataset(values, ["left hand", "pulse"], axes=[ms.Axis(0, 0.5, "s")]), np.array(["well", "ill"])[
        y
    ]


def table(count=60, seed=0):
    X, y = series(count, seed)
    return ms.Dataset(np.asarray(X)[:, 1, 2:6], list("abcd")), y


def measured(count=60, seed=0):
    X = series(count, seed)[0]
    return X, np.asarray(X)[:, 1].max(axis=1)


def images(count=200, seed=0):
    return ms.datasets.patches(count, seed, side=6)


_SMALL = {"features": ("min", "max"), "step": 2, "random_state": 0}
CASES = {
    "tree": lambda: (ms.ModalTreeClassifier(features=("min", "max"), scopes=False), images),
    "tree_from_centre": lambda: (ms.ModalTreeClassifier(start=np.s_[2:4], prune=False, **_SMALL), series),
    "tree_on_table": lambda: (ms.ModalTreeClassifier(class_weight={"ill": 2, "well": 1}, prune=False), table),
    "tree_regressor": lambda: (ms.ModalTreeRegressor(max_depth=2, **_SMALL), measured),
    "tree_with_selector": lambda: (
        ms.ModalTreeClassifier(features=ms.FeatureSelector(2, supervised=("fisher", 2))),
        series,
    ),
    "forest": lambda: (
        ms.ModalForestClassifier(n_estimators=3, max_depth=3, oob_score=True, **_SMALL),
        series,
    ),
    "forest_regressor": lambda: (ms.ModalForestRegressor(n_estimators=2, max_depth=2, **_SMALL), measured),
    "rule_list": lambda: (ms.RuleList(3), table),
    "selector": lambda: (
        ms.FeatureSelector([ms.SlidingWindows(2), np.s_[1:3]], supervised=("fisher", 3)),
        series,
    ),
    "selector_with_pca": lambda: (ms.FeatureSelector(2, unsupervised=("pca", 2), supervised=None), series),
    "fcbf": lambda: (ms.FCBF(), table),
    "mifs": lambda: (ms.MIFS(2), table),
    "mrmr": lambda: (ms.MRMR(2), series),
    "consistency": lambda: (ms.ConsistencySearch(), table),
    "relieff": lambda: (ms.ReliefF(2), table),
    "per_class": lambda: (ms.PerClassSelector(2), table),
    "forward": lambda: (ms.ForwardSearch(n_features_to_select=1, cv=2), table),
    "mefs": lambda: (ms.MEFS(features=("min", "max")), series),
    "fsmsid": lambda: (ms.FSMSID(cv=2), series),
    "derivatives": lambda: (ms.CurveDerivatives(), series),
    "functional_pca": lambda: (ms.FunctionalPCA((1, 1)), series),
    "functional_knn": lambda: (ms.FunctionalKNN((1, 1), n_neighbors=3), series),
}


def fitted(name):
    model, make = CASES[name]()
    return model.fit(*make()), make(6, seed=1)[0]


def behaviour(model, X):
    """All that a user sees of a model on some data."""
    seen = {
        method: np.asarray(getattr(model, method)(X)).tolist()
        for method in ("predict", "predict_proba", "apply", "transform")
        if hasattr(model, method)
    }
    if hasattr(model, "rules_"):
        seen["rules"] = list(map(str, model.rules_))
    if hasattr(model, "get_feature_names_out"):
        seen["names"] = model.get_feature_names_out().tolist()
    return seen


def fixture(name):
    """The document of a fixture, the data to try it on, and what it did when it was written."""
    expected = json.loads((FIXTURES / f"{name}.expected.json").read_text())
    document = json.loads((FIXTURES / f"{name}.json").read_text())
    return document, ms.Dataset(expected.pop("X"), document["model"]["schema"]["variables"]), expected


def write_signed(document, path):
    path.write_text(json.dumps(document | {"checksum": checksum(document)}))
    return path


_ODD = [
    None,
    True,
    -1,
    0,
    1,
    2,
    3,
    7,
    -2,
    0.5,
    -0.5,
    1e308,
    2**31,
    2**40,
    10**30,
    "",
    "x",
    "nan",
    "true",
    "U",
    [],
    {},
    [[]],
    [0],
    "at(0:1)",
    "<A>p",
]


def mutate(document, random):
    """Change one value somewhere in the model."""
    parent, key = document, "model"
    while isinstance(child := parent[key], dict | list) and child and random.random() < 0.93:
        keys = list(child) if isinstance(child, dict) else range(len(child))
        parent, key = child, random.choice(keys)
    choice = random.random()
    if choice < 0.1:
        del parent[key]
    elif choice < 0.2 and isinstance(parent, list):
        parent.insert(key, json.loads(json.dumps(random.choice(parent))))
    elif choice < 0.5 and type(parent[key]) in (int, float):
        parent[key] += random.choice([-1, 1])
    else:
        parent[key] = json.loads(json.dumps(random.choice(_ODD)))


if __name__ == "__main__":
    for name in CASES:
        if not (FIXTURES / f"{name}.json").exists():
            model, X = fitted(name)
            ms.save(model, FIXTURES / f"{name}.json")
            expected = {"X": np.asarray(X).tolist(), **behaviour(model, X)}
            (FIXTURES / f"{name}.expected.json").write_text(json.dumps(expected) + "\n")
