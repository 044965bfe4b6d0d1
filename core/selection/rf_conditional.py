"""Selection by a forest's ranking that discounts correlation among the predictors."""

from __future__ import annotations

from ..arrays import Floats
from ..forest.conditional import conditional_importance
from ..forest.training import TrainingSet
from .rf_ranking import ForestRanking


class ConditionalRanking(ForestRanking):
    """`ForestRanking` by conditional permutation importance (see `forest.conditional`).

    After `fit`, `unmoved_` is the share of values that had no similar plot to be swapped with.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> X[:, 1] = X[:, 0] + 0.3 * X[:, 1]  # an echo of the first predictor
    >>> ConditionalRanking().fit(X, 2 * X[:, 0] + X[:, 2]).importances_.argmin().item()
    1
    """

    def _importances(self, data: TrainingSet) -> Floats:
        importances, self.unmoved_ = conditional_importance(self._forest, data)
        if self.unmoved_ > 0.5:
            self.notes_.append(
                "The predictors are so closely related that most values had no like plot to be "
                "swapped with, so conditional importances are near zero and their order is unsure."
            )
        return importances
