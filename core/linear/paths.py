"""Penalised coefficients for a falling series of penalties λ, from a gram.

Both solvers minimise RSS / 2n + Σ penalty(βⱼ) by exact linear solves on the *active* predictors,
those that are not zero. Coordinate descent alone needs thousands of passes when predictors are as
correlated as bands, textures and height percentiles are. They share a Cholesky factor, and so a
file.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Integers
from ..execution.jit import fast_kernel, inline

_SINGULAR = 1e-10
_TINY_PIVOT = 1e-4
_CONVERGED = 1e-9
_MOST_ROUNDS = 500
# The pieces of the SCAD penalty, by |β|: zero, up to λ, up to aλ, and beyond.
_ZERO, _LINEAR, _CURVED, _FLAT = range(4)


@fast_kernel
def lasso_path(gram: Floats, penalties: Floats, non_negative: bool) -> Floats:
    """Lasso coefficients, a row for each penalty.

    The solution is linear in λ until a predictor enters or leaves, so the whole path is followed
    exactly in about p steps, however many penalties are asked for.
    """
    width = len(gram) - 1
    path = np.zeros((len(penalties), width))
    gradient = gram[-1, :-1].copy()
    factor, active = np.empty((width, width)), np.empty(width, np.int64)
    coefficients, direction, slope = np.zeros(width), np.empty(width), np.empty(width)
    barred = np.zeros(width, np.bool_)  # active, or a combination of the active ones
    level = penalties[0]
    for predictor in range(width):
        level = max(level, abs(gradient[predictor]))
    size = written = 0
    for _ in range(_MOST_ROUNDS * len(gram)):
        # How the coefficients and the gradient move as λ falls by 1.
        for place in range(size):
            direction[place] = np.sign(gradient[active[place]])
        _solve(factor, size, direction)
        slope[:] = 0.0
        for place in range(size):
            _add_row(slope, gram, active[place], direction[place])

        # How far λ can fall before a gradient reaches ±λ or a coefficient reaches zero.
        step, entering, leaving = np.inf, -1, -1
        for predictor in range(width):
            for sign in (1.0, -1.0):
                closing = 1 - sign * slope[predictor]
                if barred[predictor] or closing < _SINGULAR or (non_negative and sign < 0):
                    continue
                gap = max(level - sign * gradient[predictor], 0.0)
                if gap < step * closing * (1 - _SINGULAR):
                    step, entering = gap / closing, predictor
        for place in range(size):
            if direction[place] * gradient[active[place]] < 0:
                distance = abs(coefficients[active[place]] / direction[place])
                if distance < step:
                    step, leaving = distance, place

        while written < len(penalties) and level - penalties[written] <= step:
            for place in range(size):
                change = (level - penalties[written]) * direction[place]
                path[written, active[place]] = coefficients[active[place]] + change
            written += 1
        if written == len(penalties):
            break

        level -= step
        for place in range(size):
            coefficients[active[place]] += step * direction[place]
        for predictor in range(width):
            gradient[predictor] -= step * slope[predictor]
        if leaving >= 0:
            coefficients[active[leaving]] = 0.0
            size = _remove(factor, active, size, leaving)
            barred[:] = False
            for place in range(size):
                barred[active[place]] = True
        else:
            barred[entering] = True
            size = _append(factor, active, size, gram, entering, 0.0)
    return path


@fast_kernel
def scad_path(gram: Floats, penalties: Floats, a: float, start: Floats) -> Floats:
    """SCAD coefficients, a row for each penalty: the local minima reached from `start`.

    A pass of coordinate descent settles which piece of the penalty each coefficient lies on.
    There the objective is quadratic, so one Newton step finishes the job.
    """
    width = len(gram) - 1
    path = np.empty((len(penalties), width))
    coefficients, gradient = start.copy(), gram[-1, :-1].copy()
    for predictor in range(width):
        _add_row(gradient, gram, predictor, -coefficients[predictor])
    factor, active = np.empty((width, width)), np.empty(width, np.int64)
    pieces, direction = np.zeros(width, np.int64), np.empty(width)
    size = 0
    for row, penalty in enumerate(penalties):
        for _ in range(_MOST_ROUNDS):
            if _descend(gram, coefficients, gradient, penalty, a) < _CONVERGED:
                break
            for _ in range(width):
                if _find_pieces(pieces, coefficients, penalty, a):
                    size = _factorise(factor, active, gram, pieces, a)
                for place in range(size):
                    value = coefficients[active[place]]
                    pull = min(penalty, max(a * penalty - abs(value), 0.0) / (a - 1))
                    direction[place] = gradient[active[place]] - np.sign(value) * pull
                _solve(factor, size, direction)
                if _advance(gram, coefficients, gradient, active, size, direction, penalty, a):
                    break
        for predictor in range(width):
            path[row, predictor] = coefficients[predictor]
    return path


@inline
def _descend(
    gram: Floats, coefficients: Floats, gradient: Floats, penalty: float, a: float
) -> float:
    """Minimise over each coefficient in turn, and return the largest change."""
    largest = 0.0
    for predictor in range(len(coefficients)):
        # Overstating a small variance keeps this convex, and only shortens the step.
        variance = max(gram[predictor, predictor], 1.0)
        target = variance * coefficients[predictor] + gradient[predictor]
        if abs(target) <= penalty * (1 + variance):
            excess = abs(target) - penalty
            magnitude = excess / variance if excess > _SINGULAR * penalty else 0.0
        elif abs(target) <= a * penalty * variance:
            magnitude = ((a - 1) * abs(target) - a * penalty) / ((a - 1) * variance - 1)
        else:
            magnitude = abs(target) / variance
        change = np.sign(target) * magnitude - coefficients[predictor]
        if change != 0:
            coefficients[predictor] += change
            _add_row(gradient, gram, predictor, -change)
            largest = max(largest, abs(change))
    return largest


@inline
def _piece(value: float, penalty: float, a: float) -> int:
    return int(value != 0) + int(abs(value) > penalty) + int(abs(value) > a * penalty)


@inline
def _find_pieces(pieces: Integers, coefficients: Floats, penalty: float, a: float) -> bool:
    """Update `pieces`, and say whether the Hessian has changed."""
    changed = False
    for predictor in range(len(pieces)):
        piece = _piece(coefficients[predictor], penalty, a)
        changed |= piece != pieces[predictor]
        pieces[predictor] = piece
    return changed


@fast_kernel
def _factorise(factor: Floats, active: Integers, gram: Floats, pieces: Integers, a: float) -> int:
    """Factor the Hessian, leaving out the penalty's curvature wherever it would break convexity."""
    size = 0
    for piece in (_FLAT, _LINEAR, _CURVED):
        for predictor in range(len(pieces)):
            if pieces[predictor] == piece:
                curvature = 1 / (a - 1) if piece == _CURVED else 0.0
                if _append(factor, active, size, gram, predictor, curvature) == size:
                    # Collinear: a tiny pivot lets the step slide along the valley to its end.
                    factor[size, size] = _TINY_PIVOT
                size += 1
    return size


