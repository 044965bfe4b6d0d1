"""Turns regression trees into model trees, whose leaves hold linear equations (Quinlan's M5).

Each node gets a regression on the predictors that are tested at it or below. A node whose equation
errs no more than its subtree, allowing for their parameters, becomes a leaf. M5's smoothing of a
leaf with its ancestors is left out: a forest's mean is smooth already, and it only adds bias.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Array, Floats, Integers
from ..execution.jit import inline, kernel

_MOST_TERMS = 10  # of a node's own equation: those tested nearest to it
_COLLINEAR = 1e-6


@kernel
def fit_equations(
    feature: Array, value: Array, child: Array, draws: Array, X: Array, y: Floats
) -> tuple[Integers, Floats]:
    """For one tree: each node's row in the equations, and those: slopes, then the intercept.

    The tree keeps its shape. Leaves below a pruned node share that node's equation.
    """
    nodes = len(child)
    rows, starts, ends, parents = _partition(feature, value, child, draws, X)
    terms = np.full((nodes, _MOST_TERMS), -1)
    own = np.zeros((nodes, X.shape[1] + 1))
    squares, parameters = np.zeros(nodes), np.zeros(nodes)
    is_leaf, room = child == 0, np.empty((_MOST_TERMS + 5, _MOST_TERMS + 1))
    for node in range(nodes - 1, -1, -1):
        left, plots = np.int64(child[node]), rows[starts[node] : ends[node]]
        count = _merge(terms[node], feature[node], terms[left], terms[left + 1]) if left else 0
        squares[node], parameters[node], drawn = _regress(
            X, y, draws, plots, terms[node, :count], own[node], room
        )
        if left:
            below = squares[left] + squares[left + 1], parameters[left] + parameters[left + 1] + 1
            alone = _adjusted(squares[node], drawn, parameters[node])
            is_leaf[node] = alone <= _adjusted(below[0], drawn, below[1])
            if not is_leaf[node]:
                squares[node], parameters[node] = below

    numbers, equations, count = np.full(nodes, -1), np.empty_like(own), 0
    for node in range(nodes):
        numbers[node] = numbers[parents[node]]
        if is_leaf[node] and numbers[node] < 0:
            for j in range(own.shape[1]):
                equations[count, j] = own[node, j]
            numbers[node], count = count, count + 1
    return numbers, equations[:count].copy()


@kernel
def _partition(
    feature: Array, value: Array, child: Array, draws: Array, X: Array
) -> tuple[Integers, Integers, Integers, Integers]:
    """The drawn plots, ordered so that each node's are a slice; and each node's parent."""
    rows = np.flatnonzero(draws)
    starts = np.zeros(len(child), np.int64)
    ends, parents = starts.copy(), starts.copy()
    ends[0] = len(rows)
    for node in range(len(child)):
        left = np.int64(child[node])
        if left:
            middle = starts[node]
            for i in range(starts[node], ends[node]):
                if X[rows[i], feature[node]] <= value[node]:
                    rows[middle], rows[i] = rows[i], rows[middle]
                    middle += 1
            starts[left], ends[left], parents[left] = starts[node], middle, node
            starts[left + 1], ends[left + 1], parents[left + 1] = middle, ends[node], node
    return rows, starts, ends, parents


@kernel
def _merge(terms: Integers, first: int, left: Integers, right: Integers) -> int:
    """Fill `terms` with `first`, then from the two children in turn. Returns how many."""
    terms[0], count = first, 1
    for i in range(2 * len(terms)):
        term = right[i // 2] if i % 2 else left[i // 2]
        is_new = term >= 0 and count < len(terms)
        for j in range(count):
            is_new &= terms[j] != term
        if is_new:
            terms[count], count = term, count + 1
    return count


@kernel
def _adjusted(squares: float, plots: float, parameters: float) -> float:
    """M5's estimate of the error on unseen plots, up to a factor."""
    if plots <= parameters:
        return np.inf
    return np.sqrt(max(squares, 0.0)) * (plots + 2 * parameters) / (plots - parameters)


