"""From a layer of plots to what modelling needs: a clean table with its sample design, and a
validation that knows where the area lies.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..execution.runtime import journalled, warn
from ..plots.positions import plot_positions
from ..predictors.masks import Mask, Region
from ..tables.columns import measurements
from ..tables.design_columns import StatedDesign, read_design
from ..tables.features import Features
from ..tables.plot_table import PlotTable, prepare_table
from ..validation.splits import Validation


@journalled
def plot_inputs(
    plots: Features,
    response: str,
    predictors: Sequence[str],
    validation: Validation,
    *,
    group: str = "",
    stratum: str = "",
    weight: str = "",
    design: str = "auto",
    by: str = "",
    area: Region | Mask | None = None,
) -> tuple[PlotTable, Validation]:
    """Clean the sampled plots, and settle how they were drawn.

    Parameters
    ----------
    plots
        From `sample_plots`.
    response, predictors
        Names of columns. Without predictors, those that sampling added are taken.
    validation
        How plots are to be held out.
    group, stratum, weight
        The columns of the sample's clusters, strata and design weights, if it has any. Without
        `group`, clusters are found from where the plots lie.
    design
        Whether the plots are a probability sample: ``"auto"``, ``"probability"`` or ``"other"``.
    by
        A column of classes to break the accuracy down by. The default is `stratum`.
    area
        The mask of the area to map. The default is the hull of the plots.

    Returns
    -------
    table : PlotTable
    validation : Validation
        The one asked for, now knowing the area.
    """
    positions, frame = plot_positions(plots), None
    if positions and area is not None:
        frame = positions.frame_of(area if isinstance(area, Mask) else Mask(area))
    elif area is not None:
        warn("AREA is not used, because the plots have no geometries.")
    survey = read_design(
        plots.table,
        measurements(plots.table, response, is_response=True),
        StatedDesign(group, stratum, weight, design),
        positions.places if positions else None,
        positions.width if positions else 0.0,
        frame,
    )
    if positions:
        survey = replace(survey, crs=positions.crs, origin=tuple(positions.origin.tolist()))
    table = prepare_table(plots.table, response, predictors, by=by, design=survey)
    return table, replace(validation, frame=frame)
