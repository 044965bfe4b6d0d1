"""VSURF: variable selection using random forests."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Floats, Integers
from ..execution.runtime import stage
from ..execution.tasks import map_tasks
from ..forest.training import TrainingSet
from .forest_search import ForestSearch, error_curve, keep_improving, most_important_first
from .pruned_steps import pruned_steps

_IMPORTANCE_FORESTS = 20
_ERROR_FORESTS = 10
_ERROR_TREES = 100


class Vsurf(ForestSearch):
    """The three steps of the R package VSURF, with the defaults of its version 1.2.

    1. Threshold: rank by mean permutation importance over 20 forests, and drop predictors whose
       mean is below the lowest level of a step curve fitted to the standard deviations.
    2. Interpretation: keep the fewest top predictors whose out-of-bag error is within one
       standard deviation of the lowest.
    3. Prediction: go down those, keeping each that lowers the error by more than the mean jump in
       error among the predictors that step 2 dropped.

    After `fit`, `thresholded_` and `interpreted_` hold the first two steps' columns, best first.

    >>> X = np.random.default_rng(0).normal(size=(100, 8))
    >>> Vsurf().fit(X, X[:, 2] + X[:, 5]).selected_.tolist()
    [2, 5]
    """

    def _select(self, X: Floats, y: Floats, groups: Integers | None) -> Sequence[int] | Integers:
        data = TrainingSet.of(X, y, groups)
        with stage("VSURF: threshold", 0, 0.6):
            self.thresholded_ = ranking = self._threshold(data)

        sizes = range(1, len(ranking) + 1)
        with stage("VSURF: interpretation", 0.6, 0.9):
            errors = np.array(list(map_tasks(lambda k: self._errors(data, ranking[:k]), sizes)))
        means = errors.mean(axis=1)
        size = int(np.argmax(means <= means.min() + errors[means.argmin()].std(ddof=1))) + 1
        self.interpreted_ = ranking[:size]
        self.curves_.append(error_curve("Interpretation step", sizes, means, size))
        if size == len(ranking):
            self.notes_.append(
                "VSURF's interpretation step dropped nothing, so its prediction step was skipped."
            )
            return self.interpreted_
        return self._predict(data, means, jump=np.abs(np.diff(means[size - 1 :])).mean())

    def _threshold(self, data: TrainingSet) -> Integers:
        forests = self._forest.reseeded(_IMPORTANCE_FORESTS)
        runs = np.array(list(map_tasks(lambda f: f.permutation_importance(data).mean, forests)))
        self.importances_ = means = runs.mean(axis=0)
        ranking = most_important_first(means)
        noise = pruned_steps(runs.std(axis=0, ddof=1)[ranking], self.random_state).min()
        # Constant columns have no importance and no spread, and must not pass a threshold of 0.
        return ranking[: max(int(np.sum((means >= noise) & (means > 0))), 1)]

    def _predict(self, data: TrainingSet, top_errors: Floats, jump: float) -> list[int]:
        ranking = self.interpreted_.tolist()

        def error_of(columns: list[int]) -> float:
            if columns == ranking[: len(columns)]:  # step 2 has grown these forests
                return float(top_errors[len(columns) - 1])
            return float(np.mean(self._errors(data, columns)))

        with stage("VSURF: prediction", 0.9, 1):
            kept, errors = keep_improving(ranking, error_of, jump)
        sizes = range(1, len(kept) + 1)
        self.curves_.append(error_curve("Prediction step", sizes, errors, len(kept)))
        return kept

    def _errors(self, data: TrainingSet, columns: Sequence[int] | Integers) -> list[float]:
        subset = data.take(columns)
        small = replace(self._forest, trees=min(self.trees, _ERROR_TREES))
        return [forest.out_of_bag(subset).mse for forest in small.reseeded(_ERROR_FORESTS)]
