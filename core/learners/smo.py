"""The optimisation behind support vector regression.

Minimises ½ βᵀKβ − yᵀβ + ε Σ|βᵢ| subject to Σβᵢ = 0 and |βᵢ| ≤ C, two weights at a time
(sequential minimal optimisation, with the second of each pair chosen by its exact gain).

Tuning is fast because one kernel matrix serves every fold and every C: a held-out plot has its
weight bounded at 0, so its prediction falls out of the gradient, and each C starts from the last.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Booleans, Floats
from ..execution.jit import inline, kernel
from ..execution.runtime import check_cancelled

_PLOT_VISITS_BETWEEN_CHECKS = 20_000_000


class DualProblem:
    """The problem on the `training` rows of a float32 kernel matrix."""

    def __init__(self, gram: Floats, y: Floats, training: Booleans, epsilon: float) -> None:
        self._gram, self._y, self._training, self._epsilon = gram, y, training, epsilon
        self._errors = -y  # Kβ − y
        self._cost = np.inf
        self.weights = np.zeros(len(y))
        self.intercept = 0.0

    def solve(self, cost: float, tolerance: float, steps_per_plot: int) -> bool:
        """Move to the solution for C = `cost`, and say whether it was reached."""
        # Most weights sit on their bound and will stay there, so scaling them is a close start.
        growth, self._cost = cost / self._cost, cost
        self.weights *= growth
        self._errors = growth * (self._errors + self._y) - self._y
        bounds = cost * self._training
        np.clip(self.weights, -bounds, bounds, out=self.weights)
        steps = steps_per_plot * len(bounds)
        batch = min(steps, _PLOT_VISITS_BETWEEN_CHECKS // len(bounds))
        for _ in range(steps // batch):
            check_cancelled()
            gap, self.intercept = _improve(
                self._gram, bounds, self._epsilon, self.weights, self._errors, tolerance, batch
            )
            if gap < tolerance:
                return True
        return False

    @property
    def residuals(self) -> Floats:
        """Predicted minus observed, for the held-out plots too."""
        return self._errors + self.intercept


@inline
def _slopes(weight: float, bound: float, epsilon: float) -> tuple[float, float]:
    """The slope of ε|β| just above and just below `weight`; infinite at a bound."""
    above = epsilon if weight >= 0 else -epsilon
    below = epsilon if weight > 0 else -epsilon
    return above if weight < bound else np.inf, below if weight > -bound else -np.inf


@inline
def _next_stop(weight: float, bound: float) -> float:
    """How far up a weight can go before its slope changes."""
    return 0.0 if weight < 0 else bound


@kernel
def _improve(
    gram: Floats,
    bounds: Floats,
    epsilon: float,
    weights: Floats,
    errors: Floats,
    tolerance: float,
    steps: int,
) -> tuple[float, float]:
    """Shift weight between pairs of plots. Returns the gap to optimality, and the intercept."""
    plots = len(weights)
    above, below, diagonal = np.empty(plots), np.empty(plots), np.empty(plots)
    gains = np.empty(plots)
    for i in range(plots):
        above[i], below[i] = _slopes(weights[i], bounds[i], epsilon)
        diagonal[i] = gram[i, i]
    lowest = highest = 0.0
    for _ in range(steps):
        up, lowest, highest = 0, np.inf, -np.inf
        for i in range(plots):
            if errors[i] + above[i] < lowest:
                up, lowest = i, errors[i] + above[i]
            if errors[i] + below[i] > highest:
                highest = errors[i] + below[i]
        if highest - lowest < tolerance:
            break
        row = gram[up]
        for i in range(plots):  # apart from the search below, so that the divisions vectorise
            slope = max(errors[i] + below[i] - lowest, 0.0)
            gains[i] = slope * slope / max(diagonal[up] + diagonal[i] - 2 * row[i], 1e-9)
        down, best = 0, 0.0
        for i in range(plots):
            if gains[i] > best:
                down, best = i, gains[i]

        top, bottom = _next_stop(weights[up], bounds[up]), -_next_stop(-weights[down], bounds[down])
        room_up, room_down = top - weights[up], weights[down] - bottom
        shift = min(best / (errors[down] + below[down] - lowest), room_up, room_down)
        weights[up] = top if shift == room_up else weights[up] + shift
        weights[down] = bottom if shift == room_down else weights[down] - shift
        for i in (up, down):
            above[i], below[i] = _slopes(weights[i], bounds[i], epsilon)
        other = gram[down]
        for i in range(plots):
            errors[i] += shift * (np.float64(row[i]) - other[i])
    return highest - lowest, -(highest + lowest) / 2
