"""How much of each pixel a polygon covers. Edges are (x0, y0, x1, y1), as `Shape` holds them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Booleans, Floats, Integers
from ..execution.jit import inline, kernel
from ..execution.runtime import check_cancelled
from .grid import Grid, Window

# What rounding leaves in a pixel that an outline only touches.
_NOTHING = 1e-9
UNIT_SQUARE = np.array([[0, 0, 1, 0], [1, 0, 1, 1], [1, 1, 0, 1], [0, 1, 0, 0]], dtype=float)


def pixel_edges(edges: Floats, grid: Grid) -> Floats:
    """Edges in the grid's (column, row) space."""
    return np.ascontiguousarray(grid.to_pixels(edges.reshape(-1, 2))).reshape(-1, 4)


def covered_pixels(
    edges: Floats, starts: Integers, window: Window
) -> tuple[Integers, Integers, Integers, Floats]:
    """Polygon, row, column and exact covered share of each pixel of `window` that is touched.

    Polygon i has the pixel edges `starts[i]:starts[i + 1]`. Rows and columns count in the window.
    """
    local = edges - np.tile([window.column, window.row], 2)
    return _covered_pixels(local, starts.astype(np.int64), window.height, window.width)


@kernel
def _covered_pixels(
    edges: Floats, starts: Integers, height: int, width: int
) -> tuple[Integers, Integers, Integers, Floats]:
    """Each edge adds the signed area to its right; summing along a row leaves the inside.

    The cost is the outline's length plus the box's area, with no clipping of polygons.
    """
    boxes = np.zeros((len(starts) - 1, 4), np.int64)
    room = 0
    for polygon in range(len(boxes)):
        top, left, rows, columns = _box(edges[starts[polygon] : starts[polygon + 1]], height, width)
        boxes[polygon, 0], boxes[polygon, 1] = top, left
        boxes[polygon, 2], boxes[polygon, 3] = rows, columns
        room += rows * columns
    found, shares, count = np.empty((3, room), np.int64), np.empty(room), 0
    for polygon in range(len(boxes)):
        top, left, rows, columns = boxes[polygon]
        steps = _steps(edges[starts[polygon] : starts[polygon + 1]], top, left, rows, columns)
        for row in range(rows):
            area = 0.0
            for column in range(columns):
                area += steps[row, column]
                if abs(area) > _NOTHING:
                    found[0, count], found[1, count] = polygon, top + row
                    found[2, count], shares[count] = left + column, abs(area)
                    count += 1
    return found[0, :count], found[1, :count], found[2, :count], shares[:count]


def covered_shares(edges: Floats, window: Window) -> Floats:
    """The share of each pixel of `window` that polygons cover. Overlaps count once."""
    return _covered_shares(edges - np.tile([window.column, window.row], 2), *window.shape)


@kernel
def _covered_shares(edges: Floats, height: int, width: int) -> Floats:
    steps, shares = _steps(edges, 0, 0, height, width), np.zeros((height, width))
    for row in range(height):
        area = 0.0
        for column in range(width):
            area += steps[row, column]
            if abs(area) > _NOTHING:
                shares[row, column] = abs(area) if abs(area) < 1 - _NOTHING else 1.0
    return shares


def covered_sums(
    polygons: Sequence[Floats], window: Window, values: Floats, weights: Floats
) -> Floats:
    """Each polygon's Σ share · weight and Σ share · weight · value, over the pixels with data."""
    local = np.concatenate(polygons) - np.tile([window.column, window.row], 2)
    starts = np.cumsum([0, *map(len, polygons)], dtype=np.int64)
    return _covered_sums(local, starts, np.ascontiguousarray(values), weights)


@kernel
def _covered_sums(edges: Floats, starts: Integers, values: Floats, weights: Floats) -> Floats:
    """As `_covered_pixels`, but summed on the way, so a large polygon lists no pixels."""
    sums = np.zeros((2, len(starts) - 1))
    for polygon in range(len(starts) - 1):
        outline = edges[starts[polygon] : starts[polygon + 1]]
        top, left, rows, columns = _box(outline, values.shape[0], values.shape[1])
        steps = _steps(outline, top, left, rows, columns)
        covered = amount = 0.0
        for row in range(rows):
            area = 0.0
            line, line_weights = values[top + row, left:], weights[top + row, left:]
            for column in range(columns):
                area += steps[row, column]
                if abs(area) > _NOTHING and not np.isnan(line[column]):
                    # Overlapping parts of one polygon cover a pixel only once.
                    weight = min(abs(area), 1.0) * line_weights[column]
                    covered += weight
                    amount += weight * line[column]
        sums[0, polygon], sums[1, polygon] = covered, amount
    return sums


