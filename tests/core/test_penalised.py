import numpy as np
import pytest
from linear_data import simulate, standardised
from sklearn import linear_model
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from standwise.core.errors import InputError
from standwise.core.fitting.folds import assign_folds
from standwise.core.learners.linear import LinearRegressor
from standwise.core.learners.ridge import RidgeRegressor, ridge_path
from standwise.core.linear.paths import lasso_path, scad_path
from standwise.core.linear.products import Standardised
from standwise.core.selection.adaptive_lasso import AdaptiveLasso
from standwise.core.selection.garrote import Garrote
from standwise.core.selection.lasso import Lasso
from standwise.core.selection.scad import Scad
from standwise.core.validation.method import Method

PENALTIES = np.geomspace(1, 1e-3, 40)


def coefficients(selector, X, y):
    """A fitted selector's coefficients on the standardised data."""
    full = np.zeros(X.shape[1])
    full[selector.selected_] = selector.equation_.coefficients
    return full * X.std(axis=0) / y.std()


def gradient(X, y, beta):
    Z = standardised(X)
    return (standardised(y) - beta @ Z.T) @ Z / len(y)


def orthogonal_design():
    random = np.random.default_rng(0)
    X = standardised(np.linalg.qr(standardised(random.normal(size=(100, 8))))[0])
    y = standardised(X @ [3, -2, 1, 0.5, -0.3, 0, 0, 0] + random.normal(size=100))
    return X, y, X.T @ y / 100


def test_least_squares_equals_scikit_learn_far_from_the_origin():
    X, y = simulate(60, 9, own=0.02)
    X[:, 0] += 6e6
    ours = LinearRegressor().fit(X, y)
    theirs = linear_model.LinearRegression().fit(standardised(X), y)
    np.testing.assert_allclose(ours.fitted_.coefficients * X.std(axis=0), theirs.coef_, rtol=1e-6)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(standardised(X)), rtol=1e-6)


def test_least_squares_leaves_out_constant_and_collinear_predictors():
    X, y = simulate(40, 4)
    padded = np.column_stack([X, np.full(40, 0.1), X[:, 0] + 1, X[:, 1] - X[:, 2]])
    fitted = LinearRegressor().fit(padded, y)
    expected = [*linear_model.LinearRegression().fit(X, y).coef_, 0, 0, 0]
    np.testing.assert_allclose(fitted.fitted_.coefficients, expected)
    assert "exact combinations" in fitted.notes_[0]


@pytest.mark.parametrize("shape", [(100, 12), (25, 40)])
@pytest.mark.parametrize("positive", [False, True])
def test_lasso_path_equals_scikit_learn(shape, positive):
    X, y = simulate(*shape)
    expected = linear_model.lasso_path(
        standardised(X),
        standardised(y),
        alphas=PENALTIES,
        positive=positive,
        tol=1e-13,
        max_iter=10**6,
    )[1]
    path = lasso_path(Standardised.of(X, y).gram(), PENALTIES, positive)
    np.testing.assert_allclose(path, expected.T, atol=1e-7)


def test_ridge_path_equals_scikit_learn():
    X, y = simulate(50, 10)
    path = ridge_path(Standardised.of(X, y).gram(), PENALTIES)
    for penalty, row in zip(PENALTIES, path, strict=True):
        expected = linear_model.ridge_regression(standardised(X), standardised(y), 50 * penalty)
        np.testing.assert_allclose(row, expected, atol=1e-10)


