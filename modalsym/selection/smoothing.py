"""Series as smooth curves, and their derivatives as new variables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from modalsym.data.dataset import Dataset
from modalsym.data.fitting import SchemaMixin
from modalsym.errors import DataError, ModalsymError
from modalsym.features.curves import MAX_BASIS, SplineBasis, best_penalty
from modalsym.selection.parameters import Limited, number, one_of, whole


def derivative_name(variable: str, order: int) -> str:
    return f"{variable}_d{order}" if order else variable


class CurveSmoother(SchemaMixin, Limited):
    """What the estimators on curves share: the grid, and the smoothing that `fit` chooses."""

    grid: Any
    n_basis: int | None
    degree: int
    smoothing: float | str
    rescale: bool

    _parameter_constraints = {
        "grid": ["array-like", None],
        "n_basis": [whole(2, MAX_BASIS), None],
        "degree": [whole(1, 7)],
        "smoothing": [number(0), one_of("auto")],
        "rescale": ["boolean"],
    }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags

    def _fit_smoothing(self, X: Any, highest_order: int) -> Dataset:
        """Check the training data, choose each variable's penalty, and give the data as series."""
        self._check_parameters()
        if highest_order > self.degree:
            raise ModalsymError(
                f"Splines of degree {self.degree} have no derivative of order {highest_order}."
            )
        data = self._remember(X)
        if data.d > 1:
            raise DataError(f"Curves are series, or the rows of a table, and this data has {data.d} axes.")
        series = self._series(data)
        self.variables_ = series.variables
        if self.smoothing == "auto":
            residuals = np.zeros((len(series.variables), 3, 1))
            for basis, rows in self._bases(series):
                residuals = residuals + [basis.residuals(own) for own in self._curves(series, rows)]
            self.smoothing_ = np.array([best_penalty(own) for own in residuals])
        else:
            self.smoothing_ = np.full(len(series.variables), float(self.smoothing))
        return series

    def _series(self, X: Any) -> Dataset:
        """Data like the training data, as series. Each row of a table is one curve, named x0."""
        data = self._align(X)
        if not len(data):
            raise DataError("X has no instances.")
        if data.d:
            return data
        same = data.variables == self.schema_.variables
        columns = None if same else [data.index_of(name) for name in self.schema_.variables]
        return Dataset(data.block(variables=columns)[:, None])

    def _basis(self, length: int) -> SplineBasis:
        axis = self.schema_.axes[0] if self.schema_.d else None
        grid = np.arange(length) * (axis.spacing if axis else 1.0)
        if self.grid is not None:
            grid = np.asarray(self.grid, float)
            if grid.shape != (length,):
                raise DataError(f"The grid has shape {grid.shape}, and a curve has {length} points.")
            rising = np.isfinite(grid) & (np.diff(grid, prepend=-np.inf) > 0)
            if not rising.all():
                place = rising.argmin()
                raise DataError(
                    f"The grid must rise from point to point, and grid[{place}] is {grid[place]:g}."
                )
        return SplineBasis(grid, self.n_basis, self.degree)

    def _bases(self, series: Dataset) -> Iterator[tuple[SplineBasis, np.ndarray]]:
        """The basis of each length that occurs, and the instances of that length."""
        lengths = series.shapes[:, 0]
        for length in np.unique(lengths):
            yield self._basis(length), np.flatnonzero(lengths == length)

    def _curves(self, series: Dataset, rows: np.ndarray) -> Iterator[np.ndarray]:
        """`(rows, points)` for each variable of the training data."""
        block = series.block(rows if len(rows) < len(series) else slice(None))
        for name in self.variables_:
            curves = block[:, series.index_of(name)]
            if self.rescale:
                curves = curves - np.fmin.reduce(curves, axis=1, keepdims=True)
                heights = np.fmax.reduce(curves, axis=1, keepdims=True)
                curves /= np.where(heights > 0, heights, 1)
            yield curves


class CurveDerivatives(TransformerMixin, CurveSmoother, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Smooth each series with B-splines, and make its derivatives new variables: `x_d1`, `x_d2`.

    `transform` gives a `Dataset` on the same points, for any modal learner. Missing points stay missing.

    Parameters
    ----------
    orders
        The derivatives to give. 0 is the smoothed curve, under the variable's own name.
    grid
        The position of each point, if they are uneven. Derivatives are per unit of the grid, or else of
        the data's axis, or else per point.
    n_basis
        The number of B-splines. By default 20 + n / 2 for n points, or 30 + 4 sqrt(n) if that is fewer.
    degree
        Their degree. The default, 5, leaves the second derivative smooth.
    smoothing
        The weight of roughness: 0 for least squares, or "auto" for generalised cross-validation.
    rescale
        Whether each curve is first scaled to [0, 1].

    >>> ages = np.array([1, 2, 4, 5, 8, 9, 12.0])
    >>> X = Dataset([[ages**2]], variables=["height"])
    >>> smooth = CurveDerivatives(grid=ages).fit_transform(X)
    >>> smooth.variables
    ('height', 'height_d1', 'height_d2')
    >>> smooth[0][1].round(3)
    array([ 2.,  4.,  8., 10., 16., 18., 24.])
    """

    _parameter_constraints = {**CurveSmoother._parameter_constraints, "orders": ["array-like"]}

    def __init__(
        self,
        orders: Sequence[int] = (0, 1, 2),
        *,
        grid: Any = None,
        n_basis: int | None = None,
        degree: int = 5,
        smoothing: float | str = "auto",
        rescale: bool = False,
    ) -> None:
        self.orders = orders
        self.grid, self.n_basis, self.degree = grid, n_basis, degree
        self.smoothing, self.rescale = smoothing, rescale

    def fit(self, X: Any, y: Any = None) -> Self:
        self._check_parameters()
        if not len(self.orders) or not all(isinstance(k, Integral) and k >= 0 for k in self.orders):
            raise ModalsymError(
                f"orders lists whole numbers from 0 up, as in (0, 1, 2), not {self.orders!r}."
            )
        self._fit_smoothing(X, max(self.orders))
        return self

    def transform(self, X: Any) -> Dataset:
        series, names = self._series(X), self.get_feature_names_out()
        instances: list[Any] = [None] * len(series)
        for basis, rows in self._bases(series):
            readings = [basis.values(basis.points, k).T / basis.spacing**k for k in self.orders]
            values = np.empty((len(rows), len(self.variables_), len(readings), len(basis.points)))
            for index, curves in enumerate(self._curves(series, rows)):
                coefficients = basis.coefficients(curves, self.smoothing_[index])
                for place, reading in enumerate(readings):
                    values[:, index, place] = np.where(np.isnan(curves), np.nan, coefficients @ reading)
            for row, instance in zip(rows, values.reshape(len(rows), len(names), -1), strict=True):
                instances[row] = instance
        result = Dataset(instances, list(names), axes=series.axes, positions=series.positions)
        result.letters = series.letters
        return result

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([derivative_name(name, k) for name in self.variables_ for k in self.orders], object)
