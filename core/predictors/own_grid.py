"""Values that must be computed at their source's resolution, and aligned only afterwards."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..catalog import RESAMPLINGS
from ..raster.aligning import Aligner
from ..raster.grid import Grid, Window
from ..raster.source import Source, describe
from ..records import require_choice
from .bands import Band
from .graph import Graph
from .node import Compute, Node, Tile, lineage


@dataclass(frozen=True)
class OnOwnGrid(Node):
    """`inner`, computed on the grid of the first raster that it reads, then resampled.

    Slope from an upsampled DEM shows the facets of the interpolation, and a speckle filter
    assumes the radar's own pixels.
    """

    inner: Node
    resampling: str = "auto"

    def __post_init__(self) -> None:
        require_choice(self.resampling, RESAMPLINGS, "Resampling")

    @property
    def source(self) -> Source:
        return next(node.source for node in lineage([self.inner]) if isinstance(node, Band))

    @property
    def needs(self) -> tuple[Node, ...]:
        return ()

    @property
    def batch(self) -> Hashable:
        return self.source, self.resampling

    @classmethod
    def prepare(cls, nodes: Sequence[OnOwnGrid], grid: Grid) -> Compute:
        own = describe(nodes[0].source).grid
        graph = Graph([node.inner for node in nodes], own)
        if nodes[0].resampling == "average":
            return _means_of_covered_cells(graph, grid)
        aligner = Aligner(graph.stack, len(nodes), own, grid, nodes[0].resampling)
        return lambda tile: aligner.read(tile.window)


def _means_of_covered_cells(graph: Graph, grid: Grid) -> Compute:
    """A cell that is mostly nodata is nodata, or a clipped area would grow all round its edge."""

    def with_coverage(window: Window) -> Floats:
        values = graph.stack(window)
        return np.concatenate([values, ~np.isnan(values)])

    aligner = Aligner(with_coverage, 2 * len(graph.nodes), graph.grid, grid, "average")

    def compute(tile: Tile) -> Floats:
        means, covered = np.split(aligner.read(tile.window), 2)
        return np.where(covered >= 0.5, means, np.float32(np.nan))

    return compute
