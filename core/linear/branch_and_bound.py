"""The exact best subset, by branch and bound on the tree of dropped predictors.

A node is a model whose predictors are *fixed* or *free*. Its i-th child drops the i-th free one
and fixes those before it, so every subset occurs once. Dropping never lowers the RSS, so no model
below a child can beat that child's RSS at the size of its fixed part.

Three things keep the tree small. Each node sorts its free predictors by falling importance, so the
big branches are the ones that lack a strong predictor. The bound is on the criterion itself, so
no effort goes into the best subsets of sizes that cannot win. And each free predictor adds to the
bound, because it must either be paid for or be missed; see `_least_weights`.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Booleans, Floats, Integers
from ..execution.jit import fast_kernel, inline
from ..execution.runtime import check_cancelled
from .sweep import PERFECT_FIT

MOST_SEARCHED = 40
_STEPS_BETWEEN_CHECKS = 1_000_000


class _Stack(NamedTuple):
    """The nodes from the root to the current one. Each row describes a node's free predictors."""

    predictors: Integers
    coefficients: Floats
    losses: Floats  # the rise in RSS if each is dropped
    inverse: Floats  # their block of the inverse gram; only the upper triangle is kept
    residual: Floats
    free: Integers
    child: Integers  # the child being visited, counting down
    weights: Floats  # one for each predictor of the gram, the same at every node


def best_subset(
    swept: Floats, inside: Booleans, factors: Floats, offsets: Floats, most_steps: float = np.inf
) -> tuple[Integers, bool]:
    """The subset of a swept model that minimises RSS / TSS · factors[size] + offsets[size].

    The RSS needed for a given score must be a falling, convex function of the size, as it is for
    BIC and Cp. Also says whether the search finished within `most_steps`; if not, the subset is
    the best that it had found.
    """
    members = np.flatnonzero(inside)
    size = len(members)
    losses = swept[-1, members] ** 2 / -swept[members, members]
    order = np.argsort(-losses, kind="stable")
    members = members[order]
    stack = _Stack(
        predictors=np.zeros((size + 1, size), np.int64),
        coefficients=np.zeros((size + 1, size)),
        losses=np.zeros((size + 1, size)),
        inverse=np.zeros((size + 1, size, size)),
        residual=np.full(size + 1, max(swept[-1, -1], PERFECT_FIT)),
        free=np.full(size + 1, size, np.int64),
        child=np.full(size + 1, size, np.int64),
        weights=np.zeros(len(inside)),
    )
    stack.predictors[0], stack.coefficients[0] = members, swept[-1, members]
    stack.losses[0], stack.inverse[0] = losses[order], -swept[members][:, members]
    stack.weights[members] = _least_weights(stack.inverse[0])

    dropped = np.zeros_like(inside)
    depth, best = 0, stack.residual[0] * factors[size] + offsets[size]
    while depth >= 0 and most_steps > 0:
        check_cancelled()
        most_steps -= _STEPS_BETWEEN_CHECKS
        depth, best = _search(stack, depth, best, dropped, factors, offsets)
    return np.flatnonzero(inside & ~dropped), depth < 0


def _least_weights(inverse: Floats) -> Floats:
    """Weights w such that dropping any set of predictors raises the RSS by at least Σwⱼβⱼ².

    The rise is βᵀV⁻¹β, for the set's block V of the inverse gram. V is at most its diagonal times
    the largest eigenvalue of its correlation form, and only shrinks further down the tree.
    """
    spreads = np.sqrt(inverse.diagonal())
    largest = np.linalg.eigvalsh(inverse / spreads / spreads[:, None]).max(initial=1)
    return 1 / (largest * spreads**2)


@fast_kernel
def _search(
    stack: _Stack, depth: int, best: float, dropped: Booleans, factors: Floats, offsets: Floats
) -> tuple[int, float]:
    """Go on for a while, marking in `dropped` what the best model lacks. Done at depth -1."""
    predictors, coefficients, losses, inverse, residuals, free, children, weights = stack
    full_size = predictors.shape[1]
    order = np.empty(full_size, np.int64)
    for _ in range(_STEPS_BETWEEN_CHECKS):
        children[depth] -= 1
        child = children[depth]
        if child < 0:
            depth -= 1
            if depth < 0:
                break
            continue
        size = full_size - depth - 1
        remaining = free[depth] - child - 1
        fixed = size - remaining
        residual = residuals[depth] + losses[depth, child]
        if residual * factors[fixed] + offsets[fixed] >= best:
            continue
        if residual * factors[size] + offsets[size] < best:
            best = residual * factors[size] + offsets[size]
            dropped[:] = False
            for level in range(depth + 1):
                dropped[predictors[level, children[level]]] = True

        # To win, a model needs an RSS under `allowed`, less `price` for each free predictor kept.
        allowed = (best - offsets[fixed]) / factors[fixed]
        price = (allowed - (best - offsets[size]) / factors[size]) / max(remaining, 1)
        least_cost = residual
        ratio = coefficients[depth, child] / inverse[depth, child, child]
        for other in range(child + 1, free[depth]):
            coefficient = coefficients[depth, other] - ratio * inverse[depth, child, other]
            least_cost += min(weights[predictors[depth, other]] * coefficient**2, price)
        if least_cost >= allowed:
            continue

        # The losses alone cost O(p) and usually rule out every grandchild, sparing the O(p²) step.
        _rank_after_drop(coefficients, losses, inverse, depth, child, remaining, order)
        hopeful = remaining
        while hopeful > 0:
            least = fixed + hopeful - 1
            if (residual + losses[depth + 1, hopeful - 1]) * factors[least] + offsets[least] < best:
                break
            hopeful -= 1
        if hopeful > 0:
            _drop(predictors, coefficients, inverse, depth, child, remaining, order)
            depth += 1
            residuals[depth], free[depth], children[depth] = residual, remaining, hopeful
    return depth, best


@inline
def _rank_after_drop(
    coefficients: Floats,
    losses: Floats,
    inverse: Floats,
    depth: int,
    child: int,
    remaining: int,
    order: Integers,
) -> None:
    """Insertion-sort the child's losses, which arrive nearly in order."""
    for count in range(remaining):
        other = child + 1 + count
        share = inverse[depth, child, other] / inverse[depth, child, child]
        coefficient = coefficients[depth, other] - share * coefficients[depth, child]
        variance = inverse[depth, other, other] - share * inverse[depth, child, other]
        loss = coefficient**2 / variance
        place = count
        while place > 0 and losses[depth + 1, place - 1] < loss:
            losses[depth + 1, place], order[place] = losses[depth + 1, place - 1], order[place - 1]
            place -= 1
        losses[depth + 1, place], order[place] = loss, other


@inline
def _drop(
    predictors: Integers,
    coefficients: Floats,
    inverse: Floats,
    depth: int,
    child: int,
    remaining: int,
    order: Integers,
) -> None:
    """Write the child's model, for its free predictors only and in their new order."""
    for row in range(remaining):
        one = order[row]
        share = inverse[depth, child, one] / inverse[depth, child, child]
        predictors[depth + 1, row] = predictors[depth, one]
        coefficients[depth + 1, row] = coefficients[depth, one] - share * coefficients[depth, child]
        for column in range(row, remaining):
            other = order[column]
            before = inverse[depth, min(one, other), max(one, other)]
            inverse[depth + 1, row, column] = before - share * inverse[depth, child, other]
