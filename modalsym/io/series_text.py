"""Series written as runs of comma-separated numbers, as `.ts` and `.arff` files hold them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from modalsym.errors import DataError


def parse_runs(runs: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """All the numbers of the runs, and how many each run has."""
    lists = pc.split_pattern(pa.array(runs, pa.large_string()), ",")
    cells = pc.replace_substring(pc.utf8_trim_whitespace(lists.values), "?", "nan")
    try:
        return np.array(cells.cast(pa.float64())), np.diff(lists.offsets)
    except pa.ArrowInvalid as error:
        raise DataError(str(error)) from None


def stack(values: np.ndarray, lengths: np.ndarray) -> np.ndarray | list[np.ndarray]:
    if (lengths == lengths[0, 0]).all():
        return values.reshape(*lengths.shape, -1)
    parts = np.split(values, np.cumsum(lengths.sum(axis=1))[:-1])
    return [part.reshape(lengths.shape[1], -1) for part in parts]
