"""Zones that each have a direct estimate with a known error: the model of Fay and Herriot."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize_scalar

from ..arrays import Floats


def fay_herriot(direct: Floats, variances: Floats, X: Floats) -> tuple[Floats, Floats]:
    """Each zone's EBLUP (1 − B) y + B xᵀβ, and its mean squared error (Datta and Lahiri 2000).

    B = ψ/(A + ψ), where ψ is the variance of y, and A that of the zones about the line, by REML.
    `X` has no constant. A zone whose y is NaN gets xᵀβ.
    """
    X, known = np.column_stack([np.ones(len(X)), X - X.mean(axis=0)]), ~np.isnan(direct)
    y, psi, sampled = direct[known], variances[known], X[known]

    def fit(between: float) -> tuple[Floats, Floats, float]:
        weights = 1 / (between + psi)
        covariance = np.linalg.inv((sampled.T * weights) @ sampled)
        line = covariance @ (sampled.T * weights) @ y
        misfit = weights @ (y - sampled @ line) ** 2 - np.log(weights).sum()
        return line, covariance, misfit - np.linalg.slogdet(covariance)[1]

    most = 10 * (y.var() + psi.mean())
    between = minimize_scalar(
        lambda a: fit(a)[2], bounds=(0, most), options={"xatol": most / 1e12}
    ).x
    line, covariance, _ = fit(between)
    means, of_line = X @ line, ((X @ covariance) * X).sum(axis=1)
    errors, shrink = between + of_line, psi / (between + psi)
    of_between = 4 / ((between + psi) ** -2.0).sum() / (between + psi)
    means[known] += (1 - shrink) * (y - means[known])
    errors[known] = psi * (1 - shrink) + shrink**2 * (of_line[known] + of_between)
    return means, errors
