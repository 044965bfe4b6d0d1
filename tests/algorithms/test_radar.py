import numpy as np
import pytest
from rasters import read_raster, write_raster
from scipy.ndimage import uniform_filter


def test_unnamed_bands_in_decibels(run, tmp_path):
    power = np.random.default_rng(0).gamma(4, 0.025, (3, 20, 20))
    results = run(
        "radar",
        INPUT=write_raster(tmp_path / "radar.tif", 10 * np.log10(power)),
        POLARISATIONS="vh,-,vv",
        SPECKLE_FILTER="mean",
        FILTER_WINDOW=3,
        MEAN_WINDOW=5,
        RADAR_FEATURES=["ratio"],
        OUTPUT=str(tmp_path / "out.tif"),
    )
    cross, _, co = uniform_filter(uniform_filter(power, (1, 3, 3)), (1, 5, 5))[:, 3:-3, 3:-3]
    ratio = read_raster(results["OUTPUT"])["VV_VH_ratio"]
    np.testing.assert_allclose(ratio[3:-3, 3:-3], co / cross, rtol=1e-6)
    assert "'radar.tif': db" in run.log


def test_palsar_digital_numbers(run, shared_data, tmp_path):
    path = str(shared_data / "juupajoki" / "palsar2_hh_hv.tif")
    results = run(
        "radar",
        INPUT=path,
        SPECKLE_FILTER="none",
        CALIBRATION=-83,
        OUTPUT=str(tmp_path / "out.tif"),
    )
    expected = 20 * np.log10(read_raster(path)["HV"][300, 400]) - 83
    assert read_raster(results["OUTPUT"])["HV_db"][300, 400] == pytest.approx(expected)
