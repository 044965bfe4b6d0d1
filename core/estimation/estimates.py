"""From a map and its plots to means, totals and carbon, with confidence intervals."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..arrays import Booleans, Floats
from ..errors import InputError
from ..execution.runtime import Journal, current_journal, journalled, settled, stage, warn
from ..files import PathLike
from ..mapping.map_file import MapFile, open_map
from ..names import listing, name_key
from ..plots.footprints import Footprints
from ..plots.positions import plot_positions
from ..plots.sampling import footprint_means
from ..predictors.masks import Region
from ..raster.source import Source
from ..survey.design import SampleDesign
from ..survey.estimators import Sample
from ..survey.frame import Frame
from ..survey.means import draws_in_stratum
from ..survey.plausibility import doubt_of_places, doubt_of_values
from ..tables.columns import measurements
from ..tables.design_columns import read_design
from ..tables.features import Features
from ..tables.plot_table import warn_of_lost_plots
from ..units import SQUARE_METRES_A_HECTARE, Unit
from .area import Area
from .residuals import PlotsOnMap, predictions_at
from .settings import AreaSettings
from .table import estimates_table, response_unit, why_zones_do_not_add_up
from .tally import MapInArea, Tally, tally

# A share of the area that is too small to ask about.
_NEGLIGIBLE = 0.01
# Nodata that this many plots should have hit, and none did, was not part of the survey.
_PLOTS_EXPECTED = 3


@dataclass(frozen=True, eq=False)
class AreaEstimates:
    table: pd.DataFrame  # a row for each zone and estimator; the whole area comes first
    response: str
    unit: Unit
    settings: AreaSettings
    design: SampleDesign  # of the plots that count
    counted: Booleans  # which those are: measured, and in the area
    doubt: str  # why there is no interval, and the cure; empty if there is one
    additivity: str  # why the zones' totals do not add up to the whole; empty if they do
    journal: Journal = field(default_factory=current_journal)

    @property
    def headline(self) -> pd.Series:
        """The whole area's recommended row."""
        return self.table[self.table.recommended].iloc[0]


@journalled
def estimate_area(
    raster: Source | PathLike,
    plots: Features,
    zones: Features | None = None,
    settings: AreaSettings | None = None,
    *,
    mask: Region | None = None,
) -> AreaEstimates:
    """Estimate the mean and the total of an area and of each of its zones.

    The GREG mean is the map's mean plus the mean error at plots that the model had not seen.

    Parameters
    ----------
    raster
        The map.
    plots
        From `Training.predicted_plots`, which carry their sample design. For a map made elsewhere,
        any plots that it was not fitted to.
    zones
        Polygons that each get their own estimate.
    settings
        Names of columns, units, and the confidence level.
    mask
        The area, with any gaps that the map has in it. Without it, the area is the zones, or else
        wherever the map has data.

    Returns
    -------
    AreaEstimates
        Its `table` has a row for each zone and estimator.
    """
    settings = settings or AreaSettings()
    if name_key(settings.observed) == name_key(settings.predicted):
        raise InputError(f"'{settings.observed}' is both OBSERVED and PREDICTED. Change one.")
    observed, mapped = (
        measurements(plots.table, settings.observed, is_response=True),
        open_map(raster),
    )
    if not mapped.grid.crs:
        warn("The map has no coordinate system; its unit is taken as metres.")
    footprints = Footprints.as_sampled(plots, mapped.grid.crs, settings.radius)
    area, layers, sums = _survey_area(mapped, mask, zones, settings.zone_field, footprints.centres)

    pixels = area.grid.to_pixels(footprints.centres)
    at_centres = layers.at(pixels)[:, 0]
    inside = area.mask.holds(pixels) if area.mask else ~np.isnan(at_centres)
    warn_of_lost_plots(np.isnan(observed), "no observed value")
    warn_of_lost_plots(
        ~inside & ~np.isnan(observed),
        "a place outside the area" if area.mask else "no mapped pixel",
    )
    design, frame = _design(plots, np.where(inside, observed, np.nan), settings, area, sums)
    counted = inside & ~np.isnan(observed) & design.counted
    rows = np.flatnonzero(counted)
    design = _with_stratum_sizes(
        replace(design.take(rows), width=footprints.typical_width()), area, sums
    )
    if design.draws < 2:
        raise InputError(
            "Fewer than two plots (or clusters) with an observed value lie in the area. Check the "
            "columns, the mask, and that the layers cover the same area."
        )
    settled("Sample", design.description)

    on_map = ~np.isnan(at_centres[rows])
    with stage("Reading the map at the plots", 0.9, 1):
        means = footprint_means(layers, footprints)[rows[on_map], 0]
    found = PlotsOnMap(
        plots.table, rows[on_map], observed[rows[on_map]], design.take(on_map), means
    )
    predictions = predictions_at(found, mapped, settings.predicted)
    gap_mean, predicted = _fill_gaps(observed[rows], design, ~on_map, sums)
    predicted[on_map] = predictions.unseen
    centres = at_centres[rows[on_map]]
    doubt = _doubt(design, frame, on_map, [centres, centres + predictions.unseen - means], sums)

    unit = response_unit(
        settings.units, predictions.response, sums.amounts[0] / sums.mapped_hectares[0]
    )
    sample = Sample(observed[rows], predicted, design, draws_in_stratum(design))
    members = [np.arange(len(rows)), *area.zones.holding(pixels[rows])]
    table = estimates_table(
        sample, members, area.zones.names, sums, gap_mean, unit, settings, not doubt
    )
    table.insert(len(table.columns) - 2, "response", predictions.response)
    return AreaEstimates(
        table,
        predictions.response,
        unit,
        settings,
        design,
        counted,
        doubt,
        why_zones_do_not_add_up(table),
    )


