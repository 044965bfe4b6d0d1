"""What is saved still works: a model alone, and a folder of results that has been moved."""

import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsProject
from rasters import read_raster

from standwise.core.errors import InputError
from standwise.core.mapping.model_file import load_model, save_model
from standwise.core.predictors.portable import read_recipes
from standwise.core.predictors.predictor_set import load_predictors


@pytest.fixture
def example(run):
    return run("exampledata", SIZE=80, PLOT_COUNT=50, OUTPUT="TEMPORARY_OUTPUT")


def one_step(run, example, **more):
    inputs = {name: example[name] for name in ("PLOTS", "IMAGE", "DEM")}
    method = {"RESPONSE": "agb_mg_ha", "SELECTOR": "all", "LEARNER": "ridge"}
    return run("mapbiomass", **(inputs | method | more))


def mapped(run, **parameters):
    return read_raster(run("applymodel", OUTPUT="TEMPORARY_OUTPUT", **parameters)["OUTPUT"])


def test_a_folder_of_results_works_after_a_move(run, example, tmp_path):
    elsewhere = str(tmp_path / "bounds.tif")
    one_step(run, example, RESULTS=str(tmp_path / "first"), INTERVAL=elsewhere)
    shutil.rmtree(example["OUTPUT"])
    Path(elsewhere).unlink()
    folder = (tmp_path / "first").rename(tmp_path / "moved")
    assert {"report.html", "figures", "estimates.csv"} <= {file.name for file in folder.iterdir()}
    assert load_model(folder / "model.swm").provenance.method == "all + ridge"
    saved = {"MODEL": str(folder / "model.swm"), "PREDICTOR_SET": str(folder / "predictors.json")}
    np.testing.assert_equal(mapped(run, **saved), read_raster(folder / "map.tif"))

    project = QgsProject()
    assert project.read(str(folder / "project.qgz"))
    layers = {node.name(): node.layer() for node in project.layerTreeRoot().findLayers()}
    assert all(each.isValid() and str(folder) in each.source() for each in layers.values())
    title = "Above-ground biomass (Mg/ha), "
    assert [name for name in layers if layers[name].isSpatial()][:3] == [
        "Plots with predictions",
        title + "ridge",
        title + "90% interval's width",
    ]
    width = layers[title + "90% interval's width"]
    bands = read_raster(width.source())
    np.testing.assert_allclose(bands["width"], bands["upper"] - bands["lower"], rtol=1e-6)
    assert width.renderer().usesBands() == [3]
    legend = width.renderer().shader().rasterShaderFunction().legendSettings()
    assert legend.maximumLabel().endswith(" Mg/ha")
    assert layers["Area of applicability"].renderer().usesBands() == [2]
    (layout,) = project.layoutManager().printLayouts()
    assert layout.itemById("title").text() == title + "ridge"
    project.clear()


@pytest.mark.parametrize("radius", [0, 24])
def test_a_model_needs_only_an_image(run, example, tmp_path, radius):
    files = {"OUTPUT": str(tmp_path / "map.tif"), "MODEL": str(tmp_path / "model.swm")}
    one_step(run, example, RADIUS=radius, **files)
    with zipfile.ZipFile(files["MODEL"]) as archive:
        assert ".tif" not in archive.read("model.json").decode()
    scene = {
        name: shutil.move(example[name], tmp_path / f"{name}.tif") for name in ("IMAGE", "DEM")
    }
    scene = {name: str(path) for name, path in scene.items()}
    again = mapped(run, MODEL=files["MODEL"], **scene)["agb_mg_ha"]
    np.testing.assert_allclose(again, read_raster(files["OUTPUT"])["agb_mg_ha"], atol=0.01)
    with pytest.raises(QgsProcessingException, match=r"needs an elevation model.*\(DEM\)"):
        mapped(run, MODEL=files["MODEL"], IMAGE=scene["IMAGE"])


