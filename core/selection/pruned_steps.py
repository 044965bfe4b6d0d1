"""A step curve through a series: a regression tree on position, pruned by cross-validation."""

from __future__ import annotations

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from ..arrays import Floats
from ..fitting.folds import assign_folds

_FOLDS = 10
_MOST_PENALTIES = 200


def pruned_steps(series: Floats, seed: int) -> Floats:
    """The fitted value at each position; of equally good trees, the smallest is used.

    >>> series = np.array([9.0, 11] * 5 + [0, 2] * 10)
    >>> pruned_steps(series, seed=0).round(6)[[0, 9, 10, 29]].tolist()
    [10.0, 10.0, 1.0, 1.0]
    """
    scale = np.ptp(series)
    if not scale:
        return series
    x, y = np.arange(len(series), dtype=np.float32)[:, None], series / scale
    # One penalty inside each range over which the pruned tree stays the same, largest first.
    limits = np.unique(_tree().cost_complexity_pruning_path(x, y).ccp_alphas.clip(0))[::-1]
    penalties = np.append(np.inf, np.sqrt(limits[:-1] * limits[1:]))[:_MOST_PENALTIES]
    folds, errors = assign_folds(len(y), _FOLDS, None, seed), np.zeros(len(penalties))
    for fold in np.unique(folds):
        held = folds == fold
        predicted = pruned_predictions(x[~held], y[~held], x[held], penalties)
        errors += np.sum((predicted - y[held, None]) ** 2, axis=0)
    return scale * pruned_predictions(x, y, x, penalties[[errors.argmin()]])[:, 0]


def pruned_predictions(x: Floats, y: Floats, new: Floats, penalties: Floats) -> Floats:
    """Predictions (rows × penalties) of the subtrees that minimise MSE + penalty · leaves.

    One tree serves all the penalties, where scikit-learn would grow it again for each.
    """
    tree = _tree().fit(x, y).tree_
    left, right = tree.children_left, tree.children_right
    splits = np.flatnonzero(left > 0)  # parents come before their children
    as_leaf = (tree.impurity * tree.n_node_samples / len(y))[:, None] + penalties
    cost = as_leaf.copy()
    for node in splits[::-1]:
        cost[node] = np.minimum(cost[node], cost[left[node]] + cost[right[node]])
    pruned, value = as_leaf <= cost, np.tile(tree.value[:, 0], len(penalties))
    for node in splits:
        for child in left[node], right[node]:
            np.copyto(value[child], value[node], where=pruned[node])
            pruned[child] |= pruned[node]
    return value[tree.apply(new)]


def _tree() -> DecisionTreeRegressor:
    return DecisionTreeRegressor(random_state=0)
