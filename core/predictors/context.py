"""The surroundings of a pixel: Gaussian means whose width is in metres.

A wide one is taken on the means of blocks and then interpolated, so every width costs the same.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy import float32

from ..arrays import Array, Floats
from ..execution.jit import kernel
from ..raster.grid import Grid
from ..records import require
from .node import Node, Predictor, Tile

_WIDEST = 75  # σ, in cells
_USUAL_METRES = (8, 20, 60, 180, 500, 1500)
_NARROWEST = 0.6  # in cells; less would only repeat the cell itself
_REACH = 2.5  # in σ
_BLOCKS_A_SIGMA = 2


@dataclass(frozen=True)
class Context(Node):
    """The mean of the valid cells around, weighted by a Gaussian whose σ is `metres`.

    It is nodata just where `inner` is, so a cloud costs no more pixels than it covers.
    """

    inner: Node
    metres: float

    def __post_init__(self) -> None:
        require(0 < self.metres <= 1e6, "The width of a context must be above 0 metres.")

    def halo_on(self, grid: Grid) -> int:
        return max(axis.halo for axis in _axes(grid, self.metres))

    def compute(self, tile: Tile) -> Floats:
        window, halo, around = tile.window, self.halo_on(tile.grid), tile.read(self.inner)
        down, across = _axes(tile.grid, self.metres)
        rows, *to_rows = down.cover(window.row, window.height, halo)
        columns, *to_columns = across.cover(window.column, window.width, halo)
        blocks = _block_sums(np.ascontiguousarray(around[rows, columns]), down.block, across.block)
        sums, weights = (_filtered(each, down.weights, across.weights) for each in blocks)
        means = _interpolated(sums / weights, *to_rows, *to_columns)
        means[np.isnan(around[halo:-halo, halo:-halo]) | np.isinf(means)] = np.nan
        return means


def context_predictors(
    sources: Sequence[Predictor], grid: Grid, widths: Sequence[float] = ()
) -> list[Predictor]:
    """Each source at each width in metres, named as in ``B4_ctx60m``."""
    predictors = []
    for source in sources:
        for metres in dict.fromkeys(map(float, widths or usual_widths(grid))):
            node = Context(source.node, metres)
            node.halo_on(grid)  # Refuses too wide a one now, not when the set is used.
            predictors.append(Predictor(f"{source.name}_ctx{metres:g}m", node))
    return predictors


def usual_widths(grid: Grid) -> list[int]:
    """Up to three that suit the cells: 8, 20 and 60 m for 10 m; 20, 60 and 180 m for 30 m."""
    sigmas = {metres: _sigmas(grid, metres) for metres in _USUAL_METRES}
    return [m for m, cells in sigmas.items() if _NARROWEST <= max(cells) <= _WIDEST][:3]


class _Axis(NamedTuple):
    block: int  # cells
    weights: Array  # of neighbouring blocks

    @classmethod
    def of(cls, sigma: float) -> _Axis:
        block = max(int(sigma / _BLOCKS_A_SIGMA), 1)
        # Averaging over blocks and interpolating between them do some of the smoothing.
        rest = math.sqrt(sigma**2 - (block**2 - 1) / 4) / block
        radius = math.ceil(_REACH * rest)
        weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / max(rest, 0.2)) ** 2)
        return cls(block, (weights / weights.sum()).astype(float32))

    @property
    def halo(self) -> int:
        return math.ceil((len(self.weights) / 2 + 1) * self.block)

    def cover(self, start: int, cells: int, halo: int) -> tuple[slice, Array, Array]:
        """The whole blocks that these cells need; each cell's block, and its way to the next.

        Blocks start at the grid's corner, so values do not depend on the window.
        """
        blocks, shares = np.divmod((np.arange(start, start + cells) + 0.5) / self.block - 0.5, 1)
        radius = len(self.weights) // 2
        first, end = (int(b) * self.block for b in (blocks[0] - radius, blocks[-1] + radius + 2))
        needed = slice(first - start + halo, end - start + halo)
        return needed, (blocks - blocks[0]).astype(np.uint32), shares.astype(float32)


def _sigmas(grid: Grid, metres: float) -> list[float]:
    """In cells, across and down."""
    centre = np.array([[grid.width / 2, grid.height / 2]])
    return (metres / np.linalg.norm(grid.ground_steps(centre)[0], axis=0)).tolist()


@lru_cache(maxsize=64)
def _axes(grid: Grid, metres: float) -> tuple[_Axis, _Axis]:
    """Down, and across."""
    across, down = _sigmas(grid, metres)
    require(
        max(across, down) <= _WIDEST,
        f"A context of {metres:g} m is over {_WIDEST} cells wide. Choose a narrower one, or a "
        "larger CELL_SIZE.",
    )
    return _Axis.of(down), _Axis.of(across)


@kernel
def _block_sums(values: Array, down: int, across: int) -> Array:
    """Of the valid values and of their count, both over a block's size."""
    height, width = values.shape[0] // down, values.shape[1] // across
    blocks = np.zeros((2, height, width), float32)
    columns, share = np.empty((2, values.shape[1]), float32), float32(1 / (down * across))
    for row in range(height):
        sums, counts = blocks[0, row], blocks[1, row]
        if across > 1:
            sums, counts = columns[0], columns[1]
            columns[:] = 0
        for line in range(row * down, (row + 1) * down):
            cells = values[line]
            for i in range(len(cells)):
                is_valid = cells[i] == cells[i]
                sums[i] += share * cells[i] if is_valid else float32(0)
                counts[i] += share if is_valid else float32(0)
        if across > 1:
            for step in range(across):
                for i in range(width):
                    blocks[0, row, i] += sums[np.uint32(i * across + step)]
                    blocks[1, row, i] += counts[np.uint32(i * across + step)]
    return blocks


@kernel
def _filtered(values: Array, down: Array, across: Array) -> Array:
    """Only where the whole filter fits."""
    height, width = values.shape[0] - len(down) + 1, values.shape[1] - len(across) + 1
    filtered, line = np.zeros((height, width), float32), np.empty(values.shape[1], float32)
    for row in range(height):
        line[:] = 0
        for step in range(len(down)):
            _add(line, values[row + step], down[step])
        for step in range(len(across)):
            _add(filtered[row], line[step:], across[step])
    return filtered


@kernel
def _add(totals: Array, values: Array, weight: float) -> None:
    for i in range(len(totals)):
        totals[i] += weight * values[i]


@kernel
def _interpolated(
    values: Array, rows: Array, downwards: Array, columns: Array, rightwards: Array
) -> Array:
    wide = np.empty((len(values), len(columns)), float32)
    for row in range(len(values)):
        line, widened = values[row], wide[row]
        for i in range(len(columns)):
            left, right = line[columns[i]], line[columns[i] + np.uint32(1)]
            widened[i] = left + rightwards[i] * (right - left)
    cells = np.zeros((len(rows), len(columns)), float32)
    for row in range(len(rows)):
        _add(cells[row], wide[rows[row]], float32(1) - downwards[row])
        _add(cells[row], wide[rows[row] + 1], downwards[row])
    return cells
