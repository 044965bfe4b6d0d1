import numpy as np
import pytest
import statsmodels.api as sm
from linear_data import simulate, standardised
from scipy.stats import pearsonr
from sklearn.decomposition import PCA
from statsmodels.stats.outliers_influence import variance_inflation_factor

from standwise.core.linear.collinearity import Collinearity, exact_combinations
from standwise.core.linear.products import Standardised
from standwise.core.linear.screening import Verdict, screen
from standwise.core.selection.boruta import Boruta
from standwise.core.selection.screened import Screened
from standwise.core.validation.method import Method


def vifs(X):
    design = sm.add_constant(X)
    return np.array([variance_inflation_factor(design, j + 1) for j in range(X.shape[1])])


def test_correlations_and_p_values_equal_scipy():
    X, y = simulate(40, 12)
    found = screen(Standardised.of(X, y), 0.05, 1, 0)
    r, p = np.transpose([pearsonr(column, y) for column in X.T])
    np.testing.assert_allclose(found.correlations, r)
    np.testing.assert_allclose(found.p_values, p)
    assert found.kept.tolist() == np.flatnonzero(p <= 0.05).tolist()
    assert 0 < len(found.kept) < 12


@pytest.mark.parametrize("seed", range(5))
def test_each_pruned_predictor_lost_to_a_stronger_one_that_stays(seed):
    X, y = simulate(60, 30, seed)
    found = screen(Standardised.of(X, y), 1, 0.8, 0)
    mutual = abs(np.corrcoef(X.T))
    assert np.triu(mutual[np.ix_(found.kept, found.kept)], 1).max() <= 0.8
    for dropped in np.flatnonzero(found.verdicts == Verdict.REDUNDANT):
        rival = found.rivals[dropped]
        assert rival in found.kept
        assert mutual[dropped, rival] > 0.8
        assert abs(found.correlations[rival]) >= abs(found.correlations[dropped])


def test_vif_pruning_equals_refitting():
    X, y = simulate(80, 10)
    left = list(range(10))
    while vifs(X[:, left]).max() > 5:
        left.pop(vifs(X[:, left]).argmax())
    assert 2 < len(left) < 10
    assert screen(Standardised.of(X, y), 1, 1, 5).kept.tolist() == left


def test_vif_pruning_copes_with_a_wide_table():
    X, y = simulate(30, 90)
    assert vifs(X[:, screen(Standardised.of(X, y), 1, 1, 10).kept]).max() <= 10


@pytest.mark.parametrize("shape", [(50, 8), (12, 30)])
def test_components_equal_scikit_learn(shape):
    X, y = simulate(*shape)
    found = Collinearity.of(Standardised.of(X, y))
    expected = PCA(min(shape[0] - 1, shape[1])).fit(standardised(X))
    np.testing.assert_allclose(found.shares, expected.explained_variance_ratio_)
    np.testing.assert_allclose(found.loadings, expected.components_, atol=1e-9)


def test_vifs_and_condition_number_equal_other_libraries():
    X, y = simulate(50, 8)
    found = Collinearity.of(Standardised.of(X, y))
    np.testing.assert_allclose(found.vifs, vifs(X))
    assert found.condition_number == pytest.approx(np.linalg.cond(np.corrcoef(X.T)))


def test_exact_combinations_are_named_and_spare_the_other_vifs():
    X, y = simulate(50, 4)
    data = Standardised.of(np.column_stack([X, X[:, 1] - X[:, 0]]), y)
    assert exact_combinations(data, ["red", "nir", "a", "b", "DVI"]) == [
        "DVI is an exact linear combination of red, nir."
    ]
    np.testing.assert_allclose(Collinearity.of(data).vifs, [np.inf, np.inf, *vifs(X)[2:], np.inf])


@pytest.mark.parametrize("selector", ["all", "lasso", "best_single"])
def test_a_screened_method_equals_screening_by_hand(selector):
    X, y = simulate(60, 25)
    kept = screen(Standardised.of(X, y), 0.05, 0.7, 0).kept
    screened = Method(selector, "linear", {"screen": True, "screen_correlation": 0.7}).fit(X, y)
    by_hand = Method(selector, "linear").fit(X[:, kept], y)
    assert screened.selected.tolist() == kept[by_hand.selected].tolist()
    np.testing.assert_allclose(screened.predict(X), by_hand.predict(X[:, kept]))


def test_a_fold_in_which_nothing_passes_predicts_the_mean():
    X, y = simulate(30, 5, noise=50)
    model = Method("bic", "linear", {"screen": True, "screen_p": 1e-9}).fit(X, y)
    np.testing.assert_allclose(model.predict(X), y.mean())
    assert "No predictor passed the screening." in model.notes


def test_screening_hands_on_borutas_course_in_the_tables_own_columns():
    X = np.random.default_rng(0).normal(size=(60, 4))
    screened = Screened(Boruta(), screen_p=0.001).fit(X, X[:, 2])
    assert screened.shadows_.decisions == ("rejected", "rejected", "confirmed", "rejected")
    assert np.isnan(screened.shadows_.history[0]).tolist() == [True, True, False, True]
