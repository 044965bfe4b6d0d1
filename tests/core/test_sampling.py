import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import ogr
from rasters import TEN_METRES, UTM, features, write_raster

from standwise.core.errors import InputError
from standwise.core.plots.positions import plot_positions
from standwise.core.plots.sampling import sample_plots
from standwise.core.predictors.masks import Mask
from standwise.core.predictors.predictor_set import gather
from standwise.core.raster.coverage import contains, pixel_edges
from standwise.core.raster.crs import epsg, transform_points
from standwise.core.raster.grid import Grid, Window
from standwise.core.raster.shapes import read_shapes

X0, Y0 = TEN_METRES[0], TEN_METRES[3]
VALUES = np.random.default_rng(0).uniform(1, 100, (12, 14)).astype(np.float32)
ROTATED = (X0, 8.0, 6.0, Y0, 6.0, -8.0)
SOUTH_UP = (X0, 10.0, 0.0, Y0 - 120, 0.0, 10.0)


def polygon(*rings):
    closed = (", ".join(f"{x} {y}" for x, y in [*ring, ring[0]]) for ring in rings)
    return f"POLYGON ({', '.join(f'({ring})' for ring in closed)})"


def star(seed):
    """A concave polygon with a hole, which may reach past the raster."""
    random = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 9, endpoint=False) * random.choice([-1, 1])
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    centre = np.array([X0, Y0]) + random.uniform([20, -60], [90, -20])
    return polygon(centre + directions * random.uniform(12, 60, (9, 1)), centre + directions * 7)


def clipped_mean(shape, transform):
    """By intersecting the shape with each pixel in GEOS."""
    grid = Grid("", transform, *VALUES.shape)
    areas = np.zeros(VALUES.shape)
    for row, column in np.ndindex(VALUES.shape):
        corners = grid.to_map(np.array([column, row]) + np.array([[0, 0], [1, 0], [1, 1], [0, 1]]))
        areas[row, column] = ogr.CreateGeometryFromWkt(polygon(corners)).Intersection(shape).Area()
    return np.average(VALUES, weights=areas), areas.sum() / shape.Area()


def sample(folder, plots, values=VALUES, radius=0, radius_field="", **raster):
    path = write_raster(folder / "r.tif", values, ["v"], **raster)
    return sample_plots(plots, gather([path]), radius, radius_field).table


@given(st.integers(0, 10_000), st.sampled_from([TEN_METRES, ROTATED, SOUTH_UP]))
def test_polygon_means_equal_exact_clipping(tmp_path_factory, seed, transform):
    table = sample(tmp_path_factory.mktemp("s"), features([star(seed)]), transform=transform)
    expected = clipped_mean(ogr.CreateGeometryFromWkt(star(seed)), transform)
    assert (table.v[0], table.sw_valid[0]) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("crs", [UTM, 4326, 3857])
def test_circles_are_metres_on_the_ground_from_any_crs(tmp_path, crs):
    centre = (X0 + 63.3, Y0 - 47.1)
    plots = features(transform_points([centre], epsg(UTM), epsg(crs)), crs, r=["17,5"])
    circle = ogr.CreateGeometryFromWkt(f"POINT ({centre[0]} {centre[1]})").Buffer(17.5, 500)
    expected, _ = clipped_mean(circle, TEN_METRES)
    assert sample(tmp_path, plots, radius_field="R").v[0] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("crs", "transform", "metres"),
    [
        (4326, (15, 1e-5, 0, 60, 0, -1e-5), 0.558),
        (2263, (1e6, 1, 0, 2e5, 0, -1), 0.3048),
        (3857, (0, 1, 0, 8_399_738, 0, -1), 0.5013),
    ],
)
def test_radius_is_metres_on_rasters_in_degrees_feet_and_mercator(tmp_path, crs, transform, metres):
    squared_distance_east = np.tile(((np.arange(201) - 100) * metres) ** 2, (201, 1))
    centre = Grid("", transform, 201, 201).to_map(np.array([100.5, 100.5]))
    plots = features([centre], crs)
    table = sample(tmp_path, plots, squared_distance_east, 20, transform=transform, crs=crs)
    assert table.v[0] == pytest.approx(20**2 / 4, rel=2e-3)


