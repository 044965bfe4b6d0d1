import numpy as np
import pytest
from osgeo import gdal
from rasters import read_raster, write_raster
from scenes import cells, computed, forest, patches, write_stack
from sklearn.decomposition import PCA

from standwise.core.errors import InputError
from standwise.core.predictors.definition import Inputs, Recipe, define_predictors
from standwise.core.predictors.optical.image import Optics
from standwise.core.predictors.predictor_set import load_predictors
from standwise.core.predictors.transfer import transfer_predictors

SHIFTED = Optics(scale=0.0001, offset=-0.1)
MEAN = {"windows": [5], "measures": ["mean"]}
CHAIN = Recipe(indices=["EVI"], components=2, texture_of=["PC1"], textures=MEAN, terrain=["slope"])


@pytest.fixture
def image(tmp_path):
    return write_stack(tmp_path / "first.tif", forest())


@pytest.fixture
def dem(tmp_path):
    return write_raster(tmp_path / "dem.tif", 300 + 20 * patches(16, 3), transform=cells(30))


def write_radar(path, decibels=True):
    speckle = np.random.default_rng(1).gamma(4, 0.25, (2, 20, 20))
    power = speckle * [[[0.2]], [[0.05]]] * (1.5 + patches(20, 4))
    values = 10 * np.log10(power) if decibels else power
    return write_raster(path, values, ["HH", "HV"], transform=cells(24))


def test_any_raster_will_do(tmp_path):
    values = np.random.default_rng(0).integers(1, 255, (3, 20, 20), dtype=np.uint8)
    found = computed(define_predictors(Inputs(write_raster(tmp_path / "photo.tif", values))))
    assert list(found) == ["photo_1", "photo_2", "photo_3"]
    np.testing.assert_array_equal(list(found.values()), values)


def test_optical_and_radar_components_then_textures_in_one_set(image, tmp_path):
    recipe = Recipe(smoothing=3, indices=[], components=3, texture_of=["PC1", "nir"], textures=MEAN)
    optical = define_predictors(Inputs(image), recipe)
    both = define_predictors(
        Inputs(write_radar(tmp_path / "radar.tif"), resampling="cubic"),
        Recipe(radar={"mean_window": 3}, components=2, texture_of=["L_PC2"], textures=MEAN),
        extend=optical,
        prefix="L",
    )
    both.save(tmp_path / "set.json")
    assert load_predictors(tmp_path / "set.json") == both
    found = computed(both)
    assert list(found)[10:] == [
        *("PC1", "PC2", "PC3", "PC1_w5_mean", "B8_w5_mean", "L_HH_db", "L_HV_db"),
        *("L_HH_HV_normalised_difference", "L_PC1", "L_PC2", "L_PC2_w5_mean"),
    ]
    assert found["B8"][5, 5] == pytest.approx(forest()["B8"][4:7, 4:7].mean())
    for name, bands in (("PC1", forest()), ("L_PC1", ["L_HH_db", "L_HV_db"])):
        table = np.column_stack([found[band].ravel() for band in bands]).astype(float)
        expected = PCA(1).fit_transform(table).ravel()
        np.testing.assert_allclose(found[name].ravel(), expected, atol=1e-5)


def test_an_index_gives_way_to_the_users_raster_of_that_name(image, tmp_path):
    own = write_raster(tmp_path / "own.tif", np.full((48, 48), 0.5), ["NDVI"])
    found = computed(define_predictors(Inputs(image, rasters=[own, image])))
    assert (found["NDVI"] == 0.5).all() and "EVI" in found


