"""The principal components of smoothed curves and of their derivatives, and each curve's scores."""

from typing import Any

import numpy as np
from scipy import linalg

from modalsym.data.dataset import Dataset
from modalsym.errors import DataError, ModalsymError
from modalsym.features.curves import SplineBasis
from modalsym.selection.smoothing import CurveSmoother

#: A component with less than this share of the curves' own size is rounding noise, and scores 0.
_NEGLIGIBLE = 1e-10


class CurveComponents(CurveSmoother):
    """What `FunctionalPCA` and `FunctionalKNN` share. Each variable has components of its own."""

    def _fit_components(self, X: Any, counts: Any) -> np.ndarray:
        """Fit `counts[k]` components to the k-th derivatives, and give the training scores."""
        counts = np.atleast_1d(counts)
        if counts.dtype.kind not in "iu" or counts.ndim > 1 or (counts < 0).any() or not counts.any():
            raise ModalsymError(
                "Give a number of components for the curves and for each derivative, as in (1, 0, 2), "
                f"not {counts.tolist()}."
            )
        series = self._fit_smoothing(X, np.flatnonzero(counts)[-1])
        self.lengths_ = (int(series.shapes.min()), int(series.shapes.max()))
        basis = self._basis(self.lengths_[1])
        coefficients = self._coefficients(series, basis)
        self.mean_ = coefficients.mean(axis=1)
        #: The order of the derivative that each of a variable's scores comes from.
        self.orders_ = np.repeat(np.arange(len(counts)), counts)
        shape = (len(self.variables_), len(self.orders_))
        self.projections_ = np.zeros((*shape, basis.size))
        components, variances, totals = np.zeros((*shape, len(basis.points))), np.zeros(shape), np.ones(shape)
        for order in np.flatnonzero(counts).tolist():
            # In these coordinates the product of two vectors is the integral of that of their derivatives.
            sizes, directions = linalg.eigh(basis.gram(order) * basis.spacing ** (1.0 - 2 * order))
            root = directions[:, order:] * np.sqrt(np.maximum(sizes[order:], 0))
            reading = basis.values(basis.points, order).T / basis.spacing**order
            for index, own in enumerate(coefficients):
                centred = (own - self.mean_[index]) / np.sqrt(max(len(own) - 1, 1))
                placed = centred @ root
                spreads, vectors = np.linalg.eigh(placed.T @ placed)
                floor = max(_NEGLIGIBLE**2 * sizes[-1] * (own**2).mean(), 1e-13 * spreads.max(initial=0))
                rank = min(counts[order], (spreads > floor).sum())
                kept = index, np.flatnonzero(self.orders_ == order)[:rank]
                projections = (root @ vectors[:, ::-1][:, :rank]).T
                variances[kept], totals[kept] = spreads[::-1][:rank], spreads.sum()
                shapes = projections @ centred.T @ centred @ reading / variances[kept][:, None]
                signs = np.sign(np.take_along_axis(shapes, np.abs(shapes).argmax(axis=1)[:, None], axis=1))
                self.projections_[kept], components[kept] = projections * signs, shapes * signs
        self.components_ = components.reshape(variances.size, -1)
        self.explained_variance_ = variances.ravel()
        self.explained_variance_ratio_ = (variances / totals).ravel()
        return self._project(coefficients)

    def _coefficients(self, series: Dataset, common: SplineBasis) -> np.ndarray:
        """`(variables, instances, size)`: every curve in one basis."""
        result = np.empty((len(self.variables_), len(series), common.size))
        for basis, rows in [(common, np.arange(len(series)))] if self._one_length else self._bases(series):
            stretching = None if basis.span == common.span else common.stretching(basis)
            for index, curves in enumerate(self._curves(series, rows)):
                own = basis.coefficients(curves, self.smoothing_[index])
                result[index, rows] = own if stretching is None else own @ stretching
        for index, row in np.argwhere(np.isnan(result[:, :, 0]))[:1]:
            raise DataError(f"Instance {row} has no points in {self.variables_[index]!r}: all are NaN.")
        return result

    @property
    def _one_length(self) -> bool:
        return self.lengths_[0] == self.lengths_[1]

    def _project(self, coefficients: np.ndarray) -> np.ndarray:
        scores = (coefficients - self.mean_[:, None]) @ self.projections_.transpose(0, 2, 1)
        return scores.transpose(1, 0, 2).reshape(scores.shape[1], -1)

    def _scores(self, X: Any) -> np.ndarray:
        series, length = self._series(X), self.lengths_[1]
        for row in np.flatnonzero(series.shapes[:, 0] != length)[: int(self._one_length)]:
            raise DataError(
                f"Instance {row} has {series.shapes[row, 0]} points, and every training curve had {length}."
            )
        return self._project(self._coefficients(series, self._basis(length)))

    @property
    def _ranks(self) -> np.ndarray:
        """The place of each of a variable's scores among those of its derivative, from 0."""
        return np.arange(len(self.orders_)) - np.searchsorted(self.orders_, self.orders_)
