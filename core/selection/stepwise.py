"""Stepwise regression."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from scipy.special import betaincinv

from ..arrays import Floats, Integers
from ..errors import InputError
from ..linear.least_squares import candidates
from ..linear.sweep import step_both_ways, vif_cap
from .base import Selector


class Stepwise(Selector):
    """Adds the most significant predictor, then drops any that is no longer significant.

    The k-th predictor is tested by F = (RSS without − RSS with) / (RSS with / (n − k − 1)).
    With `max_vif`, a predictor cannot enter if any variance inflation factor would pass it.

    >>> X = np.random.default_rng(0).normal(size=(50, 5))
    >>> Stepwise().fit(X, X[:, 1] - X[:, 3]).selected_.tolist()
    [1, 3]
    """

    def __init__(self, p_enter: float = 0.05, p_remove: float = 0.10, max_vif: float = 0.0) -> None:
        self.p_enter = p_enter
        self.p_remove = p_remove
        self.max_vif = max_vif

    def _select(self, X: Floats, y: Floats, groups: Integers | None) -> Integers:
        if not 0 <= self.p_enter <= self.p_remove <= 1:
            raise InputError(
                f"The p-value to enter ({self.p_enter:g}) must lie between 0 and the p-value to "
                f"remove ({self.p_remove:g}), or predictors would enter and leave without end. "
                "Lower P_ENTER or raise P_REMOVE."
            )
        data = candidates(X, y, self.notes_)
        most = min(data.predictors, data.plots - 2)
        enter = _critical_shares(self.p_enter, data.plots, most)
        remove = _critical_shares(self.p_remove, data.plots, most)
        return data.columns[step_both_ways(data.gram(), enter, remove, vif_cap(self.max_vif))]


@lru_cache(maxsize=64)
def _critical_shares(p_value: float, plots: int, most: int) -> Floats:
    """The F-test for the 1st to `most`-th predictor, as the share of the RSS it must explain."""
    freedom = plots - 2 - np.arange(most)
    return betaincinv(0.5, freedom / 2, 1 - p_value)
