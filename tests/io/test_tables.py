import io
import re

import numpy as np
import pandas as pd
import pytest

import modalsym as ms
from modalsym.data.schema import Schema
from modalsym.io.reading import read_record
from tests.io.helpers import assert_instances
from tests.shared import shared

NAN = np.nan
LONG = """id,time,température,pulse,class
s2,2024-01-13 10:00:00,1.5,1200,Sick
s2,2024-01-13 10:01:00,-2.25,61,Sick
s10,2024-01-14 10:00:00,3.5,,well
s10,2024-01-14 10:01:00,1234.5,63,well
"""
HEADER, *ROWS = LONG.splitlines(keepends=True)
EUROPEAN = LONG.replace(",", ";").replace(".", ",")
VALUES = [[[1.5, -2.25], [1200, 61]], [[3.5, 1234.5], [NAN, 63]]]


def assert_is_long(record):
    assert_instances(record.data, VALUES)
    assert record.data.variables == ("température", "pulse")
    assert record.data.axes == (ms.Axis(0, 60, "s"),)
    assert (record.labels.tolist(), record.ids.tolist()) == (["Sick", "well"], ["s2", "s10"])


def dates(spelling):
    return re.sub(r"2024-01-(\d\d)", spelling, LONG)


SPELLINGS = {
    "clean": LONG,
    "byte-order mark and CRLF": "\ufeff" + LONG.replace("\n", "\r\n"),
    "CR": LONG.replace("\n", "\r"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1234", "1\u00a0234"),
    "thousands commas": LONG.replace("1234.5", '"1,234.5"'),
    "tabs": LONG.replace(",", "\t"),
    "blank rows": LONG.replace("\n", "\n\n  \n,,,,\n"),
    "title": "Ward 3, January\n\nExported,2024\n" + LONG,
    "padded title": "Ward 3;;;;\n" + EUROPEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "group names": "key,key,signs,signs,outcome\n" + LONG,
    "stray spaces": LONG.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '", "') + '"\n' for line in LONG.splitlines()),
    "trailing separator": LONG.replace("\n", ",\n"),
    "trailing separator below the header": HEADER + "".join(ROWS).replace("\n", ",\n"),
    "decomposed accent": LONG.replace("é", "e\u0301"),
    "minus sign": LONG.replace("-2.", "−2."),
    "n/a": LONG.replace(",,", ",n/a,"),
    "capitals": LONG.replace("id,time", "Patient ID,TimeStamp").replace("class", "CLASS"),
    "shuffled": HEADER + "".join(ROWS[row] for row in (3, 1, 2, 0)),
    "label once": LONG.replace("61,Sick", "61,"),
    "index column": "," + HEADER + "".join(f"{row},{line}" for row, line in enumerate(ROWS)),
    "day first": dates(r"\1/01/2024"),
    "month first": dates(r"1/\1/2024"),
    "month name": dates(r"\1 Jan 2024"),
    "either order gives the same": LONG.replace("2024-01-13", "01.02.2024").replace(
        "2024-01-14", "02.02.2024"
    ),
    "zones": LONG.replace("10:00:00", "10:00:00Z").replace("10:01:00", "11:01:00+01:00"),
    "clock": re.sub(r"2024-01-\d\d ", "", LONG),
    "date and clock": LONG.replace(" ", ",").replace("time", "date,time"),
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_spellings_give_the_same_result(write, text):
    assert_is_long(read_record(write("a.csv", text)))


@pytest.mark.parametrize("dated", [[], ["time"]])
def test_excel_parquet_and_dataframes_give_the_same_result(tmp_path, dated):
    frame = pd.read_csv(io.StringIO(LONG), parse_dates=dated)
    frame.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.set_index(["id", "time"]).to_parquet(tmp_path / "indexed.parquet")
    for source in [*tmp_path.iterdir(), frame]:
        assert_is_long(read_record(source))


def test_damaged_text_in_parquet_is_refused(write):
    content = pd.read_csv(io.StringIO(LONG)).to_parquet(compression=None).replace(b"well", b"\xffell")
    with pytest.raises(ms.DataError, match="Not a valid Parquet"):
        ms.read(write("a.parquet", content))


