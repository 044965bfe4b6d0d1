"""What a dialog starts with: the last step's result, or else a layer that fits. See `role`."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsProject, QgsRasterLayer, QgsVectorLayer

# The roles that one step hands to the next. A new result outdates those that come after it.
_HANDED_ON = (
    *("predictor_set", "table", "response", "comparison", "selector", "learner"),
    *("model", "predictions", "map"),
)
_FEWEST_POLYGON_PLOTS = 10
_LARGEST_PLOT_SHARE = 0.25  # of the layer's extent that plots cover; stands cover more

_recent: dict[str, Any] = {}


def remember(used: Mapping[str, Any], made: Mapping[str, Any]) -> None:
    """The inputs and the results of a run that succeeded, by role."""
    first = min((_HANDED_ON.index(role) for role in made if role in _HANDED_ON), default=None)
    for role in () if first is None else _HANDED_ON[first:]:
        _recent.pop(role, None)
    _recent.update({role: value for role, value in {**used, **made}.items() if role in _HANDED_ON})


def forget() -> None:
    _recent.clear()


def suggestion(role: str, parameter: Any) -> Any:
    """None if nothing fits. An optional layer is suggested only if a step has just made it."""
    last = _recent.get(role) or None
    if parameter.type() == "file":
        return last if last and Path(last).is_file() else None
    if parameter.type() in ("enum", "field"):
        return last
    layers = [node.layer() for node in QgsProject.instance().layerTreeRoot().findLayers()]
    layers = [layer for layer in layers if layer and layer.isValid()]
    found = [layer for layer in layers if last in (layer.id(), layer.source().partition("|")[0])]
    is_optional = parameter.flags() & Qgis.ProcessingParameterFlag.Optional
    if not found and not is_optional:
        found = [layer for fits in _FITS.get(role, ()) for layer in layers if fits(layer)]
    return found[0].id() if found else None


def _has(*columns: str) -> Callable[[Any], bool]:
    return lambda layer: (
        isinstance(layer, QgsVectorLayer) and set(columns) <= set(layer.fields().names())
    )


def _is_field_data(layer: Any, shape: Any) -> bool:
    """Not a result of ours."""
    return (
        isinstance(layer, QgsVectorLayer)
        and layer.geometryType() == shape
        and not layer.customProperty(RESULT_PROPERTY)
        and not _has("sw_valid")(layer)
    )


def _are_points(layer: Any) -> bool:
    return _is_field_data(layer, Qgis.GeometryType.Point)


def _are_outlines(layer: Any) -> bool:
    if not _is_field_data(layer, Qgis.GeometryType.Polygon):
        return False
    count = layer.featureCount()
    first = next(layer.getFeatures(), None) if count >= _FEWEST_POLYGON_PLOTS else None
    share = _LARGEST_PLOT_SHARE * layer.extent().area()
    return first is not None and count * first.geometry().area() < share


def _is_table(layer: Any) -> bool:
    return _is_field_data(layer, Qgis.GeometryType.Null)


def _bands(layer: Any) -> int:
    """0 for all but raster files: a web map has no measured values."""
    is_file = isinstance(layer, QgsRasterLayer) and layer.providerType() == "gdal"
    return layer.bandCount() if is_file else 0


def _is_image(layer: Any) -> bool:
    return _bands(layer) > 1 and not layer.customProperty(RESULT_PROPERTY)


def _is_band_named(words: str) -> Callable[[Any], bool]:
    named = re.compile(f"(?<![a-z])({words})", re.IGNORECASE)
    return lambda layer: _bands(layer) == 1 and bool(named.search(layer.name()))


def _are_stems(layer: Any) -> bool:
    return _are_points(layer) and bool(
        re.search("dbh|diam", " ".join(layer.fields().names()).lower())
    )


def _is_map(layer: Any) -> bool:
    return _bands(layer) > 0 and layer.customProperty(RESULT_PROPERTY) == "biomass"


# A layer's custom property: its style, if it is a result that is neither imagery nor field data.
RESULT_PROPERTY = "standwise/result"
# For each role, the kinds of layer that can play it, the likeliest first.
_FITS: dict[str, tuple[Callable[[Any], bool], ...]] = {
    "plots": (_are_points, _are_outlines, _is_table),
    "trees": (_are_stems, _is_table),
    "table": (_has("sw_names"), _is_table, _are_points),
    "predictions": (_has("observed", "predicted"), _are_points, _are_outlines),
    "image": (_is_image,),
    "elevation": (_is_band_named("dem|dtm|dgm|mnt|mde|srtm|elev|altitud|terrain"),),
    "canopy": (_is_band_named("chm|ndsm|ndom|canopy|height"),),
    "map": (_is_map,),
}
