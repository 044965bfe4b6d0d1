"""The one reader of masks: polygons, or some values of a raster."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Booleans, Floats, Integers
from ..errors import InputError
from ..execution.tasks import map_tasks
from ..files import PathLike
from ..names import name_key
from ..raster.aligning import Aligner
from ..raster.areas import PixelAreas
from ..raster.coverage import (
    boxes_of,
    centres_inside,
    covered_shares,
    members,
    pixel_edges,
    touching,
)
from ..raster.grid import BLOCK, Grid, Window
from ..raster.shapes import read_shapes
from ..raster.source import Source, open_source
from ..tables.features import Features
from .bands import read_bands
from .graph import Graph

EVERY_VALUE = ((-math.inf, math.inf),)
_ALL_BUT_ZERO = ((-math.inf, -1e-30), (1e-30, math.inf))
_NUMBER = r"(-?\d+(?:\.\d+)?)"
_SPAN = re.compile(rf"{_NUMBER}(?:\s*[-–]\s*{_NUMBER})?")
_MOST_VALUES_LISTED = 20
# An area is looked at on a grid of at most this many cells a side.
_SIDE = 1000
_SLACK = 1e-3  # of a pixel, so that rounding adds no row to a mask's extent


@dataclass(frozen=True)
class MaskClasses:
    """The part of a raster whose values lie in any of the `spans`, ends included."""

    source: Source
    spans: tuple[tuple[float, float], ...]


Region = Source | PathLike | Features | MaskClasses


def mask_classes(mask: Region | None, classes: Sequence[str | float] | str) -> Region | None:
    """Choose the values of a raster that count as inside, for use wherever a mask is taken.

    Parameters
    ----------
    mask
        A raster of land cover, canopy cover or the like.
    classes
        Values such as ``41``, ranges such as ``"30-100"``, or ``"all"`` for every value but 0.
        Without any, the mask is returned as it is.
    """
    texts = re.split("[,;]", classes) if isinstance(classes, str) else map(str, classes)
    if not (entries := [name_key(text) for text in texts if text.strip()]):
        return mask
    if mask is None or isinstance(mask, Features | MaskClasses):
        raise InputError("MASK_CLASSES needs a raster as the mask. Give one, or clear it.")
    spans: list[tuple[float, float]] = []
    for entry in entries:
        if entry == "all":
            spans += _ALL_BUT_ZERO
        elif (found := _SPAN.fullmatch(entry)) and float(found[1]) <= float(found[2] or "inf"):
            spans.append((float(found[1]), float(found[2] or found[1])))
        else:
            raise InputError(
                "MASK_CLASSES are values such as 41,42, ranges such as 30-100, or all; not "
                f"{entry}."
            )
    return MaskClasses(open_source(mask, zeros_are_data=True), tuple(spans))


class Mask:
    """A region on a grid. Cells are mapped by their centres and counted by their shares. Portable.

    Without a grid, a raster has its own, and polygons get one that fits them.
    """

    def __init__(self, region: Region, grid: Grid | None = None) -> None:
        self.region = region
        self._raster, self._polygons = None, []
        if isinstance(region, Features):
            shapes = read_shapes(region, grid.crs if grid else region.crs, "area's polygons")
            if any(len(shape.points) for shape in shapes):
                raise InputError("The area is given as points. Use polygons or a raster.")
            self.grid = grid or _grid_around(np.vstack([s.edges for s in shapes]), region.crs)
            self._polygons = [pixel_edges(shape.edges, self.grid) for shape in shapes]
        else:
            self._raster = _Indicator(region, grid)
            self.grid = grid or self._raster.grid
        self._boxes = boxes_of(self._polygons)

    @property
    def extent(self) -> Window:
        """The cells that it may touch, also beyond the grid."""
        if self._raster:
            own = self._raster.grid
            return Window.around(self.grid.to_pixels(own.outline(), own.crs), _SLACK)
        return Window.around(self._boxes.reshape(-1, 2), _SLACK)

    def inside(self, window: Window) -> Booleans:
        """Which cells have their centre inside."""
        if self._raster:
            return self._raster.on(self.grid, window, "nearest") > 0
        return centres_inside(self._edges(window), window)

    def shares(self, window: Window) -> Floats:
        """How much of each cell is inside."""
        if self._raster:
            return self._raster.on(self.grid, window, "average")
        return covered_shares(self._edges(window), window)

    def holds(self, pixels: Floats) -> Booleans:
        """Which of the (column, row) points are inside."""
        if self._raster:
            own = self._raster.grid.to_pixels(self.grid.to_map(pixels), self.grid.crs)
            return self._raster.at(own)
        held = np.zeros(len(pixels), bool)
        for positions in members(self._polygons, *pixels.T):
            held[positions] = True
        return held

    def spread(self, count: int) -> tuple[Floats, float]:
        """Up to `count` random (column, row) points inside, and about how many m² are inside."""
        window = self.extent & self.grid.window
        if not window.size:
            return np.empty((0, 2)), 0.0
        step = max(math.sqrt(window.size) / _SIDE, 1)
        coarse = Mask(self.region, self.grid.cropped(window).coarsened(step, step))
        cells = np.argwhere(coarse.inside(coarse.grid.window))[:, ::-1]
        rng = np.random.default_rng(0)
        chosen = cells[rng.choice(len(cells), count)] if len(cells) else cells
        pixels = step * (chosen + rng.random(chosen.shape)) + (window.column, window.row)
        return pixels, len(cells) * coarse.grid.cell_size**2

    def _edges(self, window: Window) -> Floats:
        near = [self._polygons[index] for index in touching(self._boxes, window)]
        return np.vstack([np.empty((0, 4)), *near])


class _Indicator:
    """1 where a raster is inside, and 0 elsewhere, also beyond its edges."""

    def __init__(self, raster: Source | PathLike | MaskClasses, target: Grid | None) -> None:
        chosen = raster if isinstance(raster, MaskClasses) else None
        if isinstance(raster, MaskClasses):
            raster = raster.source
        self._source = open_source(raster, zeros_are_data=True)
        self.grid, (band, *_) = read_bands(self._source, [1], "nearest")
        self._values = Graph([band.node], self.grid)
        self._spans = np.array(chosen.spans if chosen else _ALL_BUT_ZERO, np.float32)
        # Without classes there may be only one value other than 0. Every read checks that.
        self._seen: set[float] | None = None if chosen else set()
        self._used = self.grid.window
        if target:
            self._used = self.grid.window_around(target.outline(), target.crs)

    def on(self, grid: Grid, window: Window, resampling: str) -> Floats:
        # With a margin of zeros, or a cell that overhangs the raster would count as whole.
        margin = math.ceil(grid.cell_size / self.grid.cell_size) + 1
        padded = self.grid.cropped(self.grid.window.grown(margin))
        aligner = Aligner(
            lambda part: self._read(part.moved(-margin, -margin))[None], 1, padded, grid, resampling
        )
        return np.nan_to_num(aligner.read(window)[0], copy=False)

    def at(self, pixels: Floats) -> Booleans:
        return self._chosen(self._values.at(pixels)[:, 0])

    def _read(self, window: Window) -> Floats:
        values = self._values.compute(window)[0]
        inside = self._chosen(values)
        if self._seen is not None and (kept := values[inside]).size:
            self._seen |= {float(kept.min()), float(kept.max())}
            if len(self._seen) > 1:
                raise self._several_values()
        return inside.astype(np.float32)

    def _chosen(self, values: Floats) -> Booleans:
        return np.any([(values >= low) & (values <= high) for low, high in self._spans], axis=0)

    def _several_values(self) -> InputError:
        areas, hectares = PixelAreas(self.grid), Counter[float]()

        def tally(window: Window) -> dict[float, float]:
            values = self._values.compute(window)[0]
            inside = self._chosen(values)
            distinct, number = np.unique(values[inside], return_inverse=True)
            sums = np.bincount(number, areas.hectares(window)[inside])
            shown: Integers = np.argsort(-sums)[: 10 * _MOST_VALUES_LISTED]
            return dict(zip(distinct[shown].tolist(), sums[shown].tolist(), strict=True))

        for found in map_tasks(tally, self._used.split(BLOCK, 4 * BLOCK)):
            hectares.update(found)
        largest = sorted(hectares.most_common(_MOST_VALUES_LISTED))
        values = ", ".join(f"{value:g} ({area:,.1f} ha)" for value, area in largest)
        return InputError(
            f"The mask '{self._source.name}' holds several values other than 0: {values}"
            f"{' and more' * (len(hectares) > len(largest))}. Say in MASK_CLASSES which are "
            "forest: classes such as 41,42, a range such as 30-100, or all."
        )


def _grid_around(edges: Floats, crs: str) -> Grid:
    if not len(edges):
        raise InputError("The area to map is empty. Give polygons that enclose it.")
    (x, y), (across, down) = edges[:, :2].min(axis=0), np.ptp(edges[:, :2], axis=0) / _SIDE
    return Grid(crs, (x, across, 0, y, 0, down), _SIDE, _SIDE)