def test_a_sheet_is_named_when_there_are_several(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"note": ["see the next sheet"]}).to_excel(book, sheet_name="Notes")
        pd.read_csv(io.StringIO(LONG)).to_excel(book, sheet_name="Ward", index=False)
    with pytest.raises(ms.DataError, match="'Notes', 'Ward'.*--sheet"):
        ms.read(tmp_path / "a.xlsx")
    assert_is_long(read_record(tmp_path / "a.xlsx", sheet="ward"))
    assert_is_long(read_record(tmp_path / "a.xlsx", sheet=1))


SETTLED = [
    (LONG.encode("cp1252"), "--encoding", {"encoding": "cp1252"}),
    (LONG.encode("utf-16"), "--encoding", {"encoding": "utf-16"}),
    (LONG + "Total,,1237,1324,\n", "--skip 6", {"skip": 6}),
    (LONG + "end of file\n", "--skip 6", {"skip": "6"}),
    (HEADER + "-,-,°C,bpm,-\n" + "".join(ROWS), "'°C' in row 2.*--skip", {"skip": [2]}),
    (LONG.replace("time", "when"), "--time", {"time": "When"}),
    (LONG.replace("id", "who"), "--id", {"id": "who"}),
    (LONG.replace("\n", ",note\n"), "'note'.*--ignore", {"ignore": "note"}),
    (
        LONG.replace("\n", ",note\n").replace("class", "state"),
        "--label",
        {"label": "state", "variables": "température,pulse"},
    ),
]


@pytest.mark.parametrize(("text", "message", "options"), SETTLED)
def test_the_option_that_an_error_names_settles_it(write, text, message, options):
    with pytest.raises(ms.DataError, match=message):
        ms.read(write("a.csv", text))
    assert_is_long(read_record(write("a.csv", text), **options))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        (LONG[:-9], "Row 5 .* has 3 cells"),
        (LONG.replace("61", "6l"), "'pulse' has '6l' in row 3"),
        (EUROPEAN.replace("3,5", "n.d."), "'n.d.' in row 4"),
        (LONG.replace("61", "inf"), "infinite value in row 3"),
        (LONG.replace("61,Sick", "61,well"), "from 'Sick' in row 2 to 'well' in row 3"),
        (LONG.replace("well", ""), "label.*missing in row 4"),
        (LONG.replace("13 10:01", "13 10:00"), r"\(row 2\).*\(row 3\).*repeated"),
        (LONG.replace("2024-01-14 10:01:00", "later"), "'later' in row 5 is not a time"),
        (LONG.replace("pulse", "température"), "used twice"),
        (LONG.replace("pulse", ""), "Column 4 has values, but no name"),
        ('a,class\n1,x\n2,"y\n3,x\n', "Row 3 opens a quote"),
        ("a,target\n1,0.5\n2,1.5\n3,high\n", "'high' in row 4"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "Column 3 has values, but no name"),
        ("a,b,c\n1,5\n3,5\n", "3 names, and the rows have 2"),
        ("id,a\n1,2\n1,3\n", "--time.*--layout long.*--layout plain"),
        ("t,a\n0,5\n0.5,3\n1,4\n", "times in 't'"),
        ("Nr,a\n" + "".join(f"{row},5\n" for row in range(10)), "'Nr' only counts the rows.*--id"),
        # Before pandas 3 a number that overflows is itself the first fault.
        ("a\n1e999\n2\nx\n3\n", "'1e999' in row 2" if pd.__version__.startswith("2.") else "'x' in row 4"),
        ("id,time,a\n1,T1,5\n1,T2,3\n", "'T1' in row 2 is not a time"),
        ("a\n1\n\n3\n", "Row 3 is blank"),
        ("a\n1,5\n2,5\n", "decimal marks.*--sep"),
        ("Device,A1,Rate,100\n\na,b,c,class\n1,2,3,x\n", "Row 3 looks like the header.*--skip 1"),
        ("time,a\n1,2\n2,3\n", "--id.*--layout long.*--layout plain"),
        ("subject,trial,time,a\n1,1,0,5\n1,2,0,5\n2,1,0,5\n2,1,1,5\n", "--id subject,trial"),
        ("id,time,timestamp,a\n1,0,5,1\n1,1,6,1\n", "may be the time.*--time"),
        ("1,5,2\n2,7,3\n", "no header.*--layout ucr"),
        ("0,1,2,3\n5,1,7,3\n", "may be the header or data"),
        ("a;b\n1,234;5\n", "'1,234'.*--decimal"),
        ("a;b\n1.234;5\n", "'1.234'.*--decimal"),
        ("sex,age,died\nf,31,0\nm,58,1\n", "'sex' has 'f'.*--label"),
    ],
)
def test_faults_are_named_with_their_place(write, text, message):
    with pytest.raises(ms.DataError, match=f"a.csv: .*{message}"):
        ms.read(write("a.csv", text))


