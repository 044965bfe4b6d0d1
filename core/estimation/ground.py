"""The area as it lies on the ground, summed: under a map, or bare; and by post-stratum."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Integers
from ..errors import InputError
from ..execution.runtime import stage, warn
from ..files import PathLike
from ..mapping.map_file import Land, MapFile, Stamp
from ..plots.footprints import Footprints
from ..predictors.bands import read_bands
from ..predictors.classes import class_codes
from ..predictors.graph import Graph
from ..predictors.masks import Mask, Region
from ..predictors.node import Node, Tile
from ..raster.coordinates import located
from ..raster.grid import Grid
from ..raster.source import Source, open_source
from ..tables.features import Features
from .area import Area
from .evidence import NEGLIGIBLE
from .settings import AreaSettings
from .tally import MapInArea, Tally, tally

# Nodata that this many plots should have hit, and none did, was not part of the survey.
_PLOTS_EXPECTED = 3


@dataclass(frozen=True, eq=False)
class Summed:
    area: Area
    layers: MapInArea
    sums: Tally
    codes: list[int]  # of the post-strata


@dataclass(frozen=True)
class _Everywhere(Node):
    def compute(self, tile: Tile) -> Floats:
        return np.zeros(tile.window.shape, np.float32)


class Ground:
    """What the responses of a run share: each polygon and plot is read once."""

    def __init__(
        self,
        mapped: MapFile | None,
        plots: Features,
        zones: Features | None,
        mask: Region | None,
        post_strata: Source | PathLike | None,
        settings: AreaSettings,
    ) -> None:
        self.plots, self._zones, self._mask = located(plots), zones, mask
        self._settings, self._areas = settings, dict[bool, tuple[Area, list[int]]]()
        self._classes, class_grid = None, None
        if post_strata is not None:
            source = open_source(post_strata, zeros_are_data=True)
            class_grid, (band, *_) = read_bands(source, [1], "nearest")
            self._classes = band.node
        region = zones if mask is None else mask
        self.grid: Grid = mapped.grid if mapped else class_grid or Mask(region).grid  # type: ignore[arg-type]
        if not self.grid.crs:
            warn("The map has no coordinate system; its unit is taken as metres.")

    @cached_property
    def footprints(self) -> Footprints | None:
        """None for plots without coordinates."""
        if not any(self.plots.geometries):
            return None
        return Footprints.as_sampled(self.plots, self.grid.crs, self._settings.radius)

    @property
    def _centres(self) -> Floats:
        return self.footprints.centres if self.footprints else np.empty((0, 2))

    def summed(self, mapped: MapFile | None) -> Summed:
        """Without a mask, nodata in the zones is a gap, unless the map shows it to be no forest."""
        if mapped is None:
            is_bounded = self._mask is not None or self._zones is not None
            extent = _Everywhere() if is_bounded or self._classes is None else self._classes
            return self._sum(MapFile("", self.grid, extent, None, Stamp(), Land(0, {})), is_bounded)
        if self._mask is not None:
            return self._sum(mapped, True)
        if (gaps := float(mapped.stamp.gaps or 0)) > NEGLIGIBLE:
            raise InputError(
                f"The map has gaps, such as clouds, in {gaps:.0%} of the mask that it was made "
                "with. Give that mask as MASK, so that the forest under them is counted."
            )
        if mapped.stamp.gaps or self._zones is None:
            return self._sum(mapped, False)
        found = self._sum(mapped, True)
        area, sums = found.area, found.sums
        blank = 1 - sums.mapped_hectares[0] / sums.hectares[0]
        if mapped.stamp.model or area.mask is None or not blank:
            return found
        pixels = area.grid.to_pixels(self._centres)
        values = found.layers.at(pixels[area.mask.holds(pixels)])[:, 0]
        if np.isnan(values).any() or blank * len(values) < _PLOTS_EXPECTED:
            return found
        warn(
            f"The map is nodata in {blank:.0%} of the zones, and no plot lies there, so that part "
            "is not counted as forest. If it is forest, give MASK."
        )
        return self._sum(mapped, False)

    def zones_of_plots(self, found: Summed) -> list[str] | None:
        """The name of the zone that each plot lies in, or an empty one."""
        if not self.footprints:
            return None
        names, zones = np.full(len(self._centres), "", object), found.area.zones
        held = zones.holding(found.area.grid.to_pixels(self._centres))
        for name, plots in zip(zones.names, held, strict=True):
            names[plots] = name
        return names.tolist()

    def post_strata(self, found: Summed, rows: Integers) -> tuple[Integers, Floats] | None:
        """The classes of these plots, and their hectares by zone. Nodata is one more class."""
        if self._classes is None:
            return None
        if not self.footprints:
            raise InputError("POST_STRATA needs the plots' coordinates. Give them, or clear it.")
        grid, sizes = found.area.grid, found.sums.class_hectares
        values = Graph([self._classes], grid).at(grid.to_pixels(self._centres[rows]))[:, 0]
        rest = np.maximum(found.sums.hectares - sizes.sum(axis=1), 0).round(6)
        return np.searchsorted(found.codes, values), np.column_stack([sizes, rest])

    def _sum(self, mapped: MapFile, is_bounded: bool) -> Summed:
        if is_bounded not in self._areas:
            region = (self._zones if self._mask is None else self._mask) if is_bounded else None
            field = self._settings.zone_field
            area = Area.of(self.grid, region, self._zones, field, self._centres)
            self._areas[is_bounded] = area, self._codes(area.grid)
        area, codes = self._areas[is_bounded]
        layers = MapInArea(mapped, area)
        with stage("Summing the area", 0, 0.9):
            return Summed(area, layers, tally(layers, area, self._classes, codes), codes)

    def _codes(self, grid: Grid) -> list[int]:
        if self._classes is None:
            return []
        classes = Graph([self._classes], grid)
        with stage("Finding the post-strata", 0, 0):
            codes = class_codes(classes, classes.tiles(), "POST_STRATA", "cut them into classes")
        if not codes:
            raise InputError("POST_STRATA has no data in the area. Check its extent and its CRS.")
        return codes
