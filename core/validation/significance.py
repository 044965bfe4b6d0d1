"""Tests of the differences between methods. A test that the data do not define gives NaN."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special, stats

from ..arrays import Floats
from .metrics import ratio

_MOST_FOR_SHAPIRO = 5_000
_FEWEST_FOR_NORMALITY = 5
# Plots train each other's models, so a mean of held-out errors varies about this much more than
# one of independent errors. Chosen by simulation: see benchmarks/checks/verdict.py.
SHARED_TRAINING = 1.25


class Outcome(NamedTuple):
    statistic: float
    p: float


UNDEFINED = Outcome(np.nan, np.nan)


def holm(p: Floats) -> Floats:
    """p-values adjusted for their number, by Holm's step-down rule.

    >>> holm(np.array([0.04, 0.01, np.nan, 0.03])).round(2).tolist()
    [0.06, 0.03, nan, 0.06]
    """
    tests = np.count_nonzero(~np.isnan(p))
    order = np.argsort(p)[:tests]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(tests, 0, -1)), 1)
    return adjusted


def paired_t(values: Floats, overlap: float = 0.0) -> tuple[Floats, Floats]:
    """t and its two-sided p for each column of `values` less each other: t = d̄/√[(1/J + r)s²].

    The J rows are paired. Folds share training plots, so their scores are not independent;
    `overlap` r = n_test/n_train is the correction of Nadeau and Bengio. 0 gives the plain test.
    """
    rows, columns = values.shape
    t = np.full((columns, columns), np.nan)
    # Methods that fit the same model by different routes differ by rounding error alone.
    rounding = 1e-9 * np.abs(np.nan_to_num(values)).mean()
    for column in range(columns if rows > 1 else 0):
        differences = values[:, [column]] - values
        spread = differences.std(axis=0, ddof=1)
        spread[spread < rounding] = 0
        t[column] = ratio(differences.mean(axis=0), spread * np.sqrt(1 / rows + overlap))
    return t, 2 * special.stdtr(rows - 1, -np.abs(t))


def paired_errors(squares: Floats) -> tuple[Floats, Floats]:
    """The verdict on two methods: `paired_t` of the squared errors of independent units."""
    return paired_t(squares, (SHARED_TRAINING - 1) / len(squares))


class AlignedRanks(NamedTuple):
    overall: Outcome
    mean_ranks: Floats
    z: Floats  # each method less each other
    p: Floats


def aligned_ranks(values: Floats) -> AlignedRanks:
    """Friedman's aligned-ranks test of n blocks (rows) and k methods.

    Each block's mean is taken off and all N = nk values are ranked together. With rank sums Rj of
    methods and Ri of blocks, T = (k−1)[ΣRj² − kn²(N+1)²/4] / [N(N+1)(2N+1)/6 − ΣRi²/k] is χ² on
    k−1 degrees of freedom. Two methods differ by z = (difference of mean ranks)/√(ck(N+1)/6).
    Alignment widens the variance by c = k/(k−1). The published z lacks that factor, and so rejects
    10 to 15% of true nulls.

    >>> errors = np.array([[1.0, 2, 6], [2, 7, 9], [3, 4, 14], [5, 1, 12]])
    >>> round(aligned_ranks(errors).overall.p, 6)
    0.064211
    """
    n, k = values.shape
    total = n * k
    aligned = values - values.mean(axis=1, keepdims=True)
    # Rounding error must not break ties: it would rank two copies of one model apart.
    aligned = np.round(aligned / (np.abs(values).mean() or 1), 9)
    ranks = stats.rankdata(aligned).reshape(n, k)
    between = (ranks.sum(axis=0) ** 2).sum() - k * n**2 * (total + 1) ** 2 / 4
    within = total * (total + 1) * (2 * total + 1) / 6 - (ranks.sum(axis=1) ** 2).sum() / k
    statistic = float(ratio((k - 1) * between, within))
    mean_ranks = ranks.mean(axis=0)
    z = (mean_ranks[:, None] - mean_ranks) / np.sqrt(k**2 * (total + 1) / 6 / max(k - 1, 1))
    overall = Outcome(statistic, float(special.chdtrc(k - 1, statistic)))
    return AlignedRanks(overall, mean_ranks, z, 2 * special.ndtr(-np.abs(z)))


def shapiro_p(values: Floats) -> float:
    """The Shapiro–Wilk test of normality, on at most 5,000 evenly spaced values."""
    values = values[:: -(-len(values) // _MOST_FOR_SHAPIRO)]
    if len(values) < _FEWEST_FOR_NORMALITY or not np.ptp(values):
        return np.nan
    return float(stats.shapiro(values / np.ptp(values)).pvalue)


def lilliefors_p(values: Floats) -> float:
    """Lilliefors' test of normality, by the Dallal–Wilkinson formula. 0.1 means 0.1 or more."""
    n = len(values)
    if n < _FEWEST_FOR_NORMALITY or not np.ptp(values):
        return np.nan
    normal = special.ndtr((np.sort(values) - values.mean()) / values.std(ddof=1))
    gap = np.abs(normal - (np.arange(n) + 0.5) / n).max() + 0.5 / n
    if n > 100:
        gap, n = gap * (n / 100) ** 0.49, 100
    scaled = gap * np.sqrt(n + 2.78019)
    log_p = -7.01256 * scaled**2 + 2.99587 * scaled - 0.122119 + 0.974598 / n**0.5 + 1.67997 / n
    return float(min(np.exp(log_p), 0.1))


def equal_variances(values: Floats) -> Outcome:
    """Levene's test, about the medians, that the columns vary alike."""
    if min(values.shape) < 2 or len(values) < _FEWEST_FOR_NORMALITY:
        return UNDEFINED
    with np.errstate(divide="ignore", invalid="ignore"):
        return Outcome(*map(float, stats.levene(*values.T)))


class Line(NamedTuple):
    intercept: float
    slope: float
    f: float
    p: float


def one_to_one(observed: Floats, predicted: Floats) -> Line:
    """The regression of observed on predicted, and the joint F-test that it is (0, 1).

    F = [(Σ(y − ŷ)² − SSE)/2] / [SSE/(n − 2)]. A small p means lack of fit.
    """
    n = len(observed)
    if n < 3 or not np.ptp(predicted):
        return Line(np.nan, np.nan, np.nan, np.nan)
    centred = predicted - predicted.mean()
    slope = centred @ observed / (centred @ centred)
    intercept = observed.mean() - slope * predicted.mean()
    about_line = np.sum((observed - intercept - slope * predicted) ** 2)
    gain = max(np.sum((observed - predicted) ** 2) - about_line, 0)
    f = float(ratio(gain / 2, about_line / (n - 2)))
    return Line(float(intercept), float(slope), f, float(special.fdtrc(2, n - 2, f)))
