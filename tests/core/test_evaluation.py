"""The published figures are from a study of ten linear methods on 802 plots in Zhejiang."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from plot_tables import planted_table
from scipy import stats
from sklearn.metrics import r2_score

from standwise.core.tables.plot_table import prepare_table
from standwise.core.validation.comparison import compare
from standwise.core.validation.evaluation import evaluate
from standwise.core.validation.indicators import error_indicators
from standwise.core.validation.method import Method
from standwise.core.validation.ranking import mean_rank, rank_table
from standwise.core.validation.splits import Validation
from standwise.core.validation.stability import nogueira_index, stability_ratio

METHODS = Method("best_single", "linear"), Method("all", "linear"), Method("all", "knn")


def evaluated(table, methods=METHODS, **options):
    plan = Validation(**{"folds": 5, "repeats": 2, **options}).design(table)
    return evaluate(compare(table, methods, plan))


# Mean size, R², RMSE and PE; then adjusted R², RMSE and PE, ME, and ME/PE.
ACCURACY = {
    "BIC": (2.32, 0.3817, 29.95, 727192, 0.3805, 29.98, 728429, 25161, 3.46),
    "SR": (3.68, 0.3744, 30.12, 734934, 0.3720, 30.18, 737456, 32902, 4.48),
    "Cp": (7.44, 0.3663, 30.29, 743759, 0.3606, 30.43, 749787, 41727, 5.61),
    "AIC": (9.14, 0.3752, 30.09, 721790, 0.3680, 30.26, 729219, 19758, 2.74),
    "ADALASSO": (3.88, 0.3815, 29.95, 727311, 0.3790, 30.01, 729936, 25279, 3.48),
    "SCAD": (6.60, 0.3809, 29.86, 727683, 0.3761, 29.97, 732806, 25651, 3.53),
    "LASSO": (9.76, 0.3840, 29.89, 724207, 0.3764, 30.08, 732214, 22175, 3.06),
    "NNG": (10.06, 0.3708, 30.19, 738836, 0.3628, 30.39, 747289, 36805, 4.98),
    "RR": (21, 0.3925, 29.68, 713903, 0.3752, 30.10, 732185, 11872, 1.66),
    "OLS": (21, 0.3797, 29.98, 710862, 0.3620, 30.41, 729066, 8830, 1.24),
}
# The variance of the coefficients within and between predictors, and Fβ.
COEFFICIENTS = {
    "BIC": (0.00060836, 0.578876, 951.54),
    "SR": (0.00124032, 0.580049, 467.66),
    "Cp": (0.00558907, 0.551412, 98.66),
    "AIC": (0.00473800, 0.681560, 143.84),
    "ADALASSO": (0.00079854, 0.533293, 667.84),
    "SCAD": (0.00146555, 0.649157, 442.95),
    "LASSO": (0.00056700, 0.394677, 696.34),
    "NNG": (0.00508605, 0.620707, 122.04),
    "RR": (0.00015593, 0.331947, 2128.81),
    "OLS": (0.00389200, 0.950698, 244.30),
}
# The mean, median, maximum, range and standard deviation of the subsets' sizes.
SIZES = [
    [2.32, 2, 3, 1, 0.4712],
    [3.68, 3, 6, 3, 0.9988],
    [7.44, 7.5, 8, 2, 0.6115],
    [9.14, 9, 11, 5, 1.1782],
    [3.88, 2.5, 11, 9, 2.5446],
    [6.60, 5, 17, 14, 3.1168],
    [9.76, 10.5, 17, 13, 3.1788],
    [10.06, 10, 21, 19, 4.9132],
]


@pytest.mark.parametrize("method", ACCURACY)
def test_published_adjustments(method):
    k, r2, rmse, pe, *published = ACCURACY[method]
    found = error_indicators(
        r2, rmse, 33, pe=pe, plots=802, training=0.9 * 802, variables=k, noise=875.351
    )
    tolerances = {"fold_r2_adj": 1e-4, "fold_rmse_adj": 0.015, "pe_adj": 2, "me": 1, "me_pe": 0.005}
    if method in ("BIC", "SR", "AIC"):
        tolerances["pe_adj"] = 60  # Their printed values do not follow from their printed sizes.
    for (name, tolerance), value in zip(tolerances.items(), published, strict=True):
        assert found[name] == pytest.approx(value, abs=tolerance)


@pytest.mark.parametrize("method", COEFFICIENTS)
def test_published_coefficient_stability(method):
    within, between, f_beta = COEFFICIENTS[method]
    # The coefficients are not printed, so these are simulated with the printed mean squares.
    noise = stats.zscore(np.random.default_rng(0).normal(size=(50, 21)), ddof=1)
    means = stats.zscore(np.arange(21), ddof=1) * np.sqrt(between / 50)
    assert stability_ratio(means + noise * np.sqrt(within)) == pytest.approx(f_beta, rel=4e-4)


@pytest.mark.parametrize(
    ("counts", "f_alpha", "nogueira"),
    [
        ("1 3 0 23 50 8 11 8 0 0 46 2 1 0 17 2 4 3 0 15 0", 57.10, 0.5164),
        ("8 14 2 50 50 43 34 36 0 2 50 27 19 8 50 10 12 28 0 45 0", 68.02, 0.5606),
        ("25 26 3 18 50 15 31 42 4 7 14 3 14 1 47 18 8 17 12 17 0", 28.49, None),
        ("9 22 5 8 50 42 16 8 1 3 1 9 13 3 50 30 3 7 1 48 1", 59.90, None),
        ("30 38 14 34 50 17 32 41 19 9 23 20 25 3 36 15 7 35 34 12 9", 17.48, None),
    ],
)
def test_published_selection_stability(counts, f_alpha, nogueira):
    selections = np.arange(50)[:, None] < np.array(counts.split(), dtype=int)
    assert stability_ratio(selections) == pytest.approx(f_alpha, abs=0.005)
    if nogueira:
        assert nogueira_index(selections) == pytest.approx(nogueira, abs=5e-5)


def test_published_overall_ranks():
    methods = list(ACCURACY)[:8]
    summary = pd.DataFrame(
        error_indicators(
            r2, rmse, rrmse, pe=pe, plots=802, training=0.9 * 802, variables=k, noise=875.351
        )
        for (k, r2, rmse, pe, *_), rrmse in zip(
            map(ACCURACY.get, methods),
            [0.3349, 0.3368, 0.3389, 0.3365, 0.3344, 0.3358, 0.3343, 0.3377],
            strict=True,
        )
    )
    summary["selector"] = methods
    summary["f_beta"] = [COEFFICIENTS[method][2] for method in methods]
    summary["f_alpha"] = [149.11, 79.91, 28.49, 44.68, 57.10, 59.90, 68.02, 17.48]
    summary[["n_variables", "n_median", "n_max", "n_range", "n_sd"]] = SIZES
    ranks = rank_table(summary, beaten_by=np.array([0, 2, 3, 3, 0, 1, 0, 3]))
    # AIC's accuracy is printed as 4th, from ranks among ten methods. Among these it ties with SCAD.
    assert ranks.rank_accuracy.tolist() == [1, 6, 8, 5, 2, 5, 3, 7]
    assert ranks.rank_coefficients.tolist() == [1, 4, 8, 6, 3, 5, 2, 7]
    assert ranks.rank_selection.tolist() == [1, 2, 7, 6, 5, 4, 3, 8]
    assert ranks.rank_size.tolist() == [1, 2, 3, 5, 4, 6, 7, 8]
    assert ranks.rank_mean.tolist() == pytest.approx([1, 3.4, 6, 5 + 1 / 5, 3, 4.4, 3.2, 6.8])


def test_published_ranks_of_subset_sizes():
    # The last two are printed as 6.8 and 8.2, which eight methods cannot give.
    assert mean_rank(np.array(SIZES)) == pytest.approx([1, 2.6, 3.4, 5, 4, 5.6, 7, 7.8])


def test_the_indicators_of_least_squares_equal_a_direct_calculation():
    table = planted_table()
    table = replace(table, X=table.X * [1, 10, 100, 1, 1, 1])
    evaluation = evaluated(table)
    plan, row = evaluation.comparison.plan, evaluation.summary.iloc[0]
    X, y = sm.add_constant(table.X), table.y
    r2, slopes, squares = [], [], 0
    for tested in map(plan.tested, plan.splits):
        fit = sm.OLS(y[~tested], X[~tested]).fit()
        r2.append(r2_score(y[tested], fit.predict(X[tested])))
        slopes.append(fit.params[1:] * table.X.std(axis=0))
        squares += np.sum((y[tested] - fit.predict(X[tested])) ** 2)
    assert row["method"] == "all + linear"
    assert row["fold_r2"] == pytest.approx(np.mean(r2))
    assert row["fold_r2_adj"] == pytest.approx(1 - (1 - np.mean(r2)) * 47 / 42)
    assert row["me"] == pytest.approx(squares / 2 - 60 * sm.OLS(y, X).fit().scale)
    assert row["f_beta"] == pytest.approx(stats.f_oneway(*np.transpose(slopes)).statistic)
    residuals = y - evaluation.results[0].predictions[0]
    found = evaluation.residuals.set_index("predictor").loc["x2"]
    assert (found["r"], found["p"]) == pytest.approx(tuple(stats.pearsonr(X[:, 3], residuals)))


def test_a_much_worse_method_is_told_apart_and_ranked_last():
    evaluation = evaluated(planted_table(200), METHODS[:2])
    assert evaluation.pairs.filter(like="holm").to_numpy().max() < 0.01
    assert evaluation.summary["rank_significance"].tolist() == [1, 2]
    assert evaluation.summary["rank_accuracy"].tolist() == [1, 2]


def test_indicators_that_do_not_apply_are_blank():
    summary = evaluated(planted_table()).summary.set_index("method")
    assert summary.loc["all + knn", ["fold_r2_adj", "me", "f_beta", "f_alpha"]].isna().all()
    assert evaluated(planted_table(30, 40), METHODS[:1]).summary["me"].isna().all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("plots", [5, 30])
@pytest.mark.parametrize("options", [{"kind": "loo"}, {"kind": "holdout", "repeats": 1}])
def test_designs_with_no_spread_still_give_every_table(plots, options):
    evaluation = evaluated(planted_table(plots, 2), **options)
    assert evaluation.summary["rmse"].notna().all()
    assert evaluation.pairs["r2_p"].isna().all()
    assert evaluation.tables()["predictions"].notna().all(axis=None)


def test_separate_models_win_where_strata_differ():
    strata = np.array(["pine"] * 40 + ["oak"] * 40 + ["yew"] * 3)
    table = planted_table(83, classes=strata)
    table = replace(table, y=np.where(strata == "oak", 400 - table.y, table.y))
    rows = evaluated(table, METHODS[1:2]).strata.set_index("stratum")
    assert rows["n"].to_dict() == {"oak": 40, "pine": 40, "yew": 3, "(all)": 83}
    assert rows.loc[["oak", "pine"], "separate_rmse"].tolist() == pytest.approx([10, 10], abs=3)
    assert rows.loc["(all)", "pooled_rmse"] > 30
    assert np.isnan(rows.loc["yew", "separate_rmse"])


def test_the_greg_variance_of_grisons(shared_data):
    plots = pd.read_csv(shared_data / "grisons" / "plots.csv")
    table = prepare_table(plots, "tvol", ["mean", "stddev", "max", "q75"])
    row = evaluated(table, METHODS[1:2], kind="loo").summary.iloc[0]
    assert row["greg_se"] ** 2 == pytest.approx(233.5937, abs=1e-3)
    assert row["relative_efficiency"] == pytest.approx(567.2001 / 233.5937, abs=1e-4)
