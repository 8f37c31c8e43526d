"""The maximum-entropy model p(y|x) ∝ exp(Σ λ_i f_i(x, y)). Each f_i asks for one test and one class."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.special import log_softmax

_MOST_STEPS = 100


@dataclass(frozen=True)
class Fit:
    weights: np.ndarray
    #: The negative log-likelihood and the prior's penalty. Per instance, the first is the relative entropy.
    loss: float
    probabilities: np.ndarray
    hessian: np.ndarray

    def cost_of_dropping(self, groups: list[np.ndarray]) -> np.ndarray:
        """How far the loss would rise without each group of indicators, to second order (Wald)."""
        covariance = np.linalg.inv(self.hessian)
        spreads = (np.linalg.solve(covariance[np.ix_(own, own)], self.weights[own]) for own in groups)
        return np.array([self.weights[own] @ spread / 2 for own, spread in zip(groups, spreads, strict=True)])

    def weights_without(self, dropped: np.ndarray) -> np.ndarray:
        """A first guess at the other weights, once some indicators are dropped."""
        kept = np.setdiff1d(np.arange(len(self.weights)), dropped)
        pull = self.hessian[np.ix_(kept, dropped)] @ self.weights[dropped]
        return self.weights[kept] + np.linalg.solve(self.hessian[np.ix_(kept, kept)], pull)


def fit_weights(
    truth: np.ndarray,
    owners: np.ndarray,
    labels: np.ndarray,
    variance: float,
    start: np.ndarray | None = None,
    tolerance: float = 1e-10,
) -> Fit:
    """The likeliest weights, by Newton's method.

    `truth` is `(instances, indicators)`, and `owners` holds the class of each indicator.
    A Gaussian prior of this `variance` keeps them finite where the tests separate the classes.
    """
    classes, rows = int(labels.max()) + 1, np.arange(len(labels))
    truth = np.asfortranarray(truth, float)
    observed = (truth * (labels[:, None] == owners)).sum(axis=0)
    blocks = [np.flatnonzero(owners == label) for label in range(classes)]

    def evaluate(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(truth @ (weights[:, None] * (owners[:, None] == np.arange(classes))), axis=1)
        return weights @ weights / (2 * variance) - logs[rows, labels].sum(), logs

    weights = np.zeros(len(owners)) if start is None else start
    loss, logs = evaluate(weights)
    for _ in range(_MOST_STEPS):
        probabilities = np.exp(logs)
        expected = truth * probabilities.T[owners].T
        gradient = expected.sum(axis=0) - observed + weights / variance
        hessian = np.eye(len(owners)) / variance - expected.T @ expected
        for own in blocks:
            hessian[np.ix_(own, own)] += expected[:, own].T @ truth[:, own]
        step = linalg.cho_solve(linalg.cho_factor(hessian), gradient)
        if gradient @ step < tolerance * max(1.0, loss):
            break
        while (trial := evaluate(weights - step))[0] > loss and np.abs(step).max() > 1e-12:
            step /= 2
        weights, (loss, logs) = weights - step, trial
    return Fit(weights, loss, probabilities, hessian)
