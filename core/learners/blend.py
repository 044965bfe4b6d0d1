"""A stack of two Lassos, a forest and a least-squares support vector model."""

from __future__ import annotations

from typing import cast

import numpy as np
from scipy.optimize import nnls

from ..arrays import Floats, Integers
from ..fitting.centres import rounded
from ..fitting.folds import assign_folds
from ..linear.lasso import tune_lasso
from ..linear.products import standardise
from ..linear.tuning import INNER_FOLDS, InnerFolds
from .base import Learner
from .fitted.blend import BlendFit, HingeFit, Member, with_hinges
from .fitted.forest import ForestFit
from .fitted.linear import LinearFit
from .forest import ForestRegressor
from .kernel_ridge import fit_kernel_ridge

# The kernel model and the weights use a random sample of a larger table.
KERNEL_PLOTS = 2000
# Many trees steady the out-of-bag errors of a small table. Few map as well, as far as the
# other members dilute their noise.
_FEWEST_TREES, _MOST_TREES = 60, 300
_MOST_DRAWS = 300_000  # trees × plots
_MAPPED_TREES = 120  # times the forest's weight
_KNOTS = (0.25, 0.75)  # quantiles of each predictor
_EXTRAPOLATION = 0.25  # how far a member may go past the responses, as a share of their range
_LEAST_NOISE = 0.25  # the variance at a bare plot, as a share of that at a mean one
_PULL_TO_EQUAL = 5.0
_MOST_ALIKE = 8.0  # plots of a group that count as one; wide spatial blocks hold unlike plots too
_LEAST_WEIGHT = 0.02  # a member with less is not worth its time in every pixel


