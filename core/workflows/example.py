"""A simulated landscape whose true biomass is known, for learning and for checking."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from ..arrays import Array, Booleans, Floats
from ..errors import InputError
from ..execution.runtime import check_cancelled
from ..execution.tasks import map_tasks
from ..files import PathLike
from ..raster.crs import epsg
from ..raster.grid import Grid
from ..raster.shapes import point_geometry, polygon_geometry
from ..raster.writing import raster_writer
from ..tables.features import Features
from ..units import SQUARE_METRES_A_HECTARE
from .example_sensors import simulate_radar, write_point_cloud

RESPONSE = "agb_mg_ha"
_CELL = 10.0
_PIXELS_A_STAND = 500
_CLUSTER = np.array([[0, 0], [0, 6], [6, 0], [6, 6]])
# Reflectance of open ground, of a closed conifer canopy and of a closed broadleaf one.
_SPECTRA = {
    "B2": (0.060, 0.018, 0.024),
    "B3": (0.090, 0.032, 0.048),
    "B4": (0.095, 0.018, 0.025),
    "B5": (0.140, 0.055, 0.078),
    "B6": (0.220, 0.150, 0.250),
    "B7": (0.250, 0.185, 0.320),
    "B8": (0.270, 0.195, 0.340),
    "B8A": (0.285, 0.210, 0.355),
    "B11": (0.290, 0.080, 0.150),
    "B12": (0.190, 0.036, 0.066),
}


@dataclass(frozen=True, eq=False)
class Landscape:
    grid: Grid
    rasters: dict[str, dict[str, Floats]]  # image, radar, dem, mask and truth, with named bands
    zones: Features
    broadleaved: Booleans

    @property
    def biomass(self) -> Floats:
        """Mg/ha; NaN outside the forest."""
        return self.rasters["truth"][RESPONSE]

    def write(self, raster: str, path: PathLike) -> None:
        bands = self.rasters[raster]
        with raster_writer(path, self.grid, list(bands)) as write:
            for window in self.grid.tiles():
                check_cancelled()
                write(window, [band[window.within(self.grid.window)] for band in bands.values()])

    def write_point_cloud(self, path: PathLike, seed: int = 0) -> None:
        write_point_cloud(path, self.grid, self.biomass, self.rasters["dem"]["elevation"], seed)

    def draw_plots(self, count: int, clustered: bool = False, seed: int = 0) -> Features:
        """A random sample of forest pixels, singly or in squares of four, 60 m apart.

        Every forest pixel has the same chance. A cluster keeps only its plots in the forest.
        """
        offsets = _CLUSTER if clustered else _CLUSTER[:1]
        reach = int(offsets.max())
        forest = np.pad(~np.isnan(self.biomass), reach)
        rng = np.random.default_rng(seed)
        anchors = rng.integers(0, len(forest) - reach, (4 * count, 1, 2))
        places = anchors + offsets
        kept = forest[places[..., 0], places[..., 1]]
        kept[np.searchsorted(kept.sum(axis=1).cumsum(), count) + 1 :] = False
        rows, columns = (places[kept] - reach).T
        table = pd.DataFrame({"plot": np.arange(len(rows)) + 1})
        if clustered:
            table["cluster"] = pd.factorize(np.nonzero(kept)[0])[0] + 1
        table[RESPONSE] = self.biomass[rows, columns].astype(float).round(1)
        table["species"] = np.where(self.broadleaved[rows, columns], "broadleaf", "conifer")
        centres = self.grid.to_map(np.column_stack([columns, rows]) + 0.5).tolist()
        return Features(table, tuple(point_geometry(x, y) for x, y in centres), self.grid.crs)


def simulate_landscape(size: int = 400, seed: int = 0) -> Landscape:
    """Even-aged stands on hills, seen in ten Sentinel-2-like bands of reflectance at 10 m.

    As in real forests, the spectrum saturates with biomass, species mix confuses it, and older
    stands have a rougher canopy, so textures and terrain add to what the bands tell.
    """
    if not 50 <= size <= 4000:
        raise InputError("The landscape's side must be 50 to 4,000 pixels.")
    rng = np.random.default_rng(seed)

    def smooth(pixels: float) -> Floats:
        field = rng.normal(size=(size, size))
        for axis in (0, 1):
            check_cancelled()
            field = gaussian_filter1d(field, pixels, axis, mode="wrap")
        return (field - field.mean()) / field.std()

    hills = smooth(28) + 0.12 * smooth(7)
    stand = _stands(size, rng, 3 * np.stack([smooth(5), smooth(5)], axis=-1))
    age, broadleaf, use = rng.random((3, stand.max() + 1))[:, stand]
    forest = _forest(use, hills)
    site = np.exp(-0.14 * hills + 0.06 * smooth(10))
    biomass = 360 * site * (1 - np.exp(-2.6 * (age + 0.08))) ** 2.2
    biomass = np.where(forest, biomass * np.exp(0.11 * smooth(1.2)), 0)

    # A sensor sees foliage, and stands of equal biomass carry very different amounts of it.
    foliage = biomass * np.exp(0.45 * rng.normal(size=stand.max() + 1)[stand] + 0.2 * smooth(4))
    cover = 1 - np.exp(-foliage / 60)
    shade = 1 - 0.3 * foliage / (foliage + 250) + 0.0003 * biomass * smooth(0.6)
    image = {}
    for name, (ground, conifers, broadleaves) in _SPECTRA.items():
        canopy = (conifers + 0.6 * broadleaf * (broadleaves - conifers)) * shade
        open_ground = ground * (0.8 + 0.4 * age)
        image[name] = (cover * canopy + (1 - cover) * open_ground) * (1 + 0.03 * smooth(0.5))

    grid = Grid(epsg(32633), (500_000.0, _CELL, 0.0, 5_300_000.0, 0.0, -_CELL), size, size)
    rasters = {
        "image": image,
        "radar": simulate_radar(biomass, rng),
        "dem": {"elevation": 650 + 70 * hills},
        "mask": {"forest": forest},
        "truth": {RESPONSE: np.where(forest, biomass, np.nan)},
    }
    single = {
        k: {n: b.astype(np.float32) for n, b in bands.items()} for k, bands in rasters.items()
    }
    return Landscape(grid, single, _zones(grid, biomass, rng), broadleaf > 0.5)


def _stands(size: int, rng: np.random.Generator, wobble: Floats) -> Array:
    """Each pixel's stand: the nearest of scattered centres, with winding borders."""
    centres = rng.uniform(0, size, (max(size**2 // _PIXELS_A_STAND, 12), 2))
    tree, places = KDTree(centres), np.indices((size, size)).transpose(1, 2, 0) + wobble
    return np.array(list(map_tasks(lambda row: tree.query(row)[1], list(places))))


def _forest(use: Floats, hills: Floats) -> Booleans:
    """Fields take some stands, most of all in the valleys."""
    return use > np.where(hills < -0.9, 0.55, 0.06)


def _inside(ring: list[tuple[float, float]], x: Floats, y: Floats) -> Booleans:
    """Whether a ray from each point crosses the ring an odd number of times."""
    crossings = (
        ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
        for (x0, y0), (x1, y1) in pairwise([*ring, ring[0]])
        if y0 != y1
    )
    return np.logical_xor.reduce(list(crossings))


def _zones(grid: Grid, biomass: Floats, rng: np.random.Generator) -> Features:
    """Three districts, and a reserve too small to hold enough plots.

    Each has its tonnes by a forest register, which is out of date and so runs low.
    """
    outlines: dict[str, list[tuple[float, float]]] = {
        "North": [(0, 0), (1, 0), (1, 0.35), (0.5, 0.45), (0, 0.3)],
        "South-west": [(0, 0.3), (0.5, 0.45), (0.45, 1), (0, 1)],
        "South-east": [(0.5, 0.45), (1, 0.35), (1, 0.92), (0.9, 0.9), (0.9, 1), (0.45, 1)],
        "Reserve": [(0.9, 0.9), (1, 0.92), (1, 1), (0.9, 1)],
    }
    shapes = (polygon_geometry(grid.to_map(np.array(o) * grid.width)) for o in outlines.values())
    step = max(grid.width // 200, 1)
    cells, sampled = (
        (np.indices(biomass.shape)[::-1, ::step, ::step] + 0.5) / grid.width,
        biomass[::step, ::step],
    )
    mean_tonnes = [(sampled * _inside(outline, *cells)).mean() for outline in outlines.values()]
    tonnes = np.array(mean_tonnes) * biomass.size * _CELL**2 / SQUARE_METRES_A_HECTARE
    register = (tonnes * rng.normal(0.85, 0.06, len(tonnes))).round()
    table = pd.DataFrame({"name": list(outlines), "register_mg": register})
    return Features(table, tuple(shapes), grid.crs)
