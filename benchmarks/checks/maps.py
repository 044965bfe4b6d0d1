"""How accurate `map_biomass`'s whole maps are, and whether it reports that truly.

    python -m benchmarks.checks.maps DATA_FOLDER [--draws 6] [--only TEXT]

Where a reference covers the land, maps from 200 plots are scored at 3,000 other pixels, beside a
forest on the pixels' own values. Real plots are scored by the nested validation that suits them.
The file also runs under release 0.2.0.
"""

from __future__ import annotations

import argparse
import logging
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from osgeo import gdal

from standwise import core as sw
from standwise.core.arrays import Floats, Integers
from standwise.core.raster.grid import Grid
from standwise.core.raster.shapes import point_geometry
from standwise.core.raster.source import describe, open_source
from standwise.core.raster.writing import raster_writer

PLOTS, SCORED, CLUSTERS = 200, 3000, 20
_CLUSTER_METRES = 120
# The plots, the response, the image, and any elevation model and column of radii.
_REAL_PLOTS = {
    "bartlett": ("plots.gpkg", "agb02_mg_ha", "landsat_tc_2002.tif", "dem_slope.tif", ""),
    "juupajoki": ("plots.gpkg", "volume", "palsar2_hh_hv.tif", "", "radius_m"),
    "traunstein": ("plots_25m.gpkg", "agb_mg_ha", "chm_1m.tif", "", ""),
}


@dataclass(frozen=True, eq=False)
class Reference:
    """A landscape whose response is known in many pixels, which are the area."""

    inputs: sw.Inputs
    grid: Grid
    truth: Floats
    mask: Path

    @classmethod
    def of(cls, image: Path, dem: Path, truth: Floats, folder: Path) -> Reference:
        grid, mask = describe(open_source(image)).grid, folder / f"{image.stem}_area.tif"
        with raster_writer(mask, grid, ["area"]) as write:
            write(grid.window, [np.isfinite(truth).astype(np.float32)])
        return cls(sw.Inputs(image, dem=dem), grid, truth, mask)

    def plots(self, cells: Integers) -> sw.Features:
        centres = self.grid.to_map(cells[:, ::-1] + 0.5).tolist()
        table = pd.DataFrame({"y": self.truth[tuple(cells.T)].astype(float)})
        return sw.Features(table, tuple(point_geometry(*xy) for xy in centres), self.grid.crs)

    def draw(self, clustered: bool, seed: int) -> tuple[Integers, Integers]:
        """The (row, column) of the plots, and of the pixels to score."""
        cells = np.random.default_rng(seed).permutation(np.argwhere(np.isfinite(self.truth)))
        chosen = np.arange(len(cells)) < (0 if clustered else PLOTS)
        for centre in cells[:CLUSTERS] if clustered else ():
            near = np.abs(cells - centre).max(axis=1) * self.grid.cell_size <= _CLUSTER_METRES
            chosen[np.flatnonzero(near)[: PLOTS // CLUSTERS]] = True
        return cells[chosen], cells[~chosen][:SCORED]


def foster(data: Path, folder: Path) -> Reference:
    """Real Landsat, and the canopy height of real LiDAR strips averaged to its pixels."""
    source = data / "foster_landsat_als"
    image = source / "landsat_sr_2008.tif"
    grid = describe(open_source(image)).grid
    corners = grid.outline(points=2)
    heights = gdal.Warp(
        "",
        str(source / "als_p95_20m.tif"),
        format="MEM",
        dstSRS=grid.crs,
        outputBounds=(*corners.min(axis=0), *corners.max(axis=0)),
        width=grid.width,
        height=grid.height,
        resampleAlg="average",
        dstNodata=np.nan,
    ).ReadAsArray()
    return Reference.of(image, source / "dem_30m.tif", heights, folder)


def example(data: Path, folder: Path) -> Reference:
    landscape = sw.simulate_landscape()
    for name in ("image", "dem"):
        landscape.write(name, folder / f"{name}.tif")
    return Reference.of(folder / "image.tif", folder / "dem.tif", landscape.biomass, folder)


def whole_map(land: Reference, clustered: bool, seed: int, output: Path) -> dict[str, float]:
    sampled, scored = land.draw(clustered, seed)
    truth = land.truth[tuple(scored.T)]
    bounds = output.with_name("interval.tif")
    made = sw.map_biomass(
        land.plots(sampled), "y", land.inputs, output, mask=land.mask, interval=bounds
    )
    mapped, (lower, upper), image, dem = (
        gdal.Open(str(path)).ReadAsArray()
        for path in (output, bounds, land.inputs.image, land.inputs.dem)
    )
    pixels = np.dstack([*image, dem]).astype(float)
    forest = sw.Method("all", "forest").fit(pixels[tuple(sampled.T)], land.truth[tuple(sampled.T)])
    rmse = _rmse(mapped[tuple(scored.T)], truth)
    return {
        "RMSE": rmse,
        "of a forest's": rmse / _rmse(forest.predict(pixels[tuple(scored.T)]), truth),
        "reported / true": made.training.scores.rmse / rmse,
        "90% cover": ((lower <= land.truth) & (land.truth <= upper))[tuple(scored.T)].mean(),
    }


def real_plots(folder: Path, output: Path) -> Iterator[dict[str, float]]:
    file, response, image, dem, radii = _REAL_PLOTS[folder.name]
    inputs = sw.Inputs(folder / image, dem=folder / dem if dem else None)
    plots = sw.read_features(folder / file)
    training = sw.map_biomass(plots, response, inputs, output, radius_field=radii).training
    made = training.model.provenance
    print(f"{made.method}, by {made.validation}")
    yield {"RMSE": training.scores.rmse, "R²": training.scores.r2}


def _rmse(predicted: Floats, truth: Floats) -> float:
    return float(np.sqrt(np.nanmean((predicted - truth) ** 2)))


def trials(data: Path, folder: Path, draws: int) -> dict[str, Iterator[dict[str, float]]]:
    """Nothing is run until its rows are asked for."""
    output = folder / "map.tif"

    def maps(make: Callable[..., Reference], clustered: bool) -> Iterator[dict[str, float]]:
        land = make(data, folder)
        yield from (whole_map(land, clustered, seed, output) for seed in range(draws))

    return {
        f"{make.__name__}, {layout} plots": maps(make, layout == "clustered")
        for make in (foster, example)
        for layout in ("random", "clustered")
    } | {f"{name}, real plots": real_plots(data / name, output) for name in _REAL_PLOTS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=6)
    parser.add_argument("--only", default="")
    arguments = parser.parse_args()
    logging.getLogger("standwise").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in trials(arguments.data, Path(folder), arguments.draws).items():
            if arguments.only in name:
                means = pd.DataFrame(rows).mean()
                print(name, *(f"{key} {mean:.3f}" for key, mean in means.items()), sep="; ")


if __name__ == "__main__":
    main()
