"""The contract of a learner."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ..arrays import Floats, Integers
from ..fitting.base import PlotEstimator
from .fitted.base import Fitted


class Learner(RegressorMixin, PlotEstimator, ABC):
    """A regressor that scales and tunes itself on the plots it is given, and on no others.

    After `fit`, `fitted_` is the data that predicts, and `tuned_` the settings it chose. One
    that predicts each plot without that plot on the way leaves those values in `held_out_`.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Learner:
        """Plots of one group stay together in any inner validation."""
        self.tuned_: dict[str, float | str] = {}
        self.held_out_: Floats | None = None
        self.fitted_ = self._fit(*self._begin_fit(X, y, groups))
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self, "fitted_")
        return self.fitted_.predict(validate_data(self, X, dtype=np.float64, reset=False))

    @abstractmethod
    def _fit(self, X: Floats, y: Floats, groups: Integers | None) -> Fitted:
        """Must cope with constant and duplicate columns, p > n, and as few as two plots."""
