"""How little a method's choice changes with its training plots. Rows are splits."""

from __future__ import annotations

import numpy as np

from ..arrays import Array, Booleans


def stability_ratio(values: Array) -> float:
    """Variance between the predictors over variance within each: a one-way F ratio.

    Of standardised coefficients it is Fβ, and of 0/1 selections Fα. Larger is steadier, and a
    choice that never changes gives infinity. It describes; it is not a test.

    >>> round(stability_ratio(np.array([[1, 0], [1, 0], [1, 1]])), 6)
    4.0
    """
    between, within = stability_variances(values)
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.divide(between, within))


def stability_variances(values: Array) -> tuple[float, float]:
    """Between the predictors, and within each."""
    if min(values.shape) < 2:
        return np.nan, np.nan
    between = len(values) * values.mean(axis=0).var(ddof=1)
    return float(between), float(values.var(axis=0, ddof=1).mean())


def nogueira_index(selections: Booleans) -> float:
    """Φ = 1 − [M/(M−1)]·mean(f(1−f)) / [(k̄/p)(1 − k̄/p)], after Nogueira et al. (2018).

    f is each predictor's frequency over M selections of mean size k̄. Φ is 1 for identical
    selections, near 0 for random ones, and undefined if none or all predictors are chosen.

    >>> nogueira_index(np.array([[True, False], [True, False]]))
    1.0
    """
    share = selections.mean()
    if len(selections) < 2 or share in (0, 1):
        return np.nan
    return float(1 - selections.var(axis=0, ddof=1).mean() / (share * (1 - share)))
