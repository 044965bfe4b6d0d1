"""The design-based mean of a probability sample, and its variance."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ..arrays import Floats, Integers


@dataclass(frozen=True)
class SurveyMean:
    mean: float
    variance: float  # of the mean; NaN if there is only one sampling unit
    df: int

    @property
    def se(self) -> float:
        return math.sqrt(self.variance)

    def half_width(self, confidence: float = 0.95) -> float:
        """Of Student's t interval."""
        return float(stdtrit(self.df, (1 + confidence) / 2)) * self.se


def survey_mean(
    values: Floats,
    clusters: Integers | None = None,
    weights: Floats | None = None,
    strata: Integers | None = None,
) -> SurveyMean:
    """ȳ = Σwy / Σw, with the linearised variance Σₕ mₕ/(mₕ − 1) Σ(z − z̄ₕ)².

    z is a cluster's sum of w(y − ȳ)/Σw, and mₕ the clusters in stratum h. Without clusters each
    plot is one, and equal weights then give s²/n. Sampling is taken as with replacement. The only
    cluster of a stratum is compared with the overall mean, which errs on the wide side.

    Of observations this is the field-only estimate. Of held-out residuals it is the correction
    that the GREG estimator adds to the map's mean, with that estimator's variance.

    >>> survey_mean(np.array([1.0, 2.0, 3.0, 6.0]))
    SurveyMean(mean=3.0, variance=1.1666666666666665, df=3)
    """
    count = len(values)
    shares = np.full(count, 1 / count) if weights is None else weights / weights.sum()
    mean = float(shares @ values)
    stratum = np.zeros(count, int) if strata is None else np.unique(strata, return_inverse=True)[1]
    cluster = np.arange(count) if clusters is None else np.unique(clusters, return_inverse=True)[1]
    units, unit = np.unique(stratum * count + cluster, return_inverse=True)
    if len(units) < 2:
        return SurveyMean(mean, math.nan, 0)
    totals, unit_stratum = np.bincount(unit, shares * (values - mean)), units // count
    sizes = np.bincount(unit_stratum)
    centres = np.where(sizes > 1, np.bincount(unit_stratum, totals) / sizes, 0)
    factors = sizes / np.maximum(sizes - 1, 1)
    variance = factors[unit_stratum] @ (totals - centres[unit_stratum]) ** 2
    return SurveyMean(mean, float(variance), max(len(units) - len(sizes), 1))
