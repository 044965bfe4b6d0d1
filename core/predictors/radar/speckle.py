"""Speckle filters for radar power."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats
from ...execution.jit import kernel

at = np.uintp  # an unsigned index spares numba its test for negative ones


def despeckle(power: Floats, window: int, looks: float = 0.0) -> Floats:
    """Lee's filter, for the pixels of `power` inside a halo of `window // 2`.

    With the mean m and sample variance v of a window's valid pixels, its centre x becomes
    m + W (x − m), where W = max(0, 1 − m² / (looks × v)), as in SNAP and the Orfeo ToolBox.
    With no `looks`, W is 0, which is the mean filter. Nodata stays nodata.

    >>> spike = np.array([[1, 1, 1], [1, 10, 1], [1, 1, 1]], np.float32)
    >>> despeckle(spike, 3).item(), round(despeckle(spike, 3, looks=4).item(), 3)
    (2.0, 9.111)
    """
    out = np.empty([size - window + 1 for size in power.shape], np.float32)
    _filter(np.ascontiguousarray(power, np.float32), window, float(looks), out)
    return out


@kernel
def _filter(power: Floats, window: int, looks: float, out: Floats) -> None:
    """Sums go down, then across, a whole row at a time, which vectorises.

    No sum is carried from one window to the next, so a bright target leaves no rounding error
    behind it and the tiling cannot change a value.
    """
    height, width = out.shape
    columns, boxes = np.empty((3, power.shape[1])), np.empty((3, width))
    for y in range(height):
        columns[:] = 0
        for row in range(y, y + window):
            for x in range(power.shape[1]):
                valid = not np.isnan(power[row, x])
                value = np.float64(power[row, x]) if valid else 0.0
                columns[0, x] += valid
                columns[1, x] += value
                columns[2, x] += value * value
        boxes[:] = 0
        for moment in range(3 if looks else 2):
            for shift in range(window):
                for x in range(width):
                    boxes[moment, x] += columns[moment, at(x + shift)]
        for x in range(width):
            count, mean = boxes[0, x], boxes[1, x] / boxes[0, x]
            scaled_variance = looks * (boxes[2, x] - mean * boxes[1, x]) / (count - 1)
            weight = 1 - mean * mean / scaled_variance if scaled_variance > mean * mean else 0.0
            out[y, x] = mean + weight * (power[y + window // 2, at(x + window // 2)] - mean)
