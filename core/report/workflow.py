"""The one report of a map made in one step."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from ..estimation.table import zone_rows
from ..mapping.spatial_term import SpatialTerm
from ..predictors.node import lineage
from . import page
from .accuracy import bias_section, descriptive_section
from .area import area_conclusion, area_headlines, area_label, area_map
from .area_tables import area_sections
from .exhibits import Target
from .labels import Label
from .methods import citing, methods_section, modelled, scored, validated
from .page import Html, number
from .training import accuracy_section, headlines, predictors_section, settings_section, verdict

if TYPE_CHECKING:
    from ..estimation.estimates import AreaEstimates
    from ..workflows.biomass import BiomassMap

_FAMILIES = {
    "formula": "spectral indices",
    "component": "principal components",
    "texture": "grey-level co-occurrence textures",
    "context": "Gaussian means of the surroundings",
    "terrain": "terrain variables",
}


def write_map_report(target: Target, result: BiomassMap) -> None:
    training, estimates = result.training, result.estimates
    label = area_label(target, estimates)
    accuracy = dict(list(headlines(training, label).items())[:2])
    page.write_page(
        target,
        f"Map of {label}",
        page.conclusion(*area_conclusion(estimates, label), verdict(training, label)[0]),
        page.headline_figures(area_headlines(estimates) | accuracy),
        _map(target, result, label),
        *area_sections(estimates, label),
        accuracy_section(training, label),
        bias_section(training.table, training.predictions, label),
        _methods_compared(result),
        _methods(result, label),
        predictors_section(training, label),
        descriptive_section(training.table, label),
        settings_section(training),
        journal=estimates.journal,
    )


def _methods(result: BiomassMap, label: Label) -> Html:
    training, methods = result.training, [each.method for each in result.comparison.results]
    rasters = ", ".join(source.name for source in result.predictors.sources)
    kinds = {node.kind() for node in lineage([p.node for p in result.predictors.predictors])}
    families = ["bands", *(words for kind, words in _FAMILIES.items() if kind in kinds)]
    choice = (
        f"The method with the lowest RMSE, '{training.held_out.method.title}', was fitted to all "
        "plots. To allow for that choice, each fold was scored with the method that was best at "
        "the other plots, which gave "
    )
    return methods_section(
        modelled(label, result.comparison.table),
        f"They were derived from {rasters} ({', '.join(families)})",
        citing(*sorted(kinds)),
        ". ",
        validated(methods, training.plan),
        choice if len(methods) > 1 else "This gave ",
        f"{scored(training.scores, label)}. The map has cells of "
        f"{result.summary.grid.cell_size:.3g} m. ",
        _spatial_term(training.model.spatial),
        _how_estimated(result.estimates, label),
    )


def _spatial_term(term: SpatialTerm | None) -> str:
    tried = "In each training set, held-out residuals were kriged and added where that helped. "
    if not term:
        return f"{tried}For the final model it did not. "
    return f"{tried}The final model holds them on nodes {term.lattice.spacing:,.0f} m apart. "


def _how_estimated(estimates: AreaEstimates, label: Label) -> Html:
    estimates = estimates.responses[0]
    best, sample = estimates.headline, estimates.design.description
    error = "" if pd.isna(best.se) else f" (standard error {number(best.se, 2)})"
    estimator = (
        f"model-assisted generalised regression estimate, from the held-out residuals of {sample}"
    )
    if best.estimator == "srs":
        estimator = f"design-based mean of {sample}, which the map did not make more precise"
    allometry = "includes the shared" if "se_shared" in best else "leaves out"
    caveat = f"It assumes a probability sample and {allometry} allometric error."
    if best.estimator == "eblup":
        estimator = f"model-based best linear unbiased prediction from {sample}"
    if estimates.doubt:
        caveat = "The plots are no probability sample, so there is no design-based interval."
    if (zone_rows(estimates.table).estimator[1:] == "eblup").any():
        caveat += (
            " Zones without a design-based interval were estimated by the EBLUP of a nested-error "
            "model on the held-out predictions."
        )
    value = f"{page.rounded(best['mean'], best.ci_low, best.ci_high)[0]} {label.unit}".rstrip()
    mean = f"The mean over {number(best.area_ha, 4)} ha, {value}{error}, is the {estimator}"
    return page.join([mean, citing(best.estimator), f". {caveat}"])


def _map(target: Target, result: BiomassMap, label: Label) -> Html:
    outside = (
        f"About {result.summary.outside:.0%} of the map is outside the area of applicability: "
        "unlike any plot, so the accuracy does not hold there."
    )
    return area_map(target, result.preview, result.estimates, label, outside)


def _methods_compared(result: BiomassMap) -> Html:
    results = sorted(result.comparison.results, key=lambda each: each.scores.rmse)
    rows = [(each.title, each.scores.r2, each.scores.rmse, each.n_variables) for each in results]
    return page.section(
        "Methods compared",
        page.table(
            pd.DataFrame(rows, columns=["Method", "R²", "RMSE", "Predictors"]),
            {"R²": ".3f", "Predictors": ".0f"},
            highlight=results.index(result.recommendation.chosen),
        ),
        page.note(
            "A winner's own score includes the luck that made it win. The accuracy above allows "
            "for that, so it is the one to report."
        ),
    )
