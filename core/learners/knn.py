"""k nearest neighbours."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Integers
from ..execution.runtime import check_cancelled
from ..fitting.folds import whole_units
from .base import Learner
from .fitted.knn import POWERS, NeighboursFit, block_rows, closeness
from .fitted.nearest import PlotIndex
from .fitted.scaling import Scaling

_MOST_TRIED = 40
_TUNING_PLOTS = 5000


class NeighboursRegressor(Learner):
    """ŷ = Σ wᵢyᵢ / Σ wᵢ over the k nearest plots, with wᵢ = 1 / distanceᵢ^t.

    Distances are Euclidean, between standardised predictors times their `predictor_weights`.
    k (when `neighbours` is 0) and t (0, 1 or 2) are those with the lowest error when each plot
    is predicted without its own group.

    >>> X = np.array([[0.0], [1.0], [10.0], [11.0]])
    >>> NeighboursRegressor(neighbours=2).fit(X, [2, 4, 20, 40]).predict([[0.5]]).round(3).tolist()
    [3.0]
    """

    def __init__(
        self, neighbours: int = 0, predictor_weights: Floats | None = None, random_state: int = 0
    ) -> None:
        self.neighbours = neighbours
        self.predictor_weights = predictor_weights
        self.random_state = random_state

    def _fit(self, X: Floats, y: Floats, groups: Integers | None) -> NeighboursFit:
        scaling = Scaling.of(X, 1.0 if self.predictor_weights is None else self.predictor_weights)
        Z = scaling(X)
        if self.neighbours > len(y):
            self.notes_.append("There were fewer plots than the neighbours asked for.")
        most = min(self.neighbours or _MOST_TRIED, len(y))
        errors = held_out_errors(Z, y, groups, most, self.random_state)
        k = most if self.neighbours else int(errors.min(axis=0).argmin()) + 1
        power = POWERS[errors[:, k - 1].argmin()]
        self.tuned_ = {"neighbours": k, "distance power": power}
        return NeighboursFit(scaling, Z, y.copy(), k, power)


def held_out_errors(Z: Floats, y: Floats, groups: Integers | None, most: int, seed: int) -> Floats:
    """Mean squared errors without each plot's group: a row a power, a column a k up to `most`.

    One search serves them all, because the means for rising k are running sums.
    """
    groups = whole_units(len(y), groups)
    tested = np.random.default_rng(seed).permutation(len(y))[:_TUNING_PLOTS]
    index, step = PlotIndex(Z), block_rows(Z)
    squares = np.zeros((len(POWERS), most))
    for start in range(0, len(tested), step):
        check_cancelled()
        rows = tested[start : start + step]
        found, distances = index.nearest(Z[rows], most, (groups[rows], groups))
        misses = y[found] - y[rows, None]
        for total, power in zip(squares, POWERS, strict=True):
            weights = closeness(distances, power) * np.isfinite(distances)
            total += np.square((weights * misses).cumsum(axis=1) / weights.cumsum(axis=1)).sum(0)
    return squares / len(tested)
