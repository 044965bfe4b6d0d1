"""The comparison's further indicators, each folded under its own heading."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from ..validation.evaluation import Evaluation
from . import page
from .page import Html

_MOST_RESIDUAL_ROWS = 25
_FORMS = {
    **dict.fromkeys(("r2", "r2_sd", "fold_r2", "fold_r2_adj", "nogueira"), ".3f"),
    **dict.fromkeys(("rrmse", "fold_rrmse", "fold_rrmse_adj", "me_pe", "me_pe_adj"), ".1f"),
    **dict.fromkeys(("n_variables", "n_median", "n_sd", "rank_mean"), ".1f"),
    **dict.fromkeys(
        ("relative_efficiency", "relative_efficiency_sd", "line_slope", "line_f", "rrmse_sd"), ".2f"
    ),
    "outside": ".0%",
    **dict.fromkeys(("line_p", "shapiro_p", "lilliefors_p"), ".3f"),
    **dict.fromkeys(("n_min", "n_max", "n_range", "rank_significance"), ".0f"),
    **dict.fromkeys(("rank_accuracy", "rank_coefficients", "rank_selection", "rank_size"), ".0f"),
}
_IN_RESPONSE_UNITS = (
    *(
        "rmse",
        "mae",
        "bias",
        "greg_se",
        "greg_se_sd",
        "greg_mean",
        "map_mean",
        "fold_rmse",
        "fold_rmse_adj",
    ),
    *("rmse_sd", "mae_sd", "bias_sd", "prediction_sd", "line_intercept"),
)
# Title: the file, the columns with their headings, those drawn as bars, and how to read them.
_SECTIONS = {
    "Spread over repeats, and lack of fit": (
        "spread",
        {
            "r2_sd": "SD of R²",
            "rmse_sd": "SD of RMSE",
            "rrmse_sd": "SD of RMSE %",
            "mae_sd": "SD of MAE",
            "bias_sd": "SD of bias",
            "prediction_sd": "SD of predictions",
            "line_intercept": "Intercept",
            "line_slope": "Slope",
            "line_f": "F",
            "line_p": "p",
        },
        ("rmse_sd",),
        "The spread over repeats is the luck of the folds, not the sampling error of the plots. "
        "Intercept and slope are of observed on predicted; a small p says that they are not 0 "
        "and 1.",
    ),
    "Means over folds, and the adjustment for degrees of freedom": (
        "fold_means",
        {
            "fold_r2": "R²",
            "fold_r2_adj": "R², adjusted",
            "fold_rmse": "RMSE",
            "fold_rmse_adj": "RMSE, adjusted",
            "fold_rrmse": "RMSE %",
            "fold_rrmse_adj": "RMSE %, adjusted",
        },
        ("fold_r2", "fold_r2_adj"),
        "Scored in each fold and then averaged, so they differ from the pooled scores, above all "
        "in small folds. The adjustment is for linear models with fewer predictors than plots.",
    ),
    "Prediction error and model error": (
        "model_error",
        {
            "pe": "PE",
            "pe_adj": "PE, adjusted",
            "me": "ME",
            "me_adj": "ME, adjusted",
            "me_pe": "ME/PE %",
            "me_pe_adj": "ME/PE %, adjusted",
        },
        ("pe", "me_pe"),
        "PE is the sum of squared errors. ME is PE less the noise, as least squares on all the "
        "predictors that pass any screening estimates it. It needs a linear model, and well more "
        "plots than those predictors: SCREEN sees to that.",
    ),
    "Stability of the coefficients and of the selections": (
        "stability",
        {
            "beta_within": "Coefficients: variance within",
            "beta_between": "Between, β",
            "f_beta": "Fβ",
            "alpha_within": "Selection: variance within",
            "alpha_between": "Between, α",
            "f_alpha": "Fα",
            "nogueira": "Nogueira's index",
        },
        ("f_beta", "f_alpha", "nogueira"),
        "F is the variance between predictors over that within each, from one training set to the "
        "next. Larger is steadier; 'inf' is a choice that never changed. Nogueira's index is 1 for "
        "identical selections and about 0 for random ones.",
    ),
    "Size of the selections": (
        "subset_sizes",
        {
            "n_variables": "Mean",
            "n_median": "Median",
            "n_min": "Least",
            "n_max": "Most",
            "n_range": "Range",
            "n_sd": "SD",
        },
        ("n_variables",),
        "The number of predictors chosen in a training set.",
    ),
    "Ranks over all indicators": (
        "ranks",
        {
            "rank_accuracy": "Accuracy",
            "rank_coefficients": "Coefficient stability",
            "rank_selection": "Selection stability",
            "rank_size": "Subset size",
            "rank_significance": "Tests",
            "rank_mean": "Mean rank",
        },
        ("rank_mean",),
        "1 is best. The mean is over the ranks that apply to a method, so compare like with like.",
    ),
}


def detail_sections(evaluation: Evaluation) -> list[Html]:
    sections = [
        page.folded_section(title, method_table(evaluation, headings, name, bars), page.note(note))
        for title, (name, headings, bars, note) in _SECTIONS.items()
    ]
    return [*sections, _residuals(evaluation)]


def method_table(
    evaluation: Evaluation,
    headings: Mapping[str, str],
    file: str,
    bars: tuple[str, ...] = ("r2",),
    **more: Sequence[object],
) -> Html:
    """Columns of the summary, or of `more`. Those in `bars` are drawn too."""
    summary = evaluation.summary.assign(method=[r.title for r in evaluation.results], **more)
    chosen = evaluation.recommendation.chosen
    # Four figures of the best RMSE, so that close methods differ and decimal points line up.
    decimals = max(3 - math.floor(math.log10(summary["rmse"].min() or 1)), 0)
    forms = _FORMS | dict.fromkeys(_IN_RESPONSE_UNITS, f",.{min(decimals, 9)}f")
    rows = summary[["method", *headings]].rename(columns={"method": "Method", **headings})
    formats = {heading: forms[name] for name, heading in headings.items() if name in forms}
    drawn = [headings[name] for name in bars if name in headings]
    return page.table(rows, formats, evaluation.results.index(chosen), name=file, bars=drawn)


def _residuals(evaluation: Evaluation) -> Html:
    rows = evaluation.residuals.head(_MOST_RESIDUAL_ROWS)
    if rows.empty:
        return Html("")
    return page.folded_section(
        f"Residuals against the predictors: {evaluation.recommendation.chosen.title}",
        page.table(
            rows.set_axis(["Predictor", "r", "p", "p, Holm", "VIF"], axis=1),
            {"r": ".2f", "p": ".3f", "p, Holm": ".3f", "VIF": ",.1f"},
            name="residual_correlations",
        ),
        page.note(
            "The strongest correlations of observed less predicted with the predictors chosen in "
            "at least half the folds, or else most often. A small p means that the model leaves "
            "some of that predictor's signal unused."
        ),
    )
