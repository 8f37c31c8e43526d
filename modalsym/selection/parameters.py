"""Limits on an estimator's parameters, checked by scikit-learn's own machinery."""

from numbers import Integral, Real
from typing import Any, ClassVar

from sklearn.base import BaseEstimator
from sklearn.utils import _param_validation as validation

from modalsym.errors import ModalsymError

Limits = dict[str, list[Any]]


def whole(least: int, most: int | None = None) -> Any:
    return validation.Interval(Integral, least, most, closed="left" if most is None else "both")


def number(least: float, most: float | None = None) -> Any:
    return validation.Interval(Real, least, most, closed="left" if most is None else "both")


def one_of(*names: str) -> Any:
    return validation.StrOptions(set(names))


#: A count, a share, or no limit.
HOW_MANY = [whole(1), validation.Interval(validation.RealNotInt, 0, 1, closed="right"), None]


class Limited(BaseEstimator):
    _parameter_constraints: ClassVar[Limits] = {}

    def _check_parameters(self) -> None:
        try:
            self._validate_params()
        except validation.InvalidParameterError as error:
            raise ModalsymError(str(error)) from None
