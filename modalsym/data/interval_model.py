"""A model of the plain logic: hyperintervals and a valuation, with no data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from modalsym.data.dataset import Dataset


class IntervalModel(Dataset):
    """One instance with no variables, whose letters are true at the worlds that `valuation` lists.

    >>> import modalsym as ms
    >>> model = IntervalModel(shape=(10,), valuation={"p": [np.s_[0:3]], "q": [np.s_[3:5]]})
    >>> ms.check("[U](p -> <A>q)", model)
    array([ True])
    """

    def __init__(self, shape: int | Sequence[int], valuation: Mapping[str, Sequence[Any]]) -> None:
        letters = {letter: [worlds] for letter, worlds in valuation.items()}
        super().__init__(np.empty((1, 0, *np.atleast_1d(shape))), letters=letters)
