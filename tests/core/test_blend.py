import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

from standwise.core.errors import InputError
from standwise.core.fitting.centres import rounded
from standwise.core.learners import blend
from standwise.core.learners.blend import BlendRegressor, stacking_weights
from standwise.core.learners.fitted.base import Fitted
from standwise.core.learners.fitted.blend import HingeFit, Member
from standwise.core.learners.forest import ForestRegressor
from standwise.core.records import Decoder, Encoder
from standwise.core.validation.method import Method


def stands(plots, seed=0):
    """Volume as a power of height and cover, beside six useless predictors."""
    random = np.random.default_rng(seed)
    X = random.uniform(0.2, 1, (plots, 8))
    return X, 600 * X[:, 0] ** 1.5 * X[:, 1] * random.lognormal(0, 0.15, plots)


@pytest.mark.parametrize("alike", [1, 4])
def test_stacking_weights_solve_their_stated_problem(alike):
    random = np.random.default_rng(0)
    shared = random.normal(size=(200, 1))
    errors = shared * [1, 1, 1.1, 4] + random.normal(0, [0.5, 0.7, 1, 1], (200, 4))
    evened = errors / np.sqrt(np.mean(errors**2, axis=1)[:, None] + np.mean(errors**2))
    variance = np.mean(evened**2, axis=0).min()
    peer = minimize(
        lambda w: (np.sum((evened @ w) ** 2) / variance + 5 * alike * np.sum((w - 0.25) ** 2)) / 99,
        np.full(4, 0.25),
        bounds=[(0, 1)] * 4,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
    )
    np.testing.assert_allclose(stacking_weights(errors, np.arange(200) // alike), peer.x, atol=2e-3)


def test_beats_a_forest_and_is_unbiased():
    X, y = stands(200)
    unseen, truth = stands(3000, seed=1)
    ours, forest = (m.fit(X, y).predict(unseen) for m in (BlendRegressor(), ForestRegressor()))
    assert np.std(ours - truth) < 0.85 * np.std(forest - truth)
    assert ours.mean() == pytest.approx(truth.mean(), rel=0.03)


def test_one_odd_plot_does_not_set_the_weights():
    errors = np.random.default_rng(0).normal(size=(100, 2))
    errors[0] = 12, 0
    assert stacking_weights(errors)[0] > 0.42  # plain least squares gives 0.3


@pytest.mark.parametrize("value", [0.0, 7.0, -7.0])
def test_a_constant_response_is_predicted(value):
    X, _ = stands(30)
    np.testing.assert_allclose(BlendRegressor().fit(X, np.full(30, value)).predict(X), value)


def test_the_hinge_lasso_finds_a_response_that_levels_off():
    X = np.random.default_rng(0).uniform(1, 9, (200, 3))
    knee = np.quantile(rounded(X)[:, 1], 0.75)
    model = BlendRegressor().fit(X, np.minimum(X[:, 1], knee) ** 2)
    (hinged,) = (m.model for m in model.fitted_.members if isinstance(m.model, HingeFit))
    probes = np.array([[5, 2, 5], [1, 6, 9], [5, 20, 5]], np.float32)
    np.testing.assert_allclose(hinged.predict(probes), [2, 6, knee], rtol=0.01)
    with pytest.raises(InputError, match="knots"):
        replace(hinged, knots=hinged.knots[:, :2])


def test_wild_pixels_stay_near_the_observed_range():
    X, y = stands(60)
    predicted = BlendRegressor().fit(X, y).predict(np.r_[np.eye(8), -np.eye(8)] * 1e30)
    assert 0 <= predicted.min() <= predicted.max() <= 1.25 * y.max()


def test_a_large_table_is_sampled_for_the_kernels(monkeypatch):
    monkeypatch.setattr(blend, "KERNEL_PLOTS", 100)
    model = BlendRegressor().fit(*stands(300))
    assert len(model.fitted_.members[-1].model.support) == 20
    assert "drawn at random" in model.notes_[0]
    assert model.score(*stands(500, seed=1)) > 0.85


@pytest.mark.parametrize("learner", ["svr", "knn", "logistic", "blend"])
def test_a_stored_model_predicts_the_same(learner):
    X, y = stands(50)
    fitted = Method("all", learner).fit(X, y).fitted
    encoder = Encoder()
    position = encoder.encode(fitted)
    decoder = Decoder(Fitted, json.loads(json.dumps(encoder.parts)), encoder.arrays)
    np.testing.assert_array_equal(decoder.decode(position, Fitted).predict(X), fitted.predict(X))


def test_fitted_models_load_without_scikit_learn():
    modules = (f"standwise.core.learners.fitted.{m}" for m in ("svr", "knn", "logistic", "blend"))
    script = f"import sys, {', '.join(modules)}; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_inconsistent_data_are_refused():
    X, y = stands(30)
    fitted, narrow = BlendRegressor().fit(X, y).fitted_, BlendRegressor().fit(X[:, :2], y).fitted_
    with pytest.raises(InputError, match="weight"):
        replace(fitted, weights=fitted.weights[1:])
    with pytest.raises(InputError, match="different predictors"):
        replace(fitted, members=(narrow.members[0], *fitted.members[1:]))
    with pytest.raises(InputError, match="another"):
        Member(fitted, 0, 1)
