"""Sampling at plots, and summing a map over zones, beside exactextract and GRASS."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from osgeo import ogr

from standwise.core.estimation.estimates import estimate_area
from standwise.core.plots.sampling import sample_plots
from standwise.core.predictors.predictor_set import gather
from standwise.core.raster.crs import epsg, spatial_reference
from standwise.core.raster.shapes import point_geometry, read_features
from standwise.core.tables.features import Features

from .canopy_images import canopy, write_image
from .harness import Case, PeerMissing, processing_run, qgis_process


def cases(folder: Path, quick: bool) -> Iterator[Case]:
    side, count = (100, 30) if quick else (3000, 800)
    values = 200 + 40 * canopy(side)
    image = write_image(folder / "image.tif", [values + band for band in range(10)])
    plots, circles = (write_plots(folder, side, count, radius) for radius in (0, 15))
    many = write_plots(folder, side, 10 * count, 0)
    size = f"{count} circles, 10 bands of {side}²"
    yield Case(
        "Sampling rasters",
        size,
        partial(_sample, plots, image),
        {"exactextract": partial(_exactextract, image, circles)},
        tenfold=partial(_sample, many, image),
    )
    parameters = {
        "PLOTS": plots,
        "RASTERS": [str(image)],
        "RADIUS": 15,
        "OUTPUT": folder / "t.gpkg",
    }
    for interface, run in (("processing.run", processing_run), ("qgis_process", qgis_process)):
        yield Case(
            "Sampling rasters", size, partial(run, "sampleplots", **parameters), interface=interface
        )

    biomass = write_image(folder / "map.tif", [values], ["agb"])
    zones = write_plots(folder, side, 200, side / 2.5)
    size = f"200 zones on {side}²"
    yield Case(
        "Area estimates",
        size,
        lambda: estimate_area(biomass, read_features(plots), read_features(zones)),
        {"exactextract (means only)": partial(_exactextract, biomass, zones)},
    )
    parameters = {"MAP": biomass, "PLOTS": plots, "ZONES": zones, "OUTPUT": folder / "e.csv"}
    for interface, run in (("processing.run", processing_run), ("qgis_process", qgis_process)):
        yield Case(
            "Area estimates", size, partial(run, "estimatearea", **parameters), interface=interface
        )


def random_plots(side: int, count: int) -> Features:
    """Points on the grid of `write_image`."""
    random = np.random.default_rng(0)
    places = (500_000, 5_000_000) + random.uniform(0.05, 0.95, (count, 2)) * side * (10, -10)
    observed = random.normal(200, 30, count)
    table = pd.DataFrame({"observed": observed})
    return Features(table, tuple(point_geometry(x, y) for x, y in places.tolist()), epsg(32633))


def write_plots(folder: Path, side: int, count: int, radius: float) -> Path:
    plots, path = random_plots(side, count), folder / f"plots_{count}_{radius}.gpkg"
    dataset = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    layer = dataset.CreateLayer("plots", spatial_reference(plots.crs))
    for name in plots.table:
        layer.CreateField(ogr.FieldDefn(name, ogr.OFTReal))
    layer.StartTransaction()
    for wkb, values in zip(plots.geometries, plots.table.to_numpy().tolist(), strict=True):
        feature, point = ogr.Feature(layer.GetLayerDefn()), ogr.CreateGeometryFromWkb(wkb)
        feature.SetGeometry(point.Buffer(radius) if radius else point)
        for column, value in enumerate(values):
            feature.SetField(column, value)
        layer.CreateFeature(feature)
    layer.CommitTransaction()
    return path


def _sample(plots: Path, image: Path) -> None:
    sample_plots(read_features(plots), gather([image]), radius=15)


def _exactextract(raster: Path, polygons: Path) -> None:
    try:
        from exactextract import exact_extract
    except ImportError:
        raise PeerMissing("exactextract") from None
    exact_extract(str(raster), str(polygons), "mean")