@inline
def _advance(
    gram: Floats,
    coefficients: Floats,
    gradient: Floats,
    active: Integers,
    size: int,
    direction: Floats,
    penalty: float,
    a: float,
) -> bool:
    """Take the Newton step, or stop just inside the next piece. True if it was taken whole."""
    step, stopper, landing = 1.0, -1, 0.0
    for place in range(size):
        value = coefficients[active[place]]
        outwards = direction[place] * value > 0
        edges = (0.0, penalty, a * penalty, np.inf)
        edge = edges[_piece(value, penalty, a) - 1 + outwards]
        distance = abs((edge - abs(value)) / direction[place])
        if distance < step:
            nudge = 1 + _SINGULAR if outwards else 1 - _SINGULAR
            step, stopper, landing = distance, place, np.sign(value) * edge * nudge
    for place in range(size):
        predictor = active[place]
        change = landing - coefficients[predictor] if place == stopper else step * direction[place]
        coefficients[predictor] += change
        _add_row(gradient, gram, predictor, -change)
    return stopper < 0


@inline
def _add_row(total: Floats, gram: Floats, row: int, weight: float) -> None:
    for column in range(len(total)):
        total[column] += weight * gram[row, column]


@inline
def _solve_lower(factor: Floats, size: int, values: Floats) -> None:
    for row in range(size):
        rest = values[row]
        for column in range(row):
            rest -= factor[row, column] * values[column]
        values[row] = rest / factor[row, row]


@inline
def _solve(factor: Floats, size: int, values: Floats) -> None:
    """Replace `values` by the x for which L·Lᵀ·x = `values`."""
    _solve_lower(factor, size, values)
    for row in range(size - 1, -1, -1):
        values[row] = solved = values[row] / factor[row, row]
        for column in range(row):
            values[column] -= factor[row, column] * solved


@inline
def _append(
    factor: Floats, active: Integers, size: int, gram: Floats, predictor: int, curvature: float
) -> int:
    """Extend the Cholesky factor, unless the active predictors explain this one; the new size."""
    row = factor[size]
    for place in range(size):
        row[place] = gram[predictor, active[place]]
    _solve_lower(factor, size, row)
    unexplained = gram[predictor, predictor]
    for place in range(size):
        unexplained -= row[place] ** 2
    least = _SINGULAR * gram[predictor, predictor]
    if unexplained - curvature > least:
        unexplained -= curvature
    row[size], active[size] = np.sqrt(unexplained), predictor
    return size + 1 if unexplained > least else size


@inline
def _remove(factor: Floats, active: Integers, size: int, leaving: int) -> int:
    """Delete a row of the Cholesky factor and rotate it back to a triangle; the new size."""
    size -= 1
    for row in range(leaving, size):
        active[row] = active[row + 1]
        for column in range(row + 2):
            factor[row, column] = factor[row + 1, column]
    for pivot in range(leaving, size):
        length = np.hypot(factor[pivot, pivot], factor[pivot, pivot + 1])
        cosine, sine = factor[pivot, pivot] / length, factor[pivot, pivot + 1] / length
        for row in range(pivot, size):
            left, right = factor[row, pivot], factor[row, pivot + 1]
            factor[row, pivot] = cosine * left + sine * right
            factor[row, pivot + 1] = cosine * right - sine * left
    return size
