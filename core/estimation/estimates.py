"""From plots, and what is known of their area, to means, totals and carbon with their intervals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from ..arrays import Booleans, Floats
from ..errors import InputError
from ..execution.runtime import Journal, current_journal, journalled, stage
from ..files import PathLike
from ..mapping.map_file import open_maps
from ..mapping.model import Model
from ..mapping.plot_predictions import PREDICTED
from ..mapping.response_columns import of_response
from ..predictors.masks import Region
from ..raster.source import Source
from ..survey.design import SampleDesign
from ..tables.features import Features
from ..units import UNITS, Unit, guess_units
from .area import Area
from .evidence import Evidence, Response
from .ground import Ground
from .on_ground import evidence_on_ground
from .population import evidence_from_tables
from .register import Register, compare_with_register
from .responses import bands_of, read_responses
from .settings import AreaSettings
from .shares import shares_above
from .stands import stand_layer
from .table import (
    as_parts_of,
    estimate_rows,
    finished_table,
    response_unit,
    why_zones_do_not_add_up,
)


@dataclass(frozen=True, eq=False)
class AreaEstimates:
    """With several responses, `table` has them all and the other fields are the first one's."""

    table: pd.DataFrame  # a row for each zone and estimator; the whole area comes first
    response: str
    unit: Unit
    settings: AreaSettings
    design: SampleDesign  # of the plots that count
    counted: Booleans  # which those are: measured, and in the area
    doubt: str  # why there is no design-based interval, and the cure; empty if there is one
    additivity: str  # why the zones' totals do not add up to the whole; empty if they do
    area: Area | None = None  # None if only tables describe it
    polygons: Features | None = None  # the zones, as they were given
    several: tuple[AreaEstimates, ...] = ()
    shares: pd.DataFrame | None = None  # of the area above each threshold, if there is a map
    register: Register | None = None
    centres: Floats | None = None  # of the plots that count, in the area's coordinates
    journal: Journal = field(default_factory=current_journal)

    @property
    def headline(self) -> pd.Series:
        """The whole area's recommended row."""
        return self.table[self.table.recommended].iloc[0]

    @property
    def responses(self) -> tuple[AreaEstimates, ...]:
        """The estimates of each response by itself."""
        return self.several or (self,)

    def stands(self) -> Features:
        """The zones' polygons and attributes, with each response's recommended estimate."""
        if self.polygons is None:
            raise InputError("OUTPUT_ZONES needs ZONES. Give their polygons, or skip that output.")
        each = [(one.table, one.unit) for one in self.responses]
        return stand_layer(self.polygons, self.settings.zone_field, each)


@journalled
def estimate_area(
    raster: Source | PathLike | None,
    plots: Features,
    zones: Features | None = None,
    settings: AreaSettings | None = None,
    *,
    mask: Region | None = None,
    post_strata: Source | PathLike | None = None,
    population: Features | None = None,
    model: Model | None = None,
) -> AreaEstimates:
    """Estimate the mean and the total of an area and of each of its zones.

    The GREG mean is the map's mean plus the mean error at plots that the model had not seen. Zones
    with few plots, or none, borrow from all the plots through a model: the EBLUP.

    Parameters
    ----------
    raster
        The map, or None.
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
    post_strata
        A raster of classes, for a post-stratified estimate.
    population
        In place of a map: a table of each zone's means, or of the points of a first phase.
    model
        Predicts the rows of `population`, if that has no column of predictions.

    Returns
    -------
    AreaEstimates
        Its `table` has a row for each response, zone and estimator.
    """
    settings = settings or AreaSettings()
    if population is not None and (raster is not None or post_strata is not None):
        raise InputError("POPULATION replaces MAP and POST_STRATA. Give one or the other.")
    if population is None and (settings.predictors or model or settings.observed_se):
        raise InputError(
            "PREDICTORS, MODEL and OBSERVED_SE are for POPULATION. Give that, or clear them."
        )
    responses, bands = read_responses(plots.table, settings), open_maps(raster) if raster else []
    ground = None
    if any(each is not None for each in (raster, zones, mask, post_strata)):
        ground = Ground(bands[0] if bands else None, plots, zones, mask, post_strata, settings)
    maps = bands_of(responses, bands) if bands else [None] * len(responses)
    found = []
    for index, (response, mapped) in enumerate(zip(responses, maps, strict=True)):
        # A further response has its predictions under their usual name, or none.
        own = replace(settings, predicted=settings.predicted and PREDICTED) if index else settings
        with stage("Estimating", index / len(maps), (index + 1) / len(maps)):
            if ground and population is None:
                found.append(evidence_on_ground(ground, mapped, response, own))
                continue
            rows = population and population.table
            rows = of_response(rows, response.name) if index and rows is not None else rows
            found.append(evidence_from_tables(plots, rows, ground, model, response, own))
    return _estimates(found, responses, zones, settings)


def _estimates(
    found: Sequence[Evidence],
    responses: Sequence[Response],
    zones: Features | None,
    settings: AreaSettings,
) -> AreaEstimates:
    rows = [estimate_rows(*pair, settings) for pair in zip(found, responses, strict=True)]
    if parts := [index for index, response in enumerate(responses) if response.is_part]:
        for index, part in zip(parts, as_parts_of(rows[0], [rows[n] for n in parts]), strict=True):
            rows[index] = part
    each: list[AreaEstimates] = []
    for evidence, response, own in zip(found, responses, rows, strict=True):
        name, mean = evidence.response, own["mean"][own.recommended].iloc[0]
        # UNITS is about the first response, and so about its parts.
        if not each:
            unit = response_unit(settings.units, name, mean)
        else:
            unit = each[0].unit if response.is_part else UNITS[guess_units(name, mean)]
        table = finished_table(own, name, unit, settings)
        about = evidence.sample.design, evidence.counted, evidence.doubt
        additivity = why_zones_do_not_add_up(table)
        # Thresholds and a register are about the first response.
        thresholds, register = ((), "") if each else (settings.thresholds, settings.register)
        each.append(
            AreaEstimates(
                table,
                name,
                unit,
                settings,
                *about,
                additivity,
                evidence.area,
                zones,
                shares=shares_above(evidence, thresholds, settings.confidence / 100),
                register=compare_with_register(table, zones, settings) if register else None,
                centres=evidence.centres,
            )
        )
    if len(each) == 1:
        return each[0]
    table = pd.concat([one.table for one in each], ignore_index=True)
    return replace(each[0], table=table, several=tuple(each))
