"""The area of applicability: where pixels resemble the plots that the accuracy was measured on.

Predictors are standardised and weighted by their influence. The dissimilarity index is

    DI = distance to the nearest centre of five or more plots / mean distance between plots,

and a pixel is inside if its DI is at most min(Q3 + 1.5·IQR, maximum) of the held-out plots' own,
as in the R package CAST. CAST measures to the plots themselves, whose pixels then stand out.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Integers
from ..execution.runtime import check_cancelled
from ..fitting.centres import group_centres
from ..learners.fitted.base import Fitted
from ..learners.fitted.scaling import Scaling
from ..records import require

MAX_REFERENCE_PLOTS = 10_000
_MOST_CENTRES = 500
_MOST_PAIRED_PLOTS = 2_000
_ENOUGH_HELD_OUT = 1_000
_SHUFFLED_PLOTS = 500
_PAIRS_PER_BLOCK = 2**17  # stays in the processor's cache
_ROWS_PER_CHUNK = 2**13
# A squared distance below this share of the point's squared length is float32's rounding error.
_ROUNDING = 4e-6


@dataclass(frozen=True, eq=False)
class Domain:
    """The plots' centres in predictor space, scaled so that the mean distance of plots is 1.

    >>> X = np.array([[0.0], [1.0], [2.0]])
    >>> domain = Domain.of(X, np.ones(1), folds=np.array([[0, 1, 2]]))
    >>> domain.dissimilarity(np.array([[1.0], [6.0]])).round(3).tolist(), round(domain.threshold, 3)
    ([0.0, 3.75], 1.125)
    """

    scaling: Scaling
    plots: Floats  # their centres; in a model from before 0.3.0, the plots themselves
    threshold: float

    def __post_init__(self) -> None:
        self.scaling.require_scaled(self.plots, "reference plots")
        require(
            self.plots.size and len(self.plots) <= MAX_REFERENCE_PLOTS and self.threshold >= 0,
            "the area of applicability is out of range",
        )

    @classmethod
    def of(cls, X: Floats, weights: Floats, folds: Integers) -> Domain:
        """`folds` has a row a repeat, and a negative number for a plot that it never holds out."""
        kept = np.random.default_rng(0).permutation(len(X))[:MAX_REFERENCE_PLOTS]
        weighted = Scaling.of(X, weights / weights.max() if weights.any() else 1.0)
        unit = _mean_distance(weighted(X[kept[:_MOST_PAIRED_PLOTS]])) or 1.0
        scaling = Scaling(weighted.centre, weighted.factor / unit)
        plots = scaling(X[kept])
        own = _held_out_distances(plots, folds[:, kept])
        first, third = np.percentile(own, [25, 75])
        threshold = float(min(third + 1.5 * (third - first), own.max()))
        return cls(scaling, group_centres(plots, _MOST_CENTRES), threshold)

    def dissimilarity(self, X: Floats) -> Floats:
        chunks = np.array_split(X, len(X) // _ROWS_PER_CHUNK + 1)
        return np.concatenate([_nearest(self.scaling(chunk), self.plots) for chunk in chunks])


def influences(fitted: Fitted, X: Floats) -> Floats:
    """The root mean square change in the predictions when each predictor is shuffled.

    It means the same for every learner. For a linear model it is about √2·|β|·sd(x).
    """
    random = np.random.default_rng(0)
    sample = X[np.resize(random.permutation(len(X)), _SHUFFLED_PLOTS)]
    donors = random.permutation(len(sample))
    predicted = fitted.predict(sample)
    changes = np.empty(X.shape[1])
    for column in range(X.shape[1]):
        check_cancelled()
        own = sample[:, column].copy()
        sample[:, column] = own[donors]
        changes[column] = np.sqrt(np.mean((fitted.predict(sample) - predicted) ** 2))
        sample[:, column] = own
    return changes


def _mean_distance(plots: Floats) -> float:
    lengths = np.einsum("ij,ij->i", plots, plots)
    squares = lengths[:, None] + lengths - 2 * plots @ plots.T
    return float(np.sqrt(np.maximum(squares, 0)).sum() / (len(plots) * (len(plots) - 1)))


def _held_out_distances(plots: Floats, folds: Integers) -> Floats:
    """From held-out plots to the nearest centre of the other folds' plots."""
    distances: list[float] = []
    for repeat in folds:
        for fold in np.unique(repeat[repeat >= 0]):
            check_cancelled()
            centres = group_centres(plots[repeat != fold], _MOST_CENTRES)
            distances += _nearest(plots[repeat == fold], centres).tolist()
        if len(distances) >= _ENOUGH_HELD_OUT:
            break
    return np.array(distances)


def _nearest(points: Floats, plots: Floats) -> Floats:
    """Each point's distance to the nearest plot, from ‖a − b‖² = ‖a‖² + (‖b‖² − 2a·b).

    Fast because a row of ones makes the bracket one matrix product, and its minimum is taken over
    whole rows while they are still in the cache.
    """
    left = np.column_stack([-2 * plots, np.einsum("ij,ij->i", plots, plots)]).astype(np.float32)
    right = np.ones((points.shape[1] + 1, len(points)), np.float32)
    right[:-1] = points.T
    lengths = np.einsum("ij,ij->j", right[:-1], right[:-1])
    squares = np.empty(len(points), np.float32)
    step = max(_PAIRS_PER_BLOCK // len(plots), 256)
    for start in range(0, len(points), step):
        check_cancelled()
        block = slice(start, start + step)
        squares[block] = lengths[block] + (left @ right[:, block]).min(axis=0)
    return np.sqrt(np.where(squares > _ROUNDING * lengths, squares, 0))
