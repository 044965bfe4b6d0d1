import numpy as np
import pytest
from rasters import write_raster
from scenes import cells, computed

from standwise.core.errors import InputError
from standwise.core.predictors.optical.topographic import topographic_correction

ZENITH, AZIMUTH = 50, 140
FLAT = np.cos(np.radians(ZENITH))
INNER = np.s_[3:-3, 3:-3]


def hills(metres, height=60):
    """Elevations on 1,800 m square, and cos i from their exact normals."""
    east, north = np.meshgrid(*np.outer([1, -1], np.arange(metres / 2, 1800, metres)))
    x, y = east / 200, north / 250
    slopes = height * np.cos(x) * np.sin(y) / 200, height * np.sin(x) * np.cos(y) / 250
    normal = np.stack([-slopes[0], -slopes[1], np.ones_like(x)], axis=-1)
    zenith, azimuth = np.radians([ZENITH, AZIMUTH])
    sun = np.sin(zenith) * np.sin(azimuth), np.sin(zenith) * np.cos(azimuth), FLAT
    return height * np.sin(x) * np.sin(y), normal @ sun / np.linalg.norm(normal, axis=-1)


@pytest.fixture
def correct(tmp_path):
    def correct(bands, metres=10, height=60, azimuth=AZIMUTH, east=0, **options):
        image = write_raster(tmp_path / "a.tif", np.float32(list(bands.values())), list(bands))
        elevation = hills(metres, height)[0]
        dem = write_raster(tmp_path / "dem.tif", elevation, transform=cells(metres, east))
        return computed(topographic_correction(image, dem, ZENITH, azimuth, **options))

    return correct


@pytest.mark.parametrize("metres", [10, 30])
def test_planted_shading_is_removed(correct, log, metres):
    light = hills(10)[1]
    bands = {"red": 0.02 + 0.03 * light, "nir": 0.05 + 0.4 * light, "SCL": np.full_like(light, 4)}
    found = correct({**bands, "odd": 1 - light}, metres)
    np.testing.assert_allclose(found["red"][INNER], 0.02 + 0.03 * FLAT, rtol=0.01)
    np.testing.assert_allclose(found["nir"][INNER], 0.05 + 0.4 * FLAT, rtol=0.01)
    np.testing.assert_array_equal(found["SCL"], 4)
    np.testing.assert_allclose(found["odd"], 1 - light, rtol=1e-6)
    assert "towards the sun: odd." in log.warnings[0]


def test_the_mask_keeps_bright_fields_out_of_the_fit(correct, tmp_path):
    light = hills(10)[1]
    is_forest = light < 0.7
    mask = write_raster(tmp_path / "mask.tif", is_forest.astype(np.uint8))
    found = correct({"nir": np.where(is_forest, 0.1 + 0.3 * light, 0.9)}, mask=mask)["nir"]
    np.testing.assert_allclose(found[INNER][is_forest[INNER]], 0.1 + 0.3 * FLAT, rtol=0.002)


def test_unlit_slopes_are_nodata_and_nothing_turns_negative(correct):
    light = hills(10, 400)[1]
    found = correct({"nir": np.maximum(0.4 * light - 0.05, 0.001)}, height=400)["nir"]
    assert (light < -0.02).any() and np.isnan(found[light < -0.02]).all()
    assert (found[light > 0.02] > 0).all()


def test_flat_ground_changes_nothing_and_a_wrong_sun_stops(correct, log):
    band = np.float32(0.1 + 0.3 * hills(10)[1])
    np.testing.assert_array_equal(correct({"nir": band}, height=0)["nir"], band)
    with pytest.raises(InputError, match="Check SUN_AZIMUTH"):
        correct({"nir": band}, azimuth=AZIMUTH + 180)
    assert [warning[:14] for warning in log.warnings] == ["Left unchanged"]


def test_an_elevation_model_of_another_place_is_refused(correct):
    with pytest.raises(InputError, match="lies outside"):
        correct({"nir": hills(10)[1]}, east=50_000)
