import contextlib
import random

import numpy as np
import pytest

import modalsym as ms
from modalsym.io import series_text
from modalsym.io.reading import read_record
from modalsym.io.scanning import scan_runs
from tests.io.helpers import assert_instances
from tests.shared import shared

NAN = np.nan
CLASSES = "@problemName p\n@timeStamps false\n@classLabel true Sick well\n@data\n"
STAMPED = "@timeStamps true\n@classLabel false\n@data\n"
CLEAN = CLASSES + "1.5,-2,3:4,?,6:Sick\n7,8e1,9:1,2,3:well\n"


def plain_read(path):
    """The slow twin, for labelled files without time stamps."""
    body = path.read_text().partition("@data")[2].split()
    instances = [
        [[float(cell.replace("?", "nan")) for cell in run.split(",")] for run in line.split(":")[:-1]]
        for line in body
    ]
    return instances, [line.split(":")[-1] for line in body]


@pytest.mark.parametrize("batch", [1, 300, 2**18])
def test_agrees_with_plain_parsing_to_the_last_bit(write, monkeypatch, batch):
    monkeypatch.setattr(series_text, "BATCH", batch)
    rng = np.random.default_rng(0)
    lines = []
    for _ in range(40):
        shape = (3, rng.integers(1, 30))
        values = rng.normal(size=shape) * 10.0 ** rng.integers(-300, 300, shape)
        runs = [
            ",".join("?" if rng.random() < 0.01 else repr(cell) for cell in run) for run in values.tolist()
        ]
        lines.append(":".join([*runs, rng.choice(["Sick", "well"])]))
    path = write("a.ts", CLASSES + "\n".join(lines))
    X, y = ms.read(path)
    instances, labels = plain_read(path)
    assert_instances(X, instances)
    assert y.tolist() == labels


def test_the_scanner_is_exact_or_declines():
    rng = random.Random(0)
    cells = ["".join(rng.choices("0123456789.-+eE", k=rng.randrange(8))) for _ in range(5000)]
    cells += [
        f"{rng.gauss() * 10 ** rng.randint(-25, 25):.{rng.randrange(20)}{rng.choice('fegE')}}"
        for _ in range(5000)
    ]
    cells += ["-0", "9007199254740993", "18446744073709551617", "1e18446744073709551617"]
    scanned = {cell: found[0][0] for cell in cells if (found := scan_runs(f"{cell}:", ":"))}
    assert len(scanned) > 3000
    assert {cell: value.hex() for cell, value in scanned.items()} == {
        cell: float(cell).hex() for cell in scanned
    }


@pytest.mark.parametrize("name", ["NATOPS_TRAIN.ts", "JapaneseVowels_TRAIN.ts"])
def test_archive_files_agree_with_plain_parsing(name):
    X, y = ms.read(shared(f"series/{name}"))
    instances, labels = plain_read(shared(f"series/{name}"))
    assert_instances(X, instances)
    assert y.tolist() == labels


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("@classLabel true", "@CLASSLABEL\tTRUE").replace("@data", "@Data"),
        "# note\n% note\n" + CLEAN.replace("\n", " \n\n").replace(",", " , ").replace(":", " : "),
        CLEAN.replace("?", "NaN").rstrip(),
    ],
)
def test_spellings_give_the_same_result(write, text):
    X, y = ms.read(write("a.TS", text))
    assert_instances(X, [[[1.5, -2, 3], [4, NAN, 6]], [[7, 80, 9], [1, 2, 3]]])
    assert y.tolist() == ["Sick", "well"]


def test_targets_are_floats_and_declared(write):
    record = read_record(write("a.ts", "@targetLabel true\n@data\n1,2:3\n4,5:-6\n"))
    assert record.numeric_target and record.labels.dtype == float and record.labels.tolist() == [3, -6]


def test_without_labels_a_short_variable_ends_in_missing_points(write):
    X, y = ms.read(write("a.ts", "@classLabel false\n@data\n1,2:3\n4:5\n"))
    assert_instances(X, [[[1, 2], [3, NAN]], [[4], [5]]])
    assert y is None


def test_time_stamps_are_sorted_and_align_the_variables(write):
    X, _ = ms.read(write("a.ts", STAMPED + "(4, 3),(2,2),(0,1):(2,?),(4,5)\n"))
    assert_instances(X, [[[1, 2, 3], [NAN, NAN, 5]]])
    assert X.axes == (ms.Axis(0, 2),)


