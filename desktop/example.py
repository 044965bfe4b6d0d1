"""The example in one click: simulate a forest, map it, and show the map."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from qgis.core import (
    QgsApplication,
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
)
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices

from ..algorithms.framework.declarations import tr
from .jobs import TASK_FLAGS, Jobs
from .messages import Level, Messages

Values = dict[str, Any]
_TEMPORARY = QgsProcessing.TEMPORARY_OUTPUT


class Finished(NamedTuple):
    results: Values
    context: QgsProcessingContext  # which holds the layers to load


class Example:
    def __init__(self, iface: QgisInterface, messages: Messages, jobs: Jobs) -> None:
        self._iface, self._messages, self._jobs = iface, messages, jobs

    def show(self) -> None:
        self._map(tr("Mapping a simulated forest…"), self._load)

    def rehearse(self, then: Callable[[], Any]) -> None:
        """Map it without showing it, which compiles just what the default workflow uses."""
        self._map(tr("Compiling for this computer. This happens once…"), lambda *_: then())

    def _map(self, text: str, then: Callable[[Finished, Finished], None]) -> None:
        def map_biomass(data: Finished) -> None:
            self._run("mapbiomass", _one_step_parameters(data.results), text, partial(then, data))

        self._run("exampledata", {"OUTPUT": _TEMPORARY, "POINT_CLOUD": False}, text, map_biomass)

    def _run(self, name: str, values: Values, text: str, then: Callable[[Finished], None]) -> None:
        context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
        context.setProject(QgsProject.instance())
        context.setTransformContext(QgsProject.instance().transformContext())
        algorithm = QgsApplication.processingRegistry().algorithmById(f"standwise:{name}")
        task = QgsProcessingAlgRunnerTask(algorithm, values, context, feedback, TASK_FLAGS)
        task.borrowed = context, feedback  # QGIS does not keep them alive
        finished = Finished({}, context)
        task.executed.connect(lambda _, results: finished.results.update(results))
        self._jobs.start(text, task, lambda ok: then(finished) if ok else self._fail(feedback))

    def _fail(self, feedback: QgsProcessingFeedback) -> None:
        cause = feedback.textLog().strip().rpartition("\n")[2]
        text = tr("The example failed: {} Choose Plugins > Standwise > Check installation.")
        self._messages.show(text.format(cause), Level.Critical)

    def _load(self, data: Finished, mapped: Finished) -> None:
        """Into a group: plots and zones, then the map, then the other rasters, unticked."""
        layers = _add_to_project(data.context) | _add_to_project(mapped.context)
        shown = layers.pop(mapped.results["OUTPUT"])
        rasters = [layer for layer in layers.values() if isinstance(layer, QgsRasterLayer)]
        root = QgsProject.instance().layerTreeRoot()
        group = root.insertGroup(0, tr("Standwise example (simulated)"))
        for layer in (*(layer for layer in layers.values() if layer not in rasters), shown):
            group.addLayer(layer)
        for node in map(group.addLayer, rasters):
            node.setItemVisibilityChecked(False)
            node.setExpanded(False)
        self._iface.setActiveLayer(shown)
        self._iface.zoomToActiveLayer()
        report = QUrl.fromLocalFile(mapped.results["REPORT"])
        self._messages.show(
            tr("This is the biomass of a simulated forest. Its files are temporary."),
            Level.Success,
            {tr("Open the report"): partial(QDesktopServices.openUrl, report)},
        )


def _add_to_project(context: QgsProcessingContext) -> dict[str, QgsMapLayer]:
    """A run's layers by source, the top one first. Processing's own loader is not a stable API."""
    loading, layers = context.layersToLoadOnCompletion(), {}
    for source in sorted(loading, key=lambda source: -loading[source].layerSortKey):
        layer = layers[source] = QgsProcessingUtils.mapLayerFromString(source, context)
        loading[source].setOutputLayerName(layer)
        QgsProject.instance().addMapLayer(context.takeResultLayer(layer.id()), False)
        if styler := loading[source].postProcessor():
            styler.postProcessLayer(layer, context, QgsProcessingFeedback())
    return layers


def _one_step_parameters(data: Values) -> Values:
    shown = QgsProcessingOutputLayerDefinition(_TEMPORARY, QgsProject.instance())
    return {
        **{name: data[name] for name in ("PLOTS", "IMAGE", "DEM", "MASK", "ZONES")},
        **dict.fromkeys(("OUTPUT", "INTERVAL", "ESTIMATES"), shown),
        "RESPONSE": "agb_mg_ha",
        "ZONE_FIELD": "name",
        "REPORT": _TEMPORARY,
    }
