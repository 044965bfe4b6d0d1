"""The share of an area above a threshold, from the map's errors and not from its pixels alone."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from ..arrays import Floats
from ..mapping.intervals import IntervalCalibration
from .evidence import Evidence

_FEWEST_PLOTS = 10
_MOST_THRESHOLDS = 8
# However well the errors fit, a sample is not worth more than this many times its size.
_MOST_GAIN = 4


def shares_above(
    evidence: Evidence, thresholds: Sequence[float], confidence: float
) -> pd.DataFrame | None:
    """A row a threshold; by default, round values. None without a map, or with very few plots.

    The held-out errors give each place a chance of lying above the threshold. The estimate is the
    mean chance over the area, corrected like GREG by how the plots turned out. Its interval is
    Clopper and Pearson's, for the size of a simple sample that would be as precise.
    """
    sample, values = evidence.sample, evidence.map_values
    if values is None or len(sample.observed) < _FEWEST_PLOTS or not np.ptp(sample.observed):
        return None
    errors = IntervalCalibration.of(sample.observed, sample.predicted[None])
    draws, tail, rows = sample.design.draws, (1 - confidence) / 2, []
    for threshold in thresholds or round_thresholds(sample.observed):
        chances, above = errors.chance_above(values, threshold), sample.observed > threshold
        residual = sample.mean_of(above - errors.chance_above(sample.predicted, threshold))
        share = float(np.clip(chances.mean() + residual.mean, 0, 1))
        variance = residual.variance + chances.var() / len(values)
        size: float = draws
        if np.ptp(above.astype(int)) and 0 < share < 1:
            size = min(float(share * (1 - share) / variance), _MOST_GAIN * draws)
        hits, misses = share * size, (1 - share) * size
        low = betaincinv(hits, misses + 1, tail) if hits else 0.0
        high = betaincinv(hits + 1, misses, 1 - tail) if misses else 1.0
        rows.append(
            {
                "threshold": threshold,
                "share": share,
                "ci_low": np.nan if evidence.doubt else low,
                "ci_high": np.nan if evidence.doubt else high,
                "area_ha": share * evidence.hectares[0],
                "of_map": np.mean(values > threshold),
            }
        )
    return pd.DataFrame(rows)


def round_thresholds(values: Floats) -> list[float]:
    """
    >>> round_thresholds(np.array([12.0, 340.0]))
    [50.0, 100.0, 150.0, 200.0, 250.0, 300.0]
    """
    least = np.ptp(values) / _MOST_THRESHOLDS
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= least)
    return (step * np.arange(values.min() // step + 1, math.ceil(values.max() / step))).tolist()
