"""Random forest regression."""

from __future__ import annotations

from ..arrays import Floats, Integers
from ..execution.runtime import stage
from ..forest.ensemble import Forest
from ..forest.training import TrainingSet
from ..forest.tuning import tune
from .base import Learner
from .fitted.forest import ForestFit


class ForestRegressor(Learner):
    """The mean of regression trees, each grown on a bootstrap sample (Breiman's random forest).

    A node of at least `min_split` drawn plots is split where the sum of squares falls most, among
    `mtry` predictors picked at random (0: a third of them). Groups are drawn whole.

    After `fit`: `oob_prediction_` and `oob_mse_`, from the trees that did not draw each plot, and
    `feature_importances_`, each predictor's share of the decrease in the sum of squares. With
    `importance`, also `permutation_importances_`: the rise in out-of-bag mean squared error when
    a predictor is shuffled.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).random((200, 3))
    >>> forest = ForestRegressor(mtry=3).fit(X, np.where(X[:, 1] > 0.5, 300.0, 100.0))
    >>> forest.predict([[0.5, 0.1, 0.5], [0.5, 0.9, 0.5]]).tolist()
    [100.0, 300.0]
    >>> forest.feature_importances_.tolist()
    [0.0, 1.0, 0.0]
    """

    def __init__(
        self,
        trees: int = 500,
        mtry: int = 0,
        min_split: int = 6,
        tune_forest: bool = False,
        importance: bool = False,
        random_state: int = 0,
    ) -> None:
        self.trees = trees
        self.mtry = mtry
        self.min_split = min_split
        self.tune_forest = tune_forest
        self.importance = importance
        self.random_state = random_state

    def _fit(self, X: Floats, y: Floats, groups: Integers | None) -> ForestFit:
        data = TrainingSet.of(X, y, groups)
        forest = Forest(self.trees, self.mtry, self.min_split, self.random_state)
        tuning_share = 0.9 if self.tune_forest else 0.0
        if self.tune_forest:
            with stage("Tuning the forest", 0, tuning_share):
                forest = tune(forest, data)
            self.tuned_ = {"mtry": forest.mtry, "min_split": forest.min_split}
        with stage("Growing the forest", tuning_share, 1):
            trees, out_of_bag, self.feature_importances_ = forest.fit(data)
        self.oob_prediction_, self.oob_mse_ = out_of_bag
        self.held_out_ = out_of_bag.prediction
        if self.importance:
            with stage("Measuring importance", 1, 1):
                self.permutation_importances_ = forest.permutation_importance(data).mean
        return ForestFit(data.predictors, data.offset, data.scale, *trees)
