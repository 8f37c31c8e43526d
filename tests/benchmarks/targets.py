"""Speed and accuracy of the checker and the learners, beside their targets.

python -m tests.benchmarks.targets [checker] [classic] [accuracy] [regression] [threads] [--peers PYTHON]
"""

import argparse
import os
import subprocess
import tempfile
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

import modalsym as ms
from modalsym.logic.frames import Frame
from tests.benchmarks.workloads import (
    CLASSIC,
    PANEL,
    flat,
    in_units,
    load,
    peak_megabytes,
    seconds,
    side_by_side,
)
from tests.shared import DATA

SERIES = "[U](max(x0) > 0.95 -> <D>min(x1) < 0.05)"
IMAGES = "[U](min(x0) > 0.5 -> <EC>min(x1) < 0.1)"
#: ModalDecisionTrees.jl 0.5.3, as measured elsewhere: baseline units to fit a tree and a forest.
SOLE = {
    "NATOPS": (98, 4700),
    "RacketSports": (14, 620),
    "Libras": (50, 2000),
    "BasicMotions": (14, 980),
    "GunPoint": (27, None),
}
PEERS = """
import sys, time, numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
from aeon.classification.interval_based import TimeSeriesForestClassifier
sets = [[part[name] for name in part] for part in map(np.load, sys.argv[1:])]
for kind, warm_up in ((MiniRocketClassifier, sets), (TimeSeriesForestClassifier, (sets[1], sets[-1]))):
    for X, y, *_ in warm_up:
        kind().fit(X, y).predict(X)
    start = time.perf_counter()
    scores = [kind(random_state=0).fit(X, y).score(test, truth) for X, y, test, truth in sets]
    print(f"{kind.__name__}: panel {100 * np.mean(scores):.1f}%, {time.perf_counter() - start:.2f} s")
"""


def checker(_):
    rng = np.random.default_rng(0)
    for name, formula, shape, target in [
        ("check-series", SERIES, (1000, 2, 100), 3),
        ("check-images", IMAGES, (1000, 2, 8, 8), 6),
        ("one series", SERIES, (1, 2, 3072), 10),
        ("one image", IMAGES, (1, 2, 64, 64), 10),
        ("one series, mean", SERIES.replace("max", "mean").replace("min", "mean"), (1, 2, 3072), 100),
        ("one image, mean", IMAGES.replace("min", "mean"), (1, 2, 64, 64), 100),
    ]:
        X, worlds = rng.random(shape), rng.random(shape[0] * Frame.of(shape[2:]).size)
        one_pass = seconds(lambda worlds=worlds: worlds < 0.5, 21)

        def work(formula=formula, X=X):
            return ms.check(formula, X)

        time = seconds(work, 11)
        print(
            f"{name}: {1e3 * time:.2f} ms, {time / one_pass:.2f} passes (target {target}), "
            f"{peak_megabytes(work):.0f} MB"
        )


def classic(_):
    print("Targets on NATOPS: tree 0.4, its predict 0.02, forest 2 units.")
    for name, sole in SOLE.items():
        X, y, test, truth = load(name)
        tree = ms.ModalTreeClassifier(**CLASSIC, min_samples_leaf=4)
        like_sole = ms.ModalForestClassifier(
            100, **CLASSIC, splitter="best", max_features="sqrt", oob_score=True, random_state=0
        )
        forest = ms.ModalForestClassifier(100, **CLASSIC, random_state=0)
        for label, model, theirs in (
            ("tree", tree, sole[0]),
            ("forest as Sole's", like_sole, sole[1]),
            ("forest", forest, sole[1]),
        ):

            def work(model=model, X=X, y=y):
                return model.fit(X, y)

            fit, predict = in_units(work, partial(model.predict, test))
            print(
                f"classic {label}, {name}: fit {fit:.3f} units"
                f"{f' ({theirs / fit:,.0f}x Sole.jl)' if theirs else ''}, "
                f"predict {predict:.4f}, {peak_megabytes(work):.0f} MB, {100 * model.score(test, truth):.1f}%"
            )


def accuracy(arguments):
    rows = {}
    print(
        "set: tree %, its fit in units, forest % over 3 seeds, its fit and predict in s, CART %, random forest %"
    )
    for name in [*PANEL, "digits", "Landsat", *ms.datasets.RULES]:
        planted = getattr(ms.datasets, name, None)
        X, y, test, truth = (*planted(400, 0), *planted(400, 1)) if planted else load(name)
        tree, forests = (
            ms.ModalTreeClassifier(),
            [ms.ModalForestClassifier(random_state=seed) for seed in range(3)],
        )
        (fit,) = in_units(partial(tree.fit, X, y))
        both = seconds(lambda forest=forests[0], X=X, y=y, test=test: forest.fit(X, y).predict(test), 3)
        plain = (
            DecisionTreeClassifier(criterion="entropy", random_state=0),
            RandomForestClassifier(random_state=0),
        )
        rows[name] = [
            100 * tree.score(test, truth),
            fit,
            100 * np.mean([forest.fit(X, y).score(test, truth) for forest in forests]),
            both,
            *(100 * model.fit(flat(X), y).score(flat(test), truth) for model in plain),
        ]
        print(f"{name:26}", *(f"{value:7.2f}" for value in rows[name]), flush=True)
    panel = np.array([rows[name] for name in PANEL])
    print(
        f"{'panel mean':26}",
        *(f"{value:7.2f}" for value in panel.mean(axis=0)),
        f" forest total {panel[:, 3].sum():.2f} s",
    )
    if arguments.peers:
        with tempfile.TemporaryDirectory() as folder:
            for name in PANEL:
                np.savez(f"{folder}/{name}", *map(np.asarray, load(name)))
            subprocess.run(
                [arguments.peers, "-c", PEERS, *(f"{folder}/{name}.npz" for name in PANEL)], check=True
            )


def regression(_):
    X, y, test, truth = load("Covid3Month")
    table = np.loadtxt(DATA / "tables" / "tecator.csv", delimiter=",", skiprows=1)
    spectra, fat = table[:, None, :100], table[:, 100]
    repeats = np.unique(flat(spectra), axis=0, return_inverse=True)[1].ravel()
    for kind, shaped in ((ms.ModalForestRegressor, np.asarray), (RandomForestRegressor, flat)):
        models = [kind(random_state=seed) for seed in range(3)]
        covid = np.mean(
            [
                np.sqrt(np.mean((model.fit(shaped(X), y).predict(shaped(test)) - truth) ** 2))
                for model in models
            ]
        )
        guesses = cross_val_predict(models[0], shaped(spectra), fat, groups=repeats, cv=GroupKFold(5))
        print(
            f"{kind.__name__}: RMSE {covid:.4f} on Covid3Month, {np.sqrt(np.mean((guesses - fat) ** 2)):.2f} on Tecator"
        )


def threads(_):
    for name in ("NATOPS", "ArticularyWordRecognition", "digits", "Landsat"):
        X, y, *_ = load(name)
        fits = [partial(ms.ModalForestClassifier(n_jobs=n, random_state=0).fit, X, y) for n in (1, 2)]
        ratio = np.median([np.divide(*side_by_side(fits)) for _ in range(3)])
        print(f"{name}: two threads are {ratio:.2f}x as fast as one (target 1.7)")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (checker, classic, accuracy, regression, threads)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--peers", help="a Python that has aeon")
    arguments = parser.parse_args()
    os.environ.update(NUMBA_NUM_THREADS="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    for name in arguments.parts:
        parts[name](arguments)
