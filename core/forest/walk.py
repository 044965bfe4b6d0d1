"""Sending pixels and plots down trees.

A processor cannot guess which way a pixel turns, and a wrong guess costs as much as several
steps. So many rows move through a tree together, and a turn is an addition, not a branch.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint32

from ..arrays import Array, Floats
from ..execution.jit import inline, kernel
from ..execution.runtime import check_cancelled

Tree = tuple[Array, Array, Array]  # one tree's part of `feature`, `value` and `child`

_WALKERS = 512  # rows that walk together; their state stays in the fastest cache
_CHUNK_VALUES = 2**17  # rows pass through all trees in chunks that stay in cache,
_CHUNK_WALKS = 2**22  # and that end soon enough to answer a cancel
_LARGEST = float(np.finfo(float32).max)


class Trees(NamedTuple):
    """Trees laid end to end, each with its root first.

    A node whose `child` is 0 is a leaf that predicts `value`. Any other sends a row to its tree's
    node `child`, or to `child + 1` if the row's predictor `feature` exceeds `value`.
    """

    sizes: Array  # int64, nodes in each tree
    feature: Array  # uint32
    value: Array  # float32
    child: Array  # uint32

    def each(self) -> list[Tree]:
        ends = np.cumsum(self.sizes)[:-1]
        return list(zip(*(np.split(nodes, ends) for nodes in self[1:]), strict=True))


@kernel
def branches_are_sound(sizes: Array, child: Array) -> bool:
    """Whether every node but a root has one parent, earlier in its own tree: then all walks end."""
    parents = np.zeros(len(child), np.uint8)
    root = 0
    for size in sizes:
        splits = 0
        for node in range(size):
            left = np.int64(child[root + node])
            if left:
                if left <= node or left + 1 >= size or left % 2 == 0 or parents[root + left]:
                    return False
                parents[root + left] = 1
                splits += 1
        if size != 2 * splits + 1:
            return False
        root += size
    return True


def single_precision(X: Floats) -> Array:
    """Trees see predictors as rasters hold them, so a plot and its pixel take the same path."""
    return X if X.dtype == float32 else np.clip(X, -_LARGEST, _LARGEST).astype(float32)


def walk_trees(trees: Trees, X: Floats) -> Floats:
    """The sum of the trees' leaf values for each row of `X`."""
    totals = np.zeros(len(X))
    chunk = max(_WALKERS, min(_CHUNK_VALUES // X.shape[1], _CHUNK_WALKS // len(trees.sizes)))
    for start in range(0, len(X), chunk):
        check_cancelled()
        values = np.array(single_precision(X[start : start + chunk]), order="C")
        _add_leaves(*trees, values, totals[start:])
    return totals


@kernel
def _add_leaves(
    sizes: Array, feature: Array, value: Array, child: Array, values: Array, totals: Array
) -> None:
    rows, leaves = np.empty(len(values), uint32), np.empty(len(values), uint32)
    for row in range(len(values)):
        rows[row] = row
    end = 0
    for size in sizes:
        root, end = end, end + size
        tree = feature[root:end], value[root:end], child[root:end]
        find_leaves(tree, values, rows, leaves)
        for row in range(len(values)):
            totals[row] += tree[1][leaves[row]]


@kernel
def find_leaves(tree: Tree, values: Array, rows: Array, leaves: Array) -> None:
    """Set `leaves[row]` for each of `rows`.

    All rows take one step, those that arrived drop out, and the rest go again. The steps of a
    round do not wait for one another, so the processor overlaps them.
    """
    feature, _, child = tree
    walking = np.empty(_WALKERS, uint32)
    for start in range(0, len(rows), _WALKERS):
        count = min(_WALKERS, len(rows) - start)
        for i in range(count):
            walking[i] = row = rows[uint32(start + i)]
            leaves[row] = 0
        while count and child[0]:
            remaining = 0
            for i in range(count):
                row = walking[i]
                node = _step(tree, leaves[row], values[row, feature[leaves[row]]])
                leaves[row], walking[uint32(remaining)] = node, row
                remaining += child[node] > 0
            count = remaining


@inline
def _step(tree: Tree, node: Any, x: float) -> uint32:
    return uint32(tree[2][node] + uint32(x > tree[1][node]))


@kernel
def out_of_bag_sums(
    sizes: Array, feature: Array, value: Array, child: Array, draws: Array, values: Array
) -> Array:
    """For each plot, the sum of the predictions of the trees that left it out, and their number."""
    plots = len(values)
    sums = np.zeros((2, plots))
    rows, leaves = np.empty(plots, uint32), np.empty(plots, uint32)
    end = 0
    for index, size in enumerate(sizes):
        root, end = end, end + size
        tree = feature[root:end], value[root:end], child[root:end]
        count = 0
        for row in range(plots):
            rows[uint32(count)] = row
            count += draws[index, row] == 0
        find_leaves(tree, values, rows[:count], leaves)
        for row in rows[:count]:
            sums[0, row] += tree[1][leaves[row]]
            sums[1, row] += 1
    return sums


@kernel
def permutation_losses(
    sizes: Array,
    feature: Array,
    value: Array,
    child: Array,
    draws: Array,
    values: Array,
    target: Array,
    order: Array,
    turns: Array,
) -> Array:
    """`shuffle_losses` for each tree on its out-of-bag plots, as trees × predictors.

    The shuffle rotates those plots, listed in the random `order`, by the fraction
    `turns[tree, predictor]`: each borrows from a random plot, and only one number is drawn.
    """
    plots, predictors = values.shape
    losses = np.zeros((len(sizes), predictors))
    rows, lenders = np.empty(plots, uint32), np.empty((predictors, plots), uint32)
    end = 0
    for index, size in enumerate(sizes):
        root, end = end, end + size
        tree = feature[root:end], value[root:end], child[root:end]
        count = 0
        for row in order:
            rows[count] = row
            count += draws[index, row] == 0
        for column in range(predictors):
            turn = int(turns[index, column] * count)
            for i in range(count - turn):
                lenders[column, i] = rows[uint32(turn + i)]
            for i in range(turn):
                lenders[column, uint32(count - turn + i)] = rows[i]
        shuffle_losses(tree, values, target, rows[:count], lenders, losses[index])
    return losses


@kernel
def shuffle_losses(
    tree: Tree, values: Array, target: Array, rows: Array, lenders: Array, losses: Array
) -> None:
    """Add to `losses[j]` the rise in MSE when `rows[i]` borrows predictor j from `lenders[j, i]`.

    Only a predictor on a plot's path can change its leaf, and only from the first node at which
    the borrowed value turns the other way. Nothing but those detours is walked.
    """
    feature, value, child = tree
    path = np.empty(len(child), uint32)
    diverted = np.full(len(losses), -1)  # the last plot that each predictor sent on a detour
    for i, row in enumerate(rows):
        path[0] = node = uint32(0)
        depth = 0
        while child[node]:
            depth += 1
            path[depth] = node = _step(tree, node, values[row, feature[node]])
        error = (value[node] - target[row]) ** 2
        for level in range(depth):
            column = feature[path[level]]
            borrowed = values[lenders[column, i], column]
            node = _step(tree, path[level], borrowed)
            if node == path[level + 1] or diverted[column] == i:
                continue
            diverted[column] = i
            while child[node]:
                own = values[row, feature[node]]
                node = _step(tree, node, borrowed if feature[node] == column else own)
            losses[column] += ((value[node] - target[row]) ** 2 - error) / len(rows)
