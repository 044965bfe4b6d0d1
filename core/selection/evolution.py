"""The genetic algorithm that the genetic selectors share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Booleans, Floats
from ..execution.runtime import report_progress
from .base import Curve

# Scores individuals, a row each: the predictors they include, and their settings from 0 to 1.
Cost = Callable[[Booleans, Floats], Floats]

_PATIENCE = 15  # generations without a gain before the search stops
_LARGEST_FIRST_SUBSET = 15


@dataclass(frozen=True, eq=False)
class Outcome:
    included: Booleans
    genes: Floats
    cost: float
    history: Floats  # the lowest cost in each generation
    means: Floats  # and the mean cost

    def curve(self, criterion: str) -> Curve:
        generations = np.arange(len(self.history))
        return Curve(
            "Convergence of the genetic search",
            "Generation",
            criterion[0].upper() + criterion[1:],
            generations,
            self.history,
            int(self.history.argmin()),
            self.means,
        )


@dataclass(frozen=True)
class Evolution:
    """Parents are drawn by rank, crossed gene by gene and mutated; the best distinct ones live on.

    >>> wanted = np.arange(30) < 3
    >>> search = Evolution(predictors=30, largest=10, population=30, generations=50)
    >>> best = search.run(lambda included, _: (included != wanted).sum(1), np.random.default_rng(0))
    >>> np.flatnonzero(best.included).tolist()
    [0, 1, 2]
    """

    predictors: int
    largest: int  # the most predictors in a subset
    population: int
    generations: int
    genes: int = 0
    least_gain: float = 0.0  # smaller gains do not keep the search going

    def run(self, cost: Cost, rng: np.random.Generator) -> Outcome:
        seen: set[bytes] = set()
        included, genes = np.empty((0, self.predictors), bool), np.empty((0, self.genes))
        costs, history, means = np.empty(0), [], []
        for generation in range(self.generations + 1):
            report_progress(generation / (self.generations + 1))
            born = self._breed(included, genes, rng) if generation else self._found(rng)
            new_included, new_genes = _unseen(*born, seen)
            if len(new_included):
                costs = np.append(costs, cost(new_included, new_genes))
                living = np.argsort(costs, kind="stable")[: self.population]
                costs = costs[living]
                included = np.vstack([included, new_included])[living]
                genes = np.vstack([genes, new_genes])[living]
            history.append(costs[0])
            means.append(costs.mean())
            if generation >= _PATIENCE and history[-1 - _PATIENCE] - costs[0] <= self.least_gain:
                break
        return Outcome(included[0], genes[0], float(costs[0]), np.array(history), np.array(means))

    def _found(self, rng: np.random.Generator) -> tuple[Booleans, Floats]:
        """Small subsets, which are quick to score and grow if that pays."""
        most = min(self.largest, _LARGEST_FIRST_SUBSET)
        sizes = rng.integers(1, most, (self.population, 1), endpoint=True)
        ranks = rng.random((self.population, self.predictors)).argsort(axis=1)
        return ranks < sizes, rng.random((self.population, self.genes))

    def _breed(
        self, included: Booleans, genes: Floats, rng: np.random.Generator
    ) -> tuple[Booleans, Floats]:
        chances = np.arange(len(included), 0, -1)
        mothers, fathers = rng.choice(
            len(included), (2, self.population), p=chances / chances.sum()
        )
        included, genes = (
            np.where(rng.random(both[mothers].shape) < 0.5, both[mothers], both[fathers])
            for both in (included, genes)
        )
        # Losing a predictor is as likely as gaining one, however many candidates there are.
        sizes = included.sum(axis=1, keepdims=True)
        alike = np.where(included, sizes, self.predictors - sizes)
        included = included ^ (rng.random(included.shape) * alike < 0.7)
        redrawn = rng.random(genes.shape) < 0.1
        return self._resized(included, rng), np.where(redrawn, rng.random(genes.shape), genes)

    def _resized(self, included: Booleans, rng: np.random.Generator) -> Booleans:
        """Subsets of 1 to `largest` predictors, by adding or dropping some at random."""
        ranks = (rng.random(included.shape) - included).argsort(axis=1).argsort(axis=1)
        return ranks < included.sum(axis=1, keepdims=True).clip(1, self.largest)


def largest_subset(plots: int, predictors: int) -> int:
    """Three plots a predictor; with fewer, a search over many subsets mostly finds chance fits."""
    return max(1, min(predictors, plots // 3))


def _unseen(included: Booleans, genes: Floats, seen: set[bytes]) -> tuple[Booleans, Floats]:
    """Those never scored before. One that was is either alive or known to be worse."""
    rows = []
    for row, bits in enumerate(np.packbits(included, axis=1)):
        key = bits.tobytes() + genes[row].tobytes()
        if key not in seen:
            seen.add(key)
            rows.append(row)
    return included[rows], genes[rows]
