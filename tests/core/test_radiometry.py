"""Scale, offset, sensor and band names: the right value or a stop."""

import numpy as np
import pytest
from osgeo import gdal
from rasters import write_raster
from scenes import computed, forest, patches, write_stack

from standwise.core.errors import InputError
from standwise.core.predictors.optical.image import Optics, open_image
from standwise.core.predictors.optical.indices import index_predictors
from standwise.core.predictors.optical.scene import clear_reflectance, stored_scene
from standwise.core.predictors.predictor_set import PredictorSet

BANDS = forest()
FOUR = {code: BANDS[code] for code in ("B2", "B3", "B4", "B8")}
SIX = {**FOUR, "B11": BANDS["B11"], "B12": BANDS["B12"]}
NDVI = (BANDS["B8"] - BANDS["B4"]) / (BANDS["B8"] + BANDS["B4"])
# Blue, green, red, near infrared and the two shortwave bands.
OTHER_GROUND = {
    "sand": (0.16, 0.25, 0.36, 0.44, 0.58, 0.52),
    "red desert": (0.11, 0.16, 0.30, 0.43, 0.52, 0.44),
    "snow": (0.85, 0.84, 0.82, 0.72, 0.12, 0.11),
    "snowy forest": (0.42, 0.41, 0.40, 0.55, 0.10, 0.09),
    "clear water": (0.04, 0.03, 0.012, 0.004, -0.003, -0.002),
    "muddy water": (0.08, 0.14, 0.17, 0.07, 0.01, 0.005),
    "burn": (0.04, 0.055, 0.07, 0.10, 0.22, 0.21),
    "savanna": (0.06, 0.09, 0.12, 0.26, 0.33, 0.22),
}


def ndvi(path, optics=None):
    image = open_image(path, optics)
    return computed(PredictorSet(image.grid, tuple(index_predictors(image, ["NDVI"]))))["NDVI"]


def declare(path, scale, offset):
    with gdal.Open(path, gdal.GA_Update) as dataset:
        for number in range(1, dataset.RasterCount + 1):
            dataset.GetRasterBand(number).SetScale(scale)
            dataset.GetRasterBand(number).SetOffset(offset)
    return path


def changed(bands, scale, offset):
    return {name: band * scale + offset for name, band in bands.items()}


LANDSAT_NUMBERS = dict(
    zip([f"SR_B{n}" for n in range(2, 8)], changed(SIX, 1 / 2.75e-5, 7273).values(), strict=True)
)


@pytest.mark.parametrize(
    ("bands", "shift", "optics"),
    [
        (FOUR, 1000, Optics()),
        (BANDS, 1000, Optics(scale=1e-4)),
        (changed(FOUR, 1, 0.1), None, Optics()),
        (changed(FOUR, 1, -0.1), None, Optics()),
        (dict(zip(["blue", "green", "red", "nir"], FOUR.values(), strict=True)), 1000, Optics()),
        (LANDSAT_NUMBERS, None, Optics()),
        (LANDSAT_NUMBERS, None, Optics(scale=2.75e-5)),
    ],
)
def test_an_offset_in_doubt_stops_an_index_by_name_and_drops_the_others(
    tmp_path, log, bands, shift, optics
):
    image = open_image(write_stack(tmp_path / "a.tif", bands, shift), optics)
    for names, formulas in ((["NDVI"], ""), ([], "mine = nir / red")):
        with pytest.raises(InputError, match="OFFSET"):
            index_predictors(image, names, formulas)
    assert index_predictors(image) == []
    assert "indices are left out" in log.warnings[0]


def test_the_user_wins_unless_reflectance_turns_negative(tmp_path):
    with pytest.raises(InputError, match="Set OFFSET to 0"):
        ndvi(write_stack(tmp_path / "a.tif", FOUR, 0), Optics(scale=1e-4, offset=-0.1))
    raised = changed(FOUR, 1, 0.1)
    expected = (raised["B8"] - raised["B4"]) / (raised["B8"] + raised["B4"])
    for optics in (Optics(offset=0), Optics(scale=1e-4, offset=0)):
        found = ndvi(write_stack(tmp_path / "b.tif", FOUR, 1000), optics)
        np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("shift", [0, 1000])
@pytest.mark.parametrize("declared", [(1, 0), (1e-4, 0), (1e-4, -0.1)])
def test_pixels_give_one_reflectance_whatever_the_metadata_says(tmp_path, shift, declared):
    classes = np.where(np.indices((48, 48))[0] < 40, 9, 4)
    cloudy = {name: np.where(classes == 9, band + 0.12, band) for name, band in SIX.items()}
    path = declare(write_stack(tmp_path / "a.tif", cloudy, shift), *declared)
    quality = write_raster(tmp_path / "scl.tif", classes.astype(np.uint8))
    image = clear_reflectance(stored_scene(path), quality=quality, trust_pixels=True)
    found = computed(PredictorSet(image.grid, image.bands))
    np.testing.assert_allclose(found["B4"], np.where(classes == 4, SIX["B4"], np.nan), atol=1e-6)


@pytest.mark.parametrize("ground", OTHER_GROUND)
@pytest.mark.parametrize("count", [4, 6])
def test_other_ground_raises_no_alarm(tmp_path, log, ground, count):
    levels = list(zip(SIX, OTHER_GROUND[ground], strict=True))[:count]
    bands = {code: np.round(level * (1 + 0.1 * patches(48, 0)), 4) for code, level in levels}
    expected = (bands["B8"] - bands["B4"]) / (bands["B8"] + bands["B4"])
    numbers = declare(write_stack(tmp_path / "b.tif", bands, 1000), 1e-4, -0.1)
    for path in (write_stack(tmp_path / "a.tif", bands), numbers):
        np.testing.assert_allclose(ndvi(path), expected, atol=1e-5)
    assert not log.warnings