def test_ids_times_and_groups_are_never_variables_unasked(write):
    path = write("a.csv", "ID,date,site,age,y\n007,2024-01-05,4,31,0\n7,2024-03-01,4,58,1\n")
    record = read_record(path, groups="site")
    assert record.data.variables == ("age",) and record.data.d == 0
    assert (record.ids.tolist(), record.groups.tolist(), record.labels.tolist()) == (
        ["007", "7"],
        ["4", "4"],
        [0, 1],
    )
    assert ms.read(path, variables=["ID", "age"], layout="plain")[0].variables == ("ID", "age")


def test_y_beside_x_is_a_variable_and_t_is_a_time_only_where_one_is_needed(write):
    X, y = ms.read(write("a.csv", "id,t,x,y\n1,2,5,6\n1,0,3,4\n"))
    assert_instances(X, [[[3, 5], [4, 6]]])
    assert y is None
    assert ms.read(write("b.csv", "id,T,x\n1,20,5\n2,21,3\n"))[0].variables == ("T", "x")


def test_several_columns_make_one_id(write):
    path = write("a.csv", "subject,trial,time,a\n1,1,0,5\n1,2,0,6\n2,1,0,7\n2,1,1,8\n")
    record = read_record(path, id="subject,trial", groups="subject")
    assert_instances(record.data, [[[5]], [[6]], [[7, 8]]])
    assert (record.ids.tolist(), record.groups.tolist()) == (["1/1", "1/2", "2/1"], ["1", "1", "2"])


def test_labels_keep_their_spelling_and_lookalikes_are_pointed_out(write):
    with pytest.warns(UserWarning, match="'a' and 'A'"):
        _, y = ms.read(write("a.csv", "v,class\n1,a\n2,A\n3,None\n4,NA\n"))
    assert y.tolist() == ["a", "A", "None", "NA"]
    assert ms.read(write("b.csv", "v,class\n1,01\n2,10\n"))[1].tolist() == ["01", "10"]


def test_truth_values_are_numbers(write):
    X, y = ms.read(write("a.csv", "smokes,class\nTRUE,true\n,False\nfalse,true\n"))
    assert_instances(X, [[1], [NAN], [0]])
    assert y.tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("header", "series", "variables", "axis"),
    [
        ("t0,t1,t2,t3,t4,t5", [[1, 2, 3, 4, 5, 6]], ("x0",), ms.Axis(0, 1)),
        ("400,410,420,430,440,450", [[1, 2, 3, 4, 5, 6]], ("x0",), ms.Axis(400, 10)),
        ("0ms,4ms,8ms,12ms,16ms,20ms", [[1, 2, 3, 4, 5, 6]], ("x0",), ms.Axis(0, 4, "ms")),
        ("t0,t-1,t-2,t-3,t-4,t-5", [[6, 5, 4, 3, 2, 1]], ("x0",), ms.Axis(-5, 1)),
        ("a_10,a_8,a_9,b_10,b_8,b_9", [[2, 3, 1], [5, 6, 4]], ("a", "b"), ms.Axis(8, 1)),
        ("a-1,b-1,a-2,b-2,a-3,b-3", [[1, 3, 5], [2, 4, 6]], ("a", "b"), ms.Axis(1, 1)),
        (
            ",".join(f"2024-0{month}-01" for month in range(1, 7)),
            [[1, 2, 3, 4, 5, 6]],
            ("x0",),
            ms.Axis(0, 1, "month"),
        ),
    ],
)
def test_wide_tables(write, header, series, variables, axis):
    X, y = ms.read(write("a.csv", f"id,{header},label\n9,1,2,3,4,5,6,1\n"))
    assert_instances(X, [series])
    assert (X.variables, X.axes, y.tolist()) == (variables, (axis,), [1])


