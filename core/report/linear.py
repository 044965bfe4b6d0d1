"""Report blocks for a linear model: its equation, its coefficients and its residuals."""

from __future__ import annotations

import pandas as pd

from ..palette import BLUE, GREY
from ..validation.diagnostics import STACK_LAYER, Diagnostics, FTest
from . import page
from .figures import legend_above, new_axes, picture, scatter
from .labels import Label
from .page import Html

_SIGNIFICANT = 0.05
_HEADINGS = {
    "term": "Term",
    "coefficient": "Coefficient",
    "se": "Standard error",
    "ci_low": "95% from",
    "ci_high": "95% to",
    "t": "t",
    "p_value": "p",
    "standardised": "Standardised",
    "vif": "VIF",
}


def linear_sections(found: Diagnostics | None, label: Label) -> Html:
    """The sections for the result of `diagnose`; nothing for a model that is not linear."""
    if found is None:
        return Html()
    return page.join([_equation(found, label), _residuals(found, label)])


def logistic_section(coefficients: pd.DataFrame | None) -> Html:
    """For the result of `logistic_coefficients`."""
    if coefficients is None:
        return Html()
    return page.section(
        "Equation",
        page.table(
            coefficients.rename(columns=_HEADINGS), {"Coefficient": ".6g"}, name="coefficients"
        ),
        page.note(
            "The prediction is asymptote / (1 + exp(intercept + Σ coefficient · predictor)), so a "
            "negative coefficient raises it. The standard errors are approximate, and too small "
            "where the predictors were selected on these same plots."
        ),
    )


def _equation(found: Diagnostics, label: Label) -> Html:
    shown = [column for column in _HEADINGS if column in found.coefficients]
    formats = {"Coefficient": ".6g", "t": ".2f", "p": ".2g", "Standardised": ".3f", "VIF": ",.1f"}
    if found.overall:
        caveat = (
            f"For the whole model, {_describe(found.overall)}. Where the predictors were selected "
            "on these same plots, the p-values and intervals are too optimistic."
        )
    else:
        caveat = "There are no t-tests: they need a least-squares fit with plots to spare."
    return page.section(
        "Equation",
        page.table(
            found.coefficients[shown].rename(columns=_HEADINGS), formats, name="coefficients"
        ),
        page.note(
            f"A coefficient is the change in {label} for one unit of the predictor; a "
            "standardised one counts both in standard deviations. With a variance inflation "
            f"factor (VIF) above 10, a coefficient means little on its own. {caveat}"
        ),
        *map(page.note, found.notes),
        page.paragraph(
            "For the QGIS raster calculator, with a layer named after each predictor and in the "
            "units of the plot table:"
        ),
        page.code(found.equation),
        page.folded_section(
            "The same for one raster with a band for each predictor",
            page.paragraph(
                f"Name the layer '{STACK_LAYER}'. 'Write predictors to a raster' makes it from "
                f"these names, in this order: {';'.join(found.predictors)}"
            ),
            page.code(found.stack_equation),
        ),
    )


def _residuals(found: Diagnostics, label: Label) -> Html:
    return page.section(
        "Residuals of the fit",
        page.paragraph(_equal_variance(found.breusch_pagan)),
        page.side_by_side(
            _against_fitted(found, label), _histogram(found, label), _probability_plot(found)
        ),
        page.note(
            "These are the plots that the model was fitted to, so they flatter its accuracy."
        ),
    )


def _equal_variance(test: FTest | None) -> str:
    if test is None:
        return "The Breusch-Pagan test of equal variance does not apply to this fit."
    if test.p_value < _SIGNIFICANT:
        return (
            f"The errors change in size with the predictors (Breusch-Pagan {_describe(test)}), "
            "so one RMSE does not describe every stand, and standard errors are approximate."
        )
    return (
        "There is no evidence that the size of the errors changes with the predictors "
        f"(Breusch-Pagan {_describe(test)})."
    )


def _describe(test: FTest) -> str:
    p = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
    return f"F({test.predictors}, {test.freedom}) = {page.number(test.statistic)}, {p}"


def _against_fitted(found: Diagnostics, label: Label) -> Html:
    axes = new_axes(3.2, 3.0, label.of("Fitted value"), label.of("Residual"))
    axes.axhline(0, color=GREY, linewidth=1)
    scatter(axes, found.fitted, found.residuals)
    return picture(
        axes,
        "A funnel means unequal variance, and a bend that a line is too simple.",
        "fit_residuals",
    )


def _histogram(found: Diagnostics, label: Label) -> Html:
    edges, counts, normal = found.histogram()
    axes = new_axes(3.2, 3.0, label.of("Residual"), "Plots")
    axes.stairs(counts, edges, fill=True, color=BLUE, alpha=0.55)
    axes.plot((edges[:-1] + edges[1:]) / 2, normal, color=GREY, label="Normal")
    axes.locator_params("y", integer=True)
    legend_above(axes)
    return picture(
        axes, "The line shows a normal distribution with the same spread.", "fit_histogram"
    )


def _probability_plot(found: Diagnostics) -> Html:
    axes = new_axes(3.2, 3.0, "Observed cumulative probability", "Normal cumulative probability")
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=1)
    scatter(axes, *found.normal_probabilities())
    return picture(axes, "P-P plot: normal residuals lie along the line.", "fit_pp")
