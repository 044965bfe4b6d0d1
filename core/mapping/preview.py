"""A raster at a size fit for a picture."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..files import PathLike
from ..predictors.bands import read_bands
from ..predictors.graph import Graph
from ..raster.grid import Grid

_LONGEST_SIDE = 800


@dataclass(frozen=True, eq=False)
class Preview:
    values: Floats  # north up, NaN for nodata
    width: float  # on the ground, in metres
    height: float


def preview(raster: PathLike, number: int = 1) -> Preview:
    own, (band,) = read_bands(raster, [number], "nearest")
    corners = own.outline(points=2)
    (left, bottom), (right, top) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    step = max(right - left, top - bottom) / _LONGEST_SIDE
    shape = max(round((top - bottom) / step), 1), max(round((right - left) / step), 1)
    grid = Grid(own.crs, (left, step, 0, top, 0, -step), *shape)
    middle = np.array([shape[::-1]]) / 2
    width, height = (np.linalg.norm(grid.ground_steps(middle)[0], axis=0) * shape[::-1]).tolist()
    return Preview(Graph([band.node], grid).compute(grid.window)[0], width, height)
