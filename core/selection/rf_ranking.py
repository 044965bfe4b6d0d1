"""Selection by a forest's ranking of the predictors."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Integers
from ..execution.runtime import stage
from ..execution.tasks import map_tasks
from ..forest.training import TrainingSet
from .forest_search import ForestSearch, error_curve, most_important_first, subset_sizes


class ForestRanking(ForestSearch):
    """Ranks by permutation importance and keeps the top k whose forest errs least out of bag.

    >>> X = np.random.default_rng(0).normal(size=(100, 8))
    >>> ForestRanking().fit(X, X[:, 2] + X[:, 5]).selected_.tolist()
    [2, 5]
    """

    def _select(self, X: Floats, y: Floats, groups: Integers | None) -> Integers:
        data = TrainingSet.of(X, y, groups)
        with stage("Ranking the predictors", 0, 0.3):
            self.importances_ = self._importances(data)
        ranking = most_important_first(self.importances_)
        sizes, trial = subset_sizes(data.predictors), self._forest.for_trials()
        with stage("Trying the top predictors", 0.3, 1):
            errors = list(map_tasks(lambda k: trial.out_of_bag(data.take(ranking[:k])).mse, sizes))
        best = sizes[np.argmin(errors)]
        self.curves_.append(error_curve("Error of the top predictors", sizes, errors, best))
        return ranking[:best]

    def _importances(self, data: TrainingSet) -> Floats:
        return self._forest.permutation_importance(data).mean
