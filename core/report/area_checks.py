"""The area above thresholds, and the zones' totals against a register."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import pandas as pd

from ..palette import BLUE, GREY, ORANGE
from . import page
from .figures import legend_above, new_axes, picture
from .labels import Label
from .page import Html

if TYPE_CHECKING:
    from ..estimation.estimates import AreaEstimates

_MOST_ROWS_SHOWN = 150


def shares_section(estimates: AreaEstimates, label: Label) -> Html:
    if (rows := estimates.shares) is None:
        return Html()
    interval = f"{estimates.settings.confidence:g}% from"
    headings = (
        label.of("Above"),
        "Share of the area",
        interval,
        "to",
        "Hectares",
        "Share of the map",
    )
    formats = dict.fromkeys((*headings[1:4], headings[5]), ".0%") | {headings[0]: ",g"}
    return page.section(
        "Area above a threshold",
        page.table(
            rows.set_axis(headings, axis=1).dropna(axis=1, how="all"), formats, name="shares_above"
        ),
        page.note(
            "A map has fewer extremes than the forest has, so its pixels give the wrong share. "
            "These shares allow for the errors at the plots, and are the ones to report."
        ),
    )


def register_section(estimates: AreaEstimates) -> Html:
    if (found := estimates.register) is None:
        return Html()
    rows, line, unit = found.rows, found.line, estimates.unit.total
    axes = new_axes(4.8, 4.2, f"Estimated total ({unit})", f"Total in the register ({unit})")
    margins = rows[["total_low", "total_high"]].sub(rows["total"], axis=0).abs().fillna(0).T
    axes.errorbar(
        rows["total"], rows["register"], xerr=margins, fmt="o", ms=4, color=BLUE, elinewidth=1
    )
    axes.axline((0, 0), slope=1, color=GREY, linewidth=1, label="1:1")
    axes.locator_params(nbins=5)
    text = f"n = {len(rows):,}"
    if not math.isnan(found.r + line.slope):
        axes.axline(
            (0, line.intercept), slope=line.slope, color=ORANGE, linewidth=1, label="Fitted line"
        )
        text += f"\nR² = {found.r**2:.2f}\nSlope = {line.slope:.2f}"
    legend_above(axes)
    axes.text(0.04, 0.98, text, transform=axes.transAxes, va="top", fontsize=9)
    caption = (
        "Each point is a zone, with its interval. Grey is equality, and orange the fitted line."
    )
    headings = [
        "Zone",
        f"Register ({unit})",
        f"Estimate ({unit})",
        "From",
        "To",
        "Estimate / register",
    ]
    shown: pd.DataFrame = rows.set_axis(headings, axis=1)
    return page.section(
        "Against the register",
        picture(axes, caption, "register"),
        page.table(shown.head(_MOST_ROWS_SHOWN), name="register", data=shown),
        page.note("Zones differ in size, so R² is high even if the two disagree: read the ratios."),
    )
