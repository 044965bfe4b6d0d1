"""Height metrics of a canopy height raster, for the cells of any grid."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, Integers
from ...execution.runtime import settled
from ...execution.tasks import map_tasks
from ...files import PathLike
from ...raster.grid import BLOCK, Grid, Window
from ...raster.source import Source, describe, open_source
from ...records import require
from ..bands import Band, height_band
from ..graph import Graph
from ..node import Compute, Node, Predictor, Tile
from .height_metrics import TALLEST, HeightMetrics

# Heights are rounded to this many metres. A power of two keeps whole metres exact.
_STEP = 2.0**-16
_PIXELS_A_TASK = 2**19
_MOST_PIXELS_A_SIDE = 4096
_MOST_IMPOSSIBLE = 0.02  # birds and noise; more are a sign of another unit


def canopy_band(raster: Source | PathLike, height_unit: str = "auto") -> tuple[Grid, Band]:
    """A canopy raster's grid, and its heights in metres."""
    grid, band = height_band(open_source(raster, zeros_are_data=True), height_unit)
    band = replace(band, resampling="nearest")
    sample = Graph([band], grid).sample()[0]
    if len(impossible := sample[np.abs(sample) > TALLEST]):
        require(
            len(impossible) <= _MOST_IMPOSSIBLE * np.count_nonzero(sample),
            f"'{band.source.name}' holds values such as {impossible[0]:g} m, which are not heights "
            "above the ground. Check NODATA and HEIGHT_UNIT, and subtract the terrain from a "
            "surface model.",
        )
        settled(f"Heights beyond {TALLEST:g} m in '{band.source.name}'", "taken as nodata")
    return grid, band


def canopy_predictors(heights: Band, metrics: HeightMetrics) -> list[Predictor]:
    return [Predictor(name, CanopyMetric(heights, metrics, name)) for name in metrics.names]


def measure_pixels(metrics: HeightMetrics, heights: Floats, groups: Integers, count: int) -> Floats:
    """The metrics of each of `count` groups, leaving out nodata and impossible heights."""
    valid = np.abs(heights) <= TALLEST
    if not valid.all():
        heights, groups = heights[valid], groups[valid]
    return metrics.measure(groups.ravel(), count, np.rint(heights.ravel() / _STEP), _STEP)


@dataclass(frozen=True)
class CanopyMetric(Node):
    """One metric of the canopy pixels in each cell.

    Each cell is divided into parts about as large as a canopy pixel, and each part takes the
    nearest pixel. Where pixels nest in the cells, the parts are exactly the pixels.
    """

    heights: Band
    metrics: HeightMetrics
    name: str

    def __post_init__(self) -> None:
        require(self.name in self.metrics.names, f"There is no height metric {self.name!r:.40}.")

    @property
    def needs(self) -> tuple[Node, ...]:
        return ()

    @property
    def batch(self) -> Hashable:
        return self.heights, self.metrics

    @classmethod
    def prepare(cls, nodes: Sequence[CanopyMetric], grid: Grid) -> Compute:
        heights, metrics = nodes[0].heights, nodes[0].metrics
        side = pixels_a_side(grid, describe(heights.source).grid)
        x, a, b, y, c, d = grid.transform
        transform = (x, a / side, b / side, y, c / side, d / side)
        parts = Graph([heights], Grid(grid.crs, transform, grid.height * side, grid.width * side))
        wanted = [metrics.names.index(node.name) for node in nodes]

        def measure(cells: Window) -> Floats:
            height, width = cells.shape
            pixels = Window(cells.row * side, cells.column * side, height * side, width * side)
            numbers = np.arange(cells.size, dtype=np.int32).reshape(cells.shape)
            groups = numbers.repeat(side, axis=1).repeat(side, axis=0)
            table = measure_pixels(metrics, parts.compute(pixels)[0], groups, cells.size)
            return table.T[wanted].reshape(-1, height, width)

        def compute(tile: Tile) -> Floats:
            layers = np.empty((len(nodes), *tile.window.shape), np.float32)
            rows = max(BLOCK // side, 1)
            pieces = tile.window.split(rows, max(_PIXELS_A_TASK // (rows * side * side), 1))
            for values, piece in zip(map_tasks(measure, pieces), pieces, strict=True):
                layers[(..., *piece.within(tile.window))] = values
            return layers

        return compute


def pixels_a_side(cells: Grid, pixels: Grid) -> int:
    side = round(cells.cell_size / pixels.cell_size)
    require(
        2 <= side <= _MOST_PIXELS_A_SIDE,
        f"Cells of {cells.cell_size:g} m do not suit canopy pixels of {pixels.cell_size:g} m: a "
        f"cell must be 2 to {_MOST_PIXELS_A_SIDE} pixels wide. Change CELL_SIZE.",
    )
    return side
