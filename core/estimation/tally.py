"""One pass over a map: the hectares and the mapped amount of the area and of each zone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from ..errors import InputError
from ..execution.jit import kernel
from ..execution.tasks import map_tasks
from ..mapping.map_file import MapFile
from ..predictors.graph import Graph
from ..predictors.node import Node
from ..raster.areas import PixelAreas
from ..raster.coverage import boxes_of, covered_shares, covered_sums, touching
from ..raster.grid import Window
from ..survey.frame import FRAME_POINTS
from .area import Area

_POINTS_KEPT, _FEWEST_POINTS_A_TILE = 5 * FRAME_POINTS, 100
_AROUND = np.indices((3, 3)).reshape(2, -1, 1)


class MapInArea(Graph):
    """Three layers: the map, NaN outside the area; each cell's share inside; its share mapped."""

    def __init__(self, mapped: MapFile, area: Area) -> None:
        super().__init__([mapped.values] * 2 + [mapped.data_share or mapped.values], area.grid)
        self._mapped, self._area = mapped, area

    def __reduce__(self) -> tuple[Any, ...]:
        return MapInArea, (self._mapped, self._area)

    def compute(self, window: Window) -> list[Floats]:
        mask = self._area.mask
        around, _, data = super().compute(window.grown(1))
        values = around[1:-1, 1:-1].copy()
        with_data = ~np.isnan(values)
        surveyed = np.nan_to_num(data[1:-1, 1:-1]) if self._mapped.data_share else 1
        if mask is None:
            shares = with_data * np.float32(surveyed)
            return [values, shares, shares]
        shares = mask.shares(window)
        mapped = np.minimum(shares, with_data * np.float32(surveyed))
        # A map ends at the cells whose centres are inside. The rest of the rim is like those.
        rim = np.flatnonzero(~with_data & (shares > 0) & (shares < 1))
        rows, columns = np.divmod(rim, window.width)
        beside = around[rows + _AROUND[0], columns + _AROUND[1]]
        counts = (~np.isnan(beside)).sum(axis=0)
        values[rows, columns] = np.nansum(beside, axis=0) / np.where(counts, counts, np.nan)
        mapped[rows, columns] = shares[rows, columns] * (counts > 0)
        values[shares == 0] = np.nan
        return [values, shares, mapped]


@dataclass(frozen=True, eq=False)
class Tally:
    """The first four have an entry for the whole area, then one for each zone."""

    hectares: Floats
    mapped_hectares: Floats
    amounts: Floats  # the map's values × their hectares
    class_hectares: Floats  # (zones, classes)
    pixels: Floats  # (column, row) of points that each stand for an equal part of the area
    values: Floats  # of the map at those; NaN where it has a gap


class _Part(NamedTuple):
    columns: Integers  # of the totals that it adds to
    sums: Floats
    points: Floats  # column, row, value, hectares stood for


def tally(layers: MapInArea, area: Area, classes: Node | None, codes: Sequence[int]) -> Tally:
    """A cell that a boundary cuts counts by its share, for the mask and the zones alike."""
    tiles = area.grid.tiles()
    each = max(_POINTS_KEPT // len(tiles), _FEWEST_POINTS_A_TILE)
    task = _TileTally(layers, area, each, classes, codes)
    totals, points = np.zeros((3 + len(codes), 1 + len(area.zones.names))), []
    for part in map_tasks(task, tiles, portable=True):
        totals[:, part.columns] += part.sums
        points.append(part.points)
    if not totals[1, 0]:
        raise InputError(
            "The map has no data in the area. Check that it overlaps the mask or the zones, and "
            "any MASK_CLASSES."
        )
    kept = np.vstack(points)
    reached = np.cumsum(kept[:, 3])
    rng = np.random.default_rng(0)
    even = (rng.permutation(FRAME_POINTS) + rng.random(FRAME_POINTS)) / FRAME_POINTS
    chosen = kept[reached.searchsorted(even * reached[-1])]
    pixels = chosen[:, :2] + rng.random((FRAME_POINTS, 2))
    return Tally(totals[0], totals[1], totals[2], totals[3:].T, pixels, chosen[:, 2])


class _TileTally:
    def __init__(
        self, layers: MapInArea, area: Area, points: int, classes: Node | None, codes: Sequence[int]
    ) -> None:
        self._classes, self._codes = classes and Graph([classes], area.grid), codes
        self._layers, self._outlines, self._points = layers, area.zones.outlines, points
        self._boxes = boxes_of(self._outlines)
        self._areas = PixelAreas(area.grid)

    def __call__(self, window: Window) -> _Part:
        values, shares, mapped = self._layers.compute(window)
        near, hectares = touching(self._boxes, window), self._areas.hectares(window)
        outlines = [self._outlines[zone] for zone in near]
        zoned = covered_shares(np.vstack(outlines), window) if outlines else shares
        inside, layers, (area, with_map, amount) = _weigh(
            values,
            np.asarray(shares, float),
            np.asarray(mapped, float),
            np.asarray(zoned, float),
            hectares,
        )
        filled, of_zones, mapped_of_zones = layers
        classes = self._classes.compute(window)[0] if self._classes else filled
        by_class = [inside.sum(where=classes == code) for code in self._codes]
        sums = np.array([area, with_map, amount, *by_class])[:, None]
        if outlines:
            of_map = covered_sums(outlines, window, filled, mapped_of_zones)
            of_area = (
                of_map if area == with_map else covered_sums(outlines, window, filled, of_zones)
            )
            of_classes = [
                covered_sums(outlines, window, filled, of_zones * (classes == code))[0]
                if present
                else np.zeros(len(near))
                for code, present in zip(self._codes, by_class, strict=True)
            ]
            sums = np.hstack([sums, np.vstack([of_area[0], of_map, *of_classes])])
        return _Part(np.append(0, 1 + near), sums, self._sample(window, inside, values))

    def _sample(self, window: Window, hectares: Floats, values: Floats) -> Floats:
        cells = np.flatnonzero(hectares > 0)
        if len(cells) > self._points:
            rng = np.random.default_rng([window.row, window.column])
            cells = rng.choice(cells, self._points, replace=False)
        rows, columns = np.divmod(cells, window.width)
        own = hectares[rows, columns]
        stood_for = own * hectares.sum() / (own.sum() or 1)
        return np.column_stack(
            [columns + window.column, rows + window.row, values[rows, columns], stood_for]
        )


@kernel
def _weigh(
    values: Floats, shares: Floats, mapped: Floats, zoned: Floats, hectares: Floats
) -> tuple[Floats, Floats, tuple[float, float, float]]:
    """Each cell's hectares inside; the layers that zones sum; and the tile's three totals.

    The layers are the map with 0 for gaps, and the hectares, all and mapped, that a zone gets for
    covering the cell. The zones of a cell divide its inside part among them, so stands that are
    their own mask keep their area, and zones that tile the area add up to it.
    """
    inside, layers = np.zeros(values.shape), np.zeros((3, values.shape[0], values.shape[1]))
    area = with_map = amount = 0.0
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            share, whole = shares[row, column], hectares[row, column]
            if share > 0:
                own, own_mapped = share * whole, mapped[row, column] * whole
                divided = max(zoned[row, column], share)
                inside[row, column] = own
                layers[1, row, column] = own / divided
                area += own
                if own_mapped > 0:
                    layers[0, row, column] = values[row, column]
                    layers[2, row, column] = own_mapped / divided
                    with_map += own_mapped
                    amount += own_mapped * values[row, column]
    return inside, layers, (area, with_map, amount)
