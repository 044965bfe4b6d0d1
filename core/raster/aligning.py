"""Brings values from their own grid onto another, a window at a time."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from osgeo import gdal, gdal_array

from ..arrays import Floats
from ..catalog import RESAMPLINGS
from ..errors import InputError
from .crs import same_crs
from .grid import Grid, Window

_MOST_SOURCE_PIXELS = 2**21
_COARSER = 1.5
_KERNEL_RADIUS = 2


class Aligner:
    """Serves windows of `target` from `read`, which gives (layers, rows, columns) on `own`.

    Coordinates are transformed exactly and the kernel's width is fixed for the whole grid, so a
    pixel's value does not depend on the window that asks for it.
    """

    def __init__(
        self, read: Callable[[Window], Floats], layers: int, own: Grid, target: Grid, method: str
    ) -> None:
        self._read, self._layers, self._own, self._target = read, layers, own, target
        self._offset = target.offset_in(own)
        if self._offset:
            return
        centre = np.array([target.width, target.height]) / 2 + np.array([[0, 0], [1, 0], [0, 1]])
        corner, *steps = own.to_pixels(target.to_map(centre), target.crs)
        # How many of the source's columns and rows a target pixel spans.
        spans = np.fmax(np.linalg.norm(np.array(steps) - corner, axis=0), 1)
        automatic = "average" if spans.min() >= _COARSER else "bilinear"
        self._margin = math.ceil(spans.max() * _KERNEL_RADIUS) + 1
        self._options = [
            *("-r", RESAMPLINGS[method] or automatic, "-et", "0"),
            *("-srcnodata", "nan", "-dstnodata", "nan", "-wo", "UNIFIED_SRC_NODATA=NO"),
            *("-wo", f"XSCALE={1 / spans[0]}", "-wo", f"YSCALE={1 / spans[1]}"),
        ]

    def read(self, window: Window) -> Floats:
        if self._offset:
            return self._read(window.moved(*self._offset))
        values = np.full((self._layers, *window.shape), np.nan, dtype=np.float32)
        near = self._own.window_around(self._target.outline(window.grown(1)), self._target.crs)
        needed = near.grown(self._margin) & self._own.window
        if needed.size > _MOST_SOURCE_PIXELS and window.size > 1:
            for quarter in window.split(-(-window.height // 2), -(-window.width // 2)):
                values[(..., *quarter.within(window))] = self.read(quarter)
        elif near.size:
            source = np.ascontiguousarray(self._read(needed))
            try:
                gdal.Warp(
                    self._in_memory(values, self._target.cropped(window)),
                    self._in_memory(source, self._own.cropped(needed)),
                    options=list(self._options),
                )
            except RuntimeError as error:
                raise InputError(
                    f"The rasters cannot be aligned ({error}). Check their coordinate systems."
                ) from error
        return values

    def _in_memory(self, values: Floats, grid: Grid) -> gdal.Dataset:
        dataset = gdal_array.OpenArray(values)
        dataset.SetGeoTransform(grid.transform)
        if not same_crs(self._own.crs, self._target.crs):
            dataset.SetProjection(grid.crs)
        return dataset
