"""Stepwise random forest."""

from __future__ import annotations

from ..arrays import Floats, Integers
from ..execution.runtime import stage
from ..forest.training import TrainingSet
from .forest_search import ForestSearch, error_curve, keep_improving, most_important_first


class StepwiseForest(ForestSearch):
    """Goes once down the ranking by permutation importance, and keeps each predictor that lowers
    the out-of-bag error of a forest on those kept so far.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(100, 8))
    >>> StepwiseForest().fit(X, X[:, 2] + X[:, 5]).selected_.tolist()
    [2, 5]
    """

    def _select(self, X: Floats, y: Floats, groups: Integers | None) -> list[int]:
        data, trial = TrainingSet.of(X, y, groups), self._forest.for_trials()
        with stage("Ranking the predictors", 0, 0.1):
            self.importances_ = self._forest.permutation_importance(data).mean
        ranking = most_important_first(self.importances_).tolist()
        with stage("Trying each predictor", 0.1, 1):
            kept, errors = keep_improving(ranking, lambda c: trial.out_of_bag(data.take(c)).mse)
        sizes = range(1, len(kept) + 1)
        self.curves_.append(error_curve("Error as predictors are kept", sizes, errors, len(kept)))
        return kept
