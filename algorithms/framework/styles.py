"""How output layers look when they load."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsClassificationPrettyBreaks,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsContrastEnhancement,
    QgsFillSymbol,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsGraduatedSymbolRenderer,
    QgsMarkerSymbol,
    QgsMultiBandColorRenderer,
    QgsPalettedRasterRenderer,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
    QgsSingleSymbolRenderer,
)
from qgis.PyQt.QtGui import QColor

from ...core.palette import BLUE, GREEN, ORANGE, RAMPS, RED
from ...core.predictors.optical.catalog import INDICES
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


def _ramp(colours: Sequence[str], layer: Any, unit: str, band: int = 1) -> Any:
    """A ramp that spans all but the extreme values. Its legend says so."""
    low, high = _usual_range(layer, band)
    if 0 < high - low < math.inf:  # three figures make a tidy legend
        places = 2 - math.floor(math.log10(high - low))
        low, high = round(low, places), round(high, places)
    ramp = QgsColorRampShader(low, high, _gradient(colours))
    ramp.classifyColorRamp(len(colours))
    ramp.setLegendSettings(_legend(layer, band, low, high, unit))
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(ramp)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), band, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    return renderer


def _legend(layer: Any, band: int, low: float, high: float, unit: str) -> Any:
    found = layer.dataProvider().bandStatistics(band, sampleSize=_SAMPLED_PIXELS)
    legend = QgsColorRampLegendNodeSettings()
    legend.setMinimumLabel(f"{'≤ ' * (found.minimumValue < low)}{low:,g} {unit}".rstrip())
    legend.setMaximumLabel(f"{'≥ ' * (found.maximumValue > high)}{high:,g} {unit}".rstrip())
    return legend


def _values(layer: Any, unit: str) -> Any:
    index = INDICES.get(layer.dataProvider().bandDescription(1))
    is_green = index and re.search("vegetation|chlorophyll|leaf|green", index.title, re.IGNORECASE)
    return _ramp(RAMPS["biomass" if is_green else "values"], layer, unit)


def _interval(layer: Any, unit: str) -> Any:
    """By its width. The layer then reads a small VRT, which adds that band to the file's."""
    from ...core.raster.widths import with_width

    with suppress(RuntimeError):  # The folder is read-only, say.
        layer.setDataSource(str(with_width(Path(layer.source()))), layer.name(), "gdal")
        return _ramp(RAMPS["uncertainty"], layer, unit, layer.bandCount())
    return None


def _applicability(layer: Any, _: str) -> Any:
    classes = [
        QgsPalettedRasterRenderer.Class(1, QColor(BLUE), tr("Inside: like the plots")),
        QgsPalettedRasterRenderer.Class(0, QColor(RED), tr("Outside: unlike any plot")),
    ]
    return QgsPalettedRasterRenderer(layer.dataProvider(), 2, classes)


def _natural_colour(layer: Any, _: str) -> Any:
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


def _mask(layer: Any, _: str) -> Any:
    inside = QgsPalettedRasterRenderer.Class(1, QColor(GREEN), tr("Forest"))
    return QgsPalettedRasterRenderer(layer.dataProvider(), 1, [inside])


def _outlines(*_: Any) -> Any:
    look = {"style": "no", "outline_color": "white", "outline_width": "0.5"}
    return QgsSingleSymbolRenderer(QgsFillSymbol.createSimple(look))


def _stands(layer: Any, unit: str) -> Any:
    """The mean of the first response, in classes with round limits."""
    first = next(name for name in layer.fields().names() if name.endswith("_estimator"))
    renderer = QgsGraduatedSymbolRenderer(first.removesuffix("estimator") + "mean")
    look = {"outline_color": "#555555", "outline_width": "0.1"}
    renderer.setSourceSymbol(QgsFillSymbol.createSimple(look))
    renderer.setSourceColorRamp(_gradient(RAMPS["biomass"]))
    breaks = QgsClassificationPrettyBreaks()
    breaks.setLabelFormat(f"%1 – %2 {unit}".rstrip())
    renderer.setClassificationMethod(breaks)
    renderer.updateClasses(layer, _STAND_CLASSES)
    return renderer


def _plots(*_: Any) -> Any:
    return QgsSingleSymbolRenderer(QgsMarkerSymbol.createSimple({"color": ORANGE, "size": "1.8"}))


# From a layer and its unit, each makes a renderer, or None to keep QGIS's own.
STYLES: dict[str, Callable[[Any, str], Any]] = {
    **{name: partial(_ramp, colours) for name, colours in RAMPS.items()},
    "values": _values,
    "interval": _interval,
    "applicability": _applicability,
    "image": _natural_colour,
    "mask": _mask,
    "outlines": _outlines,
    "plots": _plots,
    "stands": _stands,
}
