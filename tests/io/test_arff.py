import numpy as np
import pytest

import modalsym as ms
from modalsym.io.reading import read_record
from tests.io.helpers import assert_instances

TABLE = """% note
@RELATION r
@attribute age NUMERIC
@attribute 'body mass' real
@attribute kind {'a, b',C}
@DATA
"""
SERIES = "@relation r\n" + "".join(f"@attribute att{point} numeric\n" for point in (1, 2, 3))
RELATIONAL = """@relation r
@attribute bag relational
@attribute {} numeric
@attribute {} numeric
@end bag
@attribute class {{1,2}}
@data
"""


def test_named_attributes_are_a_table(write):
    X, y = ms.read(write("a.arff", TABLE + "1, ?, 'a, b'\n3,4,C\n"))
    assert_instances(X, [[1, np.nan], [3, 4]])
    assert X.variables == ("age", "body mass") and y.tolist() == ["a, b", "C"]


def test_numbered_attributes_are_a_series_unless_told_otherwise(write):
    path = write("a.arff", SERIES + "@attribute target numeric\n@data\n1,2,3,5\n4,5,?,6\n")
    record = read_record(path)
    assert_instances(record.data, [[[1, 2, 3]], [[4, 5]]])
    assert record.numeric_target and record.labels.dtype == float and record.labels.tolist() == [5, 6]
    assert ms.read(path, layout="plain")[0].variables == ("att1", "att2", "att3")


def test_the_last_point_of_a_series_is_no_label(write):
    X, y = ms.read(write("a.arff", SERIES + "@data\n1,2,3\n"))
    assert X.shape == (1, 1, 3) and y is None


def test_relational_rows_are_variables_as_in_the_archive(write):
    X, y = ms.read(
        write("a.arff", RELATIONAL.format("t1", "t2") + "'1,2\\n3,4\\n5,?',1\n\"7,?\\n8,?\\n9,?\",2\n")
    )
    assert_instances(X, [[[1, 2], [3, 4], [5, np.nan]], [[7], [8], [9]]])
    assert y.tolist() == ["1", "2"]


def test_relational_rows_are_points_when_the_attributes_have_names(write):
    X, _ = ms.read(write("a.arff", RELATIONAL.format("temp", "pulse") + "'1,2\\n3,4\\n5,6',1\n'7,8',2\n"))
    assert_instances(X, [[[1, 3, 5], [2, 4, 6]], [[7], [8]]])
    assert X.variables == ("temp", "pulse")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE, "no instance"),
        (TABLE + "1,2\n", "Line 7 has 2 values"),
        (TABLE + "1,2,'a\n", "Line 7 has a quote"),
        (TABLE + "1,2,D\n", "'D' in line 7"),
        (TABLE + "1,2,C\nx,2,C\n", "'x' in line 8"),
        (TABLE + "{0 1}\n", "sparse"),
        (RELATIONAL.format("t1", "t2") + "'1,2\\n3',1\n", "Line 8 has a series without the 2 values"),
    ],
)
def test_faults_are_named_with_their_place(write, text, message):
    with pytest.raises(ms.DataError, match=message):
        ms.read(write("a.arff", text))


def test_a_missing_group_beside_a_relational_attribute(tmp_path):
    header = "@attribute site string\n@attribute s relational\n@attribute t0 real\n@attribute t1 real\n@end s"
    (tmp_path / "a.arff").write_text(f"{header}\n@attribute class {{a,b}}\n@data\nx,'1,2',a\n?,'3,4',b\n")
    with pytest.raises(ms.DataError, match="group .* is missing in line 9"):
        ms.read(tmp_path / "a.arff", groups="site")
