"""Every public feature, through Python and the command, on generated data that nothing was tuned to.

python -m tests.benchmarks.sweep [growth] [kinds] [functions] [commands] [tables] [latency] [large]

All runs are warm and on one thread. The peer of a learner is scikit-learn's on the flattened values.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import threadpoolctl
from sklearn import datasets, decomposition, ensemble, feature_selection
from sklearn import tree as cart

import modalsym as ms
from modalsym.features.builtin import BUILTIN
from tests.benchmarks.workloads import flat, peak_megabytes, seconds, side_by_side
from tests.twins import parameter_for

SIZES = {
    "small": (200, 4, 100),
    "instances": (2000, 4, 100),
    "variables": (200, 40, 100),
    "length": (200, 4, 1000),
}
#: A sample, as each is hundreds of times slower than `mean`.
CATCH22 = ("catch22_trev", "catch22_mode_5", "catch22_acf_timescale", "catch22_dfa")
FORMULA = "step {step}: [U](mean(x0) > 1 -> <A|O>max(x1) > 1)"


def walks(count, variables, *shape, classes=4, seed=0):
    """Smooth noise, with a bump whose variable and rough place depend on the class."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(count, variables, *shape)), np.arange(count) % classes
    if not shape:
        X[np.arange(count), y % variables] += 2
        return X, y
    X[..., 1:] += 0.7 * X[..., :-1]
    places = (y // 2 + 1 + rng.normal(0, 0.2, count)) / (classes // 2 + 1)
    bumps = 2.5 * np.exp(-(((np.linspace(0, 1, shape[-1]) - places[:, None]) * 8) ** 2))
    X[np.arange(count), y % 2] += bumps.reshape(count, *[1] * (len(shape) - 1), -1)
    return X, y


def write_files(X, y, folder):
    np.savez(folder / "data.npz", X=X, y=y)
    lines = (
        ":".join([*(",".join(map(str, series)) for series in x.round(5).tolist()), str(label)])
        for x, label in zip(X, y, strict=True)
    )
    (folder / "data.ts").write_text("@classLabel true 0 1 2 3\n@data\n" + "\n".join(lines))
    count, variables, length = X.shape
    long = pd.DataFrame(
        X.transpose(0, 2, 1).reshape(-1, variables).round(5), columns=[f"x{i}" for i in range(variables)]
    )
    keys = {
        "id": np.arange(count).repeat(length),
        "time": np.tile(np.arange(length), count),
        "label": y.repeat(length),
    }
    long.assign(**keys).to_csv(folder / "data.csv", index=False)


def python_calls(X, y, folder):
    """For each feature, a call and its peer's call or None."""
    table, target = flat(X), X[:, 0].max(axis=1) + y
    tree, forest = ms.ModalTreeClassifier().fit(X, y), ms.ModalForestClassifier(random_state=0).fit(X, y)
    peer_tree, peer_forest = (
        cart.DecisionTreeClassifier().fit(table, y),
        ensemble.RandomForestClassifier().fit(table, y),
    )
    formula, log = FORMULA.format(step=X.shape[2] // 25), np.concatenate(X, axis=1).T
    ms.save(forest, folder / "model.json")
    joblib.dump(peer_forest, folder / "peer")
    write_files(X, y, folder)

    def fits(ours, peer=None, labels=y):
        return partial(ours.fit, X, labels), None if peer is None else partial(peer.fit, table, labels)

    return {
        "check": (partial(ms.check, formula, X), None),
        "worlds": (partial(ms.worlds, formula, X), None),
        "tree fit": fits(tree, peer_tree),
        "tree predict": (partial(tree.predict, X), partial(peer_tree.predict, table)),
        "forest fit": fits(forest, peer_forest),
        "forest predict": (partial(forest.predict, X), partial(peer_forest.predict, table)),
        "regression tree": fits(ms.ModalTreeRegressor(), cart.DecisionTreeRegressor(), target),
        "regression forest": fits(
            ms.ModalForestRegressor(), ensemble.RandomForestRegressor(max_features="sqrt"), target
        ),
        "forest rules": (lambda: ms.load(folder / "model.json").rules_, None),
        "summarize": (partial(ms.summarize, forest, X, y, held_out=X[:50]), None),
        "explain tree": (partial(ms.explain, tree, X), None),
        "explain forest": (partial(ms.explain, forest, X), None),
        "save": (
            partial(ms.save, forest, folder / "model.json"),
            partial(joblib.dump, peer_forest, folder / "peer"),
        ),
        "load": (partial(ms.load, folder / "model.json"), partial(joblib.load, folder / "peer")),
        "read .ts": (partial(ms.read, folder / "data.ts"), None),
        "read .csv": (partial(ms.read, folder / "data.csv"), partial(pd.read_csv, folder / "data.csv")),
        "read .npz": (partial(ms.read, folder / "data.npz"), lambda: np.load(folder / "data.npz")["X"]),
        "segments": (partial(ms.segments, log, length=X.shape[2], stride=X.shape[2] // 2), None),
        "patches": (
            partial(ms.patches, X.transpose(0, 2, 1)[:, ::20], np.ones(X[:, 0, ::20].shape, int)),
            None,
        ),
        "Spectrogram": (partial(ms.Spectrogram().fit_transform, X), None),
        "FeatureSelector": fits(ms.FeatureSelector(), feature_selection.SelectKBest()),
        **{
            kind.__name__: fits(kind())
            for kind in (ms.MRMR, ms.FCBF, ms.ReliefF, ms.MEFS, ms.FSMSID, ms.FunctionalKNN)
        },
        "FunctionalPCA": fits(ms.FunctionalPCA(), decomposition.PCA(3)),
    }


def growth():
    print("feature: ms, MB, peer's ms | time and memory ratios at 10x the", ", ".join(list(SIZES)[1:]))
    with tempfile.TemporaryDirectory() as root:
        by_size = [python_calls(*walks(*size), Path(tempfile.mkdtemp(dir=root))) for size in SIZES.values()]
        for name, (_, peer) in by_size[0].items():
            calls = [own[name][0] for own in by_size]
            times, memory = 1e3 * side_by_side(calls), np.array([*map(peak_megabytes, calls)])
            peer_time = 1e3 * side_by_side([calls[0], peer])[1] if peer else np.nan
            ratios = (f"{times[at] / times[0]:5.1f}x {memory[at] / memory[0]:5.1f}x" for at in (1, 2, 3))
            print(f"{name:18} {times[0]:8.1f} {memory[0]:7.1f} {peer_time:8.1f} |", " | ".join(ratios))
    # On the small input a tree may not search for pairs at all. From 2,400 instances on it has its whole budget.
    sets = [walks(count, 4, 100) for count in (2500, 25_000)]
    tree = ms.ModalTreeClassifier().fit(*sets[0])
    for name, calls in {
        "tree fit": [partial(ms.ModalTreeClassifier().fit, X, y) for X, y in sets],
        "predict by one and the same tree": [partial(tree.predict, X) for X, _ in sets],
    }.items():
        (small, large), (less, more) = side_by_side(calls), map(peak_megabytes, calls)
        print(
            f"{name}, 2,500 instances: {1e3 * small:.0f} ms, {less:.0f} MB | {large / small:.1f}x {more / less:.1f}x"
        )


def learner_fits(X, y, weights=None, **options):
    models = ms.ModalTreeClassifier(**options), ms.ModalForestClassifier(random_state=0, **options)
    return [partial(model.fit, X, y, weights) for model in models]


def kinds():
    print("kind of data: ms to check; to fit a tree and a forest: ours, ours without pairs, scikit-learn's")
    rng = np.random.default_rng(0)
    X, y = walks(400, 4, 60)
    cases = {
        "series": (X, y, None),
        "10% missing": (np.where(rng.random(X.shape) < 0.1, np.nan, X), y, None),
        "unequal lengths": ([x[:, : rng.integers(20, 61)] for x in X], y, None),
        "weights": (X, y, rng.uniform(0.5, 2, len(y))),
        "50 classes": (*walks(400, 4, 60, classes=50), None),
        "table": (*walks(400, 240), None),
        "images": (*walks(400, 4, 8, 8), None),
        "unequal images": (
            [x[:, : rng.integers(4, 9), : rng.integers(4, 9)] for x in walks(400, 4, 8, 8)[0]],
            y,
            None,
        ),
        "volumes": (*walks(400, 4, 4, 4, 4), None),
    }
    calls = []
    for values, labels, weights in cases.values():
        data = ms.Dataset(values)
        formula = "[U](mean(x0) > 1 -> <EC>mean(x1) > 1)" if data.d else "x0 > 1 -> x1 > 1"
        peers = cart.DecisionTreeClassifier(), ensemble.RandomForestClassifier()
        calls += [partial(ms.check, formula, data), *learner_fits(data, labels, weights)]
        calls += learner_fits(data, labels, weights, lookahead=False)
        calls += [partial(peer.fit, flat(data), labels, weights) for peer in peers]
    for name, times in zip(cases, side_by_side(calls).reshape(len(cases), -1), strict=True):
        print(f"{name:18}", *(f"{1e3 * own:8.1f}" for own in times))


def functions():
    print(
        "function: times that of mean, to check series, with NaN, images; to fit a tree and a forest on series"
    )
    (X, y), images = walks(400, 4, 60), walks(400, 4, 8, 8)[0]
    holed = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)

    def calls(name):
        function = BUILTIN.get(name)  # catch22's are an extra, and are for series
        share = f", {parameter_for(function)}" if function and function.parameter else ""
        formula = f"[U]({name}(x0{share}) > 1 -> <EC>{name}(x1{share}) > 1)"
        checks = [partial(ms.check, formula, own) for own in (X, holed, images)]
        checks[2] = checks[2] if function and not function.series_only else None
        return checks + learner_fits(
            X, y, features=[f"{name}(x{i}{share})" for i in range(4)], lookahead=False
        )

    units = calls("mean")
    units[1] = units[0]
    for name in [*BUILTIN, *CATCH22]:
        pairs = zip(calls(name), units, strict=True)
        ratios = (np.divide(*side_by_side(pair)) if pair[0] else np.nan for pair in pairs)
        print(f"{name:18}", *(f"{ratio:8.1f}" for ratio in ratios))


#: A child's peak memory starts from its parent's, so a small process stands between.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)
"""


def run(*arguments, folder=None):
    """The seconds and the peak resident megabytes of a new Python process."""
    return [
        *map(float, subprocess.check_output([sys.executable, "-c", LAUNCHER, *arguments], cwd=folder).split())
    ]


def commands():
    print("command: s and resident MB on", ", ".join(SIZES))
    print(f"{'import sklearn':32} {run('-c', 'import sklearn.ensemble')[0]:.2f}")
    for line in ("--help", "demo"):
        print(f"{line:32} {min(run('-m', 'modalsym', line)[0] for _ in range(2)):.2f}")
    figures = {}
    for size in SIZES.values():
        with tempfile.TemporaryDirectory() as folder:
            write_files(*walks(*size), Path(folder))
            for name, arguments in {
                "train": ["data.ts", "-o", "tree.json"],
                "train --model forest": ["data.csv", "-o", "forest.json"],
                "predict": ["forest.json", "data.csv", "-o", "labels.csv"],
                "rules": ["forest.json"],
                "check": [FORMULA.format(step=size[2] // 25), "data.npz"],
                "select": ["data.npz"],
                "report": ["tree.json", "data.ts", "-o", "page.html"],
            }.items():
                figures.setdefault(name, []).append(
                    run("-m", "modalsym", *name.split(), *arguments, folder=folder)
                )
    for name, runs in figures.items():
        print(f"{name:32}", " | ".join(f"{own:5.2f} {memory:5.0f}" for own, memory in runs))


def tables():
    print("table: score and seconds of our tree, scikit-learn's, our forest, scikit-learn's")
    classifiers = (
        ms.ModalTreeClassifier,
        cart.DecisionTreeClassifier,
        ms.ModalForestClassifier,
        ensemble.RandomForestClassifier,
    )
    regressors = (
        ms.ModalTreeRegressor,
        cart.DecisionTreeRegressor,
        ms.ModalForestRegressor,
        ensemble.RandomForestRegressor,
    )
    for name, (X, y), models in [
        ("breast cancer", datasets.load_breast_cancer(return_X_y=True), classifiers),
        ("digits", datasets.load_digits(return_X_y=True), classifiers),
        (
            "40,000 x 30",
            datasets.make_classification(40_000, 30, n_informative=10, random_state=1),
            classifiers,
        ),
        ("diabetes", datasets.load_diabetes(return_X_y=True), regressors),
        ("Friedman, 20,000", datasets.make_friedman1(20_000, noise=1, random_state=1), regressors),
    ]:
        fitted = [
            (model := kind(random_state=0), seconds(partial(model.fit, X[::2], y[::2]), 1)) for kind in models
        ]
        print(
            f"{name:18}",
            " | ".join(f"{model.score(X[1::2], y[1::2]):.3f} {own:6.3f}" for model, own in fitted),
        )


def latency():
    for shape in [(240,), (4, 100), (24, 51), (4, 8, 8)]:
        X, y = walks(400, *shape)
        ours, peer = ms.ModalForestClassifier().fit(X, y), ensemble.RandomForestClassifier().fit(flat(X), y)
        times = seconds(partial(ours.predict, X[:1]), 21), seconds(partial(peer.predict, flat(X[:1])), 21)
        print(
            f"one instance of {shape}: {1e3 * times[0]:.2f} ms, and {1e3 * times[1]:.2f} with a random forest"
        )


def large():
    for shape, limit in [((100_000, 6, 100), 4000), ((1600, 200, 5, 5), 2000)]:
        code = f"from tests.benchmarks.sweep import *; ms.ModalForestClassifier().fit(*walks(*{shape}))"
        own, memory = run("-c", code)
        print(f"a forest on {shape}: {own:.0f} s, {memory:.0f} MB resident with the data (target {limit})")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (growth, kinds, functions, commands, tables, latency, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    os.environ.update(NUMBA_NUM_THREADS="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with threadpoolctl.threadpool_limits(1):
        for name in parser.parse_args().parts:
            parts[name]()
