"""Least-squares support vector regression: the mean of a Gaussian process on a `Cone`.

The response's covariance is 1 + length · length' · Matérn(direction, direction') + λ · noise.
The kernel is seen through centres of five or more plots (Nyström's method), so the model holds no
plot and maps fast. One decomposition gives the fit and its exact held-out predictions for every λ.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Integers
from ..execution.runtime import check_cancelled
from ..fitting.centres import group_centres
from ..fitting.folds import whole_units
from .fitted.cone import Cone, ConeFit
from .fitted.scaling import Scaling
from .fitted.svr import Kernel

_KERNEL = Kernel("matern", 2.0)
_PENALTIES = np.geomspace(0.005, 20, 10)
_PLOTS_A_VOTE = 10  # dampens the evidence for a penalty, as held-out errors are not independent
_LEAST_IMPORTANCE = 0.05  # of the mean importance; a forest overlooks weak, smooth effects
# Powers of the importance. The sharp one suits a clean signal in a few predictors, but flatters its
# own held-out errors, so it must win clearly.
_GENTLE, _SHARP, _CLEAR_WIN = 0.6, 2.0, 1.2
_TRIAL_PLOTS = 500
_MOST_CENTRES = 150
_JITTER = 1e-4  # keeps the weights of near centres small enough for a tile's precision
_FARTHEST_RESIDUAL = 1.5  # in standard deviations


def fit_kernel_ridge(
    X: Floats, y: Floats, groups: Integers | None, importance: Floats, noise: Floats
) -> tuple[ConeFit, Floats]:
    """The model, and its prediction of each plot without that plot's group.

    `importance` is each predictor's share of a forest's gain, which stretches its axis. `noise`
    is proportional to each plot's variance about its expected value. The first plots choose
    how far to stretch.
    """
    units = whole_units(len(y), groups)
    relevance = len(importance) * importance + _LEAST_IMPORTANCE

    def fit(power: float, plots: int) -> tuple[ConeFit, Floats]:
        return _fit(X[:plots], y[:plots], units[:plots], relevance**power, noise[:plots])

    plots = min(len(y), _TRIAL_PLOTS)
    trials = {power: fit(power, plots) for power in (_GENTLE, _SHARP)}
    gentle, sharp = (np.sum((h - y[:plots]) ** 2 / noise[:plots]) for _, h in trials.values())
    power = _SHARP if _CLEAR_WIN * sharp < gentle else _GENTLE
    return trials[power] if plots == len(y) else fit(power, len(y))


def _fit(
    X: Floats, y: Floats, groups: Integers, stretch: Floats, noise: Floats
) -> tuple[ConeFit, Floats]:
    cone = Cone(Scaling.of(X), stretch / np.linalg.norm(stretch))
    directions, lengths = cone.rays(X)
    centres = group_centres(directions, _MOST_CENTRES)
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(_KERNEL.matrix(centres, centres))
    whitening = vectors / np.sqrt(values + _JITTER)
    features = lengths[:, None] * _KERNEL.matrix(directions, centres) @ whitening
    spread = np.sqrt(noise / noise.mean())
    path = RidgePath(np.column_stack([np.ones(len(y)), features]), spread, groups)

    # Odd plots are drawn in towards what the others predict, as a robust loss would treat them.
    _, residuals = path.average(y - y.mean())
    limit = _FARTHEST_RESIDUAL * spread * np.std(residuals / spread)
    excess = residuals - np.clip(residuals, -limit, limit)
    tamed = y - excess + excess.mean()
    weights, residuals = path.average(tamed - y.mean())
    intercept = float(y.mean() + weights.sum())
    fit = ConeFit(cone, _KERNEL, centres, whitening @ (weights @ features), intercept)
    return fit, tamed - residuals


class RidgePath:
    """Solves (F Fᵀ + λ · diag(spread²)) · weights = y, for features F and each penalty λ."""

    def __init__(
        self, features: Floats, spread: Floats, groups: Integers, penalties: Floats = _PENALTIES
    ) -> None:
        scaled = features / spread[:, None]
        values, vectors = np.linalg.eigh(scaled.T @ scaled)
        self._spread, self._basis = spread, scaled @ vectors / spread[:, None]
        # By Woodbury's identity, the precision is diag(own) − basis · diag(gains) · basisᵀ.
        self._own = 1 / (penalties[:, None] * spread**2)
        self._gains = 1 / (penalties[:, None] * (values + penalties[:, None]))
        self._diagonals = self._own - self._gains @ np.square(self._basis).T
        self._blocks = []
        for group in np.flatnonzero(np.bincount(groups) > 1):
            check_cancelled()
            rows = np.flatnonzero(groups == group)
            part = self._basis[rows]
            shared = part * self._gains[:, None] @ part.T
            self._blocks.append((rows, self._own[:, rows, None] * np.eye(len(rows)) - shared))

    def solve(self, y: Floats) -> tuple[Floats, Floats]:
        """The weights, and what a refit without each plot's group misses by: a row for each λ.

        For a group g that is (precision_gg)⁻¹ weights_g.
        """
        weights = self._own * y - self._gains * (y @ self._basis) @ self._basis.T
        residuals = weights / self._diagonals
        for rows, precisions in self._blocks:
            residuals[:, rows] = np.linalg.solve(precisions, weights[:, rows, None])[..., 0]
        return weights, residuals

    def average(self, y: Floats) -> tuple[Floats, Floats]:
        """`solve`, averaged over the penalties by the likelihood of their held-out errors."""
        weights, residuals = self.solve(y)
        errors = np.mean(np.square(residuals / self._spread), axis=1) + np.finfo(float).tiny
        votes = (errors.min() / errors) ** (len(y) / _PLOTS_A_VOTE)
        votes /= votes.sum()
        return votes @ weights, votes @ residuals
