"""Height metrics of a canopy raster, for a grid and for plots."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from ..arrays import Floats
from ..execution.runtime import stage
from ..execution.tasks import map_tasks
from ..files import PathLike
from ..predictors.graph import Graph
from ..predictors.lidar.canopy import canopy_band, canopy_predictors, measure_pixels
from ..predictors.lidar.height_metrics import HeightMetrics
from ..predictors.predictor_set import PredictorSet
from ..raster.coverage import centres_inside, pixel_edges
from ..raster.grid import Grid, Window
from ..raster.source import Source
from ..records import require
from ..tables.features import Features
from .height_table import HeightPlots, HeightTable, cell_size_for

_MOST_PIXELS_A_PLOT = 25_000_000


def canopy_metrics(
    raster: Source | PathLike,
    metrics: HeightMetrics,
    cell_size: float | None = None,
    plots: HeightPlots | None = None,
    height_unit: str = "auto",
) -> tuple[PredictorSet, Features | None]:
    """The cells' metrics as a set, yet to be computed, and the plots with theirs.

    A plot holds the pixels whose centres lie in it.
    """
    with stage("Checking the heights", 0, 0):
        own, heights = canopy_band(raster, height_unit)
    table = HeightTable(plots, own.crs, metrics) if plots else None
    grid = own.with_cell_size(cell_size_for(table, cell_size))
    cells = PredictorSet(grid, tuple(canopy_predictors(heights, metrics)))
    if table:
        _fill(table, Graph([heights], own), grid, metrics)
    return cells, table.features(grid) if table else None


def _fill(table: HeightTable, canopy: Graph, cells: Grid, metrics: HeightMetrics) -> None:
    outlines = {
        plot: pixel_edges(edges, canopy.grid)
        for plot, edges in enumerate(table.outlines(cells))
        if len(edges)
    }
    # From top to bottom, so that each block of the file is decoded once.
    order = sorted(outlines, key=lambda plot: outlines[plot][0, 1])
    with stage("Measuring plots"):
        measured = map_tasks(partial(_measure, canopy, metrics), [outlines[p] for p in order])
        for (row, valid), plot in zip(measured, order, strict=True):
            table.rows[plot], table.valid[plot] = row, valid


def _measure(canopy: Graph, metrics: HeightMetrics, edges: Floats) -> tuple[Floats, float]:
    # Not cut to the raster, so that the part of a plot beyond it counts as missing.
    left, top = map(math.floor, edges[:, :2].min(axis=0))
    window = Window.around(edges[:, :2] - (left, top)).moved(top, left)
    require(
        window.size <= _MOST_PIXELS_A_PLOT,
        f"A plot spans more than {_MOST_PIXELS_A_PLOT:,} pixels. Check its size.",
    )
    heights = canopy.compute(window)[0][centres_inside(edges, window)]
    row = measure_pixels(metrics, heights, np.zeros(len(heights), np.int32), 1)[0]
    return row, row[0] / max(len(heights), 1)
