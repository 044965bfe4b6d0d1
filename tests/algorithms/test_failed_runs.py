"""A refused run leaves nothing behind in the process that asked for it."""

import sys

import numpy as np
import pytest
from commands import python
from rasters import write_raster

SCRIPT = """
import weakref
from qgis.core import *
application = QgsApplication([], False)
application.initQgis()
from standwise.plugin import Provider
provider = Provider()
provider.refreshAlgorithms()

def refused():
    dem, feedback = QgsRasterLayer("dem.tif"), QgsProcessingFeedback()
    values = {"DEM": dem, "OUTPUT": "dem.tif"}
    provider.algorithm("terrain").run(values, QgsProcessingContext(), feedback)
    print(feedback.textLog())
    return weakref.ref(dem)

print("Still open:", refused()())
application.exitQgis()
"""


@pytest.mark.skipif(sys.version_info < (3, 11), reason="a traceback cannot be dropped")
def test_a_script_frees_its_layers_and_exits_cleanly_after_a_refusal(tmp_path):
    write_raster(tmp_path / "dem.tif", np.ones((9, 9)))
    printed = python(SCRIPT, tmp_path)
    assert "is an input of this run" in printed
    assert "Still open: None" in printed