def test_cell_size_averages(image):
    found = computed(define_predictors(Inputs(image, cell_size=30)))
    expected = forest()["B4"].reshape(16, 3, 16, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(found["B4"], expected, atol=1e-6)


def test_classes_become_indicators_and_are_not_interpolated(image, tmp_path):
    codes = np.full((16, 16), 10, np.uint8)
    codes[:, 8:], codes[3, 3], codes[0, 0] = 30, 7, 255
    path = write_raster(tmp_path / "t.tif", codes, ["type"], transform=cells(30), nodata=255)
    found = computed(define_predictors(Inputs(image, classes=[path], resampling="cubic")))
    assert list(found)[-3:] == ["type_is_7", "type_is_10", "type_is_30"]
    fine = codes.repeat(3, 0).repeat(3, 1)
    for code in (7, 10, 30):
        expected = np.where(fine == 255, np.nan, fine == code)
        np.testing.assert_array_equal(found[f"type_is_{code}"], expected)


def test_faults_are_named(image, dem, tmp_path):
    far = write_raster(tmp_path / "far.tif", np.ones((4, 4)), transform=cells(10, east=9000))
    first = define_predictors(Inputs(image))
    for inputs, recipe, options, cause in [
        (Inputs(), None, {}, "at least one raster"),
        (Inputs(), None, {"extend": first}, "nothing to add"),
        (Inputs(image), None, {"extend": first}, "PREFIX"),
        (Inputs(image), None, {"prefix": "a;b"}, "PREFIX may hold"),
        (Inputs(dem=dem, cell_size=20), None, {"extend": first}, "Clear CELL_SIZE"),
        (Inputs(image, rasters=[far]), None, {}, "'far.tif' lies outside"),
        (Inputs(image, classes=[dem]), None, {}, "does not hold classes"),
        (Inputs(image, SHIFTED), Recipe(radar={}), {}, "for optical images"),
        (Inputs(dem=dem), Recipe(components=2), {}, "made from IMAGE"),
        (Inputs(image), Recipe(texture_of=["PC1"]), {}, "named 'PC1'. Choose from: B2"),
    ]:
        with pytest.raises(InputError, match=cause):
            define_predictors(inputs, recipe, **options)


def test_like_keeps_what_was_fitted(image, dem, tmp_path, log):
    """Half of the same ground, in other units, order and spelling, gives the same values."""
    first = define_predictors(Inputs(image, dem=dem), CHAIN)
    half = {name: band[:24] for name, band in reversed(forest().items())}
    names = [f"B0{name[1]}" if len(name) == 2 else name for name in half]
    other = write_stack(tmp_path / "other.tif", half, 1000, names)
    moved = transfer_predictors(first, Inputs(other, SHIFTED))
    assert [p.node.recipe for p in moved.predictors] == [p.node.recipe for p in first.predictors]
    expected = computed(first)
    for name, values in computed(moved).items():
        assert values.shape == (24, 48)
        np.testing.assert_allclose(values[:22], expected[name][:22], atol=1e-5, err_msg=name)
    assert log.warnings == ["Still read as before: dem.tif."]
    with pytest.raises(InputError, match=r"'other\.tif' .* Give SCALE and OFFSET"):
        transfer_predictors(first, Inputs(other))
    with pytest.raises(InputError, match="fitted to stored values"):
        transfer_predictors(define_predictors(Inputs(other)), Inputs(image))


def test_like_moves_to_another_area_at_the_same_cell_size(image, dem, tmp_path):
    def others(year, east):
        values = np.full((16, 16), float(year))
        return write_raster(tmp_path / f"chm{year}.tif", values, transform=cells(30, east))

    first = define_predictors(
        Inputs(image, dem=dem, rasters=[others(2019, 0)], cell_size=20), CHAIN
    )
    there = write_stack(tmp_path / "there.tif", forest(seed=1), transform=cells(10, 9000))
    flat = write_raster(tmp_path / "flat.tif", np.ones((16, 16)), transform=cells(30, 9000))
    with pytest.raises(InputError, match="lies outside"):
        transfer_predictors(first, Inputs(there))
    found = computed(
        transfer_predictors(first, Inputs(there, dem=flat, rasters=[others(2020, 9000)]))
    )
    np.testing.assert_array_equal(found["slope"], np.zeros((24, 24)))
    np.testing.assert_allclose(found["chm2019_1"], 2020)


def test_like_replaces_the_date_that_the_prefix_names(image, tmp_path):
    autumn, later = (write_stack(tmp_path / f"{seed}.tif", forest(seed=seed)) for seed in (1, 2))
    both = define_predictors(Inputs(autumn), extend=define_predictors(Inputs(image)), prefix="fall")
    found = computed(transfer_predictors(both, Inputs(later), "fall"))
    np.testing.assert_allclose(found["B4"], forest()["B4"], atol=1e-6)
    np.testing.assert_allclose(found["fall_B4"], forest(seed=2)["B4"], atol=1e-6)
    with pytest.raises(InputError, match="could stand for"):
        transfer_predictors(both, Inputs(rasters=[later]))
    with pytest.raises(InputError, match="has the bands HH, HV"):
        transfer_predictors(both, Inputs(write_radar(tmp_path / "radar.tif")))


def test_like_reads_radar_in_its_own_units(tmp_path):
    first = define_predictors(Inputs(write_radar(tmp_path / "db.tif")), Recipe(radar={}))
    linear = Inputs(write_radar(tmp_path / "power.tif", decibels=False))
    later = transfer_predictors(first, linear)
    np.testing.assert_allclose(*(list(computed(s).values()) for s in (first, later)), atol=1e-4)
    assert [p.node.recipe for p in first.predictors] == [p.node.recipe for p in later.predictors]
    with pytest.raises(InputError, match="set RADAR_UNITS"):
        transfer_predictors(transfer_predictors(first, linear, radar_units="amplitude"), linear)


def test_real_mismatched_grids_align(shared_data, tmp_path):
    folder = shared_data / "foster_landsat_als"
    heights = folder / "als_p95_20m.tif"
    defined = define_predictors(
        Inputs(folder / "landsat_sr_2008.tif", rasters=[heights], resampling="nearest")
    )
    gdal.Translate(str(tmp_path / "warped.tif"), str(folder / "dem_30m.tif")).FlushCache()
    target = gdal.Open(str(tmp_path / "warped.tif"), gdal.GA_Update)
    target.GetRasterBand(1).Fill(-9999)
    gdal.Warp(target, str(heights), errorThreshold=0)
    target.FlushCache()
    (expected,) = read_raster(tmp_path / "warped.tif").values()
    assert np.isfinite(expected).sum() > 1000
    np.testing.assert_array_equal(computed(defined)[defined.names[-1]], expected)
