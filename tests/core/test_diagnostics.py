import numpy as np
import pytest
import statsmodels.api as sm
from linear_data import simulate
from plot_tables import plot_table
from statsmodels.stats.diagnostic import het_breuschpagan

from standwise.core.validation.diagnostics import diagnose
from standwise.core.validation.method import Method


def diagnostics(X, y, selector="all", learner="linear"):
    return diagnose(plot_table(X, y), Method(selector, learner).fit(X, y))


def test_least_squares_diagnostics_equal_statsmodels():
    X, y = simulate(70, 6)
    found, expected = diagnostics(X, y), sm.OLS(y, sm.add_constant(X)).fit()
    np.testing.assert_allclose(
        found.coefficients[["coefficient", "se", "t", "p_value", "ci_low", "ci_high"]].T,
        [expected.params, expected.bse, expected.tvalues, expected.pvalues, *expected.conf_int().T],
    )
    assert found.overall == pytest.approx((expected.fvalue, 6, 63, expected.f_pvalue))
    f, p = het_breuschpagan(expected.resid, expected.model.exog)[2:]
    assert found.breusch_pagan == pytest.approx((f, 6, 63, p))
    points = sm.ProbPlot(expected.resid / expected.resid.std(ddof=1), a=0.5)
    np.testing.assert_allclose(
        found.normal_probabilities(), [points.theoretical_percentiles, points.sample_percentiles]
    )


def test_errors_that_grow_with_a_predictor_are_found():
    random = np.random.default_rng(0)
    X = random.uniform(1, 10, (300, 1))
    y = X[:, 0] * (20 + random.normal(size=300))
    assert diagnostics(X, y).breusch_pagan.p_value < 1e-6


@pytest.mark.parametrize("method", [("lasso", "linear"), ("all", "ridge")])
def test_shrunk_coefficients_get_no_t_tests(method):
    found = diagnostics(*simulate(50, 6), *method)
    assert "se" not in found.coefficients
    assert found.overall is None


def test_a_collinear_predictor_is_named_and_has_no_term():
    X, y = simulate(50, 4)
    found = diagnostics(np.column_stack([X, X[:, 0] + X[:, 2]]), y)
    assert found.notes == ("x4 is an exact linear combination of x0, x2.",)
    assert found.predictors == ["x0", "x1", "x2", "x3"]


def test_a_model_without_predictors_is_its_mean():
    X = np.array([[1.0], [-1], [1], [-1], [0], [0]])
    found = diagnostics(X, np.array([1.0, 1, 3, 3, 0, 4]), "bic")
    assert (found.equation, found.breusch_pagan) == ("MAX(0, 2)", None)


def test_other_learners_have_no_diagnostics():
    assert diagnostics(*simulate(30, 4), learner="knn") is None
