"""What the tuning search may vary for each learner, and how it scores a trial on inner folds."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import clone

from ..arrays import Floats, Integers
from ..fitting.folds import assign_folds
from ..forest.ensemble import Forest
from ..forest.training import TrainingSet
from ..learners import knn, svr
from ..learners.base import Learner
from ..learners.blend import BlendRegressor
from ..learners.fitted.scaling import Scaling
from ..learners.fitted.svr import MAX_DEGREE, Kernel
from ..learners.forest import ForestRegressor
from ..learners.linear import LinearRegressor
from ..learners.logistic import LogisticRegressor
from ..learners.logistic_curve import CurveFitter
from ..learners.model_trees import ModelTreesRegressor, out_of_bag_error
from ..learners.ridge import RidgeRegressor, ridge_path
from ..linear.tuning import InnerFolds

_INNER_FOLDS = 5
_TRIAL_TREES, _TRIAL_MODEL_TREES = 50, 16
_MOST_NEIGHBOURS = 20


class Space:
    """Genes from 0 to 1 stand for a learner's settings. With none, it suits any learner."""

    genes = 0

    def __init__(
        self, learner: Learner | None, X: Floats, y: Floats, groups: Integers | None, seed: int
    ) -> None:
        self.learner, self.groups, self.seed = learner, groups, seed
        self.Z, self.y, self.unit = Scaling.of(X)(X), y, float(y.std())
        self.standard_y = svr.standardised(y)
        self.folds = assign_folds(len(y), _INNER_FOLDS, groups, seed)
        self.prepare()

    def prepare(self) -> None:
        """Work that all trials share."""

    def settings(self, columns: Integers, genes: Floats) -> dict[str, Any]:
        """Arguments for the learner."""
        return {}

    def error(self, columns: Integers, genes: Floats) -> float:
        """The held-out mean squared error, as a share of the response's variance."""
        Z, squares = self.Z[:, columns], 0.0
        for fold in range(self.folds.max() + 1):
            tested = self.folds == fold
            fitted = clone(self.learner).fit(Z[~tested], self.y[~tested]).fitted_
            squares += np.square(fitted.predict(Z[tested]) - self.y[tested]).sum()
        return squares / len(Z) / self.unit**2


class LinearSpace(Space):
    """Predictors only. Ridge regression gets each subset's best penalty."""

    def error(self, columns: Integers, genes: Floats) -> float:
        ridge = isinstance(self.learner, RidgeRegressor)
        penalties = np.geomspace(10, 1e-5, 13) if ridge else np.array([1e-9])
        values = np.column_stack([self.Z[:, columns], self.standard_y])
        folds = InnerFolds.of(values, self.groups, self.seed)
        tuning = folds.tune(penalties, ridge_path(folds.grams, penalties).__getitem__)
        return float(tuning.errors.min())


class LogisticSpace(Space):
    """Predictors only, from the first of the learner's starts."""

    def prepare(self) -> None:
        tested = [self.folds == fold for fold in range(self.folds.max() + 1)]
        self._parts = [
            (CurveFitter(self.Z[~rows], self.y[~rows]), self.Z[rows], self.y[rows])
            for rows in tested
        ]

    def error(self, columns: Integers, genes: Floats) -> float:
        squares = sum(
            np.square(fitter.fit(columns, tolerance=1e-5).curve.predict(Z[:, columns]) - y).sum()
            for fitter, Z, y in self._parts
        )
        return float(squares) / len(self.y) / self.unit**2


class NeighboursSpace(Space):
    """A weight for each predictor, then k."""

    def prepare(self) -> None:
        self.genes = self.Z.shape[1] + 1

    def settings(self, columns: Integers, genes: Floats) -> dict[str, Any]:
        k = _whole(genes[-1], 1, min(_MOST_NEIGHBOURS, len(self.y) - 1))
        return {"predictor_weights": genes[columns], "neighbours": k}

    def error(self, columns: Integers, genes: Floats) -> float:
        weights, k = self.settings(columns, genes).values()
        Z = self.Z[:, columns] * weights
        errors = knn.held_out_errors(Z, self.standard_y, self.groups, k, self.seed)
        return float(errors[:, -1].min())


class SvrSpace(Space):
    """The kernel's shape, γ and degree, then C and ε."""

    genes = 5

    def settings(self, columns: Integers, genes: Floats) -> dict[str, Any]:
        shape, width, degree, cost, epsilon = genes.tolist()
        if shape < 0.5:
            kernel = Kernel("rbf", _logarithmic(width, 0.02, 4) / len(columns))
        else:
            power = _whole(degree, 1, MAX_DEGREE)
            kernel = Kernel(
                "polynomial", _logarithmic(width, 0.02, 1) / power / len(columns), power
            )
        return {"settings": svr.SvrSettings(kernel, _logarithmic(cost, 0.1, 100), 0.5 * epsilon)}

    def error(self, columns: Integers, genes: Floats) -> float:
        trial = SvrSpace.settings(self, columns, genes)["settings"]
        errors = svr.held_out_errors(
            self.Z[:, columns],
            self.standard_y,
            self.folds,
            trial.kernel,
            trial.epsilon,
            [trial.cost],
        )
        return next(errors)


class BlendSpace(SvrSpace):
    """A blend is too slow to fit thousands of times, so a support vector model stands in."""

    def settings(self, columns: Integers, genes: Floats) -> dict[str, Any]:
        return {}


class ForestSpace(Space):
    """The predictors tried at a split and the node size, scored out of bag."""

    genes = 2

    def prepare(self) -> None:
        self._data = TrainingSet.of(self.Z, self.standard_y, self.groups)

    def settings(self, columns: Integers, genes: Floats) -> dict[str, Any]:
        return {
            "mtry": _whole(genes[0], 1, len(columns)),
            "min_split": round(_logarithmic(genes[1], 2, 30)),
            "tune_forest": False,
        }

    def error(self, columns: Integers, genes: Floats) -> float:
        mtry, min_split, _ = self.settings(columns, genes).values()
        forest = Forest(_TRIAL_TREES, mtry, min_split, self.seed)
        return forest.out_of_bag(self._data.take(columns)).mse


class ModelTreesSpace(ForestSpace):
    """The predictors tried at a split, scored out of bag."""

    genes = 1

    def settings(self, columns: Integers, genes: Floats) -> dict[str, Any]:
        return {"mtry": _whole(genes[0], 1, len(columns))}

    def error(self, columns: Integers, genes: Floats) -> float:
        mtry = self.settings(columns, genes)["mtry"]
        return out_of_bag_error(self._data.take(columns), _TRIAL_MODEL_TREES, mtry, self.seed)


SPACES: dict[type, type[Space]] = {
    type(None): LinearSpace,
    LinearRegressor: LinearSpace,
    RidgeRegressor: LinearSpace,
    LogisticRegressor: LogisticSpace,
    knn.NeighboursRegressor: NeighboursSpace,
    svr.SupportVectorRegressor: SvrSpace,
    BlendRegressor: BlendSpace,
    ForestRegressor: ForestSpace,
    ModelTreesRegressor: ModelTreesSpace,
}


def _whole(gene: float, low: int, high: int) -> int:
    return low + int(gene * (high - low + 1))


def _logarithmic(gene: float, low: float, high: float) -> float:
    return float(low * (high / low) ** gene)
