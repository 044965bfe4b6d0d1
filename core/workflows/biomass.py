"""Plots and imagery in; map, model and area estimate out. Each step is another module's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..estimation.area import Area
from ..estimation.estimates import AreaEstimates, estimate_area
from ..estimation.settings import AreaSettings
from ..execution.runtime import info, journalled, settled, stage, warn
from ..files import PathLike, staged
from ..mapping.catalog import COVERAGE
from ..mapping.more_responses import more_tables, train_more
from ..mapping.plot_inputs import plot_inputs
from ..mapping.prediction import MapSummary, predict_map
from ..mapping.preview import Preview, preview
from ..mapping.training import Training, train
from ..names import listing, name_key
from ..plots.footprints import Footprints
from ..plots.sampled import own_column
from ..plots.sampling import sample_plots
from ..predictors.definition import Inputs
from ..predictors.masks import EVERY_VALUE, Mask, MaskClasses, Region
from ..predictors.predictor_set import PredictorSet
from ..tables.columns import numbers
from ..tables.features import Features
from ..tables.plot_table import PlotTable
from ..validation.choice import Recommendation, accuracy_of_choice, recommend
from ..validation.comparison import Comparison, compare
from ..validation.method import Method
from ..validation.metrics import score
from ..validation.splits import SplitPlan, Validation
from .candidates import default_methods, default_predictors, default_repeats


@dataclass(frozen=True, eq=False)
class BiomassMap:
    predictors: PredictorSet  # all the candidates, on the map's grid
    comparison: Comparison
    recommendation: Recommendation
    training: Training  # its scores allow for having picked the winner
    plots: Features  # with the predictors, their design, `observed` and the held-out `predicted`
    summary: MapSummary
    preview: Preview
    estimates: AreaEstimates


@journalled
def map_biomass(
    plots: Features,
    response: str,
    inputs: Inputs,
    output: PathLike,
    *,
    more_responses: Sequence[str] = (),
    parts: Sequence[str] = (),
    radius: float = 0,
    radius_field: str = "",
    group: str = "",
    mask: Region | None = None,
    zones: Features | None = None,
    area: AreaSettings | None = None,
    interval: PathLike | None = None,
    applicability: PathLike | None = None,
    coverage: float = COVERAGE,
    selector: str = "auto",
    learner: str = "auto",
    seed: int = 0,
) -> BiomassMap:
    """Build candidates, compare a few methods, map the best, and estimate the area's mean.

    Parameters
    ----------
    plots, response
        The field plots, and the name of their column to model.
    inputs
        The rasters to build predictors from.
    output, interval, applicability
        Where to write the map, and optionally its prediction interval and area of applicability.
    more_responses, parts
        Further columns to model, each as a band of the map; and those that add up to `response`,
        as their maps and estimates then do.
    radius, radius_field
        For plots that are points: their radius in metres, or a column of radii.
    group
        The column of the sample's clusters; the same as ``area.group``.
    mask, zones
        The area to map and estimate, and polygons that each get their own estimate.
    area
        The sample's design, the units and the confidence level.
    coverage
        The share of true values that the prediction interval should hold.
    selector, learner
        Keys of `SELECTORS` and `LEARNERS`, to use in place of those that are usually compared.
    seed
        The same seed gives the same result.

    Returns
    -------
    BiomassMap
    """
    methods = _methods(selector, learner, seed)
    settings = _with_group(area or AreaSettings(), group)
    for name in (response, *more_responses, *parts):
        numbers(plots.table, name)  # a fault in it should show before the long work
    with stage("Defining predictors", 0, 0.02):
        candidates = default_predictors(inputs)
        sampled_from = _sampled_from(candidates, plots, mask, zones)
    settled("Rasters", listing(source.name for source in candidates.sources))
    with stage("Sampling", 0.02, 0.08):
        sampled = sample_plots(plots, candidates, radius, radius_field)
    response, group, stratum, weight = (
        name and own_column(plots, sampled, name)
        for name in (response, settings.group, settings.stratum, settings.weight)
    )
    table, validation = plot_inputs(
        sampled,
        response,
        candidates.names,
        Validation(repeats=default_repeats(len(plots.table)), seed=seed),
        group=group,
        stratum=stratum,
        weight=weight,
        design=settings.design,
        area=sampled_from,
    )
    further = ([own_column(plots, sampled, n) for n in names] for names in (more_responses, parts))
    more, plan = more_tables(sampled, table, *further), validation.design(table)
    with stage("Comparing methods", 0.08, 0.45 if more else 0.6):
        comparison = compare(table, methods, plan)
    recommendation = recommend(comparison, tolerance=0)
    info(f"Mapping with {recommendation.chosen.name}. {recommendation.reason}")

    predictors = candidates.at_plot_scale(table.design.width)
    if predictors.grid != candidates.grid:
        sampled = Footprints.as_sampled(sampled, sampled.crs).recorded_in(
            sampled, measured_whole=True
        )
    with stage("Fitting to all plots", 0.45 if more else 0.6, 0.65):
        training = train_more(
            _train_best(table, plan, comparison, predictors),
            more,
            lambda own, folds: _train_best(own, folds, compare(own, methods, folds), predictors),
        )
        predicted = training.predicted_plots(sampled)
    with staged(output) as draft:
        with stage("Mapping", 0.65, 0.95):
            summary = predict_map(
                training.model,
                predictors,
                draft,
                interval=interval,
                applicability=applicability,
                mask=mask,
                coverage=coverage,
                check_scale=False,  # these are the rasters that the plots were sampled from
            )
        with stage("Estimating", 0.95, 1):
            # The plots now carry their design.
            settings = replace(
                settings,
                group="",
                stratum="",
                weight="",
                design="auto",
                more_responses=(),
                parts=(),
            )
            estimates = estimate_area(draft, predicted, zones, settings, mask=mask)
            picture = preview(draft)
    _tell_accuracy_within_area(training, estimates)
    return BiomassMap(
        predictors, comparison, recommendation, training, predicted, summary, picture, estimates
    )


def _train_best(
    table: PlotTable, plan: SplitPlan, comparison: Comparison, predictors: PredictorSet
) -> Training:
    chosen = recommend(comparison, tolerance=0).chosen
    held_out = accuracy_of_choice(comparison, tolerance=0).predictions
    return train(table, plan, chosen, [predictors], held_out, or_mean=True)


def _methods(selector: str, learner: str, seed: int) -> list[Method]:
    asked = {"selector": selector, "learner": learner}
    changes: dict[str, Any] = {part: key for part, key in asked.items() if key != "auto"}
    return list(dict.fromkeys(replace(method, **changes) for method in default_methods(seed)))


def _with_group(settings: AreaSettings, group: str) -> AreaSettings:
    if group and settings.group and name_key(group) != name_key(settings.group):
        raise InputError(
            f"The clusters are given as both '{group}' and '{settings.group}'. Name one column."
        )
    return replace(settings, group=group or settings.group)


def _sampled_from(
    candidates: PredictorSet, plots: Features, mask: Region | None, zones: Features | None
) -> Mask:
    """The area that the plots were drawn from. One that misses them is refused before the work."""
    centres = Footprints(plots, candidates.grid.crs).centres
    region = zones if mask is None else mask
    area = Area.of(candidates.grid, region, None, "", centres)
    if area.mask is None:
        return Mask(MaskClasses(candidates.sources[0], EVERY_VALUE), area.grid)
    if np.count_nonzero(area.mask.holds(area.grid.to_pixels(centres))) < 2:
        raise InputError(
            f"Fewer than two plots lie in the {'zones' if mask is None else 'mask'}. Check that it "
            "is the right layer, its coordinate system, and any MASK_CLASSES."
        )
    return area.mask


def _tell_accuracy_within_area(training: Training, estimates: AreaEstimates) -> None:
    """Telling forest from bare ground is easy, so plots outside the area can flatter the map."""
    inside = estimates.counted[training.table.rows]
    if not inside.all():
        scores = score(training.table.y[inside], training.predictions[:, inside])
        warn(
            f"The accuracy is that of all {len(inside):,} plots. At the {inside.sum():,} inside "
            f"the area, R² is {scores.r2:.2f} and RMSE {scores.rmse:.3g}."
        )
