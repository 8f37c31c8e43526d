"""What the views are given besides a model, checked and completed."""

from numbers import Integral
from typing import Any

from modalsym.data.dataset import Dataset
from modalsym.errors import ModalsymError


def require_count(name: str, value: Any, least: int = 1) -> None:
    if not (isinstance(value, Integral) and int(value) >= least):
        raise ModalsymError(f"{name} must be a whole number from {least} up, not {value!r}.")


def model_data(model: Any, X: Any) -> Dataset:
    """The data as a model reads it, with the model's units for the axes that have none of their own."""
    data = model._align(X)
    return Dataset(
        data, axes=[given or known for given, known in zip(data.axes, model.schema_.axes, strict=True)]
    )
