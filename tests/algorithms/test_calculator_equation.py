"""The equation in a linear model's report, evaluated by QGIS's own raster calculator."""

import numpy as np
import pytest
from linear_data import simulate
from osgeo import gdal
from qgis.core import QgsRasterLayer

from standwise.core.report.labels import Label
from standwise.core.report.linear import linear_sections
from standwise.core.tables.plot_table import PlotTable
from standwise.core.validation.diagnostics import STACK_LAYER, diagnose
from standwise.core.validation.method import Method

NAMES = ("B5_w5_mean", "höjd p95 (m)", "2 * <b>", 'a" + "b')


def layer(path, bands, name):
    with_bands = gdal.GetDriverByName("GTiff").Create(
        str(path), 10, 5, len(bands), gdal.GDT_Float64
    )
    with_bands.SetGeoTransform((500000, 10, 0, 7000000, 0, -10))
    with_bands.SetProjection("EPSG:32635")
    for number, band in enumerate(bands):
        with_bands.GetRasterBand(number + 1).WriteArray(band.reshape(5, 10))
    del with_bands
    return QgsRasterLayer(str(path), name)


@pytest.mark.parametrize("floored", [True, False])
def test_the_raster_calculator_reproduces_the_predictions(provider, tmp_path, floored):
    import processing

    X, y = simulate(50, 4)
    X[:, 0] *= 1e9  # for a coefficient with an exponent
    y = np.maximum(y - 200, 0) if floored else y - 5000
    model = Method("all", "linear").fit(X, y)
    found = diagnose(PlotTable(X, y, NAMES, "agb", np.arange(50)), model)
    assert (model.predict(X) == 0).any() == floored
    assert "2 * &lt;b&gt;@1" in linear_sections(found, Label("agb"))

    singles = [
        layer(tmp_path / f"{column}.tif", [X[:, column]], name.replace('"', "_"))
        for column, name in enumerate(NAMES)
    ]
    stack = [layer(tmp_path / "stack.tif", X.T, STACK_LAYER)]
    for equation, layers in (found.equation, singles), (found.stack_equation, stack):
        parameters = {"LAYERS": layers, "EXPRESSION": equation, "OUTPUT": "TEMPORARY_OUTPUT"}
        result = gdal.Open(processing.run("native:rastercalc", parameters)["OUTPUT"])
        np.testing.assert_allclose(result.ReadAsArray().ravel(), model.predict(X), atol=2e-3)
