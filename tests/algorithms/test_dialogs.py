"""What only the desktop program does: batches, styles and the dialogs' first values."""

import pytest
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
)


@pytest.fixture
def example(provider, tmp_path):
    """The example's layers, styled as QGIS would load them, the top one first."""
    context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
    context.setProject(QgsProject.instance())
    provider.algorithm("exampledata").run({"SIZE": 60, "OUTPUT": str(tmp_path)}, context, feedback)
    loading = context.layersToLoadOnCompletion()
    layers = {}
    for source in sorted(loading, key=lambda source: -loading[source].layerSortKey):
        layer = layers[loading[source].outputName] = QgsProcessingUtils.mapLayerFromString(
            source, context
        )
        loading[source].postProcessor().postProcessLayer(layer, context, feedback)
    yield layers


def test_the_example_loads_with_plots_on_an_image_in_natural_colour(example):
    assert list(example)[:3] == ["PLOTS", "ZONES", "IMAGE"]
    shown = example["IMAGE"].renderer()
    bands = shown.redBand(), shown.greenBand(), shown.blueBand()
    assert list(map(example["IMAGE"].dataProvider().bandDescription, bands)) == ["B4", "B3", "B2"]
    assert example["TRUTH"].renderer().type() == "singlebandpseudocolor"


def test_a_batch_may_leave_optional_outputs_blank(example, run, tmp_path):
    blank = QgsProcessingOutputLayerDefinition("")
    results = run(
        "canopymetrics", INPUT=example["MASK"], OUTPUT=str(tmp_path / "a.tif"), OUTPUT_PLOTS=blank
    )
    assert (tmp_path / "a.tif").is_file() and not results.get("OUTPUT_PLOTS")


def test_the_sun_is_not_left_at_the_dialogs_zeros(example, run):
    rasters = {"INPUT": example["IMAGE"], "DEM": example["DEM"], "OUTPUT": "TEMPORARY_OUTPUT"}
    with pytest.raises(QgsProcessingException, match=r"'Sun's zenith' \(SUN_ZENITH\)"):
        run("topographiccorrection", **rasters, SUN_ZENITH=0, SUN_AZIMUTH=0)


def test_the_response_is_suggested_in_a_dialog_but_required_of_a_script(provider):
    response = provider.algorithm("mapbiomass").parameterDefinition("RESPONSE")
    assert (response.defaultValueForGui(), response.defaultValue()) == ("agb_mg_ha", None)
