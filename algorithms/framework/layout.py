"""A page for print, from the template `layouts/map.qpt`."""

from __future__ import annotations

from itertools import count
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsPrintLayout, QgsProject, QgsReadWriteContext
from qgis.PyQt.QtXml import QDomDocument

from .loading import is_overlay

_TEMPLATE = Path(__file__).parents[2] / "layouts" / "map.qpt"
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
    project.layoutManager().addLayout(layout)
    return layout
