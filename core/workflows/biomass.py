"""Plots and imagery in; map, model and area estimate out. Each step is another module's."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..estimation.estimates import AreaEstimates, AreaSettings, estimate_area
from ..execution.runtime import info, stage, warn
from ..files import PathLike, staged
from ..mapping.catalog import COVERAGE
from ..mapping.plot_inputs import plot_inputs
from ..mapping.prediction import MapSummary, predict_map
from ..mapping.preview import Preview, preview
from ..mapping.training import Training, train
from ..plots.footprints import Footprints
from ..plots.sampled import own_column
from ..plots.sampling import sample_plots
from ..predictors.definition import Inputs
from ..predictors.masks import Area
from ..predictors.predictor_set import PredictorSet
from ..raster.source import open_source
from ..tables.columns import numbers
from ..tables.features import Features
from ..validation.choice import Recommendation, accuracy_of_choice, recommend
from ..validation.comparison import Comparison, compare
from ..validation.metrics import score
from ..validation.splits import Validation
from .candidates import default_methods, default_predictors, default_repeats


@dataclass(frozen=True, eq=False)
class BiomassMap:
    predictors: PredictorSet  # all the candidates, on the map's grid
    comparison: Comparison
    recommendation: Recommendation
    training: Training  # its scores allow for having picked the winner
    plots: Features  # with the predictors, `observed` and the held-out `predicted`
    summary: MapSummary
    preview: Preview
    estimates: AreaEstimates
    cautions: tuple[str, ...]


def map_biomass(
    plots: Features,
    response: str,
    inputs: Inputs,
    output: PathLike,
    *,
    radius: float = 0,
    radius_field: str = "",
    group: str = "",
    mask: Area | None = None,
    zones: Features | None = None,
    area: AreaSettings | None = None,
    interval: PathLike | None = None,
    applicability: PathLike | None = None,
    coverage: float = COVERAGE,
    seed: int = 0,
) -> BiomassMap:
    """Build candidates, compare a few methods, map the best, and estimate the area's mean."""
    numbers(plots.table, response)  # a fault in it should show before the long work
    mask = mask if mask is None or isinstance(mask, Features) else open_source(mask)
    with stage("Defining predictors", 0, 0.02):
        candidates = default_predictors(inputs)
    with stage("Sampling", 0.02, 0.08):
        sampled = sample_plots(plots, candidates, radius, radius_field)
    response, group = (name and own_column(plots, sampled, name) for name in (response, group))
    asked = Validation(repeats=default_repeats(len(plots.table)), seed=seed)
    table, validation = plot_inputs(
        sampled, response, candidates.names, asked, group=group, area=mask
    )
    plan = validation.design(table)
    with stage("Comparing methods", 0.08, 0.6):
        comparison = compare(table, default_methods(seed), plan)
    recommendation = recommend(comparison, tolerance=0)
    info(f"Mapping with {recommendation.chosen.name}. {recommendation.reason}")

    width = Footprints(plots, candidates.grid.crs, radius, radius_field).typical_width()
    predictors = candidates.at_plot_scale(width)
    with stage("Fitting to all plots", 0.6, 0.65):
        held_out = accuracy_of_choice(comparison, tolerance=0).predictions
        training = train(table, plan, recommendation.chosen, [predictors], held_out)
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
            )
        with stage("Estimating", 0.95, 1):
            settings = replace(area or AreaSettings(), group=group)
            estimates = estimate_area(draft, predicted, zones, settings)
            picture = preview(draft)
    cautions = _accuracy_within_mask(training, estimates) if mask else ()
    return BiomassMap(
        predictors,
        comparison,
        recommendation,
        training,
        predicted,
        summary,
        picture,
        estimates,
        cautions,
    )


def _accuracy_within_mask(training: Training, estimates: AreaEstimates) -> tuple[str, ...]:
    """Telling forest from bare ground is easy, so plots outside the mask can flatter the map."""
    inside = estimates.counted[training.table.rows]
    if inside.all():
        return ()
    scores = score(training.table.y[inside], training.predictions[:, inside])
    caution = (
        f"The accuracy is that of all {len(inside):,} plots. At the {inside.sum():,} inside the "
        f"mask, R² is {scores.r2:.2f} and RMSE {scores.rmse:.3g}."
    )
    warn(caution)
    return (caution,)
