import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.diagnostic import lilliefors
from statsmodels.stats.multitest import multipletests

from standwise.core.validation.significance import (
    aligned_ranks,
    holm,
    lilliefors_p,
    one_to_one,
    paired_t,
)


def test_holm_equals_statsmodels():
    p = np.random.default_rng(0).random(15) ** 4
    np.testing.assert_allclose(holm(p), multipletests(p, method="holm")[1])


def test_aligned_ranks_of_a_worked_example():
    test = aligned_ranks(np.array([[1.0, 2, 6], [2, 7, 9], [3, 4, 14], [5, 1, 12]]))
    assert (4 * test.mean_ranks).tolist() == [16.5, 19.5, 42]
    assert test.overall == pytest.approx((5.491166, 0.064211), abs=1e-6)
    published = np.array([0.294174, 2.500481])
    assert test.z[1:, 0] == pytest.approx(published * np.sqrt(2 / 3), abs=1e-6)


@pytest.mark.parametrize("methods", [2, 4])
def test_aligned_ranks_reject_one_true_null_in_twenty(methods):
    draws = np.abs(np.random.default_rng(0).normal(size=(1500, 50, methods)))
    assert 0.03 < np.mean([aligned_ranks(errors).p[0, 1] < 0.05 for errors in draws]) < 0.065


def test_the_plain_t_equals_scipy():
    values = np.random.default_rng(0).normal(size=(50, 2))
    t, p = paired_t(values)
    assert (t[0, 1], p[0, 1]) == pytest.approx(tuple(stats.ttest_rel(*values.T)))


def test_the_correction_for_five_times_ten_folds():
    differences = stats.zscore(np.arange(50.0), ddof=1) + 2.799 / np.sqrt(50)
    t, p = paired_t(np.column_stack([differences, np.zeros(50)]), overlap=1 / 9)
    assert (t[0, 1], p[0, 1]) == pytest.approx((1.093, 0.28), abs=1e-3)


def test_rounding_error_is_no_difference():
    errors = np.random.default_rng(0).uniform(1, 9, 200)
    twins = np.column_stack([errors, errors * (1 + 1e-13)])
    assert np.isnan(paired_t(twins)[1]).all()
    assert aligned_ranks(twins).overall.p == 1


@pytest.mark.parametrize("plots", [40, 300])
def test_lilliefors_equals_statsmodels(plots):
    values = np.random.default_rng(1).exponential(size=plots)
    assert lilliefors_p(values) == pytest.approx(lilliefors(values, pvalmethod="approx")[1], 1e-6)


def test_the_one_to_one_test_equals_statsmodels():
    random = np.random.default_rng(0)
    predicted = random.uniform(50, 300, 40)
    observed = 12 + 0.9 * predicted + random.normal(0, 25, 40)
    fit = sm.OLS(observed, sm.add_constant(predicted)).fit()
    joint = fit.f_test("const = 0, x1 = 1")
    assert one_to_one(observed, predicted) == pytest.approx(
        (*fit.params, joint.fvalue, joint.pvalue)
    )
