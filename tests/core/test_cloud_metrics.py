import numpy as np
import pandas as pd
import pytest
from clouds import BOTTOM, LEFT, forest, on_slope, slope, write_cloud
from rasters import features, read_raster, write_raster

from standwise.core.errors import Cancelled, InputError
from standwise.core.execution.runtime import running
from standwise.core.plots.cloud_metrics import cloud_metrics
from standwise.core.plots.height_table import HeightPlots
from standwise.core.predictors.lidar import point_cloud, survey
from standwise.core.predictors.lidar.height_metrics import HeightMetrics
from standwise.core.predictors.lidar.survey import open_survey
from standwise.core.raster.crs import epsg, transform_points
from standwise.core.tables.predictor_columns import predictor_columns

RETURNS = forest()
X, Y, Z = (RETURNS[:, :3] - [LEFT, BOTTOM, 0]).round(2).T
MIDDLE = (LEFT + 50, BOTTOM + 50)


@pytest.fixture
def measure(tmp_path):
    def measure(cloud, plots=None, **settings):
        out = tmp_path / "metrics.tif"
        if isinstance(cloud, np.ndarray):
            cloud = write_cloud(tmp_path / "cloud.laz", cloud)
        table = cloud_metrics(open_survey(cloud), HeightMetrics(), out, plots=plots, **settings)
        return read_raster(out), table and table.table

    return measure


