"""Height metrics, file to file, beside lidR and terra."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from standwise.core.execution.runtime import available_cores
from standwise.core.plots.canopy_metrics import canopy_metrics
from standwise.core.plots.cloud_metrics import cloud_metrics
from standwise.core.plots.height_table import HeightPlots
from standwise.core.predictors.lidar.height_metrics import HeightMetrics
from standwise.core.predictors.lidar.survey import open_survey
from tests.clouds import BOTTOM, LEFT, forest, on_slope, write_cloud
from tests.rasters import features, write_features, write_raster

from .canopy_images import canopy
from .harness import Case, processing_run, qgis_process, r_seconds

DENSITY = 5
LIDR = f"library(lidR); set_lidr_threads({available_cores()}); options(lidR.progress=FALSE)"


def cases(folder: Path, quick: bool) -> Iterator[Case]:
    yield from _clouds(folder, 80 if quick else 1000)
    yield from _canopy(folder, 80 if quick else 3000)


def _clouds(folder: Path, side: int) -> Iterator[Case]:
    returns, out = forest(side, DENSITY), folder / "metrics.tif"
    size = f"{len(returns):,} returns"
    level = write_cloud(folder / "level.laz", returns)
    tiles = folder / "tiles"
    tiles.mkdir()
    for tile in range(10):
        write_cloud(tiles / f"{tile}.laz", returns + np.array([tile * side, 0, 0, 0, 0]))
    for work, cloud, normalise in (
        ("LAZ", level, ""),
        ("LAS", write_cloud(folder / "level.las", returns), ""),
        (
            "LAZ, normalising",
            write_cloud(folder / "raw.laz", on_slope(returns)),
            "las <- normalize_height(las, tin());",
        ),
    ):
        script = (
            f"las <- readLAS('{cloud}', select='xyzrc'); {normalise}"
            "cells <- pixel_metrics(las, .stdmetrics_z, 20);"
            f"terra::writeRaster(cells, '{folder}/lidr.tif', overwrite=TRUE)"
        )
        yield Case(
            f"Cloud metrics, {work}",
            size,
            partial(_cloud, cloud, out),
            {"lidR": partial(r_seconds, LIDR, script)},
            target=5,
            tenfold=partial(_cloud, tiles, out) if work == "LAZ" else None,
        )
    centres = np.random.default_rng(0).uniform(12, side - 12, (side // 5, 2))
    plots = features((centres + np.array([LEFT, BOTTOM])).tolist(), id=range(len(centres)))
    layer = write_features(folder / "plots.gpkg", plots)
    script = (
        f"plot_metrics(readLAS('{level}', select='xyzrc'), .stdmetrics_z, "
        f"sf::st_read('{layer}', quiet=TRUE), radius=11.28)"
    )
    yield Case(
        f"Cloud metrics, {len(centres)} plots",
        size,
        partial(_cloud, level, None, HeightPlots(plots, 11.28)),
        {"lidR": partial(r_seconds, LIDR, script)},
        target=5,
    )
    for interface, run in (("processing.run", processing_run), ("qgis_process", qgis_process)):
        ours = partial(run, "pointcloudmetrics", INPUT=level, OUTPUT=out)
        yield Case("Cloud metrics, LAZ", size, ours, interface=interface)


def _cloud(cloud: Path | str, out: Path | None, plots: HeightPlots | None = None) -> None:
    cloud_metrics(open_survey(cloud), HeightMetrics(), out, 20, plots)


def _canopy(folder: Path, side: int) -> Iterator[Case]:
    heights = np.clip(15 + 8 * canopy(side), 0, None)
    chm = write_raster(folder / "chm.tif", heights, transform=(LEFT, 1, 0, BOTTOM, 0, -1))
    script = (
        f"terra::aggregate(terra::rast('{chm}'), 20, function(z) unlist(stdmetrics_z(z)), "
        f"filename='{folder}/terra.tif', overwrite=TRUE)"
    )
    yield Case(
        "Canopy metrics, 20 m cells",
        f"{side}²",
        lambda: canopy_metrics(chm, HeightMetrics(), 20)[0].write(folder / "canopy.tif"),
        {"terra with lidR": partial(r_seconds, LIDR, script)},
    )
