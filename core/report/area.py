"""The report of an area estimate."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from . import page
from .area_tables import area_sections, has_gaps, level, span
from .exhibits import Destination, Target
from .labels import Label, response_label
from .maps import map_figure
from .page import Html, number

if TYPE_CHECKING:
    from ..estimation.estimates import AreaEstimates
    from ..mapping.preview import Preview


def write_area_report(
    target: Target, estimates: AreaEstimates, shown: Preview | None = None
) -> None:
    label = area_label(target, estimates)
    page.write_page(
        target,
        f"Area estimate of {label}",
        page.conclusion(*area_conclusion(estimates, label)),
        page.headline_figures(area_headlines(estimates)),
        area_map(target, shown, estimates, label) if shown else "",
        *area_sections(estimates, label),
        journal=estimates.journal,
    )


def area_map(
    target: Target, shown: Preview, estimates: AreaEstimates, label: Label, remark: str = ""
) -> Html:
    """The one figure that tells where the plots are."""
    if not Destination.of(target).show_plots:
        estimates = replace(estimates, centres=None)
    elif estimates.centres is not None:
        remark += (
            " This map shows where the plots are. If that is confidential, make the report again "
            "with SHOW_PLOTS off before you share it."
        )
    return map_figure(shown, estimates, label, remark.strip())


def area_label(target: Target, estimates: AreaEstimates) -> Label:
    return response_label(target, estimates.response, estimates.headline["mean"], estimates.unit)


def area_conclusion(estimates: AreaEstimates, label: Label) -> list[object]:
    best = estimates.headline
    gaps = f", of which {number(best.unmapped_ha)} are not mapped" * has_gaps(estimates)
    where = f"Over {number(best.area_ha, 4)} ha{gaps}" if pd.notna(best.area_ha) else "In the area"
    finding = f"{where}, {label} averages {_mean(best)} {label.unit}".rstrip()
    interval = f"{level(estimates)} confidence interval of {span(best.ci_low, best.ci_high)}"
    if pd.isna(best.ci_low):
        reason = estimates.doubt or "There is no confidence interval, as the plots are all alike."
        return [page.tag("b", reason), f"{finding}."]
    if estimates.doubt:
        return [
            page.tag("b", estimates.doubt),
            f"{finding}, with a model-based {interval}. That is wide, to allow for plots that all "
            "err one way. It cannot allow for forest that is unlike any plot.",
        ]
    if "se_shared" in best:
        interval += (
            f". That holds a sampling error of {number(best.se_sampling)} and a shared allometric "
            f"error of {number(best.se_shared)}"
        )
    return [
        f"{finding}, with a {interval}. {_beside_the_plots(estimates)}",
        "The interval holds only if the plots are a probability sample of this area: placed at "
        "random or on a grid, not chosen for access or for being typical.",
    ]


def _mean(row: pd.Series) -> str:
    return page.rounded(row["mean"], row.ci_low, row.ci_high)[0]


def _beside_the_plots(estimates: AreaEstimates) -> str:
    table, best = estimates.responses[0].table, estimates.headline
    srs = table.iloc[0]
    if srs.estimator != "srs":
        return f"That is from the surveys of {srs.n} zones."
    if best.estimator == "srs":
        idle = ": the map adds nothing to it" if (table.estimator == "greg").any() else ""
        return f"That is the estimate of the {srs.n} plots alone{idle}."
    helper = "the map is" if best.estimator == "greg" else "the post-strata are"
    gain = best.relative_efficiency
    worth = f", so {helper} worth {gain:.1f} times as many plots" if gain > 1 else ""
    return f"The {srs.n} plots alone give {_mean(srs)} ({span(srs.ci_low, srs.ci_high)}){worth}."


def area_headlines(estimates: AreaEstimates) -> dict[str, str]:
    best, unit = estimates.headline, estimates.unit
    limits = span(best.ci_low, best.ci_high) or "no interval"
    limits += ", model-based" * (best.estimator == "eblup")
    figures = {f"{unit.label('Mean')}: {limits}": _mean(best)}
    totals = {
        "total": f"Total ({unit.total})" * bool(unit.total),
        "carbon_t": "Carbon (t)" * bool(unit.tonnes),
    }
    for column, name in totals.items():
        if name and pd.notna(best[column]):
            figures.update(
                [page.headline(name, *best[[column, f"{column}_low", f"{column}_high"]])]
            )
    return figures
