"""Conditional permutation importance, by the rule of the R package permimp.

Each tree's thresholds cut every predictor into bins. A predictor is shuffled only among the
out-of-bag plots that share their bins on all the predictors associated with it (Pearson's χ² on
the bins, p < 0.05). It keeps its ties to them, so it earns nothing by standing in for them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from ..arrays import Array, Floats
from ..execution.jit import kernel
from ..execution.runtime import check_cancelled
from .ensemble import Batch, Forest
from .training import TrainingSet
from .walk import Tree, shuffle_losses

_SIGNIFICANCE = 0.05
_MOST_PLOTS = 1000  # out of bag for one tree; every pair of predictors is tested on them


class ConditionalImportance(NamedTuple):
    mean: Floats  # rise in out-of-bag mean squared error, over all trees
    unmoved: float  # the share of values that were alone in their cell, and so not shuffled


def conditional_importance(forest: Forest, data: TrainingSet) -> ConditionalImportance:
    def measure(batch: Batch) -> tuple[Floats, int, int]:
        chance = np.random.default_rng(batch.seed)
        losses, alone, shuffled = np.zeros(data.predictors), 0, 0
        for tree, draws in zip(batch.trees.each(), batch.draws, strict=True):
            check_cancelled()
            rows = chance.permutation(np.flatnonzero(draws == 0))[:_MOST_PLOTS].astype(np.uint32)
            used = np.unique(tree[0][tree[2] > 0])
            if not (rows.size and used.size):
                continue
            bins = _bins(tree, used, data.values[rows])
            donors, lonely = _shuffle_in_cells(bins, associated(bins), chance.random(bins.shape))
            lenders = np.empty((data.predictors, len(rows)), np.uint32)
            lenders[used] = rows[donors]
            shuffle_losses(tree, data.values, data.target, rows, lenders, losses)
            alone, shuffled = alone + lonely, shuffled + bins.size
        return losses, alone, shuffled

    losses, alone, shuffled = zip(*forest.map_batches(data, measure), strict=True)
    mean = np.sum(losses, axis=0) * data.scale * data.scale / forest.trees
    return ConditionalImportance(mean, sum(alone) / max(sum(shuffled), 1))


def associated(bins: Array) -> Array:
    """Which pairs of rows of `bins` (numbered from 0, none empty) fail the test of independence."""
    statistic, freedom = _chi_squared(bins), np.outer(bins.max(axis=1), bins.max(axis=1))
    # A statistic below its mean is never significant, which spares half of the p-values.
    linked = (freedom > 0) & (statistic > freedom)
    linked[linked] = chdtrc(freedom[linked], statistic[linked]) < _SIGNIFICANCE
    return linked | linked.T


@kernel
def _bins(tree: Tree, used: Array, values: Array) -> Array:
    """Each plot's bin on each `used` predictor, numbered from 0 with no bin empty."""
    feature, value, child = tree
    bins = np.zeros((len(used), len(values)), np.int64)
    for node in range(len(child)):
        if child[node]:
            slot = 0
            while used[slot] != feature[node]:
                slot += 1
            for i in range(len(values)):
                bins[slot, i] += values[i, feature[node]] > value[node]
    numbers = np.full(len(child), -1)
    for slot in range(len(used)):
        _renumber(bins[slot], numbers)
    return bins


@kernel
def _renumber(labels: Array, numbers: Array) -> int:
    """Number the distinct `labels` from 0 and count them. `numbers` is all −1, before and after."""
    seen, count = np.empty(len(labels), np.int64), 0
    for i, label in enumerate(labels):
        if numbers[label] < 0:
            numbers[label], seen[count] = count, label
            count += 1
        labels[i] = numbers[label]
    for label in seen[:count]:
        numbers[label] = -1
    return count


@kernel
def _chi_squared(bins: Array) -> Array:
    """χ² = n·(Σ O²/(row total · column total) − 1) for each pair, below the diagonal.

    The sum runs over plots instead of cells, because most cells are empty.
    """
    variables, plots = bins.shape
    width = bins.max() + 1
    counts, shares = np.zeros(width * width, np.int32), np.empty(bins.shape)
    for a in range(variables):
        totals = np.zeros(width)
        for i in range(plots):
            totals[bins[a, i]] += 1
        for i in range(plots):
            shares[a, i] = 1 / totals[bins[a, i]]
    statistic, cells = np.zeros((variables, variables)), np.empty(plots, np.uint32)
    for a in range(variables):
        for b in range(a):
            total = 0.0
            for i in range(plots):
                cells[i] = bins[a, i] * width + bins[b, i]
                # A cell's k-th plot adds 2k − 1 to the square of its count.
                total += (2 * counts[cells[i]] + 1) * shares[a, i] * shares[b, i]
                counts[cells[i]] += 1
            for i in range(plots):
                counts[cells[i]] = 0
            statistic[a, b] = plots * (total - 1)
    return statistic


@kernel
def _shuffle_in_cells(bins: Array, linked: Array, uniform: Array) -> tuple[Array, int]:
    """For each variable, a permutation of the plots within the cells of those `linked` to it."""
    variables, plots = bins.shape
    width = bins.max() + 1
    donors, alone = np.empty(bins.shape, np.int64), 0
    numbers, members = np.full(plots * width, -1), np.empty(plots, np.int64)
    for a in range(variables):
        cells, count = np.zeros(plots, np.int64), 1
        for b in range(variables):
            if linked[a, b] and count < plots:
                for i in range(plots):
                    cells[i] = cells[i] * width + bins[b, i]
                count = _renumber(cells, numbers)
        starts, filled = np.zeros(count + 1, np.int64), np.zeros(count, np.int64)
        for i in range(plots):
            starts[cells[i] + 1] += 1
        for cell in range(count):
            alone += starts[cell + 1] == 1
            starts[cell + 1] += starts[cell]
        # Each plot joins its cell and swaps donors with a random member, perhaps itself.
        for i in range(plots):
            cell = cells[i]
            members[starts[cell] + filled[cell]] = donors[a, i] = i
            filled[cell] += 1
            other = members[starts[cell] + int(uniform[a, i] * filled[cell])]
            donors[a, i], donors[a, other] = donors[a, other], i
    return donors, alone
