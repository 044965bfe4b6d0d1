"""What laser returns and canopy rasters share: plots measured like cells, under the same names."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError
from ..execution.runtime import info, warn
from ..names import listing
from ..predictors.lidar.height_metrics import HeightMetrics
from ..raster.grid import Grid
from ..raster.shapes import edges_through
from ..tables.features import Features
from .footprints import Footprints
from .sampled import plot_cells, with_predictors

_USUAL_CELL_SIZE = 20.0
_TOLERATED_AREA_RATIO = 2
# A plot of which less is covered is not described by that part.
_LEAST_COVERED = 1 / 3
_CELL = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


@dataclass(frozen=True, eq=False)
class HeightPlots:
    features: Features
    radius: float = 0
    radius_field: str = ""


class HeightTable:
    """Collects a row of metrics for each plot. A plot that gets none has n = 0 and nulls."""

    def __init__(self, plots: HeightPlots, crs: str, metrics: HeightMetrics) -> None:
        self._features, self._names = plots.features, metrics.names
        self._footprints = Footprints(plots.features, crs, plots.radius, plots.radius_field)
        self.areas = self._footprints.areas()
        self.rows = np.full((len(self.areas), len(self._names)), np.nan, np.float32)
        self.rows[:, 0] = 0
        self.valid = np.zeros(len(self.areas))

    def outlines(self, grid: Grid) -> list[Floats]:
        """Each plot's edges. A point without a radius stands for its cell of `grid`."""
        outlines = []
        for plot, centre in enumerate(self._footprints.centres):
            edges = self._footprints.outline(plot)
            if not len(edges) and not np.isnan(centre[0]):
                edges = edges_through(grid.to_map(np.floor(grid.to_pixels(centre)) + _CELL))
                self.areas[plot] = grid.cell_size**2
            outlines.append(edges)
        return outlines

    def features(self, grid: Grid, with_density: bool = False) -> Features:
        """Counts stand before `sw_cell`: they tell of the survey, so no model should use them."""
        counts = self.rows[:, 0].astype(int)
        described = (counts > 0) & (self.valid >= _LEAST_COVERED)
        if not described.any():
            raise InputError(
                "No plot has any heights. Check that the plots lie in the surveyed area, and that "
                "each layer has the right coordinate system."
            )
        if len(empty := np.flatnonzero(~described)):
            warn(
                f"{len(empty)} of {len(counts)} plots have heights on under a third of their area, "
                f"and keep their rows with nulls: rows {listing(empty + 1)}."
            )
        if len(partial := np.flatnonzero(described & (self.valid < 0.9))):
            warn(
                f"The data cover under 90% of the plots in rows {listing(partial + 1)}. Their "
                "metrics are those of the covered part, whose share is in sw_valid."
            )
        survey = pd.DataFrame({"n": counts})
        if with_density:
            survey["point_density"] = counts / np.where(self.areas > 0, self.areas, np.nan)
        predictors = pd.DataFrame(self.rows[:, 1:].astype(float), columns=self._names[1:])
        predictors.loc[~described] = np.nan
        cells = plot_cells(self._footprints.centres, grid)
        return with_predictors(
            self._footprints.recorded_in(self._features, measured_whole=True),
            predictors,
            cells,
            self.valid.round(6),
            survey,
        )


def cell_size_for(table: HeightTable | None, asked: float | None) -> float:
    """Metrics depend on the area that they describe, so cells default to the plots' area."""
    areas = table.areas[table.areas > 0] if table else np.empty(0)
    if not len(areas):
        return asked or _USUAL_CELL_SIZE
    area = float(np.median(areas))
    matching = max(round(math.sqrt(area)), 1)
    if not asked:
        info(f"Cells are {matching} m wide, to match plots of {area:.0f} m².")
    elif max(area / asked**2, asked**2 / area) > _TOLERATED_AREA_RATIO:
        warn(
            f"The plots cover {area:.0f} m² and the cells {asked**2:.0f} m², so a model of the one "
            f"may be biased on the other. A CELL_SIZE of {matching} matches."
        )
    return asked or matching