def _survey_area(
    mapped: MapFile, mask: Region | None, zones: Features | None, field: str, centres: Floats
) -> tuple[Area, MapInArea, Tally]:
    """Without a mask, nodata in the zones is a gap, unless the map shows that it is no forest."""

    def surveyed(region: Region | None) -> tuple[Area, MapInArea, Tally]:
        area = Area.of(mapped.grid, region, zones, field, centres)
        layers = MapInArea(mapped, area)
        with stage("Summing the map", 0, 0.9):
            return area, layers, tally(layers, area)

    if mask is not None:
        return surveyed(mask)
    if (gaps := float(mapped.stamp.gaps or 0)) > _NEGLIGIBLE:
        raise InputError(
            f"The map has gaps, such as clouds, in {gaps:.0%} of the mask that it was made with. "
            "Give that mask as MASK, so that the forest under them is counted."
        )
    if mapped.stamp.gaps or zones is None:
        return surveyed(None)
    area, layers, sums = surveyed(zones)
    if mapped.stamp.model or area.mask is None:
        return area, layers, sums
    pixels, blank = area.grid.to_pixels(centres), 1 - sums.mapped_hectares[0] / sums.hectares[0]
    values = layers.at(pixels[area.mask.holds(pixels)])[:, 0]
    if np.isnan(values).any() or blank * len(values) < _PLOTS_EXPECTED:
        return area, layers, sums
    warn(
        f"The map is nodata in {blank:.0%} of the zones, and no plot lies there, so that part is "
        "not counted as forest. If it is forest, give MASK."
    )
    return surveyed(None)


def _design(
    plots: Features, observed: Floats, settings: AreaSettings, area: Area, sums: Tally
) -> tuple[SampleDesign, Frame]:
    positions = plot_positions(plots)
    if positions is None:
        raise InputError("None of the plots has a place. Check their geometries.")
    frame = positions.frame(area.grid, sums.pixels, SQUARE_METRES_A_HECTARE * sums.hectares[0])
    return read_design(plots.table, observed, settings.stated, positions.places, frame=frame), frame


def _with_stratum_sizes(design: SampleDesign, area: Area, sums: Tally) -> SampleDesign:
    """Without weights, a plot stands for an equal part of the zone named like its stratum."""
    if design.strata is None or design.weights is not None:
        return design
    sizes = {
        name: size for name, size in zip(area.zones.names, sums.hectares[1:], strict=True) if size
    }
    counts = pd.Series(design.strata).value_counts()
    covered = np.isclose(sum(sizes.values()), sums.hectares[0], _NEGLIGIBLE)
    if set(counts.index) != set(sizes) or not covered:
        raise InputError(
            "Strata need their sizes. Give design weights (WEIGHT), or ZONES that cover the area "
            f"and have exactly the strata's names: {listing(counts.index)}."
        )
    return replace(design, weights=(pd.Series(sizes) / counts)[design.strata].to_numpy())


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


def _doubt(
    design: SampleDesign, frame: Frame, on_map: Booleans, values: list[Floats], sums: Tally
) -> str:
    if design.probability == "probability":
        return ""
    if design.probability == "other":
        return (
            "There is no confidence interval, because DESIGN says that the plots are no "
            "probability sample. The mean may be biased. Plots placed at random or on a grid "
            "would give one."
        )
    reason = doubt_of_places(design, frame)
    over_area = sums.values[~np.isnan(sums.values)]
    if not reason and on_map.any() and over_area.size:
        reason = doubt_of_values(design.take(on_map), values, over_area)
    if not reason:
        return ""
    doubt = (
        f"There is no confidence interval, because the plots do not represent the area: {reason}. "
        "The mean may be biased. Give a MASK of the area that the plots were drawn from, or the "
        "GROUP, STRATUM or WEIGHT that explains them. If they are a probability sample all the "
        "same, set DESIGN to probability."
    )
    warn(doubt)
    return doubt
