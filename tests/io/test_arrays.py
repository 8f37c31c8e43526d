import numpy as np
import pytest
import scipy.io

import modalsym as ms
from modalsym.data.schema import Schema
from modalsym.io import array_files
from modalsym.io.reading import read_record
from tests.io.helpers import assert_instances
from tests.shared import shared

VALUES = np.arange(24.0).reshape(3, 2, 4)


def save(path, **named):
    np.savez_compressed(path, **named) if path.suffix == ".npz" else scipy.io.savemat(path, named)
    return path


@pytest.mark.parametrize("name", ["a.npz", "a.mat"])
@pytest.mark.parametrize("labels", [["a", "long", "a"], [1, 2, 1], [0.5, 1, 2]])
def test_x_and_y(tmp_path, name, labels):
    X, y = ms.read(save(tmp_path / name, X=VALUES, y=labels, channels=["Fz", "Cz1"]))
    assert_instances(X, VALUES)
    assert X.variables == ("Fz", "Cz1") and y.tolist() == labels


@pytest.mark.parametrize("name", ["a.npz", "a.mat"])
def test_options_name_the_arrays(tmp_path, name):
    path = save(tmp_path / name, eeg=VALUES, state=[1, 2, 1], subject=[7, 7, 8], short=[1, 2])
    with pytest.raises(ms.DataError, match="'eeg', 'state'.*--array"):
        ms.read(path)
    record = read_record(path, array="eeg", label="state", groups="subject")
    assert (record.labels.tolist(), record.groups.tolist()) == ([1, 2, 1], ["7", "7", "8"])
    with pytest.raises(ms.DataError, match="one label for each instance"):
        ms.read(path, array="eeg", label="short")


def test_matlab_cells_hold_unequal_instances_and_labels(tmp_path):
    cells = np.empty(2, object)
    cells[:] = [VALUES[0], VALUES[1, :, :3]]
    X, y = ms.read(save(tmp_path / "a.mat", X=cells, y=np.array(["a", "bc"], object)))
    assert_instances(X, cells)
    assert y.tolist() == ["a", "bc"]


def test_a_large_npy_is_mapped_and_its_labels_are_another_file(tmp_path, monkeypatch):
    np.save(tmp_path / "X.npy", VALUES)
    np.save(tmp_path / "y.npy", [1, 2, 1])
    assert not ms.read(tmp_path / "X.npy")[0].lazy
    monkeypatch.setattr(array_files, "MAP_ABOVE", 100)
    X, y = ms.read(tmp_path / "X.npy", label=tmp_path / "y.npy")
    assert X.lazy and y.tolist() == [1, 2, 1]
    assert_instances(X, VALUES)


def test_a_zarr_store_stays_on_disk(tmp_path):
    zarr = pytest.importorskip("zarr")
    zarr.save(str(tmp_path / "one.zarr"), VALUES)
    zarr.save(str(tmp_path / "two.zarr"), X=VALUES, y=np.array([1, 2, 1]))
    for name, labels in [("one.zarr", None), ("two.zarr", [1, 2, 1])]:
        X, y = ms.read(tmp_path / name)
        assert X.lazy and np.array_equal(y, labels)
        assert_instances(X, VALUES)


def test_a_cube_with_a_label_map_becomes_patches(tmp_path):
    cube, labels = np.arange(60.0).reshape(4, 5, 3), np.zeros((4, 5), int)
    labels[1, 2], labels[2, 1] = 1, 2
    record = read_record(save(tmp_path / "a.mat", X=cube, y=labels), patch_size=3)
    assert_instances(record.data, [cube[0:3, 1:4].transpose(2, 0, 1), cube[1:4, 0:3].transpose(2, 0, 1)])
    assert (record.labels.tolist(), record.ids.tolist()) == ([1, 2], ["1/2", "2/1"])
    whole = read_record(save(tmp_path / "c.npz", X=cube), schema=Schema.of(record.data), patch_size=3)
    assert whole.data.shape == (20, 3, 3, 3) and whole.labels is None
    bands_first = save(tmp_path / "b.npz", X=cube.transpose(2, 0, 1), y=labels)
    assert_instances(ms.read(bands_first, patch_size=3, band_axis=0)[0], record.data)


def test_one_hot_labels_are_not_taken_for_a_map(tmp_path):
    with pytest.raises(ms.DataError, match="a column per class"):
        ms.read(save(tmp_path / "a.npz", X=VALUES, y=np.eye(2)[[0, 1, 0]]))


def test_a_public_scene():
    X, y = ms.read(
        shared("images/Indian_pines_corrected.npy"), label=shared("images/Indian_pines_gt.npy"), patch_size=1
    )
    assert X.shape == (10249, 200, 1, 1) and len(set(y)) == 16


class Trap:
    def __reduce__(self):
        return pytest.fail, ("unpickled",)


def test_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", np.array([Trap()]))
    for path in [tmp_path / "a.npy", save(tmp_path / "a.npz", X=VALUES, y=np.array([Trap()] * 3))]:
        with pytest.raises(ms.DataError, match="pickle"):
            ms.read(path)


@pytest.mark.parametrize(("option", "message"), [("groups", "group"), ("id", "id")])
def test_a_missing_group_or_id_is_not_one_more_name(tmp_path, option, message):
    np.savez(tmp_path / "trials.npz", X=np.zeros((3, 1, 4)), subject=[1, np.nan, 2])
    with pytest.raises(ms.DataError, match=f"The {message} is missing in instance 1"):
        ms.read(tmp_path / "trials.npz", **{option: "subject"})
