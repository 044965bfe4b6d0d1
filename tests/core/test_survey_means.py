import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.ndimage import gaussian_filter
from scipy.optimize import brentq

from standwise.core.survey.design import SampleDesign
from standwise.core.survey.estimators import Sample, estimate_mean
from standwise.core.survey.means import SurveyMean, draws_in_stratum, survey_mean


def test_cluster_variance_equals_the_sandwich_estimator():
    random = np.random.default_rng(0)
    clusters = random.integers(0, 12, 50)
    values, weights = random.normal(size=50) + clusters, random.uniform(1, 3, 50)
    fit = sm.WLS(values, np.ones(50), weights).fit(
        cov_type="cluster", cov_kwds={"groups": clusters}
    )
    found = survey_mean(values, SampleDesign(clusters, weights=weights))
    assert (found.mean, found.se) == pytest.approx((fit.params[0], fit.bse[0]))
    assert found.df == len(set(clusters)) - 1


def test_strata_have_the_textbook_variance_and_each_costs_a_degree_of_freedom():
    parts = [np.array([1.0, 4, 7]), np.array([20.0, 22, 27, 31]), np.array([5.0, 6])]
    sizes, shares = np.array([3, 4, 2]), np.array([0.5, 0.2, 0.3])
    design = SampleDesign(
        np.arange(9), np.repeat(list("abc"), sizes), np.repeat(shares / sizes, sizes)
    )
    found = survey_mean(np.concatenate(parts), design)
    assert found.mean == pytest.approx(shares @ [part.mean() for part in parts])
    assert found.variance == pytest.approx(shares**2 @ ([p.var(ddof=1) for p in parts] / sizes))
    assert found.df == 6


def test_a_stratum_of_one_plot_is_compared_with_the_overall_mean():
    found = survey_mean(np.array([1.0, 3, 8]), SampleDesign(np.arange(3), np.array(list("aab"))))
    assert (found.variance, found.df) == pytest.approx(((2 / 3) ** 2 + (4 / 3) ** 2, 1))


def test_strata_that_cut_across_clusters_centre_the_values_and_leave_the_clusters_whole():
    random = np.random.default_rng(0)
    clusters, strata = np.repeat(np.arange(10), 4), random.integers(2, size=40)
    values = 100 * strata + random.normal(size=10)[clusters]
    centred = values - pd.Series(values).groupby(strata).transform("mean").to_numpy()
    found = survey_mean(values, SampleDesign(clusters, strata))
    assert found.variance == pytest.approx(centred.reshape(10, 4).mean(axis=1).var(ddof=1) / 10)
    assert found.df == 9


def test_a_zone_that_cuts_across_strata_allows_for_the_luck_of_its_plots():
    random, strata = np.random.default_rng(0), np.repeat([0, 1], 40)
    design, found = SampleDesign(np.arange(80), strata), []
    for _ in range(600):
        inside = random.random(80) < 0.5
        values = (10 * strata + random.normal(size=80))[inside]
        mean = survey_mean(values, design.take(inside), draws_in_stratum(design)[inside])
        found.append((mean.mean, mean.variance))
    means, variances = np.transpose(found)
    assert variances.mean() == pytest.approx(means.var(), rel=0.15)


def test_a_grid_gets_an_error_near_its_true_one_where_a_random_sample_s_is_far_too_wide():
    random = np.random.default_rng(0)
    trend = gaussian_filter(random.normal(size=(200, 200)), 25, mode="wrap")
    land = 3 * trend / trend.std() + random.normal(size=trend.shape)
    places = np.indices((10, 10)).reshape(2, -1).T * 20.0
    samples = [land[row::20, column::20].ravel() for row, column in np.ndindex(20, 20)]
    grid = SampleDesign(np.arange(100), places=places, on_grid=True)
    true = np.std([sample.mean() for sample in samples])
    assert 1 < np.mean([survey_mean(sample, grid).se for sample in samples[::10]]) / true < 1.4
    assert survey_mean(samples[0], SampleDesign.simple(100)).se > 2.5 * true
    assert survey_mean(samples[0], grid).df == 60
    noise = [survey_mean(random.normal(size=100), grid).variance for _ in range(100)]
    assert np.mean(noise) == pytest.approx(1 / 100, rel=0.07)


