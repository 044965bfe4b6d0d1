"""How the layers of a run come into the project: named, styled, grouped, and plots on top."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from qgis.core import QgsProcessingLayerPostProcessorInterface, QgsProject, QgsVectorLayer
from qgis.PyQt import sip

from .styles import STYLES
from .suggestions import RESULT_PROPERTY

GROUP = "Standwise"
_ON_TOP = "standwise/on_top"  # a property of a layer's node
_DATA = ("", "image", "outlines", "plots")  # the styles of layers that can be inputs in turn


@dataclass(frozen=True)
class Look:
    style: str = ""  # a key of `STYLES`
    name: str = ""  # in place of the output's label
    unit: str = ""  # for the legend
    is_ticked: bool = True

    def dress(self, layer: Any) -> None:
        if self.style not in _DATA or not layer.isSpatial():
            layer.setCustomProperty(RESULT_PROPERTY, self.style or "table")
        if self.style and (renderer := STYLES[self.style](layer, self.unit)):
            layer.setRenderer(renderer)


def load_with(details: Any, look: Look, label: str, rank: int) -> None:
    """`details` are Processing's, of a layer that will load. The highest rank is on top."""
    details.groupName, details.layerSortKey = GROUP, rank
    if look.name and details.name in ("", label):  # A model's author may have named it.
        details.name, details.forceName = look.name, True
    dresser = _Dresser(look)
    _dressers[:] = [dresser, *(kept for kept in _dressers if not sip.isdeleted(kept))]
    details.setPostProcessor(dresser)


def is_overlay(layer: Any) -> bool:
    """Plots and outlines, which hide nothing beneath them."""
    return isinstance(layer, QgsVectorLayer) and not layer.customProperty(RESULT_PROPERTY)


def _raise_overlays(group: Any) -> None:
    """Node by node, because `reorderGroupLayers` crashes QGIS 3.44."""
    overlays = [node for node in group.children() if node.customProperty(_ON_TOP)]
    for place, node in enumerate(overlays):
        if group.children()[place] is not node:
            group.insertChildNode(place, node.clone())
            group.removeChildNode(node)


class _Dresser(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, look: Look) -> None:
        super().__init__()
        self._look = look

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        self._look.dress(layer)
        node = (context.project() or QgsProject.instance()).layerTreeRoot().findLayer(layer)
        if node and node.parent().name() == GROUP:
            node.setCustomProperty(_ON_TOP, "yes" * is_overlay(layer))
            node.setItemVisibilityChecked(self._look.is_ticked)
            node.setExpanded(self._look.style == "biomass")
            _raise_overlays(node.parent())


# QGIS owns a post-processor but not its Python half, which must live until QGIS deletes it.
_dressers: list[_Dresser] = []
