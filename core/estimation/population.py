"""Evidence without a raster: from a table of zone means, from a first phase, or from no more than
the plots.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError
from ..execution.runtime import settled
from ..mapping.model import Model
from ..mapping.plot_predictions import MODEL_COLUMN
from ..names import listing
from ..plots.positions import plot_positions
from ..raster.coordinates import located_if_possible
from ..survey.means import SurveyMean, survey_mean
from ..survey.plausibility import doubt_of_values
from ..survey.regression import fit_line
from ..tables.columns import labels, measurements
from ..tables.design_columns import StatedDesign, carried, read_design
from ..tables.features import Features
from ..tables.plot_table import warn_of_lost_plots
from ..units import SQUARE_METRES_A_HECTARE
from .area import rows_named, zone_names
from .doubt import doubt_of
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
from .settings import AreaSettings

_AREA_COLUMN = "area_ha"


class Population:
    """A row for each zone, with its means; or else a row for each point of a first phase."""

    def __init__(self, table: pd.DataFrame, settings: AreaSettings, summed: Summed | None) -> None:
        if table.empty:
            raise InputError("POPULATION has no rows. Check the layer, and any filter.")
        self.table = table
        named = [name for name in (settings.zone_field, settings.plot_zone) if name]
        self.field = next((name for name in named if has_column(table, name)), "".join(named[:1]))
        names = zone_names(table, self.field) if self.field else []
        self.zones = list(dict.fromkeys(names))
        if summed and summed.area.zones.names:
            if odd := set(self.zones) ^ set(summed.area.zones.names):
                raise InputError(
                    "ZONES and POPULATION must name the same zones in ZONE_FIELD. Only one has: "
                    f"{listing(sorted(odd))}."
                )
            self.zones = summed.area.zones.names
        self.members = [np.arange(len(table)), *rows_named(self.zones, names)]
        self.is_sample = len(table) > max(len(self.zones), 1)
        self.hectares = self._hectares(settings, summed)
        weights = settings.population_weight or self._area_column(settings)
        group = settings.group if self.is_sample and has_column(table, settings.group) else ""
        stated = pd.DataFrame({"row": np.arange(len(table))})
        if group:
            stated = pd.DataFrame({group: labels(table, group)})
        if weights:
            stated[weights] = self.column(weights)
        elif not self.is_sample and self.zones and np.isfinite(self.hectares).all():
            stated[weights := _AREA_COLUMN] = np.maximum(self.hectares[1:], 1e-9)
        self.design = read_design(stated, np.ones(len(table)), StatedDesign(group, "", weights))
        # The means of zones give no mean of the whole unless their sizes are known.
        self.has_whole = self.is_sample or len(table) == 1 or bool(weights)

    def column(self, name: str) -> Floats:
        if not has_column(self.table, name):
            raise InputError(
                f"POPULATION has no column '{name}'. It has: {listing(self.table.columns)}."
            )
        if (blank := np.isnan(values := measurements(self.table, name))).any():
            raise InputError(
                f"POPULATION has no value of '{name}' in rows {listing(np.flatnonzero(blank) + 1)}"
                ". Fill them in, or remove those rows if they are not part of the area."
            )
        return values

    def means(self, values: Floats) -> Floats:
        """By zone, of (rows,) or (rows, columns)."""
        shares = self.design.shares
        return np.array([shares[rows] @ values[rows] / shares[rows].sum() for rows in self.members])

    def first_phase(self, values: Floats) -> list[SurveyMean]:
        return [survey_mean(values[rows], self.design.take(rows)) for rows in self.members]

    def evenly(self, values: Floats) -> Floats:
        """As many values, each of which stands for an equal part of the area."""
        even = (np.arange(len(values)) + 0.5) / len(values)
        return values[np.cumsum(self.design.shares).searchsorted(even)]

    def _area_column(self, settings: AreaSettings) -> str:
        # In a first phase, a column of that name is more likely the size of each point's stand.
        return settings.population_area or carried(self.table, _AREA_COLUMN) * (not self.is_sample)

    def _hectares(self, settings: AreaSettings, summed: Summed | None) -> Floats:
        hectares = np.full(len(self.members), np.nan)
        if column := self._area_column(settings):
            own = self.column(column)
            hectares = np.array([own[rows].sum() for rows in self.members])
        if summed:
            hectares[: len(summed.sums.hectares)] = summed.sums.hectares
        return hectares


def evidence_from_tables(
    plots: Features,
    rows: pd.DataFrame | None,
    ground: Ground | None,
    model: Model | None,
    response: Response,
    settings: AreaSettings,
) -> Evidence:
    """`rows` are the population's. The `ground`, if any, only gives the zones' sizes."""
    summed = ground.summed(None) if ground else None
    population = None if rows is None else Population(rows, settings, summed)
    if model:
        model = next((each for each in model.responses if each.response == response.name), model)
    table, observed = response.table, response.observed
    names = named_zones(table, settings)
    if names is None and ground and summed and summed.area.zones.names:
        names = ground.zones_of_plots(summed)
    zones = population.zones if population else list(dict.fromkeys(names or ()))
    if zones and names is not None:
        outside = ~np.isin(names, zones)
        warn_of_lost_plots(outside & ~np.isnan(observed), "no zone of POPULATION")
        observed = np.where(outside, np.nan, observed)
    source = _source_of_predictions(table, population, model, settings)
    X = np.column_stack([measurements(table, name) for name in source] or [0 * observed])
    blank = np.isnan(X).any(axis=1)
    warn_of_lost_plots(blank & ~np.isnan(observed), f"no value of {' or '.join(source)}")
    observed = np.where(blank, np.nan, observed)

    positions = plot_positions(located_if_possible(plots, "", "", ""))
    design = read_design(table, observed, settings.stated, positions.places if positions else None)
    counted = ~np.isnan(observed) & design.counted
    hectares = population.hectares if population else np.full(1 + len(zones), np.nan)
    design = settle_design(design.take(counted), zones, hectares)
    y, X = observed[counted], X[counted]
    in_zones = rows_named(zones, np.compress(counted, names).tolist() if names else [])
    evidence = Evidence(
        response.name,
        counted,
        sample_of(y, 0 * y, design),
        doubt_of(design, str),
        zones,
        [np.arange(len(y)), *in_zones],
        hectares,
        0 * hectares,
        plot_hectares=math.pi * settings.radius**2 / SQUARE_METRES_A_HECTARE,
        area=summed.area if summed and summed.area.zones.names else None,
    )
    if population and source:
        evidence = _with_predictions(evidence, X, population, model, settings)
    if population and settings.observed_se:
        return _of_whole_zones(
            evidence, measurements(table, settings.observed_se), population, settings
        )
    return evidence


def _of_whole_zones(
    evidence: Evidence, errors: Floats, population: Population, settings: AreaSettings
) -> Evidence:
    errors, members = errors[evidence.counted], evidence.members[1:]
    is_one_each = sum(map(len, members)) == len(errors) and max(map(len, members)) == 1
    if population.is_sample or not (evidence.regressors and is_one_each and (errors > 0).all()):
        raise InputError(
            "With OBSERVED_SE, PLOTS and POPULATION have one row for a zone, named in PLOT_ZONE, "
            "and both have the PREDICTORS. Each error must be above 0."
        )
    if settings.by or settings.more_responses or settings.parts:
        raise InputError("OBSERVED_SE is for one response, without BY. Clear one or the other.")
    rows = [own[0] if len(own) else -1 for own in members]
    direct, errors = (np.append(v, np.nan)[rows] for v in (evidence.sample.observed, errors))
    shares = np.array([population.design.shares[own].sum() for own in population.members[1:]])
    return replace(evidence, direct=(direct, errors, evidence.regressors[1][1:], shares))


def _source_of_predictions(
    plots: pd.DataFrame, population: Population | None, model: Model | None, settings: AreaSettings
) -> list[str]:
    """The plots' columns that the predictions come from; none if the population only has sizes."""
    if population is None:
        return []
    if settings.predictors and model:
        raise InputError("Both PREDICTORS and MODEL say how to predict POPULATION. Clear one.")
    if settings.predictors:
        return list(settings.predictors)
    if model:
        told = labels(plots, MODEL_COLUMN) if carried(plots, MODEL_COLUMN) else []
        if f"{model.fingerprint} {model.response}" not in told:
            raise InputError("PLOTS must be the held-out predictions that came with this MODEL.")
        if not (population.is_sample or model.fitted.kind() == "linear"):
            raise InputError(
                "POPULATION holds the means of zones, and only a linear model turns mean "
                "predictors into the mean response. Train one, or give a row for each point."
            )
        return [settings.predicted]
    if has_column(population.table, settings.predicted):
        return [settings.predicted]
    if population.is_sample or np.isnan(population.hectares[0]):
        shared = [name for name in population.table if has_column(plots, name)]
        raise InputError(
            "Say how POPULATION is to be predicted: by a column named like PREDICTED, by a MODEL, "
            f"or by PREDICTORS that both tables have, such as: {listing(shared) or 'none'}."
        )
    settled("POPULATION", "only the zones' sizes, as it has no predictions and no PREDICTORS")
    return []


