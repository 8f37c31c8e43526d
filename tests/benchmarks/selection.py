"""The selection protocol against its peers, on one thread.

python -m tests.benchmarks.selection [WORKLOAD ...] [--gigabytes 5] [--folder DIR]
"""

import os

for _name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ[_name] = "1"

import argparse  # noqa: E402
import tempfile  # noqa: E402
import time  # noqa: E402
import tracemalloc  # noqa: E402
from pathlib import Path  # noqa: E402

import numpy as np  # noqa: E402
from sklearn.feature_selection import mutual_info_classif  # noqa: E402

import modalsym as ms  # noqa: E402
from modalsym.selection.mutual_information import mutual_info  # noqa: E402


def timed(work, repeats=3):
    """The least processor time of some runs, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def compare(name, ours, peer, theirs, note=""):
    print(f"{name}: {ours:.3f} s; {peer} {theirs:.3f} s; ratio {theirs / ours:.2f}. {note}")


def indian_pines(options):
    from examples.indian_pines import paper_selector, sample_of_the_paper
    from tests.shared import DATA

    if not (DATA / "images/Indian_pines_gt.npy").exists():
        print("Indian Pines: skipped, as the scene is not at hand")
        return
    X, y = sample_of_the_paper(
        *(np.load(DATA / f"images/Indian_pines_{name}.npy") for name in ("corrected", "gt"))
    )
    values = np.asarray(X)
    assert not np.isnan(values).any()

    def plainly():
        from scipy.stats import mannwhitneyu

        windows = values[..., 1:4, 1:4], values
        columns = [
            function(window, axis=(2, 3)) for window in windows for function in (np.mean, np.max, np.min)
        ]
        table = np.stack(columns, axis=2).reshape(len(X), -1)
        table = table[:, np.argsort(-table.var(axis=0))[:120]]
        table = table[:, np.argsort(-mutual_info_classif(table, y, random_state=0))[:10]]
        return [mannwhitneyu(table[y == label], table[y != label]).pvalue for label in np.unique(y)]

    theirs = timed(plainly)[0]
    for validation in ("paper", "corrected"):
        selector = paper_selector().set_params(validation=validation)
        ours = timed(lambda selector=selector: selector.fit(X, y), 5)[0]
        compare(f"Indian Pines, {validation} validation", ours, "NumPy and scikit-learn", theirs)


def mutual_information(options):
    rng = np.random.default_rng(0)
    y = np.arange(1600) % 16
    table = rng.normal(size=(1600, 1200)) + y[:, None] * rng.random(1200) / 8
    ours, found = timed(lambda: mutual_info(table, y))
    theirs, expected = timed(lambda: mutual_info_classif(table, y, random_state=0), 1)
    gaps = np.abs(found - expected)
    note = f"{(gaps < 1e-12).sum()} of 1200 agree to 1e-12; the largest gap is {gaps.max():.1e}."
    compare("mutual information, 1,600 x 1,200", ours, "mutual_info_classif", theirs, note)


def mapped_file(options):
    variables, points = 64 * 40, 81
    count = int(options.gigabytes * 1e9 / (8 * variables * points))
    rng, y = np.random.default_rng(0), np.arange(count) % 2
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        path = Path(folder) / "trials.npy"
        trials = np.lib.format.open_memmap(path, "w+", np.float64, (count, variables, points))
        for trial, label in zip(trials, y, strict=True):
            rng.random(out=trial)
            trial[1234, 33:48] += label
        trials.flush()
        trials = np.load(path, mmap_mode="r")
        selector = ms.FeatureSelector(
            ms.SlidingWindows(5, 0.05), unsupervised=("variance", 960), supervised=("mutual_info", 10)
        )
        theirs = timed(lambda: np.sum(trials))[0]
        ours = timed(lambda: selector.fit(trials, y), 2)[0]
        tracemalloc.start()
        selector.fit(trials, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    best = selector.aggregate().index[0]
    note = f"{ours / theirs:.1f} times as long; {peak / 1e6:.0f} MB at the peak; planted x1234, found {best}."
    compare(f"{len(selector.scores_):,} columns of {options.gigabytes:g} GB", ours, "np.sum", theirs, note)


def catch22(options):
    try:
        import pycatch22
        from aeon.transformations.collection.feature_based import Catch22
    except ImportError as error:
        print(f"catch22: skipped, as {error.name} cannot be imported")
        return
    for length in (20, 50, 200, 1000, 5000):
        X = np.random.default_rng(0).normal(size=(20_000 // length, 6, 5 * length)).cumsum(axis=2)
        selector = ms.FeatureSelector(5, "catch22", unsupervised=None)
        windows = [np.ascontiguousarray(window) for window in np.split(X, 5, axis=2)]
        ours = timed(lambda selector=selector, X=X: selector.fit(X))[0]
        theirs = timed(lambda windows=windows: [Catch22().fit_transform(window) for window in windows])[0]
        bare = timed(lambda X=X, length=length: list(map(pycatch22.catch22_all, X.reshape(-1, length))))[0]
        note = f"A bare loop over pycatch22 takes {bare:.3f} s."
        compare(f"catch22 on {len(X) * 30:,} windows of {length}", ours, "aeon", theirs, note)


if __name__ == "__main__":
    workloads = {work.__name__: work for work in (indian_pines, mutual_information, mapped_file, catch22)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=", ".join(workloads))
    parser.add_argument("--gigabytes", type=float, default=5)
    parser.add_argument("--folder", help="where to write the large file, which is deleted afterwards")
    arguments = parser.parse_args()
    for chosen in arguments.workloads or workloads:
        workloads[chosen](arguments)
