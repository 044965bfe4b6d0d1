"""Boruta: all the predictors that beat chance."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from scipy.special import bdtr

from ..arrays import Floats, Integers
from ..execution.runtime import stage
from ..forest.training import TrainingSet
from .base import Shadows
from .forest_search import ForestSearch

_MOST_RUNS = 99
_SIGNIFICANCE = 0.01
_FEWEST_SHADOWS = 5


class Boruta(ForestSearch):
    """Races the predictors against shuffled copies of themselves, as the R package Boruta does.

    In each run, a predictor scores a hit if its importance (a z-score) beats the best copy's. With
    h hits in r runs and H ~ Binomial(r, ½), it is confirmed once p·P(H ≥ h) < 0.01 and rejected
    once p·P(H ≤ h) < 0.01. One still tentative after 99 runs is kept if its median importance
    beats the median of the best copies.

    >>> X = np.random.default_rng(0).normal(size=(100, 6))
    >>> Boruta().fit(X, X[:, 2] + X[:, 5]).selected_.tolist()
    [2, 5]
    """

    def _select(self, X: Floats, y: Floats, groups: Integers | None) -> Integers:
        self.shadows_ = shadows = self._race(TrainingSet.of(X, y, groups))
        self.importances_ = medians = np.nanmedian(shadows.history, axis=0)
        decisions = np.array(shadows.decisions)
        tentative = decisions == "tentative"
        if tentative.any():
            self.notes_.append(
                "Boruta left some predictors undecided; their median importance settled them."
            )
        ahead = medians > np.median(shadows.highest)
        return np.flatnonzero((decisions == "confirmed") | (tentative & ahead))

    def _race(self, data: TrainingSet) -> Shadows:
        random = np.random.default_rng(self.random_state)
        history, copies = np.full((_MOST_RUNS, data.predictors), np.nan), []
        hits, decisions = np.zeros(data.predictors, int), np.full(data.predictors, "tentative")
        level = _SIGNIFICANCE / data.predictors
        for run, forest in enumerate(self._forest.reseeded(_MOST_RUNS), start=1):
            racing = np.flatnonzero(decisions != "rejected")
            copied = np.arange(len(racing))
            while len(copied) < _FEWEST_SHADOWS:
                copied = np.tile(copied, 2)
            field = data.take(racing).with_shuffled(copied, random)
            judge = replace(forest, mtry=math.isqrt(field.predictors))
            with stage("Racing shuffled copies", (run - 1) / _MOST_RUNS, run / _MOST_RUNS):
                scores = judge.permutation_importance(field).z_score
            real, shuffled = np.split(scores, [len(racing)])
            history[run - 1, racing] = real
            copies.append((shuffled.min(), shuffled.mean(), shuffled.max()))

            hits[racing] += real > shuffled.max()
            tentative = decisions == "tentative"
            decisions[tentative & (bdtr(run - hits, run, 0.5) < level)] = "confirmed"
            decisions[tentative & (bdtr(hits, run, 0.5) < level)] = "rejected"
            if "tentative" not in decisions:
                break
        lowest, mean, highest = np.transpose(copies)
        return Shadows(history[: len(copies)], lowest, mean, highest, tuple(decisions.tolist()))
