"""The shape of the ground in each cell's 3 × 3 neighbourhood.

Every function takes elevations with a rim of one cell, and for each inner row the metres from
one cell to the next eastward (`dx`) and northward (`dy`), which vary in a grid of degrees.
"""

from __future__ import annotations

import numpy as np

from ...arrays import Floats
from ...execution.jit import inline, kernel

_Nine = tuple[float, float, float, float, float, float, float, float, float]

EAST_GRADIENT, NORTH_GRADIENT, SHAPE_INDEX, PROFILE, PLAN, TOTAL = range(6)


@kernel
def surface_measure(z: Floats, dx: Floats, dy: Floats, measure: int) -> Floats:
    """One of the measures named above, for each inner cell.

    >>> ramp = np.tile(np.arange(3, dtype=np.float32), (3, 1))
    >>> surface_measure(ramp, np.array([2.0]), np.array([2.0]), EAST_GRADIENT).tolist()
    [[0.5]]
    """
    out = np.empty((z.shape[0] - 2, z.shape[1] - 2), np.float32)
    for row in range(out.shape[0]):
        above, level, below = z[row], z[row + 1], z[row + 2]
        line, x, y = out[row], dx[row], dy[row]
        # The first loop has no branch for gaps, so it vectorises. The second mends the few NaNs.
        for column in range(len(line)):
            line[column] = _measure(_rises(above, level, below, column), x, y, measure)
        for column in range(len(line)):
            if np.isnan(line[column]) and not np.isnan(level[column + 1]):
                rises = _continued(_rises(above, level, below, column))
                line[column] = _measure(rises, x, y, measure)
    return out


@inline
def _rises(above: Floats, level: Floats, below: Floats, column: int) -> _Nine:
    """The neighbourhood row by row from the north-west, less its centre."""
    centre = np.float64(level[column + 1])
    return (
        above[column] - centre, above[column + 1] - centre, above[column + 2] - centre,
        level[column] - centre, centre - centre, level[column + 2] - centre,
        below[column] - centre, below[column + 1] - centre, below[column + 2] - centre,
    )  # fmt: skip


@inline
def _continued(rises: _Nine) -> _Nine:
    """Fill gaps by continuing the slope through the centre, so a plane stays exact at its edge."""
    nw, n, ne, w, centre, e, sw, s, se = rises
    n, s = _or(n, _or(-s, 0.0)), _or(s, _or(-n, 0.0))
    w, e = _or(w, _or(-e, 0.0)), _or(e, _or(-w, 0.0))
    return _or(nw, n + w), n, _or(ne, n + e), w, centre, e, _or(sw, s + w), s, _or(se, s + e)


@inline
def _or(value: float, fallback: float) -> float:
    return fallback if np.isnan(value) else value


@inline
def _measure(rises: _Nine, dx: float, dy: float, measure: int) -> float:
    nw, n, ne, w, _, e, sw, s, se = rises
    if measure == EAST_GRADIENT:  # Horn's weights, as in gdaldem
        return ((ne - nw) + 2 * (e - w) + (se - sw)) * (1 / (8 * dx))
    if measure == NORTH_GRADIENT:
        return ((nw - sw) + 2 * (n - s) + (ne - se)) * (1 / (8 * dy))
    if measure == SHAPE_INDEX:
        diagonal = np.sqrt(dx * dx + dy * dy)
        return ((w + e) / dx + (n + s) / dy + (nw + ne + sw + se) / diagonal) / 8
    zxx, zyy = (w + e) / (dx * dx), (n + s) / (dy * dy)
    if measure == TOTAL:
        return -(zxx + zyy)
    zx, zy = (e - w) / (2 * dx), (n - s) / (2 * dy)
    zxy = (ne + sw - nw - se) / (4 * dx * dy)
    if measure == PLAN:
        zx, zy = -zy, zx
    steepness = zx * zx + zy * zy
    bend = zxx * zx * zx + 2 * zxy * zx * zy + zyy * zy * zy
    return 0.0 if steepness == 0 else -bend / steepness
