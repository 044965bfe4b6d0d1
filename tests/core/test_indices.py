import numpy as np
import pytest
from osgeo import gdal
from rasters import write_raster
from scenes import FOREST, computed, forest, stored, write_stack

from standwise.core.errors import InputError
from standwise.core.predictors.optical.catalog import INDICES
from standwise.core.predictors.optical.image import Optics, open_image
from standwise.core.predictors.optical.indices import index_predictors
from standwise.core.predictors.optical.sensors import SENSORS, recognise_sensor
from standwise.core.predictors.predictor_set import PredictorSet

SHIFTED = Optics(scale=0.0001, offset=-0.1)
BANDS = forest()
NDVI = (BANDS["B8"] - BANDS["B4"]) / (BANDS["B8"] + BANDS["B4"])
SAVI = 1.5 * (BANDS["B8"] - BANDS["B4"]) / (BANDS["B8"] + BANDS["B4"] + 0.5)


def indices(path, optics=None, *arguments, **keywords):
    image = open_image(path, optics)
    predictors = index_predictors(image, *arguments, **keywords)
    return computed(PredictorSet(image.grid, tuple(predictors)))


def test_every_index_at_one_pixel(tmp_path):
    path = write_stack(tmp_path / "a.tif", {name: [[value]] for name, value in FOREST.items()})
    lai = -np.log((0.82 - 0.39 / 0.84) / 0.78) / 0.6
    expected = {
        **{"NDVI": 26 / 34, "EVI": 0.65 / 1.315, "SAVI": 0.39 / 0.84, "ARVI": 25 / 35},
        **{"MSAVI2": (1.6 - 0.48**0.5) / 2, "GARI": 233 / 367, "GCI": 5, "GDVI": 0.25},
        **{"GNDVI": 25 / 35, "GRVI": 6, "RGVI": -1 / 9, "SR": 7.5, "DVI": 0.26, "RENDVI": 13 / 31},
        **{"RECI": 21 / 9, "RESR": 30 / 9, "NDMI": 14 / 46, "NBR": 22 / 38, "NIRv": 7.8 / 34},
        **{"LAI": lai, "FPAR": 1 - np.exp(-0.4 * lai), "ALBEDO": 0.14534, "FSR": 854.66},
        **{"TCB": 0.313151, "TCG": 0.130136, "TCW": -0.109319},
    }
    found = {name: values.item() for name, values in indices(path, irradiance=1000).items()}
    assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("sensor", SENSORS.values())
def test_tasseled_cap_weights_are_a_rotation(sensor):
    weights = np.array(sensor.tasseled_cap)
    np.testing.assert_allclose(weights @ weights.T, np.eye(3), atol=0.002)


def test_needs_scale_marks_the_indices_that_a_factor_changes(tmp_path):
    halved = write_stack(tmp_path / "b.tif", {name: band / 2 for name, band in BANDS.items()})
    one = indices(write_stack(tmp_path / "a.tif", BANDS), irradiance=800)
    other = indices(halved, irradiance=800)
    for name, index in INDICES.items():
        assert np.allclose(one[name], other[name], atol=1e-5) != index.needs_scale, name


def test_leaf_area_has_no_holes(tmp_path):
    path = write_stack(tmp_path / "a.tif", {"red": [[0.01, 0.1]], "nir": [[0.9, 0.02]]})
    assert indices(path, None, ["lai"])["LAI"].tolist() == [[10, 0]]


def test_an_unknown_scale_gives_only_ratios(tmp_path, log):
    path = write_stack(tmp_path / "a.tif", BANDS, shift=0)
    found = indices(path)
    assert list(found) == [name for name, index in INDICES.items() if not index.needs_scale]
    np.testing.assert_allclose(found["NDVI"], NDVI, atol=1e-6)
    assert not log.warnings
    for asked in ({"names": ["EVI"]}, {"names": [], "formulas": "2 * savi"}):
        with pytest.raises(InputError, match="Give SCALE"):
            indices(path, **asked)


@pytest.mark.parametrize("told", ["user", "gdal", "both", "tags", "stale"])
def test_scale_and_offset_are_applied_once(tmp_path, log, told):
    path = write_stack(tmp_path / "a.tif", BANDS, shift=None if told == "stale" else 1000)
    dataset = gdal.Open(path, gdal.GA_Update)
    for band in map(dataset.GetRasterBand, range(1, 11)):
        if told in ("gdal", "both", "stale"):
            band.SetScale(0.0001)
            band.SetOffset(-0.1)
        if told == "tags":
            dataset.SetMetadataItem("BOA_QUANTIFICATION_VALUE", "10000")
            band.SetMetadataItem("BOA_ADD_OFFSET", "-1000")
    dataset.FlushCache()
    found = indices(path, SHIFTED if told in ("user", "both") else None)
    np.testing.assert_allclose(found["SAVI"], SAVI, atol=1e-6)
    assert not log.warnings


