"""The public data sets and the clock that the benchmarks share."""

import functools
import statistics
import time
import timeit
import tracemalloc

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier

import modalsym as ms
from tests.shared import DATA

PANEL = [
    "NATOPS", "RacketSports", "Libras", "BasicMotions", "Epilepsy", "ArticularyWordRecognition",
    "Handwriting", "GunPoint", "ECG200",
]  # fmt: skip
CLASSIC = {"features": ("min", "max"), "relations": "IA7", "step": 1, "scopes": False, "lookahead": False}


@functools.cache
def load(name):
    """Training data, training labels, test data and test labels."""
    if name == "digits":
        digits = load_digits()
        X, y = digits.images[:, None], digits.target
        return X[:1000], y[:1000], X[1000:], y[1000:]
    if name == "Landsat":
        tables = (
            pd.read_csv(DATA / "images" / f"satellite_{part}.csv").to_numpy() for part in ("train", "test")
        )
        parts = [
            (t[:, :-1].astype(float).reshape(-1, 3, 3, 4).transpose(0, 3, 1, 2), t[:, -1].astype(str))
            for t in tables
        ]
    else:
        parts = [ms.read(next((DATA / "series").glob(f"{name}_{part}.*"))) for part in ("TRAIN", "TEST")]
    return (*parts[0], *parts[1])


def flat(X):
    return np.asarray(X).reshape(len(X), -1)


def seconds(work, repeats=5):
    """The median time of a warm call."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def side_by_side(calls):
    """The best time of each warm call. They take turns, as the machine's speed drifts over a minute."""

    def one_round():
        return [timeit.timeit(call, number=1) for call in calls]

    warm_up = sum(one_round())
    return np.min([one_round() for _ in range(max(2, min(15, int(3 / warm_up))))], axis=0)


def peak_megabytes(work):
    """The most that a call allocates at once, in Python, NumPy and the kernels."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def in_units(*calls):
    """The time of each call, over that of fitting a random forest to NATOPS."""
    X, y, *_ = load("NATOPS")
    unit = functools.partial(RandomForestClassifier(100, random_state=0).fit, flat(X), y)
    times = side_by_side([unit, *calls])
    return times[1:] / times[0]
