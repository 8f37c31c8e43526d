"""Penalised B-spline fits to many curves that share a grid."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator

import numpy as np
from scipy import linalg
from scipy.interpolate import BSpline

#: The most basis functions. Past it the roughness of the smoothest ones is lost in rounding.
MAX_BASIS = 400
#: The weights of roughness that are tried. The weight 10^(2mk) smooths over some 10^k points, at order m.
PENALTIES = np.logspace(-4, 14, 37)
#: Keeps a fit defined across gaps, and on fewer points than a polynomial needs.
_LEAST_PENALTY, _RIDGE = 1e-6, 1e-11
#: So many patterns of missing points, the commonest, take part in the choice of a penalty.
_PATTERNS_TRIED = 8


class SplineBasis:
    """B-splines whose knots follow the points of a grid. Positions are counted in mean spacings.

    Roughness is the integral of the squared derivative of order (degree + 1) // 2, as in a smoothing spline.
    """

    def __init__(self, grid: np.ndarray, size: int | None, degree: int) -> None:
        count = len(grid)
        #: The mean distance between points, in the grid's own unit.
        self.spacing = float(grid[-1] - grid[0]) / (count - 1) if count > 1 else 1.0
        self.points = (grid - grid[0]) / self.spacing
        self.span = max(count - 1.0, 1.0)
        # The work is cubic in the size, so on long curves it grows only with the root of their length.
        self.size = min(count, size or min(20 + count // 2, 30 + math.isqrt(16 * count)), MAX_BASIS)
        self.degree = min(degree, self.size - 1)
        self.order = (degree + 1) // 2
        places = np.linspace(0, count - 1, self.size - self.degree + 1)[1:-1]
        self._breaks = np.r_[0.0, np.interp(places, np.arange(count), self.points), self.span]
        self._splines = BSpline(np.pad(self._breaks, self.degree, "edge"), np.eye(self.size), self.degree)
        self.design = self.values(self.points)

    def values(self, places: np.ndarray, order: int = 0) -> np.ndarray:
        """`(places, size)`: each basis function, or a derivative of it."""
        if order > self.degree:  # older releases of SciPy write out of bounds here
            return np.zeros((len(places), self.size))
        return self._splines(places, order)

    @functools.cached_property
    def _quadrature(self) -> tuple[np.ndarray, np.ndarray]:
        """Gauss's nodes between the knots, and the roots of their weights: exact for products of splines."""
        nodes, weights = np.polynomial.legendre.leggauss(self.degree + 1)
        halves = np.diff(self._breaks)[:, None] / 2
        return (self._breaks[:-1, None] + halves * (nodes + 1)).ravel(), np.sqrt(halves * weights).reshape(
            -1, 1
        )

    def gram(self, order: int) -> np.ndarray:
        """The integrals of the products of the basis functions' derivatives."""
        nodes, roots = self._quadrature
        weighted = roots * self.values(nodes, order)
        return weighted.T @ weighted

    def stretching(self, other: SplineBasis) -> np.ndarray:
        """The matrix from coefficients in another basis to those of the curve stretched over this one."""
        nodes, roots = self._quadrature
        stretched = other.values(nodes * other.span / self.span)
        return linalg.solve(self.gram(0), (roots**2 * self.values(nodes)).T @ stretched, assume_a="pos").T

    def _diagonalised(self, present: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A basis in which both fit and roughness are diagonal, and these two diagonals."""
        design, roughness = self.design[present], self.gram(self.order)
        balance = np.trace(design.T @ design) / (np.trace(roughness) or 1.0)
        both = design.T @ design + balance * roughness + _RIDGE * np.eye(self.size)
        rough, vectors = linalg.eigh(roughness, both, check_finite=False)
        rough[: self.order] = 0  # polynomials of a lower degree, but for rounding
        return vectors, ((design @ vectors) ** 2).sum(axis=0), np.maximum(rough, 0)

    @functools.cached_property
    def _complete(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._diagonalised(slice(None))

    def coefficients(self, curves: np.ndarray, penalty: float) -> np.ndarray:
        """`(curves, size)`: the fit to each curve's present points, or NaN if it has none."""
        result = np.full((len(curves), self.size), np.nan)
        for present, rows, levels, centred in _by_pattern(curves):
            if penalty == 0 and present.all():
                fitted = centred @ self._least_squares
            else:
                vectors, fit, rough = self._complete
                design = self.design[present] @ vectors
                if present.all():
                    fitted = centred @ (design / (fit + penalty * rough)) @ vectors.T
                else:
                    system = design.T @ design + np.diag(max(penalty, _LEAST_PENALTY) * rough + _RIDGE)
                    fitted = (vectors @ linalg.cho_solve(linalg.cho_factor(system), (centred @ design).T)).T
            result[rows] = fitted + levels  # B-splines sum to one
        return result

    @functools.cached_property
    def _least_squares(self) -> np.ndarray:
        return np.linalg.pinv(self.design).T

    def residuals(self, curves: np.ndarray) -> np.ndarray:
        """For each of `PENALTIES`: the squared error, the degrees of freedom left, and the points fitted."""
        totals = np.zeros((3, len(PENALTIES)))
        patterns = sorted(_by_pattern(curves), key=lambda pattern: -len(pattern[1]))
        for present, rows, _, centred in patterns[:_PATTERNS_TRIED]:
            vectors, fit, rough = self._complete if present.all() else self._diagonalised(present)
            seen = fit > 1e-12  # a gap can hide a whole basis function
            directions = self.design[present] @ vectors[:, seen] / np.sqrt(fit[seen])
            along = centred @ directions
            kept = fit[seen] / (fit[seen] + PENALTIES[:, None] * rough[seen])
            totals[0] += ((centred - along @ directions.T) ** 2).sum() + (1 - kept) ** 2 @ (along**2).sum(
                axis=0
            )
            totals[1] += centred.size - len(rows) * kept.sum(axis=1)
            totals[2] += centred.size
        return totals


def best_penalty(residuals: np.ndarray) -> float:
    """The penalty that generalised cross-validation prefers, from the summed `SplineBasis.residuals`."""
    error, freedom, points = residuals
    with np.errstate(all="ignore"):
        criterion = np.where(freedom > 1e-6 * points, error / freedom**2, np.inf)
    return float(PENALTIES[criterion.argmin()])


def _by_pattern(curves: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
    """For each pattern of present points: its mask, its rows, their levels, and their points less these.

    Taking out the level keeps a large offset from costing the derivatives their digits.
    """
    present = ~np.isnan(curves)
    if present.all():
        yield present[0], np.arange(len(curves)), curves[:, :1], curves - curves[:, :1]
        return
    groups: dict[bytes, list[int]] = {}
    for row in np.flatnonzero(present.any(axis=1)).tolist():
        groups.setdefault(present[row].tobytes(), []).append(row)
    for rows in map(np.array, groups.values()):
        points = curves[rows][:, present[rows[0]]]
        yield present[rows[0]], rows, points[:, :1], points - points[:, :1]
