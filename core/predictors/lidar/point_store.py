"""Laser returns sorted into blocks on disk.

Tiles, overlapping flight strips and one huge file all become the same thing: each file is decoded
once, and any block can then be loaded whole, in bounded memory.
"""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import IO

import numpy as np

from ...arrays import Array, Booleans, Floats, Integers
from ...execution.jit import inline, kernel

# `level` is z as a whole number of the cloud's vertical steps.
POINT = np.dtype([("x", "f8"), ("y", "f8"), ("level", "i4"), ("first", "?")])
# numpy copies plain bytes many times faster than records.
_BYTES = np.dtype((np.void, POINT.itemsize))
# Two files put the same return within this much of the same place, in the map's units.
_SAME_PLACE = 1e-4


class PointStore:
    """Keeps `POINT` records in `file`, which the caller opens and removes."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._size = 0
        # For each block: where its points start, how many they are, and the tile they came from.
        self._runs: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        self._lock = threading.Lock()

    def __contains__(self, block: int) -> bool:
        return block in self._runs

    def count(self, block: int) -> int:
        return sum(count for _, count, _ in self._runs.get(block, ()))

    def add(self, points: Array, blocks: Integers, tile: int) -> None:
        """Store each point of the survey's file number `tile` under its block's number."""
        if not len(blocks):
            return
        order = np.argsort(blocks, kind="stable")
        blocks = blocks[order]
        bounds = [0, *(np.flatnonzero(blocks[1:] != blocks[:-1]) + 1).tolist(), len(blocks)]
        for start, stop in pairwise(bounds):
            self._runs[int(blocks[start])].append((self._size + start, stop - start, tile))
        self._file.write(points.view(_BYTES).take(order).view(np.uint8).data)
        self._size += len(order)

    def load(self, blocks: Iterable[int], boxes: Floats) -> Array:
        """The blocks' points, less those that one tile repeats from another, by their `boxes`."""
        runs = sorted(run for block in blocks for run in self._runs.get(block, ()))
        points = np.empty(sum(count for _, count, _ in runs), POINT)
        filled = 0
        spans: dict[int, list[int]] = {}
        with self._lock:
            for start, count, tile in runs:
                self._file.seek(start * POINT.itemsize)
                self._file.readinto(points[filled : filled + count].view(np.uint8))  # type: ignore[attr-defined]
                spans.setdefault(tile, [filled, 0])[1] = filled = filled + count
        if len(spans) < 2:
            return points
        grown = boxes[list(spans)] + np.repeat([-_SAME_PLACE, _SAME_PLACE], 2)
        repeated = _repeated(points, np.array(list(spans.values())), grown)
        return only(points, ~repeated)


def only(points: Array, kept: Booleans) -> Array:
    return points if kept.all() else points.view(_BYTES).compress(kept).view(POINT)


@kernel
def _repeated(points: Array, spans: Integers, boxes: Floats) -> Booleans:
    """Which points an earlier tile has too. Only those in another tile's box are looked up."""
    marked = np.zeros(len(points), np.bool_)
    for tile in range(len(spans)):
        own = boxes[tile]
        for other in range(len(spans)):
            left, bottom, right, top = boxes[other]
            if other == tile or left > own[2] or right < own[0] or bottom > own[3] or top < own[1]:
                continue
            for i in range(spans[tile, 0], spans[tile, 1]):
                x, y = points[i]["x"], points[i]["y"]
                marked[i] |= (left <= x) & (x <= right) & (bottom <= y) & (y <= top)
    slots, needed = 2, 2 * marked.sum()
    while slots < needed:
        slots *= 2
    firsts = np.full(slots, -1, np.int32)
    for start, stop in spans:
        for i in range(start, stop):
            if not marked[i]:
                continue
            x, y, level = _place(points, i)
            mixed = ((x * 0x2545F4914F6CDD1D + y) * 0x2545F4914F6CDD1D + level) * 0x2545F4914F6CDD1D
            slot = mixed >> 32 & slots - 1
            while firsts[slot] >= 0 and _place(points, firsts[slot]) != (x, y, level):
                slot = slot + 1 & slots - 1
            if firsts[slot] < 0:
                firsts[slot] = i
            marked[i] = firsts[slot] < start
    return marked


@inline
def _place(points: Array, i: int) -> tuple[np.int64, np.int64, np.int64]:
    # The odd fraction keeps coordinates in round steps away from where rounding flips.
    x, y = points[i]["x"] / _SAME_PLACE + 0.377, points[i]["y"] / _SAME_PLACE + 0.377
    return np.int64(np.floor(x)), np.int64(np.floor(y)), np.int64(points[i]["level"])
