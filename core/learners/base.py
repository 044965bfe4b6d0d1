"""The contract of a learner."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from ..arrays import Floats, Integers
from ..fitting.base import PlotEstimator
from ..fitting.folds import assign_folds
from .fitted.base import Fitted

_FOLDS = 5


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

    def held_out(self, X: Floats, y: Floats, groups: Integers | None) -> Floats:
        """For the plots that it was fitted to: each one's prediction without its group."""
        if self.held_out_ is not None:
            return self.held_out_
        folds, predicted = assign_folds(len(y), _FOLDS, groups, seed=0), np.full(len(y), y.mean())
        for out in folds == np.unique(folds)[:, None]:
            if np.count_nonzero(~out) > 1:
                others = X[~out], y[~out], None if groups is None else groups[~out]
                predicted[out] = clone(self).fit(*others).predict(X[out])
        return predicted

    @abstractmethod
    def _fit(self, X: Floats, y: Floats, groups: Integers | None) -> Fitted:
        """Must cope with constant and duplicate columns, p > n, and as few as two plots."""
