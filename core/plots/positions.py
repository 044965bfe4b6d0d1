"""Where the plots and the area lie, in the same metres."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..predictors.masks import Mask
from ..raster.crs import epsg, is_geographic, metric_points, transform_points
from ..raster.grid import Grid
from ..survey.frame import FRAME_POINTS, Frame
from ..tables.features import Features
from .footprints import Footprints


@dataclass(frozen=True, eq=False)
class Positions:
    places: Floats  # (plots, 2), east and north of `origin`; NaN with no geometry
    width: float  # of a typical plot; 0 for bare points
    crs: str
    origin: Floats

    def frame(self, grid: Grid, pixels: Floats, square_metres: float) -> Frame:
        """From (column, row) points that are spread evenly over an area on `grid`."""
        points = transform_points(grid.to_map(pixels), grid.crs, self.crs)
        return Frame(np.nan_to_num(metric_points(points, self.crs, self.origin)), square_metres)

    def frame_of(self, mask: Mask) -> Frame:
        pixels, square_metres = mask.spread(FRAME_POINTS)
        if not len(pixels):
            raise InputError(
                "The area to map is empty, or lies outside the rasters. Give polygons, or a raster "
                "with values other than 0. Check its coordinate system, and any MASK_CLASSES."
            )
        return self.frame(mask.grid, pixels, square_metres)


def plot_positions(plots: Features) -> Positions | None:
    """None for a plain table."""
    if not any(plots.geometries):
        return None
    footprints = Footprints.as_sampled(plots, plots.crs)
    located = footprints.centres[np.isfinite(footprints.centres).all(axis=1)]
    if not len(located):
        return None
    # With no CRS, coordinates that could be degrees are taken for degrees, and others for metres.
    crs = plots.crs or (epsg(4326) if (np.abs(located) <= (180, 90)).all() else "")
    # Rounded, since a model may store it, and must hold no plot's coordinate.
    origin = np.quantile(located, 0.5, axis=0, method="lower").round(
        2 if is_geographic(crs) else -3
    )
    # To the millimetre, so that rounding in a centroid breaks no tie between distances.
    places = metric_points(footprints.centres, crs, origin).round(3)
    return Positions(places, footprints.typical_width(), crs, origin)
