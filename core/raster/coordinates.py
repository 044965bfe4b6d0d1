"""Places for the rows of a plain table, from its columns of coordinates or of geometries."""

from __future__ import annotations

import re
import struct
from dataclasses import replace

import numpy as np
import pandas as pd
from osgeo import ogr, osr

from ..arrays import Floats
from ..errors import InputError
from ..execution.runtime import settled
from ..names import listing, name_key
from ..tables.columns import find_column, labels, numbers
from ..tables.features import Features
from .crs import epsg, is_geographic, spatial_reference

# A word of a column's name, for each axis.
_DEGREES = (
    re.compile(r"lon|long|lng|longitud[eo]?|longitudine|längengrad|долгота|经度|経度"),
    re.compile(r"lat|latitud[eo]?|latitudine|breitengrad|широта|纬度|緯度"),
)
_PLANAR = (
    re.compile(r"x|xcoord|east|easting|rechtswert"),
    re.compile(r"y|ycoord|north|northing|hochwert"),
)
_GEOMETRY_COLUMNS = (".geo", "wkt", "_wkt")
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
_SEXAGESIMAL = re.compile(
    r"([-NSEW]?) *([\d.,]+) *[°º]? *(?:([\d.,]+) *['′’] *(?:([\d.,]+) *(?:[\"″”]|''))?)? *([NSEW]?)"
)
_WGS84 = 4326


def located(features: Features, x_field: str = "", y_field: str = "", crs: str = "") -> Features:
    """With a geometry for each row, if the table says where its rows are. What is stated wins."""
    table, crs = features.table, _wkt(crs) or features.crs
    if bool(x_field) != bool(y_field):
        raise InputError("Give both X_FIELD and Y_FIELD, or neither.")
    if not x_field:
        if any(features.geometries):
            return replace(features, crs=crs)
        for name in (name for name in table if name_key(name) in _GEOMETRY_COLUMNS):
            if any((found := _from_text(features, name, crs)).geometries):
                return found
        kinds = (_PLANAR, _DEGREES) if crs and not is_geographic(crs) else (_DEGREES, _PLANAR)
        if not (pair := next(filter(None, (_named(table, axes) for axes in kinds)), None)):
            return features
        x_field, y_field = pair
    return _from_columns(features, find_column(table, x_field), find_column(table, y_field), crs)


def located_if_possible(features: Features, x_field: str, y_field: str, crs: str) -> Features:
    """Where nothing is stated, a fault waits for `read_shapes`: the work may need no places."""
    try:
        return located(features, x_field, y_field, crs)
    except InputError:
        if x_field or y_field or crs:
            raise
        return features


def _wkt(crs: str) -> str:
    reference = osr.SpatialReference()
    try:
        if code := re.fullmatch(r"(?:EPSG:)?(\d+)", str(crs).strip(), re.IGNORECASE):
            return epsg(int(code[1]))
        if crs:
            reference.ImportFromWkt(crs)
    except RuntimeError:
        raise InputError(f"'{crs}' is not a coordinate system. Write it like EPSG:32633.") from None
    return crs


def _names(axis: re.Pattern[str], name: str) -> bool:
    return any(axis.fullmatch(word.casefold()) for word in _WORDS.findall(name))


def _named(table: pd.DataFrame, axes: tuple[re.Pattern[str], ...]) -> tuple[str, str] | None:
    """The one column for each axis. A name that is only the word comes before longer ones."""
    east, north = (
        [name for name in table if axis.fullmatch(name_key(name))]
        or [name for name in table if _names(axis, name)]
        for axis in axes
    )
    if east and north and len(east + north) > 2:
        raise InputError(
            f"Several columns may hold the coordinates: {listing(east + north)}. Choose X_FIELD "
            "and Y_FIELD."
        )
    return (east[0], north[0]) if east and north else None


def _from_columns(features: Features, x_field: str, y_field: str, crs: str) -> Features:
    if x_field == y_field or (_names(_DEGREES[1], x_field) and _names(_DEGREES[0], y_field)):
        raise InputError("X_FIELD must be the longitude or easting, and Y_FIELD the other column.")
    if not crs and not (_names(_DEGREES[0], x_field) and _names(_DEGREES[1], y_field)):
        raise InputError(
            f"Say in which coordinate system {x_field} and {y_field} are (PLOTS_CRS). For "
            "longitude and latitude from a GPS, it is EPSG:4326."
        )
    crs = crs or epsg(_WGS84)
    x, y = _coordinates(features.table, x_field), _coordinates(features.table, y_field)
    if is_geographic(crs) and (beyond := (np.abs(x) > 360) | (np.abs(y) > 90)).any():
        row = int(beyond.argmax())
        raise InputError(
            f"Row {row + 1}: {x[row]:.10g} and {y[row]:.10g} are not longitude and latitude. "
            f"Correct {x_field} and {y_field}, or give their coordinate system (PLOTS_CRS)."
        )
    system = spatial_reference(crs).GetName()
    if not is_geographic(crs) and _names(_DEGREES[1], y_field) and not (np.abs(y) > 90).any():
        raise InputError(f"{y_field} is in degrees, but {system} is not. Leave PLOTS_CRS empty.")
    settled("Coordinates", f"{x_field} and {y_field}, in {system}")
    points = tuple(
        struct.pack("<BIdd", 1, ogr.wkbPoint, *place) if np.isfinite(place).all() else None
        for place in zip(x, y, strict=True)
    )
    return Features(features.table, points if any(points) else (), crs)


def _coordinates(table: pd.DataFrame, name: str) -> Floats:
    """Also from degrees, minutes and seconds, or with a letter for the hemisphere."""
    if pd.api.types.is_numeric_dtype(table[name]):
        return numbers(table, name)
    cells = table[name].astype(object).tolist()
    for row, cell in enumerate(cells):
        if re.search("[°ºNSEW]", str(cell)) and (match := _SEXAGESIMAL.fullmatch(str(cell))):
            before, *parts, after = match.groups("0")
            if all(re.fullmatch(r"\d+([.,]\d+)?", part) for part in parts):
                size = sum(float(part.replace(",", ".")) / 60**n for n, part in enumerate(parts))
                cells[row] = -size if set(before + after) & set("-SW") else size
    return numbers(table.assign(**{name: pd.Series(cells, table.index, object)}), name)


def _from_text(features: Features, name: str, crs: str) -> Features:
    """GeoJSON is in longitude and latitude, unless it names its own system."""
    is_json = name_key(name) == ".geo"
    read = ogr.CreateGeometryFromJson if is_json else ogr.CreateGeometryFromWkt
    shapes, systems = [], set()
    for row, text in enumerate(labels(features.table, name), start=1):
        try:
            shape = read(text) if text else None
        except RuntimeError:
            raise InputError(f"Column '{name}', row {row}: this is not a geometry.") from None
        shapes.append(None if shape is None or shape.IsEmpty() else bytes(shape.ExportToWkb()))
        if shape and shapes[-1] and is_json:
            systems.add(shape.GetSpatialReference().ExportToWkt())
    if len(systems) > 1:
        raise InputError(f"Column '{name}' mixes coordinate systems. Export it in one.")
    return Features(features.table, tuple(shapes), crs or next(iter(systems), ""))
