"""A weighted mean of other models, and the broken lines that are one of them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Array, Floats
from ...execution.jit import kernel
from ...records import require
from .base import Fitted, require_array
from .linear import LinearFit

_MOST_MEMBERS = 16


def with_hinges(X: Floats, knots: Floats) -> Floats:
    """The columns x, then min(x, lower knot), then max(x, upper knot).

    >>> with_hinges(np.array([[0.0], [5.0], [9.0]]), np.array([[2.0], [7.0]])).tolist()
    [[0.0, 0.0, 7.0], [5.0, 2.0, 7.0], [9.0, 2.0, 9.0]]
    """
    return np.hstack([X, np.minimum(X, knots[0]), np.maximum(X, knots[1])])


@dataclass(frozen=True, eq=False)
class HingeFit(Fitted):
    """A sum of lines, one for each predictor, whose slopes may change at two knots."""

    knots: Floats
    equation: LinearFit  # on the columns of `with_hinges`

    def __post_init__(self) -> None:
        require_array(self.knots, np.float64, (2, None), "knots")
        require(self.equation.n_predictors == 3 * self.n_predictors, "knots and slopes differ")

    @property
    def n_predictors(self) -> int:
        return self.knots.shape[1]

    def predict(self, X: Floats) -> Floats:
        slopes = self.equation.coefficients.reshape(3, -1)
        return self.equation.intercept + _hinged_sums(np.ascontiguousarray(X.T), self.knots, slopes)


@kernel
def _hinged_sums(columns: Array, knots: Array, slopes: Array) -> Array:
    """`with_hinges` times the slopes. Reads only the predictors with one, which are few."""
    sums = np.zeros(columns.shape[1])
    for column in range(len(columns)):
        values, (low, high) = columns[column], knots[:, column]
        whole, below, above = slopes[:, column]
        if whole or below or above:
            for i in range(len(sums)):
                x = np.float64(values[i])
                sums[i] += whole * x + below * min(x, low) + above * max(x, high)
    return sums


@dataclass(frozen=True, eq=False)
class Member:
    """A model whose predictions are held between `low` and `high`."""

    model: Fitted
    low: float
    high: float
    predicts_root: bool = False

    def __post_init__(self) -> None:
        require(not isinstance(self.model, BlendFit), "a blend cannot hold another")
        require(self.low <= self.high, "the limits of a blend's member are reversed")

    def as_response(self, predicted: Floats) -> Floats:
        """The model's own output, in the response's units and limits."""
        response = np.square(np.maximum(predicted, 0)) if self.predicts_root else predicted
        return np.clip(response, self.low, self.high)


@dataclass(frozen=True, eq=False)
class BlendFit(Fitted):
    """ŷ = Σ weightₘ · memberₘ(x)."""

    members: tuple[Member, ...]
    weights: tuple[float, ...]

    def __post_init__(self) -> None:
        require(
            0 < len(self.members) == len(self.weights) <= _MOST_MEMBERS
            and all(0 <= weight <= 1 for weight in self.weights),
            "a blend needs a few members, each with a weight from 0 to 1",
        )
        require(
            len({member.model.n_predictors for member in self.members}) == 1,
            "the members of a blend have different predictors",
        )

    @property
    def n_predictors(self) -> int:
        return self.members[0].model.n_predictors

    def predict(self, X: Floats) -> Floats:
        total = np.zeros(len(X))
        for member, weight in zip(self.members, self.weights, strict=True):
            total += weight * member.as_response(member.model.predict(X))
        return total
