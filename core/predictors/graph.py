"""Computes nodes on windows of a grid: the one engine behind sampling, mapping and writing."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Floats
from ..execution.runtime import check_cancelled
from ..execution.tasks import map_tasks
from ..raster.grid import BLOCK, Grid, Window, reframed
from .node import Compute, Node, Tile, lineage

# Points close together share a window, and so the cost of setting it up. That is about the cost of
# computing this many values.
_VALUES_A_WINDOW = 2**20
NARROWEST_NEIGHBOURHOOD = 64
_SAMPLE_PIXELS = 2**18
_PATCH = 64
_ENOUGH_VALID = 10_000


@dataclass
class _Step:
    compute: Compute
    slots: list[int]  # where its results are kept
    input_slots: dict[Node, int]
    halo: int
    margin: int  # how far around the window later steps need its results
    last_use_of: list[int]


class Graph:
    """Only what `nodes` need is computed, each part once. Any thread may call `compute`.

    A graph is portable: a worker receives the recipe and opens the files itself.
    """

    def __init__(self, nodes: Sequence[Node], grid: Grid) -> None:
        self.nodes, self.grid = tuple(nodes), grid
        self._lock = threading.Lock()
        self._plan: tuple[list[_Step], list[int]] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph, (self.nodes, self.grid)

    def compute(self, window: Window) -> list[Floats]:
        """Each node's float32 values over `window`; NaN beyond the grid. Do not change them."""
        with self._lock:
            steps, outputs = self._plan = self._plan or _plan(self.nodes, self.grid)
        if not (window & self.grid.window).size:
            return [np.full(window.shape, np.nan, dtype=np.float32) for _ in outputs]
        held: dict[int, tuple[Floats, Window]] = {}
        for step in steps:
            check_cancelled()
            region = window.grown(step.margin) & self.grid.window
            read = partial(_read, held, step.input_slots, region.grown(step.halo))
            with np.errstate(all="ignore"):
                layers = step.compute(Tile(self.grid, region, read))
            for slot, layer in zip(step.slots, layers, strict=True):
                held[slot] = np.asarray(layer, dtype=np.float32), region
            for slot in step.last_use_of:
                del held[slot]
        return [reframed(*held[slot], window) for slot in outputs]

    def stack(self, window: Window) -> Floats:
        """`compute`, as one new array of (nodes, rows, columns)."""
        return np.stack(self.compute(window))

    def at(self, pixels: Floats) -> Floats:
        """Each node's value at each (column, row); NaN off the grid."""
        values, cells = np.full((len(pixels), len(self.nodes)), np.nan), np.floor(pixels)
        on_grid = ((cells >= 0) & (cells < (self.grid.width, self.grid.height))).all(axis=1)
        for points in self.neighbourhoods(np.where(on_grid[:, None], cells, np.nan)):
            window = Window.around(cells[points] + 0.5)
            columns, rows = (cells[points] - (window.column, window.row)).astype(int).T
            values[points] = self.stack(window)[:, rows, columns].T
        return values

    def neighbourhoods(self, pixels: Floats) -> list[list[int]]:
        """The (column, row) points that can share a window, from top to bottom."""
        side = BLOCK
        while side > NARROWEST_NEIGHBOURHOOD and side**2 * len(self.nodes) > _VALUES_A_WINDOW:
            side //= 2
        corners = np.floor(pixels / side)
        neighbours = defaultdict(list)
        for point in np.lexsort(corners.T).tolist():
            if not np.isnan(corners[point, 0]):
                neighbours[tuple(corners[point])].append(point)
        return list(neighbours.values())

    def tiles(self) -> list[Window]:
        return self.grid.tiles(len(self.nodes))

    def task_bytes(self, windows: Sequence[Window]) -> int:
        """About what it takes to compute the largest window, and to work on the result."""
        bands = sum(not node.inputs for node in lineage(self.nodes))
        return 4 * (bands + 3 * len(self.nodes)) * max([1, *(each.size for each in windows)])

    def sample(self) -> Floats:
        """(nodes, pixels) from patches spread over the grid, nodata included, for fitting.

        A small grid is taken whole. The same grid and data always give the same sample.
        """
        down, across = -(-self.grid.height // _PATCH), -(-self.grid.width // _PATCH)
        order = np.random.default_rng(0).permutation(down * across)
        wanted = _SAMPLE_PIXELS // _PATCH**2
        kept: list[Floats] = []
        # Go on while a scene that is mostly nodata has given too little.
        for start in range(0, len(order), wanted):
            places = (divmod(n, across) for n in sorted(order[start : start + wanted].tolist()))
            batch = [
                Window(row * _PATCH, column * _PATCH, _PATCH, _PATCH) for row, column in places
            ]
            for values in map_tasks(self.stack, batch, task_bytes=self.task_bytes(batch)):
                values = values.reshape(len(self.nodes), -1)
                kept.append(values[:, ~np.isnan(values).all(axis=0)])
            if sum(values.shape[1] for values in kept) >= _ENOUGH_VALID:
                break
        return np.hstack(kept)


def _read(
    held: dict[int, tuple[Floats, Window]], slots: dict[Node, int], window: Window, node: Node
) -> Floats:
    return reframed(*held[slots[node]], window)


def _plan(outputs: Sequence[Node], grid: Grid) -> tuple[list[_Step], list[int]]:
    slots: dict[Node, int] = {}
    depths: dict[Node, int] = {}
    batches: dict[tuple[int, type[Node], Hashable], list[Node]] = {}

    def visit(node: Node) -> int:
        if node not in slots:
            depths[node] = 1 + max(map(visit, node.needs), default=0)
            slots[node] = len(slots)
            batches.setdefault((depths[node], type(node), node.batch), []).append(node)
        return depths[node]

    for node in outputs:
        visit(node)
    # From the outputs back, so that each step knows the margin that its users need.
    margins = dict.fromkeys((slots[node] for node in outputs), 0)
    steps = []
    for (_, kind, _), nodes in sorted(batches.items(), key=lambda batch: -batch[0][0]):
        own = [slots[node] for node in nodes]
        inputs = {needed: slots[needed] for node in nodes for needed in node.needs}
        halo = max(node.halo_on(grid) for node in nodes)
        margin = max(margins[slot] for slot in own)
        last_use_of = [slot for slot in inputs.values() if slot not in margins]
        margins.update({slot: max(margins.get(slot, 0), margin + halo) for slot in inputs.values()})
        steps.append(_Step(kind.prepare(nodes, grid), own, inputs, halo, margin, last_use_of))
    return steps[::-1], [slots[node] for node in outputs]
