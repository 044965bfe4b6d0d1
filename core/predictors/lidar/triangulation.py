"""A surface through scattered points: linear on their Delaunay triangles.

Points are inserted one at a time, and edges are flipped until no circumcircle holds a point.
Coordinates are rounded to a lattice on which the side-of-line test is exact in float64, so
duplicate, collinear and gridded points need no tolerances.

Triangle t has the corners `corners[3t : 3t + 3]`, anticlockwise. Edge e runs from `corners[e]`
to the triangle's next corner, and `twins[e]` is the same edge in the neighbouring triangle.
"""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Integers
from ...execution.jit import inline, kernel

_LATTICE_BITS = 21
# Three far corners enclose everything, and are the first three vertices.
_FRAME = 2.0**25 * np.array([[-1.0, -1, 0], [1, -1, 0], [0, 1, 0]])
_ROUNDING = 1e-14


def interpolate_linearly(known: Floats, x: Floats, y: Floats) -> Floats:
    """The surface through the rows (x, y, z) of `known` at `x`, `y`; NaN outside their hull.

    Of points at one place, the lowest counts.

    >>> corners = np.array([[0.0, 0, 0], [4, 0, 4], [0, 4, 8]])
    >>> interpolate_linearly(corners, np.array([1.0, 4.0]), np.array([1.0, 4.0])).tolist()
    [3.0, nan]
    """
    origin = known[:, :2].min(axis=0)
    extent = max(float((known[:, :2] - origin).max()), 1.0)
    scale = 2.0 ** np.floor(_LATTICE_BITS - np.log2(extent))
    points = np.column_stack([np.rint((known[:, :2] - origin) * scale), known[:, 2]])
    vertices = np.concatenate([_FRAME, points[np.argsort(_z_order(points), kind="stable")]])
    corners, twins = _triangulate(vertices)
    x, y = np.rint((x - origin[0]) * scale), np.rint((y - origin[1]) * scale)
    return _interpolate(vertices, corners, twins, x, y)


@kernel
def _z_order(points: Floats) -> Integers:
    """Positions along a curve that keeps neighbours together."""
    keys = np.zeros(len(points), np.int64)
    for i in range(len(points)):
        x, y = np.int64(points[i, 0]), np.int64(points[i, 1])
        for bit in range(_LATTICE_BITS + 1):
            keys[i] |= (x >> bit & 1) << 2 * bit | (y >> bit & 1) << 2 * bit + 1
    return keys


@kernel
def _triangulate(vertices: Floats) -> tuple[Integers, Integers]:
    """Insert in rounds from sparse to dense, so that each walk is short and few edges flip."""
    corners = np.empty(6 * len(vertices), np.int32)
    twins = np.full(6 * len(vertices), -1, np.int32)
    suspects = np.empty(len(vertices) + 3, np.int32)
    corners[0], corners[1], corners[2] = 0, 1, 2
    used, home = 3, 0
    for stride in (4096, 512, 64, 8, 1):
        for new in range(3, len(vertices), stride):
            home = _locate(vertices, corners, twins, home, vertices[new, 0], vertices[new, 1])
            if _merged(vertices, corners, home, new):
                continue
            _split(corners, twins, home, used, new)
            suspects[0], suspects[1], suspects[2] = home, used, used + 3
            used += 6
            waiting = 3
            while waiting:
                waiting -= 1
                edge = suspects[waiting]
                twin = twins[edge]
                if twin >= 0 and _should_flip(vertices, corners, edge, twin):
                    _flip(corners, twins, edge, twin)
                    suspects[waiting + 1] = _next(twin)
                    waiting += 2
    return corners, twins


@kernel
def _interpolate(
    vertices: Floats, corners: Integers, twins: Integers, x: Floats, y: Floats
) -> Floats:
    """Each walk starts where the last one into the same square of a coarse grid ended."""
    z = np.full(len(x), np.nan)
    side = int(np.sqrt(len(vertices) / 2)) + 1
    hints, home = np.full((side, side), -1, np.int32), 0
    for i in range(len(x)):
        if not (0 <= x[i] <= 1 << _LATTICE_BITS and 0 <= y[i] <= 1 << _LATTICE_BITS):
            continue
        square = int(y[i]) * (side - 1) >> _LATTICE_BITS, int(x[i]) * (side - 1) >> _LATTICE_BITS
        start = hints[square] if hints[square] >= 0 else home
        hints[square] = home = _locate(vertices, corners, twins, start, x[i], y[i])
        total = area = 0.0
        for edge in range(home, home + 3):
            weight = _side(vertices, corners[edge], corners[_next(edge)], x[i], y[i])
            opposite = corners[_previous(edge)]
            total += np.nan if opposite < 3 and weight else weight * vertices[opposite, 2]
            area += weight
        z[i] = total / area
    return z


