"""Post-strata, two phases and domains. Each is `estimate_mean` on other values or weights."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from ..arrays import Booleans, Floats, Integers
from ..errors import InputError
from .design import SampleDesign
from .estimators import Estimate, Sample, estimate_mean
from .means import SurveyMean

_FEWEST_UNITS_A_CLASS = 2
_CLUSTERS_A_COEFFICIENT = 10


def plain_mean(sample: Sample, confidence: float) -> Estimate:
    return estimate_mean(sample, 0.0, confidence)[0]


def poststratified(sample: Sample, classes: Integers, sizes: Floats, confidence: float) -> Estimate:
    """Σ Wₕȳₕ: GREG with the classes' means as predictions, and weights that sum to their `sizes`.

    >>> plots = Sample(np.array([1.0, 3, 10, 14]), np.zeros(4), SampleDesign.simple(4))
    >>> poststratified(plots, np.array([0, 0, 1, 1]), np.array([90.0, 10]), 0.95).mean
    3.0
    """
    design, joined = sample.design, joined_classes(sample.design, classes, sizes)
    classes, sizes = joined[classes], np.bincount(joined, sizes) / sizes.sum()
    sampled = np.bincount(classes, design.shares)
    means = np.bincount(classes, design.shares * sample.observed) / sampled
    weighted = replace(design, weights=design.shares * (sizes / sampled)[classes])
    plots = replace(sample, predicted=means[classes], design=weighted)
    found = replace(
        estimate_mean(plots, float(sizes @ means), confidence)[1], estimator="poststratified"
    )
    return stretched(found, (design.draws - 1) / max(design.draws - len(sizes), 1))


def joined_classes(design: SampleDesign, classes: Integers, sizes: Floats) -> Integers:
    """A new number for each class. One with too few plots, or no area, joins the next."""
    pairs = np.unique(np.column_stack([classes, design.unit_numbers]), axis=0)
    joined, number, units, size = np.zeros(len(sizes), np.int64), 0, 0, 0.0
    for index, count in enumerate(np.bincount(pairs[:, 0], minlength=len(sizes)).tolist()):
        joined[index], units, size = number, units + count, size + sizes[index]
        if units >= _FEWEST_UNITS_A_CLASS and size > 0:
            number, units, size = number + 1, 0, 0.0
    return np.minimum(joined, max(number - 1, 0))


def fit_line(y: Floats, X: Floats, design: SampleDesign) -> Floats:
    """Weighted least squares, constant first; on the means of clusters, if there are many."""
    units, shares, width = design.unit_numbers, design.shares, X.shape[1] + 1
    rows = np.column_stack([np.ones(len(y)), X, y])
    if design.draws >= _CLUSTERS_A_COEFFICIENT * width:
        sums = np.column_stack([np.bincount(units, shares * column) for column in rows.T])
        rows, shares = sums / sums[:, :1], sums[:, 0]
    scales = np.abs(rows[:, :-1]).max(axis=0) + np.finfo(float).tiny
    rows = rows * np.sqrt(shares)[:, None]
    line, _, rank, _ = np.linalg.lstsq(rows[:, :-1] / scales, rows[:, -1], rcond=1e-9)
    if rank < width or design.draws < width + 3:
        raise InputError(
            f"The {design.description} cannot fit these {width - 1} PREDICTORS: they are too many, "
            "or one is constant or follows from the others. Choose fewer."
        )
    return line / scales


def with_first_phase(
    srs: Estimate, greg: Estimate, first: SurveyMean, share: float | None
) -> Estimate:
    """GREG where the mean prediction is itself from a sample: its variance adds to the residuals'.

    In a zone, residuals may follow the predictions. The form s·var(ȳ) + (1 − s)·var(ē) allows for
    that (Mandallaz 2013), where s is the `share` of the first phase that was measured.
    """
    variance = greg.se**2 + first.variance
    if share is not None and share <= 1:
        variance = share * srs.se**2 + (1 - share) * greg.se**2
    if not greg.se:
        return greg
    return replace(stretched(greg, variance / greg.se**2), se=math.sqrt(variance))


def for_own_fit(estimate: Estimate, draws: int, coefficients: int) -> Estimate:
    """Residuals of a line are smaller at the plots that it was fitted to than anywhere else."""
    left = draws - coefficients
    return stretched(estimate, (draws - 1) / left * (draws - 2) / (left - 1))


def stretched(estimate: Estimate, variance_ratio: float) -> Estimate:
    """With the interval of a variance that many times as large."""
    mean, factor = estimate.mean, math.sqrt(variance_ratio)
    low, high = (mean + factor * (end - mean) for end in (estimate.ci_low, estimate.ci_high))
    return replace(estimate, ci_low=low, ci_high=high)


def of_domain(
    sample: Sample, inside: Booleans, estimator: Callable[[Sample], Estimate], confidence: float
) -> tuple[float, Estimate, Estimate]:
    """Of a class that only the plots show: its share, mean, and amount per hectare of all."""

    def of(values: Floats) -> Estimate:
        return estimator(replace(sample, observed=values, predicted=0 * values))

    amount, share = of(sample.observed * inside), of(1.0 * inside).mean
    ratio, draws = amount.mean / share, sample.design.take(inside).draws
    # The linearised error of a ratio, with the degrees of freedom of the class's own plots.
    error = of(ratio + inside * (sample.observed - ratio) / share)
    mean = replace(error, n=int(inside.sum()), mean=ratio)
    if draws < _FEWEST_UNITS_A_CLASS or not np.ptp(sample.observed[inside]):
        return share, mean.without_interval(), amount
    df, level = min(draws - 1, mean.df or 1), (1 + confidence) / 2
    wider = (stdtrit(df, level) / stdtrit(mean.df, level)) ** 2 * draws / (draws - 1)
    return share, replace(stretched(mean, wider), df=df), amount
