import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException
from rasters import features, read_raster, write_features, write_raster

from models import STORED
from standwise.core.mapping.model_file import load_model

LINEAR = str(STORED / "models_v1" / "linear.swm")


def test_maps_an_extent_within_a_mask_with_its_intervals(run, tmp_path):
    values = np.random.default_rng(0).normal(size=(3, 30, 40)).astype(np.float32)
    values[0, 10, 10] = -20
    west = (
        "POLYGON ((500000 5000000, 500200 5000000, 500200 4999000, 500000 4999000, 500000 5000000))"
    )
    results = run(
        "applymodel",
        MODEL=LINEAR,
        RASTERS=[write_raster(tmp_path / "in.tif", values, ["x0", "x1", "x2"])],
        MASK=write_features(tmp_path / "mask.gpkg", features([west])),
        EXTENT="500050,500300,4999800,4999980 [EPSG:32633]",
        COVERAGE=80,
        **{name: str(tmp_path / f"{name}.tif") for name in ("OUTPUT", "INTERVAL", "APPLICABILITY")},
    )
    model = load_model(LINEAR)
    expected = model.fitted.intercept + np.tensordot(model.fitted.coefficients, values, 1)
    expected[10, 10], expected[:, 20:] = 0, np.nan
    found = read_raster(results["OUTPUT"])["agb"]
    np.testing.assert_allclose(found, expected[2:20, 5:30], rtol=1e-6)
    assert gdal.Open(results["OUTPUT"]).GetGeoTransform()[::3] == (500_050, 4_999_980)
    bounds = read_raster(results["INTERVAL"])
    np.testing.assert_allclose([bounds["lower"], bounds["upper"]], model.interval(found, 0.8), 1e-6)
    assert read_raster(results["APPLICABILITY"])["inside"][8, 5] == 0
    assert "of the map is outside the area of applicability" in run.log


def test_a_file_that_is_no_model_is_refused(run, tmp_path):
    raster = write_raster(tmp_path / "in.tif", np.ones((4, 4), np.float32))
    with pytest.raises(QgsProcessingException, match=r"Cannot use 'in\.tif' as a model"):
        run("applymodel", MODEL=raster, RASTERS=[raster], OUTPUT=str(tmp_path / "map.tif"))


def test_romeo_malette_from_table_to_map(run, shared_data, tmp_path):
    folder = shared_data / "romeo_malette"
    metrics = read_raster(folder / "als_metrics_20m.tif")
    trained = run(
        "trainmodel",
        TABLE=str(folder / "plots.csv"),
        RESPONSE="AGB_ha",
        PREDICTORS=list(metrics),
        REPEATS=1,
        MODEL=str(tmp_path / "model.swm"),
    )
    assert 0.78 < trained["R2"] < 0.86
    raster, output = str(folder / "als_metrics_20m.tif"), str(tmp_path / "map.tif")
    run("applymodel", MODEL=trained["MODEL"], RASTERS=[raster], OUTPUT=output)
    biomass = read_raster(output)["AGB_ha"]
    valid = ~np.isnan(biomass)
    assert valid.mean() > 0.99
    assert np.corrcoef(biomass[valid], metrics["avg"][valid])[0, 1] > 0.85


@pytest.fixture
def land_cover(tmp_path):
    cover = np.random.default_rng(0).choice([0, 11, 41, 42, 43, 90], (30, 40)).astype(np.uint8)
    return cover, {
        "MODEL": LINEAR,
        "RASTERS": [write_raster(tmp_path / "in.tif", np.ones((3, 30, 40)), ["x0", "x1", "x2"])],
        "MASK": write_raster(tmp_path / "cover.tif", cover),
        "OUTPUT": str(tmp_path / "map.tif"),
    }


@pytest.mark.parametrize(
    ("typed", "mapped"),
    [
        ("43, 41", [41, 43]),
        ("41;42;41", [41, 42]),
        ("41-43", [41, 42, 43]),
        ("ALL", [11, 41, 42, 43, 90]),
        ("0", [0]),
    ],
)
def test_maps_the_chosen_classes_of_land_cover(run, land_cover, typed, mapped):
    cover, parameters = land_cover
    found = read_raster(run("applymodel", **parameters, MASK_CLASSES=typed)["OUTPUT"])["agb"]
    np.testing.assert_array_equal(np.isfinite(found), np.isin(cover, mapped))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"MASK_CLASSES": "forest"}, "ranges such as 30-100"),
        ({"MASK_CLASSES": "50-30"}, "not 50-30"),
        ({}, r"several values other than 0: 11 \(2\.\d ha\), 41 .*MASK_CLASSES"),
        ({"MASK_CLASSES": "41", "MASK": None}, "needs a raster"),
        ({"MASK_CLASSES": "7"}, "mask"),
    ],
)
def test_classes_that_cannot_be_mapped_are_refused(run, land_cover, changes, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        run("applymodel", **land_cover[1] | changes)