class BlendRegressor(Learner):
    """ŷ = Σ wₘ fₘ(x), with wₘ ≥ 0 and Σ wₘ = 1 fitted to the members' held-out predictions.

    The members err differently: the Lasso follows trends, the forest steps, the hinge Lasso
    responses that level off, and the kernel model smooth interactions. The scatter of a stock
    grows with its size, so the hinge Lasso is fitted to √y and the kernel model trusts large
    stocks less. Each yields its held-out predictions on the way.

    >>> X = np.random.default_rng(0).normal(size=(200, 4))
    >>> shares = BlendRegressor().fit(X, 3 * X[:, 0] - X[:, 1]).tuned_
    >>> shares["forest"], shares["lasso"] > 0.25
    (0.0, True)
    """

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def _fit(self, X: Floats, y: Floats, groups: Integers | None) -> BlendFit:
        rows = np.random.default_rng(self.random_state).permutation(len(y))[:KERNEL_PLOTS]
        if len(rows) < len(y):
            self.notes_.append(
                f"The blend's kernel model and weights use {KERNEL_PLOTS:,} plots drawn at random."
            )
        sampled_groups = None if groups is None else groups[rows]
        root = bool(y.min() >= 0 and y.any())
        steadied = np.sqrt(y) if root else y
        coarse = rounded(X)  # or knots and thresholds would tell the plots' own values
        knots = np.quantile(coarse, _KNOTS, axis=0)
        low, high = _limits(y)

        trees = min(max(_MOST_DRAWS // len(y), _FEWEST_TREES), _MOST_TREES)
        forest = ForestRegressor(trees, random_state=self.random_state).fit(coarse, y, groups)
        lasso, by_lasso = _lasso(X, y, groups, self.random_state, self.notes_)

        hinged, by_hinged = _lasso(with_hinges(X, knots), steadied, groups, self.random_state, [])
        lift = _lift(by_hinged, y) if root else 1.0
        hinged, by_hinged = (
            LinearFit(lift * hinged.intercept, lift * hinged.coefficients),
            lift * by_hinged,
        )

        expected = forest.oob_prediction_[rows]
        noise = np.maximum(expected / y.mean(), _LEAST_NOISE) if root else np.ones(len(rows))
        kernel, by_kernel = fit_kernel_ridge(
            X[rows], y[rows], sampled_groups, forest.feature_importances_, noise
        )
        # The kernel model has not seen the plots beyond its sample.
        all_by_kernel = kernel.predict(X)
        all_by_kernel[rows] = by_kernel

        fits = {
            "lasso": (Member(lasso, low, high), by_lasso),
            "forest": (Member(forest.fitted_, low, high), forest.oob_prediction_),
            "hinge lasso": (Member(HingeFit(knots, hinged), low, high, root), by_hinged),
            "kernel": (Member(kernel, low, high), all_by_kernel),
        }
        members = [member for member, _ in fits.values()]
        held_out = np.column_stack([member.as_response(own) for member, own in fits.values()])
        weights = stacking_weights(held_out[rows] - y[rows, None], sampled_groups)
        self.held_out_ = held_out @ weights
        mapped = cast(ForestFit, forest.fitted_).first(int(_MAPPED_TREES * weights[1]) + 1)
        members[1] = Member(mapped, low, high)
        self.tuned_ = dict(zip(fits, weights.tolist(), strict=True))
        kept = np.flatnonzero(weights)
        return BlendFit(tuple(members[index] for index in kept), tuple(weights[kept].tolist()))


def _lasso(
    X: Floats, y: Floats, groups: Integers | None, seed: int, notes: list[str]
) -> tuple[LinearFit, Floats]:
    """The equation, and each plot's prediction by the inner fold that left it out."""
    data = standardise(X, y, notes)
    tuning = tune_lasso(InnerFolds.of(data.values, groups, seed))
    folds = assign_folds(len(y), INNER_FOLDS, groups, seed)
    held_out = np.empty(len(y))
    for fold, slopes in enumerate(tuning.paths[:-1, tuning.best]):
        residuals = data.values @ np.append(-slopes, 1) * data.scales[-1]
        tested = folds == fold
        held_out[tested] = y[tested] - residuals[tested] + residuals[~tested].mean()
    return data.equation(tuning.coefficients, X.shape[1]), held_out


def _limits(y: Floats) -> tuple[float, float]:
    low, high = float(y.min()), float(y.max())
    margin = _EXTRAPOLATION * (high - low)
    return low - (min(margin, low) if low >= 0 else margin), high + margin


def _lift(roots: Floats, y: Floats) -> float:
    """The square of a mean root falls short of the mean. A factor restores it and keeps zeros."""
    squares = np.clip(np.square(np.maximum(roots, 0)), *_limits(y)).sum()
    return float(np.sqrt(y.sum() / squares)) if squares else 1.0


def stacking_weights(errors: Floats, groups: Integers | None = None) -> Floats:
    """Minimises ‖errors · w‖² / σ² + 5 m ‖w − equal‖², over w ≥ 0 with Σw = 1.

    Each plot's errors are first divided by √(their mean square + that of all plots), or a few odd
    plots would set the weights. σ² is then the best member's mean squared error. The second term
    steadies the weights when there are few plots, and fades with many. Plots of one group repeat
    each other's evidence, so m is the mean size of a group.

    >>> stacking_weights(np.array([[1.0, -1.0, 30.0]] * 99 + [[1.0, -1.0, -3000.0]])).round(2)
    array([0.5, 0.5, 0. ])
    """
    plots, members = errors.shape
    alike = 1.0 if groups is None else min(plots / len(np.unique(groups)), _MOST_ALIKE)
    squares = np.mean(errors**2, axis=1, keepdims=True)
    errors = errors / np.sqrt(squares + (squares.mean() or 1.0))
    products = errors.T @ errors
    variance = max(products.diagonal().min(), 1e-9 * products.max()) / plots or 1.0
    # Where Σw = 1, the whole is wᵀQw plus a constant. Up to scale, that has the same minimum as
    # wᵀQw − 2 Σw, which needs no constraint on the sum.
    factor = np.linalg.cholesky(products / variance + _PULL_TO_EQUAL * alike * np.eye(members))
    weights, _ = nnls(factor.T, np.linalg.solve(factor, np.ones(members)))
    weights[weights < _LEAST_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()
