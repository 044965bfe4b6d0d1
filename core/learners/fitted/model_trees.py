"""A fitted forest of model trees."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...execution.runtime import check_cancelled
from ...forest.model_trees import add_predictions
from ...forest.walk import Trees, single_precision
from ...records import require
from .base import Fitted, require_array
from .forest import ForestFit


@dataclass(frozen=True, eq=False)
class ModelTreesFit(Fitted):
    """A forest whose leaves' values number the rows of `equations`: slopes, then the intercept.

    Predictors are held within their range at the plots, so that no line runs away.
    """

    forest: ForestFit
    equations: Floats
    lowest: Floats
    highest: Floats

    def __post_init__(self) -> None:
        require_array(self.equations, np.float64, (None, self.n_predictors + 1), "equations")
        for limits in (self.lowest, self.highest):
            require_array(limits, np.float32, (self.n_predictors,), "predictor limits")
        rows = self.forest.value[self.forest.child == 0]
        require(0 <= rows.min() <= rows.max() < len(self.equations), "a leaf has no equation")

    @property
    def n_predictors(self) -> int:
        return self.forest.predictors

    def predict(self, X: Floats) -> Floats:
        forest, totals = self.forest, np.zeros(len(X))
        X = np.ascontiguousarray(single_precision(X).clip(self.lowest, self.highest))
        for tree in Trees(forest.sizes, forest.feature, forest.value, forest.child).each():
            check_cancelled()
            add_predictions(*tree, self.equations, X, totals)
        return forest.offset + forest.scale * totals / len(forest.sizes)
