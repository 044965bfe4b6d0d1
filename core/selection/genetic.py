"""Genetic search for the subset with the lowest AIC or adjusted RMSE."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Booleans, Floats, Integers
from ..execution.runtime import check_cancelled
from ..execution.tasks import map_tasks
from ..learners.base import Learner
from ..learners.logistic import LogisticRegressor
from ..learners.logistic_curve import CurveFitter
from ..linear.products import Standardised, standardise
from ..linear.sweep import COLLINEAR, PERFECT_FIT, sweep_in
from .base import Curve, Selector
from .evolution import Evolution, Outcome, largest_subset

MOST_FOR_EXHAUSTIVE = 20
_SHARE_IN_A_SPLIT = 0.7
SubsetCost = Callable[[Integers], float]


class GeneticSearch(Selector):
    """Evolves subsets of a linear model, or of the logistic one if that is the `learner`.

    With `ga_splits` above 1 it searches that many random 70% parts of the plots, and keeps the
    `ga_keep` predictors chosen most often; `importances_` then holds those frequencies.
    `ga_exhaustive` also finds the best subset of each size, and leaves in `gap_` how far above them
    the selection scores.
    """

    criterion: str

    def __init__(
        self,
        learner: Learner | None = None,
        ga_population: int = 50,
        ga_generations: int = 100,
        ga_splits: int = 1,
        ga_keep: int = 0,
        ga_exhaustive: bool = False,
        random_state: int = 0,
    ) -> None:
        self.learner = learner
        self.ga_population = ga_population
        self.ga_generations = ga_generations
        self.ga_splits = ga_splits
        self.ga_keep = ga_keep
        self.ga_exhaustive = ga_exhaustive
        self.random_state = random_state

    @staticmethod
    @abstractmethod
    def _score(squared_error: float, plots: int, parameters: int) -> float: ...

    def _select(self, X: Floats, y: Floats, groups: Integers | None) -> Integers:
        self.gap_: float | None = None
        data = standardise(X, y, self.notes_)
        if not data.correlations().any():
            return np.empty(0, np.intp)
        data = data.keep(np.flatnonzero(data.values[:, :-1].any(axis=0)))
        if self.ga_splits > 1:
            chosen = self._most_frequent(X[:, data.columns], y, groups, data)
        else:
            outcome = self._search(data, y, np.random.default_rng(self.random_state))
            self.curves_.append(outcome.curve(self.criterion))
            chosen = np.flatnonzero(outcome.included)
        if self.ga_exhaustive:
            self._compare_with_exhaustive(data, y, chosen)
        return data.columns[chosen]

    def _cost_on(self, data: Standardised, y: Floats) -> SubsetCost:
        """The criterion, as a function of some of the predictors."""
        error = self._error_on(data, y)
        return lambda columns: self._score(error(columns), data.plots, self._parameters(columns))

    def _parameters(self, columns: Integers) -> int:
        return len(columns) + (2 if isinstance(self.learner, LogisticRegressor) else 1)

    def _error_on(self, data: Standardised, y: Floats) -> SubsetCost:
        """The sum of squared errors."""
        total = data.plots * data.scales[-1] ** 2
        floor = PERFECT_FIT * total
        if isinstance(self.learner, LogisticRegressor):
            fitter = CurveFitter(data.values[:, :-1], y)
            return lambda columns: max(fitter.fit(columns, tolerance=1e-7).squared_error, floor)
        gram = data.gram()

        def linear(columns: Integers) -> float:
            size, terms = len(columns), np.append(columns, -1)
            swept, _ = sweep_in(gram[terms[:, None], terms], np.arange(size), size, COLLINEAR)
            return max(total * swept[-1, -1], floor)

        return linear

    def _search(self, data: Standardised, y: Floats, random: np.random.Generator) -> Outcome:
        cost = self._cost_on(data, y)

        def costs(included: Booleans, _: Floats) -> Floats:
            return np.array([cost(row.nonzero()[0]) for row in included])

        largest = largest_subset(data.plots, data.predictors)
        search = Evolution(data.predictors, largest, self.ga_population, self.ga_generations)
        return search.run(costs, random)

    def _most_frequent(
        self, X: Floats, y: Floats, groups: Integers | None, data: Standardised
    ) -> Integers:
        units = groups if groups is not None and groups.max() >= 2 else np.arange(len(y))
        count = units.max() + 1

        def search_part(split: int) -> Outcome:
            random = np.random.default_rng([self.random_state, split])
            rows = random.permutation(count)[units] < max(2, round(_SHARE_IN_A_SPLIT * count))
            return self._search(Standardised.of(X[rows], y[rows]), y[rows], random)

        outcomes = list(map_tasks(search_part, range(self.ga_splits)))
        self.curves_.append(outcomes[0].curve(f"{self.criterion} in the first split"))
        included = np.array([outcome.included for outcome in outcomes])
        frequencies = included.mean(axis=0)
        self.importances_ = np.zeros(self.n_features_in_)
        self.importances_[data.columns] = frequencies
        keep = self.ga_keep or round(float(np.median(included.sum(axis=1))))
        order = np.lexsort((-np.abs(data.correlations()), -frequencies))
        return order[: min(keep, np.count_nonzero(frequencies))]

    def _compare_with_exhaustive(self, data: Standardised, y: Floats, chosen: Integers) -> None:
        if data.predictors > MOST_FOR_EXHAUSTIVE:
            self.notes_.append(
                "The genetic search was not compared with an exhaustive one, which takes at most "
                f"{MOST_FOR_EXHAUSTIVE} predictors."
            )
            return
        cost, error = self._cost_on(data, y), self._error_on(data, y)

        sizes = range(1, max(largest_subset(data.plots, data.predictors), len(chosen)) + 1)
        subsets = _best_of_each_size(error, data.predictors)[: len(sizes)]
        best, own = list(map(cost, subsets)), cost(np.sort(chosen))
        self.gap_ = own - min(best) if own > min(best) else 0.0
        fits = [(error(each), data.plots, self._parameters(each)) for each in subsets]
        table: dict[str, Sequence[object]] = {
            "Predictors": sizes,
            "Largest R²": [1 - fit[0] / data.plots / data.scales[-1] ** 2 for fit in fits],
            "Smallest RMSE": [GeneticRmse._score(*fit) for fit in fits],
            "Smallest AIC": [GeneticAic._score(*fit) for fit in fits],
        }
        y_label = f"Lowest {self.criterion}"
        self.curves_.append(
            Curve("Exhaustive search", "Predictors", y_label, sizes, best, len(chosen), table=table)
        )
        verdict = "missed" if self.gap_ > 1e-6 else "found"
        self.notes_.append(f"The genetic search {verdict} the best subset of an exhaustive search.")


def _best_of_each_size(error: SubsetCost, predictors: int) -> list[Integers]:
    """By branch and bound, since dropping a predictor never lowers the error."""
    everything = np.arange(predictors)
    errors, subsets = np.full(predictors + 1, np.inf), [everything] * (predictors + 1)

    def drop_one(kept: Integers, free: Integers) -> None:
        check_cancelled()
        size = len(kept) + len(free) - 1
        trials = [np.sort(np.append(kept, np.delete(free, i))) for i in range(len(free))]
        found = np.array(list(map(error, trials)))
        if found.min() < errors[size]:
            errors[size], subsets[size] = found.min(), trials[found.argmin()]
        # The largest branches lack the most needed predictors, and meet the tightest bounds.
        order = np.argsort(-found, kind="stable")
        for place in reversed(range(len(free) - 1)):
            if size > 1 and found[order[place]] < errors[max(len(kept) + place, 1)]:
                drop_one(np.append(kept, free[order[:place]]), free[order[place + 1 :]])

    if predictors > 1:
        drop_one(everything[:0], everything)
    return [*subsets[1:]]


class GeneticAic(GeneticSearch):
    """Minimises AIC = n [ln(2π SSE / n) + 1] + 2 (k + 1), for a model of k parameters.

    >>> X = np.random.default_rng(0).normal(size=(60, 12))
    >>> GeneticAic().fit(X, X[:, 2] - X[:, 7]).selected_.tolist()
    [2, 7]
    """

    criterion = "AIC"

    @staticmethod
    def _score(squared_error: float, plots: int, parameters: int) -> float:
        return plots * (np.log(2 * np.pi * squared_error / plots) + 1) + 2 * (parameters + 1)


class GeneticRmse(GeneticSearch):
    """Minimises RMSE = √(SSE / (n − k)), for a model of k parameters."""

    criterion = "RMSE"

    @staticmethod
    def _score(squared_error: float, plots: int, parameters: int) -> float:
        return np.sqrt(squared_error / max(plots - parameters, 1))
