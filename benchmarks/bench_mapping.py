"""Mapping a model file to file, and the dissimilarity index, beside scikit-learn and SciPy.

The peer of a map reads the whole raster with GDAL, predicts on every core and writes a GeoTIFF.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from osgeo import gdal
from scipy.spatial import KDTree
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import pairwise_distances_argmin_min

from standwise.core.execution.runtime import available_cores
from standwise.core.execution.tasks import map_tasks
from standwise.core.mapping.matching import match_predictors
from standwise.core.mapping.model import Model
from standwise.core.mapping.prediction import predict_map
from standwise.core.mapping.training import train
from standwise.core.raster.grid import Grid
from standwise.core.raster.writing import raster_writer
from standwise.core.tables.plot_table import PlotTable
from standwise.core.validation.comparison import validate
from standwise.core.validation.method import Method
from standwise.core.validation.splits import Validation

from .bench_forest import DISTINCT_SPLIT, simulated
from .harness import Case

NAMES = tuple(f"x{column}" for column in range(9))
CORES = available_cores()


def scene(path: Path, height: int, width: int) -> Path:
    grid = Grid("", (0, 10, 0, 0, 0, -10), height, width)
    with raster_writer(path, grid, NAMES) as write:
        for seed, tile in enumerate(grid.tiles()):
            write(tile, simulated(tile.size, len(NAMES), seed)[0].T.reshape(-1, *tile.shape))
    return path


def forest(plots: int, trees: int) -> Model:
    table = PlotTable(*simulated(plots, len(NAMES)), NAMES, "agb", np.arange(plots))
    plan = Validation(folds=5, repeats=1).design(table)
    return train(table, plan, validate(table, Method(settings={"trees": trees}), plan)).model


def our_map(model: Model, raster: Path) -> None:
    predict_map(model, match_predictors(model, [raster]), raster.with_name("our_map.tif"))


def peer_map(peer: RandomForestRegressor, raster: Path) -> None:
    bands = gdal.Open(str(raster)).ReadAsArray()
    predicted = peer.predict(bands.reshape(len(bands), -1).T).reshape(bands.shape[1:])
    options = ["TILED=YES", "COMPRESS=ZSTD", "ZSTD_LEVEL=1"]
    output = gdal.GetDriverByName("GTiff").Create(
        str(raster.with_name("peer_map.tif")), *predicted.shape[::-1], 1, gdal.GDT_Float32, options
    )
    output.GetRasterBand(1).WriteArray(predicted)
    output.FlushCache()


def dissimilarity(model: Model, pixels: int) -> Case:
    domain = model.domain
    X = np.asfortranarray(simulated(pixels, len(NAMES), seed=1)[0], np.float32)
    peers = {
        "SciPy KDTree": lambda: KDTree(domain.plots).query(domain.scaling(X), workers=CORES),
        "scikit-learn": lambda: pairwise_distances_argmin_min(domain.scaling(X), domain.plots),
    }
    return Case(
        "Dissimilarity index",
        f"{pixels:,} pixels, {len(domain.plots):,} plots",
        lambda: list(map_tasks(domain.dissimilarity, np.array_split(X, 8))),
        peers,
    )


def cases(folder: Path, quick: bool) -> Iterator[Case]:
    side, trees = (64, 10) if quick else (1024, 500)
    small, large = scene(folder / "map.tif", side, side), scene(folder / "10.tif", 10 * side, side)
    for plots, target in [(50, 15)] if quick else [(200, 15), (1000, 5)]:
        model = forest(plots, trees)
        peer = RandomForestRegressor(
            trees, max_features=1 / 3, min_samples_split=DISTINCT_SPLIT, n_jobs=CORES
        ).fit(*simulated(plots, len(NAMES)))
        yield Case(
            "Forest map, file to file",
            f"{side}², {trees} trees from {plots:,} plots",
            partial(our_map, model, small),
            {"scikit-learn": partial(peer_map, peer, small)},
            target,
            tenfold=partial(our_map, model, large),
        )
        yield dissimilarity(model, side**2)
