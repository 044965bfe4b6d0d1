"""The dialogs as Processing builds them."""

import numpy as np
import pytest
from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingModelAlgorithm,
    QgsProject,
    QgsRasterLayer,
    QgsSettings,
    QgsVectorLayer,
)
from qgis.gui import QgsProcessingParametersGenerator
from qgis.PyQt.QtWidgets import QComboBox

from standwise.algorithms.framework.base import Algorithm
from standwise.algorithms.framework.wording import Label, with_labels
from standwise.core.raster.grid import Grid
from standwise.core.raster.writing import raster_writer


@pytest.fixture
def project(provider):
    QgsProject.instance().clear()
    yield QgsProject.instance()
    QgsProject.instance().clear()


@pytest.fixture
def dialog(provider, project, monkeypatch):
    from processing.gui import ParametersPanel
    from processing.gui.AlgorithmDialog import AlgorithmDialog

    monkeypatch.setattr(ParametersPanel, "iface", None)
    return lambda name: AlgorithmDialog(provider.algorithm(name).create())


def values(dialog):
    return dialog.createProcessingParameters(QgsProcessingParametersGenerator.Flag.SkipValidation)


def test_no_dialog_has_more_than_twelve_inputs_outside_advanced(provider):
    for algorithm in provider.algorithms():
        everyday = [
            each.name()
            for each in algorithm.parameterDefinitions()
            if not (each.isDestination() or each.flags() & Qgis.ProcessingParameterFlag.Advanced)
        ]
        assert len(everyday) <= 12, (algorithm.name(), everyday)
        if isinstance(algorithm, Algorithm):
            assert all(map(algorithm.parameterDefinition, algorithm.everyday + algorithm.one_of))


def test_every_dialog_starts_on_its_default_choices(provider, dialog):
    for algorithm in provider.algorithms():
        shown = values(dialog(algorithm.name()))
        for each in algorithm.parameterDefinitions():
            if each.type() == "enum":
                assert (shown[each.name()] or None) == each.defaultValue(), each.name()


def test_choices_read_as_words_and_are_passed_as_keys(dialog):
    training = dialog("trainmodel")
    box = training.mainWidget().wrappers["SELECTOR"].wrappedWidget()
    box.setCurrentIndex(box.findText("Random forest, conditional importance (slow)"))
    assert values(training)["SELECTOR"] == "rf_conditional"
    comparing = dialog("comparemethods")
    comparing.setParameters({"LEARNERS": "knn,svr"})
    assert set(values(comparing)["LEARNERS"]) == {"knn", "svr"}


def test_the_modeler_shows_words_too(provider):
    from processing.modeler.ModelerParametersDialog import ModelerParametersDialog

    model = QgsProcessingModelAlgorithm()
    step = ModelerParametersDialog(provider.algorithm("trainmodel").create(), model)
    box = next(
        each for each in step.findChildren(QComboBox) if each.findText("Ridge regression") >= 0
    )
    box.setCurrentIndex(box.findText("Ridge regression"))
    assert step.createAlgorithm().parameterSources()["LEARNER"][0].staticValue() == "ridge"


def test_only_a_layer_that_fits_is_preselected(project, dialog, tmp_path):
    grid = Grid("EPSG:32633", (0, 10, 0, 0, 0, -10), 2, 2)

    def raster(name, bands):
        with raster_writer(tmp_path / f"{name}.tif", grid, list("abc"[:bands])) as write:
            write(grid.window, np.ones((bands, 2, 2)))
        return project.addMapLayer(QgsRasterLayer(str(tmp_path / f"{name}.tif"), name))

    project.addMapLayer(QgsVectorLayer("Polygon?crs=EPSG:32633", "boundary", "memory"))
    raster("a stack", 3)
    assert not values(dialog("sampleplots"))["PLOTS"] and not values(dialog("terrain"))["DEM"]
    points = project.addMapLayer(QgsVectorLayer("Point?field=id:int", "points", "memory"))
    dem = raster("srtm", 1)
    one_step = values(dialog("mapbiomass"))
    assert one_step["PLOTS"] == points.id() and not one_step["RESPONSE"]
    assert values(dialog("terrain"))["DEM"] == dem.id()


def test_a_step_starts_on_the_result_of_the_last(project, dialog, run, tmp_path):
    image = run("exampledata", SIZE=50, OUTPUT=str(tmp_path))["IMAGE"]
    made = run("definepredictors", IMAGE=image, OUTPUT=str(tmp_path / "set.json"))["OUTPUT"]
    assert values(dialog("sampleplots"))["PREDICTOR_SET"] == made
    assert not values(dialog("definepredictors"))["EXTEND"]
    project.clear()
    assert not values(dialog("sampleplots"))["PREDICTOR_SET"]