@inline
def _next(edge: int) -> int:
    return edge - 2 if edge % 3 == 2 else edge + 1


@inline
def _previous(edge: int) -> int:
    return edge + 2 if edge % 3 == 0 else edge - 1


@inline
def _side(vertices: Floats, a: int, b: int, x: float, y: float) -> float:
    """Twice the area of the triangle a, b, (x, y): positive when (x, y) is left of a → b."""
    return (vertices[a, 0] - x) * (vertices[b, 1] - y) - (vertices[a, 1] - y) * (vertices[b, 0] - x)


@kernel
def _locate(
    vertices: Floats, corners: Integers, twins: Integers, start: int, x: float, y: float
) -> int:
    """Walk from the triangle at `start` to the first edge of the one that holds (x, y)."""
    while True:
        a, b, c = corners[start], corners[start + 1], corners[start + 2]
        if _side(vertices, a, b, x, y) < 0:
            beyond = twins[start]
        elif _side(vertices, b, c, x, y) < 0:
            beyond = twins[start + 1]
        elif _side(vertices, c, a, x, y) < 0:
            beyond = twins[start + 2]
        else:
            return start
        start = beyond - beyond % 3


@inline
def _merged(vertices: Floats, corners: Integers, home: int, new: int) -> bool:
    """Whether `new` is at a corner of its triangle, which then keeps the lower z."""
    for edge in range(home, home + 3):
        old = corners[edge]
        if vertices[old, 0] == vertices[new, 0] and vertices[old, 1] == vertices[new, 1]:
            vertices[old, 2] = min(vertices[old, 2], vertices[new, 2])
            return True
    return False


@inline
def _join(twins: Integers, edge: int, twin: int) -> None:
    twins[edge] = twin
    if twin >= 0:
        twins[twin] = edge


@inline
def _split(corners: Integers, twins: Integers, home: int, free: int, new: int) -> None:
    """Turn one triangle into three around `new`. Each has an old edge first."""
    a, b, c = corners[home], corners[home + 1], corners[home + 2]
    corners[home + 2] = new
    corners[free], corners[free + 1], corners[free + 2] = b, c, new
    corners[free + 3], corners[free + 4], corners[free + 5] = c, a, new
    _join(twins, free, twins[home + 1])
    _join(twins, free + 3, twins[home + 2])
    _join(twins, home + 1, free + 2)
    _join(twins, free + 1, free + 5)
    _join(twins, free + 4, home + 2)


@inline
def _should_flip(vertices: Floats, corners: Integers, edge: int, twin: int) -> bool:
    """Whether the corner beyond `edge` is surely inside the circumcircle of `edge`'s triangle."""
    a, b = corners[edge], corners[twin]
    new, far = corners[_previous(edge)], corners[_previous(twin)]
    x, y = vertices[new, 0], vertices[new, 1]
    inside = size = 0.0
    for p, q, r in ((a, b, far), (b, far, a), (far, a, b)):
        term = ((vertices[p, 0] - x) ** 2 + (vertices[p, 1] - y) ** 2) * _side(vertices, q, r, x, y)
        inside -= term
        size += abs(term)
    return inside > _ROUNDING * size


@inline
def _flip(corners: Integers, twins: Integers, edge: int, twin: int) -> None:
    """Swap the diagonal of two triangles. `edge` and `_next(twin)` then face the new vertex."""
    before, twin_before = _previous(edge), _previous(twin)
    corners[edge], corners[twin] = corners[twin_before], corners[before]
    outer, twin_outer = twins[before], twins[twin_before]
    _join(twins, edge, twin_outer)
    _join(twins, twin, outer)
    _join(twins, before, twin_before)
