"""The area and the mean of a map, as a whole and in each zone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Integers
from ..errors import InputError
from ..execution.tasks import map_tasks
from ..plots.outlines import members
from ..predictors.graph import Graph
from ..raster.areas import PixelAreas
from ..raster.coverage import boxes_of, covered_sums, pixel_edges, touching, window_edges
from ..raster.grid import Grid, Window
from ..raster.shapes import read_shapes
from ..tables.columns import labels
from ..tables.features import Features

WHOLE_AREA = "all"


@dataclass(frozen=True, eq=False)
class Zones:
    """Named areas, as pixel edges on a grid. Zones may overlap one another."""

    names: list[str]
    outlines: list[Floats]

    def holding(self, pixels: Floats) -> Iterator[Integers]:
        """For each zone, the positions of the (column, row) points that lie in it."""
        return members(self.outlines, *pixels.T)


def read_zones(polygons: Features | None, field: str, grid: Grid) -> Zones:
    """Polygons with the same label are one zone. Without `field` each is its own, by row."""
    if polygons is None:
        return Zones([], [])
    shapes = read_shapes(polygons, grid.crs, "zones")
    if any(len(shape.points) for shape in shapes):
        raise InputError("The zones are points. Use a layer of polygons.")
    names = labels(polygons.table, field) if field else [str(n + 1) for n in range(len(shapes))]
    if WHOLE_AREA in names:
        raise InputError(f"A zone is named '{WHOLE_AREA}', as the whole area is. Rename it.")
    parts = defaultdict(list)
    for name, shape in zip(names, shapes, strict=True):
        parts[name or "(blank)"].append(pixel_edges(shape.edges, grid))
    return Zones(list(parts), [np.vstack(edges) for edges in parts.values()])


def map_means(graph: Graph, zones: Zones) -> tuple[Floats, Floats]:
    """Mapped hectares and area-weighted mean: of the whole map, then of each zone.

    A pixel that a boundary cuts counts by its share. Nodata is not part of any area.
    """
    totals = np.zeros((2, 1 + len(zones.names)))
    for columns, sums in map_tasks(_Tally(graph, zones), graph.tiles(), portable=True):
        totals[:, columns] += sums
    hectares, amounts = totals
    with np.errstate(invalid="ignore"):
        return hectares, amounts / hectares


class _Tally:
    def __init__(self, graph: Graph, zones: Zones) -> None:
        self._graph, self._outlines = graph, zones.outlines
        self._boxes = boxes_of(zones.outlines)
        self._areas = PixelAreas(graph.grid)

    def __call__(self, window: Window) -> tuple[Integers, Floats]:
        """The columns of the totals that a tile adds to, and what it adds."""
        values = self._graph.compute(window)[0]
        near = touching(self._boxes, window)
        outlines = [window_edges(window), *(self._outlines[zone] for zone in near)]
        sums = covered_sums(outlines, window, values, self._areas.hectares(window))
        return np.append(0, 1 + near), sums
