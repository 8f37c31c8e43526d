import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import modalsym as ms
from tests.io.helpers import assert_instances

VALUES = np.arange(24).reshape(3, 2, 4)
UNEQUAL = [VALUES[0], VALUES[1, :, :2], VALUES[2, :, :3]]


@pytest.mark.parametrize("dtype", ["u1", ">i4", "f2", "f4", ">f8", "g", "O"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_arrays_of_any_real_type_and_order(dtype, order):
    assert_instances(ms.Dataset(np.array(VALUES, dtype, order=order)), VALUES)


def test_plain_arrays_and_frames_are_not_copied():
    table = np.ones((5, 3))
    assert ms.Dataset(table).source is table
    X = ms.Dataset(pd.DataFrame(table, columns=["t0", "t1", "target"], copy=False))
    assert np.shares_memory(X.source, table) and X.variables == ("t0", "t1", "target")


def containers(instances):
    frames = [pd.DataFrame({"time": 2 * np.arange(len(a)), "a": a, "b": b}) for a, b in instances]
    long = pd.concat([frame.assign(id=row) for row, frame in enumerate(frames)], ignore_index=True)
    named = {"a": [a for a, _ in instances], "b": [b for _, b in instances]}
    yield named, None
    yield pd.DataFrame(named), None
    yield (
        pd.DataFrame(
            {
                name: pd.Series([pd.Series(own) for own in cells], dtype=object)
                for name, cells in named.items()
            }
        ),
        None,
    )
    yield [frame[["a", "b"]] for frame in frames], None
    timed = {
        name: pd.Series([frame.set_index("time")[name][::-1] for frame in frames], dtype=object)
        for name in named
    }
    for values in [
        long,
        long.assign(label=1),
        long.convert_dtypes(),
        long.sample(frac=1, random_state=0),
        long.set_index(["id", "time"]),
        long.set_index(["time", "id"]),
        long.set_index(["id", "time"]).rename_axis([None, None]),
        long.set_index("time"),
        long.set_index("id"),
        frames,
        [frame.set_index("time") for frame in frames],
        pd.DataFrame(timed),
    ]:
        yield values, ms.Axis(0, 2)


@pytest.mark.parametrize("instances", [VALUES, UNEQUAL], ids=["equal", "unequal"])
def test_every_container_gives_the_same_data_set(instances):
    for values, axis in containers(instances):
        X = ms.Dataset(values)
        assert_instances(X, instances)
        assert (X.variables, X.axes, X.ragged) == (("a", "b"), (axis,), instances is UNEQUAL)


def test_lists_and_dicts_of_any_dimension():
    assert_instances(ms.Dataset([instance.tolist() for instance in UNEQUAL]), UNEQUAL)
    assert ms.Dataset({"a": [1, 2], "b": [3, 4]}).block().tolist() == [[1, 3], [2, 4]]
    assert ms.Dataset({"red": VALUES, "green": VALUES}).shape == (3, 2, 2, 4)


def test_masked_and_nullable_values_are_missing():
    masked = np.ma.masked_equal([[1, 2]], 2)
    for values in [masked, list(masked), pd.DataFrame({"a": [1], "b": pd.array([None], "Int64")})]:
        assert_instances(ms.Dataset(values), [[1, np.nan]])


def test_an_id_or_an_index_is_no_variable():
    frame = pd.DataFrame({"patient_id": [4, 5], "age": [31, 58]})
    dated = frame[["age"]].set_axis(pd.date_range("2024", periods=2, name="date"))
    for values in [frame, frame.set_index("patient_id"), dated]:
        assert ms.Dataset(values).shape == (2, 1)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ("data.csv", "modalsym.read"),
        (np.zeros(3), "Reshape your data"),
        (np.zeros((2, 2), complex), "Complex data not supported"),
        (np.zeros((2, 2), "M8[s]"), "must be numbers"),
        (scipy.sparse.dok_array((2, 2)), "Sparse"),
        ([["1", "a"]], "must be numbers"),
        ([np.zeros(3), np.zeros(2)], r"Instance 0 has shape \(3,\)"),
        ([[[1, 2], [3]]], "same shape"),
        ({}, "no variables"),
        ({"a": 1}, "'a' needs an array"),
        ({"a": [1, 2], "b": [1]}, "'b' has 1 instances"),
        ({"a": [[1, 2]], "b": [[1]]}, "instance 0, variable 'b'"),
        (pd.DataFrame({"a": [1, 2], "kind": ["x", "y"]}), "'kind' has 'x' in row 0"),
        (pd.DataFrame({"time": [1, 2], "a": [1, 2]}), "no id column.*modalsym.read"),
        (pd.DataFrame({"id": 1, "time": [1, 1], "a": [1, 2]}), "repeated"),
    ],
)
def test_faults_are_named(values, message):
    with pytest.raises(ms.DataError, match=message):
        ms.Dataset(values)


def test_an_object_that_is_no_number_is_a_type_error_as_in_scikit_learn():
    table = np.array([[1, {}]], object)
    for values in [table, pd.DataFrame(table)]:
        with pytest.raises(TypeError, match="argument must be .* string.* number"):
            ms.Dataset(values)


@pytest.mark.parametrize(
    ("fitted", "new", "same"),
    [
        ((10, "ms"), (0.01, "s"), True),
        ((5, "min"), (300, "Seconds"), True),
        ((1, "year"), (12, "month"), True),
        ((10, "ms"), (10, ""), True),
        ((10, "ms"), (10, "s"), False),
        ((1, "month"), (1, "s"), False),
        ((1, "m"), (1, "m/s"), False),
    ],
)
def test_spacings_are_compared_in_one_unit(fitted, new, same):
    first, second = (ms.Dataset(np.eye(3)[:, None], axes=[ms.Axis(0, *own)]) for own in (fitted, new))
    selector = ms.FeatureSelector().fit(first)
    if same:
        np.testing.assert_array_equal(selector.transform(second), selector.transform(first))
    else:
        with pytest.raises(ms.DataError, match="has a point every"):
            selector.transform(second)


@pytest.mark.parametrize("row", [0, 1500, 2999])
def test_an_infinite_value_is_found_among_many_unequal_instances(row):
    instances = [np.full((2, 50 + index % 7), 1e200 if index % 2 else np.nan) for index in range(3000)]
    instances[1] = np.ones((2, 3), int)
    assert len(ms.Dataset(instances)) == 3000
    instances[row][1, 4] = -np.inf
    with pytest.raises(ms.DataError, match=rf"Instance {row} .* 'x1' at point \[4\]"):
        ms.Dataset(instances)
