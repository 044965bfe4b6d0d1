import numpy as np
import pytest
from qgis.core import QgsProcessingException
from rasters import read_raster
from scenes import forest, write_stack


def test_indices_and_formulas(run, tmp_path):
    bands = forest()
    image = write_stack(tmp_path / "a.tif", bands, shift=1000)
    common = {"INPUT": image, "SCALE": 0.0001, "OFFSET": -0.1, "OUTPUT": str(tmp_path / "out.tif")}
    found = read_raster(run("indices", INDICES="DVI,NDVI", **common)["OUTPUT"])
    assert list(found) == ["DVI", "NDVI"]
    np.testing.assert_allclose(found["DVI"], bands["B8"] - bands["B4"], atol=1e-6)
    found = read_raster(run("indices", FORMULAS="twice = 2 * nir", **common)["OUTPUT"])
    assert list(found) == ["twice"]
    np.testing.assert_allclose(found["twice"], 2 * bands["B8"], atol=1e-6)


def test_an_image_without_roles_is_explained(run, tmp_path):
    image = write_stack(tmp_path / "a.tif", forest(), names=[])
    with pytest.raises(QgsProcessingException, match=r"Choose its .*SENSOR"):
        run("indices", INPUT=image, OUTPUT=str(tmp_path / "out.tif"))
    assert not (tmp_path / "out.tif").exists()
