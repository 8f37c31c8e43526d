"""Checks of what the views are given besides a model."""

from numbers import Integral
from typing import Any

from modalsym.errors import ModalsymError


def require_count(name: str, value: Any, least: int = 1) -> None:
    if not (isinstance(value, Integral) and value >= least):
        raise ModalsymError(f"{name} must be a whole number from {least} up, not {value!r}.")