def test_numbered_columns_that_may_be_either_need_a_layout(write):
    path = write("a.csv", ",".join(f"V{index}" for index in range(10)) + "\n" + ",".join("3141592653"))
    with pytest.raises(ms.DataError, match="--layout wide.*--layout plain"):
        ms.read(path)
    assert ms.read(path, layout="wide")[0].shape == (1, 1, 10)
    assert ms.read(path, layout="plain")[0].shape == (1, 10)
    assert ms.read(write("b.csv", "x1,x2,x3\n3,1,4\n"))[0].shape == (1, 3)


@pytest.mark.parametrize("separator", ["\t", ",", "   "])
def test_ucr_rows_are_a_label_and_a_padded_series(write, separator):
    X, y = ms.read(write("a.txt", " 1.0e+00|5|2|7\n -1|4|6|NaN\n 1|3|NaN|1\n".replace("|", separator)))
    assert_instances(X, [[[5, 2, 7]], [[4, 6]], [[3, NAN, 1]]])
    assert y.tolist() == ["1", "-1", "1"]


def test_without_a_header_options_take_column_numbers(write):
    X, y = ms.read(write("a.csv", "5.1,3.5,cat\n4.9,3.0,dog\n"), layout="plain", label=3)
    assert_instances(X, [[5.1, 3.5], [4.9, 3]])
    assert not X.named and y.tolist() == ["cat", "dog"]


def test_a_model_settles_its_new_data(write):
    schema = Schema.of(ms.read(write("a.csv", LONG))[0])
    path = write("new.csv", "pulse,note,time,température,spare\n60,x,10:00,1,0\n70,y,10:01,2,0\n")
    record = read_record(path, schema=schema, label="class", groups="ward", ignore="old")
    assert_instances(record.data, [[[60, 70], [1, 2]]])
    assert record.labels is None and schema.align(record.data).variables == ("pulse", "température")
    slower = write("slow.csv", LONG.replace(":01:", ":05:"))
    with pytest.raises(ms.DataError, match="every 300 s"):
        schema.align(read_record(slower, schema=schema).data)
    with pytest.raises(ms.DataError, match="lacks.*'pulse'"):
        schema.align(read_record(write("less.csv", LONG.replace("pulse", "rate")), schema=schema).data)


def test_mistaken_paths_and_options(write, tmp_path):
    for path, options, message in [
        (tmp_path / "none.csv", {}, "Cannot read.*No such file"),
        (write("a.pkl", "x"), {}, "'.pkl' are not read"),
        (write("a.csv", LONG), {"lable": "class"}, "Did you mean 'label'"),
        (write("a.csv", LONG), {"label": "clas"}, "Did you mean 'class'"),
        (write("a.csv", LONG), {"layout": "tall"}, "Unknown layout"),
        (write("a.csv", LONG), {"encoding": "zip"}, "Unknown encoding"),
        (write("a.ts", ""), {"label": "class"}, "does not apply"),
        *(
            (write(f"a{suffix}", LONG), {}, "Not a valid")
            for suffix in (".xlsx", ".parquet", ".npy", ".npz", ".mat", ".png")
        ),
    ]:
        with pytest.raises(ms.DataError, match=message):
            ms.read(path, **options)


def test_public_spectra_and_growth_curves():
    X, y = ms.read(shared("tables/tecator.csv"), label="fat", ignore="water,protein")
    assert X.shape == (215, 1, 100) and y[0] == 22.5
    assert X.axes[0].unit == "nm" and X.axes[0].position(99) == pytest.approx(1050, abs=0.05)
    X, y = ms.read(shared("tables/growth.csv"), layout="wide", gaps="ignore")
    assert X.shape == (93, 1, 31) and set(y) == {"boy", "girl"}