@pytest.mark.parametrize("groups", [None, np.arange(90) // 7])
def test_lasso_is_tuned_as_scikit_learn_tunes_it(groups):
    X, y = simulate(90, 8)
    ours = Lasso(random_state=3).fit(X, y, groups)
    theirs = linear_model.LassoCV(
        alphas=10 ** ours.curves_[0].x,
        cv=PredefinedSplit(folds := assign_folds(90, 10, groups, 3)),
        tol=1e-12,
        max_iter=10**5,
    ).fit(standardised(X), standardised(y))
    pooled = np.sqrt(theirs.mse_path_ @ np.bincount(folds) / 90)
    np.testing.assert_allclose(ours.curves_[0].y, pooled * y.std(), rtol=1e-6)
    assert ours.penalty_ == pytest.approx(theirs.alphas_[pooled.argmin()])
    refit = linear_model.Lasso(ours.penalty_, tol=1e-12, max_iter=10**5)
    expected = refit.fit(standardised(X), standardised(y)).predict(standardised(X))
    found = ours.equation_.predict(X[:, ours.selected_])
    np.testing.assert_allclose(found, y.mean() + y.std() * expected, rtol=1e-7)


@pytest.mark.parametrize("shape", [(60, 10), (30, 70)])
def test_ridge_takes_the_penalty_that_cross_validates_best(shape):
    X, y = simulate(*shape)
    Z, n = standardised(X), len(y)
    ours = RidgeRegressor().fit(X, y)
    penalty = ours.tuned_["penalty"]
    expected = linear_model.Ridge(n * penalty).fit(Z, y).predict(Z)
    np.testing.assert_allclose(ours.predict(X), expected)

    def error(factor):
        model = linear_model.Ridge(0.9 * n * penalty * factor)
        folds = PredefinedSplit(assign_folds(n, 10, None, 0))
        return ((cross_val_predict(model, Z, y, cv=folds) - y) ** 2).sum()

    assert error(1) < min(error(0.6), error(1.6))


@pytest.mark.parametrize("a", [2.5, 3.7])
def test_scad_has_its_closed_form_on_an_orthogonal_design(a):
    X, y, ols = orthogonal_design()
    size, penalty = np.abs(ols), PENALTIES[:, None]
    expected = np.sign(ols) * np.select(
        [size <= 2 * penalty, size <= a * penalty],
        [np.maximum(size - penalty, 0), ((a - 1) * size - a * penalty) / (a - 2)],
        size,
    )
    path = scad_path(Standardised.of(X, y).gram(), PENALTIES, a, np.zeros(8))
    np.testing.assert_allclose(path, expected, atol=1e-9)


def test_garrote_has_its_closed_form_on_an_orthogonal_design():
    X, y, ols = orthogonal_design()
    garrote = Garrote().fit(X, y)
    expected = ols * np.maximum(1 - garrote.penalty_ / ols**2, 0)
    np.testing.assert_allclose(coefficients(garrote, X, y), expected, atol=1e-10)
    assert 3 <= len(garrote.selected_) < 8


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("shape", "own"), [((200, 21), 0.02), ((80, 31), 0.3), ((40, 90), 0.3)])
def test_lasso_and_scad_paths_are_optimal_with_collinear_predictors(shape, own, seed):
    X, y = simulate(*shape, seed, own=own)
    X[:, -1], X[:, -2] = X[:, 0] - X[:, 1], 2 * X[:, 0]
    gram, penalty = Standardised.of(X, y).gram(), PENALTIES[:, None]
    lasso = lasso_path(gram, PENALTIES, False)
    scad = scad_path(gram, PENALTIES, 3.7, np.zeros(shape[1]))
    for path, pull in (
        (lasso, penalty),
        (scad, ((3.7 * penalty - abs(scad)) / 2.7).clip(0, penalty)),
    ):
        slopes = gradient(X, y, path)
        breach = np.where(path != 0, abs(slopes - np.sign(path) * pull), abs(slopes) - penalty)
        assert breach.max() < 1e-8


@pytest.mark.parametrize("seed", range(5))
def test_garrote_and_adaptive_lasso_are_optimal_for_their_weights(seed):
    X, y = simulate(120, 12, seed)
    ols = np.linalg.lstsq(standardised(X), standardised(y), rcond=None)[0]
    lasso = coefficients(Lasso().fit(X, y), X, y)
    for selector, weights in (Garrote().fit(X, y), ols), (AdaptiveLasso().fit(X, y), lasso):
        beta = coefficients(selector, X, y)
        slopes = gradient(X, y, beta) * weights
        if isinstance(selector, Garrote):
            assert (beta * weights >= 0).all()
        else:
            slopes = abs(slopes)
        np.testing.assert_allclose(slopes[beta != 0], selector.penalty_, rtol=1e-7)
        assert slopes.max() <= selector.penalty_ * (1 + 1e-7)


@pytest.mark.parametrize("key", ["lasso", "adaptive_lasso", "scad", "garrote"])
def test_penalised_selectors_find_a_planted_equation_in_a_wide_table(key):
    random = np.random.default_rng(2)
    X = random.normal(size=(81, 181))
    model = Method(key, "linear").fit(X, 5 * X[:, 9] - 5 * X[:, 170] + random.normal(size=81))
    found = dict(zip(model.selected, model.fitted.coefficients, strict=True))
    assert model.learner is None
    assert (found[9], found[170]) == pytest.approx((5, -5), abs=0.6)


def test_scad_refuses_an_a_that_makes_no_penalty():
    with pytest.raises(InputError, match="above 2"):
        Scad(scad_a=2).fit(*simulate(20, 4))