def test_cells_hold_their_own_returns(measure):
    cells, _ = measure(RETURNS)
    groups = pd.Series(Z).groupby([(100 - Y) // 20, X // 20])
    np.testing.assert_array_equal(cells["n"], groups.size().unstack())
    np.testing.assert_allclose(cells["zq95"], groups.quantile(0.95).unstack(), rtol=1e-6)
    np.testing.assert_allclose(cells["point_density"], cells["n"] / 400, rtol=1e-6)


def test_plots_in_another_system_hold_their_own_returns(measure, log):
    places = transform_points(
        [MIDDLE, (LEFT, MIDDLE[1]), (LEFT - 900, BOTTOM)], epsg(32633), epsg(4326)
    )
    plots = features([*places.tolist(), None], 4326, n=[1, 2, 3, 4])
    cells, table = measure(RETURNS, HeightPlots(plots, 11.28))
    inside = np.hypot(X - 50, Y - 50) < 11.28
    assert table.n[0] == inside.sum()
    assert table.zmean[0] == pytest.approx(Z[inside].mean())
    assert table.cover[0] == pytest.approx(100 * np.mean(Z[inside & (RETURNS[:, 4] == 1)] > 2))
    assert table.sw_valid.tolist() == pytest.approx([1, 0.5, 0, 0], abs=0.08)
    assert (table.n[2], table.zmax.isna().tolist()) == (0, [False, False, True, True])
    assert table.n_plot.tolist() == [1, 2, 3, 4]
    assert ["n", *predictor_columns(table), "point_density"] == list(cells)
    assert "rows 3, 4" in log.text


def test_a_bare_point_takes_its_cell(measure):
    cells, table = measure(RETURNS, HeightPlots(features([MIDDLE])))
    assert table.sw_cell[0] == 12
    assert table.zq50[0] == pytest.approx(cells["zq50"][2, 2], abs=0.05)


@pytest.mark.parametrize("threads", [1, 3])
def test_tiles_blocks_and_chunks_leave_no_seams(measure, tmp_path, monkeypatch, threads):
    hilly = on_slope(RETURNS)
    hilly[:, 2] += np.sin(X / 3) * np.cos(Y / 4)
    plots = HeightPlots(features([MIDDLE, (LEFT + 40, BOTTOM + 60)]), 15)
    whole_cells, whole_table = measure(hilly, plots, cell_size=10)
    folder = tmp_path / "tiles"
    folder.mkdir()
    for tile in range(4):
        write_cloud(folder / f"{tile}.laz", hilly[(X > 47) + 2 * (Y > 55) == tile])
    write_cloud(folder / "0.copc.laz", hilly[:100])
    monkeypatch.setattr(point_cloud, "_POINTS_A_BLOCK", 2000)
    monkeypatch.setattr(survey, "_POINTS_A_CHUNK", 3000)
    with running(threads=threads):
        cells, table = measure(folder, plots, cell_size=10)
    for name in ("n", "zmean", "zq50", "zmax"):
        inner = np.s_[1:-1, 1:-1]
        np.testing.assert_allclose(cells[name][inner], whole_cells[name][inner], atol=0.011)
        np.testing.assert_allclose(table[name], whole_table[name], atol=0.011)


def test_heights_from_the_ground_class_or_a_model(measure, tmp_path):
    expected = measure(RETURNS)[0]["zmean"]
    np.testing.assert_allclose(measure(on_slope(RETURNS))[0]["zmean"], expected, atol=0.01)
    centres = np.arange(-15, 120, 10)
    model = slope(*np.meshgrid(LEFT + centres, BOTTOM + centres[::-1]))
    dem = write_raster(
        tmp_path / "dem.tif", model, transform=(LEFT - 20, 10, 0, BOTTOM + 120, 0, -10)
    )
    unclassified = on_slope(RETURNS) * [1, 1, 1, 0, 1]
    np.testing.assert_allclose(measure(unclassified, dem=dem)[0]["zmean"], expected, atol=0.005)
    with pytest.raises(InputError, match="classified as ground"):
        measure(unclassified)
    with pytest.raises(InputError, match="not at zero"):
        measure(RETURNS, dem=dem)
    with pytest.raises(InputError, match="not at zero"):
        measure(on_slope(RETURNS), ground="none")


def test_noise_is_left_out_and_gaps_are_counted_as_empty(measure):
    bird = [[*MIDDLE, 180, 18, 1]]
    cells, _ = measure(np.vstack([RETURNS[(X > 20) | (Y > 20)], bird]))
    assert np.nanmax(cells["zmax"]) < 30
    assert cells["n"][4, 0] == 0
    assert np.isnan(cells["zmean"][4, 0])


def test_feet(measure, tmp_path):
    cells, _ = measure(
        write_cloud(tmp_path / "feet.las", RETURNS * [1, 1, 3, 1, 1], 2227, 1), cell_size=10
    )
    assert np.nanmax(cells["zmax"]) == pytest.approx(3 * Z.max() * 0.3048, rel=1e-5)
    assert cells["point_density"][1, 1] == pytest.approx(3 / 0.3048**2, rel=0.05)


@pytest.mark.parametrize("suffix", [".las", ".laz"])
@pytest.mark.parametrize("kept", [0, 100, 5000, -30])
def test_a_truncated_file_is_refused(measure, tmp_path, suffix, kept):
    path = tmp_path / f"cut{suffix}"
    write_cloud(path, RETURNS)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match="cut"):
        measure(path)
    assert not (tmp_path / "metrics.tif").exists()


def test_a_cancelled_run_leaves_nothing(measure, tmp_path, log):
    log.cancelled = lambda: max(log.fractions, default=0) >= 0.6
    with pytest.raises(Cancelled):
        measure(RETURNS)
    assert [path.name for path in tmp_path.iterdir()] == ["cloud.laz"]


def test_unusable_surveys_are_refused(tmp_path):
    with pytest.raises(InputError, match="no laser returns"):
        open_survey(tmp_path)
    with pytest.raises(InputError, match="degrees"):
        open_survey(write_cloud(tmp_path / "a.las", RETURNS[:9], 4326))
    write_cloud(tmp_path / "b.las", RETURNS[:9])
    with pytest.raises(InputError, match="different coordinate systems"):
        open_survey(tmp_path)


def test_real_plots_equal_lastools(shared_data):
    folder = shared_data / "romeo_malette"
    clouds = open_survey(folder)
    names = [int(file.stem[-3:]) for file in clouds.files]
    plots = features(((clouds.boxes[:, :2] + clouds.boxes[:, 2:]) / 2).tolist(), None)
    ours = cloud_metrics(clouds, HeightMetrics(cutoff=1.3), plots=HeightPlots(plots, 12)).table
    theirs = pd.read_csv(folder / "laz_lascanopy_reference.csv", index_col=0).loc[names]
    pairs = {"zmean": "avg", "zsd": "std", "zskew": "ske", "zq50": "p50", "zq95": "p95"}
    np.testing.assert_allclose(ours[list(pairs)], theirs[list(pairs.values())], atol=0.035)
    np.testing.assert_allclose(ours[["cover", "pzabove2"]], theirs[["cov", "dns"]], atol=0.1)
