"""The comparison's further indicators and tests, each folded under its own heading."""

from __future__ import annotations

import math
from collections.abc import Mapping

from ..validation.evaluation import SIGNIFICANCE, Evaluation
from . import page
from .page import Html

_MOST_PAIRS = 200
_MOST_RESIDUAL_ROWS = 25
_FORMS = {
    **dict.fromkeys(("r2", "r2_sd", "fold_r2", "fold_r2_adj", "nogueira"), ".3f"),
    **dict.fromkeys(("rrmse", "fold_rrmse", "fold_rrmse_adj", "me_pe", "me_pe_adj"), ".1f"),
    **dict.fromkeys(("n_variables", "n_median", "n_sd", "rank_mean"), ".1f"),
    **dict.fromkeys(("relative_efficiency", "line_slope", "line_f", "rrmse_sd"), ".2f"),
    **dict.fromkeys(("line_p", "shapiro_p", "lilliefors_p"), ".3f"),
    **dict.fromkeys(("n_min", "n_max", "n_range", "rank_significance"), ".0f"),
    **dict.fromkeys(("rank_accuracy", "rank_coefficients", "rank_selection", "rank_size"), ".0f"),
}
_IN_RESPONSE_UNITS = (
    *("rmse", "mae", "bias", "greg_se", "fold_rmse", "fold_rmse_adj"),
    *("rmse_sd", "mae_sd", "bias_sd", "prediction_sd", "line_intercept"),
)
# Title: the columns with their headings, those drawn as bars, and how to read them.
_SECTIONS = {
    "Spread over repeats, and lack of fit": (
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
        {
            "pe": "PE",
            "pe_adj": "PE, adjusted",
            "me": "ME",
            "me_adj": "ME, adjusted",
            "me_pe": "ME/PE %",
            "me_pe_adj": "ME/PE %, adjusted",
        },
        ("pe", "me_pe"),
        "PE is the sum of squared errors. ME is PE less the noise, as least squares on all "
        "predictors estimates it; it needs a linear model and well more plots than predictors.",
    ),
    "Stability and size of the selections": (
        {
            "f_beta": "Coefficients, Fβ",
            "f_alpha": "Selection, Fα",
            "nogueira": "Nogueira's index",
            "n_variables": "Mean size",
            "n_median": "Median",
            "n_min": "Least",
            "n_max": "Most",
            "n_range": "Range",
            "n_sd": "SD",
        },
        ("f_beta", "f_alpha", "nogueira", "n_variables"),
        "Larger F ratios are steadier; 'inf' is a choice that never changed. Nogueira's index is 1 "
        "for identical selections and about 0 for random ones.",
    ),
    "Ranks over all indicators": (
        {
            "rank_accuracy": "Accuracy",
            "rank_coefficients": "Coefficient stability",
            "rank_selection": "Selection stability",
            "rank_size": "Subset size",
            "rank_significance": "Tests of R²",
            "rank_mean": "Mean rank",
        },
        ("rank_mean",),
        "1 is best. The mean is over the ranks that apply to a method, so compare like with like.",
    ),
}


def detail_sections(evaluation: Evaluation) -> list[Html]:
    sections = [
        page.folded_section(title, method_table(evaluation, headings, bars), page.note(note))
        for title, (headings, bars, note) in _SECTIONS.items()
    ]
    tests = [_pair_tests(evaluation), _overall_tests(evaluation)] if len(evaluation.pairs) else []
    return [*tests, *sections, _residuals(evaluation)]


def method_table(
    evaluation: Evaluation, headings: Mapping[str, str], bars: tuple[str, ...] = ("r2",)
) -> Html:
    """Some columns of the summary. Those in `bars` are drawn too, which costs no figure."""
    summary, chosen = evaluation.summary, evaluation.recommendation.chosen
    # Four figures of the best RMSE, so that close methods differ and decimal points line up.
    decimals = max(3 - math.floor(math.log10(summary["rmse"].min() or 1)), 0)
    forms = _FORMS | dict.fromkeys(_IN_RESPONSE_UNITS, f",.{min(decimals, 9)}f")
    rows = summary[["method", *headings]].rename(columns={"method": "Method", **headings})
    formats = {heading: forms[name] for name, heading in headings.items() if name in forms}
    drawn = [headings[name] for name in bars if name in headings]
    return page.table(rows, formats, evaluation.results.index(chosen), bars=drawn)


def _pair_tests(evaluation: Evaluation) -> Html:
    pairs, chosen = evaluation.pairs, evaluation.recommendation.chosen.name
    p = pairs["r2_p_holm"]
    verdict = (
        "These folds are too few or too small to test R²."
        if p.isna().all()
        else f"{(p < SIGNIFICANCE).sum()} of {len(p)} pairs differ in R² beyond chance."
    )
    if len(pairs) > _MOST_PAIRS:
        pairs = pairs[(pairs["method"] == chosen) | (pairs["other"] == chosen)]
        verdict += " Shown are the pairs with the recommended method; TABLES has them all."
    headings = {
        "method": "Method",
        "other": "Against",
        "r2_statistic": "R²: corrected t",
        "r2_p_holm": "p, Holm",
        "r2_plain_statistic": "R²: plain t",
        "r2_plain_p": "p, plain",
        "error_statistic": "Errors: paired t",
        "error_p": "p, paired",
        "error_p_holm": "p, paired, Holm",
        "rank_p_holm": "Aligned ranks: p, Holm",
    }
    formats = {h: ".2f" if "statistic" in name else ".3f" for name, h in headings.items()}
    return page.folded_section(
        "Do two methods really differ?",
        page.paragraph(verdict),
        page.table(pairs[list(headings)].rename(columns=headings), formats),
        page.note(
            "The verdict is the corrected t (Nadeau and Bengio) with Holm's adjustment. The plain "
            "t takes folds for independent, and so finds differences that are not there. The last "
            "four columns test the absolute errors of plots, or of the groups held out together. "
            "No difference found does not mean that there is none."
        ),
    )


def _overall_tests(evaluation: Evaluation) -> Html:
    friedman, levene = evaluation.friedman, evaluation.levene
    headings = {
        "aligned_rank": "Mean aligned rank",
        "shapiro_p": "Shapiro–Wilk p",
        "lilliefors_p": "Lilliefors p",
    }
    tests = {
        name: f"{symbol} = {test.statistic:.2f}, p = {test.p:.3g}"
        for name, symbol, test in (
            ("Friedman aligned ranks", "χ²", friedman),
            ("Levene, equal variances", "W", levene),
        )
        if not math.isnan(test.p)
    }
    return page.folded_section(
        "Do the methods differ at all?",
        page.facts(tests),
        method_table(evaluation, headings, ("aligned_rank",)),
        page.note(
            "Tests of the absolute errors; a lower rank is better. A small p for normality or for "
            "equal variances rules out an analysis of variance, which is why ranks are used. "
            "Lilliefors' 0.100 means 0.1 or more."
        ),
    )


def _residuals(evaluation: Evaluation) -> Html:
    rows = evaluation.residuals.head(_MOST_RESIDUAL_ROWS)
    if rows.empty:
        return Html("")
    return page.folded_section(
        f"Residuals against the predictors: {evaluation.recommendation.chosen.name}",
        page.table(
            rows.set_axis(["Predictor", "r", "p", "p, Holm"], axis=1),
            {"r": ".2f", "p": ".3f", "p, Holm": ".3f"},
        ),
        page.note(
            "The strongest correlations of observed less predicted with the predictors chosen in "
            "at least half the folds. A small p means that the model leaves some of that "
            "predictor's signal unused."
        ),
    )
