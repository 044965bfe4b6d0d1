"""The C-correction, which evens out the light on slopes that face towards and from the sun.

With i the angle between the sun and the normal of the slope, and θ the sun's zenith, each band is
regressed on the illumination, ρ = b + m cos i. With c = b / m, the value on flat ground would be

    ρ (cos θ + c) / (cos i + c)
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import TYPE_CHECKING, cast

import numpy as np

from ...arrays import Floats
from ...execution.runtime import info, stage, warn
from ...execution.tasks import map_tasks, single_threaded_blas
from ...files import PathLike
from ...names import listing
from ...raster.grid import Window
from ...raster.source import Source, require_overlap
from ...records import require
from ..bands import Band, read_bands
from ..formula import Formula
from ..graph import Graph
from ..moments import Moments, moments_of, pixels_inside
from ..node import Node, Predictor, Tile
from ..own_grid import OnOwnGrid
from ..predictor_set import PredictorSet
from ..terrain.variables import terrain_predictors
from .naming import clues_of
from .sensors import QUALITY_BANDS

if TYPE_CHECKING:
    from ..masks import Mask, Region

_FEWEST_PIXELS = 30
# Ground whose illumination varies less than this is flat.
_LEAST_SPREAD = 1e-3
# Land cover alone does not give a correlation with the illumination below this.
_WRONG_WAY = -0.15


@dataclass(frozen=True)
class Illumination(Node):
    """cos i = cos s cos θ + sin s sin θ cos(azimuth − aspect); nodata where the sun is behind."""

    slope: Node
    eastness: Node
    northness: Node
    zenith: float
    azimuth: float

    def __post_init__(self) -> None:
        require(
            0 <= self.zenith < 90,
            "The sun's zenith, which is 90° less its elevation, must be from 0 to below 90°.",
        )

    def compute(self, tile: Tile) -> Floats:
        zenith, azimuth = math.radians(self.zenith), math.radians(self.azimuth)
        slope = tile.read(self.slope) * np.float32(math.pi / 180)
        east, north = tile.read(self.eastness), tile.read(self.northness)
        facing = math.sin(azimuth) * east + math.cos(azimuth) * north
        cosine = math.cos(zenith) * np.cos(slope) + math.sin(zenith) * np.sin(slope) * facing
        cosine[cosine <= 0] = np.nan
        return cosine


def topographic_correction(
    image: Source | PathLike,
    dem: Source | PathLike,
    sun_zenith: float,
    sun_azimuth: float,
    *,
    mask: Region | None = None,
    height_unit: str = "auto",
) -> PredictorSet:
    """The image's bands, corrected. c is fitted to the pixels in `mask`, else to a sample."""
    grid, bands = read_bands(image)
    require_overlap(dem, grid)
    terrain = terrain_predictors(dem, ("slope", "eastness", "northness"), height_unit=height_unit)
    # Combined on the elevation model's grid, so that one layer is resampled instead of three.
    slope, east, north = (cast(OnOwnGrid, variable.node).inner for variable in terrain)
    light = OnOwnGrid(Illumination(slope, east, north, float(sun_zenith), float(sun_azimuth)))
    measured = [band for band in bands if clues_of(cast(Band, band.node)).code not in QUALITY_BANDS]
    graph = Graph([light, *(band.node for band in measured)], grid)
    with stage("Fitting the correction", 0.0, 0.0), single_threaded_blas:
        if mask is not None:
            from ..masks import Mask

            tiles = map_tasks(partial(_masked_moments, graph, Mask(mask, grid)), graph.tiles())
            fits = reduce(lambda a, b: list(map(Moments.merged, a, b)), tiles)
        else:
            fits = _paired_moments(graph.sample())
    require(
        any(fit.count >= _FEWEST_PIXELS for fit in fits),
        "Too few sunlit pixels have both image and elevation. Check that the two, and any mask, "
        "overlap.",
    )
    darkened = [fit for fit in fits if _correlation(fit) < _WRONG_WAY]
    require(
        2 * len(darkened) <= len(fits),
        "The slopes that face this sun are the darker ones. Check SUN_AZIMUTH, which runs "
        "clockwise from north, and SUN_ZENITH, and that the image is not corrected already.",
    )
    flat = math.cos(math.radians(sun_zenith))
    corrected = {
        band.name: _corrected(band, light, flat, fit)
        for band, fit in zip(measured, fits, strict=True)
    }
    if unchanged := [band.name for band in measured if corrected[band.name] == band]:
        warn(f"Left unchanged, as they do not grow brighter towards the sun: {listing(unchanged)}.")
    return PredictorSet(grid, tuple(corrected.get(band.name, band) for band in bands))


def _masked_moments(graph: Graph, mask: Mask, window: Window) -> list[Moments]:
    return _paired_moments(pixels_inside(graph, mask.inside, window))


def _paired_moments(values: Floats) -> list[Moments]:
    """Of the illumination with each band in turn, so that one band's gaps cost no other band."""
    return [moments_of(values[[0, band]]) for band in range(1, len(values))]


def _correlation(fit: Moments) -> float:
    """Of a band with the illumination; 0 where the ground is flat or too little is known."""
    if fit.count < _FEWEST_PIXELS or fit.deviations[0] < _LEAST_SPREAD or not fit.deviations[1]:
        return 0.0
    return float(fit.covariance[0, 1] / fit.deviations.prod())


def _corrected(band: Predictor, light: Node, flat: float, fit: Moments) -> Predictor:
    correlation = _correlation(fit)
    if correlation <= 0:
        return band
    gradient = fit.products[0, 1] / fit.products[0, 0]
    # Below 0, the divisor would reach zero on slopes that are still lit.
    c = max(float(fit.means[1] / gradient - fit.means[0]), 0.0)
    info(f"{band.name}: c = {c:.4g}; its correlation with the illumination was {correlation:.2f}.")
    text = f"band * {flat + c} / (light + {c})"
    return replace(band, node=Formula(text, (band.node, light)))
