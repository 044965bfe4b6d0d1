"""Plays a new user inside the desktop program: `make first-map`.

QGIS runs this with `--code`, in the folder that holds the ZIP. It installs the ZIP, clicks its way
to the example's map, and times two one-step runs. It leaves a picture of each step, and exits with
status 1 if a promise is broken.
"""

import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import processing
import pyplugin_installer
from qgis.core import Qgis, QgsProject
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QPushButton
from qgis.utils import iface

PATIENCE = 1200  # seconds
clicks: list[str] = []


def button(label: str, window: Any) -> Any:
    found = window.findChildren(QPushButton) if window else []
    return next((each for each in found if each.text() == label and each.isVisible()), None)


def photograph(name: str) -> None:
    QApplication.primaryScreen().grabWindow(0).save(f"{name}.png")


def wait(until: Callable[[], Any]) -> Iterator[None]:
    while not until():
        shown = iface.messageBar().currentItem()
        assert not shown or shown.level() != Qgis.MessageLevel.Critical, shown.text()
        yield
    yield from (None, None)  # for the window to be painted


def click(label: str, window: Callable[[], Any]) -> Iterator[None]:
    yield from wait(lambda: button(label, window()))
    clicks.append(label)
    photograph(f"click-{len(clicks)}")
    target = button(label, window())
    # Later, because a click that opens a dialog returns only as that closes.
    QTimer.singleShot(0, lambda: QTest.mouseClick(target, Qt.MouseButton.LeftButton))
    yield


def one_step_seconds() -> float:
    folder = Path(next(iter(QgsProject.instance().mapLayersByName("Simulated image"))).source())
    files = {"PLOTS": "plots.gpkg", "IMAGE": "image.tif", "DEM": "dem.tif", "MASK": "mask.tif"}
    values = {name: str(folder.with_name(file)) for name, file in files.items()}
    outputs = ("OUTPUT", "INTERVAL", "ESTIMATES", "MODEL", "PREDICTOR_SET", "REPORT")
    values |= dict.fromkeys(outputs, "TEMPORARY_OUTPUT")
    began = time.process_time()
    processing.run("standwise:mapbiomass", values | {"RESPONSE": "agb_mg_ha"})
    return time.process_time() - began


def new_user() -> Iterator[None]:
    assert not find_spec("numba") and not find_spec("sklearn"), "This QGIS is not a clean one."
    iface.mainWindow().setGeometry(QApplication.primaryScreen().geometry())
    pyplugin_installer.instance().installFromZipFile(str(next(Path.cwd().glob("standwise-*.zip"))))
    yield from click("Install", iface.messageBar)
    yield from click("Install", QApplication.activeModalWidget)
    for step in ("Installing scipy", "Compiling"):
        yield from wait(lambda step=step: step in iface.messageBar().currentItem().text())
        photograph(step.partition(" ")[0].lower())
    yield from click("Run the example", iface.messageBar)
    began = time.process_time()
    yield from wait(lambda: button("Open the report", iface.messageBar()))
    example = time.process_time() - began
    yield from wait(lambda: not iface.mapCanvas().isDrawing())
    photograph("map")
    assert iface.activeLayer() in iface.mapCanvas().layers()
    first, second = one_step_seconds(), one_step_seconds()
    print(f"{len(clicks)} clicks and no restart to '{iface.activeLayer().name()}': {clicks}")
    print(f"CPU seconds: the example {example:.1f}; one step {first:.1f}, again {second:.1f}")
    assert max(example, first) <= 2 * second


def advance() -> None:
    try:
        assert time.monotonic() < deadline, "It took too long."
        next(steps)
        QTimer.singleShot(300, advance)
    except StopIteration:
        sys.stdout.flush()
        QgsProject.instance().clear()  # or QGIS asks about the temporary layers
        iface.actionExit().trigger()
    except Exception:
        photograph("failure")
        traceback.print_exc(file=sys.__stderr__)
        os._exit(1)


steps, deadline = new_user(), time.monotonic() + PATIENCE
QTimer.singleShot(0, advance)
