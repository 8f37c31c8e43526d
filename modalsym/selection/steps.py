"""The frame that the `step` parameter of a selector or a learner stands for."""

from numbers import Integral
from typing import Any

import numpy as np

from modalsym.data.dataset import Dataset
from modalsym.errors import ModalsymError
from modalsym.logic.frames import Frame

#: `step="auto"` keeps every point of an axis up to this long ...
FINE_EXTENT = 32
#: ... unless that would pass so many worlds, or so many bytes of table.
AUTO_WORLDS, AUTO_BYTES = 1500, 1 << 30
#: The cells that a single tree cuts a longer axis into.
TREE_CELLS = 24


def choose_frame(step: Any, cells: int, data: Dataset, bytes_per_world: int) -> Frame:
    """The frame of the largest extents, at this step. "auto" cuts a long axis into about `cells`."""
    shape = data.shape[2:]
    if isinstance(step, str) and step == "auto":
        steps = [1 if extent <= FINE_EXTENT else -(-extent // cells) for extent in shape]
        frame, most = Frame.of(shape, steps or [1]), min(AUTO_WORLDS, max(3, AUTO_BYTES // bytes_per_world))
        # Coarsening all long axes together keeps square images square.
        while frame.size > most:
            fewer = max(frame.cells) - 1
            steps = [max(own, -(-extent // fewer)) for own, extent in zip(frame.step, shape, strict=True)]
            frame = Frame.of(shape, steps)
        return frame
    steps = np.atleast_1d(np.array(step, object)).tolist()
    if not steps or not all(isinstance(own, Integral) and int(own) >= 1 for own in steps):
        raise ModalsymError(f'step is "auto", a whole number from 1 up, or one for each axis, not {step!r}.')
    return Frame.of(shape, steps)
