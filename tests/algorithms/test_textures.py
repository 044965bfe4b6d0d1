import numpy as np
import pytest
from qgis.core import QgsProcessingException
from rasters import read_raster, write_raster
from skimage.feature import graycomatrix, graycoprops


@pytest.fixture
def image(tmp_path):
    values = np.random.default_rng(0).integers(1000, 9000, (2, 30, 40)).astype(np.uint16)
    return values, write_raster(tmp_path / "image.tif", values, ["B4", "B5"])


def test_names_and_values(run, image, tmp_path):
    values, path = image
    results = run(
        "textures",
        INPUT=path,
        BANDS=[2],
        WINDOWS="3,7",
        MEASURES=["contrast", "entropy"],
        LEVELS=16,
        MINIMUM=0,
        MAXIMUM=8000,
        OUTPUT=str(tmp_path / "out.tif"),
    )
    bands = read_raster(results["OUTPUT"])
    assert list(bands) == ["B5_w3_contrast", "B5_w3_entropy", "B5_w7_contrast", "B5_w7_entropy"]
    grey = np.minimum(values[1] // 500, 15)[7:14, 17:24]
    matrices = graycomatrix(grey, [1], np.radians([0, 45, 90, 135]), 16, symmetric=True)
    for measure in ("contrast", "entropy"):
        expected = graycoprops(matrices, measure).mean()
        assert bands[f"B5_w7_{measure}"][10, 20] == pytest.approx(expected, rel=1e-6)


def test_defaults_fill_every_pixel_and_log_the_range(run, image, tmp_path):
    bands = read_raster(run("textures", INPUT=image[1], OUTPUT=str(tmp_path / "out.tif"))["OUTPUT"])
    assert len(bands) == 2 * 2 * 8
    assert np.isfinite(list(bands.values())).all()
    assert "B4: 64 grey levels from 10" in run.log


@pytest.mark.parametrize(("directions", "step"), [(None, (2, 2)), (["0"], (0, 2))])
def test_envi_pairs_the_whole_window_one_way(run, image, tmp_path, directions, step):
    values, path = image
    results = run(
        "textures",
        INPUT=path,
        BANDS=[1],
        WINDOWS="5",
        MEASURES=["mean", "contrast"],
        DISTANCE=2,
        CONVENTION="envi",
        DIRECTIONS=directions,
        MINIMUM=0,
        MAXIMUM=16384,
        OUTPUT=str(tmp_path / "out.tif"),
    )
    bands, grey = read_raster(results["OUTPUT"]), values[0] // 256.0
    window, shifted = grey[8:13, 8:13], grey[8 + step[0] :, 8 + step[1] :][:5, :5]
    assert bands["B4_w5_mean"][10, 10] == pytest.approx(window.mean())
    assert bands["B4_w5_contrast"][10, 10] == pytest.approx(np.mean((window - shifted) ** 2))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"WINDOWS": "4"}, "odd numbers from 3 to 51"),
        ({"WINDOWS": "5x5"}, "WINDOWS. takes odd numbers"),
        ({"BANDS": [3]}, "no band 3"),
        ({"MINIMUM": 5, "MAXIMUM": 5}, "MINIMUM.* below .*MAXIMUM"),
        ({"DISTANCE": 3}, "distance"),
    ],
)
def test_bad_settings_write_nothing(run, image, tmp_path, parameters, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("textures", INPUT=image[1], OUTPUT=str(tmp_path / "out.tif"), **parameters)
    assert not (tmp_path / "out.tif").exists()
