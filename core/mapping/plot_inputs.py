"""From a layer of plots to what modelling needs: a clean table, and a validation that knows where
the plots and the area lie.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..execution.runtime import warn
from ..raster.positions import plot_positions
from ..raster.source import Source
from ..tables.features import Features
from ..tables.plot_table import PlotTable, prepare_table
from ..validation.spatial import AREA_POINTS
from ..validation.splits import Validation


def plot_inputs(
    plots: Features,
    response: str,
    predictors: Sequence[str],
    validation: Validation,
    *,
    group: str = "",
    stratum: str = "",
    area: Source | Features | None = None,
) -> tuple[PlotTable, Validation]:
    positions = plot_positions(plots)
    table = prepare_table(
        plots.table,
        response,
        predictors,
        group=group,
        stratum=stratum,
        coordinates=positions.coordinates if positions else None,
    )
    if positions is None:
        if area is not None:
            warn("AREA is not used, because the plots have no geometries.")
        return table, validation
    points = None if area is None else positions.spread_over(area, AREA_POINTS)
    return table, replace(validation, area=points, plot_width=positions.width)
