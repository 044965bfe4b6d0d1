"""The sections of an area's report: every estimate, the totals, and the sources of error."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from ..estimation.area import WHOLE_AREA
from ..estimation.table import zone_rows
from ..palette import BLUE, GREEN, GREY, ORANGE, RED
from . import page
from .area_checks import register_section, shares_section
from .figures import label_rows, legend_above, new_axes, picture
from .labels import Label, response_label
from .page import Html
from .references import Reference
from .stands import stand_maps

if TYPE_CHECKING:
    from ..estimation.estimates import AreaEstimates

_MOST_ZONES_DRAWN = 25
_MOST_ROWS_SHOWN = 150
_SHOWN_GAPS = 0.001  # of the area
# The title, the colour, and how to read it.
ESTIMATORS = {
    "srs": ("Plots alone", GREY, ""),
    "direct": ("The zones' own surveys", GREY, ""),
    "poststratified": (
        "Post-stratified",
        GREEN,
        "A post-stratified mean weights the plots' mean in each class by that class's area.",
    ),
    "greg": (
        "Map and plots (GREG)",
        BLUE,
        "GREG is the mean prediction, corrected by the mean error at the plots. Relative "
        "efficiency is how many times as many plots would be needed without the predictions.",
    ),
    "synthetic": (
        "Synthetic",
        ORANGE,
        "A synthetic estimate, for a zone with fewer than {min_plots} plots or clusters, is the "
        "map's mean alone, or without a map that of all the plots. It has no interval, because "
        "its bias is unknown.",
    ),
    "eblup": (
        "Model-based (EBLUP)",
        RED,
        "The EBLUP borrows from all the plots, and trusts a zone's own as far as their number "
        "allows. Its intervals are model-based: they hold on average over zones like those with "
        "plots, and not for each zone by itself.",
    ),
}
EBLUP = Reference(
    "Battese, G. E. and Harter, R. M. and Fuller, W. A.",
    1988,
    "An error-components model for prediction of county crop areas using survey and satellite data",
    "Journal of the American Statistical Association",
    "83",
    "28–36",
)


def area_sections(estimates: AreaEstimates, label: Label) -> list[Html]:
    """Those of the first response are open, and each further one's are folded."""
    first, *more = estimates.responses
    sections = _sections(first, label)
    if more:
        sections.insert(0, _responses(estimates))
    for each in more:
        own = response_label("", each.response, each.headline["mean"], each.unit)
        sections.append(page.folded_section(f"Estimates of {own}", *_sections(each, own)))
    return sections


def has_gaps(estimates: AreaEstimates) -> bool:
    return bool(estimates.headline.unmapped_ha >= _SHOWN_GAPS * estimates.headline.area_ha)


def level(estimates: AreaEstimates) -> str:
    return f"{estimates.settings.confidence:g}%"


def span(low: Any, high: Any) -> str:
    return "" if pd.isna(low) else " to ".join(page.rounded(low, low, high)[1:])


def _sections(estimates: AreaEstimates, label: Label) -> list[Html]:
    sections = [stand_maps(estimates, label, "Zones"), _means(estimates, label)]
    if estimates.unit.total and pd.notna(estimates.headline.total):
        sections.append(_totals(estimates))
    if "se_shared" in estimates.table:
        sections.append(_sources_of_error(estimates, label))
    return [*sections, shares_section(estimates, label), register_section(estimates)]


def _responses(estimates: AreaEstimates) -> Html:
    rows = pd.DataFrame([each.headline for each in estimates.responses])
    shown = {
        "Response": rows.response,
        "Estimator": [ESTIMATORS[name][0] for name in rows.estimator],
        "Mean": rows["mean"],
        "Standard error": rows.se,
        f"{level(estimates)} interval": list(map(span, rows.ci_low, rows.ci_high)),
    }
    return page.section("All responses", page.table(pd.DataFrame(shown), data=rows))


