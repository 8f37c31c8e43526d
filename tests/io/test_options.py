"""An option of `read` takes effect, or is refused."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import modalsym as ms
from modalsym.io.reading import read_record


def test_rows_are_skipped_in_parquet_and_in_a_dataframe(tmp_path):
    frame = pd.DataFrame({"a": [1, 2, 3], "class": ["p", "q", "r"]})
    frame.to_parquet(tmp_path / "a.parquet")
    for source in (frame, tmp_path / "a.parquet"):
        for skip in ("1,3", np.array([1, 3])):
            X, y = ms.read(source, skip=skip)
            assert np.asarray(X).tolist() == [[2]] and y.tolist() == ["q"]


@pytest.mark.parametrize("name", ["variables", "ignore", "groups", "label"])
def test_a_folder_of_images_refuses_the_options_of_tables(name, tmp_path):
    Image.new("RGB", (2, 2)).save(tmp_path / "a.png")
    with pytest.raises(ms.DataError, match=f"--{name}.* does not apply to images"):
        ms.read(tmp_path, **{name: "red"})


def test_a_scene_refuses_groups(tmp_path):
    np.savez(tmp_path / "a.npz", X=np.ones((4, 4, 2)), y=np.full((4, 4), 2), fields=np.eye(4))
    with pytest.raises(ms.DataError, match="--groups.* does not apply to a scene"):
        ms.read(tmp_path / "a.npz", groups="fields")


def test_labels_may_be_in_the_home_folder_but_not_in_a_table(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    np.save(tmp_path / "X.npy", np.ones((2, 3)))
    np.save(tmp_path / "y.npy", [4, 5])
    assert ms.read("~/X.npy", label="~/y.npy")[1].tolist() == [4, 5]
    with pytest.raises(ms.DataError, match="y.csv is a table"):
        ms.read("~/X.npy", label="y.csv")


def test_whole_ids_have_no_decimal_point(tmp_path):
    np.savez(tmp_path / "a.npz", X=np.ones((2, 3)), subject=[7.0, 3.0])
    assert read_record(tmp_path / "a.npz", id="subject").ids.tolist() == ["7", "3"]


def test_an_empty_column_does_not_hide_the_label(write):
    assert ms.read(write("a.csv", "a,outcome,notes\n1,ill,\n2,well,\n"))[1].tolist() == ["ill", "well"]


def test_an_empty_path_is_not_the_current_folder(write, tmp_path, monkeypatch):
    write("a.csv", "a\n1\n")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ms.DataError, match="path of the data is empty"):
        ms.read("")
