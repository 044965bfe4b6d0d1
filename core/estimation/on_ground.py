"""Evidence from an area on the ground: the plots in it, and any map at those plots."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import Booleans, Floats
from ..errors import InputError
from ..execution.runtime import stage, warn
from ..mapping.map_file import MapFile
from ..mapping.plot_predictions import FITTED_COLUMN
from ..names import listing
from ..plots.footprints import Footprints
from ..plots.positions import plot_positions
from ..plots.sampling import footprint_means
from ..survey.design import SampleDesign
from ..survey.plausibility import Compared, doubt_of_places, doubt_of_predictors, doubt_of_values
from ..tables.columns import numbers
from ..tables.design_columns import carried, read_design
from ..tables.plot_table import warn_of_lost_plots
from ..units import SQUARE_METRES_A_HECTARE
from .area import rows_named
from .doubt import doubt_of, doubt_without_places
from .evidence import (
    Evidence,
    Response,
    has_column,
    named_zones,
    require_like_the_plots,
    sample_of,
    settle_design,
)
from .ground import Ground, Summed
from .residuals import PlotsOnMap, predictions_at
from .settings import AreaSettings
from .tally import Tally

_ROUNDING = 1e-3
_SAME_LAND = 0.03


def evidence_on_ground(
    ground: Ground, mapped: MapFile | None, response: Response, settings: AreaSettings
) -> Evidence:
    found = ground.summed(mapped)
    _tell_of_gaps(found)
    if ground.footprints:
        evidence = _of_placed_plots(ground, ground.footprints, found, mapped, response, settings)
    else:
        evidence = _of_unplaced_plots(found, mapped, response, settings)
    return replace(
        evidence, post_strata=ground.post_strata(found, np.flatnonzero(evidence.counted))
    )


def _of_placed_plots(
    ground: Ground,
    footprints: Footprints,
    found: Summed,
    mapped: MapFile | None,
    response: Response,
    settings: AreaSettings,
) -> Evidence:
    area, sums, observed = found.area, found.sums, response.observed
    pixels = area.grid.to_pixels(footprints.centres)
    at_centres = found.layers.at(pixels)[:, 0]
    inside = area.mask.holds(pixels) if area.mask else ~np.isnan(at_centres)
    outside = "a place outside the area" if area.mask else "no mapped pixel"
    warn_of_lost_plots(~inside & ~np.isnan(observed), outside)
    if (positions := plot_positions(ground.plots)) is None:
        raise InputError("None of the plots has a location. Check their geometries.")
    frame = positions.frame(area.grid, sums.pixels, SQUARE_METRES_A_HECTARE * sums.hectares[0])
    measured = np.where(inside, observed, np.nan)
    design = read_design(response.table, measured, settings.stated, positions.places, frame=frame)
    counted = ~np.isnan(measured) & design.counted
    rows = np.flatnonzero(counted)
    design = replace(design.take(rows), width=footprints.typical_width())
    design = settle_design(design, area.zones.names, sums.hectares)
    evidence = replace(
        _bare(found, response, counted, design),
        members=[np.arange(len(rows)), *area.zones.holding(pixels[rows])],
        centres=footprints.centres[rows],
    )
    if mapped is None:
        return replace(evidence, doubt=doubt_of(design, lambda: doubt_of_places(design, frame)))

    on_map = ~np.isnan(at_centres[rows])
    means = centres = at_centres[rows[on_map]]
    if not footprints.are_bare_points:
        with stage("Reading the map at the plots", 0.9, 1):
            means = footprint_means(found.layers, footprints)[rows[on_map], 0]
    plots = PlotsOnMap(
        response.table, rows[on_map], observed[rows[on_map]], design.take(on_map), means
    )
    predictions = predictions_at(plots, mapped, settings.predicted)
    gap_mean, predicted = _fill_gaps(observed[rows], design, ~on_map, sums)
    predicted[on_map] = predictions.unseen
    doubt = doubt_of(
        design,
        lambda: (
            doubt_of_places(design, frame)
            or _unlike(plots, centres, predictions.unseen, mapped, sums)
        ),
    )
    plot_width = design.width or area.grid.cell_size
    return replace(
        _with_map(evidence, sums, predicted, gap_mean),
        response=predictions.response,
        doubt=doubt,
        plot_hectares=plot_width**2 / SQUARE_METRES_A_HECTARE,
    )


def _of_unplaced_plots(
    found: Summed, mapped: MapFile | None, response: Response, settings: AreaSettings
) -> Evidence:
    """Only a column can put them in zones, and the map cannot be read at them."""
    table, zones, observed = response.table, found.area.zones.names, response.observed
    names = named_zones(table, settings) if zones else None
    if names is not None:
        outside = ~np.isin(names, zones)
        warn_of_lost_plots(outside & ~np.isnan(observed), "the name of no zone")
        observed = np.where(outside, np.nan, observed)
    if mapped is not None:
        own = _stand_in_for_map(table, names, found, settings)
        warn_of_lost_plots(np.isnan(own) & ~np.isnan(observed), "no prediction")
        observed = np.where(np.isnan(own), np.nan, observed)
    design = read_design(table, observed, settings.stated)
    counted = ~np.isnan(observed) & design.counted
    rows = np.flatnonzero(counted)
    design = settle_design(design.take(rows), zones, found.sums.hectares)
    members = rows_named(zones, np.take(names, rows).tolist() if names else [])
    evidence = replace(
        _bare(found, response, counted, design), members=[np.arange(len(rows)), *members]
    )
    if mapped is None:
        return replace(evidence, doubt=doubt_of(design, str))
    plots = PlotsOnMap(table, rows, observed[rows], design, own[rows])
    predictions, sums = predictions_at(plots, mapped, settings.predicted), found.sums
    map_mean = sums.amounts[0] / sums.mapped_hectares[0]
    require_like_the_plots(map_mean, predictions.unseen, "MAP")
    if names is None:
        doubt = doubt_without_places(design)
    elif not has_column(table, settings.predicted):
        doubt = doubt_of(design, str)  # zone means vary less than pixels, so none can be compared
    else:
        doubt = doubt_of(
            design, lambda: _unlike(plots, own[rows], predictions.unseen, mapped, sums)
        )
    evidence = _with_map(evidence, sums, predictions.unseen, map_mean)
    return replace(evidence, response=predictions.response, doubt=doubt)


def _stand_in_for_map(
    table: pd.DataFrame, names: list[str] | None, found: Summed, settings: AreaSettings
) -> Floats:
    """At plots without a place: their predictions, or else the map's mean over their zones."""
    if has_column(table, settings.predicted):
        return numbers(table, carried(table, FITTED_COLUMN) or settings.predicted)
    if names is None:
        raise InputError(
            "The plots have no coordinates, so the map cannot be read at them. Give X_FIELD, "
            "Y_FIELD and PLOTS_CRS; or their zones in PLOT_ZONE; or a PREDICTED column."
        )
    means = pd.Series(found.sums.amounts) / found.sums.mapped_hectares
    return means[1:].set_axis(found.area.zones.names).reindex(names).to_numpy()


