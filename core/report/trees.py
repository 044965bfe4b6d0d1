"""The report on plot values from a tree list."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..palette import BLUE, GREY, RED
from ..plots.tree_catalog import HEIGHT_MODELS
from . import page
from .exhibits import Target
from .figures import new_axes, picture, scatter

if TYPE_CHECKING:
    from ..plots.height_curves import HeightFit
    from ..plots.tree_plots import PlotTotals

_VALUES = {
    "agb_mg_ha": ("Biomass", "Mg/ha"),
    "volume_m3_ha": ("Volume", "m³/ha"),
    "basal_area_m2_ha": ("Basal area", "m²/ha"),
    "stems_ha": ("Stems", "per ha"),
    "trees_ha": ("Trees", "per ha"),
    "qmd_cm": ("Quadratic mean diameter", "cm"),
    "lorey_height_m": ("Lorey's height", "m"),
    "top_height_m": ("Top height", "m"),
}
_SOURCES = {"allometry": "Equation", "height": "Estimated heights", "density": "Wood density"}


def write_trees_report(target: Target, totals: PlotTotals) -> None:
    name, unit = _VALUES[totals.quantity]
    errors = totals.error_budget()
    sentences = []
    for census, visits in totals.by_census().items():
        values = visits[totals.quantity].dropna()
        sentences.append(
            f"{f'Census {census}: ' * bool(census)}{len(values):,} plots with "
            f"{visits['n_trees'].sum():,} trees have a mean {name.lower()} of "
            f"{page.number(values.mean())} {unit}, from {page.number(values.min())} to "
            f"{page.number(values.max())}."
        )
    if len(errors):
        plot, shared = (page.number(value, 2) for value in errors.loc["all"])
        sentences.append(
            f"A plot's value has a standard error of about {plot} {unit}. The part that the plots "
            f"share is {shared} {unit} of their mean, and more plots do not reduce it."
        )
    page.write_page(
        target,
        "Plot values from a tree list",
        page.conclusion(*sentences),
        page.section("The plots", page.side_by_side(_histogram(totals), _summary(totals))),
        _heights(totals.trees.height_fit) if totals.trees.height_fit else "",
        _densities(totals) if totals.trees.densities else "",
        _errors(errors, unit),
    )


def _histogram(totals: PlotTotals) -> page.Html:
    name, unit = _VALUES[totals.quantity]
    axes = new_axes(x=f"{name} ({unit})", y="Plots")
    values = totals.visits[totals.quantity].dropna()
    axes.hist(values, min(int(np.sqrt(len(values))) + 3, 40), color=BLUE, rwidth=0.9)
    axes.yaxis.get_major_locator().set_params(integer=True)
    return picture(axes, f"All measured plots{', at every census' * (len(totals.censuses) > 1)}.")


def _summary(totals: PlotTotals) -> page.Html:
    rows = [
        (f"{name} ({unit}){f', {census}' * bool(census)}", *visits[key].agg(["mean", "min", "max"]))
        for key, (name, unit) in _VALUES.items()
        for census, visits in totals.by_census().items()
        if key in visits
    ]
    return page.table(pd.DataFrame(rows, columns=["Value", "Mean", "Least", "Most"]))


def _heights(fit: HeightFit) -> page.Html:
    axes = new_axes(x="Diameter (cm)", y="Height (m)")
    scatter(axes, *fit.sample)
    diameters = np.linspace(*fit.reach, 100)
    for rival in fit.rivals:
        axes.plot(diameters, rival(diameters), color=GREY, linewidth=0.8)
    axes.plot(diameters, fit.curve(diameters), color=RED, linewidth=2)
    axes.set(xlim=(0, None), ylim=(0, 1.1 * max(fit.sample[1].max(), fit.heights.max())))
    scores = fit.scores.reset_index().set_axis(["Curve", "Error", "Bias", "RMSE (m)"], axis=1)
    chosen = fit.scores.index.get_loc(fit.curve.name)
    return page.section(
        "Heights",
        page.paragraph(
            f"{len(fit.heights):,} trees got their height from the curve {fit.curve.name}, "
            f"{HEIGHT_MODELS[fit.curve.name]}, fitted to {len(fit.sample[0]):,} measured trees."
        ),
        page.side_by_side(
            picture(axes, "Measured trees, the curve that was used in red, and the others."),
            page.table(scores, {"Error": ".1%", "Bias": "+.1%"}, chosen),
        ),
        page.note(
            "All three scores are cross-validated. Error and bias are in D²H, which biomass "
            "follows, as shares of its mean. Where plots differ, each has its own level."
        ),
    )


def _densities(totals: PlotTotals) -> page.Html:
    shares = totals.density_levels().reset_index()
    shares.columns = ["Taken from", "Trees", _VALUES[totals.quantity][0], "Mean density (g/cm³)"]
    return page.section(
        "Wood density", page.table(shares, dict.fromkeys(shares.columns[1:3], ".1%"))
    )


def _errors(errors: pd.DataFrame, unit: str) -> page.Html:
    lacking = [label.lower() for source, label in _SOURCES.items() if source not in errors.index]
    shown = errors.rename(index={**_SOURCES, "all": "Together"}).reset_index()
    shown.columns = ["Source", f"Of a plot ({unit})", f"Shared, of the mean ({unit})"]
    return page.section(
        "Standard errors",
        page.table(shown, highlight=len(shown) - 1) if len(errors) else "",
        page.note(
            f"No error is known for: {', '.join(lacking)}. " * bool(lacking),
            "TREE_ERROR, EQUATION_ERROR and WOOD_DENSITY_SD state errors that the data do not "
            "show. None of this covers an equation that does not suit these trees.",
        ),
    )
