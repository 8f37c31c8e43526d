import numpy as np
import pandas as pd
import pytest

from modalsym.data.labels import is_missing, looks_numeric
from modalsym.selection.base import Target


@pytest.mark.parametrize(
    "values", [[1, 2], [1.0, np.nan], ["a", "nan"], ["a", None], [True, False], np.array(["NaT", 1], "M8[s]")]
)
def test_missing_is_what_pandas_calls_missing(values):
    assert is_missing(np.array(values)).tolist() == pd.isna(np.array(values)).tolist()


@pytest.mark.parametrize("distinct", [2, 20, 21, 33, 41, 120])
@pytest.mark.parametrize("unit", [1, 1.0, 0.5])
def test_the_commands_and_the_selectors_agree_on_what_is_a_measure(distinct, unit):
    labels = np.arange(120) % distinct * unit
    assert looks_numeric(np.unique(labels), 120) == (Target.of(labels, 120).classes is None)
