import numpy as np
import pytest
from osgeo import gdal
from rasters import write_raster

from standwise.core.errors import InputError
from standwise.core.predictors.predictor_set import PredictorSet, load_predictors
from standwise.core.predictors.terrain.catalog import TERRAIN
from standwise.core.predictors.terrain.variables import terrain_predictors
from standwise.core.raster.grid import Grid, Window
from standwise.core.raster.source import describe, open_source

# Metres east and north of the middle of 41 × 41 cells of 10 m.
X, Y = np.meshgrid(np.arange(-200.0, 201, 10), np.arange(200.0, -201, -10))
INNER = np.s_[1:-1, 1:-1]


def terrain_set(dem, grid=None, **settings):
    grid = grid or describe(open_source(dem)).grid
    return PredictorSet(grid, tuple(terrain_predictors(dem, list(TERRAIN), **settings)))


def computed(predictors):
    return dict(zip(TERRAIN, predictors.graph().compute(predictors.grid.window), strict=True))


@pytest.fixture
def terrain(tmp_path):
    def terrain(z, settings=(), **where):
        dem = write_raster(tmp_path / "dem.tif", np.float32(z), **where)
        return computed(terrain_set(dem, **dict(settings)))

    return terrain


def rough(shape=(60, 70)):
    return 500 + np.random.default_rng(0).normal(size=shape).cumsum(0).cumsum(1).astype("f4")


def test_slope_and_aspect_equal_gdaldem(tmp_path):
    dem = write_raster(tmp_path / "dem.tif", rough())
    ours = computed(terrain_set(dem))
    for name, tolerance in (("slope", 1e-3), ("aspect", 0.05)):
        theirs = gdal.DEMProcessing("", dem, name, format="MEM").ReadAsArray()
        assert np.abs((ours[name] - theirs + 180) % 360 - 180)[INNER].max() < tolerance


def test_a_plane_is_exact_at_edges_and_beside_gaps(terrain):
    z = 100 + 0.3 * X + 0.4 * Y
    z[5:9, 7:12] = z[20, 20] = np.nan
    values = terrain(z)
    aspect = 180 + np.degrees(np.arctan(0.75))
    expected = {
        "slope": np.degrees(np.arctan(0.5)),
        "aspect": aspect,
        "eastness": -0.6,
        "northness": -0.8,
        "trasp": (1 - np.cos(np.radians(aspect - 30))) / 2,
        "tsi": 0,
        "total_curvature": 0,
    }
    for name, value in expected.items():
        np.testing.assert_allclose(values[name], value + 0 * z, atol=1e-4, err_msg=name)
    assert np.array_equal(np.isnan(values["wetness"]), np.isnan(z))


def test_curvatures_equal_an_analytic_surface(terrain):
    a, b, c = -0.002, 0.001, 0.0015
    values = terrain(a * X**2 + b * Y**2 + c * X * Y + 0.123 * X)
    zx, zy = 2 * a * X + c * Y + 0.123, 2 * b * Y + c * X
    profile = -2 * (a * zx**2 + b * zy**2 + c * zx * zy) / (zx**2 + zy**2)
    total = np.full_like(X, -2 * (a + b))
    for name, expected in (("profile", profile), ("plan", total - profile), ("total", total)):
        np.testing.assert_allclose(values[f"{name}_curvature"][INNER], expected[INNER], atol=1e-6)


def test_the_shape_index_of_a_funnel_is_its_gradient(terrain):
    assert terrain(0.2 * np.hypot(X, Y))["tsi"][20, 20] == pytest.approx(0.2)


def test_wetness_on_a_plane(terrain):
    wetness = terrain(100 + 0.1 * Y)["wetness"][:15, 20]
    assert wetness == pytest.approx(np.log(10 * np.arange(1, 16) / 0.1), abs=1e-4)


def test_flat_ground_has_values(terrain):
    values = terrain(np.full((4, 5), 7))
    assert np.isfinite(list(values.values())).all()
    assert [values[name][2, 2] for name in ("aspect", "northness", "trasp")] == [0, 0, 0.5]


@pytest.mark.parametrize(
    "transform", [(0, 10, 0, 0, 0, 10), (0, 8, 6, 0, 6, -8), (0, -5, 0, 0, 0, -20)], ids=str
)
def test_turned_and_flipped_grids(terrain, transform):
    grid = Grid("", transform, 9, 8)
    x, y = grid.to_map(np.stack(np.meshgrid(range(8), range(9)), axis=-1)).transpose(2, 0, 1)
    values = terrain(0.3 * x + 0.4 * y, transform=transform, crs=None, nodata=-9999)
    np.testing.assert_allclose(values["eastness"], -0.6, atol=1e-5)
    np.testing.assert_allclose(values["northness"], -0.8, atol=1e-5)


def test_degrees_are_measured_on_the_ground(terrain):
    # At 60° N a degree is 55,800 m eastward and 111,412 m northward.
    z = 100 + 0.3 * 5.58 * X / 10 + 0.4 * 11.1412 * Y / 10
    values = terrain(z, transform=(10, 1e-4, 0, 60.00205, 0, -1e-4), crs=4326)
    assert values["slope"][20, 20] == pytest.approx(np.degrees(np.arctan(0.5)), abs=1e-3)
    assert values["eastness"][20, 20] == pytest.approx(-0.6, abs=1e-4)


def test_feet(terrain):
    where = {"transform": (6e6, 10, 0, 2e6, 0, -10), "crs": 2227}
    values = terrain(1000 + X, {"height_unit": "ft"}, **where)
    assert values["slope"][5, 5] == pytest.approx(45, abs=1e-3)
    assert values["elevation"][5, 20] == pytest.approx(304.8, abs=0.01)
    in_metres = terrain(1000 + 0.3048 * X, {"height_unit": "m"}, **where)
    assert in_metres["slope"][5, 5] == pytest.approx(45, abs=1e-3)


def test_smoothing_is_a_mean(terrain):
    z = rough()
    assert terrain(z, {"smoothing": 5})["elevation"][9, 9] == pytest.approx(z[7:12, 7:12].mean())
    with pytest.raises(InputError, match="odd"):
        terrain(z, {"smoothing": 4})


def test_a_stored_set_on_a_finer_grid_gives_the_same_values_in_any_window(tmp_path):
    dem = write_raster(tmp_path / "dem.tif", rough())
    finer = describe(open_source(dem)).grid.with_cell_size(4)
    predictors = terrain_set(dem, finer, smoothing=3)
    predictors.save(tmp_path / "set.json")
    window = Window(31, 0, 17, 23)
    part = load_predictors(tmp_path / "set.json").graph().stack(window)
    whole = predictors.graph().stack(finer.window)
    np.testing.assert_allclose(part, whole[(..., *window.within(finer.window))], atol=1e-6)


def test_degrees_without_a_coordinate_system_are_refused(terrain):
    with pytest.raises(InputError, match="degrees"):
        terrain(rough(), transform=(10, 3e-4, 0, 60, 0, -3e-4), crs=None)