def _with_predictions(
    evidence: Evidence,
    X: Floats,
    population: Population,
    model: Model | None,
    settings: AreaSettings,
) -> Evidence:
    if not population.has_whole:
        raise InputError(
            "POPULATION has a row for each zone, but not their sizes. Name the column of hectares "
            "in POPULATION_AREA, or that of other sizes in POPULATION_WEIGHT, or give ZONES."
        )
    design = evidence.sample.design
    predicted, regressors = X[:, 0], None
    if settings.predictors:
        line = fit_line(evidence.sample.observed, X, design)
        rows = np.column_stack([population.column(name) for name in settings.predictors])
        predicted, values = line[0] + X @ line[1:], line[0] + rows @ line[1:]
        regressors = X, population.means(rows)
    elif model:
        if model.spatial:
            raise InputError(
                "This model has a spatial term, which a table cannot place. Give its MAP instead "
                "of POPULATION, or make a model with 'Train model'."
            )
        values = model.predict(np.column_stack([population.column(n) for n in model.names]))
    else:
        values = population.column(settings.predicted)
    means = population.means(values)
    require_like_the_plots(means[0], predicted, "POPULATION")
    evidence = replace(
        evidence,
        sample=replace(evidence.sample, predicted=predicted),
        map_means=means,
        regressors=regressors,
    )
    if not population.is_sample:
        settled("POPULATION", f"the known means of {len(values):,} zone(s)")
        return evidence
    settled("POPULATION", f"a first phase of {population.design.description}")
    doubt = doubt_of(
        design, lambda: doubt_of_values(design, [predicted], population.evenly(values))
    )
    return replace(evidence, first_phase=population.first_phase(values), doubt=doubt)
