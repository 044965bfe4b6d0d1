"""From a map and its plots to means, totals and carbon, with confidence intervals."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from ..arrays import Booleans, Floats, Integers
from ..catalog import find_key
from ..errors import InputError
from ..execution.runtime import stage, warn
from ..files import PathLike
from ..names import listing, name_key
from ..plots.footprints import Footprints
from ..plots.sampling import values_under
from ..predictors.bands import read_bands
from ..predictors.graph import Graph
from ..raster.source import Source, open_source
from ..survey.clusters import clusters_in_parts, crowded_spacing
from ..survey.estimators import Sample, estimate_mean
from ..tables.columns import codes, labels, numbers
from ..tables.features import Features
from ..tables.plot_table import note_lost_plots
from ..units import UNITS, Unit, guess_units
from .zones import WHOLE_AREA, Zones, map_means, read_zones

_CO2_PER_CARBON = 44 / 12
_COLUMNS = "zone estimator n area_ha mean se ci_low ci_high total relative_efficiency df".split()  # noqa: SIM905
# The map at the plots and their predictions differ by more than this only if they are unrelated.
_MOST_DISAGREEMENT = 2.0


@dataclass(frozen=True)
class AreaSettings:
    """Names of the plots' columns (`zone_field` is the zones'), and how to report."""

    observed: str = "observed"
    predicted: str = "predicted"
    group: str = ""
    weight: str = ""
    stratum: str = ""
    zone_field: str = ""
    units: str = "auto"
    carbon_fraction: float = 0.47
    root_to_shoot: float = 0.0
    confidence: float = 95  # per cent
    min_plots: int = 5


@dataclass(frozen=True, eq=False)
class AreaEstimates:
    table: pd.DataFrame  # a row for each zone and estimator; the whole area comes first
    response: str
    unit: Unit
    settings: AreaSettings
    notes: tuple[str, ...]
    counted: Booleans  # the plots that have an observed value and lie on the map
    by_cluster: bool  # whether clusters, given or found, are the sampling units


def estimate_area(
    raster: Source | PathLike,
    plots: Features,
    zones: Features | None = None,
    settings: AreaSettings | None = None,
) -> AreaEstimates:
    """Estimates for the mapped area and each zone. Only plots on a mapped pixel count."""
    settings = settings or AreaSettings()
    grid, (band, *_) = read_bands(open_source(raster, zeros_are_data=True), [1])
    graph = Graph([band.node], grid)
    areas = read_zones(zones, settings.zone_field, grid)
    pixels = grid.to_pixels(Footprints(plots, grid.crs).centres)
    sample = _read_sample(plots.table, settings)
    with stage("Finding the plots", 0, 0.1):
        mapped = values_under(graph, pixels)[:, 0]
    notes = [] if grid.crs else ["The map has no coordinate system; its unit is taken as metres."]
    usable = _usable_plots(sample, mapped, notes)
    with stage("Summing the map", 0.1, 1):
        hectares, means = map_means(graph, areas)
    if settings.stratum and not settings.weight:
        strata = labels(plots.table, settings.stratum)
        sample = replace(sample, weights=_weights_from_areas(strata, usable, areas, hectares))
    if not settings.group:
        metres = pixels * grid.cell_size
        clusters = _clusters_by_place(metres, sample, usable, 10_000 * hectares[0], notes)
        sample = replace(sample, clusters=clusters)

    rows = []
    members = [np.flatnonzero(usable), *(each[usable[each]] for each in areas.holding(pixels))]
    for name, inside, area, mean in zip(
        [WHOLE_AREA, *areas.names], members, hectares, means, strict=True
    ):
        fewest = 2 if name == WHOLE_AREA else settings.min_plots
        for estimate in estimate_mean(sample.take(inside), mean, settings.confidence / 100, fewest):
            rows.append({"zone": name, "area_ha": area, **asdict(estimate)})
    if unmapped := [name for name, area in zip(areas.names, hectares[1:], strict=True) if not area]:
        notes.append(f"{len(unmapped)} zone(s) hold no mapped pixel: {listing(unmapped)}.")

    units = guess_units(band.name, means[0]) if settings.units == "auto" else settings.units
    unit = UNITS[find_key(UNITS, units, "unit")]
    if settings.units == "auto" and not unit.total:
        notes.append(f"The units of '{band.name}' are not known. For carbon, set UNITS to Mg/ha.")
    for note in notes:
        warn(note)
    table = _with_totals(pd.DataFrame(rows), unit, settings)
    by_cluster = sample.clusters is not None
    return AreaEstimates(table, band.name, unit, settings, tuple(notes), usable, by_cluster)


def _read_sample(table: pd.DataFrame, settings: AreaSettings) -> Sample:
    if name_key(settings.observed) == name_key(settings.predicted):
        raise InputError(f"'{settings.observed}' is both OBSERVED and PREDICTED. Change one.")
    observed = numbers(table, settings.observed)
    weights = numbers(table, settings.weight) if settings.weight else None
    if weights is not None and (wrong := ~(weights > 0) & ~np.isnan(observed)).any():
        raise InputError(
            f"Column '{settings.weight}', row {wrong.argmax() + 1}: a design weight must be above "
            "0. It is the area that the plot stands for, or 1 / its inclusion probability."
        )
    return Sample(
        observed,
        numbers(table, settings.predicted),
        codes(table, settings.group) if settings.group else None,
        weights,
        codes(table, settings.stratum) if settings.stratum else None,
    )


def _usable_plots(sample: Sample, mapped: Floats, notes: list[str]) -> Booleans:
    usable = np.ones(len(mapped), dtype=bool)
    for values, reason in ((sample.observed, "no observed value"), (mapped, "no mapped pixel")):
        lost = usable & np.isnan(values)
        note_lost_plots(notes, lost, reason)
        usable &= ~lost
    tested = usable & ~np.isnan(sample.predicted)
    if sample.take(tested).units < 2:
        raise InputError(
            "Fewer than two plots (or clusters) with an observed and a predicted value lie on the "
            "map. Check the columns, the mask, and that the layers cover the same area."
        )
    if untested := np.count_nonzero(usable & ~tested):
        notes.append(f"{untested} plots have no held-out prediction and count for 'srs' only.")
    sizes = np.abs(mapped[tested]).mean(), np.abs(sample.predicted[tested]).mean()
    if max(sizes) > _MOST_DISAGREEMENT * min(sizes):
        raise InputError(
            f"At the plots the map averages {sizes[0]:.4g} but their predictions {sizes[1]:.4g}. "
            "Use the predictions of the model that made this map, in the same units."
        )
    return usable


def _clusters_by_place(
    metres: Floats, sample: Sample, usable: Booleans, square_metres: float, notes: list[str]
) -> Integers | None:
    """Counting the plots of a cluster as independent would make every interval too narrow."""
    metres, sample = metres[usable], sample.take(usable)
    weights = np.ones(len(metres)) if sample.weights is None else sample.weights
    parts = np.unique(weights if sample.strata is None else sample.strata, return_inverse=True)[1]
    found = clusters_in_parts(metres, parts, square_metres * weights / weights.sum())
    if found is None:
        if not parts.any() and crowded_spacing(metres, square_metres) is not None:
            notes.append(
                "Most plots crowd into parts of the map. The estimates hold only if the design "
                "says why: set GROUP for clusters, or WEIGHT for unequal sampling."
            )
        return None
    notes.append(
        f"The {len(found):,} plots lie in {found.max() + 1:,} clusters, which count as the "
        "sampling units. Set GROUP to the column of the true clusters, or to the plots' ids if "
        "each was drawn by itself."
    )
    clusters = np.zeros(len(usable), np.int64)
    clusters[usable] = found
    return clusters


def _weights_from_areas(
    strata: list[str | None], usable: Booleans, zones: Zones, hectares: Floats
) -> Floats:
    """Each plot stands for an equal part of the zone that has its stratum's name."""
    areas = {name: area for name, area in zip(zones.names, hectares[1:], strict=True) if area}
    counts = pd.Series(strata)[usable].value_counts(dropna=False)
    if set(counts.index) != set(areas) or not np.isclose(sum(areas.values()), hectares[0], 0.01):
        raise InputError(
            "Strata need their sizes. Give design weights (WEIGHT), or ZONES that cover the map "
            f"and have exactly the strata's names: {listing(counts.index)}."
        )
    return np.array([areas[name] / counts[name] if name in areas else np.nan for name in strata])


def _with_totals(table: pd.DataFrame, unit: Unit, settings: AreaSettings) -> pd.DataFrame:
    table = table.assign(total=table["mean"] * table.area_ha, df=table.df.astype("Int64"))[_COLUMNS]
    carbon = unit.tonnes * settings.carbon_fraction * (1 + settings.root_to_shoot)
    factors = {"total": 1.0}
    if unit.tonnes:
        factors |= {"carbon_t": carbon, "co2e_t": carbon * _CO2_PER_CARBON}
    for name, factor in factors.items():
        for suffix, column in (("", "mean"), ("_low", "ci_low"), ("_high", "ci_high")):
            table[name + suffix] = table[column] * table.area_ha * factor
    return table
