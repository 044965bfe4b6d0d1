"""The one report of a map made in one step."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap

from ..estimation.table import zone_rows
from ..learners.catalog import LEARNERS
from ..palette import RAMPS
from ..predictors.node import lineage
from ..selection.catalog import SELECTORS
from ..validation.method import Method
from . import page
from .area import area_conclusion, area_headlines, area_label
from .area_tables import area_sections
from .exhibits import Target
from .figures import new_axes, picture
from .labels import Label
from .page import Html, number
from .training import accuracy_section, headlines, predictors_section, settings_section, verdict

if TYPE_CHECKING:
    from ..estimation.estimates import AreaEstimates
    from ..workflows.biomass import BiomassMap

_FAMILIES = {
    "formula": "spectral indices",
    "component": "principal components",
    "texture": "grey-level co-occurrence textures",
    "terrain": "terrain variables",
}


def write_map_report(target: Target, result: BiomassMap) -> None:
    training, estimates = result.training, result.estimates
    label = area_label(target, estimates)
    accuracy = dict(list(headlines(training).items())[:2])
    page.write_page(
        target,
        f"Map of {label}",
        page.conclusion(*area_conclusion(estimates, label), verdict(training, label)[0]),
        page.headline_figures(area_headlines(estimates) | accuracy),
        _map(result, label),
        *area_sections(estimates, label),
        accuracy_section(training, label),
        _methods_compared(result),
        page.section("Methods, for a paper", page.paragraph(methods_paragraph(result, label))),
        predictors_section(training, label),
        settings_section(training),
        journal=estimates.journal,
    )


def methods_paragraph(result: BiomassMap, label: Label) -> str:
    training, estimates = result.training, result.estimates
    scores = training.scores
    rasters = ", ".join(source.name for source in result.predictors.sources)
    tried = "; ".join(_in_words(each.method) for each in result.comparison.results)
    chosen = _in_words(training.held_out.method)
    return (
        f"We mapped {label} at {result.summary.grid.cell_size:.3g} m resolution with Standwise. "
        f"From {rasters} we derived {len(result.predictors.names)} candidate predictors "
        f"({_families(result)}) and sampled them at {len(training.table.y):,} field plots. We "
        f"compared {len(result.comparison.results)} methods ({tried}) by "
        f"{training.plan.description}, with all selection, scaling and tuning repeated inside "
        f"each training fold. The method with the lowest RMSE, {chosen}, "
        "was fitted to all plots. To allow for that choice, each fold was scored with the method "
        f"that was best at the other plots, which gave R² = {scores.r2:.2f} and RMSE = "
        f"{number(scores.rmse)}. {_how_estimated(estimates)}"
    )


def _how_estimated(estimates: AreaEstimates) -> str:
    estimates = estimates.responses[0]
    best, sample = estimates.headline, estimates.design.description
    error = "" if pd.isna(best.se) else f" (standard error {number(best.se)})"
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
    mean = f"The mean over {number(best.area_ha, 4)} ha, {number(best['mean'], 4)}{error}"
    return f"{mean}, is the {estimator}. {caveat}"


def _in_words(method: Method) -> str:
    learner = LEARNERS[method.learner].title.lower()
    if method.learner == "blend":
        learner = "a stack of Lasso, random forest and kernel regressions"
    return learner if method.selector == "all" else f"{SELECTORS[method.selector].title} {learner}"


def _families(result: BiomassMap) -> str:
    nodes = lineage([predictor.node for predictor in result.predictors.predictors])
    kinds = {node.kind() for node in nodes}
    return ", ".join(["bands", *(words for kind, words in _FAMILIES.items() if kind in kinds)])


def _map(result: BiomassMap, label: Label) -> Html:
    shown = result.preview
    axes = new_axes(8, float(np.clip(6.6 * shown.height / shown.width, 2, 7)) + 0.5, "km", "km")
    ramp = LinearSegmentedColormap.from_list("biomass", RAMPS["biomass"]).with_extremes(
        bad="#e4e6e8"
    )
    known = shown.values[~np.isnan(shown.values)]
    low, high = np.percentile(known, [1, 99]) if known.size else (0, 1)
    extent = 0, shown.width / 1000, 0, shown.height / 1000
    image = axes.imshow(shown.values, ramp, vmin=low, vmax=high, extent=extent)
    axes.figure.colorbar(
        image, cax=axes.inset_axes([1.03, 0, 0.03, 1]), label=label.axis(), extend="both"
    )
    return picture(
        axes,
        f"North is up, and grey is not mapped. About {result.summary.outside:.0%} of the map is "
        "outside the area of applicability: unlike any plot, so the accuracy does not hold there.",
        "map",
    )


def _methods_compared(result: BiomassMap) -> Html:
    results = sorted(result.comparison.results, key=lambda each: each.scores.rmse)
    rows = [(each.name, each.scores.r2, each.scores.rmse, each.n_variables) for each in results]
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
