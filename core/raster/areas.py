"""The true ground area of pixels, in any coordinate system."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..units import SQUARE_METRES_A_HECTARE
from .crs import true_metres
from .grid import Grid, Window

_MOST_KNOTS = 65
_KNOT_METRES = 2000  # over which no projection's scale is measurably curved


class PixelAreas:
    """Measured on the ellipsoid at a lattice of pixels, and interpolated between them."""

    def __init__(self, grid: Grid) -> None:
        spacing = _KNOT_METRES / grid.cell_size
        self._rows, self._columns = (_knots(side, spacing) for side in (grid.height, grid.width))
        lattice = np.stack(np.meshgrid(self._columns, self._rows), axis=-1).reshape(-1, 2) + 0.5
        steps = true_metres(grid.crs, grid.to_map(lattice)) @ grid.steps
        if not np.isfinite(steps).all():
            raise InputError("The map lies outside its coordinate system. Assign the right one.")
        square_metres = np.abs(np.linalg.det(steps)).reshape(len(self._rows), -1)
        self._hectares = square_metres / SQUARE_METRES_A_HECTARE

    def hectares(self, window: Window) -> Floats:
        down, used_rows = _interpolation(window.row, window.height, self._rows)
        across, used_columns = _interpolation(window.column, window.width, self._columns)
        return down @ self._hectares[used_rows, used_columns] @ across.T


def _knots(pixels: int, spacing: float) -> Floats:
    return np.linspace(0, pixels - 1, int(np.fmin(pixels / spacing + 2, min(pixels, _MOST_KNOTS))))


def _interpolation(start: int, count: int, knots: Floats) -> tuple[Floats, slice]:
    """Each pixel's weights on the knots near it."""
    places = np.interp(np.arange(start, start + count), knots, np.arange(len(knots)))
    near = slice(int(places[0]), int(np.ceil(places[-1])) + 1)
    return np.maximum(1 - np.abs(places[:, None] - np.arange(near.start, near.stop)), 0), near
