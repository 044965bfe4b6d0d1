"""A forest of model trees."""

from __future__ import annotations

import numpy as np

from ..arrays import Array, Floats, Integers
from ..forest.ensemble import Batch, Forest
from ..forest.model_trees import fit_equations, out_of_bag_equations
from ..forest.training import TrainingSet
from ..forest.walk import Trees
from .base import Learner
from .fitted.forest import ForestFit
from .fitted.model_trees import ModelTreesFit

_FEWEST_TO_SPLIT = 8
_MOST_LEAVES = 500  # about; it bounds the model's size however many plots there are


class ModelTreesRegressor(Learner):
    """A random forest of M5 trees, with a linear equation in each leaf (see `forest.model_trees`).

    It follows smooth trends with far fewer leaves than a forest of constants does.

    >>> X = np.random.default_rng(0).random((100, 2))
    >>> ModelTreesRegressor().fit(X, 100 * X[:, 0]).predict([[0.37, 0.5]]).round().tolist()
    [37.0]
    """

    def __init__(self, model_trees: int = 100, mtry: int = 0, random_state: int = 0) -> None:
        self.model_trees = model_trees
        self.mtry = mtry
        self.random_state = random_state

    def _fit(self, X: Floats, y: Floats, groups: Integers | None) -> ModelTreesFit:
        data = TrainingSet.of(X, y, groups)

        def with_equations(batch: Batch) -> tuple[Trees, list[tuple[Integers, Floats]]]:
            trees = zip(batch.trees.each(), batch.draws, strict=True)
            return batch.trees, [fit_equations(*t, d, data.values, data.target) for t, d in trees]

        forest = _forest(data, self.model_trees, self.mtry, self.random_state)
        batches, fits = zip(*forest.map_batches(data, with_equations), strict=True)
        trees = Trees(*map(np.concatenate, zip(*batches, strict=True)))
        numbers, equations = zip(*(fit for batch in fits for fit in batch), strict=True)
        firsts = np.cumsum([0, *map(len, equations[:-1])]).repeat(trees.sizes)
        rows: Array = (np.concatenate(numbers) + firsts).astype(np.float32)
        trees = trees._replace(value=np.where(trees.child == 0, rows, trees.value))
        return ModelTreesFit(
            ForestFit(data.predictors, data.offset, data.scale, *trees),
            np.vstack(equations),
            data.values.min(axis=0),
            data.values.max(axis=0),
        )


def out_of_bag_error(data: TrainingSet, trees: int, mtry: int, seed: int) -> float:
    """The mean squared error, each plot predicted by the trees that did not draw it."""
    totals, counts = sum(
        _forest(data, trees, mtry, seed).map_batches(
            data,
            lambda batch: out_of_bag_equations(*batch.trees, batch.draws, data.values, data.target),
        ),
        np.zeros((2, data.plots)),
    )
    predicted = np.divide(totals, counts, np.full(data.plots, data.target.mean()), where=counts > 0)
    return float(np.mean((predicted - data.target) ** 2)) * data.scale**2


def _forest(data: TrainingSet, trees: int, mtry: int, seed: int) -> Forest:
    return Forest(trees, mtry, max(_FEWEST_TO_SPLIT, 2 * data.plots // _MOST_LEAVES), seed)
