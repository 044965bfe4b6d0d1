"""A kernel model that follows trends past the plots, where others fall back to the mean."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...records import require
from .base import Fitted, require_array
from .scaling import Scaling
from .svr import Kernel

_FARTHEST = 4.0  # standard deviations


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
        # In place, and in a tile's own precision, or this would take as long as the kernel.
        rays = np.ones((len(X), X.shape[1] + 1), np.result_type(X, np.float32), order="F")
        Z = rays[:, :-1]
        Z[:] = self.standard(X)
        damping = np.square(Z)
        damping += _FARTHEST**2
        Z /= np.sqrt(damping, out=damping)
        Z *= (_FARTHEST * self.relevance).astype(Z.dtype)
        lengths = np.sqrt(np.einsum("ij,ij->i", rays, rays))
        rays /= lengths[:, None]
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
        directions, lengths = self.cone.rays(X)
        sums = self.kernel.weighted_sums(directions, self.support, self.weights, X.dtype)
        return self.intercept + lengths * sums
