"""A page for print, from the template `layouts/map.qpt`."""

from __future__ import annotations

from itertools import count
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsColorRampLegendNode,
    QgsMapLayerLegendUtils,
    QgsPrintLayout,
    QgsProject,
    QgsReadWriteContext,
)
from qgis.PyQt.QtCore import QSizeF
from qgis.PyQt.QtXml import QDomDocument

from .loading import is_overlay

_TEMPLATE = Path(__file__).parents[2] / "layouts" / "map.qpt"
_RAMP_MILLIMETRES = QSizeF(7, 45)
_METRES_WORTH_KILOMETRES = 8000  # across the map


def add_layout(project: QgsProject, raster: Any) -> QgsPrintLayout:
    """Of the raster, under the plots and outlines that are ticked."""
    layout, template = QgsPrintLayout(project), QDomDocument()
    template.setContent(_TEMPLATE.read_text(encoding="utf-8"))
    layout.loadFromTemplate(template, QgsReadWriteContext())
    names = (raster.name() + f" {number}" * (number > 1) for number in count(1))
    layout.setName(next(name for name in names if not project.layoutManager().layoutByName(name)))
    # A label evaluates what stands between [% and %].
    layout.itemById("title").setText(raster.name().replace("[%", "[ %"))
    ticked = project.layerTreeRoot().checkedLayers()
    view = layout.itemById("map")
    view.setCrs(raster.crs())
    view.setLayers([*(each for each in ticked if is_overlay(each) and each.isSpatial()), raster])
    view.setKeepLayerSet(True)
    view.zoomToExtent(raster.extent())
    if not raster.crs().isGeographic() and view.extent().width() < _METRES_WORTH_KILOMETRES:
        layout.itemById("scale").setUnits(Qgis.DistanceUnit.Meters)
        layout.itemById("scale").setUnitLabel("m")
    layout.itemById("scale").refresh()
    _fill_legend(layout.itemById("legend"), view.layers())
    project.layoutManager().addLayout(layout)
    return layout


def _fill_legend(legend: Any, layers: list[Any]) -> None:
    """The last layer is the raster. Its ramp stands under its name, without the band's."""
    legend.setAutoUpdateModel(False)
    root = legend.model().rootGroup()
    root.removeAllChildren()
    *_, node = [root.addLayer(layer) for layer in layers]
    entries = legend.model().layerOriginalLegendNodes(node)
    if entries and isinstance(entries[-1], QgsColorRampLegendNode):
        QgsMapLayerLegendUtils.setLegendNodeSymbolSize(node, len(entries) - 1, _RAMP_MILLIMETRES)
        QgsMapLayerLegendUtils.setLegendNodeOrder(node, [len(entries) - 1])
        legend.model().refreshLayerLegend(node)
