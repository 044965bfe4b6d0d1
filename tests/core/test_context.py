import numpy as np
import pytest
from rasters import TEN_METRES, write_raster
from scipy.ndimage import gaussian_filter

from standwise.core.errors import InputError
from standwise.core.predictors.definition import Inputs, Recipe, define_predictors
from standwise.core.raster.grid import Window
from standwise.core.selection.shortlist import Shortlist
from standwise.core.validation.method import Method
from standwise.core.workflows.candidates import default_predictors

SIDE = 150


def cloudy(folder, across=10, down=10, bands=1):
    random = np.random.default_rng(0)
    values = 500 + 900 * gaussian_filter(random.normal(size=(bands, SIDE, SIDE)), (0, 3, 3))
    values[:, 40:75, 60:110] = values[:, random.random((SIDE, SIDE)) < 0.05] = np.nan
    transform = (TEN_METRES[0], across, 0, TEN_METRES[3], 0, -down)
    return values[0], write_raster(folder / "a.tif", np.float32(values), transform=transform)


def context(path, metres):
    plain = define_predictors(Inputs(rasters=[path]))
    recipe = Recipe(context_of=plain.names, context_widths=[metres])
    defined = define_predictors(Inputs(), recipe, extend=plain)
    return defined.select([f"{plain.names[0]}_ctx{metres}m"]).graph()


@pytest.mark.parametrize(("metres", "down"), [(8, 10), (20, 10), (60, 10), (170, 10), (60, 30)])
def test_it_is_a_gaussian_mean_of_the_valid_cells_and_loses_none(metres, down, tmp_path):
    values, path = cloudy(tmp_path, down=down)
    valid = ~np.isnan(values)
    sums, weights = (
        gaussian_filter(each, (metres / down, metres / 10), mode="constant")
        for each in (np.nan_to_num(values), 1.0 * valid)
    )
    graph = context(path, metres)
    (found,) = graph.compute(graph.grid.window)
    np.testing.assert_array_equal(np.isnan(found), ~valid)
    expected = sums[valid] / weights[valid]
    assert np.std(found[valid] - expected) < 0.06 * np.std(expected)
    assert found[valid].mean() == pytest.approx(expected.mean(), rel=1e-3)


@pytest.mark.parametrize("metres", [3, 20, 45, 70, 330])
def test_any_window_has_the_values_of_the_whole(metres, tmp_path):
    graph = context(cloudy(tmp_path)[1], metres)
    (whole,) = graph.compute(graph.grid.window)
    for row, column, height, width in np.random.default_rng(1).integers(1, 75, (12, 4)).tolist():
        window = Window(row, column, height, width)
        part = whole[window.within(graph.grid.window)]
        np.testing.assert_array_equal(graph.compute(window)[0], part)


@pytest.mark.parametrize("metres", [0, 800])
def test_an_impossible_width_is_refused(metres, tmp_path):
    with pytest.raises(InputError, match="context"):
        context(cloudy(tmp_path)[1], metres)


@pytest.mark.parametrize(
    ("cell", "widths"), [(0.5, [8, 20]), (10, [8, 20, 60]), (30, [20, 60, 180]), (5000, [])]
)
def test_the_default_widths_suit_the_cells(cell, widths, tmp_path):
    first, *others = default_predictors(Inputs(rasters=[cloudy(tmp_path, cell, cell)[1]])).names
    assert others == [f"{first}_ctx{metres}m" for metres in widths]


def test_components_stand_in_for_many_bands(tmp_path):
    names = default_predictors(Inputs(cloudy(tmp_path, bands=20)[1])).names
    assert {name.split("_")[0] for name in names if "_ctx" in name} == {"PC1", "PC2", "PC3"}


def test_the_shortlist_finds_what_a_forest_or_a_lasso_alone_would_miss():
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 40))
    X[:, :10] = X[:, :1] + 0.05 * X[:, :10]  # copies, which share a forest's importance
    y = 3 * X[:, 0] + 0.5 * X[:, 20] + 3 * np.abs(X[:, 30])
    assert {20, 30} <= set(Shortlist(14).fit(X, y).selected_)
    assert len(Method("shortlist", "linear", {"shortlist": 7}).fit(X, y).selected) == 7
