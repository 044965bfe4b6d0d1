"""From the values of QGIS parameters to the plain values that core takes."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import (
    QgsGeometry,
    QgsMapLayer,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsRasterLayer,
)

from ...core.errors import InputError
from ...core.names import match_name, split_among, split_names
from .nodata import stated_nodata

if TYPE_CHECKING:
    from ...core.raster.source import Source
    from ...core.tables.features import Features
    from .call import Call

_LARGEST = 3e38


def raster(call: Call, name: str) -> Source:
    return _source(call, name, call.ask("RasterLayer", name))


def amounts(call: Call, name: str) -> Source:
    """A raster such as a canopy or a map, in which even a border of zeros is data."""
    return _source(call, name, call.ask("RasterLayer", name), zeros_are_data=True)


def rasters(call: Call, name: str) -> list[Source]:
    return [_source(call, name, layer) for layer in call.ask("LayerList", name)]


def bands(call: Call, name: str) -> list[int]:
    try:
        return [int(band) for listed in call.ask("Strings", name) for band in split_names(listed)]
    except ValueError:
        raise InputError(f"{name} takes band numbers, such as 3 or 3,4.") from None


def features(call: Call, name: str) -> Features:
    from .layers import read_parameter

    source = call.ask("Source", name)
    if source is None:
        raise _unreadable(call, name)
    layer, given = call.ask("VectorLayer", name), call.given(name)
    if layer is None and isinstance(given, QgsProcessingFeatureSourceDefinition):
        address = given.source.valueAsString(call.context.expressionContext())[0]
        layer = QgsProcessingUtils.mapLayerFromString(address, call.context)
    return read_parameter(call, name, layer, source)


def plots(call: Call, name: str) -> Features:
    from ...core.raster.coordinates import located_if_possible

    found = features(call, name)
    x, y = (_true_name(call, name, text(call, axis)) for axis in ("X_FIELD", "Y_FIELD"))
    return located_if_possible(found, x, y, call["PLOTS_CRS"])


def area(call: Call, name: str) -> Source | Features:
    from .layers import read_parameter

    layer = call.ask("Layer", name)
    if layer is None or isinstance(layer, QgsRasterLayer):
        return _source(call, name, layer, zeros_are_data=True)
    return read_parameter(call, name, layer, layer)


def extent(call: Call, name: str) -> Features:
    import pandas as pd

    from ...core.tables.features import Features

    rectangle = QgsGeometry.fromRect(call.ask("Extent", name)).densifyByCount(20)
    crs = call.ask("ExtentCrs", name).toWkt()
    return Features(pd.DataFrame(index=[0]), (bytes(rectangle.asWkb()),), crs)


def crs(call: Call, name: str) -> str:
    system = call.ask("Crs", name)
    if system.isValid():
        return system.toWkt()
    if isinstance(call.given(name), str):
        raise InputError(f"{name} is not a coordinate system. Give one such as EPSG:32633.")
    return ""  # as a dialog leaves it


def column(parent: str, call: Call, name: str) -> str:
    call[parent]  # Only reading it shows its true names.
    return _true_name(call, parent, text(call, name))


def columns(parent: str, call: Call, name: str) -> list[str]:
    """QGIS splits at semicolons; a shell user types commas, which a real name may hold too."""
    offered = [*call[parent].table.columns, *call.true_names.get(parent, ())]
    return [_true_name(call, parent, n) for n in split_among(call.ask("Strings", name), offered)]


def path(call: Call, name: str) -> Path:
    found = Path(call.ask("File", name))
    call.protect(found)
    return found


def number(whole: bool, call: Call, name: str) -> float:
    value = call.ask("Int" if whole else "Double", name)
    if not math.isfinite(value):
        raise InputError(f"{name} must be a finite number.")
    return value


def flag(call: Call, name: str) -> bool:
    return call.ask("Boolean", name)


def text(call: Call, name: str) -> str:
    return call.ask("String", name)


def choices(call: Call, name: str) -> list[str]:
    """Read here because QGIS falls back on the default, in silence, for an unknown choice."""
    definition, given = call.algorithm.parameterDefinition(name), call.given(name)
    options = definition.options()
    entries = given if isinstance(given, list | tuple) else [call.ask("String", name)]
    typed = [part for entry in entries for part in split_names(str(entry))]
    chosen = [*dict.fromkeys(options[match_name(t, options, f"choice of {name}")] for t in typed)]
    if not definition.allowMultiple():
        return chosen
    if len(chosen) > 1 and {"auto", "none"}.intersection(chosen):
        raise InputError(
            f"{name} has both single choices and the automatic one, or none. Untick one or "
            "the other."
        )
    return [] if chosen == ["auto"] else chosen


def _true_name(call: Call, parent: str, shown: str) -> str:
    """Below a title, the dialog offers `field_2` for the column that is headed `dbh`."""
    return call.true_names.get(parent, {}).get(shown, shown)


def _source(
    call: Call, name: str, layer: QgsMapLayer | None, zeros_are_data: bool = False
) -> Source:
    from ...core.raster.source import open_raster, open_source

    if not isinstance(layer, QgsRasterLayer):
        raise _unreadable(call, name)
    if layer.providerType() != "gdal":
        raise InputError(
            f"'{layer.name()}' is a {layer.providerType()} layer, not a raster file of measured "
            "values. Export it as a GeoTIFF of raw data, or download the imagery itself."
        )
    stated, find_fill = stated_nodata(call, name)
    source = open_source(open_raster(layer.source(), stated, find_fill=find_fill), zeros_are_data)
    source = replace(source, nodata=source.nodata + _own_nodata(layer))
    if layer.crs() != layer.dataProvider().crs():
        source = replace(source, crs=layer.crs().toWkt())
    call.protect_raster(source)
    return source


def _own_nodata(layer: QgsRasterLayer) -> tuple[tuple[int, float, float], ...]:
    """Nodata set in the layer's properties. An open end is NaN there."""
    return tuple(
        (band, max(-_LARGEST, span.min()), min(_LARGEST, span.max()))
        for band in range(1, layer.bandCount() + 1)
        for span in layer.dataProvider().userNoDataValues(band)
    )


def _unreadable(call: Call, name: str) -> InputError:
    return InputError(f"Cannot open {name}: '{call.given(name)}'. Check the path and the format.")
