"""Work on a data set that is a Dask array: block by block, wherever Dask's scheduler puts it."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from modalsym.data.dataset import Dataset
from modalsym.runtime.workers import Portable


def is_distributed(data: Dataset) -> bool:
    """Whether the values are a Dask array."""
    return len(data) > 0 and hasattr(data._values, "__dask_graph__")


def map_instances(function: Callable[[Dataset], np.ndarray], data: Dataset) -> np.ndarray:
    """`function(data)`. Over a Dask array it runs on each block, and the results are concatenated.

    >>> map_instances(lambda block: block.block().sum(axis=1), Dataset([[1, 2], [3, 4]]))
    array([3., 7.])
    """
    if not is_distributed(data):
        return function(data)
    import dask

    return np.concatenate(dask.compute(*(task for task, _ in _tasks(function, data))))


def map_columns(
    tabulate: Callable[[Dataset], np.ndarray],
    function: Callable[[np.ndarray, slice], Any],
    data: Dataset,
    slabs: list[slice],
) -> list[Any]:
    """`function(table[:, slab], slab)` for each slab of the table that `tabulate` makes of a Dask array.

    The table is made by blocks of rows and regrouped by columns, all on the cluster.
    """
    import dask
    import dask.array

    parts = [
        dask.array.from_delayed(task, (count, slabs[-1].stop), float)
        for task, count in _tasks(tabulate, data)
    ]
    table = dask.array.concatenate(parts).rechunk((-1, tuple(slab.stop - slab.start for slab in slabs)))
    work = dask.delayed(Portable(function))
    return list(dask.compute(*map(work, table.to_delayed().ravel(), slabs)))


def _tasks(function: Callable[[Dataset], np.ndarray], data: Dataset) -> list[tuple[Any, int]]:
    """A delayed call for each block of whole instances, and the number of its instances."""
    import dask

    array = data._values if data._rows is None else data._values[data._rows]
    if array.numblocks[1:] != (1,) * (array.ndim - 1):
        array = array.rechunk(("auto", *[-1] * (array.ndim - 1)))
    # As a node of its own, the function and the model in it go to each worker once.
    shared, tasks, start = dask.delayed(Portable(function)), [], 0
    for block, count in zip(array.to_delayed().ravel(), array.chunks[0], strict=True):
        if count:
            part = data[start : start + count]
            part._values = part._rows = None
            # In a partial, Dask does not search the data set for tasks.
            tasks.append((dask.delayed(functools.partial(_run, part, start))(shared, block), count))
        start += count
    return tasks


def _run(part: Dataset, start: int, function: Callable[[Dataset], np.ndarray], values: Any) -> np.ndarray:
    """`function` of the data set `part`, once it has its values."""
    part = copy.copy(part)
    part._values = np.asarray(values)
    part._refuse_infinite(part._values, range(start, start + len(part)), range(len(part.variables)))
    return function(part)
