"""A kernel model that follows trends past the plots, where others fall back to the mean."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Array, Floats
from ...execution import jit
from ...records import require
from .base import Fitted, require_array
from .scaling import FARTHEST, Scaling
from .svr import Kernel

_DAMPED = 4.0  # standard deviations, which no value passes
_ROWS_AT_ONCE = 2**11  # stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Cone:
    """Sees each plot as a ray from an apex that lies one unit above the plots' centre.

    A function that is smooth in the ray's direction and proportional to its length bends among
    the plots and keeps its slope outside them, as a wide network of rectifiers does.
    """

    standard: Scaling
    relevance: Floats

    def __post_init__(self) -> None:
        require_array(self.relevance, np.float64, self.standard.centre.shape, "relevances")
        require((np.abs(self.relevance) <= 1e6).all(), "the relevances are out of range")

    def rays(self, X: Floats) -> tuple[Floats, Floats]:
        """Each row's unit direction, and its length. Far values are drawn in smoothly.

        >>> cone = Cone(Scaling(np.zeros(1), np.ones(1)), np.array([1 / 3.2]))
        >>> directions, lengths = cone.rays(np.array([[0.0], [3.0]]))
        >>> directions.round(9).tolist(), lengths.round(9).tolist()
        ([[0.0, 1.0], [0.6, 0.8]], [1.0, 1.25])
        """
        columns = np.ascontiguousarray(X.T, np.result_type(X, np.float32))
        constants = np.array([_DAMPED**2, FARTHEST], columns.dtype)
        stretch = (_DAMPED * self.relevance).astype(columns.dtype)
        rays, lengths = _rays(
            columns, self.standard.centre, self.standard.factor, stretch, constants
        )
        return rays.T, lengths


@jit.kernel
def _rays(
    columns: Array, centre: Array, factor: Array, stretch: Array, constants: Array
) -> tuple[Array, Array]:
    """In the precision of `columns`, or a tile would take as long here as in the kernel."""
    damping, limit = constants
    rays = np.ones((len(columns) + 1, columns.shape[1]), columns.dtype)
    lengths = rays[-1].copy()
    for column in range(len(columns)):
        values, ray = columns[column], rays[column]
        mean, scale, weight = centre[column], factor[column], stretch[column]
        for i in range(len(ray)):
            ray[i] = min(max((values[i] - mean) * scale, -limit), limit)
        for i in range(len(ray)):
            ray[i] *= weight / np.sqrt(ray[i] * ray[i] + damping)
            lengths[i] += ray[i] * ray[i]
    lengths = np.sqrt(lengths)
    for row in range(len(rays)):
        ray = rays[row]
        for i in range(len(ray)):
            ray[i] /= lengths[i]
    return rays, lengths


@dataclass(frozen=True, eq=False)
class ConeFit(Fitted):
    """ŷ = intercept + length · Σ weightᵢ · kernel(direction, supportᵢ)."""

    cone: Cone
    kernel: Kernel
    support: Floats
    weights: Floats
    intercept: float

    def __post_init__(self) -> None:
        require_array(self.support, np.float64, (None, self.n_predictors + 1), "directions")
        require((np.abs(self.support) <= 1).all(), "the directions are out of range")
        require_array(self.weights, np.float64, (len(self.support),), "kernel weights")

    @property
    def n_predictors(self) -> int:
        return len(self.cone.relevance)

    def predict(self, X: Floats) -> Floats:
        predicted = np.empty(len(X))
        for start in range(0, len(X), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            directions, lengths = self.cone.rays(X[rows])
            sums = self.kernel.weighted_sums(directions, self.support, self.weights, X.dtype)
            predicted[rows] = self.intercept + lengths * sums
        return predicted
