"""Where the plots and the area to map lie, in metres, for spatial validation."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Booleans, Floats
from ..errors import InputError
from ..tables.features import Features
from .coverage import centres_inside, pixel_edges
from .crs import epsg, metric_points, to_metres, transform_points
from .grid import Grid
from .shapes import enclosed_area, read_shapes
from .source import Source, grid_of, open_dataset, read_failure

# The area is looked at on a grid of at most this many cells a side.
_SIDE = 1000
_EMPTY_AREA = (
    "The area to map is empty. Give polygons, or a raster with values other than 0, and check any "
    "MASK_CLASSES against its values."
)


@dataclass(frozen=True, eq=False)
class Positions:
    coordinates: Floats  # (plots, 2), east and north of `origin`; NaN with no geometry
    width: float  # of a typical plot; 0 for points
    crs: str
    origin: Floats

    def spread_over(self, area: Source | Features, count: int) -> Floats:
        """Up to `count` points in polygons, or on a raster's cells that are not 0 or nodata."""
        grid, inside = _raster_cells(area) if isinstance(area, Source) else _polygon_cells(area)
        cells = np.random.default_rng(0).permutation(np.argwhere(inside))[:count]
        points = transform_points(grid.to_map(cells[:, ::-1] + 0.5), grid.crs, self.crs)
        points = metric_points(points, self.crs, self.origin)
        points = points[np.isfinite(points).all(axis=1)]
        if not len(points):
            raise InputError(_EMPTY_AREA)
        return points


def plot_positions(plots: Features) -> Positions | None:
    """None for a plain table."""
    shapes = read_shapes(plots, plots.crs) if any(plots.geometries) else []
    centres = np.array([shape.centre for shape in shapes]).reshape(-1, 2)
    located = centres[np.isfinite(centres).all(axis=1)]
    if not len(located):
        return None
    # With no CRS, coordinates that could be degrees are taken for degrees, and others for metres.
    crs = plots.crs or (epsg(4326) if (np.abs(located) <= (180, 90)).all() else "")
    origin = np.quantile(located, 0.5, axis=0, method="lower")
    square_metres = abs(np.linalg.det(to_metres(crs, origin)[0]))
    width = np.sqrt(np.median([enclosed_area(shape.edges) for shape in shapes]) * square_metres)
    return Positions(metric_points(centres, crs, origin), float(width), crs, origin)


def _raster_cells(source: Source) -> tuple[Grid, Booleans]:
    dataset = open_dataset(source)
    grid, band = grid_of(dataset, source), dataset.GetRasterBand(1)
    width, height = min(grid.width, _SIDE), min(grid.height, _SIDE)
    try:
        values, valid = (
            layer.ReadAsArray(buf_xsize=width, buf_ysize=height)
            for layer in (band, band.GetMaskBand())
        )
    except RuntimeError as error:
        raise read_failure(source, error) from error
    inside = (valid > 0) & (values != 0) & np.isfinite(values)
    for _, lowest, highest in (span for span in source.nodata if span[0] <= 1):
        inside &= (values < lowest) | (values > highest)
    return grid.coarsened(grid.width / width, grid.height / height), inside


def _polygon_cells(area: Features) -> tuple[Grid, Booleans]:
    edges = np.vstack([shape.edges for shape in read_shapes(area, area.crs, "features of AREA")])
    if not len(edges):
        raise InputError(_EMPTY_AREA)
    (x, y), (across, down) = edges[:, :2].min(axis=0), np.ptp(edges[:, :2], axis=0) / _SIDE
    grid = Grid(area.crs, (x, across, 0, y, 0, down), _SIDE, _SIDE)
    return grid, centres_inside(pixel_edges(edges, grid), grid.window)
