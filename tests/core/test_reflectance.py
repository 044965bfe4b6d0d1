import shutil

import numpy as np
import pytest
from rasters import write_raster
from scenes import FOREST, computed, forest, write_landsat8, write_sentinel2, write_stack

from standwise.core.errors import InputError
from standwise.core.predictors.optical.image import Optics, open_image
from standwise.core.predictors.optical.reflectance import reflectance

BANDS = forest()
LANDSAT = dict(enumerate((BANDS[b] for b in ("B2", "B2", "B3", "B4", "B8", "B11", "B12")), start=1))
# Each class of SCL fills four rows.
CLASSES = np.arange(12).repeat(4)[:, None] * np.ones(48, int)
CLEAR = np.full((48, 48), 21824)


@pytest.mark.parametrize("shift", [0, 1000])
def test_sentinel2_follows_its_metadata_and_not_its_date(tmp_path, log, shift):
    folder = write_sentinel2(tmp_path / "S2A.SAFE", BANDS, CLASSES, shift)
    found = computed(reflectance(folder, resampling="nearest"))
    assert list(found) == list(FOREST)
    clear = np.where(np.isin(CLASSES, [4, 5]), 1, np.nan)
    np.testing.assert_allclose(found["B4"], BANDS["B4"] * clear, atol=1e-6)
    coarse = BANDS["B11"][::2, ::2].repeat(2, 0).repeat(2, 1)
    np.testing.assert_allclose(found["B11"], coarse * clear, atol=1e-6)
    assert "zenith is 31.50° and its azimuth 152.25°" in log.text
    assert not log.warnings


def test_dark_pixels_overrule_metadata_whose_offset_was_removed(tmp_path, log):
    folder = write_sentinel2(tmp_path / "a", BANDS, CLASSES, shift=0)
    shutil.copy(write_sentinel2(tmp_path / "b", BANDS, CLASSES) / "MTD_MSIL2A.xml", folder)
    found = computed(reflectance(folder, bands=["B04"], mask_clouds=False))
    assert list(found) == ["B4"]
    assert "from the dark pixels" in log.text
    np.testing.assert_allclose(found["B4"], BANDS["B4"], atol=1e-6)


@pytest.mark.parametrize("level", [1, 2])
def test_landsat(tmp_path, level):
    flags = CLEAR.copy()
    flags[0, :8] |= 1 << np.arange(8)
    found = computed(reflectance(write_landsat8(tmp_path / "scene", LANDSAT, flags, level)))
    expected = BANDS["B8"].copy()
    expected[0, :6] = np.nan
    np.testing.assert_allclose(found["SR_B5" if level == 2 else "B5"], expected, atol=3e-5)


def test_the_output_is_recognised_and_never_scaled_again(tmp_path):
    folder = write_landsat8(tmp_path / "scene", LANDSAT, CLEAR)
    reflectance(folder).write(folder / "stack.tif")
    assert open_image(folder / "stack.tif").roles["nir"] == "SR_B5"
    again = computed(reflectance(folder / "stack.tif"))
    np.testing.assert_allclose(again["SR_B5"], BANDS["B8"], atol=3e-5)


def test_an_unnamed_stack_beside_its_metadata(tmp_path):
    folder = write_sentinel2(tmp_path / "a", BANDS, CLASSES)
    found = computed(reflectance(write_stack(folder / "stack.tif", BANDS, 1000, names=[])))
    np.testing.assert_allclose(found["B8A"], BANDS["B8A"], atol=1e-6)


@pytest.mark.parametrize("codes", [CLASSES, np.where(np.isin(CLASSES, [4, 5]), 21824, 22280)])
def test_an_unnamed_quality_band_is_known_by_its_codes(tmp_path, codes):
    quality = write_raster(tmp_path / "q.tif", codes.astype(np.uint16))
    found = computed(reflectance(write_stack(tmp_path / "a.tif", BANDS), quality=quality))
    np.testing.assert_array_equal(np.isfinite(found["B2"]), np.isin(CLASSES, [4, 5]))


@pytest.mark.parametrize(("model", "passed"), [("dos", 1), ("cost", 0.5)])
def test_planted_haze_is_removed(tmp_path, log, model, passed):
    ground = {number: band.copy() for number, band in LANDSAT.items()}
    for band in ground.values():
        band[:2] = 0.01
    hazy = {number: band * passed + 0.08 / number for number, band in ground.items()}
    found = computed(reflectance(write_landsat8(tmp_path / "a", hazy, CLEAR, 1), haze=model))
    np.testing.assert_allclose(list(found.values()), list(ground.values()), atol=1e-4)
    assert not log.warnings


def test_a_band_without_dark_objects_stops(tmp_path):
    folder = write_landsat8(tmp_path / "a", LANDSAT, CLEAR, 1)
    with pytest.raises(InputError, match="B5 has no dark object"):
        reflectance(folder, bands=["B5", "B4"], haze="dos")


def test_faults_are_named(tmp_path):
    (tmp_path / "all").mkdir()
    (tmp_path / "empty").mkdir()
    landsat = write_landsat8(tmp_path / "all" / "a", LANDSAT, CLEAR)
    cut = write_sentinel2(tmp_path / "all" / "b", BANDS, CLASSES) / "MTD_MSIL2A.xml"
    cut.write_text(cut.read_text()[:400])
    stack = write_stack(tmp_path / "stack.tif", BANDS)
    for scene, options, cause in [
        (tmp_path / "all", {}, "2 products"),
        (tmp_path / "empty", {}, "no band files"),
        (cut.parent, {}, "cut short"),
        (landsat, {"haze": "dos"}, "Level-2"),
        (landsat, {"optics": Optics("landsat5")}, "describes Landsat 8"),
        (landsat, {"bands": ["B12"]}, "no band named 'B12'"),
        (write_stack(tmp_path / "numbers.tif", BANDS, 1000), {}, "Give SCALE and OFFSET"),
        (stack, {"haze": "cost"}, "Give SUN_ZENITH"),
        (stack, {"quality": stack}, "neither"),
    ]:
        with pytest.raises(InputError, match=cause):
            reflectance(scene, **options)