def test_results_load_into_one_group_with_the_plots_on_top(project, provider, monkeypatch):
    import processing
    from processing.gui import Postprocessing

    monkeypatch.setattr(Postprocessing, "iface", None)
    example = processing.runAndLoadResults(
        "standwise:exampledata", {"SIZE": 50, "OUTPUT": "TEMPORARY_OUTPUT"}
    )
    asked = {"INPUT": example["IMAGE"], "INDICES": "NDVI", "OUTPUT": "TEMPORARY_OUTPUT"}
    processing.runAndLoadResults("standwise:indices", asked)
    (group,) = project.layerTreeRoot().children()
    plots, zones, ndvi, *_ = (node.layer() for node in group.children())
    assert (plots.name(), zones.name()) == ("Simulated plots", "Simulated zones")
    ramp = ndvi.renderer().shader().rasterShaderFunction()
    highest = ramp.colorRampItemList()[-1].color
    assert highest.green() > max(highest.red(), highest.blue())
    assert ramp.legendSettings().minimumLabel().startswith("≤ ")


def test_a_bare_name_is_one_file_as_an_output_and_as_an_input(dialog, tmp_path):
    QgsSettings().setValue("/Processing/Configuration/OUTPUTS_FOLDER", str(tmp_path))
    defining, sampling = dialog("definepredictors"), dialog("sampleplots")
    defining.setParameters({"OUTPUT": "predictors.json"})
    sampling.setParameters({"PREDICTOR_SET": "predictors.json"})
    assert values(sampling)["PREDICTOR_SET"] == values(defining)["OUTPUT"]
    assert values(sampling)["PREDICTOR_SET"] == str(tmp_path / "predictors.json")


def test_a_batch_lists_its_reports(provider, monkeypatch):
    from processing.core.ProcessingResults import resultsList
    from processing.gui import BatchPanel
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    monkeypatch.setattr(BatchPanel, "iface", None)
    batch = BatchAlgorithmDialog(provider.algorithm("screenpredictors").create())
    batch.loadHtmlResults({"REPORT": "report.html"}, 2)
    assert resultsList.getResults().pop().name == "Report: Screen predictors [2]"


@pytest.mark.parametrize(
    ("algorithm", "given", "message"),
    [
        ("exampledata", {"SIZE": 7}, "'Side of the landscape' (SIZE) takes a number from 50 up to"),
        ("terrain", {}, "Give 'Elevation model' (DEM)."),
        ("definepredictors", {}, "Give at least one of 'Image' (IMAGE), "),
        ("definepredictors", {"WINDOWS": "3,4"}, "'Window sizes' (WINDOWS) takes odd numbers"),
        ("definepredictors", {"SENSOR": "spot"}, "Choose from: auto, sentinel2"),
        ("definepredictors", {"INDICES": "auto,NDVI"}, "Untick one"),
        ("definepredictors", {"LIKE": "gone.json"}, "(LIKE, advanced): there is no such file"),
    ],
)
def test_values_are_refused_before_the_run(provider, algorithm, given, message):
    given = {"OUTPUT": "TEMPORARY_OUTPUT", **given}
    is_ok, said = provider.algorithm(algorithm).checkParameterValues(given, QgsProcessingContext())
    assert not is_ok and message in said


def test_labels_leave_the_users_own_names_alone():
    labels = {"DEM": Label("Elevation model (m)")}
    own = "'DEM', DEM.tif, a/DEM and DEM=0. Choose from: ID, DEM. "
    assert with_labels(own + "Give DEM.", labels) == own + "Give 'Elevation model' (DEM)."


def test_a_message_says_where_a_parameter_is_and_what_its_choice_is_called(provider):
    labels = provider.algorithm("mapbiomass")._labels()
    assert with_labels("Change CELL_SIZE, or set DESIGN to other.", labels) == (
        "Change 'Cell size' (CELL_SIZE, in 'Define predictors'), or set 'Are the plots a "
        "probability sample?' (DESIGN, advanced) to 'No' (other)."
    )


def test_picked_bands_and_a_share_of_the_variance_reach_the_predictors(run, tmp_path):
    from standwise.core.predictors.predictor_set import load_predictors

    grid, image = Grid("EPSG:32633", (5e5, 10, 0, 5e6, 0, -10), 20, 20), tmp_path / "camera.tif"
    bands = np.random.default_rng(0).uniform(0.01, 0.4, (3, 20, 20))
    with raster_writer(image, grid, ["one", "two", "three"]) as write:
        write(grid.window, bands)
    picks = {"RED_BAND": 3, "NIR_BAND": 1, "TEXTURE_BANDS": [2], "VARIANCE": 50, "INDICES": "NDVI"}
    made = run("definepredictors", IMAGE=str(image), OUTPUT="TEMPORARY_OUTPUT", **picks)
    defined = load_predictors(made["OUTPUT"])
    assert {"PC2", "two_w3_mean"} <= set(defined.names) and "PC3" not in defined.names
    ndvi = defined.select(["NDVI"]).graph().compute(grid.window)[0]
    assert ndvi == pytest.approx((bands[0] - bands[2]) / (bands[0] + bands[2]), abs=1e-6)
