"""Vector geometry as plain arrays, and vector files for scripts that run without QGIS."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from osgeo import ogr

from ..arrays import Floats
from ..errors import InputError
from ..files import PathLike
from ..tables.features import Features, total_rows
from ..tables.sheet import without_spare_columns
from .coordinates import located, located_if_possible
from .crs import same_crs, transform_points
from .layers import read_layer

# A long straight side is a curve in another coordinate system.
_PIECES_ACROSS = 16


@dataclass(frozen=True, eq=False)
class Shape:
    """Points (k, 2), or the edges (m, 4: x0, y0, x1, y1) of polygons; neither if it is missing.

    Holes run against their outlines, so signed areas and windings simply add up.
    """

    points: Floats
    edges: Floats
    centre: Floats  # NaN if it is missing


_MISSING = Shape(np.empty((0, 2)), np.empty((0, 4)), np.full(2, np.nan))


def read_shapes(features: Features, crs: str, what: str = "plots") -> list[Shape]:
    """Each row's geometry in `crs`. Self-crossing outlines are mended."""
    features = located(features)
    if not any(features.geometries):
        raise InputError(
            f"The {what} have no geometry, or the layer is empty. For a table of coordinates, "
            "name the columns longitude and latitude, or give X_FIELD, Y_FIELD and PLOTS_CRS."
        )
    densify = not same_crs(features.crs, crs)
    parts = [_parts(wkb, densify, what) for wkb in features.geometries]
    arrays = [array for centre, points, rings in parts for array in (centre, points, *rings)]
    moved = transform_points(np.concatenate(arrays), features.crs, crs)
    # All rows at once, as a check or a split for each would take most of the time.
    bounds = np.cumsum([0, *map(len, arrays)])
    pieces = (moved[start:stop] for start, stop in pairwise(bounds.tolist()))
    firsts = bounds[np.cumsum([0, *(2 + len(rings) for _, _, rings in parts[:-1])])]
    lost = np.logical_or.reduceat(np.isnan(moved).any(axis=1), firsts).tolist()
    shapes = [_shape(next(pieces), next(pieces), [next(pieces) for _ in r]) for _, _, r in parts]
    return [_MISSING if is_lost else shape for shape, is_lost in zip(shapes, lost, strict=True)]


def edges_through(corners: Floats) -> Floats:
    """The edges of the polygon that has these corners."""
    return np.hstack([corners, np.roll(corners, -1, axis=0)])


def enclosed_area(edges: Floats) -> float:
    x0, y0, x1, y1 = (edges - edges[:1, [0, 1, 0, 1]]).T
    return float(abs(x0 @ y1 - x1 @ y0)) / 2


def point_geometry(x: float, y: float) -> bytes:
    point = ogr.Geometry(ogr.wkbPoint)
    point.AddPoint_2D(x, y)
    return bytes(point.ExportToWkb())


def polygon_geometry(corners: Floats) -> bytes:
    ring = ", ".join(f"{x!r} {y!r}" for x, y in np.vstack([corners, corners[:1]]).tolist())
    return bytes(ogr.CreateGeometryFromWkt(f"POLYGON (({ring}))").ExportToWkb())


def read_features(
    path: PathLike,
    layer: str | int | None = None,
    *,
    x_field: str = "",
    y_field: str = "",
    crs: str = "",
    encoding: str = "",
) -> Features:
    """Read a vector file or a table, in any format that GDAL reads.

    Titles, blank rows and rows of totals are left out. A table's rows get their places from columns
    named like longitude and latitude, from Earth Engine's `.geo`, or from the columns given.

    Parameters
    ----------
    path : str or path
        The file.
    layer : str or int, optional
        The name or position of a layer or sheet. Needed if several hold data.
    x_field, y_field : str, optional
        The columns of coordinates, east and north.
    crs : str, optional
        Their coordinate system, such as "EPSG:32633", or its WKT.
    encoding : str, optional
        A text file's encoding, such as "cp1250". By default it is found.

    Returns
    -------
    Features
        The attributes, each row's geometry and the coordinate system.
    """
    features = read_layer(path, layer, encoding)
    features = features.take(~total_rows(features, Path(path).name))
    features = replace(features, table=without_spare_columns(features.table))
    return located_if_possible(features, x_field, y_field, crs)


def _parts(wkb: bytes | None, densify: bool, what: str) -> tuple[Floats, Floats, list[Floats]]:
    geometry = ogr.CreateGeometryFromWkb(wkb) if wkb else None
    if geometry is None or geometry.IsEmpty():
        return np.full((1, 2), np.nan), np.empty((0, 2)), []
    if geometry.GetGeometryName() == "POINT":
        point = np.array([geometry.GetPoint_2D()])
        return point, point, []
    if geometry.GetDimension() == 0:
        points = np.array([(p.GetX(), p.GetY()) for p in _members(geometry) if not p.IsEmpty()])
        return points.mean(axis=0, keepdims=True), points, []
    if geometry.GetDimension() == 1:
        raise InputError(f"The {what} are lines. Buffer them into polygons first.")
    geometry = geometry.GetLinearGeometry(1).MakeValid()
    left, right, bottom, top = geometry.GetEnvelope()
    if densify and right > left:
        geometry.Segmentize(max(right - left, top - bottom) / _PIECES_ACROSS)
    rings = [
        _turned(np.array(polygon.GetGeometryRef(index).GetPoints())[:, :2], is_hole=index > 0)
        for polygon in _members(geometry)
        for index in range(polygon.GetGeometryCount())
    ]
    return np.array([geometry.Centroid().GetPoint_2D()]), np.empty((0, 2)), rings


def _members(geometry: ogr.Geometry) -> Iterator[ogr.Geometry]:
    if ogr.GT_IsSubClassOf(geometry.GetGeometryType(), ogr.wkbGeometryCollection):
        for index in range(geometry.GetGeometryCount()):
            yield from _members(geometry.GetGeometryRef(index))
    else:
        yield geometry


def _turned(ring: Floats, is_hole: bool) -> Floats:
    x, y = (ring - ring[0]).T
    is_clockwise = x[:-1] @ y[1:] < x[1:] @ y[:-1]
    return ring if is_clockwise == is_hole else ring[::-1]


def _shape(centre: Floats, points: Floats, rings: list[Floats]) -> Shape:
    edges = [np.hstack([ring[:-1], ring[1:]]) for ring in rings]
    return Shape(points, np.vstack(edges) if edges else _MISSING.edges, centre[0])
