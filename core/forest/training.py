"""Plots prepared once for any number of forests."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, Floats, Integers
from ..execution.runtime import check_cancelled
from ..fitting.folds import whole_units
from .walk import single_precision

_RANKS = 2**16
_VALUES_RANKED_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Predictors with their ranks, and the response scaled to run from 0 to 1."""

    values: Array  # float32, plots × predictors
    ranks: Array  # uint16, predictors × plots; equal values share a rank
    target: Floats  # (y − offset) / scale
    offset: float
    scale: float
    groups: Array  # uint32, numbered from 0; the units that the bootstrap draws

    @classmethod
    def of(cls, X: Floats, y: Floats, groups: Integers | None = None) -> TrainingSet:
        values = np.array(single_precision(X), order="C")
        offset, scale = float(y.min()), float(np.ptp(y)) or 1.0
        target = (y.astype(np.float64) - offset) / scale
        units = whole_units(len(y), groups)
        return cls(values, _ranks(values), target, offset, scale, units.astype(np.uint32))

    @property
    def plots(self) -> int:
        return self.values.shape[0]

    @property
    def predictors(self) -> int:
        return self.values.shape[1]

    def take(self, columns: Sequence[int] | Integers) -> TrainingSet:
        """The same plots with only these predictors."""
        return replace(
            self, values=self.values.take(columns, axis=1), ranks=self.ranks.take(columns, axis=0)
        )

    def at_most(self, plots: int, seed: int) -> TrainingSet:
        """A random part of the plots, if there are more."""
        if self.plots <= plots:
            return self
        rows = np.random.default_rng(seed).permutation(self.plots)[:plots]
        return TrainingSet.of(
            self.values[rows], self.offset + self.scale * self.target[rows], self.groups[rows]
        )

    def with_shuffled(self, columns: Integers, random: np.random.Generator) -> TrainingSet:
        """These predictors, followed by a copy of each of `columns`, shuffled on its own."""
        plots = np.arange(self.plots, dtype=np.int32)
        orders = random.permuted(np.tile(plots, (len(columns), 1)), axis=1)
        return replace(
            self,
            values=np.ascontiguousarray(np.hstack([self.values, self.values[orders.T, columns]])),
            ranks=np.vstack([self.ranks, self.ranks[columns[:, None], orders]]),
        )


def _ranks(values: Array) -> Array:
    plots, predictors = values.shape
    ranks = np.empty((predictors, plots), np.uint16)
    step = max(1, _VALUES_RANKED_AT_ONCE // plots)
    for start in range(0, predictors, step):
        check_cancelled()
        columns = np.ascontiguousarray(values[:, start : start + step].T)
        order = np.argsort(columns, axis=1)
        ascending = np.take_along_axis(columns, order, axis=1)
        rising = np.zeros(order.shape, np.int64)
        np.cumsum(ascending[:, 1:] > ascending[:, :-1], axis=1, out=rising[:, 1:])
        if plots > _RANKS:  # neighbours then share a rank, which only large nodes look at
            rising = rising * _RANKS // np.maximum(rising[:, -1:] + 1, _RANKS)
        np.put_along_axis(ranks[start : start + step], order, rising, axis=1)
    return ranks
