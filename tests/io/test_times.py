import numpy as np
import pandas as pd
import pytest

import modalsym as ms
from tests.io.helpers import assert_instances


def read(times, name="time", **options):
    return ms.read(pd.DataFrame({"id": 1, name: times, "v": range(len(times))}), **options)[0]


@pytest.mark.parametrize(
    ("name", "times", "axis"),
    [
        ("Time (ms)", [10, 14, 18], ms.Axis(10, 4, "ms")),
        ("time", np.arange(500) * 0.1, ms.Axis(0, 0.1)),
        ("time", np.round(np.arange(256) / 256, 3), ms.Axis(0, 0.003906)),
        ("time", 1_700_000_000_000_000_001 + 3 * np.arange(4), ms.Axis(1.7e18, 3)),
        ("time", ["0:59.5", "1:00.0", "1:00.5"], ms.Axis(0, 0.5, "s")),
        ("time", pd.to_timedelta([0, 2, 4], "h"), ms.Axis(0, 7200, "s")),
        ("time", pd.date_range("2024-03-30", periods=4, tz="Europe/Rome"), ms.Axis(0, 86400, "s")),
        ("time", pd.date_range("2024-03-31", periods=5, freq="h", tz="Europe/Rome"), ms.Axis(0, 3600, "s")),
        ("time", ["2024-01-31", "2024-02-29", "2024-03-31"], ms.Axis(0, 1, "month")),
        ("time", ["1/31/2024 11:30 PM", "2/1/2024 12:00 AM", "2/1/2024 12:30 AM"], ms.Axis(0, 1800, "s")),
        ("time", ["11:30 AM", "12:00 PM", "12:30 PM"], ms.Axis(0, 1800, "s")),
        ("time", ["23:59", "00:00", "00:01"], ms.Axis(0, 60, "s")),
        ("time", ["0 days 00:00:01", "0 days 00:00:03"], ms.Axis(0, 2, "s")),
        ("time", ["0 ms", "500 ms", "1 s"], ms.Axis(0, 0.5, "s")),
        ("date", [20240131, 20240201, 20240202], ms.Axis(0, 86400, "s")),
        ("date", [45322, 45323, 45324], ms.Axis(0, 86400, "s")),
        ("time", [5], None),
    ],
)
def test_times_give_the_axis(name, times, axis):
    X = read(times, name, layout="long")
    assert_instances(X, [[np.arange(len(times))]])
    assert X.axes == (axis,)


def test_a_clock_that_jitters_gives_its_nominal_spacing():
    rng = np.random.default_rng(0)
    for _ in range(20):
        assert read(np.arange(100) * 0.02 + rng.uniform(0, 0.004, 100)).axes[0].spacing == 0.02


def test_a_skipped_stamp_is_refused_filled_or_ignored():
    times = [0, 2, 6, 10, 14]
    with pytest.raises(ms.DataError, match=r"from 2 \(row 1\) to 6 \(row 2\), which skips.*--gaps fill"):
        read(times)
    assert_instances(read(times, gaps="fill"), [[[0, 1, np.nan, 2, np.nan, 3, np.nan, 4]]])
    assert read(times, gaps="ignore").shape == (1, 1, 5) and read(times, gaps="ignore").axes == (None,)


def test_an_uneven_stamp_is_named():
    with pytest.raises(ms.DataError, match=r"from 20 \(row 2\) to 34 .*off the usual spacing of 10"):
        read([0, 10, 20, 34, 44, 54], gaps="fill")


def test_instances_of_different_rates_are_refused():
    frame = pd.DataFrame(
        {"id": np.repeat([1, 2], 20), "time": [*np.arange(20.0), *1.2 * np.arange(20)], "v": 0}
    )
    with pytest.raises(ms.DataError, match="off the usual spacing"):
        ms.read(frame)


def test_day_and_month_are_never_guessed():
    times = ["01/02/2024", "02/02/2024", "03/02/2024"]
    with pytest.raises(ms.DataError, match="'01/02/2024'.*--dayfirst"):
        read(times)
    assert read(times, dayfirst=True).axes == (ms.Axis(0, 86400, "s"),)
    assert read(times, dayfirst=False).axes == (ms.Axis(0, 1, "month"),)
