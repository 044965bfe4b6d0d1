"""How output layers look when they load."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from qgis.core import (
    QgsClassificationPrettyBreaks,
    QgsColorRampShader,
    QgsContrastEnhancement,
    QgsFillSymbol,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsGraduatedSymbolRenderer,
    QgsMarkerSymbol,
    QgsMultiBandColorRenderer,
    QgsPalettedRasterRenderer,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
    QgsSingleSymbolRenderer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtGui import QColor

from ...core.palette import GREEN, ORANGE, RAMPS
from ...core.predictors.optical.sensors import SENSORS, band_code, recognise_sensor, role_named
from .declarations import tr

_SAMPLED_PIXELS = 250_000
_STAND_CLASSES = 7


def _usual_range(layer: Any, band: int) -> tuple[float, float]:
    return layer.dataProvider().cumulativeCut(band, 0.01, 0.99, layer.extent(), _SAMPLED_PIXELS)


def _gradient(colours: Sequence[str]) -> Any:
    first, *between, last = map(QColor, colours)
    stops = [QgsGradientStop((i + 1) / (len(between) + 1), c) for i, c in enumerate(between)]
    return QgsGradientColorRamp(first, last, False, stops)


def _ramp(colours: Sequence[str], layer: Any) -> Any:
    """The first band, in a ramp that spans all but its extreme values."""
    low, high = _usual_range(layer, 1)
    if 0 < high - low < math.inf:  # three figures make a tidy legend
        places = 2 - math.floor(math.log10(high - low))
        low, high = round(low, places), round(high, places)
    ramp = QgsColorRampShader(low, high, _gradient(colours))
    ramp.classifyColorRamp(len(colours))
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(ramp)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    return renderer


def _natural_colour(layer: Any) -> Any:
    """One stretch for red, green and blue, which keeps a forest green."""
    names = [layer.dataProvider().bandDescription(band + 1) for band in range(layer.bandCount())]
    sensor = SENSORS.get(recognise_sensor("", names))
    numbers = {band_code(name) or role_named(name): band for band, name in enumerate(names, 1)}
    codes = [sensor.roles[role] if sensor else role for role in ("red", "green", "blue")]
    if not numbers.keys() >= set(codes):
        return None
    bands = [numbers[code] for code in codes]
    renderer = QgsMultiBandColorRenderer(layer.dataProvider(), *bands)
    brightest = max(_usual_range(layer, band)[1] for band in bands)
    for colour, band in zip(("Red", "Green", "Blue"), bands, strict=True):
        stretch = QgsContrastEnhancement(layer.dataProvider().dataType(band))
        stretch.setContrastEnhancementAlgorithm(
            QgsContrastEnhancement.ContrastEnhancementAlgorithm.StretchToMinimumMaximum
        )
        stretch.setMinimumValue(0)
        stretch.setMaximumValue(brightest)
        getattr(renderer, f"set{colour}ContrastEnhancement")(stretch)
    return renderer


def _mask(layer: Any) -> Any:
    inside = QgsPalettedRasterRenderer.Class(1, QColor(GREEN), tr("Forest"))
    return QgsPalettedRasterRenderer(layer.dataProvider(), 1, [inside])


def _outlines(_: Any) -> Any:
    look = {"style": "no", "outline_color": "white", "outline_width": "0.5"}
    return QgsSingleSymbolRenderer(QgsFillSymbol.createSimple(look))


def _stands(layer: Any) -> Any:
    """The mean of the first response, in classes with round limits."""
    first = next(name for name in layer.fields().names() if name.endswith("_estimator"))
    renderer = QgsGraduatedSymbolRenderer(first.removesuffix("estimator") + "mean")
    look = {"outline_color": "#555555", "outline_width": "0.1"}
    renderer.setSourceSymbol(QgsFillSymbol.createSimple(look))
    renderer.setSourceColorRamp(_gradient(RAMPS["biomass"]))
    renderer.setClassificationMethod(QgsClassificationPrettyBreaks())
    renderer.updateClasses(layer, _STAND_CLASSES)
    return renderer


def _plots(_: Any) -> Any:
    return QgsSingleSymbolRenderer(QgsMarkerSymbol.createSimple({"color": ORANGE, "size": "1.8"}))


# Each makes a layer's renderer, or None to keep QGIS's own.
STYLES: dict[str, Callable[[Any], Any]] = {
    **{name: partial(_ramp, colours) for name, colours in RAMPS.items()},
    "image": _natural_colour,
    "mask": _mask,
    "outlines": _outlines,
    "plots": _plots,
    "stands": _stands,
}


class _Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, style: str) -> None:
        super().__init__()
        self._make_renderer = STYLES[style]

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        if renderer := self._make_renderer(layer):
            layer.setRenderer(renderer)


# QGIS owns a post-processor but not its Python half, which must live until QGIS deletes it.
_stylers: list[_Styler] = []


def style_on_load(details: Any, style: str) -> None:
    if style:
        styler = _Styler(style)
        _stylers[:] = [styler, *(kept for kept in _stylers if not sip.isdeleted(kept))]
        details.setPostProcessor(styler)
