from dataclasses import replace

import numpy as np
import pytest
from rasters import features, write_raster

from standwise.core.errors import InputError
from standwise.core.plots.canopy_metrics import canopy_metrics
from standwise.core.plots.height_table import HeightPlots
from standwise.core.predictors.lidar import canopy
from standwise.core.predictors.lidar.height_metrics import HeightMetrics
from standwise.core.predictors.predictor_set import load_predictors
from standwise.core.raster.grid import Window

HEIGHTS = np.random.default_rng(0).uniform(0, 30, (40, 60)).astype("f4")


@pytest.fixture
def measure(tmp_path):
    def measure(heights=HEIGHTS, *arguments):
        path = write_raster(tmp_path / "chm.tif", heights, transform=(5e5, 1, 0, 40, 0, -1))
        return canopy_metrics(path, HeightMetrics(), *arguments)

    return measure


def layers(cells):
    return dict(zip(cells.names, cells.graph().compute(cells.grid.window), strict=True))


def square(left, bottom, side):
    left, right, top = 5e5 + left, 5e5 + left + side, bottom + side
    ring = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
    return f"POLYGON (({', '.join(f'{x} {y}' for x, y in ring)}))"


def test_cells_equal_numpy_whatever_the_pieces(measure, monkeypatch):
    monkeypatch.setattr(canopy, "_PIXELS_A_TASK", 1)
    heights = HEIGHTS.copy()
    heights[:10, :13] = np.nan
    cells = layers(measure(heights, 10)[0])
    blocks = heights.reshape(4, 10, 6, 10).swapaxes(1, 2).reshape(24, 100)
    assert cells["n"].ravel()[:3].tolist() == [0, 70, 100]
    assert np.isnan(cells["zq75"][0, 0])
    expected = np.nanpercentile(blocks[1:], 75, axis=1)
    np.testing.assert_allclose(cells["zq75"].ravel()[1:], expected, atol=1e-4)


def test_a_plot_on_a_cell_has_that_cells_values(measure):
    plots = features([square(20, 0, 20), square(-15, 20, 20), square(900, 0, 20), (500_025, 5)])
    cells, measured = measure(HEIGHTS, None, HeightPlots(plots))
    assert cells.grid.cell_size == pytest.approx(20)
    for name, values in layers(cells).items():
        assert measured.table[name][0] == measured.table[name][3] == values[1, 1]
    assert measured.table.sw_valid.tolist() == [1, 0.25, 0, 1]


def test_a_stored_set_serves_a_grid_that_does_not_nest(measure, tmp_path):
    ramp = np.tile(np.arange(60, dtype="f4") + 0.5, (40, 1))
    cells = measure(ramp, 10)[0].select(["zmean"])
    replace(cells, grid=cells.grid.with_cell_size(7.3)).save(tmp_path / "set.json")
    means = load_predictors(tmp_path / "set.json").graph().compute(Window(1, 2, 1, 5))[0][0]
    assert means == pytest.approx(7.3 * np.arange(2.5, 7), abs=0.5)


def test_a_border_of_zeros_is_open_ground(measure):
    cells = layers(measure(np.pad(HEIGHTS + 5, 10), 10)[0])
    assert (cells["n"][0, 0], cells["zmax"][0, 0]) == (100, 0)


def test_a_few_impossible_heights_are_nodata(measure, log):
    heights = HEIGHTS.copy()
    heights[3, 3], heights[4, 4] = -9999, 700
    assert layers(measure(heights, 10)[0])["n"][0, 0] == 98
    assert "-9999" in log.text


@pytest.mark.parametrize(
    ("heights", "cell_size", "message"),
    [(HEIGHTS + 800, 10, "above the ground"), (HEIGHTS - 9999, 10, "NODATA"), (HEIGHTS, 1, "CELL")],
)
def test_mistakes_are_named(measure, heights, cell_size, message):
    with pytest.raises(InputError, match=message):
        layers(measure(heights, cell_size)[0])
