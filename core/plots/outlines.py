"""The trees, laser returns or plots that stand in each of many outlines."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Floats, Integers
from ..execution.runtime import check_cancelled
from ..raster.coverage import boxes_of, contains


def members(outlines: Sequence[Floats], x: Floats, y: Floats) -> Iterator[Integers]:
    """For each outline, the positions of the points in it. Only those in its box are tested.

    >>> square = np.array([[0, 0, 2, 0], [2, 0, 2, 2], [2, 2, 0, 2], [0, 2, 0, 0]], float)
    >>> next(members([square], np.array([3.0, 1.0]), np.array([1.0, 1.0]))).tolist()
    [1]
    """
    boxes = boxes_of(list(outlines))
    left, bottom = np.fmin.reduce(boxes[:, :2], initial=np.inf)
    right, top = np.fmax.reduce(boxes[:, 2:], initial=-np.inf)
    near = np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))
    near = near[np.argsort(x[near])]
    x, y = x[near], y[near]
    for edges, (left, bottom, right, top) in zip(outlines, boxes, strict=True):
        check_cancelled()
        start, stop = np.searchsorted(x, left), np.searchsorted(x, right, "right")
        boxed = start + np.flatnonzero((y[start:stop] >= bottom) & (y[start:stop] <= top))
        yield np.sort(near[boxed[contains(edges, np.column_stack([x[boxed], y[boxed]]))]])
