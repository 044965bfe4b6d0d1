import numpy as np
import pytest
from clouds import BOTTOM, LEFT, forest, write_cloud
from qgis.core import QgsProcessingException
from rasters import features, read_raster, write_features, write_raster

from standwise.core.raster.shapes import read_features


@pytest.mark.parametrize("by_flag", [False, True])
def test_a_folder_gives_a_grid_and_plots_under_the_same_names(run, tmp_path, by_flag):
    returns = forest(40)
    first = write_cloud(tmp_path / "south.laz", returns[:2000])
    write_cloud(tmp_path / "north.LAS", returns[2000:])
    out = run(
        "pointcloudmetrics",
        INPUT=first if by_flag else str(tmp_path),
        WHOLE_FOLDER=by_flag,
        PLOTS=write_features(tmp_path / "plots.gpkg", features([(LEFT + 20, BOTTOM + 20)])),
        RADIUS=5.64,
        OUTPUT=str(tmp_path / "out.tif"),
        OUTPUT_PLOTS=str(tmp_path / "out.gpkg"),
    )
    cells, table = read_raster(out["OUTPUT"]), read_features(out["OUTPUT_PLOTS"]).table
    assert cells["n"].shape == (4, 4)
    assert cells["n"].sum() == len(returns)
    assert set(out["PREDICTORS"].split(";")) < set(cells) < set(table)


def test_plots_need_their_output(run, tmp_path):
    plots = write_features(tmp_path / "plots.gpkg", features([(LEFT, BOTTOM)]))
    with pytest.raises(QgsProcessingException, match="OUTPUT_PLOTS"):
        run("pointcloudmetrics", INPUT=write_cloud(tmp_path / "a.laz", forest(10)), PLOTS=plots)


def test_the_stated_system_classes_and_model_unit_are_used(run, tmp_path):
    returns = forest(20)
    returns[:9, 2:4] = 40, 6
    transform = (LEFT - 10, 10, 0, BOTTOM + 30, 0, -10)
    out = run(
        "pointcloudmetrics",
        INPUT=write_cloud(tmp_path / "a.las", returns + np.array([0, 0, 30.48, 0, 0]), crs=4326),
        CRS="EPSG:32633",
        EXCLUDE_CLASSES="6,14",
        DEM=write_raster(tmp_path / "dem.tif", np.full((4, 4), 100.0), transform=transform),
        DEM_UNIT="ft",
        OUTPUT=str(tmp_path / "out.tif"),
    )
    assert read_raster(out["OUTPUT"])["zmax"].max() == pytest.approx(returns[9:, 2].max())


def test_a_cloud_without_a_system_takes_that_of_the_plots(run, tmp_path):
    returns = forest(40) * [1, 1, 3, 1, 1]
    out = run(
        "pointcloudmetrics",
        INPUT=write_cloud(tmp_path / "a.las", returns, crs=None),
        PLOTS=write_features(tmp_path / "plots.gpkg", features([(LEFT + 20, BOTTOM + 20)], 2227)),
        RADIUS=9,
        OUTPUT_PLOTS=str(tmp_path / "out.gpkg"),
    )
    top = read_features(out["OUTPUT_PLOTS"]).table.zmax[0]
    assert top == pytest.approx(returns[:, 2].max() * 0.3048, rel=1e-4)
