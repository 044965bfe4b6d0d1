"""Standardised plots and their cross-products, which are all that a linear fit needs.

A *gram* is the (p + 1) × (p + 1) matrix of mean cross-products of the standardised predictors and,
last, the response. Once it is known, the cost of a fit no longer depends on the number of plots.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Integers
from ..execution.jit import fast_kernel
from ..learners.fitted.linear import LinearFit

MOST_CANDIDATES = 1000
# A spread this small beside the mean is rounding error.
_CONSTANT = 1e-12


@dataclass(frozen=True, eq=False)
class Standardised:
    """Predictors and, last, the response, with mean 0 and variance 1. A constant becomes 0.

    >>> X = np.array([[1.0], [2.0], [3.0]])
    >>> data = Standardised.of(X, 10 - 2 * X[:, 0])
    >>> data.gram().round(6).tolist()
    [[1.0, -1.0], [-1.0, 1.0]]
    >>> data.equation(np.array([-1.0])).coefficients.round(6).tolist()
    [-2.0]
    """

    values: Floats
    means: Floats
    scales: Floats
    columns: Integers  # where each predictor stands in the original table

    @classmethod
    def of(cls, X: Floats, y: Floats) -> Standardised:
        values = np.empty((len(y), X.shape[1] + 1))
        values[:, :-1], values[:, -1] = X, y
        means, scales = _standardise(values)
        return cls(values, means, scales, np.arange(X.shape[1]))

    @property
    def plots(self) -> int:
        return len(self.values)

    @property
    def predictors(self) -> int:
        return len(self.columns)

    def gram(self) -> Floats:
        return self.values.T @ self.values / self.plots

    def correlations(self) -> Floats:
        """Pearson's r of each predictor with the response."""
        return self.values[:, -1] @ self.values[:, :-1] / self.plots

    def keep(self, predictors: Integers) -> Standardised:
        """The data of some predictors, in their original order."""
        kept = np.append(np.sort(predictors), self.predictors)
        values = self.values.take(kept, axis=1)
        return Standardised(values, self.means[kept], self.scales[kept], self.columns[kept[:-1]])

    def equation(self, coefficients: Floats, width: int | None = None) -> LinearFit:
        """Standardised coefficients in the original units.

        The equation has a term for each of the table's `width` columns, or else only for the
        coefficients that are not zero.
        """
        slopes = coefficients * self.scales[-1] / self.scales[:-1]
        intercept = float(self.means[-1] - slopes @ self.means[:-1])
        if width is None:
            return LinearFit(intercept, slopes[coefficients != 0])
        terms = np.zeros(width)
        terms[self.columns] = slopes
        return LinearFit(intercept, terms)


def standardise(X: Floats, y: Floats, notes: list[str]) -> Standardised:
    """The data for a fit, with no more predictors than a gram can sensibly hold."""
    data = Standardised.of(X, y)
    if data.predictors <= MOST_CANDIDATES:
        return data
    notes.append(
        f"Linear methods take at most {MOST_CANDIDATES:,} predictors, so the fit screened them "
        "and kept those most correlated with the response."
    )
    return data.keep(strongest_first(data.correlations())[:MOST_CANDIDATES])


def strongest_first(correlations: Floats) -> Integers:
    """Predictors by falling |r|. Rounding makes the first of two copies win on any computer."""
    return np.argsort(-np.abs(correlations).round(12), kind="stable")


@fast_kernel
def _standardise(values: Floats) -> tuple[Floats, Floats]:
    """In place and row by row: numpy's column reductions cost more than the rest of a small fit."""
    plots, width = values.shape
    means, scales, factors = np.zeros(width), np.zeros(width), np.zeros(width)
    for plot in range(plots):
        for column in range(width):
            means[column] += values[plot, column] - values[0, column]
    for column in range(width):
        means[column] = values[0, column] + means[column] / plots
    for plot in range(plots):
        for column in range(width):
            values[plot, column] -= means[column]
            scales[column] += values[plot, column] ** 2
    for column in range(width):
        spread = np.sqrt(scales[column] / plots)
        varies = spread > _CONSTANT * abs(means[column])
        scales[column] = spread if varies else 1.0
        factors[column] = 1 / spread if varies else 0.0
    for plot in range(plots):
        for column in range(width):
            values[plot, column] *= factors[column]
    return means, scales