@pytest.mark.parametrize("declared", [(1e-4, -0.7), (2.75e-5, -0.2)])
def test_metadata_that_cannot_be_true_stops(tmp_path, declared):
    with pytest.raises(InputError, match="OFFSET"):
        ndvi(declare(write_stack(tmp_path / "a.tif", SIX, 0), *declared))


def test_haze_is_not_taken_for_a_second_offset(tmp_path):
    path = declare(write_stack(tmp_path / "a.tif", changed(SIX, 1, 0.1), 1000), 1e-4, -0.1)
    assert not open_image(path).doubt


def test_a_desert_does_not_show_its_offset(tmp_path):
    bands = dict(zip(SIX, np.multiply.outer(OTHER_GROUND["sand"], np.ones((9, 9))), strict=True))
    with pytest.raises(InputError, match="Give SCALE and OFFSET"):
        clear_reflectance(
            stored_scene(write_stack(tmp_path / "a.tif", bands, 0)), trust_pixels=True
        )


def test_a_real_scene_with_its_offset(shared_data):
    with pytest.raises(InputError, match="OFFSET"):
        ndvi(shared_data / "sentinel2_amazon" / "s2_12band_dn_wgs84.tif")


@pytest.mark.parametrize(
    "names",
    [
        "B2_median B3_median B4_median B8_median",
        "2024_B02_(Raw) 2024_B03_(Raw) 2024_B04_(Raw) 2024_B08_(Raw)",
        "blue green red nir08",
        "Blue_mean Green_mean Red_mean NIR_Narrow",
        "490nm 560nm 665nm 0.842um",
        "B4_stdDev B8_contrast B4 B8",
        "B4_p90 B8_p90 B4_median B8_median",
        "SR_B2 SR_B3 SR_B4 SR_B5",
        "SR_B1 SR_B2 SR_B3 SR_B4",
        "sr_band1 sr_band2 sr_band3 sr_band4",
        "B2 B5 B4 B8",
    ],
)
def test_names_of_exports_and_subsets(tmp_path, names):
    path = write_stack(tmp_path / "a.tif", FOUR, names=names.split())
    np.testing.assert_allclose(ndvi(path), NDVI, atol=1e-6)


def test_a_subset_of_landsat_8_that_is_named_like_landsat_5(tmp_path):
    values = [BANDS[code] for code in ("B2", "B2", "B3", "B4", "B8", "B12")]
    path = write_raster(tmp_path / "a.tif", values, [f"SR_B{n}" for n in (1, 2, 3, 4, 5, 7)])
    np.testing.assert_allclose(ndvi(path), NDVI, atol=1e-6)


def test_envi_wavelengths(tmp_path):
    gdal.Translate(
        tmp_path / "a.img", write_stack(tmp_path / "a.tif", FOUR, names=[]), format="ENVI"
    )
    with (tmp_path / "a.hdr").open("a") as header:
        header.write("wavelength units = Micrometers\nwavelength = {0.48, 0.56, 0.655, 0.865}\n")
    np.testing.assert_allclose(ndvi(tmp_path / "a.img"), NDVI, atol=1e-6)


def test_names_are_found_through_mosaics(tmp_path):
    files = [write_raster(tmp_path / f"x & y_{code}.tif", FOUR[code]) for code in ("B8", "B4")]
    gdal.BuildVRT(tmp_path / "stack.vrt", files, separate=True).Close()
    gdal.BuildVRT(tmp_path / "mosaic.vrt", [tmp_path / "stack.vrt"]).Close()
    gdal.BuildVRT(tmp_path / "tiles.vrt", [write_stack(tmp_path / "a.tif", FOUR)]).Close()
    for name in ("stack.vrt", "mosaic.vrt", "tiles.vrt"):
        np.testing.assert_allclose(ndvi(tmp_path / name), NDVI, atol=1e-6)


@pytest.mark.parametrize(
    ("codes", "names", "sensor", "cause"),
    [
        (list(BANDS), None, "landsat8", "names are those of Sentinel-2"),
        (list(SIX), "SR_B2 SR_B3 SR_B4 SR_B5 SR_B6 SR_B7", "landsat5", "those of Landsat 8"),
        (["B2", *SIX], "B1 B2 B3 B4 B5 B6 B7", "landsat5", "bright in another band"),
        (list(SIX), "B1 B2 B3 B4 B5 B7", "landsat8", "bright in another band"),
        (["B8", "B4", "B3", "B2"], "", "sentinel2", "bright in another band"),
        (list(FOUR), "B1_blue B2_green B3_red B4_nir", "landsat8", "marked as"),
    ],
)
def test_a_sensor_is_checked_against_names_and_values(tmp_path, codes, names, sensor, cause):
    names = codes if names is None else names.split()
    path = write_raster(tmp_path / "a.tif", [BANDS[code] for code in codes], names)
    with pytest.raises(InputError, match=cause):
        open_image(path, Optics(sensor))


def test_real_digital_numbers_show_their_sensor(shared_data):
    path = shared_data / "landsat5_para" / "tm_7band_dn.tif"
    assert open_image(path, Optics("landsat5")).roles["nir"] == "B4"
    with pytest.raises(InputError, match="bright in another band"):
        open_image(path, Optics("landsat8"))
