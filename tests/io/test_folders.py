import numpy as np
import pytest
from PIL import Image

import modalsym as ms
from modalsym.data.schema import Schema
from modalsym.io.reading import read_record
from tests.io.helpers import assert_instances

PIXELS = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)


@pytest.fixture
def recordings(write, tmp_path):
    write("walk/s10.csv", "time_s,x,y\n0.5,3,4\n0,1,2\n")
    write("walk/s2.CSV", "y;x;time_s\n6,5;5;0\n")
    write("Run/s1.csv", "time_s,x,y\n0,7,8\n0.5,9,10\n")
    write("README.txt", "Three recordings.")
    write("walk/.DS_Store", "")
    return tmp_path


def test_subfolders_are_classes_and_columns_match_by_name(recordings):
    record = read_record(recordings)
    assert_instances(record.data, [[[7, 9], [8, 10]], [[5], [6.5]], [[1, 3], [2, 4]]])
    assert (record.data.variables, record.data.axes) == (("x", "y"), (ms.Axis(0, 0.5, "s"),))
    assert record.labels.tolist() == ["Run", "walk", "walk"]
    assert record.ids.tolist() == ["Run/s1.csv", "walk/s2.CSV", "walk/s10.csv"]
    assert ms.read(recordings / "walk")[1] is None


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("walk/b.csv", "time_s,x\n0,1\n", "walk/b.csv has the columns 'y'"),
        ("walk/b.csv", "time_s,x,y\n0,1,2\n0.5,?!,2\n", "row 3 of walk/b.csv"),
        ("walk/b.csv", "time_s,x,y\n0,1,2\n1,1,2\n", "walk/b.csv.*skips"),
        ("walk/b.csv", "", "walk/b.csv: The file is empty"),
        ("walk/b.edf", "", "b.edf is neither"),
        ("walk/b.png", "", "both images"),
        ("walk/more/b.csv", "", "inside a class folder"),
        ("b.csv", "", "no class"),
    ],
)
def test_no_file_is_passed_over(recordings, write, name, text, message):
    write(name, text)
    with pytest.raises(ms.DataError, match=message):
        ms.read(recordings)


@pytest.mark.parametrize("column", ["time", "t", "frame", "index", "", "label", "subject"])
def test_counters_and_labels_inside_the_files_are_no_variables(write, tmp_path, column):
    for name in ("a/1.csv", "b/1.csv"):
        write(name, f"{column},v\n0,5\n1,3\n2,4\n")
    assert ms.read(tmp_path)[0].variables == ("v",)


def test_a_time_under_an_unknown_name_is_asked_about(write, tmp_path):
    write("a/1.csv", "Zeit,v\n0,5\n2,3\n4,4\n")
    write("b/1.csv", "Zeit,v\n0,1\n2,1\n")
    with pytest.raises(ms.DataError, match="'Zeit' only counts the rows.*--time"):
        ms.read(tmp_path)
    assert ms.read(tmp_path, time="Zeit")[0].axes == (ms.Axis(0, 2),)


def test_a_flat_folder_may_have_labels_in_its_files(write, tmp_path):
    write("1.csv", "v,class\n1,a\n2,a\n")
    write("2.csv", "v,class\n3,b\n")
    assert ms.read(tmp_path)[1].tolist() == ["a", "b"]


def test_images_of_mixed_modes_and_sizes(tmp_path):
    for name, image in [
        ("cat/a.png", Image.fromarray(PIXELS).convert("RGBA")),
        ("dog/a.bmp", Image.fromarray(PIXELS[:1, :, 0])),
        ("dog/b.png", Image.fromarray(PIXELS).quantize(method=Image.Quantize.MEDIANCUT)),
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        image.save(tmp_path / name)
    X, y = ms.read(tmp_path)
    planes = np.moveaxis(PIXELS, -1, 0)
    assert_instances(X, [planes, [PIXELS[:1, :, 0]] * 3, planes])
    assert X.variables == ("red", "green", "blue") and y.tolist() == ["cat", "dog", "dog"]
    assert ms.read(tmp_path / "dog/a.bmp")[0].variables == ("gray",)
    assert read_record(tmp_path / "dog/a.bmp", schema=Schema.of(X)).data.variables == X.variables


def test_images_keep_depth_transparency_orientation_and_frames(tmp_path):
    gray = PIXELS[..., 0]
    Image.fromarray(gray.astype(np.uint16) * 1000).save(tmp_path / "deep.png")
    assert_instances(ms.read(tmp_path / "deep.png")[0], [[gray * 1000.0]])
    Image.fromarray(PIXELS[..., :2]).save(tmp_path / "clear.png")
    assert ms.read(tmp_path / "clear.png")[0].variables == ("gray", "alpha")
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(gray).save(tmp_path / "turned.png", exif=exif)
    assert_instances(ms.read(tmp_path / "turned.png")[0], [[np.rot90(gray, -1)]])
    Image.fromarray(gray).save(
        tmp_path / "stack.tif", save_all=True, append_images=[Image.fromarray(gray + 1)]
    )
    assert_instances(ms.read(tmp_path / "stack.tif")[0], [[[gray, gray + 1]]])
    with pytest.raises(ms.DataError, match="8-bit"):
        ms.read(tmp_path)
