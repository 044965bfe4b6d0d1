"""Screening predictors by their correlation with the response and with each other."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy.special import betainc

from ..arrays import Floats, Integers
from ..execution.runtime import check_cancelled
from .products import MOST_CANDIDATES, Standardised, strongest_first
from .sweep import COLLINEAR, sweep, sweep_in, vif_cap


class Verdict(IntEnum):
    KEPT = 0
    WEAK = 1  # not significantly correlated with the response
    REDUNDANT = 2  # too closely correlated with a stronger predictor
    INFLATED = 3  # over the cap on variance inflation


@dataclass(frozen=True, eq=False)
class Screening:
    """One value for each predictor."""

    correlations: Floats
    p_values: Floats
    verdicts: Integers
    rivals: Integers  # the stronger predictor that made it redundant, or -1

    @property
    def kept(self) -> Integers:
        return np.flatnonzero(self.verdicts == Verdict.KEPT)


def screen(data: Standardised, max_p: float, max_correlation: float, max_vif: float) -> Screening:
    """Drop the weak predictors, then the redundant ones, then those with the largest VIF.

    A `max_vif` of 0 sets no cap.

    >>> X = np.random.default_rng(0).normal(size=(50, 3))
    >>> y = X[:, 0].copy()
    >>> X[:, 1] = y + X[:, 1] / 10
    >>> [Verdict(v).name for v in screen(Standardised.of(X, y), 0.01, 0.9, 0).verdicts]
    ['KEPT', 'REDUNDANT', 'WEAK']
    """
    cap = vif_cap(max_vif)
    correlations = data.correlations().clip(-1, 1)
    p_values = (
        correlation_p(correlations, data.plots) if data.plots > 2 else np.ones(data.predictors)
    )
    significant = (p_values <= max_p) & data.values[:, :-1].any(axis=0)
    verdicts = np.where(significant, Verdict.KEPT, Verdict.WEAK)
    rivals = np.full(data.predictors, -1)

    ranked = strongest_first(correlations)
    ranked = ranked[significant[ranked]]
    values = data.values[:, ranked]
    mutual = values.T @ values / data.plots
    limit = min(max_correlation, 1 - COLLINEAR)
    left = np.ones(len(ranked), dtype=bool)
    for place, predictor in enumerate(ranked.tolist()):
        if left[place]:
            later = place + 1
            beaten = later + np.flatnonzero(left[later:] & (np.abs(mutual[place, later:]) > limit))
            left[beaten], rivals[ranked[beaten]] = False, predictor
    verdicts[ranked[~left]] = Verdict.REDUNDANT

    if cap < np.inf and left.any():
        places = np.flatnonzero(left)[:MOST_CANDIDATES]
        verdicts[ranked[left]] = Verdict.INFLATED
        verdicts[ranked[places[_within_cap(mutual[np.ix_(places, places)], cap)]]] = Verdict.KEPT
    return Screening(correlations, p_values, verdicts, rivals)


def correlation_p(r: Floats, plots: int) -> Floats:
    """The two-sided p-value of Pearson's r, for t = r √((n − 2) / (1 − r²))."""
    return betainc((plots - 2) / 2, 0.5, 1 - r**2)


def _within_cap(mutual: Floats, cap: float) -> Integers:
    """Of predictors ranked strongest first, drop the largest VIF until all meet `cap`."""
    count = len(mutual)
    swept, inside = sweep_in(np.pad(mutual, (0, 1)), np.arange(count), count, COLLINEAR)
    while True:
        check_cancelled()
        inflation = np.where(inside, -swept.diagonal()[:-1], 0)
        if inflation.max() <= cap or inside.sum() == 1:
            return np.flatnonzero(inside)
        # The last two predictors always tie, and the weaker must be the one to go.
        worst = np.flatnonzero(inflation >= inflation.max() * (1 - COLLINEAR))[-1]
        sweep(swept, worst)
        inside[worst] = False
