"""A fixed number of predictors for a flexible learner, so that its map is quick to compute."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Integers
from ..forest.ensemble import Forest
from ..forest.training import TrainingSet
from ..linear.paths import lasso_path
from ..linear.products import standardise
from .base import Selector

_TREES = 100
_FOREST_PLOTS = 3000
_PENALTIES = np.geomspace(1, 0.003, 100)  # as shares of the one that lets no predictor in


class Shortlist(Selector):
    """The first predictors to enter the Lasso's path fill half of the list; a forest's most
    important ones fill the rest.

    The Lasso finds those that add something new, and the forest those whose effect is not linear.

    >>> X = np.random.default_rng(0).normal(size=(200, 9))
    >>> Shortlist(2).fit(X, X[:, 1] + 2 * np.abs(X[:, 7])).selected_.tolist()
    [1, 7]
    """

    def __init__(self, shortlist: int = 24, random_state: int = 0) -> None:
        self.shortlist = shortlist
        self.random_state = random_state

    def _select(self, X: Floats, y: Floats, groups: Integers | None) -> Integers:
        if X.shape[1] <= self.shortlist:
            return np.arange(X.shape[1])
        rows = np.random.default_rng(self.random_state).permutation(len(y))[:_FOREST_PLOTS]
        plots = TrainingSet.of(X[rows], y[rows])
        *_, self.importances_ = Forest(_TREES, seed=self.random_state).fit(plots)
        ranks = -self.importances_
        ranks[self._entering(X, y)[: self.shortlist // 2]] = -np.inf
        return np.argsort(ranks, kind="stable")[: self.shortlist]

    def _entering(self, X: Floats, y: Floats) -> Integers:
        data = standardise(X, y, self.notes_)
        largest = max(np.abs(data.correlations()).max(), 1e-12)
        is_in = lasso_path(data.gram(), largest * _PENALTIES, False) != 0
        entered = np.flatnonzero(is_in.any(axis=0))
        return data.columns[entered[np.argsort(is_in.argmax(axis=0)[entered], kind="stable")]]