def test_dates_give_the_spacing_and_a_gap_is_filled_on_request(write):
    path = write("a.ts", STAMPED + ",".join(f"(2024-01-01 00:0{minute}:00,{minute})" for minute in (0, 1, 3)))
    with pytest.raises(ms.DataError, match="line 4.*skips a time stamp"):
        ms.read(path)
    X, _ = ms.read(path, gaps="fill")
    assert_instances(X, [[[0, 1, NAN, 3]]])
    assert X.axes == (ms.Axis(0, 60, "s"),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no line @data"),
        (CLASSES, "no instance"),
        ("1,2:a\n", "Line 1 begins"),
        ("@data\n1,2:3\n", "needs a line @classLabel"),
        ("@classLabel maybe\n@data\n1\n", "true or false"),
        (CLASSES + "1,2:Sick\n1,x:well\n", "Line 6 has 'x' in variable 1"),
        (CLASSES + "1,2:3,inf:Sick\n", "Line 5 has 'inf' in variable 2"),
        (CLASSES + "1,2:Sick\n1,", "Line 6 does not end"),
        (CLASSES + "1,2:Sick\n1,2:we", "'we' in line 6 is not among"),
        (CLASSES + "1,2:Sick\n1,2:?", "missing in line 6"),
        (CLASSES + "1,2:Sick\n1:2:well", "Line 6 has 2 variables"),
        ("@targetLabel true\n@data\n1,2:high\n", "'high' in line 3"),
        ("@dimensions 1000000000\n" + CLEAN, "@dimensions 1000000000"),
        ("@equalLength true\n@seriesLength 1000000000\n" + CLEAN, "@seriesLength 1000000000"),
        ("@equalLength true\n" + CLEAN + "1:2:well", "line 8 has 1 points"),
        (STAMPED + "(0,1),(0,2)", "repeated"),
        (STAMPED + "1,2", r"where \(time,value\)"),
        (STAMPED + "(soon,1)", "'soon' in line 4 is not a time"),
        (b"@classLabel true \xe9\n", "encoding="),
    ],
)
def test_faults_are_named_with_their_place(write, text, message):
    with pytest.raises(ms.DataError, match=f"a.ts.*{message}"):
        ms.read(write("a.ts", text))


def test_damaged_files_are_read_or_refused_cleanly(write):
    rng = random.Random(0)
    seeds = [CLEAN, STAMPED + "(0,1),(1,2):(1,3)", STAMPED + "(2024-01-01 00:00,1),(2024-01-01 00:01,2)"]
    refused = 0
    for _ in range(300):
        text = rng.choice(seeds)
        at = rng.randrange(len(text))
        text = (
            text[:at] + rng.choice([*":,()?\n@-e9 \0", "1e999", "9" * 30, ""]) + text[at + rng.randrange(3) :]
        )
        refused += 1
        with contextlib.suppress(ms.ModalsymError):
            assert not np.isinf(ms.read(write("a.ts", text))[0]).any()
            refused -= 1
    assert 50 < refused < 280


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("UnitTestTimeStamps_TRAIN.ts", (4, 1, 4)),
        ("UnequalMinimalCardanoSentiment_TRAIN.ts", (20, 2, 24)),
        ("sktime_01.ts", (1, 1, 2)),
        ("sktime_03.ts", (2, 3, 2)),
        ("sktime_06.ts", (2, 3, 2)),
        ("sktime_07.ts", (3, 3, 2)),
        ("Coffee_TRAIN.txt", (28, 1, 286)),
    ],
)
def test_public_samples(name, shape):
    assert ms.read(shared(f"formats/{name}"))[0].shape == shape


@pytest.mark.parametrize("name", ["GunPoint_TRAIN.arff", "GunPoint_TRAIN.tsv", "RacketSports_TRAIN.arff"])
def test_other_formats_of_an_archive_set_give_the_same(name):
    X, y = ms.read(shared(f"formats/{name}"))
    wanted, labels = ms.read(shared(f"series/{name.partition('.')[0]}.ts"))
    assert_instances(X, wanted)
    assert (X.variables, X.named, X.axes, y.tolist()) == (
        wanted.variables,
        False,
        wanted.axes,
        labels.tolist(),
    )
