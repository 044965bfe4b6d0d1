"""The non-negative garrote."""

from __future__ import annotations

import numpy as np

from ..execution.runtime import check_cancelled
from ..linear.lasso import tune_lasso
from ..linear.least_squares import SCREENED_NOTE, coefficients_of, fit_all, fit_screened, is_wide
from ..linear.tuning import InnerFolds, Tuning
from .penalised import PenalisedSelector


class Garrote(PenalisedSelector):
    """βⱼ = cⱼbⱼ, where b is the least-squares fit and c ≥ 0 minimises RSS / 2n + λ Σcⱼ (Breiman).

    Each inner fold takes b, and any screening, from its own training plots.

    >>> X = np.random.default_rng(0).normal(size=(50, 5))
    >>> Garrote().fit(X, X[:, 1] - X[:, 3]).selected_.tolist()
    [1, 3]
    """

    def _tune(self, folds: InnerFolds) -> Tuning:
        wide = is_wide(folds.grams.shape[1] - 1, int(folds.plots.min()))
        if wide:
            self.notes_.append(SCREENED_NOTE)
        weights = []
        for gram, plots in zip(folds.grams, folds.plots.tolist(), strict=True):
            check_cancelled()
            weights.append(coefficients_of(*(fit_screened(gram, plots) if wide else fit_all(gram))))
        return tune_lasso(folds, np.array(weights), non_negative=True)
