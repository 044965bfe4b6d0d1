"""Recursive feature elimination with a forest."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Integers
from ..execution.runtime import stage
from ..execution.tasks import map_tasks
from ..fitting.folds import assign_folds
from ..forest.ensemble import MOST_TRIAL_PLOTS
from ..forest.training import TrainingSet
from ..forest.walk import Trees, walk_trees
from ..learners.base import Learner
from ..learners.forest import ForestRegressor
from .forest_search import ForestSearch, error_curve, most_important_first, subset_sizes

_FOLDS = 5


class RecursiveElimination(ForestSearch):
    """Grows a forest, drops the predictors of least impurity importance, and grows it again.

    The elimination runs in each of five folds to find the number of predictors with the lowest
    held-out error, and then on all the plots down to that number. With `rfe_tune`, a forest
    learner then tunes itself on the selection.

    >>> X = np.random.default_rng(0).normal(size=(100, 8))
    >>> RecursiveElimination().fit(X, X[:, 2] + X[:, 5]).selected_.tolist()
    [2, 5]
    """

    def __init__(self, trees: int = 500, rfe_tune: bool = False, random_state: int = 0) -> None:
        super().__init__(trees, random_state)
        self.rfe_tune = rfe_tune

    def configure(self, learner: Learner) -> Learner:
        if self.rfe_tune and isinstance(learner, ForestRegressor):
            learner.tune_forest = True
        return learner

    def _select(self, X: Floats, y: Floats, groups: Integers | None) -> Integers:
        if len(y) > MOST_TRIAL_PLOTS:
            self.notes_.append(f"The elimination used {MOST_TRIAL_PLOTS:,} plots drawn at random.")
            rows = np.random.default_rng(self.random_state).permutation(len(y))[:MOST_TRIAL_PLOTS]
            X, y, groups = X[rows], y[rows], None if groups is None else groups[rows]
        sizes = subset_sizes(X.shape[1])
        folds = assign_folds(len(y), _FOLDS, groups, self.random_state)

        def squared_errors(fold: int) -> list[float]:
            held = folds == fold
            data = TrainingSet.of(X[~held], y[~held], None if groups is None else groups[~held])
            unseen, errors = X[held], []
            for columns, trees, _ in self._eliminate(data, sizes):
                leaves = walk_trees(trees, unseen[:, columns]) / len(trees.sizes)
                errors.append(np.sum((data.offset + data.scale * leaves - y[held]) ** 2))
            return errors[::-1]

        with stage("Eliminating in each fold", 0, 0.8):
            errors = np.sum(list(map_tasks(squared_errors, range(folds.max() + 1))), 0) / len(y)
        best = int(errors.argmin())
        title = "Error as predictors are dropped"
        self.curves_.append(error_curve(title, sizes, errors, sizes[best], "Cross-validated"))

        with stage("Eliminating predictors", 0.8, 1):
            steps = self._eliminate(TrainingSet.of(X, y, groups), sizes[best:])
            columns, _, shares = deque(steps, maxlen=1).pop()
        self.importances_ = np.zeros(X.shape[1])
        self.importances_[columns] = shares
        return columns

    def _eliminate(
        self, data: TrainingSet, sizes: list[int]
    ) -> Iterator[tuple[Integers, Trees, Floats]]:
        """From the largest size down: the columns left, their forest and their importances."""
        ranking = np.arange(data.predictors)
        for size in reversed(sizes):
            columns = ranking[:size]
            done = 1 - size / data.predictors
            with stage("Eliminating predictors", done, done):
                trees, _, shares = self._forest.for_trials(data.plots).fit(data.take(columns))
            yield columns, trees, shares
            ranking = columns[most_important_first(shares)]
