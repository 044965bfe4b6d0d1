"""One genetic search over the predictors and the learner's settings."""

from __future__ import annotations

from copy import copy
from typing import Any

import numpy as np

from ..arrays import Booleans, Floats, Integers
from ..execution.runtime import check_cancelled
from ..learners.base import Learner
from ..learners.fitted.scaling import Scaling
from .base import Selector
from .evolution import Evolution, Outcome, largest_subset
from .search_spaces import SPACES, Space

MOST_PLOTS = 1000
# Among thousands of trials, a useless predictor often lowers the inner error a little by chance.
# Each must therefore cut the squared error by this many parts in n, as AIC would ask.
_PRICE_OF_A_PREDICTOR = 2.0
_LEAST_GAIN = 0.002  # in standard deviations of the response


class GeneticTuned(Selector):
    """Minimises inner RMSE · exp(k / n) over k predictors and the settings of `learner`.

    After López-Serrano and others, who score by training error; here it is held-out error.
    Of `ga_runs` searches, the one with the lowest inner error is kept.
    After `fit`, `settings_` holds the arguments that `configure` gives the learner.

    >>> X = np.random.default_rng(0).normal(size=(60, 8))
    >>> GeneticTuned().fit(X, X[:, 2] - X[:, 7]).selected_.tolist()
    [2, 7]
    """

    def __init__(
        self,
        learner: Learner | None = None,
        ga_population: int = 50,
        ga_generations: int = 100,
        random_state: int = 0,
        ga_runs: int = 1,
    ) -> None:
        self.learner = learner
        self.ga_population = ga_population
        self.ga_generations = ga_generations
        self.random_state = random_state
        self.ga_runs = ga_runs

    def configure(self, learner: Learner) -> Learner:
        return learner.set_params(**self.settings_)

    def _select(self, X: Floats, y: Floats, groups: Integers | None) -> Integers:
        self.settings_: dict[str, Any] = {}
        random = np.random.default_rng(self.random_state)
        if len(y) > MOST_PLOTS:
            self.notes_.append(f"The genetic search used {MOST_PLOTS:,} plots drawn at random.")
            rows = random.permutation(len(y))[:MOST_PLOTS]
            X, y, groups = X[rows], y[rows], None if groups is None else groups[rows]
        varying = np.flatnonzero(Scaling.of(X).factor)
        if not varying.size or np.ptp(y) == 0:
            return varying[:0]
        kind = SPACES.get(type(self.learner), Space)
        space = kind(self.learner, X[:, varying], y, groups, self.random_state)

        def cost(columns: Integers, genes: Floats) -> float:
            check_cancelled()
            price = np.exp(_PRICE_OF_A_PREDICTOR * len(columns) / len(y))
            return space.unit * np.sqrt(max(space.error(columns, genes), 1e-12) * price)

        def costs(included: Booleans, genes: Floats) -> Floats:
            return np.array(list(map(cost, map(np.flatnonzero, included), genes)))

        search = Evolution(
            len(varying),
            largest_subset(len(y), len(varying)),
            self.ga_population,
            self.ga_generations,
            space.genes,
            _LEAST_GAIN * space.unit,
        )
        outcomes = sorted(
            (search.run(costs, random) for _ in range(self.ga_runs)), key=lambda o: o.cost
        )
        if self.ga_runs > 1:
            self.runs_ = [copy(self)._adopt(outcome, space, varying) for outcome in outcomes]
        self.curves_ = [outcomes[0].curve("penalised inner RMSE")]
        return self._adopt(outcomes[0], space, varying).selected_

    def _adopt(self, outcome: Outcome, space: Space, varying: Integers) -> GeneticTuned:
        chosen = np.flatnonzero(outcome.included)
        self.selected_ = varying[chosen].astype(np.intp)
        self.settings_ = space.settings(chosen, outcome.genes)
        if "predictor_weights" in self.settings_:
            self.importances_ = np.zeros(self.n_features_in_)
            self.importances_[self.selected_] = self.settings_["predictor_weights"]
        return self
