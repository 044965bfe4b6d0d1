"""NODATA, and the inputs that say how rasters are read, reach every algorithm."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsProcessingModelAlgorithm
from rasters import features, read_raster, write_features, write_raster
from scenes import cells, forest, write_sentinel2

from standwise.core.predictors.predictor_set import load_predictors

RAMP = np.tile(np.arange(1.0, 41), (40, 1))


def test_every_algorithm_that_reads_rasters_has_nodata(provider):
    for algorithm in provider.algorithms():
        if isinstance(algorithm, QgsProcessingModelAlgorithm):  # its steps have it
            continue
        kinds = {p.name(): p.type() for p in algorithm.parameterDefinitions()}
        reads = {"raster", "multilayer", "layer"} & {*kinds.values()}
        if reads or kinds.get("PREDICTOR_SET") == "file":
            assert "NODATA" in kinds, algorithm.name()


@pytest.mark.parametrize(
    ("nodata", "in_raster", "in_dem"),
    [
        (None, [-9999], [-9999]),
        (3, [3, -9999], [3, -9999]),
        ("none, 3 4", [3, 4], [3, 4]),
        ("rasters=3,4; DEM=5", [3, 4, -9999], [5, -9999]),
    ],
)
def test_nodata_for_all_inputs_or_for_one(run, tmp_path, nodata, in_raster, in_dem):
    stored = np.where(RAMP == 20, -9999, RAMP)
    raster, dem = (write_raster(tmp_path / f"{name}.tif", stored) for name in "ab")
    given = {"RASTERS": [raster], "DEM": dem, "TERRAIN": "elevation", "NODATA": nodata}
    defined = run("definepredictors", **given, OUTPUT=str(tmp_path / "set.json"))["OUTPUT"]
    out = str(tmp_path / "out.tif")
    run("writepredictors", PREDICTOR_SET=defined, NODATA="9", OUTPUT=out)
    for found, gaps in zip(read_raster(out).values(), (in_raster, in_dem), strict=True):
        np.testing.assert_array_equal(np.isnan(found), np.isin(stored, [*gaps, 9]))


def test_nodata_reaches_the_files_of_a_product(run, tmp_path):
    product = write_sentinel2(tmp_path / "S2.SAFE", forest(), np.full((48, 48), 4))
    (stored,) = read_raster(next(product.rglob("*B04_10m*"))).values()
    out = str(tmp_path / "out.tif")
    run("reflectance", FOLDER=str(product), BAND_NAMES="B4", NODATA=int(stored[9, 9]), OUTPUT=out)
    np.testing.assert_array_equal(np.isnan(read_raster(out)["B4"]), stored == stored[9, 9])


@pytest.mark.parametrize("nodata", ["zero", "IMAGE=0"])
def test_mistyped_nodata_is_refused(run, tmp_path, nodata):
    dem = write_raster(tmp_path / "a.tif", RAMP)
    with pytest.raises(QgsProcessingException, match="NODATA"):
        run("terrain", DEM=dem, NODATA=nodata, OUTPUT=str(tmp_path / "out.tif"))


@pytest.mark.parametrize("pixels_a_cell", [1, 5])
def test_one_step_takes_a_canopy_classes_and_the_unit_of_heights(run, tmp_path, pixels_a_cell):
    random = np.random.default_rng(0)
    feet, types = random.uniform(10, 100, RAMP.shape), 1 + (RAMP > 20)
    truth = 2 * feet + 80 * types
    rows, columns = random.integers(0, 40, (2, 40))
    places = list(zip(500_005 + 10 * columns, 4_999_995 - 10 * rows, strict=True))
    canopy = np.kron(feet, np.ones((pixels_a_cell,) * 2))
    results = run(
        "mapbiomass",
        PLOTS=write_features(tmp_path / "p.gpkg", features(places, agb=truth[rows, columns])),
        RESPONSE="agb",
        CANOPY=write_raster(tmp_path / "c.tif", canopy, transform=cells(10 / pixels_a_cell)),
        CLASSES=[write_raster(tmp_path / "t.tif", np.uint8(types), ["type"])],
        HEIGHT_UNIT="ft",
        OUTPUT=str(tmp_path / "map.tif"),
        PREDICTOR_SET=str(tmp_path / "set.json"),
    )
    assert np.abs(read_raster(results["OUTPUT"])["agb"] - truth).mean() < 8
    used = load_predictors(results["PREDICTOR_SET"]).select(["zmean", "type_is_2"])
    found = used.graph().stack(used.grid.window)
    np.testing.assert_allclose(found, [0.3048 * feet, types == 2], atol=1e-4)
