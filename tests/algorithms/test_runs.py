"""Runs that go wrong lose nothing, and leave nothing that looks complete."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import processing
import pytest
from osgeo import gdal, ogr
from qgis.core import QgsProcessingException, QgsProcessingFeedback, QgsRasterLayer
from rasters import features, read_raster, write_features, write_raster
from scenes import forest, write_sentinel2

NOISE = 100 * np.random.default_rng(0).random((300, 300), np.float32)


@pytest.fixture
def dem(tmp_path):
    return write_raster(tmp_path / "dem.tif", NOISE)


@pytest.fixture
def plots(tmp_path):
    places = [(500_005 + step, 4_999_995 - step) for step in range(600)]
    return write_features(tmp_path / "plots.gpkg", features(places, plot=range(600)))


def contents(folder):
    """QGIS notes an input's statistics in a file of its own."""
    paths = (path for path in folder.rglob("*") if not path.name.endswith(".aux.xml"))
    return {path: path.is_file() and path.read_bytes() for path in paths}


@pytest.fixture
def refused(run, tmp_path):
    def refused(message, algorithm, **parameters):
        before = contents(tmp_path)
        with pytest.raises(QgsProcessingException, match=message):
            run(algorithm, **parameters)
        assert contents(tmp_path) == before

    return refused


@pytest.mark.parametrize("suffix", ["tif", "img", "dat", "gpkg", "xlsx", "csv"])
def test_a_disk_that_fills_at_any_point(run, refused, tmp_path, dem, plots, suffix):
    resource = pytest.importorskip("resource")
    output = tmp_path / f"out.{suffix}"
    if suffix in ("tif", "img", "dat"):
        job = {"algorithm": "terrain", "DEM": dem, "TERRAIN": "slope", "OUTPUT": str(output)}
    else:
        job = {"algorithm": "sampleplots", "PLOTS": plots, "RASTERS": [dem], "OUTPUT": str(output)}
    run(**job)
    size, limits = output.stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        for room in (size * 2 // 3, size - 2000, size - 10):
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
            refused("Cannot write", **job)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_no_output_replaces_a_part_of_a_raster(run, refused, tmp_path, dem):
    inner, outer, stored = (str(tmp_path / name) for name in ("a.vrt", "b.vrt", "set.json"))
    gdal.BuildVRT(inner, [dem]).FlushCache()
    gdal.BuildVRT(outer, [inner]).FlushCache()
    QgsRasterLayer(outer)  # QGIS notes a VRT's statistics in the VRT itself
    refused("is an input", "terrain", DEM=outer, OUTPUT=dem)
    run("definepredictors", RASTERS=[outer], OUTPUT=stored)
    refused("is an input", "writepredictors", PREDICTOR_SET=stored, OUTPUT=dem)
    envi = run("terrain", DEM=dem, TERRAIN="elevation", OUTPUT=str(tmp_path / "z.dat"))["OUTPUT"]
    refused(r"z\.hdr' is an input", "terrain", DEM=envi, OUTPUT=str(tmp_path / "z.bsq"))


def test_no_output_replaces_even_an_unused_band_of_a_product(refused, tmp_path):
    product = write_sentinel2(tmp_path / "S2.SAFE", forest(), np.full((48, 48), 4))
    band = str(next(product.rglob("*B04_20m.tif")))
    refused("is an input", "reflectance", FOLDER=str(product), OUTPUT=band)


def test_no_output_replaces_other_layers(run, tmp_path, dem, plots):
    with pytest.raises(QgsProcessingException, match="is an input"):
        run("sampleplots", PLOTS=f"{plots}|layername=layer", RASTERS=[dem], OUTPUT=plots)
    project = write_features(tmp_path / "project.gpkg", features([(0, 0)]))
    with pytest.raises(QgsProcessingException, match="would be lost: layer"):
        run("sampleplots", PLOTS=plots, RASTERS=[dem], OUTPUT=project)
    dataset = ogr.Open(project, 1)
    dataset.CreateLayer("roads")
    del dataset
    with pytest.raises(QgsProcessingException, match="would be lost: layer, roads"):
        run("sampleplots", PLOTS=plots, RASTERS=[dem], OUTPUT=project)
    assert ogr.Open(project).GetLayerCount() == 2


def test_cancelling_keeps_the_earlier_output(run, tmp_path, dem):
    output = run("terrain", DEM=dem, OUTPUT=str(tmp_path / "out.tif"))["OUTPUT"]
    before, feedback = contents(tmp_path), QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda percent: percent > 10 and feedback.cancel())
    parameters = {"DEM": dem, "TERRAIN": "wetness", "OUTPUT": output}
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        processing.run("standwise:terrain", parameters, feedback=feedback)
    assert contents(tmp_path) == before


def test_runs_side_by_side_on_any_threads_agree(run, tmp_path, dem):
    def textures(threads):
        output = str(tmp_path / f"{threads}.tif")
        run("textures", INPUT=dem, WINDOWS="5", THREADS=threads, OUTPUT=output)
        return read_raster(output)

    alone = textures(1)
    with ThreadPoolExecutor(2) as pool:
        for found in pool.map(textures, (2, 5)):
            np.testing.assert_equal(found, alone)
