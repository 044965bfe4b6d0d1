import shutil

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from rasters import read_raster
from scenes import forest, write_sentinel2


@pytest.mark.parametrize("parameter", ["INPUT", "FOLDER"])
def test_a_product_folder(run, tmp_path, parameter):
    folder = write_sentinel2(tmp_path / "S2 é.SAFE", forest(), np.full((48, 48), 6))
    scene = {parameter: str(folder), "KEEP_CLASSES": "vegetation,water"}
    found = read_raster(run("reflectance", **scene, OUTPUT=str(tmp_path / "out.tif"))["OUTPUT"])
    np.testing.assert_allclose(found["B8"], forest()["B8"], atol=1e-6)
    with pytest.raises(QgsProcessingException, match="is an input"):
        run("reflectance", **scene, OUTPUT=str(next(folder.rglob("*B08_10m.tif"))))


@pytest.mark.parametrize("parameter", ["INPUT", "FOLDER", "ARCHIVE"])
def test_an_archive(run, tmp_path, parameter):
    folder = write_sentinel2(tmp_path / "S2.SAFE", forest(), np.full((48, 48), 4))
    archive = shutil.make_archive(tmp_path / "S2 é", "zip", tmp_path, folder.name)
    made = run("reflectance", **{parameter: archive}, OUTPUT=str(tmp_path / "out.tif"))
    np.testing.assert_allclose(read_raster(made["OUTPUT"])["B8"], forest()["B8"], atol=1e-6)
