"""Random folds, for validation and for tuning inside a training fold."""

from __future__ import annotations

import numpy as np

from ..arrays import Integers


def whole_units(plots: int, groups: Integers | None) -> Integers:
    """What is drawn or held out whole, numbered from 0. A single group counts as no grouping.

    >>> whole_units(3, np.array([7, 4, 7])).tolist(), whole_units(3, np.array([7, 7, 7])).tolist()
    ([1, 0, 1], [0, 1, 2])
    """
    if groups is None or (groups == groups[0]).all():
        return np.arange(plots)
    return np.unique(groups, return_inverse=True)[1]


def assign_folds(plots: int, folds: int, groups: Integers | None, seed: int) -> Integers:
    """A fold number for each plot: folds of near-equal size that keep every group whole.

    With fewer groups than `folds`, each group is a fold. A single group cannot be kept whole.

    >>> np.bincount(assign_folds(7, 3, None, seed=0)).tolist()
    [3, 2, 2]
    """
    random = np.random.default_rng(seed)
    if groups is None or (groups == groups[0]).all():
        return random.permutation(plots) % min(folds, plots)
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    filled = [0] * min(folds, len(sizes))
    fold_of_group = np.empty(len(sizes), dtype=np.int64)
    for group in random.permutation(len(sizes)).tolist():
        fold_of_group[group] = emptiest = filled.index(min(filled))
        filled[emptiest] += int(sizes[group])
    return fold_of_group[members]
