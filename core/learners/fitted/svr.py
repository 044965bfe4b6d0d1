"""A weighted sum of kernels, each centred on a plot."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Array, Floats
from ...execution import jit
from ...execution.runtime import check_cancelled
from ...records import require
from .base import Fitted, require_array
from .scaling import Scaling

MAX_DEGREE = 5
_SHAPES = ("rbf", "polynomial", "matern")
_PAIRS_PER_BLOCK = 2**17  # stays in the processor's cache
_LOWEST_EXPONENT = -50.0  # as good as zero, and clear of the slow subnormal numbers


@dataclass(frozen=True)
class Kernel:
    """How alike two plots are, by one of three shapes.

    "rbf" is exp(−γ‖a − b‖²), "polynomial" is (γ a·b + 1)^degree, and "matern" is
    (1 + s) exp(−s) with s = √γ ‖a − b‖.
    """

    shape: str
    gamma: float
    degree: int = 1

    def __post_init__(self) -> None:
        require(self.shape in _SHAPES, f"unknown kernel {self.shape!r:.40}")
        require(
            0 < self.gamma <= 1e6 and 1 <= self.degree <= MAX_DEGREE,
            "a kernel's settings are out of range",
        )

    def matrix(self, A: Floats, B: Floats, dtype: Any = np.float64) -> Floats:
        """The kernel between each row of `A` and each row of `B`."""
        values = np.empty((len(A), len(B)), dtype)
        for rows, block in self.blocks(A, B, np.float64):
            values[rows] = block
        return values

    def weighted_sums(self, A: Floats, B: Floats, weights: Floats, source: Any) -> Floats:
        """That matrix times `weights`. A float32 `source`, as tiles are, doubles the speed."""
        dtype = np.float32 if source == np.float32 else np.float64
        weights, sums = weights.astype(dtype), np.empty(len(A))
        for rows, block in self.blocks(A, B, dtype):
            sums[rows] = block @ weights
        return sums

    def blocks(self, A: Floats, B: Floats, dtype: Any) -> Iterator[tuple[slice, Floats]]:
        """That matrix, a few rows at a time.

        Fast because two extra columns turn all of the kernel's argument into one matrix product,
        and the exponential then runs on whole vectors, over a block that is still in the cache.
        """
        if self.shape != "polynomial":
            left = _widened(A, np.einsum("ij,ij->i", A, A), 1, dtype)
            lengths = np.einsum("ij,ij->i", B, B)
            right = _widened(2 * self.gamma * B, -self.gamma, -self.gamma * lengths, dtype)
        else:  # high powers overflow a float32
            left, right = _widened(A, 1, 0, np.float64), _widened(self.gamma * B, 1, 0, np.float64)
        step = max(16, _PAIRS_PER_BLOCK // max(len(B), 1))
        for start in range(0, len(A), step):
            check_cancelled()
            rows = slice(start, start + step)
            yield rows, self._apply(left[rows] @ right.T)

    def _apply(self, argument: Floats) -> Floats:
        if self.shape == "rbf":
            return np.exp(np.clip(argument, _LOWEST_EXPONENT, 0, out=argument), out=argument)
        if self.shape == "matern":
            return _matern(argument)
        power = argument
        for _ in range(self.degree - 1):  # many times faster than `**`
            power = power * argument
        return power


def _matern(argument: Floats) -> Floats:
    """(1 + s) exp(−s), from −s². Overwrites `argument`."""
    _to_negative_roots(argument.ravel("K"), np.array([_LOWEST_EXPONENT**2, 0], argument.dtype))
    decay = np.exp(argument)
    argument *= decay
    decay -= argument
    return decay


@jit.kernel
def _to_negative_roots(values: Array, limits: Array) -> None:
    most, least = limits
    for i in range(len(values)):
        values[i] = -np.sqrt(min(max(-values[i], least), most))


def _widened(A: Floats, first: Floats | float, second: Floats | float, dtype: Any) -> Floats:
    wide = np.empty((len(A), A.shape[1] + 2), dtype, order="F")
    wide[:, :-2], wide[:, -2], wide[:, -1] = A, first, second
    return wide


@dataclass(frozen=True, eq=False)
class KernelFit(Fitted):
    """ŷ = intercept + Σ weightᵢ · kernel(z, supportᵢ), where z is the scaled predictors."""

    HOLDS_PLOTS = True

    scaling: Scaling
    kernel: Kernel
    support: Floats
    weights: Floats
    intercept: float

    def __post_init__(self) -> None:
        self.scaling.require_scaled(self.support, "support vectors")
        require_array(self.weights, np.float64, (len(self.support),), "kernel weights")

    @property
    def n_predictors(self) -> int:
        return self.support.shape[1]

    def predict(self, X: Floats) -> Floats:
        sums = self.kernel.weighted_sums(self.scaling(X), self.support, self.weights, X.dtype)
        return self.intercept + sums