@inline
def _regress(
    X: Array,
    y: Floats,
    draws: Array,
    plots: Integers,
    terms: Integers,
    equation: Floats,
    room: Floats,
) -> tuple[float, float, float]:
    """Fill `equation`, adding the best term while that pays.

    Returns its squares, parameters and drawn plots. All nodes work in one `room`, because new
    arrays would cost more than a small node's sums.
    """
    size = len(terms)
    gram, means, row, floors, inside = room, room[-1], room[-2], room[-3], room[-4]
    for i in range(size + 1):
        means[i] = inside[i] = 0
        for j in range(i + 1):
            gram[i, j] = 0
    weight = 0.0
    for plot in plots:
        times = np.float64(draws[plot])
        weight += times
        rest = 1 - times / weight
        for i in range(size + 1):
            row[i] = (X[plot, terms[i]] if i < size else y[plot]) - means[i]
            means[i] += row[i] * times / weight
            for j in range(i + 1):
                gram[i, j] += row[i] * row[j] * times * rest
    for i in range(size + 1):
        floors[i] = _COLLINEAR * gram[i, i]
        for j in range(i):
            gram[j, i] = gram[i, j]
    parameters = 1.0
    while True:
        best, gain = -1, 0.0
        for i in range(size):
            is_free = not inside[i] and gram[i, i] > floors[i]
            if is_free and gram[i, size] ** 2 / gram[i, i] > gain:
                best, gain = i, gram[i, size] ** 2 / gram[i, i]
        now = _adjusted(gram[size, size], weight, parameters)
        if best < 0 or _adjusted(gram[size, size] - gain, weight, parameters + 1) >= now:
            break
        # Gauss–Jordan: the last column of an entered row becomes its slope.
        inside[best], parameters, pivot = True, parameters + 1, gram[best, best]
        for j in range(size + 1):
            gram[best, j] /= pivot
        for i in range(size + 1):
            factor = gram[i, best] * (i != best)
            for j in range(size + 1):
                gram[i, j] -= factor * gram[best, j]
    equation[-1] = means[size]
    for i in range(size):
        if inside[i]:
            equation[terms[i]] = gram[i, size]
            equation[-1] -= gram[i, size] * means[i]
    return gram[size, size], parameters, weight


@kernel
def add_predictions(
    feature: Array, value: Array, child: Array, equations: Floats, X: Array, totals: Floats
) -> None:
    """Of one tree, whose leaves' values are rows of `equations`."""
    for row in range(len(X)):
        node = 0
        while child[node]:
            node = np.int64(child[node]) + (X[row, feature[node]] > value[node])
        equation = equations[np.int64(value[node])]
        total = equation[-1]
        for j in range(X.shape[1]):
            total += equation[j] * X[row, j]
        totals[row] += total


@kernel
def out_of_bag_equations(
    sizes: Array, feature: Array, value: Array, child: Array, draws: Array, X: Array, y: Floats
) -> Floats:
    """By plot: the sum of the predictions of the trees that did not draw it, and their count."""
    sums, end = np.zeros((2, len(X))), 0
    for tree, size in enumerate(sizes):
        nodes, end = slice(end, end + size), end + size
        numbers, equations = fit_equations(
            feature[nodes], value[nodes], child[nodes], draws[tree], X, y
        )
        rows, predicted = value[nodes].copy(), np.zeros(len(X))
        for node, left in enumerate(child[nodes]):
            rows[node] = rows[node] if left else numbers[node]
        add_predictions(feature[nodes], rows, child[nodes], equations, X, predicted)
        for plot in range(len(X)):
            if not draws[tree, plot]:
                sums[0, plot] += predicted[plot]
                sums[1, plot] += 1
    return sums