@inline
def _steps(edges: Floats, top: int, left: int, rows: int, columns: int) -> Floats:
    """How the covered share changes from each pixel of a box to the next in its row."""
    steps = np.zeros((rows, columns + 1))
    for edge in range(len(edges)):
        x0, y0, x1, y1 = edges[edge]
        _add_edge(steps, x0 - left, y0 - top, x1 - left, y1 - top)
    return steps


@inline
def _box(edges: Floats, height: int, width: int) -> tuple[int, int, int, int]:
    top, left, bottom, right = float(height), float(width), 0.0, 0.0
    for edge in range(len(edges)):
        left, right = min(left, edges[edge, 0]), max(right, edges[edge, 0])
        top, bottom = min(top, edges[edge, 1]), max(bottom, edges[edge, 1])
    row, column = int(max(top, 0.0)), int(max(left, 0.0))
    rows, columns = math.ceil(min(bottom, height)) - row, math.ceil(min(right, width)) - column
    return row, column, max(rows, 0), max(columns, 0)


@inline
def _add_edge(steps: Floats, x0: float, y0: float, x1: float, y1: float) -> None:
    rows, columns = steps.shape[0], steps.shape[1] - 1
    low, high = max(min(y0, y1), 0.0), min(max(y0, y1), rows)
    if low < high:
        slope, sign = (x1 - x0) / (y1 - y0), 1.0 if y1 > y0 else -1.0
        for row in range(int(low), math.ceil(high)):
            enter, leave = max(low, row), min(high, row + 1)
            xa, xb = x0 + (enter - y0) * slope, x0 + (leave - y0) * slope
            left, right = min(xa, xb), max(xa, xb)
            first = int(min(max(left, 0.0), columns))
            before = 0.0
            for column in range(first, int(min(max(right + 1, 0.0), columns)) + 1):
                share = _share_to_the_right(left - column, right - column)
                steps[row, column] += sign * (leave - enter) * (share - before)
                before = share


@inline
def _share_to_the_right(left: float, right: float) -> float:
    """Of the strip 0 < x < 1, beside a straight piece that runs from x = `left` to `right`."""
    if right <= 0 or left >= 1:
        return 1.0 if right <= 0 else 0.0
    enter, leave = max(left, 0.0), min(right, 1.0)
    inside = 1 - (enter + leave) / 2
    return inside if left == right else (enter - left + (leave - enter) * inside) / (right - left)


@kernel
def contains(edges: Floats, points: Floats) -> Booleans:
    """Which points lie inside. One on a side that two polygons share belongs to just one."""
    inside = np.zeros(len(points), np.bool_)
    for point in range(len(points)):
        x, y, winding = points[point, 0], points[point, 1], 0
        for edge in range(len(edges)):
            x0, y0, x1, y1 = edges[edge]
            if (y0 <= y) != (y1 <= y) and x0 + (y - y0) * (x1 - x0) / (y1 - y0) <= x:
                winding += 1 if y1 > y0 else -1
        inside[point] = winding != 0
    return inside


def centres_inside(edges: Floats, window: Window) -> Booleans:
    """`contains` for every pixel centre of a window, a whole row at a time."""
    x0, y0, x1, y1 = (edges - np.tile([window.column + 0.5, window.row + 0.5], 2)).T
    first, last = np.ceil(np.clip(np.sort([y0, y1], axis=0), 0, window.height)).astype(int)
    counts = last - first
    edge = np.repeat(np.arange(len(edges)), counts)
    rows = np.arange(len(edge)) - np.repeat(np.cumsum(counts) - last, counts)
    crossings = x0[edge] + (rows - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    columns = np.ceil(np.clip(crossings, 0, window.width)).astype(int)
    turns = np.zeros((window.height, window.width + 1), dtype=np.int32)
    np.add.at(turns, (rows, columns), np.where(y1 > y0, 1, -1)[edge])
    return np.cumsum(turns[:, :-1], axis=1, dtype=np.int32) != 0


def boxes_of(polygons: list[Floats]) -> Floats:
    """(left, top, right, bottom) of each array of pixel edges; NaN for an empty one."""
    boxes = np.full((len(polygons), 4), np.nan)
    for box, edges in zip(boxes, polygons, strict=True):
        if len(edges):
            box[:2], box[2:] = edges[:, :2].min(axis=0), edges[:, :2].max(axis=0)
    return boxes


def touching(boxes: Floats, window: Window) -> Integers:
    """The positions of the boxes that overlap a window."""
    start = np.array([window.column, window.row])
    end = start + np.array([window.width, window.height])
    return np.flatnonzero(((boxes[:, :2] < end) & (boxes[:, 2:] > start)).all(axis=1))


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
