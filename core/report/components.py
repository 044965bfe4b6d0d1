"""The report on principal components."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from ..palette import BLUE, GREY, ORANGE
from . import page
from .exhibits import Target
from .figures import heat_map, legend_above, new_axes, picture

if TYPE_CHECKING:
    from ..predictors.components import Components

_MOST_SHOWN = 15


def write_components_report(target: Target, fit: Components) -> None:
    bands, shown = [band.name for band in fit.bands], min(fit.kept, _MOST_SHOWN)
    variance = pd.DataFrame(
        {
            "Component": fit.names,
            "Variance": fit.variances,
            "Share": fit.shares,
            "Cumulative": fit.explained,
        }
    )[:_MOST_SHOWN]
    loadings, correlations = (
        heat_map(pd.DataFrame(values[:shown].T, bands, fit.names[:shown]), name=name)
        for name, values in (("loadings", fit.loadings), ("correlations", fit.correlations))
    )
    inputs = {
        "Band": bands,
        "Mean": fit.moments.means,
        "Standard deviation": fit.moments.deviations,
    }
    subject = (
        "The first component holds" if fit.kept == 1 else f"The first {fit.kept} components hold"
    )
    page.write_page(
        target,
        "Principal components",
        page.conclusion(
            f"{subject} {fit.explained[fit.kept - 1]:.1%} of the variance of {len(bands)} bands."
        ),
        page.section(
            "Variance",
            page.side_by_side(
                _scree_plot(variance, fit.kept),
                page.table(variance, {"Share": ".2%", "Cumulative": ".2%"}, fit.kept - 1),
            ),
            page.note(
                "A component with little variance may still be the one that follows biomass."
            ),
        ),
        page.section(
            "What the components are made of",
            page.side_by_side(
                page.tag("div", page.note("Loadings: the weight of each band."), loadings),
                page.tag("div", page.note("Correlations with each band."), correlations),
            ),
        ),
        page.section(
            "The fit",
            page.facts(
                {
                    "Pixels used": page.number(fit.moments.count),
                    "Bands": "standardised" if fit.standardised else "centred, in their own units",
                }
            ),
            page.table(pd.DataFrame(inputs), name="bands"),
        ),
    )


def _scree_plot(variance: pd.DataFrame, kept: int) -> page.Html:
    axes = new_axes(x="Component", y="Share of the variance (%)")
    numbers = range(1, len(variance) + 1)
    axes.bar(numbers, 100 * variance["Share"], color=[BLUE if n <= kept else GREY for n in numbers])
    axes.plot(
        numbers, 100 * variance["Cumulative"], "o-", color=ORANGE, markersize=4, label="Cumulative"
    )
    legend_above(axes)
    axes.set(xticks=numbers, ylim=(0, 103))
    return picture(axes, "Blue components are kept. The line is the cumulative share.")
