"""Design-based estimators of an area's mean."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Integers
from .design import SampleDesign
from .means import SurveyMean, survey_mean

_TAIL_PLOTS = 16
_SKEW_BY_VARIATION, _SYMMETRIC_VARIATION = 2.5, 0.5
_FEWEST_DRAWS_FOR_SKEW = 20


@dataclass(frozen=True, eq=False)
class Sample:
    """The plots of an area or of one of its zones, each with a prediction that has not seen it."""

    observed: Floats
    predicted: Floats
    design: SampleDesign
    stratum_draws: Integers | None = None  # see `survey_mean`

    def take(self, plots: Integers) -> Sample:
        draws = None if self.stratum_draws is None else self.stratum_draws[plots]
        return Sample(self.observed[plots], self.predicted[plots], self.design.take(plots), draws)

    def mean_of(self, values: Floats) -> SurveyMean:
        return survey_mean(values, self.design, self.stratum_draws)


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

    def without_interval(self) -> Estimate:
        return replace(self, se=math.nan, ci_low=math.nan, ci_high=math.nan)


def estimate_mean(sample: Sample, map_mean: float, confidence: float = 0.95) -> list[Estimate]:
    """`srs`, the plots' mean, and `greg`, the map's mean plus the mean residual.

    GREG's variance is that of the mean residual, so a better map narrows the interval and a biased
    one does not bias the estimate. Relative efficiency is the ratio of the two variances.

    >>> observed, predicted = np.array([[10.0, 20, 30, 40], [12, 18, 27, 39]])
    >>> plots = Sample(observed, predicted, SampleDesign.simple(4))
    >>> [(e.estimator, e.mean, round(e.se, 2)) for e in estimate_mean(plots, map_mean=30)]
    [('srs', 25.0, 6.45), ('greg', 31.0, 1.08)]
    """
    plots = len(sample.observed)
    field, residual = map(sample.mean_of, (sample.observed, sample.observed - sample.predicted))
    assisted = replace(residual, mean=map_mean + residual.mean)
    estimates = []
    for name, found, stretch in (
        ("srs", field, 1.0),
        ("greg", assisted, _unseen_tail(sample, field)),
    ):
        gain = field.variance / found.variance if found.variance else math.nan
        limits = found.interval(confidence, stretch)
        estimate = Estimate(name, plots, found.mean, found.se, *limits, gain, found.df)
        # Plots that are all alike, such as all zero, say nothing of how much the rest varies.
        alike = sample.observed.min() == sample.observed.max()
        estimates.append(estimate.without_interval() if alike else estimate)
    return estimates


def _unseen_tail(sample: Sample, field: SurveyMean) -> float:
    """How far to stretch GREG's upper limit when the response has a long tail.

    A map under-predicts the richest places, and a sample that misses them shows no skew in its
    residuals. It still shows skew in the response, or at least, for a stock, a spread too large
    beside its mean to be symmetric. The constants are from simulation.
    """
    draws, centred = sample.design.draws, sample.observed - field.mean
    spread = float(np.mean(centred**2))
    of_plots = float(np.mean(centred**3)) / spread**1.5 if spread else 0.0
    skewness = min(of_plots, field.skewness * math.sqrt(draws))
    if sample.observed.min() >= 0 < field.mean:
        variation = field.se * math.sqrt(draws) / field.mean
        skewness = max(skewness, _SKEW_BY_VARIATION * (variation - _SYMMETRIC_VARIATION))
    return 1 + _TAIL_PLOTS * max(skewness, 0) / max(draws, _FEWEST_DRAWS_FOR_SKEW)
