"""Choosing a forest's settings by out-of-bag error."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..execution.tasks import map_tasks
from .ensemble import MOST_TRIAL_PLOTS, Forest
from .training import TrainingSet

_MIN_SPLITS = (6, 2, 12, 24)


def tune(forest: Forest, data: TrainingSet) -> Forest:
    """`forest` with the best of a grid: p/3, log₂ p, √p or p predictors tried, by node size."""
    p, data = data.predictors, data.at_most(MOST_TRIAL_PLOTS, forest.seed)
    tried = dict.fromkeys(max(int(count), 1) for count in (p / 3, math.log2(p), math.sqrt(p), p))
    grid = [replace(forest, mtry=mtry, min_split=size) for mtry in tried for size in _MIN_SPLITS]
    errors = map_tasks(lambda trial: trial.for_trials(data.plots).out_of_bag(data).mse, grid)
    return grid[int(np.argmin(list(errors)))]
