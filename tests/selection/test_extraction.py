"""Windows, and the values of columns: the checker's own, wherever the data is stored."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import modalsym as ms
from modalsym.features.builtin import BUILTIN
from modalsym.features.lanes import Lanes
from modalsym.features.registry import whole_values
from modalsym.features.windows import Window, make_windows
from modalsym.logic.frames import Frame
from modalsym.selection import candidates, extraction, moments
from modalsym.selection.columns import Columns
from modalsym.selection.extraction import extract, summarise
from tests import twins


def every_function(d):
    usable = {name: function for name, function in BUILTIN.items() if d == 1 or not function.series_only}
    return [
        f"{name}({twins.parameter_for(function)})" if function.parameter else name
        for name, function in usable.items()
    ]


def plain_table(columns, data):
    """Each value as the checker works it out: in the frame of all the worlds of its own instance."""
    table = np.full((len(data), len(columns)), np.nan)
    for row, instance in enumerate(data):
        frame, by_function = Frame.of(instance.shape[1:]), {}
        worlds = {
            window: frame.index(window.bounds(np.array([frame.shape])))[0] for window in columns.windows
        }
        for column, (feature, window) in enumerate(
            zip(columns.features(), columns.own_windows(), strict=True)
        ):
            if feature.function not in by_function:
                by_function[feature.function] = whole_values(feature, Lanes(instance, frame))
            if worlds[window] >= 0:
                table[row, column] = by_function[feature.function][
                    worlds[window], data.index_of(feature.variable)
                ]
    return table


def noisy(shape, seed=0):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(shape) < 0.15, np.nan, rng.normal(size=shape).round(1) + 1 / 3)


@pytest.mark.parametrize("shape", [(1,), (5,), (19,), (4, 5), (1, 3), (2, 3, 3)])
def test_values_are_the_checkers_to_the_last_bit(shape):
    data = ms.Dataset(noisy((7, 3, *shape)))
    corner = (slice(-1, None),) * len(shape)
    columns = Columns.of(
        data, [ms.SlidingWindows(2, 0.3), ms.NestedWindows(2), corner], every_function(data.d)
    )
    np.testing.assert_array_equal(extract(columns, data), plain_table(columns, data))


@pytest.mark.parametrize("shapes", [[(9,), (1,), (4,), (12,)], [(3, 4), (5, 2), (1, 1)]])
def test_on_unequal_shapes_too(shapes):
    data = ms.Dataset([noisy((2, *shape), seed) for seed, shape in enumerate(shapes)])
    columns = Columns.of(data, [3, (slice(2, 6),) * data.d], every_function(data.d))
    np.testing.assert_array_equal(extract(columns, data), plain_table(columns, data))


@pytest.mark.parametrize("layout", ["float32", "int16", "fortran", "rows of a file"])
def test_scattered_columns_of_many_tiles_and_chunks(layout, monkeypatch, tmp_path):
    monkeypatch.setattr(extraction, "_CHUNK_VALUES", (1, 4000))
    values = np.random.default_rng(0).integers(-99, 99, (5, 251, 13)).astype(float)
    if layout == "rows of a file":
        np.save(tmp_path / "values.npy", values)
        data = ms.Dataset(np.load(tmp_path / "values.npy", mmap_mode="r"))[[4, 0, 2]]
    else:
        data = ms.Dataset(np.asfortranarray(values) if layout == "fortran" else values.astype(layout))
    columns = Columns.of(data, 4, ["mean", "max", "std", "median"])
    expected = plain_table(columns, data)
    for share in (1, 0.7, 0.05):
        chosen = np.random.default_rng(1).random(len(columns)) <= share
        np.testing.assert_array_equal(extract(columns[chosen], data), expected[:, chosen])


def test_moments_of_chunks_are_those_of_the_table(monkeypatch):
    monkeypatch.setattr(extraction, "_CHUNK_VALUES", (1, 2000))
    values = noisy((40, 330, 2)) + 1e9
    values[:30, 0] = np.nan
    data = ms.Dataset(values)
    columns = Columns.of(data, 2, "max")
    table, found = extract(columns, data), summarise(columns, data)
    count = (~np.isnan(table)).sum(axis=0)
    np.testing.assert_array_equal(found[moments.COUNT], count)
    np.testing.assert_allclose(found[moments.MEAN] - 1e9, np.nanmean(table - 1e9, axis=0), atol=1e-5)
    np.testing.assert_allclose(found[moments.SQUARES], count * np.nanvar(table - 1e9, axis=0), rtol=1e-5)
    np.testing.assert_array_equal(found[moments.LOW :], [np.nanmin(table, axis=0), np.nanmax(table, axis=0)])


@pytest.mark.parametrize("overlap", [0, 0.05, 0.5, 0.9])
def test_generated_windows_cover_every_point_of_every_length(overlap):
    lengths = np.arange(1, 130)[:, None]
    for count in range(1, 13):
        for scheme in (ms.SlidingWindows(count, overlap), ms.NestedWindows(count)):
            bounds = np.array([Window(None, shares).bounds(lengths)[:, 0] for shares in scheme.shares(1)])
            starts, stops, points = bounds[..., :1], bounds[..., 1:], np.arange(130)
            assert ((starts >= 0) & (starts < stops) & (stops <= lengths)).all()
            np.testing.assert_array_equal(
                ((starts <= points) & (points < stops)).any(axis=0), points < lengths
            )


def test_without_overlap_windows_share_no_point_and_nested_ones_are_centred():
    for length in range(8, 60):
        data = ms.Dataset(np.zeros((1, 1, length)))
        runs = [window.runs[0] for window in make_windows(7, data)]
        assert [start for start, _ in runs[1:]] == [stop for _, stop in runs[:-1]]
        assert all(sum(window.runs[0]) == length for window in make_windows(ms.NestedWindows(3), data))


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (None, ["0:4, 0:6"]),
        ((1, 2), ["0:4, 0:3", "0:4, 3:6"]),
        (np.s_[1:3, :], ["1:3, :"]),
        ((np.s_[1:3, :2], np.s_[:, -1:]), ["1:3, :2", ":, -1:"]),
        ([[(0, 2), (1, 3)], 1, ms.NestedWindows(1)], ["0:2, 1:3", "0:4, 0:6"]),
    ],
)
def test_ways_to_give_windows(spec, expected):
    assert list(map(str, make_windows(spec, ms.Dataset(np.zeros((1, 1, 4, 6)))))) == expected


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (0, "from 1 up"),
        ([], "empty"),
        (np.s_[20:30], "holds no point"),
        (np.s_[0:2, 0:2], "2 axes"),
        (np.s_[0:6:2], "not a world"),
        ("nested", "not a world"),
        (ms.SlidingWindows(3, 5), "share of a window"),
        (10**9, "limit"),
    ],
)
def test_bad_windows(spec, message):
    with pytest.raises(ms.ModalsymError, match=message):
        make_windows(spec, ms.Dataset(np.zeros((1, 1, 9))))


@pytest.mark.parametrize("store", ["npy", "zarr", "dask"])
@pytest.mark.parametrize("unsupervised", [("variance", 0.5), ("entropy", 0.5), None])
def test_chunked_stores_select_as_memory_does(store, unsupervised, tmp_path, monkeypatch):
    values, y = noisy((40, 6, 12)), np.arange(40) % 2
    values[y == 1, 4] += 1
    selector = ms.FeatureSelector(2, unsupervised=unsupervised, supervised=("mutual_info", 4)).fit(values, y)
    expected = selector.scores_, selector.validation_, selector.alphabet_, selector.transform(values)
    if store == "npy":
        np.save(tmp_path / "values.npy", values)
        stored = np.load(tmp_path / "values.npy", mmap_mode="r")
    elif store == "zarr":
        stored = pytest.importorskip("zarr").open(
            tmp_path / "z", mode="w", shape=values.shape, chunks=(16, 6, 12), dtype=float
        )
        stored[:] = values
    else:
        stored = pytest.importorskip("dask.array").from_array(values, chunks=(16, 4, 12))
    monkeypatch.setattr(candidates, "HELD_VALUES", 0)
    monkeypatch.setattr(candidates, "SLAB_VALUES", 400)
    monkeypatch.setattr(extraction, "_CHUNK_VALUES", (1, 300))
    selector.fit(stored, y)
    pd.testing.assert_frame_equal(selector.scores_, expected[0])
    pd.testing.assert_frame_equal(selector.validation_, expected[1])
    assert selector.alphabet_ == expected[2]
    np.testing.assert_array_equal(selector.transform(stored), expected[3])


def test_the_variance_stage_never_holds_all_the_columns(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    np.save(tmp_path / "values.npy", np.random.default_rng(0).random((1000, 400, 5), np.float32))
    stored = np.load(tmp_path / "values.npy", mmap_mode="r")
    selector = ms.FeatureSelector(5, unsupervised=("variance", 10)).fit(stored)
    tracemalloc.start()
    selector.fit(stored)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(selector.scores_) * len(stored) * 8 / 4


@pytest.mark.parametrize("function", ["mean", "median"])
def test_an_infinite_value_in_a_file_is_named(function, tmp_path):
    values = np.zeros((20, 9, 16))
    values[13, 2, 11] = -np.inf
    np.save(tmp_path / "values.npy", values)
    with pytest.raises(ms.DataError, match=r"Instance 13 .* 'x2' at point \[11\]"):
        ms.FeatureSelector(features=function).fit(np.load(tmp_path / "values.npy", mmap_mode="r"))
