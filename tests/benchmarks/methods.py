"""ReliefF, functional PCA and MEFS against their peers. The targets are for one thread:

NUMBA_NUM_THREADS=1 OMP_NUM_THREADS=1 python -m tests.benchmarks.methods [relieff] [fpca] [mefs]

scikit-fda 0.10.1 fails with multimethod 2.1, and works with 1.10.
"""

import importlib
import sys
import time

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import modalsym as ms
from tests.benchmarks.workloads import flat, load, seconds
from tests.shared import DATA


def peer(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        print(f"  {name} cannot be imported, and is skipped")
        return None


def once(work):
    """For peers that compile nothing and take many seconds."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def relieff():
    X = np.random.default_rng(0).uniform(size=(1000, 500))
    y = ((X[:, 0] > 0.5) ^ (X[:, 1] > 0.5)).astype(int)
    own = ms.ReliefF()
    ours = seconds(lambda: own.fit(X, y))
    print(f"ReliefF, 1,000 x 500, 10 neighbours: {ours:.3f} s")
    if skrebate := peer("skrebate"):
        other = skrebate.ReliefF(n_neighbors=10)
        theirs = once(lambda: other.fit(X, y))
        apart = np.abs(own.scores_ - other.feature_importances_).max()
        print(f"  skrebate {theirs:.2f} s, {theirs / ours:.0f}x (target 10x); scores differ by {apart:.0e}")


def fpca():
    walks = np.random.default_rng(0).normal(size=(5000, 500)).cumsum(axis=1)
    _fpca("5,000 random walks of 500 points", walks, 40)
    if (DATA / "tables/tecator.csv").exists():
        _fpca("Tecator", pd.read_csv(DATA / "tables/tecator.csv").filter(like="nm_").to_numpy(), 20)


def _fpca(name, X, size):
    grid = np.linspace(0, 1, X.shape[1])
    for counts in ((3,), (3, 3, 3)):
        own = ms.FunctionalPCA(counts, grid=grid, n_basis=size, smoothing=0)
        ours = seconds(lambda own=own: own.fit(X))
        print(f"Functional PCA {counts}, {name}, {size} B-splines: {1000 * ours:.1f} ms")
        if skfda := peer("skfda"):

            def fit(counts=counts):
                basis = skfda.representation.basis.BSplineBasis((0, 1), size, order=6)
                curves = skfda.FDataGrid(X, grid).to_basis(basis)
                FPCA = skfda.preprocessing.dim_reduction.FPCA
                return [
                    FPCA(count).fit(curves.derivative(order=k) if k else curves)
                    for k, count in enumerate(counts)
                ]

            theirs = seconds(fit, 3)
            components = np.concatenate([fitted.components_(grid)[..., 0] for fitted in fit()])
            signs = np.sign((components * own.components_).sum(axis=1, keepdims=True))
            apart = np.abs(components * signs - own.components_).max()
            print(
                f"  scikit-fda {1000 * theirs:.1f} ms, {theirs / ours:.1f}x (target 2x); "
                f"components differ by {apart:.0e}"
            )
    by_default = seconds(lambda: ms.FunctionalPCA().fit(X))
    print(f"  with the default basis and smoothing: {1000 * by_default:.1f} ms")


def mefs():
    X, y, X_test, y_test = load("Landsat")
    model = ms.MEFS()
    spent = seconds(lambda: model.fit(X, y), 3)
    print(f"MEFS, Landsat: {spent:.2f} s, accuracy {model.score(X_test, y_test):.3f}")
    y, y_test = (np.searchsorted(model.classes_, labels) for labels in (y, y_test))
    filters = {"ReliefF": (ms.ReliefF(18), seconds)}
    if skrebate := peer("skrebate"):
        filters["skrebate"] = (skrebate.ReliefF(18, n_neighbors=10), once)
    for name, (selector, clock) in filters.items():
        rival = make_pipeline(selector, DecisionTreeClassifier(criterion="entropy", random_state=0))
        spent = clock(lambda rival=rival: rival.fit(flat(X), y))
        accuracy = rival.score(flat(X_test), y_test)
        print(f"  {name}, then an entropy tree: {spent:.2f} s, accuracy {accuracy:.3f}")


if __name__ == "__main__":
    workloads = {"relieff": relieff, "fpca": fpca, "mefs": mefs}
    for workload in sys.argv[1:] or workloads:
        workloads[workload]()
