from dataclasses import replace

import numpy as np
import pytest

from standwise.core.errors import InputError
from standwise.core.forest.training import TrainingSet
from standwise.core.learners.forest import ForestRegressor
from standwise.core.learners.model_trees import ModelTreesRegressor, out_of_bag_error


def bent(plots, noise, seed):
    """Two planes that meet at x0 = 0.5."""
    random = np.random.default_rng(seed)
    X = random.random((plots, 3))
    y = 200 * np.abs(X[:, 0] - 0.5) + 80 * X[:, 1]
    return X, y + random.normal(0, noise, plots)


def test_one_tree_on_a_plane_is_that_plane():
    X = np.random.default_rng(0).random((200, 2)) * [1, 1000] + [0, 5000]
    fit = ModelTreesRegressor(1, 2).fit(X, 7 + X @ [30, -0.02]).fitted_
    slopes = fit.equations[:, :2] * fit.forest.scale
    np.testing.assert_allclose(slopes, np.tile([30, -0.02], (len(slopes), 1)), rtol=0.02)


def test_two_planes_are_followed_better_than_by_constant_leaves():
    (X, y), (unseen, truth) = bent(300, 5, 0), bent(2000, 0, 1)
    ours, plain = (
        np.sqrt(np.mean((learner.fit(X, y).predict(unseen) - truth) ** 2))
        for learner in (ModelTreesRegressor(mtry=3), ForestRegressor(mtry=3))
    )
    assert ours < 0.9 * plain


def test_the_out_of_bag_error_is_that_of_unseen_plots():
    (X, y), (unseen, observed) = bent(400, 15, 0), bent(4000, 15, 1)
    mse = np.mean((ModelTreesRegressor().fit(X, y).predict(unseen) - observed) ** 2)
    assert out_of_bag_error(TrainingSet.of(X, y), 100, 0, 0) == pytest.approx(mse, rel=0.2)


def test_a_leaf_without_an_equation_is_refused():
    fit = ModelTreesRegressor(3).fit(*bent(100, 5, 0)).fitted_
    with pytest.raises(InputError, match="no equation"):
        replace(fit, equations=fit.equations[:-1])
