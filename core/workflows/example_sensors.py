"""Simulated radar and laser scanning of the example's landscape."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats
from ..files import PathLike, staged
from ..raster.grid import Grid

# L-band backscatter in dB: of open ground, and of a canopy that the signal cannot pass.
_BACKSCATTER = {"HH": (-13.0, -6.5), "HV": (-23.0, -11.5)}
_SATURATION = 90.0  # Mg/ha
_LOOKS = 8
_MOST_RETURNS, _RETURNS_A_CELL = 1_500_000, 30
_GROUND, _VEGETATION = 2, 5


def simulate_radar(biomass: Floats, rng: np.random.Generator) -> dict[str, Floats]:
    """Two polarisations in decibels, by the water cloud model, with speckle."""
    opaque = 1 - np.exp(-biomass / _SATURATION)
    bands = {}
    for name, decibels in _BACKSCATTER.items():
        ground, canopy = 10 ** (np.array(decibels) / 10)
        speckle = rng.gamma(_LOOKS, 1 / _LOOKS, biomass.shape)
        bands[name] = 10 * np.log10((ground + opaque * (canopy - ground)) * speckle)
    return bands


def write_point_cloud(
    path: PathLike, grid: Grid, biomass: Floats, elevation: Floats, seed: int
) -> None:
    """A sparse survey with classified ground. A larger landscape gets fewer returns to a cell."""
    import laspy
    from scipy.ndimage import gaussian_filter, map_coordinates

    rng = np.random.default_rng([seed, 1])
    pixels = rng.uniform(0, grid.width, (min(_RETURNS_A_CELL * biomass.size, _MOST_RETURNS), 2))
    columns, rows = pixels.astype(int).T
    # Stands of equal biomass differ in height, as some are denser.
    slender = gaussian_filter(rng.normal(size=biomass.shape), 4)
    mass = np.nan_to_num(biomass)
    tops = (1.5 * np.sqrt(mass) * np.exp(0.08 * slender / slender.std()))[rows, columns]
    in_canopy = rng.random(len(tops)) < 0.85 * (1 - np.exp(-mass[rows, columns] / 70))
    heights = in_canopy * tops * rng.beta(4, 1.8, len(tops))

    header = laspy.LasHeader(point_format=6, version="1.4")
    header.scales, header.offsets = np.full(3, 0.01), [*grid.to_map(np.zeros((1, 2)))[0], 0]
    header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr(grid.crs))
    header.global_encoding.wkt = True
    cloud = laspy.LasData(header)
    cloud.x, cloud.y = grid.to_map(pixels).T
    cloud.z = map_coordinates(elevation, pixels.T[::-1] - 0.5, order=1, mode="nearest") + heights
    cloud.classification = np.where(in_canopy, _VEGETATION, _GROUND)
    cloud.return_number = cloud.number_of_returns = np.ones(len(tops), np.uint8)
    with staged(path) as draft:
        cloud.write(draft)