def test_rasters_that_a_model_does_not_use_are_not_needed(run, example, tmp_path):
    scene = {name: example[name] for name in ("IMAGE", "DEM")}
    defined = run("definepredictors", OUTPUT=str(tmp_path / "set.json"), **scene)["OUTPUT"]
    # Its rasters were temporary, so they have been copied.
    assert all(tmp_path in Path(each.location).parents for each in load_predictors(defined).sources)
    table = run("sampleplots", PLOTS=example["PLOTS"], PREDICTOR_SET=defined, OUTPUT="memory:")
    model = run(
        "trainmodel",
        TABLE=table["OUTPUT"],
        RESPONSE="agb_mg_ha",
        PREDICTORS=["NDVI", "B11"],
        LEARNER="linear",
        PREDICTOR_SET=defined,
        MODEL=str(tmp_path / "model.swm"),
    )["MODEL"]
    expected = mapped(run, MODEL=model, PREDICTOR_SET=defined)
    np.testing.assert_equal(mapped(run, MODEL=model, IMAGE=scene["IMAGE"]), expected)
    np.testing.assert_equal(mapped(run, MODEL=model, **scene), expected)
    np.testing.assert_equal(mapped(run, MODEL=model, PREDICTOR_SET=defined, **scene), expected)
    save_model(replace(load_model(model), recipe=""), model)
    np.testing.assert_equal(mapped(run, MODEL=model, **scene), expected)


@pytest.mark.parametrize("kind", ["unnamed", "stored", "radar", "others", "responses"])
def test_the_recipe_of_every_kind_of_input_gives_the_same_map(run, example, tmp_path, kind):
    def copy(name, source="IMAGE", names=None, **changes):
        path = str(tmp_path / f"{name}.tif")
        dataset = gdal.Translate(path, example[source], **changes)
        for number, description in enumerate(names or (), 1):
            dataset.GetRasterBand(number).SetDescription(description)
        return path

    def scene(name):
        if kind == "unnamed":
            return {"IMAGE": copy(name, names=[""] * 10)}
        if kind == "stored":
            image = copy(name, scaleParams=[[0, 1, 1000, 11000]])
            return {"IMAGE": image, "SCALE": 1e-4, "OFFSET": -0.1}
        if kind == "radar":
            decibels = {"bandList": [7, 3], "scaleParams": [[0, 0.5, -25, -5]]}
            return {"IMAGE": copy(name, names=["VV", "VH"], **decibels)}
        if kind == "others":
            classes = {"scaleParams": [[0, 500, 1, 4]], "outputType": gdal.GDT_Byte, "noData": 0}
            types = copy(f"{name}_types", "TRUTH", ["type"], **classes)
            return {"IMAGE": copy(name), "RASTERS": [example["DEM"]], "CLASSES": [types]}
        return {"IMAGE": copy(name), "DEM": example["DEM"]}

    sensor = {"unnamed": "sentinel2", "radar": "radar"}.get(kind, "auto")
    asked = {"SENSOR": sensor, "COMPONENTS": 2, "TEXTURE_OF": "PC1", "OUTPUT": "TEMPORARY_OUTPUT"}
    defined = {"PREDICTOR_SET": run("definepredictors", **scene("first"), **asked)["OUTPUT"]}
    table = run("sampleplots", PLOTS=example["PLOTS"], OUTPUT="memory:", **defined)["OUTPUT"]
    method = {"SELECTOR": "all", "LEARNER": "ridge", "REPEATS": 1, "RESPONSE": "agb_mg_ha"}
    if kind == "responses":
        method |= {"SELECTOR": "best_single", "MORE_RESPONSES": "slope", "PREDICTORS": "NDVI;tsi"}
    model = run("trainmodel", TABLE=table, MODEL="TEMPORARY_OUTPUT", **method, **defined)["MODEL"]
    expected = mapped(run, MODEL=model, **defined)
    np.testing.assert_equal(mapped(run, MODEL=model, **scene("second")), expected)


@pytest.mark.parametrize("location", ["image.tif", "../1", "/vsimem/1", ""])
def test_a_recipe_cannot_name_a_file(location):
    band = {"kind": "band", "source": {"location": location}, "number": 1, "name": "a"}
    stored = {"set": {"cell_size": 10, "predictors": [{"name": "a", "node": 0}]}, "nodes": [band]}
    with pytest.raises(InputError, match="it names a file"):
        read_recipes([json.dumps(stored)])
