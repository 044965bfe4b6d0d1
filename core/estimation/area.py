"""The area that an estimate is for: its mask, its zones, and the share of each cell inside it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..errors import InputError
from ..execution.runtime import warn
from ..predictors.masks import Mask, Region
from ..raster.coverage import members, pixel_edges
from ..raster.grid import Grid, Window
from ..raster.shapes import read_shapes
from ..tables.columns import labels
from ..tables.features import Features

WHOLE_AREA = "all"
# A mask this many times the size of the rasters, such as a nation's land cover, is no boundary of
# the survey; unless plots lie out there, and even then only up to the second figure.
_FAR_LARGER, _FAR_TOO_LARGE = 3, 100


@dataclass(frozen=True, eq=False)
class Zones:
    """Named areas, as pixel edges on a grid. Zones may overlap one another."""

    names: list[str]
    outlines: list[Floats]

    def holding(self, pixels: Floats) -> Iterator[Integers]:
        """For each zone, the positions of the (column, row) points that lie in it."""
        return members(self.outlines, *pixels.T)


@dataclass(frozen=True, eq=False)
class Area:
    """Its grid has the cells of the map, and reaches as far as the mask does."""

    grid: Grid
    mask: Mask | None  # None: wherever the map has data
    zones: Zones

    @classmethod
    def of(
        cls, grid: Grid, mask: Region | None, zones: Features | None, field: str, plots: Floats
    ) -> Area:
        """The plots' centres, in the grid's coordinates, tell how far a large mask is meant."""
        inside = None
        if mask is not None:
            inside = Mask(mask, grid)
            if (reach := _reach(inside, grid.to_pixels(plots))) != grid.window:
                grid = grid.cropped(reach)
                inside = Mask(mask, grid)
        return cls(grid, inside, _read_zones(zones, field, grid))


def _reach(mask: Mask, plots: Floats) -> Window:
    extent, mapped = mask.extent, mask.grid.window
    common = extent & mapped
    if not common.size:
        raise InputError(
            "The mask, or the zones, lie outside the rasters. Check that it is the right layer, "
            "and its coordinate system."
        )
    if extent.size <= _FAR_LARGER * common.size:
        return extent
    beyond = ((plots < 0) | (plots >= (mapped.width, mapped.height))).any(axis=1)
    if extent.size <= _FAR_TOO_LARGE * common.size and mask.holds(plots[beyond]).any():
        return extent
    warn("The mask, or the zones, reach far past the rasters. Only the part on them is estimated.")
    return common


def _read_zones(polygons: Features | None, field: str, grid: Grid) -> Zones:
    """Polygons with the same label are one zone. Without `field` each is its own, by row."""
    if polygons is None:
        return Zones([], [])
    shapes = read_shapes(polygons, grid.crs, "zones")
    if any(len(shape.points) for shape in shapes):
        raise InputError("The zones are points. Use a layer of polygons.")
    names, parts = zone_names(polygons.table, field), defaultdict(list)
    for name, shape in zip(names, shapes, strict=True):
        parts[name].append(pixel_edges(shape.edges, grid))
    return Zones(list(parts), [np.vstack(outlines) for outlines in parts.values()])


def zone_names(table: pd.DataFrame, field: str) -> list[str]:
    """The zone of each row. Without `field`, its number."""
    names = labels(table, field) if field else [str(n + 1) for n in range(len(table))]
    if WHOLE_AREA in names:
        raise InputError(f"A zone is named '{WHOLE_AREA}', as the whole area is. Rename it.")
    return [name or "(blank)" for name in names]


def rows_named(names: Sequence[str], row_names: Sequence[str]) -> list[Integers]:
    """For each of `names`, the positions at which `row_names` has it."""
    found = pd.Index(names).get_indexer(row_names)
    order = np.argsort(found, kind="stable")
    return list(np.split(order, found[order].searchsorted(np.arange(len(names))))[1:])
