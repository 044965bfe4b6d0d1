"""Blocks on held-out accuracy that several reports share."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..palette import GREY
from ..tables.plot_table import PlotTable
from ..validation.calibration import (
    accuracy_by_class,
    bias_by_level,
    first_tested,
    normal_quantiles,
    score_intervals,
)
from ..validation.descriptives import describe
from ..validation.metrics import score
from ..validation.splits import SplitPlan
from . import page
from .figures import new_axes, paged, panels, picture, scatter
from .labels import Label
from .page import Html

_MOST_ROWS_SHOWN = 200
_SUMMARY = {
    "variable": "Variable",
    "class": "Class",
    "n": "Plots",
    "min": "Least",
    "max": "Most",
    "mean": "Mean",
    "median": "Median",
    "sd": "SD",
    "cv": "CV %",
}


def score_headlines(
    table: PlotTable, plan: SplitPlan, predictions: Floats, label: Label
) -> dict[str, str]:
    """R², RMSE and bias, each with its interval and the digits that this justifies."""
    scores, limits = score(table.y, predictions), score_intervals(table.y, predictions, plan.groups)
    names = {"r2": "R², held out", "rmse": label.of("RMSE"), "bias": label.of("Bias")}
    return dict(
        page.headline(name, getattr(scores, key), *getattr(limits, key))
        for key, name in names.items()
        if not math.isnan(getattr(scores, key))
    )


def observed_against_predicted(observed: Floats, predictions: Floats, label: Label) -> Html:
    axes = new_axes(4.8, 4.2, label.axis("predicted"), label.axis("observed"))
    _one_to_one(axes, observed, predictions, label)
    return picture(axes, _how_predicted(predictions), "observed_predicted")


def scatter_panels(observed: Floats, methods: Sequence[tuple[str, Floats]], label: Label) -> Html:
    """A panel for each method, given as its title and its predictions."""
    figures = []
    for some in paged(methods):
        grid = panels(
            [title for title, _ in some],
            label.axis("predicted"),
            label.axis("observed"),
            shared=True,
        )
        for axes, (_, predictions) in zip(grid, some, strict=True):
            _one_to_one(axes, observed, predictions, label, size=7)
        figures.append(picture(grid[0], _how_predicted(some[0][1]), "scatter_by_method"))
    return page.join(figures)


def _one_to_one(
    axes: Any, observed: Floats, predictions: Floats, label: Label, size: int = 9
) -> None:
    shown, scores = first_tested(predictions), score(observed, predictions)
    # A wild prediction would squeeze all the others into a corner.
    reach = np.ptp(observed)
    ends = np.clip(
        [np.nanmin([observed, shown]), np.nanmax([observed, shown])],
        observed.min() - reach / 2,
        observed.max() + reach / 2,
    )
    axes.plot(ends, ends, color=GREY, linewidth=1)
    scatter(axes, np.where(shown == shown.clip(*ends), shown, np.nan), observed, size / 9)
    r2 = "" if math.isnan(scores.r2) else f"R² = {scores.r2:.2f}\n"
    text = f"n = {np.count_nonzero(~np.isnan(shown)):,}\n{r2}RMSE = {label.amount(scores.rmse)}"
    if beyond := np.count_nonzero((shown < ends[0]) | (shown > ends[1])):
        text += f"\n{beyond} beyond the axis"
    axes.text(0.04, 0.98, text, transform=axes.transAxes, va="top", fontsize=size)


def _how_predicted(predictions: Floats) -> str:
    repeats = " Points are from a plot's first test, and scores are means over the repeats."
    return "Each point is a plot, predicted by a model that had not seen it." + repeats * (
        len(predictions) > 1
    )


def residual_figure(observed: Floats, predictions: Floats, label: Label) -> Any:
    """The axes, for the caller to add to and caption."""
    axes = new_axes(4.8, 4.2, label.axis("predicted"), label.of("Observed − predicted"))
    axes.axhline(0, color=GREY, linewidth=1)
    scatter(axes, first_tested(predictions), observed - first_tested(predictions))
    return axes


def quantile_figure(observed: Floats, predictions: Floats, label: Label) -> Html:
    normal, found = normal_quantiles(observed - first_tested(predictions))
    axes = new_axes(4.8, 4.2, label.of("Normal quantile"), label.of("Observed − predicted"))
    axes.plot(normal[[0, -1]], normal[[0, -1]], color=GREY, linewidth=1)
    scatter(axes, normal, found)
    return picture(axes, "Q–Q plot: normal held-out errors lie along the line.", "qq")


def extremes(observed: Floats, predictions: Floats, label: Label) -> str:
    """Regression to the mean, in a sentence."""
    rows = bias_by_level(observed, predictions)
    if len(rows) < 2:
        return ""
    (top, too_low), (bottom, too_high) = (
        (
            row.n / rows.n.sum(),
            f"{label.amount(abs(row.bias), 2)} too {'low' if row.bias < 0 else 'high'}",
        )
        for row in (rows.iloc[-1], rows.iloc[0])
    )
    return (
        f"On average the highest {top:.0%} of the plots are predicted {too_low}, and the lowest "
        f"{bottom:.0%} {too_high}."
    )


def bias_section(table: PlotTable, predictions: Floats, label: Label) -> Html:
    headings = {"class": "Class", "n": "Plots", "observed": "Observed", "predicted": "Predicted"}
    headings |= {"bias": label.of("Bias"), "rmse": label.of("RMSE"), "r2": "R²"}
    blocks = []
    for kind in ("observed", "predicted"):
        rows = bias_by_level(table.y, predictions, of_predicted=kind == "predicted")
        limits = {"lowest": f"{kind.capitalize()} from", "highest": "to"}
        rows = rows[[*limits, *rows.columns[:-2]]].rename(columns=headings | limits)
        blocks.append(page.table(rows, name=f"bias_by_{kind}"))
    if table.classes is not None:
        rows = accuracy_by_class(table.y, predictions, table.classes).rename(columns=headings)
        blocks.append(page.table(rows, {"R²": ".2f"}, name="bias_by_class"))
    return page.section(
        "Bias by class",
        page.paragraph(extremes(table.y, predictions, label)),
        *blocks,
        page.note(
            "Every model with error pulls its predictions towards the mean. So counting the pixels "
            "above a high threshold gives too small an area: take that from the area estimate. By "
            "classes of the predictions, a sound model has little bias."
        ),
    )


def descriptive_section(table: PlotTable, label: Label) -> Html:
    rows = describe(table).drop(columns=["class"] if table.classes is None else [])
    is_response = rows["variable"] == table.response
    rows = rows.assign(variable=rows["variable"].mask(is_response, label.axis())).rename(
        columns=_SUMMARY
    )
    predictors: pd.DataFrame = rows[~is_response]
    cut = f"The first {_MOST_ROWS_SHOWN} rows are shown; FIGURES has them all."
    return page.section(
        "The plots",
        page.table(rows[is_response], name="response_summary"),
        page.folded_section(
            "The predictors at the plots",
            page.table(
                predictors.head(_MOST_ROWS_SHOWN), name="predictor_summary", data=predictors
            ),
            page.note(cut) if len(predictors) > _MOST_ROWS_SHOWN else "",
        ),
    )
