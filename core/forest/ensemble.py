"""A forest: trees grown in batches, and what their out-of-bag plots say about them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from ..arrays import Array, Floats
from ..errors import InputError
from ..execution.runtime import check_cancelled
from ..execution.tasks import map_tasks
from .grow import grow_trees
from .training import TrainingSet
from .walk import Trees, out_of_bag_sums, permutation_losses

Result = TypeVar("Result")

# Plots × levels × predictors tried: about ten milliseconds. Batches depend on the data alone,
# so sums come out the same on any number of threads.
_WORK_PER_BATCH = 5_000_000
_WORK_WORTH_SHARING = 2_000_000
_TRIAL_TREES, _FEWEST_TRIAL_TREES = 200, 30
_TRIAL_WORK = 200_000  # plots × trees: with many plots, each tree tells more
MOST_TRIAL_PLOTS = 5_000
_NODE_OVERHEAD = 8  # the rest of a node's work, counted in predictors tried


class Batch(NamedTuple):
    trees: Trees
    draws: Array  # trees × plots: how often the bootstrap drew each plot
    decrease: Floats  # of the sum of squares, by predictor
    seed: int  # for any shuffling that follows


class OutOfBag(NamedTuple):
    """Each plot predicted by the trees that never saw it, in the response's units."""

    prediction: Floats  # the mean response for a plot that every tree saw
    mse: float

    @property
    def rmse(self) -> float:
        return math.sqrt(self.mse)


class Importance(NamedTuple):
    """The mean over trees of a rise in out-of-bag mean squared error, by predictor."""

    mean: Floats
    standard_error: Floats

    @property
    def z_score(self) -> Floats:
        known = self.standard_error > 0
        return np.divide(self.mean, self.standard_error, np.zeros_like(self.mean), where=known)


@dataclass(frozen=True)
class Forest:
    """A recipe for a forest. Its methods grow it and keep only what was asked for.

    One seed draws the same bootstrap samples whatever the predictors and settings, so errors of
    rival forests differ by less chance than they otherwise would.
    """

    trees: int = 500
    mtry: int = 0  # 0: a third of the predictors
    min_split: int = 6
    seed: int = 0

    def __post_init__(self) -> None:
        if self.trees < 1 or self.mtry < 0:
            raise InputError("A forest needs at least one tree, and mtry cannot be negative.")

    def tried(self, predictors: int) -> int:
        """The number of predictors tried at each split."""
        return min(self.mtry, predictors) or max(predictors // 3, 1)

    def for_trials(self, plots: int = 1) -> Forest:
        """With no more trees than it takes to compare many rivals."""
        enough = max(_TRIAL_WORK // plots, _FEWEST_TRIAL_TREES)
        return replace(self, trees=min(self.trees, _TRIAL_TREES, enough))

    def reseeded(self, count: int) -> list[Forest]:
        """Independent forests of this recipe."""
        seeds = np.random.SeedSequence(self.seed).generate_state(count)
        return [replace(self, seed=seed) for seed in seeds.tolist()]

    def fit(self, data: TrainingSet) -> tuple[Trees, OutOfBag, Floats]:
        """The trees, their out-of-bag predictions, and each predictor's share of the impurity."""
        parts, sums, decrease = [], np.zeros((2, data.plots)), np.zeros(data.predictors)
        for trees, batch_sums, batch_decrease in self.map_batches(
            data, lambda batch: (batch.trees, _sums(batch, data), batch.decrease)
        ):
            parts.append(trees)
            sums += batch_sums
            decrease += batch_decrease
        joined = Trees(*map(np.concatenate, zip(*parts, strict=True)))
        return joined, _out_of_bag(sums, data), decrease / (decrease.sum() or 1.0)

    def out_of_bag(self, data: TrainingSet) -> OutOfBag:
        sums = self.map_batches(data, lambda batch: _sums(batch, data))
        return _out_of_bag(sum(sums, np.zeros((2, data.plots))), data)

    def permutation_importance(self, data: TrainingSet) -> Importance:
        """Breiman's importance: what a tree loses when a predictor is shuffled out of bag."""

        def measure(batch: Batch) -> Floats:
            chance = np.random.default_rng(batch.seed)
            order = chance.permutation(data.plots).astype(np.uint32)
            turns = chance.random((len(batch.draws), data.predictors))
            return permutation_losses(
                *batch.trees, batch.draws, data.values, data.target, order, turns
            )

        losses = np.vstack(list(self.map_batches(data, measure)))
        units = data.scale * data.scale
        return Importance(
            losses.mean(axis=0) * units, losses.std(axis=0) * units / math.sqrt(self.trees)
        )

    def map_batches(
        self, data: TrainingSet, measure: Callable[[Batch], Result]
    ) -> Iterator[Result]:
        """Grow the forest batch by batch, and yield `measure` of each."""
        mtry = self.tried(data.predictors)
        seeds = np.random.PCG64(self.seed).random_raw(self.trees)
        work = self.trees * data.plots * math.log2(data.plots + 1) * (mtry + _NODE_OVERHEAD)
        batches = max(math.ceil(work / _WORK_PER_BATCH), 2 if work > _WORK_WORTH_SHARING else 1)
        size = math.ceil(self.trees / batches)

        def grow(start: int) -> Result:
            *trees, draws, decrease = grow_trees(
                data.values,
                data.ranks,
                data.target,
                data.groups,
                seeds[start : start + size],
                int(mtry),
                int(self.min_split),
            )
            return measure(Batch(Trees(*trees), draws, decrease, int(seeds[start])))

        if size < self.trees:
            return map_tasks(grow, range(0, self.trees, size))
        check_cancelled()
        return iter([grow(0)])  # starting a thread would cost as much as a small forest


def _sums(batch: Batch, data: TrainingSet) -> Floats:
    return out_of_bag_sums(*batch.trees, batch.draws, data.values)


def _out_of_bag(sums: Floats, data: TrainingSet) -> OutOfBag:
    totals, counts = sums
    left_out = counts > 0
    predicted = np.divide(totals, counts, np.full(data.plots, data.target.mean()), where=left_out)
    errors = (predicted - data.target)[left_out if left_out.any() else slice(None)]
    mse = float(np.mean(errors**2)) * data.scale * data.scale
    return OutOfBag(data.offset + data.scale * predicted, mse)