def _bare(found: Summed, response: Response, counted: Booleans, design: SampleDesign) -> Evidence:
    observed, hectares = response.observed[counted], found.sums.hectares
    sample, zones = sample_of(observed, 0 * observed, design), found.area.zones.names
    return Evidence(
        response.name, counted, sample, "", zones, [], hectares, 0 * hectares, area=found.area
    )


def _with_map(evidence: Evidence, sums: Tally, predicted: Floats, gap_mean: float) -> Evidence:
    unmapped = np.maximum(sums.hectares - sums.mapped_hectares, 0).round(9)
    with np.errstate(invalid="ignore"):
        means = (sums.amounts + gap_mean * unmapped) / sums.hectares
    sample = replace(evidence.sample, predicted=predicted)
    values = np.nan_to_num(sums.values, nan=gap_mean)
    return replace(evidence, sample=sample, unmapped=unmapped, map_means=means, map_values=values)


def _fill_gaps(
    observed: Floats, design: SampleDesign, in_gap: Booleans, sums: Tally
) -> tuple[float, Floats]:
    """The value that stands in for the map in its gaps, and that value without each plot's unit.

    It is the mean of the plots there, with the map's mean as one more. The residuals correct it
    like any other part of the map.
    """
    weights, units = design.shares * in_gap, design.unit_numbers
    prior = 1 / design.draws
    amount = weights @ observed + prior * sums.amounts[0] / sums.mapped_hectares[0]
    weight = weights.sum() + prior
    own_amount, own_weight = (np.bincount(units, v)[units] for v in (weights * observed, weights))
    return amount / weight, (amount - own_amount) / (weight - own_weight)


def _unlike(
    plots: PlotsOnMap, centres: Floats, unseen: Floats, mapped: MapFile, sums: Tally
) -> str:
    """`centres` are the map's pixels under the plots, and `unseen` is held out over whole plots."""
    design, over_area = plots.design, sums.values[~np.isnan(sums.values)]
    if not (len(design) and over_area.size):
        return ""
    pixels = centres + unseen - plots.footprint_means
    # The map's summary of its predictors holds only if the area is what it mapped.
    is_all = np.isclose(mapped.land.hectares, sums.mapped_hectares[0], _SAME_LAND)
    predictors = [
        Compared(name, numbers(plots.table, name)[plots.rows], *moments)
        for name, moments in mapped.land.predictors.items()
        if is_all and name in plots.table
    ]
    return doubt_of_values(design, [centres, pixels], over_area, unseen) or doubt_of_predictors(
        design, predictors, pixels, over_area
    )


def _tell_of_gaps(found: Summed) -> None:
    hectares, zones = found.sums.hectares, found.area.zones.names
    if (unmapped := hectares[0] - found.sums.mapped_hectares[0]) > _ROUNDING * hectares[0]:
        warn(
            f"The map has no value for {unmapped:,.1f} of the {hectares[0]:,.1f} ha. That part is "
            "estimated from the plots."
        )
    if empty := [name for name, size in zip(zones, hectares[1:], strict=True) if not size]:
        warn(f"{len(empty)} zone(s) lie outside the area: {listing(empty)}.")
