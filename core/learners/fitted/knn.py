"""The weighted mean of the most similar plots."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats
from ...execution.runtime import check_cancelled
from ...records import require
from .base import Fitted, require_array
from .nearest import PlotIndex
from .scaling import Scaling

MAX_NEIGHBOURS = 200
POWERS = (0, 1, 2)
_SAME_PLACE = 1e-6  # in standard deviations; keeps the weight of an exact match finite


def block_rows(plots: Floats) -> int:
    """How many queries to search for between checks for cancellation."""
    return int(np.clip(5e8 // plots.size, 1, 4096))


def closeness(distances: Floats, power: int) -> Floats:
    """The weight of a neighbour, 1 / distance^power."""
    return 1 / np.maximum(distances, _SAME_PLACE, dtype=np.float64) ** power


@dataclass(frozen=True, eq=False)
class NeighboursFit(Fitted):
    """ŷ = Σ wᵢyᵢ / Σ wᵢ over the k plots nearest in the scaled predictors."""

    HOLDS_PLOTS = True

    scaling: Scaling
    plots: Floats
    responses: Floats
    neighbours: int
    power: int

    def __post_init__(self) -> None:
        self.scaling.require_scaled(self.plots, "reference plots")
        require_array(self.responses, np.float64, (len(self.plots),), "responses")
        require(
            self.plots.size
            and 1 <= self.neighbours <= min(len(self.plots), MAX_NEIGHBOURS)
            and self.power in POWERS,
            "the number or the weighting of neighbours is out of range",
        )

    @property
    def n_predictors(self) -> int:
        return self.plots.shape[1]

    @cached_property
    def _index(self) -> PlotIndex:
        return PlotIndex(self.plots)

    def predict(self, X: Floats) -> Floats:
        predicted = np.empty(len(X))
        step = block_rows(self.plots)
        for start in range(0, len(X), step):
            check_cancelled()
            rows = slice(start, start + step)
            found, distances = self._index.nearest(self.scaling(X[rows]), self.neighbours)
            weights = closeness(distances, self.power)
            total = np.einsum("ij,ij->i", weights, self.responses[found])
            predicted[rows] = total / np.einsum("ij->i", weights)
        return predicted
