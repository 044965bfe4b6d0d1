"""Follows docs/tutorial.md in the desktop program, and takes its pictures: `make pictures`.

QGIS runs this with `--code`, in an empty folder. It sets only what the tutorial says to set. It
also leaves a picture of every dialog there, and exits with status 1 if a step fails.
"""

import os
import sys
import traceback
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import processing
from processing.core.ProcessingResults import resultsList
from processing.modeler.ModelerDialog import ModelerDialog
from qgis.core import (
    QgsApplication,
    QgsLayoutExporter,
    QgsProcessingModelAlgorithm,
    QgsProject,
    QgsSettings,
)
from qgis.gui import QgsProcessingToolboxTreeView
from qgis.PyQt.QtCore import Qt, QTimer, QUrl
from qgis.PyQt.QtWebKitWidgets import QWebView
from qgis.PyQt.QtWidgets import QAction, QApplication, QDockWidget, QToolBar
from qgis.utils import iface

import standwise
from standwise.algorithms.framework.layout import add_layout

Steps = Iterator[None]


def wait(until: Callable[[], Any] = lambda: True) -> Steps:
    yield from (None, None)
    while not until():
        yield
    yield from (None, None)  # for the window to be painted


def layer(name: str) -> str:
    return QgsProject.instance().mapLayersByName(name)[0].id()


def run(algorithm: str, picture: str = "", **values: Any) -> Steps:
    dialog = processing.createAlgorithmDialog(f"standwise:{algorithm}", values)
    dialog.resize(900, 960)
    dialog.show()
    yield from wait()
    dialog.grab().save(picture or f"step-{algorithm}.png")
    outcome: list[bool] = []
    dialog.algorithmFinished.connect(lambda is_ok, _: outcome.append(is_ok))
    dialog.runAlgorithm()
    feedback = dialog.feedback
    yield from wait(lambda: outcome or not dialog.cancelButton().isEnabled())
    print(feedback.textLog())
    assert outcome == [True], algorithm
    dialog.close()


def photograph_map(name: str) -> Steps:
    iface.messageBar().clearWidgets()
    window = iface.mainWindow()
    for part in (*window.findChildren(QToolBar), *window.findChildren(QDockWidget)):
        part.setVisible(part.objectName() == "Layers")
    window.setGeometry(0, 0, 1200, 760)
    window.resizeDocks([window.findChild(QDockWidget, "Layers")], [480], Qt.Orientation.Horizontal)
    yield from wait()
    iface.zoomFull()
    yield from wait(lambda: not iface.mapCanvas().isDrawing())
    window.grab().save(name)


def photograph_report(file: Path) -> Steps:
    page = QWebView()
    page.resize(1000, 640)
    page.load(QUrl.fromLocalFile(str(file.absolute())))
    page.show()
    yield from wait(lambda: page.title())
    page.grab().save("report.png")
    page.close()


def tutorial() -> Steps:
    QgsSettings().setValue("/Processing/Configuration/OUTPUTS_FOLDER", str(Path.cwd()))
    yield from run("exampledata")
    scene = {"IMAGE": layer("Simulated image"), "DEM": layer("Simulated elevation")}
    mask = {"MASK": layer("Simulated forest mask")}
    zones = {"ZONES": layer("Simulated zones"), "ZONE_FIELD": "name"}
    yield from run("mapbiomass", "mapbiomass.png", **scene, **mask, **zones, RESULTS="first_map")
    group = QgsProject.instance().layerTreeRoot().children()[0]
    shown = next(n for n in group.findLayers() if n.layer().source().endswith("map.tif"))
    yield from photograph_map("map.png")
    page = QgsLayoutExporter(add_layout(QgsProject.instance(), shown.layer()))
    page.renderPageToImage(0, dpi=80).save("layout.png")

    yield from photograph_report(Path("first_map/report.html"))

    textures = {"COMPONENTS": 3, "TEXTURE_OF": "PC1,NDVI"}
    yield from run("definepredictors", **scene, **textures, OUTPUT="predictors.json")
    yield from run("sampleplots")
    yield from run("comparemethods")
    yield from run("trainmodel", MODEL="biomass.swm")
    yield from run("applymodel", **mask, APPLICABILITY="TEMPORARY_OUTPUT")
    yield from run("estimatearea", **mask, **zones)
    yield from photograph_map("steps.png")
    print([result.name for result in resultsList.getResults()])


def toolbox_and_dialogs() -> Steps:
    toolbox = QgsProcessingToolboxTreeView()
    toolbox.setFilterString("standwise")
    toolbox.setHeaderHidden(True)
    toolbox.resize(400, 780)
    toolbox.show()
    yield from wait()
    toolbox.grab().save("toolbox.png")
    model = QgsProcessingModelAlgorithm()
    model.fromFile(str(Path(standwise.__file__).with_name("models") / "optical.model3"))
    designer = ModelerDialog.create(model)
    designer.show()
    designer.resize(1300, 960)
    yield from wait()
    designer.findChild(QAction, "mActionZoomToItems").trigger()
    yield from wait()
    designer.grab().save("modeler.png")
    for algorithm in QgsApplication.processingRegistry().providerById("standwise").algorithms():
        dialog = processing.createAlgorithmDialog(algorithm.id())
        dialog.resize(760, 960)
        dialog.show()
        yield from wait()
        dialog.grab().save(f"dialog-{algorithm.name()}.png")
        dialog.close()


def advance() -> None:
    try:
        next(steps)
        QTimer.singleShot(200, advance)
    except StopIteration:
        sys.stdout.flush()
        os._exit(0)
    except Exception:
        QApplication.primaryScreen().grabWindow(0).save("failure.png")
        traceback.print_exc(file=sys.__stderr__)
        sys.stdout.flush()
        os._exit(1)


steps = chain(tutorial(), toolbox_and_dialogs())
QTimer.singleShot(0, advance)
