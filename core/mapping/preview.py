"""A raster at a size fit for a picture."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..files import PathLike
from ..predictors.bands import read_bands
from ..predictors.graph import Graph
from ..raster.crs import is_geographic, spatial_reference
from ..raster.grid import Grid
from ..raster.source import Source

_LONGEST_SIDE = 800


@dataclass(frozen=True, eq=False)
class Preview:
    values: Floats  # north up, NaN for nodata
    width: float  # on the ground, in metres
    height: float
    bounds: tuple[float, float, float, float]  # left, right, bottom and top, in its coordinates
    crs_name: str
    in_degrees: bool


def preview(raster: Source | PathLike) -> Preview:
    own, (band,) = read_bands(raster, [1], "nearest")
    corners = own.outline(points=2)
    (left, bottom), (right, top) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    step = max(right - left, top - bottom) / _LONGEST_SIDE
    shape = max(round((top - bottom) / step), 1), max(round((right - left) / step), 1)
    grid = Grid(own.crs, (left, step, 0, top, 0, -step), *shape)
    middle = np.array([shape[::-1]]) / 2
    width, height = (np.linalg.norm(grid.ground_steps(middle)[0], axis=0) * shape[::-1]).tolist()
    values = Graph([band.node], grid).compute(grid.window)[0]
    name = spatial_reference(own.crs).GetName() if own.crs else "unknown"
    in_degrees = bool(own.crs) and is_geographic(own.crs)
    return Preview(values, width, height, (left, right, bottom, top), name, in_degrees)