@pytest.mark.parametrize(
    ("shift", "optics", "cause"),
    [
        (None, SHIFTED, "reflectance already"),
        (None, Optics(scale=0.0001), "reflectance already"),
        (1000, Optics(scale=10_000), "runs from 0 to 1"),
        (1000, Optics(scale=0), "runs from 0 to 1"),
        (1000, Optics(scale=0.0001, offset=-1000), "added after scaling"),
    ],
)
def test_an_impossible_scale_is_refused(tmp_path, shift, optics, cause):
    with pytest.raises(InputError, match=cause):
        open_image(write_stack(tmp_path / "a.tif", BANDS, shift), optics)


def test_zero_is_nodata_in_shifted_values(tmp_path):
    values = stored(list(BANDS.values()))
    values[:, 5, 7] = 0
    found = indices(write_raster(tmp_path / "a.tif", values, list(BANDS)), SHIFTED)
    assert np.argwhere(np.isnan(found["NDVI"])).tolist() == [[5, 7]]


@pytest.mark.parametrize(
    ("names", "optics"),
    [
        (["B02", "B03", "B04", "B08"], Optics()),
        (["Blue", "Green", "RED", "Near infrared"], Optics()),
        (["B2", "B3", "B4", "B5"], Optics("landsat8")),
        (["B1", "B2", "B3", "B4"], Optics("landsat5")),
        ([], Optics("sentinel2")),
        (["w", "x", "y", "z"], Optics(roles="red=3, NIR=Z")),
    ],
)
def test_roles(tmp_path, names, optics):
    four = {name: BANDS[name] for name in ("B2", "B3", "B4", "B8")}
    found = indices(write_stack(tmp_path / "a.tif", four, names=names), optics)
    np.testing.assert_allclose(found["NDVI"], NDVI, atol=1e-6)
    assert "NBR" not in found


@pytest.mark.parametrize(
    ("file", "bands", "sensor"),
    [
        ("a.tif", "B1 B2 B3 B4 B5 B6 B7", ""),
        ("a.tif", "B1 B2 B3 B4 B5 B6 B7 B8 B9 B10 B11", ""),
        ("a.tif", " ".join(f"B{number}" for number in range(1, 60)), ""),
        ("a.tif", "SR_B1 SR_B2 SR_B3 SR_B4 SR_B5 ST_B6 SR_B7", "landsat5"),
        ("a.tif", "SR_B2 SR_B3 SR_B4 SR_B5 SR_B6 SR_B7", "landsat8"),
        ("LE07_stack.tif", "B3 B4", "landsat7"),
    ],
)
def test_a_sensor_is_recognised_only_when_certain(file, bands, sensor):
    assert recognise_sensor(file, bands.split()) == sensor


@pytest.mark.parametrize(
    ("optics", "cause"),
    [
        (Optics(), "needs the nir band"),
        (Optics("sentinel2"), "not named as Sentinel-2"),
        (Optics(roles="rot=1"), "The roles are"),
        (Optics(roles="red=9"), "no band named '9'"),
    ],
)
def test_unknown_roles_are_explained(tmp_path, optics, cause):
    path = write_stack(tmp_path / "a.tif", {"x": BANDS["B4"], "y": BANDS["B8"]})
    with pytest.raises(InputError, match=cause):
        indices(path, optics, ["NDVI"])


def test_own_formulas_use_bands_roles_and_indices(tmp_path):
    path = write_stack(tmp_path / "a.tif", BANDS, shift=1000)
    found = indices(path, SHIFTED, [], "mine = (B08 - red) / ndvi")
    np.testing.assert_allclose(found["mine"], BANDS["B8"] + BANDS["B4"], atol=1e-6)
    with pytest.raises(InputError, match="named 'B99'"):
        indices(path, SHIFTED, [], "B99 * 2")


def test_real_whole_numbers_give_the_indices_of_reflectance(shared_data, tmp_path):
    folder = shared_data / "sentinel2_amazon"
    image = open_image(folder / "s2_10band_refl_utm.tif")
    expected = computed(PredictorSet(image.grid, tuple(index_predictors(image))))
    numbers = open_image(folder / "s2_12band_dn_wgs84.tif", SHIFTED, "nearest")
    found = computed(PredictorSet(image.grid, tuple(index_predictors(numbers))))
    assert list(found) == list(expected)
    for name, values in found.items():
        np.testing.assert_allclose(values, expected[name], rtol=1e-4, atol=1e-5, err_msg=name)
