"""The report of an area estimate."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from ..palette import BLUE, GREY, ORANGE
from . import page
from .exhibits import Target
from .figures import label_rows, new_axes, picture
from .labels import Label, response_label
from .page import Html, number

if TYPE_CHECKING:
    from ..estimation.estimates import AreaEstimates

_MOST_ZONES_DRAWN = 25
_MOST_ROWS_SHOWN = 500
_SHOWN_GAPS = 0.001  # of the area
_ESTIMATORS = {
    "srs": ("Plots alone", GREY, -0.15),
    "greg": ("Map and plots (GREG)", BLUE, 0.15),
    "synthetic": ("Map alone (synthetic)", ORANGE, 0.0),
}


def write_area_report(target: Target, estimates: AreaEstimates) -> None:
    label = area_label(target, estimates)
    page.write_page(
        target,
        f"Area estimate of {label}",
        page.conclusion(*area_conclusion(estimates, label)),
        page.headline_figures(area_headlines(estimates)),
        *area_sections(estimates, label),
        journal=estimates.journal,
    )


def area_label(target: Target, estimates: AreaEstimates) -> Label:
    return response_label(target, estimates.response, estimates.headline["mean"], estimates.unit)


def area_conclusion(estimates: AreaEstimates, label: Label) -> list[object]:
    srs, best = estimates.table.iloc[0], estimates.headline
    unit = f" {label.unit}".rstrip()
    gaps = f", of which {number(best.unmapped_ha)} are not mapped" * _has_gaps(estimates)
    finding = (
        f"Over {number(best.area_ha, 4)} ha{gaps}, {label} averages {number(best['mean'], 4)}{unit}"
    )
    if pd.isna(best.ci_low):
        reason = estimates.doubt or "There is no confidence interval, as the plots are all alike."
        return [page.tag("b", reason), f"{finding}."]
    finding += (
        f", with a {_level(estimates)} confidence interval of {_span(best.ci_low, best.ci_high)}."
    )
    if best.estimator == "srs":
        finding += f" That is the estimate of the {srs.n} plots alone: the map adds nothing to it."
    else:
        finding += (
            f" The {srs.n} plots alone give {number(srs['mean'], 4)} "
            f"({_span(srs.ci_low, srs.ci_high)})"
        )
        gain = best.relative_efficiency
        finding += f", so the map is worth {gain:.1f} times as many plots." if gain > 1 else "."
    return [
        finding,
        "The interval holds only if the plots are a probability sample of this area: placed at "
        "random or on a grid, not chosen for access or for being typical.",
    ]


def area_headlines(estimates: AreaEstimates) -> dict[str, str]:
    best, unit = estimates.headline, estimates.unit
    span = _span(best.ci_low, best.ci_high) or "no interval"
    figures = {f"{unit.label('Mean')}: {span}": number(best["mean"], 4)}
    if unit.total:
        figures[f"Total ({unit.total})"] = number(best.total)
    if unit.tonnes:
        figures["Tonnes of carbon"] = number(best.carbon_t)
    return figures


def _has_gaps(estimates: AreaEstimates) -> bool:
    return bool(estimates.headline.unmapped_ha >= _SHOWN_GAPS * estimates.headline.area_ha)


def area_sections(estimates: AreaEstimates, label: Label) -> list[Html]:
    table, settings = estimates.table.head(_MOST_ROWS_SHOWN), estimates.settings
    means = pd.DataFrame(
        {
            "Zone": table.zone,
            "Estimator": [_ESTIMATORS[name][0] for name in table.estimator],
            "Plots": table.n,
            "Area (ha)": table.area_ha,
            **({"Not mapped (ha)": table.unmapped_ha} if _has_gaps(estimates) else {}),
            label.of("Mean"): table["mean"],
            "Standard error": table.se,
            f"{_level(estimates)} interval": list(map(_span, table.ci_low, table.ci_high)),
            "Relative efficiency": table.relative_efficiency,
        }
    )
    reading = (
        "GREG is the map's mean, corrected by the mean error at plots that the model had not seen. "
        "Relative efficiency is how many times as many plots would be needed without the map."
    )
    reading += f" The sample is {estimates.design.description}."
    if (table.estimator == "synthetic").any():
        reading += (
            f" A synthetic estimate, for a zone with fewer than {settings.min_plots} plots or "
            "clusters, is the map's mean alone. It has no interval, because its bias is unknown."
        )
    if len(table) < len(estimates.table):
        reading += f" The first {len(table)} rows are shown; the output table has them all."
    sections = [
        page.section(
            "Estimates",
            page.table(means, highlight=int(estimates.headline.name), data=estimates.table),
            page.note(reading),
            _intervals(estimates, label),
        )
    ]
    if estimates.unit.total:
        sections.append(_totals(estimates, table[table.recommended]))
    return sections


def _totals(estimates: AreaEstimates, table: pd.DataFrame) -> Html:
    titles = {
        "total": f"Total ({estimates.unit.total})",
        "carbon_t": "Carbon (t)",
        "co2e_t": "CO₂e (t)",
    }
    columns = {"Zone": table.zone}
    for name in (name for name in titles if name in table):
        columns[titles[name]] = [
            f"{number(value)} ({_span(low, high) or 'no interval'})" if pd.notna(value) else ""
            for value, low, high in table[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        ]
    caveat = (
        f"With {_level(estimates)} intervals, which cover sampling error only. The error of the "
        "allometric equations behind the plot values is left out."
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


def _intervals(estimates: AreaEstimates, label: Label) -> Html:
    zones = list(dict.fromkeys(estimates.table.zone))[:_MOST_ZONES_DRAWN]
    table = estimates.table[estimates.table.zone.isin(zones)]
    axes = new_axes(7.5, 1.3 + 0.36 * len(zones), label.axis("mean"))
    for estimator, (title, colour, shift) in _ESTIMATORS.items():
        if len(rows := table[table.estimator == estimator]):
            places = [zones.index(zone) + shift for zone in rows.zone]
            margins = rows[["ci_low", "ci_high"]].sub(rows["mean"], axis=0).abs().fillna(0).T
            axes.errorbar(rows["mean"], places, xerr=margins, fmt="o", color=colour, label=title)
    label_rows(axes, zones)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, fontsize=9)
    return picture(axes, f"Means with their {_level(estimates)} confidence intervals.")


def _level(estimates: AreaEstimates) -> str:
    return f"{estimates.settings.confidence:g}%"


def _span(low: Any, high: Any) -> str:
    return "" if pd.isna(low) else f"{number(low, 4)} to {number(high, 4)}"
