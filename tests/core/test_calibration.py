from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from plot_tables import planted_table, plot_table
from scipy.optimize import curve_fit

from standwise.core import Method, Validation, compare, evaluate
from standwise.core.validation.calibration import bias_by_level, score_intervals
from standwise.core.validation.descriptives import describe
from standwise.core.validation.diagnostics import logistic_coefficients
from standwise.core.validation.most_chosen import compare_most_chosen
from standwise.core.validation.places import run_table
from standwise.core.validation.significance import paired_errors


def compared(table, *methods):
    return compare(table, methods, Validation(folds=4, repeats=1).design(table))


def test_a_sound_model_is_biased_by_observed_class_and_not_by_predicted():
    random = np.random.default_rng(0)
    predicted = random.normal(200, 50, 20_000)
    observed = predicted + random.normal(0, 50, 20_000)
    # The top 5% of a normal law lie 2.063 deviations above its mean, and half of that is error.
    top = bias_by_level(observed, predicted[None]).iloc[-1]
    assert (top.n, top.bias) == (1000, pytest.approx(-2.063 * 50 * 2**0.5 / 2, rel=0.05))
    assert bias_by_level(observed, predicted[None], of_predicted=True).bias.abs().max() < 4


def test_the_intervals_of_scores_cover_and_copies_of_plots_do_not_narrow_them():
    random, covered = np.random.default_rng(0), []
    for _ in range(300):
        predicted = random.normal(0, 2, 80)
        observed = predicted + random.gamma(4, 0.5, 80) - 2
        limits = score_intervals(observed, predicted[None], None)
        covered.append(
            [low < true < high for true, (low, high) in zip((0.8, 1, 0), limits, strict=True)]
        )
    assert np.mean(covered, axis=0).min() > 0.92
    copies = score_intervals(observed.repeat(3), predicted.repeat(3)[None], np.arange(240) // 3)
    np.testing.assert_allclose(copies, limits)


def test_the_verdict_is_the_paired_test_of_squared_errors():
    found = evaluate(
        compared(planted_table(), Method("bic", "linear"), Method("best_single", "linear"))
    )
    squares = np.column_stack([(r.predictions[0] - r.observed) ** 2 for r in found.results])
    assert found.pairs["mse_p"][0] == paired_errors(squares)[1][0, 1] < 0.01


def test_screening_gives_a_model_error_with_more_predictors_than_plots():
    method = Method("bic", "linear", {"screen": True})
    row = evaluate(compared(planted_table(80, 100), method)).summary.iloc[0]
    assert (row["pe"] - row["me"]) / 80 == pytest.approx(100, rel=0.35)
    assert row["f_beta"] == pytest.approx(row["beta_between"] / row["beta_within"])


def test_the_most_chosen_predictors_are_the_planted_ones():
    again = compare_most_chosen(compared(planted_table(60, 20), Method("lasso", "linear")), 2)
    assert sorted(again.results[0].candidate.columns) == [0, 1]


def test_each_run_of_a_search_is_scored_and_the_best_is_the_method():
    settings = {"ga_runs": 3, "ga_population": 4, "ga_generations": 1}
    (result,) = compared(planted_table(60, 20), Method("ga_tuned", "linear", settings)).results
    np.testing.assert_array_equal(result.runs[0].predictions, result.predictions)
    row = run_table([result]).iloc[0]
    assert row["runs"] == 3 and row["best_rmse"] < row["mean_rmse"]


def test_bartletts_plots_are_not_called_clustered(shared_data):
    plots = pd.read_csv(shared_data / "bartlett" / "plots_with_source_predictors.csv")
    X, y = plots[["ELEV"]].to_numpy(float), plots["agb02_mg_ha"].to_numpy()
    plan = Validation().design(plot_table(X, y, places=plots[["x", "y"]].to_numpy()))
    assert plan.kind == "kfold" and not plan.notes


def test_descriptives_equal_numpys():
    table = replace(planted_table(), classes=np.array(["a", "b"] * 30))
    row, values = describe(table).set_index(["variable", "class"]).loc["x1", "b"], table.X[1::2, 1]
    assert (row["n"], row["median"], row["sd"]) == pytest.approx(
        (30, np.median(values), values.std(ddof=1))
    )


def test_logistic_coefficients_equal_scipys():
    def curve(x, asymptote, intercept, slope):
        return asymptote / (1 + np.exp(intercept + slope * x))

    x = np.linspace(0, 30, 60)
    y = curve(x, 400, 3, -0.2) + np.random.default_rng(0).normal(0, 10, 60)
    found = logistic_coefficients(
        plot_table(x[:, None], y), Method("all", "logistic").fit(x[:, None], y)
    )
    values, covariance = curve_fit(curve, x, y, (400, 3, -0.2))
    np.testing.assert_allclose(
        found[["coefficient", "se"]].T, [values, np.sqrt(np.diag(covariance))], rtol=1e-3
    )
