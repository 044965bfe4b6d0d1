import numpy as np
import pytest
from osgeo import gdal

from standwise.core.execution.runtime import running
from standwise.core.raster.grid import Grid
from standwise.core.raster.writing import raster_writer


def written(path, values, tile):
    grid = Grid("EPSG:32633", (5e5, 10, 0, 5e6, 0, -10), *values.shape)
    with raster_writer(path, grid, ["a"], [{"STANDWISE_HOLDS": "prediction"}]) as write:
        for window in grid.window.split(*tile):
            write(window, [values[window.within(grid.window)]])
    return gdal.Open(str(path))


@pytest.mark.parametrize("tile", [(256, 512), (101, 333)])
def test_a_large_raster_has_overviews_of_its_own_pixels(tmp_path, tile):
    values = np.add.outer(np.arange(300), np.arange(4101) / 8192).astype(np.float32)
    values[:40] = np.nan
    dataset = written(tmp_path / "a.tif", values, tile)
    band = dataset.GetRasterBand(1)
    np.testing.assert_array_equal(band.GetOverview(0).ReadAsArray(), values[::4, ::4])
    smallest = band.GetOverview(band.GetOverviewCount() - 1).ReadAsArray()
    assert smallest.shape[1] <= 512 and np.nanmean(smallest) == pytest.approx(170, abs=16)
    about = band.GetMetadata()
    assert about["STANDWISE_HOLDS"] == "prediction" and about["STATISTICS_APPROXIMATE"] == "YES"
    assert [path.name for path in tmp_path.iterdir()] == ["a.tif"]


def test_a_small_raster_has_exact_statistics(tmp_path):
    values = np.random.default_rng(0).gamma(2, 50, (90, 70)).astype(np.float32)
    values[5] = np.nan
    dataset = written(tmp_path / "a.tif", values, (32, 32))
    expected = [of(values) for of in (np.nanmin, np.nanmax, np.nanmean, np.nanstd)]
    assert dataset.GetRasterBand(1).GetStatistics(False, False) == pytest.approx(expected, 1e-5)
    assert dataset.GetMetadata("IMAGE_STRUCTURE")["COMPRESSION"] == "DEFLATE"
    with running(compression="zstd"):
        other = written(tmp_path / "b.tif", values, (32, 32))
    assert other.GetMetadata("IMAGE_STRUCTURE")["COMPRESSION"] == "ZSTD"


def test_the_compressing_threads_read_no_freed_memory(tmp_path, capfd):
    grid, values = Grid("", (0, 1, 0, 0, 0, -1), 40, 40), np.ones((4, 40, 40), np.float32)
    with running(threads=2):
        for _ in range(60):
            with raster_writer(tmp_path / "a.tif", grid, list("abcd")) as write:
                write(grid.window, values)
    assert "ExtraSamples" not in capfd.readouterr().err