@pytest.mark.parametrize("skew", [0, 0.1, -0.25, 0.6])
def test_the_long_side_solves_halls_cubic_and_the_short_side_is_students(skew):
    t, size = stats.t.ppf(0.95, 19), abs(skew)
    far = -brentq(lambda x: x + size * x**2 / 3 + size**2 * x**3 / 27 + size / 6 + t, -50, 0)
    below, above = (t, far) if skew > 0 else (far, t)
    assert SurveyMean(10, 4, 19, skew).interval(0.9) == pytest.approx(
        (10 - 2 * below, 10 + 2 * above)
    )


def test_the_skewness_is_that_of_the_mean():
    values = np.random.default_rng(0).exponential(size=30)
    found = survey_mean(values, SampleDesign.simple(30))
    assert found.skewness == pytest.approx(stats.skew(values) / 30**0.5)


@pytest.mark.parametrize("plots", [10, 40])
def test_gregs_upper_limit_allows_for_the_tail_of_the_response(plots):
    observed = stats.expon.ppf((np.arange(plots) + 0.5) / plots)
    residuals = np.resize([-0.1, 0.1], plots)
    for sign, stretch in ((1, 1 + 16 * stats.skew(observed) / max(plots, 20)), (-1, 1)):
        sample = Sample(sign * observed, sign * observed - residuals, SampleDesign.simple(plots))
        greg = estimate_mean(sample, 5)[1]
        margin = stats.t.ppf(0.975, plots - 1) * greg.se
        assert (greg.ci_low, greg.ci_high) == pytest.approx((5 - margin, 5 + stretch * margin))


def test_a_stock_with_many_zeros_is_taken_as_skewed_even_if_the_sample_is_not():
    observed = np.repeat([0.0, 100.0], 10)
    sample = Sample(observed, observed - np.resize([-1, 1], 20), SampleDesign.simple(20))
    greg = estimate_mean(sample, 50)[1]
    stretch = 1 + 16 * 2.5 * (observed.std(ddof=1) / 50 - 0.5) / 20
    assert greg.ci_high - 50 == pytest.approx(stretch * (50 - greg.ci_low))


def test_twenty_plots_with_many_zeros_and_a_long_tail_are_covered():
    random, covered = np.random.default_rng(0), []
    heights = (random.random(20_000) > 0.4) * random.gamma(3, 5, 20_000)
    biomass, mapped = heights**1.5 * random.lognormal(0, 0.25, 20_000), 4.5 * heights
    for plots in random.integers(20_000, size=(800, 20)):
        found = estimate_mean(
            Sample(biomass[plots], mapped[plots], SampleDesign.simple(20)), mapped.mean()
        )
        covered.append([each.ci_low <= biomass.mean() <= each.ci_high for each in found])
    assert (np.mean(covered, axis=0) > 0.92).all()


def test_plots_that_are_all_alike_give_no_interval():
    found = estimate_mean(Sample(np.zeros(6), np.arange(6.0), SampleDesign.simple(6)), 4)
    assert [(each.mean, np.isnan(each.ci_high)) for each in found] == [(0, True), (1.5, True)]


def test_grisons_gives_the_published_estimate(shared_data):
    plots = pd.read_csv(shared_data / "grisons/plots.csv").query("phase_id_2p == 2")
    fit = sm.OLS(plots.tvol, sm.add_constant(plots[["mean", "stddev", "max", "q75"]])).fit()
    sample = Sample(plots.tvol.to_numpy(), fit.fittedvalues.to_numpy(), SampleDesign.simple(67))
    srs, greg = estimate_mean(sample, fit.params @ [1, 11.39, 8.84, 32.68, 18.03])
    assert (greg.mean, greg.se**2) == pytest.approx((376.7426, 202.5602), abs=1e-4)
    assert (srs.mean, srs.se**2) == pytest.approx((399.4321, 567.2001), abs=1e-4)
    assert greg.relative_efficiency == pytest.approx(567.2001 / 202.5602)


def test_ignoring_real_clusters_makes_the_error_a_third_too_small(shared_data):
    plots = pd.read_csv(shared_data / "quatre_montagnes/plots.csv")
    designs = SampleDesign.simple(96), SampleDesign(pd.factorize(plots.cluster_id)[0])
    alone, together = (survey_mean(plots.G_m2_ha.to_numpy(), design).se for design in designs)
    assert alone / together == pytest.approx(2 / 3, abs=0.06)
