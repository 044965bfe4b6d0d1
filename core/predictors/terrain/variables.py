"""Terrain variables, computed on the elevation model's own grid and aligned afterwards."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats
from ...catalog import find_key
from ...execution.runtime import info
from ...files import PathLike
from ...raster.grid import Grid
from ...raster.source import Source
from ...records import require, require_choice
from ..bands import height_band
from ..graph import Graph
from ..node import Compute, Node, Predictor, Tile
from ..own_grid import OnOwnGrid
from ..smoothing import Smoothed
from . import surface
from .catalog import DEFAULT_TERRAIN, MAX_WETNESS_CELLS, TERRAIN
from .catchment import catchment_area

_COOLEST_ASPECT = math.radians(30)
_LEAST_GRADIENT = 0.001
_ROWS_MEASURED = 257


def terrain_predictors(
    dem: Source | PathLike,
    variables: Sequence[str] = DEFAULT_TERRAIN,
    smoothing: int = 1,
    resampling: str = "auto",
    height_unit: str = "auto",
) -> list[Predictor]:
    """The `variables` of the DEM's first band, after a mean filter `smoothing` cells wide."""
    grid, band = height_band(dem, height_unit)
    ground = band if smoothing == 1 else Smoothed(band, smoothing)
    names = dict.fromkeys(find_key(TERRAIN, name, "terrain variable") for name in variables)
    if "wetness" in names:
        _require_room_for_wetness(grid)
    # Between 359° and 1° lies north, but their average faces south.
    methods = {name: "nearest" if name == "aspect" else resampling for name in names}
    return [Predictor(name, OnOwnGrid(Terrain(ground, name), methods[name])) for name in names]


@dataclass(frozen=True)
class Terrain(Node):
    """One of `TERRAIN`, from elevations in metres."""

    dem: Node
    variable: str

    def __post_init__(self) -> None:
        require_choice(self.variable, TERRAIN, "A terrain variable")

    @property
    def halo(self) -> int:
        return 1

    @property
    def batch(self) -> Hashable:
        return self.dem

    @classmethod
    def prepare(cls, nodes: Sequence[Terrain], grid: Grid) -> Compute:
        dem, steps = nodes[0].dem, _row_steps(grid)
        wanted = any(node.variable == "wetness" for node in nodes)
        catchments = _catchments(dem, grid, steps) if wanted else np.empty((0, 0))

        def compute(tile: Tile) -> list[Floats]:
            rows, columns = tile.window.within(grid.window)
            ground = _Ground(tile.read(dem), steps[rows], catchments[rows, columns])
            return [getattr(ground, node.variable)() for node in nodes]

        return compute


class _Ground:
    """One tile, with a method for each of `TERRAIN`. They share the gradient."""

    def __init__(self, z: Floats, steps: Floats, catchment: Floats) -> None:
        self._z = np.ascontiguousarray(z)
        self._steps = steps
        self._dx, self._dy = _cell_sides(steps)
        self._catchment = catchment

    def elevation(self) -> Floats:
        return self._z[1:-1, 1:-1]

    def slope(self) -> Floats:
        return np.arctan(self._steepness) * np.float32(180 / np.pi)

    def aspect(self) -> Floats:
        east, north = self._gradient
        degrees = 180 + np.arctan2(east, north) * np.float32(180 / np.pi)
        degrees[(degrees >= 360) | (degrees < 0) | (self._steepness == 0)] = 0
        return degrees

    def eastness(self) -> Floats:
        return self._downhill[0]

    def northness(self) -> Floats:
        return self._downhill[1]

    def trasp(self) -> Floats:
        """(1 − cos(aspect − 30°)) / 2, of Roberts and Cooper (1989)."""
        east, north = math.sin(_COOLEST_ASPECT), math.cos(_COOLEST_ASPECT)
        return (1 - east * self.eastness() - north * self.northness()) / 2

    def wetness(self) -> Floats:
        width = np.sqrt(self._dx * self._dy).astype(np.float32)[:, None]
        return np.log(self._catchment / (width * np.maximum(self._steepness, _LEAST_GRADIENT)))

    def tsi(self) -> Floats:
        return self._measure(surface.SHAPE_INDEX)

    def profile_curvature(self) -> Floats:
        return self._measure(surface.PROFILE)

    def plan_curvature(self) -> Floats:
        return self._measure(surface.PLAN)

    def total_curvature(self) -> Floats:
        return self._measure(surface.TOTAL)

    def _measure(self, measure: int) -> Floats:
        return surface.surface_measure(self._z, self._dx, self._dy, measure)

    @cached_property
    def _gradient(self) -> tuple[Floats, Floats]:
        """Eastward and northward, whichever way the grid is turned."""
        right, up = self._measure(surface.EAST_GRADIENT), self._measure(surface.NORTH_GRADIENT)
        axes = self._steps / np.column_stack([self._dx, -self._dy])[:, None]
        if np.abs(axes - np.eye(2)).max() < 1e-6:
            return right, up
        turn = axes.astype(np.float32).transpose(1, 2, 0)[..., None]
        return turn[0, 0] * right + turn[0, 1] * up, turn[1, 0] * right + turn[1, 1] * up

    @cached_property
    def _steepness(self) -> Floats:
        east, north = self._gradient
        return np.sqrt(east * east + north * north)

    @cached_property
    def _downhill(self) -> tuple[Floats, Floats]:
        """The unit vector down the slope; zero on flat ground."""
        scale = -1 / np.maximum(self._steepness, np.float32(1e-20))
        return self._gradient[0] * scale, self._gradient[1] * scale


def _row_steps(grid: Grid) -> Floats:
    """For each row, the matrix from (columns, rows) to metres east and north at its middle."""
    rows = np.linspace(0, grid.height - 1, min(grid.height, _ROWS_MEASURED))
    steps = grid.ground_steps(np.column_stack([np.full_like(rows, grid.width / 2), rows + 0.5]))
    known = np.isfinite(steps).all(axis=(1, 2))
    require(known.any(), "The elevation model lies outside its coordinate system. Check that.")
    every = [np.interp(range(grid.height), rows[known], s) for s in steps[known].reshape(-1, 4).T]
    return np.column_stack(every).reshape(-1, 2, 2)


def _cell_sides(steps: Floats) -> tuple[Floats, Floats]:
    return np.hypot(*steps[:, :, 0].T), np.hypot(*steps[:, :, 1].T)


def _catchments(dem: Node, grid: Grid, steps: Floats) -> Floats:
    _require_room_for_wetness(grid)
    info(f"Routing water over all {grid.window.size:,} cells of the elevation model.")
    graph = Graph([dem], grid)
    elevation = np.empty(grid.window.shape, np.float32)
    for window in graph.tiles():
        elevation[window.within(grid.window)] = graph.compute(window)[0]
    return catchment_area(elevation, *_cell_sides(steps))


def _require_room_for_wetness(grid: Grid) -> None:
    require(
        grid.window.size <= MAX_WETNESS_CELLS,
        f"The wetness index needs the whole elevation model in memory, and {grid.window.size:,} "
        f"cells are more than the limit of {MAX_WETNESS_CELLS:,}. Cut it to the catchments that "
        "matter, make it coarser, or leave wetness out.",
    )
