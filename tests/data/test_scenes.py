import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

import modalsym as ms
from modalsym.data import scenes
from modalsym.data.splitting import disjoint_rows

RNG = np.random.default_rng(0)
CUBE, LABELS = RNG.integers(1, 99, (7, 9, 3), np.uint16), RNG.integers(0, 3, (7, 9))


def plain_patches(cube, wanted, margin, **padding):
    padded = np.pad(cube.astype(float), [(margin, margin)] * 2 + [(0, 0)], **padding).transpose(2, 0, 1)
    side = 2 * margin + 1
    return np.array(
        [padded[:, row : row + side, column : column + side] for row, column in np.argwhere(wanted)]
    )


@pytest.mark.parametrize("tile_values", [1, 300, 1400, 1 << 20])
@pytest.mark.parametrize("border", ["missing", "reflect", "drop"])
def test_patches_are_slices_of_the_padded_scene(border, tile_values, monkeypatch):
    monkeypatch.setattr(scenes, "_TILE_VALUES", tile_values)
    wanted = (LABELS > 0) & np.pad(np.ones((3, 5), bool), 2, constant_values=border != "drop")
    padding = {"mode": "reflect"} if border == "reflect" else {"constant_values": np.nan}
    for band_axis in (0, 1, -1):
        X, y = ms.patches(np.moveaxis(CUBE, -1, band_axis), LABELS, 5, band_axis, border=border)
        np.testing.assert_array_equal(X, plain_patches(CUBE, wanted, 2, **padding))
        np.testing.assert_array_equal(X.positions + 2, np.argwhere(wanted))
        np.testing.assert_array_equal(y, LABELS[wanted])


def test_no_data_is_missing_and_a_pixel_of_nothing_else_gets_no_patch():
    cube = CUBE.astype(np.float32)
    cube[0, 0], cube[0, 1, 2] = -3.4e38, -3.4e38
    for X, _ in (ms.patches(cube, size=1, no_data=-3.4e38), ms.patches(np.ma.masked_less(cube, 0), size=1)):
        assert len(X) == 62 and np.isnan(X.instance(0)).ravel().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("labels", "options", "expected"),
    [
        ([0, 1, 2], {}, [1, 2]),
        ([0.0, 1.0, 2.0], {}, [1, 2]),
        ([0, 1, 2], {"unlabelled": None}, [0, 1, 2]),
        ([0, 255, -1], {"unlabelled": (255, -1)}, [0]),
        ([0, np.nan, 1], {}, [0, 1]),
        ([0, 0.5, 1], {}, [0, 0.5, 1]),
        ([False, True, True], {}, [False, True, True]),
        (["corn", "", None], {}, ["corn"]),
    ],
)
def test_which_pixels_are_unlabelled(labels, options, expected):
    assert ms.patches(np.ones((1, 3)), [labels], 1, **options)[1].tolist() == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((CUBE, LABELS, 4), "odd"),
        ((CUBE, LABELS, 3, 0), "give `band_axis`"),
        ((CUBE, LABELS, 3, 5), "no band axis"),
        ((CUBE, 0 * LABELS), "No pixel"),
        ((CUBE, LABELS, 100_001), "limit"),
    ],
)
def test_bad_scenes(arguments, message):
    with pytest.raises(ms.ModalsymError, match=message):
        ms.patches(*arguments)


def test_a_map_is_the_prediction_for_each_pixels_patch(monkeypatch, tmp_path):
    cube = CUBE.copy()
    cube[3, 4] = 0
    np.save(tmp_path / "cube.npy", cube)
    tree = ms.ModalTreeClassifier(features="max", lookahead=False, prune=False)
    tree.fit(*ms.patches(cube, np.array(["", "oats", "wheat"])[LABELS], 3, no_data=0))
    expected = tree.predict(ms.patches(cube, size=3, no_data=0)[0])
    monkeypatch.setattr(scenes, "_TILE_VALUES", 200)
    found = ms.predict_map(tree, np.load(tmp_path / "cube.npy", mmap_mode="r"), 3, no_data=0)
    assert np.argwhere(found.mask).tolist() == [[3, 4]] and set(expected) == {"oats", "wheat"}
    np.testing.assert_array_equal(found.compressed(), expected)


def test_segments_of_a_log_keep_its_names_clock_and_last_points():
    times = pd.date_range("2024-01-01", periods=11, freq="500ms", tz="UTC")
    log = pd.DataFrame({"when": times, "flow": np.arange(11), "heat": -np.arange(11)})
    X = ms.segments(log, length=4, stride=3)
    assert (X.variables, X.axes, X.positions.ravel().tolist()) == (
        ("flow", "heat"),
        (ms.Axis(0, 0.5, "s"),),
        [0, 3, 6, 7],
    )
    assert X.instance(3).tolist() == [[7, 8, 9, 10], [-7, -8, -9, -10]]
    assert len(ms.segments(log, 4, 3, tail="drop")) == 3
    np.testing.assert_array_equal(ms.segments(log[["flow", "heat"]].to_numpy().T, 4, 3, variable_axis=0), X)
    with pytest.raises(ms.DataError, match="row 10, .* out of order"):
        ms.segments(log[::-1], 4)
    with pytest.raises(ms.DataError, match="too few"):
        ms.segments(log, 12)


