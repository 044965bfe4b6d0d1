"""The leaves of the graph: bands of raster files."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from ..arrays import Floats
from ..catalog import RESAMPLINGS
from ..errors import InputError
from ..files import PathLike
from ..names import listing, name_key
from ..raster.aligning import Aligner
from ..raster.grid import Grid, Window
from ..raster.heights import raster_height_unit
from ..raster.reading import BandReader
from ..raster.source import BandInfo, Source, describe, open_source
from ..records import require_choice
from ..units import METRES_PER
from .node import Compute, Node, Predictor, Tile

# The band metadata item that carries a written predictor's fitted settings.
RECIPE_KEY = "STANDWISE_RECIPE"
_NEVER_OVERFLOWS = 1e8  # as a factor of the values that are read, which are below 10³⁰
_HIGHEST_SUMMIT = 8_900
# Where a raster is glimpsed, as shares of its height and width, and how many pixels around.
_GLIMPSES = ((0.5, 0.5), (0.2, 0.3), (0.3, 0.8), (0.7, 0.2), (0.8, 0.7))
_GLIMPSE = 32


@dataclass(frozen=True)
class Band(Node):
    """stored value × scale + offset, aligned on the fly to whichever grid asks for it."""

    source: Source
    number: int
    name: str
    scale: float = 1.0
    offset: float = 0.0
    resampling: str = "auto"
    imaginary: bool = False  # of a complex band; otherwise the real part
    written_recipe: str = ""
    # The band's description in the file, by which it is found again. None if it is not known.
    description: str | None = field(default=None, compare=False)
    holds_classes: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        require_choice(self.resampling, RESAMPLINGS, "Resampling")

    @property
    def batch(self) -> Hashable:
        return self.source, self.resampling, self.imaginary

    @property
    def recipe(self) -> str:
        return self.written_recipe

    def number_among(self, bands: Sequence[BandInfo]) -> int:
        """Its number today, since the file may have been stacked anew under the same name."""
        wanted = self.name if self.description is None else self.description
        same = [band.number for band in bands if name_key(band.description) == name_key(wanted)]
        if not wanted or self.number in same:
            return self.number
        if len(same) == 1:
            return same[0]
        if self.description is None:
            # Then the name may be made from the file's, or from a description and a number.
            own = next((band.description for band in bands if band.number == self.number), "")
            is_numbered = re.search(rf"_({self.number}|real|imag)$", self.name)
            if is_numbered or len(bands) == 1 or not own:
                return self.number
        raise InputError(
            f"Band {self.number} of '{self.source.name}' was {wanted} when the predictors were "
            f"defined, but its bands are now {listing(band.name for band in bands)}. Restore the "
            "file or its band names, or run 'Define predictors' again."
        )

    @classmethod
    def prepare(cls, nodes: Sequence[Band], grid: Grid) -> Compute:
        first = nodes[0]
        bands = describe(first.source).bands
        numbers = [node.number_among(bands) for node in nodes]
        reader = BandReader(first.source, numbers, first.imaginary)
        aligner = Aligner(reader.read, len(nodes), reader.grid, grid, first.resampling)

        def compute(tile: Tile) -> Floats:
            layers = aligner.read(tile.window)
            for node, layer in zip(nodes, layers, strict=True):
                if (node.scale, node.offset) != (1, 0):
                    # In double precision, so that an offset cancels exactly.
                    scaled = np.multiply(layer, node.scale, dtype=np.float64)
                    np.add(scaled, node.offset, out=layer, casting="same_kind")
                    if abs(node.scale) + abs(node.offset) > _NEVER_OVERFLOWS:
                        layer[np.isinf(layer)] = np.nan
            return layers

        return compute


def read_bands(
    raster: Source | PathLike, numbers: Sequence[int] = (), resampling: str = "auto"
) -> tuple[Grid, list[Predictor]]:
    """A raster's grid, and its bands (by default all but alpha) with their declared scaling.

    Bands that share a description are told apart by number: `red_1`, `red_2`. A complex band
    gives two predictors, `<name>_real` and `<name>_imag`.
    """
    source = open_source(raster)
    info = describe(source)
    for number in numbers:
        if not 0 < number <= len(info.bands):
            raise InputError(
                f"'{source.name}' has no band {number}. Choose from 1 to {len(info.bands)}."
            )
    uses = Counter(name_key(band.name) for band in info.bands)
    chosen = [info.bands[number - 1] for number in dict.fromkeys(numbers)]
    predictors = []
    for band in chosen or [band for band in info.bands if not band.is_alpha]:
        stem = band.name if uses[name_key(band.name)] == 1 else f"{band.name}_{band.number}"
        recipe = band.metadata.get(RECIPE_KEY, "")
        for suffix in ("_real", "_imag") if band.dtype.kind == "c" else ("",):
            name, imaginary = stem + suffix, suffix == "_imag"
            node = Band(
                source, band.number, name, band.scale, band.offset, resampling, imaginary, recipe
            )
            predictors.append(Predictor(name, replace(node, description=band.description)))
    return info.grid, predictors


def height_band(raster: Source | PathLike, unit: str = "auto") -> tuple[Grid, Band]:
    """A raster's grid, and its first band in metres."""
    source = open_source(raster)
    source = replace(source, fill="elevations") if source.fill == "codes" else source
    grid, (first, *_) = read_bands(source, [1])
    band = cast(Band, first.node)
    metres = METRES_PER[unit] if unit != "auto" else _metres_per_stored_height(band, grid)
    return grid, replace(band, scale=band.scale * metres, offset=band.offset * metres)


def _metres_per_stored_height(band: Band, grid: Grid) -> float:
    name = band.source.name
    metres = raster_height_unit(grid.crs, describe(band.source).bands[0], name)
    heights = metres * glimpse(band, grid)
    if heights.size and (top := np.percentile(heights, 99)) > _HIGHEST_SUMMIT:
        raise InputError(
            f"'{name}' reaches {top:,.0f} m, which no land does. Give the unit of its heights in "
            "HEIGHT_UNIT, or its nodata value in NODATA."
        )
    return metres


def glimpse(band: Band, grid: Grid) -> Floats:
    """The valid values of a few small windows of the band's own grid, for a quick look."""
    compute = Band.prepare([band], grid)
    corners = ((int(down * grid.height), int(right * grid.width)) for down, right in _GLIMPSES)
    windows = (Window(row, column, 1, 1).grown(_GLIMPSE) & grid.window for row, column in corners)
    values = np.hstack([compute(Tile(grid, w, lambda _: np.empty(0)))[0].ravel() for w in windows])
    return values[~np.isnan(values)]
