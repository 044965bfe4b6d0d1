"""A linear equation."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from .base import Fitted, require_array


@dataclass(frozen=True, eq=False)
class LinearFit(Fitted):
    """ŷ = intercept + X·coefficients, in the predictors' own units.

    With no coefficients it predicts a constant, which is what an empty selection gives.
    """

    intercept: float
    coefficients: Floats

    def __post_init__(self) -> None:
        require_array(self.coefficients, np.float64, (None,), "coefficients")

    @property
    def n_predictors(self) -> int:
        return len(self.coefficients)

    def predict(self, X: Floats) -> Floats:
        # `@` would first copy a whole tile to double precision.
        return self.intercept + np.einsum("ij,j->i", X, self.coefficients)