def test_points_take_their_pixel_and_lost_plots_keep_their_row(tmp_path, log):
    values = VALUES.copy()
    values[0, 1] = -9
    several = f"MULTIPOINT ({X0 + 5} {Y0 - 5}, {X0 + 25} {Y0 - 5})"
    places = [(X0 + 30, Y0 - 20), (X0 + 15, Y0 - 5), (X0 - 5, Y0), None, several]
    table = sample(tmp_path, features(places, id=range(5)), values, nodata=-9)
    assert list(table) == ["id", "sw_cell", "v", "sw_valid", "sw_names"]
    assert table.v[0] == VALUES[2, 3]
    assert table.v[4] == pytest.approx(VALUES[0, [0, 2]].mean())
    assert table.v[1:4].isna().all()
    assert table.sw_cell.fillna(-1).tolist() == [31, 1, -1, -1, 1]
    assert table.sw_valid.tolist() == [1, 0, 0, 0, 1]
    assert "3 of 5 plots" in log.text


def test_a_polygon_larger_than_a_block_is_summed_over_its_pieces(tmp_path):
    values = np.random.default_rng(1).random((600, 700))
    corners = np.array([X0, Y0]) + np.array([[10, -20], [6500, -20], [6500, -5900], [10, -5900]])
    table = sample(tmp_path, features([polygon(corners)]), values)
    assert table.v[0] == pytest.approx(values[2:590, 1:650].mean(), rel=1e-6)


def test_sampling_again_adds_predictors_and_keeps_the_plots_own_columns(tmp_path, log):
    plots = features([(X0 + 5, Y0 - 5)], V=[7.0])
    for name in ("v", "w", "w"):
        plots = sample_plots(plots, gather([write_raster(tmp_path / "r.tif", VALUES, [name])]))
    assert list(plots.table) == ["V_plot", "sw_cell", "v", "w", "sw_valid", "sw_names"]
    assert plots.table.V_plot[0] == 7


@pytest.mark.parametrize(
    ("plots", "cause"),
    [
        (features([(15.0, 45.0)]), "right coordinate system"),
        (features([None]), "give X_FIELD"),
        (features(["LINESTRING (0 0, 1 1)"]), "are lines"),
    ],
)
def test_unusable_plots_are_refused_with_the_cause(tmp_path, plots, cause):
    with pytest.raises(InputError, match=cause):
        sample(tmp_path, plots)


@given(st.integers(0, 10_000))
def test_masks_hold_the_pixel_centres_that_geos_finds_inside(seed):
    grid = Grid(epsg(UTM), ROTATED, 12, 14)
    window = Window(1, 2, 9, 11)
    area = features([star(seed), star(seed + 1)])
    shapes = [ogr.CreateGeometryFromWkb(wkb) for wkb in area.geometries]
    centres = np.array([(c + 2.5, r + 1.5) for r, c in np.ndindex(window.shape)])
    points = [ogr.CreateGeometryFromWkt(f"POINT ({x} {y})") for x, y in grid.to_map(centres)]
    expected = [any(shape.Contains(point) for shape in shapes) for point in points]
    assert Mask(area, grid).inside(window).ravel().tolist() == expected
    edges = pixel_edges(np.vstack([shape.edges for shape in read_shapes(area, "")]), grid)
    assert contains(edges, centres).tolist() == expected


def test_coordinates_from_degrees_are_metres():
    first, second = plot_positions(features([(15, 60), (15, 60.01)], 4326)).places
    assert np.linalg.norm(first - second) == pytest.approx(1114.1, abs=0.5)


@pytest.mark.parametrize("radius", [0, 5])
def test_points_on_pixels_far_smaller_than_a_plot_are_pointed_out(tmp_path, log, radius):
    metre = (500_000.0, 1.0, 0.0, 5_000_000.0, 0.0, -1.0)
    canopy = write_raster(tmp_path / "canopy.tif", np.ones((20, 20)), transform=metre)
    sample_plots(features([(500_010, 4_999_990)]), gather([canopy]), radius)
    assert ("Give the plots' RADIUS" in log.text) == (not radius)


def test_cells_of_a_plots_size_keep_the_area_of_a_clipped_raster(tmp_path):
    stand = np.hypot(*np.mgrid[-150:150, -150:150]) < 110
    (fine,) = gather([write_raster(tmp_path / "stand.tif", np.where(stand, 20, np.nan))])
    coarse = fine.at_plot_scale(150)
    means = coarse.graph().stack(coarse.grid.window)
    assert np.isfinite(means).mean() == pytest.approx(stand.mean(), rel=0.03)
    assert np.nanmin(means) == pytest.approx(20)
