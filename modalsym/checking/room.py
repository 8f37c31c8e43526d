"""The frame in which a formula is checked, and whether it fits in memory. No kernel is needed to tell."""

from modalsym.checking.batches import largest_frame
from modalsym.data.dataset import Dataset
from modalsym.logic import formulas as f
from modalsym.logic.frames import MAX_WORLDS, Frame

#: The most that the labellings of one instance may take.
MAX_BYTES = 1 << 32


def checking_step(formula: f.Formula, data: Dataset, at_whole: bool) -> tuple[int, ...]:
    """The step at which to check a formula, at the whole instance or elsewhere. Refuses what would not fit."""
    step = Frame.of(data.shape[2:], formula.step).step
    if at_whole and not any(isinstance(part, f.Modal | f.At) for part in formula.walk()):
        return data.shape[2:]  # only the whole instance is looked at, however large it is
    if len(data):
        require_room(largest_frame(data, step), formula.nesting)
    return step


def require_room(frame: Frame, nesting: int) -> int:
    """Refuse what would not fit, or give the bytes that one instance needs at most."""
    labellings = nesting + 6  # one waiting at each level, and the scratch space of a modality
    frame.require(min(MAX_WORLDS, MAX_BYTES // labellings), "checking this formula")
    return frame.size * labellings
