from dataclasses import replace

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from standwise.core.errors import InputError
from standwise.core.learners.kernel_ridge import RidgePath, fit_kernel_ridge


def fit(X, y, groups=None, importance=None, noise=None):
    importance = np.full(X.shape[1], 1 / X.shape[1]) if importance is None else importance
    return fit_kernel_ridge(X, y, groups, importance, np.ones(len(y)) if noise is None else noise)


def rmse(predicted, y):
    return np.sqrt(np.mean((predicted - y) ** 2))


def test_fits_and_held_out_residuals_equal_those_of_a_gaussian_process():
    random = np.random.default_rng(0)
    X, y, groups = random.normal(size=(30, 3)), random.normal(size=30), random.integers(0, 14, 30)
    spread, penalties, kernel = random.uniform(0.5, 2, 30), np.array([0.01, 2]), Matern()
    solved = RidgePath(np.linalg.cholesky(kernel(X)), spread, groups, penalties).solve(y)
    for penalty, weights, residuals in zip(penalties, *solved, strict=True):
        noise = penalty * spread**2
        peer = GaussianProcessRegressor(kernel, alpha=noise, optimizer=None)
        np.testing.assert_allclose(weights, peer.fit(X, y).alpha_)
        for out in groups == np.unique(groups)[:, None]:
            refit = peer.set_params(alpha=noise[~out]).fit(X[~out], y[~out])
            np.testing.assert_allclose(residuals[out], y[out] - refit.predict(X[out]))


def test_held_out_errors_foretell_those_of_new_plots():
    random = np.random.default_rng(0)
    X = random.normal(size=(3400, 3))
    y = np.abs(X[:, 0]) + X[:, 1] * X[:, 2] / 2 + random.normal(0, 0.5, 3400)
    model, held_out = fit(X[:400], y[:400])
    unseen = rmse(model.predict(X[400:]), y[400:])
    assert unseen < 0.56
    assert rmse(held_out, y[:400]) == pytest.approx(unseen, rel=0.08)


def test_a_trend_goes_on_past_the_plots_with_some_damping():
    X = np.random.default_rng(0).uniform(0, 10, (200, 2))
    model, _ = fit(X, 5 * X[:, 0])
    above, below = model.predict(np.array([[12.0, 5], [-2, 5]]))
    assert 55 < above < 60
    assert -10 < below < -5


def test_importance_shields_the_fit_from_useless_predictors():
    X = np.random.default_rng(0).normal(size=(150, 20))
    y = np.abs(X[:, 0])
    assert rmse(fit(X, y, importance=np.eye(20)[0])[1], y) < 0.3 * rmse(fit(X, y)[1], y)


@pytest.mark.parametrize(("noise", "power"), [(0.01, 2), (1, 0.6)])
@pytest.mark.parametrize("plots", [150, 600])
def test_only_a_clean_signal_sharpens_the_importances(noise, power, plots):
    random = np.random.default_rng(0)
    X = random.normal(size=(plots, 5))
    y = np.exp(-(X[:, 0] ** 2) - X[:, 1] ** 2) + random.normal(0, noise, plots)
    model, held_out = fit(X, y, importance=np.array([0.39, 0.39, 0.1, 0.06, 0.06]))
    assert model.cone.relevance[0] / model.cone.relevance[2] == pytest.approx((2 / 0.55) ** power)
    assert len(held_out) == 5 * len(model.support) == plots


def test_noisy_plots_count_for_less():
    random = np.random.default_rng(0)
    X, spread = random.uniform(-2, 2, (200, 1)), np.tile([0.05, 1], 100)
    truth = np.sin(2 * X[:, 0])
    y = truth + random.normal(0, spread)
    told, untold = (fit(X, y, noise=noise)[0].predict(X) for noise in (spread**2, None))
    assert rmse(told, truth) < 0.5 * rmse(untold, truth)


def test_copies_in_a_group_do_not_reward_memorising():
    random = np.random.default_rng(0)
    groups = np.arange(160) // 4
    X, y = random.normal(size=(40, 5))[groups], random.normal(size=40)[groups]
    assert rmse(fit(X, y, groups)[1], y) > 0.85 * y.std()
    assert rmse(fit(X, y)[1], y) < 0.95 * rmse(fit(X, y, groups)[1], y)


def test_an_odd_plot_is_resisted():
    X = np.linspace(0, 1, 100)[:, None]
    y = np.sin(6 * X[:, 0])
    odd = y + 5 * (np.arange(100) == 50)
    assert np.abs(fit(X, odd)[0].predict(X) - y).max() < 0.2


def test_tiles_get_the_values_of_tables():
    random = np.random.default_rng(0)
    X = random.normal(2000, 300, (300, 6)).astype(np.float32)
    y = X[:, 0] * X[:, 1] / 1e4 + random.normal(0, 5, 300)
    model, _ = fit(X.astype(float), y)
    tile, table = model.predict(np.asfortranarray(X)), model.predict(X.astype(float))
    assert np.abs(tile - table).max() < 1e-3 * y.std()


def test_inconsistent_data_are_refused():
    model, _ = fit(np.eye(4), np.arange(4.0))
    with pytest.raises(InputError, match="directions"):
        replace(model, support=model.support[:, 1:])
    with pytest.raises(InputError, match="out of range"):
        replace(model, support=model.support * 1e30)
    with pytest.raises(InputError, match="relevances"):
        replace(model.cone, relevance=np.ones(3))
