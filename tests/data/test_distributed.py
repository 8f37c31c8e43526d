"""On a cluster of worker processes, every result is the local one."""

import functools
import operator
import os

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import modalsym as ms
from modalsym.data.distributed import map_instances
from modalsym.runtime.workers import Portable
from modalsym.selection import candidates

distributed = pytest.importorskip("dask.distributed")
da = pytest.importorskip("dask.array")

Y = np.arange(60) % 2
VALUES = np.random.default_rng(0).normal(size=(60, 3, 10))
VALUES[Y == 1, 1, 5:] += 1.5
NAMES = ["flow", "heat", "load"]
LOCAL = ms.Dataset(VALUES, NAMES)


@pytest.fixture(scope="module")
def client():
    # With no routes, the scheduler's own HTTP port on loopback serves nothing.
    import dask

    routes = {f"distributed.{part}.http.routes": [] for part in ("scheduler", "worker")}
    with (
        dask.config.set(routes),
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0", scheduler_kwargs={"dashboard": False},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):  # fmt: skip
        yield client


@pytest.fixture
def remote(client):
    return ms.Dataset(da.from_array(VALUES, chunks=(17, 3, 10)), NAMES)


def register_energy():
    """A function that only this process can know of."""

    def energy(points):
        return (points**2).sum()

    return ms.register_feature(energy)


def test_blocks_are_worked_on_in_the_workers(remote):
    found = map_instances(lambda block: np.array([[len(block), os.getpid()]]), remote)
    assert found[:, 0].tolist() == [17, 17, 17, 9] and os.getpid() not in found[:, 1]


def test_check_with_a_users_function_letters_and_some_of_the_rows(remote):
    register_energy()
    letters = {"alarm": [[np.s_[row % 5 : row % 5 + 3]] for row in range(60)]}
    formula, rows = "<U>(alarm & <A>energy(heat) > 9)", np.random.default_rng(0).permutation(60)[:40]
    expected = ms.check(formula, ms.Dataset(LOCAL, letters=letters)[rows])
    assert 0 < expected.sum() < 40
    np.testing.assert_array_equal(ms.check(formula, ms.Dataset(remote, letters=letters)[rows]), expected)


def test_an_error_in_a_block_says_where(client):
    values = VALUES.copy()
    values[20, 0, 0] = np.inf
    with pytest.raises(ms.DataError, match="Instance 20 has an infinite"):
        ms.check("max(x0) > 0", da.from_array(values, chunks=(17, 3, 10)))


def test_extraction_scoring_and_validation(remote, monkeypatch):
    register_energy()
    local = ms.FeatureSelector(2, ["mean", "max", "energy"], supervised=("mutual_info", 3)).fit(LOCAL, Y)
    monkeypatch.setattr(candidates, "HELD_VALUES", 0)
    monkeypatch.setattr(candidates, "SLAB_VALUES", 240)
    selector = clone(local).fit(remote, Y)
    pd.testing.assert_frame_equal(selector.scores_, local.scores_)
    pd.testing.assert_frame_equal(selector.validation_, local.validation_)
    np.testing.assert_array_equal(selector.transform(remote), local.transform(LOCAL))


def test_forests_grow_on_the_workers_and_predict_there(client, remote):
    register_energy()
    forest = ms.ModalForestClassifier(n_estimators=8, features=["max", "energy"], step=2, random_state=0)
    expected = clone(forest).fit(LOCAL, Y).predict_proba(LOCAL)
    with joblib.parallel_config(backend="dask"), distributed.get_task_stream(client) as stream:
        forest.fit(LOCAL, Y)
    assert stream.data
    np.testing.assert_array_equal(forest.predict_proba(remote), expected)


def test_a_portable_task_leaves_this_process_once(client):
    packings = []

    class Table:
        def __reduce__(self):
            packings.append(self)
            return np.arange, (3,)

    shared = Portable(functools.partial(np.dot, Table()))
    with joblib.parallel_config(backend="dask"):
        found = joblib.Parallel(-1, batch_size=1)(
            joblib.delayed(operator.call)(shared, [n] * 3) for n in range(9)
        )
    assert found == [3 * n for n in range(9)] and len(packings) == 1


def test_cross_validation(client):
    selector = ms.FeatureSelector(2, ["mean", register_energy()], supervised=("fisher", 2))
    tree = ms.ModalTreeClassifier(features=selector, lookahead=False, random_state=0)
    expected = cross_val_score(tree, LOCAL, Y, cv=3)
    with (
        joblib.parallel_config(backend="dask", scatter=[LOCAL]),
        distributed.get_task_stream(client) as stream,
    ):
        found = cross_val_score(tree, LOCAL, Y, cv=3, n_jobs=-1, error_score="raise")
    assert stream.data
    np.testing.assert_array_equal(found, expected)
