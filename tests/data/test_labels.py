import numpy as np
import pandas as pd
import pytest

from modalsym.data.labels import is_missing, looks_numeric


@pytest.mark.parametrize(
    "values", [[1, 2], [1.0, np.nan], ["a", "nan"], ["a", None], [True, False], np.array(["NaT", 1], "M8[s]")]
)
def test_missing_is_what_pandas_calls_missing(values):
    assert is_missing(np.array(values)).tolist() == pd.isna(np.array(values)).tolist()


@pytest.mark.parametrize(
    ("distinct", "unit", "measure"),
    [(2, 1, False), (2, 0.5, True), (32, 1.0, False), (33, 1.0, True), (40, 1, False), (41, 1, True)],
)
def test_fractions_or_very_many_numbers_are_a_measure(distinct, unit, measure):
    assert looks_numeric(np.arange(distinct) * unit, 120) == measure
