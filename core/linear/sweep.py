"""Least squares by the sweep operator, which adds or drops one predictor in O(p²).

In a gram swept on a set S of predictors, with the response last:

- the corner is the residual variance, RSS / TSS;
- for j in S, the last column holds its coefficient, and the diagonal minus its VIF;
- for j outside S, the diagonal holds the share of its variance that S leaves unexplained;
- for any j, last column² / |diagonal| is the change in the corner if j enters or leaves.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Booleans, Floats, Integers
from ..errors import InputError
from ..execution.jit import fast_kernel, inline

# A predictor with less of its variance left than this is a combination of the others.
COLLINEAR = 1e-9
# Residual variance below this is rounding error, and must not decide between subsets.
PERFECT_FIT = 1e-12


def vif_cap(setting: float) -> float:
    """A user's cap on variance inflation factors, where 0 means none."""
    if setting and setting <= 1:
        raise InputError(
            f"A variance inflation factor is never below 1, so a cap of {setting:g} cannot be met. "
            "Give a larger one, such as 10, or 0 for no cap."
        )
    return float(setting or np.inf)


@fast_kernel
def sweep(swept: Floats, pivot: int) -> None:
    """Bring a predictor into the model, or take it out again, in place."""
    diagonal = swept[pivot, pivot]
    pivot_row = swept[pivot].copy()
    for row in range(len(swept)):
        factor = pivot_row[row] / diagonal
        for column in range(len(swept)):
            swept[row, column] -= factor * pivot_row[column]
    for other in range(len(swept)):
        swept[pivot, other] = swept[other, pivot] = pivot_row[other] / abs(diagonal)
    swept[pivot, pivot] = -1 / diagonal


@fast_kernel
def sweep_in(gram: Floats, order: Integers, most: int, tolerance: float) -> tuple[Floats, Booleans]:
    """Add up to `most` predictors in `order`, passing over those that the earlier ones explain.

    Returns the swept gram, and which predictors are in the model.
    """
    swept = gram.copy()
    inside = np.zeros(len(gram) - 1, np.bool_)
    size = 0
    for predictor in order:
        if size < most and swept[predictor, predictor] > tolerance:
            sweep(swept, predictor)
            inside[predictor] = True
            size += 1
    return swept, inside


@fast_kernel
def eliminate(swept: Floats, inside: Booleans, fewest: int, growth: float) -> Floats:
    """Drop the weakest predictor, in place, while that multiplies the RSS by less than `growth`.

    Returns the residual variance at the start and after each step.
    """
    size = inside.sum()
    residuals = np.empty(size + 1)
    residuals[0] = max(swept[-1, -1], PERFECT_FIT)
    steps = 0
    while size - steps > fewest:
        weakest, loss = _weakest(swept, inside)
        if residuals[steps] + loss >= growth * residuals[steps]:
            break
        sweep(swept, weakest)
        inside[weakest] = False
        steps += 1
        residuals[steps] = residuals[steps - 1] + loss
    return residuals[: steps + 1]


@fast_kernel
def step_both_ways(gram: Floats, enter: Floats, remove: Floats, max_vif: float) -> Booleans:
    """Add and drop predictors until none qualifies.

    The k-th predictor enters if it explains more than the share `enter[k - 1]` of the RSS without
    it, and leaves if it explains less than `remove[k - 1]`.
    """
    swept = gram.copy()
    inside = np.zeros(len(gram) - 1, np.bool_)
    size = 0
    for _ in range(20 * len(gram)):  # bounded in case rounding makes a predictor come and go
        residual = max(swept[-1, -1], PERFECT_FIT)
        moving, change = _weakest(swept, inside)
        if size > 0 and change < remove[size - 1] * (residual + change):
            size -= 1
        else:
            moving, change = _strongest(swept, inside, max_vif)
            if size == len(enter) or change <= max(enter[size] * residual, PERFECT_FIT):
                break
            size += 1
        sweep(swept, moving)
        inside[moving] = not inside[moving]
    return inside


@inline
def _change(swept: Floats, predictor: int) -> float:
    return swept[-1, predictor] ** 2 / abs(swept[predictor, predictor])


@inline
def _weakest(swept: Floats, inside: Booleans) -> tuple[int, float]:
    weakest, least = -1, np.inf
    for predictor in range(len(inside)):
        if inside[predictor] and _change(swept, predictor) < least:
            weakest, least = predictor, _change(swept, predictor)
    return weakest, least


@inline
def _strongest(swept: Floats, inside: Booleans, max_vif: float) -> tuple[int, float]:
    strongest, most = -1, 0.0
    for predictor in range(len(inside)):
        if inside[predictor] or swept[predictor, predictor] <= COLLINEAR:
            continue
        gain = _change(swept, predictor)
        # The margin makes the first of two equivalent predictors win, whatever the rounding.
        if gain > most * (1 + COLLINEAR) and _largest_vif(swept, inside, predictor) <= max_vif:
            strongest, most = predictor, gain
    return strongest, most


@inline
def _largest_vif(swept: Floats, inside: Booleans, entering: int) -> float:
    """The largest variance inflation factor that the model would have with one more predictor."""
    own = largest = 1 / swept[entering, entering]
    for other in range(len(inside)):
        if inside[other]:
            largest = max(largest, own * swept[entering, other] ** 2 - swept[other, other])
    return largest
