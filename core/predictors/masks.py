"""The area to work in: where a raster is neither 0 nor nodata, or inside polygons."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Booleans
from ..errors import InputError
from ..execution.runtime import stage, warn
from ..files import PathLike
from ..names import listing
from ..raster.coverage import boxes_of, centres_inside, pixel_edges, touching
from ..raster.grid import Grid, Window
from ..raster.shapes import read_shapes
from ..raster.source import Source, open_source
from ..tables.features import Features
from .bands import read_bands
from .graph import Graph

Area = Source | PathLike | Features


class Mask:
    """An area on a grid. A pixel belongs to it if its centre does. Portable."""

    def __init__(self, area: Area, grid: Grid) -> None:
        self._raster = None
        if isinstance(area, Features):
            shapes = read_shapes(area, grid.crs, "area's polygons")
            if any(len(shape.points) for shape in shapes):
                raise InputError("The area is given as points. Use polygons or a raster.")
            self._polygons = [pixel_edges(shape.edges, grid) for shape in shapes]
            self._boxes = boxes_of(self._polygons)
        else:
            source = open_source(area, zeros_are_data=True)
            self._raster = Graph([read_bands(source, [1], "nearest")[1][0].node], grid)
            if not np.isinf(source.nodata).any():  # or its classes are chosen already
                _warn_of_classes(self._raster, source.name)

    def inside(self, window: Window) -> Booleans:
        if self._raster:
            return np.abs(self._raster.compute(window)[0]) > 0
        near = [self._polygons[index] for index in touching(self._boxes, window)]
        return centres_inside(np.vstack(near), window) if near else np.zeros(window.shape, bool)


def only_classes(area: Area | None, classes: Sequence[str]) -> Source:
    """A land-cover raster in which every other class is nodata."""
    if area is None or isinstance(area, Features):
        raise InputError("MASK_CLASSES needs a land-cover raster as MASK. Give one, or clear it.")
    if not all(code.isdecimal() and len(code) < 8 and int(code) for code in classes):
        raise InputError(
            f"MASK_CLASSES are class numbers from 1 up, such as 41,42, not {listing(classes)}."
        )
    source, codes = open_source(area, zeros_are_data=True), sorted(set(map(int, classes)))
    between = zip([-np.inf, *codes], [*codes, np.inf], strict=True)
    others = [(1, below + 0.5, above - 0.5) for below, above in between]
    return replace(source, nodata=(*source.nodata, *others))


def _warn_of_classes(mask: Graph, name: str) -> None:
    with stage("Reading the mask", 0, 0):
        values = mask.sample()
    if len(kept := np.unique(values[np.abs(values) > 0])) > 1:
        shown = listing((f"{value:g}" for value in kept), 5)
        warn(
            f"The mask '{name}' holds several values ({shown}), "
            "and all but 0 count as inside. If it is land cover, name the forest's classes in "
            "MASK_CLASSES, or make a raster that is 1 for forest and 0 elsewhere."
        )