@pytest.mark.parametrize(
    ("times", "axis"),
    [
        ({"time": np.arange(8) / 4}, ms.Axis(0, 0.25)),
        ({"Time (ms)": 500 + 10 * np.arange(8)}, ms.Axis(0, 10, "ms")),
        ({"timestamp": [f"2024-03-01 10:0{minute}" for minute in range(8)]}, ms.Axis(0, 60, "s")),
    ],
)
def test_a_log_has_its_times_in_a_column_or_in_its_index(times, axis):
    log = pd.DataFrame({**times, "flow": np.arange(8) ** 2})
    for own in (log, log.set_index(list(times)), log.set_index(list(times))["flow"], log.rename_axis("line")):
        X = ms.segments(own, 4)
        assert (X.variables, X.axes, X.instance(1).tolist()) == (("flow",), (axis,), [[16, 25, 36, 49]])


@pytest.mark.parametrize(
    ("seconds", "message"),
    [
        ([0, 1, 2, 2, 3, 4], "repeated"),
        ([0, 1, 2, 9, 10, 11], "skips"),
        ([0, 2, 4, 5, 8, 10], "usual spacing"),
    ],
)
def test_a_log_with_uneven_times_is_refused(seconds, message):
    for times in (seconds, pd.to_datetime(seconds, unit="s")):
        log = pd.DataFrame({"time": times, "flow": np.arange(6) ** 2})
        for own in (log, log.set_index("time")):
            with pytest.raises(ms.DataError, match=message):
                ms.segments(own, 2)


def test_a_log_with_a_gap_can_be_read_first():
    log = pd.DataFrame({"time": [0, 1, 3], "flow": [5, 7, 6]})
    X = ms.segments(ms.read(log, layout="long", gaps="fill")[0], 2)
    np.testing.assert_array_equal(X, [[[5, 7]], [[np.nan, 6]]])


def test_segments_never_join_two_recordings():
    log = pd.DataFrame({"subject": list("aaabbb"), "time": range(6), "flow": np.arange(6) ** 2})
    with pytest.raises(ms.DataError, match="ids of this log name 2"):
        ms.segments(log, 2)


def test_masked_points_of_a_log_are_missing():
    np.testing.assert_array_equal(ms.segments(np.ma.masked_equal([1, -999], -999), 2), [[[1, np.nan]]])


def test_segments_keep_the_letters_that_lie_in_them():
    log = ms.Dataset(np.zeros((1, 1, 12)), letters={"alarm": [[np.s_[5:7]]]})
    assert ms.check("<U>(alarm & at(1:3))", ms.segments(log, 4)).tolist() == [False, True, False]


def points_of(X, rows):
    boxes = (zip(X.positions[row], X.positions[row] + X.shapes[row], strict=True) for row in rows)
    return {point for box in boxes for point in itertools.product(*itertools.starmap(range, box))}


@pytest.mark.parametrize("kind", ["scene", "log"])
def test_training_and_test_sets_share_no_point_and_nothing_else_is_left_out(kind):
    if kind == "scene":
        X, y = ms.patches(np.ones((30, 24)), RNG.integers(0, 4, (30, 24)), size=(3, 5))
    else:
        X, y = ms.segments(np.zeros(700), 21, 4), None
    folds = list(ms.DisjointSplit(3).split(X, y))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(X)))
    for train, test in folds:
        tested = points_of(X, test)
        assert train.tolist() == [row for row in range(len(X)) if not points_of(X, [row]) & tested]
        assert 0.25 < len(test) / len(X) < 0.42
    rows = disjoint_rows(X.positions, X.shapes[0])
    assert len(points_of(X, rows)) == len(rows) * X.shapes[0].prod() > len(points_of(X, range(len(X)))) / 3


def test_the_splitter_spreads_each_class_and_serves_as_cv():
    labels = np.ones((40, 40), int)
    labels[:, :4] = 2
    X, y = ms.patches(labels * 1.0, labels, size=3)
    splitter = ms.DisjointSplit(4, block=5)
    assert [(y[test] == 2).sum() for _, test in splitter.split(X, y)] == [40] * 4
    assert cross_val_score(ms.ModalTreeClassifier(lookahead=False), X, y, cv=splitter).min() > 0.9
    with pytest.raises(ms.DataError, match="know their positions"):
        next(splitter.split(np.asarray(X)))


def test_a_small_scene_gets_blocks_that_leave_something_to_train_on():
    labels = np.repeat([1, 0, 2], [5, 2, 5])[:, None].repeat(12, axis=1)
    X, y = ms.patches(np.ones((12, 12, 2)), labels, size=3)
    folds = list(ms.DisjointSplit(3).split(X, y))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(X)))
    for train, test in folds:
        assert len(train) and np.abs(X.positions[train, None] - X.positions[test]).max(axis=2).min() >= 3
