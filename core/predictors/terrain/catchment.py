"""The area that drains through each cell of an elevation model.

Sinks are filled by flooding the model from its edges, lowest cell first. Each cell then shares its
water among its lower neighbours in proportion to gradient × contour length (multiple flow
directions). On flats and filled sinks, water goes back the way the flood came.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...arrays import Array, Floats, Integers
from ...execution.jit import kernel
from ...execution.runtime import check_cancelled

# A cell's state. Values 0 to 7 say which neighbour the flood came from.
_OUTLET, _DRY, _NO_DATA, _SHORE = 8, 9, 10, 16
_CELLS_BETWEEN_CHECKS = 1_000_000
_SAMPLE_STEP = 256


def catchment_area(elevation: Floats, dx: Floats, dy: Floats) -> Floats:
    """The area in m² above each cell, its own included; `dx` and `dy` are each row's cell size.

    >>> channel = np.array([[3.0, 2.0, 1.0]])
    >>> catchment_area(channel, np.array([10.0]), np.array([10.0])).tolist()
    [[100.0, 200.0, 300.0]]
    """
    padded = np.pad(elevation.astype(np.float32, copy=False), 1, constant_values=np.nan)
    z, width = padded.ravel(), padded.shape[1]
    steps = np.array([-1, 1, -width, width, -width - 1, width + 1, -width + 1, width - 1])
    states = np.full(len(z), _NO_DATA, np.uint8)
    order = _flooding_order(z, steps, states)

    dx, dy = np.pad(dx, 1, "edge"), np.pad(dy, 1, "edge")
    area = np.where(np.isnan(padded), padded, (dx * dy).astype(np.float32)[:, None])
    weights = _flow_weights(dx, dy)
    for stop in range(len(order), 0, -_CELLS_BETWEEN_CHECKS):
        check_cancelled()
        cells = order[max(0, stop - _CELLS_BETWEEN_CHECKS) : stop]
        _drain(z, steps, states, cells, weights, area.ravel())
    return area[1:-1, 1:-1]


def _flooding_order(z: Floats, steps: Integers, states: Array) -> Integers:
    """Every step handles a bounded number of cells, so that a run can stop between any two."""
    runs = []
    for start in range(0, len(z), _CELLS_BETWEEN_CHECKS):
        check_cancelled()
        runs.append(_prepare(z, steps, states, start, min(start + _CELLS_BETWEEN_CHECKS, len(z))))
        runs[-1].sort()
    order = np.empty(sum(map(len, runs)), np.int32)
    visited = flooded = 0
    for keys in _merged(runs):
        while len(keys) or visited < flooded:
            check_cancelled()
            stop = visited + _CELLS_BETWEEN_CHECKS
            used, visited, flooded = _flood(z, steps, states, keys, order, visited, flooded, stop)
            keys = keys[used:]
    return order


def _merged(runs: list[Integers]) -> Iterator[Integers]:
    """The keys of sorted runs, in order, in batches about as long as a run."""
    sample = np.sort(np.concatenate([run[::_SAMPLE_STEP] for run in runs]))
    bounds = sample[:: max(len(sample) // len(runs), 1)][1:]
    for pieces in zip(*(np.split(run, run.searchsorted(bounds)) for run in runs), strict=True):
        yield np.sort(np.concatenate(pieces))


def _flow_weights(dx: Floats, dy: Floats) -> Floats:
    """Contour length over distance, for each row and each of the eight steps."""
    across, along = 0.5 * dy / dx, 0.5 * dx / dy
    return np.column_stack([across, across, along, along, *[np.full(len(dx), 0.25)] * 4])


@kernel
def _prepare(z: Floats, steps: Integers, states: Array, start: int, stop: int) -> Integers:
    """Set these cells' states, and give keys that sort them by elevation, then by position."""
    keys = np.empty(stop - start, np.int64)
    bits, count = z.view(np.int32), 0
    for cell in range(start, stop):
        if np.isnan(z[cell]):
            continue
        states[cell] = _DRY
        for step in steps:
            if np.isnan(z[cell + step]):
                states[cell] = _SHORE | _OUTLET
        rank = np.int64(bits[cell] if bits[cell] >= 0 else -(bits[cell] & 0x7FFFFFFF))
        keys[count] = rank << 32 | cell
        count += 1
    return keys[:count]


@kernel
def _flood(
    z: Floats,
    steps: Integers,
    states: Array,
    keys: Integers,
    order: Integers,
    visited: int,
    flooded: int,
    stop: int,
) -> tuple[int, int, int]:
    """Raise the water through `keys`, filling `z` and appending the flooded cells to `order`.

    The level only rises, so one pass over the sorted cells does the work of a priority queue.
    It pauses when `stop` cells are visited, and says how many keys it has used.
    """
    used = 0
    while visited < stop and (visited < flooded or used < len(keys)):
        if visited == flooded:
            start = keys[used] & 0xFFFFFFFF
            used += 1
            if states[start] < _SHORE:
                continue
            states[start] -= _SHORE
            order[flooded] = start
            flooded += 1
        cell = order[visited]
        visited += 1
        for direction in range(8):
            neighbour = cell + steps[direction]
            if states[neighbour] != _DRY:
                continue
            states[neighbour] = direction ^ 1  # Opposite steps are listed in pairs.
            if z[neighbour] > z[cell]:
                states[neighbour] += _SHORE
            else:
                z[neighbour] = z[cell]
                order[flooded] = neighbour
                flooded += 1
    return used, visited, flooded


@kernel
def _drain(
    z: Floats, steps: Integers, states: Array, cells: Integers, weights: Floats, area: Floats
) -> None:
    """Pass each cell's area on, from the last cell flooded to the first."""
    shares = np.empty(8)
    for cell in cells[::-1]:
        row, total = cell // steps[3], 0.0
        for direction in range(8):
            drop = z[cell] - z[cell + steps[direction]]
            shares[direction] = drop * weights[row, direction] if drop > 0 else 0.0
            total += shares[direction]
        if total > 0:
            flow = area[cell] / total
            for direction in range(8):
                area[cell + steps[direction]] += flow * shares[direction]
        elif states[cell] != _OUTLET:
            area[cell + steps[states[cell]]] += area[cell]
