"""Prediction intervals for any learner, calibrated on held-out errors.

The typical error σ(ŷ) is a smooth function of the prediction. The errors e = y − ŷ, divided by it,
are taken to be alike everywhere, and their quantiles q give the bounds ŷ + q·σ(ŷ). This is
cross-conformal prediction with normalised residuals.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..learners.fitted.base import require_array
from ..records import require
from ..validation.metrics import known_mean

_KNOTS = 5
_MOST_QUANTILES = 999
# The ends of the curve are pulled together as if by this many plots, so few plots keep it flat.
_STIFFNESS = 0.6
_NARROWEST_GAP = 0.01
# As a share of the mean error. A run of exact predictions must not give a width of zero.
_SMALLEST_ERROR = 0.05
_ITERATIONS = 30


@dataclass(frozen=True, eq=False)
class IntervalCalibration:
    """ln σ is piecewise linear between `knots`. Below them σ is level; above, it grows with ŷ.

    >>> predicted = np.full((1, 99), 100.0)
    >>> errors = IntervalCalibration.of(100 + np.arange(-49.0, 50), predicted)
    >>> [round(float(bound[0])) for bound in errors.bounds(np.array([100.0]), 0.8)]
    [60, 140]
    """

    knots: Floats
    log_sizes: Floats
    quantiles: Floats  # of e/σ; of m, the i-th has the probability i / (m + 1)

    def __post_init__(self) -> None:
        require_array(self.knots, np.float64, (None,), "knots")
        require_array(self.log_sizes, np.float64, self.knots.shape, "error sizes")
        require_array(self.quantiles, np.float64, (None,), "error quantiles")
        for values in (self.knots, self.quantiles):
            require(
                0 < len(values) <= _MOST_QUANTILES and (values[1:] >= values[:-1]).all(),
                "the calibration of the intervals is out of order",
            )

    @classmethod
    def of(cls, observed: Floats, predictions: Floats) -> IntervalCalibration:
        """From held-out `predictions`: a row a repeat, with NaN for plots that it did not test."""
        tested = ~np.isnan(predictions).all(axis=0)
        errors = observed[tested] - predictions[:, tested]
        levels, sizes = known_mean(predictions[:, tested]), known_mean(np.abs(errors))
        knots = np.unique(np.quantile(levels, np.linspace(0, 1, _KNOTS)))
        log_sizes, unseen_sizes = _fit_sizes(knots, levels, sizes)
        # Repeats steady the quantiles, but only plots count towards the allowance for few errors.
        plots = len(levels)
        count = min(plots, _MOST_QUANTILES)
        ranks = (plots + 1) * np.arange(1, count + 1) / (count + 1)
        quantiles = np.nanquantile(errors / unseen_sizes, (ranks - 0.5) / plots, method="hazen")
        return cls(knots, log_sizes, np.sort(quantiles))

    @property
    def highest_coverage(self) -> float:
        """What the span from the lowest to the highest held-out error can be expected to cover."""
        return (len(self.quantiles) - 1) / (len(self.quantiles) + 1)

    def bounds(self, predicted: Floats, coverage: float) -> tuple[Floats, Floats]:
        """Lower and upper bounds, which always hold the prediction itself."""
        tail = (1 - coverage) / 2
        low, high = np.quantile(self.quantiles, [tail, 1 - tail], method="weibull").tolist()
        sizes = self._sizes(predicted)
        return predicted + min(low, 0) * sizes, predicted + max(high, 0) * sizes

    def chance_above(self, predicted: Floats, threshold: float) -> Floats:
        """That the true value lies above the threshold."""
        needed = (threshold - predicted) / self._sizes(predicted)
        return 1 - np.searchsorted(self.quantiles, needed, "right") / len(self.quantiles)

    def _sizes(self, predicted: Floats) -> Floats:
        sizes = np.exp(np.interp(predicted, self.knots, self.log_sizes))
        if span := np.ptp(self.knots):
            sizes *= np.maximum((predicted - self.knots[0]) / span, 1)
        return sizes


def _fit_sizes(knots: Floats, levels: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """ln σ at the knots, by penalised gamma regression; and each plot's σ as the others give it."""
    unit = sizes.mean() or np.finfo(float).tiny
    sizes = np.maximum(sizes / unit, _SMALLEST_ERROR)
    identity = np.eye(len(knots))
    basis = np.column_stack([np.interp(levels, knots, peak) for peak in identity])
    # σ may change more across a wider gap, such as the sparse top of the range.
    gaps = np.maximum(np.diff(knots) / (np.ptp(knots) or 1), _NARROWEST_GAP)
    steps = np.diff(identity, axis=0) / np.sqrt(gaps)[:, None]
    smoother = np.linalg.solve(basis.T @ basis + _STIFFNESS * steps.T @ steps, basis.T)
    logs = np.zeros(len(knots))
    for _ in range(_ITERATIONS):
        fitted = basis @ logs
        surprise = sizes / np.exp(fitted) - 1
        logs += np.clip(smoother @ (fitted + surprise) - logs, -0.5, 0.5)
    # A plot's own error would shrink its ratio to σ, and so narrow the intervals.
    leverage = np.minimum(np.einsum("ij,ji->i", basis, smoother), 0.5)
    unseen = basis @ logs - surprise * leverage / (1 - leverage)
    return logs + np.log(unit), unit * np.exp(unseen)