def _means(estimates: AreaEstimates, label: Label) -> Html:
    table, reading = estimates.table, [f"The sample is {estimates.design.description}."]
    if len(table) > _MOST_ROWS_SHOWN:
        table = table[table.recommended | (table.zone == table.zone[0])].head(_MOST_ROWS_SHOWN)
        reading.append("The first zones' recommended rows are shown; the output table has all.")
    means = pd.DataFrame(
        {
            "Zone": table.zone,
            "Estimator": [ESTIMATORS[name][0] for name in table.estimator],
            "Plots": table.n,
            "Area (ha)": table.area_ha,
            **({"Not mapped (ha)": table.unmapped_ha} if has_gaps(estimates) else {}),
            label.of("Mean"): table["mean"],
            "Standard error": table.se,
            f"{level(estimates)} interval": list(map(span, table.ci_low, table.ci_high)),
            "Relative efficiency": table.relative_efficiency,
            "Report this": table.recommended.map({True: "yes", False: ""}),
        }
    )
    used = set(table.estimator)
    for name in filter(used.__contains__, ESTIMATORS):
        reading.append(ESTIMATORS[name][2].format(min_plots=estimates.settings.min_plots))
    if "by" in table:
        reading.append(
            f"A class of {estimates.settings.by} is known only at the plots. So its area is an "
            "estimate too, and no map helps with it."
        )
    return page.section(
        "Estimates",
        page.table(
            means.dropna(axis=1, how="all"),
            highlight=int(estimates.headline.name),
            data=estimates.table,
        ),
        page.note(" ".join(filter(None, reading)), page.cite(*[EBLUP] * ("eblup" in used))),
        _intervals(estimates, label),
    )


def _totals(estimates: AreaEstimates) -> Html:
    table = estimates.table[estimates.table.recommended]
    shown = table.head(_MOST_ROWS_SHOWN)
    titles = {
        "total": f"Total ({estimates.unit.total})",
        "carbon_t": "Carbon (t)",
        "co2e_t": "CO₂e (t)",
    }
    columns = {"Zone": shown.zone}
    for name in (name for name in titles if name in table):
        columns[titles[name]] = [
            f"{page.rounded(value, low, high)[0]} ({span(low, high) or 'no interval'})"
            if pd.notna(value)
            else ""
            for value, low, high in shown[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        ]
    caveat = f"With {level(estimates)} intervals, which " + (
        "include the error that the plots share."
        if "se_shared" in table
        else "leave out any error of the allometric equations, as the plots carry none."
    )
    if estimates.unit.tonnes:
        settings = estimates.settings
        roots = f"adds roots at {settings.root_to_shoot:g} of it" if settings.root_to_shoot else ""
        caveat += (
            f" Carbon is {settings.carbon_fraction:g} of the dry biomass and "
            f"{roots or 'leaves out roots'}; CO₂e is 44/12 of the carbon."
        )
    return page.section(
        "Totals",
        page.table(pd.DataFrame(columns), data=table.filter(regex="^(zone|total|carbon|co2e)")),
        page.note(caveat),
        page.note(estimates.additivity),
    )


def _sources_of_error(estimates: AreaEstimates, label: Label) -> Html:
    rows = zone_rows(estimates.table).head(_MOST_ZONES_DRAWN)
    errors = {
        "Zone": rows.zone,
        label.of("Sampling"): rows.se_sampling,
        label.of("Allometry, shared"): rows.se_shared,
        label.of("Together"): rows.se,
    }
    return page.section(
        "Sources of error",
        page.table(pd.DataFrame(errors)),
        page.note(
            "Standard errors of the mean. More plots reduce the first. The second is what all "
            "plots share through the equation, the height curve and the wood densities, and only "
            "better ones reduce it. Neither covers an equation that does not suit the trees."
        ),
    )


def _intervals(estimates: AreaEstimates, label: Label) -> Html:
    zones = estimates.table.zone.unique()[:_MOST_ZONES_DRAWN].tolist()
    table = estimates.table[estimates.table.zone.isin(zones)]
    axes = new_axes(7.5, 1.5 + 0.36 * len(zones), label.axis("mean"))
    of_zone = table.groupby("zone").estimator
    shifts = 0.2 * (of_zone.cumcount() - (of_zone.transform("size") - 1) / 2)
    for estimator, (title, colour, _) in ESTIMATORS.items():
        if len(rows := table[table.estimator == estimator]):
            places = rows.zone.map(zones.index) + shifts[rows.index]
            margins = rows[["ci_low", "ci_high"]].sub(rows["mean"], axis=0).abs().fillna(0).T
            axes.errorbar(
                rows["mean"], places, xerr=margins, fmt="o", ms=4, color=colour, label=title
            )
    label_rows(axes, ["Whole area" if zone == WHOLE_AREA else zone for zone in zones])
    legend_above(axes)
    return picture(axes, f"Means with their {level(estimates)} intervals.")
