"""All that the estimators are told of one response, whether from a map, a table or neither."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..arrays import Booleans, Floats, Integers
from ..errors import InputError
from ..execution.runtime import settled
from ..names import listing
from ..survey.design import SampleDesign
from ..survey.estimators import Sample
from ..survey.means import SurveyMean, draws_in_stratum
from ..tables.columns import find_column
from .area import Area, zone_names
from .settings import AreaSettings

# A share of the area that is too small to ask about.
NEGLIGIBLE = 0.01


@dataclass(frozen=True, eq=False)
class Response:
    """One measured quantity, with the plots' columns under the names that the settings give."""

    name: str  # empty if only the map can tell
    table: pd.DataFrame
    observed: Floats
    is_part: bool = False  # of the first response


@dataclass(frozen=True, eq=False)
class Evidence:
    """What is given by zone has an entry for the whole area, then one for each of `zones`."""

    response: str
    counted: Booleans  # which of the plots are in the sample: measured, and in the area
    sample: Sample  # without a map, its predictions are 0
    doubt: str  # why the plots are no probability sample, and the cure; empty if they may be
    zones: list[str]
    members: list[Integers]  # by zone: its plots in the sample
    hectares: Floats  # by zone; NaN if unknown
    unmapped: Floats  # by zone
    map_means: Floats | None = None  # by zone
    first_phase: list[SurveyMean] | None = None  # by zone, if those means are a sample's
    # Where the predictions are a line fitted to these plots: its X at the plots, and by zone.
    regressors: tuple[Floats, Floats] | None = None
    # Each plot's class, and the classes' hectares by zone.
    post_strata: tuple[Integers, Floats] | None = None
    # Where the zones have estimates in place of plots: the arguments of `direct_rows`.
    direct: tuple[Floats, Floats, Floats, Floats] | None = None
    plot_hectares: float = 0.0
    area: Area | None = None
    map_values: Floats | None = None  # at points that each stand for an equal part of the area
    centres: Floats | None = None  # of the sample's plots, in the area's coordinates


def sample_of(observed: Floats, predicted: Floats, design: SampleDesign) -> Sample:
    return Sample(observed, predicted, design, draws_in_stratum(design))


def settle_design(design: SampleDesign, zones: Sequence[str], hectares: Floats) -> SampleDesign:
    """The design of the plots that count, once the area is known."""
    design = _with_stratum_sizes(design, zones, hectares)
    if design.draws < 2:
        raise InputError(
            "Fewer than two plots (or clusters) with an observed value lie in the area. Check the "
            "columns, the mask, and that the layers cover the same area."
        )
    settled("Sample", design.description)
    return design


def named_zones(plots: pd.DataFrame, settings: AreaSettings) -> list[str] | None:
    """Each plot's zone, if a column says it."""
    if settings.plot_zone:
        return zone_names(plots, settings.plot_zone)
    has_it = settings.zone_field and has_column(plots, settings.zone_field)
    return zone_names(plots, settings.zone_field) if has_it else None


def has_column(table: pd.DataFrame, name: str) -> bool:
    try:
        return bool(name and find_column(table, name))
    except InputError:
        return False


def require_like_the_plots(mean: float, predicted: Floats, source: str) -> None:
    """Where plots cannot be compared with the map place by place."""
    slack = 0.1 * abs(predicted.mean())
    if not predicted.min() - slack <= mean <= predicted.max() + slack:
        raise InputError(
            f"The predictions average {mean:.4g} in {source}, but run from {predicted.min():.4g} "
            f"to {predicted.max():.4g} at the plots. Use those of one model, in the same units."
        )


def _with_stratum_sizes(
    design: SampleDesign, zones: Sequence[str], hectares: Floats
) -> SampleDesign:
    """Without weights, a plot stands for an equal part of the zone named like its stratum."""
    if design.strata is None or design.weights is not None:
        return design
    sizes = {name: size for name, size in zip(zones, hectares[1:], strict=True) if size}
    counts = pd.Series(design.strata).value_counts()
    covered = np.isclose(sum(sizes.values()), hectares[0], NEGLIGIBLE)
    if set(counts.index) != set(sizes) or not covered:
        raise InputError(
            "Strata need their sizes. Give design weights (WEIGHT), or ZONES that cover the area "
            f"and have exactly the strata's names: {listing(counts.index)}."
        )
    return replace(design, weights=(pd.Series(sizes) / counts)[design.strata].to_numpy())
