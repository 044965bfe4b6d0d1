"""What every selector and every learner promises."""

import numpy as np
import pytest
from sklearn.base import clone

from standwise.core.execution.runtime import running
from standwise.core.learners.catalog import LEARNERS
from standwise.core.selection.catalog import SELECTORS
from standwise.core.validation.method import Method

QUICK = {"trees": 60, "ga_population": 16, "ga_generations": 12}
METHODS = [Method(s, "linear", QUICK) for s in SELECTORS] + [
    Method("all", learner, QUICK) for learner in LEARNERS if learner != "linear"
]
every_method = pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)


def planted(plots, columns=6, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(plots, columns))
    return X, 200 + 40 * X[:, 2] + random.normal(0, 8, plots)


@every_method
def test_finds_a_planted_signal_and_leaves_its_input_alone(method):
    X, y = planted(120)
    unseen, truth = planted(200, seed=1)
    fitted = method.fit(X, y)
    assert 2 in fitted.selected
    assert np.mean((fitted.predict(unseen) - truth) ** 2) < 0.4 * truth.var()
    np.testing.assert_array_equal(np.c_[X, y], np.column_stack(planted(120)))


@every_method
def test_a_seed_gives_one_result_on_any_number_of_threads(method):
    X, y = planted(50)
    predictions = []
    for threads in (1, 3):
        with running(threads=threads):
            predictions.append(method.fit(X, y, np.arange(50) // 2).predict(X))
    np.testing.assert_array_equal(*predictions)


@every_method
@pytest.mark.parametrize("plots", [2, 4, 15])
def test_copes_with_few_plots_and_awkward_columns(method, plots):
    X, y = planted(plots, 20)
    X[:, 0], X[:, 1], X[:, 3] = 7.0, X[:, 2], X[:, 4] + X[:, 5]
    predicted = method.fit(X, y).predict(X)
    assert predicted.shape == y.shape
    assert np.isfinite(predicted).all()


@every_method
def test_a_constant_response_is_predicted(method):
    X, _ = planted(12)
    np.testing.assert_allclose(method.fit(X, np.full(12, 5.0)).predict(X), 5, rtol=1e-3)


@pytest.mark.parametrize("key", LEARNERS)
def test_learners_are_scikit_learn_regressors_that_predict_tiles_as_tables(key):
    X, y = planted(60)
    X = X.astype(np.float32).astype(float)
    learner = clone(Method("all", key, QUICK).make_learner()).fit(X, y)
    tile = np.asfortranarray(X, dtype=np.float32)
    np.testing.assert_allclose(learner.fitted_.predict(tile), learner.predict(X), rtol=1e-4)
    with pytest.raises(ValueError, match="features"):
        learner.predict(X[:, :3])


@pytest.mark.parametrize("key", SELECTORS)
def test_selectors_are_scikit_learn_transformers(key):
    X, y = planted(40, 4)
    selector = clone(Method(key, "linear", QUICK).make_selector()).fit(X, y)
    np.testing.assert_array_equal(selector.transform(X), X[:, selector.selected_])
