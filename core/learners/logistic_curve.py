"""Non-linear least squares for y = α / (1 + exp(β₀ + X·β)), by Levenberg–Marquardt.

Damped steps exist even where collinear predictors make Gauss–Newton's singular. The loop is
compiled because a genetic search fits thousands of these small models.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Integers
from ..execution.jit import inline, kernel
from ..execution.runtime import check_cancelled
from .fitted.linear import LinearFit
from .fitted.logistic import LogisticFit

# As a multiple of the largest response. Data that never level off would send α to infinity.
HIGHEST_ASYMPTOTE = 10.0
_MOST_STEPS = 300
_PRODUCTS_BETWEEN_CHECKS = 1_000_000_000


@dataclass(frozen=True, eq=False)
class Solution:
    curve: LogisticFit
    squared_error: float
    converged: bool
    levels_off: bool


class CurveFitter:
    """Fits curves to one response, on any columns of the standardised predictors `Z`."""

    def __init__(self, Z: Floats, y: Floats) -> None:
        self._terms = np.ascontiguousarray(np.vstack([Z.T, np.ones(len(y))]))
        self._largest = float(y[np.abs(y).argmax()]) or 1.0
        self._y = y / self._largest

    def fit(self, columns: Integers, asymptote: float = 1.1, tolerance: float = 1e-12) -> Solution:
        """Start from `asymptote` times the largest response; stop at a gain under `tolerance`."""
        terms = self._terms[np.append(columns, -1)]
        parameters = _start(terms, self._y, asymptote)
        steps = int(min(_MOST_STEPS, 1 + _PRODUCTS_BETWEEN_CHECKS // (terms.size * len(terms))))
        damping = 1e-3
        for _ in range(_MOST_STEPS // steps):
            check_cancelled()
            error, damping, converged = _descend(
                terms, self._y, parameters, damping, tolerance, steps
            )
            if converged:
                break
        exponent = LinearFit(float(parameters[-2]), parameters[:-2])
        return Solution(
            LogisticFit(float(parameters[-1] * self._largest), exponent),
            error * self._largest**2,
            converged,
            bool(parameters[-1] < HIGHEST_ASYMPTOTE),
        )


@kernel
def _solve(normal: Floats, right: Floats, ridge: float) -> Floats:
    """(normal + ridge·I)⁻¹ right, by Gaussian elimination; positive definite, so no pivoting."""
    size = len(right)
    upper, solution = normal.copy(), right.copy()
    for i in range(size):
        upper[i, i] += ridge
        for j in range(i + 1, size):
            ratio = upper[i, j] / upper[i, i]
            solution[j] -= ratio * solution[i]
            for k in range(j, size):
                upper[j, k] -= ratio * upper[i, k]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            solution[i] -= upper[i, j] * solution[j]
        solution[i] /= upper[i, i]
    return solution


@kernel
def _start(terms: Floats, y: Floats, asymptote: float) -> Floats:
    """β, β₀ and α from a regression of ln(α/y − 1), weighted by the curve's slope at each y."""
    weighted, target = np.empty_like(terms), np.empty(len(y))
    for i in range(len(y)):
        share = max(y[i], 0.02) / asymptote
        slope = share * (1 - share)
        target[i] = slope * np.log(1 / share - 1)
        for j in range(len(terms)):
            weighted[j, i] = slope * terms[j, i]
    exponent = _solve(weighted @ weighted.T, weighted @ target, 1e-5 * len(y))
    parameters = np.full(len(terms) + 1, asymptote)
    for j in range(len(terms)):
        parameters[j] = exponent[j]
    return parameters


@inline
def _linearise(terms: Floats, y: Floats, parameters: Floats) -> tuple[float, Floats, Floats]:
    """The squared error, JᵀJ and Jᵀr, for the Jacobian J and the residuals r."""
    jacobian, residuals = np.empty((len(parameters), len(y))), np.empty(len(y))
    asymptote, shares = parameters[-1], parameters[:-1] @ terms
    for i in range(len(y)):
        shares[i] = jacobian[-1, i] = 1 / (1 + np.exp(shares[i]))
        residuals[i] = y[i] - asymptote * shares[i]
    for j in range(len(terms)):
        for i in range(len(y)):
            jacobian[j, i] = -asymptote * shares[i] * (1 - shares[i]) * terms[j, i]
    return float(residuals @ residuals), jacobian @ jacobian.T, jacobian @ residuals


@kernel
def _descend(
    terms: Floats, y: Floats, parameters: Floats, damping: float, tolerance: float, steps: int
) -> tuple[float, float, bool]:
    """Improve `parameters` in place. Returns the squared error, the damping and convergence."""
    error, normal, pull = _linearise(terms, y, parameters)
    for _ in range(steps):
        if parameters[-1] >= HIGHEST_ASYMPTOTE and pull[-1] > 0:
            normal[-1, -1] = np.inf  # holds α at its limit
        trial = _solve(normal, pull, damping)
        for j in range(len(trial)):
            trial[j] += parameters[j]
        trial[-1] = min(trial[-1], HIGHEST_ASYMPTOTE)
        trial_error, trial_normal, trial_pull = _linearise(terms, y, trial)
        settled = abs(error - trial_error) <= tolerance * error + 1e-24
        if trial_error < error:
            error, normal, pull = trial_error, trial_normal, trial_pull
            for j in range(len(trial)):
                parameters[j] = trial[j]
            damping = max(damping / 5, 1e-10)
        else:
            damping *= 4
        if settled:
            return error, damping, True
    return error, damping, False
