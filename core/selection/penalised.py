"""What the penalised selectors share."""

from __future__ import annotations

from abc import abstractmethod

import numpy as np

from ..arrays import Floats, Integers
from ..linear.products import standardise
from ..linear.tuning import InnerFolds, Tuning
from .base import Curve, Selector


class PenalisedSelector(Selector):
    """Keeps the predictors that are not zero at the penalty that cross-validates best.

    After `fit`, `penalty_` is that λ, on the scale of the standardised data.
    """

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def _select(self, X: Floats, y: Floats, groups: Integers | None) -> Integers:
        data = standardise(X, y, self.notes_)
        tuning = self._tune(InnerFolds.of(data.values, groups, self.random_state))
        coefficients = tuning.coefficients
        self.penalty_ = float(tuning.penalties[tuning.best])
        self.equation_ = data.equation(coefficients)
        logs, rmse = np.log10(tuning.penalties), np.sqrt(tuning.errors) * data.scales[-1]
        self.curves_ += [
            Curve("Choice of the penalty", "log₁₀ λ", "Inner RMSE", logs, rmse, logs[tuning.best])
        ]
        return data.columns[coefficients != 0]

    @abstractmethod
    def _tune(self, folds: InnerFolds) -> Tuning: ...
