"""Splits-based estimators of an area's mean."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Booleans, Floats, Integers
from .means import SurveyMean, survey_mean


@dataclass(frozen=True, eq=False)
class Sample:
    """Field plots and their design. `predicted` is held out, and NaN where there is none."""

    observed: Floats
    predicted: Floats
    clusters: Integers | None = None
    weights: Floats | None = None
    strata: Integers | None = None

    def take(self, plots: Booleans | Integers) -> Sample:
        return replace(self, **{k: v[plots] for k, v in vars(self).items() if v is not None})

    @property
    def units(self) -> int:
        """How many independent draws there are: clusters, or else plots."""
        return len(self.observed if self.clusters is None else np.unique(self.clusters))

    def mean_of(self, values: Floats) -> SurveyMean:
        return survey_mean(values, self.clusters, self.weights, self.strata)


@dataclass(frozen=True)
class Estimate:
    estimator: str
    n: int
    mean: float
    se: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    relative_efficiency: float = math.nan
    df: int | None = None


def estimate_mean(
    sample: Sample, map_mean: float, confidence: float = 0.95, fewest_units: int = 2
) -> list[Estimate]:
    """`srs`, the plots' mean, and `greg`, the map's mean plus the mean residual.

    GREG's variance is that of the mean residual, so a better map narrows the interval and a biased
    one does not bias the estimate. Relative efficiency is the ratio of the two variances. With too
    few plots the map's own mean is given as `synthetic`, with no interval: its bias is unknown.

    >>> plots = Sample(np.array([10.0, 20, 30, 40]), np.array([12.0, 18, 27, 39]))
    >>> [(e.estimator, e.mean, round(e.se, 2)) for e in estimate_mean(plots, map_mean=30)]
    [('srs', 25.0, 6.45), ('greg', 31.0, 1.08)]
    """
    tested = sample.take(~np.isnan(sample.predicted))
    synthetic = Estimate("synthetic", len(tested.observed), map_mean)
    if sample.units < fewest_units:
        return [synthetic]
    field = sample.mean_of(sample.observed)
    srs = _with_interval("srs", sample, field, confidence, field.variance)
    if tested.units < fewest_units:
        return [srs, synthetic]
    residual = tested.mean_of(tested.observed - tested.predicted)
    corrected = replace(residual, mean=map_mean + residual.mean)
    return [srs, _with_interval("greg", tested, corrected, confidence, field.variance)]


def _with_interval(
    estimator: str, sample: Sample, found: SurveyMean, confidence: float, field_variance: float
) -> Estimate:
    margin = found.half_width(confidence)
    efficiency = field_variance / found.variance if found.variance else math.nan
    limits = found.mean - margin, found.mean + margin
    return Estimate(
        estimator, len(sample.observed), found.mean, found.se, *limits, efficiency, found.df
    )
