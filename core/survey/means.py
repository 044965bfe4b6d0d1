"""The design-based mean of a probability sample, its variance, and its interval."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.special import stdtrit

from ..arrays import Floats, Integers
from .design import SampleDesign, centres

_GRID_NEIGHBOURS = 4
_FEWEST_UNITS_OF_A_GRID = 12
# Neighbouring contrasts share units, so n of them hold about this share of n independent ones.
_GRID_FREEDOM = 0.6


@dataclass(frozen=True)
class SurveyMean:
    mean: float
    variance: float  # of the mean; NaN if there is only one sampling unit
    df: int
    skewness: float = 0.0  # of the mean

    @property
    def se(self) -> float:
        return math.sqrt(self.variance)

    def interval(self, confidence: float = 0.95, stretch: float = 1.0) -> tuple[float, float]:
        """Student's t interval, lengthened on the side of the long tail.

        A sample that misses the few large values has both a low mean and a small error. Hall's
        (1992) cubic g(T) = T + γT²/3 + γ²T³/27 + γ/6 takes that skew out of T = (ȳ − μ)/se. The
        short side keeps Student's limit, because γ is itself only an estimate. The upper side is
        at least `stretch` times Student's.

        >>> [round(limit, 2) for limit in SurveyMean(10, 1, 19, skewness=0.2).interval()]
        [7.91, 12.53]
        """
        near = far = float(stdtrit(self.df, (1 + confidence) / 2))
        if (skew := abs(self.skewness)) > 1e-6:
            far = max(near, 3 / skew * (1 - float(np.cbrt(1 - skew * (near + skew / 6)))))
        below, above = (near, far) if self.skewness > 0 else (far, near)
        return self.mean - below * self.se, self.mean + max(above, stretch * near) * self.se


def survey_mean(
    values: Floats, design: SampleDesign, stratum_draws: Integers | None = None
) -> SurveyMean:
    """ȳ = Σwy / Σw, with the linearised variance Σₕ mₕ/(mₕ − 1) Σ(z − z̄ₕ)².

    z is a unit's sum of w(y − ȳ)/Σw, and mₕ the units in stratum h. Sampling is taken as with
    replacement. The only unit of a stratum is compared with the overall mean, which errs on the
    wide side. Strata that cut across clusters only centre the values. On a grid, each unit is
    compared with its neighbours.

    For the plots of a zone, `stratum_draws` says of each how many units its whole stratum has.
    Those outside the zone count as z = 0, since it is chance how many fell inside.

    >>> found = survey_mean(np.array([1.0, 2.0, 3.0, 6.0]), SampleDesign.simple(4))
    >>> found.mean, round(found.variance, 4), found.df
    (3.0, 1.1667, 3)
    """
    shares = design.shares
    mean = float(shares @ values)
    _, first, unit = np.unique(design.units, return_index=True, return_inverse=True)
    if len(first) < 2:
        return SurveyMean(mean, math.nan, 0)
    strata, expected = design.stratum_numbers, np.full(len(values), mean)
    if (strata != strata[first][unit]).any():
        expected = (np.bincount(strata, shares * values) / np.bincount(strata, shares))[strata]
        strata, stratum_draws = 0 * strata, None
    totals, strata = np.bincount(unit, shares * (values - expected)), strata[first]
    sizes, sums = np.bincount(strata)[strata], np.bincount(strata, totals)[strata]
    deviations = totals - np.where(sizes > 1, sums / sizes, 0)
    variance = sizes / np.maximum(sizes - 1, 1) @ deviations**2
    df = max(len(first) - len(np.unique(strata)), 1)
    if stratum_draws is not None:
        variance += ((sizes > 1) * sums**2 / sizes * (1 / sizes - 1 / stratum_draws[first])).sum()
    if design.on_grid and design.places is not None and len(first) >= _FEWEST_UNITS_OF_A_GRID:
        variance = _between_neighbours(totals, centres(design.places, unit))
        df = round(_GRID_FREEDOM * len(first))
    spread = (deviations**2).sum()
    skewness = (deviations**3).sum() / spread**1.5 if spread else 0.0
    return SurveyMean(mean, float(variance), df, float(skewness))


def draws_in_stratum(design: SampleDesign) -> Integers:
    """For each plot, how many units its stratum has."""
    strata, first = design.stratum_numbers, np.unique(design.units, return_index=True)[1]
    return np.bincount(strata[first], minlength=strata.max() + 1)[strata]


def _between_neighbours(totals: Floats, sites: Floats) -> float:
    """A grid follows the landscape's trends, so only what neighbours do not foretell is error."""
    neighbours = KDTree(sites).query(sites, k=_GRID_NEIGHBOURS + 1)[1][:, 1:]
    contrasts = totals - totals[neighbours].mean(axis=1)
    return float(contrasts @ contrasts) * _GRID_NEIGHBOURS / (_GRID_NEIGHBOURS + 1)
