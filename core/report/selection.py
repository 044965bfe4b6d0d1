"""The report of 'Select variables', and the figures of any fitted selector."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..arrays import Floats
from ..learners.catalog import LEARNERS
from ..names import listing
from ..palette import BLUE, GREEN, GREY, ORANGE, RED
from ..selection.base import Curve, Selector, Shadows
from ..selection.catalog import SELECTORS
from ..tables.plot_table import PlotTable
from ..validation.method import Method
from . import page
from .exhibits import Target
from .figures import label_rows, new_axes, picture
from .labels import Label, response_label
from .methods import method_settings
from .page import Html

_MOST_BARS = 25
_MOST_MARKED_POINTS = 40
_DECISION_COLOURS = {"confirmed": GREEN, "tentative": ORANGE, "rejected": RED, "shadow": GREY}
_HEADINGS = {"predictor": "Predictor", "importance": "Importance", "coefficient": "Coefficient"}


def write_selection_report(
    target: Target, table: PlotTable, method: Method, selector: Selector, rows: pd.DataFrame
) -> None:
    """`rows` is the selector's `selection_table`."""
    label = response_label(target, table.response, float(table.y.mean()))
    about = SELECTORS[method.selector]
    selected = rows["selected"]
    chosen, others = (
        part.drop(columns="selected").dropna(axis=1, how="all").rename(columns=_HEADINGS)
        for part in (rows[selected], rows[~selected])
    )
    figures = selection_figures(selector, table.names, label)
    settings = {
        "Plots": page.number(len(table.y)),
        "Selector": about.description,
        **({"Learner": LEARNERS[method.learner].title} if about.uses_learner else {}),
        **method_settings([method], learners=about.uses_learner),
    }
    page.write_page(
        target,
        f"Predictors selected for {label}",
        page.conclusion(
            f"{about.title} chose {len(chosen)} of {len(rows)} predictors: "
            f"{listing(chosen['Predictor'])}.",
            "This selection has seen every plot, so a model validated on it looks better than it "
            "is. 'Compare methods' and 'Train model' select inside each fold, and show how much "
            "the choice changes with the plots.",
        ),
        page.section(
            "Selected",
            page.table(chosen, {"r": ".2f"}),
            page.note(f"r is Pearson's correlation with {label}."),
        ),
        page.section("How they were chosen", figures) if figures else "",
        page.folded_section("Not selected", page.table(others, {"r": ".2f"}))
        if len(others)
        else "",
        page.notes_section("Notes", selector.notes_),
        page.section("Settings", page.facts(settings)),
    )


def selection_figures(selector: Selector, names: Sequence[str], label: Label) -> Html:
    """Importance or Boruta's shadows, and the course of the search; empty if it left none."""
    figures = []
    if selector.shadows_ is not None and selector.importances_ is not None:
        figures.append(_shadows(selector.shadows_, selector.importances_, names))
    elif selector.importances_ is not None:
        figures.append(_importance(selector.importances_, selector.selected_.tolist(), names))
    figures += (_curve(curve, label) for curve in selector.curves_)
    return page.join(page.side_by_side(*figures[i : i + 2]) for i in range(0, len(figures), 2))


def _importance(importances: Floats, selected: list[int], names: Sequence[str]) -> Html:
    ranked = np.argsort(-importances, kind="stable").tolist()
    ranked = [column for column in ranked if importances[column] or column in selected]
    # A selected predictor is shown ahead of a more important one that was not.
    wanted = sorted(ranked, key=lambda column: column not in selected)[:_MOST_BARS]
    shown = [column for column in ranked if column in wanted]
    axes = new_axes(4.8, 1 + 0.19 * len(shown), x="Importance")
    colours = [BLUE if column in selected else GREY for column in shown]
    axes.barh(range(len(shown)), importances[shown], color=colours)
    label_rows(axes, [names[column] for column in shown])
    return picture(
        axes, f"Selected predictors are blue.{_cut(len(shown), len(names))}", "importance"
    )


def _shadows(shadows: Shadows, importances: Floats, names: Sequence[str]) -> Html:
    raced = np.flatnonzero(~np.isnan(shadows.history[0]))
    shown = raced[np.argsort(-importances[raced], kind="stable")][:_MOST_BARS]
    runs = [shadows.history[:, column] for column in shown]
    runs = [run[~np.isnan(run)] for run in runs] + [shadows.highest, shadows.mean, shadows.lowest]
    labels = [names[c] for c in shown] + ["best shadow", "mean shadow", "worst shadow"]
    kinds = [shadows.decisions[column] for column in shown] + ["shadow"] * 3
    axes = new_axes(6.5, 1.2 + 0.19 * len(runs), x="Importance (z-score)")
    for row, (run, kind) in enumerate(zip(runs, kinds, strict=True)):
        axes.plot(run, np.full(len(run), row), "|", color=_DECISION_COLOURS[kind], alpha=0.6)
    axes.axvline(np.median(shadows.highest), color=GREY, linestyle="--", linewidth=1)
    label_rows(axes, labels)
    keys = [Patch(color=c, label=kind) for kind, c in _DECISION_COLOURS.items() if kind in kinds]
    axes.legend(handles=keys, loc="lower right", frameon=False, fontsize=9)
    return picture(
        axes,
        "A tick for each run. Shadows are shuffled copies of the predictors; the dashed line is "
        f"the median of the best shadow.{_cut(len(shown), len(names))}",
        "importance",
    )


def draw_curve(axes: Any, curve: Curve, label: Label, size: int = 10) -> None:
    axes.set_xlabel(curve.x_label, fontsize=size)
    in_units = curve.y_label.endswith("RMSE")
    axes.set_ylabel(label.of(curve.y_label) if in_units else curve.y_label, fontsize=size)
    marker = "o" if len(curve.x) <= _MOST_MARKED_POINTS else ""
    axes.plot(curve.x, curve.y, color=BLUE, marker=marker, markersize=3, label="best")
    if curve.mean is not None:
        axes.plot(curve.x, curve.mean, color=ORANGE, linewidth=1, label="mean")
        axes.legend(frameon=False, fontsize=size - 1)
    if np.asarray(curve.x).dtype.kind in "iu":
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    if curve.chosen_x is not None:
        axes.axvline(curve.chosen_x, color=GREY, linestyle="--", linewidth=1)


def _curve(curve: Curve, label: Label) -> Html:
    axes = new_axes()
    draw_curve(axes, curve, label)
    marked = " The dashed line marks the choice." * (curve.chosen_x is not None)
    figure = picture(axes, f"{curve.title}.{marked}", curve.title)
    if curve.table is None:
        return figure
    rows = pd.DataFrame(curve.table)
    formats = dict.fromkeys(rows.select_dtypes("float"), ".5g")
    return page.tag("div", figure, page.table(rows, formats, name=curve.title))


def _cut(shown: int, total: int) -> str:
    return f" Shown are {shown} of {total}." if shown < total else ""
