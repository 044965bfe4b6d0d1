"""The leaves of the graph: bands of raster files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from ..arrays import Floats
from ..catalog import RESAMPLINGS
from ..errors import InputError
from ..files import PathLike
from ..names import name_key
from ..raster.aligning import Aligner
from ..raster.grid import Grid
from ..raster.heights import metres_per_height_unit
from ..raster.reading import BandReader
from ..raster.source import Source, describe, open_source
from ..records import require_choice
from .node import Compute, Node, Predictor, Tile

# The band metadata item that carries a written predictor's fitted settings.
RECIPE_KEY = "STANDWISE_RECIPE"
_NEVER_OVERFLOWS = 1e8  # as a factor of the values that are read, which are below 10³⁰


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

    def __post_init__(self) -> None:
        require_choice(self.resampling, RESAMPLINGS, "Resampling")

    @property
    def batch(self) -> Hashable:
        return self.source, self.resampling, self.imaginary

    @property
    def recipe(self) -> str:
        return self.written_recipe

    @classmethod
    def prepare(cls, nodes: Sequence[Band], grid: Grid) -> Compute:
        first = nodes[0]
        reader = BandReader(first.source, [node.number for node in nodes], first.imaginary)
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
            predictors.append(Predictor(name, node))
    return info.grid, predictors


def height_band(raster: Source | PathLike, unit: str = "auto") -> tuple[Grid, Band]:
    """A raster's grid, and its first band in metres."""
    grid, (first, *_) = read_bands(raster, [1])
    band = cast(Band, first.node)
    metres = metres_per_height_unit(grid.crs, unit, band.source.name)
    return grid, replace(band, scale=band.scale * metres, offset=band.offset * metres)
